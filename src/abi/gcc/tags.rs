//! Reads the end of a directive's arguments: its geometry, its queue and what it waits for.
//!
//! # Safety
//! Each `unsafe` function must be given the arguments of GCC's call, of which it reads the next.

#![allow(
    unsafe_op_in_unsafe_fn,
    reason = "each only passes its caller's promise on"
)]

use std::ffi::c_int;

use super::variadic::Rest;
use crate::abi::decode;
use crate::abi::types::acc_async_t::acc_async_noval;
use crate::error::{Error, Result};
use crate::ids::{Geometry, QueueId};
use crate::runtime::waits::Waits;

/// The clauses of a compute construct that are not about data.
pub struct Tags {
    pub geometry: Geometry,
    pub queue: QueueId,
    pub waits: Waits,
}

/// Reads tags up to a zero. A tag's high half says what follows, and its low half is an operand.
pub unsafe fn read_tags(rest: &mut Rest) -> Result<Tags> {
    const DIMENSIONS: u32 = 0x1000;
    const ASYNC: u32 = 0x2000;
    const WAIT: u32 = 0x3000;
    let mut tags = Tags {
        geometry: Geometry::default(),
        queue: QueueId::Sync,
        waits: Waits::none(),
    };
    loop {
        let tag = rest.int() as u32;
        match (tag >> 16, tag as u16) {
            (0, 0) => return Ok(tags),
            (DIMENSIONS, mask) => {
                let Geometry {
                    gangs,
                    workers,
                    vector_length,
                } = &mut tags.geometry;
                for (bit, dimension) in [gangs, workers, vector_length].into_iter().enumerate() {
                    if mask & (1 << bit) != 0 {
                        // A count below one leaves the choice to us.
                        *dimension = rest.int().try_into().unwrap_or(0);
                    }
                }
            }
            (ASYNC, u16::MAX) => tags.queue = decode::queue(rest.int())?,
            (ASYNC, number) => tags.queue = QueueId::Numbered(number.into()),
            (WAIT, count) => tags.waits = read_waits(count.into(), rest)?,
            _ => {
                return Err(Error::UnknownToUs {
                    what: "launch tag",
                    value: tag,
                });
            }
        }
    }
}

/// Reads `count` queues. In a directive, the number of the default queue stands for all of them.
pub unsafe fn read_waits(count: c_int, rest: &mut Rest) -> Result<Waits> {
    let mut waits = Waits::none();
    for _ in 0..count {
        match (rest.int(), &mut waits) {
            (number, _) if number == acc_async_noval as c_int => waits = Waits::All,
            (number, Waits::Queues(queues)) => queues.push(decode::queue(number)?),
            (_, Waits::All) => {}
        }
    }
    Ok(waits)
}
