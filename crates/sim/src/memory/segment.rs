//! One allocation or variable, and its bytes.

use std::alloc::{self, Layout};
use std::any::Any;
use std::ptr::NonNull;
use std::slice;
use std::sync::Arc;

use super::shadow::Shadow;

/// Libraries read or update a byte through the word around it, so storage ends on a whole word.
const WORD: usize = 8;

/// How a piece of memory came to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The host allocated it.
    Allocated,
    /// It is the host's own memory, pinned or managed.
    Exposed,
    /// A kernel called `malloc`.
    Heap,
    /// It is the image's variable of this name.
    Variable(Arc<str>),
    /// It is a gang's copy of the variable of this name.
    Shared(Arc<str>),
}

/// What the caller knows of a piece of memory.
pub type Label = Arc<dyn Any + Send + Sync>;

/// A piece of memory, as a report names it.
#[derive(Clone, Debug)]
pub struct Data {
    /// Its generic address.
    pub start: u64,
    /// Its size.
    pub bytes: usize,
    /// How it came to be.
    pub origin: Origin,
    /// What [`super::Memory::label`] was told of it.
    pub label: Option<Label>,
}

impl Origin {
    /// Whether it is the one block in which GCC puts all of a gang's private variables.
    pub fn is_gang_private(&self) -> bool {
        matches!(self, Self::Shared(name) if &**name == "__gang_private_shared")
    }
}

/// A piece of memory.
pub struct Segment {
    pub data: Data,
    /// What the checker knows of it, where it is checked.
    pub shadow: Option<Box<Shadow>>,
    storage: NonNull<u8>,
    stored: usize,
}

// SAFETY: the storage is owned, or lent by the caller of `exposed`, and changed only through `&mut`.
unsafe impl Send for Segment {}
// SAFETY: as above.
unsafe impl Sync for Segment {}

impl Segment {
    /// Zeroed memory, if the host has that much.
    pub fn new(start: u64, bytes: usize, origin: Origin) -> Option<Self> {
        let stored = bytes.max(1).checked_next_multiple_of(WORD)?;
        // SAFETY: the size is not zero.
        let storage = unsafe { alloc::alloc_zeroed(Layout::array::<u8>(stored).ok()?) };
        Some(Self::at(
            NonNull::new(storage)?,
            stored,
            start,
            bytes,
            origin,
        ))
    }

    /// The host's memory, at its own address.
    ///
    /// # Safety
    /// The bytes must stay readable and writable until the segment is dropped.
    pub unsafe fn exposed(storage: NonNull<u8>, bytes: usize) -> Self {
        let start = storage.addr().get() as u64;
        Self::at(storage, bytes, start, bytes, Origin::Exposed)
    }

    fn at(storage: NonNull<u8>, stored: usize, start: u64, bytes: usize, origin: Origin) -> Self {
        Self {
            data: Data {
                start,
                bytes,
                origin,
                label: None,
            },
            shadow: None,
            storage,
            stored,
        }
    }

    /// Where in the segment `bytes` at `address` are, if all of them are inside.
    #[inline(always)]
    pub fn offset(&self, address: u64, bytes: usize) -> Option<usize> {
        let offset = address.wrapping_sub(self.data.start) as usize;
        (offset <= self.data.bytes && bytes <= self.data.bytes - offset).then_some(offset)
    }

    /// Like [`Self::offset`], for an access that may take all of the last word.
    pub fn offset_of_word(&self, address: u64, bytes: usize) -> Option<usize> {
        let offset = self.offset(address, 1)?;
        (offset + bytes <= self.stored).then_some(offset)
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: both constructors make or demand this much storage.
        unsafe { slice::from_raw_parts(self.storage.as_ptr(), self.stored) }
    }

    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.parts().0
    }

    /// Its bytes and its shadow at once.
    #[inline(always)]
    pub fn parts(&mut self) -> (&mut [u8], Option<&mut Shadow>, &Data) {
        // SAFETY: as for `bytes`, and the segment is borrowed exclusively.
        let bytes = unsafe { slice::from_raw_parts_mut(self.storage.as_ptr(), self.stored) };
        (bytes, self.shadow.as_deref_mut(), &self.data)
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        if self.data.origin != Origin::Exposed
            && let Ok(layout) = Layout::array::<u8>(self.stored)
        {
            // SAFETY: `new` allocated the storage with this layout.
            unsafe { alloc::dealloc(self.storage.as_ptr(), layout) };
        }
    }
}
