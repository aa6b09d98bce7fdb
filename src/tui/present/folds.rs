//! Folds away the rows of a listing that are far from the lit ones.

use std::ops::Range;

use crate::trace::{Kind, Trace};
use crate::view::listing::{Row, Source};

/// How much is folded.
#[derive(Clone, Copy, PartialEq)]
pub enum Folding {
    Nothing,
    /// Each untouched block becomes one line.
    EachBlock,
    /// Neighbouring untouched blocks share a line.
    Blocks,
    /// So does whatever lies more than so many rows from a lit one.
    Beyond(usize),
    /// Only lit rows and the labels between them stay, and each fold shares the line above it.
    Tight,
}

/// Rows that are shown together.
pub struct Piece {
    pub rows: Range<usize>,
    /// The first row is shown as it is. The others are folded.
    pub shows_first: bool,
}

/// Only the first line of a machine block or function counts as one.
pub fn is_a(kind: Kind, row: &Row, trace: &Trace) -> bool {
    matches!(row.source, Source::Line(id, 0) if trace.kind(id) == kind)
}

/// From the first lit row to the last.
fn lit_rows(lit: &[bool]) -> Option<Range<usize>> {
    Some(lit.iter().position(|&it| it)?..lit.iter().rposition(|&it| it)? + 1)
}

/// From the first function with a lit row to the last.
pub fn lit_functions(rows: &[Row], lit: &[bool]) -> Option<Range<usize>> {
    let is_gap = |row: &Row| row.source == Source::Gap;
    let Range { start, end } = lit_rows(lit)?;
    let start = rows[..start].iter().rposition(is_gap).map_or(0, |gap| gap + 1);
    Some(start..rows[end..].iter().position(is_gap).map_or(rows.len(), |gap| end + gap))
}

/// Divides the rows in `extent`.
pub fn pieces(
    trace: &Trace,
    rows: &[Row],
    lit: &[bool],
    extent: Range<usize>,
    folding: Folding,
) -> Vec<Piece> {
    let is_label = |index: usize| is_a(Kind::Block, &rows[index], trace);
    let is_frame = |index: usize| {
        !matches!(rows[index].source, Source::Line(..)) || is_a(Kind::Function, &rows[index], trace)
    };
    let in_lit_block = spread(lit, |index| is_label(index) || is_frame(index));
    let in_lit_function = spread(lit, |index| rows[index].source == Source::Gap);
    let follows_lit_code = |index: usize| {
        (0..index).rev().take_while(|&above| !is_frame(above)).any(|above| lit[above])
    };
    let is_kept = |index: usize| match folding {
        Folding::Nothing => true,
        Folding::EachBlock => in_lit_block[index] || is_frame(index),
        Folding::Blocks => in_lit_block[index] || is_frame(index) && in_lit_function[index],
        Folding::Beyond(reach) => {
            let near = &lit[index.saturating_sub(reach)..(index + reach + 1).min(lit.len())];
            in_lit_block[index] && (near.contains(&true) || is_label(index))
        }
        Folding::Tight => {
            lit[index] || in_lit_block[index] && is_label(index) && follows_lit_code(index)
        }
    };
    let mut pieces: Vec<Piece> = Vec::new();
    for index in lit_rows(lit).filter(|_| folding == Folding::Tight).unwrap_or(extent) {
        let shows_first = is_kept(index);
        let stands_alone = shows_first || folding == Folding::EachBlock && is_label(index);
        match pieces.last_mut() {
            Some(last) if !stands_alone && (!last.shows_first || folding == Folding::Tight) => {
                last.rows.end += 1;
            }
            _ => pieces.push(Piece { rows: index..index + 1, shows_first }),
        }
    }
    // To fold a single row would save nothing.
    pieces.iter_mut().for_each(|piece| piece.shows_first |= piece.rows.len() == 1);
    pieces
}

/// For each row, whether any row of its group is lit.
fn spread(lit: &[bool], starts_group: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut spread = Vec::with_capacity(lit.len());
    for end in (1..=lit.len()).filter(|&end| end == lit.len() || starts_group(end)) {
        spread.resize(end, lit[spread.len()..end].contains(&true));
    }
    spread
}
