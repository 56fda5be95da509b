//! A copy of a mapping's host data as it was when the device last agreed with it.

use std::collections::BTreeMap;

use crate::address::HostRange;
use crate::host::pages;

/// How much of the host's data is compared at a time.
const STEP: usize = 16 << 10;

/// What the host has done to data since it was copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It wrote another value, first at this offset in the mapping.
    Written(usize),
    /// It gave the memory back to the system.
    Freed,
}

/// Some parts of a mapping, by their start and end offsets; no two touch.
#[derive(Default)]
pub struct Parts(BTreeMap<usize, usize>);

impl Parts {
    pub fn add(&mut self, offset: usize, bytes: usize) {
        let (mut start, mut end) = (offset, offset + bytes);
        while let Some((&other, &other_end)) = self.0.range(..=end).next_back()
            && other_end >= start
        {
            self.0.remove(&other);
            (start, end) = (start.min(other), end.max(other_end));
        }
        self.0.insert(start, end);
    }

    pub fn contains(&self, offset: usize) -> bool {
        let nearest = self.0.range(..=offset).next_back();
        nearest.is_some_and(|(_, &end)| offset < end)
    }
}

pub struct Shadow {
    host: HostRange,
    /// Empty until the first copy. The system backs only the pages that copies touch.
    bytes: Vec<u8>,
    copied: Parts,
}

impl Shadow {
    pub fn new(host: HostRange) -> Self {
        Self {
            host,
            bytes: Vec::new(),
            copied: Parts::default(),
        }
    }

    /// Notes that `part` has just been copied one way or the other, and returns its bytes.
    pub fn refresh(&mut self, part: HostRange) -> &[u8] {
        if self.bytes.is_empty() {
            self.bytes = vec![0; self.host.len()];
        }
        let offset = part.start() - self.host.start();
        self.copied.add(offset, part.len());
        let bytes = &mut self.bytes[offset..][..part.len()];
        part.read(bytes);
        bytes
    }

    /// The first change in `part`, among the bytes that have been copied.
    pub fn first_change(&self, part: HostRange) -> Option<Change> {
        let from = part.start() - self.host.start();
        let to = from + part.len();
        let mut buffer = vec![0; STEP.min(part.len())];
        self.copied.0.range(..to).find_map(|(&start, &end)| {
            let (start, end) = (start.max(from), end.min(to));
            if start < end && !pages::are_mapped(self.host.start() + start, end - start) {
                return Some(Change::Freed);
            }
            (start..end).step_by(STEP).find_map(|offset| {
                let now = &mut buffer[..STEP.min(end - offset)];
                self.host.part(offset, now.len()).read(now);
                let then = &self.bytes[offset..][..now.len()];
                let agreeing = || now.iter().zip(then).take_while(|(a, b)| a == b).count();
                (now != then).then(|| Change::Written(offset + agreeing()))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::address::HostAddr;

    const LEN: usize = 48;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn exactly_the_bytes_changed_since_their_last_copy_are_stale(
            steps in prop::collection::vec((any::<bool>(), 0..LEN, 1..12_usize), 1..40),
        ) {
            let mut memory = [0_u8; LEN];
            // SAFETY: `memory` outlives the range, and is reached through it alone.
            let host = unsafe { HostRange::new(HostAddr::of(memory.as_mut_ptr()), LEN) }.unwrap();
            let mut shadow = Shadow::new(host);
            let mut stale = [None; LEN];
            for (version, (is_copy, offset, len)) in (1..).zip(steps) {
                let part = host.part(offset, len.min(LEN - offset));
                let span = offset..offset + part.len();
                let expected = span.clone().find(|&byte| stale[byte] == Some(true));
                prop_assert_eq!(shadow.first_change(part), expected.map(Change::Written));
                if is_copy {
                    shadow.refresh(part);
                    stale[span].fill(Some(false));
                } else {
                    part.write(&vec![version; part.len()]);
                    stale[span].iter_mut().flatten().for_each(|byte| *byte = true);
                }
            }
        }
    }
}
