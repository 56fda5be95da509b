//! What the checker reports.

use crate::fault::{Thread, Use};
use crate::memory::Data;
use crate::site::Location;

/// One side of a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Party {
    /// Who.
    pub thread: Thread,
    /// What it does.
    pub usage: Use,
    /// Where, if the code was built with `-g`.
    pub location: Option<Location>,
}

/// What the threads of a race seem to be doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Each reads the same one element and writes it back.
    Accumulation,
    /// Each reads an element and writes it back, and they share several such.
    ScatteredUpdate,
    /// Each writes an element before it reads it.
    Scratch,
    /// One reads an element that another, and no third, writes.
    Dependence,
    /// They write different values to an element, and none reads it.
    Overwrite,
    /// Some use an element atomically, and some do not.
    PartlyAtomic,
    /// Gangs collide in a kernel that shares no loop among them.
    RedundantGangs,
}

/// Two accesses to one element, of which one is a write, that nothing puts in order.
#[derive(Clone, Debug)]
pub struct Race {
    /// What they access.
    pub data: Data,
    /// Where in it.
    pub offset: usize,
    /// The size of the second access.
    pub bytes: usize,
    /// The two, in the order in which they happened to run.
    pub parties: [Party; 2],
    /// What all the races on this data in the launch suggest.
    pub pattern: Pattern,
}

/// A mistake that does not stop a kernel. A launch has one of each kind at most for each piece of data.
#[derive(Clone, Debug)]
pub enum Finding {
    /// A race.
    Race(Race),
    /// A read of bytes that nothing has written.
    Unwritten {
        /// What is read.
        data: Data,
        /// Where in it.
        offset: usize,
        /// The size of the read.
        bytes: usize,
        /// Who reads it.
        reader: Party,
    },
}
