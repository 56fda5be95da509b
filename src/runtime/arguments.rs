//! A region's arguments: its array of addresses, followed by its `firstprivate` values.

use smallvec::SmallVec;

use super::clause::Clause;
use crate::address::{DeviceAddr, POINTER_SIZE};

/// Bytes that are put together for one copy. For ordinary constructs they stay off the heap.
///
/// It is made empty and then resized, since `smallvec!` would copy all of its room on return.
pub type GatheredBytes = SmallVec<[u8; 4096]>;

/// What a region is given.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    /// The construct's clauses.
    pub clauses: &'a [Clause],
    /// The address for each, apart from the `firstprivate` ones.
    pub addresses: &'a [DeviceAddr],
}

/// The size and alignment of the arguments of a construct with these clauses.
pub fn layout(clauses: &[Clause]) -> (usize, usize) {
    clauses.iter().fold(
        (clauses.len() * POINTER_SIZE, POINTER_SIZE),
        |(size, widest), clause| match *clause {
            Clause::Private { host, alignment } => (
                size.next_multiple_of(alignment).saturating_add(host.len()),
                widest.max(alignment),
            ),
            _ => (size, widest),
        },
    )
}

impl Arguments<'_> {
    /// Their array of addresses, when they are at `base` on the device.
    pub fn addresses_at(self, base: DeviceAddr) -> impl Iterator<Item = DeviceAddr> {
        let mut end = self.clauses.len() * POINTER_SIZE;
        let pairs = self.clauses.iter().zip(self.addresses);
        pairs.map(move |(clause, &address)| match *clause {
            Clause::Private { host, alignment } => {
                let start = end.next_multiple_of(alignment);
                end = start + host.len();
                base + start
            }
            _ => address,
        })
    }

    /// Fills `bytes` with the arguments as they must be at `base` on the device.
    pub fn write(self, base: DeviceAddr, bytes: &mut [u8]) {
        for (index, (clause, address)) in
            self.clauses.iter().zip(self.addresses_at(base)).enumerate()
        {
            if let Clause::Private { host, .. } = *clause {
                host.read(&mut bytes[address - base..][..host.len()]);
            }
            bytes[index * POINTER_SIZE..][..POINTER_SIZE].copy_from_slice(&address.0.to_ne_bytes());
        }
    }
}
