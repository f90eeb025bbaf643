//! The frame picture: objects, base registers, and how far the current instruction reaches.

use regscope_engine::explain::{Contents, Purpose};
use regscope_engine::trace::{Access, FrameObject, ObjectId, ObjectUse};
use yew::prelude::*;

use super::code_line::short_name;
use super::{Look, configuring, controls, sending};
use crate::model::frame::{Picture, Segment, gap, kind};
use crate::model::scene::{Scene, Spot};
use crate::model::session::{Action, Session};
use crate::store::Store;

const MOST_SLOTS: usize = 8;
/// How many parts of a frame are listed. The largest are kept.
const LISTED: usize = 60;

pub(super) fn pane(session: &Session, scene: &Scene, store: &Store, look: &Look) -> Html {
    let frame = &scene.trace().frame;
    let laid_out = frame.laid_out_at.is_some_and(|step| step <= scene.step);
    let extras = html! {
        <>
            if laid_out { <span class="note">{ format!("{}{} bytes; addresses rise to the right", frame.size, scalable_term(frame.scalable.size)) }</span> }
            if !look.readonly && session.is_replay() { { slot_stepper(session, scene, store) } }
        </>
    };
    let drawing = html! { <div class="drawing">{ if laid_out { picture(scene, store) } else { unplaced(scene) } }</div> };
    let unwinding = scene.run.unwinds_from.map(|from| unwinding(session, scene, from));
    let contents = scene
        .run
        .contents
        .as_ref()
        .filter(|_| laid_out && frame.size > 0)
        .map(|contents| list(scene, contents, store));
    controls::pane(
        "frame",
        "Frame".into(),
        extras,
        html! { <>{ drawing }{ unwinding }{ contents.unwrap_or_default() }</> },
    )
}

/// The frame by purpose and by variable, as `regscope frame` has it.
fn list(scene: &Scene, contents: &Contents, store: &Store) -> Html {
    let trace = scene.trace();
    let totals: Vec<String> =
        contents.totals().iter().map(|(purpose, size)| format!("{size} {purpose}")).collect();
    let mut sizes: Vec<i64> = contents.parts.iter().map(|part| part.size).collect();
    tiny_sort::stable::sort(&mut sizes);
    let least = sizes[sizes.len().saturating_sub(LISTED)..].first().copied().unwrap_or(0);
    // Where SP stays at the frame's end, that is what the code counts from.
    let is_plain = !trace.frame.grows_up
        && contents.scalable.is_empty()
        && trace.frame.pointers.iter().all(|pointer| pointer.label == "SP");
    let (origin, heading) = if is_plain { (-trace.frame.size, "above SP") } else { (0, "from SP on entry") };
    let row = |part: &regscope_engine::explain::Part| {
        let object = part.object.map(ObjectId::index);
        let label = match part.object.map(|id| &trace[id]) {
            Some(object) if object.variables.is_empty() || part.purpose == Purpose::Saves => {
                name(scene, object)
            }
            _ => part.name.clone(),
        };
        let lit = (object.is_some() && object == scene.pointed_object()).then_some("lit");
        html! {
            <tr class={classes!(lit)} onmouseenter={sending(store, move || Action::Point(object.map(Spot::Object)))}>
                <td>{ (part.offset - origin).to_string().replace('-', "−") }</td><td>{ part.size }</td><td>{ part.purpose.to_string() }</td><td><code>{ label }</code></td>
            </tr>
        }
    };
    html! {
        <div class="scroller contents" tabindex="0" onmouseleave={sending(store, || Action::Point(None))}>
            <p class="totals"><b>{ format!("{} bytes", trace.frame.size) }</b>{ format!(" = {}", totals.join(" + ")) }</p>
            <table>
                <thead><tr><th>{ heading }</th><th>{ "bytes" }</th><th>{ "for" }</th><th>{ "name" }</th></tr></thead>
                <tbody>{ for contents.parts.iter().filter(|part| part.size >= least).take(2 * LISTED).map(row) }</tbody>
            </table>
            if sizes.len() > LISTED { <p class="note">{ "The smallest are left out." }</p> }
        </div>
    }
}

/// The rule that an unwinder would follow at the cursor. The CFI is inserted at step `from`.
fn unwinding(session: &Session, scene: &Scene, from: usize) -> Html {
    let rule = session
        .checked()
        .filter(|_| scene.step >= from)
        .and_then(|checked| scene.run.unwind_at(scene.step, checked));
    let Some(rule) = rule else {
        let when = if scene.step < from {
            "none until the prologue goes in"
        } else {
            "shown while the cursor is in the code"
        };
        return html! { <p class="unwind note">{ format!("Unwind rule: {when}.") }</p> };
    };
    let cfa = rule
        .cfa
        .as_ref()
        .map_or("an expression".into(), |(reg, offset)| format!("{}{}", scene.name_of(reg), term(*offset)));
    let saves: Vec<String> = rule
        .saved
        .iter()
        .map(|(reg, offset)| format!("{} at CFA{}", scene.name_of(reg), term(*offset)))
        .collect();
    html! {
        <p class="unwind" title={format!("The CFA is the fixed place in the caller's frame from which an unwinder finds the saves. {}", saves.join(", "))}>
            <span class="note">{ "Unwind rule:" }</span><code>{ format!("CFA = {cfa}") }</code>
            for save in saves { { ";" }<code>{ save }</code> }
        </p>
    }
}

fn term(value: i64) -> String {
    format!(" {} {}", if value < 0 { "−" } else { "+" }, value.unsigned_abs())
}

fn scalable_term(value: i64) -> String {
    if value == 0 { String::new() } else { format!("{}×vscale", term(value)) }
}

fn slot_stepper(session: &Session, scene: &Scene, store: &Store) -> Html {
    let slots = scene.trace().frame.objects.iter().filter(|object| kind(object) == "emergency").count();
    let set = |count: Option<usize>| {
        configuring(store, move |options, _| options.what_if.emergency_slots = count.map(|count| count as u8))
    };
    html! {
        <span class="stepper" role="group" aria-label="What if: emergency slots">
            if session.options.what_if.emergency_slots.is_some() { <button class="link" onclick={set(None)}>{ "Reset" }</button> }
            <span>{ "Emergency slots" }</span>
            <button aria-label="One emergency slot fewer" disabled={slots == 0} onclick={set(slots.checked_sub(1))}>{ "−" }</button>
            <b>{ slots }</b>
            <button aria-label="One emergency slot more" disabled={slots >= MOST_SLOTS} onclick={set(Some(slots + 1))}>{ "+" }</button>
        </span>
    }
}

fn name(scene: &Scene, object: &FrameObject) -> String {
    match object.usage {
        ObjectUse::Emergency(number) => format!("slot {number}"),
        ObjectUse::CalleeSave(reg) => scene.name(reg),
        _ => object.variables.first().map_or(object.label.to_string(), |variable| variable.name.clone()),
    }
}

/// Before layout there are objects, but no places.
fn unplaced(scene: &Scene) -> Html {
    let frame = &scene.trace().frame;
    let objects: Vec<&FrameObject> = frame
        .objects
        .iter()
        .filter(|object| object.since <= scene.step && object.usage != ObjectUse::Absent)
        .collect();
    let text = match frame.laid_out_at {
        _ if objects.is_empty() => "There are no stack objects.".into(),
        Some(_) => format!(
            "{} so far, with no offsets yet.",
            if objects.len() == 1 { "1 object".into() } else { format!("{} objects", objects.len()) }
        ),
        None => "This run gives the objects no offsets.".to_owned(),
    };
    html! {
        <>
            <div class="boxes loose">
                for object in objects.iter().take(8) {
                    <div class={classes!("box", kind(object), scene.object().is_some_and(|id| std::ptr::eq(&scene.trace()[id], *object)).then_some("focus"))}><b>{ name(scene, object) }</b><small>{ format!("{} B", object.size) }</small></div>
                }
            </div>
            <p class="sum note">{ text }</p>
        </>
    }
}

fn picture(scene: &Scene, store: &Store) -> Html {
    let (trace, access) = (scene.trace(), scene.access());
    let blamed =
        scene.failure().into_iter().flat_map(|diagnosis| &diagnosis.objects).map(|object| object.index());
    let focus: Vec<usize> = scene.object().map(ObjectId::index).into_iter().chain(blamed.take(6)).collect();
    let frame = &trace.frame;
    let target = |access: &Access| frame.place(&trace[access.object]).unwrap_or(0) + access.displacement;
    let base = |access: &Access| target(access) - access.offset() - access.scalable;
    let picture = Picture::new(trace, &focus, access.map(target));
    let left = |address| format!("left: {:.2}%", picture.position(address));
    let mut pointers: Vec<_> = trace.frame.pointers.iter().collect();
    tiny_sort::stable::sort_by_key(&mut pointers, |pointer| frame.aim(pointer));
    html! {
        <>
            <div class="pointers">
                for group in pointers.chunk_by(|a, b| frame.aim(a) == frame.aim(b)) {
                    <span class={classes!((picture.position(frame.aim(group[0])) > 70.0).then_some("flipped"))} style={left(frame.aim(group[0]))}>
                        { group.iter().map(|pointer| format!("{} {}", pointer.label, scene.name(pointer.reg)).replace("SP sp", "sp")).collect::<Vec<_>>().join(", ") }
                    </span>
                }
            </div>
            <div class="boxes" onmouseleave={sending(store, || Action::Point(None))}>{ for picture.segments.iter().map(|segment| segment_box(scene, segment, &focus, store)) }</div>
            <div class="ruler">
                if let Some(access) = access {
                    if let Some(reach) = access.reach {
                        <span class="reach" style={format!("{}; right: {:.2}%", left(base(access) + reach.min), 100.0 - picture.position(base(access) + reach.max))}>{ "reach" }</span>
                    }
                    <span class={classes!("target", if access.fits() { "fits" } else { "misses" })} style={left(target(access))}>{ "▲" }</span>
                }
            </div>
            { access.map_or_else(|| html! { <p class="sum note">{ whereabouts(scene) }</p> }, |access| sum(scene, access)) }
        </>
    }
}

/// For a step with no address arithmetic to show.
fn whereabouts(scene: &Scene) -> String {
    let trace = scene.trace();
    let scalable = trace
        .frame
        .objects
        .iter()
        .filter(|object| object.usage == ObjectUse::Scalable && trace.frame.place(object).is_none());
    let scalable: Vec<String> =
        scalable.take(4).map(|object| format!("{} ({} B × vscale)", object.label, object.size)).collect();
    match scene.object().map(|object| &trace[object]) {
        Some(object) if object.usage == ObjectUse::Scalable => {
            format!("{} is at {} × vscale in the frame's scalable part.", object.label, object.offset)
        }
        Some(object) => {
            format!("{} has {} bytes, at offset {}.", name(scene, object), object.size, object.offset)
        }
        None if scalable.is_empty() => "No frame index is being resolved at this step.".into(),
        None => format!("The frame also has a scalable part: {}.", scalable.join(", ")),
    }
}

fn segment_box(scene: &Scene, segment: &Segment, focus: &[usize], store: &Store) -> Html {
    let trace = scene.trace();
    let (style, size) = (format!("width: {:.2}%", segment.width), segment.end - segment.start);
    let objects: Vec<&FrameObject> = segment.objects.iter().map(|&at| &trace.frame.objects[at]).collect();
    let Some(first) = objects.first() else {
        let what = gap(trace, segment);
        return html! { <div class="box gap" {style} title={format!("{what}: {size} bytes")}>if segment.width > 12.0 { <b>{ what }</b><small>{ format!("{size} B") }</small> }</div> };
    };
    let label = match objects.len() {
        1 => name(scene, first),
        count => format!("{count} {}", if kind(first) == "save" { "saves" } else { "objects" }),
    };
    let tenant = scene
        .state
        .loans()
        .iter()
        .find(|loan| loan.slot.is_some_and(|slot| segment.objects == [slot.index()]));
    let detail = match tenant {
        Some(loan) => format!("◆ {}", short_name(&scene.name(loan.reg))),
        None if kind(first) == "emergency" => "empty".into(),
        None if kind(first) == "scalable" => format!("{size}×vscale"),
        None => format!("{size} B"),
    };
    let names: Vec<String> = objects.iter().take(12).map(|object| name(scene, object)).collect();
    let focused = segment
        .objects
        .iter()
        .any(|at| focus.contains(at))
        .then_some(if scene.failure().is_some() { "blamed" } else { "focus" });
    let (own, lit) = (
        segment.objects[0],
        scene.pointed_object().is_some_and(|at| segment.objects.contains(&at)).then_some("lit"),
    );
    html! {
        <div class={classes!("box", kind(first), tenant.map(|_| "occupied"), focused, lit)} {style} data-object={own.to_string()}
            onmouseenter={sending(store, move || Action::Point(Some(Spot::Object(own))))} title={format!("{}: {size} bytes at offset {}", names.join(", "), segment.start)}>
            <b>{ label }</b><small>{ detail }</small>
        </div>
    }
}

fn sum(scene: &Scene, access: &Access) -> Html {
    let trace = scene.trace();
    let base = access.base.map_or("0".into(), |base| scene.name(base));
    let scaled = scalable_term(access.scalable);
    let total = if access.displacement == 0 {
        String::new()
    } else {
        format!("{} = {base}{}{scaled}", term(access.displacement), term(access.offset()))
    };
    let unit = if access.has_scalable_field { "×vscale" } else { "" };
    let (class, verdict) = match access.reach {
        Some(reach) if access.fits() => ("fits", format!("✓ fits in {}…{}{unit}", reach.min, reach.max)),
        Some(reach) => ("misses", format!("✕ does not fit in {}…{}{unit}", reach.min, reach.max)),
        None => ("misses", "✕ needed as a value".into()),
    };
    html! {
        <p class="sum">
            <code>{ format!("{}: {base}{}{scaled}{total}", name(scene, &trace[access.object]), term(access.object_offset)) }</code>{ " " }
            <strong {class}>{ verdict.replace('-', "−") }</strong>
        </p>
    }
}
