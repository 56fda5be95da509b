//! Reads a device's figures for the usual reasons why an OpenACC program is slow.

use std::cmp::Reverse;
use std::time::Duration;

use super::figures::Figures;
use crate::ids::DeviceKind;
use crate::observe::Bytes;
use crate::observe::record::NamedBytes;
use crate::observe::timed::Activity;

/// A region on one gang deserves a word from this share of the kernels' time.
const NOTABLE_SHARE: f64 = 0.1;
/// An array that is mapped afresh this often is inside a loop.
const MANY_PASSES: u64 = 10;
/// How many arrays are mentioned.
const MOST_MENTIONED: usize = 5;

/// What to tell the user about one device, a paragraph at a time.
pub fn advise(figures: &Figures) -> Vec<String> {
    if figures.device.kind == DeviceKind::Host {
        return Vec::new();
    }
    if !figures.has_work() && figures.tally.peak_bytes == 0 {
        return vec![format!(
            "{} was started and never used.\n\
             Choose a device before the first directive, in the thread that will use it.",
            figures.device
        )];
    }
    // An emulated device runs every region as one gang.
    let has_gangs = figures.device.kind.runs_kernels();
    one_gang(figures)
        .filter(|_| has_gangs)
        .chain(repeated_copies(figures))
        .collect()
}

fn one_gang(figures: &Figures) -> impl Iterator<Item = String> {
    let kernels = || {
        figures
            .lines
            .iter()
            .filter(|line| matches!(line.activity, Activity::Kernel(_)))
    };
    let all: Duration = kernels().map(|line| line.row.total()).sum();
    kernels().filter_map(move |line| {
        let share = line.row.total().div_duration_f64(all);
        (line.row.geometry.gangs == 1 && share >= NOTABLE_SHARE).then(|| {
            format!(
                "{} ran on one gang, and took {:.0}% of the kernels' time.\n\
                 GCC seldom shares out a `kernels` loop, as `acc-rs cc`, `c++` and `fc` do. If its iterations are independent, \
                 `parallel loop` does too, given a `reduction` clause for each sum or maximum.",
                line.place,
                share * 100.0
            )
        })
    })
}

fn repeated_copies(figures: &Figures) -> impl Iterator<Item = String> {
    let mut arrays: Vec<_> = (figures.tally.traffic.0.iter())
        .filter(|(_, trips)| trips.uploads.max(trips.downloads) >= MANY_PASSES)
        .map(|(&(place, host, bytes), trips)| {
            let moved = bytes as u64 * (trips.uploads + trips.downloads);
            (moved, NamedBytes(host, bytes), place, trips)
        })
        .collect();
    arrays.sort_by_key(|(moved, data, place, _)| (Reverse(*moved), data.0, *place));
    arrays.truncate(MOST_MENTIONED);
    arrays.into_iter().map(|(moved, data, place, trips)| {
        let how = match (trips.uploads, trips.downloads) {
            (uploads, ..MANY_PASSES) => format!("in {uploads} times"),
            (..MANY_PASSES, downloads) => format!("out {downloads} times"),
            (uploads, downloads) => format!("in and out {} times", uploads.min(downloads)),
        };
        format!(
            "{place} copied {data} {how}, {} in all.\n\
             A `data` construct around the loop would keep it on the device.",
            Bytes(moved)
        )
    })
}
