//! A readers-writer lock whose readers share no cache line, and whose writers are cheap too.
//!
//! crossbeam's takes one lock for each shard to write, which cost a quarter of a launch's time in
//! the runtime, and it keeps a thread-local with a destructor.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crossbeam_utils::{Backoff, CachePadded};
use parking_lot::{Mutex, MutexGuard};

use crate::host::thread::thread_number;

const SHARDS: usize = 8;

/// A value that many threads read side by side. Nobody may hold it for long, or twice.
///
/// A reader counts itself in and then looks for a writer; a writer raises its flag and then looks
/// for readers. Both are sequentially consistent, so at least one of them sees the other.
#[derive(Default)]
pub struct ShardedLock<T> {
    readers: [CachePadded<AtomicUsize>; SHARDS],
    is_written: AtomicBool,
    writer: Mutex<()>,
    value: UnsafeCell<T>,
}

// SAFETY: the guards give shared access to many threads or exclusive access to one, as `RwLock`'s do.
unsafe impl<T: Send + Sync> Sync for ShardedLock<T> {}

/// Shared access.
pub struct ReadGuard<'a, T> {
    lock: &'a ShardedLock<T>,
    readers: &'a AtomicUsize,
}

/// Exclusive access.
pub struct WriteGuard<'a, T> {
    lock: &'a ShardedLock<T>,
    _writer: MutexGuard<'a, ()>,
}

impl<T> ShardedLock<T> {
    /// Waits until there is no writer.
    #[inline]
    pub fn read(&self) -> ReadGuard<'_, T> {
        let readers = &*self.readers[thread_number() as usize % SHARDS];
        readers.fetch_add(1, Ordering::SeqCst);
        if self.is_written.load(Ordering::SeqCst) {
            // Taking a turn among the writers keeps a stream of them from starving this reader.
            readers.fetch_sub(1, Ordering::Release);
            let _turn = self.writer.lock();
            readers.fetch_add(1, Ordering::SeqCst);
        }
        ReadGuard {
            lock: self,
            readers,
        }
    }

    /// Waits until there is no reader and no other writer.
    #[inline]
    pub fn write(&self) -> WriteGuard<'_, T> {
        let writer = self.writer.lock();
        self.is_written.store(true, Ordering::SeqCst);
        let backoff = Backoff::new();
        for readers in &self.readers {
            while readers.load(Ordering::SeqCst) != 0 {
                backoff.snooze();
            }
        }
        WriteGuard {
            lock: self,
            _writer: writer,
        }
    }
}

impl<T> Deref for ReadGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: a writer waits until this guard has counted itself out.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> Drop for ReadGuard<'_, T> {
    fn drop(&mut self) {
        self.readers.fetch_sub(1, Ordering::Release);
    }
}

impl<T> Deref for WriteGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: there is no other guard while this one lives.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> DerefMut for WriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: there is no other guard while this one lives.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T> Drop for WriteGuard<'_, T> {
    fn drop(&mut self) {
        self.lock.is_written.store(false, Ordering::Release);
    }
}

#[cfg(test)]
mod tests {
    use std::{hint, thread};

    use super::*;

    #[test]
    fn readers_never_see_half_a_write_and_no_write_is_lost() {
        const THREADS: usize = 12;
        const ROUNDS: usize = 20_000;
        let lock = ShardedLock::<[usize; 2]>::default();
        let work = || {
            for _ in 0..ROUNDS {
                let mut pair = lock.write();
                for half in 0..2 {
                    hint::black_box(&mut *pair)[half] += 1;
                }
                drop(pair);
                let pair = lock.read();
                assert_eq!(hint::black_box(&*pair)[0], hint::black_box(&*pair)[1]);
            }
        };
        thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(work))));
        assert_eq!(*lock.read(), [THREADS * ROUNDS; 2]);
    }
}
