//! What a clause of rewritten source does, and when.

use crate::address::HostRange;
use crate::runtime::clause::{Data, IfAbsent};

/// What a clause does with its data.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the protocol's flags say what each means")]
pub struct Intent {
    pub copies_in: bool,
    pub copies_out: bool,
    pub is_required: bool,
    pub skips_absent: bool,
    pub zeroes: bool,
    pub finalizes: bool,
    pub is_followed: bool,
    pub is_brief: bool,
}

/// When a clause acts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// At `begin`, and again at the end of the construct.
    NextConstruct,
    /// `enter data`.
    Enter,
    /// `exit data`.
    Exit,
    /// `update`.
    Update,
}

impl Intent {
    /// The clause that does this with `host`.
    pub(super) fn data(self, host: HostRange) -> Data {
        let if_absent = match (self.is_required, self.skips_absent) {
            (true, _) => IfAbsent::Fail,
            (_, true) => IfAbsent::Skip,
            _ => IfAbsent::Create,
        };
        Data {
            if_absent,
            copy_in: self.copies_in,
            copy_out: self.copies_out,
            finalize: self.finalizes,
            alignment: 1 << host.start().0.trailing_zeros().min(6),
            ..Data::create(host)
        }
    }
}
