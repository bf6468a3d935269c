//! The top of the search tree: what threads share, and a checkpoint keeps.
//!
//! Its inner nodes are sums over branches and products over components. Its leaves are tasks. A thread searches
//! a task depth first on its own, and adds the top of its stack to the agenda only when it is asked to.

use super::cache::{Cache, Key};
use crate::formula::{Formula, Lit};
use crate::number::Number;

/// The node that waits for a count, or `None` for the count of the whole formula.
pub(super) type Parent = Option<u32>;

/// Asks for the weight of the models of `variables` under `assignment`. No unsatisfied clause links them to
/// other variables, and those have a model.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(super) struct Task {
    pub parent: Parent,
    pub assignment: Vec<Lit>,
    pub variables: Vec<u32>,
    /// Its part of the whole search, if every node's children were equal.
    pub share: f64,
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(super) enum Operation {
    Sum,
    Product,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
struct Node {
    parent: Parent,
    operation: Operation,
    /// Of the operands so far.
    value: Number,
    missing: u32,
    /// That of the component whose count this is. Each process draws its own keys.
    #[serde(skip)]
    key: Option<Key>,
}

/// Checkpoints hold these fields, in this order.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Agenda {
    nodes: Vec<Node>,
    /// The places in `nodes` that can be used again.
    vacant: Vec<u32>,
    tasks: Vec<Task>,
    has_model: bool,
    count: Option<Number>,
}

impl Agenda {
    pub fn new(formula: &Formula) -> Self {
        let variables = (0..formula.variables.len() as u32).collect();
        Self {
            tasks: vec![Task { parent: None, assignment: Vec::new(), variables, share: 1.0 }],
            ..Self::default()
        }
    }

    /// It is known once the search is finished.
    pub fn count(&self) -> Option<&Number> {
        self.count.as_ref()
    }

    /// Whether a model has been seen. With weights, the count may be 0 all the same.
    pub fn has_model(&self) -> bool {
        self.has_model
    }

    pub(super) fn note_model(&mut self) {
        self.has_model = true;
    }

    pub(super) fn task_count(&self) -> usize {
        self.tasks.len()
    }

    /// The share of the tasks that no thread has taken.
    pub(super) fn waiting_share(&self) -> f64 {
        self.tasks.iter().map(|task| task.share).sum()
    }

    pub(super) fn take_task(&mut self) -> Option<Task> {
        self.tasks.pop()
    }

    /// Makes the task one more operand of its parent.
    pub(super) fn add_task(&mut self, task: Task) {
        self.nodes[task.parent.expect("only the first task has no parent") as usize].missing += 1;
        self.tasks.push(task);
    }

    /// The caller owes `parent` an operand. The new node takes that over, and the caller owes it one instead.
    pub(super) fn add_node(
        &mut self,
        parent: Parent,
        operation: Operation,
        value: Number,
        key: Option<Key>,
    ) -> Parent {
        let node = Node { parent, operation, value, missing: 1, key };
        let place = self.vacant.pop().unwrap_or(self.nodes.len() as u32);
        match self.nodes.get_mut(place as usize) {
            Some(vacant) => *vacant = node,
            None => self.nodes.push(node),
        }
        Some(place)
    }

    /// Gives `parent` an operand, and passes on the value of each node that this completes.
    pub(super) fn deliver(&mut self, mut parent: Parent, mut operand: Number, cache: &Cache) {
        while let Some(place) = parent {
            let node = &mut self.nodes[place as usize];
            match node.operation {
                Operation::Sum => node.value += &operand,
                Operation::Product => node.value *= &operand,
            }
            node.missing -= 1;
            if node.missing > 0 {
                return;
            }
            (parent, operand) = (node.parent, std::mem::replace(&mut node.value, Number::ZERO));
            node.key.into_iter().for_each(|key| cache.insert(key, operand.clone()));
            self.vacant.push(place);
        }
        self.finish(operand);
    }

    pub(super) fn finish(&mut self, count: Number) {
        self.count.get_or_insert(count);
    }
}
