//! A rewrite that is too large for one slide: a summary, and then its lines part by part.
//!
//! The parts follow the listing from top to bottom. They say nothing of the order of LLVM's edits.

use std::cmp::Reverse;
use std::ops::Range;

use super::listing::{Listing, Mark, Row, Source};
use crate::query::caption::name;
use crate::query::filter::opcode_name;
use crate::text::{clipped, counted, one_line};
use crate::trace::{Id, Kind, Trace};

/// How many kinds of line one line of a summary names.
const MOST_KINDS: usize = 4;
const LONGEST_NAME: usize = 30;

pub struct Reveal {
    pub summary: Vec<Sum>,
    /// Rows of the listing. Each changed row is in exactly one part.
    pub parts: Vec<Range<usize>>,
}

/// One line of a summary, such as `6 lines go: 4 load, 2 store`.
pub struct Sum {
    /// That of the lines that it counts. `Rewired` stands for those that are edited in place.
    pub mark: Mark,
    pub text: String,
}

/// A row that has to be shown, and how many lines it takes.
#[derive(Clone, Copy)]
pub struct Measured {
    pub row: usize,
    pub height: usize,
}

/// How well a part may begin at a line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Seam {
    Poor,
    Fair,
    Good,
}

impl Reveal {
    /// For a medium that never wraps a line. `None` if at most `room` lines changed.
    pub fn of(trace: &Trace, listing: &Listing, room: usize) -> Option<Reveal> {
        let changed = (0..listing.rows.len()).filter(|&row| listing.rows[row].mark.is_change());
        let changed: Vec<Measured> = changed.map(|row| Measured { row, height: 1 }).collect();
        (changed.len() > room).then(|| Reveal {
            summary: summary(trace, listing),
            parts: parts(trace, listing, &changed, room),
        })
    }
}

impl Sum {
    pub fn sign(&self) -> char {
        match self.mark {
            Mark::Removed => '-',
            Mark::Added => '+',
            Mark::MovedFrom | Mark::MovedTo => '>',
            Mark::Same | Mark::Rewired => '~',
        }
    }
}

/// What goes, comes, is edited and moves, in at most four lines.
pub fn summary(trace: &Trace, listing: &Listing) -> Vec<Sum> {
    let fate = |row: &Row| match (row.source, row.mark) {
        (Source::Line(id, _), Mark::Added | Mark::Removed) if is_lasting(trace, listing, id) => {
            Some((id, Mark::Rewired))
        }
        (Source::Line(id, 0), Mark::Added | Mark::Removed | Mark::MovedTo) => Some((id, row.mark)),
        _ => None,
    };
    let mut fates: Vec<(Id, Mark)> = listing.rows.iter().filter_map(fate).collect();
    // These only spell out what an edited line refers to.
    fates.retain(|&(id, _)| !matches!(trace.kind(id), Kind::Attributes | Kind::Metadata));
    fates.dedup();
    let verbs = [
        (Mark::Removed, "removed"),
        (Mark::Added, "added"),
        (Mark::Rewired, "edited"),
        (Mark::MovedTo, "moved"),
    ];
    let sum = |(mark, verb): (Mark, &str)| {
        let view = trace.at(if mark.is_old() { listing.before } else { listing.after });
        let mut kinds: Vec<(&str, usize)> = Vec::new();
        for &(id, _) in fates.iter().filter(|(_, fate)| *fate == mark) {
            let kind = match trace.kind(id) {
                Kind::Instruction => opcode_name(view, id),
                Kind::Block => "label",
                Kind::Function => "function",
                Kind::DebugRecord => "debug record",
                _ => "global",
            };
            match kinds.iter_mut().find(|(known, _)| *known == kind) {
                Some((_, count)) => *count += 1,
                None => kinds.push((kind, 1)),
            }
        }
        kinds.sort_by_key(|&(_, count)| Reverse(count));
        let total = |kinds: &[(&str, usize)]| kinds.iter().map(|(_, count)| count).sum::<usize>();
        let named = if kinds.len() > MOST_KINDS + 1 { MOST_KINDS } else { kinds.len() };
        let (named, rest) = kinds.split_at(named);
        let mut list: Vec<_> =
            named.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        list.extend((!rest.is_empty()).then(|| counted(total(rest), "other")));
        let text = format!("{} {verb}: {}", total(&kinds), list.join(", "));
        (!kinds.is_empty()).then_some(Sum { mark, text })
    };
    verbs.into_iter().filter_map(sum).collect()
}

fn is_lasting(trace: &Trace, listing: &Listing, id: Id) -> bool {
    let is_there = |moment| {
        let view = trace.at(moment);
        // What lies in an erased function or block is gone with it.
        let mut holders = [Some(id), view.parent(id), trace.function_of(id)].into_iter().flatten();
        holders.all(|it| trace.kind(it) == Kind::Module || view.parent(it).is_some())
    };
    is_there(listing.before) && is_there(listing.after)
}

/// Divides `shown` into parts of at most `room` lines, keeping old lines with their new ones.
pub fn parts(
    trace: &Trace,
    listing: &Listing,
    shown: &[Measured],
    room: usize,
) -> Vec<Range<usize>> {
    let is_heading = |row: &Row| {
        row.entity().is_some_and(|id| matches!(trace.kind(id), Kind::Block | Kind::Function))
    };
    let seam = |index: usize| {
        let (above, own) = (shown[index - 1].row, shown[index].row);
        let (last, next) = (&listing.rows[above], &listing.rows[own]);
        match () {
            _ if is_heading(last) || matches!(next.source, Source::Close(_)) => Seam::Poor,
            _ if is_heading(next) || above + 1 < own => Seam::Good,
            _ if !last.mark.is_change() || !last.mark.is_old() && next.mark.is_old() => Seam::Fair,
            _ => Seam::Poor,
        }
    };
    let heights: Vec<usize> = shown.iter().map(|it| it.height).collect();
    let rows = |part: Range<usize>| shown[part.start].row..shown[part.end - 1].row + 1;
    divide(&heights, seam, room).into_iter().map(rows).collect()
}

/// Stretches of `heights` that each fit in `room`, unless one item alone does not. They are about
/// even, so that the last is no stub.
pub fn divide(heights: &[usize], seam: impl Fn(usize) -> Seam, room: usize) -> Vec<Range<usize>> {
    let within = |room: usize| {
        let (mut stretches, mut start) = (Vec::new(), 0);
        while start < heights.len() {
            let mut used = 0;
            let fitting = heights[start..].iter().take_while(|&&height| {
                used += height;
                used <= room
            });
            let length = fitting.count().max(1);
            let ends = start + length.div_ceil(2)..=start + length;
            let end = match start + length == heights.len() {
                true => heights.len(),
                false => ends.max_by_key(|&end| seam(end)).unwrap_or(start + length),
            };
            stretches.push(start..end);
            start = end;
        }
        stretches
    };
    let worst = |all: &[Range<usize>]| all.iter().skip(1).map(|it| seam(it.start)).min();
    let full = within(room);
    let least = heights.iter().sum::<usize>().div_ceil(full.len().max(1));
    let is_as_good = |even: &Vec<_>| even.len() <= full.len() && worst(even) >= worst(&full);
    (least..room).map(within).find(is_as_good).unwrap_or(full)
}

/// Where a part lies, such as `%x to %sum`. Empty if none of its lines has a name.
pub fn whereabouts(trace: &Trace, listing: &Listing, part: Range<usize>) -> String {
    let rows = &listing.rows[part];
    let has_changes = rows.iter().any(|row| row.mark.is_change());
    let name_of = |row: &Row| {
        let view = trace.at(if row.mark.is_old() { listing.before } else { listing.after });
        let id = row.entity().filter(|&id| !view.name(id).is_empty())?;
        let is_wanted = row.mark.is_change() || !has_changes;
        is_wanted.then(|| clipped(&one_line(&name(view, id)), LONGEST_NAME))
    };
    match (rows.iter().find_map(name_of), rows.iter().rev().find_map(name_of)) {
        (Some(first), Some(last)) if first != last => format!("{first} to {last}"),
        (first, _) => first.unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretches_are_even_and_begin_at_good_seams() {
        assert_eq!(divide(&[1; 11], |_| Seam::Fair, 10), [0..6, 6..11]);
        let seam = |at| if at == 8 { Seam::Good } else { Seam::Poor };
        assert_eq!(divide(&[1; 11], seam, 10), [0..8, 8..11]);
    }

    #[test]
    fn an_item_that_fits_nowhere_stands_alone() {
        assert_eq!(divide(&[1, 9, 1], |_| Seam::Fair, 3), [0..1, 1..2, 2..3]);
        assert_eq!(divide(&[1, 1], |_| Seam::Fair, 0), [0..1, 1..2]);
    }
}
