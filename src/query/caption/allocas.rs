//! Captions for allocas that are split or promoted.

use super::spell::{list, name, named, statement, values};
use super::story::Story;
use crate::ir::Opcode;
use crate::passes::Deed;
use crate::text::counted;
use crate::trace::{ChangeKind, Id};

pub fn slice(story: &Story) -> Option<String> {
    let [old, mut new] =
        [&story.gone, &story.born].map(|ids| story.with_opcode(ids, Opcode::Alloca));
    let (before, after) = (story.before, story.after);
    new.sort_by_key(|&id| (after.name(id).len(), after.name(id)));
    match (&old[..], &new[..]) {
        ([], []) => {
            if let Some(split) = split_access(story) {
                return Some(split);
            }
            let operands = story.born.iter().flat_map(|&id| values(after, id));
            let alloca = operands.into_iter().find(|&id| after.opcode(id) == Opcode::Alloca)?;
            Some(format!("rewrite the accesses of {}, which stays whole", name(after, alloca)))
        }
        (_, []) => Some(format!("delete {}, never read", named(before, "alloca", &old))),
        ([old], [new]) => {
            Some(format!("{} -> {}", statement(before, *old), statement(after, *new)))
        }
        ([], _) => Some(format!("split an alloca into {}", list(after, &new))),
        _ => Some(format!("split {} into {}", list(before, &old), list(after, &new))),
    }
}

/// A load or a store of an aggregate becomes one for each member.
fn split_access(story: &Story) -> Option<String> {
    [Opcode::Load, Opcode::Store].into_iter().find_map(|opcode| {
        let [old] = story.with_opcode(&story.gone, opcode)[..] else { return None };
        let count = story.with_opcode(&story.born, opcode).len();
        let (was, pieces) = (statement(story.before, old), counted(count, opcode.keyword()));
        (count > 1).then(|| format!("split {was} into {pieces}"))
    })
}

/// Other steps of irstep's own pass are told as any rewrite is.
pub fn own_step(story: &Story) -> Option<String> {
    if Deed::OwnPromotion.is_done_by(story.trace.author(story.rewrite)?) {
        return promote(story);
    }
    story.with_opcode(&story.born, Opcode::Alloca).first().and_then(|_| slice(story))
}

pub fn promote(story: &Story) -> Option<String> {
    let allocas = story.with_opcode(&story.gone, Opcode::Alloca);
    let registers = match allocas.len() {
        0 => return None,
        1 => "a register",
        _ => "registers",
    };
    let is_read = story.gone.iter().any(|&id| story.before.opcode(id) == Opcode::Load);
    let detail = match &story.with_opcode(&story.born, Opcode::Phi)[..] {
        [] if !is_read => {
            let allocas = named(story.before, "alloca", &allocas);
            return Some(format!("delete {allocas}, which nothing reads"));
        }
        [] => {
            let loads =
                story.replacements().filter(|&(old, _)| story.before.opcode(old) == Opcode::Load);
            let mut values: Vec<Id> = loads.map(|(_, new)| story.lasting_successor(new)).collect();
            values.sort_unstable();
            values.dedup();
            match (&values[..], &allocas[..]) {
                ([], &[alloca]) => temporary(story, alloca),
                ([_, ..], _) if !values.iter().any(|&it| story.is_gone(it)) => {
                    let whose = if allocas.len() == 1 { "its" } else { "their" };
                    Some(format!(": {whose} loads become {}", list(story.after, &values)))
                }
                _ => None,
            }
        }
        &[phi] => story.after.parent(phi).map(|block| {
            format!(": phi {} in {}", name(story.after, phi), name(story.after, block))
        }),
        phis => Some(format!(": {}", counted(phis.len(), "phi"))),
    };
    Some(format!(
        "promote {} to {registers}{}",
        list(story.before, &allocas),
        detail.unwrap_or_default()
    ))
}

/// Of an alloca that the pass made for itself, to hold one value.
fn temporary(story: &Story, alloca: Id) -> Option<String> {
    let step = story.other_step(alloca, ChangeKind::Insert)?;
    let [store] = story.with_opcode(&story.gone, Opcode::Store)[..] else { return None };
    let value = name(story.before, values(story.before, store).next()?);
    Some(format!(": step {step} made it to hold {value}"))
}
