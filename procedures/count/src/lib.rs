//! Exact model counting: dynamic programming over a tree decomposition, and search where that is too wide.
//!
//! Data flows one way. [`Cnf`] reads a file. [`Plan::new`] simplifies and decomposes the formula.
//! [`Plan::count`] fills the tables on a runtime, searches the components that are too wide for them, and puts
//! the count together.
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
// | `input` | the reader |
// | `sat`, `simplify` | the SAT solvers, and the preprocessor |
// | `decompose`, `compile` | the decomposer, and from its trees to tables |
// | `search` | the search |
// | `program`, `prepare` | which component gets tables, and which a search |
// | `answer`, `run` | filling the tables, and supervising the searches |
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
mod program;
mod run;
mod sat;
mod search;
mod simplify;

pub use answer::Answer;
pub use graph::ExtFloat;
pub use input::{
    Cnf, Fault, InputError, MAX_BYTES, MAX_CLAUSES, MAX_VARIABLES, Strictness, TreeDecomposition, Warning,
    decompressed,
};
pub use kind::Kind;
pub use number::{Count, Fraction};
pub use plan::Plan;
pub use prepare::{Options, Unplanned};
pub use program::Estimate;
pub use search::Progress;

/// The graphs that this crate runs, for [`Cluster::serve`](swingletree::Cluster::serve).
pub fn graphs() -> Vec<swingletree::AnyGraph> {
    vec![
        swingletree::AnyGraph::of::<graph::FloatTables>(),
        swingletree::AnyGraph::of::<graph::ResidueTables>(),
        swingletree::AnyGraph::of::<graph::search::Search>(),
    ]
}

/// The layout of the graph for floats; that for residues is the same. See [`swingletree::describe`].
///
/// # Errors
/// If it does not fit GPUs of that compute capability.
pub fn describe(capability: u32) -> swingletree::Result<swingletree::Description> {
    swingletree::describe::<graph::FloatTables>(capability)
}
