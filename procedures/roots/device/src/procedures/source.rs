//! Where a task gets its equations: from a tape, or from code in the kernel.

use core::marker::PhantomData;

use bytemuck::Pod;
use swingletree_device::{Cells, Graph, Procedure, Task};

use super::env::Env;
use crate::scratch::{Register, Scratch};
use crate::{Evaluator, Interpreter, Interval, Native, System, Tape};

/// A way to evaluate the equations of a job.
pub trait Source {
    fn evaluator<'a, P: Procedure<Graph: Graph<Env = Env>>>(
        task: &'a impl Task<P>,
        registers: Cells<'a, Register>,
        variables: usize,
        parameter: Interval,
    ) -> impl Evaluator;
}

/// Equations that were read from text.
pub struct Text;

impl Source for Text {
    #[inline(always)]
    fn evaluator<'a, P: Procedure<Graph: Graph<Env = Env>>>(
        task: &'a impl Task<P>,
        registers: Cells<'a, Register>,
        variables: usize,
        parameter: Interval,
    ) -> impl Evaluator {
        let code = &task.env().code;
        let tape = Tape {
            variables,
            instructions: task.read(code.instructions),
            starts: task.read(code.starts),
            constants: task.read(code.constants),
            registers: code.registers as usize,
        };
        Interpreter::new(tape, Scratch::new(registers), parameter)
    }
}

/// The system `S` of `N` variables, compiled into the kernel.
pub struct Rust<S, const N: usize>(PhantomData<S>);

impl<S: System + Pod, const N: usize> Source for Rust<S, N> {
    #[inline(always)]
    fn evaluator<'a, P: Procedure<Graph: Graph<Env = Env>>>(
        task: &'a impl Task<P>,
        _: Cells<'a, Register>,
        _: usize,
        parameter: Interval,
    ) -> impl Evaluator {
        const { assert!(align_of::<S>() <= 8, "a system's alignment is at most 8") };
        let words = if size_of::<S>() == 0 { &[] } else { task.read(task.env().code.system) };
        Native::<S, N>::new(bytemuck::from_bytes(&bytemuck::cast_slice(words)[..size_of::<S>()]), parameter)
    }
}
