//! The counts of components, in a table of fixed size where a new entry overwrites the old. A map of the runtime
//! never drops an entry, and would fill the memory within seconds.
//!
//! It takes no lock. An entry holds the count, and the key XOR the count, so one that is read while another warp
//! writes it matches no key (Hyatt and Mann's method for transposition tables).

use swingletree::Cells;

use super::clause::PackedClause;
use super::value::Value;

/// The sum, over a component's clauses, of a hash of each.
pub type Key = [u64; 2];
pub type Entry = [u64; 4];

/// The finalizer of SplitMix64.
#[inline(always)]
fn mix(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// It does not depend on the order of the literals.
#[inline(always)]
pub fn hash(clause: PackedClause, seeds: [u64; 2]) -> Key {
    let of_literal = |literal: u32| seeds.map(|seed| mix(seed ^ u64::from(literal)));
    clause.literals().map(of_literal).fold([0; 2], add).map(mix)
}

#[inline(always)]
pub fn add(one: Key, other: Key) -> Key {
    [one[0].wrapping_add(other[0]), one[1].wrapping_add(other[1])]
}

pub struct Cache<'a>(Cells<'a, Entry>);

impl<'a> Cache<'a> {
    #[inline(always)]
    pub fn new(entries: Cells<'a, Entry>) -> Self {
        Self(entries)
    }

    #[inline(always)]
    fn place(&self, key: Key) -> usize {
        mix(key[0] ^ key[1]) as usize & (self.0.len() - 1)
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<Value> {
        let [low, high, low_check, high_check] = self.0.get(self.place(key));
        (low ^ low_check == key[0] && high ^ high_check == key[1]).then_some(Value([low, high]))
    }

    #[inline(always)]
    pub fn insert(&self, key: Key, Value([low, high]): Value) {
        self.0.set(self.place(key), [low, high, low ^ key[0], high ^ key[1]]);
    }
}
