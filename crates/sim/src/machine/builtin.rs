//! The functions that the driver gives to kernels.

use super::execute::{Refusal, Runner, Taken, fail};
use super::printf;
use super::state::Device;
use super::warp::Strand;
use crate::fault::{Cause, Use};
use crate::lanes::{Slot, Source, each};
use crate::memory::Origin;
use crate::memory::Shadow;
use crate::program::Builtin;
use crate::routine::Access;

impl<'a> Runner<'_, 'a, '_> {
    pub fn builtin(
        &mut self,
        strand: &Strand<'a>,
        builtin: Builtin,
        arguments: &[Source],
        result: Option<Slot>,
    ) -> Taken {
        if let Device::Frozen(_) = self.device {
            return Err(Refusal::WantsDevice);
        }
        for lane in each(strand.lanes) {
            let registers = strand.frame.registers(&mut self.warp.rows);
            let [first, second] = [0, 1].map(|at| {
                arguments
                    .get(at)
                    .map_or(0, |&each| registers.read(each)[lane])
            });
            let value = match builtin {
                Builtin::Printf => self.print(strand, lane, first, second)?,
                Builtin::Malloc => self.malloc(first as usize).unwrap_or(0),
                Builtin::Free => self
                    .free(first)
                    .ok_or_else(|| fail(lane, Cause::BadFree(first)))?,
                Builtin::AssertFail => return Err(fail(lane, Cause::Trap)),
            };
            if let Some(to) = result {
                strand.frame.registers(&mut self.warp.rows).row(to)[lane] = value;
            }
        }
        Ok(())
    }

    fn print(
        &mut self,
        strand: &Strand<'a>,
        lane: usize,
        format: u64,
        arguments: u64,
    ) -> Taken<u64> {
        let (text, count) = printf::format(format, arguments, |address, bytes| {
            let access = Access {
                base: Source::Constant(0),
                offset: 0,
                bytes,
                align: 1,
                is_volatile: false,
                keeps_bits: false,
                is_atomic: false,
            };
            self.visit(strand, &access, lane, address, Use::Read, |old| old)
        })?;
        if let Device::Alone { output, .. } = self.device {
            output.extend(text);
        }
        Ok(count)
    }

    fn malloc(&mut self, bytes: usize) -> Option<u64> {
        let Device::Alone { memory, .. } = self.device else {
            return None;
        };
        let held = memory.heap_bytes.checked_add(bytes);
        let held = held.filter(|&held| held <= self.plan.settings.heap_bytes)?;
        let start = memory.add(bytes, Origin::Heap, Some(Shadow::unwritten))?;
        memory.heap_bytes = held;
        Some(start)
    }

    fn free(&mut self, start: u64) -> Option<u64> {
        if let Device::Alone { memory, .. } = self.device
            && start != 0
        {
            memory
                .data(start)
                .filter(|data| data.origin == Origin::Heap)?;
            memory.heap_bytes -= memory.release(start)?.bytes;
        }
        Some(0)
    }
}
