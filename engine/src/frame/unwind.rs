//! Unwind directives, and the DWARF expressions that some of them spell out byte by byte.

use smol_str::format_smolstr;

use crate::edit::{Editor, Spot};
use crate::mir::Inst;

pub(crate) fn cfi(ed: &mut Editor, spot: &Spot, directive: std::fmt::Arguments<'_>) {
    located_cfi(ed, &spot.located(Default::default()), directive);
}

/// One that keeps the spot's debug location.
pub(crate) fn located_cfi(ed: &mut Editor, spot: &Spot, directive: std::fmt::Arguments<'_>) {
    ed.emit(spot, Inst::new("CFI_INSTRUCTION").text(format_smolstr!("{directive}")));
}

pub(crate) const MINUS: u8 = 0x1c;
pub(crate) const TIMES: u8 = 0x1e;
pub(crate) const PLUS: u8 = 0x22;

/// A program for DWARF's stack machine. Registers go by their DWARF numbers.
#[derive(Default)]
pub(crate) struct Expression(Vec<u8>);

impl Expression {
    pub(crate) fn then(mut self, operator: u8) -> Self {
        self.0.push(operator);
        self
    }

    fn signed(mut self, value: i64) -> Self {
        leb128::write::signed(&mut self.0, value).expect("a vector takes any write");
        self
    }

    fn unsigned(mut self, value: u64) -> Self {
        leb128::write::unsigned(&mut self.0, value).expect("a vector takes any write");
        self
    }

    pub(crate) fn constant(self, value: i64) -> Self {
        self.then(0x11).signed(value)
    }

    /// A constant below 32, in one byte.
    pub(crate) fn literal(self, value: u8) -> Self {
        self.then(0x30 + value)
    }

    pub(crate) fn register(self, number: u16, addend: i64) -> Self {
        match number {
            ..32 => self.then(0x70 + number as u8),
            _ => self.then(0x92).unsigned(number.into()),
        }
        .signed(addend)
    }

    /// The directive that makes its value the CFA.
    pub(crate) fn gives_cfa(self) -> String {
        self.after(Self::default().then(0x0f))
    }

    /// The directive that says that a register is saved at this address. The CFA is on the stack as it starts.
    pub(crate) fn locates(self, register: u16) -> String {
        self.after(Self::default().then(0x10).unsigned(register.into()))
    }

    /// The directive that says that a register had this value in the caller.
    pub(crate) fn gives(self, register: u16) -> String {
        self.after(Self::default().then(0x16).unsigned(register.into()))
    }

    fn after(self, head: Self) -> String {
        let bytes = head.unsigned(self.0.len() as u64).0.into_iter().chain(self.0);
        format!("escape {}", bytes.map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(", "))
    }
}
