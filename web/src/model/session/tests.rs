use base64::prelude::{BASE64_STANDARD, Engine};
use regscope_engine::check::Verdict;
use regscope_engine::trace::Event;

use regscope_service::Service;
use regscope_service::protocol::{Part, Reader, Request};
use regscope_service::recording;

use super::*;
use crate::examples::EXAMPLES;

impl Session {
    /// Applies an action, and then all that the engine has to say. Gives the work that was left after each message.
    pub(crate) fn act(&mut self, action: Action) -> Vec<Option<Work>> {
        self.apply(action);
        let (Some(query), before) = (self.query(), self.clone()) else { return Vec::new() };
        let (mut reader, mut left) = (Reader::default(), Vec::new());
        let mut hear = |message: &[u8]| {
            reader.read(message).into_iter().for_each(|part| self.apply(Action::Hear(part.into())));
            left.push(self.work);
        };
        Service::default().answer(&Request::View(query.into()), before.texts(), &mut hear).unwrap();
        left
    }
}

/// The page as a newcomer finds it.
impl Default for Session {
    fn default() -> Self {
        let mut session = Self::new(Drafts::default());
        session.act(Action::example(0));
        session
    }
}

fn after(actions: impl IntoIterator<Item = Action>) -> Session {
    let mut session = Session::default();
    actions.into_iter().for_each(|action| drop(session.act(action)));
    session
}

fn scene(session: &Session) -> &Scene {
    session.scene.as_ref().unwrap()
}

fn example(title: &str) -> Action {
    Action::example(EXAMPLES.iter().position(|example| example.title == title).unwrap())
}

fn edit(text: &str) -> Action {
    Action::Edit(text.to_owned().into())
}

#[test]
fn opens_on_a_sound_run_with_a_spill() {
    let session = Session::default();
    assert!(matches!(scene(&session).now().event, Event::Restore { .. }));
    assert_eq!(session.report().unwrap().verdict, Verdict::Sound);
}

#[test]
fn every_example_has_a_trace_with_a_decision() {
    for (index, example) in EXAMPLES.iter().enumerate() {
        let scene = after([Action::example(index)]).scene;
        let scene = scene.unwrap_or_else(|error| panic!("{}: {error:?}", example.title));
        // x86-64 has room for any offset, so it never asks.
        assert_eq!(scene.run.decisions.is_empty(), example.title == "x86-64", "{}", example.title);
    }
}

#[test]
fn neither_opening_an_example_nor_editing_it_loses_the_users_text() {
    let mut session = after([edit("one"), edit("mine"), Action::example(1), edit("other")]);
    session.act(Action::OpenDraft(1));
    assert_eq!((session.text.as_str(), session.drafts.all().len()), ("mine", 2));
}

#[test]
fn a_draft_from_a_later_release_says_so() {
    let mut session = Session::new(Drafts::from_stored("v9.later"));
    session.act(Action::OpenDraft(0));
    assert!(session.notice.unwrap().contains("later release"));
}

#[test]
fn pasted_text_does_not_inherit_an_examples_walk() {
    let session = after([example("Already scavenged"), edit(EXAMPLES[0].text)]);
    assert_eq!(session.options.walk, None);
}

#[test]
fn a_link_restores_the_view() {
    let mut session = after([
        example("Already scavenged"),
        Action::Go(Move::Next),
        Action::Compare(Rival::named("exclude-scavenged")),
    ]);
    let second = scene(&session).trace().cells().nth(1).unwrap();
    session.act(Action::Select(second));
    let opened = after([Action::Show(Box::new(session.link()), Origin::Given)]);
    assert_eq!(opened.link(), session.link());
    assert_eq!(
        (scene(&opened).step, scene(&opened).selected),
        (scene(&session).step, scene(&session).selected)
    );
}

#[test]
fn playback_starts_over_at_the_end_and_stops_there() {
    let mut session = after([Action::Go(Move::Last)]);
    let last = scene(&session).step;
    session.act(Action::TogglePlay);
    assert_eq!((scene(&session).step, session.playing), (0, true));
    (0..last).for_each(|_| session.apply(Action::Tick));
    assert_eq!((scene(&session).step, session.playing), (last, false));
}

#[test]
fn a_large_input_comes_in_parts() {
    let body = "    $x11 = ADDI killed $x11, 1\n";
    let mut session = Session::default();
    session.apply(Action::Load(EXAMPLES[0].text.replace(body, &body.repeat(12_000))));
    let mut left = session.act(Action::Go(Move::First));
    assert!(left.len() > 40);
    left.dedup();
    assert_eq!(left, [Some(Work::Run), Some(Work::Check), None]);
    assert_eq!((scene(&session).step, session.report().unwrap().verdict), (0, Verdict::Sound));
    assert_eq!(scene(&session).trace().lines.len(), scene(&Session::default()).trace().lines.len() + 11_999);
}

#[test]
fn an_example_opens_from_its_recording_as_from_the_engine() {
    for (index, example) in EXAMPLES.iter().enumerate() {
        let recorded: serde_json::Value =
            serde_json::from_str(&recording::record(&[example.link()], None).unwrap()).unwrap();
        let mut session = Session::default();
        session.apply(Action::example(index));
        let request = serde_json::to_string(&Request::View(session.query().unwrap().into())).unwrap();
        let answer = recorded[recording::key(&request, session.texts()).unwrap()][0].as_str().unwrap();
        Reader::default()
            .read(&BASE64_STANDARD.decode(answer).unwrap())
            .into_iter()
            .for_each(|part| session.apply(Action::Hear(part.into())));
        let live = after([Action::example(index)]);
        assert!(
            session.work.is_none() && scene(&session).trace() == scene(&live).trace(),
            "{}",
            example.title
        );
        assert_eq!(session.report(), live.report());
    }
}

#[test]
fn a_crash_of_the_engine_leaves_the_text() {
    let mut session = Session::default();
    session.apply(edit("mine"));
    session.apply(Action::Hear(Part::Trouble("It crashed.".into()).into()));
    assert_eq!((session.text.as_str(), session.work, session.scene.is_err()), ("mine", None, true));
    assert_eq!(session.drafts.all()[0].link().unwrap().text, "mine");
}

#[test]
fn sentences_and_code_can_be_assembly() {
    let session = after([Action::ShowAssembly(true)]);
    assert_eq!(
        scene(&session).say("`$x10` in `SD $x10, %stack.0, 8` at `%0`"),
        "`a0` in `sd a0, 8(%stack.0)` at `%0`"
    );
    assert!(after([Action::Show(Box::new(session.link()), Origin::Given)]).is_assembly);
}
