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
    let (mut bytes, most) = (Vec::new(), MAX_TEXT_BYTES as u64 + 1);
    if path.as_os_str() == "-" {
        io::stdin().take(most).read_to_end(&mut bytes)?;
    } else {
        let file = std::fs::File::open(path)?;
        bytes.reserve(file.metadata()?.len().min(most) as usize);
        file.take(most).read_to_end(&mut bytes)?;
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
