//! What devices tell each other.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::balance::Signal;
use crate::any_graph::AnyGraph;
use crate::error::Error;
use crate::launch::Sample;
use crate::outcome::{DeviceStats, End, Stats};
use crate::profile::Contribution;
use crate::state::{JobImage, Records, TaskSet};

#[derive(Serialize, Deserialize)]
pub struct Envelope {
    pub from: u32,
    pub to: u32,
    pub round: u64,
    pub message: Message,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    // From the lead.
    Begin {
        /// It has no tasks.
        image: Box<JobImage>,
        /// The one setting that a serialised image lacks.
        per_device: Vec<u64>,
        /// Another process looks the graph up instead.
        #[serde(skip)]
        graph: Option<AnyGraph>,
    },
    /// One [`Outputs`](Self::Outputs) has been handled.
    OutputsTaken,
    /// The round is over. Waiting tasks are sent back if they are to be kept.
    Halt {
        keep: bool,
    },
    Shutdown,

    // To the lead.
    Started(Result<DeviceStats, Failure>),
    /// The follower has the job, and wants tasks in proportion to its `weight`.
    Ready {
        weight: u32,
    },
    Outputs(Records),
    Sample(Sample),
    FinishedPart(FinishedPart),
    /// A follower's last word in a round, whether it was halted or stopped by itself.
    Report(Box<Report>),
    Panicked,

    // Between any two.
    Signal(Signal),
    /// Tasks for an idle device. One that has reported already passes them on to the lead.
    Donation(TaskSet),
    Best(i64),
}

#[derive(Serialize, Deserialize)]
pub struct FinishedPart {
    pub number: u32,
    pub totals: Vec<u8>,
    pub outputs: Records,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    /// What stopped the follower, unless the lead did.
    pub end: Option<Result<End, Failure>>,
    pub tasks: TaskSet,
    pub totals: Option<Vec<u8>>,
    pub best: Option<i64>,
    pub stats: Stats,
    pub donations: Donations,
    pub profile: Option<Contribution>,
}

/// The lead knows that no donation is on its way when these add up.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Donations {
    pub sent: u64,
    pub received: u64,
}

/// An error on a device. It reaches another process as text.
pub struct Failure {
    pub device: u32,
    pub error: Error,
}

impl Serialize for Failure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.device, self.error.to_string()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Failure {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (rank, reason) = Deserialize::deserialize(deserializer)?;
        Ok(Self { device: rank, error: Error::Rank { rank, reason } })
    }
}
