//! `swingletree queens`.

use std::fmt::Write;

use clap::{Args, value_parser};
use serde_json::json;
use swingletree_queens::{Problem, Size, Solution};

use crate::exit::Status;
use crate::invocation::Invocation;
use crate::options::Common;
use crate::session::{Answer, Session};

/// Count the ways to place N queens so that none attacks another
#[derive(Args)]
pub struct Queens {
    /// The side of the board, 1 to 32
    #[arg(value_name = "N", value_parser = size, allow_negative_numbers = true)]
    size: Size,

    /// Use no symmetry, and count the nodes of the search too
    #[arg(long)]
    plain: bool,

    /// Draw K solutions
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(..=1_000_000))]
    show: Option<u32>,

    #[command(flatten)]
    pub common: Common,
}

fn size(text: &str) -> anyhow::Result<Size> {
    Ok(Size::new(text.parse().map_err(|_| anyhow::anyhow!("a board has 1 to 32 rows"))?)?)
}

impl Queens {
    pub fn run(self, mut invocation: Invocation) -> anyhow::Result<Status> {
        let plan = || Ok(if self.plain { Problem::plain(self.size) } else { Problem::new(self.size) });
        let (mut session, problem) = Session::start("queens", &self.common, &mut invocation, plan)?;
        let shown = self
            .show
            .map(|most| swingletree_queens::solutions(&mut session.runtime, self.size, most as usize))
            .transpose()?;
        let count = match invocation.saved_job() {
            Some(checkpoint) => problem.resume(&mut session.runtime, checkpoint)?,
            None => problem.count(&mut session.runtime)?,
        };

        let at_least = if count.complete { "" } else { "at least " };
        let (mut text, mut result) = (String::new(), json!({ "solutions": count.solutions.to_string() }));
        if let Some(shown) = shown {
            shown.iter().try_for_each(|solution| writeln!(text, "{solution}"))?;
            result["boards"] = shown.iter().map(Solution::columns).collect();
        }
        writeln!(text, "solutions: {at_least}{}", count.solutions)?;
        if let Some(nodes) = count.nodes {
            writeln!(text, "nodes: {at_least}{nodes}")?;
            result["nodes"] = nodes.to_string().into();
        }
        session.finish(Answer { complete: count.complete, text, result })
    }
}
