//! The walk over an input for which there is neither a replay nor an output.

use super::classes::Classes;
use super::convention::assume_saves;
use crate::edit::Editor;
use crate::error::Error;
use crate::mir::{Function, Traits};
use crate::scavenger::Scavenger;
use crate::trace::{Event, Heading, Recorder, Trace};

/// `lack` says why there is no result.
pub(crate) fn walk(mut func: Function, heading: Heading, lack: Error) -> Result<Trace, Error> {
    assume_saves(&mut func);
    let (switches, mut classes) = (heading.switches, Classes::default());
    let mut ed = Editor::new(func);
    ed.recorder = Some(Recorder::new(&ed, heading, None));
    ed.step(Event::Walk, None);
    // An address is worked out in the kind of register that the grid shows first.
    let general = ed.regs().banks.first().and_then(|bank| bank.cells.first()).map(|&(reg, _)| reg);
    for block in ed.code.blocks() {
        let mut scavenger = Scavenger::enter(&mut ed, switches, block, switches.walk);
        ed.step(Event::Enter { block, sp_adjust: 0 }, None);
        while let Some(id) = scavenger.ahead(&ed) {
            let site = ed.code[id].frame_operands().next().filter(|_| !ed.code[id].is(Traits::DEBUG));
            if let Some((at, object)) = site {
                let needs = Vec::from_iter(ed.code[id].opcode.operand_class(at));
                if let Some(class) = classes.largest(&ed, general, needs) {
                    let free = scavenger.count_free_across(&ed, class, id);
                    ed.step(
                        Event::FrameIndex { object, class: ed.regs().class(class).name.into(), free },
                        Some(id),
                    );
                }
            }
            scavenger.cross(&mut ed, id);
        }
    }
    let mut recorder = ed.recorder.take().expect("attached above");
    recorder.parked();
    recorder.finish(&ed, &[], Err(lack))
}
