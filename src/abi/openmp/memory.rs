//! OpenMP's routines for device memory. They report failure by their result.

use std::ffi::{c_int, c_void};

use super::items::wait_for_tasks;
use super::{OmpDevice, export_openmp};
use crate::abi::decode;
use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::error::{Error, Result};
use crate::ids::QueueId::Sync;
use crate::runtime::selection::on_gpu;
use crate::runtime::{data, memcpy, memory};

/// An `omp_depend_t`.
type Dependence = [usize; 2];

/// One end of a copy.
#[derive(Clone, Copy)]
struct End {
    on: OmpDevice,
    address: *const c_void,
}

/// One end of a copy of a block that is part of a larger array.
#[derive(Clone, Copy)]
struct Subarray<'a> {
    end: End,
    offsets: &'a [usize],
    dimensions: &'a [usize],
}

impl End {
    /// `None` if the copy is for libgomp.
    fn on(device: c_int, address: *const c_void) -> Result<Option<Self>> {
        let on = OmpDevice::named(device)?;
        Ok((on != OmpDevice::Libgomps).then_some(Self { on, address }))
    }

    fn further(self, bytes: usize) -> Self {
        Self {
            address: self.address.wrapping_byte_add(bytes),
            ..self
        }
    }
}

impl Subarray<'_> {
    /// The block of one dimension fewer that has this `index`.
    fn slice(self, index: usize, element_size: usize) -> Self {
        let stride = self.dimensions[1..].iter().product::<usize>() * element_size;
        Self {
            end: self.end.further((self.offsets[0] + index) * stride),
            offsets: &self.offsets[1..],
            dimensions: &self.dimensions[1..],
        }
    }
}

/// Runs a routine for a GPU, or gives its result `on_host`.
fn on_device<T>(
    device: c_int,
    on_host: impl FnOnce() -> T,
    run: impl FnOnce() -> Result<T>,
) -> Result<Option<T>> {
    match OmpDevice::named(device)? {
        OmpDevice::Gpu(number) => on_gpu(number, run).map(Some),
        OmpDevice::Host => Ok(Some(on_host())),
        OmpDevice::Libgomps => Ok(None),
    }
}

/// # Safety
/// An end that is on the host must have that many `bytes`.
unsafe fn copy(to: End, from: End, bytes: usize) -> Result {
    // SAFETY: the caller's promise.
    let (host, device) = unsafe {
        (
            |end: End| decode::host(end.address, bytes),
            |end: End| decode::on_device(end.address, bytes),
        )
    };
    match (to.on, from.on) {
        (OmpDevice::Gpu(one), OmpDevice::Gpu(other)) if one == other => on_gpu(one, || {
            memcpy::copy_within_device(device(to), device(from), Sync)
        }),
        (OmpDevice::Gpu(_), OmpDevice::Gpu(_)) => {
            let mut buffer = vec![0u8; bytes];
            let between = End {
                on: OmpDevice::Host,
                address: buffer.as_mut_ptr().cast(),
            };
            // SAFETY: the buffer has that many bytes.
            unsafe { copy(between, from, bytes).and_then(|()| copy(to, between, bytes)) }
        }
        (OmpDevice::Gpu(number), _) => on_gpu(number, || {
            memcpy::copy_to_device(device(to), host(from)?, Sync)
        }),
        (_, OmpDevice::Gpu(number)) => on_gpu(number, || {
            memcpy::copy_from_device(host(to)?, device(from), Sync)
        }),
        _ => host(to).and_then(|to| host(from).map(|from| to.copy_from(from))),
    }
}

/// # Safety
/// As for [`copy`], for each row.
unsafe fn copy_block(
    to: Subarray<'_>,
    from: Subarray<'_>,
    volume: &[usize],
    element_size: usize,
) -> Result {
    let slices = |index| {
        (
            to.slice(index, element_size),
            from.slice(index, element_size),
        )
    };
    // SAFETY: the caller's promise.
    unsafe {
        match *volume {
            [] => Ok(()),
            [count] => copy(slices(0).0.end, slices(0).1.end, count * element_size),
            [count, ref rest @ ..] => (0..count)
                .map(slices)
                .try_for_each(|(to, from)| copy_block(to, from, rest, element_size)),
        }
    }
}

/// # Safety
/// `objects` must be that many of the program's dependence objects.
unsafe fn wait_for_objects(count: c_int, objects: *const Dependence) {
    let count = usize::try_from(count).unwrap_or(0);
    // GCC's list starts with a zero, the total, and the numbers of the three kinds that are no objects.
    let mut list = vec![0, count, 0, 0, 0];
    list.extend((0..count).map(|index| objects.wrapping_add(index).expose_provenance()));
    if count > 0 {
        // SAFETY: the list is laid out as GCC's are.
        unsafe { wait_for_tasks(list.as_ptr().cast()) };
    }
}

/// Defines a routine that copies, and its `_async` form, which waits for its dependences and then copies.
macro_rules! export_copy {
    (fn $name:ident, $queued:ident($($argument:ident: $type:ty),* $(,)?) -> $result:ty $body:block) => {
        export_openmp!(
            fn $name($($argument: $type),*) -> $result $body

            fn $queued($($argument: $type,)* count: c_int, objects: *const Dependence) -> $result {
                // SAFETY: OpenMP requires that the program passes that many.
                unsafe { wait_for_objects(count, objects) };
                $body
            }
        );
    };
}

export_copy!(
    fn omp_target_memcpy, omp_target_memcpy_async(
        to: *const c_void, from: *const c_void, bytes: usize,
        to_offset: usize, from_offset: usize, to_device: c_int, from_device: c_int,
    ) -> c_int {
        let Some((to, from)) = End::on(to_device, to)?.zip(End::on(from_device, from)?) else {
            return Ok(None);
        };
        // SAFETY: OpenMP requires that the program has the bytes that it names.
        unsafe { copy(to.further(to_offset), from.further(from_offset), bytes) }.map(|()| Some(0))
    }
);

export_copy!(
    fn omp_target_memcpy_rect, omp_target_memcpy_rect_async(
        to: *const c_void, from: *const c_void, element_size: usize, rank: c_int, volume: *const usize,
        to_offsets: *const usize, from_offsets: *const usize,
        to_dimensions: *const usize, from_dimensions: *const usize, to_device: c_int, from_device: c_int,
    ) -> c_int {
        let Some((to, from)) = End::on(to_device, to)?.zip(End::on(from_device, from)?) else {
            return Ok(None);
        };
        // With no addresses, the program asks how many dimensions it may have.
        if to.address.is_null() && from.address.is_null() {
            return Ok(Some(c_int::MAX));
        }
        let rank = decode::count(rank as isize, "the number of dimensions")?;
        // SAFETY: OpenMP requires that each list has an entry for each dimension, and that the blocks exist.
        unsafe {
            let list = |start| decode::array(start, rank, "a list of sizes");
            let block = |end, offsets, dimensions| {
                Ok::<_, Error>(Subarray { end, offsets: list(offsets)?, dimensions: list(dimensions)? })
            };
            let (to, from) = (block(to, to_offsets, to_dimensions)?, block(from, from_offsets, from_dimensions)?);
            copy_block(to, from, list(volume)?, element_size).map(|()| Some(0))
        }
    }
);

export_copy!(
    fn omp_target_memset, omp_target_memset_async(start: *mut c_void, value: c_int, bytes: usize, device: c_int) -> *mut c_void {
        let Some(to) = End::on(device, start)? else {
            return Ok(None);
        };
        let pattern = vec![value as u8; bytes];
        let from = End { on: OmpDevice::Host, address: pattern.as_ptr().cast() };
        // SAFETY: OpenMP requires that the program has the bytes that it names.
        unsafe { copy(to, from, bytes) }.map(|()| Some(start))
    }
);

export_openmp!(
    fn omp_target_alloc(bytes: usize, device: c_int) -> *mut c_void {
        // SAFETY: takes no pointer.
        let on_host = || unsafe { libc::malloc(bytes) };
        on_device(device, on_host, || {
            memory::allocate(bytes).map(DeviceAddr::as_ptr)
        })
    }

    fn omp_target_free(start: *mut c_void, device: c_int) -> () {
        // SAFETY: OpenMP requires that the memory came from `omp_target_alloc` for this device.
        let on_host = || unsafe { libc::free(start) };
        on_device(device, on_host, || memory::free(DeviceAddr::of(start)))
    }

    fn omp_target_is_present(address: HostAddr, device: c_int) -> c_int {
        let is_present =
            || Ok((address.is_null() || data::is_present(HostRange::empty(address))?).into());
        on_device(device, || 1, is_present)
    }

    fn omp_target_is_accessible(address: HostAddr, bytes: usize, device: c_int) -> c_int {
        on_device(device, || 1, || Ok(0))
    }

    fn omp_get_mapped_ptr(address: HostAddr, device: c_int) -> *mut c_void {
        on_device(
            device,
            || address.as_ptr(),
            || data::device_address(address).map(DeviceAddr::as_ptr),
        )
    }

    fn omp_target_associate_ptr(
        start: *const c_void,
        copy: DeviceAddr,
        bytes: usize,
        offset: usize,
        device: c_int,
    ) -> c_int {
        // SAFETY: OpenMP requires that the program has the bytes for as long as they are associated.
        let host = unsafe { decode::host(start, bytes) }?;
        on_device(
            device,
            || libc::EINVAL,
            || match data::map(host, copy + offset) {
                Err(Error::AlreadyPresent(_))
                    if data::device_address(host.start())? == copy + offset =>
                {
                    Ok(0)
                }
                Err(Error::AlreadyPresent(_) | Error::DeviceMemoryMapped { .. }) => {
                    Ok(libc::EINVAL)
                }
                mapped => mapped.map(|()| 0),
            },
        )
    }

    fn omp_target_disassociate_ptr(start: HostAddr, device: c_int) -> c_int {
        on_device(
            device,
            || libc::EINVAL,
            || match data::unmap(start) {
                Err(Error::NotMappedByProgram(_) | Error::InUse(_)) => Ok(libc::EINVAL),
                unmapped => unmapped.map(|()| 0),
            },
        )
    }
);
