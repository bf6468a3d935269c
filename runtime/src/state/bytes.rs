//! Reads and writes plain values at any offset of some bytes, whatever their alignment.

use bytemuck::Pod;

pub fn field<T: Pod>(bytes: &[u8], offset: usize) -> T {
    bytemuck::pod_read_unaligned(&bytes[offset..offset + size_of::<T>()])
}

pub fn put<T: Pod>(bytes: &mut [u8], offset: usize, value: T) {
    bytes[offset..offset + size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
}
