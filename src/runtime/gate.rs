//! Keeps a shutdown apart from the calls that are using a device.
//!
//! A call is admitted as it first touches a device, and stays so until it returns. A shutdown waits
//! for those calls, and later ones wait for it and then start the device again.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::sync::LazyLock;

use crate::error::Result;
use crate::observe::Call;
use crate::sharded_lock::{ReadGuard, ShardedLock};

/// A shutdown that a callback asked for.
type Postponed = Box<dyn FnOnce() -> Result>;

struct Pass {
    admission: RefCell<Option<ReadGuard<'static, ()>>>,
    /// The thread has the devices to itself, and its callbacks may use them.
    is_alone: Cell<bool>,
    postponed: RefCell<Vec<Postponed>>,
}

static GATE: LazyLock<ShardedLock<()>> = LazyLock::new(ShardedLock::default);

thread_local! {
    // No destructor, so it still works in exit handlers. Between calls it holds nothing.
    static PASS: ManuallyDrop<Pass> = const {
        ManuallyDrop::new(Pass {
            admission: RefCell::new(None),
            is_alone: Cell::new(false),
            postponed: RefCell::new(Vec::new()),
        })
    };
}

/// Lets the current call use devices until it returns. It may hold no lock.
#[inline]
pub fn admit() {
    PASS.with(|pass| {
        if !pass.is_alone.get() && Call::end_with(leave) {
            pass.admission.replace(Some(GATE.read()));
        }
    });
}

fn leave() -> Result {
    PASS.with(|pass| {
        pass.admission.take();
        if pass.postponed.borrow().is_empty() {
            Ok(())
        } else {
            catch_up(pass)
        }
    })
}

#[cold]
fn catch_up(pass: &Pass) -> Result {
    pass.postponed.take().into_iter().try_for_each(alone)
}

/// Runs `shutdown` while no other call uses a device. If this thread is in the middle of one, as
/// in a callback, that is when that call has ended.
pub fn alone(shutdown: impl FnOnce() -> Result + 'static) -> Result {
    PASS.with(|pass| {
        if pass.admission.borrow().is_some() {
            pass.postponed.borrow_mut().push(Box::new(shutdown));
            return Ok(());
        }
        let turn = (!pass.is_alone.replace(true)).then(|| GATE.write());
        let result = shutdown();
        pass.is_alone.set(turn.is_none());
        result
    })
}
