//! Times launches and copies with pairs of CUDA events, for the profile and the trace.
//!
//! Nothing here waits for the GPU while the program works, or touches a stream after the work has
//! been queued. Nothing here fails either: work that cannot be timed is left untimed.

use std::collections::VecDeque;
use std::sync::{Once, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use cudarc::driver::sys::CUstream;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::context::Context;
use super::driver::Driver;
use super::event::CudaEvent;
use super::process::refuse_after_fork;
use crate::error::Result;
use crate::host::float;
use crate::observe::timed::TimedCall;
use crate::observe::timing;

/// The most timings that a GPU has under way. The driver's own queues are shorter.
const MOST_LAPS: usize = 16 << 10;
/// Times come as `float`s, which keep a tenth of a microsecond over about this long.
const LONGEST_REFERENCE: Duration = Duration::from_secs(1);
/// How long the process's exit waits for work that is still running.
const PATIENCE: Duration = Duration::from_secs(1);

/// The stopwatches whose timings are collected at exit, each with its GPU's context.
static IN_USE: Mutex<Vec<(&Stopwatch, &Context)>> = Mutex::new(Vec::new());

/// One GPU's timings.
#[derive(Default)]
pub struct Stopwatch {
    laps: Mutex<Laps>,
    is_listed: OnceLock<()>,
}

/// One piece of work between two events.
struct Lap {
    call: TimedCall,
    queued: Instant,
    start: CudaEvent,
    end: CudaEvent,
}

#[derive(Default)]
struct Laps {
    /// By stream, in the order in which they will end.
    running: FxHashMap<usize, VecDeque<Lap>>,
    count: usize,
    spare: Vec<CudaEvent>,
    /// An event that has been reached, and when that was by the host's clock.
    reference: Option<(CudaEvent, Instant)>,
}

impl Stopwatch {
    /// Queues `work` on `stream`, and times it if that is wanted. The context must be current.
    #[inline]
    pub fn timed<T>(
        &'static self,
        context: &'static Context,
        stream: CUstream,
        work: impl FnOnce() -> T,
    ) -> T {
        let lap = timing::take_request().and_then(|call| self.start_lap(context, stream, call));
        let value = work();
        if let Some(lap) = lap {
            self.end_lap(context, stream, lap);
        }
        value
    }

    #[cold]
    fn start_lap(
        &'static self,
        context: &'static Context,
        stream: CUstream,
        call: TimedCall,
    ) -> Option<Lap> {
        self.is_listed
            .get_or_init(|| collect_at_exit(self, context));
        let (start, end) = self.laps.lock().two_events(context.driver).ok()??;
        let queued = Instant::now();
        start.record(context.driver, stream).ok()?;
        Some(Lap {
            call,
            queued,
            start,
            end,
        })
    }

    /// Earlier laps are collected here, while the GPU has this one's work to do.
    #[cold]
    fn end_lap(&self, context: &Context, stream: CUstream, lap: Lap) {
        if lap.end.record(context.driver, stream).is_ok() {
            let mut laps = self.laps.lock();
            let _ = laps.collect(context.driver, stream as usize);
            laps.running
                .entry(stream as usize)
                .or_default()
                .push_back(lap);
            laps.count += 1;
        }
    }

    /// Reports what is left and destroys the events, or only forgets them if the context is gone.
    pub fn clear(&self, driver: Option<&Driver>) {
        let mut laps = std::mem::take(&mut *self.laps.lock());
        if let Some(driver) = driver {
            let _ = laps
                .collect_patiently(driver)
                .and_then(|()| laps.destroy(driver));
        }
    }
}

impl Laps {
    /// Events for a lap, or `None` if too many laps are running.
    fn two_events(&mut self, driver: &Driver) -> Result<Option<(CudaEvent, CudaEvent)>> {
        if self.count >= MOST_LAPS {
            self.collect_all(driver)?;
        }
        if self.count >= MOST_LAPS {
            return Ok(None);
        }
        let mut event = || {
            self.spare
                .pop()
                .map_or_else(|| CudaEvent::create_timed(driver), Ok)
        };
        Ok(Some((event()?, event()?)))
    }

    /// Reports the laps of `stream` that have ended.
    fn collect(&mut self, driver: &Driver, stream: usize) -> Result {
        while let Some(laps) = self.running.get_mut(&stream)
            && let Some(first) = laps.front()
            && first.end.is_reached(driver)?
            && let Some(lap) = laps.pop_front()
        {
            self.count -= 1;
            float::with_defaults(|| self.report(driver, &lap))?;
        }
        Ok(())
    }

    fn collect_all(&mut self, driver: &Driver) -> Result {
        self.running.retain(|_, laps| !laps.is_empty());
        let streams: Vec<_> = self.running.keys().copied().collect();
        streams
            .into_iter()
            .try_for_each(|stream| self.collect(driver, stream))
    }

    fn collect_patiently(&mut self, driver: &Driver) -> Result {
        let deadline = Instant::now() + PATIENCE;
        while self.count > 0 && Instant::now() < deadline {
            self.collect_all(driver)?;
            thread::yield_now();
        }
        Ok(())
    }

    /// Reports a lap's time, and its start on the host's clock. The offset between the two clocks is
    /// corrected whenever work would seem to have begun before it was queued, or to end in the future.
    fn report(&mut self, driver: &Driver, lap: &Lap) -> Result {
        let elapsed = Duration::from_secs_f64(lap.end.seconds_since(driver, lap.start)?.max(0.0));
        let (reference, reference_time) = self.reference.unwrap_or((lap.start, lap.queued));
        let offset = lap.start.seconds_since(driver, reference)?;
        let guess = shifted(reference_time, offset);
        let began = guess.min(Instant::now() - elapsed).max(lap.queued);
        timing::report(&lap.call, began, elapsed);

        self.spare.push(lap.end);
        if self.reference.is_some() && offset < LONGEST_REFERENCE.as_secs_f64() {
            self.reference = Some((reference, shifted(began, -offset)));
            self.spare.push(lap.start);
        } else if let Some((old, _)) = self.reference.replace((lap.start, began)) {
            self.spare.push(old);
        }
        Ok(())
    }

    fn destroy(self, driver: &Driver) -> Result {
        let running = self.running.into_values().flatten();
        running
            .flat_map(|lap| [lap.start, lap.end])
            .chain(self.spare)
            .chain(self.reference.map(|(event, _)| event))
            .try_for_each(|event| event.destroy(driver))
    }
}

fn shifted(time: Instant, seconds: f64) -> Instant {
    let shift = Duration::from_secs_f64(seconds.abs());
    if seconds < 0.0 {
        time - shift
    } else {
        time + shift
    }
}

/// The handler is registered after the driver's own, and so runs while the driver still lives.
fn collect_at_exit(stopwatch: &'static Stopwatch, context: &'static Context) {
    extern "C" fn collect() {
        if refuse_after_fork().is_err() {
            return;
        }
        for (stopwatch, context) in IN_USE.lock().iter() {
            if let Ok(_entered) = context.enter() {
                let _ = stopwatch.laps.lock().collect_patiently(context.driver);
            }
        }
    }
    static REGISTERED: Once = Once::new();
    // SAFETY: the handler takes no arguments, and the library is never unloaded.
    REGISTERED.call_once(|| _ = unsafe { libc::atexit(collect) });
    IN_USE.lock().push((stopwatch, context));
}
