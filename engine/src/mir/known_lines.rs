//! Up to half of a body's lines repeat an earlier one, and a copy is quicker than a second reading.

use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::read_inst::Line;
use super::{Block, Code, Inst, Point};
use crate::error::Result;
use crate::ids::{BlockId, InstId};

/// Where in the code each text has been read to.
pub(super) struct KnownLines<'a> {
    insts: FxHashMap<&'a str, InstId>,
    live_ins: FxHashMap<&'a str, (BlockId, Range<usize>)>,
}

impl<'a> KnownLines<'a> {
    pub(super) fn for_lines(count: usize) -> Self {
        Self {
            insts: FxHashMap::with_capacity_and_hasher(count, FxBuildHasher),
            live_ins: FxHashMap::default(),
        }
    }

    /// Not for a bundle's head, which changes once it is in the code.
    pub(super) fn add_inst(
        &mut self,
        code: &mut Code,
        block: BlockId,
        line: Line<'_>,
        text: &'a str,
        read: impl FnOnce() -> Result<Inst>,
    ) -> Result<()> {
        let known = self.insts.entry(text);
        let inst = match &known {
            Entry::Occupied(first) => {
                Inst { location: Some(line.locate(text)), ..code[*first.get()].clone() }
            }
            Entry::Vacant(_) => read()?,
        };
        known.or_insert(code.insert(Point::End(block), inst));
        Ok(())
    }

    pub(super) fn add_live_ins(
        &mut self,
        code: &mut Code,
        block: BlockId,
        list: &'a str,
        read: impl FnOnce(&mut Block) -> Result<()>,
    ) -> Result<()> {
        let start = code[block].live_ins.len();
        if let Some((first, range)) = self.live_ins.get(list).cloned() {
            let copy = code[first].live_ins[range].to_vec();
            code[block].live_ins.extend(copy);
        } else {
            read(&mut code[block])?;
            self.live_ins.insert(list, (block, start..code[block].live_ins.len()));
        }
        Ok(())
    }
}
