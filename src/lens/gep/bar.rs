//! Draws one level of a type as a row of cells, with the chosen one filled.

use std::collections::BTreeSet;
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::walk::{Among, Level};
use super::words::short;
use crate::ir::{Module, Type};
use crate::text::{Ink, Row};

/// The least that a cell takes, with its wall.
const NARROWEST: usize = 2;

struct Cell {
    label: String,
    bytes: u64,
    fill: Fill,
}

#[derive(Clone, Copy, PartialEq)]
enum Fill {
    Other,
    Padding,
    /// Stands for cells that are left out.
    Elided,
    Chosen,
    /// One of those that a variable index may choose.
    Possible,
    /// Chosen, but beyond the bounds of the array.
    Outside,
}

/// Adds `width` columns to `row`, and returns the columns of the walls around the choice.
/// `names` are the source's for the fields, where it has them.
pub fn bar(
    row: &mut Row,
    module: &Module,
    level: &Level,
    names: &[Option<String>],
    width: usize,
) -> Range<usize> {
    let mut cells = match &level.among {
        Among::Neighbours => sequence(level.choice, None, true),
        Among::Elements(len) => sequence(level.choice, Some(*len), false),
        Among::Lanes(len) => sequence(level.choice, *len, false),
        Among::Fields(ty) => fields(module, ty, names, level.choice),
    };
    let room = width.saturating_sub(1);
    elide(&mut cells, (room / 4).max(3));
    let mut chosen: Option<Range<usize>> = None;
    for (cell, width) in cells.iter().zip(share(&cells, room)) {
        let wall = row.width();
        let (ink, fill) = match cell.fill {
            Fill::Other | Fill::Elided => (Ink::Dim, " "),
            Fill::Padding => (Ink::Dim, "·"),
            Fill::Chosen => (Ink::Accent, "█"),
            Fill::Possible => (Ink::Accent, "░"),
            Fill::Outside => (Ink::Warning, "!"),
        };
        let inner = width - 1;
        let spaced = format!(" {} ", cell.label);
        let is_roomy = !cell.label.is_empty() && spaced.width() + 2 <= inner;
        let label = if is_roomy { &spaced } else { &cell.label };
        let shown = label.width().min(inner - usize::from(cell.is_marked()));
        let left = (inner - shown).div_ceil(2);
        row.add(Ink::Dim, "│").add(ink, fill.repeat(left)).cell(ink, label, shown);
        row.add(ink, fill.repeat(inner - shown - left));
        if cell.is_marked() {
            chosen = Some(chosen.map_or(wall, |so_far| so_far.start)..row.width());
        }
    }
    row.add(Ink::Dim, "│");
    chosen.unwrap_or_default()
}

/// Joins the walls of a choice to the ends of the bar below, which magnifies it.
pub fn funnel(chosen: &Range<usize>, ends: Range<usize>) -> String {
    let symbol = |column: usize| match column {
        _ if column == chosen.start && column == ends.start => '│',
        _ if column == chosen.end && column == ends.end => '│',
        _ if column == ends.start => '┌',
        _ if column == ends.end => '┐',
        _ if column == chosen.start => '┘',
        _ if column == chosen.end => '└',
        _ if chosen.contains(&column) => ' ',
        _ => '─',
    };
    (ends.start..=ends.end).map(symbol).collect()
}

impl Cell {
    fn elided() -> Cell {
        Cell { label: "…".into(), bytes: 0, fill: Fill::Elided }
    }

    fn is_marked(&self) -> bool {
        matches!(self.fill, Fill::Chosen | Fill::Possible | Fill::Outside)
    }
}

/// The first few elements, the last, and the chosen one.
fn sequence(choice: Option<i128>, len: Option<u64>, reaches_back: bool) -> Vec<Cell> {
    let exists = |at: &i128| (reaches_back || *at >= 0) && len.is_none_or(|len| *at < len.into());
    let first_few = if len.is_some_and(|len| len <= 8) { 0..8 } else { 0..3 };
    let last = len.map(|len| i128::from(len) - 1);
    let shown: BTreeSet<i128> = first_few.chain(last).filter(exists).chain(choice).collect();
    let mut cells = Vec::from_iter(reaches_back.then(Cell::elided));
    let mut previous: Option<i128> = None;
    for at in shown {
        if previous.is_some_and(|previous| previous + 1 < at) {
            cells.push(Cell::elided());
        }
        let fill = match choice {
            None => Fill::Possible,
            Some(choice) if choice != at => Fill::Other,
            Some(_) if exists(&at) => Fill::Chosen,
            Some(_) => Fill::Outside,
        };
        cells.push(Cell { label: at.to_string(), bytes: 1, fill });
        previous = Some(at);
    }
    if cells.is_empty() {
        cells.push(Cell { label: "any".into(), bytes: 1, fill: Fill::Possible });
    }
    cells.extend(len.is_none().then(Cell::elided));
    cells
}

fn fields(module: &Module, ty: &Type, names: &[Option<String>], choice: Option<i128>) -> Vec<Cell> {
    let Type::Struct { fields, .. } = module.resolve(ty) else { return Vec::new() };
    let size = |ty: &Type| module.layout(ty).map_or(0, |layout| layout.alloc_size);
    let mut offsets = module.field_offsets(ty).unwrap_or_default();
    offsets.push(size(ty));
    let mut cells = Vec::new();
    for ((field, bounds), number) in fields.iter().zip(offsets.windows(2)).zip(0..) {
        let fill = if choice == Some(number) { Fill::Chosen } else { Fill::Other };
        let name = names.get(number as usize).cloned().flatten();
        cells.push(Cell { label: name.unwrap_or_else(|| short(field)), bytes: size(field), fill });
        let bytes = bounds[1].saturating_sub(bounds[0] + size(field));
        cells.extend((bytes > 0).then(|| Cell {
            label: String::new(),
            bytes,
            fill: Fill::Padding,
        }));
    }
    cells
}

/// Keeps `most` cells around the chosen one.
fn elide(cells: &mut Vec<Cell>, most: usize) {
    let count = cells.len();
    let chosen = cells.iter().position(Cell::is_marked).unwrap_or(0);
    let start = chosen.saturating_sub(most / 2).min(count.saturating_sub(most));
    if start + most < count {
        cells.splice(start + most - 1.., [Cell::elided()]);
    }
    if start > 0 {
        cells.splice(..=start, [Cell::elided()]);
    }
}

/// Gives each cell room for its label, the chosen one first, and shares the rest by size.
fn share(cells: &[Cell], room: usize) -> Vec<usize> {
    let mut widths = vec![NARROWEST; cells.len()];
    let mut spare = room.saturating_sub(NARROWEST * cells.len());
    let mut order: Vec<usize> = (0..cells.len()).collect();
    order.sort_by_key(|&at| (!cells[at].is_marked(), cells[at].label.width()));
    for &at in &order {
        let wanted = cells[at].label.width() + 2 * usize::from(cells[at].is_marked());
        let given = wanted.saturating_sub(1).min(spare);
        widths[at] += given;
        spare -= given;
    }
    let mut bytes_left: u128 = cells.iter().map(|cell| u128::from(cell.bytes)).sum();
    for (width, cell) in widths.iter_mut().zip(cells) {
        let given = (spare as u128 * u128::from(cell.bytes) / bytes_left.max(1)) as usize;
        *width += given;
        spare -= given;
        bytes_left -= u128::from(cell.bytes);
    }
    if let Some(&first) = order.first() {
        widths[first] += spare;
    }
    widths
}
