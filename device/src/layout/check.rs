//! The mistakes in a graph that stop its compilation.

use const_panic::{FmtArg, PanicVal, concat_panic};

use super::{
    Layout, MAX_BLOCK_THREADS, MAX_ENV_BYTES, MAX_PAYLOAD_BYTES, MAX_PHASES, MAX_PROCEDURES, Outline, Target,
    WARP, each,
};

/// Stops the compilation with a message made of text and `#numbers`, unless `$condition` holds.
macro_rules! require {
    ($condition:expr, $($part:tt)*) => {
        if !$condition {
            require!(@parts [] $($part)*)
        }
    };
    (@parts [$($done:expr,)*]) => { concat_panic(&[&[$($done),*]]) };
    (@parts [$($done:expr,)*] #$number:tt $($rest:tt)*) => {
        require!(@parts [$($done,)* PanicVal::from_u64($number as u64, FmtArg::DISPLAY),] $($rest)*)
    };
    (@parts [$($done:expr,)*] $text:tt $($rest:tt)*) => {
        require!(@parts [$($done,)* PanicVal::write_str($text),] $($rest)*)
    };
}

impl Outline {
    /// True, or a compile error that names the procedure and the numbers.
    #[track_caller]
    pub const fn check(&self) -> bool {
        let (graph, procedures, phases, env) =
            (self.name, self.shapes.len(), self.phases.len(), self.env_bytes);
        require!(procedures <= MAX_PROCEDURES, "`" graph "` lists " #procedures " procedures; the limit is " #MAX_PROCEDURES);
        require!(phases <= MAX_PHASES, "`" graph "` has " #phases " phases; the limit is " #MAX_PHASES);
        require!(env <= MAX_ENV_BYTES, "the environment of `" graph "` has " #env " bytes; the limit is " #MAX_ENV_BYTES
            ". Move its arrays to an `Input`");
        require!(self.widest_align <= 16, "the environment, totals and output of `" graph "` may be aligned to at most 16 bytes");
        let mut in_a_phase = if phases == 0 { u32::MAX } else { 0 };
        each!(phase < phases, {
            in_a_phase |= self.phases[phase];
        });
        each!(id < procedures, {
            let shape = &self.shapes[id];
            let (name, payload) = (shape.name, shape.payload_bytes);
            if let Some(threads) = shape.width() {
                let possible =
                    threads > 0 && threads <= MAX_BLOCK_THREADS && (threads <= WARP || threads % WARP == 0);
                require!(possible, "`" name "` asks for " #threads " threads; use 1 to 32, or a multiple of 32 up to 1024");
            }
            require!(payload <= MAX_PAYLOAD_BYTES, "the payload of `" name "` has " #payload " bytes; the limit is "
                #MAX_PAYLOAD_BYTES ". Keep the data in the heap, and pass its `Buffer`");
            require!(shape.payload_align <= 16 && shape.scratch_align <= 16,
                "the payload and scratch of `" name "` may be aligned to at most 16 bytes");
            require!(in_a_phase & 1 << id != 0, "`" name "` is in no phase of `" graph "`, so its tasks would never run");
        });
        if let Err(error) = Layout::plan(self, Target::SM_90, &[0; MAX_PROCEDURES]) {
            let (name, scratch, budget) = (error.procedure, error.scratch_bytes, error.block_bytes);
            require!(false, "`" name "` needs " #scratch " bytes of scratch, which with the stacks is past the " #budget
                " bytes of shared memory that a block can have. Keep the data in a `Buffer` instead");
        }
        true
    }
}
