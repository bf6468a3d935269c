//! Puts solutions together from their pieces, which arrive in any order.

use std::collections::HashMap;

use crate::graph::search::Piece;

pub(super) struct Assembler {
    variables: usize,
    /// The solutions that have begun to arrive, and how many of its values each has.
    unfinished: HashMap<[u32; 2], (Vec<i32>, usize)>,
}

impl Assembler {
    pub fn new(variables: u32) -> Self {
        Self { variables: variables as usize, unfinished: HashMap::new() }
    }

    /// The solution that this piece completes, if any.
    pub fn add(&mut self, piece: &Piece) -> Option<Vec<i32>> {
        let key = [piece.device, piece.solution];
        let (values, arrived) = self.unfinished.entry(key).or_insert_with(|| (vec![0; self.variables], 0));
        let rest = &mut values[piece.first as usize..];
        let len = rest.len().min(Piece::VALUES);
        rest[..len].copy_from_slice(&piece.values[..len]);
        *arrived += len;
        if *arrived < self.variables {
            return None;
        }
        self.unfinished.remove(&key).map(|(values, _)| values)
    }
}
