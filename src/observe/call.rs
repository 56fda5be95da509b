//! The call that a thread is serving: which entry point, and from where in the program.

use std::cell::Cell;

use crate::address::HostAddr;

/// A call from the program into the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// The symbol that was called, such as `acc_copyin` or `GOACC_data_start`.
    pub symbol: &'static str,
    /// The return address. It becomes a source location only when something is printed.
    pub caller: HostAddr,
}

/// One thread-local for both, since a shared library finds each through a call to the loader.
struct Serving {
    call: Cell<Call>,
    depth: Cell<u32>,
}

thread_local! {
    // No destructor, so it still works in exit handlers.
    static SERVING: Serving = const { Serving { call: Cell::new(Call::NONE), depth: Cell::new(0) } };
}

impl Call {
    const NONE: Self = Self {
        symbol: "",
        caller: HostAddr::NULL,
    };

    /// The call that this thread is serving.
    pub fn current() -> Self {
        SERVING.with(|serving| serving.call.get())
    }

    /// Whether the current call was made from inside another, as by a tool's callback.
    pub fn is_nested() -> bool {
        SERVING.with(|serving| serving.depth.get() > 1)
    }

    /// Has the rest of the current call reported at this call's place.
    pub fn lend_place(self) {
        let caller = self.caller;
        SERVING.with(|serving| serving.call.update(|call| Self { caller, ..call }));
    }

    /// Runs `body` as this call. Tool callbacks may call back in, so calls nest.
    #[inline]
    pub fn serve<T>(self, body: impl FnOnce() -> T) -> T {
        SERVING.with(|Serving { call, depth }| {
            let outer = call.replace(self);
            depth.set(depth.get() + 1);
            let value = body();
            depth.set(depth.get() - 1);
            call.set(outer);
            value
        })
    }
}
