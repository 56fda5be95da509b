//! The data clauses of a directive or routine, in the specification's terms.

use smallvec::SmallVec;

use crate::address::{HostAddr, HostRange};

/// A list with one entry a clause, which for ordinary constructs stays off the heap.
pub type PerClause<T> = SmallVec<[T; 96]>;

/// One item of a construct. A compute construct's region gets one address for each.
#[derive(Clone, Copy, Debug)]
pub enum Clause {
    /// Data to make present, or to release.
    Data(Data),
    /// The next clauses are members of one structure, and keep their distances on the device.
    Structure {
        /// Where the structure starts.
        base: HostAddr,
        /// How many clauses belong to it.
        members: usize,
        /// The structure's alignment.
        alignment: usize,
    },
    /// The pointer through which a region reaches an array. It is mapped if need be, and attached.
    Pointer(Pointer),
    /// `attach`: a pointer inside data that is present.
    Attach(Pointer),
    /// The Fortran descriptor around a pointer that is attached next. It holds nothing present.
    Descriptor(HostRange),
    /// `detach`.
    Detach {
        /// Where the pointer is stored.
        slot: HostRange,
        /// Whether its counter is set to zero, rather than lowered.
        finalize: bool,
    },
    /// `firstprivate`: a copy that only the region sees.
    Private {
        /// The value.
        host: HostRange,
        /// Its alignment.
        alignment: usize,
    },
    /// An address with no extent: the device's where it is present, and otherwise as it is.
    Address(HostAddr),
    /// A word that is passed as it is.
    Value(usize),
}

/// A non-empty piece of the program's data, and what happens to it.
#[derive(Clone, Copy, Debug)]
pub struct Data {
    /// The bytes.
    pub host: HostRange,
    /// The alignment that its copy needs.
    pub alignment: usize,
    /// What to do when it is not present.
    pub if_absent: IfAbsent,
    /// Whether it is uploaded as it becomes present.
    pub copy_in: bool,
    /// Whether it is downloaded as it stops being present.
    pub copy_out: bool,
    /// Whether a release sets the dynamic count to zero, rather than lowers it.
    pub finalize: bool,
    /// Whether it is a Fortran array's descriptor, which goes with the pointer inside it.
    pub is_descriptor: bool,
}

/// Which way data is copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// An upload.
    ToDevice,
    /// A download.
    ToHost,
}

/// What a clause does about data that is not present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfAbsent {
    /// `copy`, `copyin`, `copyout` and `create`.
    Create,
    /// `present`, and `update`.
    Fail,
    /// `no_create`, and `if_present`.
    Skip,
}

/// A pointer of the program's.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    /// Where it is stored.
    pub slot: HostRange,
    /// How far past its value the mapped section starts.
    pub bias: usize,
}

impl Data {
    /// `create`, or on the way out `delete`.
    pub fn create(host: HostRange) -> Self {
        Self {
            host,
            alignment: 1,
            if_absent: IfAbsent::Create,
            copy_in: false,
            copy_out: false,
            finalize: false,
            is_descriptor: false,
        }
    }

    /// `copyin`.
    pub fn copy_in(host: HostRange) -> Self {
        Self {
            copy_in: true,
            ..Self::create(host)
        }
    }

    /// `copyout`.
    pub fn copy_out(host: HostRange) -> Self {
        Self {
            copy_out: true,
            ..Self::create(host)
        }
    }

    /// Which way an update copies it.
    pub fn direction(self) -> Direction {
        if self.copy_in {
            Direction::ToDevice
        } else {
            Direction::ToHost
        }
    }

    /// The same, with `finalize`.
    pub fn finalized(self) -> Self {
        Self {
            finalize: true,
            ..self
        }
    }

    /// The same, for data that must be present already.
    pub fn required(self) -> Self {
        Self {
            if_absent: IfAbsent::Fail,
            ..self
        }
    }
}

impl From<Data> for Clause {
    /// Data of no size has nothing to map, so only its address is left.
    fn from(data: Data) -> Self {
        if data.host.is_empty() {
            Self::Address(data.host.start())
        } else {
            Self::Data(data)
        }
    }
}

impl Clause {
    /// The bytes whose mapping the clause may use or change.
    pub(super) fn host(&self) -> Option<HostRange> {
        match *self {
            Self::Data(Data { host, .. }) | Self::Descriptor(host) => Some(host),
            Self::Pointer(Pointer { slot, .. })
            | Self::Attach(Pointer { slot, .. })
            | Self::Detach { slot, .. } => Some(slot),
            Self::Address(address) => Some(HostRange::empty(address)),
            Self::Structure { .. } | Self::Private { .. } | Self::Value(_) => None,
        }
    }
}
