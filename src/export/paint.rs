//! The exact colours of a cell, where no terminal is there to choose them.

use ratatui::buffer::Cell;
use ratatui::style::{Color, Modifier};

use crate::view::theme::Rgb;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Paint {
    pub ink: Rgb,
    pub paper: Rgb,
    pub modifier: Modifier,
}

impl Paint {
    /// What a theme leaves to the terminal is black on white.
    pub fn of(cell: &Cell) -> Paint {
        let mut ink = exact(cell.fg).unwrap_or(Rgb::BLACK);
        let mut paper = exact(cell.bg).unwrap_or(Rgb::WHITE);
        if cell.modifier.contains(Modifier::REVERSED) {
            (ink, paper) = (paper, ink);
        }
        if cell.modifier.contains(Modifier::DIM) {
            ink = paper.mixed(ink, 0.6);
        }
        Paint { ink, paper, modifier: cell.modifier }
    }
}

fn exact(color: Color) -> Option<Rgb> {
    if let Color::Rgb(red, green, blue) = color { Some(Rgb([red, green, blue])) } else { None }
}
