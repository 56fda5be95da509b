//! The fast path for a load or store whose lanes all go to one array in global or shared memory.

use std::array;
use std::ops::Range;

use acc_ptx::ir::Space;

use super::execute::Runner;
use super::state::Device;
use super::warp::Strand;
use crate::check::Visit;
use crate::fault::Use;
use crate::lanes::{self, Mask, Row, Slot, Source, WARP, each};
use crate::memory::{Segment, fill, value_of, window};
use crate::routine::Access;

/// A segment, by its key in memory or its index among the gang's.
#[derive(Clone, Copy)]
enum Array {
    Global(usize),
    Shared(usize),
}

/// Calls `action` with each lane, its address and its offset, as far as these suit `segment`.
/// Gives the lanes that are left.
#[inline(always)]
fn within<const BYTES: usize>(
    (start, length): (u64, usize),
    access: &Access,
    bases: &Row,
    mut mask: Mask,
    mut action: impl FnMut(usize, u64, usize),
) -> Mask {
    let Some(last) = length.checked_sub(BYTES) else {
        return mask;
    };
    let low_bits = u64::from(access.align) - 1;
    while mask != 0 {
        let lane = lanes::first(mask);
        let address = access.address(bases[lane]);
        let offset = address.wrapping_sub(start) as usize;
        if offset > last || address & low_bits != 0 {
            break;
        }
        action(lane, address, offset);
        mask &= mask - 1;
    }
    mask
}

/// Whether each lane's address is `stride` more than its neighbour's.
#[inline(always)]
fn are_strided(bases: &Row, stride: u64) -> bool {
    let strays = |all, (lower, upper): (&u64, &u64)| all | upper.wrapping_sub(*lower) ^ stride;
    bases[1].wrapping_sub(bases[0]) == stride && bases.iter().zip(&bases[1..]).fold(0, strays) == 0
}

/// The bytes of a segment that all lanes access, if they take one element after another.
#[inline(always)]
fn run_of<const BYTES: usize>(
    (start, length): (u64, usize),
    access: &Access,
    bases: &Row,
    mask: Mask,
) -> Option<Range<usize>> {
    let (address, bytes) = (access.address(bases[0]), WARP * BYTES);
    let offset = address.wrapping_sub(start) as usize;
    let is_run = mask == Mask::MAX
        && offset <= length.checked_sub(bytes)?
        && usize::from(access.align) == BYTES
        && address.is_multiple_of(BYTES as u64)
        && are_strided(bases, BYTES as u64);
    is_run.then(|| offset..offset + bytes)
}

impl<'a> Runner<'_, 'a, '_> {
    /// The array to which the first lane goes, unless the checker needs more than `check_lanes` does.
    #[inline(always)]
    fn array(&mut self, strand: &Strand<'a>, access: &Access, mask: Mask) -> Option<Array> {
        let registers = strand.frame.registers(&mut self.warp.rows);
        let address = access.address(registers.read(access.base)[lanes::first(mask)]);
        let memory = self.device.memory();
        match window::space(address) {
            Space::Global => {
                let key = memory.key_among(&mut self.gang.recent_segments, address)?;
                let is_plain = !memory.is_checked()
                    || memory.segments[key].shadow.is_some()
                        && matches!(
                            self.device,
                            Device::Alone {
                                checker: Some(_),
                                ..
                            }
                        )
                        && !self.gang.clock.is_lock_held();
                is_plain.then_some(Array::Global(key))
            }
            Space::Shared => {
                let index = window::shared_index(address)?;
                let segment = self.gang.shared.get(index)?.as_ref()?;
                segment.shadow.is_none().then_some(Array::Shared(index))
            }
            _ => None,
        }
    }

    /// Shows the checker, if there is one, the accesses that some lanes have made to an array.
    #[inline(always)]
    fn check_lanes(
        &mut self,
        strand: &Strand<'a>,
        access: &Access,
        array: Array,
        usage: Use,
        [lanes, silent]: [Mask; 2],
    ) {
        let first_thread = self.thread(0);
        if let (
            Array::Global(key),
            Device::Alone {
                memory,
                checker: Some(checker),
                ..
            },
        ) = (array, &mut *self.device)
            && let (_, Some(shadow), data) = memory.segments[key].parts()
        {
            let registers = strand.frame.registers(&mut self.warp.rows);
            let bases = registers.read(access.base);
            let mut visit = Visit {
                gang: 0,
                thread: 0,
                site: strand.site(),
                usage,
                is_atomic: access.is_atomic,
                is_silent: false,
                may_be_unwritten: strand.frame.routine.is_library || access.keeps_bits,
                offset: 0,
                bytes: access.bytes.into(),
            };
            for lane in each(lanes) {
                visit.thread = first_thread + lane as u32;
                visit.gang = self.plan.launch.gang(self.gang.number, visit.thread);
                visit.offset = (access.address(bases[lane]) - data.start) as usize;
                visit.is_silent = silent >> lane & 1 != 0;
                checker.observe(
                    self.plan.program,
                    self.plan.settings,
                    &self.gang.clock,
                    shadow,
                    data,
                    &visit,
                );
            }
        }
    }

    /// Gives the lanes that it has not served.
    #[inline(never)]
    pub(super) fn load_array<const BYTES: usize>(
        &mut self,
        strand: &Strand<'a>,
        access: &Access,
        to: Slot,
        sign: u64,
        mask: Mask,
    ) -> Mask {
        let Some(array) = self.array(strand, access, mask) else {
            return mask;
        };
        let (segment, is_covered) = match array {
            Array::Global(key) => (
                self.device.memory().segments.get(key),
                self.gang.overlay.covers(key),
            ),
            Array::Shared(index) => (self.gang.shared[index].as_ref(), false),
        };
        let Some(segment) = segment else { return mask };
        let (bytes, bounds) = (segment.bytes(), (segment.data.start, segment.data.bytes));
        let (registers, overlay) = (
            strand.frame.registers(&mut self.warp.rows),
            &mut self.gang.overlay,
        );
        let (bases, leader) = (registers.read(access.base), lanes::first(mask));
        let extend = |value: u64| (value ^ sign).wrapping_sub(sign);
        if mask == 1 << leader || are_strided(bases, 0) {
            let mut value = 0;
            let rest = within::<BYTES>(bounds, access, bases, 1 << leader, |_, address, offset| {
                value = value_of(&bytes[offset..offset + BYTES]);
                if is_covered {
                    value = overlay.read(address, BYTES, value);
                }
            });
            if rest != 0 {
                return mask;
            }
            // The checker keeps two readers of an element.
            self.check_lanes(
                strand,
                access,
                array,
                Use::Read,
                [1 << leader | 1 << mask.ilog2(), 0],
            );
            strand
                .frame
                .registers(&mut self.warp.rows)
                .set(to, mask, |_| extend(value));
            return 0;
        }
        let (mut values, mut rest) = ([0; WARP], 0);
        if let Some(run) = run_of::<BYTES>(bounds, access, bases, mask) {
            let (elements, _) = bytes[run].as_chunks::<BYTES>();
            values
                .iter_mut()
                .zip(elements)
                .for_each(|(value, element)| *value = value_of(element));
        } else {
            rest = within::<BYTES>(bounds, access, bases, mask, |lane, _, offset| {
                values[lane] = value_of(&bytes[offset..offset + BYTES]);
            });
        }
        if is_covered {
            for lane in each(mask & !rest) {
                values[lane] = overlay.read(access.address(bases[lane]), BYTES, values[lane]);
            }
        }
        self.check_lanes(strand, access, array, Use::Read, [mask & !rest, 0]);
        strand
            .frame
            .registers(&mut self.warp.rows)
            .set(to, mask & !rest, |lane| extend(values[lane]));
        rest
    }

    /// Gives the lanes that it has not served.
    #[inline(never)]
    pub(super) fn store_array<const BYTES: usize>(
        &mut self,
        strand: &Strand<'a>,
        access: &Access,
        from: Source,
        mask: Mask,
    ) -> Mask {
        let Some(array) = self.array(strand, access, mask) else {
            return mask;
        };
        let registers = strand.frame.registers(&mut self.warp.rows);
        let (bases, values) = (registers.read(access.base), registers.read(from));
        let segment = match (array, &mut *self.device) {
            (Array::Global(key), Device::Frozen(memory)) => {
                let (data, overlay) = (&memory.segments[key].data, &mut self.gang.overlay);
                let bounds = (data.start, data.bytes);
                overlay.cover(key);
                if run_of::<BYTES>(bounds, access, bases, mask).is_some() {
                    let elements: [[u8; BYTES]; WARP] = array::from_fn(|lane| {
                        array::from_fn(|byte| values[lane].to_le_bytes()[byte])
                    });
                    overlay.write_run(key, access.address(bases[0]), elements.as_flattened());
                    return 0;
                }
                return within::<BYTES>(bounds, access, bases, mask, |lane, address, _| {
                    overlay.write(key, address, BYTES, values[lane]);
                });
            }
            (Array::Global(key), Device::Alone { memory, .. }) => memory.segments.get_mut(key),
            (Array::Shared(index), _) => self.gang.shared[index].as_mut(),
        };
        let Some((bytes, _, data)) = segment.map(Segment::parts) else {
            return mask;
        };
        let mut silent = 0;
        let rest = within::<BYTES>(
            (data.start, data.bytes),
            access,
            bases,
            mask,
            |lane, _, offset| {
                let element = &mut bytes[offset..offset + BYTES];
                let old = value_of(element);
                fill(element, values[lane]);
                silent |= Mask::from(old == value_of(element)) << lane;
            },
        );
        self.check_lanes(strand, access, array, Use::Write, [mask & !rest, silent]);
        rest
    }
}
