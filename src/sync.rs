//! The locks, atomics and thread calls of `runtime`, which unit tests swap for shuttle's so that
//! `interleavings` decides which thread runs next.

#[cfg(not(test))]
pub use self::real::*;
#[cfg(test)]
pub use self::scheduled::*;

#[cfg(not(test))]
mod real {
    pub use std::sync::atomic::{AtomicBool, AtomicU64};
    pub use std::{thread, thread_local};

    pub use crossbeam_utils::Backoff;
    pub use parking_lot::{Mutex, ReentrantMutex, RwLock};

    pub use crate::host::thread::thread_number;
    pub use crate::sharded_lock::{ReadGuard, ShardedLock, WriteGuard};
}

#[cfg(test)]
mod scheduled {
    use std::num::NonZero;

    pub use shuttle::sync::atomic::{AtomicBool, AtomicU64};
    pub use shuttle::{thread, thread_local};
    pub use shuttle_parking_lot::{
        Mutex, MutexGuard, RwLock, RwLock as ShardedLock, RwLockReadGuard as ReadGuard,
        RwLockWriteGuard as WriteGuard,
    };
    use shuttle_parking_lot::{RawMutex, lock_api};

    pub type ReentrantMutex<T> = lock_api::ReentrantMutex<RawMutex, TaskId, T>;

    /// The number of shuttle's thread.
    pub fn thread_number() -> u32 {
        usize::from(shuttle::current::me()) as u32
    }

    /// Tells shuttle's threads apart, which all run on one thread of the system.
    pub struct TaskId;

    // SAFETY: no two tasks of an execution have one number, and a lock never outlives its execution.
    unsafe impl lock_api::GetThreadId for TaskId {
        const INIT: Self = Self;

        fn nonzero_thread_id(&self) -> NonZero<usize> {
            NonZero::<usize>::MIN.saturating_add(shuttle::current::me().into())
        }
    }

    /// Lets another thread run, where the real one spins.
    pub struct Backoff;

    impl Backoff {
        pub fn new() -> Self {
            Self
        }

        pub fn is_completed(&self) -> bool {
            false
        }

        pub fn snooze(&self) {
            thread::yield_now();
        }
    }
}
