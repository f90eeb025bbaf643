//! A map in a sorted list. The checker's maps are short and are copied often, and each use of
//! `BTreeMap` adds kilobytes to the page's download.

use std::ops::Range;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct SortedMap<K, V>(Vec<(K, V)>);

impl<K, V> Default for SortedMap<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Ord, V> SortedMap<K, V> {
    fn place(&self, key: &K) -> usize {
        self.0.partition_point(|entry| entry.0 < *key)
    }

    pub(super) fn get(&self, key: &K) -> Option<&V> {
        self.0.get(self.place(key)).filter(|entry| entry.0 == *key).map(|entry| &entry.1)
    }

    pub(super) fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        let at = self.place(key);
        self.0.get_mut(at).filter(|entry| entry.0 == *key).map(|entry| &mut entry.1)
    }

    pub(super) fn get_or_insert(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        let at = self.place(&key);
        if self.0.get(at).is_none_or(|entry| entry.0 != key) {
            self.0.insert(at, (key, make()));
        }
        &mut self.0[at].1
    }

    pub(super) fn insert(&mut self, key: K, value: V)
    where
        V: Copy,
    {
        *self.get_or_insert(key, || value) = value;
    }

    pub(super) fn entries(&self) -> &[(K, V)] {
        &self.0
    }

    pub(super) fn entries_mut(&mut self) -> impl Iterator<Item = (&K, &mut V)> {
        self.0.iter_mut().map(|(key, value)| (&*key, value))
    }

    pub(super) fn range(&self, keys: Range<K>) -> &[(K, V)] {
        self.0.get(self.place(&keys.start)..self.place(&keys.end)).unwrap_or_default()
    }

    pub(super) fn retain(&mut self, mut keep: impl FnMut(&K, &V) -> bool) {
        self.0.retain(|(key, value)| keep(key, value));
    }

    pub(super) fn into_entries(self) -> Vec<(K, V)> {
        self.0
    }
}
