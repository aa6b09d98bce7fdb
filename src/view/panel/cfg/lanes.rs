//! Routes edges through the margin beside the rows. Those with one target and one mark share a lane.

use std::collections::BTreeMap;

use super::graph::Mark;
use crate::text::Ink;

#[derive(Clone, Copy)]
pub struct Jump {
    pub from: usize,
    pub to: usize,
    pub mark: Mark,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Margin {
    /// Holds the edges that go down.
    Left,
    /// Holds those that go up.
    Right,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    lane: Option<Mark>,
    up: bool,
    down: bool,
    /// An edge enters or leaves the lane here; otherwise it passes behind.
    is_joint: bool,
    across: Option<Mark>,
    /// The line across goes on to a lane farther out.
    goes_on: bool,
    sign: Option<char>,
}

/// For each row, `width` cells from left to right. The one next to the blocks is for arrowheads.
pub fn draw(jumps: &[Jump], rows: usize, width: usize, margin: Margin) -> Vec<Vec<(Ink, char)>> {
    let mut bundles: BTreeMap<(usize, Mark), Vec<usize>> = BTreeMap::new();
    for jump in jumps {
        bundles.entry((jump.to, jump.mark)).or_insert_with(|| vec![jump.to]).push(jump.from);
    }
    let mut bundles: Vec<_> = bundles.into_iter().collect();
    bundles.iter_mut().for_each(|(_, ends)| ends.sort_unstable());
    // Short ones go inside, so that nested regions do not cross.
    bundles.sort_by_key(|(_, ends)| ends[ends.len() - 1] - ends[0]);
    let mut grid = vec![vec![Cell::default(); width]; rows];
    for ((target, mark), ends) in bundles {
        let (top, bottom) = (ends[0], ends[ends.len() - 1]);
        let is_free = |&lane: &usize| grid[top..=bottom].iter().all(|row| row[lane].lane.is_none());
        let lane = (1..width).find(is_free).filter(|_| top < bottom);
        if let Some(lane) = lane {
            for (row, cells) in grid.iter_mut().enumerate().take(bottom + 1).skip(top) {
                let cell = &mut cells[lane];
                (cell.lane, cell.up, cell.down) = (Some(mark), row > top, row < bottom);
            }
        }
        for &row in &ends {
            for cell in &mut grid[row][..lane.unwrap_or(1)] {
                (cell.across, cell.goes_on) = (cell.across.max(Some(mark)), true);
            }
            match lane {
                Some(lane) => grid[row][lane].is_joint = true,
                None => _ = grid[row][0].sign.get_or_insert('…'),
            }
        }
        grid[target][0].sign = Some(if margin == Margin::Left { '▶' } else { '◀' });
    }
    let draw_row = |cells: Vec<Cell>| {
        let mut drawn: Vec<_> = cells.into_iter().map(|cell| cell.draw(margin)).collect();
        if margin == Margin::Left {
            drawn.reverse();
        }
        drawn
    };
    grid.into_iter().map(draw_row).collect()
}

impl Cell {
    fn draw(self, margin: Margin) -> (Ink, char) {
        let Some(mark) = self.lane.or(self.across) else { return (Ink::Plain, ' ') };
        let strokes = match mark {
            Mark::Added => ['━', '┃', '┏', '┣', '┗', '┓', '┫', '┛', '┳', '╋', '┻'],
            Mark::Removed => ['╌', '╎', '╭', '├', '╰', '╮', '┤', '╯', '┬', '┼', '┴'],
            _ => ['─', '│', '╭', '├', '╰', '╮', '┤', '╯', '┬', '┼', '┴'],
        };
        let level = usize::from(self.up) + usize::from(!self.down);
        let stroke = match (self.lane, self.is_joint, self.goes_on, margin) {
            (None, ..) => 0,
            (_, false, ..) => 1,
            (_, _, false, Margin::Left) => 2 + level,
            (_, _, false, Margin::Right) => 5 + level,
            (_, _, true, _) => 8 + level,
        };
        let unchanged = if margin == Margin::Left { Ink::Dim } else { Ink::Type };
        (mark.ink_or(unchanged), self.sign.unwrap_or(strokes[stroke]))
    }
}
