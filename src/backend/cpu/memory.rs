//! The memory that the device addresses of the host and of emulated devices may lead to.
//!
//! A GPU's driver checks the addresses of a copy. Here they are the host's own, so this table does.

use std::collections::BTreeMap;

use parking_lot::RwLock;

use crate::address::{DeviceAddr, HostAddr, HostRange};
use crate::error::{Error, Result};

/// The allocations of all such devices, since one copies to another and all reach managed memory.
static BLOCKS: RwLock<BTreeMap<HostAddr, HostRange>> = RwLock::new(BTreeMap::new());
/// The range of each [`Loan`].
static LENT: RwLock<Vec<HostRange>> = RwLock::new(Vec::new());

/// Lets the program's own memory serve as device memory until this is dropped.
#[must_use]
pub struct Loan(HostRange);

impl Loan {
    /// Lends `host`.
    pub fn new(host: HostRange) -> Self {
        LENT.write().push(host);
        Self(host)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let mut lent = LENT.write();
        if let Some(index) = lent.iter().rposition(|&host| host == self.0) {
            lent.swap_remove(index);
        }
    }
}

/// Notes a new allocation.
pub fn add(block: HostRange) {
    BLOCKS.write().insert(block.start(), block);
}

/// Forgets the allocation at `start`.
pub fn remove(start: DeviceAddr) {
    BLOCKS.write().remove(&HostAddr(start.0));
}

/// The `bytes` at `start`, if they lie inside one allocation or loan.
pub fn at(start: DeviceAddr, bytes: usize) -> Result<HostRange> {
    let address = HostAddr(start.0);
    let part_of = |whole: &HostRange| {
        let offset = address - whole.start();
        (bytes <= whole.len().checked_sub(offset)?).then(|| whole.part(offset, bytes))
    };
    let in_block = BLOCKS
        .read()
        .range(..=address)
        .next_back()
        .and_then(|(_, block)| part_of(block));
    in_block
        .or_else(|| LENT.read().iter().find_map(part_of))
        .ok_or(Error::OutOfBounds { start, bytes })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{Backend, Cpu};

    #[test]
    fn a_stream_reaches_only_allocations_and_loans() {
        let cpu = &*Box::leak(Box::new(Cpu::emulated(1 << 20)));
        let (stream, block) = (cpu.default_stream(), cpu.allocate(100).unwrap());
        assert!(stream.upload_bytes(block + 92, &[1; 8]).is_ok());
        assert!(stream.upload_bytes(block + 93, &[1; 8]).is_err());

        let mut own = [0_u8; 8];
        let address = DeviceAddr::of(own.as_mut_ptr());
        assert!(stream.copy(cpu, address, block + 92, 8).is_err());
        // SAFETY: the array outlives the loan.
        let loan = Loan::new(unsafe { HostRange::new(HostAddr(address.0), 8) }.unwrap());
        assert!(stream.copy(cpu, address, block + 92, 8).is_ok());
        drop(loan);
        assert!(stream.upload_bytes(address, &[2; 8]).is_err());
        assert_eq!(own, [1; 8]);
    }
}
