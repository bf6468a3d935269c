//! How graphs are fitted to blocks.

use swingletree_device::abi::StackLayout;
use swingletree_device::api::{GraphInfo, ProcedureInfo};
use swingletree_device::layout::{Layout, Target};
use swingletree_device::limits::{MAX_PROCEDURES, WARP};
use swingletree_device::{Graph, Order, Procedure, Task, Threads, graph};

const CAPABILITIES: [u32; 8] = [75, 80, 86, 87, 89, 90, 100, 120];

/// Declares a graph, each of whose procedures is `name: threads, payload words, scratch words`.
macro_rules! graph_info {
    ($($name:ident: $threads:expr, $payload:literal, $scratch:literal $(, $order:ident)?;)+) => {{
        $(struct $name;

        impl Procedure for $name {
            type Graph = Tested;
            type Payload = [u32; $payload];
            type Scratch = [u32; $scratch];
            const THREADS: Threads = $threads;
            $(const ORDER: Order = Order::$order;)?

            fn run(_: Self::Payload, _: &impl Task<Self>) {}
        })+
        graph! { Tested { procedures: [$($name),+] } }
        Tested::INFO
    }};
}

const fn threads(count: u32) -> Threads {
    Threads::exactly(count)
}

fn plan(graph_info: &GraphInfo, capability: u32) -> Layout {
    Layout::plan(graph_info, Target::of_capability(capability), &[0; MAX_PROCEDURES]).unwrap()
}

#[test]
fn the_block_size_leaves_no_warp_out_of_a_team() {
    let warps = |graph_info| plan(&graph_info, 90).block.warps;
    assert_eq!(warps(graph_info! { A: threads(96), 1, 0; B: threads(64), 1, 0; }) % 6, 0);
    assert_eq!(
        warps(graph_info! { A: threads(160), 1, 0; B: threads(96), 1, 0; C: threads(1), 1, 0; }) % 15,
        0
    );
    assert_eq!(warps(graph_info! { A: threads(1024), 1, 0; B: threads(256), 1, 0; }), 32);
}

#[test]
fn the_block_size_wastes_the_least_where_some_must_be_wasted() {
    // Teams of 7 and 9 warps leave out 1 of 28; any other size is worse.
    assert_eq!(plan(&graph_info! { A: threads(224), 1, 0; B: threads(288), 1, 0; }, 90).block.warps, 28);
}

#[test]
fn a_whole_block_procedure_gets_the_whole_block() {
    let layout = plan(&graph_info! { A: Threads::BLOCK, 1, 0; B: threads(160), 1, 0; }, 90);
    assert_eq!((layout.stacks[0].threads, layout.block.warps % 5), (layout.block.warps * WARP, 0));
}

#[test]
fn the_cpu_runs_only_a_fixed_width_as_several_threads() {
    let graph_info =
        graph_info! { A: Threads::preferably(64), 1, 0; B: Threads::BLOCK, 1, 0; C: threads(64), 1, 0; };
    let layout = Layout::plan(&graph_info, Target::CPU, &[0; MAX_PROCEDURES]).unwrap();
    assert_eq!([0, 1, 2].map(|id| layout.stacks[id].threads), [1, 1, 64]);
}

#[test]
fn procedures_overlay_their_scratch() {
    // For each warp: four tasks of 256 bytes, one of 2,048, and half of one of 3,200.
    let graph_info = graph_info! { A: threads(8), 1, 64; B: threads(32), 1, 512; C: threads(64), 1, 800; };
    assert_eq!(plan(&graph_info, 90).block.scratch_bytes, 2048);
}

#[test]
fn fewer_tasks_share_a_warp_before_the_scratch_is_refused() {
    let graph_info = graph_info! { A: threads(1), 1, 4096; };
    assert!((1..4).contains(&plan(&graph_info, 75).stacks[0].batch));
    let graph_info = graph_info! { Small: threads(1), 1, 1; Large: threads(32), 1, 25_000; };
    assert!(plan(&graph_info, 90).block.scratch_bytes >= 100_000);
    let error = Layout::plan(&graph_info, Target::of_capability(75), &[0; MAX_PROCEDURES]).unwrap_err();
    assert_eq!((error.procedure, error.scratch_bytes, error.block_bytes), ("Large", 100_000, 64 << 10));
}

#[test]
fn children_of_up_to_128_bytes_stay_in_registers() {
    let info =
        graph_info! { Held: threads(1), 32, 0; Larger: threads(1), 33, 0; Scratchy: threads(1), 32, 1; };
    assert_eq!([0, 1, 2].map(|id| info.procedures[id].runs_in_registers()), [true, false, false]);
    assert_eq!(plan(&info, 90).stacks[0].capacity, 5 * WARP);
}

fn plan_for(graph_info: &GraphInfo, capability: u32, registers: u32) -> Layout {
    let target = Target::of_capability(capability).with_registers(registers);
    Layout::plan(graph_info, target, &[0; MAX_PROCEDURES]).unwrap()
}

#[test]
fn blocks_divide_the_warps_that_the_registers_allow() {
    for (registers, warps) in [(64, 32), (80, 24), (96, 20), (128, 16), (168, 12), (255, 8)] {
        assert_eq!(warps % plan_for(&graph_info! { A: threads(1), 4, 0; }, 90, registers).block.warps, 0);
    }
}

#[test]
fn a_wide_stack_gets_the_shared_memory_that_few_warps_leave() {
    let info = graph_info! { Wide: threads(1), 28, 0; };
    let Layout { block, stacks } = plan_for(&info, 90, 128);
    assert!(!stacks[0].is(StackLayout::GLOBAL));
    assert!(16 / block.warps * (block.shared_bytes + 1024) <= Target::SM_90.block_bytes);
    for (capability, registers) in [(90, 64), (86, 128)] {
        assert!(plan_for(&info, capability, registers).stacks[0].is(StackLayout::GLOBAL));
    }
}

#[test]
fn a_cold_procedure_takes_no_shared_memory() {
    let hot = graph_info! { Light: threads(1), 4, 0; Heavy: threads(32), 4, 4096; };
    let procedures =
        [hot.procedures[0], ProcedureInfo { is_cold: true, ..hot.procedures[1] }].to_vec().leak();
    let (alone, beside) =
        (plan(&graph_info! { Light: threads(1), 4, 0; }, 90), plan(&GraphInfo { procedures, ..hot }, 90));
    assert_eq!((beside.block.scratch_bytes, beside.block.cold_scratch_bytes), (0, 16 << 10));
    assert_eq!(beside.stacks[0].capacity, alone.stacks[0].capacity);
    assert!(beside.block.warp_bytes <= alone.block.warp_bytes + 64);
}

#[test]
fn a_large_payload_waits_in_global_memory_and_costs_the_others_nothing() {
    let alone = plan(&graph_info! { Small: threads(1), 4, 0; }, 90);
    let beside = plan(&graph_info! { Small: threads(1), 4, 0; Large: threads(1), 64, 0; }, 90);
    assert!(beside.stacks[1].is(StackLayout::GLOBAL) && !beside.stacks[0].is(StackLayout::GLOBAL));
    assert_eq!(beside.stacks[0].capacity, alone.stacks[0].capacity);
    assert!(beside.block.warp_bytes <= alone.block.warp_bytes + 64);
}

#[test]
fn a_light_graph_leaves_room_for_many_warps() {
    for capability in CAPABILITIES {
        let block = plan(&graph_info! { A: threads(1), 4, 0; }, capability).block;
        let resident = Target::of_capability(capability).block_bytes / block.shared_bytes * block.warps;
        assert!(resident >= 24, "{resident} warps at capability {capability}");
    }
}

#[test]
fn every_layout_is_sound_on_every_machine() {
    let outlines = [
        graph_info! { A: threads(1), 0, 0; },
        graph_info! { A: threads(1), 16, 0; B: threads(1), 256, 0, Priority; C: threads(3), 5, 7, OldestFirst; },
        graph_info! { A: threads(1), 1, 9; B: threads(8), 16, 64; C: threads(32), 64, 900; D: threads(256), 3, 4096; },
        graph_info! { A: threads(1024), 256, 10_000, Priority; B: Threads::BLOCK, 0, 1; C: threads(64), 2, 0; },
        graph_info! { A: threads(1), 16, 0; B: threads(1), 12, 0; C: threads(1024), 1, 0; },
    ];
    let gpus = CAPABILITIES.map(Target::of_capability);
    let targets =
        gpus.into_iter().chain([Target::CPU]).flat_map(|target| [target, target.with_tiny_stacks()]);
    for target in targets {
        for graph_info in &outlines {
            println!("{:?} on {target:?}", graph_info.procedures);
            assert_sound(&Layout::plan(graph_info, target, &[0; MAX_PROCEDURES]).unwrap(), target);
        }
    }
}

fn assert_sound(Layout { block, stacks }: &Layout, target: Target) {
    assert!(block.shared_bytes <= target.block_bytes && (1..=32).contains(&block.warps));
    assert!(block.header_bytes + block.warps * block.warp_bytes <= block.team_offset);
    assert!(block.scratch_offset + block.warps * block.scratch_bytes <= block.shared_bytes);
    let mut ends = [block.frame_cache_offset + 4 * block.frame_cache_len, 0];
    for stack in &stacks[..block.procedures as usize] {
        let end = &mut ends[usize::from(stack.is(StackLayout::GLOBAL))];
        assert!(stack.offset >= *end && stack.offset.is_multiple_of(16), "stacks overlap");
        *end = stack.offset + stack.bytes(target.lanes);
        assert!(stack.batch >= 1 && stack.capacity >= 3 * stack.batch);
        assert!(stack.per_chunk >= 1 && stack.per_chunk + stack.batch <= stack.capacity);
        assert!(stack.per_chunk * stack.slot_words * 4 < block.chunk_bytes);
        let warps = if target.lanes == 1 { 1 } else { stack.threads.div_ceil(WARP) };
        assert!(warps <= block.warps && stack.batch * stack.scratch_bytes <= warps * block.scratch_bytes);
    }
    assert!(ends[0] <= block.warp_bytes && ends[1] <= block.global_stack_bytes);
}

#[test]
fn small_slots_are_not_squeezed_by_large_ones() {
    let graph_info = graph_info! { Large: threads(1), 10, 0; Small: threads(1), 1, 0; };
    let (layout, budget) = (plan(&graph_info, 90), Target::SM_90.warp_bytes);
    assert_eq!([layout.stacks[0].capacity, layout.stacks[1].capacity], [3 * WARP, 8 * WARP]);
    assert!(layout.block.warp_bytes < budget + budget / 4);
}
