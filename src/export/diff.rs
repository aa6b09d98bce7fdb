//! The debugger's listing as the text of a diff: changed lines, with a few around them.

use crate::trace::{Kind, Trace};
use crate::view::listing::{Breaks, Listing, Mark, Request, Row, Source};

const CONTEXT: usize = 3;

/// Each stretch is headed by its function and block, since lines have no numbers.
pub fn hunks(trace: &Trace, request: &Request) -> String {
    let listing = Listing::new(trace, request, &mut Breaks::default());
    let rows = &listing.rows;
    let is_near_change = |index: usize| {
        let near = &rows[index.saturating_sub(CONTEXT)..rows.len().min(index + CONTEXT + 1)];
        near.iter().any(|row| row.mark != Mark::Same) && rows[index].source != Source::Gap
    };
    let shown: Vec<usize> = (0..rows.len()).filter(|&index| is_near_change(index)).collect();
    let mut out = String::new();
    for stretch in shown.chunk_by(|one, next| one + 1 == *next) {
        out += &format!("@@ {} @@\n", place(trace, &listing, &rows[stretch[0]]));
        for row in stretch.iter().map(|&index| &rows[index]) {
            let sign = match row.mark {
                Mark::Same | Mark::Rewired => ' ',
                Mark::Removed | Mark::MovedFrom => '-',
                Mark::Added | Mark::MovedTo => '+',
            };
            out += &format!("{sign}{}\n", listing.text(trace, row.source, row.mark.is_old()));
        }
    }
    out
}

fn place(trace: &Trace, listing: &Listing, row: &Row) -> String {
    let view = trace.at(if row.mark.is_old() { listing.before } else { listing.after });
    let function = row.entity().and_then(|id| trace.function_of(id));
    let block = row.entity().and_then(|id| view.parent(id));
    let holders = function.into_iter().chain(block.filter(|&id| trace.kind(id) == Kind::Block));
    let names: Vec<String> = holders.map(|id| view.reference(id)).collect();
    if names.is_empty() { "module".to_owned() } else { names.join(", ") }
}
