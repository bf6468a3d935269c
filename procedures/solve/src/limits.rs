//! The largest models that the solver takes. Anything larger is refused with a message.

/// Variables in a file.
pub const VARIABLES: usize = 1 << 22;

/// Constraints in a file.
pub const CONSTRAINTS: usize = 1 << 23;

/// Array items and ranges of sets in a file, counted again wherever their name is used.
pub const OPERANDS: usize = 1 << 26;

/// Brackets and annotations inside each other.
pub const NESTING: usize = 64;

/// The magnitude of a value or a coefficient: 2^63 − 2^32, which is as far as two 32-bit digits reach.
pub const VALUE: i64 = 2 * VALUE_32 * (VALUE_32 + 1);

/// The magnitude of the values that the device holds. A variable with larger ones is split into two.
pub const VALUE_32: i64 = i32::MAX as i64;

/// The magnitude that a linear sum may reach.
pub const SUM: i128 = 3 << 125;

/// The widest domain that can lose values between its bounds. Wider ones are narrowed from their ends.
pub const WIDTH_WITH_HOLES: i64 = 2048;
