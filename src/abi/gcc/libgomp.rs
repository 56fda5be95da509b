//! Tells libgomp of each image too, since the same image holds the program's `omp target` regions.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::mem;

use crate::address::HostAddr;
use crate::host::symbols::in_libgomp;

/// Passes a call on to libgomp, unless that is too old for the image and would end the process.
/// PyTorch, for one, brings an old libgomp of its own.
pub fn tell_libgomp(name: &CStr, version: c_uint, table: HostAddr, target: c_int, data: HostAddr) {
    let contemporary = match version >> 16 {
        0 | 1 => name,
        2 => c"GOMP_taskwait_depend_nowait",
        _ => c"GOMP_target_map_indirect_ptr",
    };
    if let Some(function) = in_libgomp(contemporary).and(in_libgomp(name)) {
        // SAFETY: libgomp's function has the signature of ours.
        unsafe {
            mem::transmute::<*mut c_void, extern "C" fn(c_uint, HostAddr, c_int, HostAddr)>(
                function.as_ptr(),
            )(version, table, target, data)
        }
    }
}
