//! Functions of the process's other libraries.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

/// The definition of `name` that the program would reach without us.
fn next(name: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: looks a name up, and clears the error that a miss leaves for the program to find.
    unsafe {
        NonNull::new(libc::dlsym(libc::RTLD_NEXT, name.as_ptr())).or_else(|| {
            libc::dlerror();
            None
        })
    }
}

/// As `next`, for a function that the C library is sure to have, even if that comes before us.
pub fn in_libc(name: &CStr) -> NonNull<c_void> {
    next(name)
        .or_else(|| in_loaded(c"libc.so.6", name))
        .expect("the C library is loaded")
}

/// As `next`, or else libgomp's, wherever that is in the process.
pub fn in_libgomp(name: &CStr) -> Option<NonNull<c_void>> {
    next(name).or_else(|| in_loaded(c"libgomp.so.1", name))
}

fn in_loaded(library: &CStr, name: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: loads nothing, and clears the error that a miss leaves behind.
    unsafe {
        let library = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let found = NonNull::new(library).and_then(|_| {
            let found = libc::dlsym(library, name.as_ptr());
            libc::dlclose(library);
            NonNull::new(found)
        });
        libc::dlerror();
        found
    }
}

/// libgomp's function of this name and type, if the process has it. Calling it is `unsafe`.
macro_rules! libgomp {
    ($name:expr, fn($($argument:ty),*) $(-> $result:ty)?) => {
        $crate::host::symbols::in_libgomp($name).map(|found| {
            type Function = unsafe extern "C" fn($($argument),*) $(-> $result)?;
            // SAFETY: the address is a function's, and whoever calls it vouches for the type.
            unsafe { std::mem::transmute::<std::ptr::NonNull<std::ffi::c_void>, Function>(found) }
        })
    };
}
pub(crate) use libgomp;
