//! The functions that source calls once the front end has rewritten it. `crates/frontend/src/library.rs` declares them.
//!
//! A queue of `ON_HOST` says that an `if` clause is false, and then a function does nothing.

mod array;

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_long, c_void};

use self::array::CfiArray;
use super::decode;
use super::export::export;
use crate::address::{HostAddr, HostRange, POINTER_SIZE};
use crate::config::settings;
use crate::error::Result;
use crate::host::cores;
use crate::ids::{DeviceType, QueueId};
use crate::protocol;
use crate::runtime::data::requests::{self, Intent, Level, Moment, Reach, Request};
use crate::runtime::{data, default_queue, selection};

/// The largest number that a host expression can read from the device.
const WORD: usize = size_of::<u128>();
/// So many such numbers can be in one expression.
const WORDS: usize = 64;

export!(
    /// The address of the value that a kernel on `queue` would find for the variable at `host`.
    fn acc_rs_current(host: *const c_void, bytes: c_int, queue: c_int) -> *const c_void {
        thread_local! {
            static VALUES: [Cell<u128>; WORDS] = const { [const { Cell::new(0) }; WORDS] };
            static NEXT: Cell<usize> = const { Cell::new(0) };
        }
        let keep = |value| {
            VALUES.with(|values| {
                let slot = &values[NEXT.replace((NEXT.get() + 1) % WORDS)];
                slot.set(value);
                slot.as_ptr().cast_const().cast()
            })
        };
        Ok(fetch(decode::host_or_nothing(host, bytes as usize)?, queue)?.map_or(host, keep))
    }

    /// That value itself, for Fortran.
    fn acc_rs_current_word(host: *const c_void, bytes: c_int, queue: c_int) -> c_long {
        let (mut word, own) = (
            [0; WORD],
            decode::host_or_nothing(host, (bytes as usize).min(WORD))?,
        );
        own.read(&mut word[..own.len()]);
        Ok(fetch(own, queue)?.unwrap_or(u128::from_le_bytes(word)) as c_long)
    }

    /// Asks for the elements from `first` up to `end` of `pointer`, which is stored at `slot` if that is in a structure.
    ///
    /// Gives a subscript at which the pointer's target will be present after `acc_rs_begin`.
    fn acc_rs_pointer(
        slot: *const c_void,
        pointer: *const c_void,
        first: c_long,
        end: c_long,
        size: usize,
        action: c_int,
        queue: c_int,
        name: *const c_char,
    ) -> c_long {
        let Some(queue) = queue_of(queue)?.filter(|_| !pointer.is_null() && size > 0) else {
            return Ok(0);
        };
        let slot = (!slot.is_null())
            .then(|| decode::pointer_slot(slot))
            .transpose()?;
        let [first, end] = [first, end].map(|subscript| subscript.saturating_mul(size as c_long));
        // The front end passes a string literal.
        let name = CStr::from_ptr(name);
        let found = requests::ask_for_target(
            slot,
            reach(pointer, first, end)?,
            intent(action),
            queue,
            name,
        )?;
        let distance = found.0.wrapping_sub(pointer.addr()) as c_long;
        Ok(distance.div_euclid(size as c_long)
            + c_long::from(distance.rem_euclid(size as c_long) != 0))
    }

    /// Asks for the rows that `pointer` leads to, through `depth` levels of pointers, unless its own target is present.
    ///
    /// Each level has the subscripts from a `first` up to an `end`, and the last holds elements of `size` bytes.
    fn acc_rs_row_pointers(
        pointer: *const c_void,
        depth: c_int,
        first: c_long,
        end: c_long,
        second_first: c_long,
        second_end: c_long,
        third_first: c_long,
        third_end: c_long,
        size: usize,
        action: c_int,
        queue: c_int,
        name: *const c_char,
    ) {
        let Some(queue) = queue_of(queue)?.filter(|_| !pointer.is_null()) else {
            return Ok(());
        };
        let ends: [_; protocol::DEEPEST_ROWS] = [
            [first, end],
            [second_first, second_end],
            [third_first, third_end],
        ];
        // The front end passes a string literal.
        let name = CStr::from_ptr(name);
        let reach_at = |level: usize, pointer| {
            let size = if level + 1 == depth as usize {
                size
            } else {
                POINTER_SIZE
            };
            let [first, end] =
                ends[level].map(|subscript| subscript.saturating_mul(size as c_long));
            reach(pointer, first, end)
        };
        let mut tables = vec![reach_at(0, pointer)?];
        for level in 1..depth as usize {
            let intent = Intent {
                copies_out: intent(action).copies_out && level + 1 == depth as usize,
                ..intent(action)
            };
            for table in std::mem::take(&mut tables) {
                for slot in table.absent_pointers()? {
                    let row = slot.read_pointer().as_ptr();
                    if !row.is_null() {
                        tables.push(reach_at(level, row)?);
                        requests::ask_for_target(
                            Some(slot),
                            reach_at(level, row)?,
                            intent,
                            queue,
                            name,
                        )?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Acts on `start[first:length]`, through `depth` levels of pointers, whose last holds elements of `size` bytes.
    fn acc_rs_rows(
        start: *const c_void,
        depth: c_int,
        first: isize,
        length: isize,
        second_first: isize,
        second_length: isize,
        third_first: isize,
        third_length: isize,
        size: usize,
        action: c_int,
        queue: c_int,
    ) {
        let Some(queue) = queue_of(queue)? else {
            return Ok(());
        };
        let sections = [
            (first, length),
            (second_first, second_length),
            (third_first, third_length),
        ];
        let mut levels: Vec<Level> = Vec::new();
        for (position, (first, length)) in sections.into_iter().take(depth as usize).enumerate() {
            let size = if position + 1 == depth as usize {
                size
            } else {
                size_of::<*const c_void>()
            };
            let (bias, bytes) = (
                first.wrapping_mul(size as isize),
                decode::count(length, "a section's length")?.saturating_mul(size),
            );
            let slots: Vec<_> = levels
                .last()
                .map_or(vec![None], |outer| outer.slots().map(Some).collect());
            let row = |slot: Option<HostRange>| {
                let pointer = slot.map_or(start, |slot| slot.read_pointer().as_ptr());
                let first = if pointer.is_null() {
                    pointer
                } else {
                    pointer.wrapping_byte_offset(bias)
                };
                Ok((slot, decode::host_or_nothing(first, bytes)?))
            };
            let rows = slots.into_iter().map(row).collect::<Result<_>>()?;
            levels.push(Level {
                rows,
                bias: bias as usize,
            });
        }
        requests::carry_out(Request::Rows(levels), intent(action), moment(action), queue)
    }

    /// Acts on the elements of a Fortran array, which may have gaps between them.
    fn acc_rs_section(array: CfiArray, action: c_int, queue: c_int) {
        match (queue_of(queue)?, array.section()?) {
            (Some(queue), Some(section)) => requests::carry_out(
                Request::Section(section),
                intent(action),
                moment(action),
                queue,
            ),
            _ => Ok(()),
        }
    }

    /// Holds what has been asked for, until `acc_rs_end`.
    fn acc_rs_begin(queue: c_int) {
        requests::begin(queue_of(queue)?)
    }

    fn acc_rs_end() {
        data::end_region()
    }

    /// Whether two pointers' bytes from `first` up to `end` are sure not to overlap.
    fn acc_rs_apart(
        one: *const c_void,
        first: c_long,
        end: c_long,
        other: *const c_void,
        other_first: c_long,
        other_end: c_long,
    ) -> c_int {
        if one.is_null() || other.is_null() {
            return Ok(1);
        }
        requests::are_apart([
            reach(one, first, end)?,
            reach(other, other_first, other_end)?,
        ])
        .map(c_int::from)
    }

    /// The same for two Fortran arrays.
    fn acc_rs_arrays_apart(one: CfiArray, other: CfiArray) -> c_int {
        let Some((one, other)) = one.section()?.zip(other.section()?) else {
            return Ok(1);
        };
        requests::are_apart([one, other].map(|section| Reach::Known(section.host))).map(c_int::from)
    }

    /// How many elements of `size` bytes are present from `pointer` on. One, if none is, so that an update fails.
    fn acc_rs_extent(pointer: *const c_void, size: usize) -> c_long {
        let bytes = requests::bytes_present_from(HostAddr::of(pointer))?;
        Ok(bytes.checked_div(size).unwrap_or(0).max(1) as c_long)
    }

    /// Gives the thread's next `data` construct a queue.
    fn acc_rs_data_queue(queue: c_int) {
        queue_of(queue).map(|queue| data::queue_next_region(queue.unwrap_or(QueueId::Sync)))
    }

    /// Says that GCC has dropped no `declare` variable from the thread's next `update` directive.
    fn acc_rs_whole_update() {
        data::expect_whole_update();
        Ok(())
    }

    /// `use_device`, for an array that GCC does not take there.
    fn acc_rs_device_address(array: CfiArray, action: c_int, queue: c_int) -> *mut c_void {
        let start = array.start()?;
        let is_translated = queue_of(queue)?.is_some() && array.section()?.is_some();
        if is_translated {
            Ok(data::use_device(start, intent(action).skips_absent)?.as_ptr())
        } else {
            Ok(start.as_ptr())
        }
    }

    /// The first or last subscript, from 0, of what a clause that was implied is to name of an array with no gaps.
    ///
    /// That is all of it. But where the program has made just a part present, it is one element of that.
    fn acc_rs_implied_bound(
        array: CfiArray,
        dimension: c_int,
        is_last: c_int,
        queue: c_int,
    ) -> c_long {
        let (extent, stride) = array.extent_and_stride(dimension as usize)?;
        let part = match queue_of(queue)?.and(array.section()?) {
            Some(section) => requests::offset_of_part(section.host)?,
            None => None,
        };
        Ok(match part {
            Some(offset) => offset as isize / stride % extent,
            None if is_last == 0 => 0,
            None => extent - 1,
        } as c_long)
    }

    /// `set default_async`. The front end cannot declare the routine, as the program may do that differently.
    fn acc_rs_set_default_queue(queue: c_int) {
        decode::queue(queue).map(default_queue::set)
    }

    /// Whether the thread's device is the host, so that regions are to run on its cores.
    fn acc_rs_is_on_host() -> c_int {
        Ok(c_int::from(selection::device_type()? == DeviceType::Host))
    }

    /// How many threads are to share a loop there.
    fn acc_rs_cores() -> c_int {
        Ok(settings()
            .cores
            .map_or_else(cores::for_openmp, |cores| cores as c_int))
    }
);

fn queue_of(value: c_int) -> Result<Option<QueueId>> {
    (value != protocol::ON_HOST)
        .then(|| decode::queue(value))
        .transpose()
}

/// The device's value for a variable that is present.
fn fetch(host: HostRange, queue: c_int) -> Result<Option<u128>> {
    let Some(queue) = queue_of(queue)?.filter(|_| (1..=WORD).contains(&host.len())) else {
        return Ok(None);
    };
    let mut word = [0; WORD];
    Ok(requests::read_copy(host, &mut word[..host.len()], queue)?
        .then(|| u128::from_le_bytes(word)))
}

/// # Safety
///
/// The bytes from `first` up to `end` of `pointer` must be the program's.
unsafe fn reach(pointer: *const c_void, first: c_long, end: c_long) -> Result<Reach> {
    Ok(match end.saturating_sub(first) {
        0 => Reach::Unknown(HostAddr::of(pointer)),
        ..0 => Reach::Nothing(HostAddr::of(pointer)),
        // SAFETY: the caller vouches for them.
        bytes => Reach::Known(unsafe {
            decode::host(pointer.wrapping_byte_offset(first as isize), bytes as usize)
        }?),
    })
}

fn intent(action: c_int) -> Intent {
    let has = |flag| action & flag != 0;
    Intent {
        copies_in: has(protocol::COPY_IN),
        copies_out: has(protocol::COPY_OUT),
        is_required: has(protocol::REQUIRED),
        skips_absent: has(protocol::IF_PRESENT),
        zeroes: has(protocol::ZERO),
        finalizes: has(protocol::FINALIZE),
        is_followed: has(protocol::FOLLOWED),
        is_brief: has(protocol::COMPUTE),
    }
}

fn moment(action: c_int) -> Moment {
    let moments = [
        (protocol::ENTER, Moment::Enter),
        (protocol::EXIT, Moment::Exit),
        (protocol::UPDATE, Moment::Update),
    ];
    (moments.into_iter().find(|(flag, _)| action & flag != 0))
        .map_or(Moment::NextConstruct, |(_, moment)| moment)
}
