//! Carries messages between ranks. One thread makes every call to MPI, and is always ready to receive,
//! so two ranks that send to each other cannot both wait.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use mpi::Threading;
use mpi::point_to_point::Status;
use mpi::request::{Request, Scope, scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};

use super::endpoint::Endpoint;
use super::group::DeviceGroup;
use super::message::{Envelope, Message};
use crate::error::{Error, Result};

/// MPI cannot wait for a message without spinning, so the thread polls this often.
const POLL: Duration = Duration::from_micros(500);
/// After a silence it polls less often, since each poll takes a core from a CPU's worker.
const QUIET_POLL: Duration = Duration::from_millis(3);
/// MPI counts in 32 bits, so a message goes in pieces, of which the tag marks the last.
const PIECE_BYTES: usize = 64 << 20;
const MORE: i32 = 0;
const LAST: i32 = 1;
/// The tag of an empty piece that follows all others.
const CLOSE: i32 = 2;

/// Joins the `launched` ranks. Returns this rank's group, its place among the ranks of its machine, and
/// their number.
pub fn start(launched: u32) -> Result<(DeviceGroup, (u32, u32))> {
    let ((route, outgoing), (deliveries, inbox)) = (mpsc::channel(), mpsc::channel());
    let (tell, told) = mpsc::channel();
    // To MPI, the main thread is the one that starts it.
    let thread = thread::spawn(move || {
        let (universe, threading) =
            mpi::initialize_with_threading(Threading::Funneled).expect("a cluster is joined once");
        let world = universe.world();
        if threading < Threading::Funneled {
            _ = tell.send(Err(Error::MpiWithoutThreads));
            return;
        }
        // A library that does not know the launcher makes a world of each process.
        if world.size() == 1 {
            _ = tell.send(Err(Error::MpiMismatch { ranks: launched }));
            return;
        }
        let machine = world.split_shared(world.rank());
        let numbers = [world.rank(), world.size(), machine.rank(), machine.size()];
        _ = tell.send(Ok(numbers.map(|number| number as u32)));
        drop(machine);
        let arriving = vec![Vec::new(); world.size() as usize];
        MpiTransport { world, deliveries, arriving, addressees: BTreeSet::new() }.run(&outgoing);
    });
    match told.recv().expect("MPI starts, or ends the process") {
        Ok([rank, size, place, neighbours]) => {
            let endpoint = Endpoint::new(rank, (0..size).map(|_| route.clone()).collect(), inbox);
            Ok((DeviceGroup::new(endpoint, vec![thread]), (place, neighbours)))
        }
        Err(error) => {
            // The thread finalises MPI.
            drop(thread.join());
            Err(error)
        }
    }
}

struct MpiTransport {
    world: SimpleCommunicator,
    deliveries: Sender<Envelope>,
    /// The pieces so far from each rank.
    arriving: Vec<Vec<u8>>,
    /// The ranks to which anything was sent.
    addressees: BTreeSet<u32>,
}

impl MpiTransport {
    fn run(mut self, outgoing: &Receiver<Envelope>) {
        let mut last_message = Instant::now();
        loop {
            let mut timeout = (last_message.elapsed() / 8).clamp(POLL, QUIET_POLL);
            if self.receive() {
                (last_message, timeout) = (Instant::now(), Duration::ZERO);
            }
            match outgoing.recv_timeout(timeout) {
                Ok(Envelope { message: Message::Panicked, .. }) => self.world.abort(1),
                Ok(envelope) => {
                    self.send(&envelope);
                    last_message = Instant::now();
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.close();
    }

    /// Returns once every rank has received all that was sent to it, as `MPI_Finalize` requires.
    ///
    /// A standard send may end while its message is under way, and a barrier may overtake that. But a
    /// synchronous send ends only once it is matched, which is after all earlier ones to the same rank.
    fn close(&mut self) {
        for rank in std::mem::take(&mut self.addressees) {
            scope(|scope| {
                let rank = self.world.process_at_rank(rank as i32);
                let request = rank.immediate_synchronous_send_with_tag(scope, &[0u8; 0][..], CLOSE);
                self.finish(request);
            });
        }
        // Others may still be sending here.
        self.finish(self.world.immediate_barrier());
    }

    fn send(&mut self, envelope: &Envelope) {
        let bytes = postcard::to_stdvec(envelope).expect("a message can be serialised");
        self.addressees.insert(envelope.to);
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
