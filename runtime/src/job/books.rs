//! What the devices of a job have given back, and who is told of it.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use super::saved::Outputs;
use crate::Stats;

type OutputHandler<'r> = Box<dyn FnMut(&[u8]) -> ControlFlow<()> + 'r>;
type Estimator<'r> = Box<dyn Fn(&[u8]) -> f64 + 'r>;
type Noter<'r> = Box<dyn FnMut() -> Vec<u8> + 'r>;

/// Totals and outputs are bytes here.
#[derive(Default)]
pub struct Books<'r> {
    pub totals: Vec<u8>,
    /// Of this run, if there is no handler.
    pub outputs: Outputs,
    pub stats: Stats,
    pub unfinished_parts: BTreeSet<u32>,
    pub on_output: Option<OutputHandler<'r>>,
    /// Whether the handler has broken off.
    pub refused: bool,
    pub estimate: Option<Estimator<'r>>,
    pub notes: Vec<(String, Noter<'r>)>,
}

impl Books<'_> {
    pub fn output(&mut self, bytes: &[u8]) {
        match &mut self.on_output {
            Some(handler) => self.refused = self.refused || handler(bytes).is_break(),
            None => self.outputs.push(bytes),
        }
    }
}
