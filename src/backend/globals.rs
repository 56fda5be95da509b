//! The symbols of GCC's device libraries that a backend must set or run as it loads an image.

use std::ffi::CStr;

/// Since GCC 15, the kernels that run the constructors and destructors of an image's globals.
pub const CONSTRUCTORS: &CStr = c"__do_global_ctors__entry";

/// See [`CONSTRUCTORS`].
pub const DESTRUCTORS: &CStr = c"__do_global_dtors__entry";

/// The seconds in one tick of the GPU's clock, which `clock()` on the device needs.
pub const CLOCK_TICK: &CStr = c"__nvptx_clocktick";

/// What OpenMP's device code reads its number from: in GCC 12, and as the first field since.
pub const DEVICE_NUMBERS: [&CStr; 2] = [c"__gomp_device_num", c"__gomp_additional_icvs"];
