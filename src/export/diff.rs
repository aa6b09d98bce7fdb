//! The debugger's listing as the text of a diff: changed lines, with a few around them.

use crate::trace::{Kind, Trace};
use crate::view::listing::{Listing, Mark, Row, Source};

const CONTEXT: usize = 3;

/// The rows that are `wanted`. Each stretch is headed by its function and block, since lines have
/// no numbers. Its context stops short of other changes, which would look as if they belonged to it.
pub fn hunks(trace: &Trace, listing: &Listing, wanted: impl Fn(usize) -> bool) -> String {
    let rows = &listing.rows;
    let is_near_change = |index: usize| {
        let is_context = |&row: &usize| wanted(row) || !rows[row].mark.is_change();
        let above = (index.saturating_sub(CONTEXT)..=index).rev().take_while(is_context);
        let below = (index..rows.len().min(index + CONTEXT + 1)).take_while(is_context);
        above.chain(below).any(&wanted) && rows[index].source != Source::Gap
    };
    let shown: Vec<usize> = (0..rows.len()).filter(|&index| is_near_change(index)).collect();
    let mut out = String::new();
    for stretch in shown.chunk_by(|one, next| one + 1 == *next) {
        out += &format!("@@ {} @@\n", place(trace, listing, &rows[stretch[0]]));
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
