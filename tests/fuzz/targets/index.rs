#![no_main]

use irstep::test_support::fuzzing;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

const BUILD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/build");

fuzz_target!(init: fuzzing::begin(), |bytes: &[u8]| fuzzing::try_index(bytes, BUILD.as_ref()));

fuzz_mutator!(|room: &mut [u8], size: usize, most: usize, seed: u32| {
    fuzzing::Mutator::new(seed, fuzzer_mutate).index(room, size, most)
});
