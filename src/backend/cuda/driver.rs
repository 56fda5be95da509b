//! The CUDA driver's functions, looked up once, and their results as errors.
//!
//! The types are cudarc's. Its loader is not used, because it panics on a missing symbol, prefers
//! the toolkit's stub `libcuda.so`, and reads results into an enum that a newer driver outgrows.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;
use std::sync::OnceLock;

use cudarc::driver::sys::{
    CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUfunction,
    CUfunction_attribute, CUjit_option, CUjitInputType, CUlimit, CUlinkState, CUmodule,
    CUpointer_attribute, CUresult, CUstream,
};
use libloading::os::unix::Library;

use crate::error::{Error, Result};

/// A driver call's result, which may be a code that `CUresult` lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub struct Status(c_uint);

/// Calls a driver function and gives its failure as an [`Error`].
///
/// Each use stands in an `unsafe` block that says why the arguments are valid.
macro_rules! call {
    ($driver:expr, $function:ident($($argument:expr),* $(,)?)) => {
        ($driver.$function)($($argument),*).check($driver, stringify!($function))
    };
}
pub(super) use call;

macro_rules! functions {
    (
        $($name:ident($($argument:ty),*);)*
        => $($(#[$since:meta])* $newer:ident($($newer_argument:ty),*);)*
    ) => {
        /// The driver, loaded and initialised.
        #[allow(non_snake_case)]
        pub struct Driver {
            $(pub $name: unsafe extern "C" fn($($argument),*) -> Status,)*
            $($(#[$since])* pub $newer: Option<unsafe extern "C" fn($($newer_argument),*) -> Status>,)*
            _library: Library,
        }

        impl Driver {
            fn look_up(library: Library) -> std::result::Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of `cuda.h`.
                unsafe {
                    Ok(Self {
                        $($name: *library.get(stringify!($name))?,)*
                        $($newer: library.get(stringify!($newer)).ok().map(|found| *found),)*
                        _library: library,
                    })
                }
            }
        }
    };
}

functions! {
    cuInit(c_uint);
    cuDriverGetVersion(*mut c_int);
    cuGetErrorName(Status, *mut *const c_char);
    cuGetErrorString(Status, *mut *const c_char);

    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut CUdevice, c_int);
    cuDeviceGetName(*mut c_char, c_int, CUdevice);
    cuDeviceGetAttribute(*mut c_int, CUdevice_attribute, CUdevice);
    cuDeviceTotalMem_v2(*mut usize, CUdevice);
    cuDeviceCanAccessPeer(*mut c_int, CUdevice, CUdevice);
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    cuDevicePrimaryCtxRelease_v2(CUdevice);
    cuDevicePrimaryCtxGetState(CUdevice, *mut c_uint, *mut c_int);

    cuCtxGetCurrent(*mut CUcontext);
    cuCtxSetCurrent(CUcontext);
    cuCtxPushCurrent_v2(CUcontext);
    cuCtxPopCurrent_v2(*mut CUcontext);
    cuCtxGetDevice(*mut CUdevice);
    cuCtxSynchronize();
    cuCtxGetLimit(*mut usize, CUlimit);
    cuCtxSetLimit(CUlimit, usize);
    cuCtxEnablePeerAccess(CUcontext, c_uint);

    cuMemAlloc_v2(*mut CUdeviceptr, usize);
    cuMemAllocManaged(*mut CUdeviceptr, usize, c_uint);
    cuMemPrefetchAsync(CUdeviceptr, usize, CUdevice, CUstream);
    cuMemFree_v2(CUdeviceptr);
    cuMemGetInfo_v2(*mut usize, *mut usize);
    cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    cuMemFreeHost(*mut c_void);
    cuMemHostRegister_v2(*mut c_void, usize, c_uint);
    cuMemHostUnregister(*mut c_void);
    cuPointerGetAttributes(c_uint, *const CUpointer_attribute, *const *mut c_void, CUdeviceptr);

    cuMemcpyHtoDAsync_v2(CUdeviceptr, *const c_void, usize, CUstream);
    cuMemcpyDtoHAsync_v2(*mut c_void, CUdeviceptr, usize, CUstream);
    cuMemcpyDtoDAsync_v2(CUdeviceptr, CUdeviceptr, usize, CUstream);
    cuMemsetD32Async(CUdeviceptr, c_uint, usize, CUstream);
    cuMemcpyPeerAsync(CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, usize, CUstream);

    cuStreamCreate(*mut CUstream, c_uint);
    cuStreamDestroy_v2(CUstream);
    cuStreamSynchronize(CUstream);
    cuStreamQuery(CUstream);
    cuStreamWaitEvent(CUstream, CUevent, c_uint);
    cuStreamGetCtx(CUstream, *mut CUcontext);

    cuEventCreate(*mut CUevent, c_uint);
    cuEventRecord(CUevent, CUstream);
    cuEventQuery(CUevent);
    cuEventSynchronize(CUevent);
    cuEventElapsedTime(*mut f32, CUevent, CUevent);
    cuEventDestroy_v2(CUevent);

    cuLinkCreate_v2(c_uint, *mut CUjit_option, *mut *mut c_void, *mut CUlinkState);
    cuLinkAddData_v2(
        CUlinkState, CUjitInputType, *const c_void, usize, *const c_char,
        c_uint, *mut CUjit_option, *mut *mut c_void
    );
    cuLinkComplete(CUlinkState, *mut *mut c_void, *mut usize);
    cuLinkDestroy(CUlinkState);
    cuModuleLoadData(*mut CUmodule, *const c_void);
    cuModuleUnload(CUmodule);
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuModuleGetGlobal_v2(*mut CUdeviceptr, *mut usize, CUmodule, *const c_char);
    cuFuncGetAttribute(*mut c_int, CUfunction_attribute, CUfunction);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, CUfunction, c_int, usize);
    cuLaunchKernel(
        CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint,
        CUstream, *mut *mut c_void, *mut *mut c_void
    );
    =>
    /// Since CUDA 10.0.
    cuStreamIsCapturing(CUstream, *mut c_uint);
    /// Since CUDA 10.1.
    cuThreadExchangeStreamCaptureMode(*mut c_uint);
    /// Since CUDA 11.7.
    cuStreamWriteValue64_v2(CUstream, CUdeviceptr, u64, c_uint);
    /// Since CUDA 12.0.
    cuCtxGetId(CUcontext, *mut u64);
    /// Since CUDA 12.4.
    cuStreamGetGreenCtx(CUstream, *mut *mut c_void);
    /// Since CUDA 12.5.
    cuCtxRecordEvent(CUcontext, CUevent);
}

const FILE_NAME: &str = "libcuda.so.1";

/// Why no GPU can be used.
#[derive(Clone, Debug)]
pub struct NoGpu {
    /// A clause that says so.
    pub reason: String,
    /// Whether the machine seems meant to have one: its driver is there, and fails.
    pub is_fault: bool,
}

impl NoGpu {
    /// The driver works, and has none.
    pub(super) fn none_found() -> Self {
        Self {
            reason: "the CUDA driver found no GPU".to_owned(),
            is_fault: false,
        }
    }
}

impl From<Error> for NoGpu {
    fn from(error: Error) -> Self {
        Self {
            reason: error.to_string(),
            is_fault: true,
        }
    }
}

static DRIVER: OnceLock<std::result::Result<Driver, NoGpu>> = OnceLock::new();

impl Driver {
    /// Loads the driver at the first call.
    pub fn load() -> std::result::Result<&'static Self, NoGpu> {
        DRIVER
            .get_or_init(Self::initialise)
            .as_ref()
            .map_err(NoGpu::clone)
    }

    /// The driver, if `load` has found one.
    #[inline]
    pub fn loaded() -> Option<&'static Self> {
        DRIVER.get()?.as_ref().ok()
    }

    fn initialise() -> std::result::Result<Self, NoGpu> {
        // The driver stays loaded even if it fails, since its exit handlers are kept for later.
        // SAFETY: loading the driver runs only its own constructors.
        let library =
            unsafe { Library::open(Some(FILE_NAME), libc::RTLD_LAZY | libc::RTLD_NODELETE) };
        let driver = library.and_then(Self::look_up).map_err(|error| {
            let cause = std::error::Error::source(&error)
                .unwrap_or(&error)
                .to_string();
            NoGpu {
                // The loader names a file that it has found by its path, or names what that needs.
                is_fault: !cause.starts_with(FILE_NAME),
                reason: format!("the CUDA driver could not be loaded ({cause})"),
            }
        })?;
        // SAFETY: takes no pointer.
        let status = unsafe { (driver.cuInit)(0) };
        if status.is(CUresult::CUDA_ERROR_NO_DEVICE) {
            return Err(NoGpu::none_found());
        }
        status.check(&driver, "cuInit").map_err(|error| NoGpu {
            // The toolkit's stub stands in for the driver on machines that only build.
            is_fault: !status.is(CUresult::CUDA_ERROR_STUB_LIBRARY),
            ..error.into()
        })?;
        Ok(driver)
    }

    /// The driver's name and sentence for a result.
    fn explain(&self, status: Status) -> String {
        let text = |lookup: unsafe extern "C" fn(Status, *mut *const c_char) -> Status| {
            let mut found = ptr::null();
            // SAFETY: on success the driver points `found` at a static string.
            unsafe {
                lookup(status, &mut found)
                    .is_ok()
                    .then(|| CStr::from_ptr(found).to_string_lossy())
            }
        };
        match (text(self.cuGetErrorString), text(self.cuGetErrorName)) {
            (Some(sentence), Some(name)) => format!("{sentence} ({name})"),
            _ => format!("CUDA error {}", status.0),
        }
    }
}

impl Status {
    /// Whether the call succeeded.
    #[inline]
    pub fn is_ok(self) -> bool {
        self.is(CUresult::CUDA_SUCCESS)
    }

    /// Whether the call gave this result.
    #[inline]
    pub fn is(self, result: CUresult) -> bool {
        self.0 == result as c_uint
    }

    /// The result of the driver function `call`, as ours.
    #[inline]
    pub fn check(self, driver: &Driver, call: &'static str) -> Result {
        if self.is_ok() {
            Ok(())
        } else {
            Err(self.into_error(driver, call))
        }
    }

    /// The result of a query, for which "not ready" is an answer.
    pub fn check_ready(self, driver: &Driver, call: &'static str) -> Result<bool> {
        if self.is(CUresult::CUDA_ERROR_NOT_READY) {
            return Ok(false);
        }
        self.check(driver, call).map(|()| true)
    }

    #[cold]
    fn into_error(self, driver: &Driver, call: &'static str) -> Error {
        /// A kernel's fault, which whichever call comes next reports.
        const FAULTS: [CUresult; 9] = [
            CUresult::CUDA_ERROR_ILLEGAL_ADDRESS,
            CUresult::CUDA_ERROR_LAUNCH_TIMEOUT,
            CUresult::CUDA_ERROR_ASSERT,
            CUresult::CUDA_ERROR_HARDWARE_STACK_ERROR,
            CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION,
            CUresult::CUDA_ERROR_MISALIGNED_ADDRESS,
            CUresult::CUDA_ERROR_INVALID_ADDRESS_SPACE,
            CUresult::CUDA_ERROR_INVALID_PC,
            CUresult::CUDA_ERROR_LAUNCH_FAILED,
        ];
        if self.is(CUresult::CUDA_ERROR_DEINITIALIZED) {
            Error::DriverGone
        } else if self.is(CUresult::CUDA_ERROR_CONTEXT_IS_DESTROYED) {
            Error::ContextLost
        } else if FAULTS.into_iter().any(|fault| self.is(fault)) {
            Error::KernelFailed(driver.explain(self))
        } else {
            Error::Driver {
                call,
                reason: driver.explain(self),
            }
        }
    }
}
