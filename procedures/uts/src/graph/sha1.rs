//! SHA-1 of the two short messages that the trees need, in one block each.

const START: [u32; 5] = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476, 0xc3d2_e1f0];

/// The hash of 16 zero bytes and the seed.
pub fn root(seed: u32) -> [u32; 5] {
    compress([0, 0, 0, 0, seed, 1 << 31, 0, 0, 0, 0, 0, 0, 0, 0, 0, 160], 1)
}

/// The hash of a parent's state and a child's number. A GPU's integer unit is the limit here. If the
/// compiler cannot see that `one` is 1, two additions of each round go to the idle multiplier instead.
#[inline(always)]
pub fn child([a, b, c, d, e]: [u32; 5], index: u32, one: u32) -> [u32; 5] {
    compress([a, b, c, d, e, index, 1 << 31, 0, 0, 0, 0, 0, 0, 0, 0, 192], one)
}

#[inline(always)]
fn compress(mut words: [u32; 16], one: u32) -> [u32; 5] {
    let mut state = START;
    // Unrolled by hand: the compiler leaves the loop rolled, and `words` then lives in local memory.
    macro_rules! rounds {
        ($($first:literal)*) => {$(
            state = round(state, &mut words, $first, one);
            state = round(state, &mut words, $first + 1, one);
            state = round(state, &mut words, $first + 2, one);
            state = round(state, &mut words, $first + 3, one);
        )*};
    }
    rounds!(0 4 8 12 16 20 24 28 32 36 40 44 48 52 56 60 64 68 72 76);
    core::array::from_fn(|index| state[index].wrapping_add(START[index]))
}

#[inline(always)]
fn round([a, b, c, d, e]: [u32; 5], words: &mut [u32; 16], t: usize, one: u32) -> [u32; 5] {
    if t >= 16 {
        words[t % 16] =
            (words[(t + 13) % 16] ^ words[(t + 8) % 16] ^ words[(t + 2) % 16] ^ words[t % 16]).rotate_left(1);
    }
    let (mix, key) = match t / 20 {
        0 => (b & c | !b & d, 0x5a82_7999u32),
        1 => (b ^ c ^ d, 0x6ed9_eba1),
        2 => (b & c | b & d | c & d, 0x8f1b_bcdc),
        _ => (b ^ c ^ d, 0xca62_c1d6),
    };
    let add = |sum: u32, term: u32| sum.wrapping_mul(one).wrapping_add(term);
    [
        add(add(key.wrapping_add(words[t % 16]), e), mix).wrapping_add(a.rotate_left(5)),
        a,
        b.rotate_left(30),
        c,
        d,
    ]
}
