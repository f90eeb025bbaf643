//! Reads the files that a command names.

use std::io::{self, Read};
use std::path::Path;

use regscope_engine::limits::MAX_TEXT_BYTES;
use regscope_engine::{Error, Machine};

use crate::report::Report;

/// Says why, if it gives none.
pub(crate) fn read_machine(path: &Path) -> Option<Machine> {
    fn load(path: &Path, parse: impl FnOnce(&str) -> Result<Machine, Error>) -> Option<Machine> {
        let report = Report::new(path);
        let text =
            read(path).inspect_err(|error| report.print("error", None, None, &error.to_string())).ok()?;
        parse(&text).inspect_err(|error| report.print("error", None, error.location, &error.message)).ok()
    }
    let (machine, beside) = (load(path, Machine::read)?, path.with_extension("semantics"));
    if beside.is_file() { load(&beside, |text| machine.with_semantics(text)) } else { Some(machine) }
}

pub(crate) fn read(path: &Path) -> io::Result<String> {
    read_showing_start(path, |_| ())
}

/// `on_start` gets the first few lines before the rest is read.
pub(crate) fn read_showing_start(path: &Path, on_start: impl FnOnce(String)) -> io::Result<String> {
    const START_BYTES: u64 = 4096;
    let (mut bytes, most) = (Vec::new(), MAX_TEXT_BYTES as u64 + 1);
    let mut source: Box<dyn Read> = if path.as_os_str() == "-" {
        Box::new(io::stdin())
    } else {
        let file = std::fs::File::open(path)?;
        bytes.reserve(file.metadata()?.len().min(most) as usize);
        Box::new(file)
    };
    let read = source.by_ref().take(START_BYTES).read_to_end(&mut bytes)? as u64;
    // A terminal's input must not be asked to end twice.
    if read == START_BYTES {
        on_start(String::from_utf8_lossy(&bytes).into_owned());
        source.take(most - read).read_to_end(&mut bytes)?;
    }
    let is_cut = bytes.len() > MAX_TEXT_BYTES;
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|other| encoding_rs::UTF_8.decode(other.as_bytes()).0.into_owned());
    if is_cut || text.len() > MAX_TEXT_BYTES {
        return Err(io::Error::other(format!(
            "too large: more than {MAX_TEXT_BYTES} bytes of text, which is regscope's limit"
        )));
    }
    Ok(text)
}
