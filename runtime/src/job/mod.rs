//! One run of a graph: its first tasks, its settings, and the launches that carry it out.
//!
//! A [`Job`] is the typed face of a `Course`, which runs rounds. In a round, each device is a `Member`
//! that runs launches through its `Driver`.

mod backlog;
mod books;
mod cargo;
mod course;
mod driver;
mod flight;
mod lead;
mod link;
mod luggage;
mod outcome;
mod parked;
mod recording;
mod remote;
mod saved;
mod slabs;
mod submit;
mod summary;
mod ties;
mod watch;

use std::marker::PhantomData;
use std::ops::{ControlFlow, Range};
use std::sync::mpsc;
use std::time::Duration;

use bytemuck::pod_read_unaligned;
use serde::Serialize;
use swingletree_device::api::Needs;
use swingletree_device::memory::Extent;

use self::backlog::Tasks;
pub(crate) use self::cargo::{Cargo, Slots};
use self::course::Course;
use self::driver::Settings;
pub(crate) use self::driver::{Driver, Observer, Steer};
pub(crate) use self::flight::Sample;
pub use self::outcome::{DeviceStats, End, Outcome, Progress, Stats};
pub use self::remote::{Feeder, Remote};
pub(crate) use self::saved::{Outputs, SavedJob, Setup};
pub(crate) use self::watch::Alarm;
pub use self::watch::{ProcedureSnapshot, Snapshot};
use crate::{AnyGraph, Buffer, Checkpoint, Graph, Lists, Procedure, Result, Runtime};

const MOST_HEAP_BYTES: u64 = 32 << 30;

/// A run of the graph `G`. Give it tasks and settings, then [`run`](Self::run) it.
#[must_use = "a job does nothing until it is run"]
pub struct Job<'r, G: Graph> {
    course: Course<'r>,
    sender: Option<mpsc::Sender<Tasks>>,
    graph: PhantomData<G>,
}

impl<'r, G: Graph> Job<'r, G> {
    pub(crate) fn new(runtime: &'r mut Runtime, env: G::Env) -> Self {
        let settings = Settings { env: bytemuck::bytes_of(&env).to_vec(), ..Settings::default() };
        Self { course: Course::new(runtime, AnyGraph::of::<G>(), settings), sender: None, graph: PhantomData }
    }

    pub(crate) fn resume(runtime: &'r mut Runtime, checkpoint: &Checkpoint) -> Result<Self> {
        let course = Course::resume(runtime, AnyGraph::of::<G>(), checkpoint)?;
        Ok(Self { course, sender: None, graph: PhantomData })
    }

    #[track_caller]
    fn settings(&mut self) -> &mut Settings {
        assert!(!self.course.has_begun, "a job's memory is set before it is run");
        &mut self.course.driver.settings
    }

    /// The environment. That of a [resumed](Runtime::resume) job has the handles to its arrays.
    pub fn env(&self) -> G::Env {
        pod_read_unaligned(&self.course.driver.settings.env)
    }

    /// Replaces the environment, for the tasks that have not run yet.
    pub fn with_env(mut self, env: G::Env) -> Self {
        self.course.driver.settings.env.copy_from_slice(bytemuck::bytes_of(&env));
        self
    }

    /// Adds a task of `P` for each payload. Workers take them roughly in this order.
    pub fn spawn<P: Procedure<Graph = G>>(mut self, payloads: impl IntoIterator<Item = P::Payload>) -> Self
    where
        G: Lists<P>,
    {
        () = Needs::<P>::NO_RANGE;
        let tasks = Tasks::single::<P>(payloads, &self.env(), self.course.driver.phase);
        self.course.driver.backlog.add(tasks);
        self
    }

    /// Adds a task of `P`, which has [`Kind::Range`](crate::Kind::Range), for each index of `range`.
    pub fn spawn_range<P: Procedure<Graph = G>>(mut self, payload: P::Payload, range: Range<u64>) -> Self
    where
        G: Lists<P>,
    {
        () = Needs::<P>::RANGE;
        let tasks = Tasks::range::<P>(payload, range, &self.env(), self.course.driver.phase);
        self.course.driver.backlog.add(tasks);
        self
    }

    /// Adds a *part*: tasks of `P` that run on one device, with all that they spawn, and with its frames and
    /// heap to themselves. That is how work that is not [self-contained](Procedure::SELF_CONTAINED) uses
    /// several devices. A job with parts has no other tasks.
    ///
    /// A part's totals, outputs and best value count once it is finished; one that is stopped begins again. It may run
    /// on another device's copy of the buffers.
    pub fn part<P: Procedure<Graph = G>>(mut self, payloads: impl IntoIterator<Item = P::Payload>) -> Self
    where
        G: Lists<P>,
    {
        () = Needs::<P>::NO_RANGE;
        let tasks = Tasks::single::<P>(payloads, &self.env(), 0).into();
        self.course.add_part(tasks);
        self
    }

    /// Sets the number of cells in the scratch of `P`, whose `Scratch` is `[T]`.
    ///
    /// # Panics
    /// If the job has been run.
    pub fn scratch<P: Procedure<Graph = G>>(mut self, len: usize) -> Self
    where
        G: Lists<P>,
    {
        () = Needs::<P>::UNSIZED_SCRATCH;
        self.settings().scratch_lens[<G as Lists<P>>::ID as usize] = len;
        self
    }

    /// Gives the tasks a heap of `bytes` bytes, at most 32 GiB. It lasts as long as the job.
    ///
    /// # Panics
    /// If the job has been run.
    pub fn heap(mut self, bytes: u64) -> Self {
        self.settings().heap_bytes = bytes.min(MOST_HEAP_BYTES) / 16 * 16;
        self
    }

    /// Says that a buffer is working memory, which is never copied. It is zeros on other devices, after a
    /// resume, and whenever a device takes in [packed](Procedure::pack) tasks.
    ///
    /// # Panics
    /// If the job has been run, or this is not a whole buffer of the runtime.
    pub fn local<T>(mut self, buffer: Buffer<T>) -> Self {
        let offset = self.whole_buffer(buffer);
        offset.inspect(|offset| self.settings().local.push(*offset));
        self
    }

    /// Says that each device may change its own copy of a buffer, such as one of counters or of hints. The
    /// host reads the first device's, and checkpoints keep that. Say it again after a [resume](Runtime::resume).
    ///
    /// A write to any buffer that is neither this nor [`local`](Self::local) ends the sharing of tasks if it
    /// is on the first device, and fails the job if it is on another. Neither kind keeps a heap block alive.
    ///
    /// # Panics
    /// If this is not a whole buffer of the runtime.
    pub fn per_device<T>(mut self, buffer: Buffer<T>) -> Self {
        let offset = self.whole_buffer(buffer);
        self.course.driver.per_device.extend(offset);
        self
    }

    /// Its offset, unless it is [`Buffer::EMPTY`].
    fn whole_buffer<T>(&self, buffer: Buffer<T>) -> Option<u64> {
        let (extent, buffers) = (buffer.extent(), &self.course.driver.site.buffers);
        let is_whole = extent == Extent::EMPTY || buffers.array_of(extent) == Some(extent);
        assert!(is_whole, "only a whole buffer of this runtime can be local or per device");
        (extent != Extent::EMPTY).then(|| buffer.offset())
    }

    /// Saves this job in the runtime's [checkpoint](crate::Options::checkpoint), for [`Runtime::resume`].
    pub fn resumable(mut self) -> Self {
        self.course.is_resumable = true;
        self
    }

    /// Puts what `value` gives in each checkpoint, for [`Checkpoint::note`]. It is called between
    /// outputs, so it can keep what their handler has made of them. If the job is not
    /// [`resumable`](Self::resumable), its checkpoints hold the notes alone.
    pub fn note<T: Serialize>(mut self, name: &str, mut value: impl FnMut() -> T + 'r) -> Self {
        let encode = move || crate::checkpoint::encode(&value());
        self.course.books.notes.push((name.to_owned(), Box::new(encode)));
        self
    }

    /// Lowers the value that [`Task::best`](crate::Task::best) starts at.
    pub fn best(mut self, value: i64) -> Self {
        self.course.driver.best = self.course.driver.best.min(value);
        self
    }

    /// Ends each [`run`](Self::run) after `limit`, with [`End::TimeLimit`].
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.course.time_limit = Some(limit);
        self
    }

    /// Calls `handler` with each output while the job runs, instead of collecting them in
    /// [`Outcome::outputs`]. If it breaks, the job is cancelled and it is not called again.
    pub fn on_output(mut self, mut handler: impl FnMut(G::Output) -> ControlFlow<()> + 'r) -> Self {
        self.course.books.on_output = Some(Box::new(move |bytes| handler(pod_read_unaligned(bytes))));
        self
    }

    /// Says which fraction of the job is done, given the totals so far, for [`Progress::done`].
    pub fn estimate(mut self, fraction: impl Fn(&G::Totals) -> f64 + 'r) -> Self {
        self.course.books.estimate = Some(Box::new(move |bytes| fraction(&pod_read_unaligned(bytes))));
        self
    }

    /// A handle with which any thread adds tasks while the job runs. The job does not end until
    /// all its feeders are dropped.
    pub fn feeder(&mut self) -> Feeder<G> {
        let env = self.env();
        let sender = self.sender.get_or_insert_with(|| {
            let (sender, receiver) = mpsc::channel();
            self.course.driver.feeds.push(receiver);
            sender
        });
        Feeder { sender: sender.clone(), env, graph: PhantomData }
    }

    /// Runs until no task is left, or until the job is stopped. After a pause or a time limit,
    /// another call goes on from there.
    ///
    /// # Errors
    /// If a procedure panics, memory runs out, the device fails, or a stopped job's checkpoint cannot be
    /// written.
    ///
    /// # Panics
    /// If the job has both parts and other tasks.
    pub fn run(&mut self) -> Result<Outcome<G>> {
        self.sender = None;
        let end = self.course.run()?;
        let books = &mut self.course.books;
        Ok(Outcome {
            end,
            totals: pod_read_unaligned(&books.totals),
            outputs: std::mem::take(&mut books.outputs).iter().map(pod_read_unaligned).collect(),
            best: self.course.driver.best,
            stats: books.stats.clone(),
        })
    }

    /// The payloads of the tasks of `P` that wait in a paused job. A range counts once.
    ///
    /// # Errors
    /// If the device fails.
    pub fn pending<P: Procedure<Graph = G>>(&mut self) -> Result<Vec<P::Payload>>
    where
        G: Lists<P>,
    {
        self.course.driver.collect_parked()?;
        let (id, parcels) = (<G as Lists<P>>::ID, self.course.hold.reserve.parcels.iter());
        let packed =
            parcels.filter(|parcel| parcel.procedure == id).map(|parcel| summary::field(&parcel.slot, 0));
        Ok(self.course.driver.backlog.payloads(id).into_iter().chain(packed).collect())
    }

    /// Like [`pending`](Self::pending), with the indices that have not run. `P` has
    /// [`Kind::Range`](crate::Kind::Range).
    ///
    /// # Errors
    /// If the device fails.
    pub fn pending_ranges<P: Procedure<Graph = G>>(&mut self) -> Result<Vec<(P::Payload, Range<u64>)>>
    where
        G: Lists<P>,
    {
        () = Needs::<P>::RANGE;
        self.course.driver.collect_parked()?;
        Ok(self.course.driver.backlog.ranges(<G as Lists<P>>::ID))
    }
}
