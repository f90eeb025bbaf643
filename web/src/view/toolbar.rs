//! The bar along the top: what to look at, and how to run it.

use regscope_engine::{Direction, Preset};
use web_sys::Element;
use yew::prelude::*;

use super::controls::{Picker, choice};
use super::{Dialog, Look, UseLayout, arranging, configuring, functions, sending, switches, verdict};
use crate::client;
use crate::examples::EXAMPLES;
use crate::model::session::{Action, Origin, Session};
use crate::store::Store;
use regscope_service::compare::Rival;
use regscope_service::switches::set_walk;

fn edit(store: &Store, layout: &UseLayout) -> Html {
    let (store, toggle) = (store.clone(), arranging(layout, |layout| layout.editor ^= true));
    let onclick = move |_| {
        client::warm_up();
        store.dispatch_all(store.session().rival.map(|_| Action::Compare(None)));
        toggle.emit(());
    };
    html! { <button aria-pressed={layout.editor.to_string()} {onclick}>{ "Edit MIR" }</button> }
}

fn help(layout: &UseLayout) -> Html {
    let onclick = arranging(layout, |layout| layout.dialog = Some(Dialog::Help));
    html! { <button class="icon extra" aria-label="Help" title="Help (?)" {onclick}>{ "?" }</button> }
}

/// Shows the controls that a narrow toolbar leaves out.
fn more(layout: &UseLayout) -> Html {
    let onclick = arranging(layout, |layout| layout.is_unfolded ^= true);
    html! { <button class="more" aria-expanded={layout.is_unfolded.to_string()} {onclick}>{ "More" }</button> }
}

pub(super) fn of_embed(store: &Store, look: &Look, layout: &UseLayout) -> Html {
    let session = &store.session();
    html! {
        <div class={classes!("toolbar", layout.is_unfolded.then_some("unfolded"))}>
            if !look.readonly { { edit(store, layout) }{ walk(session, store) }{ switches::menu(session, store) } }
            if session.functions.len() > 1 { { functions::picker(session, store) } }
            { verdict::badge(session, layout) }
            <span class="spacer" />
            { full_page(store, look) }{ help(layout) }
            if session.course.is_some() { { more(layout) } }
        </div>
    }
}

pub(super) fn of_page(store: &Store, look: &Look, layout: &UseLayout) -> Html {
    let session = &store.session();
    let (is_welcome, opens) =
        (layout.is_welcome(session), |dialog| arranging(layout, move |layout| layout.dialog = Some(dialog)));
    let class = classes!("toolbar", (layout.is_unfolded || is_welcome).then_some("unfolded"));
    let rival = session.rival.is_none().then_some(Rival::Walk);
    html! {
        <header {class}>
            <h1>{ "reg" }<span>{ "scope" }</span></h1>
            { examples(session, store) }
            <button onclick={opens(Dialog::Lessons)}>{ "Lessons" }</button>
            if !is_welcome { { more(layout) }{ edit(store, layout) }{ targets(session, store) }{ functions::picker(session, store) }{ walk(session, store) }{ switches::menu(session, store) } }
            <span class="spacer" />
            { verdict::badge(session, layout) }
            if !is_welcome {
                <button class="extra" aria-pressed={rival.is_none().to_string()} disabled={session.scene.is_err()} onclick={sending(store, move || Action::Compare(rival))}>{ "Compare" }</button>
                <button class="extra" onclick={opens(Dialog::Share)}>{ "Share" }</button>
            }
            { theme(look, layout) }{ help(layout) }
        </header>
    }
}

fn theme(look: &Look, layout: &UseLayout) -> Html {
    let (theme, glyph, next) = match layout.dark {
        None => ("system", "◐", Some(true)),
        Some(true) => ("dark", "☾", Some(false)),
        Some(false) => ("light", "☀", None),
    };
    let label = format!("Theme: {theme}");
    let ontheme = look.ontheme.clone();
    let onclick = arranging(layout, move |layout| {
        layout.dark = next;
        ontheme.emit(next);
    });
    html! { <button class="icon extra" aria-label={label.clone()} title={label} {onclick}>{ glyph }</button> }
}

/// The link is packed only when it is about to be used, not at every step.
fn full_page(store: &Store, look: &Look) -> Html {
    let (store, page) = (store.clone(), format!("{}index.html", look.site));
    let href = page.clone();
    let point = Callback::from(move |anchor: Element| {
        drop(
            store
                .session()
                .link()
                .to_fragment()
                .map(|fragment| anchor.set_attribute("href", &format!("{page}#{fragment}"))),
        )
    });
    html! {
        <a class="full-page" {href} target="_blank" rel="noopener"
            onpointerdown={point.reform(|event: PointerEvent| event.target_unchecked_into())}
            onclick={point.reform(|event: MouseEvent| event.target_unchecked_into())}>{ "Open in the full page" }</a>
    }
}

/// Drafts are numbered after the examples.
fn examples(session: &Session, store: &Store) -> Html {
    let drafts = session.drafts.all();
    let chosen = match &session.origin {
        Origin::Example(index) => Some(*index),
        Origin::Draft(draft) => {
            drafts.iter().position(|other| other == draft).map(|index| EXAMPLES.len() + index)
        }
        Origin::Given => None,
    };
    let store = store.clone();
    let open = |index: usize| {
        index.checked_sub(EXAMPLES.len()).map_or_else(|| Action::example(index), Action::OpenDraft)
    };
    let draft = |index: usize| {
        choice(
            EXAMPLES.len() + index,
            &if index == 0 { "Your MIR".into() } else { format!("Your earlier MIR ({index})") },
        )
    };
    let numbered: Vec<_> = EXAMPLES.iter().enumerate().collect();
    html! {
        <Picker label="Examples" {chosen} onchoose={move |index: Option<usize>| store.dispatch_all(index.map(open))}>
            <option value="" hidden=true>{ "Examples" }</option>
            { for (0..drafts.len()).map(draft) }
            for group in numbered.chunk_by(|(_, a), (_, b)| a.group == b.group) {
                <optgroup label={group[0].1.group}>{ for group.iter().map(|(index, example)| choice(*index, example.title)) }</optgroup>
            }
        </Picker>
    }
}

fn targets(session: &Session, store: &Store) -> Html {
    let options = &session.options;
    let is_chosen = |preset: Preset| {
        options.triple.as_deref() == Some(preset.triple)
            && options.cpu.as_deref().unwrap_or_default() == preset.cpu
    };
    let chosen = Preset::all().position(is_chosen);
    let onchoose = configuring(store, |options, index: Option<usize>| {
        let preset = index.and_then(|index| Preset::all().nth(index));
        options.triple = preset.map(|preset| preset.triple.into());
        options.cpu = preset.filter(|preset| !preset.cpu.is_empty()).map(|preset| preset.cpu.into());
    });
    let own = session.scene.as_ref().ok().filter(|_| chosen.is_none());
    html! {
        <Picker label="Target" {chosen} {onchoose}>
            <option value="">{ own.map_or("From the file", |scene| &scene.trace().target) }</option>
            <optgroup label="Override the file">{ for Preset::all().enumerate().map(|(index, preset)| choice(index, preset.name())) }</optgroup>
        </Picker>
    }
}

fn walk(session: &Session, store: &Store) -> Html {
    let current =
        session.scene.as_ref().map_or(session.options.walk, |scene| Some(scene.trace().switches.walk));
    let choice = |direction: Direction, arrow: &'static str| {
        let onclick = configuring(store, move |options, _| set_walk(options, direction));
        html! {
            <button aria-pressed={(current == Some(direction)).to_string()} {onclick}>
                <span aria-hidden="true">{ arrow }</span><span class="word">{ direction.to_string() }</span>
            </button>
        }
    };
    html! {
        <div class="segmented" role="group" aria-label="Walk">
            { choice(Direction::Backward, "▲ ") }{ choice(Direction::Forward, "▼ ") }
        </div>
    }
}
