//! Colours prose for a terminal, by the words that it has. What is printed is the same with colour and without.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

const BAD: Style = AnsiColor::Red.on_default().bold();
const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const QUIET: Style = Style::new().dimmed();
const CODE: Style = AnsiColor::Cyan.on_default();

/// The labels that stand between colons, or at either end of a line.
fn style_of(label: &str) -> Style {
    match label.trim() {
        "error" | "LLVM ERROR" | "wrong" | "failed" => BAD,
        "warning" | "caution" | "unverified" | "not captured" => DOUBTFUL,
        "sound" => GOOD,
        "note" | "judged" | "not checked" | "open" | "reduce" => QUIET,
        name if name.starts_with('@') && !name.contains(' ') => Style::new().bold(),
        _ => Style::new(),
    }
}

fn paint(line: &str, out: &mut impl Write) -> io::Result<()> {
    let is_paired = line.matches('`').count().is_multiple_of(2);
    for (at, part) in line.split('`').enumerate() {
        if at % 2 == 1 && is_paired {
            write!(out, "{CODE}`{part}`{CODE:#}")?;
            continue;
        }
        out.write_all(if at > 0 && !is_paired { b"`" } else { b"" })?;
        for (at, label) in part.split(": ").enumerate() {
            let style = style_of(label);
            write!(out, "{}{style}{label}{style:#}", if at == 0 { "" } else { ": " })?;
        }
    }
    writeln!(out)
}

pub(crate) struct Painter<W> {
    out: W,
    /// The start of a line whose end has not come yet.
    pending: Vec<u8>,
}

impl<W> Painter<W> {
    pub(crate) fn new(out: W) -> Self {
        Self { out, pending: Vec::new() }
    }
}

impl<W: Write> Write for Painter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend(bytes);
        let end = self.pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let (whole, mut painted): (Vec<u8>, _) = (self.pending.drain(..end).collect(), Vec::new());
        String::from_utf8_lossy(&whole).lines().try_for_each(|line| paint(line, &mut painted))?;
        self.out.write_all(&painted).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
