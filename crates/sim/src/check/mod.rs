//! Finds races, and reads of bytes that nothing wrote.
//!
//! Threads of different gangs are never ordered, and those of one gang only by its barriers and by
//! the meetings of a warp's lanes. A store that changes nothing races with nothing.

mod clock;
mod finding;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

pub use clock::Clock;
pub use finding::{Finding, Party, Pattern, Race};

use crate::fault::Use;
use crate::launch::{Launch, Settings};
use crate::memory::{Data, Mark, Role, Shadow};
use crate::program::Program;
use crate::routine::Routine;
use crate::site::Site;

/// One lane's access.
#[derive(Clone, Copy)]
pub struct Visit {
    pub gang: u32,
    pub thread: u32,
    pub site: Site,
    pub usage: Use,
    pub is_atomic: bool,
    /// Whether it leaves the value as it was.
    pub is_silent: bool,
    /// Whether it may only be moving bytes, as a library's `memcpy` or a store to a bit field does.
    pub may_be_unwritten: bool,
    pub offset: usize,
    pub bytes: usize,
}

/// The first race on a piece of data, and what the later ones add.
struct Evidence {
    data: Data,
    earlier: (Mark, Use),
    later: Visit,
    is_partly_atomic: bool,
    /// Whether both threads began by writing. Had the second read first, that would have been the race.
    starts_with_writes: bool,
    has_two_writers: bool,
    is_read: bool,
    is_scattered: bool,
}

/// The checker of one launch.
pub struct Checker {
    /// What marks call gang 0.
    first_gang: u32,
    /// By the address of the data.
    races: BTreeMap<u64, Evidence>,
    unwritten: BTreeMap<u64, (Data, Visit)>,
    is_under_atomic: FxHashMap<Site, bool>,
}

impl Checker {
    pub fn new(first_gang: u32) -> Self {
        Self {
            first_gang,
            races: BTreeMap::new(),
            unwritten: BTreeMap::new(),
            is_under_atomic: FxHashMap::default(),
        }
    }

    #[inline(always)]
    pub fn observe(
        &mut self,
        program: &Program,
        settings: &Settings<'_>,
        clock: &Clock,
        shadow: &mut Shadow,
        data: &Data,
        visit: &Visit,
    ) {
        let &Visit {
            thread,
            usage,
            offset,
            bytes,
            ..
        } = visit;
        if usage != Use::Write && shadow.is_unwritten(offset, bytes) && !visit.may_be_unwritten {
            self.note_unwritten(data, visit);
        }
        if usage != Use::Read {
            shadow.set_written(offset..offset + bytes, true);
        }
        let (first_gang, gang) = (self.first_gang, self.first_gang + visit.gang);
        let mark = Mark::new(gang, thread, clock.now(), visit.site, visit.is_atomic);
        let is_unordered = |earlier: Mark| {
            earlier.gang >= first_gang
                && (earlier.gang != gang || !clock.orders(earlier.thread(), earlier.time, thread))
        };
        let (page, elements) = shadow.elements(offset, bytes);
        for element in elements {
            let write = page.mark(Role::Write, element);
            let mut note = |earlier: Mark, usage| {
                if !(earlier.is_atomic() && visit.is_atomic) {
                    self.note_race(program, settings, data, (earlier, usage), visit);
                }
            };
            let follows_a_rival = is_unordered(write);
            if usage == Use::Read {
                if follows_a_rival && !write.is_agreed() {
                    note(write, Use::Write);
                }
                let role = match is_unordered(page.mark(Role::FirstRead, element)) {
                    true => Role::SecondRead,
                    false => Role::FirstRead,
                };
                page.set_mark(role, element, mark.reading(write));
            } else if visit.is_silent {
                let is_agreed = follows_a_rival && !visit.is_atomic;
                page.set_mark(
                    Role::Write,
                    element,
                    if is_agreed { mark.agreed() } else { mark },
                );
                if follows_a_rival && !self.races.is_empty() {
                    self.note_second_writer(data);
                }
            } else {
                let reads = [Role::FirstRead, Role::SecondRead].map(|it| page.mark(it, element));
                if let Some(read) = reads.into_iter().find(|&read| is_unordered(read)) {
                    note(read, Use::Read);
                }
                if follows_a_rival {
                    note(write, Use::Write);
                }
                page.set_mark(Role::Write, element, mark);
            }
        }
    }

    #[cold]
    fn note_unwritten(&mut self, data: &Data, visit: &Visit) {
        self.unwritten
            .entry(data.start)
            .or_insert_with(|| (data.clone(), *visit));
    }

    fn note_second_writer(&mut self, data: &Data) {
        if let Some(evidence) = self.races.get_mut(&data.start) {
            evidence.has_two_writers = true;
        }
    }

    #[inline(never)]
    fn note_race(
        &mut self,
        program: &Program,
        settings: &Settings<'_>,
        data: &Data,
        earlier: (Mark, Use),
        later: &Visit,
    ) {
        let mut is_under_atomic = |site| {
            let ask = || {
                program
                    .location(site)
                    .is_some_and(|place| (settings.is_atomic)(&place))
            };
            *self.is_under_atomic.entry(site).or_insert_with(ask)
        };
        let is_first_atomic = earlier.0.is_atomic() || is_under_atomic(earlier.0.site());
        let is_second_atomic = later.is_atomic || is_under_atomic(later.site);
        if is_first_atomic && is_second_atomic {
            return;
        }
        let rival = Mark::new(
            self.first_gang + later.gang,
            later.thread,
            0,
            later.site,
            false,
        );
        let evidence = self.races.entry(data.start).or_insert_with(|| Evidence {
            data: data.clone(),
            earlier,
            later: *later,
            is_partly_atomic: is_first_atomic || is_second_atomic,
            starts_with_writes: later.usage != Use::Read
                && (earlier.1 != Use::Read || earlier.0.is_fed_closer_than(rival)),
            has_two_writers: false,
            is_read: false,
            is_scattered: false,
        });
        let has_reader = earlier.1 == Use::Read || later.usage == Use::Read;
        evidence.is_read |= has_reader;
        evidence.has_two_writers |= !has_reader;
        // The halves of a complex number are one element.
        evidence.is_scattered |= later.offset != evidence.later.offset && data.bytes > 16;
    }

    pub fn findings(
        self,
        program: &Program,
        launch: &Launch<'_>,
        kernel: &Routine,
    ) -> Vec<Finding> {
        let party = |gang, thread, usage, site| Party {
            thread: launch.thread(gang, thread),
            usage,
            location: program.location(site),
        };
        let party_of = |visit: Visit| party(visit.gang, visit.thread, visit.usage, visit.site);
        let races = self.races.into_values().map(|evidence| {
            let ((mark, usage), later) = (evidence.earlier, evidence.later);
            let gang = mark.gang - self.first_gang;
            let is_redundant = gang != later.gang && !kernel.tells_gangs_apart;
            Finding::Race(Race {
                pattern: if is_redundant {
                    Pattern::RedundantGangs
                } else {
                    evidence.pattern()
                },
                data: evidence.data,
                offset: later.offset,
                bytes: later.bytes,
                parties: [
                    party(gang, mark.thread(), usage, mark.site()),
                    party_of(later),
                ],
            })
        });
        let unwritten = self
            .unwritten
            .into_values()
            .map(|(data, visit)| Finding::Unwritten {
                data,
                offset: visit.offset,
                bytes: visit.bytes,
                reader: party_of(visit),
            });
        races.chain(unwritten).collect()
    }
}

impl Evidence {
    fn pattern(&self) -> Pattern {
        let starts_with_writes = self.starts_with_writes;
        match self {
            Self {
                is_partly_atomic: true,
                ..
            } => Pattern::PartlyAtomic,
            Self { is_read: true, .. } if starts_with_writes => Pattern::Scratch,
            _ if starts_with_writes => Pattern::Overwrite,
            Self {
                has_two_writers: false,
                ..
            } => Pattern::Dependence,
            Self {
                is_scattered: true, ..
            } => Pattern::ScatteredUpdate,
            _ => Pattern::Accumulation,
        }
    }
}
