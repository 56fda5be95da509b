//! The registration of the GPU code that GCC embeds in each executable and shared library.

use std::ffi::{CStr, CString, c_char, c_int, c_uint};
use std::slice;

use crate::abi::boundary;
use crate::abi::export::{Caller, symbol};
use crate::abi::libgomp::{self, tell_libgomp};
use crate::address::{HostAddr, HostRange};
use crate::error::Error;
use crate::host::exit;
use crate::host::files::LoadedFile;
use crate::ids::Geometry;
use crate::image::{Function, Image, Variable};
use crate::observe::Call;
use crate::runtime::registry;

const PTX: c_int = 5;
/// The version word's high half, in GCC 14 to 16.
const NEWEST_LIBRARY_VERSION: c_uint = 3;
/// Its low half, for PTX, from GCC 6 on.
const PTX_VERSION: c_uint = 1;
/// OpenMP's requirements of shared memory, reverse offload and self maps.
const BEYOND_US: usize = 0x20 | 0x80 | 0x100;
/// The top bit of a variable's size marks `declare link`.
const LINKED: usize = 1 << (usize::BITS - 1);

/// The host's functions and variables, in the order of the image's. Later GCC adds to the end.
#[repr(C)]
struct HostTable {
    functions: *const HostAddr,
    functions_end: *const HostAddr,
    variables: *const HostVariable,
    variables_end: *const HostVariable,
}

#[repr(C)]
struct HostVariable {
    start: HostAddr,
    size: usize,
}

/// A PTX image.
#[repr(C)]
struct PtxImage {
    objects: *const PtxObject,
    object_count: c_uint,
    variable_names: *const *const c_char,
    variable_count: c_uint,
    functions: *const PtxFunction,
    function_count: c_uint,
    /// Only from GCC 14 on.
    indirect_function_count: c_uint,
}

#[repr(C)]
struct PtxObject {
    text: *const c_char,
    _size: usize,
}

#[repr(C)]
struct PtxFunction {
    name: *const c_char,
    dimensions: [u16; 3],
}

/// # Safety
/// Unless `count` is zero, there must be that many values at `start`.
unsafe fn entries<'a, T>(start: *const T, count: usize) -> &'a [T] {
    if count == 0 {
        &[]
    } else {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(start, count) }
    }
}

/// Copies an image out of the program's memory.
///
/// # Safety
/// The addresses must be those of a registered host table and PTX image.
unsafe fn read(table: HostAddr, image: HostAddr) -> Image {
    // SAFETY: GCC lays both out as declared above, and each name and text is a C string.
    unsafe {
        let (table, image) = (
            &*table.as_ptr().cast::<HostTable>(),
            &*image.as_ptr().cast::<PtxImage>(),
        );
        let string = |text: *const c_char| CString::from(CStr::from_ptr(text));
        let regions = entries(
            table.functions,
            (table.functions_end.addr() - table.functions.addr()) / size_of::<HostAddr>(),
        );
        let hosts = entries(
            table.variables,
            (table.variables_end.addr() - table.variables.addr()) / size_of::<HostVariable>(),
        );
        let function = |(&region, PtxFunction { name, dimensions }): (_, &_)| {
            let [gangs, workers, vector_length] = dimensions.map(u32::from);
            Function {
                region,
                name: string(*name),
                geometry: Geometry {
                    gangs,
                    workers,
                    vector_length,
                },
            }
        };
        let variable = |(&HostVariable { start, size }, &name): (&_, &_)| {
            Some(Variable {
                host: HostRange::new(start, size & !LINKED)?,
                name: string(name),
                linked: size & LINKED != 0,
            })
        };
        Image {
            objects: entries(image.objects, image.object_count as usize)
                .iter()
                .map(|object| string(object.text))
                .collect(),
            functions: regions
                .iter()
                .zip(entries(image.functions, image.function_count as usize))
                .map(function)
                .collect(),
            variables: hosts
                .iter()
                .zip(entries(image.variable_names, image.variable_count as usize))
                .filter_map(variable)
                .collect(),
        }
    }
}

/// Runs while a library loads, so it does not pass the boundary, which would start the runtime.
unsafe extern "C" fn register(
    caller: Caller,
    version: c_uint,
    table: HostAddr,
    target: c_int,
    data: HostAddr,
) {
    if target == PTX {
        let library_version = version >> 16;
        if library_version > NEWEST_LIBRARY_VERSION || version & 0xffff != PTX_VERSION {
            let unknown = Error::UnknownToUs {
                what: "image version",
                value: version,
            };
            Call {
                symbol: "GOMP_offload_register_ver",
                caller: caller.address(),
            }
            .serve(|| Err(unknown), |error| boundary::fail(&error));
        }
        // From GCC 13 on, a word of OpenMP's requirements comes first.
        let image = if library_version >= 2 {
            data + size_of::<usize>()
        } else {
            data
        };
        // SAFETY: an image of each version has the fields that are read for it.
        let needs_libgomp = unsafe {
            library_version >= 2 && *data.as_ptr().cast::<usize>() & BEYOND_US != 0
                || library_version >= 3
                    && (*image.as_ptr().cast::<PtxImage>()).indirect_function_count > 0
        };
        if needs_libgomp {
            libgomp::note_need(version);
        }
        // SAFETY: GCC passed these, and the runtime reads them only until they are unregistered.
        registry::register(data, Box::new(move || unsafe { read(table, image) }));
    }
    // SAFETY: the call is passed on as it came.
    unsafe { tell_libgomp(c"GOMP_offload_register_ver", version, table, target, data) };
}

unsafe extern "C" fn unregister(
    _: Caller,
    version: c_uint,
    table: HostAddr,
    target: c_int,
    data: HostAddr,
) {
    // SAFETY: reads a value that the kernel gave the process.
    let executable =
        LoadedFile::around(HostAddr(unsafe { libc::getauxval(libc::AT_PHDR) } as usize));
    if executable.is_some_and(|executable| executable.extent.contains(&data)) {
        exit::note_destructors();
    }
    // At exit the image stays in memory, and destructors that run after this one may launch its kernels.
    if !exit::runs_destructors() {
        registry::unregister(data);
    }
    // SAFETY: the call is passed on as it came.
    unsafe { tell_libgomp(c"GOMP_offload_unregister_ver", version, table, target, data) };
}

const _: () = {
    symbol!("GOMP_offload_register_ver", register);
};
const _: () = {
    symbol!("GOMP_offload_unregister_ver", unregister);
};
