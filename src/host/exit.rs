//! The end of the process: the order of its exit handlers, and the thread that runs them.
//!
//! Handlers run in the reverse order of their registration. The driver registers its own at our
//! first call, so it would be gone for each handler and static destructor that the program had by
//! then. We therefore stand in front of `__cxa_atexit`, and keep the driver's handlers for last.

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{fs, mem, ptr, thread};

use parking_lot::Mutex;

use super::symbols;
use crate::address::HostAddr;

type Handler = unsafe extern "C" fn(*mut c_void);
type Register = unsafe extern "C" fn(Handler, HostAddr, HostAddr) -> c_int;

/// The handlers that were held back, with their arguments.
static POSTPONED: Mutex<Vec<(Handler, HostAddr)>> = Mutex::new(Vec::new());
/// The word by which their library names itself to `__cxa_atexit`, or 0.
static POSTPONED_OWNER: AtomicUsize = AtomicUsize::new(0);
/// The system's number for the thread that is in `exit`, or 0.
static EXITING_THREAD: AtomicI32 = AtomicI32::new(0);

static RUNS_DESTRUCTORS: AtomicBool = AtomicBool::new(false);

thread_local!(static STARTING: Cell<Option<&'static str>> = const { Cell::new(None) });

/// Runs `start`, and holds back what the `library` of that file name registers from then on.
/// The library must never be unloaded.
pub fn postpone_handlers_of<T>(library: &'static str, start: impl FnOnce() -> T) -> T {
    STARTING.set(Some(library));
    let started = start();
    STARTING.set(None);
    started
}

fn is_in(library: &str, handler: Handler) -> bool {
    // SAFETY: `dladdr` fills `found`, whose name is then a string that lasts while the library does.
    let path = unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        if libc::dladdr(handler as *const c_void, &mut found) == 0 || found.dli_fname.is_null() {
            return false;
        }
        CStr::from_ptr(found.dli_fname).to_string_lossy()
    };
    path.rsplit('/')
        .next()
        .is_some_and(|name| name.starts_with(library))
}

/// What `atexit` and C++'s static objects call. All but the driver's calls go on to the C library.
///
/// # Safety
/// `handler` must be safe to call with `argument` as the process ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __cxa_atexit(
    handler: Handler,
    argument: HostAddr,
    owner: HostAddr,
) -> c_int {
    if STARTING
        .get()
        .is_some_and(|library| is_in(library, handler))
    {
        POSTPONED_OWNER.store(owner.0, Relaxed);
    }
    if !owner.is_null() && owner.0 == POSTPONED_OWNER.load(Relaxed) {
        POSTPONED.lock().push((handler, argument));
        return 0;
    }
    // SAFETY: the caller's promise.
    unsafe { register_with_libc(handler, argument, owner) }
}

/// # Safety
/// As for [`__cxa_atexit`].
unsafe fn register_with_libc(handler: Handler, argument: HostAddr, owner: HostAddr) -> c_int {
    static NEXT: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
    if NEXT.load(Relaxed).is_null() {
        NEXT.store(symbols::in_libc(c"__cxa_atexit").as_ptr(), Relaxed);
    }
    // SAFETY: the C library's function has our signature, and the caller vouches for the rest.
    unsafe { mem::transmute::<*mut c_void, Register>(NEXT.load(Relaxed))(handler, argument, owner) }
}

/// Our destructor follows all exit handlers, but may precede the destructors of other libraries. So it
/// gives the driver's handlers to the C library, which runs them among the driver's own destructors.
#[used]
#[unsafe(link_section = ".fini_array")]
static HAND_OVER: extern "C" fn() = {
    extern "C" fn hand_over() {
        note_destructors();
        let owner = HostAddr(POSTPONED_OWNER.swap(0, Relaxed));
        // The lock is only tried, since a forked child may find it held for good.
        let postponed = POSTPONED.try_lock().map(|mut all| mem::take(&mut *all));
        for (handler, argument) in postponed.unwrap_or_default() {
            // SAFETY: promised to `__cxa_atexit`, and the handler's library is still loaded.
            unsafe { register_with_libc(handler, argument, owner) };
        }
    }
    hand_over
};

/// Notes that the process has come to the destructors of its libraries.
pub fn note_destructors() {
    RUNS_DESTRUCTORS.store(true, Relaxed);
}

/// Whether the process is known to have come that far, after which no library leaves its memory.
pub fn runs_destructors() -> bool {
    RUNS_DESTRUCTORS.load(Relaxed)
}

/// From now on takes note of `exit`, ahead of the handlers that are registered so far.
pub fn watch() {
    // SAFETY: the handler only stores a number, and the library is never unloaded.
    unsafe { libc::atexit(note_exit) };
}

/// Notes that the calling thread is ending the process.
pub extern "C" fn note_exit() {
    EXITING_THREAD.store(this_thread(), Relaxed);
}

fn this_thread() -> i32 {
    // SAFETY: takes no pointer.
    unsafe { libc::syscall(libc::SYS_gettid) as i32 }
}

/// If another thread is ending the process, lets it, however long its handlers take.
///
/// Returns only once that thread seems to be waiting for this one, as a handler that joins it does.
pub fn give_way() {
    const PATIENCE_IN_SECONDS: u32 = 5;
    let exiting = EXITING_THREAD.load(Relaxed);
    let mut waited = 0;
    while exiting != 0 && exiting != this_thread() && waited < PATIENCE_IN_SECONDS {
        thread::sleep(Duration::from_secs(1));
        waited = if may_wait_for_a_thread(exiting) {
            waited + 1
        } else {
            0
        };
    }
}

/// Threads wait for each other in the `futex` call. Where the system does not tell, it may be so.
fn may_wait_for_a_thread(thread: i32) -> bool {
    let call = fs::read_to_string(format!("/proc/self/task/{thread}/syscall")).ok();
    call.is_none_or(|call| call.starts_with(&format!("{} ", libc::SYS_futex)))
}
