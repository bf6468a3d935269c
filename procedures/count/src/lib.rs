//! Exact model counting by dynamic programming over a tree decomposition.
//!
//! Data flows one way. [`Cnf`] reads a file. [`Plan::new`] simplifies and decomposes the formula, and splits
//! it where it is too wide. [`Plan::answer`] has an [`Evaluator`] fill the tables, with the code in
//! [`graph`], and puts the count together.
//!
//! ```
//! use swingletree_count::{Cnf, Options, Plan};
//!
//! let cnf = Cnf::read("p cnf 3 2\n1 2 0\n2 3 0\n".as_bytes())?;
//! let plan = Plan::new(&cnf, &Options::default())?;
//! assert_eq!(plan.estimate().width, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answer;
mod decompose;
mod formula;
pub mod graph;
mod input;
mod number;
mod plan;
mod prepare;
mod simplify;

pub use answer::{Answer, Cancellation, Count};
pub use input::{
    Cnf, Fault, InputError, Kind, MAX_BYTES, MAX_CLAUSES, MAX_VARIABLES, TreeDecomposition, Warning,
};
pub use plan::{Estimate, Evaluator, Plan, Tables};
pub use prepare::{Options, Reason, TooWide};
