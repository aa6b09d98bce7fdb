//! A process can load only one library, so each test starts this program again for each.

use std::process::Command;

use super::*;
use crate::test_support;

const LIBRARY: &str = "IRSTEP_TEST_LIBRARY";

/// Runs `test` with each library loaded. `name` is that of the calling test.
fn with_each_library(name: &str, test: impl Fn(&Layout, &Specimens)) {
    if let Some(library) = std::env::var_os(LIBRARY) {
        crate::llvm::load(library.as_ref()).unwrap();
        crate::llvm::set_options(&["-disable-auto-upgrade-debug-info".to_owned()]).unwrap();
        let table = Layout::of(crate::llvm::version()[0]).unwrap();
        return test(&table, &Specimens::make().unwrap());
    }
    for library in test_support::libraries() {
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.args(["--exact", &format!("llvm::layout::tests::{name}")]).env(LIBRARY, &library);
        let output = again.output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(said.contains(" 1 passed"), "with {}:\n{said}", library.display());
    }
}

#[test]
fn each_number_spoiled_in_turn_fails_the_check() {
    with_each_library("each_number_spoiled_in_turn_fails_the_check", |table, specimens| {
        prove(table, specimens).unwrap();
        let mut unnoticed = Vec::new();
        for field in Field::all() {
            let proof = PROOFS.iter().find(|proof| proof.fields.contains(&field)).unwrap();
            for number in field.candidates().filter(|&number| number != table[field]) {
                let mut spoiled = table.clone();
                spoiled[field] = number;
                if proof.holds(&spoiled, specimens) && prove(&spoiled, specimens).is_ok() {
                    unnoticed.push((field, number));
                }
            }
        }
        assert_eq!(unnoticed, []);
    });
}

#[test]
fn calibration_finds_the_table_that_is_hidden_from_it() {
    with_each_library("calibration_finds_the_table_that_is_hidden_from_it", |table, specimens| {
        let found = calibrate(specimens).unwrap();
        let wrong = Field::all().filter(|&field| found[field] != table[field]);
        assert_eq!(wrong.map(|field| (field, found[field])).collect::<Vec<_>>(), []);
    });
}
