//! OpenMP's device constructs and routines, so that they and OpenACC have one present table.
//!
//! libgomp keeps the host's threads and tasks. It also keeps all of this in a process that has no
//! GPU or no GPU code, or that needs a feature which only libgomp has.

mod constructs;
mod items;
mod memory;

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use super::libgomp::{LIBGOMP_IS_TOO_OLD, NEEDS_LIBGOMP};
use crate::config::settings;
use crate::error::{Error, Result};
use crate::host::symbols::libgomp;
use crate::ids::DeviceType;
use crate::runtime::{registry, selection};

/// Whether a call is worth a look. Other programs must not notice us, as PyTorch would.
fn has_gpu_code() -> bool {
    !settings().openmp_is_on_host && registry::any_registered()
}

/// How many devices OpenMP has, unless that is for libgomp to say. The first answer holds for good.
fn device_count() -> Result<Option<c_int>> {
    static IS_OURS: OnceLock<bool> = OnceLock::new();
    let needs_libgomp = NEEDS_LIBGOMP.load(Relaxed);
    let count = selection::count_for_program(DeviceType::Nvidia)?;
    if count > 0 && LIBGOMP_IS_TOO_OLD.load(Relaxed) {
        return Err(Error::OpenMpApart(
            "this process has a libgomp that is too old for its GPU code",
        ));
    }
    match (
        *IS_OURS.get_or_init(|| count > 0 && !needs_libgomp),
        needs_libgomp,
    ) {
        (true, true) => Err(Error::OpenMpApart(
            "a library that needs those came after the first use of a device",
        )),
        (is_ours, _) => Ok(is_ours.then_some(count as c_int)),
    }
}

/// What a device number stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OmpDevice {
    Gpu(u16),
    Host,
    /// Whatever libgomp takes it for.
    Libgomps,
}

impl OmpDevice {
    /// The device that a routine names.
    fn named(number: c_int) -> Result<Self> {
        Ok(match device_count()? {
            None => Self::Libgomps,
            Some(count) if (0..count).contains(&number) => Self::Gpu(number as u16),
            Some(_) => Self::Host,
        })
    }

    /// The device of a construct, for which -1 is the default one.
    fn of_construct(number: c_int) -> Result<Self> {
        let default = || {
            // SAFETY: the routine takes nothing.
            libgomp!(c"omp_get_default_device", fn() -> c_int).map_or(0, |get| unsafe { get() })
        };
        Self::named(if number == -1 { default() } else { number })
    }
}

/// Defines OpenMP's entry points. A body that gives `None` passes its arguments on to libgomp.
macro_rules! export_openmp {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty),* $(,)?) -> $result:ty $body:block)*) => {
        $(const _: () = {
            #[allow(unused_mut, clippy::too_many_arguments, reason = "the signatures are GCC's")]
            unsafe extern "C" fn body(caller: $crate::abi::export::Caller, $(mut $argument: $type),*) -> $result {
                const NAME: &str = concat!(stringify!($name), "\0");
                if $crate::abi::openmp::has_gpu_code()
                    && let Some(result) = $crate::abi::boundary::serve(stringify!($name), caller.address(), || $body)
                {
                    return result;
                }
                let name = std::ffi::CStr::from_bytes_with_nul(NAME.as_bytes()).unwrap_or_default();
                let theirs = $crate::host::symbols::libgomp!(name, fn($($type),*) -> $result);
                // SAFETY: the program's own call, as it would have been without us.
                unsafe { theirs.expect("a program that calls OpenMP has a runtime for it")($($argument),*) }
            }
            $crate::abi::export::symbol!(stringify!($name), body);
        };)*
    };
}
use export_openmp;

// The host's number is that of the devices. The names that end in `_` are Fortran's.
export_openmp!(
    fn omp_get_num_devices() -> c_int {
        device_count()
    }
    fn omp_get_num_devices_() -> c_int {
        device_count()
    }
    fn omp_get_initial_device() -> c_int {
        device_count()
    }
    fn omp_get_initial_device_() -> c_int {
        device_count()
    }
    fn omp_get_device_num() -> c_int {
        device_count()
    }
    fn omp_get_device_num_() -> c_int {
        device_count()
    }
);
