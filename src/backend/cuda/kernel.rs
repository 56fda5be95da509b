//! The driver's calls for modules and their kernels. The context must be current.

use std::ffi::{CStr, c_void};
use std::ptr;

use cudarc::driver::sys::{CUfunction, CUmodule, CUstream};

use super::driver::{Driver, call};
use crate::backend::Handle;
use crate::error::Result;
use crate::ids::Geometry;

/// Loads a module in the current context.
///
/// # Safety
/// `code` must be the linker's output, or PTX that ends with a null byte.
pub unsafe fn load(driver: &Driver, code: *const c_void) -> Result<Handle> {
    let mut module = ptr::null_mut();
    // SAFETY: the caller's promise, and a place for the result.
    unsafe { call!(driver, cuModuleLoadData(&mut module, code)) }?;
    Ok(Handle(module as usize))
}

/// Unloads a module from the current context.
///
/// # Safety
/// It must be loaded and idle, and this its last use.
pub unsafe fn unload(driver: &Driver, module: Handle) -> Result {
    // SAFETY: the caller's promise.
    unsafe { call!(driver, cuModuleUnload(module.0 as CUmodule)) }
}

/// Finds a kernel in a loaded module.
pub fn function(driver: &Driver, module: Handle, name: &CStr) -> Result<CUfunction> {
    let (mut function, module) = (ptr::null_mut(), module.0 as CUmodule);
    // SAFETY: the module is loaded, and the other arguments are a string and a place for the result.
    unsafe {
        call!(
            driver,
            cuModuleGetFunction(&mut function, module, name.as_ptr())
        )
    }?;
    Ok(function)
}

/// The geometry of a kernel that is no region, and its shared memory.
pub fn one_gang_of(threads: u32) -> (Geometry, u32) {
    let geometry = Geometry {
        gangs: 1,
        workers: 1,
        vector_length: threads,
    };
    (geometry, 0)
}

/// Queues a kernel in the current context. The driver copies its parameters during the call.
///
/// # Safety
/// `parameters` must hold the address of each that the kernel takes, and may be null if it takes none.
#[inline]
pub unsafe fn launch(
    driver: &Driver,
    function: CUfunction,
    (geometry, shared_bytes): (Geometry, u32),
    stream: CUstream,
    parameters: *mut *mut c_void,
) -> Result {
    let Geometry {
        gangs,
        workers,
        vector_length,
    } = geometry;
    // SAFETY: the caller's promise.
    unsafe {
        call!(
            driver,
            cuLaunchKernel(
                function,
                gangs,
                1,
                1,
                vector_length,
                workers,
                1,
                shared_bytes,
                stream,
                parameters,
                ptr::null_mut()
            )
        )
    }
}
