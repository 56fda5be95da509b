//! Which parts of the program's memory the driver knows as pinned or managed, and which are pageable.
//!
//! The driver refuses a copy that runs past the end of pinned memory, and can only be asked about
//! single addresses.

use std::ffi::c_uint;
use std::ops::Range;

use cudarc::driver::sys::CUpointer_attribute;

use super::driver::{Driver, call};
use super::process::refuse_after_fork;
use crate::address::{HostRange, PAGE_SIZE, SCALAR_SIZE};
use crate::error::Result;

/// Bytes that one copy can move.
#[derive(Clone, Copy)]
pub enum Part {
    /// The driver reaches them in stream order.
    Pinned(HostRange),
    /// They are read or filled during the call.
    Pageable(HostRange),
}

/// How hard to look for pinned memory after a pageable start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    /// At the end alone. Pinned memory that is missed is read during the call.
    End,
    /// On every page.
    Pages,
}

/// The driver's allocation around an address. Asks in the one way that does not fail on pageable memory.
#[inline]
pub fn allocation_at(driver: &Driver, address: usize) -> Result<Option<Range<usize>>> {
    const ASKED: [CUpointer_attribute; 3] = [
        CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        CUpointer_attribute::CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CUpointer_attribute::CU_POINTER_ATTRIBUTE_RANGE_SIZE,
    ];
    let (mut memory_type, mut start, mut len): (c_uint, usize, usize) = (0, 0, 0);
    let answers = [
        (&raw mut memory_type).cast(),
        (&raw mut start).cast(),
        (&raw mut len).cast(),
    ];
    // SAFETY: each answer has a place of its type.
    unsafe {
        call!(
            driver,
            cuPointerGetAttributes(3, ASKED.as_ptr(), answers.as_ptr(), address as u64)
        )
    }?;
    Ok(Some(start..start + len).filter(|found| memory_type != 0 && found.contains(&address)))
}

/// Whether the first or the last byte of `host` is pinned. No context need be current.
pub fn has_pinned_end(driver: &Driver, host: HostRange) -> Result<bool> {
    refuse_after_fork()?;
    let is_pinned = |address| allocation_at(driver, address).map(|found| found.is_some());
    Ok(is_pinned(host.start().0)? || host.len() > SCALAR_SIZE && is_pinned(host.end().0 - 1)?)
}

/// Calls `copy` for each part of `host` in turn, with the part's offset.
#[inline(always)]
pub fn for_each(
    driver: &Driver,
    host: HostRange,
    search: Search,
    mut copy: impl FnMut(usize, Part) -> Result,
) -> Result {
    let mut offset = 0;
    while offset < host.len() {
        let part = first_of(driver, host.part(offset, host.len() - offset), search)?;
        copy(offset, part)?;
        let (Part::Pinned(copied) | Part::Pageable(copied)) = part;
        offset += copied.len();
    }
    Ok(())
}

#[inline(always)]
fn first_of(driver: &Driver, host: HostRange, search: Search) -> Result<Part> {
    let (start, mut end) = (host.start().0, host.end().0);
    if let Some(pinned) = allocation_at(driver, start)? {
        return Ok(Part::Pinned(host.part(0, pinned.end.min(end) - start)));
    }
    if search == Search::Pages {
        for page in ((start + 1).next_multiple_of(PAGE_SIZE)..end).step_by(PAGE_SIZE) {
            if let Some(pinned) = allocation_at(driver, page)? {
                end = pinned.start;
                break;
            }
        }
    }
    while host.len() > SCALAR_SIZE
        && let Some(pinned) = allocation_at(driver, end - 1)?.filter(|found| found.start > start)
    {
        end = pinned.start;
    }
    Ok(Part::Pageable(host.part(0, end - start)))
}
