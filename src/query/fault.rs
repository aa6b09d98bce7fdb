//! What a trace tells of a crash or an endless loop: where LLVM was, and which edits went round.

use std::ops::Range;

use super::caption::change_caption;
use crate::text::counted;
use crate::trace::{ChangeId, ChangeKind, Ids, Kind, Numbered, Status, Trace};

const MOST_FRAMES: usize = 24;
const LONGEST_CYCLE: usize = 500;
const MOST_EDITS_SHOWN: usize = 16;
/// Fewer rounds may be chance.
const ROUNDS: usize = 4;
/// The recording may have ended in the middle of an edit, which then fits no round.
const MOST_STRAYS: usize = 8;

/// A heading, and the lines below it.
pub type Section = (String, Vec<String>);

/// Empty unless LLVM failed or ran out of time.
pub fn describe(pipeline: crate::trace::Section) -> Vec<Section> {
    let (trace, Some(outcome)) = (pipeline.trace, pipeline.outcome()) else { return Vec::new() };
    let mut sections = Vec::new();
    if let Some(instruction) = &outcome.instruction {
        let heading = match outcome.is_instruction_inferred {
            true => "it was likely working on this instruction (inferred from its registers)",
            false => "it was visiting this instruction",
        };
        sections.push((heading.to_owned(), vec![instruction.clone()]));
    }
    if !outcome.stack.is_empty() {
        sections.push(("LLVM's stack, innermost first".to_owned(), frames(&outcome.stack)));
    }
    let may_cycle = outcome.status == Status::TimedOut && pipeline.end() == trace.end();
    if let Some(cycle) = cycle(trace).filter(|_| may_cycle) {
        let line = |index: ChangeId| {
            let author = trace.changes()[index].stack().and_then(|it| trace.stack_author(it));
            change_caption(trace, index) + &author.map(|it| format!("  [{it}]")).unwrap_or_default()
        };
        let mut lines: Vec<String> = cycle.clone().take(MOST_EDITS_SHOWN).map(line).collect();
        let left = cycle.len() - lines.len();
        lines.extend((left > 0).then(|| format!("and {left} more")));
        let edits = counted(cycle.len(), "edit");
        sections.push((format!("it went round a cycle of {edits} until the end"), lines));
    }
    sections
}

/// Recursion is folded, and a deep stack keeps its two ends.
fn frames(stack: &[String]) -> Vec<String> {
    let fold = |same: &[String]| match same.len() {
        1 => same[0].clone(),
        count => format!("{} ({count} frames)", same[0]),
    };
    let mut lines: Vec<String> = stack.chunk_by(|one, other| one == other).map(fold).collect();
    if lines.len() > MOST_FRAMES {
        lines.splice(MOST_FRAMES / 2..lines.len() - MOST_FRAMES / 2, ["…".to_owned()]);
    }
    lines
}

/// The changes of one round, where the last pass run ends in the same round over and over.
fn cycle(trace: &Trace) -> Option<Ids<ChangeId>> {
    let end = trace.end().index();
    let earliest = end.saturating_sub((ROUNDS + 1) * LONGEST_CYCLE);
    let start = trace.runs().last()?.before.index().max(earliest);
    // Each round may make new instructions, so an edit is known by what it says.
    let look = |index: ChangeId| {
        let (change, view) = (&trace.changes()[index], trace.at(index.after()));
        let is_move = change.kind == ChangeKind::Move;
        let is_line = trace.kind(change.entity) == Kind::Instruction;
        let block = view.parent(change.entity).filter(|_| is_move && is_line);
        (std::mem::discriminant(&change.kind), view.content(change.entity).template, block)
    };
    let looks: Vec<_> = (start..end).map(ChangeId::at).map(look).collect();
    let round = last_round(&looks)?;
    Some(Ids::new(ChangeId::at(start + round.start), ChangeId::at(start + round.end)))
}

/// The shortest piece that `items` ends by repeating, starting as the repeats do.
fn last_round<T: PartialEq>(items: &[T]) -> Option<Range<usize>> {
    (0..=MOST_STRAYS.min(items.len())).find_map(|strays| {
        let items = &items[..items.len() - strays];
        (1..=LONGEST_CYCLE).find_map(|length| {
            let pairs = items.iter().rev().zip(items.iter().rev().skip(length));
            let covered = length + pairs.take_while(|(one, other)| one == other).count();
            // A few like edits in a row may be part of a longer round.
            let is_cycle = covered >= (ROUNDS * length).max(items.len().min(2 * MOST_EDITS_SHOWN));
            let end = items.len().saturating_sub(covered % length);
            (is_cycle && covered <= items.len()).then(|| end - length..end)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_round_is_found_after_other_edits_and_before_a_few_strays() {
        let round = |text: String| last_round(text.as_bytes()).map(|it| text[it].to_owned());
        assert_eq!(round(format!("xyz{}ab", "abc".repeat(20))).unwrap(), "abc");
        assert_eq!(round(format!("{}q", "abbbbb".repeat(20))).unwrap(), "abbbbb");
        assert_eq!(round("ab".repeat(4)).unwrap(), "ab");
        assert_eq!(round("abcabcabd".to_owned()), None);
        assert_eq!(round(String::new()), None);
    }
}
