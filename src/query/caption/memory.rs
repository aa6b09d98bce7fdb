//! Captions for accesses that merge, split or leave memory, where one changed line hides the act.

use super::edit;
use super::expression::expression;
use super::spell::{intrinsic, list, name, statement, subject, values, vector_type};
use super::story::Story;
use crate::ir::Opcode;
use crate::passes::Deed;
use crate::text::counted;
use crate::trace::{ChangeKind, Id, Ids, Kind, Rewrite, RewriteId, Trace, View};

/// How many GEPs and casts are looked through for an alloca.
const MOST_HOPS: usize = 16;
/// How many steps are searched for the rest of a merge.
const REACH: usize = 1000;

pub fn caption(story: &Story) -> Option<String> {
    story.step?;
    merged_stores(story)
        .or_else(|| merged_comparisons(story))
        .or_else(|| redirected_copy(story))
        .or_else(|| split_load(story))
        .or_else(|| split_global(story))
        .or_else(|| vector_for_alloca(story))
}

/// To follow the deletion of a write, which alone looks like a lost effect.
pub fn doomed_alloca(story: &Story, write: Id) -> Option<String> {
    let before = story.before;
    let is_write = before.opcode(write) == Opcode::Store || is_memory_call(before, write);
    // The address follows a store's value, and a call's callee.
    let alloca = alloca_behind(before, values(before, write).nth(1).filter(|_| is_write)?)?;
    let step = story.other_step(alloca, ChangeKind::Erase)?;
    Some(format!("; alloca {} goes in step {step}", name(before, alloca)))
}

fn alloca_behind(view: View, pointer: Id) -> Option<Id> {
    let base = |&id: &Id| match view.opcode(id) {
        Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast => values(view, id).next(),
        _ => None,
    };
    let mut bases = std::iter::successors(Some(pointer), base).take(MOST_HOPS);
    bases.find(|&id| view.opcode(id) == Opcode::Alloca)
}

fn is_memory_call(view: View, id: Id) -> bool {
    let short = view.callee(id).and_then(|callee| intrinsic(view, callee));
    matches!(short, Some("memcpy" | "memmove" | "memset"))
}

/// LLVM makes the memset and then erases the stores that it stands for, a step for each.
fn merged_stores(story: &Story) -> Option<String> {
    let (trace, step) = (story.trace, story.step?);
    let kind = merging(trace, story.rewrite)?;
    let is_of_run = |other: &&Rewrite| other.run == story.rewrite.run;
    let is_erasure = |other: &&Rewrite| merging(trace, other) == Some(ChangeKind::Erase);
    let is_write =
        |&id: &Id| story.before.name(id).is_empty() && trace.kind(id) == Kind::Instruction;
    let [store] = story.gone.iter().copied().filter(is_write).collect::<Vec<_>>()[..] else {
        return None;
    };
    let store = expression(story.before, store);
    if kind == ChangeKind::Insert {
        let rest = trace.rewrites()[trace.rewrites().ids_from(step.next_rewrite())]
            .iter()
            .take_while(is_of_run)
            .take_while(is_erasure);
        let (count, memset) = (rest.count() + 1, expression(story.after, story.lead.entity));
        return (count > 1)
            .then(|| format!("merge {count} writes into {memset}, starting with {store}"));
    }
    let earlier = trace.rewrites()[Ids::new(RewriteId(0), step.next_rewrite())]
        .iter()
        .enumerate()
        .rev()
        .take(REACH);
    let (index, first) = earlier.into_iter().find(|(_, other)| !is_erasure(other))?;
    (is_of_run(&first) && merging(trace, first) == Some(ChangeKind::Insert))
        .then(|| format!("merge {store} into the memset of step {}", index + 1))
}

/// What a step does, if the stack shows that it belongs to a merge of stores.
fn merging(trace: &Trace, step: &Rewrite) -> Option<ChangeKind> {
    let kind = trace.changes()[step.lead].kind;
    let is_merge = Deed::MergeIntoMemset.is_done_by(trace.author(step)?);
    (is_merge && matches!(kind, ChangeKind::Insert | ChangeKind::Erase)).then_some(kind)
}

fn merged_comparisons(story: &Story) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let is_memcmp = |&id: &Id| after.callee(id).is_some_and(|it| after.name(it) == "memcmp");
    let calls: Vec<Id> = story.born.iter().copied().filter(is_memcmp).collect();
    let &call = calls.first()?;
    let of_loads = |view: View, ids: &[Id]| {
        let mut tests = story.with_opcode(ids, Opcode::ICmp);
        tests.retain(|&test| values(view, test).all(|it| view.opcode(it) == Opcode::Load));
        tests
    };
    // A comparison that has no neighbour is made anew as it was.
    let (old, kept) = (of_loads(before, &story.gone), of_loads(after, &story.born).len());
    let merged = old.len().checked_sub(kept).filter(|&merged| merged > calls.len())?;
    let what = match kept {
        0 => {
            let mut old = old;
            old.sort_unstable();
            format!("the comparisons {}", list(before, &old))
        }
        _ => format!("{merged} of {} comparisons", old.len()),
    };
    Some(match calls.len() {
        1 => {
            let block = name(after, after.parent(call)?);
            format!("merge {what} into {} in {block}", expression(after, call))
        }
        count => format!("merge {what} into {count} calls of @memcmp"),
    })
}

/// A copy that is made anew with only its source changed.
fn redirected_copy(story: &Story) -> Option<String> {
    let (before, after, new) = (story.before, story.after, story.lead.entity);
    let [old] = story.with_opcode(&story.gone, Opcode::Call)[..] else { return None };
    if !story.is_born(new) || !is_memory_call(after, new) {
        return None;
    }
    let short = intrinsic(after, after.callee(new)?).filter(|&short| short != "memset")?;
    let (was, is) = (Vec::from_iter(values(before, old)), Vec::from_iter(values(after, new)));
    let ([callee, to, from, rest @ ..], [new_callee, new_to, source, new_rest @ ..]) =
        (&was[..], &is[..])
    else {
        return None;
    };
    let spell = |view, id| match story.is_born(id) || story.is_gone(id) {
        true => format!("({})", expression(view, id)),
        false => name(view, id),
    };
    ((callee, to, rest) == (new_callee, new_to, new_rest) && from != source).then(|| {
        let (source, from) = (spell(after, *source), spell(before, *from));
        format!("{short} to {} now reads from {source}, not from {from}", name(after, *to))
    })
}

/// An aggregate that is put together from a load of each member.
fn split_load(story: &Story) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let [old] = story.with_opcode(&story.gone, Opcode::Load)[..] else { return None };
    let (_, new) = story.replacements().find(|&(it, _)| it == old)?;
    let loads = story.with_opcode(&story.born, Opcode::Load);
    (story.is_born(new) && after.opcode(new) == Opcode::InsertValue && loads.len() > 1).then(|| {
        let (subject, was) = (subject(before, old), expression(before, old));
        format!("{subject}{was} splits into {} loads: {}", loads.len(), list(after, &loads))
    })
}

/// The pieces are named after the global that goes.
fn split_global(story: &Story) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let [old] = story.of_kind(&story.gone, Kind::Global)[..] else { return None };
    let (mut pieces, stem) =
        (story.of_kind(&story.born, Kind::Global), format!("{}.", before.name(old)));
    if pieces.len() < 2 || !pieces.iter().all(|&piece| after.name(piece).starts_with(&stem)) {
        return None;
    }
    pieces.sort_by_key(|&id| (after.name(id).len(), after.name(id)));
    let mut text = format!("split {} into {}", name(before, old), list(after, &pieces));
    let mut users = story.lasting(ChangeKind::Modify);
    if let Some(first) = users.next() {
        text.extend([": ", &edit::caption(before, after, first)]);
    }
    if let more @ 1.. = users.count() {
        text.extend(["; ", &counted(more, "more edit")]);
    }
    Some(text)
}

/// An alloca goes, and a load from it becomes a lane of a value.
fn vector_for_alloca(story: &Story) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let [alloca] = story.with_opcode(&story.gone, Opcode::Alloca)[..] else { return None };
    if !story.with_opcode(&story.born, Opcode::Alloca).is_empty() {
        return None;
    }
    let (load, lane) = story.replacements().find(|&(old, new)| {
        let address = values(before, old).next().filter(|_| before.opcode(old) == Opcode::Load);
        address.and_then(|address| alloca_behind(before, address)) == Some(alloca)
            && story.is_born(new)
            && after.opcode(new) == Opcode::ExtractElement
    })?;
    Some(format!(
        "{} becomes a {} value; {}{} -> {}",
        statement(before, alloca),
        vector_type(after, lane)?,
        subject(before, load),
        expression(before, load),
        expression(after, lane)
    ))
}
