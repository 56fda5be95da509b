//! What a gang has written while memory is frozen, and that only it can see as yet.

use rustc_hash::FxHashMap;
use slab::Slab;
use smallvec::SmallVec;

use super::segment::Segment;
use super::word::fill;

/// No aligned access crosses a line, and a word has a bit for each of its bytes.
const LINE: usize = 64;

/// A gang that has written this many lines ends its turn, which bounds the memory of a round.
const MOST_LINES: usize = 1 << 13;

struct Line {
    start: u64,
    segment: usize,
    written: u64,
    bytes: [u8; LINE],
}

/// Writes that are yet to reach memory.
#[derive(Default)]
pub struct Overlay {
    lines: Vec<Line>,
    by_start: FxHashMap<u64, usize>,
    segments: SmallVec<[usize; 8]>,
    /// The start of the line that was last looked for, and its index. Neighbouring lanes share it.
    recent: (u64, Option<usize>),
}

impl Overlay {
    pub fn is_full(&self) -> bool {
        self.lines.len() >= MOST_LINES
    }

    /// Whether the segment with this key has been written.
    pub fn covers(&self, segment: usize) -> bool {
        self.segments.contains(&segment)
    }

    #[inline(always)]
    fn find(&mut self, address: u64) -> Option<usize> {
        let start = address & !(LINE as u64 - 1);
        if self.recent.0 != start {
            self.recent = (start, self.by_start.get(&start).copied());
        }
        self.recent.1
    }

    fn add_line(&mut self, segment: usize) -> usize {
        let (start, index) = (self.recent.0, self.lines.len());
        self.lines.push(Line {
            start,
            segment,
            written: 0,
            bytes: [0; LINE],
        });
        self.by_start.insert(start, index);
        self.recent.1 = Some(index);
        index
    }

    /// Announces writes to a segment.
    pub fn cover(&mut self, segment: usize) {
        if !self.covers(segment) {
            self.segments.push(segment);
        }
    }

    /// Notes an aligned store to a segment that is covered.
    #[inline(always)]
    pub fn write(&mut self, segment: usize, address: u64, bytes: usize, value: u64) {
        let index = self.find(address).unwrap_or_else(|| self.add_line(segment));
        let (line, offset) = (&mut self.lines[index], address as usize % LINE);
        fill(&mut line.bytes[offset..][..bytes], value);
        line.written |= ((1 << bytes) - 1) << offset;
    }

    /// Notes a store of any number of bytes to a segment that is covered.
    pub fn write_run(&mut self, segment: usize, mut address: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let index = self.find(address).unwrap_or_else(|| self.add_line(segment));
            let (line, offset) = (&mut self.lines[index], address as usize % LINE);
            let (part, rest) = bytes.split_at(bytes.len().min(LINE - offset));
            line.bytes[offset..][..part.len()].copy_from_slice(part);
            line.written |= u64::MAX >> (LINE - part.len()) << offset;
            (address, bytes) = (address + part.len() as u64, rest);
        }
    }

    /// What an aligned load sees, where memory holds `frozen`.
    #[inline(always)]
    pub fn read(&mut self, address: u64, bytes: usize, frozen: u64) -> u64 {
        let Some(index) = self.find(address) else {
            return frozen;
        };
        let (line, offset) = (&self.lines[index], address as usize % LINE);
        let (own, all) = (
            super::word::value_of(&line.bytes[offset..][..bytes]),
            (1 << bytes) - 1,
        );
        match line.written >> offset & all {
            0 => frozen,
            written if written == all => own,
            written => {
                let own_bytes = (0..bytes).filter(|byte| written >> byte & 1 != 0);
                let mask = own_bytes.fold(0, |mask, byte| mask | 0xff << (8 * byte));
                own & mask | frozen & !mask
            }
        }
    }

    /// Makes the writes visible to all.
    pub fn commit(&mut self, segments: &mut Slab<Segment>) {
        for line in self.lines.drain(..) {
            // Another gang may have freed it, in a program that races.
            let Some(segment) = segments.get_mut(line.segment) else {
                continue;
            };
            // The host's memory need not start on a line, so this may be negative.
            let offset = line.start.wrapping_sub(segment.data.start) as usize;
            let bytes = segment.bytes_mut();
            match bytes.get_mut(offset..).and_then(<[u8]>::first_chunk_mut) {
                Some(whole) if line.written == u64::MAX => *whole = line.bytes,
                _ => {
                    let mut rest = line.written;
                    while rest != 0 {
                        let byte = rest.trailing_zeros() as usize;
                        if let Some(to) = bytes.get_mut(offset.wrapping_add(byte)) {
                            *to = line.bytes[byte];
                        }
                        rest &= rest - 1;
                    }
                }
            }
        }
        self.by_start.clear();
        self.segments.clear();
        self.recent = (0, None);
    }
}
