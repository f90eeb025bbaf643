//! A fault as Markdown, for LLVM's issue tracker.

use regscope_service::protocol::BugReport;

/// GitHub takes 65,536 characters in all.
const LONGEST_LINK: usize = 20_000;

fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}yaml\n{}\n{fence}", text.trim_end())
}

pub(crate) fn markdown(report: &BugReport, url: &str) -> String {
    let mut parts = vec![report.diagnosis.trim_end().replace('\n', "\n\n"), fenced(&report.test)];
    if !report.after.is_empty() {
        parts.extend(["The compiler makes this of it:".into(), fenced(&report.after)]);
    }
    if url.len() <= LONGEST_LINK {
        parts.push(format!("[Step through it in regscope]({url})"));
    }
    parts.join("\n\n") + "\n"
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_fence_in_the_text_stays_inside() {
        assert_eq!(super::fenced("# ```\n"), "````yaml\n# ```\n````");
    }
}
