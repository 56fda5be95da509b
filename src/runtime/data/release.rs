//! What a construct lets go of as it ends.

use smallvec::SmallVec;

use crate::address::HostRange;
use crate::runtime::clause::{Clause, Data};
use crate::runtime::table::StorageKey;

/// One thing to let go of.
#[derive(Clone, Copy)]
pub enum Release {
    /// A hold on data.
    Data(Data),
    /// An attachment.
    Detach {
        /// Where the host's pointer is.
        slot: HostRange,
        /// Whether its counter is set to zero, rather than lowered.
        finalize: bool,
        /// Whether the compiler added the clause, to reach an array.
        is_implicit: bool,
    },
    /// A hold on the block that has a region's arguments.
    Storage(StorageKey),
}

/// What a construct lets go of. A pointer takes two entries.
pub type Releases = SmallVec<[Release; 160]>;

impl Release {
    /// The host memory that it concerns.
    pub fn host(&self) -> Option<HostRange> {
        match *self {
            Self::Data(Data { host, .. }) | Self::Detach { slot: host, .. } => Some(host),
            Self::Storage(_) => None,
        }
    }
}

/// Lists what the clauses of `exit data` let go of.
pub fn list_releases(clauses: &[Clause], releases: &mut Releases) {
    let mut finalize = false;
    releases.extend(clauses.iter().filter_map(|clause| match *clause {
        Clause::Data(data) => {
            finalize |= data.finalize;
            Some(Release::Data(data))
        }
        Clause::Pointer(pointer) => Some(Release::Detach {
            slot: pointer.slot,
            finalize,
            is_implicit: true,
        }),
        Clause::Attach(pointer) => Some(Release::Detach {
            slot: pointer.slot,
            finalize,
            is_implicit: false,
        }),
        Clause::Detach { slot, finalize } => Some(Release::Detach {
            slot,
            finalize,
            is_implicit: false,
        }),
        _ => None,
    }));
    // GCC puts `finalize` on the data alone, and the descriptor of an array that is gone must go too.
    for release in releases {
        if let Release::Data(data) = release {
            data.finalize |= finalize && data.is_descriptor;
        }
    }
}
