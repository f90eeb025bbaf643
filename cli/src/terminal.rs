//! Standard output and standard error, made safe for a terminal and for a reader who leaves early.

use std::fmt;
use std::io::{self, BufWriter, Write};

use anstream::{AutoStream, ColorChoice};

use crate::colour::Painter;

/// What is printed. It decides how a control character is spelt: `\1B` as in LLVM's strings, or as JSON has it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Mir,
    /// In colour, on a terminal.
    Prose,
    Json,
}

/// Escapes control characters, which an input could use to command the terminal. It expects whole characters.
struct Escaping<W>(W, Kind);

/// Goes on without a reader, so that the exit code still counts every function.
struct Pipe<W>(W);

pub(crate) fn stdout(kind: Kind) -> impl Write {
    let sink: Box<dyn Write> =
        if kind == Kind::Prose && AutoStream::choice(&io::stdout()) != ColorChoice::Never {
            Box::new(Painter::new(anstream::stdout()))
        } else {
            Box::new(io::stdout().lock())
        };
    BufWriter::with_capacity(1 << 16, Escaping(Pipe(sink), kind))
}

/// Prints a line on standard error. If that fails, there is nowhere left to say so.
pub(crate) fn complain(line: fmt::Arguments<'_>) {
    drop(
        Escaping(Painter::new(anstream::stderr().lock()), Kind::Prose)
            .write_all(format!("{line}\n").as_bytes()),
    );
}

/// A name from the input, which must not start a line of its own.
pub(crate) fn one_line(name: &str) -> String {
    name.replace('\n', "\\0A")
}

/// Whether a byte may begin a control character other than a tab or a line feed.
fn may_be_control(byte: u8) -> bool {
    (byte < b' ') & (byte != b'\n') & (byte != b'\t') | (byte == 0x7f) | (byte == 0xc2)
}

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // With no early exit, this runs at the speed of memory.
        if !bytes.iter().fold(false, |found, &byte| found | may_be_control(byte)) {
            return self.0.write_all(bytes).map(|()| bytes.len());
        }
        let mut escaped = Vec::new();
        for c in String::from_utf8_lossy(bytes).chars() {
            match self.1 {
                _ if !c.is_control() || matches!(c, '\n' | '\t') => write!(escaped, "{c}")?,
                Kind::Mir | Kind::Prose => {
                    c.to_string().bytes().try_for_each(|byte| write!(escaped, "\\{byte:02X}"))?
                }
                Kind::Json => write!(escaped, "\\u{:04x}", u32::from(c))?,
            }
        }
        self.0.write_all(&escaped).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn despite_broken_pipe<T>(result: io::Result<T>, instead: T) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(instead),
        other => other,
    }
}

impl<W: Write> Write for Pipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        despite_broken_pipe(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        despite_broken_pipe(self.0.flush(), ())
    }
}
