//! The values that tasks carry.
#![allow(unsafe_code)]

use core::any::TypeId;
use core::mem::transmute_copy;

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use super::Luggage;
use super::encoding::map;

/// A value that can be stored as plain bytes: a payload, an environment, totals, an output or a reply.
///
/// Numbers, `bool`, `char`, handles and all other [`Pod`] types are payloads. For a struct or an enum, write
/// `#[derive(Clone, Copy, Payload)]`. Its fields may be payloads, and arrays, tuples and `Option`s of them, to any
/// depth. Those three must be written out, and not named by a type alias, unless they are `Pod`.
///
/// A derived type is stored with its widest fields first and zeros in every gap, so equal values have equal
/// bytes, whichever compiler built the program. Floats count as equal only if their bits are.
///
/// The derive also finds the heap blocks that a task owns, for [`Procedure::pack`](crate::Procedure::pack): each
/// `Buffer` that lies in the heap, unless it is inside a `Pod` struct or its type is a generic parameter.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Payload`",
    label = "a task cannot carry this",
    note = "give a struct or an enum of your own `#[derive(Clone, Copy, Payload)]`",
    note = "a tuple, an `Option` or an array of derived types must be a field of such a type, or one of several parameters",
    note = "for a reference or a collection, pass an `Input` or a `Buffer`"
)]
pub trait Payload: Copy + 'static {
    /// The stored form.
    type Bits: Pod;

    /// Whether a value is stored as it is.
    #[doc(hidden)]
    const IS_PLAIN: bool = false;
    /// Whether it has an array, or another run of narrow numbers.
    #[doc(hidden)]
    const HAS_ARRAY: bool = false;
    /// Whether it is an [`Each`](crate::Each), which stands for a task for each of its items.
    #[doc(hidden)]
    const IS_EACH: bool = false;

    /// The same for equal values.
    fn to_bits(self) -> Self::Bits;

    /// Undoes [`to_bits`](Self::to_bits). Bits that no value has, as after a race, still give some value.
    fn from_bits(bits: Self::Bits) -> Self;

    #[doc(hidden)]
    #[inline(always)]
    fn array_to_bits<const N: usize>(values: [Self; N]) -> [Self::Bits; N] {
        map(values, Self::to_bits)
    }

    #[doc(hidden)]
    #[inline(always)]
    fn array_from_bits<const N: usize>(bits: [Self::Bits; N]) -> [Self; N] {
        map(bits, Self::from_bits)
    }

    /// Where in the bits the part is that has `size` bytes from `offset` on in a value, if it has a fixed place.
    #[doc(hidden)]
    #[inline(always)]
    fn locate(offset: usize, size: usize) -> Option<usize> {
        (offset == 0 && size == size_of::<Self>()).then_some(0)
    }

    /// These two are for an [`Each`](crate::Each).
    #[doc(hidden)]
    #[inline(always)]
    fn has_items(self) -> bool {
        false
    }

    #[doc(hidden)]
    #[inline(always)]
    fn without_first(self) -> Self {
        self
    }

    /// Hands over the heap blocks that its fields own.
    #[doc(hidden)]
    fn pack_parts(&mut self, _luggage: &mut impl Luggage) {}
}

/// The bytes of a `T` that has no padding. They may be invalid for it, as 2 is for a `bool`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Unchecked<T: CheckedBitPattern>(T::Bits);

// SAFETY: `T::Bits` allows any bytes.
unsafe impl<T: CheckedBitPattern> Zeroable for Unchecked<T> {}
// SAFETY: `T::Bits` allows any bytes, and has the layout of `T`, which has no padding.
unsafe impl<T: CheckedBitPattern + NoUninit> Pod for Unchecked<T> {}

/// These are the `Pod` types, for which nothing is checked, with `bool` and `char`.
#[diagnostic::do_not_recommend]
impl<T: CheckedBitPattern + NoUninit + Zeroable> Payload for T {
    type Bits = Unchecked<T>;

    const IS_PLAIN: bool = true;
    const HAS_ARRAY: bool = align_of::<T>() < 4 && size_of::<T>() > 2;

    #[inline(always)]
    fn to_bits(self) -> Self::Bits {
        // SAFETY: the layouts are the same, and any bytes are valid bits.
        unsafe { transmute_copy(&self) }
    }

    #[inline(always)]
    fn from_bits(bits: Self::Bits) -> Self {
        if TypeId::of::<T>() == TypeId::of::<bool>() {
            // One instruction, where the check takes three.
            return same(bytemuck::bytes_of(&bits)[0] & 1 != 0);
        }
        // SAFETY: the layouts are the same, and these bits are valid.
        if T::is_valid_bit_pattern(&bits.0) { unsafe { transmute_copy(&bits) } } else { T::zeroed() }
    }

    // A loop over the elements would split the array into them, or put it in local memory.
    #[inline(always)]
    fn array_to_bits<const N: usize>(values: [Self; N]) -> [Self::Bits; N] {
        // SAFETY: as in `to_bits`.
        unsafe { transmute_copy(&values) }
    }

    #[inline(always)]
    fn array_from_bits<const N: usize>(mut bits: [Self::Bits; N]) -> [Self; N] {
        for element in &mut bits {
            if !T::is_valid_bit_pattern(&element.0) {
                *element = Zeroable::zeroed();
            }
        }
        // SAFETY: as in `from_bits`, and zeros are valid for a `Zeroable` type.
        unsafe { transmute_copy(&bits) }
    }

    #[inline(always)]
    fn locate(offset: usize, size: usize) -> Option<usize> {
        (offset <= size_of::<T>() && size <= size_of::<T>() - offset).then_some(offset)
    }
}

/// The stored form of a payload.
pub type Bits<T> = <T as Payload>::Bits;

/// For code that knows that two types are the same, where the type checker does not.
#[inline(always)]
pub fn same<A: Payload, B: Payload>(value: A) -> B {
    assert!(TypeId::of::<A>() == TypeId::of::<B>());
    // SAFETY: they are one type, which is `Copy`.
    unsafe { transmute_copy(&value) }
}

/// The same value, copied field by field. A plain copy includes the padding, and a loop that keeps copying that has
/// it in a GPU's local memory.
#[inline(always)]
pub fn without_padding<T: Payload>(value: T) -> T {
    if cfg!(target_arch = "nvptx64") && !T::IS_PLAIN { T::from_bits(value.to_bits()) } else { value }
}

/// The value whose bits are all zero.
#[inline(always)]
pub fn blank<T: Payload>() -> T {
    T::from_bits(Zeroable::zeroed())
}
