//! `swingletree uts`.

use clap::{ArgGroup, Args};
use serde_json::json;
use swingletree_uts::Tree;

use crate::exit::{Status, bad_input};
use crate::invocation::Invocation;
use crate::options::Common;
use crate::session::{Answer, Session};

/// Count the nodes of an Unbalanced Tree Search tree
#[derive(Args)]
#[command(group(ArgGroup::new("tree").required(true)))]
pub struct Uts {
    /// T1, T1L, T1XL, T3, T3L or T3XXL
    #[arg(group = "tree", conflicts_with = "root_seed")]
    name: Option<Tree>,

    /// A tree whose nodes above depth D have B children on average
    #[arg(long, group = "tree", num_args = 2, value_names = ["B", "D"])]
    geometric: Vec<String>,

    /// A tree whose root has B children, and any other node M with probability Q
    #[arg(long, group = "tree", num_args = 3, value_names = ["B", "Q", "M"])]
    binomial: Vec<String>,

    /// The seed of a tree that is given by its parameters
    #[arg(long, value_name = "N", default_value_t = 0)]
    root_seed: u32,

    #[command(flatten)]
    pub common: Common,
}

fn parameter<T: std::str::FromStr>(name: &str, kind: &str, text: &str) -> anyhow::Result<T> {
    text.parse().map_err(|_| bad_input(format_args!("{name} must be {kind}, not `{text}`")))
}

impl Uts {
    fn tree(&self) -> anyhow::Result<Tree> {
        let (whole, real) = (
            |name, text| parameter::<u32>(name, "a whole number", text),
            |name, text| parameter::<f64>(name, "a number", text),
        );
        match (self.name, &self.geometric[..], &self.binomial[..]) {
            (Some(tree), ..) => Ok(tree),
            (_, [b, d], _) => {
                Tree::geometric(real("B", b)?, whole("D", d)?, self.root_seed).map_err(bad_input)
            }
            (_, _, [b, q, m]) => {
                Tree::binomial(whole("B", b)?, real("Q", q)?, whole("M", m)?, self.root_seed)
                    .map_err(bad_input)
            }
            _ => Err(bad_input("give one tree")),
        }
    }

    pub fn run(self, mut invocation: Invocation) -> anyhow::Result<Status> {
        let (mut session, tree) = Session::start("uts", &self.common, &mut invocation, || self.tree())?;
        let count = match invocation.saved_job() {
            Some(checkpoint) => swingletree_uts::resume(&mut session.runtime, &tree, checkpoint)?,
            None => swingletree_uts::count(&mut session.runtime, &tree)?,
        };
        let (nodes, leaves, depth, at_least) =
            (count.nodes, count.leaves, count.depth, if count.complete { "" } else { "at least " });
        session.finish(Answer {
            complete: count.complete,
            text: format!("nodes: {at_least}{nodes}\nleaves: {at_least}{leaves}\ndepth: {at_least}{depth}\n"),
            result: json!({ "nodes": nodes.to_string(), "leaves": leaves.to_string(), "depth": depth.to_string() }),
        })
    }
}
