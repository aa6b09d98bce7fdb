//! Clauses for blocks that come and go.

use rustc_hash::FxHashMap;

use super::expression::and_more;
use super::flow::{is_conditional, is_jump, select};
use super::spell::{list, name, named, statement, successors, tally, values};
use super::story::Story;
use crate::ir::Opcode;
use crate::text::counted;
use crate::trace::{ChangeKind, Id, Kind, View};

pub fn additions(story: &Story, blocks: &[Id]) -> String {
    let (before, after) = (story.before, story.after);
    let added = format!("add {}", named(after, "block", blocks));
    let &[block] = blocks else {
        let call = with_call(after, blocks, |id| story.is_born(id));
        return match story.with_opcode(&story.born, Opcode::Store)[..] {
            [store] if call.is_empty() => format!("{added}, with {}", statement(after, store)),
            _ => added + &call,
        };
    };
    let mut lines: Vec<Id> =
        after.children(block).filter(|&id| is_instruction(after, id)).collect();
    if let Some(source) = lines.iter().find_map(|&id| before.parent(id)) {
        return format!("split {} off {}", name(after, block), name(after, source));
    }
    let redirected = redirected(story, block);
    if let Some((source, old)) = redirected {
        let [from, was, is] = [name(before, source), name(before, old), name(after, block)];
        if is.starts_with(&format!("{was}.thread")) {
            return format!("copy block {was} as {is}, for the edge from {from}");
        }
        let default = after.terminator(source).filter(|&it| after.opcode(it) == Opcode::Switch);
        if default.and_then(|switch| values(after, switch).nth(1)) == Some(block)
            && lines.iter().all(|&line| after.opcode(line) == Opcode::Unreachable)
        {
            return format!(
                "{from}: the switch's default, {was}, becomes the new unreachable block {is}"
            );
        }
    }
    let way = redirected.map(|(source, old)| {
        let (from, to) = (name(before, source), name(before, old));
        if successors(after, block) == [old] {
            lines.pop();
            format!(" on the edge from {from} to {to}")
        } else {
            format!(", where {from} now goes instead of {to}")
        }
    });
    let way = way.unwrap_or_default();
    match lines[..] {
        [] => format!("{added}{way}"),
        [only] => format!("{added}{way}: {}", statement(after, only)),
        _ => format!("{added}{way}, with {}", tally(after, &lines)),
    }
}

/// A block whose terminator is edited to go to `new`, and where it went before.
fn redirected(story: &Story, new: Id) -> Option<(Id, Id)> {
    let (before, after) = (story.before, story.after);
    let mut ends =
        story.lasting(ChangeKind::Modify).filter(|&id| before.opcode(id).is_terminator());
    ends.find_map(|end| {
        let (old, _) = values(before, end).zip(values(after, end)).find(|&(_, it)| it == new)?;
        before.parent(end).zip(Some(old).filter(|&old| story.trace.kind(old) == Kind::Block))
    })
}

/// Whether `block` ended in a test that a block before it now makes along with its own.
fn is_folded(story: &Story, block: Id) -> bool {
    let (before, after) = (story.before, story.after);
    let has_new_test = |&id: &Id| {
        is_conditional(after, id) && values(after, id).next().is_some_and(|it| story.is_born(it))
    };
    before.terminator(block).is_some_and(|end| is_conditional(before, end))
        && story
            .lasting(ChangeKind::Modify)
            .filter(has_new_test)
            .any(|id| values(before, id).any(|it| it == block))
}

/// Whether no block that stays had a way to those that go, so that they could not be reached.
fn were_unreachable(story: &Story) -> bool {
    let before = story.before;
    let ends =
        story.changes.iter().map(|it| it.entity).filter(|&id| before.opcode(id).is_terminator());
    story.born.is_empty()
        && ends.filter_map(|end| before.parent(end)).all(|block| story.is_gone(block))
}

pub fn removals(story: &Story, blocks: &[Id], is_brief: bool, clauses: &mut Vec<String>) {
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
    if let [only] = dead[..]
        && is_folded(story, only)
    {
        clauses.push(format!("block {} is folded into it", name(before, only)));
    } else if !dead.is_empty() {
        clauses.push(format!(
            "delete {}{}",
            named(
                before,
                if were_unreachable(story) { "unreachable block" } else { "block" },
                &dead
            ),
            with_call(before, &dead, |id| story.is_gone(id))
        ));
    }
    let is_flattened = || !merged.is_empty() || select(story).is_some();
    if is_brief && merged.len() + empty.len() > 1 && is_flattened() {
        return clauses.push(format!("{} merged", counted(merged.len() + empty.len(), "block")));
    }
    if let Some(first) = merged.first() {
        clauses.push(match merged.iter().all(|block| heirs[block] == heirs[first]) {
            true => format!("merge {} into {}", list(before, &merged), name(after, heirs[first])),
            false => {
                let pair =
                    |it: &Id| format!("{} into {}", name(before, *it), name(after, heirs[it]));
                let pairs: Vec<String> = merged.iter().take(2).map(pair).collect();
                format!("merge {}{}", pairs.join(", "), and_more(merged.len() - pairs.len()))
            }
        });
    }
    if !empty.is_empty() {
        let onward = match (&empty[..], &successors(before, empty[0])[..]) {
            (&[only], &[next]) if after.name(next) == before.name(only) => {
                format!("; {}, to which it led, takes its name", name(before, next))
            }
            ([_], &[next]) if !is_brief => format!(", which only led to {}", name(before, next)),
            _ => String::new(),
        };
        clauses.push(format!("remove {}{onward}", named(before, "empty block", &empty)));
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
