//! Helps with a pipeline that LLVM refuses.

use crate::passes::OWN_PASS;
use crate::text::{CLOSE, nearest};

/// Adds the names nearest to an unknown pass. `listing` is what `opt --print-passes` prints.
pub fn explain_pipeline_error(complaint: &str, listing: &str) -> String {
    let unknown = complaint.strip_prefix("unknown ").and_then(|rest| rest.split('\'').nth(1));
    let Some(unknown) = unknown.and_then(|name| name.split('<').next()) else {
        return complaint.to_owned();
    };
    let passes = listing.lines().scan(true, |is_pass, line| {
        if !line.starts_with(' ') {
            *is_pass = !line.contains("analyses") && !line.starts_with("Machine");
        }
        Some(line.strip_prefix("  ").filter(|_| *is_pass).and_then(|name| name.split('<').next()))
    });
    let names: Vec<&str> = passes.flatten().chain(["default", OWN_PASS]).collect();
    if names.contains(&unknown) {
        return format!(
            "{complaint}\nthat pass exists, but not at this level: wrap it in `function(…)`, `cgscc(…)` or `loop(…)`, or move it out"
        );
    }
    let bare = unknown.to_lowercase();
    let bare = bare.trim_end_matches("pass");
    let near: Vec<String> =
        nearest(bare, names, CLOSE).iter().map(|name| format!("`{name}`")).collect();
    if near.is_empty() {
        complaint.to_owned()
    } else {
        format!("{complaint}; did you mean {}?", near.join(" or "))
    }
}
