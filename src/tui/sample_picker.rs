//! The first screen when no file is given: the tours and the samples, with a preview.

use anyhow::Result;
use ratatui::layout::{Constraint, Layout, Margin, Position, Rect};
use ratatui::text::Line;

use super::canvas::Canvas;
use super::ir_line::highlighted;
use super::layout::{below, indented};
use super::viewport::keep_in_view;
use super::wrap::wrap;
use super::{Settings, Source};
use crate::record::{Recording, with_sample_caveat};
use crate::samples::{GROUPS, Sample};
use crate::text::one_line;
use crate::tour::{BUILT_IN, Origin, Tour};
use crate::trace::Options;
use crate::view::keys::{Action, Direction};
use crate::view::theme::{Role, Theme};

const LIST_WIDTH: u16 = 70;
/// Notes are prose, which is hard to read in longer lines.
const NOTES_WIDTH: u16 = 120;

const INVITATION: &str = "New here? Press Enter for a guided tour. Tours need no LLVM.";

pub struct SamplePicker {
    options: Options,
    tours: Vec<Tour>,
    /// Why the last choice could not be opened.
    pub error: Option<String>,
    selected: usize,
    /// The first row in view.
    top: usize,
}

#[derive(PartialEq)]
enum Row {
    Invitation,
    Group(&'static str),
    /// By its place among all choices: the tours, and then the samples.
    Choice(usize),
}

enum Choice<'a> {
    Tour(&'a Tour),
    Sample(&'static Sample),
}

impl SamplePicker {
    pub fn new(options: Options) -> Result<Self> {
        let tours = BUILT_IN.iter().map(|tour| tour.open()).collect::<Result<_>>()?;
        Ok(SamplePicker { options, tours, error: None, selected: 0, top: 0 })
    }

    fn choice(&self, index: usize) -> Choice<'_> {
        let sample = || Sample::all().nth(index - self.tours.len()).expect("a row has this index");
        self.tours.get(index).map_or_else(|| Choice::Sample(sample()), Choice::Tour)
    }

    /// What to show for the selected row.
    pub fn open(&self, base: Settings) -> Result<(Source, Settings)> {
        let base = Settings { llvm: self.options.llvm.clone(), ..base };
        match self.choice(self.selected) {
            Choice::Tour(tour) => {
                let trace = BUILT_IN[self.selected].trace()?;
                let talk = Some(tour.talk(&trace)?);
                let options = Origin::of(&tour.subject, &trace).options;
                let options = options.map(|own| Options { llvm: base.llvm.clone(), ..own });
                Ok((
                    Source::Saved(Box::new(trace)),
                    Settings { present: true, talk, options, ..base },
                ))
            }
            Choice::Sample(sample) => {
                let options = Options { is_strict: true, ..sample.options(&self.options) };
                let recording = Recording::start(sample.input(), &options, None)
                    .map_err(|error| with_sample_caveat(error, &sample.input(), &options))?;
                Ok((Source::Live(recording), Settings { options: Some(options), ..base }))
            }
        }
    }

    pub fn select(&mut self, direction: Direction, distance: usize) {
        self.selected = direction.moved(self.selected, distance, choice_count());
        self.error = None;
    }

    pub fn select_end(&mut self, direction: Direction) {
        self.select(direction, choice_count());
    }

    pub fn turn_page(&mut self, direction: Direction, screen: Rect) {
        let [_, list, ..] = areas(screen);
        self.select(direction, usize::from(list.height / 2).max(1));
    }

    /// Selects the sample under the pointer, and says whether it already was.
    pub fn click(&mut self, screen: Rect, position: Position) -> bool {
        let [_, list, ..] = areas(screen);
        let mut shown = below(list, 1).rows().zip(rows().into_iter().skip(self.top));
        let Some((_, Row::Choice(index))) = shown.find(|(area, _)| area.contains(position)) else {
            return false;
        };
        self.error = None;
        std::mem::replace(&mut self.selected, index) == index
    }

    pub fn settle(&mut self, screen: Rect) {
        let ([_, list, ..], rows) = (areas(screen), rows());
        let current = rows.iter().position(|row| *row == Row::Choice(self.selected)).unwrap_or(0);
        self.top = keep_in_view(self.top, current, rows.len(), below(list, 1).height.into());
    }

    pub fn draw(&self, canvas: &mut Canvas, screen: Rect) {
        let theme = canvas.theme;
        let [title, list, preview, key_bar] = areas(screen);
        canvas.fill(title, Role::Bar);
        let name = theme.span(Role::Accent, " irstep  ");
        let purpose = theme.span(Role::Text, "step through LLVM, one rewrite at a time");
        canvas.line(title, vec![name, purpose]);
        self.draw_list(canvas, list);
        self.draw_preview(canvas, preview);
        let moves = &[Action::Line(Direction::Forward), Action::Line(Direction::Back)];
        let pages = &[Action::Page(Direction::Forward), Action::Page(Direction::Back)];
        canvas.key_bar(key_bar, &[(&[Action::Open], "open"), (moves, "choose"), (pages, "page")]);
    }

    fn draw_list(&self, canvas: &mut Canvas, list: Rect) {
        let (theme, rows, inside) = (canvas.theme, rows(), below(list, 1));
        let title = format!("Tours and samples {}/{}", self.selected + 1, choice_count());
        canvas.heading(list, &title, "or run: irstep FILE.ll -O2", true);
        for (area, row) in inside.rows().zip(&rows[self.top..]) {
            match *row {
                Row::Invitation => {
                    canvas.line(area, theme.span(Role::Accent, format!(" {INVITATION}")))
                }
                Row::Group(name) => canvas.line(area, theme.span(Role::Strong, format!(" {name}"))),
                Row::Choice(index) => {
                    if index == self.selected {
                        canvas.fill(area, Role::Selection);
                    }
                    let pointer = if index == self.selected { '▸' } else { ' ' };
                    let (name, title) = match self.choice(index) {
                        Choice::Tour(tour) => (&*tour.name, &*tour.title),
                        Choice::Sample(sample) => (sample.name, sample.title),
                    };
                    let name = format!(" {pointer} {name:<0$}", Sample::name_width() + 2);
                    let title = theme.span(Role::Text, title.to_owned());
                    canvas.line(area, vec![theme.span(Role::Global, name), title]);
                }
            }
        }
    }

    fn draw_preview(&self, canvas: &mut Canvas, area: Rect) {
        let (theme, inside) = (canvas.theme, below(area, 1).inner(Margin::new(1, 0)));
        let paragraphs = |role, words: &str| -> Vec<Line> {
            let wrapped = |line| wrap(&[theme.span(role, one_line(line))], inside.width.into(), 0);
            words.lines().flat_map(wrapped).collect()
        };
        let sample = match self.choice(self.selected) {
            Choice::Sample(sample) => sample,
            Choice::Tour(tour) => {
                canvas.heading(area, &tour.title, &format!("irstep tour {}", tour.name), false);
                let about = match &self.error {
                    Some(error) => paragraphs(Role::Error, error),
                    None => paragraphs(Role::Strong, &tour.about),
                };
                let stops = stops(tour, theme, below(inside, about.len() as u16));
                return canvas.lines(inside, about.into_iter().chain(stops));
            }
        };
        canvas.heading(area, sample.title, sample.architecture().unwrap_or_default(), false);
        let about = match &self.error {
            Some(error) => paragraphs(Role::Error, error),
            None => [
                paragraphs(Role::Strong, sample.about),
                notes(sample, theme, inside.width),
                paragraphs(Role::Dim, &sample.flags()),
            ]
            .concat(),
        };
        let code = below(inside, about.len() as u16 + 1);
        canvas.lines(inside, about);

        let source = sample.source.lines().filter(|_| sample.source != sample.ir);
        let mut lines: Vec<Line> = source.map(|line| Line::from(one_line(line))).collect();
        lines.extend((!lines.is_empty()).then(Line::default));
        let is_preamble =
            |line: &&str| !line.starts_with(['%', '@']) && !line.starts_with("define");
        let ir = sample.ir.lines().skip_while(is_preamble).take(code.height.into());
        canvas.lines(code, lines.into_iter().chain(ir.map(|line| highlighted(line, theme))));
    }
}

/// The titles of a tour's stops, and their notes too if all of them fit in `area`.
fn stops(tour: &Tour, theme: &Theme, area: Rect) -> Vec<Line<'static>> {
    let width = area.width.min(NOTES_WIDTH).into();
    let (mut titles, mut with_notes) = (Vec::new(), Vec::new());
    for (number, stop) in (1..).zip(&tour.stops) {
        let title = format!("{number}. {}", one_line(&stop.title));
        let note = theme.span(Role::Text, format!("   {}", one_line(stop.note.trim())));
        with_notes.extend([Line::default(), theme.span(Role::Accent, &title).into()]);
        with_notes.extend(wrap(&[note], width, 3));
        titles.push(theme.span(Role::Text, title).into());
    }
    if with_notes.len() <= area.height.into() { with_notes } else { titles }
}

/// What to watch in `sample`, as a list.
pub fn notes(sample: &Sample, theme: &Theme, width: u16) -> Vec<Line<'static>> {
    let item = |note: &&'static str| {
        let spans = [theme.span(Role::Accent, "• "), theme.span(Role::Text, *note)];
        wrap(&spans, width.min(NOTES_WIDTH).into(), 2)
    };
    sample.notes.iter().flat_map(item).collect()
}

fn choice_count() -> usize {
    BUILT_IN.len() + Sample::all().count()
}

fn rows() -> Vec<Row> {
    let (mut rows, mut indices) = (vec![Row::Invitation], 0..);
    rows.extend(indices.by_ref().take(BUILT_IN.len()).map(Row::Choice));
    for (name, samples) in &GROUPS {
        rows.push(Row::Group(name));
        rows.extend(indices.by_ref().take(samples.len()).map(Row::Choice));
    }
    rows
}

/// The title, the list, the preview and the key bar.
fn areas(screen: Rect) -> [Rect; 4] {
    use Constraint::{Fill, Length};
    let [title, body, key_bar] = Layout::vertical([Length(1), Fill(1), Length(1)]).areas(screen);
    if body.width >= 2 * LIST_WIDTH {
        return [
            title,
            Rect { width: LIST_WIDTH, ..body },
            indented(body, LIST_WIDTH + 1),
            key_bar,
        ];
    }
    let height = (body.height / 2).min(rows().len() as u16 + 1);
    [title, Rect { height, ..body }, below(body, height), key_bar]
}
