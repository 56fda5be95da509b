//! The numbers below a count, in an order that a seed chooses.

/// Steps through the numbers by a stride that shares no factor with their count.
pub struct Shuffled {
    count: u64,
    left: u64,
    next: u64,
    stride: u64,
}

/// A number of 32 bits that looks unrelated to `value`.
pub fn scramble(value: u64) -> u64 {
    let value = (value ^ value >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (value ^ value >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32
}

fn common_factor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_factor(b, a % b) }
}

impl Shuffled {
    /// The seed 0 leaves them in order.
    pub fn new(count: u32, seed: u64) -> Self {
        let (count, mut next, mut stride) = (u64::from(count), 0, 1);
        if seed != 0 && count > 1 {
            (next, stride) = (scramble(seed) % count, scramble(!seed) % count);
            while common_factor(stride, count) != 1 {
                stride += 1;
            }
        }
        Self {
            count,
            left: count,
            next,
            stride,
        }
    }
}

impl Iterator for Shuffled {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.left = self.left.checked_sub(1)?;
        let number = self.next;
        self.next = (number + self.stride) % self.count;
        Some(number as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_comes_once() {
        for (count, seed) in (0..40).flat_map(|count| (0..20).map(move |seed| (count, seed))) {
            let mut numbers = Vec::from_iter(Shuffled::new(count, seed));
            numbers.sort_unstable();
            assert_eq!(numbers, Vec::from_iter(0..count));
        }
    }
}
