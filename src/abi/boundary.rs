//! What every call passes through: the checks on the way in, and the one place that reports a failure.

use std::ffi::{CStr, CString, c_char};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{ptr, thread};

use crossbeam_utils::atomic::AtomicCell;

use super::tools;
use crate::address::HostAddr;
use crate::config::{config, settings};
use crate::error::{Error, Result};
use crate::host::{exit, stack};
use crate::observe::{self, Call, Place};
use crate::runtime::{self, selection};

/// A function of the program's that is given the message before the process ends.
pub type ErrorRoutine = Option<unsafe extern "C" fn(message: *mut c_char)>;

/// Set by `acc_set_error_routine`.
pub static ERROR_ROUTINE: AtomicCell<ErrorRoutine> = AtomicCell::new(None);

/// Entry points of NVIDIA's runtime, one of which each of its programs links to.
const NVIDIAS_SYMBOLS: [&CStr; 4] = [
    c"__pgi_uacc_enter",
    c"__pgi_uacc_dataenterstart",
    c"__pgi_uacc_dataenterstart2",
    c"__pgi_uacc_launch",
];

/// Whether this process can be served at all.
static FITNESS: LazyLock<Result> = LazyLock::new(|| {
    // SAFETY: looks a name up, and then clears the error that a miss leaves for the program to find.
    let is_linked = |name: &CStr| unsafe {
        !libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()).is_null() || libc::dlerror().is_null()
    };
    if NVIDIAS_SYMBOLS.into_iter().any(is_linked) {
        return Err(Error::ForeignCompiler);
    }
    config().map(drop).map_err(Error::from)
});

/// Set once `prepare` has nothing left to do, so that later calls check one thing.
static IS_PREPARED: AtomicBool = AtomicBool::new(false);

#[cold]
fn prepare() {
    if let Err(error) = &*FITNESS {
        fail(error);
    }
    observe::start();
    if tools::attach() {
        IS_PREPARED.store(true, Ordering::Release);
    }
}

/// Runs the body of the entry point `symbol`, and ends the process if it fails.
#[inline]
pub fn serve<T>(symbol: &'static str, caller: HostAddr, body: impl FnOnce() -> Result<T>) -> T {
    stack::with_room(move || {
        let checked = || {
            if !IS_PREPARED.load(Ordering::Acquire) {
                prepare();
            }
            runtime::refuse_after_fork_during_start().and_then(|()| body())
        };
        Call { symbol, caller }.serve(checked, |error| fail(&error))
    })
}

/// What a call is to the user, who wrote a directive where GCC put a `GOACC_` function.
fn in_users_terms(symbol: &str) -> &str {
    match symbol {
        "GOACC_parallel_keyed" => "a compute construct",
        "GOACC_data_start" => "a data or host_data construct",
        "GOMP_target_ext" => "a target construct",
        "GOMP_target_data_ext" | "GOMP_target_end_data" => "a target data construct",
        "GOMP_target_update_ext" => "target update",
        "GOMP_target_enter_exit_data" => "target enter data or target exit data",
        "GOACC_data_end" => "the end of a data construct",
        "GOACC_enter_data" => "enter data",
        "GOACC_exit_data" => "exit data",
        "GOACC_enter_exit_data" => "enter data or exit data",
        _ => {
            let name = symbol.strip_prefix("GOACC_").unwrap_or(symbol);
            ["_32_h_", "_64_h_", "_array_h_", "_h_"]
                .iter()
                .find_map(|suffix| name.strip_suffix(suffix))
                .unwrap_or(name)
        }
    }
}

/// Reports a failure of the current call and ends the process. No lock may be held.
#[cold]
pub fn fail(error: &Error) -> ! {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    static IS_NOTED: AtomicBool = AtomicBool::new(false);

    // A program that is ending as it meant to takes the driver away from its other threads.
    if error.is_device_gone() {
        exit::give_way();
    }
    if IS_ENDING.swap(true, Ordering::AcqRel) {
        // The first failure is the one to read, and `exit` must not run twice.
        while !IS_NOTED.load(Ordering::Acquire) {
            thread::yield_now();
        }
        exit::give_way();
        // SAFETY: flushes every C stream, and ends the process.
        unsafe {
            libc::fflush(ptr::null_mut());
            libc::_exit(libc::EXIT_FAILURE);
        }
    }
    exit::note_exit();
    IS_NOTED.store(true, Ordering::Release);

    let (call, device) = (Call::current(), selection::concerned());
    let on = device
        .map(|device| format!(" on {}", device.id))
        .unwrap_or_default();
    let rank = settings()
        .rank
        .map(|rank| format!(" of rank {rank}"))
        .unwrap_or_default();
    let mut lines = vec![
        error.to_string(),
        format!(
            "in {}{on}{rank}, at {}",
            in_users_terms(call.symbol),
            Place::of(call)
        ),
    ];
    lines.extend(runtime::advice(error, device));
    let message = lines.join("\n");

    // Printed first, since a callback may end the process itself.
    observe::say_plainly(format_args!("error: {message}"));
    let message = message.replace('\n', "\n  ");
    observe::fatal(error.code(), device.map(|device| device.id), &message);
    // SAFETY: the program gave the routine for this purpose, and `exit` runs its handlers as `main` would.
    unsafe {
        if let Some(routine) = ERROR_ROUTINE.load() {
            routine(CString::new(message).unwrap_or_default().into_raw());
        }
        libc::exit(libc::EXIT_FAILURE)
    }
}
