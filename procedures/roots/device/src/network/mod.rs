//! The search of systems with more than a few variables, where the lanes of a task share one box.
//!
//! The equations form one [`Network`], in which each subexpression occurs once and has a range of its own.
//! `prune` trims a box in four ways:
//!
//! | module | method |
//! |---|---|
//! | `propagation` | forward-backward contraction of the nodes whose neighbours have changed |
//! | `newton` | a Hansen–Sengupta step on the sparse Jacobian, which alone can prove a root |
//! | `relaxation` | bounds of each variable over a linear enclosure of the equations, by `simplex` |
//! | `shaving` | propagation on slices of a side (3BCID), for as many variables as pays (ACID) |
//!
//! The `tableau` and the simplex method work in plain floating point, and only propose weights for the
//! equations. `combination` adds the equations up with those in interval arithmetic, which is sound for any weights.

mod branching;
mod combination;
mod envelope;
mod function;
mod layout;
mod newton;
mod node;
mod polynomial;
mod propagation;
mod prune;
mod relaxation;
mod shaving;
mod simplex;
mod space;
mod span;
mod tableau;
mod tables;

pub use self::envelope::Slopes;
pub use self::layout::Layout;
pub use self::newton::prove;
pub use self::node::{Node, NodeKind};
pub use self::polynomial::Polynomial;
pub use self::propagation::{mark_all, propagate, propagate_forward};
pub use self::prune::{Effort, Pruned, prune};
pub use self::relaxation::relax;
pub use self::shaving::shave;
pub use self::space::Space;
pub use self::span::Span;
pub use self::tables::{Network, Shape};
