//! Keeps a shutdown apart from the calls that are using a device.
//!
//! A call is admitted as it first touches a device, and stays so until it returns. A shutdown waits
//! for those calls, and later ones wait for it and then start the device again.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::sync::LazyLock;

use crate::error::Result;
use crate::sharded_lock::{ReadGuard, ShardedLock};

/// What is left of a shutdown that a callback asked for.
type Postponed = Box<dyn FnOnce() -> Result>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Outside,
    InCall,
    Admitted,
    /// The thread has the devices to itself, and its callbacks may use them.
    Alone,
}

struct Pass {
    standing: Cell<Standing>,
    admission: Cell<Option<ReadGuard<'static, ()>>>,
    postponed: RefCell<Vec<Postponed>>,
}

static GATE: LazyLock<ShardedLock<()>> = LazyLock::new(ShardedLock::default);

thread_local! {
    // No destructor, so it still works in exit handlers. Between calls it holds nothing.
    static PASS: ManuallyDrop<Pass> = const {
        ManuallyDrop::new(Pass {
            standing: Cell::new(Standing::Outside),
            admission: Cell::new(None),
            postponed: RefCell::new(Vec::new()),
        })
    };
}

/// Runs the `body` of a call from the program, or from a callback inside such a call.
#[inline(always)]
pub fn call<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    let is_outermost = PASS.with(|pass| {
        let is_outermost = pass.standing.get() == Standing::Outside;
        if is_outermost {
            pass.standing.set(Standing::InCall);
        }
        is_outermost
    });
    let value = body();
    if is_outermost
        && PASS.with(|pass| pass.standing.replace(Standing::Outside)) == Standing::Admitted
    {
        return leave().and(value);
    }
    value
}

fn leave() -> Result {
    let postponed = PASS.with(|pass| {
        pass.admission.take();
        pass.postponed.take()
    });
    postponed.into_iter().try_for_each(alone)
}

/// Lets the current call use devices until it returns. It may hold no lock.
#[inline]
pub(super) fn admit() {
    PASS.with(|pass| {
        if pass.standing.get() == Standing::InCall {
            pass.admission.set(Some(GATE.read()));
            pass.standing.set(Standing::Admitted);
        }
    });
}

/// Runs `shutdown` while no other call uses a device. If this thread is in the middle of one, as
/// in a callback, that is when that call has ended.
pub(super) fn alone(shutdown: impl FnOnce() -> Result + 'static) -> Result {
    PASS.with(|pass| match pass.standing.get() {
        Standing::Admitted => {
            pass.postponed.borrow_mut().push(Box::new(shutdown));
            Ok(())
        }
        Standing::Alone => shutdown(),
        before @ (Standing::Outside | Standing::InCall) => {
            let _alone = GATE.write();
            pass.standing.set(Standing::Alone);
            let result = shutdown();
            pass.standing.set(before);
            result
        }
    })
}
