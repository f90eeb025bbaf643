//! One function of a text, with no more of the rest than it needs.

use super::{MachineFunction, Module};
use crate::Options;
use crate::input::Entry;
use crate::mir::scan::lines_with;

impl MachineFunction<'_> {
    /// The IR document to print before this function alone. Empty if the file has none.
    pub fn ir_document(self) -> String {
        self.input.ir().excerpt(self.name(), &self.own_text())
    }

    fn own_text(self) -> String {
        let text = self.entry.whole(&self.input.text).trim_ascii_end();
        match self.entry {
            Entry::Dump { .. } => {
                format!("{text}\n{}", self.entry.after().map_or("", |(_, span)| span.of(&self.input.text)))
            }
            _ => format!("---\n{text}\n...\n"),
        }
    }

    fn alone(self) -> String {
        let commands = lines_with(&self.input.text, "RUN:").map(|(_, line)| format!("{line}\n"));
        let documents = [Some(self), self.pasted_result()].into_iter().flatten().map(Self::own_text);
        commands.chain([self.ir_document()]).chain(documents).collect()
    }

    /// A text with this function alone, and the same of `after` or else an empty one. None unless regscope does the
    /// same on those as on the whole: other functions can settle an assumption, or change what this one saves.
    pub fn excerpt(self, after: Option<&Module>, options: &Options) -> Option<(String, String)> {
        let (text, output) = (
            self.alone(),
            after.map(|after| self.with_counterpart(after, |output| output.alone())).transpose().ok()?,
        );
        let gist = |function: MachineFunction<'_>, after: Option<&Module>| {
            let trace = function.view(after, options).ok()?;
            Some((trace.source, trace.steps, trace.caveats, trace.outcome.map_err(|error| error.message)))
        };
        let short_after = output.clone().map(Module::read).transpose().ok()?;
        let alone = gist(Module::read(text.clone()).ok()?.functions().next()?, short_after.as_ref())?;
        (Some(alone) == gist(self, after)).then(|| (text, output.unwrap_or_default()))
    }
}
