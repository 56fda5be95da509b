//! The images that the program has registered.
//!
//! Registration happens while a library loads, so it only takes note. A device catches up at its
//! next call.

use std::sync::atomic::Ordering;

use crate::address::{HostAddr, HostRange};
use crate::image::Image;
use crate::sync::{AtomicU64, Mutex};

/// Copies an image out of the program's memory.
pub type ReadImage = Box<dyn Fn() -> Image + Send>;

struct Registration {
    /// Where the image is.
    address: HostAddr,
    /// Tells it from an earlier image at the same address.
    serial: u64,
    read: ReadImage,
}

static REGISTRY: Mutex<Vec<Registration>> = Mutex::new(Vec::new());
/// Counts the changes to the registry, from 1.
static EDITION: AtomicU64 = AtomicU64::new(1);

/// Takes note of the image at `address`. `read` is never called after it is unregistered.
pub fn register(address: HostAddr, read: ReadImage) {
    let mut registry = REGISTRY.lock();
    registry.push(Registration {
        address,
        serial: EDITION.fetch_add(1, Ordering::Release),
        read,
    });
}

/// Takes note that the image at `address` is going away.
pub fn unregister(address: HostAddr) {
    let mut registry = REGISTRY.lock();
    registry.retain(|registration| registration.address != address);
    EDITION.fetch_add(1, Ordering::Release);
}

/// The variables that are present on every device from its start.
pub(super) fn declared_variables() -> Vec<HostRange> {
    let registry = REGISTRY.lock();
    let variables = registry
        .iter()
        .flat_map(|registration| (registration.read)().variables);
    variables
        .filter(|variable| !variable.linked)
        .map(|variable| variable.host)
        .collect()
}

/// Whether the program has any GPU code.
pub fn any_registered() -> bool {
    !REGISTRY.lock().is_empty()
}

/// Changes whenever an image comes or goes.
#[inline]
pub(super) fn edition() -> u64 {
    EDITION.load(Ordering::Acquire)
}

/// The registry at one time.
pub(super) struct Snapshot {
    pub edition: u64,
    /// The serial of every image.
    pub serials: Vec<u64>,
    /// The images that were asked for, with their serials.
    pub new: Vec<(u64, Image)>,
}

/// Lists the images, and reads those that are not among the `known` ones.
pub(super) fn snapshot(known: &[u64]) -> Snapshot {
    let registry = REGISTRY.lock();
    let new = registry.iter().filter(|each| !known.contains(&each.serial));
    Snapshot {
        edition: edition(),
        serials: registry.iter().map(|each| each.serial).collect(),
        new: new.map(|each| (each.serial, (each.read)())).collect(),
    }
}
