//! Each data routine as the directive that means the same, for C and Fortran alike.
//!
//! # Safety
//! Each takes the arguments of the program's call, and is as safe as [`host`] is with them.

#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "each only passes its caller's promise on"
)]

use std::ffi::c_void;

use super::decode::{host, host_or_nothing, pointer_slot};
use crate::address::{DeviceAddr, HostRange};
use crate::error::Result;
use crate::ids::QueueId;
use crate::runtime::clause::{Clause, Data, Pointer};
use crate::runtime::data::{self, Directive, Lifetime, Origin};

pub unsafe fn copy_in(start: *const c_void, bytes: usize, queue: QueueId) -> Result<DeviceAddr> {
    enter(&[Data::copy_in(host(start, bytes)?).into()], queue)
}

pub unsafe fn create(start: *const c_void, bytes: usize, queue: QueueId) -> Result<DeviceAddr> {
    enter(&[Data::create(host(start, bytes)?).into()], queue)
}

pub unsafe fn copy_out(start: *const c_void, bytes: usize, queue: QueueId) -> Result {
    exit(Data::copy_out(host_or_nothing(start, bytes)?), queue)
}

pub unsafe fn copy_out_finalize(start: *const c_void, bytes: usize, queue: QueueId) -> Result {
    exit(
        Data::copy_out(host_or_nothing(start, bytes)?).finalized(),
        queue,
    )
}

pub unsafe fn delete(start: *const c_void, bytes: usize, queue: QueueId) -> Result {
    exit(Data::create(host_or_nothing(start, bytes)?), queue)
}

pub unsafe fn delete_finalize(start: *const c_void, bytes: usize, queue: QueueId) -> Result {
    exit(
        Data::create(host_or_nothing(start, bytes)?).finalized(),
        queue,
    )
}

pub unsafe fn update_device(start: *const c_void, bytes: usize, queue: QueueId) -> Result {
    update(Data::copy_in(host_or_nothing(start, bytes)?), queue)
}

pub unsafe fn update_self(start: *const c_void, bytes: usize, queue: QueueId) -> Result {
    update(Data::copy_out(host_or_nothing(start, bytes)?), queue)
}

/// In Fortran, `slot` is the start of a `descriptor` whose bounds go with the pointer.
pub unsafe fn attach(slot: *const c_void, descriptor: Option<HostRange>, queue: QueueId) -> Result {
    let slot = pointer_slot(slot)?;
    let clauses = [
        descriptor.map_or(Clause::Value(0), Clause::Descriptor),
        Clause::Attach(Pointer { slot, bias: 0 }),
    ];
    enter(&clauses, queue).map(drop)
}

pub unsafe fn detach(slot: *const c_void, queue: QueueId) -> Result {
    let (slot, finalize) = (pointer_slot(slot)?, false);
    exit(Clause::Detach { slot, finalize }, queue)
}

pub unsafe fn detach_finalize(slot: *const c_void, queue: QueueId) -> Result {
    let (slot, finalize) = (pointer_slot(slot)?, true);
    exit(Clause::Detach { slot, finalize }, queue)
}

#[inline]
pub unsafe fn is_present(start: *const c_void, bytes: usize) -> Result<bool> {
    if start.is_null() {
        Ok(false)
    } else {
        data::is_present(host(start, bytes)?)
    }
}

fn enter(clauses: &[Clause], queue: QueueId) -> Result<DeviceAddr> {
    data::enter_data(Directive::new(clauses, queue), Lifetime::Dynamic)
}

fn exit(clause: impl Into<Clause>, queue: QueueId) -> Result {
    data::exit_data(Directive::new(&[clause.into()], queue), Lifetime::Dynamic)
}

fn update(clause: Data, queue: QueueId) -> Result {
    data::update(
        Directive::new(&[clause.required().into()], queue),
        Origin::Routine,
    )
}
