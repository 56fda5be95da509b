//! The call that a thread is serving: which entry point, and from where in the program.

use std::cell::Cell;

use crate::address::HostAddr;
use crate::error::{Error, Result};

/// A call from the program into the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// The symbol that was called, such as `acc_copyin` or `GOACC_data_start`.
    pub symbol: &'static str,
    /// The return address. It becomes a source location only when something is printed.
    pub caller: HostAddr,
}

type LastStep = fn() -> Result;

/// One thread-local for all, since a shared library finds each through a call to the loader.
struct Serving {
    call: Cell<Call>,
    depth: Cell<u32>,
    /// What is to be done as the call at this depth returns.
    on_return: Cell<Option<(u32, LastStep)>>,
}

thread_local! {
    // No destructor, so it still works in exit handlers.
    static SERVING: Serving = const { Serving { call: Cell::new(Call::NONE), depth: Cell::new(0), on_return: Cell::new(None) } };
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

    /// Has `last_step` run as the current call returns, unless it or an outer call has one.
    /// Says whether it will.
    #[inline]
    pub fn end_with(last_step: LastStep) -> bool {
        SERVING.with(
            |Serving {
                 depth, on_return, ..
             }| {
                let is_free = depth.get() > 0 && on_return.get().is_none();
                if is_free {
                    on_return.set(Some((depth.get(), last_step)));
                }
                is_free
            },
        )
    }

    /// Runs `body` as this call, and then `fail` if it failed. Tool callbacks may call back in, so calls nest.
    #[inline(always)]
    pub fn serve<T>(self, body: impl FnOnce() -> Result<T>, fail: impl FnOnce(Error) -> T) -> T {
        SERVING.with(
            #[inline(always)]
            |Serving {
                 call,
                 depth,
                 on_return,
             }| {
                let (outer, outer_depth) = (call.replace(self), depth.replace(depth.get() + 1));
                let mut result = body();
                if let Some((at, last_step)) = on_return.get()
                    && at > outer_depth
                {
                    on_return.set(None);
                    result = last_step().and(result);
                }
                let value = result.unwrap_or_else(fail);
                depth.set(outer_depth);
                call.set(outer);
                value
            },
        )
    }
}
