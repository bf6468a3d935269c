//! The subcommands that run jobs, and what the other ranks of a cluster do meanwhile.

use std::time::Instant;

use clap::Subcommand;
use swingletree::Cluster;

use crate::commands::{count, queens, roots, solve, uts};
use crate::exit::Status;
use crate::invocation::Invocation;
use crate::options::Common;
use crate::signals;

#[derive(Subcommand)]
pub enum Workload {
    Queens(queens::Queens),
    Uts(uts::Uts),
    Count(count::Count),
    Roots(roots::Roots),
    Solve(solve::Solve),
}

impl Workload {
    pub fn run(self, began: Instant) -> anyhow::Result<Status> {
        lead_or_serve(&self.common(), began, |cluster| self.run_as(Invocation::new(began, cluster)))
    }

    pub fn run_as(self, invocation: Invocation) -> anyhow::Result<Status> {
        match self {
            Self::Queens(command) => command.run(invocation),
            Self::Uts(command) => command.run(invocation),
            Self::Count(command) => command.run(invocation),
            Self::Roots(command) => command.run(invocation),
            Self::Solve(command) => command.run(invocation),
        }
    }

    pub fn common(&self) -> Common {
        match self {
            Self::Queens(queens::Queens { common, .. })
            | Self::Uts(uts::Uts { common, .. })
            | Self::Count(count::Count { common, .. })
            | Self::Roots(roots::Roots { common, .. }) => common.clone(),
            Self::Solve(command) => command.common(),
        }
    }

    pub fn replace_common(&mut self, new: Common) {
        match self {
            Self::Queens(queens::Queens { common, .. })
            | Self::Uts(uts::Uts { common, .. })
            | Self::Count(count::Count { common, .. })
            | Self::Roots(roots::Roots { common, .. }) => *common = new,
            Self::Solve(command) => command.replace_common(new),
        }
    }
}

/// Calls `lead`, unless this process is one of a cluster's other ranks.
pub fn lead_or_serve(
    common: &Common,
    began: Instant,
    lead: impl FnOnce(Option<Cluster>) -> anyhow::Result<Status>,
) -> anyhow::Result<Status> {
    match Cluster::join()? {
        Some(cluster) if cluster.rank() != 0 => {
            signals::leave_to_rank_0()?;
            let graphs = [
                swingletree_queens::graphs(),
                swingletree_uts::graphs(),
                swingletree_count::graphs(),
                swingletree_roots::graphs(),
                swingletree_solve::graphs(),
            ];
            // Rank 0 has the same options, and says what is wrong with them.
            cluster.serve(&common.runtime_options(began).unwrap_or_default(), &graphs.concat());
            Ok(Status::Complete)
        }
        cluster => lead(cluster),
    }
}
