//! The options, in the binary form that the page's two modules speak. They have a reader for links already.

use std::io::{Read, Result, Write};

use borsh::{BorshDeserialize, BorshSerialize};

use crate::Options;

impl BorshSerialize for Options {
    fn serialize<W: Write>(&self, writer: &mut W) -> Result<()> {
        serde_json::to_vec(self)?.serialize(writer)
    }
}

impl BorshDeserialize for Options {
    fn deserialize_reader<R: Read>(reader: &mut R) -> Result<Self> {
        Ok(serde_json::from_slice(&Vec::deserialize_reader(reader)?)?)
    }
}
