//! Groups what one pass did to machine code into steps; `docs/internals/machine-code.md` gives the rules.

mod acts;
mod edit;
mod selection;

use rustc_hash::FxHashMap;

use super::noise::Noise;
use crate::trace::wire::{self, Record};
use crate::trace::{Id, TextId, Trace};
use acts::Piece;
use edit::Edit;

/// Serves one trace.
#[derive(Default)]
pub struct MachineGrouper {
    phrases: FxHashMap<&'static str, TextId>,
}

impl MachineGrouper {
    /// `trace` is as before the run.
    pub fn group(
        &mut self,
        trace: &Trace,
        changes: &[wire::Change],
        add_text: &mut dyn FnMut(String) -> TextId,
    ) -> Vec<Record> {
        let view = trace.at(trace.end());
        let function_of = |change: &wire::Change| trace.function_of(change.entity);
        let mut rewrites = Vec::new();
        for own in changes.chunk_by(|one, other| function_of(one) == function_of(other)) {
            let Some(function) = function_of(&own[0]) else { continue };
            let edits: Vec<Edit> = own.iter().map(|change| Edit::new(view, change)).collect();
            if view.children(function).next().is_none() && edits.iter().any(Edit::is_new_block) {
                rewrites.extend(selection::steps(view, function, &edits));
                continue;
            }
            let (mut noise, mut real): (Vec<Edit>, _) =
                edits.into_iter().partition(|it| it.noise.is_some());
            let acts = acts::find(view, &mut real);
            for (act, mut step) in acts.iter().zip(steps(function, &real, &acts, add_text)) {
                if acts::changes_nothing(&real, act) {
                    step.noise = Some(self.phrase(Noise::RegisterFlags, add_text));
                }
                rewrites.push(step);
            }
            noise.sort_by_key(|edit| edit.noise.map(Noise::phrase));
            for kind in noise.chunk_by(|one, other| one.noise == other.noise) {
                let noise = kind[0].noise.map(|noise| self.phrase(noise, add_text));
                let changes = kind.iter().map(|edit| edit.change.clone()).collect();
                rewrites.push(wire::Rewrite { noise, ..step(function, changes) });
            }
        }
        rewrites.into_iter().map(Record::Rewrite).collect()
    }

    fn phrase(&mut self, noise: Noise, add_text: &mut dyn FnMut(String) -> TextId) -> TextId {
        *self.phrases.entry(noise.phrase()).or_insert_with(|| add_text(noise.phrase().to_owned()))
    }
}

/// A line whose registers are renamed in several acts gets a text for each.
fn steps(
    function: Id,
    edits: &[Edit],
    acts: &[Vec<Piece>],
    add_text: &mut dyn FnMut(String) -> TextId,
) -> Vec<wire::Rewrite> {
    let mut left = vec![0_usize; edits.len()];
    acts.iter().flatten().for_each(|piece| left[piece.edit] += 1);
    let mut done: Vec<Vec<&str>> = vec![Vec::new(); edits.len()];
    let mut changes_of = |act: &Vec<Piece<'_>>, done: &mut Vec<Vec<_>>| {
        let mut changes = Vec::new();
        for pieces in act.chunk_by(|one, other| one.edit == other.edit) {
            let (index, edit) = (pieces[0].edit, &edits[pieces[0].edit]);
            left[index] -= pieces.len();
            let mut change = edit.change.clone();
            if let wire::Edit::Modify(template, _) = &mut change.edit
                && left[index] > 0
            {
                done[index].extend(
                    edit.subjects()
                        .filter(|&it| pieces.iter().any(|piece| piece.subject == Some(it))),
                );
                *template = add_text(edit.partly_renamed(&done[index]));
            }
            changes.push(change);
        }
        changes
    };
    acts.iter().map(|act| step(function, changes_of(act, &mut done))).collect()
}

/// It is about its first change that has an author.
fn step(function: Id, changes: Vec<wire::Change>) -> wire::Rewrite {
    let lead = changes.iter().position(|change| change.observed && !change.noise).unwrap_or(0);
    wire::Rewrite {
        function: Some(function),
        changes,
        lead: lead as u32,
        noise: None,
        parts: Vec::new(),
    }
}
