//! Clauses for what a step does besides the act that its caption is about.

use super::expression::expression;
use super::fold::{Fold, Side};
use super::spell::{has_result, intrinsic, list, name, statement, tally, values};
use super::story::Story;
use super::{edit, value};
use crate::ir::Opcode;
use crate::text::counted;
use crate::trace::{ChangeKind, Id, Kind, View};

/// What the caption has said so far.
pub struct Told<'a> {
    pub subject: Id,
    pub sides: Vec<&'a Side<'a>>,
}

impl<'a> Told<'a> {
    pub fn of(subject: Id, fold: &'a Fold<'a>) -> Self {
        Told { subject, sides: vec![&fold.old, &fold.new] }
    }

    fn has(&self, id: Id) -> bool {
        id == self.subject || self.sides.iter().any(|side| side.writes_out(id))
    }
}

/// Each clause begins with `; `.
pub fn clauses(story: &Story, told: &Told) -> String {
    let effects = [(story.before, &story.gone, "delete"), (story.after, &story.born, "add")];
    let effects = effects.map(|(view, ids, verb)| {
        let mut ids = ids.clone();
        ids.retain(|&id| !told.has(id) && has_effect(view, id));
        match ids[..] {
            [] => None,
            [only] => Some(format!("{verb} {}", statement(view, only))),
            _ => Some(format!("{verb} {}", tally(view, &ids))),
        }
    });
    let clauses = [replacements(story, told), edits(story, told)].into_iter().chain(effects);
    clauses.flatten().map(|clause| format!("; {clause}")).collect()
}

fn has_effect(view: View, id: Id) -> bool {
    let is_pure =
        || has_result(view, id) && view.callee(id).and_then(|it| intrinsic(view, it)).is_some();
    match view.opcode(id) {
        Opcode::Call => !view.is_lifetime_marker(id) && !is_pure(),
        opcode => matches!(opcode, Opcode::Store | Opcode::Alloca | Opcode::AtomicRmw),
    }
}

fn replacements(story: &Story, told: &Told) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let is_news = |&(old, by): &(Id, Id)| {
        old != told.subject
            && story.is_gone(old)
            && !after.is_undefined(by)
            && has_result(before, old)
            && (story.trace.kind(by) != Kind::Instruction
                || after.parent(story.lasting_successor(by)).is_some())
    };
    match story.replacements().filter(is_news).collect::<Vec<_>>()[..] {
        [] => None,
        [(old, by)] => {
            let new = story.lasting_successor(by);
            Some(value::replacement(story, old, new, &Fold::new(story, old, new)))
        }
        ref many => {
            let olds: Vec<Id> = many.iter().map(|&(old, _)| old).collect();
            let change = |old| (before.opcode(old), after.opcode(story.successor(old)));
            Some(match olds.iter().all(|&old| change(old) == change(told.subject)) {
                true => format!("likewise {}", list(before, &olds)),
                false => format!("{} are replaced too", list(before, &olds)),
            })
        }
    }
}

/// An edit that only follows a replacement is no news.
fn edits(story: &Story, told: &Told) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let follows = |id: Id| {
        before.template(id) == after.template(id)
            && values(before, id).map(|it| story.successor(it)).eq(values(after, id))
    };
    let edited = story.lasting(ChangeKind::Modify).filter(|&id| {
        let is_marker = before.is_lifetime_marker(id) || before.name(id).starts_with("llvm.");
        !matches!(story.trace.kind(id), Kind::DebugRecord | Kind::Metadata | Kind::NamedMetadata)
            && id != told.subject
            && !told.sides.iter().any(|side| side.root == id && side.writes_out(id))
            && !is_marker
            && !follows(id)
    });
    let (swapped, edited): (Vec<Id>, Vec<Id>) =
        edited.partition(|&id| edit::swaps_arms(before, after, id));
    let swaps = match swapped[..] {
        [] => None,
        [only] if before.opcode(only) == Opcode::Br => Some("its br swaps labels".to_owned()),
        [only] => Some(format!("select {} swaps arms", name(after, only))),
        _ => Some(format!("{} swap arms", tally(before, &swapped))),
    };
    let others = match edited[..] {
        [] => None,
        [only] => Some(edit::caption(before, after, only)),
        _ if edited.iter().all(|&id| !before.name(id).is_empty()) => {
            Some(format!("{} change too", list(before, &edited)))
        }
        _ if edited.iter().all(|&id| story.trace.kind(id) == Kind::Instruction) => {
            Some(format!("{} change too", tally(before, &edited)))
        }
        _ => Some(counted(edited.len(), "more edit")),
    };
    swaps.into_iter().chain(others).reduce(|one, other| format!("{one}; {other}"))
}

/// To follow the move of `id`.
pub fn other_moves(story: &Story, id: Id) -> String {
    let (before, after) = (story.before, story.after);
    let is_other = |&it: &Id| it != id && story.trace.kind(it) == Kind::Instruction;
    let others: Vec<Id> = story.lasting(ChangeKind::Move).filter(is_other).collect();
    let is_alongside = others.iter().all(|&it| after.parent(it) == after.parent(id));
    let what = match others[..] {
        [] => return String::new(),
        _ if others.iter().all(|&it| has_result(before, it)) => list(before, &others),
        [only] => expression(before, only),
        _ => tally(before, &others),
    };
    if is_alongside { format!(", along with {what}") } else { format!("; also move {what}") }
}
