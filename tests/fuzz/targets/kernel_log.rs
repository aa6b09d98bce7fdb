#![no_main]

use irstep::test_support::fuzzing;
use libfuzzer_sys::fuzz_target;

const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/refused/program.irtrace");

fuzz_target!(init: fuzzing::begin(), |bytes: &[u8]| fuzzing::try_kernel_log(bytes, PROGRAM.as_ref()));
