//! `rows[0:m][0:n]` of a pointer to pointers: each row is mapped, and its pointer attached.

use super::{Intent, Moment};
use crate::address::{HostRange, POINTER_SIZE};
use crate::runtime::clause::{Clause, Pointer};

/// So many rows are one directive, whose cost grows faster than its length.
pub(super) const BATCH: usize = 32;

/// The rows at one depth.
pub struct Level {
    /// Where each one's pointer is stored, except at the first level, and its bytes.
    pub rows: Vec<(Option<HostRange>, HostRange)>,
    /// How far past each pointer its bytes start.
    pub bias: usize,
}

impl Level {
    pub(super) fn ranges(&self) -> impl Iterator<Item = HostRange> {
        self.rows
            .iter()
            .map(|&(_, host)| host)
            .filter(|host| !host.is_empty())
    }

    /// The pointers that its rows hold.
    pub fn slots(&self) -> impl Iterator<Item = HostRange> {
        self.ranges().flat_map(pointer_slots)
    }
}

/// Each element of an array of pointers.
pub(super) fn pointer_slots(array: HostRange) -> impl Iterator<Item = HostRange> {
    (0..array.len())
        .step_by(POINTER_SIZE)
        .map(move |start| array.part(start, POINTER_SIZE))
}

/// The directives that do what `intent` says, in order.
pub(super) fn batches(levels: &[Level], intent: Intent, moment: Moment) -> Vec<Vec<Clause>> {
    let mut batches = Vec::new();
    for (depth, level) in levels.iter().enumerate() {
        let holds_pointers = depth + 1 < levels.len();
        if holds_pointers && moment == Moment::Update {
            continue;
        }
        // Pointers go to the device, so that null ones are null there, and never come back.
        let intent = if holds_pointers {
            Intent {
                copies_in: true,
                copies_out: false,
                ..intent
            }
        } else {
            intent
        };
        let clauses = |&(slot, host): &(Option<HostRange>, HostRange)| {
            let (data, slot) = (
                Some(intent.data(host).into()),
                slot.filter(|_| moment != Moment::Update),
            );
            match moment {
                Moment::Exit => [
                    slot.map(|slot| Clause::Detach {
                        slot,
                        finalize: intent.finalizes,
                    }),
                    data,
                ],
                _ => [
                    data,
                    slot.map(|slot| {
                        Clause::Attach(Pointer {
                            slot,
                            bias: level.bias,
                        })
                    }),
                ],
            }
        };
        let batch = |rows: &[_]| {
            rows.iter()
                .filter(|(_, host): &&(_, HostRange)| !host.is_empty())
                .flat_map(clauses)
                .flatten()
                .collect()
        };
        batches.extend(level.rows.chunks(BATCH).map(batch));
    }
    if moment == Moment::Exit {
        batches.reverse();
    }
    batches
}
