//! Gathers all that one run reads: header, body, IR and command line, whether found or made up.

use std::borrow::Cow;

use super::compile::{COMPILE_STATE, Compile};
use super::dialect::{self, Dialect};
use super::frame_table::DEAD_OBJECTS;
use super::log::{Dump, Stage};
use super::{Assumption, Basis, Draft, Entry, Input, Sheet, Words, fragment, frame_table, respell};
use crate::error::{Error, Location, Result};
use crate::mir::document::{FunctionText, Span};
use crate::mir::ir::{self, Ir, IrIndex};
use crate::mir::run_line::RunLine;
use crate::mir::scan::lines;
use crate::mir::yaml::Node;
use crate::mir::{Function, InstSet, Object, Operand, Traits, read_function, require_readable_size};
use crate::{Options, Warning, WarningKind};

pub(crate) struct Source<'a> {
    pub(crate) command: Cow<'a, RunLine>,
    /// The text that `function` has its body in.
    text: Cow<'a, str>,
    function: Cow<'a, FunctionText>,
    ir: Ir<'a>,
    made_up_ir: Option<(String, IrIndex)>,
    /// For instructions outside any block, the registers that are live after them.
    live_out: Option<String>,
    /// A compile leaves fixed objects out of the frame's alignment, and llc's MIR reader does not.
    ignores_fixed_alignment: bool,
    /// For MIR. A dump shows the compile's state, which needs no rebuilding.
    pub(crate) compile: Option<Compile>,
}

impl Input {
    /// The `RUN:` line that the user picked, else the first that is modelled, else the first.
    pub(crate) fn run_line(&self, options: &Options) -> Result<Option<usize>> {
        let count = self.run_lines.len();
        match options.run_line {
            Some(at) if at >= count => {
                Err(Error::bad_input(format!("no such RUN line: the text has {count} for llc")))
            }
            Some(at) => Ok(Some(at)),
            None => {
                let first = |is_wanted: &dyn Fn(&RunLine) -> bool| {
                    self.run_lines.iter().position(|run| self.is_modelled(run) && is_wanted(run))
                };
                let plainest = first(&|run| run.is_understood("") && run.later_passes().is_none());
                Ok(plainest.or_else(|| first(&|_| true)).or((count > 0).then_some(0)))
            }
        }
    }

    /// Whether regscope has its pass, its flags and, if it names one, its target.
    pub(crate) fn is_modelled(&self, run: &RunLine) -> bool {
        let ir = self.ir();
        let dialect = run.triple(ir).and_then(|triple| self.registry.find(&triple).ok());
        (dialect.is_some() || run.stated_triple().is_none())
            && run.is_understood(dialect.map_or("", |own| own.flags))
    }

    /// Says so if the command goes on past the pass.
    pub(crate) fn later_passes(&self, options: &Options) -> Option<Warning> {
        let command = self.command(options).ok().filter(|_| options.pass.is_none())?;
        let message = format!(
            "this is the code after `prologepilog`; the RUN line goes on with `{}`, which is not replayed",
            command.later_passes()?
        );
        Some(Warning { kind: WarningKind::LaterPasses, message, location: command.location })
    }

    /// A function's source and its header.
    pub(crate) fn source<'a>(&'a self, entry: &'a Entry, options: &Options) -> Result<(Source<'a>, Node)> {
        self.gather(entry, options, &mut Vec::new())
    }

    /// Those that were made before any error, since one of them may be its cause.
    pub(crate) fn assumptions(&self, entry: &Entry, options: &Options) -> Vec<Assumption> {
        let mut assumptions = Vec::new();
        let is_whole = self.command(options).is_ok_and(|command| self.is_whole(entry, &command, options));
        if (!is_whole || options.assume.contains_key(COMPILE_STATE))
            && self.gather(entry, options, &mut assumptions).is_err()
        {
            let mut sheet = Sheet { rows: assumptions, ..Sheet::new(&options.assume) };
            // The user must be able to take back a value that stopped the work before it was listed.
            options.assume.keys().for_each(|name| drop(sheet.guess(name, "", &[], "You set it.")));
            return sheet.rows;
        }
        assumptions
    }

    fn command(&self, options: &Options) -> Result<Cow<'_, RunLine>> {
        let command = self.run_line(options)?.map(|at| &self.run_lines[at]).or(self.log.command.as_ref());
        Ok(command.map(Cow::Borrowed).unwrap_or_default())
    }

    fn is_whole(&self, entry: &Entry, command: &RunLine, options: &Options) -> bool {
        let ir = self.ir();
        matches!(entry, Entry::Document(_)) && (options.triple.is_some() || command.triple(ir).is_some())
    }

    fn gather<'a>(
        &'a self,
        entry: &'a Entry,
        options: &Options,
        assumptions: &mut Vec<Assumption>,
    ) -> Result<(Source<'a>, Node)> {
        let (function, header) = match entry {
            Entry::Document(function) | Entry::Fragment(function) => {
                (Cow::Borrowed(function), function.read_header(&self.text)?)
            }
            Entry::Dump { dump, .. } => {
                let function = FunctionText { body: Some(dump.body.clone()), ..FunctionText::default() };
                (
                    Cow::Owned(function),
                    frame_table::read(&self.text, &dump.preamble(), self.registry.stack_ids)?,
                )
            }
        };
        let mut source = Source {
            command: self.command(options)?,
            text: Cow::Borrowed(self.text.as_str()),
            function,
            ir: self.ir(),
            made_up_ir: None,
            live_out: None,
            ignores_fixed_alignment: false,
            compile: None,
        };
        if let Entry::Document(_) = entry {
            source.compile =
                Compile::new(options, source.ir.is_present() && !source.command.runs_pass_alone)?;
        }
        if self.is_whole(entry, &source.command, options) {
            return Ok((source, header));
        }
        let first_line = source.function.body.as_ref().map_or(1, |body| body.first_line);
        require_readable_size(entry.body(&self.text), first_line)?;
        let mut draft = self.draft(entry, header, &source.command, options);
        let completed = dialect::choose(self.registry, &mut draft, options).and_then(|dialect| match entry {
            Entry::Document(_) => Ok(()),
            _ => self.complete(entry, dialect, &mut draft, &mut source),
        });
        (source.command, *assumptions) = (Cow::Owned(draft.command), draft.sheet.rows);
        completed.map(|()| (source, draft.header))
    }

    fn draft<'a>(
        &'a self,
        entry: &Entry,
        header: Node,
        command: &RunLine,
        options: &'a Options,
    ) -> Draft<'a> {
        let body = entry.body(&self.text);
        let definition = self.log.definitions.get(entry.name());
        let (define, attributes) = definition.map_or(("", ""), |(define, attributes)| {
            (&self.text[define.clone()], &self.text[attributes.clone()])
        });
        let before_name = define.split('@').next().unwrap_or_default();
        Draft {
            body,
            words: Words::of([body]),
            all_words: self.words(),
            masks: Vec::new(),
            sheet: Sheet::new(&options.assume),
            header,
            command: command.clone(),
            convention: ir::convention(before_name).into(),
            is_local: ir::is_local(before_name),
            variadic: define.contains("...)"),
            attributes: attributes.into(),
            has_definition: definition.is_some(),
            location: Location::line_start(entry.line()),
        }
    }

    fn complete(
        &self,
        entry: &Entry,
        dialect: &Dialect,
        draft: &mut Draft<'_>,
        source: &mut Source<'_>,
    ) -> Result<()> {
        draft.header.set_first("name", Node::quoted(entry.name()).at(draft.location));
        let mut first_line = source.function.body.as_ref().map_or(1, |body| body.first_line);
        let mut text = respelled(draft, dialect)?;
        if let Entry::Dump { dump, after } = entry {
            self.complete_dump(dump, after.as_ref(), draft)?;
            source.ignores_fixed_alignment = draft.has_aligned_arguments() && draft.keeps_compile_state()?;
        } else {
            fragment::declare_objects(draft)?;
            if draft.header.get("tracksRegLiveness").is_absent() {
                draft.header.set("tracksRegLiveness", Node::plain(true));
            }
            if !lines(&text).any(|(_, line)| line.trim_start().starts_with("bb.")) {
                text.insert_str(0, "bb.0:\n");
                first_line -= 1;
                let why = "The registers that are live after the last instruction, separated by commas.";
                source.live_out = Some(draft.sheet.guess("live-out", "", &[], why));
            }
        }
        draft.assume_frame_pointer((dialect.frame_pointer)(draft))?;
        draft.assume_attributes();
        (dialect.complete)(draft)?;

        let ir = draft.ir(entry.name(), &text)?;
        let index = IrIndex::build(&ir, &Span { bytes: 0..ir.len(), first_line: entry.line() });
        source.made_up_ir = Some((ir, index));
        let body = Some(Span { bytes: 0..text.len(), first_line });
        source.function = Cow::Owned(FunctionText { body, ..FunctionText::default() });
        source.text = Cow::Owned(text);
        Ok(())
    }

    fn complete_dump(&self, dump: &Dump, after: Option<&Dump>, draft: &mut Draft<'_>) -> Result<()> {
        if dump.stage == Stage::Elsewhere && after.is_none() {
            let why = "The last dump of this function is from another pass, and passes between that one and prologepilog may change the code.";
            draft.sheet.guess("enters-pass", "yes", &[], why);
        }
        if !dump.closed {
            draft.sheet.guess(
                "complete",
                "yes",
                &[],
                "The dump has no `# End machine code` line, so it may have been cut short.",
            );
        }
        draft.describe_objects()?;
        if !draft.header.get(DEAD_OBJECTS).is_absent() && !draft.keeps_compile_state()? {
            draft.header.take(DEAD_OBJECTS);
        }
        if !dump.preamble().of(&self.text).contains("save/restore points") {
            draft.assume_save_points(after.map(|after| after.body.of(&self.text)))?;
        }
        Ok(())
    }
}

fn respelled(draft: &mut Draft<'_>, dialect: &Dialect) -> Result<String> {
    let mut out = String::new();
    let mut masks = rustc_hash::FxHashMap::default();
    for (_, line) in lines(draft.body) {
        let mut mask = None;
        // A mask that the dialect does not know is left for the description to name.
        if let Some(listed) = respell::mask_in(line) {
            mask = masks.get(listed).copied().map_or_else(|| name_mask(draft, dialect, listed), Ok)?;
            masks.insert(listed, mask);
        }
        respell::line(&mut out, line, mask);
    }
    Ok(out)
}

/// A dump lists only a mask's first registers, and how many more there are.
fn name_mask(draft: &mut Draft<'_>, dialect: &Dialect, listed: &str) -> Result<Option<&'static str>> {
    let words = || listed.trim_end_matches('>').split(' ');
    let more: usize = words().find_map(|word| word.parse::<u16>().ok()).unwrap_or(0).into();
    let size = words().filter(|word| word.starts_with('$')).count() + more;
    let mut fitting = dialect
        .masks
        .iter()
        .filter(|mask| mask.shows.split_whitespace().all(|reg| words().any(|word| word == reg)));
    let name = if let Some(mask) = fitting.clone().find(|mask| mask.size == size) {
        mask.name
    } else {
        let Some(likeliest) = fitting.next() else { return Ok(None) };
        let names: Vec<&str> = dialect.masks.iter().map(|mask| mask.name).collect();
        let why = format!(
            "A call keeps {size} registers, as no modelled mask of LLVM 22 does. It is from another release, or another convention."
        );
        let key = format!("mask-of-{size}");
        let name = draft.sheet.pick(Basis::Guessed, &key, likeliest.name, &names, &why)?;
        names.into_iter().find(|known| *known == name).unwrap_or(likeliest.name)
    };
    if !draft.masks.contains(&name) {
        draft.masks.push(name);
    }
    Ok(Some(name))
}

impl Source<'_> {
    /// A text that names no target has had one inferred.
    pub(crate) fn triple(&self, options: &Options) -> String {
        options.triple.clone().or_else(|| self.command.triple(self.ir())).unwrap_or_default()
    }

    pub(crate) fn ir(&self) -> Ir<'_> {
        self.made_up_ir.as_ref().map_or(self.ir, |(text, index)| Ir { text, index })
    }

    pub(crate) fn read(&self, mut header: Node, isa: InstSet) -> Result<Function> {
        let dead = if self.made_up_ir.is_some() { header.take(DEAD_OBJECTS) } else { Node::default() };
        let mut func = read_function(&self.text, &self.function, header, isa)?;
        if self.ignores_fixed_alignment {
            let own = func.frame.objects().filter(|object| !object.fixed && object.is_on_stack());
            func.frame.max_align = own.map(|object| object.align).fold(1, i64::max);
        }
        if self.compile.as_ref().is_some_and(|compile| compile.is_followed) {
            func.frame.follow_compile();
        }
        for object in dead.items()? {
            let number = object.get("id").amount()?.min(i32::MAX.into()) as u32;
            let stack_id = Some(object.get("stack-id").text()).filter(|id| !id.is_empty()).map(Into::into);
            func.frame.add(Object { number, stack_id, align: 1, removed: true, ..Object::default() });
        }
        if let Some(live_out) = &self.live_out {
            fragment::bound_liveness(&mut func, live_out)?;
        }
        if self.made_up_ir.is_some() {
            note_calls(&mut func);
        }
        Ok(func)
    }
}

/// Sets the flags that instruction selection would have left.
fn note_calls(func: &mut Function) {
    let mut has_tail_call = false;
    for inst in func.code.all_insts().map(|id| &func.code[id]) {
        let properties = inst.operands.get(1).and_then(Operand::as_imm).filter(|_| inst.is_inline_asm());
        let aligns_stack = properties.is_some_and(|bits| bits & 2 != 0);
        let calls = aligns_stack || inst.is(Traits::CALL) && !inst.is(Traits::RETURN);
        func.frame.has_calls |= calls;
        has_tail_call |= inst.traits.contains(Traits::TAIL_CALL);
        func.frame.adjusts_stack |= calls || inst.is_call_frame();
    }
    func.frame.info.set("adjustsStack", Node::plain(func.frame.adjusts_stack));
    func.frame.info.set("hasTailCall", Node::plain(has_tail_call));
    func.frame.info.set("hasCalls", Node::plain(func.frame.has_calls));
}
