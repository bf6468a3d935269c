//! Says where a run's time went, and what to try next.
//!
//! Set [`Options::profile`](swingletree::Options::profile), run any jobs, and [`save`] the result:
//!
//! ```
//! # use swingletree::{Options, Runtime};
//! # use swingletree_profile_known::{Fork, Mixed};
//! # let folder = tempfile::tempdir()?;
//! let mut options = Options::default();
//! options.profile = true;
//! let mut runtime = Runtime::with(options)?;
//! runtime.job::<Mixed>(()).spawn::<Fork>([6]).run()?;
//!
//! let summary = swingletree_profile::save(&runtime, "a small tree", &folder)?;
//! eprintln!("{summary}");
//! # assert_eq!(summary.tasks.0, runtime.stats().tasks);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compare;
mod error;
mod figures;
mod files;
mod findings;
mod layout;
mod measure;
mod page;
pub mod summary;
mod table;
mod terms;
mod timeline;
mod trace;
mod units;

pub use compare::Comparison;
pub use error::Error;
pub use files::{prepare_folder, save};
pub use summary::Summary;

/// The manual's examples, compiled.
#[cfg(doctest)]
#[doc = include_str!("../../docs/tuning.md")]
#[doc = include_str!("../../docs/profiling.md")]
struct Manual;
