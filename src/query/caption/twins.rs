//! Captions for like instructions of several blocks that become one, above or below those blocks.

use super::expression::{Flags, expression};
use super::fold::Side;
use super::spell::{list, name, statement, successors, tally, values};
use super::story::Story;
use crate::ir::Opcode;
use crate::passes::Deed;
use crate::trace::{ChangeKind, Id, Kind, Step};

/// How many steps on each side are searched for the store that takes a deleted one's place.
const REACH: usize = 8;

pub fn caption(story: &Story) -> Option<String> {
    joined(story).or_else(|| store_of_another_step(story))
}

fn joined(story: &Story) -> Option<String> {
    let (before, after) = (story.before, story.after);
    if story.gone.iter().any(|&id| story.trace.kind(id) == Kind::Block) {
        return None;
    }
    let moved = story.lasting(ChangeKind::Move).filter(|&id| {
        story.trace.kind(id) == Kind::Instruction && before.parent(id) != after.parent(id)
    });
    let mut heirs = story.with_opcode(&story.born, Opcode::Store);
    heirs.extend(moved);
    // A store is what a reader would miss.
    heirs.sort_by_key(|&id| after.opcode(id) != Opcode::Store);
    let mut joins =
        heirs.iter().take(REACH).filter_map(|&heir| Some((heir, sources(story, heir)?)));
    let (heir, (verb, blocks)) = joins.next()?;
    let others: Vec<Id> = joins.map(|(heir, _)| heir).collect();
    let more = match others[..] {
        [] => String::new(),
        _ => format!("; {} likewise", tally(after, &others)),
    };
    let (from, into) = (list(before, &blocks), name(after, after.parent(heir)?));
    let side = Side::after(story, heir);
    let is = side.write(Flags::Hidden);
    Some(match side.is_tree() {
        true => {
            let what = tally(after, &vec![heir; blocks.len()]);
            format!("{verb} {what} from {from} into {into}, as {is}{more}")
        }
        false => format!("{verb} {} from {from} into {into}{more}", statement(after, heir)),
    })
}

/// Which way `heir` went, and the blocks that held what it stands for, if there are several.
fn sources(story: &Story, heir: Id) -> Option<(&'static str, Vec<Id>)> {
    let (before, after) = (story.before, story.after);
    let home = after.parent(heir)?;
    let is_twin = |&id: &Id| {
        before.opcode(id) == after.opcode(heir)
            && !after.opcode(heir).is_terminator()
            && (story.successor(id) == heir || before.name(id).is_empty())
    };
    let twins = story.gone.iter().copied().filter(is_twin);
    let mut blocks: Vec<Id> = twins.chain([heir]).filter_map(|id| before.parent(id)).collect();
    blocks.sort_unstable();
    blocks.dedup();
    if blocks.len() < 2 || blocks.contains(&home) {
        return None;
    }
    let is_above = blocks.iter().all(|block| successors(before, home).contains(block));
    let is_below = || blocks.iter().any(|&block| successors(after, block).contains(&home));
    match is_above {
        true => Some(("hoist", blocks)),
        false => is_below().then_some(("sink", blocks)),
    }
}

/// A store that is erased in a step of its own, though a nearby step makes the one that does its work.
fn store_of_another_step(story: &Story) -> Option<String> {
    let (trace, before, step, old) = (story.trace, story.before, story.step?, story.lead.entity);
    if story.lead.kind != ChangeKind::Erase || before.opcode(old) != Opcode::Store {
        return None;
    }
    let (block, what) = (before.parent(old)?, expression(before, old));
    let is_doing = |deed: Deed| trace.author(story.rewrite).is_some_and(|it| deed.is_done_by(it));
    let last = trace.last_step().0.min(step.0 + REACH);
    let earlier = (step.0.saturating_sub(REACH).max(1)..step.0).rev();
    earlier.chain(step.0 + 1..=last).map(Step).find_map(|other| {
        let rewrite = Some(&trace.rewrites()[other]).filter(|it| it.run == story.rewrite.run)?;
        let view = trace.at(rewrite.after);
        let mut placed = trace.changes_of(rewrite).iter().filter(|change| {
            matches!(change.kind, ChangeKind::Insert | ChangeKind::Move)
                && view.opcode(change.entity) == Opcode::Store
        });
        placed.find_map(|change| {
            let home = view.parent(change.entity)?;
            if is_doing(Deed::WidenStore) && home == block {
                return Some(format!("merge {what} into the wider store of step {other}"));
            }
            let (value, stored) =
                (values(before, old).next()?, values(view, change.entity).next()?);
            let is_input =
                view.opcode(stored) == Opcode::Phi && values(view, stored).any(|it| it == value);
            let is_next =
                (stored == value || is_input) && successors(before, block).contains(&home);
            let is_sunk = values(view, change.entity).nth(1) == values(before, old).nth(1)
                && home != block
                && (is_next || is_doing(Deed::SinkStores));
            let (from, into) = (name(before, block), name(view, home));
            is_sunk.then(|| {
                format!("sink {what} from {from} into {into}, as the store of step {other}")
            })
        })
    })
}
