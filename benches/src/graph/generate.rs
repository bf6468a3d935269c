//! Makes the graphs that are searched, on the device. Each edge follows from its number alone, so
//! one pass counts the degrees and a second fills the lists.

use bytemuck::{Pod, Zeroable};
use swingletree::{Buffer, Kind, Procedure, Task, graph};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Recipe {
    /// For each vertex, its degree so far, or where its next neighbour goes.
    pub cursors: Buffer<u32>,
    /// Empty while the degrees are counted.
    pub targets: Buffer<u32>,
    /// There are 2 to this power vertices. It is even.
    pub scale: u32,
    /// Not zero for a road network, and zero for R-MAT.
    pub is_road: u32,
}

/// SplitMix64's finaliser.
pub fn hash(value: u64) -> u64 {
    let value = value.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

impl Recipe {
    /// How many numbers may stand for an edge.
    pub fn candidates(&self) -> u64 {
        (if self.is_road != 0 { 2 } else { 8 }) << self.scale
    }

    /// A square grid with 70% of its edges: like a road map, it has a degree of 2.8 and a
    /// diameter of thousands.
    fn road(&self, number: u64) -> Option<(u32, u32)> {
        let (from, side) = ((number / 2) as u32, 1 << (self.scale / 2));
        let (to, inside) = if number.is_multiple_of(2) {
            (from + 1, (from + 1) % side != 0)
        } else {
            (from + side, from / side + 1 < side)
        };
        (inside && hash(number) % 10 < 7).then_some((from, to))
    }

    /// R-MAT with Graph500's probabilities, 0.57, 0.19, 0.19 and 0.05, and scrambled numbers.
    fn rmat(&self, number: u64) -> (u32, u32) {
        let (from, to) = (0..self.scale).fold((0u32, 0u32), |(from, to), bit| {
            let draw = hash(number << 5 | u64::from(bit)) as u32 % 100;
            (from << 1 | u32::from(draw >= 76), to << 1 | u32::from((57..76).contains(&draw) || draw >= 95))
        });
        let scramble = |vertex: u32| vertex.wrapping_mul(0x9e37_79b1) & ((1 << self.scale) - 1);
        (scramble(from), scramble(to))
    }
}

pub struct AddEdge;

impl Procedure for AddEdge {
    type Graph = Generate;
    type Payload = ();
    type Scratch = ();
    const KIND: Kind = Kind::Range;

    fn run((): (), task: &impl Task<Self>) {
        let recipe = task.env();
        let edge =
            if recipe.is_road != 0 { recipe.road(task.index()) } else { Some(recipe.rmat(task.index())) };
        let Some((one, other)) = edge else { return };
        for (from, to) in [(one, other), (other, one)] {
            let place = task.cells(recipe.cursors).fetch_add(from as usize, 1);
            if !recipe.targets.is_empty() {
                task.cells(recipe.targets).set(place as usize, to);
            }
        }
    }
}

graph! { pub Generate { env: Recipe, procedures: [AddEdge] } }
