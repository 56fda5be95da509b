//! gfortran's array descriptor, as it has been since GCC 8.

use std::ops::Range;

use smallvec::SmallVec;

use crate::address::{HostAddr, HostRange};
use crate::strides::Strides;

const WORD: usize = size_of::<usize>();
/// The address, an offset, the element's size, a word with the version, rank and type, and the span.
pub const FIXED_SIZE: usize = 5 * WORD;
/// A stride and two bounds.
const DIMENSION_SIZE: usize = 3 * WORD;
const MOST_DIMENSIONS: usize = 15;
/// gfortran's codes for the types that an array can have.
const TYPES: Range<u8> = 1..12;

/// What a descriptor says.
pub struct Descriptor {
    /// The descriptor's own bytes, which start with the pointer to the array.
    pub host: HostRange,
    /// The first element.
    pub base: HostAddr,
    offset: isize,
    element_size: usize,
    version: [u8; 4],
    type_code: u8,
    /// The bytes in one unit of a stride. More than an element in a section such as `points%x`.
    span: usize,
    dimensions: SmallVec<[Dimension; 4]>,
}

#[derive(Clone, Copy)]
struct Dimension {
    stride: isize,
    lower: isize,
    extent: usize,
}

fn word(host: HostRange, index: usize) -> usize {
    host.part(index * WORD, WORD).read_pointer().0
}

/// The size of the descriptor that starts with the bytes of `fixed_part`.
pub fn size_given(fixed_part: HostRange) -> usize {
    FIXED_SIZE + usize::from(word(fixed_part, 3).to_le_bytes()[4]) * DIMENSION_SIZE
}

impl Descriptor {
    /// Reads the descriptor at the start of `room`, unless it would not fit.
    pub fn read(room: HostRange) -> Option<Self> {
        let size = (room.len() >= FIXED_SIZE).then(|| size_given(room))?;
        let host = (size <= room.len()).then(|| room.part(0, size))?;
        let dimension = |start| {
            let part = host.part(start, DIMENSION_SIZE);
            let [stride, lower, upper] = [0, 1, 2].map(|index| word(part, index) as isize);
            let extent = upper
                .wrapping_sub(lower)
                .wrapping_add(1)
                .try_into()
                .unwrap_or(0);
            Dimension {
                stride,
                lower,
                extent,
            }
        };
        let [version @ .., _rank, type_code, _, _] = word(host, 3).to_le_bytes();
        Some(Self {
            host,
            base: HostAddr(word(host, 0)),
            offset: word(host, 1) as isize,
            element_size: word(host, 2),
            version,
            type_code,
            span: word(host, 4).max(word(host, 2)),
            dimensions: (FIXED_SIZE..size)
                .step_by(DIMENSION_SIZE)
                .map(dimension)
                .collect(),
        })
    }

    /// The descriptor at the start of `room`, if those bytes are one.
    ///
    /// GCC passes some as bare pointers. Other data all but never has the fixed fields of one, and
    /// an offset that follows from its bounds.
    pub fn recognise(room: HostRange) -> Option<Self> {
        Self::read(room).filter(|found| {
            let first_index = found.dimensions.iter().fold(0isize, |sum, each| {
                sum.wrapping_add(each.lower.wrapping_mul(each.stride))
            });
            (1..=MOST_DIMENSIONS).contains(&found.rank())
                && found.version == [0; 4]
                && TYPES.contains(&found.type_code)
                && found.dimensions[0].stride != 0
                && found.offset == first_index.wrapping_neg()
        })
    }

    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.dimensions.len()
    }

    /// The size of all elements.
    pub fn bytes(&self) -> usize {
        let extents = self.dimensions.iter().map(|each| each.extent);
        extents.fold(self.element_size, usize::saturating_mul)
    }

    /// The bytes from one element of a dimension to the next, unless it runs backwards.
    fn step(&self, dimension: &Dimension) -> Option<usize> {
        usize::try_from(dimension.stride)
            .ok()?
            .checked_mul(self.span)
    }

    /// Whether the elements lie side by side, in order.
    pub fn is_contiguous(&self) -> bool {
        self.bytes() == 0 || !self.strides().has_gaps()
    }

    /// The bytes from the first element to the end of the last, unless a dimension runs backwards.
    pub fn reach(&self) -> Option<usize> {
        self.dimensions
            .iter()
            .try_fold(self.element_size, |reach, each| {
                reach.checked_add(self.step(each)?.checked_mul(each.extent.checked_sub(1)?)?)
            })
    }

    /// How far a section reaches of which GCC says that it has `bytes`, since GCC overlooks the span.
    pub fn widen(&self, bytes: usize) -> Option<usize> {
        bytes.checked_div(self.element_size)?.checked_mul(self.span)
    }

    /// Where the elements lie. Without a `reach`, that shows only whether there are gaps.
    pub fn strides(&self) -> Strides {
        let dimensions = self.dimensions.iter();
        Strides::new(
            self.element_size,
            dimensions.map(|each| (self.step(each).unwrap_or(usize::MAX), each.extent)),
        )
    }
}
