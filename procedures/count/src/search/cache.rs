//! The counts of components, shared by all threads.

use std::sync::{Mutex, MutexGuard};

use rustc_hash::FxHashMap;

use crate::number::Number;

/// Names a component: the XOR of a random number for each of its variables, and one for each of its clauses
/// that has lost a literal. The variables imply the other clauses.
///
/// Two components have the same key with probability 2^-128, whatever the formula. So a search of 10^12
/// components confuses two with a probability below 10^-14.
pub(super) type Key = u128;

/// Each has its own lock, so threads seldom wait for each other.
const SHARDS: usize = 1024;
/// An entry in a hash table that is two thirds full.
const ENTRY_BYTES: usize = size_of::<(Key, Number)>() * 3 / 2;

pub(super) struct Cache {
    shards: Vec<Mutex<Shard>>,
    generation_bytes: usize,
}

/// When the young generation is full it replaces the old one. So an entry lasts while it is used.
#[derive(Default)]
#[repr(align(128))]
struct Shard {
    young: FxHashMap<Key, Number>,
    old: FxHashMap<Key, Number>,
    young_bytes: usize,
}

impl Shard {
    fn insert(&mut self, key: Key, count: Number, generation_bytes: usize) {
        if self.young_bytes >= generation_bytes {
            std::mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
            self.young_bytes = 0;
        }
        self.young_bytes += ENTRY_BYTES + count.heap_bytes();
        self.young.insert(key, count);
    }
}

impl Cache {
    pub fn new(bytes: u64) -> Self {
        let shards = (0..SHARDS).map(|_| Mutex::default()).collect();
        Self { shards, generation_bytes: bytes as usize / SHARDS / 2 }
    }

    fn shard(&self, key: Key) -> MutexGuard<'_, Shard> {
        self.shards[key as usize % SHARDS].lock().expect("no holder panics")
    }

    pub fn get(&self, key: Key) -> Option<Number> {
        let mut shard = self.shard(key);
        if let Some(count) = shard.young.get(&key) {
            return Some(count.clone());
        }
        let count = shard.old.get(&key)?.clone();
        shard.insert(key, count.clone(), self.generation_bytes);
        Some(count)
    }

    pub fn insert(&self, key: Key, count: Number) {
        self.shard(key).insert(key, count, self.generation_bytes);
    }
}
