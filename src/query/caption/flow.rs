//! Captions for rewrites of branches and blocks.

use super::blocks::{additions, removals};
use super::expression::{Flags, expression};
use super::fold::Side;
use super::spell::{name, subject, successors, values};
use super::story::Story;
use crate::ir::Opcode;
use crate::text::counted;
use crate::trace::{ChangeKind, Id, Kind, View};

pub fn caption(story: &Story) -> Option<String> {
    let [mut gone, born] = [&story.gone, &story.born].map(|ids| story.of_kind(ids, Kind::Block));
    let is_terminator = |id: &Id| story.before.opcode(*id).is_terminator();
    if gone.is_empty() && born.is_empty() && !story.gone.iter().any(is_terminator) {
        return None;
    }
    let mut clauses =
        Vec::from_iter(select(story).or_else(|| branch(story)).or_else(|| new_branch(story)));
    if clauses.is_empty() && !born.is_empty() {
        clauses.extend(expanded_call(story));
    }
    clauses.extend(inverted_test(story).filter(|_| !clauses.is_empty()));
    if let Some(unfolded) = unfolded_select(story) {
        clauses.push(unfolded);
    } else if !born.is_empty() {
        clauses.push(additions(story, &born));
    }
    if let Some((block, clause)) = clauses.is_empty().then(|| bypassed(story, &gone)).flatten() {
        gone.retain(|&it| it != block);
        clauses.push(clause);
    }
    if !gone.is_empty() {
        let is_brief = !clauses.is_empty();
        removals(story, &gone, is_brief, &mut clauses);
    }
    (!clauses.is_empty()).then(|| clauses.join("; "))
}

pub fn select(story: &Story) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let branch = story.gone.iter().copied().find(|&id| is_conditional(before, id))?;
    let shape = if before.opcode(branch) == Opcode::Switch { "switch" } else { "if/else" };
    let mut ends = story.born.iter().copied().chain(story.lasting(ChangeKind::Modify));
    let is_flat = !ends.any(|id| is_conditional(after, id));
    let stands_for_phi = |&select: &Id| {
        story.replacements().any(|(old, new)| before.opcode(old) == Opcode::Phi && new == select)
    };
    let selects = story.with_opcode(&story.born, Opcode::Select);
    let new = selects.iter().copied().find(|it| is_flat || stands_for_phi(it))?;
    let side = Side::after(story, new);
    let more = match selects.iter().filter(|&&it| !side.writes_out(it)).count() {
        0 => String::new(),
        more => format!(", and {}", counted(more, "more select")),
    };
    Some(format!("{shape} -> {} = {}{more}", name(after, new), side.write(Flags::Hidden)))
}

/// A block is split, and its first half gets a test.
fn new_branch(story: &Story) -> Option<String> {
    let after = story.after;
    story.born.iter().filter(|&&id| is_conditional(after, id)).find_map(|&branch| {
        let block = after.parent(branch).filter(|&block| !story.is_born(block))?;
        Some(format!("{} now ends in {}", name(after, block), expression(after, branch)))
    })
}

/// A call of a library function gives way to the blocks that do its work.
fn expanded_call(story: &Story) -> Option<String> {
    let before = story.before;
    let (call, _) = story.replacements().find(|&(old, new)| {
        before.opcode(old) == Opcode::Call
            && story.is_born(new)
            && story.after.opcode(new) == Opcode::Phi
    })?;
    Some(format!("{}{} is expanded in place", subject(before, call), expression(before, call)))
}

/// Without it, the new branch would seem to mean something else.
fn inverted_test(story: &Story) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let test = story.lasting(ChangeKind::Modify).find(|&id| {
        before.opcode(id) == Opcode::ICmp
            && values(before, id).eq(values(after, id))
            && expression(before, id) != expression(after, id)
    })?;
    Some(format!("{} becomes {}", name(before, test), expression(after, test)))
}

/// A block whose test is decided, so that its predecessors go straight to one of its successors.
fn bypassed(story: &Story, blocks: &[Id]) -> Option<(Id, String)> {
    let (before, after) = (story.before, story.after);
    blocks.iter().find_map(|&block| {
        let (end, heir) = (before.terminator(block)?, story.successor(block));
        (story.is_gone(end)
            && is_conditional(before, end)
            && successors(before, block).contains(&heir))
        .then(|| {
            let (keyword, test) = (before.opcode(end).keyword(), values(before, end).next());
            let test = test.map(|test| name(before, test)).unwrap_or_default();
            let (place, heir) = (name(before, block), name(after, heir));
            (
                block,
                format!(
                    "{place}: {keyword} on {test} always goes to {heir}, which takes its place"
                ),
            )
        })
    })
}

/// A select gives way to a branch on its condition, and a phi.
fn unfolded_select(story: &Story) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let branch = story.born.iter().copied().find(|&id| is_conditional(after, id))?;
    let test = values(after, branch).next()?;
    let selects = story.with_opcode(&story.gone, Opcode::Select);
    let old = selects.into_iter().find(|&id| values(before, id).next() == Some(test))?;
    let (subject, was) = (subject(before, old), expression(before, old));
    Some(format!("{subject}{was} -> if/else, with {}", expression(after, branch)))
}

/// Tells of the first block that decides otherwise than it did.
fn branch(story: &Story) -> Option<String> {
    let (before, after) = (story.before, story.after);
    let ends = story.gone.iter().copied().filter(|&id| before.opcode(id).is_terminator());
    let edited = story.lasting(ChangeKind::Modify).filter(|&id| {
        is_conditional(before, id) && values(before, id).next() != values(after, id).next()
    });
    let mut changed = ends.chain(edited).filter_map(|old| {
        let block = before.parent(old).filter(|&block| !story.is_gone(block))?;
        Some((block, old, after.children(block).last()))
    });
    let is_news = |&(_, old, new): &(Id, Id, Option<Id>)| {
        let becomes_other = |new| story.is_born(new) && after.opcode(new) != before.opcode(old);
        is_conditional(before, old)
            || new.is_some_and(|new| {
                becomes_other(new) || story.is_born(new) && is_conditional(after, new)
            })
    };
    let (block, old, new) = changed.find(is_news)?;
    let place = name(before, block);
    if let Some(callee) = before.callee(old)
        && story
            .born
            .iter()
            .any(|&id| after.callee(id) == Some(callee) && after.opcode(id) == Opcode::Call)
    {
        return Some(format!(
            "{place}: invoke of {} -> call, with no unwind edge",
            name(before, callee)
        ));
    }
    let condition = values(before, old).next().filter(|_| is_conditional(before, old));
    let constant = condition.filter(|&id| story.trace.kind(id) == Kind::Constant);
    let new = new.filter(|&new| after.opcode(new).is_terminator());
    Some(match (new, constant) {
        (Some(new), Some(constant)) if is_jump(after, new) => format!(
            "{place}: {} on {} always goes to {}",
            before.opcode(old).keyword(),
            name(before, constant),
            name(after, values(after, new).next()?)
        ),
        (Some(new), _) if story.is_born(new) || new == old => {
            match (expression(before, old), Side::after(story, new).write(Flags::Hidden)) {
                (was, is) if was == is && new != old => format!("{place}: {was} is made anew"),
                (was, is) => format!("{place}: {was} -> {is}"),
            }
        }
        (_, Some(constant)) => {
            format!(
                "{place}: {} on {} folds away",
                before.opcode(old).keyword(),
                name(before, constant)
            )
        }
        _ => format!("{place}: {} folds away", expression(before, old)),
    })
}

pub fn is_jump(view: View, id: Id) -> bool {
    view.template(id).starts_with("br label")
}

pub fn is_conditional(view: View, id: Id) -> bool {
    matches!(view.opcode(id), Opcode::Br | Opcode::Switch) && !is_jump(view, id)
}
