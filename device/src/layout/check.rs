//! The mistakes in a graph that stop its compilation.

use core::marker::PhantomData;

use const_panic::{FmtArg, PanicVal, concat_panic};

use super::{
    Layout, MAX_BLOCK_THREADS, MAX_ENV_BYTES, MAX_PAYLOAD_BYTES, MAX_PHASES, MAX_PROCEDURES, Outline, Target,
    WARP, each,
};
use crate::{Graph, Kind, Lists, Procedure};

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
        require!(procedures <= MAX_PROCEDURES, "`" graph "` lists " #procedures " procedures; the limit is " #MAX_PROCEDURES
            ". Merge some, and tell them apart by a field of the payload");
        require!(phases <= MAX_PHASES, "`" graph "` has " #phases " phases; the limit is " #MAX_PHASES
            ". Phases repeat, so list one round of them, and ask `Task::phase`");
        require!(env <= MAX_ENV_BYTES, "the environment of `" graph "` has " #env " bytes; the limit is " #MAX_ENV_BYTES
            ". Move its arrays to an `Input`");
        require!(self.widest_align <= 16, "the environment, totals and output of `" graph "` may be aligned to at most 16 bytes; "
            "lower their `repr(align)`");
        let mut in_a_phase = if phases == 0 { u32::MAX } else { 0 };
        each!(phase < phases, {
            in_a_phase |= self.phases[phase];
        });
        each!(id < procedures, {
            let shape = &self.shapes[id];
            let (name, payload) = (shape.name, shape.payload_bytes);
            each!(earlier < id, {
                require!(!same(self.shapes[earlier].name, name), "`" graph "` lists `" name "` twice; remove one of them");
            });
            if let Some(threads) = shape.width() {
                let possible =
                    threads > 0 && threads <= MAX_BLOCK_THREADS && (threads <= WARP || threads % WARP == 0);
                require!(possible, "`" name "` asks for " #threads " threads; use 1 to 32, or a multiple of 32 up to 1024");
            }
            require!(payload <= MAX_PAYLOAD_BYTES, "the payload of `" name "` has " #payload " bytes; the limit is "
                #MAX_PAYLOAD_BYTES ". Keep the data in the heap, and pass its `Buffer`");
            require!(shape.payload_align <= 16 && shape.scratch_align <= 16,
                "the payload and scratch of `" name "` may be aligned to at most 16 bytes; lower their `repr(align)`");
            require!(in_a_phase & 1 << id != 0, "`" name "` is in no phase of `" graph "`, so its tasks would never run; "
                "add it to a list in `phases`");
        });
        if let Err(error) = Layout::plan(self, Target::SM_90, &[0; MAX_PROCEDURES]) {
            let (name, scratch, budget) = (error.procedure, error.scratch_bytes, error.block_bytes);
            require!(false, "`" name "` needs " #scratch " bytes of scratch, which with the stacks is past the " #budget
                " bytes of shared memory that a block can have. Keep the data in a `Buffer` instead");
        }
        true
    }
}

const fn same(a: &str, b: &str) -> bool {
    let mut equal = a.len() == b.len();
    each!(index < a.len(), {
        equal = equal && a.as_bytes()[index] == b.as_bytes()[index];
    });
    equal
}

/// What a call needs of the procedure `P`. The call names one of these constants.
///
/// They depend on `P` alone, so a mistake is reported once, and not once for each executor. Name
/// one in the very function that the author calls: the compiler then points at that call.
pub struct Needs<P>(PhantomData<P>);

impl<P: Procedure<Graph: Lists<P>>> Needs<P> {
    const NAME: &str = P::Graph::OUTLINE.shapes[<P::Graph as Lists<P>>::ID as usize].name;

    pub const NO_RANGE: () = refuse(
        matches!(P::KIND, Kind::Range),
        Self::NAME,
        "has `Kind::Range`, so its tasks are made by `spawn_range`",
    );
    pub const RANGE: () = refuse(
        !matches!(P::KIND, Kind::Range),
        Self::NAME,
        "is used as a range; give it `const KIND: Kind = Kind::Range;`",
    );
    pub const CONTINUATION: () = refuse(
        !matches!(P::KIND, Kind::Continuation),
        Self::NAME,
        "is joined; give it `const KIND: Kind = Kind::Continuation;`",
    );
    pub const JOINS: () = refuse(
        P::SELF_CONTAINED,
        Self::NAME,
        "takes part in a join, which stays on one device; remove its `SELF_CONTAINED`",
    );
    pub const UNSIZED_SCRATCH: () = refuse(
        <P::Scratch as crate::Scratch>::LEN.is_some(),
        Self::NAME,
        "has a scratch of fixed length; give it `type Scratch = [T];` to let the job set the length",
    );
}

/// Like [`Needs`], for a task of `P` that spawns one of `Q`.
pub struct Spawns<P, Q>(PhantomData<(P, Q)>);

impl<P: Procedure, Q: Procedure<Graph: Lists<Q>>> Spawns<P, Q> {
    pub const ALLOWED: () = refuse(
        P::SELF_CONTAINED && !Q::SELF_CONTAINED,
        Needs::<Q>::NAME,
        "is spawned by a self-contained procedure; give it `const SELF_CONTAINED: bool = true;`",
    );
}

#[track_caller]
const fn refuse(wrong: bool, procedure: &str, advice: &str) {
    require!(!wrong, "`" procedure "` " advice);
}
