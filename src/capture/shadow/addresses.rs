//! A table by the address of a value, in which values that lie together have their entries together.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

pub type ByAddress<T> = HashMap<usize, T, BuildHasherDefault<NearbyHasher>>;

#[derive(Default)]
pub struct NearbyHasher(u64);

impl Hasher for NearbyHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("only addresses are hashed");
    }

    /// The table takes the bucket from the low bits, and tells entries apart by the high ones.
    #[inline]
    fn write_usize(&mut self, address: usize) {
        let spread = |number: usize| (number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bucket = (spread(address >> 11) >> 32) + (address as u64 >> 7 & 15);
        self.0 = spread(address) & u64::MAX << 57 | bucket;
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
