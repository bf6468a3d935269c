//! `swingletree compare`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use swingletree_profile::{Comparison, Summary};

use crate::exit::{Status, bad_input};

/// Set two profiles side by side
#[derive(Args)]
pub struct Compare {
    /// A folder that --profile wrote
    #[arg(value_name = "DIR")]
    before: PathBuf,

    /// Another
    #[arg(value_name = "DIR")]
    after: PathBuf,
}

impl Compare {
    pub fn run(self) -> anyhow::Result<Status> {
        let [before, after] =
            [self.before, self.after].map(|folder| Summary::load(folder).map_err(bad_input));
        writeln!(io::stdout(), "{}", Comparison(&before?, &after?))?;
        Ok(Status::Complete)
    }
}
