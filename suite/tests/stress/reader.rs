//! A reader that pauses after some output, and may cancel soon after, while tasks still wait to emit.
//! Unlike what another thread does, this replays in the simulator.

use std::cell::RefCell;
use std::ops::ControlFlow;

use fastrand::Rng;
use swingletree::Remote;

pub struct Reader {
    remote: Remote,
    pub heard: RefCell<Vec<u32>>,
    pauses_at: usize,
    cancels_at: Option<usize>,
}

impl Reader {
    pub fn new(remote: Remote, tasks: u32, random: &mut Rng) -> Self {
        let pauses_at = random.usize(1..=1 + tasks as usize / 16);
        let cancels_at = random.bool().then(|| pauses_at + (random.usize(..64) >> random.u32(..6)));
        Self { remote, heard: RefCell::default(), pauses_at, cancels_at }
    }

    pub fn has_cancelled(&self) -> bool {
        Some(self.heard.borrow().len()) == self.cancels_at
    }

    pub fn hear(&self, id: u32) -> ControlFlow<()> {
        self.heard.borrow_mut().push(id);
        if self.heard.borrow().len() == self.pauses_at {
            self.remote.pause();
        }
        if self.has_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
