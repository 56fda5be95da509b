//! The lanes of a warp, and the registers that hold a value for each.

/// The lanes of a warp.
pub const WARP: usize = 32;

/// One register of a warp. The bits above a value's width are arbitrary, so its readers cut them.
pub type Row = [u64; WARP];

/// A set of lanes, a bit for each.
pub type Mask = u32;

/// The lanes of `mask`, the lowest first.
#[inline(always)]
pub fn each(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The lowest lane of a mask that has one.
#[inline(always)]
pub fn first(mask: Mask) -> usize {
    mask.trailing_zeros() as usize % WARP
}

/// The number of a register within its call.
pub type Slot = u32;

/// What a step reads.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Register(Slot),
    /// An index into the routine's constants.
    Constant(u32),
}

/// The registers of one call, and the constants of its routine.
pub struct Registers<'a> {
    pub rows: &'a mut [Row],
    pub constants: &'a [Row],
}

impl Registers<'_> {
    #[inline(always)]
    pub fn read(&self, source: Source) -> &Row {
        match source {
            Source::Register(slot) => &self.rows[slot as usize],
            Source::Constant(index) => &self.constants[index as usize],
        }
    }

    #[inline(always)]
    pub fn row(&mut self, slot: Slot) -> &mut Row {
        &mut self.rows[slot as usize]
    }

    /// Sets a register in the lanes of `mask`.
    #[inline(always)]
    pub fn set(&mut self, slot: Slot, mask: Mask, mut value: impl FnMut(usize) -> u64) {
        let row = self.row(slot);
        if mask == Mask::MAX {
            (0..WARP).for_each(|lane| row[lane] = value(lane));
        } else {
            each(mask).for_each(|lane| row[lane] = value(lane));
        }
    }

    /// The lanes of `mask` in which a predicate is true.
    #[inline]
    pub fn holds(&self, predicate: Source, mask: Mask) -> Mask {
        let row = self.read(predicate);
        if mask == 1 {
            return row[0] as Mask & 1;
        }
        let add = |all: Mask, &value: &u64| all << 1 | value as Mask & 1;
        row.iter().rev().fold(0, add) & mask
    }
}
