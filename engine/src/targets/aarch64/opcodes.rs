//! The AArch64 opcodes that frame lowering has to know.

use smol_str::{SmolStr, format_smolstr};

use crate::targets::{lists, look_up};
use crate::trace::Reach;

/// What an addition can add or subtract without its shift.
pub(super) const ADDITION: Reach = Reach { min: -4095, max: 4095, multiple: 1 };
pub(super) const UNSCALED: Reach = Reach::signed(9);

/// The part of a load's or store's name that gives the register, by the bytes that it moves.
const WIDTHS: &[(&str, i64)] =
    &[("B BB SBW SBX", 1), ("H HH SHW SHX", 2), ("S W SW", 4), ("D X", 8), ("Q", 16)];
const PAIR_WIDTHS: &[(&str, i64)] = &[("Si Wi", 4), ("Di Xi", 8), ("Qi", 16)];
const ORDERED: &str = "LDAPURBi LDAPURHi LDAPURSBWi LDAPURSBXi LDAPURSHWi LDAPURSHXi LDAPURSWi LDAPURXi \
    LDAPURi STLURBi STLURHi STLURWi STLURXi PRFUMi";
/// The vector transfers that LLVM lets address the stack, less the `LD1` or `ST1`.
const STRUCTURES: &str = "Twov1d Twov2d Threev1d Threev2d Fourv1d Fourv2d";
const REPLICATIONS: &str = "Rv1d Rv2d Rv2s Rv4s Rv4h Rv8h Rv8b Rv16b";
const LANES: &str = "i8 i16 i32 i64";

/// How an opcode uses a frame index.
pub(super) enum Form {
    /// It computes the address, and may set the flags.
    Addition { sets_flags: bool },
    /// It takes a base register alone.
    Bare,
    /// It takes an offset that counts in multiples of `reach`'s unit. A twin may take one in bytes.
    Offset { reach: Reach, unscaled: Option<SmolStr> },
}

impl Form {
    pub(super) fn of(opcode: &str) -> Option<Self> {
        let (verb, rest) = opcode.split_at_checked(2)?;
        let scaled =
            |size, twin| Self::Offset { reach: Reach::unsigned(12).scaled(size), unscaled: Some(twin) };
        let plain = |reach| Self::Offset { reach, unscaled: None };
        let between = |start, end| rest.strip_prefix(start)?.strip_suffix(end);
        Some(match opcode {
            "ADDXri" | "ADDSXri" => Self::Addition { sets_flags: opcode == "ADDSXri" },
            "PRFMui" => scaled(8, "PRFUMi".into()),
            _ if lists(ORDERED, opcode) => plain(UNSCALED),
            _ if !matches!(verb, "LD" | "ST") => return None,
            _ if let Some(width) = between("R", "ui") => {
                scaled(look_up(WIDTHS, width)?, format_smolstr!("{verb}UR{width}i"))
            }
            _ if let Some(width) = between("UR", "i") => look_up(WIDTHS, width).map(|_| plain(UNSCALED))?,
            _ if let Some(width) = rest.trim_start_matches('N').strip_prefix('P') => {
                plain(Reach::signed(7).scaled(look_up(PAIR_WIDTHS, width)?))
            }
            _ => {
                let (shape, own) = (rest.strip_prefix('1')?, if verb == "LD" { REPLICATIONS } else { LANES });
                (lists(STRUCTURES, shape) || lists(own, shape)).then_some(Self::Bare)?
            }
        })
    }
}
