//! Copies and launches, each of which is done by the time it is queued.

use acc_sim::Miss;

use super::Simulator;
use super::device::MEMORIES;
use crate::address::{DeviceAddr, HostRange};
use crate::backend::{After, Backend, Code, Parameters, Progress, Stream};
use crate::error::{Error, Result};
use crate::host::pages;
use crate::ids::Geometry;
use crate::observe::{Call, Place};

pub struct SimulatedStream(pub &'static Simulator);

impl SimulatedStream {
    fn read(&self, from: DeviceAddr, bytes: usize, take: impl FnOnce(&[u8])) -> Result {
        let memory = self.0.memory.lock();
        memory
            .read(from.0 as u64, bytes)
            .map(take)
            .map_err(missed(from, bytes))
    }

    fn write(&self, to: DeviceAddr, bytes: usize, fill: impl FnOnce(&mut [u8])) -> Result {
        let mut memory = self.0.memory.lock();
        memory
            .write(to.0 as u64, bytes)
            .map(fill)
            .map_err(missed(to, bytes))
    }
}

impl Stream for SimulatedStream {
    fn upload(&self, to: DeviceAddr, from: HostRange) -> Result {
        // Managed memory is the host's, and may be the very bytes that are sent.
        if to.0.abs_diff(from.start().0) < from.len() {
            return self.upload_bytes(to, &from.to_vec());
        }
        self.write(to, from.len(), |bytes| from.read(bytes))
    }

    fn upload_bytes(&self, to: DeviceAddr, bytes: &[u8]) -> Result {
        self.write(to, bytes.len(), |to| to.copy_from_slice(bytes))
    }

    fn download(&self, to: HostRange, from: DeviceAddr, after: After) -> Result<Progress> {
        if from.0.abs_diff(to.start().0) < to.len() || pages::is_protected(to) {
            let mut bytes = vec![0; to.len()];
            self.download_bytes(&mut bytes, from, after)?;
            pages::write_changes(to, &bytes)?;
        } else {
            self.read(from, to.len(), |bytes| to.write(bytes))?;
        }
        Ok(Progress::Drained)
    }

    fn download_bytes(&self, bytes: &mut [u8], from: DeviceAddr, _: After) -> Result {
        self.read(from, bytes.len(), |from| bytes.copy_from_slice(from))
    }

    fn copy(&self, _: &dyn Backend, to: DeviceAddr, from: DeviceAddr, bytes: usize) -> Result {
        let mut carried = Vec::new();
        self.read(from, bytes, |from| carried.extend(from))?;
        // No two devices have an address in common, so the target is whichever has this one.
        let memories = MEMORIES.lock().clone();
        let written = memories.iter().find_map(|memory| {
            let mut memory = memory.lock();
            memory
                .write(to.0 as u64, bytes)
                .ok()
                .map(|to| to.copy_from_slice(&carried))
        });
        written.ok_or(Error::OutOfBounds { start: to, bytes })
    }

    unsafe fn launch(&self, code: Code<'_>, geometry: Geometry, arguments: DeviceAddr) -> Result {
        let loaded = self
            .0
            .kernels
            .lock()
            .get(code.kernel.0.wrapping_sub(1))
            .cloned();
        let (loaded, arguments) = (loaded.ok_or(Error::NoKernel)?, arguments.0.to_ne_bytes());
        let region = Some(Place::of(Call::current()));
        match code.parameters {
            Parameters::Values(values) => loaded.run(
                self.0.number,
                &self.0.memory,
                region,
                geometry,
                &[&arguments, values],
            ),
            Parameters::Stacks(start, size) => {
                let parameters = [&arguments[..], &start.0.to_ne_bytes(), &size.to_ne_bytes()];
                loaded.run(self.0.number, &self.0.memory, region, geometry, &parameters)
            }
        }
    }
}

/// The error for a copy that misses the device's memory.
fn missed(start: DeviceAddr, bytes: usize) -> impl FnOnce(Miss) -> Error {
    move |_| Error::OutOfBounds { start, bytes }
}
