//! What a construct does for the data checker: fills new memory with a pattern, and reports the data that it uses.

use super::Lifetime;
use super::outgoing::Outgoing;
use crate::address::{DeviceAddr, HostRange};
use crate::error::Result;
use crate::observe::{Action, POISON};
use crate::runtime::clause::{Clause, Data, Pointer};
use crate::runtime::work::Work;

/// How much poison is sent in one copy.
const DOSE: usize = 1 << 20;

/// Poisons those of the `created` copies that `outgoing` will not fill.
pub fn poison(work: &mut Work, created: &[(HostRange, DeviceAddr)], outgoing: &Outgoing) -> Result {
    let word = POISON.to_ne_bytes();
    for &(host, copy) in created
        .iter()
        .filter(|(host, _)| !outgoing.fills_all_of(*host))
    {
        let words = word.repeat(host.len().min(DOSE) / word.len() + 2);
        let pattern = &words[copy.0 % word.len()..];
        for offset in (0..host.len()).step_by(DOSE) {
            // Straight to the stream, since this is no copy of the program's.
            let dose = &pattern[..DOSE.min(host.len() - offset)];
            work.stream().upload_bytes(copy + offset, dose)?;
        }
    }
    Ok(())
}

/// Tells of the pointers that `clauses` bring up to date, and then of the data that a region uses.
pub fn announce(work: &Work, clauses: &[Clause], lifetime: Lifetime) {
    let emit = |action| work.device.instant(work.queue, action);
    for clause in clauses {
        if let Clause::Pointer(Pointer { slot, .. })
        | Clause::Attach(Pointer { slot, .. })
        | Clause::Data(Data {
            host: slot,
            is_descriptor: true,
            ..
        }) = *clause
        {
            emit(Action::Attach(slot));
        }
    }
    for clause in clauses.iter().filter(|_| lifetime == Lifetime::Compute) {
        match *clause {
            Clause::Data(data) if !data.is_descriptor => emit(Action::Use(data.host)),
            Clause::Address(address) => emit(Action::Use(HostRange::empty(address))),
            _ => {}
        }
    }
}
