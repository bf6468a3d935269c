//! Splits what is left of a component into its connected components.
//!
//! A thread has one array of all variables, one of all binary clauses and one of all longer ones. A component is a
//! range of each. Splitting it only permutes those ranges, so that each part is a range within them. So nothing
//! is copied or undone, the memory does not grow with the depth, and a split reads only the clauses that were
//! unsatisfied one level up.

use std::ops::Range;

use super::cache::Key;
use super::index::Index;
use super::permutation::Permutation;
use crate::formula::{Formula, Lit};
use crate::number::Number;
use crate::sat::Cdcl;

/// A binary clause counts as this many occurrences, since it propagates at once.
const BINARY_WEIGHT: u32 = 2;

#[derive(Clone, Default)]
pub(super) struct Component {
    variables: Range<usize>,
    binaries: Range<usize>,
    longs: Range<usize>,
    pub key: Key,
    /// How many of its variables are projected.
    pub projected: usize,
}

impl Component {
    pub fn variable_count(&self) -> usize {
        self.variables.len()
    }

    pub fn clause_count(&self) -> usize {
        self.binaries.len() + self.longs.len()
    }
}

/// What a split knows of an unassigned variable.
#[derive(Clone, Copy, Default)]
struct Vertex {
    /// A variable that stands for all that are connected so far. Joining two sets relabels the smaller one.
    label: u32,
    /// The next in the ring of those.
    next: u32,
    /// For a label, how many they are. In the end, the number of their component.
    size: u32,
    /// The number of unsatisfied clauses with each of its literals. See [`BINARY_WEIGHT`].
    occurrences: [u32; 2],
}

pub(super) struct Components<'a> {
    index: &'a Index<'a>,
    variables: Permutation<u32>,
    binaries: Permutation<[Lit; 2]>,
    longs: Permutation<u32>,
    vertices: Vec<Vertex>,
    /// The key of each variable, and of the shortened clauses in which it is first.
    keys: Vec<Key>,
    /// The unassigned literals of one clause.
    rest: Vec<Lit>,
}

impl<'a> Components<'a> {
    pub fn new(index: &'a Index<'a>) -> Self {
        let Formula { variables, clauses } = index.formula();
        Self {
            index,
            variables: Permutation::new(0..variables.len() as u32),
            binaries: Permutation::new(clauses.iter().filter_map(|clause| clause[..].try_into().ok())),
            longs: Permutation::new(0..index.long_clause_count() as u32),
            vertices: vec![Vertex::default(); variables.len()],
            keys: vec![0; variables.len()],
            rest: Vec::new(),
        }
    }

    pub fn variables(&self, component: &Component) -> &[u32] {
        self.variables.get(component.variables.clone())
    }

    /// They may have literals of other variables, which are false.
    pub fn clauses(&self, component: &Component) -> impl Iterator<Item = &[Lit]> {
        let binaries = self.binaries.get(component.binaries.clone()).iter().map(|pair| &pair[..]);
        binaries.chain(self.longs.get(component.longs.clone()).iter().map(|&id| self.index.long_clause(id)))
    }

    /// How many clauses had each literal of the variable when its component was split off.
    pub fn occurrences(&self, variable: usize) -> [u32; 2] {
        self.vertices[variable].occurrences
    }

    /// The component as it was split off, as a formula of its own.
    pub fn formula(&self, component: &Component) -> Formula {
        let mut names = self.variables(component).to_vec();
        names.sort_unstable();
        let rename = |literal: &Lit| {
            names
                .binary_search(&(literal.variable() as u32))
                .ok()
                .map(|name| Lit::new(name, literal.is_positive()))
        };
        Formula {
            variables: names
                .iter()
                .map(|&name| self.index.formula().variables[name as usize].clone())
                .collect(),
            clauses: self
                .clauses(component)
                .map(|clause| clause.iter().filter_map(rename).collect())
                .collect(),
        }
    }

    /// Starts afresh with `variables` and the clauses that have any of them. It has no key.
    pub fn gather(&mut self, variables: &[u32]) -> Component {
        let mut is_member = vec![false; self.vertices.len()];
        variables.iter().for_each(|&variable| is_member[variable as usize] = true);
        let touches = |clause: &[Lit]| clause.iter().any(|literal| is_member[literal.variable()]);
        Component {
            variables: self.variables.keep(0..is_member.len(), |variable| is_member[variable as usize]),
            binaries: self.binaries.keep(self.binaries.all(), |pair| touches(&pair)),
            longs: self.longs.keep(self.longs.all(), |id| touches(self.index.long_clause(id))),
            ..Component::default()
        }
    }

    /// What is left of `whole` under the solver's assignment, which is fully propagated. It has no key.
    pub fn restrict(&mut self, whole: &Component, solver: &Cdcl) -> Component {
        let Self { index, vertices, keys, rest, .. } = self;
        let is_open = |literal: Lit| solver.value(literal).is_none();
        let variables = self
            .variables
            .keep(whole.variables.clone(), |variable| is_open(Lit::new(variable as usize, true)));
        for &variable in self.variables.get(variables.clone()) {
            vertices[variable as usize] =
                Vertex { label: variable, next: variable, size: 1, occurrences: [0; 2] };
            keys[variable as usize] = index.variable_key(variable);
        }
        let binaries =
            self.binaries.keep(whole.binaries.clone(), |[one, other]| is_open(one) & is_open(other));
        self.binaries.get(binaries.clone()).iter().for_each(|pair| connect(vertices, pair, BINARY_WEIGHT));
        let longs = self.longs.keep(whole.longs.clone(), |id| {
            let (clause, mut length) = (index.long_clause(id), 0);
            if rest.len() < clause.len() {
                rest.extend(clause);
            }
            for &literal in clause {
                let value = solver.value(literal);
                if value == Some(true) {
                    return false;
                }
                rest[length] = literal;
                length += usize::from(value.is_none());
            }
            connect(vertices, &rest[..length], if length == 2 { BINARY_WEIGHT } else { 1 });
            if length < clause.len() {
                keys[rest[0].variable()] ^= index.clause_key(id);
            }
            true
        });
        Component { variables, binaries, longs, ..Component::default() }
    }

    /// The existential literals of a [restricted](Self::restrict) component whose opposites it lacks.
    pub fn pure_literals(&self, left: &Component) -> impl Iterator<Item = Lit> {
        let existential =
            self.variables(left).iter().filter(|&&variable| self.index.is_existential(variable));
        existential.filter_map(|&variable| {
            let [negative, positive] = self.occurrences(variable as usize).map(|count| count > 0);
            (negative != positive).then(|| Lit::new(variable as usize, positive))
        })
    }

    /// Appends the connected components of `left`, which was last restricted from `whole`. Returns the weight
    /// of the other variables of `whole`, which are assigned or in no clause.
    pub fn split(
        &mut self,
        whole: &Component,
        left: &Component,
        solver: &Cdcl,
        parts: &mut Vec<Component>,
    ) -> Number {
        let Self { index, vertices, keys, .. } = self;
        let is_used = |variable: u32| vertices[variable as usize].occurrences != [0; 2];
        let used = self.variables.keep(left.variables.clone(), is_used);
        let mut weight = Number::ONE;
        for &free in self.variables.get(used.end..left.variables.end) {
            weight *= index.free_weight(free);
        }
        if index.is_weighted() {
            for &assigned in self.variables.get(left.variables.end..whole.variables.end) {
                weight *=
                    index.weight(assigned, solver.value(Lit::new(assigned as usize, true)) == Some(true));
            }
        }

        let first = parts.len();
        for &variable in self.variables.get(used.clone()) {
            if vertices[variable as usize].label == variable {
                vertices[variable as usize].size = (parts.len() - first) as u32;
                parts.push(Component { variables: used.clone(), ..left.clone() });
            }
        }
        let parts = &mut parts[first..];
        let part_of = |variable: usize| vertices[vertices[variable].label as usize].size as usize;
        for &variable in self.variables.get(used.clone()) {
            let part = &mut parts[part_of(variable as usize)];
            part.key ^= keys[variable as usize];
            part.projected += usize::from(!index.is_existential(variable));
        }
        if parts.len() > 1 {
            let part_of_long = |id| {
                let open = index.long_clause(id).iter().find(|&&literal| solver.value(literal).is_none());
                part_of(open.expect("the clause is unsatisfied").variable())
            };
            self.variables.group(
                used,
                parts,
                |variable| part_of(variable as usize),
                |part| &mut part.variables,
            );
            self.binaries.group(
                left.binaries.clone(),
                parts,
                |[one, _]| part_of(one.variable()),
                |part| &mut part.binaries,
            );
            self.longs.group(left.longs.clone(), parts, part_of_long, |part| &mut part.longs);
        }
        weight
    }
}

/// Counts the literals of a clause, and puts its variables in one set.
#[inline(always)]
fn connect(vertices: &mut [Vertex], clause: &[Lit], weight: u32) {
    let mut label = vertices[clause[0].variable()].label;
    for literal in clause {
        let vertex = &mut vertices[literal.variable()];
        vertex.occurrences[usize::from(literal.is_positive())] += weight;
        if vertex.label != label {
            let other = vertex.label;
            label = join(vertices, label, other);
        }
    }
}

/// Returns the label of the union.
fn join(vertices: &mut [Vertex], one: u32, other: u32) -> u32 {
    let is_larger = vertices[one as usize].size >= vertices[other as usize].size;
    let (large, small) = if is_larger { (one, other) } else { (other, one) };
    let Vertex { size, next: after_small, .. } = vertices[small as usize];
    let mut member = small;
    for _ in 0..size {
        vertices[member as usize].label = large;
        member = vertices[member as usize].next;
    }
    vertices[small as usize].next = std::mem::replace(&mut vertices[large as usize].next, after_small);
    vertices[large as usize].size += size;
    large
}
