//! Copies and regions that the calling thread carries out as they are queued.

use super::memory;
use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::backend::{After, Backend, Code, Progress, Stream};
use crate::error::Result;
use crate::host::pages;
use crate::ids::Geometry;

/// A stream that has done each piece of work by the time it is queued.
pub struct CpuStream;

impl Stream for CpuStream {
    fn upload(&self, to: DeviceAddr, from: HostRange) -> Result {
        memory::at(to, from.len()).map(|to| to.copy_from(from))
    }

    fn upload_bytes(&self, to: DeviceAddr, bytes: &[u8]) -> Result {
        memory::at(to, bytes.len()).map(|to| to.write(bytes))
    }

    fn download(&self, to: HostRange, from: DeviceAddr, _: After) -> Result<Progress> {
        let from = memory::at(from, to.len())?;
        if pages::is_protected(to) {
            pages::write_changes(to, &from.to_vec())?;
        } else {
            to.copy_from(from);
        }
        Ok(Progress::Drained)
    }

    fn download_bytes(&self, bytes: &mut [u8], from: DeviceAddr, _: After) -> Result {
        memory::at(from, bytes.len()).map(|from| from.read(bytes))
    }

    fn copy(&self, _: &dyn Backend, to: DeviceAddr, from: DeviceAddr, bytes: usize) -> Result {
        memory::at(to, bytes)?.copy_from(memory::at(from, bytes)?);
        Ok(())
    }

    unsafe fn launch(&self, code: Code<'_>, _: Geometry, arguments: DeviceAddr) -> Result {
        // SAFETY: the caller's promise. This device's addresses are the host's.
        unsafe { code.region.run(HostAddr(arguments.0)) };
        Ok(())
    }
}
