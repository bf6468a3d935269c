//! `swingletree resume`.

use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, Parser};
use swingletree::Checkpoint;

use crate::exit::Status;
use crate::invocation::Invocation;
use crate::options::Common;
use crate::workload::lead_or_serve;
use crate::{Arguments, Command};

/// Go on with a run that --checkpoint has saved, on any back end and any devices
#[derive(Args)]
pub struct Resume {
    /// The checkpoint. Later ones replace it, unless --checkpoint names another file
    file: PathBuf,

    #[command(flatten)]
    common: Common,
}

impl Resume {
    pub fn run(self, began: Instant) -> anyhow::Result<Status> {
        let Self { file, mut common } = self;
        common.checkpoint.get_or_insert_with(|| file.clone());
        lead_or_serve(&common.clone(), began, |cluster| {
            let checkpoint = Checkpoint::read(&file)?;
            let refusal = checkpoint.refuse("its command is not one that this release knows");
            let invocation = Invocation::resumed(began, cluster, checkpoint)?;
            let Ok(Arguments { command: Command::Workload(mut workload), .. }) =
                Arguments::try_parse_from(&invocation.arguments)
            else {
                return Err(refusal.into());
            };
            common.checkpoint_every = common.checkpoint_every.or(workload.common().checkpoint_every);
            workload.replace_common(common);
            workload.run_as(invocation)
        })
    }
}
