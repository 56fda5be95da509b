//! Loads, stores and atomic operations.
//!
//! What the fast path in `array.rs` leaves is done here, a lane at a time.

use acc_ptx::ir::Space;

use super::execute::{Refusal, Runner, Taken, fail};
use super::state::{Device, Plan};
use super::warp::Strand;
use crate::arithmetic::atomic::Update;
use crate::check::Visit;
use crate::fault::{Cause, Use};
use crate::lanes::{Mask, Slot, Source, each};
use crate::memory::{Miss, Origin, Segment, Shadow, fill, value_of, window};
use crate::routine::Access;

/// The lock that GCC takes for a reduction that no atomic operation fits.
const GCC_LOCKS: [&str; 2] = ["__reduction_lock", "atomic_lock"];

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
        let offset_in = |segment: &Segment| match takes_whole_words {
            true => segment.offset_of_word(address, size),
            false => segment.offset(address, size),
        };
        let aligned = |offset| match address & (u64::from(access.align) - 1) {
            0 => Ok(offset),
            _ => Err(refuse(Miss::Misaligned)),
        };
        let (segment, offset, checker) = match (window::space(address), &mut *self.device) {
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
                let segment = shared(self.plan, &mut self.gang.shared, address, checker.is_some());
                let segment = segment.ok_or_else(|| refuse(Miss::Foreign))?;
                let offset = offset_in(segment)
                    .ok_or_else(|| refuse(Miss::Outside(segment.data.clone())))?;
                (segment, aligned(offset)?, checker)
            }
            (_, device) => {
                let memory = device.memory();
                let key = memory.key_among(&mut self.gang.recent_segments, address);
                let found = key.and_then(|key| Some((key, offset_in(&memory.segments[key])?)));
                let (key, offset) = found.ok_or_else(|| refuse(memory.miss(address)))?;
                aligned(offset)?;
                match device {
                    Device::Alone {
                        memory, checker, ..
                    } => (&mut memory.segments[key], offset, checker.as_deref_mut()),
                    Device::Frozen(memory) => {
                        let frozen = value_of(&memory.segments[key].bytes()[offset..offset + size]);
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
        let (bytes, shadow, data) = segment.parts();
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
                    may_be_unwritten: strand.frame.routine.is_library || access.keeps_bits,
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

/// The gang's copy of the shared variable nearest to `address`, which is made at its first use.
#[inline]
fn shared<'g>(
    plan: &Plan<'_>,
    copies: &'g mut Vec<Option<Segment>>,
    address: u64,
    is_checked: bool,
) -> Option<&'g mut Segment> {
    let index = window::shared_index(address)?;
    let variable = plan.program.shared.get(index)?;
    if copies.len() <= index {
        copies.resize_with(index + 1, || None);
    }
    if copies[index].is_none() {
        let mut segment = Segment::new(
            window::SHARED + ((index as u64 + 1) << window::SHARED_GAP_BITS),
            variable.bytes,
            variable.origin.clone(),
        )?;
        let shadow = match variable.origin.is_gang_private() {
            true => Shadow::unwritten,
            false => Shadow::written,
        };
        segment.shadow =
            (is_checked && variable.is_checked).then(|| Box::new(shadow(variable.bytes)));
        copies[index] = Some(segment);
    }
    copies[index].as_mut()
}
