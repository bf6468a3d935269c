//! Models whose sizes have closed forms.

use std::ops::RangeInclusive;

use crate::graph::Rule;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub states: u64,
    pub transitions: u64,
    /// The states in which no rule applies.
    pub deadlocks: u64,
}

/// A state is 64 bits, and any rule that applies to it may fire.
pub struct Model {
    pub initial: u64,
    pub rules: Vec<Rule>,
    /// What each rule does, in words.
    pub names: Vec<String>,
    /// What a search must find: the size, and the steps to the nearest deadlock.
    pub size: Size,
    pub steps: usize,
}

impl Model {
    /// How many philosophers or discs a state has room for.
    pub const SIZES: RangeInclusive<u32> = 2..=31;

    /// Dining philosophers, who take their two forks in either order and put them down together.
    /// A fork has a bit for each of its neighbours. They starve if all take the left, or all the right.
    pub fn philosophers(count: u32) -> Self {
        assert!(Self::SIZES.contains(&count));
        let transitions = 7 * u64::from(count) * 3u64.pow(count - 2);
        let size = Size { states: 3u64.pow(count), transitions, deadlocks: 2 };
        let mut model = Self { initial: 0, rules: vec![], names: vec![], size, steps: count as usize };
        for who in 0..count {
            let (left, right) = (2 * who, 2 * ((who + 1) % count));
            let both = 1 << left | 2 << right;
            model.add(3 << left, 0, 1 << left, format!("philosopher {who} takes the left fork"));
            model.add(3 << right, 0, 2 << right, format!("philosopher {who} takes the right fork"));
            model.add(both, both, both, format!("philosopher {who} eats and puts both down"));
        }
        model
    }

    /// The towers of Hanoi, whose levels are many and small. A disc has two bits for its peg. The
    /// player may stop once all are on the last peg, so the trace to that deadlock is a best solution.
    pub fn hanoi(discs: u32) -> Self {
        assert!(Self::SIZES.contains(&discs));
        let size = Size { states: 3u64.pow(discs) + 1, transitions: 3u64.pow(discs + 1) - 2, deadlocks: 1 };
        let mut model = Self { initial: 0, rules: vec![], names: vec![], size, steps: 1 << discs };
        let (stopped, all_on) = (1 << 63, |peg: u64, discs: u32| ((1 << (2 * discs)) - 1) / 3 * peg);
        for disc in 0..discs {
            for (from, to) in [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)] {
                // The smaller discs must all be on the third peg.
                let value = from << (2 * disc) | all_on(3 - from - to, disc);
                let name = format!("disc {disc} goes from peg {from} to peg {to}");
                model.add(stopped | all_on(3, disc + 1), value, (from ^ to) << (2 * disc), name);
            }
        }
        model.add(u64::MAX, all_on(2, discs), stopped, "the player stops".into());
        model
    }

    fn add(&mut self, mask: u64, value: u64, flip: u64, name: String) {
        self.rules.push(Rule { mask, value, flip });
        self.names.push(name);
    }

    /// The name of a rule that leads from one state to the other.
    pub fn step(&self, from: u64, to: u64) -> Option<&str> {
        let leads = |rule: &Rule| from & rule.mask == rule.value && from ^ rule.flip == to;
        self.rules.iter().position(leads).map(|rule| self.names[rule].as_str())
    }
}
