//! The commands to scan.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;

use crate::files;

/// Programs that only pass a compile on.
const LAUNCHERS: [&str; 5] = ["ccache", "sccache", "distcc", "icecc", "buildcache"];

const SOURCES: [&str; 13] = ["c", "cc", "cpp", "cxx", "m", "mm", "cl", "cu", "hip", "rs", "ll", "bc", "mir"];

pub(super) struct Invocation {
    /// The program, then its arguments. Never empty.
    pub(super) words: Vec<String>,
    pub(super) directory: PathBuf,
    file: Option<String>,
}

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: String,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

pub(super) fn from_database(path: &Path) -> io::Result<Vec<Invocation>> {
    let path = if path.is_dir() { path.join("compile_commands.json") } else { path.into() };
    let bad = |why: String| io::Error::other(format!("{}: {why}", path.display()));
    let text =
        files::read(&path).map_err(|error| bad(format!("{error}; a compile command goes after `--`")))?;
    let entries: Vec<Entry> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| bad(format!("not a compilation database: {error}")))?;
    if entries.is_empty() {
        return Err(bad("it lists no commands".into()));
    }
    let invocation = |Entry { directory, file, arguments, command }| {
        let words = arguments.or_else(|| shlex::split(&command?)).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| {
            bad(format!("the entry for {file} has no `arguments`, and no `command` with closed quotes"))
        })?;
        Ok(Invocation {
            directory: path.with_file_name("").join(directory),
            file: Some(file),
            ..Invocation::here(words)
        })
    };
    entries.into_iter().map(invocation).collect()
}

fn program_name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().display().to_string().trim_end_matches(".exe").into()
}

impl Invocation {
    pub(super) fn here(mut words: Vec<String>) -> Self {
        while words.len() > 1 && LAUNCHERS.contains(&program_name(&words[0]).as_str()) {
            words.remove(0);
        }
        Self { words, directory: ".".into(), file: None }
    }

    pub(super) fn program_name(&self) -> String {
        program_name(&self.words[0])
    }

    pub(super) fn label(&self) -> String {
        let is_source = |word: &&String| word.rsplit_once('.').is_some_and(|(_, end)| SOURCES.contains(&end));
        self.file.as_ref().or(self.words.iter().find(is_source)).unwrap_or(&self.words[0]).clone()
    }

    pub(super) fn weight(&self) -> usize {
        let size = self.file.as_ref().and_then(|file| self.directory.join(file).metadata().ok());
        size.map_or(0, |metadata| metadata.len() as usize)
    }
}

/// A command for `words`, to be run in `directory`.
pub(super) fn command(words: &[String], directory: &Path) -> Command {
    // Systems differ on where a relative path to a program starts.
    let is_path = Path::new(&words[0]).components().count() > 1;
    let path = std::path::absolute(directory.join(&words[0])).ok().filter(|_| is_path);
    let mut command = Command::new(path.unwrap_or_else(|| (&words[0]).into()));
    command.args(&words[1..]).current_dir(directory).stdin(Stdio::null());
    command
}

/// `words` less the `flags`, each of which has its value after `=` or in the next word.
pub(super) fn without(words: &[String], flags: &str) -> Vec<String> {
    let is_listed = |word: &str| flags.split_whitespace().any(|flag| flag == word);
    let (mut kept, mut words) = (Vec::new(), words.iter());
    while let Some(word) = words.next() {
        if is_listed(word) {
            words.next();
        } else if !word.split_once('=').is_some_and(|(flag, _)| is_listed(flag)) {
            kept.push(word.clone());
        }
    }
    kept
}
