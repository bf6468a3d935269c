//! Puts solutions together from their chunks, which arrive in any order.

use std::collections::HashMap;

use crate::graph::search::SolutionChunk;

pub(super) struct Assembler {
    variables: usize,
    /// The solutions that have begun to arrive, by device and number, each with how many of its values are in.
    unfinished: HashMap<[u32; 2], (Vec<i32>, usize)>,
}

impl Assembler {
    pub fn new(variables: u32) -> Self {
        Self { variables: variables as usize, unfinished: HashMap::new() }
    }

    /// The solution that this chunk completes, if any.
    pub fn add(&mut self, chunk: &SolutionChunk) -> Option<Vec<i32>> {
        let key = [chunk.device, chunk.solution];
        let (values, arrived) = self.unfinished.entry(key).or_insert_with(|| (vec![0; self.variables], 0));
        let rest = &mut values[chunk.first as usize..];
        let len = rest.len().min(SolutionChunk::VALUES);
        rest[..len].copy_from_slice(&chunk.values[..len]);
        *arrived += len;
        if *arrived < self.variables {
            return None;
        }
        self.unfinished.remove(&key).map(|(values, _)| values)
    }
}
