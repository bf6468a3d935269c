//! The arrays that a runtime keeps on its first device.

use bytemuck::Pod;
use swingletree_device::memory::Extent;
use tracing::info_span;

use crate::arena::Arena;
use crate::site::Access;
use crate::{Buffer, Input, Result, Runtime};

/// The live array that a `kind` of handle points into.
#[track_caller]
fn array_of(arena: &Arena, handle: Extent, kind: &str) -> Extent {
    match arena.array_of(handle) {
        Some(array) => array,
        None => panic!("this `{kind}` does not belong to the runtime, or has been freed"),
    }
}

#[track_caller]
fn free(arena: &mut Arena, handle: Extent, kind: &str) {
    if handle != Extent::EMPTY {
        assert!(array_of(arena, handle, kind) == handle, "only a whole `{kind}` can be freed, not a slice");
        arena.release(handle.start.offset());
    }
}

impl Runtime {
    /// Copies `values` to the device, for tasks to read, until [`free_input`](Self::free_input).
    ///
    /// # Errors
    /// If the memory is not there.
    pub fn input<T: Pod>(&mut self, values: &[T]) -> Result<Input<T>> {
        let start = self.site.allocate(Access::Read, size_of_val(values) as u64)?;
        let _span = info_span!("upload", bytes = size_of_val(values)).entered();
        self.site.executor.upload(&self.site.inputs.memory, start.offset(), bytemuck::cast_slice(values))?;
        self.site.stats.bytes_copied += size_of_val(values) as u64;
        Ok(Input::at(start, values.len()))
    }

    /// Makes a buffer of `len` zeroed elements. It stays on the device from job to job, until
    /// [`free_buffer`](Self::free_buffer).
    ///
    /// # Errors
    /// If the memory is not there.
    pub fn buffer<T: Pod>(&mut self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.unfilled_buffer(len)?;
        self.site.executor.zero(&self.site.buffers.memory, buffer.offset(), (len * size_of::<T>()) as u64)?;
        Ok(buffer)
    }

    /// Like [`buffer`](Self::buffer), but of unspecified contents. On the CPU, the pages that no
    /// task touches then cost nothing.
    ///
    /// # Errors
    /// If the memory is not there.
    pub fn unfilled_buffer<T: Pod>(&mut self, len: usize) -> Result<Buffer<T>> {
        let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
        Ok(Buffer::at(self.site.allocate(Access::Write, bytes)?, len))
    }

    /// Makes a buffer that holds `values`.
    ///
    /// # Errors
    /// If the memory is not there.
    pub fn buffer_from<T: Pod>(&mut self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = Buffer::at(self.site.allocate(Access::Write, size_of_val(values) as u64)?, values.len());
        self.write(buffer, values)?;
        Ok(buffer)
    }

    /// Replaces the elements of a buffer, or of a [`slice`](Buffer::slice) of one.
    ///
    /// # Errors
    /// If the device fails.
    ///
    /// # Panics
    /// If the lengths differ, or the buffer is freed or not this runtime's.
    #[track_caller]
    pub fn write<T: Pod>(&mut self, buffer: Buffer<T>, values: &[T]) -> Result<()> {
        assert_eq!(buffer.len(), values.len(), "the buffer and the values differ in length");
        if buffer.is_empty() {
            return Ok(());
        }
        array_of(&self.site.buffers, buffer.extent(), "Buffer");
        let _span = info_span!("upload", bytes = size_of_val(values)).entered();
        self.site.stats.bytes_copied += size_of_val(values) as u64;
        self.site.executor.upload(&self.site.buffers.memory, buffer.offset(), bytemuck::cast_slice(values))
    }

    /// The elements of a buffer, or of a [`slice`](Buffer::slice) of one.
    ///
    /// # Errors
    /// If the device fails.
    ///
    /// # Panics
    /// If the buffer is freed or not this runtime's.
    #[track_caller]
    pub fn read<T: Pod>(&mut self, buffer: Buffer<T>) -> Result<Vec<T>> {
        if buffer.is_empty() {
            return Ok(Vec::new());
        }
        array_of(&self.site.buffers, buffer.extent(), "Buffer");
        let mut values = vec![T::zeroed(); buffer.len()];
        let bytes = bytemuck::cast_slice_mut(&mut values);
        let _span = info_span!("download", bytes = bytes.len()).entered();
        self.site.stats.bytes_copied += bytes.len() as u64;
        self.site.executor.download(&self.site.buffers.memory, buffer.offset(), bytes)?;
        Ok(values)
    }

    /// Runs `work`, and then frees every input and buffer that it has made and kept.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (inputs, buffers) = (self.site.inputs.arrays(), self.site.buffers.arrays());
        let result = work(self);
        self.site.inputs.release_all_but(&inputs);
        self.site.buffers.release_all_but(&buffers);
        result
    }

    /// Frees an input, so that later ones can use its memory. [`Input::EMPTY`] needs no freeing, and is ignored.
    ///
    /// # Panics
    /// If this runtime did not make it or has freed it, or it is only a slice.
    #[track_caller]
    pub fn free_input<T>(&mut self, input: Input<T>) {
        free(&mut self.site.inputs, input.extent(), "Input");
    }

    /// Frees a buffer, so that later ones can use its memory. [`Buffer::EMPTY`] needs no freeing, and is ignored.
    ///
    /// # Panics
    /// If this runtime did not make it or has freed it, or it is only a slice.
    #[track_caller]
    pub fn free_buffer<T>(&mut self, buffer: Buffer<T>) {
        free(&mut self.site.buffers, buffer.extent(), "Buffer");
    }
}
