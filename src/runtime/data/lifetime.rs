//! How long a construct holds its data, and by which of a mapping's two counts.

use crate::observe::Construct;
use crate::runtime::clause::Data;
use crate::runtime::table::{Mapping, Role};

/// How long a construct holds its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// For one launch, by the structured count.
    Compute,
    /// For a data construct, by the structured count.
    Region,
    /// From a `declare` directive to the end of its scope, by the structured count.
    Scope,
    /// From `enter data` to `exit data`, by the dynamic count.
    Dynamic,
    /// The same in OpenMP, where a directive counts once in a mapping, however many items it has there.
    Target,
}

impl Lifetime {
    pub(super) fn is_dynamic(self) -> bool {
        matches!(self, Self::Dynamic | Self::Target)
    }

    pub(super) fn count(self, mapping: &mut Mapping) -> &mut u32 {
        if self.is_dynamic() {
            &mut mapping.dynamic
        } else {
            &mut mapping.structured
        }
    }

    /// Whether `data` counts in `mapping`. A component that enters or leaves does not hold its
    /// parent, although GCC names the descriptor that is part of that.
    pub(super) fn holds(self, data: Data, mapping: &Mapping) -> bool {
        self != Self::Dynamic || !data.is_descriptor || mapping.role != Role::Data
    }

    /// Whether the runtime remembers what to release, rather than being told by later clauses.
    pub(super) fn is_remembered(self) -> bool {
        matches!(self, Self::Compute | Self::Region)
    }

    pub(super) fn construct(self, dynamic: Construct) -> Construct {
        if self == Self::Scope {
            Construct::Declare
        } else {
            dynamic
        }
    }
}
