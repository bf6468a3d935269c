//! Cheap pseudo-random numbers.

use bytemuck::{Pod, Zeroable};

/// A counter, hashed. Lanes that hold equal copies draw equal numbers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Random(u32);

impl Random {
    #[inline(always)]
    pub fn new(seed: u32) -> Self {
        Self(seed)
    }

    /// A generator of its own for each `key`, such as a lane or a variable.
    #[inline(always)]
    pub fn fork(self, key: u32) -> Self {
        Self(self.0 ^ Self(key).bits())
    }

    #[inline(always)]
    pub fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9);
        let bits = (self.0 ^ self.0 >> 16).wrapping_mul(0x85EB_CA6B);
        let bits = (bits ^ bits >> 13).wrapping_mul(0xC2B2_AE35);
        bits ^ bits >> 16
    }

    /// Below `count`, or 0 if that is 0.
    #[inline(always)]
    pub fn below(&mut self, count: u32) -> u32 {
        ((u64::from(self.bits()) * u64::from(count)) >> 32) as u32
    }

    #[inline(always)]
    pub fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    /// Above 0, and at most 1.
    #[inline(always)]
    pub fn fraction(&mut self) -> f32 {
        ((self.bits() >> 8) + 1) as f32 / (1 << 24) as f32
    }

    /// Close to exponentially distributed. A float's bits are a piecewise linear logarithm of it.
    #[inline(always)]
    pub fn exponential(&mut self) -> f32 {
        (1f32.to_bits() - self.fraction().to_bits() + 1) as f32 / (1 << 23) as f32
    }
}
