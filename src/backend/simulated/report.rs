//! Puts the simulator's faults and findings into words.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::path::Path;

use acc_sim::{
    Cause, Data, Fault, Finding, Location, Miss, Origin, Party, Pattern, Race, Thread, Use,
};
use parking_lot::Mutex;

use super::source::Sources;
use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::host::pages;
use crate::observe::{Bytes, Place, counted, readable, variable_name, warn};

/// What an allocation is a copy of.
pub struct Mapped {
    pub host: HostRange,
    pub copy: DeviceAddr,
    pub place: Place,
}

/// A kind of finding, its construct and its lines.
type Spot = (&'static str, Option<Place>, BTreeSet<Option<(String, u32)>>);

static REPORTED: Mutex<BTreeSet<Spot>> = Mutex::new(BTreeSet::new());

/// The reports of one launch.
pub struct Reporter {
    pub sources: Sources,
    /// Whether a gang has several workers, so that a thread is named with its own.
    pub has_workers: bool,
}

fn mapped(data: &Data) -> Option<&Mapped> {
    data.label.as_ref()?.downcast_ref()
}

/// The name that the program's symbols give.
fn symbol(data: &Data) -> Option<String> {
    let name = match &data.origin {
        origin if origin.is_gang_private() => return None,
        // GCC numbers a function's variables, after a sign that PTX allows in a name.
        Origin::Variable(name) | Origin::Shared(name) => readable(name.split('$').next()?),
        Origin::Exposed => variable_name(HostAddr(data.start as usize))?,
        Origin::Allocated | Origin::Heap => variable_name(mapped(data)?.host.start())?,
    };
    Some(name.split('+').next()?.to_owned()).filter(|name| !name.is_empty())
}

/// A sentence on what the data is, and where it came from.
fn provenance(name: &str, data: &Data) -> String {
    let size = Bytes::of(data.bytes);
    match (&data.origin, mapped(data)) {
        (_, Some(Mapped { place, .. })) => format!("{place} mapped {size} of {name}."),
        (Origin::Allocated, None) => format!("It is {size} of device memory."),
        (Origin::Heap, None) => format!("It is {size} from `malloc` in a kernel."),
        (Origin::Exposed, None) => "It is in pinned or managed memory.".to_owned(),
        (Origin::Variable(_), None) => format!("It is a global variable of {size}."),
        (origin, None) if origin.is_gang_private() => {
            "It is private to a gang, whose workers and lanes all share it.".to_owned()
        }
        (Origin::Shared(_), None) => {
            format!("Each gang has one {name}, of {size}, for all its threads.")
        }
    }
}

/// A sentence on which element of the data is meant, where that can be told.
fn element(data: &Data, offset: usize) -> String {
    match data.origin.is_gang_private() {
        true => String::new(),
        false => format!("The element is at byte {offset}. "),
    }
}

impl Reporter {
    fn is_first(&self, kind: &'static str, parties: &[Party]) -> bool {
        let line = |party: &Party| party.location.clone().map(|at| (at.file, at.line));
        let lines = parties.iter().map(line).collect();
        REPORTED.lock().insert((kind, self.sources.region, lines))
    }

    fn thread(&self, Thread { gang, worker, lane }: Thread) -> String {
        match self.has_workers {
            false => format!("gang {gang}, lane {lane}"),
            true => format!("gang {gang}, worker {worker}, lane {lane}"),
        }
    }

    fn region(&self) -> String {
        self.sources.region.map_or("a kernel".to_owned(), |place| {
            format!("the region at {place}")
        })
    }

    /// ` at heat.c:12`, with the text of that line after a colon.
    fn at(&self, location: Option<&Location>) -> String {
        let Some(location) = location else {
            return String::new();
        };
        let file = Path::new(&location.file)
            .file_name()
            .unwrap_or_default()
            .display();
        let quoted = self
            .sources
            .line(location)
            .map(|line| format!(":  {}", line.trim()));
        let text = format!(" at {file}:{}{}", location.line, quoted.unwrap_or_default());
        text.replace(char::is_control, " ")
    }

    fn name<'a>(
        &self,
        data: Option<&Data>,
        accesses: impl IntoIterator<Item = (Option<&'a Location>, Use)>,
    ) -> Option<String> {
        let in_source =
            |(location, usage): (Option<&Location>, _)| self.sources.name(location?, usage);
        data.and_then(symbol)
            .or_else(|| accesses.into_iter().find_map(in_source))
    }

    fn name_for(&self, data: &Data, parties: &[Party]) -> String {
        let mut parties = Vec::from_iter(parties);
        parties.sort_by_key(|party| party.usage == Use::Read);
        let accesses = parties
            .iter()
            .map(|party| (party.location.as_ref(), party.usage));
        self.name(Some(data), accesses)
            .unwrap_or_else(|| unnamed(data))
    }

    /// Prints a finding, unless its place has had one.
    pub fn warn_of(&self, finding: &Finding) {
        let (mut text, parties) = match finding {
            Finding::Race(race) if self.is_first("race", &race.parties) => {
                (self.race(race), &race.parties[..])
            }
            Finding::Unwritten {
                data,
                offset,
                reader,
                ..
            } if self.is_first("unwritten", std::slice::from_ref(reader)) => (
                self.unwritten(data, *offset, reader),
                std::slice::from_ref(reader),
            ),
            _ => return,
        };
        if parties.iter().any(|party| party.location.is_none()) {
            text += "\nBuild with -g to see the lines.";
        }
        warn(text);
    }

    fn access(&self, party: &Party) -> String {
        let (thread, at) = (self.thread(party.thread), self.at(party.location.as_ref()));
        format!("{thread} {} it{at}", party.usage)
    }

    /// Whether a `reduction` clause could name what is written. A complex number has the size of two elements.
    fn is_on_scalar(&self, race: &Race) -> bool {
        let writers = race.parties.iter().filter(|party| party.usage != Use::Read);
        let mut lines = writers.filter_map(|party| party.location.as_ref());
        let in_source = lines.find_map(|location| self.sources.assigns_variable(location));
        in_source.unwrap_or(race.data.bytes == race.bytes)
    }

    fn race(&self, race: &Race) -> String {
        let (name, [first, second]) = (self.name_for(&race.data, &race.parties), &race.parties);
        let between = match (first.thread, second.thread) {
            (a, b) if a.gang != b.gang => "gangs",
            (a, b) if a.worker != b.worker => "workers",
            _ => "lanes",
        };
        let remedy = match race.pattern {
            Pattern::Accumulation if !self.is_on_scalar(race) => {
                "Several iterations update one element. Make the update `atomic`, \
                 or use a scalar with a `reduction` clause and store that after the loop."
            }
            Pattern::Accumulation => {
                "Each iteration updates it. Give the loop a `reduction` clause for it, \
                 or if the loop uses the running value, make the update `atomic`."
            }
            Pattern::ScatteredUpdate => {
                "Several iterations update one element. Make the update `atomic`."
            }
            Pattern::Scratch if race.data.origin.is_gang_private() => {
                "Each iteration sets it and then uses it. Make it `private` on the inner loop."
            }
            Pattern::Scratch => {
                "Each iteration sets it and then uses it. Make it `private` on the loop."
            }
            Pattern::Dependence => {
                "One iteration uses an element that another writes. \
                 Make that loop `seq`, or write the results to a second array."
            }
            Pattern::Overwrite => {
                "Several iterations write it, and any may be last. If it is a temporary, make it `private`. \
                 If the last value matters, make that loop `seq`; if any will do, make the write `atomic`."
            }
            Pattern::PartlyAtomic => {
                "Only one of the two is atomic. Make the other `atomic` too, \
                 or take the value with `atomic capture`."
            }
            Pattern::RedundantGangs => {
                "Every gang runs all of this region. Share its loop out with a `loop` directive, \
                 or make the region `serial`."
            }
        };
        let may_span_loops = first.thread.gang != second.thread.gang
            && race.pattern != Pattern::RedundantGangs
            && match (&first.location, &second.location) {
                (Some(one), Some(other)) => self.sources.may_be_in_two_loops(one, other),
                _ => true,
            };
        let split = match may_span_loops {
            true => {
                "Gangs do not wait for each other between loops. \
                     Unless both accesses are in one gang loop, put them in separate regions. If they are:\n"
            }
            false => "",
        };
        let element = match race.data.bytes > race.bytes {
            true => element(&race.data, race.offset),
            false => String::new(),
        };
        format!(
            "a race between {between} on {name}, in {}\n{}\n{}\n{element}{}\n{split}{remedy}",
            self.region(),
            self.access(first),
            self.access(second),
            provenance(&name, &race.data),
        )
    }

    fn unwritten(&self, data: &Data, offset: usize, reader: &Party) -> String {
        let name = self.name_for(data, std::slice::from_ref(reader));
        let remedy = match mapped(data) {
            Some(_) => {
                "If the host has the values, use `copy` or `copyin` there, or `update device`. \
                 If not, set them on the device first."
            }
            None => "Set it before it is read.",
        };
        format!(
            "a read of {name} that nothing has written, in {}\n{}\n{}{}\n{remedy}",
            self.region(),
            self.access(reader),
            element(data, offset),
            provenance(&name, data),
        )
    }

    /// What follows "a kernel failed: ".
    pub fn describe(&self, fault: &Fault) -> String {
        let location = fault.location.as_ref();
        let (is_reducing, calls) = match fault.calls.split_last() {
            Some((innermost, callers)) if acc_ptx::is_combiner(innermost) => (true, callers),
            _ => (false, &fault.calls[..]),
        };
        let (what, detail) = match &fault.cause {
            Cause::Access { miss: Miss::Foreign, .. } if is_reducing => (
                "updates the variable of a reduction through a host pointer".to_owned(),
                "GCC does that where the variable is a C++ reference. \
                 Reduce into a local variable and assign that afterwards, or build with `acc-rs c++`."
                    .to_owned(),
            ),
            &Cause::Access { usage, address, bytes, ref miss } => self.miss(location, usage, address, bytes, miss),
            Cause::Deadlock => (
                "waits at a barrier that can never be passed".to_owned(),
                "Other threads of its gang have ended, or wait at another barrier. \
                 Look for a `worker` or `vector` routine that only some of them call."
                    .to_owned(),
            ),
            Cause::Trap => ("stops".to_owned(), "That is how `abort`, `stop` and a failed assertion end.".to_owned()),
            Cause::StackOverflow => (
                "overflows its stack".to_owned(),
                "A GPU gives a thread 512 KiB at most. Look for a large private array, or endless recursion.".to_owned(),
            ),
            Cause::NotAFunction(address) => (
                format!("calls {address:#x}, which is no function of the device's"),
                "A pointer to a function, or to a virtual table, that the host made is of no use there.".to_owned(),
            ),
            Cause::BadFree(address) => (
                format!("frees {address:#x}"),
                "`malloc` on the device did not give that address, or it is free already.".to_owned(),
            ),
            Cause::Undefined(name) => (format!("calls {name}"), "The program's GPU code does not define it.".to_owned()),
            Cause::Unknown(what) => ("reaches code that the simulator cannot run".to_owned(), format!("In its PTX, {what}.")),
        };
        let mut text = format!(
            "{} {what}{}\n{detail}",
            self.thread(fault.thread),
            self.at(location)
        );
        if let [_, routines @ ..] = calls
            && !routines.is_empty()
        {
            let innermost =
                Vec::from_iter(routines.iter().rev().take(8).map(|name| readable(name)));
            let _ = write!(text, "\nIt is in {}.", innermost.join(", called from "));
        }
        if location.is_none() {
            text += "\nBuild with -g to see the line.";
        }
        text
    }

    fn miss(
        &self,
        location: Option<&Location>,
        usage: Use,
        address: u64,
        bytes: u32,
        miss: &Miss,
    ) -> (String, String) {
        let name = |data: Option<&Data>| self.name(data, [(location, usage)]);
        let of = |name: Option<String>| name.map_or(String::new(), |name| format!(" {name}"));
        let host = HostAddr(address as usize);
        match miss {
            Miss::Outside(data) => {
                let name = name(Some(data)).unwrap_or_else(|| unnamed(data));
                let start = mapped(data).map_or(data.start, |mapped| mapped.copy.0 as u64);
                let offset = address.wrapping_sub(start).cast_signed();
                let (size, provenance) = (counted(bytes.into(), "byte"), provenance(&name, data));
                (
                    format!("{usage} {name} out of bounds"),
                    format!("The access is to {size} at offset {offset}. {provenance}\nCheck the index, and the length that was mapped."),
                )
            }
            Miss::Released(data) => {
                let name = name(Some(data)).unwrap_or_else(|| unnamed(data));
                let provenance = provenance(&name, data);
                (
                    format!("{usage} {name} after its release"),
                    format!("{provenance}\nKeep it on the device for as long as a pointer to it is used."),
                )
            }
            Miss::Foreign if pages::are_mapped(host, 1) => {
                let symbol = variable_name(host).and_then(|name| Some(name.split('+').next()?.to_owned()));
                (
                    format!("{usage}{} through a host pointer", of(symbol.or_else(|| name(None)))),
                    format!(
                        "The address is {host}. Name the data in a clause, in C with its length: copy(p[0:n]). \
                         A pointer inside a structure needs a clause of its own.\n\
                         `acc-rs cc`, `c++` and `fc` map much of this unasked."
                    ),
                )
            }
            Miss::Foreign => (
                format!("{usage}{} through a wild pointer", of(name(None))),
                format!("The address {host} is neither this device's nor the host's. It may be unset, or another device's."),
            ),
            Miss::Null => (
                format!("{usage}{} through a null pointer", of(name(None))),
                "Look for an array that is not allocated or not mapped, or a `malloc` that found ACC_RS_HEAPSIZE too small.".to_owned(),
            ),
            Miss::OutsideStack => (
                format!("{usage}{} outside its stack", of(name(None))),
                "Check the index of a private or local array.".to_owned(),
            ),
            Miss::Misaligned => (
                format!("{usage}{} at a misaligned address", of(name(None))),
                format!("A GPU needs an access to be aligned to its size, and {host} is not."),
            ),
            Miss::AtomicOnStack => (
                format!("{usage}{} on its own stack", of(name(None))),
                "A GPU has no atomic operations there. The variable of an `atomic` or a `reduction` must not be private."
                    .to_owned(),
            ),
        }
    }
}

fn unnamed(data: &Data) -> String {
    match mapped(data) {
        Some(mapped) => format!("the data at {}", mapped.host.start()),
        None if data.origin.is_gang_private() => "a private variable".to_owned(),
        None => format!("the data at {:#x}", data.start),
    }
}
