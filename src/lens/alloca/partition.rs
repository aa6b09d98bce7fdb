//! Where a set of slices is cut.

use std::cmp::Reverse;
use std::ops::Range;

use super::slice::{Slice, length};

/// In a larger alloca, only a load or store of all of it can be split.
const MAX_SIZE_FOR_PARTIAL_SPLITS: u64 = 1024;

/// Slices are named by their index.
#[derive(Clone, Debug)]
pub struct Partition {
    pub bytes: Range<u64>,
    /// The slices that begin here.
    pub own: Range<usize>,
    /// The split slices that began earlier.
    pub tails: Vec<usize>,
}

impl Partition {
    pub fn members(&self) -> impl Iterator<Item = usize> {
        self.tails.iter().copied().chain(self.own.clone())
    }
}

/// The order that [`partitions`] needs.
pub fn order(slice: &Slice) -> impl Ord + use<> {
    (slice.bytes.start, slice.is_splittable, Reverse(slice.bytes.end))
}

/// A load or store stays splittable only if neither of its ends lies inside another slice.
pub fn pin_straddled(slices: &mut [Slice], whole: &Range<u64>) {
    let is_small = length(whole) <= MAX_SIZE_FOR_PARTIAL_SPLITS;
    let mut is_inside = vec![false; if is_small { length(whole) as usize + 1 } else { 0 }];
    let index = |byte: u64| (byte - whole.start) as usize;
    for slice in slices.iter().filter(|_| is_small) {
        is_inside[index(slice.bytes.start) + 1..index(slice.bytes.end)].fill(true);
    }
    for slice in slices.iter_mut().filter(|slice| slice.access.ty().is_some()) {
        slice.is_splittable &= if is_small {
            !is_inside[index(slice.bytes.start)] && !is_inside[index(slice.bytes.end)]
        } else {
            slice.bytes == *whole
        };
    }
}

/// Overlapping unsplittable slices share a partition; splittable ones fill what lies between.
pub fn partitions(slices: &[Slice]) -> Vec<Partition> {
    let mut all: Vec<Partition> = Vec::new();
    loop {
        let (next, cut) = all.last().map_or((0, 0), |last| (last.own.end, last.bytes.end));
        let earlier = all.last().into_iter().flat_map(Partition::members);
        let tails: Vec<usize> = earlier.filter(|&index| slices[index].bytes.end > cut).collect();
        let reach = tails.iter().map(|&index| slices[index].bytes.end).max();
        let (bytes, count) = match (slices.get(next), reach) {
            (None, None) => return all,
            (None, Some(reach)) => (cut..reach, 0),
            (Some(first), Some(_)) if !first.is_splittable && first.bytes.start > cut => {
                (cut..first.bytes.start, 0)
            }
            (Some(first), _) => {
                let (end, count) = extent(&slices[next..]);
                (reach.map_or(first.bytes.start, |_| cut)..end, count)
            }
        };
        all.push(Partition { bytes, own: next..next + count, tails });
    }
}

/// Where the partition that the first slice opens ends, and how many slices begin in it.
fn extent(slices: &[Slice]) -> (u64, usize) {
    let (first, mut end) = (&slices[0], slices[0].bytes.end);
    for (count, slice) in slices.iter().enumerate() {
        if slice.bytes.start >= end {
            return (end, count);
        } else if slice.is_splittable == first.is_splittable {
            end = end.max(slice.bytes.end);
        } else if first.is_splittable {
            return (slice.bytes.start, count);
        }
    }
    (end, slices.len())
}
