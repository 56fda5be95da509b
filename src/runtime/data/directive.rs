//! What a directive with no block, or a data routine, asks for.

use crate::ids::QueueId;
use crate::runtime::clause::Clause;
use crate::runtime::waits::Waits;

/// The clauses of a directive that stands alone, or the arguments of a routine.
#[derive(Clone, Copy)]
pub struct Directive<'a> {
    /// Its data clauses.
    pub clauses: &'a [Clause],
    /// Its `async` clause.
    pub queue: QueueId,
    /// Its `wait` clauses.
    pub waits: &'a Waits,
}

impl<'a> Directive<'a> {
    /// A directive with no `wait` clause.
    pub fn new(clauses: &'a [Clause], queue: QueueId) -> Self {
        static NO_WAITS: Waits = Waits::none();
        Self {
            clauses,
            queue,
            waits: &NO_WAITS,
        }
    }
}
