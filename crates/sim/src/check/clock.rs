//! Which of a gang's earlier accesses are ordered before a thread's next one.

use crate::lanes::{WARP, each};
use crate::memory::Time;

/// When the threads of a gang last met.
#[derive(Default)]
pub struct Clock {
    now: Time,
    /// By warp, when its own lanes met.
    lanes_met: [Time; WARP],
    /// By warp, for each of the last sets of warps that it met at a barrier, the set and the time.
    /// GCC's warps have two: their worker and their gang.
    warps_met: [[(u32, Time); 2]; WARP],
    lock_holder: Option<u32>,
}

impl Clock {
    /// The time of an access that is made now. If the clock has run out, all later ones count as ordered.
    pub fn now(&self) -> Time {
        self.now.min(Time::MAX - 1)
    }

    /// All lanes of a warp have met.
    pub fn meet(&mut self, warp: u32) {
        self.now = self.now.saturating_add(1);
        self.lanes_met[warp as usize] = self.now;
    }

    /// These warps, a bit for each, have met at a barrier.
    pub fn pass_barrier(&mut self, warps: u32) {
        self.now = self.now.saturating_add(1);
        for warp in each(warps) {
            self.lanes_met[warp] = self.now;
            let [wide, narrow] = &mut self.warps_met[warp];
            let is_wide = warps.count_ones() >= wide.0.count_ones();
            *(if is_wide { wide } else { narrow }) = (warps, self.now);
        }
    }

    /// Whether what thread `earlier` did at `time` is ordered before what thread `later` does now.
    #[inline(always)]
    pub fn orders(&self, earlier: u32, time: Time, later: u32) -> bool {
        let (from, to) = (earlier as usize / WARP % WARP, later as usize / WARP % WARP);
        if from == to {
            return earlier == later || self.lanes_met[to] > time;
        }
        let mut meetings = self.warps_met[to].iter();
        meetings.any(|&(warps, met)| warps >> from & 1 != 0 && met > time)
    }

    pub fn set_lock_holder(&mut self, thread: Option<u32>) {
        self.lock_holder = thread;
    }

    pub fn is_lock_held(&self) -> bool {
        self.lock_holder.is_some()
    }

    /// Whether a thread holds GCC's lock, under which plain accesses are as good as atomic.
    #[inline(always)]
    pub fn holds_lock(&self, thread: u32) -> bool {
        self.lock_holder == Some(thread)
    }
}
