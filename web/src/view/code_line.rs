//! One instruction of the listing.

use regscope_engine::lesson::{Ask, Guess};
use regscope_engine::notation::Piece;
use regscope_engine::trace::{Effect, InstId, Role, Token, Version};
use yew::prelude::*;

use super::sending;
use crate::model::scene::{Part, Scene, Spot};
use crate::model::session::Action;
use crate::store::Store;

/// More implicit operands than this fold into a button.
const SHOWN_IMPLICIT: usize = 2;
const SHOWN_IN_ASSEMBLY: usize = 8;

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
        (scene.revealed.or(scene.posed.as_ref().and_then(|posed| posed.line)) == Some(id))
            .then_some("revealed"),
        scene.pointed_object().is_some_and(|object| names_object(scene, id, object)).then_some("lit"),
        (!line.exists_at(scene.step)).then_some("removed"),
        (scene.step > 0 && line.added_at() == scene.step).then_some("new"),
        (version.opcode == "CFI_INSTRUCTION" || version.opcode.starts_with("DBG_")).then_some("quiet"),
        look.searched.then_some("searched"),
    );

    let words = Words { scene, store, id, version };
    let spelt = |version| scene.run.notation.spell_version(version).filter(|_| scene.is_assembly);
    let (pieces, explicit) =
        (spelt(version), version.operands.iter().take_while(|token| !token.is_implicit()).count());
    // In assembly, only a return's implicit operands say anything that the mnemonic does not.
    let is_silent = pieces.is_some()
        && (explicit > 1
            || version.operands[explicit..]
                .iter()
                .all(|token| token.reg.is_some_and(|reg| scene.trace()[reg].reserved.is_some())));
    let implicit: Vec<usize> =
        (0..version.operands.len()).filter(|&at| version.operands[at].is_implicit() && !is_silent).collect();
    let folds = implicit.len() > if pieces.is_some() { SHOWN_IN_ASSEMBLY } else { SHOWN_IMPLICIT };
    let is_shown = |&at: &usize| {
        !folds
            || look.unfolded
            || !version.operands[at].is_implicit()
            || words.is_selected(&version.operands[at])
    };
    let hidden = implicit.iter().filter(|at| !is_shown(at)).count();
    let text = match &pieces {
        Some(pieces) => {
            html! { <>{ words.assembly(pieces) }{ words.remark(implicit.iter().copied().filter(is_shown).collect()) }</> }
        }
        None => words.mir((version.results..version.operands.len()).filter(is_shown)),
    };
    let first = &line.versions[0];
    let was = (line.role == Role::Original && version.operands.iter().any(|token| token.was.is_some())).then(
        || match spelt(first) {
            Some(pieces) => pieces.into_iter().map(|piece| piece.text).collect(),
            None => version
                .operands
                .iter()
                .filter_map(|token| token.was.as_deref())
                .map(|was| scene.name_of(was))
                .collect::<Vec<_>>()
                .join(", "),
        },
    );
    let bundled = version.text.lines().count() - 1;
    let pick = (scene.asks(Ask::Restore) || scene.asks(Ask::Fault)) && line.exists_at(scene.step);
    let number = line.source_line.map(|number| number.to_string());
    html! {
        <div class={classes} data-role={tag.map_or("original", |(word, _)| word)}>
            { lanes }
            <span class="mark">
                if let Some((word, glyph)) = tag { <span class="tag"><span aria-hidden="true">{ glyph }</span><span class="word">{ word }</span></span> }
                else { { number } }
            </span>
            if pick { <button class="pick" aria-label={format!("Pick {}", scene.name_of(&version.text))} onclick={sending(store, move || Action::Guess(Guess::Line(id)))}>{ "pick" }</button> }
            if let Some((_, part)) = blame { <span class="tag part">{ format!("✕ {part}") }</span> }
            <span class="text">
                { text }
                if folds { <button class="fold" onclick={toggle_fold.reform(move |_| id)}>{ if look.unfolded { "fold".into() } else { format!("+{hidden} implicit") } }</button> }
                if bundled > 0 { <span class="flags">{ format!(" {{ {bundled} bundled }}") }</span> }
            </span>
            if let Some(was) = was { <span class="was">{ "was " }<del>{ was }</del></span> }
        </div>
    }
}

fn names_object(scene: &Scene, id: InstId, object: usize) -> bool {
    let (trace, mut operands) =
        (scene.trace(), scene.trace()[id].versions.iter().flat_map(|version| &version.operands));
    scene.run.access_of(id).is_some_and(|access| access.object.index() == object)
        || operands.any(|token| token.text == trace.frame.objects[object].label)
}

/// Draws the words of one instruction.
struct Words<'a> {
    scene: &'a Scene,
    store: &'a Store,
    id: InstId,
    version: &'a Version,
}

impl Words<'_> {
    fn is_selected(&self, token: &Token) -> bool {
        token
            .reg
            .zip(self.scene.selected)
            .is_some_and(|(reg, selected)| self.scene.trace().overlap(reg, selected))
    }

    /// A word that explains itself.
    fn token(&self, part: Part, class: Classes, text: String) -> Html {
        let spot = Spot::Token(self.id, part);
        let point = sending(self.store, move || Action::Point(Some(spot)));
        let reg = if let Part::Operand(at) = part { self.version.operands[at].reg } else { None };
        let onclick = reg.map(|reg| sending(self.store, move || Action::Select(reg)));
        let class = classes!("token", class, (self.scene.pointed == Some(spot)).then_some("pointed"));
        html! { <span {class} tabindex="-1" onmouseenter={point.reform(drop)} onfocus={point.reform(drop)} {onclick}>{ text }</span> }
    }

    fn operand(&self, at: usize, text: String) -> Html {
        let token = &self.version.operands[at];
        let kind = match token.reg {
            Some(_) => "reg",
            None if token.text.contains("stack.") => "frame-index",
            None if token.text.starts_with('%') && !token.text.contains('.') => "virtual",
            None => "plain",
        };
        let effect = if matches!(token.effect, Some(Effect::Write | Effect::Dead)) {
            ["def", "lit write"]
        } else {
            ["use", "lit"]
        };
        let is_lit = token.reg.is_some_and(|reg| self.scene.is_lit(reg));
        let class = classes!(
            kind,
            token.was.is_some().then_some("rewritten"),
            self.is_selected(token).then_some(effect[0]),
            is_lit.then_some(effect[1])
        );
        self.token(Part::Operand(at), class, text)
    }

    fn list(&self, operands: impl Iterator<Item = usize>) -> Html {
        let item = |(index, at): (usize, usize)| {
            let token = &self.version.operands[at];
            let flags = token.flags.replace("renamable ", "");
            html! {
                <>
                    { if index == 0 { "" } else { ", " } }
                    if !flags.is_empty() { { self.token(Part::Flags(at), "flags".into(), flags) } }
                    { self.operand(at, short_name(&token.reg.map_or(token.text.to_string(), |reg| self.scene.name(reg)))) }
                </>
            }
        };
        operands.enumerate().map(item).collect()
    }

    fn mir(&self, arguments: impl Iterator<Item = usize>) -> Html {
        let results = self.version.results;
        html! {
            <>{ self.list(0..results) }{ if results == 0 { "" } else { " = " } }{ self.token(Part::Opcode, "opcode".into(), self.version.opcode.to_string()) }{ " " }{ self.list(arguments) }</>
        }
    }

    fn assembly(&self, pieces: &[Piece]) -> Html {
        let start: String = pieces
            .iter()
            .take_while(|piece| piece.operand.is_none())
            .map(|piece| piece.text.as_str())
            .collect();
        let (mnemonic, punctuation) = start.split_at(start.find(' ').unwrap_or(start.len()));
        let rest = pieces.iter().skip_while(|piece| piece.operand.is_none());
        let piece = |piece: &Piece| {
            piece
                .operand
                .map_or_else(|| piece.text.as_str().into(), |at| self.operand(at, piece.text.clone()))
        };
        html! { <>{ self.token(Part::Opcode, "opcode".into(), mnemonic.into()) }{ punctuation }{ for rest.map(piece) }</> }
    }

    /// The registers that an instruction uses without naming them, as a comment.
    fn remark(&self, implicit: Vec<usize>) -> Html {
        let group = |(verb, is_write): (&str, bool)| {
            let own = implicit
                .iter()
                .filter(|&&at| self.version.operands[at].flags.starts_with("implicit-def") == is_write);
            let item = |(index, &at): (usize, &usize)| html! { <>{ if index == 0 { verb } else { ", " } }{ self.operand(at, short_name(&self.scene.name_of(&self.version.operands[at].text))) }</> };
            own.enumerate().map(item).collect::<Html>()
        };
        html! { if !implicit.is_empty() { <span class="flags">{ "  #" }{ for [(" reads ", false), (" writes ", true)].map(group) }</span> } }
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
