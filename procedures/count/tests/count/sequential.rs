//! Evaluates a plan one bag and one row at a time, and checks what the plan promises on the way.

use std::convert::Infallible;
use swingletree_count::graph::{Arithmetic, Floats, Modulus, Operands, Part, Wide};
use swingletree_count::{Answer, Evaluator, Plan};

pub fn answer(plan: &Plan) -> Answer {
    let Ok(answer) = plan.answer(&mut Sequential(plan));
    answer
}

struct Sequential<'a>(&'a Plan);

struct Inputs<'a, Value> {
    terms: &'a [Part],
    weights: Option<&'a [Value]>,
    tables: Vec<Vec<Value>>,
}

impl<Value: Copy> Operands<Value> for Inputs<'_, Value> {
    fn term(&self, index: u32) -> Part {
        self.terms[index as usize]
    }

    fn weight(&self, index: u32) -> Option<Value> {
        self.weights.map(|weights| weights[index as usize])
    }

    fn entry(&self, input: usize, row: u32) -> Value {
        self.tables[input][row as usize]
    }
}

impl Sequential<'_> {
    fn root<A: Arithmetic>(&self, root: u32, numbers: &A, weights: Option<&[A::Value]>) -> A::Value {
        let plan = self.0.tables();
        let mut alive: Vec<(u32, Vec<A::Value>)> = Vec::new();
        for id in plan.bags[root as usize].first_descendant..=root {
            let bag = plan.bags[id as usize];
            let rows = bag.rows() + alive.iter().map(|(_, table)| table.len() as u64).sum::<u64>();
            assert!(rows * size_of::<A::Value>() as u64 <= self.0.estimate().peak_bytes);
            let (ids, tables): (Vec<_>, _) = alive.drain(alive.len() - bag.input_count as usize..).unzip();
            assert_eq!(ids, bag.inputs[..ids.len()]);
            assert!(ids.iter().all(|&input| plan.bags[input as usize].parent == id));
            let inputs = Inputs { terms: &plan.terms, weights, tables };
            let located = (0..bag.rows())
                .map(|row| bag.locate(row as u32, 0..bag.digits(), |at| plan.parts[at as usize]));
            alive.push((id, located.map(|row| bag.evaluate(row, numbers, &inputs)).collect()));
        }
        assert_eq!((alive.len(), alive[0].1.len()), (1, 1));
        alive[0].1[0]
    }
}

impl Evaluator for Sequential<'_> {
    type Error = Infallible;

    fn floats(&mut self, roots: &[u32], weights: Option<&[Wide]>) -> Result<Vec<Wide>, Infallible> {
        Ok(roots.iter().map(|&root| self.root(root, &Floats, weights)).collect())
    }

    fn residues(&mut self, passes: &[(u32, Modulus)]) -> Result<Vec<u64>, Infallible> {
        Ok(passes.iter().map(|(root, modulus)| self.root(*root, modulus, None)).collect())
    }
}
