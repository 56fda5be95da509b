//! Loads, stores and atomic operations.
//!
//! Lanes that go to one array in global or shared memory take a fast path. All else goes a lane at a time.

use std::array;
use std::ops::Range;

use acc_ptx::ir::Space;

use super::execute::{Refusal, Runner, Taken, fail};
use super::state::{Device, Plan};
use super::warp::Strand;
use crate::arithmetic::atomic::Update;
use crate::check::Visit;
use crate::fault::{Cause, Use};
use crate::lanes::{self, Mask, Row, Slot, Source, WARP, each};
use crate::memory::{Memory, Miss, Origin, Region, Shadow, fill, value_of, window};
use crate::routine::Access;

/// The lock that GCC takes for a reduction that no atomic operation fits.
const GCC_LOCKS: [&str; 2] = ["__reduction_lock", "atomic_lock"];

/// A region, by its key in memory or its index among the gang's.
#[derive(Clone, Copy)]
enum Array {
    Global(usize),
    Shared(usize),
}

/// The key of the region at `address`, if there is one.
#[inline(always)]
fn find(memory: &Memory, recent: &mut [u32; 32], address: u64) -> Option<usize> {
    let hint = &mut recent[(address >> window::GAP_BITS) as usize % 32];
    let holds = |region: &Region| region.offset(address, 1).is_some();
    if !memory.regions.get(*hint as usize).is_some_and(holds) {
        *hint = memory.key(address)? as u32;
    }
    Some(*hint as usize)
}

/// Calls `action` with each lane, its address and its offset, as far as these suit `region`.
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

/// The bytes of a region that all lanes access, if they take one element after another.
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

macro_rules! for_size {
    ($bytes:expr, $runner:ident.$method:ident $arguments:tt) => {
        match $bytes {
            8 => $runner.$method::<8> $arguments,
            4 => $runner.$method::<4> $arguments,
            2 => $runner.$method::<2> $arguments,
            _ => $runner.$method::<1> $arguments,
        }
    };
}

impl<'a> Runner<'_, 'a, '_> {
    pub fn load(
        &mut self,
        strand: &Strand<'a>,
        access: &Access,
        to: Slot,
        sign: u64,
        mask: Mask,
    ) -> Taken {
        self.claim_device_for(strand, access, mask)?;
        self.warp.idle_polls += u32::from(access.is_volatile);
        let rest = for_size!(
            access.bytes,
            self.load_array(strand, access, to, sign, mask)
        );
        for lane in each(rest) {
            let base = strand
                .frame
                .registers(&mut self.warp.rows)
                .read(access.base)[lane];
            let value = self.visit(
                strand,
                access,
                lane,
                access.address(base),
                Use::Read,
                |old| old,
            )?;
            strand.frame.registers(&mut self.warp.rows).row(to)[lane] =
                (value ^ sign).wrapping_sub(sign);
        }
        Ok(())
    }

    pub fn store(
        &mut self,
        strand: &Strand<'a>,
        access: &Access,
        from: Source,
        mask: Mask,
    ) -> Taken {
        self.claim_device_for(strand, access, mask)?;
        let rest = for_size!(access.bytes, self.store_array(strand, access, from, mask));
        for lane in each(rest) {
            let registers = strand.frame.registers(&mut self.warp.rows);
            let (base, value) = (
                registers.read(access.base)[lane],
                registers.read(from)[lane],
            );
            self.visit(
                strand,
                access,
                lane,
                access.address(base),
                Use::Write,
                |_| value,
            )?;
        }
        Ok(())
    }

    pub fn update(
        &mut self,
        strand: &Strand<'a>,
        access: &Access,
        update: Update,
        operands: [Source; 2],
        to: Option<Slot>,
        mask: Mask,
    ) -> Taken {
        self.claim_device_for(strand, access, mask)?;
        let mut has_changed = false;
        for lane in each(mask) {
            let registers = strand.frame.registers(&mut self.warp.rows);
            let address = access.address(registers.read(access.base)[lane]);
            let operands = operands.map(|source| registers.read(source)[lane]);
            let old = self.visit(strand, access, lane, address, Use::Update, |old| {
                let new = update.apply(old, operands, window::space(address) == Space::Global);
                has_changed |= new != old;
                new
            })?;
            if let Some(to) = to {
                strand.frame.registers(&mut self.warp.rows).row(to)[lane] = old;
            }
        }
        self.warp.idle_polls = if has_changed {
            0
        } else {
            self.warp.idle_polls + 1
        };
        Ok(())
    }

    /// Refuses, before any lane has acted, an access that frozen memory cannot serve.
    #[inline(always)]
    fn claim_device_for(&mut self, strand: &Strand<'a>, access: &Access, mask: Mask) -> Taken {
        if access.is_volatile && matches!(self.device, Device::Frozen(_)) {
            let registers = strand.frame.registers(&mut self.warp.rows);
            let bases = registers.read(access.base);
            if each(mask).any(|lane| window::space(access.address(bases[lane])) == Space::Global) {
                return Err(Refusal::WantsDevice);
            }
        }
        Ok(())
    }

    /// The array to which the first lane goes, unless the checker needs more than `check_lanes` does.
    #[inline(always)]
    fn array(&mut self, strand: &Strand<'a>, access: &Access, mask: Mask) -> Option<Array> {
        let registers = strand.frame.registers(&mut self.warp.rows);
        let address = access.address(registers.read(access.base)[lanes::first(mask)]);
        let memory = self.device.memory();
        match window::space(address) {
            Space::Global => {
                let key = find(memory, &mut self.gang.recent_regions, address)?;
                let is_plain = !memory.is_checked()
                    || memory.regions[key].shadow.is_some()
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
                let index = shared_index(address)?;
                let region = self.gang.shared.get(index)?.as_ref()?;
                region.shadow.is_none().then_some(Array::Shared(index))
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
            && let (_, Some(shadow), data) = memory.regions[key].parts()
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
                is_in_library: strand.frame.routine.is_library,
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
    fn load_array<const BYTES: usize>(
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
        let (region, is_covered) = match array {
            Array::Global(key) => (
                self.device.memory().regions.get(key),
                self.gang.overlay.covers(key),
            ),
            Array::Shared(index) => (self.gang.shared[index].as_ref(), false),
        };
        let Some(region) = region else { return mask };
        let (bytes, bounds) = (region.bytes(), (region.data.start, region.data.bytes));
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
    fn store_array<const BYTES: usize>(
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
        let region = match (array, &mut *self.device) {
            (Array::Global(key), Device::Frozen(memory)) => {
                let (data, overlay) = (&memory.regions[key].data, &mut self.gang.overlay);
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
            (Array::Global(key), Device::Alone { memory, .. }) => memory.regions.get_mut(key),
            (Array::Shared(index), _) => self.gang.shared[index].as_mut(),
        };
        let Some((bytes, _, data)) = region.map(Region::parts) else {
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

    /// One lane's access to any memory. Gives the old value, from which `change` makes the new.
    #[inline(always)]
    pub fn visit(
        &mut self,
        strand: &Strand<'a>,
        access: &Access,
        lane: usize,
        address: u64,
        usage: Use,
        change: impl FnOnce(u64) -> u64,
    ) -> Taken<u64> {
        let (size, thread) = (usize::from(access.bytes), self.thread(lane));
        let refuse = |miss| {
            let bytes = access.bytes.into();
            fail(
                lane,
                Cause::Access {
                    usage,
                    address,
                    bytes,
                    miss,
                },
            )
        };
        let takes_whole_words = strand.frame.routine.is_library && usage != Use::Write;
        let offset_in = |region: &Region| match takes_whole_words {
            true => region.offset_of_word(address, size),
            false => region.offset(address, size),
        };
        let aligned = |offset| match address & (u64::from(access.align) - 1) {
            0 => Ok(offset),
            _ => Err(refuse(Miss::Misaligned)),
        };
        let (region, offset, checker) = match (window::space(address), &mut *self.device) {
            (Space::Local, _) if usage == Use::Update => return Err(refuse(Miss::AtomicOnStack)),
            (Space::Local, _) => {
                let offset = aligned((address - window::LOCAL) as usize)?;
                let bytes = self.warp.stacks[lane].get_mut(offset..offset + size);
                let bytes = bytes.ok_or_else(|| refuse(Miss::OutsideStack))?;
                let old = value_of(bytes);
                if usage == Use::Write {
                    fill(bytes, change(old));
                }
                return Ok(old);
            }
            (Space::Param, _) => {
                let offset = aligned((address - window::PARAMETERS) as usize)?;
                let bytes = self
                    .plan
                    .parameters
                    .get(offset..offset + size)
                    .filter(|_| usage == Use::Read);
                return bytes
                    .map(value_of)
                    .ok_or_else(|| refuse(Miss::OutsideStack));
            }
            (Space::Shared, device) => {
                let checker = match device {
                    Device::Alone { checker, .. } => checker.as_deref_mut(),
                    Device::Frozen(_) => None,
                };
                let region = shared(self.plan, &mut self.gang.shared, address, checker.is_some());
                let region = region.ok_or_else(|| refuse(Miss::Foreign))?;
                let offset =
                    offset_in(region).ok_or_else(|| refuse(Miss::Outside(region.data.clone())))?;
                (region, aligned(offset)?, checker)
            }
            (_, device) => {
                let memory = device.memory();
                let key = find(memory, &mut self.gang.recent_regions, address);
                let found = key.and_then(|key| Some((key, offset_in(&memory.regions[key])?)));
                let (key, offset) = found.ok_or_else(|| refuse(memory.miss(address)))?;
                aligned(offset)?;
                match device {
                    Device::Alone {
                        memory, checker, ..
                    } => (&mut memory.regions[key], offset, checker.as_deref_mut()),
                    Device::Frozen(memory) => {
                        let frozen = value_of(&memory.regions[key].bytes()[offset..offset + size]);
                        let old = self.gang.overlay.read(address, size, frozen);
                        if usage != Use::Read {
                            self.gang.overlay.cover(key);
                            self.gang.overlay.write(key, address, size, change(old));
                        }
                        return Ok(old);
                    }
                }
            }
        };
        let (bytes, shadow, data) = region.parts();
        let bytes = &mut bytes[offset..offset + size];
        let old = value_of(bytes);
        let mut new = old;
        if usage != Use::Read {
            fill(bytes, change(old));
            new = value_of(bytes);
        }
        match (shadow, checker) {
            (Some(shadow), Some(checker)) => {
                let visit = Visit {
                    gang: self.plan.launch.gang(self.gang.number, thread),
                    thread,
                    site: strand.site(),
                    usage,
                    is_atomic: access.is_atomic || self.gang.clock.holds_lock(thread),
                    is_silent: old == new,
                    is_in_library: strand.frame.routine.is_library,
                    offset,
                    bytes: size,
                };
                checker.observe(
                    self.plan.program,
                    self.plan.settings,
                    &self.gang.clock,
                    shadow,
                    data,
                    &visit,
                );
            }
            (Some(shadow), None) if usage != Use::Read => {
                shadow.set_written(offset..offset + size, true)
            }
            (None, Some(_)) if old != new => {
                if matches!(&data.origin, Origin::Variable(name) if GCC_LOCKS.contains(&&**name)) {
                    self.gang
                        .clock
                        .set_lock_holder((new != 0).then_some(thread));
                }
            }
            _ => {}
        }
        Ok(old)
    }
}

/// The shared variable that is nearest to `address`.
#[inline(always)]
fn shared_index(address: u64) -> Option<usize> {
    let gap = 1 << window::SHARED_GAP_BITS;
    (((address - window::SHARED + gap / 2) / gap) as usize).checked_sub(1)
}

/// The gang's copy of the shared variable nearest to `address`, which is made at its first use.
#[inline]
fn shared<'g>(
    plan: &Plan<'_>,
    copies: &'g mut Vec<Option<Region>>,
    address: u64,
    is_checked: bool,
) -> Option<&'g mut Region> {
    let index = shared_index(address)?;
    let variable = plan.program.shared.get(index)?;
    if copies.len() <= index {
        copies.resize_with(index + 1, || None);
    }
    if copies[index].is_none() {
        let origin = Origin::Shared(variable.name.clone());
        let mut region = Region::new(
            window::SHARED + ((index as u64 + 1) << window::SHARED_GAP_BITS),
            variable.bytes,
            origin,
        )?;
        region.shadow =
            (is_checked && variable.is_checked).then(|| Box::new(Shadow::written(variable.bytes)));
        copies[index] = Some(region);
    }
    copies[index].as_mut()
}
