//! Works out which `declare` variables an `update` directive named.
//!
//! GCC drops each whole one from the directive, and passes neither its name nor the direction. So we
//! keep the bytes on which host and device last agreed, and copy from the side that has changed since.
//!
//! - A directive with no item left has lost at least one, and every variable is considered.
//! - Any other may have lost none. It copies only in the direction of its own items, and only
//!   variables that the program has never been seen to copy by other means.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::pieces::Pieces;
use crate::address::{HostAddr, HostRange, POINTER_SIZE};
use crate::backend::After;
use crate::error::{Error, Result};
use crate::observe::{Call, Place, variable_name, warn};
use crate::runtime::clause::{Clause, Direction};
use crate::runtime::declared::{DeclaredVariable, State};
use crate::runtime::work::Work;

/// The sides on which a variable has changed, in the bytes in which the two differ.
#[derive(Clone, Copy, Default)]
struct Changes {
    on_host: bool,
    on_device: bool,
}

/// What is known of one directive.
struct Update<'a> {
    /// The directions of the items that it has left.
    directions: SmallVec<[Direction; 2]>,
    /// What it has copied before, unless this is its first run.
    habits: Option<&'a FxHashMap<HostAddr, Direction>>,
}

impl DeclaredVariable {
    /// A directive that has other items most likely did not name the variable, so this is no error.
    fn warn_of_doubt(&mut self) {
        if !std::mem::replace(&mut self.has_warned, true) {
            let name = variable_name(self.host.start()).unwrap_or_else(|| self.name.clone());
            warn(format_args!(
                "the update at {} does not copy {name}, which both the host and the device have changed\n\
             GCC drops whole declare variables from an update. If this one names {name}, \
             use acc_update_device or acc_update_self, or build with acc-rs cc or acc-rs fc.",
                Place::of(Call::current())
            ));
        }
    }

    /// Whether it is an attached pointer that the host has since aimed elsewhere.
    fn has_moved(&self, work: &Work) -> bool {
        self.host.len() == POINTER_SIZE
            && (work.device.read_table().attachments_in(self.host))
                .any(|attached| attached.pointee != self.host.read_pointer())
    }

    /// Compares both sides, apart from attached pointers, which are meant to differ.
    fn changes(&mut self, work: &mut Work) -> Result<Changes> {
        let mut theirs = vec![0; self.host.len()];
        // Straight from the stream, since this is no copy of the program's.
        work.stream()
            .download_bytes(&mut theirs, self.copy, After::Anything)?;
        let table = work.device.read_table();
        let owner = table.overlapping(self.host);
        let pieces = owner.and_then(|owner| Pieces::around_pointers(&table, owner, self.host));
        let pieces = pieces.unwrap_or_else(|| std::iter::once(0..theirs.len()).collect());
        let mut changes = Changes::default();
        self.host.with_bytes(|ours| {
            for at in pieces.iter().flatten().filter(|&at| ours[at] != theirs[at]) {
                changes.on_host |= ours[at] != self.agreed[at];
                changes.on_device |= theirs[at] != self.agreed[at];
            }
            if !changes.on_host && !changes.on_device && ours != self.agreed {
                self.agreed.copy_from_slice(ours);
            }
        });
        Ok(changes)
    }
}

impl Update<'_> {
    fn habit(&self, variable: &DeclaredVariable) -> Option<Direction> {
        self.habits?.get(&variable.host.start()).copied()
    }

    /// Which way to copy for a directive that has other items. Most name no such variable, so it must be cheap.
    fn beside_items(
        &self,
        work: &mut Work,
        variable: &mut DeclaredVariable,
    ) -> Result<Option<Direction>> {
        let is_promising = self.habits.is_none() || self.habit(variable).is_some();
        if variable.is_named || !variable.is_small() && !is_promising {
            return Ok(None);
        }
        let sends = self.directions.contains(&Direction::ToDevice) && variable.differs_on_host();
        let fetches = self.directions.contains(&Direction::ToHost) && variable.is_small();
        if !sends && !fetches || work.is_captured() || !variable.image.may_write(&variable.name) {
            return Ok(sends.then_some(Direction::ToDevice));
        }
        let Changes { on_host, on_device } = variable.changes(work)?;
        Ok(match (on_host, on_device) {
            (true, false) if sends => Some(Direction::ToDevice),
            (false, true) if fetches => Some(Direction::ToHost),
            (true, true) => self.habit(variable).or_else(|| {
                variable.warn_of_doubt();
                None
            }),
            _ => None,
        })
    }

    /// Which way to copy for a directive that has no items left.
    fn alone(&self, work: &mut Work, variable: &mut DeclaredVariable) -> Result<Option<Direction>> {
        let Changes { on_host, on_device } = variable.changes(work)?;
        Ok(match (on_host, on_device) {
            (false, false) => None,
            // A counter that a loop sets to zero again and again changes only on the device.
            (false, true) => self.habit(variable).or(Some(Direction::ToHost)),
            (true, false) => Some(Direction::ToDevice),
            (true, true) => Some(
                self.habit(variable)
                    .ok_or(Error::UnknownUpdate(variable.host))?,
            ),
        })
    }
}

/// The variables that the current `update` directive seems to have named beside its `clauses`.
pub(super) fn dropped_from(
    work: &mut Work,
    clauses: &[Clause],
) -> Result<Vec<(HostRange, Direction)>> {
    let State { variables, habits } = &mut *work.device.declared.0.lock();
    let mut dropped = Vec::new();
    if variables.is_empty() {
        return Ok(dropped);
    }
    let site = Call::current().caller;
    let mut update = Update {
        directions: SmallVec::new(),
        habits: habits.get(&site),
    };
    for clause in clauses {
        if let Clause::Data(data) = clause
            && !data.is_descriptor
            && !update.directions.contains(&data.direction())
        {
            update.directions.push(data.direction());
        }
    }
    if clauses.is_empty() && work.is_captured() {
        return Err(Error::UnknownUpdate(variables[0].host));
    }
    // Small ones come first. If they show that this is `update device`, no large one is fetched.
    variables.sort_by_key(|variable| !variable.is_small());
    let mut only_sends = update
        .habits
        .and_then(|habits| habits.values().map(|&way| way == Direction::ToDevice).min());
    let may_send = clauses.is_empty() || update.directions.contains(&Direction::ToDevice);
    for variable in variables {
        let direction = if variable.is_pointer {
            (may_send && variable.has_moved(work)).then_some(Direction::ToDevice)
        } else if !clauses.is_empty() {
            update.beside_items(work, variable)?
        } else if variable.is_small() || only_sends != Some(true) || variable.differs_on_host() {
            update.alone(work, variable)?
        } else {
            None
        };
        if let Some(direction) = direction {
            only_sends = Some(only_sends != Some(false) && direction == Direction::ToDevice);
            dropped.push((variable.host, direction));
        }
    }
    let copied = dropped
        .iter()
        .map(|&(host, direction)| (host.start(), direction));
    habits.entry(site).or_default().extend(copied);
    Ok(dropped)
}
