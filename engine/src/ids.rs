//! Typed indices into the tables of a function and of its trace.

use serde::{Deserialize, Serialize};

macro_rules! index {
    ($(#[$doc:meta] $name:ident),* $(,)?) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
        pub struct $name(u32);

        impl $name {
            pub(crate) fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// The position in the table, from 0.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

index! {
    /// An instruction, whether read or inserted. It keeps its index after it is removed.
    InstId,
    /// A basic block, by its place in the function.
    BlockId,
    /// A stack object.
    ObjectId,
    /// A register that a trace mentions.
    RegId,
    /// A request to the scavenger, in the order of asking.
    RequestId,
    /// The address computation for one frame index.
    AccessId,
}

impl BlockId {
    /// Its id once a new block has taken the place `inserted`.
    pub(crate) fn after_insertion_of(self, inserted: Self) -> Self {
        Self::new(self.index() + usize::from(self.index() >= inserted.index()))
    }
}
