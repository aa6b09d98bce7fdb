//! Captions for rewrites of branches and blocks.

use rustc_hash::FxHashMap;

use super::spell::{expression, list, name, named, nested, statement, values};
use super::story::Story;
use crate::ir::Opcode;
use crate::text::counted;
use crate::trace::{ChangeKind, Id, Kind, View};

pub fn caption(story: &Story) -> Option<String> {
    let [gone, born] = [&story.gone, &story.born].map(|ids| story.of_kind(ids, Kind::Block));
    let is_terminator = |id: &Id| story.before.opcode(*id).is_terminator();
    if gone.is_empty() && born.is_empty() && !story.gone.iter().any(is_terminator) {
        return None;
    }
    let mut clauses = Vec::from_iter(select(story).or_else(|| branch(story)));
    if !born.is_empty() {
        clauses.push(additions(story, &born));
    }
    if !gone.is_empty() {
        let is_brief = !clauses.is_empty();
        removals(story, &gone, is_brief, &mut clauses);
    }
    (!clauses.is_empty()).then(|| clauses.join("; "))
}

fn select(story: &Story) -> Option<String> {
    let branch = story.gone.iter().copied().find(|&id| is_conditional(story.before, id))?;
    let shape = if story.before.opcode(branch) == Opcode::Switch { "switch" } else { "if/else" };
    let (_, new) = story.replacements().find(|&(old, new)| {
        story.before.opcode(old) == Opcode::Phi
            && story.is_born(new)
            && story.after.opcode(new) == Opcode::Select
    })?;
    Some(format!("{shape} -> {}", statement(story.after, new)))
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
            let is_new = |id| story.is_born(id);
            match (expression(before, old), nested(after, new, &is_new)) {
                (was, is) if was == is && new != old => format!("{place}: {was} is made anew"),
                (was, is) => format!("{place}: {was} -> {is}"),
            }
        }
        _ => format!("{place}: {} goes", expression(before, old)),
    })
}

fn additions(story: &Story, blocks: &[Id]) -> String {
    let after = story.after;
    let added = format!("add {}", named(after, "block", blocks));
    let &[block] = blocks else { return added + &with_call(after, blocks, |id| story.is_born(id)) };
    let lines: Vec<Id> = after.children(block).filter(|&id| is_instruction(after, id)).collect();
    match (&lines[..], lines.iter().find_map(|&id| story.before.parent(id))) {
        (_, Some(source)) => format!("split {} off {}", name(after, block), name(after, source)),
        ([], _) => added,
        (&[only], _) => format!("{added}: {}", expression(after, only)),
        _ => format!("{added} with {}", counted(lines.len(), "instruction")),
    }
}

fn removals(story: &Story, blocks: &[Id], is_brief: bool, clauses: &mut Vec<String>) {
    let (before, after) = (story.before, story.after);
    let mut heirs = FxHashMap::default();
    for id in story.lasting(ChangeKind::Move).filter(|&id| is_instruction(before, id)) {
        heirs.extend(before.parent(id).zip(after.parent(id)));
    }
    let is_empty = |&block: &Id| {
        let mut lines = before.children(block).filter(|&id| is_instruction(before, id));
        lines.all(|id| before.opcode(id) == Opcode::Phi || is_jump(before, id))
    };
    let (merged, rest): (Vec<Id>, Vec<Id>) = blocks.iter().partition(|it| heirs.contains_key(it));
    let (empty, dead) =
        if rest.iter().all(is_empty) { (rest, Vec::new()) } else { (Vec::new(), rest) };
    if !dead.is_empty() {
        clauses.push(format!(
            "delete {}{}",
            named(before, "block", &dead),
            with_call(before, &dead, |id| story.is_gone(id))
        ));
    }
    if is_brief && merged.len() + empty.len() > 1 {
        return clauses.push(format!("{} merged", counted(merged.len() + empty.len(), "block")));
    }
    if let Some(first) = merged.first() {
        clauses.push(match merged.iter().all(|block| heirs[block] == heirs[first]) {
            true => format!("merge {} into {}", list(before, &merged), name(after, heirs[first])),
            false => format!("merge {} into other blocks", list(before, &merged)),
        });
    }
    if !empty.is_empty() {
        clauses.push(format!("remove {}", named(before, "empty block", &empty)));
    }
}

/// A call that comes or goes with its block, such as that of a panic, is what people look for.
fn with_call(view: View, blocks: &[Id], is_news: impl Fn(Id) -> bool) -> String {
    let lines = blocks.iter().flat_map(|&it| view.children(it)).filter(|&it| is_news(it));
    let callee =
        lines.filter_map(|it| view.callee(it)).find(|&it| !view.name(it).starts_with("llvm."));
    callee.map(|callee| format!(", with a call of {}", name(view, callee))).unwrap_or_default()
}

fn is_instruction(view: View, id: Id) -> bool {
    view.trace.kind(id) == Kind::Instruction
}

fn is_jump(view: View, id: Id) -> bool {
    view.template(id).starts_with("br label")
}

fn is_conditional(view: View, id: Id) -> bool {
    matches!(view.opcode(id), Opcode::Br | Opcode::Switch) && !is_jump(view, id)
}
