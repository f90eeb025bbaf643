//! A function under edit. Code changes only through here, so that the trace misses none of it.

mod loops;
mod pool;

use std::ops::Deref;

use smol_str::SmolStr;

pub(crate) use self::loops::Aim;
use crate::error::Error;
use crate::ids::{BlockId, InstId, ObjectId};
use crate::mir::yaml::Node;
use crate::mir::{Block, Frame, Function, Inst, Offset, Point, Register, Stage};
use crate::regs::{ClassId, Reg};
use crate::trace::failure::Cause;
use crate::trace::{Access, Event, Reach, Recorder, Role};

/// A place to insert at, with what the instructions inserted there have in common.
#[derive(Clone)]
pub(crate) struct Spot {
    pub(crate) at: Point,
    pub(crate) role: Role,
    pub(crate) stage: Stage,
    pub(crate) debug_location: SmolStr,
}

impl Spot {
    pub(crate) fn new(at: Point, role: Role) -> Self {
        Self { at, role, stage: Stage::Body, debug_location: SmolStr::default() }
    }

    /// Just above an instruction, with its debug location.
    pub(crate) fn above(func: &Function, id: InstId, role: Role) -> Self {
        Self::new(Point::Before(id), role).located(func.code[id].debug_location.clone())
    }

    /// For the code that takes an instruction's place.
    pub(crate) fn replacing(func: &Function, id: InstId) -> Self {
        let role = func.code[id].role;
        Self::above(func, id, if role == Role::Original { Role::Expansion } else { role })
    }

    pub(crate) fn located(&self, debug_location: SmolStr) -> Self {
        Self { debug_location, ..self.clone() }
    }

    pub(crate) fn staged(&self, stage: Stage) -> Self {
        Self { stage, ..self.clone() }
    }

    pub(crate) fn moved(&self, at: Point) -> Self {
        Self { at, ..self.clone() }
    }

    pub(crate) fn in_role(&self, role: Role) -> Self {
        Self { role, ..self.clone() }
    }
}

/// Where a stack object is, seen from a base register.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) object: ObjectId,
    /// None: the offset is the whole address.
    pub(crate) base: Option<Reg>,
    pub(crate) offset: i64,
    /// The further bytes that are multiplied by `vscale`.
    pub(crate) scalable: i64,
}

impl Place {
    pub(crate) fn new(object: ObjectId, base: Option<Reg>, offset: impl Into<Offset>) -> Self {
        let Offset { fixed, scalable } = offset.into();
        Self { object, base, offset: fixed, scalable }
    }

    pub(crate) fn whole_offset(self) -> Offset {
        Offset::new(self.offset, self.scalable)
    }
}

pub(crate) struct Editor {
    func: Function,
    pub(crate) recorder: Option<Recorder>,
    /// Those that are still straight code.
    loops: Vec<Vec<loops::Part>>,
    /// Made when the first word is asked for.
    pool: Option<pool::Pool>,
}

impl Deref for Editor {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.func
    }
}

/// What is no instruction, and so no part of the trace until a step reads it.
impl Editor {
    pub(crate) fn frame_mut(&mut self) -> &mut Frame {
        &mut self.func.frame
    }

    pub(crate) fn header_mut(&mut self) -> &mut Node {
        &mut self.func.header
    }

    pub(crate) fn block_mut(&mut self, block: BlockId) -> &mut Block {
        &mut self.func.code[block]
    }

    pub(crate) fn set_target_info(&mut self, key: &str, value: Node) {
        self.func.set_target_info(key, value);
    }

    pub(crate) fn reserve(&mut self, regs: impl IntoIterator<Item = Reg>, why: &'static str) {
        self.func.reserve(regs, why);
    }

    pub(crate) fn create_virtual(&mut self, class: ClassId, purpose: &'static str) -> Register {
        self.func.create_virtual(class, purpose)
    }
}

impl Editor {
    pub(crate) fn new(func: Function) -> Self {
        Self { func, recorder: None, loops: Vec::new(), pool: None }
    }

    pub(crate) fn into_function(self) -> Function {
        self.func
    }

    /// Runs `record` only if the run is traced.
    pub(crate) fn record<T>(&mut self, record: impl FnOnce(&mut Recorder, &Function) -> T) -> Option<T> {
        self.recorder.as_mut().map(|recorder| record(recorder, &self.func))
    }

    pub(crate) fn step(&mut self, event: Event, line: Option<InstId>) {
        self.record(|recorder, func| recorder.step(func, event, line));
    }

    /// llc's fatal error, for a request that found nothing free and may not spill.
    pub(crate) fn fail_for_register(&mut self, message: &str) -> Error {
        self.record(|recorder, _| recorder.blame(Cause::SpillForbidden));
        Error::fatal(message)
    }

    pub(crate) fn note_borrowed_base(&mut self) {
        self.record(|recorder, _| recorder.borrowed_base());
    }

    /// Notes the address that `line` needs, and the offsets that it could encode.
    pub(crate) fn note_access(
        &mut self,
        line: InstId,
        place: Place,
        displacement: i64,
        reach: Option<Reach>,
    ) {
        self.note_any_access(line, place, displacement, reach, false);
    }

    /// The same, where the displacement and the reach may count in `scalable` bytes.
    pub(crate) fn note_any_access(
        &mut self,
        line: InstId,
        place: Place,
        displacement: i64,
        reach: Option<Reach>,
        has_scalable_field: bool,
    ) {
        self.record(|recorder, func| {
            let (object, base) = (place.object, place.base.map(|base| recorder.reg(base)));
            let (displacement, scalable) = match has_scalable_field {
                true => (0, place.scalable + displacement),
                false => (displacement, place.scalable),
            };
            let object_offset = place.offset;
            recorder.access(
                func,
                Access {
                    line,
                    object,
                    base,
                    object_offset,
                    displacement,
                    scalable,
                    reach,
                    has_scalable_field,
                },
            );
        });
    }

    pub(crate) fn emit(&mut self, spot: &Spot, inst: Inst) -> InstId {
        let id = self.insert(spot, inst);
        debug_assert!(self.code[id].opcode.is_described(), "the machine has no `{}`", self.code[id].opcode);
        id
    }

    /// As [`emit`](Self::emit), for an instruction that the machine may lack.
    pub(crate) fn insert(&mut self, spot: &Spot, inst: Inst) -> InstId {
        let mut inst =
            Inst { role: spot.role, stage: spot.stage, debug_location: spot.debug_location.clone(), ..inst };
        inst.intern(self.isa.machine);
        let id = self.func.code.insert(spot.at, inst);
        self.record(|recorder, func| recorder.added(func, id));
        id
    }

    pub(crate) fn emit_all(&mut self, spot: &Spot, insts: impl IntoIterator<Item = Inst>) {
        for inst in insts {
            self.emit(spot, inst);
        }
    }

    pub(crate) fn update(&mut self, id: InstId, change: impl FnOnce(&mut Inst)) {
        change(&mut self.func.code[id]);
        self.func.code[id].intern(self.func.isa.machine);
        self.record(|recorder, func| recorder.changed(func, id));
    }

    /// Runs `work` as if these instructions were not there, and then puts them at the top of `block`.
    pub(crate) fn keeping_on_top<T>(
        &mut self,
        ids: &[InstId],
        block: BlockId,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        ids.iter().for_each(|&id| self.func.code.remove(id));
        let done = work(self);
        let top = self.code.start(block);
        ids.iter().for_each(|&id| self.func.code.revive(id, top));
        done
    }

    pub(crate) fn remove(&mut self, id: InstId) {
        self.func.code.remove(id);
        self.record(|recorder, _| recorder.removed(id));
    }
}
