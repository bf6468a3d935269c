//! Carries messages between ranks. One thread makes every call to MPI, and is always ready to receive,
//! so two ranks that send to each other cannot both wait.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use mpi::Threading;
use mpi::point_to_point::Status;
use mpi::request::{Request, Scope, scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};

use super::message::{Envelope, Message};
use super::{Fleet, Post};

/// MPI cannot wait for a message without spinning, so the thread looks this often.
const POLL: Duration = Duration::from_micros(500);
/// After a silence it looks less often, since each look takes a core from a CPU's worker.
const QUIET_POLL: Duration = Duration::from_millis(3);
/// MPI counts in 32 bits, so a message goes in pieces, of which the tag marks the last.
const PIECE_BYTES: usize = 64 << 20;
const MORE: i32 = 0;
const LAST: i32 = 1;

/// Returns this rank's fleet, its place among the ranks of its machine, and their number.
pub fn start() -> (Fleet, (u32, u32)) {
    let ((route, outgoing), (deliveries, inbox)) = (mpsc::channel(), mpsc::channel());
    let (tell, told) = mpsc::channel();
    let thread = thread::spawn(move || {
        let (universe, _) =
            mpi::initialize_with_threading(Threading::Funneled).expect("a cluster is joined once");
        let world = universe.world();
        let machine = world.split_shared(world.rank());
        _ = tell
            .send([world.rank(), world.size(), machine.rank(), machine.size()].map(|number| number as u32));
        drop(machine);
        Courier { arriving: vec![Vec::new(); world.size() as usize], world, deliveries }.run(&outgoing);
    });
    let [rank, size, place, neighbours] = told.recv().expect("MPI starts, or ends the process");
    let post = Post::new(rank, (0..size).map(|_| route.clone()).collect(), inbox);
    (Fleet { post, threads: vec![thread] }, (place, neighbours))
}

struct Courier {
    world: SimpleCommunicator,
    deliveries: Sender<Envelope>,
    /// The pieces so far from each rank.
    arriving: Vec<Vec<u8>>,
}

impl Courier {
    fn run(mut self, outgoing: &Receiver<Envelope>) {
        let mut last_message = Instant::now();
        loop {
            let mut patience = (last_message.elapsed() / 8).clamp(POLL, QUIET_POLL);
            if self.receive() {
                (last_message, patience) = (Instant::now(), Duration::ZERO);
            }
            match outgoing.recv_timeout(patience) {
                Ok(Envelope { message: Message::Lost, .. }) => self.world.abort(1),
                Ok(envelope) => {
                    self.send(&envelope);
                    last_message = Instant::now();
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        // Others may still be sending here.
        self.finish(self.world.immediate_barrier());
    }

    fn send(&mut self, envelope: &Envelope) {
        let bytes = crate::checkpoint::encode(envelope);
        for (index, piece) in bytes.chunks(PIECE_BYTES).enumerate() {
            let tag = if (index + 1) * PIECE_BYTES < bytes.len() { MORE } else { LAST };
            scope(|scope| {
                let request =
                    self.world.process_at_rank(envelope.to as i32).immediate_send_with_tag(scope, piece, tag);
                self.finish(request);
            });
        }
    }

    fn finish<'a, D: ?Sized, S: Scope<'a>>(&mut self, mut request: Request<'a, D, S>) {
        for attempt in 0.. {
            let Err(pending) = request.test() else { return };
            request = pending;
            if !self.receive() && attempt > 64 {
                thread::sleep(POLL / 8);
            }
        }
    }

    /// Takes in one piece. False if there was none.
    fn receive(&mut self) -> bool {
        // A probe that finds nothing may be the one that makes a message appear.
        let probe = || self.world.any_process().immediate_matched_probe();
        let Some(found) = probe().or_else(probe) else { return false };
        let (piece, status): (Vec<u8>, Status) =
            mpi::point_to_point::MatchedReceiveVec::matched_receive_vec(found);
        let bytes = &mut self.arriving[status.source_rank() as usize];
        bytes.extend(piece);
        if status.tag() == LAST {
            match postcard::from_bytes(&std::mem::take(bytes)) {
                Ok(envelope) => _ = self.deliveries.send(envelope),
                Err(_) => {
                    tracing::error!("rank {} runs another build of this program", status.source_rank());
                    self.world.abort(1)
                }
            }
        }
        true
    }
}
