//! The mistakes in a graph that stop its compilation.

use super::{Layout, Target};
use crate::api::GraphInfo;
use crate::const_fn::{each, require};
use crate::limits::{MAX_BLOCK_THREADS, MAX_ENV_BYTES, MAX_PAYLOAD_BYTES, MAX_PHASES, MAX_PROCEDURES, WARP};

/// Gives a compile error that names the procedure and the numbers.
#[track_caller]
pub const fn check(info: &GraphInfo) {
    let (graph, procedures, phases, env) =
        (info.name, info.procedures.len(), info.phases.len(), info.env_bytes);
    require!(procedures <= MAX_PROCEDURES, "`" graph "` lists " #procedures " procedures; the limit is " #MAX_PROCEDURES
        ". Merge some, and tell them apart by a field of the payload");
    require!(phases <= MAX_PHASES, "`" graph "` has " #phases " phases; the limit is " #MAX_PHASES
        ". Phases repeat, so list one round of them, and ask `Task::phase`");
    require!(env <= MAX_ENV_BYTES, "the environment of `" graph "` has " #env " bytes; the limit is " #MAX_ENV_BYTES
        ". Move its arrays to an `Input`");
    require!(info.widest_align <= 16, "the environment, totals and output of `" graph "` may be aligned to at most 16 bytes; "
        "lower their `repr(align)`");
    let mut in_a_phase = if phases == 0 { u32::MAX } else { 0 };
    each!(phase < phases, {
        in_a_phase |= info.phases[phase];
    });
    each!(id < procedures, {
        let procedure = &info.procedures[id];
        let (name, payload) = (procedure.name, procedure.payload_bytes);
        each!(earlier < id, {
            require!(!same(info.procedures[earlier].name, name), "`" graph "` lists `" name "` twice; remove one of them");
        });
        if let Some(threads) = procedure.width() {
            let possible =
                threads > 0 && threads <= MAX_BLOCK_THREADS && (threads <= WARP || threads % WARP == 0);
            require!(possible, "`" name "` asks for " #threads " threads; use 1 to 32, or a multiple of 32 up to 1024");
        }
        require!(payload <= MAX_PAYLOAD_BYTES, "the payload of `" name "` has " #payload " bytes; the limit is "
            #MAX_PAYLOAD_BYTES ". Keep the data in the heap, and pass its `Buffer`");
        require!(procedure.payload_align <= 16 && procedure.scratch_align <= 16,
            "the payload and scratch of `" name "` may be aligned to at most 16 bytes; lower their `repr(align)`");
        require!(!(procedure.is_each && procedure.is_range()), "`" name "` has both `each` and `kind = Range`; keep one");
        require!(in_a_phase & 1 << id != 0, "`" name "` is in no phase of `" graph "`, so its tasks would never run; "
            "add it to a list in `phases`");
    });
    if let Err(error) = Layout::plan(info, Target::SM_90, &[0; MAX_PROCEDURES]) {
        let (name, scratch, budget) = (error.procedure, error.scratch_bytes, error.block_bytes);
        require!(false, "`" name "` needs " #scratch " bytes of scratch, which with the stacks is past the " #budget
            " bytes of shared memory that a block can have. Keep the data in a `Buffer` instead");
    }
}

const fn same(a: &str, b: &str) -> bool {
    let mut equal = a.len() == b.len();
    each!(index < a.len(), {
        equal = equal && a.as_bytes()[index] == b.as_bytes()[index];
    });
    equal
}
