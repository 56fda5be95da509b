//! Functions of the process's other libraries.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

use libloading::os::unix::Library;

/// Where a symbol is looked for.
#[derive(Clone, Copy)]
pub struct Libraries(*mut c_void);

impl Libraries {
    /// In the whole process.
    pub const EVERYWHERE: Self = Self(libc::RTLD_DEFAULT);
    /// Where the program would find it without us.
    pub const AFTER_US: Self = Self(libc::RTLD_NEXT);

    /// In `library`, which then stays loaded for good.
    pub fn within(library: Library) -> Self {
        Self(library.into_raw())
    }

    /// The definition of `name`.
    pub fn find(self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the handle is never closed. A miss leaves an error, which the program must not find.
        unsafe {
            NonNull::new(libc::dlsym(self.0, name.as_ptr())).or_else(|| {
                libc::dlerror();
                None
            })
        }
    }
}

/// The next definition of a function that the C library is sure to have, even if that comes before us.
pub fn in_libc(name: &CStr) -> NonNull<c_void> {
    Libraries::AFTER_US
        .find(name)
        .or_else(|| in_loaded(c"libc.so.6", name))
        .expect("the C library is loaded")
}

/// The next definition of `name`, or else libgomp's, wherever that is in the process.
pub fn in_libgomp(name: &CStr) -> Option<NonNull<c_void>> {
    Libraries::AFTER_US
        .find(name)
        .or_else(|| in_loaded(c"libgomp.so.1", name))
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
