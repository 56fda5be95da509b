//! The cores on which the library's own threads, and the program's regions, may run.

use std::ffi::c_int;
use std::num::NonZero;
use std::sync::LazyLock;
use std::{mem, thread};

use super::symbols::libgomp;

/// A set of cores.
pub struct Cores {
    set: libc::cpu_set_t,
    /// How many threads can run on them at once.
    pub count: usize,
}

impl Cores {
    /// The calling thread's cores, and OpenMP's places.
    ///
    /// `OMP_PROC_BIND` has libgomp bind each thread to one place, the first thread before `main`.
    /// The places are all within what the launcher gave the process.
    pub fn of_the_process() -> Self {
        // SAFETY: the set is plain data of the size given, and no core past its end is added.
        unsafe {
            let mut set = mem::zeroed();
            libc::sched_getaffinity(0, size_of_val(&set), &mut set);
            let own = libc::CPU_COUNT(&set);
            for core in places().into_iter().flatten() {
                if (0..libc::CPU_SETSIZE).contains(&core) {
                    libc::CPU_SET(core as usize, &mut set);
                }
            }
            let count = match libc::CPU_COUNT(&set) {
                more if more > own => more as usize,
                _ => thread::available_parallelism().map_or(1, NonZero::get),
            };
            Self { set, count }
        }
    }

    /// Lets the calling thread run on any of them. Where the system refuses, it stays as it is.
    pub fn host_this_thread(&self) {
        // SAFETY: the set is of the size given.
        unsafe { libc::sched_setaffinity(0, size_of_val(&self.set), &self.set) };
    }
}

/// How many threads OpenMP would give the calling thread's next team.
pub fn for_openmp() -> c_int {
    static ASK: LazyLock<Option<unsafe extern "C" fn() -> c_int>> =
        LazyLock::new(|| libgomp!(c"omp_get_max_threads", fn() -> c_int));
    // SAFETY: the type is OpenMP's.
    ASK.map_or(1, |ask| unsafe { ask() })
}

/// The cores of all OpenMP's places.
fn places() -> Option<Vec<c_int>> {
    let count = libgomp!(c"omp_get_num_places", fn() -> c_int)?;
    let size = libgomp!(c"omp_get_place_num_procs", fn(c_int) -> c_int)?;
    let list = libgomp!(c"omp_get_place_proc_ids", fn(c_int, *mut c_int))?;
    let mut cores = Vec::new();
    // SAFETY: the types are OpenMP's, and each place's cores have room.
    unsafe {
        for place in 0..count() {
            let first = cores.len();
            cores.resize(first + usize::try_from(size(place)).ok()?, 0);
            list(place, cores[first..].as_mut_ptr());
        }
    }
    Some(cores)
}
