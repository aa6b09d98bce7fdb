//! Lines and blocks as shapes. A font's own would leave gaps, since its cell is not ours.

use std::collections::BTreeMap;

use super::paint::Paint;
use crate::view::theme::Rgb;

/// A cell, in pixels. Monospace fonts are about 0.6 em wide, so this suits a size of 20.
pub const WIDTH: i32 = 12;
pub const HEIGHT: i32 = 24;

/// Half the thickness of the arms that go up, right, down and left from a cell's centre.
#[rustfmt::skip]
const ARMS: &[(char, [i32; 4])] = &[
    ('─', [0, 1, 0, 1]), ('│', [1, 0, 1, 0]), ('┼', [1, 1, 1, 1]),
    ('┌', [0, 1, 1, 0]), ('┐', [0, 0, 1, 1]), ('└', [1, 1, 0, 0]), ('┘', [1, 0, 0, 1]),
    ('├', [1, 1, 1, 0]), ('┤', [1, 0, 1, 1]), ('┬', [0, 1, 1, 1]), ('┴', [1, 1, 0, 1]),
    ('━', [0, 2, 0, 2]), ('┃', [2, 0, 2, 0]), ('╋', [2, 2, 2, 2]),
    ('┏', [0, 2, 2, 0]), ('┓', [0, 0, 2, 2]), ('┗', [2, 2, 0, 0]), ('┛', [2, 0, 0, 2]),
    ('┣', [2, 2, 2, 0]), ('┫', [2, 0, 2, 2]), ('┳', [0, 2, 2, 2]), ('┻', [2, 2, 0, 2]),
];

/// Left, top, right and bottom.
type Edges = [i32; 4];

#[derive(Default)]
pub struct Shapes {
    /// For each colour, top and bottom, the stretches from left to right.
    bands: BTreeMap<Rgb, BTreeMap<[i32; 2], Vec<[i32; 2]>>>,
    curves: String,
}

impl Shapes {
    /// Draws `symbol` in the cell whose top left corner is given, unless it is for the font to draw.
    pub fn draw(&mut self, symbol: char, x: i32, y: i32, paint: Paint) -> bool {
        let Some(pieces) = pieces(symbol) else { return self.corner(symbol, x, y, paint.ink) };
        let cover = match symbol {
            '░' => 0.25,
            '▒' => 0.5,
            '▓' => 0.75,
            _ => 1.0,
        };
        let ink = paint.paper.mixed(paint.ink, cover);
        for [left, top, right, bottom] in pieces {
            self.fill([x + left, y + top, x + right, y + bottom], ink);
        }
        true
    }

    pub fn fill(&mut self, [left, top, right, bottom]: Edges, color: Rgb) {
        let band = self.bands.entry(color).or_default().entry([top, bottom]).or_default();
        match band.last_mut() {
            Some([start, end]) if (*start..=*end).contains(&left) => *end = right.max(*end),
            _ => band.push([left, right]),
        }
    }

    fn corner(&mut self, symbol: char, x: i32, y: i32, ink: Rgb) -> bool {
        let (across, down) = match symbol {
            '╭' => (1, 1),
            '╮' => (-1, 1),
            '╰' => (1, -1),
            '╯' => (-1, -1),
            _ => return false,
        };
        let (x, y) = (x + WIDTH / 2, y + HEIGHT / 2);
        let (side, bend, end) =
            (x + across * WIDTH / 2, y + down * WIDTH / 2, y + down * HEIGHT / 2);
        self.curves += &format!(
            "<path d=\"M{side} {y}Q{x} {y} {x} {bend}V{end}\" fill=\"none\" stroke=\"{ink}\" stroke-width=\"2\"/>\n"
        );
        true
    }

    pub fn svg(self) -> String {
        let mut out = String::new();
        for (color, bands) in self.bands {
            out += &format!("<path fill=\"{color}\" shape-rendering=\"crispEdges\" d=\"");
            for ([top, bottom], band) in bands {
                for [left, right] in band {
                    out += &format!("M{left} {top}H{right}V{bottom}H{left}z");
                }
            }
            out += "\"/>\n";
        }
        out + &self.curves
    }
}

/// The rectangles that make up `symbol`, within its cell.
fn pieces(symbol: char) -> Option<Vec<Edges>> {
    let (x, y) = (WIDTH / 2, HEIGHT / 2);
    let eighths_from = |first: char| symbol as i32 - first as i32;
    Some(match symbol {
        '▀' => vec![[0, 0, WIDTH, y]],
        '▐' => vec![[x, 0, WIDTH, HEIGHT]],
        '░' | '▒' | '▓' => vec![[0, 0, WIDTH, HEIGHT]],
        '▁'..='█' => vec![[0, HEIGHT * (7 - eighths_from('▁')) / 8, WIDTH, HEIGHT]],
        '▉'..='▏' => vec![[0, 0, (WIDTH * (7 - eighths_from('▉')) + 4) / 8, HEIGHT]],
        '╌' => [0, x].map(|left| [left + 1, y - 1, left + x - 1, y + 1]).into(),
        '╎' => [0, y].map(|top| [x - 1, top + 2, x + 1, top + y - 2]).into(),
        _ => {
            let &(_, [up, right, down, left]) = ARMS.iter().find(|(known, _)| *known == symbol)?;
            let (upright, level) = (up.max(down), left.max(right));
            let arms = [
                (left, [0, y - left, x + upright, y + left]),
                (right, [x - upright, y - right, WIDTH, y + right]),
                (up, [x - up, 0, x + up, if down == up { HEIGHT } else { y + level }]),
                (if down == up { 0 } else { down }, [x - down, y - level, x + down, HEIGHT]),
            ];
            arms.into_iter().filter(|(weight, _)| *weight > 0).map(|(_, edges)| edges).collect()
        }
    })
}
