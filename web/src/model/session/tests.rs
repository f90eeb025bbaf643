use regscope_engine::check::Verdict;
use regscope_engine::trace::Event;

use super::*;

/// The page as a newcomer finds it.
impl Default for Session {
    fn default() -> Self {
        let mut session = Self::new(Drafts::default());
        session.apply(Action::OpenExample(0));
        session
    }
}

fn after(actions: impl IntoIterator<Item = Action>) -> Session {
    let mut session = Session::default();
    actions.into_iter().for_each(|action| session.apply(action));
    session
}

fn scene(session: &Session) -> &Scene {
    session.scene.as_ref().unwrap()
}

fn example(title: &str) -> Action {
    Action::OpenExample(EXAMPLES.iter().position(|example| example.title == title).unwrap())
}

fn edit(text: &str) -> Action {
    Action::Edit(text.to_owned().into())
}

#[test]
fn opens_on_a_sound_run_with_a_spill() {
    let session = Session::default();
    assert!(matches!(scene(&session).now().event, Event::Restore { .. }));
    assert_eq!(session.report.unwrap().verdict, Verdict::Sound);
}

#[test]
fn every_example_has_a_trace_with_a_decision() {
    for (index, example) in EXAMPLES.iter().enumerate() {
        let scene = after([Action::OpenExample(index)]).scene;
        let scene = scene.unwrap_or_else(|error| panic!("{}: {error:?}", example.title));
        // x86-64 has room for any offset, so it never asks.
        assert_eq!(scene.run.decisions.is_empty(), example.title == "x86-64", "{}", example.title);
    }
}

#[test]
fn neither_opening_an_example_nor_editing_it_loses_the_users_text() {
    let mut session = after([edit("one"), edit("mine"), Action::OpenExample(1), edit("other")]);
    session.apply(Action::OpenDraft(1));
    assert_eq!((session.text.as_str(), session.drafts.all().len()), ("mine", 2));
}

#[test]
fn a_draft_from_a_later_release_says_so() {
    let mut session = Session::new(Drafts::from_stored("v9.later"));
    session.apply(Action::OpenDraft(0));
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
    session.apply(Action::Select(second));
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
    session.apply(Action::TogglePlay);
    assert_eq!((scene(&session).step, session.playing), (0, true));
    (0..last).for_each(|_| session.apply(Action::Tick));
    assert_eq!((scene(&session).step, session.playing), (last, false));
}

#[test]
fn a_large_input_is_worked_on_in_pieces() {
    let body = "    $x11 = ADDI killed $x11, 1\n";
    let mut session =
        after([Action::Load(EXAMPLES[0].text.replace(body, &body.repeat(12_000))), Action::Go(Move::First)]);
    let mut pieces = Vec::new();
    while let Some(work) = session.work {
        pieces.push(work);
        session.apply(Action::Work);
    }
    assert_eq!(pieces, [Work::Read, Work::Run, Work::Check]);
    assert_eq!((scene(&session).step, session.report.as_ref().unwrap().verdict), (0, Verdict::Sound));
}
