//! Which callbacks are registered for which event, and the specification's toggles.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use parking_lot::RwLock;

use super::{Callback, EventType};
use crate::address::HostAddr;

struct Entry {
    callback: Callback,
    /// Its place among all the entries that there have been.
    turn: u64,
    registrations: u64,
    is_enabled: bool,
}

/// The callbacks of every tool.
pub struct Registry {
    entries: BTreeMap<EventType, Vec<Entry>>,
    /// The events that are switched off; `None` stands for all of them.
    disabled: BTreeSet<Option<EventType>>,
    /// The files that have ever had a callback registered.
    tools: BTreeSet<HostAddr>,
    last_turn: u64,
}

/// No callback runs under this lock, so callbacks may register and unregister.
pub static REGISTRY: RwLock<Registry> = RwLock::new(Registry::new());

thread_local! {
    static IS_ENABLED_HERE: Cell<bool> = const { Cell::new(true) };
}

/// Switches all callbacks on or off for this thread.
pub fn toggle_thread(is_enabled: bool) {
    IS_ENABLED_HERE.set(is_enabled);
}

impl Registry {
    const fn new() -> Self {
        Self {
            entries: BTreeMap::new(),
            disabled: BTreeSet::new(),
            tools: BTreeSet::new(),
            last_turn: 0,
        }
    }

    fn entry(&mut self, event: EventType, function: HostAddr) -> Option<&mut Entry> {
        let mut entries = self.entries.get_mut(&event)?.iter_mut();
        entries.find(|entry| entry.callback.function == function)
    }

    /// Adds a registration. A callback runs once however many it has.
    pub fn register(&mut self, event: EventType, callback: Callback) {
        self.tools.insert(callback.tool);
        self.last_turn += 1;
        match self.entry(event, callback.function) {
            Some(entry) => entry.registrations += 1,
            None => self.entries.entry(event).or_default().push(Entry {
                callback,
                turn: self.last_turn,
                registrations: 1,
                is_enabled: true,
            }),
        }
    }

    /// Takes one registration away.
    pub fn unregister(&mut self, event: EventType, function: HostAddr) {
        if let Some(entries) = self.entries.get_mut(&event) {
            entries.retain_mut(|entry| {
                entry.registrations -= u64::from(entry.callback.function == function);
                entry.registrations > 0
            });
        }
    }

    /// Switches one registered callback on or off.
    pub fn toggle_callback(&mut self, event: EventType, function: HostAddr, is_enabled: bool) {
        if let Some(entry) = self.entry(event, function) {
            entry.is_enabled = is_enabled;
        }
    }

    /// Switches an event on or off, or with `None` all of them. Each switch keeps its own state.
    pub fn toggle_event(&mut self, event: Option<EventType>, is_enabled: bool) {
        if is_enabled {
            self.disabled.remove(&event);
        } else {
            self.disabled.insert(event);
        }
    }

    /// The start of each file that has had a callback registered.
    pub fn tools(&self) -> BTreeSet<HostAddr> {
        self.tools.clone()
    }

    /// Whom this thread tells of `event` once it has told the callback whose turn is `after`.
    /// Turns come in order of registration, and for an end in reverse.
    pub(super) fn next_listener(
        &self,
        event: EventType,
        after: Option<u64>,
    ) -> Option<(u64, Callback)> {
        let is_enabled = IS_ENABLED_HERE.get()
            && !self.disabled.contains(&None)
            && !self.disabled.contains(&Some(event));
        let entries = self.entries.get(&event).filter(|_| is_enabled)?;
        let mut enabled = entries.iter().filter(|entry| entry.is_enabled);
        let next = if event.is_end() {
            enabled.rfind(|entry| after.is_none_or(|after| entry.turn < after))
        } else {
            enabled.find(|entry| after.is_none_or(|after| entry.turn > after))
        };
        next.map(|entry| (entry.turn, entry.callback))
    }
}
