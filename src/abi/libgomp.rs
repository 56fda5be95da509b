//! Tells libgomp of each image too, for the programs whose `omp target` regions are left to it.

use std::ffi::{CStr, c_int, c_uint};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::address::HostAddr;
use crate::host::symbols::{in_libgomp, libgomp};

/// Some image needs a feature that only libgomp has.
pub static NEEDS_LIBGOMP: AtomicBool = AtomicBool::new(false);

/// Such an image is newer than the libgomp of this process, which was therefore not told of it.
pub static LIBGOMP_IS_TOO_OLD: AtomicBool = AtomicBool::new(false);

/// Notes that an image of this version needs libgomp.
pub fn note_need(version: c_uint) {
    NEEDS_LIBGOMP.store(true, Relaxed);
    LIBGOMP_IS_TOO_OLD.fetch_or(!can_load(version), Relaxed);
}

/// Whether libgomp is new enough for an image of this version. PyTorch, for one, brings an old one.
fn can_load(version: c_uint) -> bool {
    let contemporary = match version >> 16 {
        0 | 1 => c"GOMP_offload_register_ver",
        2 => c"GOMP_taskwait_depend_nowait",
        _ => c"GOMP_target_map_indirect_ptr",
    };
    in_libgomp(contemporary).is_some()
}

/// Passes a call on to libgomp, unless that is too old for the image and would end the process.
///
/// # Safety
/// The arguments must be those of GCC's call of the function that has this `name`.
pub unsafe fn tell_libgomp(
    name: &CStr,
    version: c_uint,
    table: HostAddr,
    target: c_int,
    data: HostAddr,
) {
    let function = libgomp!(name, fn(c_uint, HostAddr, c_int, HostAddr));
    if let Some(function) = function.filter(|_| can_load(version)) {
        // SAFETY: libgomp's function has the signature of ours.
        unsafe { function(version, table, target, data) }
    }
}
