//! The `GOMP_target_*` calls, one for each kind of device construct.

use std::cell::RefCell;
use std::ffi::{c_int, c_uint, c_void};
use std::mem::ManuallyDrop;

use super::items::{OmpItems, update, wait_for_tasks};
use super::{OmpDevice, export_openmp};
use crate::abi::gcc::clauses::{DirectiveKind, Items, answer_use_device};
use crate::abi::libgomp::NEEDS_LIBGOMP;
use crate::address::HostAddr;
use crate::error::{Error, Result};
use crate::ids::QueueId;
use crate::image::Region;
use crate::observe::Construct;
use crate::runtime::clause::Clause;
use crate::runtime::data::{self, Directive, Lifetime};
use crate::runtime::selection::on_gpu;
use crate::runtime::target::{self, Target};

/// The device number that asks libgomp for the host.
const HOST_FALLBACK: c_int = -2;
const EXIT_DATA: c_uint = 2;

thread_local! {
    /// The `target data` constructs that the thread is inside, each with what `always` copies at its end.
    static OPEN: ManuallyDrop<RefCell<Option<Box<Open>>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

struct Open {
    on: OmpDevice,
    fetched_last: Vec<Clause>,
    outer: Option<Box<Open>>,
}

export_openmp!(
    fn GOMP_target_ext(
        device: c_int,
        function: unsafe extern "C" fn(*mut c_void),
        count: usize,
        addresses: *const *mut c_void,
        sizes: *const usize,
        kinds: *const u16,
        flags: c_uint,
        depend: *const c_void,
        arguments: *const isize,
    ) -> () {
        let region = Region::new(function);
        // SAFETY: GCC passes the region's items, and its two lists.
        let items = unsafe { Items::from_c(count, addresses, sizes, kinds) }?;
        match OmpDevice::of_construct(device)? {
            OmpDevice::Gpu(number) if on_gpu(number, || target::can_run(region))? => {
                // SAFETY: as above.
                let (teams, threads) = unsafe {
                    wait_for_tasks(depend);
                    read_limits(arguments)
                };
                on_gpu(number, || {
                    let mapped = OmpItems::of(items, DirectiveKind::Mapping)?;
                    update(&mapped.sent_first)?;
                    let target = Target {
                        region,
                        teams,
                        threads,
                    };
                    // SAFETY: the clauses are those of the items that GCC passed with the region.
                    unsafe { target::run(target, &mapped.clauses) }?;
                    update(&mapped.fetched_last).map(Some)
                })
            }
            OmpDevice::Gpu(_) | OmpDevice::Host => {
                device = HOST_FALLBACK;
                Ok(None)
            }
            OmpDevice::Libgomps => leave_to_libgomp(items),
        }
    }

    fn GOMP_target_data_ext(
        device: c_int,
        count: usize,
        addresses: *mut *mut c_void,
        sizes: *const usize,
        kinds: *const u16,
    ) -> () {
        // SAFETY: GCC passes the construct's items.
        let items = || unsafe { Items::from_c(count, addresses, sizes, kinds) };
        let on = OmpDevice::of_construct(device)?;
        let fetched_last = match on {
            OmpDevice::Gpu(number) => on_gpu(number, || {
                let mapped = OmpItems::of(items()?, DirectiveKind::Mapping)?;
                update(&mapped.sent_first)?;
                data::begin_region(Construct::Data, &mapped.clauses)?;
                let translate = |address, _| data::use_device(address, true);
                // SAFETY: as above.
                unsafe { answer_use_device(count, addresses, sizes, kinds, translate) }?;
                Ok::<_, Error>(mapped.fetched_last)
            })?,
            OmpDevice::Host => Vec::new(),
            OmpDevice::Libgomps => return leave_to_libgomp(items()?),
        };
        OPEN.with(|open| {
            open.replace(Some(Box::new(Open {
                on,
                fetched_last,
                outer: open.take(),
            })))
        });
        Ok(Some(()))
    }

    fn GOMP_target_end_data() -> () {
        let Some(innermost) = OPEN.with(|open| open.take()) else {
            return Ok(None);
        };
        let Open {
            on,
            fetched_last,
            outer,
        } = *innermost;
        OPEN.with(|open| open.replace(outer));
        if let OmpDevice::Gpu(number) = on {
            data::end_region()?;
            on_gpu(number, || update(&fetched_last))?;
        }
        Ok(Some(()))
    }

    fn GOMP_target_update_ext(
        device: c_int,
        count: usize,
        addresses: *const *mut c_void,
        sizes: *const usize,
        kinds: *const u16,
        flags: c_uint,
        depend: *const c_void,
    ) -> () {
        // SAFETY: GCC passes the directive's items and dependences.
        unsafe {
            let items = Items::from_c(count, addresses, sizes, kinds)?;
            stand_alone(device, items, depend, || {
                update(&OmpItems::of(items, DirectiveKind::Update)?.clauses)
            })
        }
    }

    fn GOMP_target_enter_exit_data(
        device: c_int,
        count: usize,
        addresses: *const *mut c_void,
        sizes: *const usize,
        kinds: *const u16,
        flags: c_uint,
        depend: *const c_void,
    ) -> () {
        // SAFETY: GCC passes the directive's items and dependences.
        unsafe {
            let items = Items::from_c(count, addresses, sizes, kinds)?;
            stand_alone(device, items, depend, || {
                change_data(items, flags & EXIT_DATA != 0)
            })
        }
    }
);

fn change_data(items: Items<'_>, is_leaving: bool) -> Result {
    let mapped = OmpItems::of(items, DirectiveKind::TargetData)?;
    if is_leaving {
        data::exit_data(
            Directive::new(&mapped.clauses, QueueId::Sync),
            Lifetime::Target,
        )?;
        update(&mapped.fetched_last)
    } else {
        update(&mapped.sent_first)?;
        data::enter_data(
            Directive::new(&mapped.clauses, QueueId::Sync),
            Lifetime::Target,
        )
        .map(drop)
    }
}

/// Has a directive that has no block `run` on its device.
///
/// # Safety
/// As for [`wait_for_tasks`].
unsafe fn stand_alone(
    device: c_int,
    items: Items<'_>,
    depend: *const c_void,
    run: impl FnOnce() -> Result,
) -> Result<Option<()>> {
    let on = OmpDevice::of_construct(device)?;
    if on == OmpDevice::Libgomps {
        return leave_to_libgomp(items);
    }
    // SAFETY: the caller's promise.
    unsafe { wait_for_tasks(depend) };
    if let OmpDevice::Gpu(number) = on {
        on_gpu(number, run)?;
    }
    Ok(Some(()))
}

/// libgomp has a present table of its own, so it would give a region a second copy of OpenACC's data.
fn leave_to_libgomp(items: Items<'_>) -> Result<Option<()>> {
    if NEEDS_LIBGOMP.load(std::sync::atomic::Ordering::Relaxed) {
        for &address in items.addresses() {
            if target::is_mapped_anywhere(HostAddr::of(address))? {
                return Err(Error::OpenMpApart(
                    "it cannot see the data that OpenACC has mapped",
                ));
            }
        }
    }
    Ok(None)
}

/// The numbers of teams and of threads, or 0 where they are left open.
///
/// # Safety
/// `arguments` must be GCC's list, which ends in a zero.
unsafe fn read_limits(mut arguments: *const isize) -> (u32, u32) {
    const FOR_ONE_KIND_OF_DEVICE: isize = 0x7f;
    const VALUE_FOLLOWS: isize = 0x80;
    const TEAMS: isize = 0x100;
    const THREADS: isize = 0x200;
    /// From GCC 13 on, the number of teams of a region that has no `teams` construct.
    const NO_TEAMS: isize = -2;
    let mut next = || {
        // SAFETY: the caller's promise. Nothing is read past the zero.
        let word = unsafe { arguments.read() };
        arguments = arguments.wrapping_add(1);
        word
    };
    let mut limits = (0, 0);
    loop {
        let word = next();
        if word == 0 {
            return limits;
        }
        let value = if word & VALUE_FOLLOWS == 0 {
            word >> 16
        } else {
            next()
        };
        let limit = value.clamp(0, i32::MAX as isize) as u32;
        match word & (0xff00 | FOR_ONE_KIND_OF_DEVICE) {
            TEAMS => limits.0 = if value == NO_TEAMS { 1 } else { limit },
            THREADS => limits.1 = limit,
            _ => {}
        }
    }
}
