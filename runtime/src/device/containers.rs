//! Makes a device's sets, maps and vectors, and grows them between launches.

use std::time::Duration;

use bytemuck::Zeroable;
use swingletree_device::abi::{CONTAINER_BYTES, Header, Launch, Rehash, Shape};
use swingletree_device::memory::Address;
use tracing::{debug, info_span};

use super::config::LaunchConfig;
use super::context::{Area, DeviceContext};
use crate::backend::{Allocation, Grid};
use crate::error::{Error, Result};
use crate::options::Backend;

/// The room for what tasks add between asking for a pause and having paused. It is at most a 64th of the memory limit.
const RESERVE_BYTES: u64 = 256 << 20;
/// A grown container has this many slots for each entry, or fewer if memory is short.
const SLOTS_PER_ENTRY: [u64; 2] = [6, 3];

/// `shape` with at least `capacity` slots, and the reserve.
fn sized(context: &DeviceContext, shape: Shape, capacity: u64) -> Shape {
    let reserve = RESERVE_BYTES.min(context.memory_limit() / 64) / u64::from(shape.slot_bytes);
    // A GPU's lanes would fill a smaller table before any had seen the pause. The simulator is to grow often.
    let least = match context.backend() {
        _ if shape.is_vector() => reserve,
        Backend::Cuda => reserve / 32,
        Backend::Cpu => 1024,
        Backend::Sim => 0,
    };
    let capacity = capacity.max(least).clamp(16, CONTAINER_BYTES);
    let with_tables = |overflow_tables| Shape { overflow_tables, ..shape.with_capacity(capacity) };
    let tables = if shape.is_vector() { 0..=0 } else { 1..=Shape::MOST_TABLES };
    let fewest = with_tables(*tables.start());
    tables.map(with_tables).take_while(|shape| shape.slots() - capacity <= reserve).last().unwrap_or(fewest)
}

/// A new container for about `expected` entries, whose slots are those of `shape`.
pub fn create(context: &mut DeviceContext, shape: Shape, expected: u64) -> Result<Address> {
    let offset = context.arena(Area::Buffers).free_container_offset().ok_or(Error::TooManyContainers)?;
    // A table that is a third full has much shorter probes than one that is half full.
    let is_roomy = expected.saturating_mul(3 * u64::from(shape.slot_bytes)) <= context.memory_limit() / 4;
    let slots = if is_roomy && !shape.is_vector() { 3 } else { 2 };
    let shape = sized(context, shape, expected.saturating_mul(slots));
    let memory = allocate(context, shape)?;
    context.executor().upload(&memory, 0, bytemuck::bytes_of(&Header { shape, ..Header::zeroed() }))?;
    Ok(install(context, offset, memory, shape))
}

fn allocate(context: &mut DeviceContext, shape: Shape) -> Result<Allocation> {
    let bytes = shape.bytes(shape.slots());
    if bytes > CONTAINER_BYTES {
        return Err(context.out_of_memory("a container", bytes));
    }
    context.require("a container", bytes)?;
    if shape.is_vector() {
        context.executor().allocate(bytes)
    } else {
        context.executor().allocate_zeroed(bytes)
    }
}

fn install(context: &mut DeviceContext, offset: u64, memory: Allocation, shape: Shape) -> Address {
    let start = context.arena(Area::Buffers).put(offset, memory);
    context.arena(Area::Buffers).describe_container(offset, shape);
    start
}

pub fn header(context: &mut DeviceContext, offset: u64) -> Result<Header> {
    let (executor, [_, buffers]) = context.arenas();
    buffers.header(executor, offset)
}

/// Ends the growth of the container at `offset`, so that its entries keep their slots.
pub fn pin(context: &mut DeviceContext, offset: u64) -> Result<Header> {
    let header = header(context, offset)?;
    let shape = Shape { is_pinned: 1, ..header.shape };
    context.upload(Area::Buffers, offset, bytemuck::bytes_of(&shape))?;
    context.arena(Area::Buffers).describe_container(offset, shape);
    Ok(header)
}

/// After a launch: replaces each container that has reached its limit by a larger one. One that memory has no room for
/// asks for no more pauses, and goes on filling.
pub fn grow(context: &mut DeviceContext, config: &mut LaunchConfig) -> Result<()> {
    for (offset, entry) in context.arena(Area::Buffers).containers() {
        let header = Header { shape: entry.shape, ..header(context, offset)? };
        if entry.can_grow != 0 && header.count > entry.shape.limit() {
            let _span = info_span!("grow", entries = header.count).entered();
            match larger_copy(context, config, offset, header)? {
                Some((memory, shape)) => _ = install(context, offset, memory, shape),
                None => context.arena(Area::Buffers).forbid_growth(offset),
            }
        }
    }
    config.set_memory(context.scheduler_memory());
    Ok(())
}

fn larger_copy(
    context: &mut DeviceContext,
    config: &LaunchConfig,
    offset: u64,
    old: Header,
) -> Result<Option<(Allocation, Shape)>> {
    for slots in SLOTS_PER_ENTRY {
        let shape = sized(context, old.shape, old.count.saturating_mul(slots));
        let memory = match allocate(context, shape) {
            Err(Error::OutOfMemory { .. } | Error::Allocation { .. }) => continue,
            memory => memory?,
        };
        debug!(slots = shape.capacity, "a container grows");
        if shape.is_vector() {
            let (executor, [_, buffers]) = context.arenas();
            executor.copy((&memory, 0), buffers.locate(offset), old.shape.bytes(old.used_slots()))?;
        }
        let mut header = Header { shape, overflow_end: 0, ..old };
        context.executor().upload(&memory, 0, bytemuck::bytes_of(&header))?;
        if !shape.is_vector() {
            let (from, is_wide) =
                (context.address_of(Area::Buffers, offset), shape.key_offset == 0 && shape.key_words == 4);
            for half in 0..=is_wide.into() {
                rehash(context, config, Rehash { from, to: memory.address(), half })?;
            }
            context.executor().download(&memory, 0, bytemuck::bytes_of_mut(&mut header))?;
        }
        return Ok((header.overflow_end != u64::MAX).then_some((memory, shape)));
    }
    Ok(None)
}

#[allow(unsafe_code)]
fn rehash(context: &mut DeviceContext, config: &LaunchConfig, rehash: Rehash) -> Result<()> {
    let launch = Launch { rehash, ..context.describe_launch(config) };
    let env = vec![0; config.program.graph_info.env_bytes as usize / 16 + 2];
    let grid = Grid { program: config.program, launch, layout: config.layout, env, blocks: config.blocks };
    // SAFETY: such a launch touches only the two tables, which have the sizes of their shapes, and it ends here.
    unsafe { context.executor().launch(grid)? };
    while !context.executor().wait(Duration::from_millis(10))? {}
    Ok(())
}
