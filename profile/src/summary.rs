//! What `summary.json` holds. Shares are fractions from 0 to 1. On the CPU a warp is a thread of one lane.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::thread::available_parallelism;

use serde::{Deserialize, Serialize};
use swingletree::{Backend, Runtime};

use crate::error::Error;
pub use crate::figures::*;
use crate::findings::{self, Run};
use crate::terms::Terms;
use crate::units::{duration, percent, plain, share, tasks};
use crate::{layout, measure};

/// The version of `summary.json`. It rises when a field goes or changes its meaning. In format 1, `lanes` was what
/// `filled` is now.
pub const FORMAT: u32 = 2;

pub(crate) const FILE_NAME: &str = "summary.json";
pub(crate) const MOST_BYTES: u64 = 16 << 20;

/// The figures of a profile. It prints as a short table, and then the findings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// [`FORMAT`], or that of the release that stored it.
    pub format: u32,
    /// What was run.
    pub title: String,
    /// `cuda`, `cpu` or `sim`.
    pub backend: String,
    /// What ran it.
    pub devices: Vec<Device>,
    /// Whether times within launches are the simulator's, and say nothing of a real device.
    pub virtual_time: bool,
    /// The tasks that ran.
    pub tasks: Count,
    /// How long it took.
    pub seconds: Seconds,
    /// Over all launches.
    pub occupancy: Occupancy,
    /// What the scheduler did.
    pub scheduler: Scheduler,
    /// Of all graphs.
    pub procedures: Vec<Procedure>,
    /// In the order in which they first ran.
    pub graphs: Vec<Graph>,
    /// The costliest first.
    pub findings: Vec<Finding>,
}

impl Summary {
    /// The figures of all of `runtime`'s jobs so far, under a `title` such as the command line.
    ///
    /// # Errors
    /// If the runtime records no profile.
    pub fn of(runtime: &Runtime, title: &str) -> Result<Self, Error> {
        let (profile, stats) = (runtime.profile().ok_or(Error::NotProfiled)?, runtime.stats());
        let (backend, procedures) = (runtime.backend(), measure::procedures(profile, runtime.backend()));
        let (seconds, scheduler) =
            (measure::seconds(profile, stats), measure::scheduler(profile, stats, &procedures));
        let graphs: Vec<_> = profile.graphs.iter().map(layout::describe).collect();
        let findings = findings::find(&Run {
            backend,
            cores: available_parallelism().map_or(usize::MAX, usize::from),
            profile,
            seconds: &seconds,
            scheduler: &scheduler,
            procedures: &procedures,
            graphs: &graphs,
        });
        Ok(Self {
            format: FORMAT,
            title: title.to_owned(),
            backend: backend.to_string(),
            devices: measure::devices(profile, runtime.devices()),
            virtual_time: backend == Backend::Sim,
            tasks: Count(procedures.iter().map(|procedure| procedure.tasks.0).sum()),
            occupancy: measure::occupancy(profile, &procedures),
            seconds,
            scheduler,
            procedures,
            graphs,
            findings,
        })
    }

    /// Reads the summary in a profile's folder, or the file itself.
    ///
    /// # Errors
    /// If it is not there, is no summary, or has a later format.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }

        let path =
            if path.as_ref().is_dir() { path.as_ref().join(FILE_NAME) } else { path.as_ref().to_owned() };
        let mut bytes = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|reason| Error::Read { path: path.clone(), reason })?;
        let malformed =
            |reason: &dyn ToString| Error::Malformed { path: path.clone(), reason: reason.to_string() };
        if bytes.len() as u64 > MOST_BYTES {
            return Err(malformed(&"it has more than 16 MiB"));
        }
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let found = serde_json::from_slice::<Version>(json).map_err(|error| malformed(&error))?.format;
        if !(1..=FORMAT.into()).contains(&found) {
            return Err(Error::Format { path, found, latest: FORMAT });
        }
        let mut summary: Self = serde_json::from_slice(json).map_err(|error| malformed(&error))?;
        if found == 1 {
            summary.occupancy.filled = summary.occupancy.lanes;
            summary.procedures.iter_mut().for_each(|procedure| procedure.filled = procedure.lanes);
        }
        Ok(summary)
    }

    /// The share of the workers' time, while they were not idle, that went to the tasks' own code.
    /// `None` where [`Scheduler::in_procedures`] is.
    pub fn own_code(&self) -> Option<f64> {
        let Scheduler { procedures, idle, in_procedures, .. } = self.scheduler;
        Some(share(procedures - in_procedures?, 1.0 - idle))
    }

    pub(crate) fn heading(&self) -> String {
        let devices: Vec<_> = self.devices.iter().map(|device| device.name.as_str()).collect();
        let (tasks, time) = (tasks(self.tasks.0), duration(self.seconds.kernel));
        let clock = if self.virtual_time { " of virtual time" } else { "" };
        plain(&format!("{tasks} in {time}{clock} on {} ({})", self.backend, devices.join(", ")))
    }

    /// What stands in place of the findings if there are none.
    pub(crate) fn verdict(&self) -> String {
        let (workers, busy) = (self.terms().workers, percent(self.occupancy.busy));
        match self.own_code() {
            _ if self.tasks.0 == 0 => "No task ran.".to_owned(),
            Some(own) => format!(
                "No single loss stands out. The tasks' own code takes {} of the time in which {workers} are not idle.",
                percent(own)
            ),
            None => format!(
                "No single loss stands out. The {workers} are in procedures for {busy} of their time."
            ),
        }
    }

    /// A procedure's name, with its graph's where there are several.
    pub(crate) fn label(&self, procedure: &Procedure) -> String {
        let Procedure { name, graph, .. } = procedure;
        if self.graphs.len() > 1 { format!("{graph}::{name}") } else { name.clone() }
    }

    pub(crate) fn terms(&self) -> Terms {
        Terms::of(&self.backend)
    }

    /// The procedures that ran, the costliest first.
    pub(crate) fn by_time(&self) -> Vec<&Procedure> {
        let mut ran: Vec<_> = self.procedures.iter().filter(|procedure| procedure.tasks.0 != 0).collect();
        ran.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        ran
    }
}
