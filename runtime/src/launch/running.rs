//! A kernel, from its launch to its end.

use std::time::{Duration, Instant};

use swingletree_device::abi::{Launch, cause};
use tracing::info_span;
use tracing::span::EnteredSpan;

use super::summary::Summary;
use crate::backend::Grid;
use crate::device::{DeviceContext, LaunchConfig};
use crate::error::Result;
use crate::options::Backend;
use crate::profile::NvtxRange;
use crate::state::{HostQueue, Records, read_chunks};

/// How long one poll waits for the launch to end.
const POLL_INTERVAL: Duration = Duration::from_micros(500);
const POLL_INTERVAL_WHEN_FED: Duration = Duration::from_micros(20);
/// The most, in a long launch on the CPU that has no outputs. There each poll takes a worker's core.
const POLL_INTERVAL_ON_CPU: Duration = Duration::from_millis(3);
/// Tasks fill a ring of fewer output slots while the host waits, so it does not wait soon after an output.
const AMPLE_SLOTS: u32 = 512;

/// What the host asks of a device. The kernel answers with `cause` bits, and the user sees an `End`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Command {
    Run,
    Pause,
    /// Pause, so that another device can have some of the tasks.
    Share,
    Cancel,
}

pub struct RunningLaunch {
    started: Instant,
    initial_chunks: u64,
    /// The feeders' tasks on their way to the inbox, if the launch began with feeders.
    fed: Option<HostQueue>,
    /// The tasks that it has evicted, whether the last poll brought some, and the bytes that waited on the host before.
    evicted: HostQueue,
    is_evicting: bool,
    overflow: u64,
    /// When outputs last arrived, and whether the last poll brought some.
    last_output: Option<Instant>,
    is_streaming: bool,
    span: (EnteredSpan, NvtxRange),
}

impl RunningLaunch {
    /// # Safety
    /// `launch` describes the context's memory, which is ready for it. That is neither copied to nor freed
    /// until [`poll`](Self::poll) has reported the end, or [`abort`](Self::abort) has returned.
    #[allow(unsafe_code)]
    pub unsafe fn start(
        context: &mut DeviceContext,
        config: &LaunchConfig,
        launch: Launch,
        env: &[u8],
        queue: &mut HostQueue,
    ) -> Result<Self> {
        let mut words = vec![0; env.len().div_ceil(16) + 1];
        bytemuck::cast_slice_mut(&mut words)[..env.len()].copy_from_slice(env);
        let grid = Grid {
            program: config.program,
            launch,
            layout: config.layout,
            env: words,
            blocks: config.blocks,
        };
        context.link().reset(config.link);
        let graph = config.program.graph_info.name;
        let span = (info_span!("run", graph).entered(), NvtxRange::push(format_args!("launch {graph}")));
        let started = Instant::now();
        // SAFETY: the caller's promise.
        unsafe { context.executor().launch(grid)? };
        let (initial_chunks, fed) =
            (launch.initial_chunks.into(), queue.is_fed().then(|| queue.split_off_feeds()));
        Ok(Self {
            started,
            initial_chunks,
            fed,
            evicted: HostQueue::new(config.program.graph_info),
            is_evicting: false,
            overflow: queue.ready_bytes(),
            last_output: None,
            is_streaming: false,
            span,
        })
    }

    /// Passes on the command and the feeders' tasks, and waits briefly. Returns the outputs that have
    /// arrived, or `None` once the kernel has ended. Unless the caller `takes_outputs`, tasks wait with theirs.
    pub fn poll(
        &mut self,
        context: &mut DeviceContext,
        config: &LaunchConfig,
        command: Command,
        takes_outputs: bool,
    ) -> Result<Option<Records>> {
        let is_wanted = context.executor().is_wanted();
        let is_overdue = context.launch_limit().is_some_and(|limit| self.started.elapsed() >= limit);
        let should_pause = (is_wanted || is_overdue) && !context.executor().is_fenced();
        let (timeout, link) = (self.timeout(context.backend(), config), context.link());
        // Only now, so that a slow handler of the last outputs holds the tasks back.
        if self.is_streaming {
            link.release_outputs();
        }
        link.request(match command {
            Command::Run if !should_pause => 0,
            Command::Run | Command::Pause => cause::PAUSED,
            Command::Share => cause::PAUSED | cause::STEAL_REQUEST,
            Command::Cancel => cause::CANCELLED,
        });
        if let Some(fed) = &mut self.fed {
            fed.receive_fed();
            let chunks = fed.take_chunks(&config.layout, u32::MAX, link.room(), 1);
            link.send(&chunks, !fed.is_fed() && fed.ready_count() == 0);
        }
        if context.executor().wait(timeout)? {
            return Ok(None);
        }
        self.is_evicting = context.link().receive_evicted(|chunk| self.evicted.add_log(chunk));
        if self.is_evicting {
            self.evicted.check_limit(self.overflow, context.host_limit())?;
        }
        // The runtime that wants the GPU may be the one that is to take the outputs.
        let outputs = if takes_outputs || is_wanted { context.link().receive() } else { Records::default() };
        self.is_streaming = !outputs.is_empty();
        self.last_output = self.is_streaming.then(Instant::now).or(self.last_output);
        Ok(Some(outputs))
    }

    fn timeout(&self, backend: Backend, config: &LaunchConfig) -> Duration {
        match self.last_output {
            _ if self.is_streaming || self.is_evicting => Duration::ZERO,
            Some(last) if config.link.slots < AMPLE_SLOTS && last.elapsed() < POLL_INTERVAL => Duration::ZERO,
            _ if self.fed.is_some() || self.evicted.ready_procedures() != 0 => POLL_INTERVAL_WHEN_FED,
            None if backend == Backend::Cpu => {
                (self.started.elapsed() / 16).clamp(POLL_INTERVAL, POLL_INTERVAL_ON_CPU)
            }
            _ => POLL_INTERVAL,
        }
    }

    /// The initial chunks that no worker has taken yet, and the feeders' tasks that are not sent yet.
    pub fn untaken(&self, summary: &Summary) -> (u64, u64) {
        (
            self.initial_chunks.saturating_sub(summary.initial_taken()),
            self.fed.as_ref().map_or(0, HostQueue::ready_count),
        )
    }

    /// After the kernel's end: its summary and its last outputs. Evicted tasks, and fed ones that it never took, go to `queue`.
    pub fn finish(
        mut self,
        context: &mut DeviceContext,
        config: &LaunchConfig,
        queue: &mut HostQueue,
    ) -> Result<(Summary, Records)> {
        context.link().receive_evicted(|chunk| self.evicted.add_log(chunk));
        drop(self.span);
        let _span = info_span!("download").entered();
        let summary = Summary::download(context, config)?;
        let (outputs, unclaimed) = context.link().finish(summary.emitted(), summary.inbox_claimed());
        for (_, tasks) in read_chunks(config.program.graph_info, &config.layout, &unclaimed) {
            queue.add(tasks);
        }
        self.fed.into_iter().chain([self.evicted]).for_each(|other| queue.merge(other));
        Ok((summary, outputs))
    }

    pub fn initial_chunks(&self) -> u64 {
        self.initial_chunks
    }

    /// Cancels the kernel, and waits for its end.
    pub fn abort(self, context: &mut DeviceContext) {
        context.link().request(cause::CANCELLED);
        while let Ok(false) = context.executor().wait(POLL_INTERVAL) {}
    }
}
