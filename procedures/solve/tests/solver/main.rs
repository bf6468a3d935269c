//! The solver's tests, as one program.

mod brute_force;
mod edge;
mod gecode;
mod globals;
mod input;
mod large;
mod local_search;
mod long;
mod portfolio;
mod register;
mod report;
mod root;
mod search;
mod support;
mod workers;
