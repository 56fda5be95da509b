//! The routines that choose a device, start it and shut it down.

use super::ready::{current, ready};
use super::rules;
use crate::backend::BindMode;
use crate::error::Result;
use crate::ids::DeviceType;
use crate::runtime::{Device, lifecycle, platform};

/// `acc_set_device_type`. It starts nothing, since the number is often chosen next.
pub fn set_type(device_type: DeviceType) -> Result {
    platform::device(device_type, 0)?;
    rules::choose_type(device_type);
    Ok(())
}

/// `acc_set_device_num`. With no type the thread keeps its own; with no number it goes back to the default.
pub fn set_number(device_type: Option<DeviceType>, number: Option<u32>) -> Result {
    let effective = device_type.map_or_else(rules::device_type, Ok)?;
    let is_in_effect = device_type.is_some() || effective == DeviceType::Nvidia;
    if is_in_effect {
        platform::device(effective, number.unwrap_or(0).into())?;
    }
    rules::choose_number(device_type, number);
    ready()?.backend.bind_thread(BindMode::Always)
}

/// `acc_init`: chooses the type, and starts the thread's device of that type.
pub fn init(device_type: DeviceType) -> Result {
    set_type(device_type)?;
    current().map(drop)
}

/// `acc_shutdown`: shuts down every device of a type, and clears the thread's choice.
pub fn shut_down(device_type: DeviceType) -> Result {
    platform::device(device_type, 0)?;
    platform::devices(device_type)
        .iter()
        .try_for_each(shut_down_device)?;
    rules::clear_choice();
    Ok(())
}

/// `acc_shutdown_device`.
pub fn shut_down_device(device: &'static Device) -> Result {
    rules::note_concerned(device);
    lifecycle::shut_down(device)
}
