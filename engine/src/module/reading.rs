//! Reads a function for the work that needs no replay: observing it, and checking an output.

use super::MachineFunction;
use crate::error::Result;
use crate::frame::lowering::Lowering;
use crate::input::dialect::Dialect;
use crate::input::{Setup, Source, wrong};
use crate::mir::yaml::Node;
use crate::mir::{Function, InstSet};
use crate::{ErrorKind, Form, Machine, Options, Pass, Warning, observe, targets};

pub(super) struct Reading<'a> {
    pub(super) func: Function,
    pub(super) setup: Setup<'a>,
    pub(super) dialect: &'static Dialect,
    /// What the text has that regscope cannot interpret.
    pub(super) doubts: Vec<Warning>,
    /// The replay's target, if there is one. It has then set the reserved registers.
    pub(super) lowering: Option<Box<dyn Lowering>>,
}

impl MachineFunction<'_> {
    /// A replay knows which registers a function's attributes reserve, so its reading is the better one. Where it
    /// declines, the description serves.
    pub(super) fn with_reading<T>(
        self,
        options: &Options,
        work: impl FnOnce(Reading<'_>) -> Result<T>,
    ) -> Result<T> {
        let done = self.input.source(self.entry, options).and_then(|(source, header)| {
            match self.load(&source, header.clone(), options) {
                Ok(job) => {
                    let (func, lowering) = (job.editor.into_function(), Some(job.target));
                    work(Reading {
                        func,
                        setup: job.setup,
                        dialect: job.family.dialect,
                        doubts: job.doubts,
                        lowering,
                    })
                }
                Err(error) => {
                    let is_declined = error.kind == ErrorKind::Unsupported;
                    work(
                        self.read_by_description(&source, header, options)
                            .map_err(|own| if is_declined { own } else { error })?,
                    )
                }
            }
        });
        done.map_err(|error| self.input.relocate(error))
    }

    /// A dump counts offsets from SP on entry, and MIR from below the return address.
    pub(super) fn read_as(
        self,
        source: &Source<'_>,
        header: Node,
        isa: InstSet,
        triple: &str,
    ) -> Result<Function> {
        let mut func = source.read(header, isa)?;
        if self.entry.form() == Form::Dump {
            let local_area = isa.machine.subtarget_for(triple).local_area;
            func.frame.ids().for_each(|id| func.frame[id].offset += local_area);
        }
        Ok(func)
    }

    fn read_by_description<'s>(
        self,
        source: &'s Source<'_>,
        header: Node,
        options: &Options,
    ) -> Result<Reading<'s>> {
        let triple = source.triple(options);
        let dialect = self
            .input
            .registry
            .find_any(&triple, options)
            .map_err(|error| error.at(header.get("name").location))?;
        let machine =
            options.machine.map_or_else(|| Machine::shipped(dialect.release(&header).machine), Ok)?;
        let subtarget = machine.subtarget_for(&triple);
        let pass = options.pass.or(source.command.pass().ok().flatten()).or(Some(Pass::PrologEpilog));
        let setup = Setup::new(&Options { pass, ..options.clone() }, dialect, source, &header)?;
        let regs = targets::large_register_file(dialect, machine)
            .unwrap_or_else(|| machine.whole_file(subtarget))?;
        let mut doubts = self.input.stray_keys(self.entry, &header, dialect);
        let mut func =
            self.read_as(source, header, InstSet { machine, regs, is_lenient: true }, &setup.triple)?;
        doubts.extend(func.unknown_names().into_iter().map(|doubt| self.input.relocate_warning(doubt)));
        wrong::require_unfinished(self.entry, &func)?;
        observe::assume_convention(&mut func, subtarget);
        Ok(Reading { func, setup, dialect, doubts, lowering: None })
    }
}
