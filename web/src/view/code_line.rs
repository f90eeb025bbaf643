//! One instruction of the listing.

use regscope_engine::trace::{Effect, InstId, Role, Token};
use yew::prelude::*;

use super::sending;
use crate::model::scene::Scene;
use crate::model::session::Action;
use crate::store::Store;

/// More implicit operands than this fold into a button.
const SHOWN_IMPLICIT: usize = 2;

#[derive(Clone, Copy)]
pub(super) struct Look {
    /// The open request's search looked at it.
    pub(super) searched: bool,
    pub(super) unfolded: bool,
}

/// The word and glyph that mark an inserted instruction.
pub(super) fn role_tag(role: Role) -> Option<(&'static str, &'static str)> {
    match role {
        Role::Original => None,
        Role::Address => Some(("address", "@")),
        Role::Spill => Some(("spill", "↧")),
        Role::Restore => Some(("restore", "↥")),
        Role::Prologue => Some(("prologue", "⌜")),
        Role::Epilogue => Some(("epilogue", "⌞")),
        Role::CallFrame => Some(("call", "↕")),
        _ => Some(("lowered", "↳")),
    }
}

pub(super) fn row(
    scene: &Scene,
    id: InstId,
    look: Look,
    lanes: Html,
    store: &Store,
    toggle_fold: &Callback<InstId>,
) -> Html {
    let line = &scene.trace()[id];
    let version = line.at(scene.step);
    let tag = role_tag(line.role);
    let blame = scene.visible_blame().and_then(|blame| {
        [(blame.writer, "cause"), (blame.reader, "reader")].into_iter().find(|(line, _)| *line == Some(id))
    });
    let classes = classes!(
        "line",
        blame.map(|_| "blamed"),
        (scene.now().line == Some(id)).then_some("current"),
        (scene.revealed == Some(id)).then_some("revealed"),
        (!line.exists_at(scene.step)).then_some("removed"),
        (scene.step > 0 && line.added_at() == scene.step).then_some("new"),
        (version.opcode == "CFI_INSTRUCTION" || version.opcode.starts_with("DBG_")).then_some("quiet"),
        look.searched.then_some("searched"),
    );

    let (results, arguments) = version.operands.split_at(version.results);
    let implicit = arguments.iter().filter(|token| token.is_implicit()).count();
    let folds = implicit > SHOWN_IMPLICIT;
    let is_selected = |token: &Token| {
        token.reg.zip(scene.selected).is_some_and(|(reg, selected)| scene.trace().overlap(reg, selected))
    };
    let shown: Vec<&Token> = arguments
        .iter()
        .filter(|token| !token.is_implicit() || !folds || look.unfolded || is_selected(token))
        .collect();
    let list = |tokens: &[&Token]| -> Html {
        let item = |(at, token): (usize, &&Token)| html! { <>{ if at == 0 { "" } else { ", " } }{ operand(token, is_selected(token), store) }</> };
        tokens.iter().enumerate().map(item).collect()
    };
    let fold_label =
        if look.unfolded { "fold".into() } else { format!("+{} implicit", arguments.len() - shown.len()) };
    let bundled = version.text.lines().count() - 1;
    html! {
        <div class={classes} data-role={tag.map_or("original", |(word, _)| word)} title={version.text.clone()}>
            { lanes }
            <span class="mark">
                if let Some((word, glyph)) = tag { <span class="tag"><span aria-hidden="true">{ glyph }</span><span class="word">{ word }</span></span> }
                else { { line.source_line } }
            </span>
            if let Some((_, part)) = blame { <span class="tag part">{ format!("✕ {part}") }</span> }
            <span class="text">
                { list(&results.iter().collect::<Vec<_>>()) }
                { if results.is_empty() { "" } else { " = " } }
                <b>{ version.opcode.as_str() }</b>{ " " }
                { list(&shown) }
                if folds { <button class="fold" onclick={toggle_fold.reform(move |_| id)}>{ fold_label }</button> }
                if bundled > 0 { <span class="flags">{ format!(" {{ {bundled} bundled }}") }</span> }
            </span>
        </div>
    }
}

fn operand(token: &Token, selected: bool, store: &Store) -> Html {
    let is_write = matches!(token.effect, Some(Effect::Write | Effect::Dead));
    let kind = match token.reg {
        Some(_) => "reg",
        None if token.text.contains("stack.") => "frame-index",
        None if token.text.starts_with('%') && !token.text.contains('.') => "virtual",
        None => "plain",
    };
    let onclick = token.reg.map(|reg| sending(store, move || Action::Select(reg)));
    html! {
        <>
            <span class="flags">{ token.flags.replace("renamable ", "") }</span>
            if let Some(was) = &token.was { <del>{ was.as_str() }</del> }
            <span class={classes!(kind, token.was.is_some().then_some("rewritten"), selected.then_some(if is_write { "def" } else { "use" }))} {onclick}>
                { short_name(&token.text) }
            </span>
        </>
    }
}

/// `$vgpr0_vgpr1_vgpr2_vgpr3` reads better as `$vgpr0…vgpr3`.
pub(super) fn short_name(name: &str) -> String {
    match (name.split_once('_'), name.rsplit_once('_')) {
        (Some((first, rest)), Some((_, last)))
            if name.starts_with('$')
                && rest.contains('_')
                && first.len() > 2
                && first.ends_with(|c: char| c.is_ascii_digit()) =>
        {
            format!("{first}…{last}")
        }
        _ => name.into(),
    }
}
