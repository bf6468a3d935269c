//! Recognises at-most-one constraints that are written as a binary clause for each pair. Such a *group* is a
//! clique in the graph that links the literals that exclude each other.

use crate::formula::Lit;

/// For each literal, in order, those that cannot hold with it and are in none of its groups so far.
#[derive(Clone)]
pub(crate) struct Exclusions(Vec<Vec<Lit>>);

impl Exclusions {
    pub fn new<'a>(variables: usize, clauses: impl Iterator<Item = &'a [Lit]>) -> Self {
        let mut lists = vec![Vec::new(); 2 * variables];
        for clause in clauses {
            if let [one, other] = *clause {
                lists[(!one).index()].push(!other);
                lists[(!other).index()].push(!one);
            }
        }
        for list in &mut lists {
            list.sort_unstable();
            list.dedup();
        }
        Self(lists)
    }

    pub fn has(&self, one: Lit, other: Lit) -> bool {
        self.0[one.index()].binary_search(&other).is_ok()
    }

    /// Takes out groups of `least` literals or more, which is at least 2.
    pub fn groups(&mut self, least: usize) -> impl Iterator<Item = Vec<Lit>> {
        let mut seed = 0;
        std::iter::from_fn(move || {
            while seed < self.0.len() {
                match self.grow(Lit::from_index(seed), least) {
                    Some(group) => return Some(group),
                    None => seed += 1,
                }
            }
            None
        })
    }

    /// Grows a clique greedily, and takes it out if it reaches `least` literals.
    fn grow(&mut self, seed: Lit, least: usize) -> Option<Vec<Lit>> {
        let is_promising = |literal: &Lit| self.0[literal.index()].len() + 1 >= least;
        let mut group = vec![Some(seed).filter(is_promising)?];
        let mut candidates: Vec<Lit> = self.0[seed.index()].iter().copied().filter(is_promising).collect();
        while let Some(member) = candidates.pop() {
            group.push(member);
            candidates.retain(|&other| self.has(member, other));
            if group.len() + candidates.len() < least {
                return None;
            }
        }
        if group.len() < least {
            return None;
        }
        group.sort_unstable();
        for member in &group {
            self.0[member.index()].retain(|other| group.binary_search(other).is_err());
        }
        Some(group)
    }
}
