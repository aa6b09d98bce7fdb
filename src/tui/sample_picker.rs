//! The first screen when no file is given: the samples, with a preview.

use ratatui::layout::{Constraint, Layout, Margin, Position, Rect};
use ratatui::text::Line;

use super::canvas::Canvas;
use super::code::highlighted;
use super::keys::{Action, Direction};
use super::layout::{below, indented};
use super::text::{one_line, wrap};
use super::theme::Role;
use crate::record::Options;
use crate::samples::{SAMPLES, Sample};

pub struct SamplePicker {
    pub options: Options,
    /// Why the last choice could not be opened.
    pub error: Option<String>,
    selected: usize,
}

impl SamplePicker {
    pub fn new(options: Options) -> Self {
        SamplePicker { options, error: None, selected: 0 }
    }

    pub fn choice(&self) -> &'static Sample {
        &SAMPLES[self.selected]
    }

    pub fn select(&mut self, direction: Direction, distance: usize) {
        self.selected = direction.moved(self.selected, distance, SAMPLES.len());
        self.error = None;
    }

    /// Selects the sample under the pointer, and says whether it already was.
    pub fn click(&mut self, screen: Rect, position: Position) -> bool {
        let [_, list, ..] = areas(screen);
        let rows = below(list, 1).rows().take(SAMPLES.len());
        let clicked = rows.into_iter().position(|row| row.contains(position));
        clicked.is_some_and(|index| std::mem::replace(&mut self.selected, index) == index)
    }

    pub fn draw(&self, canvas: &mut Canvas, screen: Rect) {
        let theme = canvas.theme;
        let [title, list, preview, key_bar] = areas(screen);
        canvas.fill(title, Role::Bar);
        let name = theme.span(Role::Accent, " irstep  ");
        let purpose = theme.span(Role::Text, "step through LLVM, one rewrite at a time");
        canvas.line(title, vec![name, purpose]);

        canvas.heading(list, "Samples", "or run: irstep FILE.ll -O2", true);
        for (area, (index, sample)) in below(list, 1).rows().zip(SAMPLES.iter().enumerate()) {
            if index == self.selected {
                canvas.fill(area, Role::Selection);
            }
            let pointer = if index == self.selected { '▸' } else { ' ' };
            let name = theme.span(Role::Global, format!(" {pointer} {:<12}", sample.name));
            canvas.line(area, vec![name, theme.span(Role::Text, sample.title)]);
        }
        self.draw_preview(canvas, preview);
        let moves = &[Action::Line(Direction::Forward), Action::Line(Direction::Back)];
        canvas.key_bar(key_bar, &[(&[Action::Open], "open"), (moves, "choose")]);
    }

    fn draw_preview(&self, canvas: &mut Canvas, area: Rect) {
        let (theme, sample) = (canvas.theme, self.choice());
        canvas.heading(area, sample.title, sample.pipeline, false);
        let inside = below(area, 1).inner(Margin::new(1, 0));
        let (role, words) = match &self.error {
            Some(error) => (Role::Error, error.as_str()),
            None => (Role::Strong, sample.about),
        };
        let paragraph = |line| wrap(&[theme.span(role, one_line(line))], inside.width.into(), 0);
        let about: Vec<Line> = words.lines().flat_map(paragraph).collect();
        let code = below(inside, about.len() as u16 + 1);
        canvas.lines(inside, about);

        let source_width = match code.width {
            _ if sample.source == sample.ir => 0,
            width @ 150.. => width / 2,
            width => width,
        };
        let source = sample.source.lines().map(|line| Line::from(one_line(line)));
        canvas.lines(Rect { width: source_width, ..code }, source);
        if source_width < code.width {
            let ir = sample.ir.lines().skip_while(|line| !line.starts_with("define"));
            canvas.lines(indented(code, source_width), ir.map(|line| highlighted(line, theme)));
        }
    }
}

fn areas(screen: Rect) -> [Rect; 4] {
    use Constraint::{Fill, Length};
    let list = Length(SAMPLES.len() as u16 + 1);
    Layout::vertical([Length(1), list, Fill(1), Length(1)]).areas(screen)
}
