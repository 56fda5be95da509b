//! Attached pointers in an emulated device's `declare` variables, which are the host's own bytes.
//!
//! The program needs its own address in such a pointer and a region needs the device's, so the
//! pointer is lent to each region in turn.

use parking_lot::Mutex;

use crate::address::HostRange;
use crate::ids::DeviceKind;
use crate::runtime::Device;

/// Calls `run` while each of the device's shared pointers holds its device address.
#[inline]
pub fn with_device_pointers<T>(device: &Device, run: impl FnOnce() -> T) -> T {
    static ONE_BORROWER: Mutex<()> = Mutex::new(());
    if device.id.kind != DeviceKind::Emulated {
        return run();
    }
    let table = device.read_table();
    let attached = table.shared_pointers.iter().filter_map(|&slot| {
        let attachment = table.attachments.at(slot.start().0)?;
        let pointee = slot.read_pointer();
        if pointee == attachment.pointee {
            return Some((slot, attachment.value));
        }
        // Regions see the host's value of any other `declare` variable too, without an `update`.
        let target = table.overlapping(HostRange::empty(pointee + attachment.bias))?;
        Some((slot, target.translate(pointee)))
    });
    let attached: Vec<_> = attached.collect();
    drop(table);

    let _borrower = (!attached.is_empty()).then(|| ONE_BORROWER.lock());
    let own_values = attached.into_iter().map(|(slot, value)| {
        let own = slot.read_pointer();
        slot.write(&value.0.to_ne_bytes());
        (slot, own)
    });
    let own_values: Vec<_> = own_values.collect();
    let result = run();
    for (slot, own) in own_values {
        slot.write(&own.0.to_ne_bytes());
    }
    result
}
