//! Says in one line what a rewrite did, from its before and after.

mod address_space;
mod allocas;
mod blocks;
mod bundles;
mod constant;
mod edit;
mod expression;
mod flow;
mod fold;
mod function;
mod machine;
mod memory;
mod relocation;
mod rest;
mod spell;
mod story;
mod structural;
#[cfg(test)]
mod tests;
mod thread;
mod twins;
mod value;
mod words;

pub use expression::{Flags, expression, nested};
pub use spell::{name, readable, statement};

use crate::trace::{ChangeId, ChangeKind, Kind, Rewrite, Trace};
use spell::on_one_line;
use story::Story;

/// Works for a step and for one of its parts. It is never cut off: a screen clips or wraps it.
pub fn caption(trace: &Trace, rewrite: &Rewrite) -> String {
    if trace.is_machine_step(rewrite) {
        return on_one_line(machine::caption(trace, rewrite));
    }
    let story = Story::new(trace, rewrite);
    let told = relocation::caption(&story)
        .or_else(|| structural::caption(&story))
        .or_else(|| function::caption(&story))
        .or_else(|| memory::caption(&story))
        .or_else(|| thread::caption(&story))
        .or_else(|| twins::caption(&story))
        .or_else(|| flow::caption(&story))
        .or_else(|| address_space::caption(&story))
        .or_else(|| value::caption(&story));
    told.map_or_else(|| change_caption(trace, rewrite.lead), on_one_line)
}

/// Describes one change alone.
pub fn change_caption(trace: &Trace, index: ChangeId) -> String {
    let change = &trace.changes()[index];
    if trace.is_machine(change.entity) {
        return on_one_line(machine::change_caption(trace, index));
    }
    let [before, after] = [index.before(), index.after()].map(|moment| trace.at(moment));
    let id = change.entity;
    let text = match change.kind {
        ChangeKind::Insert => match after.parent(id).filter(|&it| trace.kind(it) == Kind::Block) {
            Some(block) => format!("insert {} in {}", statement(after, id), name(after, block)),
            None => format!("add {}", statement(after, id)),
        },
        ChangeKind::Erase => format!("erase {}", statement(before, id)),
        ChangeKind::Move => value::moved(before, after, id),
        ChangeKind::Replace(by) if before.name(id).is_empty() => {
            format!("replace {} with {}", statement(before, id), expression(after, by))
        }
        ChangeKind::Replace(by) if name(before, id) == name(after, by) => {
            format!("replace uses of {} with the new {}", name(before, id), statement(after, by))
        }
        ChangeKind::Replace(by) => {
            format!("replace uses of {} with {}", name(before, id), name(after, by))
        }
        ChangeKind::Modify => edit::caption(before, after, id),
        ChangeKind::Rename => format!("rename {} to {}", name(before, id), name(after, id)),
    };
    on_one_line(text)
}
