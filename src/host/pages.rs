//! What the program's pages allow, and downloads into pages that refuse writes.

use std::{io, mem, ptr};

use smallvec::SmallVec;

use super::files::LoadedFile;
use super::stack;
use crate::address::{HostAddr, HostRange, PAGE_SIZE};
use crate::error::{Error, Result};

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

/// An address in each of the first and last pages of `host`, unless it is empty or on the stack.
///
/// Only these are asked about, since a system call for every page would cost more than the copy.
fn ends(host: HostRange) -> impl Iterator<Item = HostAddr> {
    let (first, last) = (host.start(), host.end() - 1);
    let count = match host.is_empty() || stack::holds(host) {
        true => 0,
        false => 1 + usize::from(first.0 / PAGE_SIZE != last.0 / PAGE_SIZE),
    };
    [first, last].into_iter().take(count)
}

/// Whether `host` is a constant: a literal argument, a `const` table, or a file mapped for reading.
pub fn is_read_only(host: HostRange) -> bool {
    ends(host).map(refuses_writes).min() == Some(true)
}

/// Whether either end of `host` refuses writes, so that a download needs [`write_changes`].
pub fn is_protected(host: HostRange) -> bool {
    ends(host).any(refuses_writes)
}

/// Makes `host` hold `bytes`, and writes only to the pages in which the two differ.
///
/// GCC copies a constant back like any other data, and that is harmless while no region changes it.
pub fn write_changes(host: HostRange, bytes: &[u8]) -> Result {
    let mut offset = 0;
    while offset < host.len() {
        let to_next_page = PAGE_SIZE - (host.start() + offset).0 % PAGE_SIZE;
        let part = host.part(offset, to_next_page.min(host.len() - offset));
        let new = &bytes[offset..][..part.len()];
        if part.with_bytes(|old| old != new) {
            if refuses_writes(part.start()) && !may_be_unprotected_on_a_fault(part.start()) {
                return Err(Error::ReadOnly(part));
            }
            part.write(new);
        }
        offset += part.len();
    }
    Ok(())
}

/// Garbage collectors and checkpoint libraries protect pages to learn of writes, and allow each
/// write from their handler of SIGSEGV.
fn may_be_unprotected_on_a_fault(address: HostAddr) -> bool {
    // SAFETY: the action is plain data, and is only read from the system.
    let handler = unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGSEGV, ptr::null(), &mut action);
        action.sa_sigaction
    };
    ![libc::SIG_DFL, libc::SIG_IGN].contains(&handler)
        && !LoadedFile::around(address).is_some_and(|file| file.is_constant(address))
}

/// Has the kernel add zero to the word at `address`, atomically, which changes nothing and cannot fault.
fn refuses_writes(address: HostAddr) -> bool {
    let word = address - address.0 % size_of::<u32>();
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
    status < 0
        && io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT)
        && are_mapped(address, 1)
}

/// Writes the items of one download, and asks about each page once, since scalars share a few.
#[derive(Default)]
pub struct Writer(SmallVec<[(usize, bool); 8]>);

impl Writer {
    /// Makes `host` hold `bytes`.
    pub fn write(&mut self, host: HostRange, bytes: &[u8]) -> Result {
        if ends(host).any(|address| self.refuses_writes(address)) {
            return write_changes(host, bytes);
        }
        host.write(bytes);
        Ok(())
    }

    fn refuses_writes(&mut self, address: HostAddr) -> bool {
        let page = address.0 / PAGE_SIZE;
        if let Some(&(_, known)) = self.0.iter().find(|(other, _)| *other == page) {
            return known;
        }
        let found = refuses_writes(address);
        self.0.push((page, found));
        found
    }
}
