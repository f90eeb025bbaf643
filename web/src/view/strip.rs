//! The strip beside the code: free registers over the whole function, with its requests, spills and findings.

use std::rc::Rc;

use regscope_engine::check::Severity;
use regscope_service::protocol::Checked;
use yew::prelude::*;

use super::sending;
use crate::model::run::{Move, Run};
use crate::model::session::Action;
use crate::store::Store;
use regscope_service::pressure::{Mark, Row};

/// A report equals only itself.
#[derive(Clone)]
pub(super) struct Findings(pub(super) Option<Rc<Checked>>);

impl PartialEq for Findings {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }
}

#[derive(Properties, PartialEq)]
pub(super) struct StripProps {
    pub(super) run: Rc<Run>,
    pub(super) checked: Findings,
    pub(super) store: Store,
}

/// It does not depend on the step, so stepping does not draw it again. The keys reach all that it does.
#[component]
pub(super) fn Strip(StripProps { run, checked, store }: &StripProps) -> Html {
    let pressure = &run.pressure;
    let findings = checked.0.iter().flat_map(|checked| checked.report.findings.iter().enumerate());
    let faults: Vec<(usize, usize)> = findings
        .filter(|(_, finding)| finding.severity == Severity::Wrong)
        .filter_map(|(index, finding)| {
            Some((
                pressure.row_of(run.line_at(finding.writer.as_ref().or(finding.reader.as_ref())?)?)?,
                index,
            ))
        })
        .collect();
    let draw = |(at, &Row { free, step, mark }): (usize, &Row)| {
        let fault = faults.iter().find(|(row, _)| *row == at).map(|&(_, index)| index);
        let onclick = sending(store, move || match fault {
            Some(index) => Action::RevealFinding { index, reader: false },
            None => Action::Go(Move::To(mark.map_or(step, |(_, step)| step))),
        });
        let (class, glyph) = match fault.map(|_| Mark::Trouble).or(mark.map(|(mark, _)| mark)) {
            Some(Mark::Trouble) => ("trouble", "✕"),
            Some(Mark::Spill) => ("spilled", "◆"),
            Some(Mark::Request) => ("asked", "★"),
            None => ("plain", ""),
        };
        html! {
            <div {class} title={format!("{free} of {} free", pressure.total)} {onclick}>
                <span style={format!("width: {}%", 100 * free / pressure.total.max(1))} /><i>{ glyph }</i>
            </div>
        }
    };
    html! { <div class="rows">{ for pressure.rows.iter().enumerate().map(draw) }</div> }
}
