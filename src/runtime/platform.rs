//! The devices that this process can use. Finding them starts none.

use std::slice;
use std::sync::LazyLock;

use super::Device;
use crate::backend::{Cpu, Description, Simulator, cuda};
use crate::config::settings;
use crate::error::{Error, Result};
use crate::ids::{DeviceId, DeviceKind, DeviceType};
use crate::observe;

static HOST: LazyLock<Device> = LazyLock::new(|| Device::new(DeviceId::HOST, Cpu::host()));

/// The GPUs or their stand-ins, or why there are none.
static ACCELERATORS: LazyLock<std::result::Result<Vec<Device>, cuda::NoGpu>> =
    LazyLock::new(|| {
        let id = |kind, number| DeviceId { kind, number };
        Ok(match (settings().simulate, settings().emulate) {
            (Some(count), _) => (0..count)
                .map(|number| {
                    Device::new(
                        id(DeviceKind::Simulated, number),
                        Simulator::new(number, settings().emulate_memory),
                    )
                })
                .collect(),
            (None, Some(count)) => (0..count)
                .map(|number| {
                    Device::new(
                        id(DeviceKind::Emulated, number),
                        Cpu::emulated(settings().emulate_memory),
                    )
                })
                .collect(),
            (None, None) => (0..)
                .zip(observe::time_driver_start(cuda::discover)?)
                .map(|(number, gpu)| Device::new(id(DeviceKind::Cuda, number), gpu))
                .collect(),
        })
    });

#[cfg(test)]
thread_local! {
    /// The only device of a test in `interleavings`, whose threads all run on this one.
    pub(crate) static STAND_IN: std::cell::Cell<Option<&'static Device>> = const { std::cell::Cell::new(None) };
}

/// The devices of a type.
#[inline]
pub fn devices(device_type: DeviceType) -> &'static [Device] {
    #[cfg(test)]
    if let Some(device) = STAND_IN.get() {
        return match device_type {
            DeviceType::Host => &[],
            DeviceType::Nvidia => slice::from_ref(device),
        };
    }
    match device_type {
        DeviceType::Host => slice::from_ref(&HOST),
        DeviceType::Nvidia => ACCELERATORS.as_deref().unwrap_or_default(),
    }
}

/// A clause that says why there is no GPU, if there is none.
pub fn why_no_gpu() -> Option<&'static str> {
    ACCELERATORS.as_ref().err().map(|none| none.reason.as_str())
}

/// Fails if there is no GPU because the driver is broken, which must not pass for having none.
pub fn refuse_broken_driver() -> Result {
    match &*ACCELERATORS {
        Err(none) if none.is_fault => Err(Error::BrokenDriver(&none.reason)),
        _ => Ok(()),
    }
}

/// The device of a type that has `number`.
#[inline]
pub fn device(device_type: DeviceType, number: i64) -> Result<&'static Device> {
    let devices = devices(device_type);
    usize::try_from(number)
        .ok()
        .and_then(|index| devices.get(index))
        .ok_or_else(|| {
            let name = device_type.name();
            if devices.is_empty() {
                refuse_broken_driver()
                    .err()
                    .unwrap_or_else(|| Error::NoDeviceOfType {
                        name,
                        reason: why_no_gpu().unwrap_or_default().to_owned(),
                    })
            } else {
                Error::NoSuchDevice {
                    name,
                    number,
                    count: devices.len() as u32,
                }
            }
        })
}

/// Each GPU or stand-in with what it is, or a clause that says why there are none.
pub type Survey = std::result::Result<Vec<(DeviceId, Description)>, String>;

/// Describes the devices that `acc_device_nvidia` stands for.
pub fn survey() -> Survey {
    let describe = |device: &Device| Ok((device.id, device.description()?.clone()));
    let described: Result<_> = ACCELERATORS
        .as_ref()
        .map_err(|none| none.reason.clone())?
        .iter()
        .map(describe)
        .collect();
    described.map_err(|error| error.to_string())
}
