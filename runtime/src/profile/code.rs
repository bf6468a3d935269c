//! What the compiler made of a graph.

use swingletree_device::abi::Kernel;
use swingletree_device::api::GraphInfo;

/// A graph's kernel, as it runs without a profile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Code {
    /// A thread's local memory: its spills, and the stack frames of its calls.
    pub local_bytes: u32,
    /// What the spills in the kernel's code store, if the program has machine code for this GPU.
    pub spilled_bytes: Option<u32>,
    /// The size of that machine code.
    pub bytes: Option<u32>,
    /// In the order of the graph's procedures.
    pub procedures: Vec<ProcedureCode>,
}

/// One procedure's part of a [`Code`], as far as the PTX shows it.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ProcedureCode {
    /// The registers that it needs, estimated from the values that are live at once.
    pub registers: u32,
    /// The stack frames that it indexes or calls with.
    pub frame_bytes: u32,
    /// Its instructions, without those of the functions that are not inlined.
    pub instructions: u32,
}

impl Code {
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    pub(crate) fn new(graph_info: &GraphInfo, kernel: &Kernel, capability: u32, local_bytes: u32) -> Self {
        let mut procedures = vec![ProcedureCode::default(); graph_info.procedures.len()];
        for code in kernel.procedures {
            let (registers, frame_bytes, instructions) =
                (code.registers, code.frame_bytes, code.instructions);
            procedures[code.id as usize] = ProcedureCode { registers, frame_bytes, instructions };
        }
        let assembled = kernel.assembled_for(capability);
        Self {
            local_bytes,
            spilled_bytes: assembled.map(|assembled| assembled.spilled_bytes),
            bytes: assembled.map(|assembled| assembled.code_bytes),
            procedures,
        }
    }
}
