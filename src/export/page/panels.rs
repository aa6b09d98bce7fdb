//! What goes with the IR: a lens, another pane, or the explanation of a finding.

use super::data::{Data, Drawing, Shown};

use crate::text::{Ink, Picture, Row, clipped, one_line};
use crate::trace::Trace;
use crate::trace::to_ir::Snapshots;
use crate::verifier::{Finding, Report};
use crate::view::panel::{Answers, Cache, Panel, Request, Shape, SourceLine, Subject};
use crate::view::run::Note;
use crate::view::slide::SlidePane;
use crate::view::story::Paragraph;
use crate::view::theme::Role;

/// In columns, for a desktop and for a phone.
const WIDTHS: [usize; 2] = [76, 48];
/// The rows for a pane that would otherwise list a whole file.
const HEIGHT: usize = 24;
const WIDEST_VALUE: usize = 24;
const WIDEST_SOURCE: usize = 200;

/// A title, and a picture for each of [`WIDTHS`].
pub struct Pictures(pub String, pub [Picture; 2]);

#[derive(Default)]
pub struct Panels {
    snapshots: Snapshots,
    cache: Cache,
}

impl Panels {
    pub fn draw(
        &mut self,
        trace: &Trace,
        pane: SlidePane,
        subject: Subject,
        ask: impl FnOnce(Panel) -> Answers,
    ) -> Option<Pictures> {
        let snapshots = &self.snapshots;
        let panel = match pane {
            SlidePane::Fitting => Panel::fitting(trace, snapshots, subject)?,
            other => other.panel()?,
        };
        let answers = &ask(panel);
        let pictures = WIDTHS.map(|width| {
            let shape = Shape { width, height: HEIGHT, is_whole: false };
            let request = Request { trace, snapshots, subject, shape, answers };
            let picture = panel.draw(request, &mut self.cache);
            if panel == Panel::Assembly { around_focus(picture) } else { picture }
        });
        Some(Pictures(panel.title().to_owned(), pictures))
    }
}

/// The assembly pane lists a whole function, for a window that scrolls to its focus.
fn around_focus(mut picture: Picture) -> Picture {
    picture
        .rows
        .drain(..picture.focus.unwrap_or(0).saturating_sub(HEIGHT / 3).min(picture.rows.len()));
    picture.rows.truncate(HEIGHT);
    picture
}

/// `cause` has the findings with one cause. Lines that the listing has are labelled there.
pub fn explanation(report: &Report, cause: &[&Finding]) -> Pictures {
    let Finding { explanation, rule, labelled, .. } = cause[0];
    let document = &report.document;
    let draw = |width| {
        let mut picture = Picture::default();
        let labels = explanation.labels.iter().zip(labelled);
        for ((range, label), _) in labels.filter(|(_, entity)| entity.is_none()) {
            let line = &document.text[document.line_range(document.line_of(range.start))];
            picture.say(None, Ink::Plain, 0, width, line.trim());
            if !label.is_empty() {
                picture.say(None, Ink::Warning, 2, width, label);
            }
        }
        picture.rows.extend(explanation.evidence.rows.iter().cloned());
        let mut messages: Vec<&str> = cause.iter().map(|it| it.message.as_str()).collect();
        messages.sort_unstable();
        messages.dedup();
        let paragraphs = [("help", &*explanation.help), ("rule", rule.map_or("", |it| it.text))];
        for (name, text) in
            paragraphs.into_iter().chain(messages.iter().map(|it| (cause[0].speaker(), *it)))
        {
            if !text.is_empty() {
                picture.gap();
                picture.row(None).add(Ink::Accent, name);
                picture.say(None, Ink::Plain, 2, width, &one_line(text));
            }
        }
        picture
    };
    Pictures("Explanation".to_owned(), WIDTHS.map(draw))
}

/// Or why there is none.
pub fn source_line(trace: &Trace, subject: Subject) -> Row {
    SourceLine::of(trace, subject, WIDEST_SOURCE).map_or_else(
        |why| Row { spans: vec![(Ink::Dim, why.to_string())], ..Row::default() },
        |line| line.row,
    )
}

impl Pictures {
    pub fn store(self, data: &mut Data) -> Drawing {
        let [wide, narrow] =
            self.1.map(|it| it.rows.into_iter().map(|row| store_row(data, row)).collect());
        Drawing { title: self.0, wide, narrow }
    }
}

pub fn store_row(data: &mut Data, row: Row) -> u32 {
    let span = |(ink, text): (Ink, String)| (class(ink), one_line(&text));
    data.drawn.number(row.spans.into_iter().map(span).collect())
}

pub fn store_paragraph(data: &mut Data, paragraph: Paragraph) -> u32 {
    let class = |role| match role {
        Role::Dim => "dim",
        Role::Strong => "strong",
        Role::AddedMark => "good",
        Role::Warning => "warning",
        Role::Error => "error",
        Role::Global => "global",
        Role::Constant => "constant",
        _ => "",
    };
    data.drawn.number(paragraph.into_iter().map(|(role, text)| (class(role), text)).collect())
}

pub fn shown(note: Note) -> Shown {
    let class = match note {
        Note { is_bad: true, .. } => "bad",
        Note { is_new: true, .. } => "new",
        _ => "",
    };
    Shown(clipped(&note.text(), WIDEST_VALUE), class, note.has_run)
}

fn class(ink: Ink) -> &'static str {
    match ink {
        Ink::Plain => "",
        Ink::Dim => "dim",
        Ink::Strong => "strong",
        Ink::Accent => "accent",
        Ink::Type => "type",
        Ink::Number => "constant",
        Ink::Good => "good",
        Ink::Warning => "warning",
        Ink::Bad => "error",
        Ink::Keyword => "opcode",
        Ink::Function => "global",
        Ink::String => "string",
        Ink::Comment => "dim",
    }
}
