//! Starts a device when it is first needed, and shuts it down.

use std::mem;
use std::sync::atomic::Ordering;

use super::device::Phase;
use super::{Device, gate, loading};
use crate::config::settings;
use crate::error::{Result, unless_device_gone};
use crate::host::float;
use crate::ids::{DeviceKind, QueueId};
use crate::observe::{self, Action};

/// Starts the device if need be, and loads the images that the program has brought since.
#[inline]
pub fn make_ready(device: &'static Device) -> Result {
    device.admit()?;
    if device.is_started() && device.images.are_current() {
        Ok(())
    } else {
        catch_up(device)
    }
}

#[cold]
fn catch_up(device: &'static Device) -> Result {
    let phase = device.lifecycle.lock();
    if device.is_started() || phase.get() == Phase::Starting {
        return start_and_load(device);
    }
    phase.set(Phase::Starting);
    let started = device.span(QueueId::Sync, Action::Init, || start_and_load(device));
    phase.set(Phase::Steady);
    started
}

fn start_and_load(device: &'static Device) -> Result {
    if !device.is_started() {
        let description = device.description()?;
        // Memory that is reused would hide a stale pointer from the simulator.
        let no_pool = (device.id.kind == DeviceKind::Simulated).then_some(0);
        device
            .pool
            .set_limit(no_pool.or(settings().pool_limit), description.memory);
        device.backend.start()?;
        observe::note_device(device.id, &description.name);
        device.is_started.store(true, Ordering::Release);
    }
    float::with_defaults(|| loading::catch_up(device))
}

/// Waits for the device's work, and lets go of all that it holds. It can be started again.
pub fn shut_down(device: &'static Device) -> Result {
    if !device.is_started() || device.refuse_after_fork().is_err() {
        return Ok(());
    }
    gate::alone(move || stop(device))
}

fn stop(device: &'static Device) -> Result {
    let phase = device.lifecycle.lock();
    if !device.is_started() || phase.replace(Phase::ShuttingDown) == Phase::ShuttingDown {
        return Ok(());
    }
    let stopped = device.span(QueueId::Sync, Action::Shutdown, || {
        let drained = device.queues.wait_for_all(device.backend);
        device.is_started.store(false, Ordering::Release);
        drop(mem::take(&mut *device.write_table()));
        device.declared.clear();
        device.images.clear();
        device.queues.clear();
        let allocations = mem::take(&mut *device.allocations.lock());
        let steps = [
            drained,
            allocations.unpin_all(device.backend),
            device.pool.clear(),
            device.backend.stop(),
        ];
        steps.into_iter().try_for_each(unless_device_gone)
    });
    phase.set(Phase::Steady);
    stopped
}
