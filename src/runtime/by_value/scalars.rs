//! Finds the host's value of an integer that decides the length of one of a kernel's loops.

use acc_ptx::ScalarArgument;

use crate::address::HostRange;
use crate::runtime::clause::{Clause, Data, IfAbsent};

/// The value that the kernel will read, sign-extended, if the host has it.
///
/// That is so for an item that this launch uploads, and for the bounds in a descriptor, which only the host sets.
pub fn read(
    clauses: &[Clause],
    scalar: ScalarArgument,
    is_absent: impl Fn(HostRange) -> bool,
) -> Option<i64> {
    let Data {
        host,
        if_absent,
        copy_in,
        is_descriptor,
        ..
    } = item(clauses, scalar)?;
    let is_current = is_descriptor || is_absent(host);
    (if_absent == IfAbsent::Create && copy_in && is_current).then_some(())?;
    let ScalarArgument { offset, bytes, .. } = scalar;
    let (mut word, unused) = ([0; 8], 8usize.checked_sub(bytes)?);
    (offset + bytes <= host.len()).then(|| host.part(offset, bytes).read(&mut word[unused..]))?;
    i64::from_le_bytes(word).checked_shr(8 * unused as u32)
}

/// The clause for the bytes that hold the scalar. A dummy argument's comes shortly before the pointer to it.
fn item(clauses: &[Clause], scalar: ScalarArgument) -> Option<Data> {
    match (*clauses.get(scalar.slot)?, scalar.is_behind) {
        (Clause::Data(data), false) => Some(data),
        (Clause::Pointer(pointer), true) => {
            let target = pointer.slot.read_pointer();
            clauses[..scalar.slot]
                .iter()
                .rev()
                .find_map(|clause| match *clause {
                    Clause::Data(data) if data.host.start() == target => Some(data),
                    _ => None,
                })
        }
        _ => None,
    }
}
