//! Workers that use the protocol as the scheduler does, on a handful of tasks.
//!
//! Tasks live in loom's checked cells, so a missing release or acquire shows as a data race.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use loom::cell::Cell as Checked;
use swingletree_device::abi::{Control, Station, cause};
use swingletree_device::hardware::{Atomics, Scope};
use swingletree_device::scheduler::exchange::{Exchange, Standing, Wake};

use crate::atomics::Loom;

/// Tasks are numbered from 1, like the chunks that carry them.
#[derive(Clone, Copy, Default)]
pub struct Task {
    /// Zero for a seed. The seeds come first.
    pub parent: u32,
    pub phase: u64,
    /// The causes for which it pauses the launch, if any, before it spawns its children.
    pub pauses: u64,
    /// Its worker asks for more work while it runs.
    pub hungry: bool,
}

#[derive(Clone, Default)]
pub struct Scenario {
    pub tasks: Vec<Task>,
    pub workers: u32,
    /// Each worker has a station of its own, instead of one for all.
    pub apart: bool,
    /// Each worker's first wait is interrupted, as by a team.
    pub interrupts: bool,
    /// How often loom may switch away from a worker that could go on.
    pub preemptions: usize,
}

struct World {
    scenario: Scenario,
    control: Control,
    stations: Vec<Station>,
    mailboxes: Vec<AtomicU64>,
    /// For each task, whether its payload is written, and whether it has run.
    spawned: Vec<Checked<bool>>,
    ran: Vec<Checked<bool>>,
    /// What the workers held when they stopped.
    parked: RefCell<Vec<u32>>,
    endings: Cell<u32>,
    gifts: Cell<u32>,
}

impl Scenario {
    fn station_workers(&self) -> u32 {
        if self.apart { 1 } else { self.workers }
    }

    /// Tries every interleaving, within the bound.
    pub fn check(self) {
        let mut builder = loom::model::Builder::new();
        builder.preemption_bound = Some(self.preemptions);
        let gifts = std::sync::Arc::new(AtomicU64::new(0));
        let (counter, has_children) = (gifts.clone(), self.tasks.iter().any(|task| task.parent != 0));
        builder.check(move || {
            let world = Rc::new(World::new(self.clone()));
            let World { control, stations, mailboxes, .. } = &*world;
            let cells = [&control.census.0, &control.seeds_taken.0, &control.causes, &control.phase];
            let stations = stations.iter().flat_map(|station| [&station.idle, &station.signal]);
            Loom::begin(cells.into_iter().chain(stations).chain(mailboxes), self.station_workers());
            let others: Vec<_> = (1..self.workers)
                .map(|worker| {
                    let world = Rc::clone(&world);
                    loom::thread::spawn(move || Worker::new(&world, worker).work())
                })
                .collect();
            Worker::new(&world, 0).work();
            others.into_iter().for_each(|worker| worker.join().unwrap());
            world.audit();
            counter.fetch_add(world.gifts.get().into(), Relaxed);
        });
        assert!(gifts.load(Relaxed) != 0 || !has_children, "no interleaving had a hand-over");
    }
}

impl World {
    fn new(scenario: Scenario) -> Self {
        Self {
            control: Control::default(),
            stations: (0..scenario.workers / scenario.station_workers())
                .map(|_| Station::default())
                .collect(),
            mailboxes: (0..scenario.workers).map(|_| AtomicU64::new(0)).collect(),
            spawned: scenario.tasks.iter().map(|task| Checked::new(task.parent == 0)).collect(),
            ran: scenario.tasks.iter().map(|_| Checked::new(false)).collect(),
            parked: RefCell::default(),
            endings: Cell::new(0),
            gifts: Cell::new(0),
            scenario,
        }
    }

    fn tasks(&self) -> impl Iterator<Item = (u32, Task)> {
        (1..).zip(self.scenario.tasks.iter().copied())
    }

    fn has_run(&self, id: u32) -> bool {
        self.ran[id as usize - 1].get()
    }

    /// When all workers have stopped, each task that was spawned has run or is parked, and every
    /// station knows every cause.
    fn audit(&self) {
        let load = |cell| Loom::load(cell, Relaxed, Scope::Device);
        let seeds_taken = load(&self.control.seeds_taken.0);
        for (id, task) in self.tasks() {
            let parked = self.parked.borrow().iter().filter(|parked| **parked == id).count();
            let untaken = task.parent == 0 && u64::from(id) > seeds_taken;
            let places = usize::from(self.has_run(id)) + parked + usize::from(untaken);
            assert_eq!(places, self.spawned[id as usize - 1].get().into(), "task {id} is lost or doubled");
        }
        let causes = load(&self.control.causes);
        assert!(self.stations.iter().all(|station| load(&station.signal) & cause::ANY == causes));
        let is_paused = causes & cause::PAUSED != 0;
        assert!(self.endings.get() == 1 || is_paused && self.endings.get() == 0);
    }
}

struct Worker<'a> {
    world: &'a World,
    exchange: Exchange<'a, Loom>,
    standing: Standing,
    /// The station at which it looks for takers: that of the next worker.
    watched: u32,
    stack: Vec<u32>,
    interrupted: Cell<bool>,
}

impl<'a> Worker<'a> {
    fn new(world: &'a World, number: u32) -> Self {
        let World { control, stations, mailboxes, .. } = world;
        let seeds = world.tasks().filter(|(_, task)| task.parent == 0).count() as u32;
        let phased = world.tasks().any(|(_, task)| task.phase != 0);
        let home = &stations[(number / Loom::station_workers()) as usize];
        let exchange = Exchange::new(control, stations, home, mailboxes, number, seeds, phased);
        let interrupted = Cell::new(world.scenario.interrupts);
        let watched = (number + 1) % world.scenario.workers / Loom::station_workers();
        Self { world, exchange, standing: Standing::default(), watched, stack: Vec::new(), interrupted }
    }

    fn work(mut self) {
        loop {
            let is_due =
                |id: &u32| self.world.scenario.tasks[*id as usize - 1].phase == self.standing.phase.get();
            if let Some(place) = self.stack.iter().rposition(is_due) {
                let id = self.stack.remove(place);
                self.run(id);
            } else if !self.find_work() {
                return self.world.parked.borrow_mut().append(&mut self.stack);
            }
        }
    }

    fn run(&mut self, id: u32) {
        let (world, task) = (self.world, self.world.scenario.tasks[id as usize - 1]);
        assert!(world.spawned[id as usize - 1].get() && self.standing.units.get() != 0);
        assert!(!world.ran[id as usize - 1].replace(true), "task {id} ran twice");
        for (earlier, _) in world.tasks().filter(|(_, other)| other.phase < task.phase) {
            assert!(world.has_run(earlier), "task {id} ran before the phase of task {earlier} had ended");
        }
        if task.pauses != 0 {
            self.exchange.stop(task.pauses);
        }
        if task.hungry {
            self.exchange.ask(&self.standing);
            self.stack.extend(self.exchange.collect(&self.standing));
        }
        for (child, _) in world.tasks().filter(|(_, child)| child.parent == id) {
            let idle = self.exchange.idle_at(self.watched);
            let taker =
                if idle == 0 { 0 } else { self.exchange.claim(self.watched, 1 << idle.trailing_zeros()) };
            world.spawned[child as usize - 1].set(true);
            if taker == 0 {
                self.stack.push(child);
            } else {
                world.gifts.set(world.gifts.get() + 1);
                self.exchange.post(self.watched, taker.trailing_zeros(), child);
            }
        }
    }

    /// False if the launch is ending.
    fn find_work(&mut self) -> bool {
        let (exchange, standing) = (&self.exchange, &self.standing);
        if let Some(chunk) = exchange.withdraw(standing).or_else(|| exchange.take_seed(standing)) {
            self.stack.push(chunk);
            return true;
        }
        match exchange.rest(standing, !self.stack.is_empty()) {
            None => {}
            Some(0) => {
                assert!(self.world.tasks().all(|(id, _)| self.world.has_run(id)), "the launch ended early");
                self.world.endings.set(self.world.endings.get() + 1);
                exchange.stop(cause::DONE);
                return false;
            }
            Some(holders) => exchange.end_phase(standing, holders),
        }
        let wake = exchange.wait(standing, true, || self.interrupted.take());
        if let Wake::Gift(chunk) = wake {
            self.stack.push(chunk);
        }
        wake != Wake::Stop
    }
}
