//! The LLVM patches that can be taken back.

use regscope_engine::{Direction, Options, Switches};

pub struct Switch {
    /// Its command-line flag.
    pub key: &'static str,
    pub name: &'static str,
    pub effect: &'static str,
    pub is_on: fn(&Switches) -> bool,
    pub set: fn(&mut Options, &Switches, bool),
}

impl PartialEq for Switch {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

fn direction(backward: bool) -> Option<Direction> {
    Some(if backward { Direction::Backward } else { Direction::Forward })
}

pub static SWITCHES: [Switch; 5] = [
    Switch {
        key: "walk",
        name: "Backward walk",
        effect: "Liveness comes from live-outs. Off, it comes from kill flags.",
        is_on: |now| now.walk == Direction::Backward,
        set: |options, now, on| (options.walk, options.scavenger) = (direction(on), Some(now.scavenger)),
    },
    Switch {
        key: "scavenger",
        name: "Backward scavenger",
        effect: "Takes the first register that is free over the range. Off, the one whose next use is furthest away.",
        is_on: |now| now.scavenger == Direction::Backward,
        set: |options, _, on| options.scavenger = direction(on),
    },
    Switch {
        key: "exclude-scavenged",
        name: "Exclude scavenged registers",
        effect: "The forward search skips a register that is on loan and still in use.",
        is_on: |now| now.exclude_scavenged,
        set: |options, _, on| options.exclude_scavenged = Some(on),
    },
    Switch {
        key: "reserve-super-regs",
        name: "Reserve super-registers",
        effect: "Reserving a register reserves every tuple that contains it.",
        is_on: |now| now.reserve_super_regs,
        set: |options, _, on| options.reserve_super_regs = Some(on),
    },
    Switch {
        key: "carry-fallback",
        name: "Carry fallback",
        effect: "Before gfx9, with no SGPR pair for a carry-out, the address is computed on the scalar unit.",
        is_on: |now| now.carry_fallback,
        set: |options, _, on| options.carry_fallback = Some(on),
    },
];

/// Turns the walk and the scavenger together, as LLVM's releases had them.
pub fn set_walk(options: &mut Options, walk: Direction) {
    (options.walk, options.scavenger) = (Some(walk), None);
}

/// Takes back every what-if, and every switch but the direction of the walk, which has its own buttons.
pub fn reset(options: &mut Options) {
    options.scavenger = None;
    (options.exclude_scavenged, options.reserve_super_regs, options.carry_fallback) = (None, None, None);
    options.what_if = Default::default();
}
