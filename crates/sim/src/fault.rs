//! What stops a kernel, and where.

use std::fmt;

use crate::memory::Miss;
use crate::site::Location;

/// One thread of a launch, in OpenACC's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    /// Its gang.
    pub gang: u32,
    /// Its worker in that gang.
    pub worker: u32,
    /// Its lane in that worker.
    pub lane: u32,
}

impl fmt::Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { gang, worker, lane } = self;
        write!(f, "gang {gang}, worker {worker}, lane {lane}")
    }
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// A load.
    Read,
    /// A store.
    Write,
    /// An atomic operation.
    Update,
}

impl fmt::Display for Use {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::Update => "atomically updates",
        })
    }
}

/// Why a kernel stopped.
#[derive(Clone, Debug)]
pub enum Cause {
    /// An access that no memory serves.
    Access {
        /// What it does.
        usage: Use,
        /// Its generic address.
        address: u64,
        /// Its size.
        bytes: u32,
        /// What is wrong with the address.
        miss: Miss,
    },
    /// Threads wait at a barrier for others that will never come.
    Deadlock,
    /// `trap`, which is how `abort`, `stop` and a failed assertion end.
    Trap,
    /// A thread's calls and automatic arrays need more than a GPU gives it.
    StackOverflow,
    /// A call to an address that is no function's.
    NotAFunction(u64),
    /// `free` of an address that `malloc` did not give, or that is free already.
    BadFree(u64),
    /// A call of a function that no object defines.
    Undefined(String),
    /// Code that the simulator does not know, and what it is.
    Unknown(String),
}

/// The end of a kernel that failed.
#[derive(Clone, Debug)]
pub struct Fault {
    /// Why.
    pub cause: Cause,
    /// The thread that failed.
    pub thread: Thread,
    /// The innermost line of the program's own code, if it was built with `-g`.
    pub location: Option<Location>,
    /// The functions that the thread was in, from the kernel inwards.
    pub calls: Vec<String>,
}
