//! Turns C's integers and pointers into the runtime's types.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;

use super::types::acc_async_t::{acc_async_default, acc_async_noval, acc_async_sync};
use super::types::acc_device_t::{self, *};
use crate::address::{DeviceAddr, DeviceRange, HostAddr, HostRange, POINTER_SIZE};
use crate::error::{Error, Result};
use crate::ids::{DeviceType, QueueId};
use crate::runtime::{Device, default_queue, selection};

/// An argument that the header declares as the enumeration `T`, and that C may set to any `int`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Unchecked<T>(pub c_int, PhantomData<T>);

impl<T> From<c_int> for Unchecked<T> {
    fn from(value: c_int) -> Self {
        Self(value, PhantomData)
    }
}

impl Unchecked<acc_device_t> {
    /// The enumerator.
    #[inline]
    pub fn known(self) -> Result<acc_device_t> {
        Ok(match self.0 {
            value if value == acc_device_nvidia as c_int => acc_device_nvidia,
            value if value == acc_device_host as c_int => acc_device_host,
            value if value == acc_device_not_host as c_int => acc_device_not_host,
            value if value == acc_device_default as c_int => acc_device_default,
            value if value == acc_device_current as c_int => acc_device_current,
            value if value == acc_device_none as c_int => acc_device_none,
            value if value == acc_device_radeon as c_int => acc_device_radeon,
            unknown => return Err(Error::UnknownDeviceType(unknown)),
        })
    }

    /// The type that it stands for on this thread, or `None` for `acc_device_none`.
    #[inline(always)]
    pub fn device_type(self) -> Result<Option<DeviceType>> {
        Ok(Some(match self.known()? {
            acc_device_none => return Ok(None),
            acc_device_current => selection::device_type()?,
            acc_device_default => selection::default_type(),
            acc_device_host => DeviceType::Host,
            acc_device_not_host | acc_device_nvidia => DeviceType::Nvidia,
            acc_device_radeon => {
                return Err(Error::NoDeviceOfType {
                    name: "radeon",
                    reason: "acc-rs drives only NVIDIA GPUs".to_owned(),
                });
            }
        }))
    }

    /// As `device_type`, with the thread's own type for `acc_device_none`.
    #[inline(always)]
    pub fn or_current(self) -> Result<DeviceType> {
        self.device_type()?.map_or_else(selection::device_type, Ok)
    }

    /// The device of this type that has `number`.
    pub fn device(self, number: c_int) -> Result<&'static Device> {
        selection::named(self.or_current()?, number.into())
    }
}

/// The device of the thread's type that has `number`.
pub fn device(number: c_int) -> Result<&'static Device> {
    selection::named(selection::device_type()?, number.into())
}

/// The number by which a program can name the queue that is the default until it sets another.
///
/// Programs expect `acc_get_default_async` to give an ordinary number, and libgomp keeps this queue
/// apart from queue 0, so it has one that they are unlikely to choose.
pub const INITIAL_DEFAULT_QUEUE: c_int = 1 << 30;

/// An `async` or `wait` argument.
#[inline]
pub fn queue(value: c_int) -> Result<QueueId> {
    match u32::try_from(value) {
        Ok(_) if value == INITIAL_DEFAULT_QUEUE => Ok(QueueId::Unnumbered),
        Ok(number) => Ok(QueueId::Numbered(number)),
        Err(_) if value == acc_async_sync as c_int => Ok(QueueId::Sync),
        Err(_) if value == acc_async_noval as c_int => Ok(default_queue::get()),
        Err(_) if value == acc_async_default as c_int => Ok(QueueId::Unnumbered),
        Err(_) => Err(Error::BadQueue(value)),
    }
}

/// A count that the program passed as a signed number.
#[inline]
pub fn count(value: isize, what: &'static str) -> Result<usize> {
    usize::try_from(value).map_err(|_| Error::TooFew {
        what,
        value,
        least: 0,
    })
}

/// The `bytes` at `start`, which may be null only if there are none.
///
/// # Safety
/// As for [`HostRange::new`]. OpenACC requires that of the data that a program names.
#[inline]
pub unsafe fn host(start: *const c_void, bytes: usize) -> Result<HostRange> {
    let start = HostAddr::of(start);
    if start.is_null() && bytes != 0 {
        return Err(Error::NullPointer("the host address"));
    }
    // SAFETY: the caller's promise.
    unsafe { HostRange::new(start, bytes) }.ok_or(Error::ImpossibleSize { start, bytes })
}

/// As `host`, but a null pointer stands for no data, whatever the size.
///
/// The specification makes that an error. libgomp passes it over when data leaves or is updated,
/// and programs count on that for absent arguments and arrays that were never allocated.
///
/// # Safety
/// As for [`host`].
#[inline]
pub unsafe fn host_or_nothing(start: *const c_void, bytes: usize) -> Result<HostRange> {
    // SAFETY: the caller's promise.
    unsafe { host(start, if start.is_null() { 0 } else { bytes }) }
}

/// The `bytes` at the device address `start`.
///
/// # Safety
/// As for [`DeviceRange::new`].
pub unsafe fn on_device(start: *const c_void, bytes: usize) -> DeviceRange {
    // SAFETY: the caller's promise.
    unsafe { DeviceRange::new(DeviceAddr::of(start), bytes) }
}

/// The pointer that is stored at `slot`.
///
/// # Safety
/// As for [`host`].
pub unsafe fn pointer_slot(slot: *const c_void) -> Result<HostRange> {
    // SAFETY: the caller's promise.
    unsafe { host(slot, POINTER_SIZE) }
}

/// The program's array of `count` values.
///
/// # Safety
/// Unless `start` is null, the array must be there for as long as the slice is used.
pub unsafe fn array<'a, T>(start: *const T, count: usize, what: &'static str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    if start.is_null() {
        return Err(Error::NullPointer(what));
    }
    // SAFETY: the caller's promise, and `host` refuses an array that is impossibly long.
    unsafe {
        host(start.cast(), count.saturating_mul(size_of::<T>()))?;
        Ok(std::slice::from_raw_parts(start, count))
    }
}
