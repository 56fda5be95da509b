//! The executable and the shared libraries that are loaded in this process.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::slice;

use crate::address::HostAddr;

/// One file as the dynamic linker has mapped it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadedFile {
    /// The file.
    pub path: PathBuf,
    /// The addresses that it occupies.
    pub extent: Range<HostAddr>,
    /// What to take from an address to get the one that the file uses.
    pub bias: usize,
    /// The addresses of its code and constants.
    read_only: Vec<Range<HostAddr>>,
}

type Search = (HostAddr, Option<LoadedFile>);

impl LoadedFile {
    /// The loaded file that holds `address`.
    pub fn around(address: HostAddr) -> Option<Self> {
        let mut search: Search = (address, None);
        // SAFETY: `visit` reads `data` as the `Search` that it is, which outlives the call.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
        search.1
    }

    /// Whether the file has code or a constant at `address`.
    pub fn is_constant(&self, address: HostAddr) -> bool {
        self.read_only.iter().any(|part| part.contains(&address))
    }
}

unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, data: *mut c_void) -> c_int {
    // SAFETY: the linker passes a valid description, and `data` is the `Search` of `around`.
    let (info, (address, found)) = unsafe { (&*info, &mut *data.cast::<Search>()) };
    // SAFETY: a description has a name and `dlpi_phnum` headers.
    let (name, headers) = unsafe {
        (
            CStr::from_ptr(info.dlpi_name),
            slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
        )
    };
    let bias = info.dlpi_addr as usize;
    let segments = headers
        .iter()
        .filter(|header| header.p_type == libc::PT_LOAD);
    let addresses = |header: &libc::Elf64_Phdr| {
        let start = HostAddr(bias) + header.p_vaddr as usize;
        start..start + header.p_memsz as usize
    };
    let extent = segments
        .clone()
        .map(addresses)
        .reduce(|all, next| all.start.min(next.start)..all.end.max(next.end));
    *found = extent
        .filter(|extent| extent.contains(address))
        .map(|extent| LoadedFile {
            path: match name.to_bytes() {
                b"" => PathBuf::from("/proc/self/exe"),
                name => PathBuf::from(OsStr::from_bytes(name)),
            },
            extent,
            bias,
            read_only: segments
                .filter(|header| header.p_flags & libc::PF_W == 0)
                .map(addresses)
                .collect(),
        });
    found.is_some().into()
}
