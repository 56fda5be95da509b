//! A device's memory and present table in words.

use std::cmp::Reverse;
use std::fmt;

use super::Device;
use super::table::{Backing, Mapping};
use crate::ids::DeviceKind;
use crate::observe::{Place, counted, variable_name};

impl fmt::Display for Mapping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = variable_name(self.host.start()) {
            write!(f, "{name} ")?;
        }
        write!(f, "{} at device address {}, ", self.host, self.device)?;
        if self.backing == Backing::Image {
            return f.write_str("a declare variable");
        }
        write!(
            f,
            "counts {} structured and {} dynamic, mapped at {}",
            self.structured,
            self.dynamic,
            Place::of(self.origin)
        )
    }
}

/// The device's memory, its pool, and up to `most` of its mappings, the largest first.
pub fn dump(device: &Device, most: usize) -> Vec<String> {
    if device.id.kind == DeviceKind::Host {
        return vec![
            "The host shares the program's memory, so it has no present table.".to_owned(),
        ];
    }
    let mut lines = Vec::new();
    if let (Ok(free), Ok(description)) = (device.free_memory(), device.description()) {
        lines.push(format!(
            "Memory of {}: {free} bytes free of {} in total.",
            device.id, description.memory
        ));
    }
    let pool = device.pool.usage();
    lines.push(format!(
        "The pool holds {} bytes, of which {} are idle and {} wait for a queue.",
        pool.reserved, pool.idle, pool.pending
    ));
    let mut mappings: Vec<_> = device.read_table().mappings().cloned().collect();
    mappings.sort_by_key(|mapping| Reverse(mapping.host.len()));
    let bytes = |mappings: &[Mapping]| {
        mappings
            .iter()
            .map(|mapping| mapping.host.len())
            .sum::<usize>()
    };
    lines.push(format!(
        "The present table has {}, of {} bytes in all:",
        counted(mappings.len() as u64, "mapping"),
        bytes(&mappings)
    ));
    let (listed, rest) = mappings.split_at(most.min(mappings.len()));
    lines.extend(listed.iter().map(|mapping| format!("  {mapping}")));
    if !rest.is_empty() {
        lines.push(format!(
            "  and {}, of {} bytes in all",
            counted(rest.len() as u64, "smaller one"),
            bytes(rest)
        ));
    }
    lines
}
