//! Host and device addresses as types of their own, and the runtime's one way into the program's memory.

use std::ffi::c_void;
use std::fmt;
use std::hash::BuildHasher;
use std::ops::{Add, Sub};
use std::ptr;

use rustc_hash::FxBuildHasher;

use crate::ids::DeviceId;

macro_rules! address {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name(pub usize);

        impl $name {
            /// The null pointer.
            pub const NULL: Self = Self(0);

            /// The address that `pointer` holds.
            pub fn of<T>(pointer: *const T) -> Self {
                Self(pointer.expose_provenance())
            }

            /// The address as C sees it.
            pub fn as_ptr(self) -> *mut c_void {
                ptr::with_exposed_provenance_mut(self.0)
            }

            /// Whether this is the null pointer.
            pub fn is_null(self) -> bool {
                self.0 == 0
            }
        }

        // Arithmetic wraps: the base of an array section may lie before address zero.
        impl Add<usize> for $name {
            type Output = Self;
            fn add(self, bytes: usize) -> Self {
                Self(self.0.wrapping_add(bytes))
            }
        }

        impl Sub<usize> for $name {
            type Output = Self;
            fn sub(self, bytes: usize) -> Self {
                Self(self.0.wrapping_sub(bytes))
            }
        }

        impl Sub for $name {
            type Output = usize;
            fn sub(self, earlier: Self) -> usize {
                self.0.wrapping_sub(earlier.0)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:#x}", self.0)
            }
        }
    };
}

address!(
    /// An address in the program's memory.
    HostAddr
);
address!(
    /// An address in a device's memory.
    DeviceAddr
);

/// The size of a pointer, which is the same on the host and on every device.
pub const POINTER_SIZE: usize = size_of::<usize>();

/// The size of the largest scalar, a `double complex`.
pub const SCALAR_SIZE: usize = 16;

/// No system has smaller pages, so such a span is pinned or protected as a whole.
pub const PAGE_SIZE: usize = 4096;

/// Bytes of the program's memory that it has handed to the runtime.
///
/// Making one is `unsafe` and using one is not, so the promise is given once, where C calls in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostRange {
    start: HostAddr,
    len: usize,
}

impl HostRange {
    /// The `len` bytes at `start`, or `None` if no object can be that large.
    ///
    /// # Safety
    /// The bytes must be valid whenever OpenACC's rules have the runtime read or write them.
    pub unsafe fn new(start: HostAddr, len: usize) -> Option<Self> {
        (isize::try_from(len).is_ok() && start.0.checked_add(len).is_some())
            .then_some(Self { start, len })
    }

    /// No bytes, at `start`.
    pub fn empty(start: HostAddr) -> Self {
        Self { start, len: 0 }
    }

    /// The first byte's address.
    pub fn start(self) -> HostAddr {
        self.start
    }

    /// The address after the last byte.
    pub fn end(self) -> HostAddr {
        self.start + self.len
    }

    /// The number of bytes.
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no bytes.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Whether every byte of `inner` is in this range.
    pub fn contains(self, inner: Self) -> bool {
        self.start <= inner.start && inner.end() <= self.end()
    }

    /// The `len` bytes that begin `offset` bytes in. Panics if they reach past the end.
    pub fn part(self, offset: usize, len: usize) -> Self {
        assert!(offset <= self.len && len <= self.len - offset);
        Self {
            start: self.start + offset,
            len,
        }
    }

    /// It and `later`, which starts within it.
    pub fn joined_with(self, later: Self) -> Self {
        assert!((self.start..=self.end()).contains(&later.start));
        Self {
            len: self.end().max(later.end()) - self.start,
            ..self
        }
    }

    /// The bytes from `start`, which is in the range, to its end.
    pub fn rest_from(self, start: HostAddr) -> Self {
        self.part(start - self.start, self.end() - start)
    }

    /// A copy of the bytes.
    pub fn to_vec(self) -> Vec<u8> {
        let mut bytes = vec![0; self.len];
        self.read(&mut bytes);
        bytes
    }

    /// The bytes, to be compared or hashed at once.
    pub fn with_bytes<T>(self, look: impl FnOnce(&[u8]) -> T) -> T {
        if self.is_empty() {
            return look(&[]);
        }
        // SAFETY: `new` was promised that the range is valid, and the slice does not outlive the call.
        look(unsafe { std::slice::from_raw_parts(self.start.as_ptr().cast(), self.len) })
    }

    /// A hash of the bytes.
    pub fn fingerprint(self) -> u64 {
        self.with_bytes(|bytes| FxBuildHasher.hash_one(bytes))
    }

    /// Copies the range into `bytes`. Panics if their lengths differ.
    pub fn read(self, bytes: &mut [u8]) {
        assert_eq!(bytes.len(), self.len);
        // SAFETY: `new` was promised that the range is valid, and `bytes` is ours and as long.
        unsafe {
            ptr::copy_nonoverlapping(self.start.as_ptr().cast(), bytes.as_mut_ptr(), self.len)
        }
    }

    /// Copies `bytes` into the range. Panics if their lengths differ.
    pub fn write(self, bytes: &[u8]) {
        assert_eq!(bytes.len(), self.len);
        // SAFETY: `new` was promised that the range is valid, and `bytes` is ours and as long.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.start.as_ptr().cast(), self.len) }
    }

    /// Copies `source` into the range, which it may overlap. Panics if their lengths differ.
    pub fn copy_from(self, source: Self) {
        assert_eq!(source.len, self.len);
        // SAFETY: `new` was promised that both ranges are valid.
        unsafe {
            ptr::copy(
                source.start.as_ptr().cast::<u8>(),
                self.start.as_ptr().cast(),
                self.len,
            )
        }
    }

    /// The value of the pointer that this range is. Panics if it has another size.
    pub fn read_pointer(self) -> HostAddr {
        let mut bytes = [0; POINTER_SIZE];
        self.read(&mut bytes);
        HostAddr(usize::from_ne_bytes(bytes))
    }
}

impl fmt::Display for HostRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}, {}) ({} bytes)", self.start, self.end(), self.len)
    }
}

/// Bytes that the program has named by their device address, for a copy.
#[derive(Clone, Copy, Debug)]
pub struct DeviceRange {
    start: DeviceAddr,
    len: usize,
}

impl DeviceRange {
    /// The `len` bytes at `start`.
    ///
    /// # Safety
    /// Where the device is the host, they must be fit for a [`HostRange`]. Other devices check them.
    pub unsafe fn new(start: DeviceAddr, len: usize) -> Self {
        Self { start, len }
    }

    /// The first byte's address.
    pub fn start(self) -> DeviceAddr {
        self.start
    }

    /// The number of bytes.
    pub fn bytes(self) -> usize {
        self.len
    }

    /// The same bytes in the program's memory, if `device` is the host.
    pub fn on_host(self, device: DeviceId) -> Option<HostRange> {
        if device != DeviceId::HOST {
            return None;
        }
        // SAFETY: promised to `new`.
        unsafe { HostRange::new(HostAddr(self.start.0), self.len) }
    }
}
