//! The votes, shuffles and barriers of one block of fibers, with the GPU's rules.

use swingletree_device::hardware::Purpose;
use swingletree_device::limits::WARP;

use super::fibers::{Answer, Call, Operation};
use super::lane::Diverged;

const BARRIERS: usize = 16;
/// What a shuffle from a lane that takes no part gives. On a GPU it is undefined.
const GARBAGE: u32 = 0xdead_beef;

pub struct Rendezvous {
    /// What each thread waits in.
    calls: Vec<Option<Call>>,
    /// For each warp, the lanes that have not exited, and those that wait.
    live: Vec<u32>,
    waiting: Vec<u32>,
    /// For each barrier, the warps that have arrived.
    arrived: [u32; BARRIERS],
    /// Threads that can go on, with their results.
    pub ready: Vec<(u32, u32)>,
}

fn bits(mut mask: u32) -> impl Iterator<Item = u32> + Clone {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        bit
    })
}

impl Rendezvous {
    pub fn new(threads: u32) -> Self {
        let live: Vec<_> = (0..threads)
            .step_by(WARP as usize)
            .map(|first| u32::MAX >> (WARP - (threads - first).min(WARP)))
            .collect();
        let ready = (0..threads).map(|thread| (thread, 0)).collect();
        Self {
            calls: vec![None; threads as usize],
            waiting: vec![0; live.len()],
            live,
            arrived: [0; BARRIERS],
            ready,
        }
    }

    pub fn arrive(&mut self, thread: u32, call: Call) {
        assert!(call.mask >> (thread % WARP) & 1 != 0, "a lane is in its own mask");
        self.calls[thread as usize] = Some(call);
        self.waiting[(thread / WARP) as usize] |= 1 << (thread % WARP);
        self.try_complete(thread / WARP, call);
    }

    /// Nobody waits for this thread any more, except at a barrier that counts its whole warp.
    pub fn exit(&mut self, thread: u32) {
        let warp = thread / WARP;
        self.live[warp as usize] &= !(1 << (thread % WARP));
        for lane in bits(self.waiting[warp as usize]) {
            if let Some(call) = self.call(warp, lane) {
                self.try_complete(warp, call);
            }
        }
    }

    fn call(&self, warp: u32, lane: u32) -> Option<Call> {
        self.calls[(warp * WARP + lane) as usize]
    }

    fn agree(&self, warp: u32, lanes: u32, call: Call) -> bool {
        let same = |other: Call| {
            (other.operation, other.mask) == (call.operation, call.mask) && other.purpose == call.purpose
        };
        self.waiting[warp as usize] & lanes == lanes
            && bits(lanes).all(|lane| self.call(warp, lane).is_some_and(same))
    }

    fn try_complete(&mut self, warp: u32, call: Call) {
        let lanes = call.mask & self.live[warp as usize];
        if !self.agree(warp, lanes, call) {
            return;
        }
        if let Operation::Barrier { id, warps } = call.operation {
            return self.reach_barrier(warp, id, warps);
        }
        let value = |lane| self.call(warp, lane).map_or(0, |call| call.value);
        let votes = if call.operation == Operation::Ballot {
            bits(lanes).fold(0, |votes, lane| votes | value(lane) << lane)
        } else {
            0
        };
        let mut results = [votes; WARP as usize];
        if call.operation == Operation::Shuffle {
            for lane in bits(lanes) {
                let from = self.call(warp, lane).map_or(0, |call| call.from);
                results[lane as usize] = if lanes >> from & 1 != 0 { value(from) } else { GARBAGE };
            }
        }
        self.release(warp, lanes, |lane| results[lane as usize]);
    }

    fn reach_barrier(&mut self, warp: u32, id: u32, warps: u32) {
        self.arrived[id as usize] |= 1 << warp;
        let team = self.arrived[id as usize];
        if team.count_ones() < warps {
            return;
        }
        let calls = bits(team).flat_map(|warp| bits(self.live[warp as usize]).map(move |lane| (warp, lane)));
        let mut calls = calls.filter_map(|(warp, lane)| self.call(warp, lane));
        let votes = calls.clone().map(|call| call.value).sum();
        let purpose = calls.next().map(|call| call.purpose);
        // Where some voted, the scheduler itself notices that the warps disagree.
        if votes != 0 || calls.all(|call| Some(call.purpose) == purpose) {
            self.arrived[id as usize] = 0;
            bits(team).for_each(|warp| self.release(warp, self.live[warp as usize], |_| votes));
        }
    }

    fn release(&mut self, warp: u32, lanes: u32, result: impl Fn(u32) -> u32) {
        self.waiting[warp as usize] &= !lanes;
        for lane in bits(lanes) {
            self.calls[(warp * WARP + lane) as usize] = None;
            self.ready.push((warp * WARP + lane, result(lane)));
        }
    }

    /// When nothing can move: a thread that waits in an author's group operation, which is taken
    /// out of it, and the error to resume it with.
    pub fn evict_diverged(&mut self) -> Option<(u32, Answer)> {
        let thread =
            self.calls.iter().position(|call| call.is_some_and(|call| call.purpose != Purpose::Scheduler))?
                as u32;
        let purpose = self.calls[thread as usize].take()?.purpose;
        self.waiting[(thread / WARP) as usize] &= !(1 << (thread % WARP));
        self.arrived.iter_mut().for_each(|warps| *warps &= !(1 << (thread / WARP)));
        let name = match purpose {
            Purpose::Ballot => "a vote",
            Purpose::Shuffle => "a shuffle",
            Purpose::Scan => "a scan or reduction",
            Purpose::Sync | Purpose::Scheduler => "`sync`",
        };
        Some((thread, Err(Box::new(Diverged(format!("some wait in {name} that the others never reach"))))))
    }

    /// What each warp's first waiting lane waits in.
    pub fn describe(&self) -> String {
        let waits = (0..).zip(&self.waiting).filter_map(|(warp, lanes)| {
            Some(format!(
                "warp {warp} lanes {lanes:#x} in {:?}",
                self.call(warp, bits(*lanes).next()?)?.operation
            ))
        });
        waits.collect::<Vec<_>>().join(", ")
    }
}
