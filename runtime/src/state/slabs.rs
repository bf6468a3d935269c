//! Migrates the join frames of a checkpoint of format 1.
//!
//! That format set a slab of frames aside for each warp, and kept those off the free lists. The bytes
//! just before the first slab have a bit for each of their frames, which is set while it is in use.

use serde::{Deserialize, Serialize};

const SLAB_FRAMES: u64 = 1024;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Slabs {
    /// The first frame of the first slab. Frames are numbered from 1.
    first: u32,
    count: u32,
}

impl Slabs {
    fn frames(self) -> u64 {
        u64::from(self.count) * SLAB_FRAMES
    }

    /// Where the bits start among the saved frames.
    fn bitmap_offset(self, frame_bytes: u64) -> Option<u64> {
        (u64::from(self.first.checked_sub(1)?) * frame_bytes).checked_sub(self.frames() / 8)
    }

    /// Whether the slabs and their bits lie within `saved_bytes` of frames.
    pub fn fit(self, saved_bytes: u64, frame_bytes: u64) -> bool {
        self.count == 0
            || self.bitmap_offset(frame_bytes).is_some()
                && u64::from(self.first) - 1 + self.frames() <= saved_bytes / frame_bytes
    }

    /// The frames of the slabs that no join waits in. The slabs must [`fit`](Self::fit) in `saved`.
    pub fn free_frames(self, saved: &[u8], frame_bytes: usize) -> impl Iterator<Item = u32> {
        let bits =
            saved.get(self.bitmap_offset(frame_bytes as u64).unwrap_or(0) as usize..).unwrap_or_default();
        let is_free = move |index: &u32| bits[*index as usize / 8] >> (index % 8) & 1 == 0;
        (0..self.frames() as u32).filter(is_free).map(move |index| self.first + index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_frames_whose_bits_are_clear_are_freed() {
        let (slabs, mut saved) = (Slabs { first: 32, count: 1 }, vec![0xff; 16 * (31 + 1024)]);
        assert!(slabs.fit(saved.len() as u64, 16) && !slabs.fit(saved.len() as u64 - 16, 16));
        saved[16 * 31 - 128] = 0b1111_1010;
        saved[16 * 31 - 1] = 0b0111_1111;
        assert_eq!(Vec::from_iter(slabs.free_frames(&saved, 16)), [32, 34, 32 + 1023]);
        assert_eq!(Slabs { first: 64, count: 0 }.free_frames(&[], 16).count(), 0);
    }
}
