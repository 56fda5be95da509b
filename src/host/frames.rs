//! Tells whether the function whose variable lay at a stack address is still running.

use std::ffi::{c_int, c_void};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxBuildHasher;

use super::stack;
use crate::address::{HostAddr, HostRange};

const NO_REASON: c_int = 0;
const END_OF_STACK: c_int = 5;

// The unwinder of libgcc_s, which reads the tables that C++'s exceptions use.
#[allow(improper_ctypes, reason = "the unwinder only hands the search on")]
unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: extern "C" fn(context: *mut c_void, search: &mut Search) -> c_int,
        search: &mut Search,
    ) -> c_int;
    /// The stack pointer of the frame at its call.
    fn _Unwind_GetCFA(context: *mut c_void) -> HostAddr;
    fn _Unwind_GetIP(context: *mut c_void) -> HostAddr;
    #[cfg(target_arch = "aarch64")]
    fn _Unwind_GetGR(context: *mut c_void, register: c_int) -> HostAddr;
}

/// One run of a function. A later one from the same call, at the same depth, looks the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// The address above its variables.
    top: HostAddr,
    returns_to: HostAddr,
    /// Where it keeps `returns_to`, if it is laid out as usual.
    link: HostAddr,
}

struct Search {
    address: HostAddr,
    /// On AArch64, where the last frame that was passed keeps its return address.
    link: HostAddr,
    found: Option<Frame>,
}

extern "C" fn visit(context: *mut c_void, search: &mut Search) -> c_int {
    // SAFETY: the context is the one that the unwinder is showing.
    let (top, returns_to) = unsafe { (_Unwind_GetCFA(context), _Unwind_GetIP(context)) };
    if cfg!(target_arch = "x86_64") {
        search.link = top - size_of::<usize>();
    }
    if search.address < top && stack::holds(HostRange::empty(top)) {
        let link = search.link;
        search.found = Some(Frame {
            top,
            returns_to,
            link,
        });
        return END_OF_STACK;
    }
    #[cfg(target_arch = "aarch64")]
    {
        const FRAME_POINTER: c_int = 29;
        // SAFETY: as above. Our own frames have saved the register, so the unwinder knows its value.
        search.link = unsafe { _Unwind_GetGR(context, FRAME_POINTER) } + size_of::<usize>();
    }
    NO_REASON
}

impl Frame {
    /// The frame of this thread that has `address`, unless the unwinder cannot get that far.
    pub fn around(address: HostAddr) -> Option<Self> {
        let mut search = Search {
            address,
            link: HostAddr::NULL,
            found: None,
        };
        // SAFETY: `visit` takes the `Search` that it is handed.
        unsafe { _Unwind_Backtrace(visit, &mut search) };
        search.found
    }

    /// Whether the frame ends above `address`.
    pub fn is_above(self, address: HostAddr) -> bool {
        address < self.top
    }

    /// Whether another frame now has `address`, which was this one's, in the call from `caller`.
    ///
    /// Unwinding takes as long as a launch. So a "no" is remembered for as long as the same caller asks
    /// from the same depth of the stack, and the frame's return address is unchanged.
    pub fn has_lost(self, address: HostAddr, caller: HostAddr) -> bool {
        static FOUND_RUNNING: [AtomicU64; 1024] = [const { AtomicU64::new(0) }; 1024];
        let circumstances =
            stack::word_at(self.link).map(|link| (self, link, caller, stack::depth()));
        let key = circumstances.map(|all| FxBuildHasher.hash_one(all));
        let memory = |key: u64| &FOUND_RUNNING[key as usize % FOUND_RUNNING.len()];
        if key.is_some_and(|key| memory(key).load(Relaxed) == key) {
            return false;
        }
        let is_another = |now: Self| (now.top, now.returns_to) != (self.top, self.returns_to);
        let has_lost = Self::around(address).is_some_and(is_another);
        if let Some(key) = key.filter(|_| !has_lost) {
            memory(key).store(key, Relaxed);
        }
        has_lost
    }
}
