//! The routes that bytes take between pageable memory and a GPU. The context must be current.
//!
//! The driver does not promise when an asynchronous copy touches pageable memory, so each route
//! goes through pinned memory, passes the bytes by value, or waits.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};

use cudarc::driver::sys::CUstream;
use parking_lot::Mutex;

use super::copy_team::{self, CopyTeam, Stores};
use super::driver::{Driver, Status, call};
use super::fetcher::Fetcher;
use super::pinned::{self, Buffer, Buffers};
use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::error::{Error, Result};
use crate::host::pages;

/// Copies up to this size share a buffer, one after another.
pub const SMALL_COPY: usize = 64 << 10;
const SMALL_COPIES_PINNED: usize = 8 << 20;
const LARGE_COPIES_PINNED: usize = 56 << 20;
const DEFAULT_BUFFER_SIZE: usize = 4 << 20;
/// Buffers enough to keep the bus and the cores busy together.
const PIPELINE_DEPTH: usize = 3;
/// A large copy is cut into pieces of at least this size, so that its two halves overlap.
const SMALLEST_PIECE: usize = 512 << 10;
/// Pinning a pipeline takes as long as moving about this much, so a short program never does.
const WORTH_PINNING_AFTER: usize = 32 << 20;
/// A download slows while the cores' caches still hold the buffer, so it gains from this many.
const DEEPEST_PIPELINE: usize = 12;
/// A copy of this size would not stay in the cache.
const TOO_LARGE_TO_CACHE: usize = 16 << 20;

/// The pinned memory, threads and kernel that one GPU's streams share.
pub struct Staging {
    small: Buffers,
    large: Buffers,
    team: CopyTeam,
    pub fetcher: Fetcher,
    large_bytes_moved: AtomicUsize,
}

/// The buffer that a stream is filling with small uploads, and how much of it is used.
pub type Outbox = Mutex<Option<(Buffer, usize)>>;

impl Staging {
    /// Staging with large buffers of `buffer_size` bytes, or of the default size.
    pub fn new(buffer_size: Option<usize>) -> Self {
        let buffer_size = buffer_size.unwrap_or(DEFAULT_BUFFER_SIZE);
        Self {
            small: Buffers::new(SMALL_COPY, SMALL_COPIES_PINNED / SMALL_COPY),
            large: Buffers::new(buffer_size, (LARGE_COPIES_PINNED / buffer_size).max(1)),
            team: CopyTeam::default(),
            fetcher: Fetcher::default(),
            large_bytes_moved: AtomicUsize::new(0),
        }
    }

    /// Takes back the buffer of a stream that is going away. Its copies must be done.
    pub fn empty_outbox(&self, outbox: &mut Outbox) {
        if let Some((buffer, _)) = outbox.get_mut().take() {
            self.small.give_back(buffer);
        }
    }

    /// Unpins everything, or only forgets it if the context is gone. No copy may be queued.
    pub fn clear(&self, driver: Option<&Driver>) -> Result {
        let mut buffers = self.small.clear().chain(self.large.clear());
        let unpinned = driver.map_or(Ok(()), |driver| {
            buffers.try_for_each(|buffer| pinned::free(driver, buffer))
        });
        self.fetcher.clear(driver).and(unpinned)
    }

    /// Counts a large copy, and says how many pinned buffers the bytes moved so far justify.
    /// Zero means that the driver's own copy, on one thread, is faster.
    fn earned_depth(&self, bytes: usize) -> usize {
        let moved = self.large_bytes_moved.fetch_add(bytes, Ordering::Relaxed) + bytes;
        if moved < WORTH_PINNING_AFTER || copy_team::threads() == 1 {
            return 0;
        }
        (moved / WORTH_PINNING_AFTER / 2).clamp(PIPELINE_DEPTH, DEEPEST_PIPELINE)
    }

    fn pieces(&self, whole: HostRange) -> impl Iterator<Item = (usize, HostRange)> + use<> {
        let size = (whole.len() / 4)
            .max(SMALLEST_PIECE)
            .min(self.large.buffer_size());
        (0..whole.len())
            .step_by(size)
            .map(move |at| (at, whole.part(at, size.min(whole.len() - at))))
    }
}

fn stores_for(whole: HostRange) -> Stores {
    if whole.len() < TOO_LARGE_TO_CACHE {
        Stores::Cached
    } else {
        Stores::Streaming
    }
}

/// Copies on one stream.
pub struct Route<'a> {
    /// The driver.
    pub driver: &'a Driver,
    /// The GPU's staging.
    pub staging: &'static Staging,
    /// The stream.
    pub stream: CUstream,
    /// The stream's buffer of small uploads.
    pub outbox: &'a Outbox,
}

impl Route<'_> {
    /// Queues a copy that reads `from` at some time before the stream is next waited for.
    pub fn send(&self, to: DeviceAddr, from: HostRange) -> Result {
        let (len, from) = (from.len(), from.start().as_ptr());
        // SAFETY: a range is valid for as long as the runtime may copy it.
        unsafe {
            call!(
                self.driver,
                cuMemcpyHtoDAsync_v2(to.0 as u64, from, len, self.stream)
            )
        }
    }

    /// Queues a copy that fills `to` at some time before the stream is next waited for.
    pub fn fetch(&self, to: HostRange, from: DeviceAddr) -> Result {
        let (len, to) = (to.len(), to.start().as_ptr());
        // SAFETY: a range is valid for as long as the runtime may copy it.
        unsafe {
            call!(
                self.driver,
                cuMemcpyDtoHAsync_v2(to, from.0 as u64, len, self.stream)
            )
        }
    }

    /// Waits for the stream.
    #[inline]
    pub fn wait(&self) -> Result {
        // SAFETY: the handle is the driver's.
        unsafe { call!(self.driver, cuStreamSynchronize(self.stream)) }
    }

    /// Whether the stream is done.
    pub fn is_idle(&self) -> Result<bool> {
        // SAFETY: the handle is the driver's.
        unsafe { (self.driver.cuStreamQuery)(self.stream) }
            .check_ready(self.driver, "cuStreamQuery")
    }

    /// Queues an upload of at most `SMALL_COPY` bytes, which have been read on return.
    pub fn upload_small(&self, to: DeviceAddr, from: HostRange) -> Result {
        if self.write_value(to, from).is_some_and(Status::is_ok) {
            return Ok(());
        }
        let small = &self.staging.small;
        // The buffer leaves the outbox while it is used, so no lock is held while another is waited for.
        let held = self.outbox.lock().take();
        let (mut buffer, used) = match held {
            Some((buffer, used)) if used + from.len() <= SMALL_COPY => (buffer, used),
            full => {
                if let Some((buffer, _)) = full {
                    small.give_back_after(self.driver, self.stream, buffer)?;
                }
                match small.take_or_wait(self.driver, usize::MAX)? {
                    Some(buffer) => (buffer, 0),
                    None => {
                        return self.send(to, from).and_then(|()| self.wait());
                    }
                }
            }
        };
        from.read(&mut buffer.bytes()[used..used + from.len()]);
        self.send(to, buffer.memory.part(used, from.len()))?;
        let displaced = self
            .outbox
            .lock()
            .replace((buffer, (used + from.len()).next_multiple_of(16)));
        displaced.map_or(Ok(()), |(buffer, _)| {
            small.give_back_after(self.driver, self.stream, buffer)
        })
    }

    /// Passes one aligned word by value, which costs less than any copy, if `from` is one.
    ///
    /// Some memory refuses such writes. A copy then does the job, or reports what is wrong.
    fn write_value(&self, to: DeviceAddr, from: HostRange) -> Option<Status> {
        let len = from.len();
        if !matches!(len, 4 | 8) || !to.0.is_multiple_of(len) {
            return None;
        }
        let mut word = [0; 8];
        from.read(&mut word[..len]);
        let (to, word) = (to.0 as u64, u64::from_le_bytes(word));
        // SAFETY: the address is aligned device memory, with `len` bytes behind it.
        Some(unsafe {
            // A fill is the cheaper, and serves the zero that most reductions start from.
            if len == 4 || word >> 32 == word & u64::from(u32::MAX) {
                (self.driver.cuMemsetD32Async)(to, word as u32, len / 4, self.stream)
            } else {
                self.driver.cuStreamWriteValue64_v2?(self.stream, to, word, 0)
            }
        })
    }

    /// Queues a large upload. Unless the caller `will_wait`, `from` has been read on return.
    pub fn upload_large(&self, to: DeviceAddr, from: HostRange, will_wait: bool) -> Result {
        let Staging { large, team, .. } = self.staging;
        let send_the_rest = |at: usize| {
            self.send(to + at, from.part(at, from.len() - at))?;
            if will_wait { Ok(()) } else { self.wait() }
        };
        // With no threads to help, staging gains only where the program would wait behind earlier work.
        let is_alone = || Ok::<_, Error>(copy_team::threads() == 1 && self.is_idle()?);
        if self.staging.earned_depth(from.len()) == 0 && (will_wait || is_alone()?) {
            return send_the_rest(0);
        }
        // A queue may stand behind a long kernel, and more buffers let the program go on meanwhile.
        let wanted = if will_wait {
            PIPELINE_DEPTH
        } else {
            usize::MAX
        };
        for (at, piece) in self.staging.pieces(from) {
            let Some(buffer) = large.take_or_wait(self.driver, wanted)? else {
                return send_the_rest(at);
            };
            let staged = buffer.memory.part(0, piece.len());
            // SAFETY: the piece is the program's memory and fits the buffer, which is ours alone.
            unsafe { team.copy(staged.start(), piece.start(), piece.len(), stores_for(from)) };
            self.send(to + at, staged)?;
            large.give_back_after(self.driver, self.stream, buffer)?;
        }
        Ok(())
    }

    /// Fills `to`, of at most `SMALL_COPY` bytes, `by_kernel` if it can, and leaves the stream drained.
    pub fn download_small(&self, to: HostRange, from: DeviceAddr, by_kernel: bool) -> Result {
        let Some(mut buffer) = self.staging.small.take(self.driver, usize::MAX)? else {
            return self.download_directly(to, from);
        };
        let (staged, fetcher) = (buffer.memory.part(0, to.len()), &self.staging.fetcher);
        if !(by_kernel && fetcher.fetch(self.driver, self.stream, staged, from)?) {
            self.fetch(staged, from)?;
        }
        // Asked while the copy is under way, where it costs no time.
        let is_protected = pages::is_protected(to);
        self.wait()?;
        let bytes = &buffer.bytes()[..to.len()];
        let written = if is_protected {
            pages::write_changes(to, bytes)
        } else {
            to.write(bytes);
            Ok(())
        };
        self.staging.small.give_back(buffer);
        written
    }

    /// Leaves it to the driver to fill `to`, and drains the stream.
    fn download_directly(&self, to: HostRange, from: DeviceAddr) -> Result {
        if pages::is_protected(to) {
            return self.download_changes(to, from);
        }
        self.fetch(to, from)?;
        self.wait()
    }

    /// Fills `to`, of which some pages refuse writes, and drains the stream.
    #[cold]
    fn download_changes(&self, to: HostRange, from: DeviceAddr) -> Result {
        let mut bytes = vec![0u8; to.len().min(DEFAULT_BUFFER_SIZE)];
        for at in (0..to.len()).step_by(bytes.len()) {
            let len = bytes.len().min(to.len() - at);
            // SAFETY: `bytes` are as many, and are left alone until the copy has been waited for.
            let staged = unsafe { range_of(bytes.as_mut_ptr(), len) };
            self.fetch(staged, from + at)?;
            self.wait()?;
            pages::write_changes(to.part(at, len), &bytes[..len])?;
        }
        Ok(())
    }

    /// Fills `to`, and leaves the stream drained.
    pub fn download_large(&self, to: HostRange, from: DeviceAddr) -> Result {
        if pages::is_protected(to) {
            return self.download_changes(to, from);
        }
        let Staging { large, team, .. } = self.staging;
        let mut pieces = self.staging.pieces(to).peekable();
        let mut in_flight = VecDeque::new();
        let depth = self.staging.earned_depth(to.len());
        loop {
            while in_flight.len() < depth
                && let Some(&(at, piece)) = pieces.peek()
                && let Some(buffer) = large.take(self.driver, usize::MAX)?
            {
                self.fetch(buffer.memory.part(0, piece.len()), from + at)?;
                buffer.last_use.record(self.driver, self.stream)?;
                in_flight.push_back((buffer, piece));
                pieces.next();
            }
            let Some((buffer, piece)) = in_flight.pop_front() else {
                break;
            };
            buffer.last_use.wait(self.driver)?;
            // SAFETY: the piece is the program's memory, and the buffer that holds it is ours alone.
            unsafe {
                team.copy(
                    piece.start(),
                    buffer.memory.start(),
                    piece.len(),
                    stores_for(to),
                )
            };
            large.give_back(buffer);
        }
        match pieces.peek() {
            Some(&(at, _)) => self
                .fetch(to.part(at, to.len() - at), from + at)
                .and_then(|()| self.wait()),
            None => Ok(()),
        }
    }
}

/// A slice of ours as a range, for the length of one copy.
///
/// # Safety
/// The range must not outlive the slice, nor be written unless the slice was mutable.
pub unsafe fn range_of(start: *const u8, len: usize) -> HostRange {
    // SAFETY: the caller's promise.
    unsafe { HostRange::new(HostAddr::of(start), len) }.expect("a slice is a possible object")
}
