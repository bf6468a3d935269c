//! The protocol for hand-over, phases and ending, under every order that the memory model allows.

mod atomics;
mod model;

use swingletree_device::abi::cause;

use crate::model::{Scenario, Task};

fn seed() -> Task {
    Task::default()
}

fn child_of(parent: u32) -> Task {
    Task { parent, ..seed() }
}

fn two_workers(tasks: impl Into<Vec<Task>>) -> Scenario {
    Scenario { tasks: tasks.into(), workers: 2, apart: false, interrupts: false, preemptions: 3 }
}

#[test]
fn the_last_worker_out_ends_the_launch() {
    two_workers([seed(), seed()]).check();
}

#[test]
fn a_task_is_handed_over_and_back() {
    two_workers([seed(), child_of(1), child_of(2)]).check();
}

#[test]
fn a_mailbox_is_used_again() {
    two_workers([seed(), child_of(1), child_of(1)]).check();
}

#[test]
fn two_givers_want_one_taker() {
    Scenario { workers: 3, preemptions: 1, ..two_workers([seed(), seed(), child_of(1), child_of(2)]) }
        .check();
}

#[test]
fn a_worker_withdraws_while_it_is_claimed() {
    Scenario { interrupts: true, ..two_workers([seed(), child_of(1)]) }.check();
}

#[test]
fn a_busy_worker_asks_for_more() {
    two_workers([Task { hungry: true, ..seed() }, seed(), child_of(2)]).check();
}

#[test]
fn a_pause_loses_no_gift() {
    two_workers([Task { pauses: cause::PAUSED, ..seed() }, child_of(1)]).check();
}

#[test]
fn a_phase_ends_while_another_worker_holds_its_successors() {
    two_workers([seed(), Task { phase: 1, ..seed() }]).check();
}

#[test]
fn a_holder_is_given_work_as_the_phase_changes() {
    let later = Task { phase: 1, ..seed() };
    two_workers([later, later, Task { phase: 1, ..child_of(1) }]).check();
}

#[test]
fn a_holder_is_given_work_within_its_phase() {
    two_workers([Task { phase: 1, ..seed() }, seed(), child_of(2)]).check();
}

#[test]
fn a_holder_sleeps_through_no_phase() {
    two_workers([Task { phase: 2, ..seed() }, seed(), Task { phase: 1, ..child_of(2) }]).check();
}

#[test]
fn a_task_is_handed_to_another_station_and_back() {
    Scenario { apart: true, ..two_workers([seed(), child_of(1), child_of(2)]) }.check();
}

#[test]
fn a_holder_at_another_station_sleeps_through_no_phase() {
    let tasks = [Task { phase: 2, ..seed() }, seed(), Task { phase: 1, ..child_of(2) }];
    Scenario { apart: true, ..two_workers(tasks) }.check();
}

#[test]
fn a_cause_that_comes_with_a_known_one_reaches_every_station() {
    let tasks = [cause::PAUSED, cause::PAUSED | cause::WANTED].map(|pauses| Task { pauses, ..seed() });
    Scenario { apart: true, ..two_workers(tasks) }.check();
}
