#![no_main]

use irstep::test_support::fuzzing;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

fuzz_target!(init: fuzzing::begin(), |bytes: &[u8]| fuzzing::try_trace(bytes));

fuzz_mutator!(|room: &mut [u8], size: usize, most: usize, seed: u32| {
    fuzzing::Mutator::new(seed, fuzzer_mutate).trace(room, size, most)
});
