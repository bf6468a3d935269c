//! Exact model counting by dynamic programming over a tree decomposition.
//!
//! Data flows one way. [`Cnf`] reads a file. [`Plan::new`] simplifies and decomposes the formula, and splits
//! it where it is too wide. [`Plan::count`] fills the tables on a runtime, and puts the count together.
//!
//! ```
//! use swingletree::{Backend, Runtime};
//! use swingletree_count::{Cnf, Options, Plan};
//!
//! let mut runtime = Runtime::with(swingletree::Options::on(Backend::Cpu))?;
//! let cnf = Cnf::read("p cnf 3 2\n1 2 0\n2 3 0\n".as_bytes())?;
//! let plan = Plan::new(&cnf, &Options::on(runtime.backend(), runtime.memory_limit()))?;
//! let answer = plan.count(&mut runtime)?.expect("nothing stops this runtime");
//! assert_eq!((plan.estimate().width, answer.count.to_string()), (1, "5".to_owned()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each module may use only those above it:
//
// | `graph`, `pods`, `kind`, `number`, `formula` | the procedures, and plain data |
// | `input` | reading files |
// | `simplify`, `decompose`, `compile`, `prepare` | from a formula to the tables' layout |
// | `answer`, `run` | filling the tables |
// | `plan` | the whole count |
mod answer;
mod compile;
mod decompose;
mod formula;
mod graph;
mod input;
mod kind;
mod number;
mod plan;
mod pods;
mod prepare;
mod run;
mod simplify;

pub use answer::{Answer, Cancellation};
pub use compile::Estimate;
pub use graph::ExtFloat;
pub use input::{
    Cnf, Fault, InputError, MAX_BYTES, MAX_CLAUSES, MAX_VARIABLES, Strictness, TreeDecomposition, Warning,
    decompressed,
};
pub use kind::Kind;
pub use number::Count;
pub use plan::Plan;
pub use prepare::{Options, Reason, TooWide, Unplanned};

/// The graphs that this crate runs, for [`Cluster::serve`](swingletree::Cluster::serve).
pub fn graphs() -> Vec<swingletree::AnyGraph> {
    vec![
        swingletree::AnyGraph::of::<graph::FloatTables>(),
        swingletree::AnyGraph::of::<graph::ResidueTables>(),
    ]
}

/// The layout of the graph for floats; that for residues is the same. See [`swingletree::describe`].
///
/// # Errors
/// If it does not fit GPUs of that compute capability.
pub fn describe(capability: u32) -> swingletree::Result<swingletree::Description> {
    swingletree::describe::<graph::FloatTables>(capability)
}
