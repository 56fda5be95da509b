//! The thread's device, started and ready for work.

use super::rules::{self, chosen};
use crate::backend::BindMode;
use crate::config::settings;
use crate::error::{Result, unless_device_gone};
use crate::ids::DeviceType;
use crate::observe;
use crate::runtime::{Device, lifecycle, platform};

/// The thread's device, ready to be asked what is present.
#[inline]
pub fn ready() -> Result<&'static Device> {
    let device = chosen()?;
    lifecycle::make_ready(device)?;
    if device.shares_memory() && observe::is_on() {
        observe::note_host_fallback(why_on_host());
    }
    Ok(device)
}

/// The thread's device, ready for work, and for the program's own CUDA calls on this thread.
#[inline]
pub fn current() -> Result<&'static Device> {
    let device = ready()?;
    unless_device_gone(device.backend.bind_thread(BindMode::IfUnbound))?;
    Ok(device)
}

/// The thread's device, then the other started ones: a program may release memory after changing device.
pub fn started_devices() -> Result<impl Iterator<Item = &'static Device>> {
    let chosen = chosen()?;
    let others = [DeviceType::Host, DeviceType::Nvidia]
        .into_iter()
        .flat_map(platform::devices);
    Ok(std::iter::once(chosen)
        .chain(others)
        .filter(|device| device.admit().is_ok() && device.is_started()))
}

fn why_on_host() -> &'static str {
    if rules::has_chosen_a_type() {
        "the program chose the host"
    } else if settings().device_type.is_some() {
        "ACC_DEVICE_TYPE asks for it"
    } else {
        platform::why_no_gpu().unwrap_or("ACC_RS_BIND leaves this rank no GPU")
    }
}
