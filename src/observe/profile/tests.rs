//! The profile, fed with made-up events.

use std::time::Duration;

use super::figures::Figures;
use super::report::write;
use super::tally::Tally;
use crate::address::{DeviceAddr, HostAddr};
use crate::ids::{DeviceId, DeviceKind, Geometry, QueueId};
use crate::observe::timed::TimedCall;
use crate::observe::{Action, Construct, Event, Launch, Record, Transfer};

const GPU: DeviceId = DeviceId {
    kind: DeviceKind::Cuda,
    number: 0,
};

fn launch(gangs: u32) -> Action<'static> {
    Action::Launch(Launch {
        region: HostAddr(gangs as usize),
        kernel: None,
        geometry: Geometry {
            gangs,
            workers: 1,
            vector_length: 32,
        },
    })
}

fn copy(bytes: usize) -> Transfer {
    Transfer {
        host: Some(HostAddr(0x1000)),
        device: DeviceAddr(0x2000),
        bytes,
    }
}

impl Tally {
    /// Counts `action`, and says whether it was timed.
    fn run(&mut self, action: Action<'_>, construct: Option<Construct>, micros: u64) -> bool {
        let record = Record {
            construct,
            ..Record::of(Event {
                device: GPU,
                queue: QueueId::Sync,
                action,
            })
        };
        let call = TimedCall::of(&record).unwrap();
        let weight = self.count(&record, &call, false);
        if weight > 0 {
            self.row(&call)
                .add_time(Duration::from_micros(micros), weight);
        }
        weight > 0
    }

    fn report(self) -> String {
        write(&[Figures::new(GPU, self, Vec::new())], &[])
    }
}

#[test]
fn the_table_adds_up_a_lines_copies_and_keeps_scalars_apart() {
    let mut tally = Tally {
        name: Some("H100".into()),
        ..Tally::default()
    };
    tally.run(Action::Upload(copy(3 << 20)), None, 150);
    tally.run(Action::Upload(copy(1 << 20)), None, 50);
    tally.run(Action::Upload(copy(4)), None, 2);
    tally.run(launch(264), None, 798);
    let expected = "\
profile: ran on GPU 0 (H100)
 time  calls    total     mean      min      max      size  GB/s  what        where
79.8%      1   798 us   798 us   798 us   798 us  264x1x32        kernel      an unknown place
20.0%      2   200 us   100 us  50.0 us   150 us  4.00 MiB  21.0  upload      an unknown place
 0.2%      1  2.00 us  2.00 us  2.00 us  2.00 us       4 B        scalars up  an unknown place
in the runtime: start-up 0.00 us, compilation 0.00 us, allocation 0.00 us, waits 0.00 us
peak device memory: 0 B";
    assert_eq!(tally.report(), expected);
}

#[test]
fn short_launches_are_seldom_timed_and_still_add_up() {
    let mut tally = Tally::default();
    // Sampling at a fixed even gap would see only one of the two lengths.
    let lengths = [2, 8].into_iter().cycle().take(400_000);
    let timed = lengths.filter(|&micros| tally.run(launch(9), None, micros));
    assert!((1000..4000).contains(&timed.count()));
    let total = tally.rows.values().next().unwrap().total().as_secs_f64();
    assert!((1.9..2.1).contains(&total), "{total}");
    assert!(tally.report().contains("~ estimated"));
}

#[test]
fn long_launches_are_all_timed() {
    let mut tally = Tally::default();
    assert!((0..500).all(|_| tally.run(launch(9), None, 1000)));
    assert!(!tally.report().contains('~'));
}

#[test]
fn one_gang_is_mentioned_only_where_it_takes_time() {
    for (micros, is_mentioned) in [(5, false), (500, true)] {
        let mut tally = Tally::default();
        tally.run(launch(264), None, 500);
        tally.run(launch(1), None, micros);
        assert_eq!(tally.report().contains("ran on one gang"), is_mentioned);
    }
}

#[test]
fn clauses_in_a_loop_are_mentioned_and_updates_are_not() {
    for (construct, is_mentioned) in [(Some(Construct::Compute), true), (None, false)] {
        let mut tally = Tally::default();
        for _ in 0..16 {
            tally.run(Action::Upload(copy(1 << 20)), construct, 50);
            tally.run(Action::Download(copy(1 << 20)), construct, 50);
        }
        let advice = "copied 1.00 MiB at 0x1000 in and out 16 times, 32.0 MiB in all";
        assert_eq!(tally.report().contains(advice), is_mentioned);
    }
}

#[test]
fn an_idle_device_does_not_hide_that_the_host_ran() {
    let idle = Figures::new(GPU, Tally::default(), Vec::new());
    let report = write(&[idle], &["it was told to".to_owned()]);
    assert!(report.starts_with("profile: ran on the host, because it was told to\n"));
    assert!(report.contains("advice: GPU 0 was started and never used."));
}
