//! The numbers that rewritten source passes to the library, which compiles this file too.
//!
//! They are part of the library's ABI, so none may change its meaning.

/// In place of a queue, where an `if` clause keeps the construct on the host.
pub const ON_HOST: i32 = -1000;

/// The queue of the kernels of a `kernels` region that has no `async`. No program is likely to choose it.
pub const OWN_QUEUE: u32 = i32::MAX.cast_unsigned();

/// The most levels of pointers that the library follows.
pub const DEEPEST_ROWS: usize = 3;

/// Data is uploaded as it becomes present, or by an update.
pub const COPY_IN: i32 = 1;
/// Data is downloaded as it stops being present, or by an update.
pub const COPY_OUT: i32 = 1 << 1;
/// It is an error if the data is absent.
pub const REQUIRED: i32 = 1 << 2;
/// Absent data is passed over.
pub const IF_PRESENT: i32 = 1 << 3;
/// Data is filled with zeros as it becomes present.
pub const ZERO: i32 = 1 << 4;
/// `finalize`.
pub const FINALIZE: i32 = 1 << 5;
/// The region is sure to follow the pointer, so it is an error if the device cannot.
pub const FOLLOWED: i32 = 1 << 6;
/// The data is held for one compute construct, so what is present already need not be counted.
pub const COMPUTE: i32 = 1 << 7;

/// The action of `enter data`. With none of these three, data is held from `acc_rs_begin` to `acc_rs_end`.
pub const ENTER: i32 = 1 << 8;
/// That of `exit data`.
pub const EXIT: i32 = 1 << 9;
/// That of `update`.
pub const UPDATE: i32 = 1 << 10;
