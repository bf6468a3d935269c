//! The arrays that hold the propagators' lists.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;

/// Lists laid end to end, with equal ones stored once so that they share the cache.
pub(super) struct Pool<T> {
    items: Vec<T>,
    /// By the hash of a list.
    starts: HashMap<u64, u32>,
}

impl<T: Eq + Hash> Pool<T> {
    /// A list this short takes less of the cache than it would save.
    const SHORT: usize = 4;

    pub fn new() -> Self {
        Self { items: Vec::new(), starts: HashMap::default() }
    }

    /// Returns where the list starts.
    pub fn add(&mut self, list: impl IntoIterator<Item = T>) -> u32 {
        let start = self.items.len();
        self.items.extend(list);
        let list = &self.items[start..];
        if list.len() > Self::SHORT {
            let hash = self.starts.hasher().hash_one(list);
            let earlier = *self.starts.entry(hash).or_insert(start as u32) as usize;
            if earlier < start && self.items[earlier..start].starts_with(list) {
                self.items.truncate(start);
                return earlier as u32;
            }
        }
        start as u32
    }

    pub fn into_items(self) -> Vec<T> {
        self.items
    }
}
