//! `regscope link` and `regscope record`: a file, made ready for the page.

use std::io::{self, Write};

use regscope_engine::{Link, MachineFunction, Options};
use regscope_service::recording;

use crate::arguments::View;
use crate::check::After;
use crate::report::Report;

pub(crate) fn print(
    view: &View,
    chosen: Option<MachineFunction<'_>>,
    after: Option<&After>,
    options: Options,
    report: &Report,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut link = Link::default();
    let excerpt = chosen.and_then(|function| function.excerpt(after.map(|after| &after.module), &options));
    (link.text, link.after) = excerpt.unwrap_or_else(|| {
        (report.text.to_string(), after.map(|after| after.report.text.to_string()).unwrap_or_default())
    });
    (link.options, link.step, link.observes) = (options, view.step.map(usize::from), after.is_some());
    link.function = chosen.map(|function| function.name().into());
    link.selected = view.select.as_ref().map(|name| format!("${}", name.trim_start_matches('$')));
    let page = view.base.split('#').next().unwrap_or_default();
    let url = format!("{page}#{}", link.to_fragment().map_err(io::Error::other)?);
    if url.len() > Link::LONGEST_URL {
        let advice = "browsers refuse a link this long; save it in a file, and drop that on the page";
        report.print("warning", None, None, advice);
    }
    writeln!(out, "{url}")
}

pub(crate) fn record(
    function: Option<String>,
    after: Option<&After>,
    options: Options,
    report: &Report,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut link = Link::default();
    (link.text, link.function, link.options) = (report.text.to_string(), function, options);
    (link.observes, link.after) =
        (after.is_some(), after.map(|after| after.report.text.to_string()).unwrap_or_default());
    writeln!(out, "{}", recording::record(&[link], None).expect("every description is built in"))
}
