//! Captions for instruction selection.

use super::Act;
use super::spell::{few, several};
use crate::query::caption::spell::{name, statement};
use crate::text::counted;
use crate::trace::{Kind, Rewrite};

pub fn caption(act: &Act, rewrite: &Rewrite) -> Option<String> {
    let (trace, view) = (act.after.trace, act.after);
    if !trace.is_selection(rewrite) {
        return None;
    }
    let whole = &trace.rewrites()[trace.step_of(rewrite.lead)?];
    if whole.changes() != rewrite.changes() {
        let source = trace.origin(trace.changes()[rewrite.lead].entity)?;
        return Some(format!(
            "{} -> {}",
            statement(view, source),
            several(view, &act.lines.inserted)
        ));
    }
    let blocks = &act.blocks.inserted;
    let names = few(blocks.iter().map(|&block| view.name(block).to_owned()).collect());
    let made = act.lines.inserted.len();
    let Some(source) = blocks.iter().find_map(|&block| trace.origin(block)) else {
        return Some(format!("make {names}, with {}", counted(made, "instruction")));
    };
    let count = view.children(source).filter(|&id| trace.kind(id) == Kind::Instruction).count();
    let verb = if count == 1 { "becomes" } else { "become" };
    Some(format!(
        "select {} as {names}: {} {verb} {made}",
        name(view, source),
        counted(count, "instruction")
    ))
}
