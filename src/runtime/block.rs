//! A piece of device memory that the pool has handed out.

use crate::address::DeviceAddr;

/// Device memory from the pool. It is aligned to its size, up to 256 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// Its first byte.
    pub start: DeviceAddr,
    /// Its size, which may be more than was asked for.
    pub capacity: usize,
    /// The pool's slab from which it was cut, unless it is a whole allocation.
    pub slab: Option<u32>,
}
