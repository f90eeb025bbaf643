//! R600's registers: 128 temporaries of four channels each, and tuples across and along them.

use std::sync::LazyLock;

use smol_str::{ToSmolStr, format_smolstr};

use crate::regs::{Bank, Reg, RegFile};

pub(super) const TEMPORARIES: u16 = 128;

/// In the order of LLVM's register numbers.
#[derive(Clone, Copy)]
pub(super) enum Channel {
    W,
    X,
    Y,
    Z,
}

use Channel::{W, X, Y, Z};

const CHANNELS: [(Channel, &str); 4] = [(X, "x"), (Y, "y"), (Z, "z"), (W, "w")];

/// The register that indexes the temporaries.
const INDEX: Reg = Reg(0);

/// One channel of a temporary.
pub(super) const fn t(number: u16, channel: Channel) -> Reg {
    Reg(1 + channel as u16 * TEMPORARIES + number)
}

pub(super) const CONSTANTS: &str = "zero half one one_int neg_half neg_one alu_literal_x alu_const";
pub(super) const PREDICATES: &str = "predicate_bit pred_sel_off pred_sel_zero pred_sel_one";
pub(super) const ADDRESSING: &str = "indirect_base_addr";
pub(super) const FORWARDING: &str = "pv_x";
const UNRESERVED: &str = "alu_literal_y alu_literal_z alu_literal_w alu_param pv_y pv_z pv_w ps oqa oqb oqap oqbp lds_direct_a lds_direct_b";

pub(super) static FILE: LazyLock<RegFile> = LazyLock::new(|| {
    let mut file = RegFile::default();
    file.add_leaf("ar_x");
    for name in ["w", "x", "y", "z"] {
        for number in 0..TEMPORARIES {
            let unit = file.add_unit(1);
            file.add(format_smolstr!("t{number}_{name}"), [unit]);
        }
    }
    for names in [CONSTANTS, PREDICATES, ADDRESSING, FORWARDING, UNRESERVED] {
        names.split(' ').for_each(|name| _ = file.add_leaf(name));
    }
    let operands = add_operand_only(&mut file);
    add_classes(&mut file, operands);

    // A bank for each channel lines up the parts of a tuple, and a stack in one channel is one run.
    let bank = |(channel, name)| Bank {
        name,
        cells: (0..TEMPORARIES).map(|number| (t(number, channel), number.to_smolstr())).collect(),
        columns: 8,
    };
    file.banks = [(X, "T.x"), (Y, "T.y"), (Z, "T.z"), (W, "T.w")].map(bank).into();
    file
});

/// Adds the registers that only an instruction's sources use. Gives those of them that `R600_Reg32` has.
fn add_operand_only(file: &mut RegFile) -> Vec<Reg> {
    let mut members: Vec<Reg> = (448..=480).map(|n| file.add_leaf(format_smolstr!("arraybase{n}"))).collect();
    members.extend((0..TEMPORARIES).map(|number| file.add_leaf(format_smolstr!("addr{number}_x"))));
    for number in 128..192 {
        let name = format_smolstr!("kc{}_{number}", number / 160);
        let parts = CHANNELS.map(|(_, channel)| file.add_leaf(format_smolstr!("{name}_{channel}")));
        file.add_over(format_smolstr!("{name}_xyzw"), parts);
        members.extend(parts);
    }
    let named = "zero half one one_int pv_x alu_literal_x neg_one neg_half alu_const alu_param oqap indirect_base_addr";
    members.extend(named.split(' ').filter_map(|name| file.find(name)));
    members
}

fn add_classes(file: &mut RegFile, operands: Vec<Reg>) {
    let all_of = |channel| (0..TEMPORARIES).map(move |number| t(number, channel));
    let channels_of = |number| CHANNELS.map(|(channel, _)| t(number, channel));
    let words = || (0..TEMPORARIES).flat_map(channels_of).chain([INDEX]);
    file.add_class("R600_TReg32", (4, 4), words());
    file.add_class("R600_Reg32", (4, 4), words().chain(operands));
    file.add_class("R600_TReg32_X", (4, 4), all_of(X).chain([INDEX]));
    for (name, channel) in [("R600_TReg32_Y", Y), ("R600_TReg32_Z", Z), ("R600_TReg32_W", W)] {
        file.add_class(name, (4, 4), all_of(channel));
    }
    for (name, suffix, width, allocatable) in [("R600_Reg64", "xy", 2, 64), ("R600_Reg128", "xyzw", 4, 128)] {
        let tuple =
            |n| file.add_over(format_smolstr!("t{n}_{suffix}"), channels_of(n).into_iter().take(width));
        let tuples: Vec<Reg> = (0..TEMPORARIES).map(tuple).collect();
        file.add_class(name, (4 * width as i64, 4 * width as i64), tuples.into_iter().take(allocatable));
    }

    let mut vertical = |numbers: std::ops::Range<u16>| {
        let digits: String = numbers.clone().map(|number| number.to_string()).collect();
        [(W, "w"), (X, "x"), (Y, "y"), (Z, "z")].map(|(channel, name)| {
            file.add_over(
                format_smolstr!("v{digits}_{name}"),
                numbers.clone().map(|number| t(number, channel)),
            )
        })
    };
    let (pairs, [w, x, y, z]) = ([vertical(0..2), vertical(2..4)], vertical(0..4));
    file.add_class("R600_Reg64Vertical", (8, 8), pairs.into_iter().flat_map(|[w, x, y, z]| [x, y, z, w]));
    file.add_class("R600_Reg128Vertical", (16, 16), [w, z, y, x]);
}
