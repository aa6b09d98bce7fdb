//! The caption for a run of the SLP vectorizer, which names the root of each tree.

use super::spell::{intrinsic, joined, name, tally, values, vector_type};
use super::story::Story;
use crate::ir::Opcode;
use crate::text::counted;
use crate::trace::{Id, Kind, View};

/// The most roots that are named.
const MOST_ROOTS: usize = 4;

pub fn caption(story: &Story) -> Option<String> {
    if story.step.is_none() {
        return scalars(story);
    }
    let after = story.after;
    let [gone, born] = [&story.gone, &story.born].map(|ids| story.of_kind(ids, Kind::Instruction));
    let mut vectors = born.clone();
    vectors.retain(|&id| lanes(after, id).is_some() && !only_arranges(after, id));
    let operands = born.iter().filter(|&&id| after.opcode(id) != Opcode::Phi);
    let mut used: Vec<Id> = operands
        .filter(|&&id| !is_extraction(after, id))
        .flat_map(|&id| values(after, id))
        .collect();
    used.sort_unstable();
    let is_root = |&id: &Id| reduction(after, id).is_some() || used.binary_search(&id).is_err();
    let mut roots: Vec<Id> = vectors.iter().copied().filter(is_root).collect();
    if roots.is_empty() {
        roots.extend(vectors.last());
    }
    let mut named: Vec<String> =
        roots.iter().take(MOST_ROOTS).filter_map(|&id| root(after, id)).collect();
    if roots.len() > MOST_ROOTS {
        named.push(counted(roots.len() - MOST_ROOTS, "more bundle"));
    }
    let cost = match story.remarks().count() {
        1 => story.figure("cost ").map(|cost| format!(" (cost {cost})")),
        _ => None,
    };
    (!named.is_empty()).then(|| {
        let (old, cost) = (counted(gone.len(), "instruction"), cost.unwrap_or_default());
        format!("vectorize {}: {old} -> {}{cost}", joined(&named), born.len())
    })
}

/// The last part, in which all that was vectorized goes.
fn scalars(story: &Story) -> Option<String> {
    let gone = story.of_kind(&story.gone, Kind::Instruction);
    (gone.len() > 1 && story.born.is_empty())
        .then(|| format!("delete the scalar code: {}", tally(story.before, &gone)))
}

fn root(view: View, id: Id) -> Option<String> {
    let lanes = lanes(view, id)?;
    if let Some(operation) = reduction(view, id) {
        return Some(format!("the {operation} reduction of {lanes} values"));
    }
    let of_intrinsic = view.callee(id).and_then(|callee| intrinsic(view, callee));
    Some(match (view.opcode(id), of_intrinsic) {
        (Opcode::Store, _) => format!("{lanes} stores to {}", name(view, values(view, id).nth(1)?)),
        (_, Some(short)) => format!("{lanes} calls of {short} as {}", name(view, id)),
        (opcode, None) => format!("{} as {}", counted(lanes, opcode.keyword()), name(view, id)),
    })
}

fn reduction(view: View<'_>, id: Id) -> Option<&str> {
    intrinsic(view, view.callee(id)?)?.strip_prefix("vector.reduce.")
}

fn lanes(view: View, id: Id) -> Option<usize> {
    vector_type(view, id)?.strip_prefix('<')?.split_once(" x ")?.0.parse().ok()
}

fn is_extraction(view: View, id: Id) -> bool {
    view.opcode(id) == Opcode::ExtractElement
}

/// Whether it only gathers, shuffles or picks lanes.
fn only_arranges(view: View, id: Id) -> bool {
    is_extraction(view, id)
        || matches!(view.opcode(id), Opcode::InsertElement | Opcode::ShuffleVector)
}
