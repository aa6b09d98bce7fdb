//! The caption for an edge that is sent past a branch whose outcome it decides.

use super::blocks::removals;
use super::expression::expression;
use super::flow::{is_conditional, is_jump};
use super::spell::{list, name, successors, values};
use super::story::Story;
use crate::ir::Opcode;
use crate::passes::{Pass, Role};
use crate::text::counted;
use crate::trace::{ChangeKind, Id, Kind};

/// How many blocks that only jump on are looked through.
const MOST_HOPS: usize = 4;

#[derive(Clone, Copy)]
struct Thread {
    source: Id,
    /// The branch or switch that is no longer on the way.
    branch: Id,
    target: Id,
}

pub fn caption(story: &Story) -> Option<String> {
    let (before, after) = (story.before, story.after);
    if Pass::named(story.trace.pass(story.rewrite)).role != Role::Threader {
        return None;
    }
    let ends = story.lasting(ChangeKind::Modify).filter(|&id| before.opcode(id).is_terminator());
    let mut threads: Vec<Thread> = ends.flat_map(|end| threads(story, end)).collect();
    if threads.is_empty() {
        threads.extend(story.born.iter().find_map(|&block| copy_without_branch(story, block)));
    }
    let Thread { branch, target, .. } = *threads.first()?;
    let (alike, others): (Vec<Thread>, Vec<Thread>) =
        threads.iter().partition(|it| (it.branch, it.target) == (branch, target));
    let mut sources: Vec<Id> = alike.iter().map(|it| it.source).collect();
    sources.dedup();

    let test = values(before, branch).next()?;
    let condition = match before.opcode(test) {
        Opcode::Phi | Opcode::Unknown => name(before, test),
        _ => format!("{} = {}", name(before, test), expression(before, test)),
    };
    let arm = values(before, branch).skip(1).position(|arm| story.successor(arm) == target);
    let (kind, outcome) = match (before.opcode(branch), arm) {
        (Opcode::Br, Some(0)) => ("branch", "true"),
        (Opcode::Br, Some(_)) => ("branch", "false"),
        (Opcode::Br, None) => ("branch", "known"),
        _ => ("switch", "known"),
    };
    let mut clauses = vec![format!(
        "thread {} straight to {}, past the {kind} of {} on {condition}, which is {outcome} from there",
        list(if story.is_born(sources[0]) { after } else { before }, &sources),
        name(after, target),
        name(before, before.parent(branch)?),
    )];
    if !others.is_empty() {
        clauses.push(format!("{} threaded", counted(others.len(), "more edge")));
    }
    removals(story, &story.of_kind(&story.gone, Kind::Block), true, &mut clauses);
    Some(clauses.join("; "))
}

/// Where the edge into it is found in another step, the copy of a block still has its name.
fn copy_without_branch(story: &Story, copy: Id) -> Option<Thread> {
    let (before, after) = (story.before, story.after);
    let (stem, _) = after
        .name(copy)
        .rsplit_once(".thread")
        .filter(|_| story.trace.kind(copy) == Kind::Block)?;
    let [target] = successors(after, copy)[..] else { return None };
    let mut blocks = before.children(story.rewrite.function?);
    let original = blocks.find(|&block| before.name(block).trim_end_matches('"') == stem)?;
    let branch = before.terminator(original).filter(|&it| is_conditional(before, it))?;
    Some(Thread { source: copy, branch, target })
}

/// The edges of terminator `end` that now miss a branch.
fn threads(story: &Story, end: Id) -> Vec<Thread> {
    let (before, after) = (story.before, story.after);
    // With a new condition, a new target is another decision and no shortcut.
    let has_same_test = is_jump(before, end)
        || values(before, end).next().map(|it| story.successor(it)) == values(after, end).next();
    let thread = |(old, new): (Id, Id)| {
        let jump = |&block: &Id| before.terminator(block).filter(|&it| is_jump(before, it));
        let old_way = std::iter::successors(Some(old), |it| values(before, jump(it)?).next());
        let passed = old_way.take(MOST_HOPS).last()?;
        let branch = before.terminator(passed).filter(|&it| is_conditional(before, it))?;
        let copy = |&block: &Id| match successors(after, block)[..] {
            [next] if story.is_born(block) => Some(next),
            _ => None,
        };
        let target = std::iter::successors(Some(new), copy).take(MOST_HOPS).last()?;
        let is_arm = values(before, branch).skip(1).any(|arm| story.successor(arm) == target);
        let is_copied = story.is_born(new) && after.name(new).contains(".thr");
        let is_threaded = target != passed
            && !story.is_born(target)
            && (is_copied || is_arm && new != story.successor(old));
        is_threaded.then_some(Thread { source: before.parent(end)?, branch, target })
    };
    let edges = values(before, end).zip(values(after, end));
    let is_edge = |&(old, new): &(Id, Id)| old != new && story.trace.kind(old) == Kind::Block;
    edges.filter(|_| has_same_test).filter(is_edge).filter_map(thread).collect()
}
