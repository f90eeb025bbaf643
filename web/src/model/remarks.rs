//! What the editor points out beside the lines of a text.

use regscope_engine::check::{Finding, Severity, Side, Site};
use regscope_engine::{Error, Location};
use serde::Serialize;

use super::session::Session;

/// More than this would fill the gutter.
const MOST: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Remark {
    line: u32,
    column: u32,
    severity: &'static str,
    message: String,
}

impl Remark {
    fn new(Location { line, column }: Location, is_grave: bool, message: &str) -> Self {
        Self { line, column, severity: if is_grave { "error" } else { "warning" }, message: message.into() }
    }

    pub(crate) fn of_error(error: &Error) -> Option<Self> {
        Some(Self::new(error.location?, true, &error.message))
    }

    /// One for each site of a finding that `line_of` finds in the text.
    pub(crate) fn of_findings(findings: &[Finding], line_of: impl Fn(&Site) -> Option<u32>) -> Vec<Self> {
        let of_finding = |finding: &Finding| {
            let lines = finding.writer.iter().chain(&finding.reader).filter_map(&line_of);
            let is_grave = finding.severity == Severity::Wrong;
            lines
                .map(|line| Self::new(Location { line, column: 1 }, is_grave, &finding.message))
                .collect::<Vec<_>>()
        };
        findings.iter().take(MOST).flat_map(of_finding).collect()
    }
}

pub(crate) fn on_input(session: &Session) -> Vec<Remark> {
    let warnings = session.context.iter().flat_map(|context| &context.warnings);
    let mut remarks: Vec<Remark> = warnings
        .filter_map(|warning| Some(Remark::new(warning.location?, false, &warning.message)))
        .collect();
    match &session.scene {
        Err(error) => remarks.extend(error.as_ref().and_then(Remark::of_error)),
        Ok(scene) => {
            remarks.extend(scene.trace().outcome.as_ref().err().and_then(Remark::of_error));
            let line_of = |site: &Site| match site.side {
                Side::Input => site.line,
                Side::Output => scene.trace()[scene.run.line_at(site)?].source_line,
            };
            remarks.extend(
                session.report().iter().flat_map(|report| Remark::of_findings(&report.findings, line_of)),
            );
        }
    }
    remarks
}
