//! An array that Fortran passes by its descriptor.

use std::ffi::c_void;
use std::ptr;

use crate::abi::decode;
use crate::address::HostRange;
use crate::descriptor::{self, Descriptor};
use crate::error::{Error, Result};

/// The address of a descriptor. Only the program makes one, by passing it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Array(*const c_void);

impl Array {
    fn read(self) -> Result<Descriptor> {
        if self.0.is_null() {
            return Err(Error::NullPointer("the array"));
        }
        // SAFETY: the program passed a descriptor, whose fixed part tells its size.
        let whole = unsafe {
            let fixed_part = decode::host(self.0, descriptor::FIXED_SIZE)?;
            decode::host(self.0, descriptor::size_given(fixed_part))?
        };
        Ok(Descriptor::read(whole).expect("that is its size"))
    }

    /// Where the array starts and how many bytes it has. It must leave no gaps.
    pub fn bytes(self) -> Result<(*const c_void, usize)> {
        match self.read()? {
            array if array.base.is_null() => Ok((ptr::null(), 0)),
            array if array.is_contiguous() => Ok((array.base.as_ptr(), array.bytes())),
            _ => Err(Error::NotContiguous),
        }
    }

    /// The descriptor itself, which starts with the pointer to the data. A scalar's is only a temporary.
    pub fn descriptor(self) -> Result<HostRange> {
        let array = self.read()?;
        (array.rank() > 0)
            .then_some(array.host)
            .ok_or(Error::ScalarPointer)
    }
}
