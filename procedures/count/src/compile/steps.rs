//! From an elimination tree to steps, each of which becomes one [`Bag`](crate::graph::Bag). A step may
//! eliminate several variables, or none, and only join tables or check clauses.

use crate::decompose::Tree;
use crate::formula::Formula;
use crate::graph::{MAX_CLAUSES, MAX_INPUTS};

/// A step forgets at most this many variables, so a row has at most 32 terms.
const MAX_FORGOTTEN: usize = 5;
/// Costs are in units of one table lookup. This is scheduling a bag and allocating its table.
const BAG_COST: f64 = 1000.0;
/// Locating and storing a row.
const ROW_COST: f64 = 3.0;
/// How many of the next smallest tables are considered as a partner in a join.
const PARTNERS: usize = 16;

/// Variables go by their position in the elimination order.
#[derive(Clone, Default)]
pub(super) struct Step {
    /// Descending, so that bit `i` of a row is `kept[i]`.
    pub kept: Vec<u32>,
    pub forgotten: Vec<u32>,
    pub inputs: Vec<usize>,
    pub clauses: Vec<usize>,
    /// Whether the forgotten variables are existential.
    pub existential: bool,
}

fn cost(kept: usize, forgotten: usize, inputs: usize) -> f64 {
    BAG_COST + (kept as f64).exp2() * (ROW_COST + (forgotten as f64).exp2() * (1 + inputs) as f64)
}

impl Step {
    fn cost(&self) -> f64 {
        cost(self.kept.len(), self.forgotten.len(), self.inputs.len())
    }
}

fn union(variables: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let mut all = Vec::from_iter(variables);
    all.sort_unstable_by(|one, other| other.cmp(one));
    all.dedup();
    all
}

pub(super) struct Steps {
    /// The root is last. Those that were fused into others are left empty, and nothing refers to them.
    steps: Vec<Step>,
    /// The variable at each position.
    order: Vec<u32>,
    /// The position of each variable.
    positions: Vec<u32>,
}

impl Steps {
    /// `formula` is connected.
    pub fn new(formula: &Formula, tree: &Tree) -> Self {
        let order = tree.order();
        let mut positions = vec![0; order.len()];
        (0..).zip(&order).for_each(|(position, &variable)| positions[variable as usize] = position);
        let scope =
            |&clause: &usize| formula.clauses[clause].iter().map(|literal| positions[literal.variable()]);
        let mut buckets = vec![Step::default(); order.len()];
        for clause in 0..formula.clauses.len() {
            buckets[scope(&clause).min().expect("no clause is empty") as usize].clauses.push(clause);
        }
        let mut this = Self { steps: Vec::new(), order: Vec::new(), positions: Vec::new() };
        for (position, &variable) in order.iter().enumerate() {
            let mut step = Step {
                kept: union(tree.separator(variable).iter().map(|&other| positions[other as usize])),
                forgotten: vec![position as u32],
                existential: formula.variables[variable as usize].existential,
                ..std::mem::take(&mut buckets[position])
            };
            while step.clauses.len() > MAX_CLAUSES {
                let clauses = step.clauses.split_off(step.clauses.len() - MAX_CLAUSES);
                step.inputs.push(this.push(Step {
                    kept: union(clauses.iter().flat_map(scope)),
                    clauses,
                    ..Step::default()
                }));
            }
            this.join_small_inputs(&mut step);
            this.fuse_inputs(&mut step);
            let parent = step.kept.last().copied();
            let id = this.push(step);
            parent.into_iter().for_each(|parent| buckets[parent as usize].inputs.push(id));
        }
        Self { order, positions, ..this }
    }

    pub fn all(&self) -> &[Step] {
        &self.steps
    }

    pub fn variable_at(&self, position: u32) -> usize {
        self.order[position as usize] as usize
    }

    pub fn position_of(&self, variable: usize) -> u32 {
        self.positions[variable]
    }

    pub fn sort_inputs<K: Ord>(&mut self, step: usize, key: impl Fn(usize) -> K) {
        self.steps[step].inputs.sort_by_key(|&input| key(input));
    }

    fn push(&mut self, step: Step) -> usize {
        self.steps.push(step);
        self.steps.len() - 1
    }

    /// Multiplies tables together beforehand, while there are too many or it saves lookups.
    fn join_small_inputs(&mut self, step: &mut Step) {
        let mut queue: std::collections::BTreeSet<_> =
            step.inputs.iter().map(|&input| (self.steps[input].kept.len(), input)).collect();
        let saving = cost(step.kept.len(), 1, 1) - cost(step.kept.len(), 1, 0);
        while let Some(&(size, smallest)) = queue.first() {
            let joined = |&(size, other): &(usize, usize)| {
                (
                    union([smallest, other].iter().flat_map(|&input| self.steps[input].kept.clone())),
                    (size, other),
                )
            };
            let partners = queue.iter().skip(1).take(PARTNERS).map(joined);
            let Some((kept, partner)) = partners.min_by_key(|(kept, _)| kept.len()) else { break };
            if queue.len() <= MAX_INPUTS && cost(kept.len(), 0, 2) >= saving {
                break;
            }
            queue.remove(&(size, smallest));
            queue.remove(&partner);
            let mut join = Step { kept, inputs: vec![smallest, partner.1], ..Step::default() };
            self.fuse_inputs(&mut join);
            queue.insert((join.kept.len(), self.push(join)));
        }
        step.inputs = queue.into_iter().rev().map(|(_, input)| input).collect();
    }

    /// Does an input's work in `step` itself, where that is cheaper than storing its table.
    fn fuse_inputs(&mut self, step: &mut Step) {
        for input in step.inputs.clone() {
            let child = &self.steps[input];
            let forgotten = step.forgotten.len() + child.forgotten.len();
            let inputs = step.inputs.len() - 1 + child.inputs.len();
            let same_operation = child.existential == step.existential || child.forgotten.is_empty();
            if same_operation
                && forgotten <= MAX_FORGOTTEN
                && inputs <= MAX_INPUTS
                && step.clauses.len() + child.clauses.len() <= MAX_CLAUSES
                && cost(step.kept.len(), forgotten, inputs) <= step.cost() + child.cost()
            {
                let child = std::mem::take(&mut self.steps[input]);
                step.inputs.retain(|&other| other != input);
                step.inputs.extend(child.inputs);
                step.forgotten.extend(child.forgotten);
                step.clauses.extend(child.clauses);
            }
        }
    }
}
