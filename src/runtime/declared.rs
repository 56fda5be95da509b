//! The `declare` variables of one device, each with the bytes on which host and device last agreed.
//!
//! `data::dropped` uses them to work out what an `update` directive named.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::clause::Direction;
use super::image_facts::ImageFacts;
use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::sync::Mutex;

/// A larger variable is compared only where that is likely to be of use.
const SMALL_VARIABLE: usize = 64 << 10;

/// The `declare` variables of one device that have a copy of their own there.
#[derive(Default)]
pub struct Declared(pub Mutex<State>);

/// The variables, and what each `update` has done with them.
#[derive(Default)]
pub struct State {
    pub variables: Vec<DeclaredVariable>,
    /// For each directive that has run, the variables that it has copied, and which way.
    pub habits: FxHashMap<HostAddr, FxHashMap<HostAddr, Direction>>,
}

/// One variable.
pub struct DeclaredVariable {
    pub host: HostRange,
    pub copy: DeviceAddr,
    pub name: String,
    pub image: Arc<ImageFacts>,
    /// What both sides held when it was last copied. Untouched zeros take no memory.
    pub agreed: Vec<u8>,
    /// The program copies it by routines or by sections, which GCC does not drop.
    pub is_named: bool,
    /// It is a pointer or descriptor, which the constructs on its array keep up to date.
    pub is_pointer: bool,
    /// The user has been told that an update may have missed it.
    pub has_warned: bool,
}

impl DeclaredVariable {
    /// A variable whose `copy` holds the bytes `initial`.
    pub fn new(
        host: HostRange,
        copy: DeviceAddr,
        name: String,
        image: Arc<ImageFacts>,
        initial: Vec<u8>,
    ) -> Self {
        Self {
            host,
            copy,
            name,
            image,
            agreed: initial,
            is_named: false,
            is_pointer: false,
            has_warned: false,
        }
    }

    /// Whether comparing it costs little.
    pub fn is_small(&self) -> bool {
        self.host.len() <= SMALL_VARIABLE
    }

    /// Whether the host has changed it since both sides agreed.
    pub fn differs_on_host(&self) -> bool {
        self.host.with_bytes(|bytes| bytes != self.agreed)
    }
}

impl Declared {
    /// Starts to follow a variable of an image that has been loaded.
    pub fn add(&self, variable: DeclaredVariable) {
        self.0.lock().variables.push(variable);
    }

    /// Forgets the variable at `host`, whose image is gone.
    pub fn remove(&self, host: HostRange) {
        self.0
            .lock()
            .variables
            .retain(|variable| variable.host != host);
    }

    /// Forgets them all.
    pub fn clear(&self) {
        *self.0.lock() = State::default();
    }

    fn with_owner_of(&self, host: HostRange, change: impl FnOnce(&mut DeclaredVariable)) {
        let variables = &mut self.0.lock().variables;
        variables
            .iter_mut()
            .find(|each| each.host.contains(host))
            .map(change);
    }

    /// Notes that both sides of `host` now agree, by a copy that the program `named` or not.
    pub fn note_copied(&self, host: HostRange, named: bool) {
        self.with_owner_of(host, |variable| {
            host.read(&mut variable.agreed[host.start() - variable.host.start()..][..host.len()]);
            variable.is_named |= named;
        });
    }

    /// Notes that constructs reach an array through the pointer at `slot`.
    pub fn note_pointer(&self, slot: HostRange) {
        self.with_owner_of(slot, |variable| variable.is_pointer = true);
    }
}
