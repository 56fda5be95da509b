//! Has the driver compile PTX objects, and link them into one module.

use std::borrow::Cow;
use std::ffi::{CStr, c_void};
use std::ptr;

use cudarc::driver::sys::{CUjit_option, CUjitInputType, CUlinkState};

use super::driver::{Driver, call};
use super::kernel::load;
use crate::backend::Handle;
use crate::error::{Error, Result};

const LOG_SIZE: usize = 16 << 10;

/// Compiles PTX objects into one module in the current context.
pub fn link(driver: &Driver, objects: &[Cow<'_, CStr>]) -> Result<Handle> {
    let mut log = vec![0u8; LOG_SIZE];
    let mut options = [
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
    ];
    let mut values = [
        log.as_mut_ptr().cast::<c_void>(),
        ptr::without_provenance_mut(LOG_SIZE - 1),
    ];
    let mut state = ptr::null_mut();
    // SAFETY: the options and the log outlive the state, which is destroyed before they are read.
    let module = unsafe {
        call!(
            driver,
            cuLinkCreate_v2(
                options.len() as u32,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
                &mut state
            )
        )?;
        let module = compile(driver, state, objects);
        call!(driver, cuLinkDestroy(state))?;
        module
    };
    module.map_err(|error| match error {
        Error::Driver { .. } => {
            let log = CStr::from_bytes_until_nul(&log)
                .unwrap_or_default()
                .to_string_lossy();
            Error::Compile(format!("{error}\n{log}").trim_end().to_owned())
        }
        other => other,
    })
}

/// # Safety
/// `state` must be a live linker.
unsafe fn compile(
    driver: &Driver,
    state: CUlinkState,
    objects: &[Cow<'_, CStr>],
) -> Result<Handle> {
    let (mut binary, mut size) = (ptr::null_mut(), 0);
    // SAFETY: each object is a string of the given size, and `binary` lives as long as `state`.
    unsafe {
        for object in objects {
            let text = object.to_bytes_with_nul();
            call!(
                driver,
                cuLinkAddData_v2(
                    state,
                    CUjitInputType::CU_JIT_INPUT_PTX,
                    text.as_ptr().cast(),
                    text.len(),
                    ptr::null(),
                    0,
                    ptr::null_mut(),
                    ptr::null_mut()
                )
            )?;
        }
        call!(driver, cuLinkComplete(state, &mut binary, &mut size))?;
        load(driver, binary)
    }
}
