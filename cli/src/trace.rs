//! `regscope trace`: the trace file, written one function at a time.

use std::io::{self, Write};

use regscope_engine::notation::Notation;
use regscope_engine::trace::{FORMAT_VERSION, Source, Trace};
use regscope_engine::{Error, MachineFunction};
use serde::Serialize;

#[derive(Serialize)]
#[serde(untagged)]
enum Entry<'a> {
    Ran {
        #[serde(flatten)]
        trace: &'a Trace,
        /// Why a walk over the input is all that there is.
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<&'a Error>,
    },
    Refused {
        function: &'a str,
        error: &'a Error,
    },
}

pub(crate) fn print(
    functions: &[MachineFunction<'_>],
    mut view: impl FnMut(MachineFunction<'_>) -> Result<Trace, Error>,
    out: &mut impl Write,
) -> io::Result<()> {
    write!(out, r#"{{"version":{FORMAT_VERSION},"functions":["#)?;
    for (at, &function) in functions.iter().enumerate() {
        out.write_all(if at == 0 { b"" } else { b"," })?;
        let viewed = view(function);
        let entry = match &viewed {
            Ok(trace) => Entry::Ran {
                trace,
                error: trace.outcome.as_ref().err().filter(|_| trace.source == Source::InputOnly),
            },
            Err(error) => Entry::Refused { function: function.name(), error },
        };
        serde_json::to_writer(&mut *out, &entry)?;
    }
    writeln!(out, "]}}")
}

/// One line of JSON: the function's name, and for each instruction its opcode and its assembly or null.
pub(crate) fn print_assembly(trace: &Trace, notation: &Notation, out: &mut impl Write) -> io::Result<()> {
    let (lines, last) = (trace.blocks.iter().flat_map(|block| &block.lines), trace.last_step());
    let versions =
        lines.map(|&line| &trace[line]).filter(|line| line.exists_at(last)).map(|line| line.at(last));
    let spelt = versions.map(|version| {
        (
            &version.opcode,
            notation
                .spell_version(version)
                .map(|pieces| pieces.into_iter().map(|piece| piece.text).collect::<String>()),
        )
    });
    serde_json::to_writer(&mut *out, &(&trace.function, spelt.collect::<Vec<_>>()))?;
    writeln!(out)
}
