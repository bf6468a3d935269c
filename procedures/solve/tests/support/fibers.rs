//! A group whose lanes are fibers, switched by a seed at every access to a cell.

use std::cell::Cell;
use std::rc::Rc;

use corosensei::{Coroutine, CoroutineResult, Yielder};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use swingletree_solve::graph::{Cells, Lanes};

/// Why a lane gave way: for no reason, or for a named collective with its contribution.
type Pause = Option<(&'static str, i64)>;

/// One lane. It is resumed from a collective with every lane's contribution.
#[derive(Clone, Copy)]
pub struct Fiber<'a> {
    yielder: &'a Yielder<Option<Rc<[i64]>>, Pause>,
    lane: u32,
    size: u32,
}

impl<'a> Fiber<'a> {
    fn gather(&self, collective: &'static str, value: i64) -> Rc<[i64]> {
        self.yielder.suspend(Some((collective, value))).unwrap()
    }

    pub fn cells(self, cells: &'a [Cell<i32>]) -> Racing<'a> {
        Racing { fiber: self, cells }
    }
}

impl Lanes for Fiber<'_> {
    fn lane(&self) -> u32 {
        self.lane
    }
    fn size(&self) -> u32 {
        self.size
    }
    fn sync(&mut self) {
        self.gather("sync", 0);
    }
    fn any(&mut self, vote: bool) -> bool {
        self.gather("any", vote.into()).contains(&1)
    }
    fn reduce(&mut self, value: i64, merge: impl Fn(i64, i64) -> i64) -> i64 {
        self.gather("reduce", value).iter().copied().reduce(merge).unwrap()
    }
    fn scan(&mut self, value: u32) -> (u32, u32) {
        let all = self.gather("scan", value.into());
        (all[..self.lane as usize].iter().sum::<i64>() as u32, all.iter().sum::<i64>() as u32)
    }
}

/// Cells that let another lane run before each access.
#[derive(Clone, Copy)]
pub struct Racing<'a> {
    fiber: Fiber<'a>,
    cells: &'a [Cell<i32>],
}

impl<'a> Racing<'a> {
    fn later(self) -> &'a [Cell<i32>] {
        self.fiber.yielder.suspend(None);
        self.cells
    }
}

impl Cells for Racing<'_> {
    fn get(self, index: u32) -> i32 {
        Cells::get(self.later(), index)
    }
    fn set(self, index: u32, value: i32) {
        self.later().set(index, value);
    }
    fn max(self, index: u32, value: i32) {
        Cells::max(self.later(), index, value);
    }
    fn add(self, index: u32, value: i32) {
        self.later().add(index, value);
    }
    fn or(self, index: u32, bits: u32) {
        self.later().or(index, bits);
    }
    fn and(self, index: u32, bits: u32) {
        self.later().and(index, bits);
    }
}

/// Runs `body` on each of `size` lanes and returns their results. Panics if they disagree on a collective.
pub fn run<T: 'static>(size: u32, seed: u64, body: impl Fn(Fiber) -> T + Clone + 'static) -> Vec<T> {
    let spawn = |lane| {
        let body = body.clone();
        Coroutine::new(move |yielder, _| body(Fiber { yielder, lane, size }))
    };
    let mut fibers: Vec<_> = (0..size).map(spawn).collect();
    let (mut random, mut gathered, mut results) = (SmallRng::seed_from_u64(seed), None, Vec::new());
    while results.is_empty() {
        let mut running: Vec<usize> = (0..fibers.len()).collect();
        let (mut names, mut values) = (vec!["return"; fibers.len()], vec![0; fibers.len()]);
        let mut pick = 0;
        while !running.is_empty() {
            // Bursts, so that a lane can get well ahead of the others.
            if pick >= running.len() || random.random_ratio(1, 1 + (seed % 8) as u32) {
                pick = random.random_range(0..running.len());
            }
            let lane = running[pick];
            match fibers[lane].resume(gathered.clone()) {
                CoroutineResult::Yield(None) => continue,
                CoroutineResult::Yield(Some(collective)) => (names[lane], values[lane]) = collective,
                CoroutineResult::Return(result) => results.push(result),
            }
            running.swap_remove(pick);
        }
        assert!(names.iter().all(|name| *name == names[0]), "the lanes diverged with seed {seed}: {names:?}");
        gathered = Some(values.into());
    }
    results
}
