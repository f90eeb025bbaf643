//! The SystemZ opcodes that frame lowering has to know.

use smol_str::{SmolStr, format_smolstr};

use crate::targets::look_up;
use crate::trace::Reach;

pub(super) const SHORT: Reach = Reach::unsigned(12);
pub(super) const LONG: Reach = Reach::signed(20);

/// The size of an instruction's displacement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Short,
    Long,
    /// Short, but a twin whose name ends in `Y` has a long one.
    Paired,
    /// It will become two accesses with long ones, 8 bytes apart.
    LongTwice,
}

/// Each opcode's field, and whether it takes an index register. Any other is short and takes none.
const FORMS: &[(&str, (Field, bool))] = &[
    (
        "A AH AL C CH CL CVB CVD IC IC32 L LA LAE LD LE LE16 LH LRA MH MS N O S SH SL ST STC STD STE \
         STE16 STH X",
        (Field::Paired, true),
    ),
    (
        "AG AGF AGH ALC ALCG ALG ALGF BCTG BI BIC CG CGF CGH CHF CLG CLGF CLHF CLMux CMux CVBG CVDG DL \
         DLG DSG DSGF LAT LB LBH LBMux LFH LFHAT LG LGAT LGB LGF LGG LGH LGSC LHH LHMux LLC LLCH LLCMux \
         LLGC LLGF LLGFAT LLGFSG LLGH LLGT LLGTAT LLH LLHH LLHMux LLXAB LLXAF LLXAG LLXAH LLXAQ LLZRGF \
         LMux LPQ LRAG LRV LRVG LRVH LT LTG LTGF LXAB LXAF LXAG LXAH LXAQ LZRF LZRG MFY MG MGH ML MLG MSC \
         MSG MSGC MSGF NG NTSTG OG PFD SG SGF SGH SLB SLBG SLG SLGF STCH STCMux STFH STG STGSC STHH \
         STHMux STMux STPQ STRV STRVG STRVH XG",
        (Field::Long, true),
    ),
    ("CDS CLI CLM CS ICM LAM LM MVI NI OI STAM STCM STM TM XI", (Field::Paired, false)),
    ("L128 LX ST128 STX", (Field::LongTwice, true)),
    (
        "AGSI ALGSI ALSI ASI BXHG BXLEG CDSG CLGT CLMH CLT CSG ICMH LAA LAAG LAAL LAALG LAN LANG LAO LAOG \
         LAX LAXG LCTLG LMG LMH LOC LOCFH LOCG LPSWEY STCMH STCTG STMG STMH STOC STOCFH STOCG TRACG",
        (Field::Long, false),
    ),
    (
        "AD ADB AE AEB AU AW B BAL BAS BC BCT CD CDB CE CEB D DD DDB DE DEB EX KDB KEB LCBB LDE LDE32 \
         LDEB LXD LXDB LXE LXEB M MAD MADB MAE MAEB MAY MAYH MAYL MD MDB MDE MDEB ME MEE MEEB MSD MSDB \
         MSE MSEB MXD MXDB MY MYH MYL NOP SD SDB SE SEB SLDT SLXT SQD SQDB SQE SQEB SRDT SRXT SU SW TCDB \
         TCEB TCXB TDCDT TDCET TDCXT TDGDT TDGET TDGXT",
        (Field::Short, true),
    ),
];

/// How an opcode addresses memory.
#[derive(Clone, Copy)]
pub(super) struct Form<'a> {
    /// Of a pair, the short one.
    opcode: &'a str,
    pub(super) field: Field,
    pub(super) has_index: bool,
}

impl<'a> Form<'a> {
    pub(super) fn of(opcode: &'a str) -> Self {
        let is_paired = |short: &&str| matches!(look_up(FORMS, short), Some((Field::Paired, _)));
        let opcode = opcode.strip_suffix('Y').filter(is_paired).unwrap_or(opcode);
        let (field, has_index) = look_up(FORMS, opcode).unwrap_or((Field::Short, false));
        Self { opcode, field, has_index }
    }

    pub(super) fn reach(self) -> Reach {
        match self.field {
            Field::Short => SHORT,
            Field::Long | Field::Paired => LONG,
            Field::LongTwice => Reach { max: LONG.max - 8, ..LONG },
        }
    }

    /// The opcode to use for an offset within reach.
    pub(super) fn opcode_for(self, offset: i64) -> SmolStr {
        let is_twin = self.field == Field::Paired && !SHORT.contains(offset);
        format_smolstr!("{}{}", self.opcode, if is_twin { "Y" } else { "" })
    }
}

/// The floating-point opcode, with its long twin, that can stand in for a scalar vector access.
pub(super) fn floating_point_stand_in(opcode: &str) -> Option<&'static str> {
    look_up(&[("VL32", "LE"), ("VST32", "STE"), ("VL64", "LD"), ("VST64", "STD")], opcode)
}
