//! Threads that share a large copy between pageable and pinned memory, since one core cannot fill the bus.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{hint, mem, ptr, thread};

use parking_lot::{Condvar, Mutex};

use crate::address::HostAddr;
use crate::host::cores::Cores;

/// What a thread takes of a copy at a time.
const GRAIN: usize = 64 << 10;
/// More threads than this gain nothing on a PCIe 5 link.
const MOST_THREADS: usize = 12;
/// How long a helper stays awake for the next copy. Waking costs as much as copying half a megabyte.
const AWAKE_FOR: Duration = Duration::from_micros(300);
/// How long a helper sleeps before it ends.
const ASLEEP_FOR: Duration = Duration::from_secs(2);

/// The GPUs that are started, among which the cores are divided.
pub static STARTED_GPUS: AtomicUsize = AtomicUsize::new(0);

static CORES: LazyLock<Cores> = LazyLock::new(Cores::of_the_process);

/// How the target of a copy is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stores {
    /// Through the cache, for memory that is read soon.
    Cached,
    /// Past the cache, which saves reading a target that is too large to stay there.
    Streaming,
}

/// The helpers of one GPU. None is started until a copy wants it.
#[derive(Default)]
pub struct CopyTeam {
    board: Mutex<Board>,
    /// How many jobs were posted, for helpers to watch without the lock.
    posted: AtomicUsize,
    wake: Condvar,
}

#[derive(Default)]
struct Board {
    job: Option<Arc<Job>>,
    helpers: usize,
}

struct Job {
    to: HostAddr,
    from: HostAddr,
    len: usize,
    stores: Stores,
    claimed: AtomicUsize,
    copied: AtomicUsize,
}

/// The threads, the caller included, that one GPU's copies may use.
pub fn threads() -> usize {
    (CORES.count / STARTED_GPUS.load(Ordering::Relaxed).max(1)).clamp(1, MOST_THREADS)
}

impl CopyTeam {
    /// Copies `len` bytes, and returns when all are there.
    ///
    /// # Safety
    /// Both ranges must be valid, apart, and not otherwise in use.
    pub unsafe fn copy(&'static self, to: HostAddr, from: HostAddr, len: usize, stores: Stores) {
        let job = Job {
            to,
            from,
            len,
            stores,
            claimed: 0.into(),
            copied: 0.into(),
        };
        let helpers = threads().min(len / GRAIN).saturating_sub(1);
        if helpers == 0 {
            return job.share();
        }
        let job = Arc::new(job);
        self.post(Arc::clone(&job), helpers);
        job.share();
        while job.copied.load(Ordering::Acquire) < len {
            thread::yield_now();
        }
    }

    fn post(&'static self, job: Arc<Job>, helpers: usize) {
        let mut board = self.board.lock();
        board.job = Some(job);
        // A thread that cannot be started only makes the copy slower.
        while board.helpers < helpers && spawn_deaf_to_signals(|| self.help()) {
            board.helpers += 1;
        }
        self.posted.fetch_add(1, Ordering::Release);
        drop(board);
        self.wake.notify_all();
    }

    fn help(&self) {
        CORES.host_this_thread();
        let mut seen = 0;
        while let Some(job) = self.next_job(&mut seen) {
            job.share();
        }
    }

    /// Waits for a job after the `seen`th, or leaves the team.
    fn next_job(&self, seen: &mut usize) -> Option<Arc<Job>> {
        let nothing_new = || self.posted.load(Ordering::Acquire) == *seen;
        let bedtime = Instant::now() + AWAKE_FOR;
        while nothing_new() && Instant::now() < bedtime {
            hint::spin_loop();
            thread::yield_now();
        }
        let mut board = self.board.lock();
        self.wake
            .wait_while_for(&mut board, |_| nothing_new(), ASLEEP_FOR);
        if nothing_new() {
            board.helpers -= 1;
            return None;
        }
        *seen = self.posted.load(Ordering::Acquire);
        board.job.clone()
    }
}

impl Job {
    /// Copies grains until none is left to claim.
    fn share(&self) {
        loop {
            let offset = self.claimed.fetch_add(GRAIN, Ordering::Relaxed);
            if offset >= self.len {
                return;
            }
            let (to, from) = (
                (self.to + offset).as_ptr().cast(),
                (self.from + offset).as_ptr().cast(),
            );
            let len = GRAIN.min(self.len - offset);
            // SAFETY: this thread alone has the grain, and `copy`, whose caller vouches for the
            // ranges, does not return until `copied` counts it.
            unsafe {
                match self.stores {
                    Stores::Cached => ptr::copy_nonoverlapping(from, to, len),
                    Stores::Streaming => copy_past_the_cache(to, from, len),
                }
            }
            self.copied.fetch_add(len, Ordering::Release);
        }
    }
}

/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
#[cfg(target_arch = "x86_64")]
unsafe fn copy_past_the_cache(to: *mut u8, from: *const u8, len: usize) {
    use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};
    const CACHE_LINE: usize = 64;
    let head = to.align_offset(CACHE_LINE).min(len);
    let tail = len - (len - head) % CACHE_LINE;
    // SAFETY: the three parts cover the ranges, the middle one is aligned, and the fence follows it.
    unsafe {
        ptr::copy_nonoverlapping(from, to, head);
        for at in (head..tail).step_by(size_of::<__m128i>()) {
            _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
        }
        _mm_sfence();
        ptr::copy_nonoverlapping(from.add(tail), to.add(tail), len - tail);
    }
}

/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
#[cfg(not(target_arch = "x86_64"))]
unsafe fn copy_past_the_cache(to: *mut u8, from: *const u8, len: usize) {
    // SAFETY: the caller's promise. Arm cores detect a streaming write by themselves.
    unsafe { ptr::copy_nonoverlapping(from, to, len) }
}

/// Starts a thread that the program's signals are never delivered to, and says whether it could.
fn spawn_deaf_to_signals(body: impl FnOnce() + Send + 'static) -> bool {
    // SAFETY: the sets are plain data, and the caller's mask is put back once the thread has its copy.
    unsafe {
        let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        // A fault in the program's memory must still reach its handler.
        libc::sigdelset(&mut all, libc::SIGSEGV);
        libc::sigdelset(&mut all, libc::SIGBUS);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let started = thread::Builder::new()
            .name("acc-rs-copy".to_owned())
            .spawn(body)
            .is_ok();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        started
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_every_byte_and_no_other_at_any_alignment() {
        let team: &CopyTeam = Box::leak(Box::default());
        let source: Vec<u8> = (0..5 * GRAIN + 99).map(|i| (i % 251) as u8 + 1).collect();
        for stores in [Stores::Cached, Stores::Streaming] {
            for (offset, len) in [(0, 0), (3, 7), (1, GRAIN), (17, 5 * GRAIN + 61)] {
                let mut target = vec![0; source.len()];
                let to = HostAddr::of(target.as_mut_ptr()) + offset;
                // SAFETY: both vectors hold `offset + len` bytes.
                unsafe { team.copy(to, HostAddr::of(source.as_ptr()), len, stores) };
                assert_eq!(target[offset..offset + len], source[..len]);
                assert_eq!(target.iter().filter(|&&byte| byte != 0).count(), len);
            }
        }
    }
}
