//! Finds values by any name that they ever had.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::life::{birth, is_local};
use crate::ir::name::unquote;
use crate::trace::{ChangeKind, Id, Kind, Moment, Trace};

/// The values called `wanted`, oldest first: globals if it starts with `@`, and otherwise locals of
/// the functions that `is_chosen` accepts. Failing those, the lines made to define that register.
pub fn named(trace: &Trace, wanted: &str, is_chosen: &dyn Fn(Id) -> bool) -> Vec<Id> {
    let (sigil, name) = split(wanted);
    let mut found: Vec<Id> = values(trace, sigil, is_chosen)
        .filter(|&id| names(trace, id).any(|own| own == name))
        .collect();
    if found.is_empty() && sigil == '%' {
        let register = format!("%{name}");
        let defines = |&id: &Id| {
            let born = birth(trace, id).filter(|_| trace.is_machine(id));
            born.is_some_and(|it| {
                trace.at(it.after()).machine_line(id).defs().any(|it| it == register)
            })
        };
        found.extend(values(trace, sigil, is_chosen).filter(defines));
    }
    found.sort_by_key(|&id| birth(trace, id));
    found
}

/// The few names most like `wanted`.
pub fn near_names(trace: &Trace, wanted: &str, is_chosen: &dyn Fn(Id) -> bool) -> Vec<String> {
    let (sigil, name) = split(wanted);
    let all: BTreeSet<_> =
        values(trace, sigil, is_chosen).flat_map(|id| names(trace, id)).collect();
    crate::text::nearest(&name, all, 0.75).iter().map(|own| format!("{sigil}{own}")).collect()
}

fn split(wanted: &str) -> (char, Cow<'_, str>) {
    let sigil = if wanted.starts_with('@') { '@' } else { '%' };
    (sigil, unquote(wanted.strip_prefix(sigil).unwrap_or(wanted)))
}

fn values(trace: &Trace, sigil: char, is_chosen: &dyn Fn(Id) -> bool) -> impl Iterator<Item = Id> {
    let fits = move |&id: &Id| match sigil {
        '@' => matches!(trace.kind(id), Kind::Global | Kind::Function),
        _ => {
            is_local(trace, id)
                && trace.function_of(id).is_some_and(|it| is_chosen(trace.ir_function(it)))
        }
    };
    (0..trace.entity_count()).map(Id).filter(fits).filter(|&id| birth(trace, id).is_some())
}

fn names(trace: &Trace, id: Id) -> impl Iterator<Item = Cow<'_, str>> {
    let renames = trace.history(id).filter(|&at| trace.changes()[at].kind == ChangeKind::Rename);
    let moments = renames.map(|at| at.after()).chain([Moment(0)]);
    let names = moments.map(move |moment| trace.at(moment).name(id));
    names.filter(|name| !name.is_empty()).map(unquote)
}
