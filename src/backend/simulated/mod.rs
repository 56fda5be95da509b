//! The simulated devices: memory of their own, and the program's PTX run on the spot by `acc_sim`.

mod device;
mod kernel;
mod module;
mod report;
mod source;
mod stream;

use std::ops::Range;
use std::sync::Arc;

pub use self::device::Simulator;
use self::module::SimulatedModule;
use self::report::Mapped;
use super::{Backend, Description, LoadedModule, Stream};
use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::error::{Error, Result};
use crate::image::Image;
use crate::observe::{Call, Place};

impl Backend for Simulator {
    fn describe(&self) -> Result<Description> {
        Ok(Description {
            name: "simulated device".to_owned(),
            vendor: "acc-rs",
            driver: concat!("acc-rs ", env!("CARGO_PKG_VERSION")).to_owned(),
            memory: self.capacity,
            compute_capability: None,
        })
    }

    fn free_memory(&self) -> Result<usize> {
        Ok(self.capacity - *self.used.lock())
    }

    fn allocate(&self, bytes: usize) -> Result<DeviceAddr> {
        let mut used = self.used.lock();
        let fits = bytes <= self.capacity - *used;
        let start = fits.then(|| self.memory.lock().allocate(bytes)).flatten();
        let start = start.ok_or(Error::OutOfMemory(bytes))?;
        *used += bytes;
        Ok(DeviceAddr(start as usize))
    }

    fn free(&self, start: DeviceAddr) -> Result {
        let freed = self.memory.lock().release(start.0 as u64);
        *self.used.lock() -= freed.ok_or(Error::NotAllocated(start))?.bytes;
        Ok(())
    }

    fn device_allocation(&self, _: DeviceAddr) -> Result<Option<Range<usize>>> {
        Ok(None)
    }

    fn note_new_copy(&self, host: HostRange, copy: DeviceAddr) {
        let (place, address) = (Place::of(Call::current()), copy.0 as u64);
        let mut memory = self.memory.lock();
        memory.label(address, Arc::new(Mapped { host, copy, place }));
        memory.forget(address, host.len());
    }

    fn pin(&self, host: HostRange) -> Result<bool> {
        let is_new = self
            .memory
            .lock()
            .is_unused(host.start().0 as u64, host.len());
        if is_new {
            Self::expose(host);
        }
        Ok(is_new)
    }

    fn unpin(&self, start: HostAddr) -> Result {
        Self::hide(start);
        Ok(())
    }

    fn default_stream(&'static self) -> Box<dyn Stream> {
        Box::new(stream::SimulatedStream(self))
    }

    fn create_stream(&'static self) -> Result<Box<dyn Stream>> {
        Ok(self.default_stream())
    }

    fn load(&'static self, image: &Image) -> Result<Box<dyn LoadedModule>> {
        Ok(Box::new(SimulatedModule::load(self, image)?))
    }
}
