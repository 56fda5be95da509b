//! Has the driver compile PTX objects, and link them into one module.

use std::borrow::Cow;
use std::ffi::{CStr, c_int, c_void};
use std::{ptr, thread};

use cudarc::driver::sys::{CUjit_option, CUjitInputType, CUlinkState};

use super::driver::{Driver, call};
use super::kernel::load;
use crate::backend::Handle;
use crate::error::{Error, Result};

const LOG_SIZE: usize = 16 << 10;
/// The option that has several threads compile an object, and the first driver that takes it.
const CU_JIT_SPLIT_COMPILE: u32 = 34;
const SPLITS_SINCE: c_int = 13_000;
/// The number is part of the key to the driver's cache, so it must not follow the cores that a run happens to have.
const THREADS: usize = 8;
/// With fewer, those threads only get in each other's way.
const FEWEST_CORES: usize = 3;

/// Compiles PTX objects into one module in the current context.
pub fn link(driver: &Driver, objects: &[Cow<'_, CStr>]) -> Result<Handle> {
    let mut log = vec![0u8; LOG_SIZE];
    let mut options = [
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER as u32,
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES as u32,
        CU_JIT_SPLIT_COMPILE,
    ];
    let mut values = [
        log.as_mut_ptr().cast::<c_void>(),
        ptr::without_provenance_mut(LOG_SIZE - 1),
        ptr::without_provenance_mut(THREADS),
    ];
    let mut version = 0;
    // SAFETY: the argument is a place for the result.
    unsafe { call!(driver, cuDriverGetVersion(&mut version)) }?;
    let has_cores = thread::available_parallelism().is_ok_and(|it| it.get() >= FEWEST_CORES);
    let count = options.len() - usize::from(version < SPLITS_SINCE || !has_cores);
    let mut state = ptr::null_mut();
    // SAFETY: the options and the log outlive the state, which is destroyed before they are read.
    let module = unsafe {
        call!(
            driver,
            cuLinkCreate_v2(
                count as u32,
                options.as_mut_ptr().cast(),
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
