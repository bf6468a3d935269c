//! The budgets that a layout works to.

use crate::const_fn::{max, min};
use crate::limits::WARP;

/// The registers of a multiprocessor, on every GPU since 2017.
const REGISTER_FILE: u32 = 65_536;

/// What a machine offers a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// 32 for a GPU, 1 for a CPU.
    pub lanes: u32,
    /// The most shared memory that one block can have.
    pub block_bytes: u32,
    /// The shared memory that a warp can have while the multiprocessor stays well occupied.
    pub warp_bytes: u32,
    /// A block has at most this many warps, unless a team needs more.
    pub most_warps: u32,
    /// The warps that a multiprocessor has registers for.
    pub resident_warps: u32,
    /// What a block sets aside for the job's tables: a multiple of 16, and at most `block_bytes`.
    pub table_bytes: u32,
}

impl Target {
    /// The GPU with the most shared memory.
    pub const SM_90: Self = Self::of_capability(90);
    /// A CPU thread. Its "shared memory" is ordinary memory.
    pub const CPU: Self = Self {
        lanes: 1,
        block_bytes: 1 << 30,
        warp_bytes: 1 << 20,
        most_warps: 1,
        resident_warps: 1,
        table_bytes: 0,
    };

    /// GPUs of a compute capability, such as 75 for 7.5. A running job asks the driver instead.
    pub const fn of_capability(capability: u32) -> Self {
        match capability {
            ..80 => Self::gpu(64 << 10, 32),
            80 => Self::gpu(163 << 10, 64),
            87 => Self::gpu(163 << 10, 48),
            90..110 => Self::gpu(227 << 10, 64),
            _ => Self::gpu(99 << 10, 48),
        }
    }

    /// A GPU whose blocks can have `block_bytes`, and whose multiprocessors hold `warps` warps.
    pub const fn gpu(block_bytes: u32, warps: u32) -> Self {
        // Three quarters of the warps hide latency as well as all do. Each block also has a header.
        Self {
            lanes: WARP,
            block_bytes,
            warp_bytes: block_bytes / (warps * 3 / 4) - 256,
            most_warps: WARP,
            resident_warps: warps,
            table_bytes: 0,
        }
    }

    /// The same GPU, for a kernel whose threads have so many registers. They come in eights, from a quarter of the file.
    #[must_use]
    pub const fn with_registers(self, registers: u32) -> Self {
        let warps = REGISTER_FILE / 4 / (max(registers, 1).next_multiple_of(8) * WARP) * 4;
        Self { resident_warps: min(self.resident_warps, warps), ..self }
    }

    /// The same machine with the smallest stacks that work, to test what happens when they fill.
    #[must_use]
    pub const fn with_tiny_stacks(self) -> Self {
        Self { warp_bytes: 0, ..self }
    }
}
