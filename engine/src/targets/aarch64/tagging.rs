//! Memory tagging: each guarded local is reached through a pointer with a tag of its own, made from one tagged base.
//!
//! An optimising compile knows two things here that MIR does not print. One local is pinned to the base itself, so
//! it has no `TAGPstack`. And a direct access to a tagged local must go by SP, since only that is not checked.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::ToSmolStr;

use super::tag_stores;
use crate::Basis;
use crate::error::Result;
use crate::ids::ObjectId;
use crate::input::Setup;
use crate::mir::{Function, ObjectKind, Traits};

pub(super) const ATTRIBUTE: &str = "sanitize_memtag";
pub(super) const GRANULE: i64 = 16;
const MOST_CHOICES: usize = 8;

#[derive(Default)]
pub(super) struct Tags {
    /// The local that the tagged base points to. With none it points to the bottom of the frame.
    pinned: Option<ObjectId>,
    pub(super) tagged: FxHashSet<ObjectId>,
    /// A compile would know more than this run does.
    pub(super) is_lost: bool,
}

impl Tags {
    pub(super) fn rebuild(setup: &Setup<'_>, func: &Function) -> Result<Self> {
        let insts = || func.code.all_insts().map(|id| &func.code[id]);
        if !setup.optimises_layout() || !insts().any(|inst| inst.opcode == "IRGstack") {
            return Ok(Self::default());
        }
        let Some(compile) = setup.followed_compile() else {
            return Ok(Self { is_lost: !setup.may_be_unoptimised(), ..Self::default() });
        };
        let named_by = |is_wanted: &dyn Fn(&crate::mir::Inst) -> bool| -> FxHashSet<ObjectId> {
            insts()
                .filter(|inst| is_wanted(inst))
                .flat_map(|inst| inst.frame_operands())
                .map(|(_, id)| id)
                .collect()
        };
        let (derived, plain) =
            (named_by(&|inst| inst.opcode == "TAGPstack"), named_by(&|inst| inst.opcode == "ADDXri"));
        let untagged = named_by(&|inst| tag_stores::object_of(inst).is_some());
        let may_be_tagged = |id: &ObjectId| {
            let object = &func.frame[*id];
            !object.fixed
                && object.kind == ObjectKind::Default
                && object.size % GRANULE == 0
                && object.align >= GRANULE
        };
        // Locals that share a slot may leave it with a `TAGPstack` too, and a function that never returns untags none.
        let doubt = |id: &ObjectId| (derived.contains(id), !untagged.contains(id), plain.contains(id));
        let mut candidates: Vec<ObjectId> = func.frame.ids().filter(may_be_tagged).collect();
        candidates.sort_by_key(doubt);
        candidates.truncate(MOST_CHOICES);
        let certain = candidates.iter().filter(|id| matches!(doubt(id), (false, false, _))).count();
        let mut pinned = candidates.first().copied();
        if certain != 1 && candidates.len() > 1 {
            let names: Vec<_> = candidates.iter().map(|&id| func.frame[id].to_smolstr()).collect();
            let choices: Vec<&str> = names.iter().map(|name| name.as_str()).collect();
            let why = "The local that the tagged base pointer points to. It is the likeliest to need no `TAGPstack`.";
            let chosen = compile.pick(Basis::Guessed, "tagged-base", choices[0], &choices, why)?;
            pinned = choices.iter().position(|name| *name == chosen).map(|at| candidates[at]);
        }
        Ok(Self {
            pinned,
            tagged: derived.into_iter().chain(untagged).chain(pinned).collect(),
            is_lost: false,
        })
    }

    /// From the tagged base to an object.
    pub(super) fn offset_of(&self, func: &Function, object: ObjectId) -> i64 {
        func.frame[object].offset - self.pinned.map_or(-func.frame.size, |base| func.frame[base].offset)
    }

    /// Locals that are untagged together go side by side, so that one store can serve several. The pinned one goes
    /// last, where SP is.
    pub(super) fn order(&self, func: &Function, objects: &mut [ObjectId]) {
        let (mut groups, mut count) = (FxHashMap::default(), 0);
        for block in func.code.blocks() {
            let insts =
                func.code.insts(block).map(|id| &func.code[id]).filter(|inst| !inst.is(Traits::DEBUG));
            let stored: Vec<Option<ObjectId>> = insts.map(tag_stores::object_of).collect();
            for run in stored.split(Option::is_none).filter(|run| run.len() > 1) {
                count += 1;
                groups.extend(run.iter().flatten().map(|&id| (id, count)));
            }
        }
        let last_group = self.pinned.and_then(|id| groups.get(&id));
        objects.sort_by_key(|id| {
            let group = groups.get(id);
            (
                Some(*id) == self.pinned,
                group.is_some() && group == last_group,
                group.map(|&group| (group, *id)),
            )
        });
    }
}
