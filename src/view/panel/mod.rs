//! What the side pane can show: a lens, which sees one state, or a view that reads the trace.

pub mod assembly;
mod cfg;
pub mod facts;
mod history;
mod overview;
pub mod selection;
pub(super) mod source;

use std::sync::Arc;

pub use source::excerpt::{ShownFile, SourceLine, files_in_pane};

use crate::lens::{Costs, Lens, LensInput};
use crate::query::Span;
use crate::rerun::facts::{Knowledge, Topic};
use crate::text::Picture;
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Kind, Moment, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Panel {
    Lens(Lens),
    Cfg,
    Source,
    History,
    Overview,
    Assembly,
    Facts,
    Selection,
}

/// What a panel remembers from one drawing to the next.
#[derive(Default)]
pub struct Cache {
    assembly: assembly::Cache,
    cfg: cfg::Cache,
    selection: selection::Cache,
    source: source::Cache,
    history: history::Cache,
    overview: overview::Cache,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub trace: &'a Trace,
    pub snapshots: &'a Snapshots,
    pub subject: Subject,
    pub shape: Shape,
    pub answers: &'a Answers,
}

/// What LLVM has said of the subject, for the panes that ask it.
#[derive(Clone, Default, PartialEq)]
pub struct Answers {
    pub costs: Option<Arc<Costs>>,
    pub facts: Option<Arc<Knowledge>>,
}

/// What the pane is to be about.
#[derive(Clone, Copy, PartialEq)]
pub struct Subject {
    pub span: Span,
    pub function: Option<Id>,
    pub cursor: Option<Id>,
    pub marked: Option<Id>,
    /// The end of the trace, which moves while the recording goes on.
    pub recorded: Moment,
}

impl Subject {
    pub fn is_machine(self, trace: &Trace) -> bool {
        self.function.is_some_and(|function| trace.is_machine(function))
    }

    /// For the panes that read IR. In place of machine code, they get what it was selected from.
    pub fn in_ir(self, trace: &Trace) -> Subject {
        if !self.is_machine(trace) {
            return self;
        }
        let function = self.function.map(|function| trace.ir_function(function));
        let source = |id: Id| match trace.kind(id) {
            _ if !trace.is_machine(id) => Some(id),
            Kind::Function => function,
            _ => trace.origin(id),
        };
        let [cursor, marked] = [self.cursor, self.marked].map(|id| id.and_then(source));
        Subject { span: self.span.after.into(), function, cursor, marked, ..self }
    }

    /// What the facts pane asks LLVM about.
    pub fn topic(self, trace: &Trace) -> Option<Topic> {
        let Subject { span, function, cursor, marked, .. } = self.in_ir(trace);
        Some(Topic::of(trace, span, function?, [cursor, marked]))
    }

    pub fn look<R>(
        self,
        trace: &Trace,
        snapshots: &Snapshots,
        look: impl FnOnce(LensInput) -> R,
    ) -> Option<R> {
        let Subject { span, function, cursor, marked, .. } = self.in_ir(trace);
        let [cursor, marked] = [cursor, marked].map(|id| id.map(|id| id.0));
        let look = |input: LensInput| look(LensInput { cursor, marked, is_whole: false, ..input });
        Some(snapshots.with_lens_input(trace, function?, span, look))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub width: usize,
    pub height: usize,
    pub is_whole: bool,
}

impl Panel {
    /// Those that a step may bring forward, in the order in which one key goes round them.
    pub fn lenses() -> impl Iterator<Item = Panel> {
        [Panel::Selection].into_iter().chain(Lens::ALL.map(Panel::Lens))
    }

    pub fn is_lens(self) -> bool {
        matches!(self, Panel::Lens(_) | Panel::Selection)
    }

    /// The one that has most to say about the subject's step.
    pub fn fitting(trace: &Trace, snapshots: &Snapshots, subject: Subject) -> Option<Panel> {
        if !subject.is_machine(trace) {
            return subject.look(trace, snapshots, Lens::fitting)?.map(Panel::Lens);
        }
        let Span { before, after, lead, .. } = subject.span;
        let step =
            trace.step_of(lead.unwrap_or(before.next_change())).filter(|_| before < after)?;
        trace.is_selection(&trace.rewrites()[step]).then_some(Panel::Selection)
    }

    pub fn title(self) -> &'static str {
        match self {
            Panel::Lens(lens) => lens.title(),
            Panel::Cfg => "Control flow",
            Panel::Source => "Source",
            Panel::History => "History",
            Panel::Overview => "Overview",
            Panel::Assembly => "Assembly",
            Panel::Facts => "What LLVM knows",
            Panel::Selection => "Instruction selection",
        }
    }

    pub fn draw(self, request: Request, cache: &mut Cache) -> Picture {
        match self {
            Panel::Lens(_) | Panel::Facts if request.subject.is_machine(request.trace) => {
                let subject = request.subject.in_ir(request.trace);
                let of_ir = self.draw(Request { subject, ..request }, cache);
                let mut picture = Picture::note(
                    "Of the IR that this machine code came from:",
                    request.shape.width,
                );
                picture.focus = of_ir.focus.map(|row| row + picture.rows.len());
                picture.rows.extend(of_ir.rows);
                picture
            }
            Panel::Selection => selection::draw(request, &mut cache.selection),
            Panel::Lens(lens) => draw_lens(lens, request),
            Panel::Cfg => cfg::draw(request, &mut cache.cfg),
            Panel::Source => source::draw(request, &mut cache.source),
            Panel::History => history::draw(request, &mut cache.history),
            Panel::Overview => overview::draw(request, &mut cache.overview),
            Panel::Assembly => assembly::draw(request, &mut cache.assembly),
            Panel::Facts => facts::draw(request),
        }
    }
}

fn draw_lens(
    lens: Lens,
    Request { trace, snapshots, subject, shape, answers }: Request,
) -> Picture {
    let costs = answers.costs.as_deref();
    let Shape { width, is_whole, .. } = shape;
    let draw = |input: LensInput| lens.draw(LensInput { width, is_whole, costs, ..input });
    match subject.function.zip(subject.look(trace, snapshots, draw)) {
        None => Picture::note("This pane looks at one function: move into one.", width),
        Some((function, picture)) if picture.rows.is_empty() => {
            let name = crate::text::one_line(&trace.label(function));
            Picture::note(&lens.absence(Some(&name)), width)
        }
        Some((_, picture)) => picture,
    }
}
