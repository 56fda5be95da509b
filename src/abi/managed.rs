//! The managed heap, for `crates/cli/support/managed`. These are no part of the interface, and never fail.

use std::ffi::c_void;

use crate::address::HostAddr;
use crate::runtime::managed;

/// Gives null where the host's own allocator should serve the request.
#[unsafe(export_name = "ACC_RS_managed_allocate")]
extern "C" fn allocate(bytes: usize, alignment: usize) -> *mut c_void {
    managed::allocate(bytes, alignment)
        .unwrap_or_default()
        .as_ptr()
}

/// Says whether the block was managed.
#[unsafe(export_name = "ACC_RS_managed_free")]
extern "C" fn free(block: *mut c_void) -> bool {
    managed::free(HostAddr::of(block))
}

/// Gives 0 for a block that is not managed.
#[unsafe(export_name = "ACC_RS_managed_size")]
extern "C" fn size(block: *mut c_void) -> usize {
    managed::block_size(HostAddr::of(block)).unwrap_or(0)
}
