//! A bounded set of pinned buffers, pinned only as they are needed. The context must be current.

use std::collections::VecDeque;
use std::{mem, ptr, slice};

use cudarc::driver::sys::{CUresult, CUstream};
use parking_lot::Mutex;

use super::driver::{Driver, Status, call};
use super::event::CudaEvent;
use crate::address::{HostAddr, HostRange};
use crate::error::Result;

/// Pinned memory that one holder fills or reads at a time.
pub struct Buffer {
    /// Its bytes, for a copy that is done before the buffer is used again.
    pub memory: HostRange,
    /// Recorded behind the last copy that uses the buffer.
    pub last_use: CudaEvent,
}

impl Buffer {
    /// The memory. The holder keeps clear of the parts that a queued copy still uses.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the driver allocated these bytes, and only this value names them.
        unsafe { slice::from_raw_parts_mut(self.memory.start().as_ptr().cast(), self.memory.len()) }
    }
}

/// Buffers of one size, shared by a GPU's streams.
pub struct Buffers {
    buffer_size: usize,
    most: usize,
    shelf: Mutex<Shelf>,
}

#[derive(Default)]
struct Shelf {
    /// Buffers that no copy uses.
    free: Vec<Buffer>,
    /// Buffers that a queued copy may use. The oldest, at the front, is the likeliest to be free.
    queued: VecDeque<Buffer>,
    made: usize,
    /// The system refused to pin more, and asking again would only cost time.
    refused: bool,
}

impl Buffers {
    /// Up to `most` buffers of `buffer_size` bytes.
    pub fn new(buffer_size: usize, most: usize) -> Self {
        Self {
            buffer_size,
            most,
            shelf: Mutex::default(),
        }
    }

    /// The size of each buffer.
    pub fn buffer_size(&self) -> usize {
        self.buffer_size
    }

    /// Takes a buffer that no copy uses, pinning one while fewer than `wanted` exist. Never waits.
    pub fn take(&self, driver: &Driver, wanted: usize) -> Result<Option<Buffer>> {
        let mut shelf = self.shelf.lock();
        if let Some(buffer) = shelf.free.pop() {
            return Ok(Some(buffer));
        }
        if let Some(oldest) = shelf.queued.front()
            && oldest.last_use.is_reached(driver)?
        {
            return Ok(shelf.queued.pop_front());
        }
        if shelf.refused || shelf.made >= wanted.min(self.most) {
            return Ok(None);
        }
        shelf.made += 1;
        drop(shelf);
        let buffer = self.pin(driver)?;
        if buffer.is_none() {
            self.shelf.lock().refused = true;
        }
        Ok(buffer)
    }

    /// Like `take`, but waits for the oldest copy if it must. `None` if there is not even that.
    pub fn take_or_wait(&self, driver: &Driver, wanted: usize) -> Result<Option<Buffer>> {
        if let Some(buffer) = self.take(driver, wanted)? {
            return Ok(Some(buffer));
        }
        let oldest = self.shelf.lock().queued.pop_front();
        match oldest {
            Some(buffer) => buffer.last_use.wait(driver).map(|()| Some(buffer)),
            None => self.take(driver, usize::MAX),
        }
    }

    fn pin(&self, driver: &Driver) -> Result<Option<Buffer>> {
        let mut start = ptr::null_mut();
        // SAFETY: the argument is a place for the result.
        let status = unsafe { (driver.cuMemHostAlloc)(&mut start, self.buffer_size, 0) };
        if is_refusal_to_pin(status) {
            return Ok(None);
        }
        status.check(driver, "cuMemHostAlloc")?;
        // SAFETY: the bytes were just allocated, and are freed only once no copy uses them.
        let memory = unsafe { HostRange::new(HostAddr::of(start), self.buffer_size) };
        Ok(Some(Buffer {
            memory: memory.expect("an allocation is a possible object"),
            last_use: CudaEvent::create(driver)?,
        }))
    }

    /// Returns a buffer that no copy uses.
    pub fn give_back(&self, buffer: Buffer) {
        self.shelf.lock().free.push(buffer);
    }

    /// Returns a buffer, to be reused once `stream` is past the copies queued so far.
    pub fn give_back_after(&self, driver: &Driver, stream: CUstream, buffer: Buffer) -> Result {
        buffer.last_use.record(driver, stream)?;
        self.shelf.lock().queued.push_back(buffer);
        Ok(())
    }

    /// Starts afresh, and hands over the buffers, which go with their context unless freed.
    pub fn clear(&self) -> impl Iterator<Item = Buffer> + use<> {
        let shelf = mem::take(&mut *self.shelf.lock());
        shelf.free.into_iter().chain(shelf.queued)
    }
}

/// Unpins a buffer that no copy uses.
pub fn free(driver: &Driver, buffer: Buffer) -> Result {
    buffer.last_use.destroy(driver)?;
    // SAFETY: `cuMemHostAlloc` gave this address, and the buffer is consumed.
    unsafe { call!(driver, cuMemFreeHost(buffer.memory.start().as_ptr())) }
}

/// Whether pinning failed for want of memory, of a `memlock` allowance or of support, or since part is pinned.
pub fn is_refusal_to_pin(status: Status) -> bool {
    [
        CUresult::CUDA_ERROR_OUT_OF_MEMORY,
        CUresult::CUDA_ERROR_OPERATING_SYSTEM,
        CUresult::CUDA_ERROR_NOT_SUPPORTED,
        CUresult::CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED,
    ]
    .into_iter()
    .any(|refusal| status.is(refusal))
}
