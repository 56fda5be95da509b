//! Any three arrays become one clause an item, each true to its item, or are refused with good cause.

use std::ffi::c_void;
use std::ptr;

use acc_rs::abi::gcc::clauses::{DirectiveKind, Items};
use acc_rs::address::{HostRange, POINTER_SIZE};
use acc_rs::error::Error;
use acc_rs::runtime::clause::{Clause, IfAbsent, PerClause, Pointer};
use arbitrary::{Result, Unstructured};

/// A word near one of the values at which arithmetic overflows, or any word.
fn word(input: &mut Unstructured<'_>) -> Result<usize> {
    let edge = *input.choose(&[Some(0), Some(0), Some(1 << 32), Some(1 << 63), None])?;
    match edge {
        Some(edge) => Ok(usize::wrapping_add_signed(
            edge,
            input.int_in_range(-2..=9)?,
        )),
        None => input.arbitrary(),
    }
}

fn can_be_an_object(address: usize, size: usize) -> bool {
    size <= isize::MAX.cast_unsigned() && address.checked_add(size).is_some()
}

/// Says whether any items were accepted.
pub fn check(bytes: &[u8]) -> Result<bool> {
    let input = &mut Unstructured::new(bytes);
    let context = *input.choose(&[
        DirectiveKind::Mapping,
        DirectiveKind::Update,
        DirectiveKind::Declare,
    ])?;
    let (mut addresses, mut sizes, mut kinds) = (Vec::<*mut c_void>::new(), Vec::new(), Vec::new());
    for _ in 0..input.int_in_range(1..=6)? {
        addresses.push(ptr::without_provenance_mut(word(input)?));
        sizes.push(word(input)?);
        let kind = input.int_in_range(0..=0x1f)? | input.choose(&[0, 0, 0, 0, 0x40, 0x80, 0xc0])?;
        kinds.push(u16::from_le_bytes([kind, input.int_in_range(0..=30)?]));
    }
    // SAFETY: the clauses are only decoded, which reads none of their data.
    let items = unsafe { Items::new(&addresses, &sizes, &kinds) };
    let mut clauses = PerClause::new();
    let decoded = items.decode(context, &mut clauses);

    for (index, &clause) in clauses.iter().enumerate() {
        let (address, size) = (addresses[index].addr(), sizes[index]);
        let is_the_item = |host: HostRange, len| {
            (host.start().0, host.len()) == (address, len)
                && address != 0
                && can_be_an_object(address, len)
        };
        let stated_alignment = 1 << (kinds[index] >> 8);
        let is_true = match clause {
            Clause::Data(data) => {
                let is_a_transfer = kinds[index] as u8 & !0x83 == 0;
                let direction = u16::from(data.copy_in) | u16::from(data.copy_out) << 1;
                let may_create = data.if_absent == IfAbsent::Create;
                is_the_item(data.host, size)
                    && size > 0
                    && data.alignment == stated_alignment
                    && if is_a_transfer {
                        direction == kinds[index] & 3
                            && may_create == (context != DirectiveKind::Update)
                    } else {
                        !data.copy_out
                    }
            }
            Clause::Private { host, alignment } => {
                is_the_item(host, size) && alignment == stated_alignment
            }
            Clause::Structure { base, members, .. } => {
                (base.0, members) == (address, size) && members < kinds.len() - index
            }
            Clause::Pointer(Pointer { slot, bias }) | Clause::Attach(Pointer { slot, bias }) => {
                is_the_item(slot, POINTER_SIZE) && bias == size
            }
            Clause::Detach { slot, .. } => is_the_item(slot, POINTER_SIZE),
            Clause::Address(at) => at.0 == address,
            Clause::Value(value) => value == address,
            Clause::Descriptor(_) => false,
        };
        assert!(is_true, "item {index} of {items:x?} became {clause:x?}");
    }
    let next = clauses.len();
    match decoded {
        Ok(()) => assert_eq!(next, kinds.len()),
        Err(Error::ImpossibleSize { start, bytes }) => {
            assert!(start.0 == addresses[next].addr() && !can_be_an_object(start.0, bytes));
        }
        Err(Error::UnknownToUs { value, .. }) => assert_eq!(value as u8, kinds[next] as u8),
        Err(ref other) => panic!("{items:x?} was refused with: {other}"),
    }
    Ok(decoded.is_ok())
}
