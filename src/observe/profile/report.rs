//! Lays the profile out as text.

use std::collections::BTreeSet;
use std::time::Duration;

use tabular::{Row, Table};

use super::advice::advise;
use super::figures::{Figures, Line};
use crate::ids::{DeviceId, DeviceKind};
use crate::observe::Bytes;
use crate::observe::timed::Activity;
use crate::observe::units::time;

/// How many places with live mappings are listed.
const MOST_LEFTOVERS: usize = 10;

impl Figures {
    fn title(&self) -> String {
        match (&self.tally.name, self.device.kind) {
            (Some(name), DeviceKind::Cuda) => format!("{} ({name})", self.device),
            _ => self.device.to_string(),
        }
    }

    fn table(&self) -> Vec<String> {
        let all: Duration = self.lines.iter().map(|line| line.row.total()).sum();
        let headings = [
            "time", "calls", "total", "mean", "min", "max", "size", "GB/s", "what", "where",
        ];
        let mut table = Table::new(&("{:>}  ".repeat(8) + "{:<}  {:<}"));
        table.add_row(Row::from_cells(headings));
        for line in &self.lines {
            table.add_row(Row::from_cells(line.cells(all)));
        }
        let mut text = Vec::from_iter(table.to_string().lines().map(str::to_owned));
        if self.lines.iter().any(|line| line.is_sampled) {
            text.push("~ estimated from a sample of the calls".to_owned());
        }
        text
    }

    fn summary(&self) -> Vec<String> {
        let spent = &self.tally.overheads;
        let mut text = vec![
            format!(
                "in the runtime: start-up {}, compilation {}, allocation {}, waits {}",
                time(spent.start_up),
                time(spent.compilation),
                time(spent.allocation),
                time(spent.waits)
            ),
            format!("peak device memory: {}", Bytes(self.tally.peak_bytes)),
        ];
        if let (count @ 1.., elapsed) = self.tally.simulated {
            let rate = count as f64 / elapsed.as_secs_f64() / 1e6;
            text.push(format!("simulated: {count} lane-instructions, {rate:.1} million a second; a GPU's times differ"));
        }
        let listed = self.leftovers.iter().take(MOST_LEFTOVERS);
        text.extend(listed.map(|left| format!("still mapped: {left}, from {}", left.place)));
        if let more @ 1.. = self.leftovers.len().saturating_sub(MOST_LEFTOVERS) {
            text.push(format!(
                "still mapped: smaller data from {more} more places"
            ));
        }
        text
    }
}

impl Line {
    fn cells(&self, all: Duration) -> [String; 10] {
        let Self {
            activity,
            place,
            row,
            ..
        } = self;
        let total = row.total();
        let timed = |text: String| {
            if total.is_zero() {
                "-".to_owned()
            } else {
                text
            }
        };
        let size = match activity {
            Activity::Kernel(_) if row.geometry.gangs == 0 => String::new(),
            Activity::Kernel(_) if row.geometry_varies => format!("up to {}", row.geometry),
            Activity::Kernel(_) => row.geometry.to_string(),
            _ => Bytes(row.bytes).to_string(),
        };
        let rate = match activity {
            Activity::Upload | Activity::Download => {
                timed(format!("{:.1}", row.bytes as f64 / total.as_nanos() as f64))
            }
            _ => String::new(),
        };
        [
            timed(format!("{:.1}%", 100.0 * total.div_duration_f64(all))),
            row.calls.to_string(),
            timed(if self.is_sampled { "~" } else { "" }.to_owned() + &time(total)),
            timed(time(row.times.mean().unwrap_or_default())),
            timed(time(row.times.shortest)),
            timed(time(row.times.longest)),
            size,
            rate,
            activity.title().to_owned(),
            place.clone(),
        ]
    }
}

/// Where the work ran, and for the host, why.
fn headline(devices: &[Figures], host_reasons: &[String]) -> String {
    let (host, others): (Vec<_>, Vec<_>) = (devices.iter())
        .filter(|figures| figures.has_work())
        .partition(|figures| figures.device == DeviceId::HOST);
    let mut places: Vec<_> = others.into_iter().map(Figures::title).collect();
    if !host.is_empty() || (places.is_empty() && !host_reasons.is_empty()) {
        places.push(match host_reasons {
            [] => "the host".to_owned(),
            reasons => format!("the host, because {}", reasons.join(", and because ")),
        });
    }
    match places.as_slice() {
        [] => "ran no region and copied no data".to_owned(),
        [only] => format!("ran on {only}"),
        [most @ .., last] => format!("ran on {} and {last}", most.join(", ")),
    }
}

pub fn write(devices: &[Figures], host_reasons: &[String]) -> String {
    let mut text = vec![format!("profile: {}", headline(devices, host_reasons))];
    let is_host = |figures: &Figures| figures.device == DeviceId::HOST;
    let shown: Vec<_> = (devices.iter())
        .filter(|figures| figures.has_work() || !is_host(figures))
        .collect();
    for figures in &shown {
        if shown.len() > 1 {
            text.extend([String::new(), format!("on {}:", figures.title())]);
        }
        if figures.has_work() {
            text.extend(figures.table());
        }
        if !is_host(figures) {
            text.extend(figures.summary());
        }
    }
    // Threads that run the same code on several devices earn the same advice.
    let mut given = Vec::new();
    for advice in devices.iter().flat_map(advise) {
        if !given.contains(&advice) {
            text.push(format!("advice: {}", advice.replace('\n', "\n        ")));
            given.push(advice);
        }
    }
    text.join("\n")
}

/// The lines that follow the report, on what the optimiser left undone.
pub fn remarks(remarks: &BTreeSet<String>) -> String {
    const MOST_SHOWN: usize = 10;
    let rest = remarks.len().saturating_sub(MOST_SHOWN);
    let rest = (rest > 0).then(|| format!("{rest} more, which `acc-rs doctor` lists"));
    let lines = remarks.iter().take(MOST_SHOWN).chain(&rest);
    lines.flat_map(|line| ["\nnot optimised: ", line]).collect()
}
