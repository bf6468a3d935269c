//! Nodes that are too large to scan or to copy at every step.

use swingletree::{Backend, Runtime};
use swingletree_solve::Placement;

use crate::support::random::listed;
use crate::support::{plan, runtime, solutions};

/// Each `x` is at most the next, so a solution is a place where they step from 0 to 1. Only every `spacing`-th is
/// searched. It is tied to those up to the next one, which gives the node many variables and propagators.
fn steps(len: usize, spacing: usize) -> String {
    let mut text: String = (0..len * spacing).map(|at| format!("var 0..1: x{at} :: output_var;")).collect();
    for at in (0..len).map(|step| step * spacing) {
        for other in at + 1..at + spacing {
            text += &format!(
                "constraint int_lin_le([2, -3], [x{at}, x{other}], 0); constraint int_le(x{other}, x{at});"
            );
        }
        if at > 0 {
            text += &format!("constraint int_le(x{}, x{at});", at - spacing);
        }
    }
    let searched = listed((0..len).map(|step| format!("x{}", step * spacing)));
    text + &format!("solve :: int_search([{searched}], first_fail, indomain_min, complete) satisfy;")
}

fn lists_each_step(mut runtime: Runtime, len: usize, spacing: usize, placements: &[Placement]) {
    let plan = plan(&steps(len, spacing));
    let step =
        |zeros: usize| (0..len * spacing).map(|at| i64::from(at >= zeros * spacing)).collect::<Vec<_>>();
    let expected: Vec<_> = (0..=len).rev().map(step).collect();
    for &placement in placements {
        let (found, statistics) = solutions(&mut runtime, &plan, placement);
        assert!(found == expected, "{placement:?}: {} solutions", found.len());
        assert_eq!((statistics.nodes, statistics.failures), (2 * len as u64 + 1, 0));
    }
}

/// The descent is long enough for snapshots to be left out, and the node large enough for a summary.
#[test]
fn a_large_node_loses_no_event_and_no_branch() {
    for threads in [1, 3] {
        lists_each_step(
            runtime(Backend::Cpu, |options| options.threads = Some(threads)),
            150,
            64,
            &[Placement::Global],
        );
    }
}

#[test]
fn a_team_shares_the_summary_in_the_simulator() {
    let simulator =
        runtime(Backend::Sim, |options| (options.blocks, options.block_threads) = (Some(1), Some(128)));
    lists_each_step(simulator, 3, 3000, &[Placement::Global]);
}

/// The phase has several blocks.
#[test]
fn a_long_phase_is_searched_to_its_end() {
    lists_each_step(
        runtime(Backend::Cpu, |options| options.threads = Some(1)),
        1100,
        1,
        &[Placement::Warp, Placement::Team],
    );
}

#[test]
#[ignore = "needs a GPU"]
fn large_nodes_on_cuda() {
    lists_each_step(runtime(Backend::Cuda, |_| {}), 150, 64, &[Placement::Team, Placement::Global]);
    lists_each_step(runtime(Backend::Cuda, |_| {}), 1100, 1, &[Placement::Warp, Placement::Team]);
}
