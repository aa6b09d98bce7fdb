//! A screen as SVG. It has attributes and no style sheet, since slide programs ignore those.

use ratatui::buffer::Buffer;
use ratatui::style::Modifier;
use unicode_width::UnicodeWidthStr;

use super::paint::Paint;
use super::shapes::{HEIGHT, Shapes, WIDTH};
use super::{Frame, markup};
use crate::view::theme::Rgb;

const FONTS: &str = "'DejaVu Sans Mono', Menlo, Consolas, 'Liberation Mono', monospace";
const BASELINE: i32 = 19;
const MARGIN: i32 = 12;

/// Neighbouring cells of one paint and one width, with no two spaces together.
struct Run {
    text: String,
    columns: std::ops::Range<i32>,
    paint: Paint,
    /// `None` for a symbol that stands alone.
    width: Option<i32>,
}

pub fn picture(Frame { screen, title, .. }: &Frame) -> String {
    let paper = paper(screen);
    let (mut washes, mut shapes, mut texts) = (Shapes::default(), Shapes::default(), String::new());
    for row in 0..screen.area.height {
        let y = i32::from(row) * HEIGHT;
        let mut runs: Vec<Run> = Vec::new();
        let mut next = 0;
        while let Some(cell) = screen.cell((next as u16, row)) {
            let (symbol, paint, column) = (cell.symbol(), Paint::of(cell), next);
            next += symbol.width().max(1) as i32;
            let (left, right) = (column * WIDTH, next * WIDTH);
            if paint.paper != paper {
                washes.fill([left, y, right, y + HEIGHT], paint.paper);
            }
            let rules = [(Modifier::UNDERLINED, BASELINE + 2), (Modifier::CROSSED_OUT, HEIGHT / 2)];
            for (_, top) in rules.into_iter().filter(|(rule, _)| paint.modifier.contains(*rule)) {
                shapes.fill([left, y + top, right, y + top + 2], paint.ink);
            }
            let is_shape = symbol.parse().is_ok_and(|symbol| shapes.draw(symbol, left, y, paint));
            if is_shape || symbol.trim().is_empty() {
                continue;
            }
            let run = Run::new(symbol, column..next, paint);
            match runs.last_mut() {
                Some(last) if last.goes_on_with(&run) => last.append(run),
                _ => runs.push(run),
            }
        }
        texts.extend(runs.iter().map(|run| run.svg(y + BASELINE)));
    }
    let width = i32::from(screen.area.width) * WIDTH + 2 * MARGIN;
    let height = i32::from(screen.area.height) * HEIGHT + 2 * MARGIN;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">\n\
         <title>{}</title>\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"{paper}\"/>\n\
         <g transform=\"translate({MARGIN} {MARGIN})\" font-family=\"{FONTS}\" font-size=\"20\">\n\
         {}{}{texts}</g>\n</svg>\n",
        markup(title),
        washes.svg(),
        shapes.svg(),
    )
}

/// The commonest background.
fn paper(screen: &Buffer) -> Rgb {
    let mut papers: Vec<Rgb> = screen.content.iter().map(|cell| Paint::of(cell).paper).collect();
    papers.sort();
    papers.chunk_by(Rgb::eq).max_by_key(|same| same.len()).expect("a screen has cells")[0]
}

impl Run {
    fn new(symbol: &str, columns: std::ops::Range<i32>, paint: Paint) -> Run {
        // Any other symbol may come from a font of another width, or be written from right to left.
        let is_regular = |c: char| c <= 'ԯ' || columns.len() == 2 && c.is_alphabetic();
        let width = symbol.parse().is_ok_and(is_regular).then_some(columns.len() as i32);
        Run { text: symbol.to_owned(), columns, paint, width }
    }

    fn goes_on_with(&self, next: &Run) -> bool {
        let widest_gap = i32::from(self.width == Some(1));
        self.width.is_some()
            && (self.paint, self.width) == (next.paint, next.width)
            && next.columns.start - self.columns.end <= widest_gap
    }

    fn append(&mut self, next: Run) {
        self.text.extend((self.columns.end..next.columns.start).map(|_| ' '));
        self.text += &next.text;
        self.columns.end = next.columns.end;
    }

    fn svg(&self, y: i32) -> String {
        let (x, length) = (self.columns.start * WIDTH, self.columns.len() as i32 * WIDTH);
        let place = match self.width {
            Some(width) if length > width * WIDTH => format!("x=\"{x}\" textLength=\"{length}\""),
            _ => format!("x=\"{}\" text-anchor=\"middle\"", x + length / 2),
        };
        let faces = [
            (Modifier::BOLD, " font-weight=\"bold\""),
            (Modifier::ITALIC, " font-style=\"italic\""),
        ];
        let faces = faces.into_iter().filter(|(face, _)| self.paint.modifier.contains(*face));
        let face: String = faces.map(|(_, attribute)| attribute).collect();
        let (ink, text) = (self.paint.ink, markup(&self.text));
        format!("<text y=\"{y}\" {place} fill=\"{ink}\"{face}>{text}</text>\n")
    }
}
