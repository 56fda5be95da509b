//! The simulator as a C library, for the fake driver. `driver/simulator.c` there is its one caller.
//!
//! All memory but the kernels' heap is the driver's, at the host's addresses.

use std::ffi::{CStr, CString, c_char, c_void};
use std::io::{self, Write};
use std::ptr::{self, NonNull};
use std::slice;

use acc_sim::{Launch, Memory, Program, Settings};

/// A loaded module.
pub struct SimulatedProgram {
    program: Program,
    memory: Memory,
    /// Where each range starts that the last launch or the loading could reach.
    exposed: Vec<u64>,
}

/// Memory that a kernel may reach.
#[repr(C)]
pub struct Range {
    start: NonNull<u8>,
    bytes: usize,
}

/// Gives zeroed memory for a variable of this name and size, or null.
pub type Allocator = unsafe extern "C" fn(*mut c_void, *const c_char, usize) -> *mut u8;

/// Loads PTX objects that stand one after another. Gives null if they cannot be.
///
/// # Safety
/// `image` must be a string, and `place` must be safe to call with `closure`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fake_kernels_load(
    image: *const c_char,
    place: Allocator,
    closure: *mut c_void,
) -> Option<Box<SimulatedProgram>> {
    // SAFETY: the caller's promise.
    let image = format!("\n{}", unsafe { CStr::from_ptr(image) }.to_str().ok()?);
    let objects = Vec::from_iter(
        image
            .split("\n.version")
            .skip(1)
            .map(|rest| format!(".version{rest}")),
    );
    let (mut memory, mut exposed) = (Memory::new(0, false), Vec::new());
    let program = Program::link_with(
        objects.iter().map(String::as_str),
        &mut memory,
        &mut |memory, name, bytes| {
            let name = CString::new(name).ok()?;
            // SAFETY: the caller's promise. The driver keeps the memory for as long as the module.
            unsafe {
                let start = NonNull::new(place(closure, name.as_ptr(), bytes))?;
                memory.expose(start, bytes);
                exposed.push(start.addr().get() as u64);
            }
            exposed.last().copied()
        },
    );
    let program = program
        .inspect_err(|error| eprintln!("fake-cuda: {error}"))
        .ok()?;
    Some(Box::new(SimulatedProgram {
        program,
        memory,
        exposed,
    }))
}

/// Drops a module.
#[unsafe(no_mangle)]
pub extern "C" fn fake_kernels_unload(_: Option<Box<SimulatedProgram>>) {}

/// The size of a kernel's parameter, or 0 if it has none at `index`.
///
/// # Safety
/// `kernel` must be a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fake_kernels_parameter_bytes(
    module: &SimulatedProgram,
    kernel: *const c_char,
    index: usize,
) -> usize {
    // SAFETY: the caller's promise.
    let kernel = module
        .program
        .kernel(&unsafe { CStr::from_ptr(kernel) }.to_string_lossy());
    let sizes = kernel.map(|kernel| module.program.parameter_sizes(kernel));
    sizes
        .and_then(|sizes| sizes.get(index).copied())
        .unwrap_or(0)
}

/// Runs a kernel of `gangs`, `workers` and lanes, and says whether it came to its end.
///
/// # Safety
/// `kernel` must be a string, `parameters` the bytes of all its parameters with no gaps, and
/// `ranges` that many pieces of memory that nothing else uses meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fake_kernels_run(
    module: &mut SimulatedProgram,
    kernel: *const c_char,
    &[gangs, workers, vector_length]: &[u32; 3],
    mut parameters: *const u8,
    ranges: *const Range,
    range_count: usize,
) -> bool {
    let SimulatedProgram {
        program,
        memory,
        exposed,
    } = module;
    // SAFETY: the caller's promise.
    let Some(kernel) = program.kernel(&unsafe { CStr::from_ptr(kernel) }.to_string_lossy()) else {
        return false;
    };
    exposed
        .drain(..)
        .for_each(|start| drop(memory.release(start)));
    for index in 0..range_count {
        // SAFETY: the caller's promise, and no later launch begins before the range is released.
        unsafe {
            let Range { start, bytes } = ptr::read(ranges.add(index));
            memory.expose(start, bytes);
            exposed.push(start.addr().get() as u64);
        }
    }
    // SAFETY: the caller's promise.
    let next = |bytes| unsafe {
        parameters = parameters.add(bytes);
        slice::from_raw_parts(parameters.sub(bytes), bytes)
    };
    let launch = Launch {
        kernel,
        gangs,
        workers,
        vector_length,
        parameters: &Vec::from_iter(program.parameter_sizes(kernel).into_iter().map(next)),
        packing: acc_sim::Packing::Blocks,
        finds_races: false,
    };
    let outcome = program.run(&launch, memory, &Settings::default());
    let _ = io::stdout().write_all(&outcome.output);
    outcome
        .fault
        .inspect(|fault| eprintln!("fake-cuda: {fault:?}"))
        .is_none()
}
