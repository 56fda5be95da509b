//! What the checker keeps beside a segment: which bytes are written, and who last used each element.

use std::ops::Range;

use crate::site::Site;

/// A count of a gang's synchronisations.
pub type Time = u32;

/// Marks are made a page at a time, as kernels come to use them.
const PAGE_BYTES: usize = 2048;

/// One access that is remembered.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    /// The gang's number among all that were checked, so that 0 is older than any launch.
    pub gang: u32,
    pub time: Time,
    line: u32,
    file: u16,
    /// The thread's number in its gang, under the flags.
    thread: u16,
}

impl Mark {
    const ATOMIC: u16 = 1 << 15;
    /// Several threads wrote the same value, so it does not matter whose a reader sees.
    const AGREED: u16 = 1 << 14;
    /// Two bits from here hold, for a read, the closeness of the value's writer.
    const WRITER_SHIFT: u32 = 12;

    #[inline(always)]
    pub fn new(gang: u32, thread: u32, time: Time, site: Site, is_atomic: bool) -> Self {
        Self {
            gang,
            time,
            line: site.line,
            file: site.file,
            thread: thread as u16 | if is_atomic { Self::ATOMIC } else { 0 },
        }
    }

    #[inline(always)]
    pub fn thread(self) -> u32 {
        (self.thread & ((1 << Self::WRITER_SHIFT) - 1)).into()
    }

    pub fn site(self) -> Site {
        Site {
            file: self.file,
            column: 0,
            line: self.line,
        }
    }

    #[inline(always)]
    pub fn is_atomic(self) -> bool {
        self.thread & Self::ATOMIC != 0
    }

    pub fn is_agreed(self) -> bool {
        self.thread & Self::AGREED != 0
    }

    /// How much of the machine its thread shares with another's: 0 nothing, 1 a gang, 2 a warp, 3 all.
    #[inline(always)]
    fn closeness(self, other: Self) -> u16 {
        match self.thread() ^ other.thread() {
            _ if self.gang != other.gang => 0,
            0 => 3,
            1..32 => 2,
            _ => 1,
        }
    }

    /// This read, with a note of where its value came from.
    #[inline(always)]
    pub fn reading(mut self, write: Self) -> Self {
        if !write.is_agreed() {
            self.thread |= self.closeness(write) << Self::WRITER_SHIFT;
        }
        self
    }

    /// Whether this read took its value from a thread that is closer to it than `rival` is.
    pub fn is_fed_closer_than(self, rival: Self) -> bool {
        self.thread >> Self::WRITER_SHIFT & 3 > self.closeness(rival)
    }

    pub fn agreed(mut self) -> Self {
        self.thread |= Self::AGREED;
        self
    }
}

/// What is remembered of each element: its last write, and two reads by threads that nothing orders.
#[derive(Clone, Copy)]
pub enum Role {
    Write,
    FirstRead,
    SecondRead,
}

/// The marks of elements of one size: the smallest that has been accessed in the page.
#[derive(Default)]
pub struct Page {
    element_bits: u32,
    /// How many elements it has, or 0 before its first use.
    elements: usize,
    /// By role. Each stays empty until its first mark, since most arrays are only read or only written.
    marks: [Vec<Mark>; 3],
}

impl Page {
    #[inline(always)]
    pub fn mark(&self, role: Role, element: usize) -> Mark {
        let marks = &self.marks[role as usize];
        marks.get(element).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn set_mark(&mut self, role: Role, element: usize, mark: Mark) {
        let marks = &mut self.marks[role as usize];
        if marks.is_empty() {
            *marks = vec![Mark::default(); self.elements];
        }
        marks[element] = mark;
    }
}

/// What the checker knows of a segment.
pub struct Shadow {
    bytes: usize,
    /// A bit for each byte that nothing has written, or no words if there is none such.
    unwritten: Vec<u64>,
    pages: Vec<Page>,
}

impl Shadow {
    pub fn written(bytes: usize) -> Self {
        Self {
            bytes,
            unwritten: Vec::new(),
            pages: Vec::new(),
        }
    }

    pub fn unwritten(bytes: usize) -> Self {
        let mut shadow = Self::written(bytes);
        shadow.set_written(0..bytes, false);
        shadow
    }

    #[inline]
    pub fn set_written(&mut self, mut range: Range<usize>, is_written: bool) {
        if !is_written {
            self.unwritten.resize(self.bytes.div_ceil(64), 0);
        }
        while !range.is_empty()
            && let Some(word) = self.unwritten.get_mut(range.start / 64)
        {
            let count = range.len().min(64 - range.start % 64);
            let bits = u64::MAX >> (64 - count) << (range.start % 64);
            *word = if is_written {
                *word & !bits
            } else {
                *word | bits
            };
            range.start += count;
        }
    }

    /// Whether no byte of an aligned access was written. One that has some may be copying padding.
    #[inline(always)]
    pub fn is_unwritten(&self, offset: usize, bytes: usize) -> bool {
        let all = (1 << bytes) - 1;
        let word = self.unwritten.get(offset / 64);
        word.is_some_and(|word| word >> (offset % 64) & all == all)
    }

    pub fn clear_marks(&mut self) {
        self.pages.clear();
    }

    /// The page of an aligned access, and its elements there.
    #[inline(always)]
    pub fn elements(&mut self, offset: usize, bytes: usize) -> (&mut Page, Range<usize>) {
        let (index, bits) = (offset / PAGE_BYTES, bytes.trailing_zeros());
        let suits = |page: &Page| page.elements > 0 && page.element_bits <= bits;
        if !self.pages.get(index).is_some_and(suits) {
            self.refine(index, bits);
        }
        let page = &mut self.pages[index];
        let start = (offset % PAGE_BYTES) >> page.element_bits;
        let end = (start + (bytes >> page.element_bits)).min(page.elements);
        (page, start..end)
    }

    /// Gives a page smaller elements, each with the marks of the one that it was part of.
    #[cold]
    fn refine(&mut self, index: usize, bits: u32) {
        self.pages
            .resize_with(self.bytes.div_ceil(PAGE_BYTES), Page::default);
        let (page, bytes) = (
            &mut self.pages[index],
            PAGE_BYTES.min(self.bytes - index * PAGE_BYTES),
        );
        page.elements = bytes.div_ceil(1 << bits);
        for marks in page.marks.iter_mut().filter(|marks| !marks.is_empty()) {
            let inherited = |element: usize| marks[element << bits >> page.element_bits];
            *marks = (0..page.elements).map(inherited).collect();
        }
        page.element_bits = bits;
    }
}
