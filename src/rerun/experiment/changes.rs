//! The small changes that are worth trying on a survivor's function.

use super::{facts, memory};
use crate::ir::{Opcode, Placed, Position, Type, Value};
use crate::judge::survivor::{Patch, Survivor, sources};
use crate::passes::Pipeline;
use crate::query::caption::{name, statement};
use crate::rerun::what_if::{Marks, applicable};
use crate::trace::{Id, View};

/// How many lines away from a condition a change is made.
pub const REACH: usize = 4;
const MOST_CONDITIONS: usize = 4;
const PROMISES: [&str; 10] =
    ["nsw", "nuw", "inbounds", "exact", "disjoint", "nneg", "nnan", "ninf", "nsz", "reassoc"];

/// Of two that do as much, the earlier tells more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Obstacle {
    Order,
    Volatile,
    SecondUse,
    Call,
    Flag,
    Noalias,
    Store,
    Dereferenceable,
    Fact,
    Writes,
    Pipeline,
}

pub struct Change {
    pub obstacle: Obstacle,
    /// The instruction or the argument that is to blame.
    pub on: Option<Id>,
    /// Goes on from "blocked by".
    pub what: String,
    /// Begins the sentence that says what LLVM then does.
    pub how: String,
    pub patch: Patch,
    /// It counts even if the survivor only gets simpler. Most promises make something simpler.
    pub may_only_simplify: bool,
}

impl Change {
    pub fn new(
        obstacle: Obstacle,
        on: Option<Id>,
        what: String,
        how: String,
        patch: Patch,
    ) -> Self {
        Change { obstacle, on, what, how, patch, may_only_simplify: false }
    }

    pub fn of_pipeline(obstacle: Obstacle, pipeline: &Pipeline) -> Change {
        let (what, how) = match obstacle {
            Obstacle::Order => {
                ("the order of the passes", "When the pipeline runs again on its result".into())
            }
            _ => ("the choice of passes", format!("When `{pipeline}` runs on the result")),
        };
        Change::new(obstacle, None, what.to_owned(), how, Patch::default())
    }

    /// A weaker change to the same thing comes first, and changes to several things come last.
    pub fn adds_nothing_to(&self, earlier: &Change) -> bool {
        match self.obstacle {
            Obstacle::Writes => matches!(earlier.obstacle, Obstacle::Call | Obstacle::Store),
            // `<` asks for more than `<=`.
            Obstacle::Fact => earlier.what.replace("<=", "<") == self.what.replace("<=", "<"),
            _ => (self.obstacle, self.on) == (earlier.obstacle, earlier.on),
        }
    }
}

/// The kinds take turns, so that a large function still gets the likeliest of each.
pub fn all(view: View, survivor: Survivor) -> Vec<Change> {
    let kinds = [
        second_uses(view, survivor),
        memory::attributes(view, survivor),
        memory::writes(view, survivor),
        flags(view, survivor),
        facts::about_bounds(survivor),
    ];
    let numbered = kinds.into_iter().flat_map(|kind| kind.into_iter().enumerate());
    let mut changes: Vec<(usize, Change)> = numbered.collect();
    changes.sort_by_key(|(turn, _)| *turn);
    changes.into_iter().map(|(_, change)| change).collect()
}

/// The lines that feed it, and then those that feed the conditions on the same values.
pub fn surroundings(survivor: Survivor) -> Vec<Position> {
    let function = survivor.side.function;
    let mut lines = sources(function, survivor.position, REACH);
    for condition in related_conditions(survivor) {
        let more = sources(function, condition, REACH - 1).into_iter();
        lines.extend(more.filter(|it| !lines.contains(it)).collect::<Vec<_>>());
    }
    lines
}

pub fn related_conditions(survivor: Survivor) -> Vec<Position> {
    let function = survivor.side.function;
    let mentions = |root| {
        let operands =
            sources(function, root, REACH - 1).into_iter().flat_map(|it| &function[it].operands);
        operands.filter(|it| it.ty != Type::Label).filter_map(Value::local).collect::<Vec<_>>()
    };
    let own = mentions(survivor.position);
    let is_related = |&condition: &Position| mentions(condition).iter().any(|it| own.contains(it));
    let conditions = survivor.conditions().into_iter().filter(|_| !survivor.is_load());
    conditions.filter(is_related).take(MOST_CONDITIONS).collect()
}

/// Gives the other users of an operand a new parameter in its place.
fn second_uses(view: View, survivor: Survivor) -> Vec<Change> {
    let function = survivor.side.function;
    let tree =
        if survivor.is_load() { Vec::new() } else { sources(function, survivor.position, 2) };
    let change = |&position: &Position| {
        let (line, id) = (&function[position], Id(function[position].key));
        let own =
            line.name.as_deref().filter(|_| !matches!(line.opcode, Opcode::Phi | Opcode::Load))?;
        let users = function.def_use().uses(own).iter().map(|it| it.user);
        let mut others: Vec<Position> = users.filter(|it| !tree.contains(it)).collect();
        others.dedup();
        let first = statement(view, Id(function[*others.first()?].key));
        let (what, how) = match others.len() {
            1 => (format!("a second use of `{}`, in `{first}`", name(view, id)), "that use"),
            count => (
                format!("{count} other uses of `{}`, as in `{first}`", name(view, id)),
                "those uses",
            ),
        };
        let parameter = format!("{} %irstep.other", survivor.side.module.result_type(line));
        let patch = Patch {
            parameter: Some(parameter),
            ..Patch::rewiring(function, others, own, "%irstep.other")
        };
        let change =
            Change::new(Obstacle::SecondUse, Some(id), what, format!("Without {how}"), patch);
        Some(Change { may_only_simplify: true, ..change })
    };
    tree.iter().skip(1).filter_map(change).collect()
}

pub fn flags(view: View, survivor: Survivor) -> Vec<Change> {
    let (function, release) =
        (survivor.side.function, view.section().header().llvm_version.release());
    let mut changes = Vec::new();
    for position in surroundings(survivor) {
        let (line, id) = (&function[position], Id(function[position].key));
        let lacking = applicable(line, release).into_iter().filter(|it| !Marks::of(line).has(it));
        for flag in lacking.filter(|it| PROMISES.contains(it) && is_plausible(line, it)) {
            let mut marks = Marks::of(line);
            marks.toggle(flag);
            let Some(text) = marks.written_into(&line.text) else { continue };
            let what = format!("the lack of `{flag}` on `{}`", statement(view, id));
            let patch = Patch::of_line(position, vec![text]);
            let change =
                Change::new(Obstacle::Flag, Some(id), what, format!("With `{flag}`"), patch);
            let may_only_simplify =
                matches!(flag, "nsw" | "nuw" | "inbounds") && line.opcode != Opcode::Trunc;
            changes.push(Change { may_only_simplify, ..change });
        }
    }
    changes
}

/// `add nuw %x, -1` only says that `%x` is 0, and `sub nuw 0, %x` says the same.
fn is_plausible(line: &Placed, flag: &str) -> bool {
    let constant = |index: usize| line.operands.get(index).and_then(Value::splat_int);
    match (line.opcode, flag) {
        (Opcode::Add | Opcode::Mul, "nuw") => constant(1).is_none_or(|it| it >= 0),
        (Opcode::Sub, "nuw") => constant(0) != Some(0),
        (Opcode::Phi, _) => false,
        _ => true,
    }
}
