//! Choosing, starting and asking about devices.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

use crate::abi::decode::Unchecked;
use crate::abi::export::export;
use crate::abi::types::acc_device_property_t::{self, *};
use crate::abi::types::acc_device_t::{self, *};
use crate::error::{Error, Result};
use crate::ids::DeviceType;
use crate::runtime::{Device, TextProperty, selection};

export!(
    /// The number of devices of a type. It starts none.
    fn acc_get_num_devices(dev_type: Unchecked<acc_device_t>) -> c_int {
        count(dev_type)
    }

    /// Chooses this thread's type of device. It starts none.
    fn acc_set_device_type(dev_type: Unchecked<acc_device_t>) {
        set_type(dev_type)
    }

    /// This thread's type of device.
    fn acc_get_device_type() -> acc_device_t {
        current_type()
    }

    /// Chooses and starts this thread's device, and makes its CUDA context current.
    /// A negative number goes back to the default; acc_device_none keeps the type.
    fn acc_set_device_num(dev_num: c_int, dev_type: Unchecked<acc_device_t>) {
        set_number(dev_num, dev_type)
    }

    /// The number of a type's device that this thread uses or would use, or -1 if it has none.
    fn acc_get_device_num(dev_type: Unchecked<acc_device_t>) -> c_int {
        number(dev_type)
    }

    /// A property that is a number. Gives 0 for any other, and where there is no such device.
    fn acc_get_property(
        dev_num: c_int,
        dev_type: Unchecked<acc_device_t>,
        property: Unchecked<acc_device_property_t>,
    ) -> usize {
        numeric_property(dev_num, dev_type, property.0)
    }

    /// A property that is text. Gives null for any other, and where there is no such device.
    fn acc_get_property_string(
        dev_num: c_int,
        dev_type: Unchecked<acc_device_t>,
        property: Unchecked<acc_device_property_t>,
    ) -> *const c_char {
        Ok(text_property(dev_num, dev_type, property.0)?.map_or(ptr::null(), CStr::as_ptr))
    }

    /// Chooses this thread's type of device, and starts its device of that type.
    fn acc_init(dev_type: Unchecked<acc_device_t>) {
        init(dev_type)
    }

    /// As acc_set_device_num, for a device that must be named by its number.
    fn acc_init_device(dev_num: c_int, dev_type: Unchecked<acc_device_t>) {
        init_device(dev_num, dev_type)
    }

    /// Shuts down every device of a type, dropping its data, and clears this thread's choice.
    fn acc_shutdown(dev_type: Unchecked<acc_device_t>) {
        shut_down(dev_type)
    }

    /// Shuts down one device, dropping its data. It starts again when it is next used.
    fn acc_shutdown_device(dev_num: c_int, dev_type: Unchecked<acc_device_t>) {
        selection::shut_down_device(dev_type.device(dev_num)?)
    }

    /// Whether the code that calls it runs on a device of this type.
    fn acc_on_device(dev_type: c_int) -> c_int {
        Ok(is_host(dev_type).into())
    }

    /// A pointer to the CUdevice of this thread's GPU, or null before it is started.
    fn acc_get_current_cuda_device() -> *mut c_void {
        let device = selection::chosen()?
            .cuda_handles()
            .map(|(device, _)| device);
        Ok(device.map_or(ptr::null_mut(), |device| {
            ptr::from_ref(device).cast_mut().cast()
        }))
    }

    /// The CUcontext of this thread's GPU, or null before it is started.
    fn acc_get_current_cuda_context() -> *mut c_void {
        let context = selection::chosen()?
            .cuda_handles()
            .map(|(_, context)| context);
        Ok(context.unwrap_or_default().as_ptr())
    }
);

/// A question about a device or a type that does not exist has an answer, and is no error.
#[inline]
fn if_it_exists<T>(found: Result<T>) -> Result<Option<T>> {
    match found {
        Err(
            Error::UnknownDeviceType(_) | Error::NoDeviceOfType { .. } | Error::NoSuchDevice { .. },
        ) => Ok(None),
        found => found.map(Some),
    }
}

pub fn count(dev_type: Unchecked<acc_device_t>) -> Result<c_int> {
    let device_type = if_it_exists(dev_type.device_type())?.flatten();
    Ok(device_type.map_or(Ok(0), selection::count_for_program)? as c_int)
}

pub fn set_type(dev_type: Unchecked<acc_device_t>) -> Result {
    selection::set_type(dev_type.device_type()?.unwrap_or(DeviceType::Host))
}

pub fn current_type() -> Result<acc_device_t> {
    Ok(match selection::device_type()? {
        DeviceType::Host => acc_device_host,
        DeviceType::Nvidia => acc_device_nvidia,
    })
}

pub fn set_number(dev_num: c_int, dev_type: Unchecked<acc_device_t>) -> Result {
    selection::set_number(dev_type.device_type()?, dev_num.try_into().ok())
}

// Calls are much of what this path costs, so it and its helpers are always inlined.
#[inline(always)]
pub fn number(dev_type: Unchecked<acc_device_t>) -> Result<c_int> {
    if dev_type.0 == acc_device_nvidia as c_int
        && let Some(number) = selection::settled_gpu()
    {
        return Ok(number as c_int);
    }
    match if_it_exists(dev_type.or_current())? {
        Some(device_type) if selection::count(device_type) > 0 => {
            Ok(selection::number(device_type)? as c_int)
        }
        _ => Ok(-1),
    }
}

pub fn init(dev_type: Unchecked<acc_device_t>) -> Result {
    selection::init(dev_type.or_current()?)
}

pub fn init_device(dev_num: c_int, dev_type: Unchecked<acc_device_t>) -> Result {
    dev_type.device(dev_num)?;
    set_number(dev_num, dev_type)
}

pub fn shut_down(dev_type: Unchecked<acc_device_t>) -> Result {
    selection::shut_down(dev_type.or_current()?)
}

/// This code runs on the host. A kernel has GCC's own version, which answers for the GPU.
pub fn is_host(dev_type: c_int) -> bool {
    dev_type == acc_device_host as c_int || dev_type == acc_device_none as c_int
}

/// The device whose property is asked for. `acc_device_current` is the thread's, whatever the number.
fn described(dev_num: c_int, dev_type: Unchecked<acc_device_t>) -> Result<Option<&'static Device>> {
    if_it_exists(match dev_type.known() {
        Ok(acc_device_current) => selection::chosen(),
        _ => dev_type.device(dev_num),
    })
}

pub fn numeric_property(
    dev_num: c_int,
    dev_type: Unchecked<acc_device_t>,
    property: c_int,
) -> Result<usize> {
    let Some(device) = described(dev_num, dev_type)? else {
        return Ok(0);
    };
    match property {
        _ if property == acc_property_memory as c_int => Ok(device.description()?.memory),
        _ if property == acc_property_free_memory as c_int => device.free_memory(),
        _ if property == acc_property_shared_memory_support as c_int => {
            Ok(device.shares_memory().into())
        }
        _ => Ok(0),
    }
}

pub fn text_property(
    dev_num: c_int,
    dev_type: Unchecked<acc_device_t>,
    property: c_int,
) -> Result<Option<&'static CStr>> {
    let Some(device) = described(dev_num, dev_type)? else {
        return Ok(None);
    };
    [
        (acc_property_name, TextProperty::Name),
        (acc_property_vendor, TextProperty::Vendor),
        (acc_property_driver, TextProperty::Driver),
    ]
    .into_iter()
    .find(|&(known, _)| known as c_int == property)
    .map(|(_, property)| device.text(property))
    .transpose()
}
