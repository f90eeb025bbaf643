//! Takes requests, and keeps the last texts read.

use std::sync::Arc;

use regscope_engine::lesson::Lesson;
use regscope_engine::trace::Trace;
use regscope_engine::{Error, MachineFunction, Module};

use crate::protocol::{Part, Request, Subject};
use crate::{errands, practice, viewing};

/// The machine description to supply, before asking again.
#[derive(Debug)]
pub struct Missing(pub &'static str);

struct Text {
    text: Arc<String>,
    module: Result<Module, Error>,
}

#[derive(Default)]
pub struct Service([Option<Text>; 2]);

/// The two texts of a request, read.
#[derive(Clone, Copy)]
pub(crate) struct Texts<'a> {
    pub(crate) input: &'a Result<Module, Error>,
    pub(crate) output: &'a Result<Module, Error>,
    pub(crate) raw: [&'a str; 2],
}

impl<'a> Texts<'a> {
    /// None if the input cannot be read.
    pub(crate) fn function(self, subject: &Subject) -> Result<Option<MachineFunction<'a>>, Missing> {
        let function = self.input.iter().flat_map(Module::functions).nth(subject.function);
        function
            .and_then(|function| function.missing_machine(&subject.options))
            .map_or(Ok(function), |name| Err(Missing(name)))
    }

    pub(crate) fn given(self) -> Result<&'a Module, Error> {
        self.output.as_ref().map_err(|error| {
            let mut error = error.clone();
            error.in_output = true;
            error
        })
    }

    pub(crate) fn observed(self, subject: &Subject) -> Result<Option<&'a Module>, Error> {
        subject.observes.then(|| self.given()).transpose()
    }

    pub(crate) fn view(self, function: MachineFunction<'_>, subject: &Subject) -> Result<Trace, Error> {
        function.view(self.observed(subject)?, &subject.options)
    }
}

/// Gathers parts into messages, so that quick work comes all at once.
pub(crate) struct Outbox<'a> {
    parts: Vec<Part>,
    send: &'a mut dyn FnMut(&[u8]),
}

impl Outbox<'_> {
    pub(crate) fn add(&mut self, part: Part) {
        self.parts.push(part);
    }

    pub(crate) fn flush(&mut self) {
        if !self.parts.is_empty() {
            (self.send)(&borsh::to_vec(&std::mem::take(&mut self.parts)).expect("every part is plain data"));
        }
    }
}

impl Service {
    /// Gives each message of the answer to `send`.
    ///
    /// # Errors
    /// In a build without the machine descriptions, if it lacks one.
    pub fn answer(
        &mut self,
        request: &Request,
        raw: [&str; 2],
        send: &mut dyn FnMut(&[u8]),
    ) -> Result<(), Missing> {
        let mut out = Outbox { parts: Vec::new(), send };
        match request {
            Request::View(query) => viewing::answer(self.read(raw), query, &mut out)?,
            Request::Survey(subject) => errands::survey(self.read(raw), subject, &mut out)?,
            Request::Share(subject) => out.add(Part::Shared(errands::share(self.read(raw), subject)?)),
            Request::Reduce(subject) => out.add(Part::Reduced(errands::reduce(self.read(raw), subject)?)),
            Request::Results => out.add(Part::Results(errands::results(self.read(raw)))),
            Request::Pack(link) => {
                let mut link = link.clone();
                [link.text, link.after] = raw.map(String::from);
                out.add(Part::Packed(link.to_fragment().ok()));
            }
            Request::Lesson => out.add(Part::Lesson(raw[0].into(), Lesson::read(raw[0]))),
            Request::Exercise(name) => {
                let file = name.parse().ok().map(practice::lesson).transpose()?.flatten();
                out.add(file.map_or(Part::Trouble("That exercise could not be made.".into()), |file| {
                    Part::Lesson(file.clone(), Lesson::read(&file))
                }));
            }
        }
        out.flush();
        Ok(())
    }

    fn read<'a>(&'a mut self, raw: [&'a str; 2]) -> Texts<'a> {
        let mut raws = raw.into_iter();
        let [input, output] = self.0.each_mut().map(|known| {
            let raw = raws.next().unwrap_or_default();
            known.take_if(|known| *known.text != raw);
            &known
                .get_or_insert_with(|| {
                    let text = Arc::new(raw.to_owned());
                    Text { module: Module::read_shared(text.clone()), text }
                })
                .module
        });
        Texts { input, output, raw }
    }
}
