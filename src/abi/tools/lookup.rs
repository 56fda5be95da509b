//! Finds functions in the shared libraries of tools, and in our own.

use std::ffi::{CStr, c_void};
use std::path::Path;

use libloading::os::unix::{Library, RTLD_LAZY};

use crate::address::HostAddr;
use crate::host::files::LoadedFile;

/// The start of the loaded file that holds `function`, or null if none does.
pub fn file_of(function: HostAddr) -> HostAddr {
    LoadedFile::around(function).map_or(HostAddr::NULL, |file| file.extent.start)
}

/// The library stays loaded for good, as its callbacks must.
pub fn open(path: &Path, flags: i32) -> Result<*mut c_void, String> {
    // SAFETY: this is our own file, or one whose code the user has asked to run.
    let library = unsafe { Library::open(Some(path), RTLD_LAZY | flags) };
    library.map(Library::into_raw).map_err(|error| {
        std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string)
    })
}

pub fn symbol(library: *mut c_void, name: &CStr) -> Option<HostAddr> {
    // SAFETY: `library` is a handle that is never closed, or one of dlsym's own constants.
    let address = HostAddr::of(unsafe { libc::dlsym(library, name.as_ptr()) });
    (!address.is_null()).then_some(address)
}

/// The routine called `name` in the shared library that holds `address`.
pub fn routine_beside(address: HostAddr, name: &CStr) -> Option<HostAddr> {
    let file = LoadedFile::around(address)?;
    let library = open(&file.path, libc::RTLD_NOLOAD).ok()?;
    symbol(library, name).filter(|routine| file.extent.contains(routine))
}

/// The routine that this library exports as `name`.
pub fn our_routine(name: &CStr) -> Option<HostAddr> {
    routine_beside(HostAddr::of(our_routine as *const ()), name)
}
