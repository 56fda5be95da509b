//! The devices that there are, and the one that a thread uses until it chooses.

use std::sync::LazyLock;

use crate::config::{Bound, settings};
use crate::error::Result;
use crate::ids::DeviceType;
use crate::runtime::platform;

/// The type and the number that the variables give, or else the rank's binding.
pub static ENVIRONMENT: LazyLock<(Option<DeviceType>, Option<u32>)> = LazyLock::new(|| {
    let config = settings();
    let binds = config.bind.is_some() && config.device_type != Some(DeviceType::Host);
    let (bound_type, bound_number) = match binds
        .then(|| config.bound_device(count(DeviceType::Nvidia)))
        .flatten()
    {
        Some(Bound::Gpu(number)) => (Some(DeviceType::Nvidia), Some(number)),
        Some(Bound::Host) => (Some(DeviceType::Host), None),
        None => (None, None),
    };
    (
        config.device_type.or(bound_type),
        config.device_num.or(bound_number),
    )
});

/// The number of devices of a type.
pub fn count(device_type: DeviceType) -> u32 {
    platform::devices(device_type).len() as u32
}

/// `acc_get_num_devices`. A program that is told of no GPU goes on without one, so a broken driver
/// is an error here too, unless the user has asked for the host.
pub fn count_for_program(device_type: DeviceType) -> Result<u32> {
    if device_type == DeviceType::Nvidia && settings().device_type != Some(DeviceType::Host) {
        platform::refuse_broken_driver()?;
    }
    Ok(count(device_type))
}

/// The type of a thread that has chosen none.
pub fn default_type() -> DeviceType {
    ENVIRONMENT.0.unwrap_or_else(|| {
        // A broken driver is reported as soon as its GPU is asked for.
        if count(DeviceType::Nvidia) > 0 || platform::refuse_broken_driver().is_err() {
            DeviceType::Nvidia
        } else {
            DeviceType::Host
        }
    })
}
