//! Cuts instruction selection into a step for each block of the IR, and a part for each instruction.

use rustc_hash::FxHashMap;

use super::edit::Edit;
use super::step;
use crate::ir::machine::is_virtual;
use crate::trace::wire::{self, Part};
use crate::trace::{Id, Kind, View};

pub fn steps(view: View, function: Id, edits: &[Edit]) -> Vec<wire::Rewrite> {
    // The step and the position of each machine block.
    let (mut places, mut of_origin) = (FxHashMap::default(), FxHashMap::default());
    let mut current = 0;
    for block in edits.iter().filter(|edit| edit.is_new_block()).map(|edit| edit.change.entity) {
        if let Some(origin) = view.trace.origin(block) {
            let next = of_origin.len();
            current = *of_origin.entry(origin).or_insert(next);
        }
        places.insert(block, (current, places.len() + 1));
    }
    let place = |edit: &&Edit| {
        let block = if edit.kind == Kind::Block { Some(edit.change.entity) } else { edit.to };
        block.and_then(|block| places.get(&block)).copied().unwrap_or_default()
    };
    let mut ordered: Vec<&Edit> = edits.iter().collect();
    ordered.sort_by_cached_key(place);
    let step_of = |edits: &[&Edit]| {
        let flagged = |edit: &&Edit| wire::Change {
            noise: edit.kind == Kind::DebugRecord,
            ..edit.change.clone()
        };
        let parts = Some(parts(view, edits)).filter(|parts| parts.len() > 1).unwrap_or_default();
        let step = step(function, edits.iter().map(flagged).collect());
        let has_source =
            |it: &&Edit| it.change.observed && view.trace.origin(it.change.entity).is_some();
        let lead = edits.iter().position(has_source).map_or(step.lead, |at| at as u32);
        wire::Rewrite { parts, lead, ..step }
    };
    ordered.chunk_by(|one, other| place(one).0 == place(other).0).map(step_of).collect()
}

/// A line without a source mostly prepares for the next. One that fetches a result goes with the last.
fn parts(view: View, edits: &[&Edit]) -> Vec<Part> {
    let (mut parts, mut last_source) = (Vec::<Part>::new(), None);
    let mut waiting = 0;
    for edit in edits {
        let source =
            view.trace.origin(edit.change.entity).filter(|_| edit.kind == Kind::Instruction);
        let fetches =
            edit.new.as_ref().is_some_and(|it| it.is_copy() && !it.uses().any(is_virtual));
        waiting += 1;
        match parts.last_mut() {
            Some(last) if source.map_or(fetches && waiting == 1, |it| Some(it) == last_source) => {
                last.length += std::mem::take(&mut waiting);
            }
            _ if source.is_some() => {
                parts.push(Part { length: waiting, lead: waiting - 1, noise: None });
                (waiting, last_source) = (0, source);
            }
            _ => {}
        }
    }
    parts.last_mut().into_iter().for_each(|last| last.length += waiting);
    parts
}
