//! How far someone has come in the course and in practice. docs/links.md has the format.

use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
/// The sets of exercises pile up, and the oldest go.
const KEPT: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// That of a built-in lesson, or of a set of exercises.
    pub(crate) name: String,
    /// The furthest page that was opened, or the last exercise that was settled, from 1.
    pub(crate) reached: u32,
    /// The lesson's pages, or the exercises that were right at the first try.
    pub(crate) count: u32,
}

/// The latest last.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Progress(Vec<Entry>);

impl Progress {
    /// None if it is from a later release, and must be left alone.
    pub(crate) fn from_stored(stored: &str) -> Option<Self> {
        let (version, entries) = stored.split_once(' ').unwrap_or_default();
        (stored.is_empty() || version.parse() == Ok(VERSION))
            .then(|| Self(serde_json::from_str(entries).unwrap_or_default()))
    }

    pub(crate) fn to_stored(&self) -> String {
        format!("{VERSION} {}", serde_json::to_string(&self.0).unwrap_or_default())
    }

    pub(crate) fn all(&self) -> &[Entry] {
        &self.0
    }

    pub(crate) fn of(&self, name: &str) -> Option<&Entry> {
        self.0.iter().find(|entry| entry.name == name)
    }

    /// Progress never goes back, so what two tabs know can be put together in any order.
    pub(crate) fn note(&mut self, entry: Entry) {
        if self.of(&entry.name).is_none_or(|known| known.reached < entry.reached) {
            self.0.retain(|known| known.name != entry.name);
            self.0.push(entry);
        }
        let is_set = |entry: &Entry| entry.name.ends_with(|c: char| c.is_ascii_digit());
        if let Some(oldest) = self.0.iter().position(is_set).filter(|_| self.0.len() > KEPT) {
            self.0.remove(oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_survives_storage_and_never_goes_back() {
        let mut progress = Progress::from_stored(r#"1 [{"name":"far-slot","reached":3,"count":7}]"#).unwrap();
        progress.note(Entry { name: "far-slot".into(), reached: 2, count: 7 });
        assert_eq!(Progress::from_stored(&progress.to_stored()).unwrap().of("far-slot").unwrap().reached, 3);
        assert_eq!(Progress::from_stored("2 {}"), None);
    }
}
