//! Gets whole granules from the driver, or for an emulated or simulated device from the host, and gives them back.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Once};

use parking_lot::Mutex;

use super::granules::{self, GRANULE};
use crate::address::{DeviceAddr, HostAddr};
use crate::backend::{Backend, Cpu, Simulator, cuda};
use crate::ids::{DeviceId, DeviceKind};
use crate::observe::warn;
use crate::runtime::selection;

/// Apart from the emulated devices' heaps, since this memory outlives `acc_shutdown`.
static STAND_IN: LazyLock<Cpu> = LazyLock::new(Cpu::host);

/// The allocation around each run of granules, and the device that it came from.
static ALLOCATIONS: Mutex<BTreeMap<HostAddr, (HostAddr, DeviceId)>> = Mutex::new(BTreeMap::new());

/// The thread's device, if memory should be managed for it.
pub fn device() -> Option<DeviceId> {
    let device = selection::chosen().ok()?;
    (!device.shares_memory()).then_some(device.id)
}

/// Takes `len` bytes of granules for blocks of `block_size`.
pub fn take(device: DeviceId, len: usize, block_size: usize) -> Option<HostAddr> {
    static WARNED: Once = Once::new();
    // The room for aligning is never touched, and so costs only addresses.
    let bytes = len.checked_add(GRANULE)?;
    let allocated = match device.kind {
        DeviceKind::Cuda => cuda::managed::allocate(device.number, bytes),
        _ => {
            let host = STAND_IN.allocate_range(bytes).ok()?;
            Simulator::expose(host);
            Ok(host.start())
        }
    };
    let allocation = allocated
        .inspect_err(|error| {
            if !error.is_device_gone() {
                WARNED.call_once(|| {
                    warn(format_args!(
                        "{len} bytes of managed memory could not be had: {error}\n\
                         The host's own are tried, which regions reach only through data clauses."
                    ));
                });
            }
        })
        .ok()?;
    let start = HostAddr(allocation.0.next_multiple_of(GRANULE));
    ALLOCATIONS.lock().insert(start, (allocation, device));
    granules::assign(start, len, block_size);
    Some(start)
}

/// Gives back what one `take` gave.
pub fn give_back(start: HostAddr, len: usize) {
    let Some((allocation, device)) = ALLOCATIONS.lock().remove(&start) else {
        return;
    };
    granules::assign(start, len, 0);
    // `free` cannot fail, and memory whose context is gone went with it.
    let _ = match device.kind {
        DeviceKind::Cuda => cuda::managed::free(device.number, allocation),
        _ => {
            Simulator::hide(allocation);
            STAND_IN.free(DeviceAddr(allocation.0))
        }
    };
}
