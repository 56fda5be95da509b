//! How much memory a pool may keep from the device's other users.
//!
//! A library that finds the device full cannot ask us to give memory back. So a pool keeps little
//! at first, and more only as the program is seen to ask again for memory that went back.

use super::shelves::Fit;

/// The idle memory that a pool keeps from the start.
const FIRST_LIMIT: usize = 64 << 20;
/// The most that it comes to keep: an eighth of the device's memory, up to this.
const LAST_LIMIT: usize = 2 << 30;

/// One pool's limits.
#[derive(Default)]
pub struct Policy {
    memory: usize,
    first_limit: usize,
    last_limit: usize,
    limit: usize,
    /// What went back to the device to keep within the limit, and has not been asked for again.
    given_back: usize,
}

impl Policy {
    /// The limits for a device of `memory` bytes. One that the user wishes for is fixed.
    pub fn new(wish: Option<usize>, memory: usize) -> Self {
        let first_limit = wish.unwrap_or(FIRST_LIMIT.min(memory / 8));
        Self {
            memory,
            first_limit,
            last_limit: wish.unwrap_or(LAST_LIMIT.min(memory / 8)),
            limit: first_limit,
            given_back: 0,
        }
    }

    /// Whether each block is an allocation of just its size, which goes back at once.
    pub fn is_off(&self) -> bool {
        self.last_limit == 0
    }

    /// The idle memory that may be kept now.
    pub fn idle_limit(&self) -> usize {
        self.limit
    }

    /// The most that the limit can become.
    pub fn most_idle(&self) -> usize {
        self.last_limit
    }

    /// How coarsely sizes are rounded up. Coarse sizes are easier to reuse, but waste too much in a large pool.
    pub fn fit(&self, reserved: usize) -> Fit {
        if reserved < self.memory / 16 {
            Fit::Loose
        } else {
            Fit::Tight
        }
    }

    /// Whether memory has gone back that a higher limit would have kept, and the limit can rise.
    pub fn may_raise_limit(&self) -> bool {
        self.given_back > 0 && self.first_limit < self.last_limit
    }

    /// Notes an allocation of `bytes`, which left the device `free` ones.
    pub fn note_growth(&mut self, bytes: usize, free: usize) {
        let asked_again = bytes.min(self.given_back);
        self.given_back -= asked_again;
        let ceiling = (free / 4).clamp(self.first_limit, self.last_limit);
        self.limit = (self.limit + asked_again).min(ceiling);
    }

    /// Notes that `bytes` went back to keep within the limit.
    pub fn note_given_back(&mut self, bytes: usize) {
        self.given_back += bytes;
        // A program that lets go of this much has ended a phase, and the next may be a library's.
        if self.given_back > self.last_limit {
            self.start_over();
        }
    }

    /// Goes back to the first limit, since the device is full or the program asks.
    pub fn start_over(&mut self) {
        (self.limit, self.given_back) = (self.first_limit, 0);
    }
}
