//! Cuts a run of irstep's own pass just where the pass said, and keeps its reasons.

use std::ops::Range;

use super::lead_and_noise::Ranking;
use crate::ir::Opcode;
use crate::trace::wire::{self, Record};
use crate::trace::{ChangeKind, TextId};

#[derive(Default)]
pub struct Narration {
    steps: Vec<Step>,
    /// The parts of the step that has not ended.
    open: Vec<Piece>,
}

struct Step {
    whole: Piece,
    parts: Vec<Piece>,
}

struct Piece {
    changes: Range<usize>,
    /// Empty if the pass ended before it said.
    why: TextId,
}

impl Narration {
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.open.is_empty()
    }

    /// `end` counts the run's changes so far.
    pub fn end_part(&mut self, end: usize, why: TextId) {
        let start = self.open.last().map_or(self.told(), |part| part.changes.end);
        if start < end {
            self.open.push(Piece { changes: start..end, why });
        }
    }

    /// What follows its last part is a part too, with the step's own reason.
    pub fn end_step(&mut self, end: usize, why: TextId) {
        self.end_part(end, why);
        let (changes, parts) = (self.told()..end, std::mem::take(&mut self.open));
        if !changes.is_empty() {
            self.steps.push(Step { whole: Piece { changes, why }, parts });
        }
    }

    fn told(&self) -> usize {
        self.steps.last().map_or(0, |step| step.whole.changes.end)
    }

    /// For each change, the number of its step.
    pub fn rewrite_of(&self) -> Vec<u32> {
        let steps = self.steps.iter().zip(0..);
        steps.flat_map(|(step, number)| step.whole.changes.clone().map(move |_| number)).collect()
    }

    /// Each remark comes with how many changes were made before it.
    pub fn records(
        &self,
        ranking: &Ranking,
        changes: &[wire::Change],
        remarks: impl Iterator<Item = (wire::Remark, usize)>,
    ) -> Vec<Record> {
        let (mut records, mut remarks) = (Vec::new(), remarks.peekable());
        for Step { whole, parts } in &self.steps {
            while let Some((remark, _)) = remarks.next_if(|(_, at)| *at <= whole.changes.start) {
                records.push(Record::Remark(remark));
            }
            let describe = |piece: &Piece, is_step| {
                let members: Vec<usize> = piece.changes.clone().collect();
                // A step that makes allocas is about them, whatever it does to the old one's uses.
                let new_alloca = ranking.facts.all[piece.changes.clone()]
                    .iter()
                    .position(|it| (it.opcode, it.edit) == (Opcode::Alloca, ChangeKind::Insert));
                let lead = new_alloca.unwrap_or_else(|| ranking.lead(&members, is_step)) as u32;
                wire::Part { length: members.len() as u32, lead, noise: None }
            };
            let parts = if parts.len() > 1 { &parts[..] } else { &[] };
            let members: Vec<usize> = whole.changes.clone().collect();
            let described = parts.iter().map(|part| describe(part, false)).collect();
            let rewrite =
                super::assemble(ranking, changes, &members, describe(whole, true), described);
            let reasons = parts.iter().map(|part| part.why).collect();
            records.push(Record::Rewrite(rewrite));
            records.push(Record::Why(wire::Why { whole: whole.why, parts: reasons }));
        }
        records.extend(remarks.map(|(remark, _)| Record::Remark(remark)));
        records
    }
}
