//! Asks the system what the program's pages allow, without risking a fault.

use std::io;

use smallvec::SmallVec;

use super::stack;
use crate::address::{HostAddr, HostRange};

/// No system has smaller pages, so protection is the same throughout such a span.
const SMALLEST_PAGE: usize = 4096;

/// Whether the process has memory at each of `len` bytes from `start`.
pub fn are_mapped(start: HostAddr, len: usize) -> bool {
    // SAFETY: takes no pointer.
    let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let first_page = start - start.0 % page_size;
    let len = start.0 % page_size + len;
    let mut residence = SmallVec::<[u8; 16]>::from_elem(0, len.div_ceil(page_size));
    // SAFETY: `mincore` touches nothing but one byte of `residence` for each page.
    unsafe { libc::mincore(first_page.as_ptr(), len, residence.as_mut_ptr()) == 0 }
}

/// Whether `host` is a constant: a literal argument, a `const` table, or a file mapped for reading.
///
/// GCC copies such data back like any other, although no region can have had a right to change it.
pub fn is_read_only(host: HostRange) -> bool {
    !host.is_empty() && !stack::holds(host) && refuses_writes(host) && are_mapped(host.start(), 1)
}

/// Has the kernel add zero to the first word, atomically, which changes nothing and cannot fault.
fn refuses_writes(host: HostRange) -> bool {
    let word = host.start() - host.start().0 % size_of::<u32>();
    let add_zero = libc::FUTEX_OP(libc::FUTEX_OP_ADD, 0, libc::FUTEX_OP_CMP_EQ, 0);
    let (operation, unwatched) = (libc::FUTEX_WAKE_OP | libc::FUTEX_PRIVATE_FLAG, 0u32);
    // SAFETY: the kernel checks both addresses, and changes neither word.
    let status = unsafe {
        let (unwatched, word) = (&raw const unwatched, word.as_ptr());
        libc::syscall(
            libc::SYS_futex,
            unwatched,
            operation,
            0,
            0usize,
            word,
            add_zero,
        )
    };
    status < 0 && io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT)
}

/// Answers [`is_read_only`] for the scalars of one construct, which share a few pages.
#[derive(Default)]
pub struct Protections(SmallVec<[(usize, bool); 8]>);

impl Protections {
    /// Whether `host` is a constant.
    pub fn is_read_only(&mut self, host: HostRange) -> bool {
        let page = host.start().0 / SMALLEST_PAGE;
        if let Some(&(_, known)) = self.0.iter().find(|(other, _)| *other == page) {
            return known;
        }
        let found = is_read_only(host);
        self.0.push((page, found));
        found
    }
}
