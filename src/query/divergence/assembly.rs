//! Compares what the back end made of two runs, function by function.

use std::collections::BTreeMap;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::query::assembly::syntax::split_comment;

/// Lines that say where the code came from, and are none of it.
const REMARKS: [&str; 8] = ["#", "//", ";", "@ ", ".file", ".ident", ".loc", ".Ltmp"];

/// For each function whose code differs, the lines that only each side has. `None` stands for all
/// that lies outside functions.
pub fn differences(texts: [&str; 2]) -> BTreeMap<Option<&str>, [Vec<String>; 2]> {
    let mut pieces: BTreeMap<Option<&str>, [Vec<String>; 2]> = BTreeMap::new();
    for (side, text) in texts.into_iter().enumerate() {
        let (mut function, mut is_debug_info) = (None, false);
        for line in text.lines().map(str::trim) {
            function = line.split_once("-- Begin function ").map(|(_, name)| name).or(function);
            if [".section", ".text", ".data", ".bss"].iter().any(|it| line.starts_with(it)) {
                is_debug_info = line.contains("debug_") || line.contains(".debug$");
            }
            let is_remark = REMARKS.iter().any(|start| line.starts_with(start));
            if !line.is_empty() && !is_remark && !is_debug_info {
                pieces.entry(function).or_default()[side].push(split_comment(line).0.to_owned());
            }
            function = function.filter(|_| !line.contains("-- End function"));
        }
    }
    pieces.retain(|_, [a, b]| a != b);
    pieces.into_iter().map(|(name, [a, b])| (name, unshared(&a, &b))).collect()
}

fn unshared(a: &[String], b: &[String]) -> [Vec<String>; 2] {
    let mut lines = [Vec::new(), Vec::new()];
    for operation in capture_diff_slices(Algorithm::Myers, a, b) {
        let (tag, ours, theirs) = operation.as_tag_tuple();
        if tag != DiffTag::Equal {
            lines[0].extend_from_slice(&a[ours]);
            lines[1].extend_from_slice(&b[theirs]);
        }
    }
    lines
}
