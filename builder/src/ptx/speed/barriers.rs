//! Removes the teams' barrier from a kernel without teams, which never reaches it.
//!
//! That barrier has its number in a register, so `ptxas` reserves all 16 for each block. A multiprocessor
//! then holds at most four blocks at compute capability 9.0, and one at 12.0, however small they are.

use crate::ptx::module::Module;
use crate::ptx::required::bounds::Bounds;

pub fn drop_team_barriers(module: &mut Module, bounds: &Bounds) {
    if !bounds.has_teams() {
        module.bodies_mut().for_each(|function| function.retain_lines(|line| !line.contains("barrier.red")));
    }
}
