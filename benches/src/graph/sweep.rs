//! The family of equations that NVIDIA's interval sample solves.

use bytemuck::{Pod, Zeroable};
use swingletree_roots_device::{Interval, Number, System, search_graph};

/// (x − 1)² = t x
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Quadratic;

impl System for Quadratic {
    #[inline(always)]
    fn equation<N: Number>(&self, _: usize, x: impl Fn(usize) -> N, t: Interval) -> N {
        (x(0) - 1.0).powi(2) - x(0) * t
    }
}

search_graph! { pub Quadratics { system: Quadratic, variables: 1 } }
