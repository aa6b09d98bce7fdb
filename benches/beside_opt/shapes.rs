//! How the cost of recording grows on functions that are large in one respect.

use std::fs;

use crate::Bench;
use crate::measure::Cost;
use crate::report::{heading, megabytes};
use crate::support::Shape;

/// How often a shape's part is repeated at the usual size.
fn usual_count(shape: Shape) -> usize {
    match shape {
        Shape::Block | Shape::Metadata => 1000,
        Shape::Allocas => 2000,
        Shape::Phi => 300,
        Shape::Switch => 500,
        Shape::Loops => 100,
    }
}

impl Bench {
    /// Each cell has the figure at the usual size, and then that at ten times the size.
    pub fn shapes(&self, is_chosen: impl Fn(&str) -> bool) {
        let optimized = Shape::ALL.map(|shape| (shape.name(), shape, ["default<O2>"; 2]));
        // `opt` has no `scalarrepl`, so it runs the pass that took its place.
        let own = ("scalarrepl".to_owned(), Shape::Allocas, ["sroa", "scalarrepl"]);
        let rows = optimized.into_iter().chain([own]);
        let rows: Vec<_> = rows.filter(|(name, ..)| is_chosen(&format!("shapes-{name}"))).collect();
        if !rows.is_empty() {
            heading(&[
                "Shape",
                "Count",
                "`opt`",
                "`record`",
                "Peak memory",
                "Added memory",
                "Trace size",
            ]);
        }
        rows.into_iter().for_each(|(name, shape, passes)| self.shape_row(&name, shape, passes));
    }

    fn shape_row(&self, name: &str, shape: Shape, [theirs, ours]: [&str; 2]) {
        let [usual, large] = [1, 10].map(|size| {
            let count = size * usual_count(shape);
            let [module, trace] =
                ["ll", "irtrace"].map(|it| self.file(&format!("{name}-{size}"), it));
            fs::write(&module, shape.module(count)).unwrap();
            let [base, recording] = Cost::of([
                self.opt(&module).args(["-disable-output", "-passes", theirs]),
                self.record(&module, &trace).args(["--passes", ours]),
            ]);
            [
                count.to_string(),
                format!("{:.2} s", base.seconds),
                format!("{:.1}x", recording.seconds / base.seconds),
                format!("{:.1}x", recording.megabytes / base.megabytes),
                format!("{:.0} MB", recording.beyond(base).megabytes),
                format!("{:.2} MB", megabytes(&trace)),
            ]
        });
        let cells = usual.iter().zip(large).map(|(usual, large)| format!("{usual}, {large}"));
        println!("| {name} | {} |", Vec::from_iter(cells).join(" | "));
    }
}
