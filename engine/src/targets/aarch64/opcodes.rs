//! The AArch64 opcodes that frame lowering has to know.

use smol_str::{SmolStr, format_smolstr};

use super::scalable::{PREDICATE_BYTES, VECTOR_BYTES};
use super::tag_stores;
use super::tagging::GRANULE;
use crate::targets::{lists, look_up};
use crate::trace::Reach;

/// What an addition can add or subtract without its shift.
pub(super) const ADDITION: Reach = Reach { min: -4095, max: 4095, multiple: 1 };
pub(super) const UNSCALED: Reach = Reach::signed(9);

/// The part of a load's or store's name that gives the register, by the bytes that it moves.
const WIDTHS: &[(&str, i64)] =
    &[("B BB SBW SBX", 1), ("H HH SHW SHX", 2), ("S W SW", 4), ("D X", 8), ("Q", 16)];
const PAIR_WIDTHS: &[(&str, i64)] = &[("Si Wi", 4), ("Di Xi", 8), ("Qi", 16)];
const ELEMENTS: &[(&str, i64)] = &[("B", 1), ("H", 2), ("S W", 4), ("D", 8)];
const ORDERED: &str = "LDAPURBi LDAPURHi LDAPURSBWi LDAPURSBXi LDAPURSHWi LDAPURSHXi LDAPURSWi LDAPURXi \
    LDAPURi STLURBi STLURHi STLURWi STLURXi PRFUMi";
/// The vector transfers that LLVM lets address the stack, less the `LD1` or `ST1`.
const STRUCTURES: &str = "Twov1d Twov2d Threev1d Threev2d Fourv1d Fourv2d";
const REPLICATIONS: &str = "Rv1d Rv2d Rv2s Rv4s Rv4h Rv8h Rv8b Rv16b";
const LANES: &str = "i8 i16 i32 i64";

/// How an opcode uses a frame index.
pub(super) enum Form {
    /// It computes the address, and may set the flags.
    Addition {
        sets_flags: bool,
    },
    /// It takes a base register alone.
    Bare,
    Offset(Field),
}

/// An offset that counts in multiples of `reach`'s unit.
pub(super) struct Field {
    pub(super) reach: Reach,
    /// A twin of the opcode that counts in bytes.
    unscaled: Option<SmolStr>,
    pub(super) is_scalable: bool,
}

impl Field {
    /// What applies to this offset, and the twin if that is the one to take.
    pub(super) fn for_offset(&self, offset: i64) -> (Reach, Option<SmolStr>) {
        let twin = self.unscaled.clone().filter(|_| offset < 0 || offset % self.reach.multiple != 0);
        (if twin.is_some() { UNSCALED } else { self.reach }, twin)
    }

    /// For an offset in plain bytes.
    pub(super) fn holds(&self, offset: i64) -> bool {
        if self.is_scalable { offset == 0 } else { self.for_offset(offset).0.contains(offset) }
    }
}

fn plain(reach: Reach) -> Form {
    Form::Offset(Field { reach, unscaled: None, is_scalable: false })
}

fn scalable(reach: Reach) -> Form {
    Form::Offset(Field { reach, unscaled: None, is_scalable: true })
}

impl Form {
    pub(super) fn of(opcode: &str) -> Option<Self> {
        let (verb, rest) = opcode.split_at_checked(2)?;
        let scaled = |size, twin| {
            Self::Offset(Field {
                reach: Reach::unsigned(12).scaled(size),
                unscaled: Some(twin),
                is_scalable: false,
            })
        };
        let between = |start, end| rest.strip_prefix(start)?.strip_suffix(end);
        Some(match opcode {
            "ADDXri" | "ADDSXri" => Self::Addition { sets_flags: opcode == "ADDSXri" },
            "PRFMui" => scaled(8, "PRFUMi".into()),
            "TAGPstack" => plain(Reach { min: -63, ..Reach::unsigned(6) }.scaled(GRANULE)),
            "STGPi" => plain(Reach::signed(7).scaled(GRANULE)),
            "LDG" | "STGi" | "STZGi" | "ST2Gi" | "STZ2Gi" => plain(tag_stores::REACH),
            _ if tag_stores::is_loop(opcode) => Self::Bare,
            _ if lists(ORDERED, opcode) => plain(UNSCALED),
            _ if !matches!(verb, "LD" | "ST") => return None,
            _ if let Some(width) = between("R", "ui") => {
                scaled(look_up(WIDTHS, width)?, format_smolstr!("{verb}UR{width}i"))
            }
            _ if let Some(width) = between("UR", "i") => look_up(WIDTHS, width).map(|_| plain(UNSCALED))?,
            _ if rest.contains('_') => Self::of_sve(rest)?,
            _ if let Some(width) = rest.trim_start_matches('N').strip_prefix('P') => {
                plain(Reach::signed(7).scaled(look_up(PAIR_WIDTHS, width)?))
            }
            _ => {
                let (shape, own) = (rest.strip_prefix('1')?, if verb == "LD" { REPLICATIONS } else { LANES });
                (lists(STRUCTURES, shape) || lists(own, shape)).then_some(Self::Bare)?
            }
        })
    }

    /// `name` lacks the `LD` or `ST`.
    fn of_sve(name: &str) -> Option<Self> {
        let name = name.trim_end_matches("_STRIDED_CONTIGUOUS");
        if let Some(registers) = name.strip_prefix("R_").and_then(|rest| rest.strip_suffix("XI")) {
            // The last register of a tuple must be in reach too.
            let reach = Reach { max: 256 - registers.len() as i64, ..Reach::signed(9) };
            let size = look_up(&[("Z ZZ ZZZ ZZZZ", VECTOR_BYTES), ("P PP", PREDICATE_BYTES)], registers)?;
            return Some(scalable(reach.scaled(size)));
        }
        // Such as `1SB_H`: one register, loaded from signed bytes into halfwords.
        let name = name.strip_suffix("_IMM").or(name.strip_suffix("_ZRI"))?;
        let (count, sizes) = name.trim_start_matches(['N', 'F', 'T']).split_at_checked(1)?;
        let (is_broadcast, sizes) = (sizes.starts_with('R'), sizes.trim_start_matches(['R', 'S']));
        let (in_memory, in_lane) = sizes.split_once('_').unwrap_or((sizes, sizes));
        let [in_memory, in_lane] = [in_memory, in_lane].map(|letter| look_up(ELEMENTS, letter));
        Some(match is_broadcast {
            true => plain(Reach::unsigned(6).scaled(in_memory?)),
            false => scalable(
                Reach::signed(4).scaled(count.parse::<i64>().ok()? * VECTOR_BYTES * in_memory? / in_lane?),
            ),
        })
    }
}
