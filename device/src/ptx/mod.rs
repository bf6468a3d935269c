//! The scheduler's [`Hardware`] on an NVIDIA GPU, and the kernel's entry.
//!
//! Warp operations are LLVM intrinsics, since those are `convergent` and `asm!` is not. Ordered
//! accesses are `asm!`, since `core`'s lose their ordering here, or take system scope.
#![allow(unsafe_code)]

mod messages;

use core::arch::{asm, global_asm};
use core::cell::Cell;
use core::sync::atomic::{AtomicU32, AtomicU64, Ordering};

pub(crate) use self::messages::print;
use crate::abi::trace::TraceBuffer;
use crate::abi::{Launch, PageTable, Space, StackLayout};
use crate::api::{Graph, Lists, Procedure};
use crate::const_fn::each;
use crate::hardware::{Atomics, Hardware, Lanes, Purpose, Scope, Update};
use crate::layout::most_warps;
use crate::limits::WARP;
use crate::scheduler::{Memory, Origins, Warp, prepare_block, work};

global_asm!(".extern .shared .align 16 .b8 swingletree_shared[];");
// The host updates it before a launch.
global_asm!(".visible .const .align 16 .b8 swingletree_pages[{}];", const 2 * size_of::<PageTable>());

// SAFETY: these are the signatures that LLVM gives the intrinsics. None has a precondition that
// memory safety depends on.
unsafe extern "C" {
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    safe fn vote_ballot(mask: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.vote.any.sync"]
    safe fn vote_any(mask: u32, vote: bool) -> bool;
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    safe fn shuffle_index(mask: u32, value: u32, lane: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    safe fn shuffle_butterfly(mask: u32, value: u32, bits: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    safe fn sync_warp(mask: u32);
    #[link_name = "llvm.nvvm.isspacep.shared"]
    safe fn is_shared(pointer: *const u8) -> bool;
    #[link_name = "llvm.nvvm.read.ptx.sreg.laneid"]
    safe fn lane_id() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.lanemask.lt"]
    safe fn lanes_below() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.tid.x"]
    safe fn thread_id() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.ctaid.x"]
    safe fn block_id() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.smid"]
    safe fn multiprocessor() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.clock"]
    safe fn clock() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.globaltimer"]
    safe fn global_timer() -> u64;
    #[link_name = "llvm.nvvm.nanosleep"]
    safe fn nanosleep(nanos: u32);
}

/// A kernel argument that has a size even if `T` has none.
#[repr(C, align(16))]
pub struct Argument<T> {
    pub value: T,
    _padding: u32,
}

/// The body of a graph's kernel. `REGISTERS` is the most that a thread may use, or 0 for the builder's choice.
///
/// # Safety
/// The launch has the block size, the shared memory and the memory that `launch` describes.
#[inline(always)]
pub unsafe fn kernel<G: Graph, const REGISTERS: u32, const PROFILE: bool>(
    launch: &Launch,
    stacks: &[StackLayout],
    env: &G::Env,
    read_only: Option<&()>,
    writable: *mut u8,
) {
    // SAFETY: a comment, which the builder turns into the kernel's launch bounds.
    unsafe {
        asm!(
            "// swingletree: {threads} {registers} {teams}",
            threads = const most_warps(&G::INFO) * WARP,
            registers = const REGISTERS,
            teams = const G::INFO.has_teams() as u32,
            options(nomem, nostack),
        );
    }
    let shared = Gpu::<PROFILE>::address(());
    // SAFETY: the caller vouches for the shared memory.
    unsafe { prepare_block(shared, launch, stacks, thread_id(), WARP) };
    Gpu::<PROFILE>::sync_block(launch.block.warps);
    // The shuffle tells the assembler that all lanes have the same value.
    let index = shuffle_index(u32::MAX, thread_id() / WARP, 0, WARP - 1);
    // SAFETY: the block is prepared, and the caller vouches for the rest.
    let warp = Warp::<Gpu<PROFILE>>::new(unsafe { Memory::new((), launch, index) });
    let origins = Origins {
        read_only: read_only.map_or(core::ptr::null(), |origin| core::ptr::from_ref(origin).cast()),
        writable,
    };
    work::<G, _>(warp, launch, stacks, env, origins, block_id(), index);
}

/// The warp of the calling thread, for code that is given none.
#[inline(always)]
fn own_warp<'a>() -> Warp<'a, Gpu<false>> {
    let shared = Gpu::<false>::address(());
    // SAFETY: an author's code runs after the block is prepared, which puts the launch first.
    Warp::new(unsafe { Memory::new((), &*shared.cast::<Launch>(), thread_id() / WARP) })
}

/// Sixteen bytes of a procedure's name as a number, since `asm!` takes no constant text. It leaves out the paths of
/// modules, and the spaces that `stringify!` adds.
const fn part_of_name<P: Procedure<Graph: Lists<P>>>(part: usize) -> u128 {
    let name = P::Graph::INFO.procedures[<P::Graph as Lists<P>>::ID as usize].name.as_bytes();
    let (mut bytes, mut len, mut word_start) = ([0; 64], 0, 0);
    each!(index < name.len(), {
        match name[index] {
            b':' => len = word_start,
            letter if letter.is_ascii_whitespace() || len == bytes.len() => {}
            letter => {
                (bytes[len], len) = (letter, len + 1);
                word_start = if matches!(letter, b'<' | b',') { len } else { word_start };
            }
        }
    });
    let mut number = 0;
    each!(index < 16, {
        let place = 16 * part + index;
        number |= (if place < len { bytes[place] as u128 } else { 0 }) << (8 * index);
    });
    number
}

/// Slices are compared through this, and the driver has no C library.
///
/// # Safety
/// Both point to `len` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, len: usize) -> i32 {
    for index in 0..len {
        // SAFETY: within `len`. The reads are volatile so that the loop does not become a `memcmp`.
        let (left, right) = unsafe { (left.add(index).read_volatile(), right.add(index).read_volatile()) };
        if left != right {
            return i32::from(left) - i32::from(right);
        }
    }
    0
}

/// Expands to one instruction with the qualifiers for `$order` and `$scope`. Beyond a block the memory
/// is global. Unless it is told so, the assembler adds a loop for shared memory to each wide atomic.
macro_rules! scoped {
    ($scope:expr, $name:literal $order:literal $rest:literal, $($operands:tt)*) => {
        // SAFETY: an atomic access through a reference to an atomic.
        unsafe {
            match $scope {
                Scope::Block => asm!(concat!($name, $order, ".cta", $rest), $($operands)*, options(nostack)),
                Scope::Device => asm!(concat!($name, $order, ".gpu.global", $rest), $($operands)*, options(nostack)),
                Scope::System => asm!(concat!($name, $order, ".sys.global", $rest, " // host"), $($operands)*, options(nostack)),
            }
        }
    };
}

macro_rules! atom {
    ($order:expr, $scope:expr, $rest:literal, $($operands:tt)*) => {
        match $order {
            Ordering::Relaxed => scoped!($scope, "atom" ".relaxed" $rest, $($operands)*),
            Ordering::Acquire => scoped!($scope, "atom" ".acquire" $rest, $($operands)*),
            Ordering::Release => scoped!($scope, "atom" ".release" $rest, $($operands)*),
            _ => scoped!($scope, "atom" ".acq_rel" $rest, $($operands)*),
        }
    };
}

/// An NVIDIA GPU.
#[derive(Clone, Copy)]
pub struct Gpu<const PROFILE: bool>;

impl<const PROFILE: bool> Atomics for Gpu<PROFILE> {
    #[inline(always)]
    fn load(cell: &AtomicU64, order: Ordering, scope: Scope) -> u64 {
        let value;
        match order {
            Ordering::Relaxed => {
                scoped!(scope, "ld" ".relaxed" ".u64 {}, [{}];", out(reg64) value, in(reg64) cell)
            }
            _ => scoped!(scope, "ld" ".acquire" ".u64 {}, [{}];", out(reg64) value, in(reg64) cell),
        }
        value
    }

    #[inline(always)]
    fn store(cell: &AtomicU64, value: u64, order: Ordering, scope: Scope) {
        match order {
            Ordering::Relaxed => {
                scoped!(scope, "st" ".relaxed" ".u64 [{}], {};", in(reg64) cell, in(reg64) value)
            }
            _ => scoped!(scope, "st" ".release" ".u64 [{}], {};", in(reg64) cell, in(reg64) value),
        }
    }

    #[inline(always)]
    fn update(cell: &AtomicU64, update: Update, order: Ordering, scope: Scope) -> u64 {
        let before;
        match update {
            Update::Add(value) => {
                atom!(order, scope, ".add.u64 {}, [{}], {};", out(reg64) before, in(reg64) cell, in(reg64) value)
            }
            Update::And(value) => {
                atom!(order, scope, ".and.b64 {}, [{}], {};", out(reg64) before, in(reg64) cell, in(reg64) value)
            }
            Update::Or(value) => {
                atom!(order, scope, ".or.b64 {}, [{}], {};", out(reg64) before, in(reg64) cell, in(reg64) value)
            }
            Update::Max(value) => {
                atom!(order, scope, ".max.u64 {}, [{}], {};", out(reg64) before, in(reg64) cell, in(reg64) value)
            }
            Update::Exchange { old, new } => {
                atom!(order, scope, ".cas.b64 {}, [{}], {}, {};", out(reg64) before, in(reg64) cell, in(reg64) old, in(reg64) new);
            }
        }
        before
    }

    #[inline(always)]
    fn add_u32(cell: &AtomicU32, value: u32, order: Ordering) -> u32 {
        let before;
        atom!(order, Scope::Device, ".add.u32 {}, [{}], {};", out(reg32) before, in(reg64) cell, in(reg32) value);
        before
    }

    #[inline(always)]
    fn release() {
        // SAFETY: a fence.
        unsafe { asm!("fence.acq_rel.gpu;", options(nostack)) };
    }

    #[inline(always)]
    fn acquire() {
        Self::release();
    }

    #[inline(always)]
    fn sleep(attempt: u32) {
        nanosleep(64 << (attempt / 8).min(4));
    }
}

impl<const PROFILE: bool> Lanes for Gpu<PROFILE> {
    #[inline(always)]
    fn lane() -> u32 {
        lane_id()
    }

    #[inline(always)]
    fn below() -> u32 {
        lanes_below()
    }

    #[inline(always)]
    fn ballot(mask: u32, vote: bool, _: Purpose) -> u32 {
        vote_ballot(mask, vote)
    }

    #[inline(always)]
    fn any(mask: u32, vote: bool, _: Purpose) -> bool {
        vote_any(mask, vote)
    }

    #[inline(always)]
    fn shuffle(mask: u32, value: u32, from: u32, _: Purpose) -> u32 {
        shuffle_index(mask, value, from, WARP - 1)
    }

    #[inline(always)]
    fn swap(mask: u32, value: u32, bit: u32, _: Purpose) -> u32 {
        shuffle_butterfly(mask, value, bit, WARP - 1)
    }

    #[inline(always)]
    fn sync(mask: u32, _: Purpose) {
        sync_warp(mask);
    }

    /// `compute-sanitizer` makes two wrong reports about this barrier:
    ///
    /// - racecheck does not see it as ordering, so it reports each write and read by a team's warps that
    ///   have one between them: offers, the rows of group operations, and scratch.
    /// - synccheck may report divergent threads. The assembler makes a second copy of it, for a warp whose
    ///   lanes have parted, and the warps of a team may wait at different copies. Only the aligned form
    ///   forbids that.
    #[inline(always)]
    fn barrier(id: u32, warps: u32, vote: bool, _: Purpose) -> u32 {
        let votes;
        // SAFETY: a barrier, in the form that lets a warp's lanes arrive from different places.
        unsafe {
            asm!(
                "{{ .reg .pred vote;",
                "setp.ne.u32 vote, {vote}, 0;",
                // The builder deletes this line from a kernel without teams.
                "barrier.red.popc.u32 {votes}, {id}, {threads}, vote;",
                "}}",
                vote = in(reg32) u32::from(vote),
                id = in(reg32) id,
                threads = in(reg32) warps * WARP,
                votes = out(reg32) votes,
                options(nostack),
            );
        }
        votes
    }
}

impl<const PROFILE: bool> Hardware for Gpu<PROFILE> {
    const LANES: u32 = WARP;
    const STRIDE: u32 = 32;
    type Fibers = Self;
    type Shared = ();

    #[inline(always)]
    fn read_page_table(space: Space, offset: u32) -> Option<[u64; 2]> {
        let (first, second);
        // SAFETY: a load from within constant memory, which does not change during a launch.
        unsafe {
            asm!(
                "{{ .reg .u32 place; mov.u32 place, swingletree_pages; add.u32 place, place, {offset};",
                "ld.const.v2.u64 {{{first}, {second}}}, [place]; }}",
                offset = in(reg32) space as u32 * size_of::<PageTable>() as u32 + offset,
                first = out(reg64) first,
                second = out(reg64) second,
                options(pure, nomem, nostack),
            );
        }
        Some([first, second])
    }

    #[inline(always)]
    fn traces(_: &TraceBuffer) -> bool {
        PROFILE
    }

    /// The assumption turns generic loads and stores into shared ones.
    #[inline(always)]
    fn address((): ()) -> *mut u8 {
        let start: *mut u8;
        // SAFETY: it takes the address of a symbol in shared memory, which is what is assumed.
        unsafe {
            asm!("cvta.shared.u64 {}, swingletree_shared;", out(reg64) start, options(pure, nomem, nostack));
            let in_shared = is_shared(start);
            // LLVM drops an assumption whose condition has no other use.
            asm!("// {}", in(reg32) u32::from(in_shared), options(nomem, nostack));
            core::hint::assert_unchecked(in_shared);
        }
        start
    }

    #[inline(always)]
    fn sync_block(_: u32) {
        // SAFETY: a barrier.
        unsafe { asm!("barrier.sync 0;", options(nostack)) };
    }

    #[inline(always)]
    fn increment(counter: &Cell<u32>) -> u32 {
        // SAFETY: the same layout, and lanes only increment it until they next sync.
        unsafe { AtomicU32::from_ptr(counter.as_ptr()) }.fetch_add(1, Ordering::Relaxed)
    }

    /// The assembler gathers the lanes' additions into one, in ten instructions, but not increments that wrap early.
    #[inline(always)]
    fn increment_alone(counter: &Cell<u32>) -> u32 {
        let before;
        // SAFETY: the counter is in shared memory, and lanes only increment it until they next sync.
        unsafe {
            asm!(
                "{{ .reg .u64 place; cvta.to.shared.u64 place, {counter};",
                "atom.shared.inc.u32 {before}, [place], 0xfffffffe; }}",
                counter = in(reg64) counter,
                before = out(reg32) before,
                options(nostack),
            );
        }
        before
    }

    #[inline(always)]
    fn clock() -> u32 {
        clock()
    }

    #[inline(always)]
    fn nanos() -> u64 {
        global_timer()
    }

    #[inline(always)]
    fn exit() -> ! {
        // SAFETY: the thread ends, and owns nothing that must be dropped.
        unsafe { asm!("exit;", options(noreturn, nostack)) }
    }

    #[inline(always)]
    fn mark_converged<P: Procedure<Graph: Lists<P>>, const PLACE: u32>() {
        // SAFETY: a comment, which the builder turns into a hint to the assembler. Its warnings use the name.
        unsafe {
            asm!(
                "// swingletree meets {} {} {} {} {} {}",
                const <P::Graph as Lists<P>>::ID,
                const PLACE,
                const part_of_name::<P>(0),
                const part_of_name::<P>(1),
                const part_of_name::<P>(2),
                const part_of_name::<P>(3),
                options(nomem, nostack),
            );
            if P::COLD {
                asm!("// swingletree cold {}", const <P::Graph as Lists<P>>::ID, options(nomem, nostack));
            }
        }
    }

    #[inline(always)]
    fn mark_task<P: Procedure<Graph: Lists<P>>>() {
        // SAFETY: a comment for the builder. No access to memory moves across it.
        unsafe { asm!("// swingletree task {}", const <P::Graph as Lists<P>>::ID, options(nostack)) };
    }

    #[inline(always)]
    fn uniform(value: u32) -> u32 {
        let same;
        // SAFETY: a move, with a comment for the builder.
        unsafe {
            asm!("mov.b32 {}, {}; // swingletree uniform", out(reg32) same, in(reg32) value, options(pure, nomem, nostack));
        }
        same
    }

    #[inline(always)]
    fn opaque(mut value: u32) -> u32 {
        // SAFETY: a comment.
        unsafe { asm!("// {}", inout(reg32) value, options(nomem, nostack)) };
        value
    }

    #[inline(always)]
    fn add_unread(cell: &AtomicU64, value: u64) {
        // SAFETY: an atomic access through a reference to an atomic, which is in global memory.
        unsafe {
            asm!("red.relaxed.gpu.global.add.u64 [{}], {};", in(reg64) cell, in(reg64) value, options(nostack))
        };
    }

    #[inline(always)]
    fn steps() -> u32 {
        let steps;
        // SAFETY: a move, whose source the builder replaces with its counter.
        unsafe {
            asm!("mov.u32 {}, 0; // swingletree reads steps", out(reg32) steps, options(nomem, nostack))
        };
        steps
    }

    #[inline(always)]
    fn start_steps() -> u32 {
        // SAFETY: a comment, at which the builder resets its counter.
        unsafe { asm!("// swingletree starts steps", options(nomem, nostack)) };
        0
    }

    #[inline(always)]
    fn track(_: u32) -> u32 {
        multiprocessor()
    }

    #[inline(always)]
    fn never(flag: bool) -> bool {
        core::intrinsics::is_val_statically_known(flag) && !flag
    }
}
