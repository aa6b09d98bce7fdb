//! Functions that are large in one respect are recorded faithfully, in a trace that grows with the edits.

use std::fs;

use irstep::test_support::Shape;

use crate::support::{irstep, run};

/// Records with every check, and returns the trace's size.
fn checked_size(shape: Shape, count: usize, pipeline: &str) -> u64 {
    let folder = tempfile::tempdir().unwrap();
    let [module, trace] = ["m.ll", "m.irtrace"].map(|name| folder.path().join(name));
    fs::write(&module, shape.module(count)).unwrap();
    let mut record = irstep();
    record.arg("record").arg(module).args(["--check-replay", "--passes", pipeline, "-o"]);
    run(record.arg(&trace)).exits(0).says(&["the replay equals"]);
    trace.metadata().unwrap().len()
}

#[test]
fn a_wide_phi_or_switch_costs_room_only_for_its_edits() {
    for shape in [Shape::Phi, Shape::Switch] {
        let pipeline = "function(instcombine<no-verify-fixpoint>,simplifycfg)";
        let [small, large] = [100, 400].map(|count| checked_size(shape, count, pipeline));
        assert!(large < 4 * small, "{shape:?}: {small} and {large} bytes");
    }
}

#[test]
fn scalarrepl_is_followed_through_a_long_function() {
    checked_size(Shape::Allocas, 450, "scalarrepl");
}
