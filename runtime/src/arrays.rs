//! The arrays that a runtime keeps on its first device.

use bytemuck::Pod;
use tracing::info_span;

use crate::site::Access;
use crate::{Buffer, Input, Result, Runtime};

impl Runtime {
    /// Copies `values` to the device, for tasks to read, until [`free_input`](Self::free_input).
    ///
    /// # Errors
    /// If the memory is not there.
    pub fn input<T: Pod>(&mut self, values: &[T]) -> Result<Input<T>> {
        let offset = self.site.allocate(Access::Read, size_of_val(values) as u64)?;
        let _span = info_span!("upload", bytes = size_of_val(values)).entered();
        self.site.executor.upload(&self.site.inputs.memory, offset, bytemuck::cast_slice(values))?;
        self.site.stats.bytes_copied += size_of_val(values) as u64;
        Ok(Input::at(offset, values.len()))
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
    /// If the lengths differ, or the buffer is not this runtime's.
    pub fn write<T: Pod>(&mut self, buffer: Buffer<T>, values: &[T]) -> Result<()> {
        assert_eq!(buffer.len(), values.len(), "the buffer and the values differ in length");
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
    /// If the buffer is not this runtime's.
    pub fn read<T: Pod>(&mut self, buffer: Buffer<T>) -> Result<Vec<T>> {
        assert!(
            buffer.fits(self.site.buffers.memory.bytes()),
            "this `Buffer` does not belong to the runtime"
        );
        let mut values = vec![T::zeroed(); buffer.len()];
        let bytes = bytemuck::cast_slice_mut(&mut values);
        let _span = info_span!("download", bytes = bytes.len()).entered();
        self.site.stats.bytes_copied += bytes.len() as u64;
        self.site.executor.download(&self.site.buffers.memory, buffer.offset(), bytes)?;
        Ok(values)
    }

    /// Runs `work`, and then frees every input and buffer that it has made and kept.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (inputs, buffers) = (self.site.inputs.offsets(), self.site.buffers.offsets());
        let result = work(self);
        self.site.inputs.release_all_but(&inputs);
        self.site.buffers.release_all_but(&buffers);
        result
    }

    /// Frees an input, so that later ones can use its memory.
    ///
    /// # Panics
    /// If this runtime did not make it, or has freed it.
    pub fn free_input<T>(&mut self, input: Input<T>) {
        assert!(self.site.inputs.release(input.offset()), "this `Input` is not allocated");
    }

    /// Frees a buffer, so that later ones can use its memory.
    ///
    /// # Panics
    /// If this runtime did not make it, or has freed it.
    pub fn free_buffer<T>(&mut self, buffer: Buffer<T>) {
        assert!(self.site.buffers.release(buffer.offset()), "this `Buffer` is not allocated");
    }
}
