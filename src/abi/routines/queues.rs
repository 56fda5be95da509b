//! Waiting for queues, testing them, and their CUDA streams.

use std::ffi::{c_int, c_void};

use smallvec::SmallVec;

use crate::abi::decode::{self, device, queue};
use crate::abi::export::export;
use crate::abi::types::acc_async_t::acc_async_sync;
use crate::backend::Handle;
use crate::error::Result;
use crate::ids::QueueId;
use crate::runtime::waits::{self, Waits};
use crate::runtime::{Device, default_queue, selection};

export!(
    /// Whether a queue is done.
    fn acc_async_test(wait_arg: c_int) -> c_int {
        waits::test(selection::chosen()?, queue(wait_arg)?).map(c_int::from)
    }

    /// Whether a queue of another device is done.
    fn acc_async_test_device(wait_arg: c_int, dev_num: c_int) -> c_int {
        waits::test(device(dev_num)?, queue(wait_arg)?).map(c_int::from)
    }

    /// Whether every queue is done.
    fn acc_async_test_all() -> c_int {
        waits::test_all(selection::chosen()?).map(c_int::from)
    }

    /// Whether every queue of another device is done.
    fn acc_async_test_all_device(dev_num: c_int) -> c_int {
        waits::test_all(device(dev_num)?).map(c_int::from)
    }

    /// Waits for a queue.
    fn acc_wait(wait_arg: c_int) {
        wait(wait_arg)
    }

    /// The name of acc_wait in OpenACC 1.0.
    fn acc_async_wait(wait_arg: c_int) {
        wait(wait_arg)
    }

    /// Waits for a queue of another device.
    fn acc_wait_device(wait_arg: c_int, dev_num: c_int) {
        waits::block(device(dev_num)?, Some(queue(wait_arg)?))
    }

    /// Makes the queue async_arg wait for the queue wait_arg.
    fn acc_wait_async(wait_arg: c_int, async_arg: c_int) {
        wait_async(wait_arg, async_arg)
    }

    /// Makes the queue async_arg of this thread's device wait for the queue wait_arg of another.
    fn acc_wait_device_async(wait_arg: c_int, async_arg: c_int, dev_num: c_int) {
        waits::wait_across(
            device(dev_num)?,
            &Waits::one(queue(wait_arg)?),
            queue(async_arg)?,
        )
    }

    /// Waits for every queue.
    fn acc_wait_all() {
        wait_all()
    }

    /// The name of acc_wait_all in OpenACC 1.0.
    fn acc_async_wait_all() {
        wait_all()
    }

    /// Waits for every queue of another device.
    fn acc_wait_all_device(dev_num: c_int) {
        waits::block(device(dev_num)?, None)
    }

    /// Makes a queue wait for all the others.
    fn acc_wait_all_async(async_arg: c_int) {
        waits::wait_on_current(&Waits::All, queue(async_arg)?)
    }

    /// Makes a queue of this thread's device wait for every queue of another.
    fn acc_wait_all_device_async(async_arg: c_int, dev_num: c_int) {
        waits::wait_across(device(dev_num)?, &Waits::All, queue(async_arg)?)
    }

    /// Waits until one of the queues is done, and gives its index, or -1 if all are acc_async_sync.
    fn acc_wait_any(count: c_int, wait_arg: *mut c_int) -> c_int {
        wait_for_any(selection::chosen()?, count, wait_arg, 0)
    }

    /// As acc_wait_any, for queues of another device.
    fn acc_wait_any_device(count: c_int, wait_arg: *mut c_int, dev_num: c_int) -> c_int {
        wait_for_any(device(dev_num)?, count, wait_arg, 0)
    }

    /// The queue of this thread's async clauses that name none. At first it is 1 << 30.
    fn acc_get_default_async() -> c_int {
        Ok(match default_queue::get() {
            QueueId::Sync => acc_async_sync as c_int,
            QueueId::Unnumbered => decode::INITIAL_DEFAULT_QUEUE,
            QueueId::Numbered(number) => number as c_int,
        })
    }

    /// Sets that queue. acc_async_default restores the first, and acc_async_noval changes nothing.
    fn acc_set_default_async(async_arg: c_int) {
        queue(async_arg).map(default_queue::set)
    }

    /// The CUstream of a queue, which then stays the same. It is null until the queue is first used.
    fn acc_get_cuda_stream(async_arg: c_int) -> *mut c_void {
        let stream = queue(async_arg).map_or(Ok(None), waits::stream_of)?;
        Ok(stream.unwrap_or_default().as_ptr())
    }

    /// Puts a queue on a CUstream, which the program still owns. Gives 1, or 0 if nothing changed.
    fn acc_set_cuda_stream(async_arg: c_int, stream: *mut c_void) -> c_int {
        set_stream(async_arg, stream)
    }
);

/// # Safety
/// `stream` must be null or a `CUstream`.
pub unsafe fn set_stream(async_arg: c_int, stream: *mut c_void) -> Result<c_int> {
    match queue(async_arg) {
        Ok(queue) if queue != QueueId::Sync && !stream.is_null() => {
            // SAFETY: the caller's promise.
            waits::set_stream(queue, unsafe { Handle::new(stream) }).map(c_int::from)
        }
        _ => Ok(0),
    }
}

#[inline(always)]
pub fn wait(wait_arg: c_int) -> Result {
    let awaited = queue(wait_arg)?;
    waits::block(selection::chosen()?, Some(awaited))
}

#[inline(always)]
pub fn wait_all() -> Result {
    waits::block(selection::chosen()?, None)
}

pub fn wait_async(wait_arg: c_int, async_arg: c_int) -> Result {
    waits::wait_on_current(&Waits::one(queue(wait_arg)?), queue(async_arg)?)
}

/// Gives the index of a queue that is done, counting from `first`, or -1 if there is none to wait for.
///
/// # Safety
/// `wait_arg` must be the program's array of `count` queues.
pub unsafe fn wait_for_any(
    device: &Device,
    count: c_int,
    wait_arg: *const c_int,
    first: c_int,
) -> Result<c_int> {
    let count = decode::count(count as isize, "the number of queues")?;
    // SAFETY: the caller's promise.
    let numbers = unsafe { decode::array(wait_arg, count, "the array of queues") }?;
    let queues: SmallVec<[_; 32]> = numbers
        .iter()
        .map(|&number| queue(number))
        .collect::<Result<_>>()?;
    Ok(waits::wait_for_any(device, &queues)?.map_or(-1, |index| first + index as c_int))
}
