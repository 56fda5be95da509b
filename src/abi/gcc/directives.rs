//! The `GOACC_*` calls, one for each kind of directive.
//!
//! # Safety
//! Each `unsafe` function must be given the arguments of GCC's call, of which it reads the next.

#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "each only passes its caller's promise on"
)]

use std::ffi::{c_int, c_void};
use std::mem;

use super::clauses::{DirectiveKind, Items, answer_use_device};
use super::tags::{Tags, read_tags, read_waits};
use super::variadic::{Rest, export_variadic};
use crate::abi::decode::{self, Unchecked};
use crate::abi::export::export;
use crate::abi::routines::devices;
use crate::abi::types::acc_device_t;
use crate::address::HostAddr;
use crate::error::{Error, Result};
use crate::ids::QueueId;
use crate::image::Region;
use crate::observe::Construct;
use crate::runtime::clause::PerClause;
use crate::runtime::compute::{self, Compute};
use crate::runtime::data::{self, Directive, Lifetime, Origin};
use crate::runtime::selection;
use crate::runtime::waits::{self, Waits};

export_variadic!(
    fn GOACC_parallel_keyed(flags: c_int, rest: &mut Rest) {
        launch(stays_on_host(flags), rest)
    }

    fn GOACC_enter_data(flags: c_int, rest: &mut Rest) {
        stand_alone(flags, rest, DirectiveKind::Mapping, |_, directive| {
            change_data(false, directive, Lifetime::Dynamic)
        })
    }

    fn GOACC_exit_data(flags: c_int, rest: &mut Rest) {
        stand_alone(flags, rest, DirectiveKind::Mapping, |_, directive| {
            change_data(true, directive, Lifetime::Dynamic)
        })
    }

    /// Up to GCC 11.
    fn GOACC_enter_exit_data(flags: c_int, rest: &mut Rest) {
        stand_alone(flags, rest, DirectiveKind::Mapping, |items, directive| {
            change_data(items.are_leaving(), directive, Lifetime::Dynamic)
        })
    }

    fn GOACC_update(flags: c_int, rest: &mut Rest) {
        let origin = Origin::of_directive();
        stand_alone(flags, rest, DirectiveKind::Update, |_, directive| {
            data::update(directive, origin)
        })
    }

    fn GOACC_wait(async_arg: c_int, rest: &mut Rest) {
        let waits = match rest.int() {
            0 => Waits::All,
            count => read_waits(count, rest)?,
        };
        waits::wait_on_current(&waits, decode::queue(async_arg)?)
    }
);

export!(
    fn GOACC_data_start(
        flags: c_int,
        count: usize,
        addresses: *mut *mut c_void,
        sizes: *const usize,
        kinds: *const u16,
    ) {
        if stays_on_host(flags) {
            data::begin_empty_region();
            return Ok(());
        }
        let mut clauses = PerClause::new();
        Items::from_c(count, addresses, sizes, kinds)?
            .decode(DirectiveKind::Mapping, &mut clauses)?;
        let construct = if answer_use_device(count, addresses, sizes, kinds, data::use_device)? {
            Construct::HostData
        } else {
            Construct::Data
        };
        data::begin_region(construct, &clauses)
    }

    fn GOACC_data_end() {
        data::end_region()
    }

    /// Comes once as a function with a `declare` directive begins, and once as it ends.
    fn GOACC_declare(
        _flags: c_int,
        count: usize,
        addresses: *const *mut c_void,
        sizes: *const usize,
        kinds: *const u16,
    ) {
        let (items, mut clauses) = (
            Items::from_c(count, addresses, sizes, kinds)?,
            PerClause::new(),
        );
        items.decode(DirectiveKind::Declare, &mut clauses)?;
        change_data(
            items.are_leaving(),
            Directive::new(&clauses, QueueId::Sync),
            Lifetime::Scope,
        )
    }

    /// The `init` directive. A number of -1 stands for none, here and below.
    fn GOACC_init(dev_num: c_int, dev_type: Unchecked<acc_device_t>) {
        if dev_num < 0 {
            devices::init(dev_type)
        } else {
            devices::init_device(dev_num, dev_type)
        }
    }

    fn GOACC_shutdown(dev_num: c_int, dev_type: Unchecked<acc_device_t>) {
        if dev_num < 0 {
            devices::shut_down(dev_type)
        } else {
            selection::shut_down_device(dev_type.device(dev_num)?)
        }
    }

    fn GOACC_set_device(dev_num: c_int, dev_type: Unchecked<acc_device_t>) {
        if dev_num < 0 {
            devices::set_type(dev_type)
        } else {
            devices::set_number(dev_num, dev_type)
        }
    }
);

/// Whether `if` was false or `self` true. The flags are inverted, which makes GCC 8's device numbers fit.
fn stays_on_host(flags: c_int) -> bool {
    const HOST_FALLBACK: c_int = 1;
    const LOCAL_DEVICE: c_int = 2;
    !flags & (HOST_FALLBACK | LOCAL_DEVICE) != 0
}

unsafe fn read_items<'a>(rest: &mut Rest) -> Result<(Items<'a>, *mut *mut c_void)> {
    let (count, addresses, sizes, kinds) =
        (rest.size(), rest.pointer(), rest.pointer(), rest.pointer());
    Ok((Items::from_c(count, addresses, sizes, kinds)?, addresses))
}

fn change_data(is_leaving: bool, directive: Directive<'_>, lifetime: Lifetime) -> Result {
    if is_leaving {
        data::exit_data(directive, lifetime)
    } else {
        data::enter_data(directive, lifetime).map(drop)
    }
}

/// Reads the items, the queue and the waits of a directive that has no block.
unsafe fn stand_alone(
    flags: c_int,
    rest: &mut Rest,
    kind: DirectiveKind,
    run: impl FnOnce(Items<'_>, Directive<'_>) -> Result,
) -> Result {
    if stays_on_host(flags) {
        return Ok(());
    }
    let (items, _) = read_items(rest)?;
    let mut clauses = PerClause::new();
    items.decode(kind, &mut clauses)?;
    data::mark_descriptors(&mut clauses);
    let queue = decode::queue(rest.int())?;
    let waits = read_waits(rest.int(), rest)?;
    run(
        items,
        Directive {
            clauses: &clauses,
            queue,
            waits: &waits,
        },
    )
}

unsafe fn launch(stays_on_host: bool, rest: &mut Rest) -> Result {
    let function =
        mem::transmute::<*mut c_void, Option<unsafe extern "C" fn(*mut c_void)>>(rest.pointer());
    let region = Region::new(function.ok_or(Error::NullPointer("the region's function"))?);
    let (items, addresses) = read_items(rest)?;
    let Tags {
        geometry,
        queue,
        waits,
    } = read_tags(rest)?;
    compute::run(
        &Compute {
            region,
            host_arguments: HostAddr::of(addresses),
            geometry,
            queue,
            waits: &waits,
            stays_on_host,
        },
        |clauses| items.decode(DirectiveKind::Mapping, clauses),
    )
}
