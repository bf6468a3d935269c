//! Ranges on the timeline of Nsight Systems, and of any other tool that takes NVTX.

use std::fmt::Arguments;
use std::marker::PhantomData;

/// A range that lasts until this is dropped. Ranges nest, so it stays on its thread.
pub struct NvtxRange(PhantomData<*const ()>);

impl NvtxRange {
    #[cfg_attr(not(feature = "cuda"), expect(unused_variables))]
    pub fn push(name: Arguments<'_>) -> Self {
        #[cfg(feature = "cuda")]
        nvtx::range_push!("{name}");
        Self(PhantomData)
    }
}

impl Drop for NvtxRange {
    fn drop(&mut self) {
        #[cfg(feature = "cuda")]
        nvtx::range_pop!();
    }
}
