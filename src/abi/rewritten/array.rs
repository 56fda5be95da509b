//! Fortran 2018's descriptor for C, in which a `bind(c)` procedure gets an array of any rank.

use std::ffi::{c_int, c_void};

use crate::abi::decode;
use crate::address::HostAddr;
use crate::error::Result;
use crate::runtime::data::Section;

/// `CFI_cdesc_t` as gfortran lays it out. One `Dimension` follows for each rank.
#[repr(C)]
struct Header {
    base: *const c_void,
    element_size: usize,
    _version: c_int,
    rank: u8,
    _attribute: i8,
    _type: i16,
}

#[repr(C)]
struct Dimension {
    _lower: isize,
    extent: isize,
    /// In bytes.
    stride: isize,
}

/// A descriptor that the program passed, or null for an array that is absent or not allocated.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct CfiArray(*const Header);

impl CfiArray {
    fn header<'a>(self) -> Result<Option<&'a Header>> {
        // SAFETY: only a call from Fortran makes an `CfiArray`, and its descriptor lasts for that call.
        Ok(unsafe { decode::array(self.0, usize::from(!self.0.is_null()), "the array") }?.first())
    }

    fn dimensions<'a>(self) -> Result<&'a [Dimension]> {
        let rank = self.header()?.map_or(0, |header| header.rank.into());
        // SAFETY: as above. The dimensions follow the header.
        unsafe { decode::array(self.0.wrapping_add(1).cast(), rank, "the array") }
    }

    /// How many elements it has along `dimension`, and the bytes from one to the next.
    pub fn extent_and_stride(self, dimension: usize) -> Result<(isize, isize)> {
        let found = self.dimensions()?.get(dimension);
        Ok(found.map_or((0, 0), |found| (found.extent.max(0), found.stride)))
    }

    /// Its first element.
    pub fn start(self) -> Result<HostAddr> {
        Ok(self
            .header()?
            .map_or(HostAddr::NULL, |header| HostAddr::of(header.base)))
    }

    /// Its elements, unless it has none.
    pub fn section(self) -> Result<Option<Section>> {
        let Some(header) = self.header()?.filter(|header| !header.base.is_null()) else {
            return Ok(None);
        };
        let dimensions = self.dimensions()?;
        if dimensions.iter().any(|dimension| dimension.extent <= 0) {
            return Ok(None);
        }
        let reaches = dimensions
            .iter()
            .map(|dimension| dimension.stride.saturating_mul(dimension.extent - 1));
        let lowest = header
            .base
            .wrapping_byte_offset(reaches.clone().filter(|&reach| reach < 0).sum());
        let bytes = reaches.fold(header.element_size, |bytes, reach| {
            bytes.saturating_add(reach.unsigned_abs())
        });
        let steps = dimensions.iter().map(|dimension| {
            (
                dimension.stride.unsigned_abs(),
                dimension.extent.unsigned_abs(),
            )
        });
        // SAFETY: the elements, and so the gaps between them, are in one array of the program's.
        let host = unsafe { decode::host(lowest, bytes) }?;
        Ok(Some(Section::new(host, header.element_size, steps)))
    }
}
