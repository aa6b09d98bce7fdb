//! Maps an alloca's bytes to columns, and draws rows along them.

use std::ops::Range;

use crate::text::{Ink, Picture, Row};

/// Columns that a short range gets at least, where there is room.
const LEAST_COLUMNS: usize = 5;
const MAX_COLUMNS_PER_BYTE: u64 = 12;

pub struct Ruler {
    /// The bytes at which something begins or ends, in order, each with its column.
    edges: Vec<(u64, usize)>,
}

impl Ruler {
    /// To scale where that hides nothing; otherwise short ranges are stretched.
    pub fn new(
        size: u64,
        ranges: impl Iterator<Item = Range<u64>>,
        columns: Range<usize>,
    ) -> Ruler {
        let mut bytes: Vec<u64> =
            ranges.flat_map(|range| [range.start, range.end]).chain([0, size]).collect();
        bytes.sort_unstable();
        bytes.dedup();
        let gaps = (bytes.len() - 1).max(1);
        let size = bytes[bytes.len() - 1].max(1);
        let room =
            (columns.len().saturating_sub(1) as u64).min(size.saturating_mul(MAX_COLUMNS_PER_BYTE));
        let shortest = bytes.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(1);
        let (least, shared) = if shortest.saturating_mul(room / size) >= LEAST_COLUMNS as u64 {
            (0, room - room % size)
        } else {
            let least = (room as usize / gaps).min(LEAST_COLUMNS);
            (least, room - (least * gaps) as u64)
        };
        let share = |byte: u64| (u128::from(byte) * u128::from(shared) / u128::from(size)) as usize;
        let edges = bytes
            .iter()
            .enumerate()
            .map(|(rank, &byte)| (byte, columns.start + rank * least + share(byte)));
        Ruler { edges: edges.collect() }
    }

    /// Starts a row with `label` in the margin, up to where the ruler begins.
    pub fn labelled<'p>(
        &self,
        picture: &'p mut Picture,
        key: Option<u32>,
        ink: Ink,
        label: &str,
    ) -> &'p mut Row {
        let margin = self.column(0);
        picture.row(key).pad_to(1).cell(ink, label, margin - 2).pad_to(margin)
    }

    /// The first column after the ruler.
    pub fn end(&self) -> usize {
        self.column(u64::MAX) + 1
    }

    fn column(&self, byte: u64) -> usize {
        self.edges[self.edges.partition_point(|&(edge, _)| edge < byte).min(self.edges.len() - 1)].1
    }

    pub fn numbers(&self, row: &mut Row) {
        for (index, &(byte, column)) in self.edges.iter().enumerate() {
            let text = byte.to_string();
            let spares_last = index + 1 == self.edges.len() || column + text.len() + 1 < self.end();
            if (index == 0 || column > row.width()) && spares_last {
                row.pad_to(column).add(Ink::Number, text);
            }
        }
    }

    /// `[====)`
    pub fn bar(&self, row: &mut Row, bytes: &Range<u64>, ink: Ink, fill: &str) {
        let (start, end) = (self.column(bytes.start), self.column(bytes.end));
        if start >= row.width() {
            row.pad_to(start).add(ink, "[");
        }
        if end >= row.width() {
            let inside = fill.repeat(end - row.width());
            row.add(ink, inside).add(ink, ")");
        }
    }

    /// `│i32 │···│ptr │`, from ranges in order. What lies between them is dotted.
    pub fn boxes(&self, row: &mut Row, boxes: impl Iterator<Item = (Range<u64>, Ink, String)>) {
        row.pad_to(self.column(0)).add(Ink::Dim, "│");
        let dot_to = |row: &mut Row, column: usize| {
            if let Some(count) = column.checked_sub(row.width()) {
                row.add(Ink::Dim, "·".repeat(count)).add(Ink::Dim, "│");
            }
        };
        for (bytes, ink, text) in boxes {
            dot_to(row, self.column(bytes.start));
            if let Some(width) = self.column(bytes.end).checked_sub(row.width()) {
                row.cell(ink, &text, width).add(Ink::Dim, "│");
            }
        }
        dot_to(row, self.end() - 1);
    }
}
