//! Makes up the header and the IR that a dump or a fragment lacks.

use rustc_hash::FxHashSet;

use super::assume::invalid;
use super::compile::{COMPILE_STATE, STATES};
use super::dialect::FramePointer;
use super::frame_table::map;
use super::{Basis, Sheet, Words, YES_NO};
use crate::error::{Location, Result};
use crate::mir::align_to;
use crate::mir::run_line::RunLine;
use crate::mir::scan::{leading_number, lines, lines_with};
use crate::mir::yaml::Node;

/// A function on its way to being complete. The target's dialect fills in its own part.
pub(crate) struct Draft<'a> {
    /// The blocks, as the user's text has them.
    pub(crate) body: &'a str,
    /// Those of this function.
    pub(crate) words: Words,
    /// Those of every function in the text.
    pub(crate) all_words: &'a Words,
    /// The names of the register masks of its calls.
    pub(crate) masks: Vec<&'static str>,
    pub(crate) sheet: Sheet<'a>,
    pub(crate) header: Node,
    pub(crate) command: RunLine,
    /// Empty for the C convention.
    pub(crate) convention: String,
    pub(crate) variadic: bool,
    /// No other module can call it.
    pub(crate) is_local: bool,
    /// As IR spells them, each after a space.
    pub(crate) attributes: String,
    /// Whether the log has the function's IR, which settles the convention and the plain attributes.
    pub(crate) has_definition: bool,
    pub(crate) location: Location,
}

impl Draft<'_> {
    pub(crate) fn set_target_info(&mut self, key: &str, value: Node) {
        self.header.entry("machineFunctionInfo").set(key, value.at(self.location));
    }

    /// The offset and the size of each fixed object.
    pub(crate) fn fixed_objects(&self) -> impl Iterator<Item = (i64, i64)> {
        let objects = self.header.get("fixedStack").items().unwrap_or_default();
        objects.iter().map(|object| (number(object, "offset"), number(object, "size")))
    }

    /// Lays out the objects that are not spill slots, as a compile does before register allocation.
    pub(crate) fn assume_local_frame_size(&mut self) -> Result<()> {
        let (mut objects, mut end) = (self.header.take("stack").into_items()?, 0);
        for object in objects.iter_mut().filter(|object| object.get("type").text() != "spill-slot") {
            end = align_to(end + number(object, "size"), number(object, "alignment").max(1));
            object.set("local-offset", Node::plain(-end));
        }
        self.header.set("stack", Node::list(objects));
        let why = "The size of its variables before register allocation, which decides whether a base pointer is reserved.";
        let size = self.sheet.amount(
            Basis::Inferred,
            "local-frame-size",
            end.clamp(0, u32::MAX.into()),
            &[],
            why,
        )?;
        self.header.entry("frameInfo").set("localFrameSize", Node::plain(size));
        Ok(())
    }

    /// Whether a fixed object is more aligned than any of the frame's own.
    pub(super) fn has_aligned_arguments(&self) -> bool {
        let largest = |key| {
            let objects = self.header.get(key).items().unwrap_or_default().iter();
            objects.map(|object| number(object, "alignment")).fold(1, i64::max)
        };
        largest("stack") < largest("fixedStack")
    }

    /// Whether to use what a dump shows and MIR does not.
    pub(crate) fn keeps_compile_state(&mut self) -> Result<bool> {
        let why = "A compile knows of dead objects, half-used spill registers and the frame's own alignment, and a dump shows them. `llc -run-pass` loses them.";
        Ok(self.sheet.pick(Basis::Inferred, COMPILE_STATE, "kept", STATES, why)? == "kept")
    }

    /// Notes state that llc's pipeline has and that MIR cannot express. `what` is a noun phrase.
    pub(crate) fn lacks(&mut self, name: &str, what: &str) {
        let why = format!(
            "Neither a dump nor MIR has {what}. The result is that of `llc -run-pass`, and the whole pipeline's may differ."
        );
        self.sheet.guess(name, "ignored", &[], &why);
    }

    /// Whether it takes unnamed arguments, of which `shown` is the evidence in the frame.
    pub(crate) fn assume_variadic(&mut self, shown: bool) {
        self.variadic |= shown;
        if shown {
            self.lacks("argument-area", "the registers that are stored beside the arguments on the stack");
        }
    }

    /// The allocator takes a frame pointer's register like any other unless it is reserved.
    pub(super) fn assume_frame_pointer(
        &mut self,
        FramePointer { register, next, usual }: FramePointer,
    ) -> Result<()> {
        const POLICIES: &[&str] = &["none", "non-leaf", "all"];
        let is_allocated = |name: &str| {
            let operand = format!("renamable {name}");
            let mut endings = self.body.split(&operand).skip(1);
            !name.is_empty() && endings.any(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        let (basis, policy, why) = match self.command.frame_pointer.as_deref() {
            Some(policy) => (Basis::Inferred, policy, "The command line in the text gives it.".into()),
            None if is_allocated(register) => (Basis::Inferred, "none", format!("The code uses {register} as an ordinary register.")),
            None if is_allocated(next) => (Basis::Guessed, "all", format!("The allocator took {next} and passed over {register}.")),
            None => (Basis::Guessed, usual, "When a frame pointer is kept although the frame needs none. At -O0 clang's default is `all`.".into()),
        };
        let accepted = [POLICIES, &["reserved", "non-leaf-no-reserve"]].concat();
        let policy = self.sheet.note(basis, "frame-pointer", policy, POLICIES, &why);
        if !accepted.contains(&policy.as_str()) {
            return Err(invalid("frame-pointer", &policy, &format!("one of {}", accepted.join(", "))));
        }
        self.command.frame_pointer = Some(policy);
        Ok(())
    }

    /// The function attributes that change frames on every target.
    pub(super) fn assume_attributes(&mut self) {
        const CHOICES: &[&str] =
            &["nounwind", "nounwind uwtable", "nounwind optsize", "nounwind minsize optsize", ""];
        let attributes = if self.has_definition {
            self.sheet.infer("attributes", self.attributes.trim(), CHOICES, "The log has the function's IR.")
        } else {
            let why =
                "The function's IR attributes. Without `nounwind`, or with `uwtable`, the prologue gets CFI.";
            self.sheet.guess("attributes", "nounwind", CHOICES, why)
        };
        self.attributes = format!(" {attributes}");
    }

    /// Takes from the code what the table of frame objects leaves out: names, and what is a spill slot.
    pub(super) fn describe_objects(&mut self) -> Result<()> {
        let (mut names, mut spills) = (rustc_hash::FxHashMap::default(), FxHashSet::default());
        for (at, marker) in self.body.match_indices("%stack.") {
            let Some((number, rest)) = leading_number(&self.body[at + marker.len()..]) else { continue };
            let end = rest.find([',', ' ', ')', ';', '\n', '\r']).unwrap_or(rest.len());
            match rest[..end].strip_prefix('.') {
                Some(name) => drop(names.insert(number, name)),
                // Memory operands name a variable by its IR value.
                None if self.body[..at].ends_with("into ") => drop(spills.insert(number)),
                None => {}
            }
        }
        let mut objects = self.header.take("stack").into_items()?;
        for object in &mut objects {
            let Ok(number) = object.get("id").text().parse() else { continue };
            if let Some(&name) = names.get(&number) {
                object.set("name", Node::quoted(name));
                if name == "StackGuardSlot" {
                    self.lacks("protected-layout", "the order that the stack protector gives to arrays");
                    self.header
                        .entry("frameInfo")
                        .set("stackProtector", Node::quoted(format_args!("%stack.{number}")));
                }
            } else if object.get("type").is_absent()
                && (spills.contains(&number) || !object.get("stack-id").is_absent())
            {
                object.set("type", Node::plain("spill-slot"));
            }
        }
        self.header.set("stack", Node::list(objects));
        Ok(())
    }

    /// Where shrink-wrapping put the prologue, for a dump that does not say. `later` is the body of
    /// the dump from after the pass.
    pub(super) fn assume_save_points(&mut self, later: Option<&str>) -> Result<()> {
        let labels: Vec<u32> = blocks(self.body).map(|(number, _)| number).collect();
        let [entry, .., last] = labels[..] else { return Ok(()) };
        let first_with =
            |flag| blocks(later?).find(|(_, code)| code.contains(flag)).map(|(number, _)| number);
        let value = if let Some(save) = first_with("frame-setup ") {
            let restore = first_with("frame-destroy ").unwrap_or(save);
            let value = if save == entry { "none".into() } else { format!("%bb.{save}, %bb.{restore}") };
            let why = "The blocks that have the prologue and the epilogue in the dump from after the pass.";
            self.sheet.infer("shrink-wrap", &value, &["none"], why)
        } else {
            // Any one placement shows whether there is a prologue to move.
            let other = format!("%bb.{last}, %bb.{last}");
            let why = "The blocks that get the prologue and the epilogue. Only LLVM 22 dumps them, and only for a function with stack objects.";
            self.sheet.guess("shrink-wrap", "none", &["none", &other], why)
        };
        if value != "none" {
            let (save, restore) = value.split_once(',').ok_or_else(|| {
                invalid("shrink-wrap", &value, "`none` or two blocks, as in `%bb.1, %bb.2`")
            })?;
            for (key, block) in ["savePoint", "restorePoint"].into_iter().zip([save, restore]) {
                let point = map([("point", Node::quoted(block.trim()).at(self.location))]);
                self.header.entry("frameInfo").set(key, Node::list([point]));
            }
        }
        Ok(())
    }

    /// A module that defines the function and declares the callees that never return.
    pub(super) fn ir(&mut self, name: &str, body: &str) -> Result<String> {
        let name = name.replace('\\', "\\5C").replace('"', "\\22");
        let parameters = if self.variadic { "..." } else { "" };
        let linkage = if self.is_local { "internal" } else { "" };
        let mut ir = format!(
            "define {linkage} {} void @\"{name}\"({parameters}){} {{ unreachable }}\n",
            self.convention, self.attributes
        );
        let callees = dead_end_callees(body);
        if !callees.is_empty() {
            let why = "Whether the calls that end a block with no successor are `noreturn nounwind`, so that what they overwrite need not be saved.";
            if self.sheet.pick(Basis::Guessed, "noreturn-calls", "yes", YES_NO, why)? == "yes" {
                ir.extend(
                    callees.iter().flat_map(|callee| ["declare void @", callee, "() noreturn nounwind\n"]),
                );
            }
        }
        Ok(ir)
    }
}

/// Zero for a bad one, which the reader goes on to refuse.
fn number(object: &Node, key: &str) -> i64 {
    object.get(key).number().ok().flatten().unwrap_or(0)
}

/// The blocks of a dump, each with its number.
fn blocks(body: &str) -> impl Iterator<Item = (u32, &str)> {
    body.trim_start().trim_start_matches("bb.").split("\nbb.").filter_map(leading_number)
}

/// The last callee of each block that neither returns nor leads anywhere.
fn dead_end_callees(body: &str) -> Vec<&str> {
    let dead_ends = blocks(body).map(|(_, block)| block).filter(|block| !block.contains("successors: %"));
    let last_calls = dead_ends.filter_map(|block| {
        let (at, call) = lines_with(block, "csr_").last()?;
        let mut later = lines(&block[at + call.len()..]).map(|(_, line)| line.trim());
        let is_last =
            later.all(|line| line.is_empty() || line.starts_with("ADJCALLSTACK") || line.starts_with("DBG_"));
        let name = call.split_once('@').filter(|_| is_last)?.1;
        let end =
            name.strip_prefix('"').map_or(name.find([',', ' ']), |quoted| Some(quoted.find('"')? + 2))?;
        Some(&name[..end])
    });
    last_calls.collect()
}
