//! Finds functions in the shared libraries of tools, and in our own.

use std::ffi::CStr;
use std::path::Path;

use libloading::os::unix::{Library, RTLD_LAZY};

use crate::address::HostAddr;
use crate::host::files::LoadedFile;
use crate::host::symbols::Libraries;

/// The start of the loaded file that holds `function`, or null if none does.
pub fn file_of(function: HostAddr) -> HostAddr {
    LoadedFile::around(function).map_or(HostAddr::NULL, |file| file.extent.start)
}

/// Opens a library. It stays loaded for good, as its callbacks must.
pub fn open(path: &Path, flags: i32) -> Result<Libraries, String> {
    // SAFETY: this is our own file, or one whose code the user has asked to run.
    let library = unsafe { Library::open(Some(path), RTLD_LAZY | flags) };
    library.map(Libraries::within).map_err(|error| {
        std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string)
    })
}

/// The address of `name` in `libraries`.
pub fn symbol(libraries: Libraries, name: &CStr) -> Option<HostAddr> {
    libraries
        .find(name)
        .map(|found| HostAddr::of(found.as_ptr()))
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
