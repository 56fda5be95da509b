//! What AddressSanitizer must be told, in a program that was built with it.

use std::ffi::c_char;

/// Its settings, unless the program has a function of this name or the user sets `ASAN_OPTIONS`.
///
/// It would refuse to start behind this library, which replaces no allocator. And the CUDA driver
/// needs addresses that it would otherwise reserve.
#[unsafe(no_mangle)]
pub extern "C" fn __asan_default_options() -> *const c_char {
    c"verify_asan_link_order=0:protect_shadow_gap=0".as_ptr()
}
