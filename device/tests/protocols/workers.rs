//! Workers that use the protocol as the scheduler does, on a handful of tasks.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use loom::cell::Cell as Checked;
use swingletree_device::abi::{Control, Credits, Shard, cause};
use swingletree_device::hardware::{Atomics, Scope};
use swingletree_device::scheduler::protocols::{Mailboxes, StopSignal, TerminationDetector, Wake};

use crate::atomics::{Loom, in_threads};

/// Tasks are numbered from 1, like the chunks that carry them.
#[derive(Clone, Copy, Default)]
pub struct Task {
    /// Zero for one of the launch's initial chunks. Those come first.
    pub parent: u32,
    pub phase: u64,
    /// The causes for which it pauses the launch, if any, before it spawns its children.
    pub pauses: u64,
    /// Its worker asks for more work while it runs.
    pub is_underfilled: bool,
}

#[derive(Clone, Default)]
pub struct Scenario {
    pub tasks: Vec<Task>,
    pub workers: u32,
    /// Each worker has a shard of its own, instead of one for all.
    pub apart: bool,
    /// Each worker's first wait is interrupted, as by a team.
    pub interrupts: bool,
    /// How often loom may switch away from a worker that could go on.
    pub preemptions: usize,
}

struct World {
    scenario: Scenario,
    control: Control,
    shards: Vec<Shard>,
    mailboxes: Vec<AtomicU64>,
    /// What each worker keeps in shared memory: its credits, and whether it is asking.
    states: Vec<(Credits, Cell<u32>)>,
    /// For each task, whether its payload is written, and whether it has run.
    spawned: Vec<Checked<bool>>,
    ran: Vec<Checked<bool>>,
    /// What the workers held when they stopped.
    spilled: RefCell<Vec<u32>>,
    endings: Cell<u32>,
    donations: Cell<u32>,
}

impl Scenario {
    fn shard_workers(&self) -> u32 {
        if self.apart { 1 } else { self.workers }
    }

    /// Tries every interleaving, within the bound.
    pub fn check(self) {
        let mut builder = loom::model::Builder::new();
        builder.preemption_bound = Some(self.preemptions);
        let donations = std::sync::Arc::new(AtomicU64::new(0));
        let (counter, has_children) = (donations.clone(), self.tasks.iter().any(|task| task.parent != 0));
        builder.check(move || {
            let world = Rc::new(World::new(self.clone()));
            let World { control, shards, mailboxes, .. } = &*world;
            let cells = [&control.credits.0, &control.initial_taken.0, &control.causes, &control.phase];
            let shards = shards.iter().flat_map(|shard| [&shard.idle, &shard.signal]);
            Loom::begin(cells.into_iter().chain(shards).chain(mailboxes));
            Loom::set_shard_workers(self.shard_workers());
            let shared = Rc::clone(&world);
            in_threads(self.workers, move |worker| Worker::new(&shared, worker).work());
            world.audit();
            counter.fetch_add(world.donations.get().into(), Relaxed);
        });
        assert!(donations.load(Relaxed) != 0 || !has_children, "no interleaving had a hand-over");
    }
}

impl World {
    fn new(scenario: Scenario) -> Self {
        Self {
            control: Control::default(),
            shards: (0..scenario.workers / scenario.shard_workers()).map(|_| Shard::default()).collect(),
            mailboxes: (0..scenario.workers).map(|_| AtomicU64::new(0)).collect(),
            states: (0..scenario.workers).map(|_| Default::default()).collect(),
            spawned: scenario.tasks.iter().map(|task| Checked::new(task.parent == 0)).collect(),
            ran: scenario.tasks.iter().map(|_| Checked::new(false)).collect(),
            spilled: RefCell::default(),
            endings: Cell::new(0),
            donations: Cell::new(0),
            scenario,
        }
    }

    fn tasks(&self) -> impl Iterator<Item = (u32, Task)> {
        (1..).zip(self.scenario.tasks.iter().copied())
    }

    fn has_run(&self, id: u32) -> bool {
        self.ran[id as usize - 1].get()
    }

    /// When all workers have stopped, each task that was spawned has run or is spilled, and every
    /// shard knows every cause.
    fn audit(&self) {
        let load = |cell| Loom::load(cell, Relaxed, Scope::Device);
        let initial_taken = load(&self.control.initial_taken.0);
        for (id, task) in self.tasks() {
            let spilled = self.spilled.borrow().iter().filter(|spilled| **spilled == id).count();
            let untaken = task.parent == 0 && u64::from(id) > initial_taken;
            let places = usize::from(self.has_run(id)) + spilled + usize::from(untaken);
            assert_eq!(places, self.spawned[id as usize - 1].get().into(), "task {id} is lost or doubled");
        }
        let causes = load(&self.control.causes);
        assert!(self.shards.iter().all(|shard| load(&shard.signal) & cause::ANY == causes));
        let is_paused = causes & cause::PAUSED != 0;
        assert!(self.endings.get() == 1 || is_paused && self.endings.get() == 0);
    }
}

struct Worker<'a> {
    world: &'a World,
    termination: TerminationDetector<'a, Loom>,
    mailboxes: Mailboxes<'a, Loom>,
    stop: StopSignal<'a, Loom>,
    credits: &'a Credits,
    /// The shard at which it looks for receivers: that of the next worker.
    watched: u32,
    stack: Vec<u32>,
    interrupted: Cell<bool>,
}

impl<'a> Worker<'a> {
    fn new(world: &'a World, number: u32) -> Self {
        let World { control, shards, mailboxes, .. } = world;
        let initial_chunks = world.tasks().filter(|(_, task)| task.parent == 0).count() as u32;
        let phased = world.tasks().any(|(_, task)| task.phase != 0);
        let own_shard = &shards[(number / Loom::shard_workers()) as usize];
        let (credits, is_asking) = &world.states[number as usize];
        let termination = || TerminationDetector::new(control, shards, credits, initial_chunks, phased);
        let mailboxes = Mailboxes::new(termination(), shards, own_shard, mailboxes, number, is_asking);
        let stop = StopSignal::new(control, shards, own_shard);
        let interrupted = Cell::new(world.scenario.interrupts);
        let watched = (number + 1) % world.scenario.workers / Loom::shard_workers();
        Self {
            world,
            termination: termination(),
            mailboxes,
            stop,
            credits,
            watched,
            stack: Vec::new(),
            interrupted,
        }
    }

    fn work(mut self) {
        loop {
            let is_due =
                |id: &u32| self.world.scenario.tasks[*id as usize - 1].phase == self.credits.phase.get();
            if let Some(place) = self.stack.iter().rposition(is_due) {
                let id = self.stack.remove(place);
                self.run(id);
            } else if !self.find_work() {
                return self.world.spilled.borrow_mut().append(&mut self.stack);
            }
        }
    }

    fn run(&mut self, id: u32) {
        let (world, task) = (self.world, self.world.scenario.tasks[id as usize - 1]);
        assert!(world.spawned[id as usize - 1].get() && self.credits.count.get() != 0);
        assert!(!world.ran[id as usize - 1].replace(true), "task {id} ran twice");
        for (earlier, _) in world.tasks().filter(|(_, other)| other.phase < task.phase) {
            assert!(world.has_run(earlier), "task {id} ran before the phase of task {earlier} had ended");
        }
        if task.pauses != 0 {
            self.stop.raise(task.pauses);
        }
        if task.is_underfilled {
            self.mailboxes.ask();
            self.stack.extend(self.mailboxes.collect());
        }
        for (child, _) in world.tasks().filter(|(_, child)| child.parent == id) {
            let idle = self.mailboxes.idle_in(self.watched);
            let receiver =
                if idle == 0 { 0 } else { self.mailboxes.claim(self.watched, 1 << idle.trailing_zeros()) };
            world.spawned[child as usize - 1].set(true);
            if receiver == 0 {
                self.stack.push(child);
            } else {
                world.donations.set(world.donations.get() + 1);
                self.mailboxes.post(self.watched, receiver.trailing_zeros(), child);
            }
        }
    }

    /// False if the launch is ending.
    fn find_work(&mut self) -> bool {
        if let Some(chunk) = self.mailboxes.withdraw().or_else(|| self.termination.take_initial_chunk()) {
            self.stack.push(chunk);
            return true;
        }
        match self.termination.release(!self.stack.is_empty()) {
            None => {}
            Some(0) => {
                assert!(self.world.tasks().all(|(id, _)| self.world.has_run(id)), "the launch ended early");
                self.world.endings.set(self.world.endings.get() + 1);
                self.stop.raise(cause::DONE);
                return false;
            }
            Some(holders) => self.termination.end_phase(holders),
        }
        let wake = self.mailboxes.wait(true, || self.interrupted.take());
        if let Wake::Chunk(chunk) = wake {
            self.stack.push(chunk);
        }
        wake != Wake::Stop
    }
}
