//! A sorted set of disjoint address ranges that readers search side by side.
//!
//! It is a B-tree of three levels whose nodes never merge. Those of a `BTreeMap` split and merge,
//! and so reach the heap, when the same entry comes and goes at every launch.

use std::ops::Range;

/// The children of a node. Tests use few, so that they reach every level.
const WIDTH: usize = if cfg!(test) { 8 } else { 64 };

/// How many children a search steps over at first.
const STRIDE: usize = WIDTH.isqrt();

/// A value that occupies addresses. It keeps the same, non-empty range while it is in a map.
pub trait Extent {
    /// The addresses.
    fn extent(&self) -> Range<usize>;
}

/// Values with disjoint extents, in address order.
pub struct RangeMap<V> {
    /// Only the root grows without bound, by one entry for thousands of values.
    root: Node<Node<Node<Leaf<V>>>>,
}

impl<V> Default for RangeMap<V> {
    fn default() -> Self {
        Self {
            root: Node {
                firsts: Vec::new(),
                children: Vec::new(),
            },
        }
    }
}

/// One value, or a node with all the values beneath it.
trait Tree: Sized {
    type Value: Extent;

    fn of(value: Self::Value) -> Self;
    /// The extent of its first value.
    fn first(&self) -> Range<usize>;
    /// Whether it has no values. Only the last node of a level stays once that is so.
    fn is_empty(&self) -> bool;
    fn values(&self) -> impl Iterator<Item = &Self::Value>;
    fn last_before(&self, address: usize) -> Option<&Self::Value>;
    fn last_before_mut(&mut self, address: usize) -> Option<&mut Self::Value>;
    /// The extent of `last_before`, found without reading a value. `first` is this tree's.
    fn extent_before(&self, first: &Range<usize>, address: usize) -> Option<Range<usize>>;
    fn first_from(&self, address: usize) -> Option<&Self::Value>;
    /// Adds a value, and gives the tree that must follow this one if it had to split.
    fn insert(&mut self, value: Self::Value) -> Option<Self>;
    fn remove(&mut self, start: usize) -> Option<Self::Value>;
}

struct Leaf<V>(Option<V>);

impl<V: Extent> Tree for Leaf<V> {
    type Value = V;

    fn of(value: V) -> Self {
        Self(Some(value))
    }

    fn first(&self) -> Range<usize> {
        self.0.as_ref().map_or(0..0, V::extent)
    }

    fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn values(&self) -> impl Iterator<Item = &V> {
        self.0.iter()
    }

    fn last_before(&self, _: usize) -> Option<&V> {
        self.0.as_ref()
    }

    fn last_before_mut(&mut self, _: usize) -> Option<&mut V> {
        self.0.as_mut()
    }

    fn extent_before(&self, first: &Range<usize>, _: usize) -> Option<Range<usize>> {
        Some(first.clone())
    }

    fn first_from(&self, address: usize) -> Option<&V> {
        self.0.as_ref().filter(|_| self.first().start >= address)
    }

    fn insert(&mut self, value: V) -> Option<Self> {
        let comes_first = self.is_empty() || value.extent().start < self.first().start;
        if comes_first {
            self.0.replace(value)
        } else {
            Some(value)
        }
        .map(Self::of)
    }

    fn remove(&mut self, start: usize) -> Option<V> {
        self.0.take_if(|value| value.extent().start == start)
    }
}

struct Node<T> {
    /// The first extent of each child, apart from them so that a search reads few cache lines.
    firsts: Vec<Range<usize>>,
    children: Vec<T>,
}

impl<T: Tree> Node<T> {
    fn new() -> Self {
        Self {
            firsts: Vec::with_capacity(WIDTH + 1),
            children: Vec::with_capacity(WIDTH + 1),
        }
    }

    #[inline]
    fn index_before(&self, address: usize) -> Option<usize> {
        // The upper levels of a small map have one child, and new data often lies past all the rest.
        if self.firsts.last()?.start < address {
            return Some(self.firsts.len() - 1);
        }
        // Two rounds of loads that do not wait for each other, where bisection would miss the cache in turn.
        let is_before = |first: &Range<usize>| usize::from(first.start < address);
        let strides = self.firsts.chunks_exact(STRIDE);
        let passed = STRIDE
            * strides
                .map(|stride| is_before(&stride[STRIDE - 1]))
                .sum::<usize>();
        let rest = self.firsts[passed..].iter().take(STRIDE - 1);
        (passed + rest.map(is_before).sum::<usize>()).checked_sub(1)
    }

    /// Adds a value without splitting, and says whether it went to the last child.
    fn grow(&mut self, value: T::Value) -> bool {
        if self.children.is_empty() {
            self.firsts.push(value.extent());
            self.children.push(T::of(value));
            return true;
        }
        let index = self.index_before(value.extent().start).unwrap_or(0);
        let is_last = index + 1 == self.children.len();
        if let Some(next) = self.children[index].insert(value) {
            self.firsts.insert(index + 1, next.first());
            self.children.insert(index + 1, next);
        }
        self.firsts[index] = self.children[index].first();
        is_last
    }
}

impl<T: Tree> Tree for Node<T> {
    type Value = T::Value;

    fn of(value: T::Value) -> Self {
        let mut node = Self::new();
        node.grow(value);
        node
    }

    fn first(&self) -> Range<usize> {
        self.firsts[0].clone()
    }

    fn is_empty(&self) -> bool {
        self.children[0].is_empty()
    }

    fn values(&self) -> impl Iterator<Item = &T::Value> {
        self.children.iter().flat_map(T::values)
    }

    #[inline]
    fn last_before(&self, address: usize) -> Option<&T::Value> {
        self.children[self.index_before(address)?].last_before(address)
    }

    #[inline]
    fn last_before_mut(&mut self, address: usize) -> Option<&mut T::Value> {
        let index = self.index_before(address)?;
        self.children[index].last_before_mut(address)
    }

    #[inline]
    fn extent_before(&self, _: &Range<usize>, address: usize) -> Option<Range<usize>> {
        let index = self.index_before(address)?;
        self.children[index].extent_before(&self.firsts[index], address)
    }

    fn first_from(&self, address: usize) -> Option<&T::Value> {
        self.children[self.index_before(address).unwrap_or(0)..]
            .iter()
            .find_map(|child| child.first_from(address))
    }

    fn insert(&mut self, value: T::Value) -> Option<Self> {
        let is_last = self.grow(value);
        (self.children.len() > WIDTH).then(|| {
            // Data is often mapped in address order, and then a node that is left behind gains no more.
            let kept = if is_last { WIDTH * 7 / 8 } else { WIDTH / 2 };
            let mut next = Self::new();
            next.firsts.extend(self.firsts.drain(kept..));
            next.children.extend(self.children.drain(kept..));
            next
        })
    }

    fn remove(&mut self, start: usize) -> Option<T::Value> {
        let index = self.index_before(start.checked_add(1)?)?;
        let value = self.children[index].remove(start)?;
        if self.children[index].is_empty() && self.children.len() > 1 {
            self.firsts.remove(index);
            self.children.remove(index);
        } else {
            self.firsts[index] = self.children[index].first();
        }
        Some(value)
    }
}

impl<V: Extent> RangeMap<V> {
    /// The last value that starts before `address`.
    #[inline]
    pub fn last_before(&self, address: usize) -> Option<&V> {
        self.root.last_before(address)
    }

    /// The first value that starts at `address` or later.
    pub fn first_from(&self, address: usize) -> Option<&V> {
        self.root.first_from(address)
    }

    /// The last value that shares an address with `range`.
    #[inline]
    pub fn overlapping(&self, range: Range<usize>) -> Option<&V> {
        self.last_before(range.end)
            .filter(|value| value.extent().end > range.start)
    }

    /// Every value that shares an address with `range`, in order.
    pub fn all_overlapping(&self, range: Range<usize>) -> impl Iterator<Item = &V> {
        let first = self
            .at(range.start)
            .or_else(|| self.first_from(range.start));
        std::iter::successors(first, |value| self.first_from(value.extent().end))
            .take_while(move |value| value.extent().start < range.end)
    }

    /// As `overlapping`, to change the value.
    #[inline]
    pub fn overlapping_mut(&mut self, range: Range<usize>) -> Option<&mut V> {
        self.root
            .last_before_mut(range.end)
            .filter(|value| value.extent().end > range.start)
    }

    /// Whether one value has all of `range`, which is not empty. It is quicker than finding the value.
    #[inline]
    pub fn covers(&self, range: Range<usize>) -> bool {
        let found = self.root.extent_before(&(0..0), range.end);
        found.is_some_and(|extent| extent.start <= range.start && range.end <= extent.end)
    }

    /// The value that holds `address`.
    #[inline]
    pub fn at(&self, address: usize) -> Option<&V> {
        self.overlapping(address..address.saturating_add(1))
    }

    /// Adds a value that overlaps no other.
    pub fn insert(&mut self, value: V) {
        debug_assert!(self.overlapping(value.extent()).is_none());
        self.root.grow(value);
    }

    /// Takes out the value that starts at `start`.
    pub fn remove(&mut self, start: usize) -> Option<V> {
        self.root.remove(start)
    }

    /// Takes out every value that shares an address with `range`.
    pub fn remove_overlapping(&mut self, range: Range<usize>) {
        while let Some(value) = self.overlapping(range.clone()) {
            self.remove(value.extent().start);
        }
    }

    /// The values in address order.
    pub fn iter(&self) -> impl Iterator<Item = &V> {
        self.root.values()
    }
}

impl Extent for Range<usize> {
    fn extent(&self) -> Range<usize> {
        self.clone()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_a_sorted_list(steps in prop::collection::vec((0..6000usize, 1..12usize, 0..200u8), 0..3000)) {
            let (mut map, mut list) = (RangeMap::default(), Vec::<Range<usize>>::new());
            for (start, len, action) in steps {
                let range = start..start + if action == 0 { len * 100 } else { len };
                let overlaps = |other: &Range<usize>| other.start < range.end && range.start < other.end;
                let found = list.iter().rfind(|other| overlaps(other)).cloned();
                prop_assert_eq!(map.overlapping(range.clone()), found.as_ref());
                prop_assert_eq!(map.overlapping_mut(range.clone()).cloned(), found.clone());
                prop_assert_eq!(map.covers(range.clone()), found.as_ref().is_some_and(|other| other.start <= start && range.end <= other.end));
                prop_assert_eq!(map.first_from(start), list.iter().find(|other| other.start >= start));
                if action < 40 {
                    map.remove_overlapping(range.clone());
                    list.retain(|other| !overlaps(other));
                } else if found.is_none() {
                    map.insert(range.clone());
                    list.insert(list.partition_point(|other| other.start < start), range);
                }
            }
            prop_assert!(map.iter().eq(&list));
        }
    }
}
