//! The calling thread's stack, and a spare one for the calls of threads that have too little.

use std::cell::Cell;
use std::{mem, ptr};

use parking_lot::Mutex;

use crate::address::{HostAddr, HostRange};

/// What a call may need, with the driver's compiler and a tool's callbacks.
const ENOUGH: usize = 512 << 10;
/// As much as a thread has by default, since regions on the host run there too.
const SPARE_SIZE: usize = 8 << 20;
/// Left inaccessible below a spare stack. It is a whole page on every system.
const GUARD_SIZE: usize = 64 << 10;

/// The addresses of a stack.
#[derive(Clone, Copy)]
struct Span {
    start: HostAddr,
    end: HostAddr,
}

impl Span {
    const EMPTY: Self = Self {
        start: HostAddr::NULL,
        end: HostAddr::NULL,
    };

    #[inline]
    fn contains(self, address: HostAddr) -> bool {
        (self.start..self.end).contains(&address)
    }

    /// The part from which a call can be served.
    fn with_room(self) -> Self {
        Self {
            start: self.start + ENOUGH,
            ..self
        }
    }
}

thread_local! {
    /// The thread's own stack, once the system has been asked.
    static OWN: Cell<Option<Span>> = const { Cell::new(None) };
    /// Where the stack that is in use has enough room.
    static ROOMY: Cell<Span> = const { Cell::new(Span::EMPTY) };
    /// Where the thread left the program's stack for a spare one, or null.
    static LEFT_AT: Cell<HostAddr> = const { Cell::new(HostAddr::NULL) };
}

/// The spare stacks that no call is using.
static SPARES: Mutex<Vec<Span>> = Mutex::new(Vec::new());

#[inline(always)]
fn here() -> HostAddr {
    let marker = mem::MaybeUninit::<u8>::uninit();
    HostAddr(marker.as_ptr().addr())
}

/// The thread's own stack, which is empty if the system does not tell.
fn own() -> Span {
    OWN.get().unwrap_or_else(|| {
        let (mut start, mut len) = (ptr::null_mut(), 0);
        // SAFETY: the attributes are read and destroyed only once they have been filled in.
        unsafe {
            let mut attributes = mem::zeroed();
            if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
                libc::pthread_attr_getstack(&attributes, &mut start, &mut len);
                libc::pthread_attr_destroy(&mut attributes);
            }
        }
        let start = HostAddr::of(start);
        let end = start + len;
        OWN.set(Some(Span { start, end }));
        Span { start, end }
    })
}

/// How far down the thread has come on the program's stack.
pub fn depth() -> HostAddr {
    Some(LEFT_AT.get())
        .filter(|left| !left.is_null())
        .unwrap_or_else(here)
}

/// Whether `host` is in a live frame of this thread.
pub fn holds(host: HostRange) -> bool {
    // With no limit set, the stack's own lower end reaches down to the heap.
    let (own, lowest) = (own(), depth());
    own.contains(lowest) && lowest <= host.start() && host.end() <= own.end
}

/// The word at `address`, if that is in a live frame of this thread.
pub fn word_at(address: HostAddr) -> Option<HostAddr> {
    // SAFETY: the word is read only if it is on the stack, above the part that can change size.
    let word = unsafe { HostRange::new(address, size_of::<usize>()) }?;
    holds(word).then(|| word.read_pointer())
}

/// Runs `call` where it has enough stack, so that the caller's need hold only a few words more.
#[inline(always)]
pub fn with_room<T>(call: impl FnOnce() -> T) -> T {
    /// Keeps the frame of `call` out of the one that has yet to find room.
    #[inline(never)]
    fn run<T>(call: impl FnOnce() -> T) -> T {
        call()
    }

    if ROOMY.get().contains(here()) {
        return run(call);
    }
    let (mut call, mut value) = (Some(call), None);
    find_room(&mut || value = call.take().map(run));
    value.expect("the call has been made")
}

/// For a thread's first call, a small stack, or a coroutine's stack, whose size nobody tells.
#[cold]
#[inline(never)]
fn find_room(call: &mut dyn FnMut()) {
    if own().with_room().contains(here()) {
        ROOMY.set(own().with_room());
        return call();
    }
    // The lock is only tried, since a forked child may find it held for good.
    let kept = SPARES.try_lock().and_then(|mut spares| spares.pop());
    let Some(spare) = kept.or_else(new_spare) else {
        return call();
    };
    let (roomy, left_at) = (ROOMY.replace(spare.with_room()), LEFT_AT.get());
    if left_at.is_null() {
        LEFT_AT.set(here());
    }
    // SAFETY: the stack is aligned to a page and ours alone, and a panic aborts before it leaves it.
    unsafe { psm::on_stack(spare.start.as_ptr().cast(), SPARE_SIZE, call) };
    ROOMY.set(roomy);
    LEFT_AT.set(left_at);
    match SPARES.try_lock() {
        Some(mut spares) => spares.push(spare),
        // SAFETY: this is the whole of what `new_spare` mapped, and no frame is on it.
        None => unsafe {
            libc::munmap((spare.start - GUARD_SIZE).as_ptr(), GUARD_SIZE + SPARE_SIZE);
        },
    }
}

fn new_spare() -> Option<Span> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
    let (size, access) = (GUARD_SIZE + SPARE_SIZE, libc::PROT_READ | libc::PROT_WRITE);
    // SAFETY: maps new memory, and protects only the start of that.
    let guard = unsafe {
        let guard = libc::mmap(ptr::null_mut(), size, access, flags, -1, 0);
        if guard == libc::MAP_FAILED {
            return None;
        }
        libc::mprotect(guard, GUARD_SIZE, libc::PROT_NONE);
        HostAddr::of(guard)
    };
    Some(Span {
        start: guard + GUARD_SIZE,
        end: guard + size,
    })
}
