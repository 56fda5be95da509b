//! The timeline of `ACC_RS_TRACE`, in the Trace Event Format that Perfetto opens.

mod file;
mod path;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, process};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use self::file::ArrayFile;
use super::timed::{Activity, TimedCall};
use super::{Action, Construct, Record, switches, warn};
use crate::config::settings;
use crate::host::thread::thread_number;
use crate::ids::{DeviceId, QueueId};

/// One row of the timeline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Track {
    Thread(u32),
    Queue(DeviceId, QueueId),
    /// Each thread's synchronous work is its own, and may overlap another's.
    Synchronous(DeviceId, u32),
}

impl Track {
    fn name(self) -> String {
        match self {
            Self::Thread(thread) => format!("thread {thread}"),
            Self::Queue(device, queue) => format!("{device}, {queue}"),
            Self::Synchronous(device, thread) => format!("{device}, for thread {thread}"),
        }
    }
}

struct Trace {
    file: ArrayFile,
    path: PathBuf,
    process: u32,
    origin: Instant,
    /// The process is ending, so any event may be its last.
    is_ending: bool,
    /// Each track's id, and when its last piece of device work ended.
    tracks: FxHashMap<Track, (usize, Instant)>,
}

static TRACE: Mutex<Option<Trace>> = Mutex::new(None);

/// Starts the trace at `pattern`, or warns and returns false.
pub fn open(pattern: &Path) -> bool {
    let (rank, process) = (settings().rank, process::id());
    let path = path::expand(pattern, rank, process);
    let file = match ArrayFile::create(&path) {
        Ok(file) => file,
        Err(error) => {
            warn_unwritable(&path, &error);
            return false;
        }
    };
    let origin = Instant::now();
    let mut trace = Trace {
        file,
        path,
        process,
        origin,
        is_ending: false,
        tracks: FxHashMap::default(),
    };
    let program = std::env::args_os().next().unwrap_or_default();
    let name = match rank {
        Some(rank) => format!("{} (rank {rank})", program.display()),
        None => program.display().to_string(),
    };
    trace.add(json!({"ph": "M", "name": "process_name", "args": {"name": name}}));
    *TRACE.lock() = Some(trace);
    true
}

fn warn_unwritable(path: &Path, error: &io::Error) {
    warn(format_args!(
        "cannot write the trace to {path:?} (ACC_RS_TRACE): {error}\nThe program goes on without it."
    ));
}

impl Trace {
    fn add(&mut self, mut event: Value) {
        event["pid"] = self.process.into();
        self.file.push(&event);
    }

    fn track(&mut self, track: Track) -> &mut (usize, Instant) {
        let id = self.tracks.len() + 1;
        if !self.tracks.contains_key(&track) {
            let args = json!({"name": track.name()});
            self.add(json!({"ph": "M", "name": "thread_name", "tid": id, "args": args}));
        }
        self.tracks.entry(track).or_insert((id, self.origin))
    }

    fn add_at(&mut self, track: Track, time: Instant, mut event: Value) {
        event["tid"] = self.track(track).0.into();
        event["ts"] = microseconds(time - self.origin).into();
        self.add(event);
    }

    fn write(&mut self, when: Write) -> io::Result<()> {
        if when == Write::Later && !self.is_ending && !self.file.is_full() {
            Ok(())
        } else if switches::is_forked_child() {
            self.file.discard();
            Ok(())
        } else if self.is_ending {
            self.file.trim()
        } else {
            self.file.flush()
        }
    }
}

/// When an event reaches the file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Write {
    /// It ends a directive or routine, after which the program may never call again.
    Now,
    /// With the one that ends its directive.
    Later,
}

fn microseconds(duration: Duration) -> f64 {
    duration.as_nanos() as f64 / 1000.0
}

/// Makes a change. The first failure to write ends the trace.
fn with_trace(when: Write, change: impl FnOnce(&mut Trace)) {
    let mut slot = TRACE.lock();
    let Some(trace) = slot.as_mut() else { return };
    change(trace);
    if let Err(error) = trace.write(when) {
        warn_unwritable(&trace.path, &error);
        *slot = None;
    }
}

/// Adds what this thread did in the runtime.
pub fn span(record: &Record<'_>, began: Instant, elapsed: Duration) {
    let event = json!({
        "ph": "X",
        "cat": "runtime",
        "name": format!("{} {}", record.title(), record.place),
        "dur": microseconds(elapsed),
        "args": {"device": record.event.device.to_string(), "queue": record.event.queue.to_string()},
    });
    let track = Track::Thread(thread_number());
    let when = match record.event.action {
        Action::Launch(_)
        | Action::EnterData(Construct::Compute)
        | Action::ExitData(Construct::Compute) => Write::Later,
        _ => Write::Now,
    };
    with_trace(when, |trace| trace.add_at(track, began, event));
}

/// Adds what a device did.
pub fn device_work(call: &TimedCall, began: Instant, elapsed: Duration) {
    let event = json!({
        "ph": "X",
        "cat": "device",
        "name": format!("{} {}", call.activity.title(), call.place),
        "dur": microseconds(elapsed),
        "args": match call.activity {
            Activity::Kernel(_) => json!({"geometry": call.geometry.to_string()}),
            _ => json!({"bytes": call.bytes}),
        },
    });
    let track = match call.queue {
        QueueId::Sync => Track::Synchronous(call.device, call.thread),
        queue => Track::Queue(call.device, queue),
    };
    with_trace(Write::Later, |trace| {
        // A queue does one thing at a time, and viewers drop what rounding makes overlap.
        let (_, free_from) = trace.track(track);
        let began = began.max(*free_from);
        *free_from = began + elapsed;
        trace.add_at(track, began, event);
    });
}

/// Marks an error that ends the process.
pub fn error(message: &str) {
    let event = json!({"ph": "i", "s": "p", "name": "error", "args": {"message": message}});
    let now = Instant::now();
    with_trace(Write::Now, |trace| {
        trace.add_at(Track::Thread(thread_number()), now, event);
        trace.is_ending = true;
    });
}

/// Writes out what is held, and from now on each event as it comes.
pub fn finish() {
    with_trace(Write::Now, |trace| trace.is_ending = true);
}
