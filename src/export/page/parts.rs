//! Stores a listing as its difference from the functions that the page already has.

use rustc_hash::FxHashMap;

use super::data::{Data, Marked, Part, Splice};
use super::lines::Lines;
use crate::trace::subsequence::longest_increasing;
use crate::trace::{Id, Kind, Trace};
use crate::view::listing::{Listing, Mark, Row, Source};
use crate::view::names::function_name;

#[derive(Default)]
pub struct Parts {
    lines: Lines,
    /// Each function's number in the page, and its lines in the last scene that had it.
    functions: FxHashMap<Id, (u32, Vec<u32>)>,
}

impl Parts {
    pub fn of(&mut self, data: &mut Data, trace: &Trace, listing: &Listing) -> Vec<Part> {
        self.lines.go_to(trace, listing.after);
        let stretches = listing.rows.split(|row| row.source == Source::Gap);
        let stretches = stretches.filter(|rows| !rows.is_empty());
        stretches.map(|rows| self.part(data, trace, listing, rows)).collect()
    }

    fn part(&mut self, data: &mut Data, trace: &Trace, listing: &Listing, rows: &[Row]) -> Part {
        let function = function_of(trace, rows);
        let (mut lines, mut marks) = (Vec::with_capacity(rows.len()), Vec::new());
        for row in rows {
            let mut number =
                |source, is_old| self.lines.number(data, trace, listing, source, is_old);
            let is_old = row.mark.is_old();
            let line = number(row.source, is_old);
            let is_aside = row.entity().is_some_and(|id| {
                matches!(trace.kind(id), Kind::DebugRecord | Kind::Attributes | Kind::Metadata)
            });
            let is_code = function.is_some() && !is_old && !is_aside;
            if !is_code || row.mark != Mark::Same {
                let partner = row.partner.map(|partner| number(partner, !is_old));
                marks.push(Marked(lines.len(), mark_name(row.mark), line, partner, is_code));
            }
            lines.extend(is_code.then_some(line));
        }
        let Some(function) = function else { return Part { marks, ..Part::default() } };
        let (number, last) = self.functions.entry(function).or_insert_with(|| {
            data.machine.extend(trace.is_machine(function).then_some(data.functions.len() as u32));
            data.functions.push(function_name(trace, function, false));
            (data.functions.len() as u32 - 1, Vec::new())
        });
        let patch = patch(last, &lines);
        *last = lines;
        Part { function: Some(*number), patch, marks }
    }
}

/// Of rows that no gap parts.
pub fn function_of(trace: &Trace, rows: &[Row]) -> Option<Id> {
    trace.function_of(rows.first()?.entity()?)
}

pub fn mark_name(mark: Mark) -> &'static str {
    match mark {
        Mark::Same => "same",
        Mark::Added => "added",
        Mark::Removed => "removed",
        Mark::MovedFrom => "left",
        Mark::MovedTo => "arrived",
        Mark::Rewired => "rewired",
    }
}

fn patch(old: &[u32], new: &[u32]) -> Vec<Splice> {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
    // Taking each place once keeps the places distinct.
    let mut places: FxHashMap<u32, u32> = old.iter().copied().zip(0..).collect();
    let shared = new.iter().enumerate().filter_map(|(at, line)| Some((places.remove(line)?, at)));
    let (was, is): (Vec<u32>, Vec<usize>) = shared.unzip();
    let pairs = was.iter().zip(is).zip(longest_increasing(&was));
    let kept = pairs.filter(|(_, rises)| *rises).map(|((&was, is), _)| (was as usize, is));
    let (mut splices, mut from) = (Vec::new(), (0, 0));
    for (was, is) in kept.chain([(old.len(), new.len())]) {
        if (was, is) != from {
            splices.push(Splice(start + from.0, was - from.0, new[from.1..is].to_vec()));
        }
        from = (was + 1, is + 1);
    }
    splices
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_holds_only_what_changed() {
        let patch = patch(&[1, 2, 3, 4, 5, 6], &[1, 5, 2, 3, 4, 7, 6]);
        assert_eq!(patch, [Splice(1, 0, vec![5]), Splice(4, 1, vec![7])]);
    }

    #[test]
    fn a_patch_turns_any_lines_into_any_others() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut some = || (0..random.usize(..12)).map(|_| random.u32(..9)).collect::<Vec<_>>();
            let (mut lines, new) = (some(), some());
            for Splice(at, gone, come) in patch(&lines, &new).into_iter().rev() {
                lines.splice(at..at + gone, come);
            }
            assert_eq!(lines, new);
        }
    }
}
