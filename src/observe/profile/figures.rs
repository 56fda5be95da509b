//! One device's figures, gathered by source line.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::row::Row;
use super::tally::Tally;
use crate::ids::DeviceId;
use crate::observe::mappings::Leftover;
use crate::observe::timed::Activity;

/// One device's part of the report.
pub struct Figures {
    pub device: DeviceId,
    pub(super) tally: Tally,
    /// The longest first.
    pub lines: Vec<Line>,
    pub leftovers: Vec<Leftover>,
}

/// One line of the table.
pub struct Line {
    pub activity: Activity,
    pub place: String,
    pub row: Row,
    /// Whether its time is an estimate. A small array has no time, and does not make it one.
    pub is_sampled: bool,
}

impl Figures {
    pub(super) fn new(device: DeviceId, tally: Tally, leftovers: Vec<Leftover>) -> Self {
        // A source line may have been compiled into many calls, and may copy arrays of many sizes.
        let mut rows = BTreeMap::new();
        for (&(activity, place, _), row) in &tally.rows {
            rows.entry((activity, place.to_string()))
                .and_modify(|line: &mut Line| {
                    line.row.merge(row);
                    line.is_sampled |= row.is_sampled();
                })
                .or_insert_with_key(|(_, place)| Line {
                    activity,
                    place: place.clone(),
                    row: row.clone(),
                    is_sampled: row.is_sampled(),
                });
        }
        let mut lines: Vec<_> = rows.into_values().collect();
        lines.sort_by_key(|line| Reverse(line.row.total()));
        Self {
            device,
            tally,
            lines,
            leftovers,
        }
    }

    pub fn has_work(&self) -> bool {
        !self.lines.is_empty()
    }
}
