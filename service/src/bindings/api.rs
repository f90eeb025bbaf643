//! `run`, `trace` and `check` for scripts. `api.js` is their outside, and `regscope.d.ts` has their types.

use regscope_engine::check::{Finding, Judged, Report, Skipped, Verdict};
use regscope_engine::trace::{FORMAT_VERSION, Source, Trace};
use regscope_engine::{Assumption, Error, Machine, MachineFunction, Module, Options, Outcome, Warning};
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;

/// One function's outcome.
#[derive(Serialize)]
#[serde(untagged)]
enum Entry<'a> {
    Ran {
        function: &'a str,
        mir: String,
        assumptions: Vec<Assumption>,
        warnings: Vec<Warning>,
        caveats: Vec<String>,
    },
    Traced {
        #[serde(flatten)]
        trace: Box<Trace>,
        /// Why a walk over the input is all that there is.
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<Error>,
    },
    Checked {
        function: &'a str,
        verdict: Verdict,
        judged: Judged,
        findings: Vec<Finding>,
        skipped: Vec<Skipped>,
    },
    Refused {
        function: &'a str,
        error: Error,
    },
}

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mir: Option<String>,
    functions: Vec<Entry<'a>>,
}

/// A text that is read, with the options to run it under.
#[wasm_bindgen]
pub struct Job {
    module: Module,
    options: Options,
    function: Option<String>,
    after: Option<Module>,
}

#[wasm_bindgen]
impl Job {
    /// `settings` has the names and values of command-line flags in turn.
    #[wasm_bindgen(constructor)]
    pub fn new(text: String, settings: Vec<String>) -> Result<Self, JsValue> {
        let mut job = Self {
            module: Module::read(text).map_err(thrown)?,
            options: Options::default(),
            function: None,
            after: None,
        };
        for [name, value] in settings.as_chunks().0 {
            match name.as_str() {
                "function" => job.function = Some(job.module.function(value).map_err(thrown)?.name().into()),
                "after" => job.after = Some(read_output(value.clone())?),
                "machine" => job.options.machine = Some(Machine::read(value).map_err(thrown)?),
                _ => job.options.set(name, value).map_err(thrown)?,
            }
        }
        Ok(job)
    }

    /// A description that must be supplied before the functions can run.
    #[wasm_bindgen(js_name = missingMachine)]
    pub fn missing_machine(&self) -> Option<String> {
        self.module.functions().find_map(|function| function.missing_machine(&self.options)).map(Into::into)
    }

    /// As `regscope run`.
    pub fn run(self) -> Result<JsValue, JsValue> {
        let mut all = None;
        let functions = self.each(|function| {
            let Outcome { result, warnings, caveats, .. } = function.outcome(&self.options);
            let mir = result?;
            all.get_or_insert_with(|| self.module.ir_document()).push_str(&mir);
            Ok(Entry::Ran {
                function: function.name(),
                mir,
                assumptions: function.assumptions(&self.options),
                warnings,
                caveats,
            })
        });
        plain(&Answer { version: None, mir: Some(all.unwrap_or_default()), functions })
    }

    /// As `regscope trace`.
    pub fn trace(self) -> Result<JsValue, JsValue> {
        let mut options = self.options.clone();
        options.prefers_replay = true;
        let functions = self.each(|function| {
            let trace = Box::new(function.view(self.after.as_ref(), &options)?);
            let error = trace.outcome.as_ref().err().filter(|_| trace.source == Source::InputOnly).cloned();
            Ok(Entry::Traced { trace, error })
        });
        plain(&Answer { version: Some(FORMAT_VERSION), mir: None, functions })
    }

    /// As `regscope check`.
    pub fn check(self, after: Option<String>) -> Result<JsValue, JsValue> {
        let after = after.map(read_output).transpose()?;
        let functions = self.each(|function| {
            let report = match after.as_ref().or(self.after.as_ref()) {
                Some(after) => function.check_against(after, &self.options),
                None => function.check(&self.options),
            };
            let Report { verdict, judged, findings, skipped, .. } = report?;
            Ok(Entry::Checked { function: function.name(), verdict, judged, findings, skipped })
        });
        plain(&Answer { version: None, mir: None, functions })
    }
}

impl Job {
    fn each<'a>(
        &'a self,
        mut entry: impl FnMut(MachineFunction<'a>) -> Result<Entry<'a>, Error>,
    ) -> Vec<Entry<'a>> {
        let is_chosen = |function: &MachineFunction<'_>| {
            self.function.as_ref().is_none_or(|name| name == function.name())
        };
        let refused =
            |function: MachineFunction<'a>, error| Entry::Refused { function: function.name(), error };
        let chosen = self.module.functions().filter(is_chosen);
        chosen.map(|function| entry(function).unwrap_or_else(|error| refused(function, error))).collect()
    }
}

fn read_output(text: String) -> Result<Module, JsValue> {
    Module::read(text).map_err(|mut error| {
        error.in_output = true;
        thrown(error)
    })
}

fn plain(value: &impl Serialize) -> Result<JsValue, JsValue> {
    Ok(value.serialize(&Serializer::json_compatible())?)
}

/// A JavaScript `Error` that also has the engine's `kind` and `location`.
fn thrown(error: Error) -> JsValue {
    let thrown = js_sys::Error::new(&error.message);
    plain(&error)
        .map_or_else(|other| other, |fields| js_sys::Object::assign(&thrown, fields.unchecked_ref()).into())
}
