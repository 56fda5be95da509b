//! The layout of generic addresses. The host can follow none but those of its own exposed memory.

use acc_ptx::ir::Space;

const BITS: u32 = 48;

/// Where each thread sees its own stack.
pub const LOCAL: u64 = 0xc0 << BITS;
/// Where each gang sees its own shared variables.
pub const SHARED: u64 = 0xc1 << BITS;
/// Where the kernel's parameters are.
pub const PARAMETERS: u64 = 0xc2 << BITS;
/// The address of the first function. The others follow, a byte each.
pub const FUNCTIONS: u64 = 0xc3 << BITS;
/// Where allocations start.
pub const GLOBAL: u64 = 0xd0 << BITS;

/// Each device has 2 to this power of addresses for its allocations.
pub const DEVICE_BITS: u32 = 56;
/// Allocations are at least 2 to this power apart, so that a stray index hits no other array.
pub const GAP_BITS: u32 = 30;
/// The same for shared variables, whose addresses within their space must fit 32 bits.
pub const SHARED_GAP_BITS: u32 = 20;

/// The generic address at which a space starts.
pub fn base(space: Space) -> u64 {
    match space {
        Space::Local => LOCAL,
        Space::Shared => SHARED,
        Space::Param => PARAMETERS,
        Space::Generic | Space::Global | Space::Const => 0,
    }
}

/// The space of a generic address.
#[inline(always)]
pub fn space(address: u64) -> Space {
    match address >> BITS << BITS {
        LOCAL => Space::Local,
        SHARED => Space::Shared,
        PARAMETERS => Space::Param,
        _ => Space::Global,
    }
}

/// The index of the shared variable that is nearest to `address`.
#[inline(always)]
pub fn shared_index(address: u64) -> Option<usize> {
    let gap = 1 << SHARED_GAP_BITS;
    (((address - SHARED + gap / 2) / gap) as usize).checked_sub(1)
}
