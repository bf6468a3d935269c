//! Donations, phases and termination.

use swingletree_device::abi::cause;

use crate::workers::{Scenario, Task};

fn initial() -> Task {
    Task::default()
}

fn child_of(parent: u32) -> Task {
    Task { parent, ..initial() }
}

fn two_workers(tasks: impl Into<Vec<Task>>) -> Scenario {
    Scenario { tasks: tasks.into(), workers: 2, apart: false, interrupts: false, preemptions: 3 }
}

#[test]
fn the_last_worker_out_ends_the_launch() {
    two_workers([initial(), initial()]).check();
}

#[test]
fn a_task_is_handed_over_and_back() {
    two_workers([initial(), child_of(1), child_of(2)]).check();
}

#[test]
fn a_mailbox_is_used_again() {
    two_workers([initial(), child_of(1), child_of(1)]).check();
}

#[test]
fn two_donors_want_one_receiver() {
    Scenario { workers: 3, preemptions: 1, ..two_workers([initial(), initial(), child_of(1), child_of(2)]) }
        .check();
}

#[test]
fn a_worker_withdraws_while_it_is_claimed() {
    Scenario { interrupts: true, ..two_workers([initial(), child_of(1)]) }.check();
}

#[test]
fn a_busy_worker_asks_for_more() {
    two_workers([Task { is_underfilled: true, ..initial() }, initial(), child_of(2)]).check();
}

#[test]
fn a_pause_loses_no_donation() {
    two_workers([Task { pauses: cause::PAUSED, ..initial() }, child_of(1)]).check();
}

#[test]
fn a_phase_ends_while_another_worker_holds_its_successors() {
    two_workers([initial(), Task { phase: 1, ..initial() }]).check();
}

#[test]
fn a_holder_is_given_work_as_the_phase_changes() {
    let later = Task { phase: 1, ..initial() };
    two_workers([later, later, Task { phase: 1, ..child_of(1) }]).check();
}

#[test]
fn a_holder_is_given_work_within_its_phase() {
    two_workers([Task { phase: 1, ..initial() }, initial(), child_of(2)]).check();
}

#[test]
fn a_holder_sleeps_through_no_phase() {
    two_workers([Task { phase: 2, ..initial() }, initial(), Task { phase: 1, ..child_of(2) }]).check();
}

#[test]
fn a_task_is_handed_to_another_shard_and_back() {
    Scenario { apart: true, ..two_workers([initial(), child_of(1), child_of(2)]) }.check();
}

#[test]
fn a_holder_at_another_shard_sleeps_through_no_phase() {
    let tasks = [Task { phase: 2, ..initial() }, initial(), Task { phase: 1, ..child_of(2) }];
    Scenario { apart: true, ..two_workers(tasks) }.check();
}

#[test]
fn a_cause_that_comes_with_a_known_one_reaches_every_shard() {
    let tasks =
        [cause::PAUSED, cause::PAUSED | cause::STEAL_REQUEST].map(|pauses| Task { pauses, ..initial() });
    Scenario { apart: true, ..two_workers(tasks) }.check();
}
