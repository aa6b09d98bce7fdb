//! Tells a loss of a variable's value from the upkeep of its records, and says what became of the value.

use super::{Event, Record, Variable};
use crate::ir::Opcode;
use crate::query::caption::{expression, name, statement};
use crate::trace::{Id, Kind, Trace, View};

pub struct Loss {
    /// What the pass run did to the value that the record named.
    pub cause: Option<String>,
    /// What the record could have said, from values that are left. This is inferred.
    pub salvage: Option<String>,
}

impl Loss {
    /// A pass may take several steps over one record, so an event is judged by the end of its run.
    pub(super) fn of(trace: &Trace, variable: &Variable, event: &Event) -> Option<Loss> {
        let rewrite = &trace.rewrites()[event.step];
        let run = &trace.runs()[rewrite.run];
        let (before, end) = (trace.at(rewrite.before), trace.at(run.after.max(rewrite.after)));
        if event.after.as_ref().is_some_and(Record::has_location) {
            return None;
        }
        let record = event.before.as_ref().or(event.after.as_ref())?;
        let overlapping = |view| {
            let records = variable.records_in(view).into_iter();
            records.filter(|it: &Record| it.overlaps(record)).collect::<Vec<_>>()
        };
        let (had, has) = (overlapping(trace.at(run.before)), overlapping(end));
        let is_new = |it: &&Record| had.iter().all(|old| old.id != it.id);
        let is_dead_at_end = has.iter().any(|it| it.id == record.id && !it.has_location());
        let is_loss = match (&event.before, &event.after) {
            (Some(old), _) if !old.has_location() => false,
            // A new record without a location is a loss only if it ends one that had a value.
            (None, _) => {
                let is_gone = |old: &Record| old.has_value && has.iter().all(|it| it.id != old.id);
                let is_promotion = had.iter().any(|it| it.has_address);
                is_dead_at_end && !is_promotion && had.iter().any(is_gone)
            }
            // A variable that leaves memory gets records of its values in return.
            (Some(old), _) if !old.has_value => !has.iter().any(Record::has_location),
            // A line that sinks leaves such a record behind, and takes a new one along.
            (Some(old), Some(_)) => {
                is_dead_at_end && !has.iter().filter(is_new).any(|it| it.says_the_same_as(old))
            }
            (Some(old), None) => {
                !has.iter().any(Record::has_location) && !is_overridden(before, old, &had)
            }
        };
        let value = event.before.as_ref().and_then(|it| it.operands.first().copied());
        let value = value.filter(|&id| trace.kind(id) == Kind::Instruction);
        // The step that hears of the record may come after the one that edits the value.
        let whole = value.map(|id| {
            (id, Some(trace.at(run.before)).filter(|it| it.parent(id).is_some()).unwrap_or(before))
        });
        is_loss.then(|| Loss {
            cause: whole.and_then(|(id, view)| cause(view, end, id)),
            salvage: whole.and_then(|(id, view)| salvage(view, end, id)),
        })
    }
}

/// Whether another record of the variable follows it before any instruction does.
fn is_overridden(view: View, record: &Record, all: &[Record]) -> bool {
    let later = view.children(record.block).skip_while(|&id| id != record.id).skip(1);
    let mut later = later.take_while(|&id| view.trace.kind(id) == Kind::DebugRecord);
    later.any(|id| all.iter().any(|it| it.id == id))
}

fn is_in(view: View, id: Id) -> bool {
    match view.trace.kind(id) {
        Kind::Instruction => view.parent(id).is_some_and(|block| view.parent(block).is_some()),
        _ => true,
    }
}

fn cause(before: View, after: View, value: Id) -> Option<String> {
    let was = statement(before, value);
    if !is_in(after, value) {
        Some(format!("deletes `{was}`"))
    } else if before.content(value).operands != after.content(value).operands
        && was != statement(after, value)
    {
        Some(format!("reuses `{was}` for `{}`", expression(after, value)))
    } else {
        (before.parent(value) != after.parent(value)).then(|| format!("moves `{was}`"))
    }
}

/// A record can hold integer arithmetic, on values that are still there and unchanged.
fn salvage(before: View, after: View, value: Id) -> Option<String> {
    use Opcode::*;
    let operands = before.content(value).operands.iter().copied();
    let operands: Vec<Id> =
        operands.filter(|&it| before.trace.kind(it) != Kind::Metadata).collect();
    let is_kept = |&id: &Id| is_in(after, id) && statement(before, id) == statement(after, id);
    let is_scalar =
        !before.template(value).contains(['<', '{']) && !before.template(value).contains("i128");
    let opcode = before.opcode(value);
    let is_arithmetic =
        matches!(opcode, Add | Sub | Mul | SDiv | SRem | And | Or | Xor | Shl | LShr | AShr)
            || matches!(opcode, Trunc | ZExt | SExt);
    (is_arithmetic && is_scalar && operands.iter().all(is_kept)).then_some(())?;
    let names: Vec<String> = operands.iter().map(|&id| name(before, id)).collect();
    Some(match (opcode, &names[..]) {
        (Add, [left, right]) => match right.strip_prefix('-') {
            Some(amount) => format!("{left} - {amount}"),
            None => format!("{left} + {right}"),
        },
        (Sub, [left, right]) => format!("{left} - {right}"),
        _ => expression(before, value),
    })
}
