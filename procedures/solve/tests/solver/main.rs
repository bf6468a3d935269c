//! The solver's tests, as one program.

mod brute_force;
mod edge;
mod gecode;
mod globals;
mod input;
mod register;
mod report;
mod search;
mod support;
mod workers;
