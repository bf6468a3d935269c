//! The primal graph, which links the variables that share a clause.

use crate::formula::{Formula, Lit};

pub(crate) struct Graph {
    /// Sorted.
    neighbours: Vec<Vec<u32>>,
    /// An existential vertex is eliminated before its projected neighbours.
    existential: Vec<bool>,
}

impl Graph {
    /// Each list of `neighbours` is sorted.
    pub fn new(neighbours: Vec<Vec<u32>>, existential: Vec<bool>) -> Self {
        Self { neighbours, existential }
    }

    /// Every clause is a clique.
    pub fn primal(formula: &Formula) -> Self {
        Self::with_clause_vertices(formula, &[], usize::MAX)
    }

    /// A clause or a group of more than `longest` literals is a vertex of its own, numbered after the variables.
    pub fn with_clause_vertices(formula: &Formula, groups: &[Vec<Lit>], longest: usize) -> Self {
        let mut neighbours = vec![Vec::new(); formula.variables.len()];
        let mut existential: Vec<bool> =
            formula.variables.iter().map(|variable| variable.existential).collect();
        for clause in formula.clauses.iter().chain(groups) {
            let members = clause.iter().map(|literal| literal.variable() as u32);
            if clause.len() > longest {
                let vertex = neighbours.len() as u32;
                members.clone().for_each(|member| neighbours[member as usize].push(vertex));
                existential.push(members.clone().any(|member| existential[member as usize]));
                neighbours.push(members.collect());
            } else {
                for member in members.clone() {
                    neighbours[member as usize].extend(members.clone().filter(|&other| other != member));
                }
            }
        }
        for list in &mut neighbours {
            list.sort_unstable();
            list.dedup();
        }
        Self { neighbours, existential }
    }

    pub fn len(&self) -> usize {
        self.neighbours.len()
    }

    pub fn neighbours(&self, vertex: u32) -> &[u32] {
        &self.neighbours[vertex as usize]
    }

    pub fn has_existential(&self) -> bool {
        self.existential.contains(&true)
    }

    pub fn is_existential(&self, vertex: u32) -> bool {
        self.existential[vertex as usize]
    }
}

/// A set of vertices that is emptied in constant time.
pub(super) struct Marks {
    stamps: Vec<u64>,
    current: u64,
}

impl Marks {
    pub fn new(vertices: usize) -> Self {
        Self { stamps: vec![0; vertices], current: 1 }
    }

    pub fn reset_to(&mut self, vertices: &[u32]) {
        self.current += 1;
        vertices.iter().for_each(|&vertex| self.stamps[vertex as usize] = self.current);
    }

    pub fn contains(&self, vertex: u32) -> bool {
        self.stamps[vertex as usize] == self.current
    }

    /// Returns whether it is new.
    pub fn insert(&mut self, vertex: u32) -> bool {
        std::mem::replace(&mut self.stamps[vertex as usize], self.current) != self.current
    }

    /// Returns whether it was there.
    pub fn remove(&mut self, vertex: u32) -> bool {
        std::mem::take(&mut self.stamps[vertex as usize]) == self.current
    }
}
