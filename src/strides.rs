//! Where the elements of an array with gaps lie.

use std::ops::Range;

use smallvec::SmallVec;

/// Stretches of bytes with no gap, at regular distances.
#[derive(Clone)]
pub struct Strides {
    /// The bytes in each stretch.
    run: usize,
    /// The distance and the number of stretches in each further dimension.
    steps: SmallVec<[(usize, usize); 4]>,
}

impl Strides {
    /// `dimensions` are each one's stride in bytes and its extent, the fastest first.
    pub fn new(element_size: usize, dimensions: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let (mut run, mut steps) = (element_size, SmallVec::new());
        for (stride, extent) in dimensions.into_iter().filter(|&(_, extent)| extent > 1) {
            if steps.is_empty() && stride == run {
                run = run.saturating_mul(extent)
            } else {
                steps.push((stride, extent))
            }
        }
        Self { run, steps }
    }

    /// Whether there is more than one stretch.
    pub fn has_gaps(&self) -> bool {
        !self.steps.is_empty()
    }

    /// Each stretch, as distances from the first element.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.steps.iter().map(|(_, extent)| extent).product()).map(|mut number: usize| {
            let mut start = 0;
            for &(stride, extent) in &self.steps {
                start += number % extent * stride;
                number /= extent;
            }
            start..start + self.run
        })
    }
}
