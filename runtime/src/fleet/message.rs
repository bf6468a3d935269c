//! What devices tell each other. Device 0 is the *lead*, and the others are its *followers*.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::balance::Signal;
use crate::job::{Cargo, Outputs, Sample, Setup};
use crate::profile::Contribution;
use crate::{AnyGraph, DeviceStats, End, Error, Stats};

#[derive(Serialize, Deserialize)]
pub struct Envelope {
    pub from: u32,
    pub to: u32,
    /// A round lasts from a [`Message::Begin`] until all work is back with the lead, or done.
    pub round: u64,
    pub message: Message,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    // From the lead.
    Begin {
        setup: Arc<Setup>,
        best: i64,
        per_device: Vec<u64>,
        /// Another process looks the graph up instead.
        #[serde(skip)]
        graph: Option<AnyGraph>,
    },
    /// One batch of outputs has been handled.
    Heard,
    /// The round is over. Waiting tasks are sent back if they are to be kept.
    Halt {
        keep: bool,
    },
    Dismiss,

    // To the lead.
    /// Once, when the device has started.
    Hello(Result<DeviceStats, Failure>),
    Ready {
        weight: u32,
    },
    Outputs(Outputs),
    Sample(Sample),
    Finished(Finished),
    /// A follower's last word in a round, whether it was halted or stopped by itself.
    Report(Box<Report>),
    /// A gift that arrived after its taker had reported.
    Stray(Cargo),
    /// A follower's thread has panicked.
    Lost,

    // Between any two.
    Signal(Signal),
    Gift(Cargo),
    Best(i64),
}

/// A part that has run to its end.
#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub part: u32,
    pub totals: Vec<u8>,
    pub outputs: Outputs,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    /// What stopped the follower, unless the lead did.
    pub stop: Option<Result<End, Failure>>,
    pub cargo: Cargo,
    pub totals: Option<Vec<u8>>,
    pub best: Option<i64>,
    pub stats: Stats,
    pub gifts: Gifts,
    pub profile: Option<Contribution>,
}

/// The lead knows that no gift is on its way when these add up.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Gifts {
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
