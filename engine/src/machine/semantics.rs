//! What a machine's frame instructions mean, as a text says it. docs/semantics.md has the form.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::formula::{Parser, Statement};
use crate::error::{Error, Location, Result};
use crate::limits::{self, MAX_SEMANTICS_BYTES};

/// The lines that say something of the calling convention, with whether each takes a number.
const FACTS: [(&str, bool); 18] = [
    ("stack-pointer", false),
    ("pointers", false),
    ("placeholders", false),
    ("link", false),
    ("zero", false),
    ("scratch", false),
    ("shadow-stack", false),
    ("preserved", false),
    ("calls-keep-room", false),
    ("return-restores", false),
    ("always-probes", false),
    ("align", true),
    ("offsets-from", true),
    ("arguments-lower", true),
    ("lent", true),
    ("red-zone", true),
    ("chain", true),
    ("return-pops", true),
];
const MOST_RULES: usize = 20_000;

pub(crate) struct Fact {
    pub(crate) name: &'static str,
    pub(crate) words: Vec<SmolStr>,
    /// Words that must all describe the function.
    pub(crate) conditions: Vec<SmolStr>,
}

pub(crate) type Rule = Vec<Statement>;

#[derive(Default)]
pub(crate) struct Semantics {
    pub(crate) facts: Vec<Fact>,
    rules: FxHashMap<SmolStr, Vec<Rule>>,
    /// For names that end in `*`.
    by_prefix: Vec<(SmolStr, Rule)>,
}

impl Semantics {
    /// `first_line` is the number of the text's first line in its file.
    pub(crate) fn read(text: &str, first_line: u32) -> Result<Self> {
        limits::require(text.len(), MAX_SEMANTICS_BYTES, "bytes of semantics", None)?;
        let (mut semantics, mut count) = (Self::default(), 0);
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(first_line..) {
            let place = Location::line_start(number);
            let fault = |what: String| Error::bad_input(format!("in the semantics: {what}")).at(place);
            for line in expanded(line.split('#').next().unwrap_or_default().trim()).map_err(fault)? {
                count += semantics.add(&line).map_err(fault)?;
                limits::require(count, MOST_RULES, "rules", Some(place))?;
            }
        }
        Ok(semantics)
    }

    /// Says how many rules it has added.
    fn add(&mut self, line: &str) -> Result<usize, String> {
        if let Some((names, statements)) = line.split_once(':') {
            let statements = statements.split(';').filter(|text| !text.trim().is_empty());
            let read = |text| Parser::new(text)?.whole(Parser::statement);
            let rule: Rule = statements.map(read).collect::<Result<_, _>>()?;
            for name in names.split_whitespace() {
                match name.strip_suffix('*') {
                    Some(prefix) => self.by_prefix.push((prefix.into(), rule.clone())),
                    None => self.rules.entry(name.into()).or_default().push(rule.clone()),
                }
            }
            return Ok(names.split_whitespace().count());
        } else if !line.is_empty() {
            self.facts.push(fact(line)?);
        }
        Ok(1)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.facts.is_empty() && self.rules.is_empty() && self.by_prefix.is_empty()
    }

    /// Those that name the opcode, and then those that name its start.
    pub(crate) fn rules_for<'a>(&'a self, opcode: &str) -> impl Iterator<Item = &'a Rule> {
        let started = self.by_prefix.iter().filter(move |(prefix, _)| opcode.starts_with(prefix.as_str()));
        self.rules.get(opcode).into_iter().flatten().chain(started.map(|(_, rule)| rule))
    }
}

fn fact(line: &str) -> Result<Fact, String> {
    let mut words = line.split_whitespace().map(SmolStr::new);
    let first = words.next().unwrap_or_default();
    let &(name, is_number) = FACTS.iter().find(|(name, _)| first == *name).ok_or_else(|| {
        let names = FACTS.map(|(name, _)| name).join(", ");
        format!("`{first}` is no rule, which has a colon after its opcodes, and none of {names}")
    })?;
    let own: Vec<SmolStr> = words.by_ref().take_while(|word| word != "if").collect();
    if is_number && !matches!(&own[..], [number] if number.parse::<u16>().is_ok()) {
        return Err(format!("`{name}` takes one number, below 65536"));
    }
    Ok(Fact { name, words: own, conditions: words.collect() })
}

/// A line with lists in braces stands for one line for each place in them.
fn expanded(line: &str) -> Result<Vec<String>, String> {
    let parts: Vec<&str> = line.split(['{', '}']).collect();
    let lists: Vec<Vec<&str>> =
        parts.iter().skip(1).step_by(2).map(|list| list.split(',').collect()).collect();
    let length = lists.first().map_or(1, Vec::len);
    if parts.len().is_multiple_of(2) || length > 100 || lists.iter().any(|list| list.len() != length) {
        return Err("the lists in braces on one line must be closed, and of one length of at most 100".into());
    }
    let part = |place: usize, at: usize| if at % 2 == 1 { lists[at / 2][place] } else { parts[at] };
    Ok((0..length).map(|place| (0..parts.len()).map(|at| part(place, at)).collect()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_go_in_step() {
        assert_eq!(expanded("L{W,D}: [$1]:{4,8}").unwrap(), ["LW: [$1]:4", "LD: [$1]:8"]);
        assert!(expanded("L{W,D}: [$1]:{4}").is_err());
    }
}
