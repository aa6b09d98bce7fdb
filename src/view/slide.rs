//! What a talk is made of.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Error, Result};
use clap::ValueEnum;

use super::listing::{Listing, Row, Source};
use super::panel::Panel;
use super::run::Values;
use super::story::Paragraph;
use super::verdict;
use crate::judge::Verdict;
use crate::judge::needs::Reasons;
use crate::lens::Lens;
use crate::query::filter::value_name;
use crate::trace::{Kind, Step, Trace};

#[derive(Clone, Default)]
pub struct Talk {
    pub title: String,
    pub slides: Vec<Slide>,
}

/// One screen of a talk.
#[derive(Clone, Default)]
pub struct Slide {
    pub step: Step,
    /// The result, in place of the rewrite at `step`, which is then the last.
    pub is_result: bool,
    /// A verifier finding to show, from 0.
    pub finding: Option<usize>,
    /// The function to follow.
    pub function: Option<String>,
    /// A value such as `%pair` to put the cursor on, which steers the lens.
    pub value: Option<String>,
    /// The lines to show, in place of those that changed.
    pub lines: Vec<Stretch>,
    pub pane: SlidePane,
    /// Quote the line of source that the value or the rewrite comes from.
    pub with_source: bool,
    /// A run of the function, to show beside its lines.
    pub values: Option<Arc<Values>>,
    pub verdict: Option<Verdict>,
    /// What its step relied on, if any fact was found.
    pub reasons: Option<Arc<Reasons>>,
    /// The whole pass run as one diff.
    pub is_whole_run: bool,
    pub title: String,
    /// The speaker's words, which may have several lines.
    pub note: String,
}

/// The lines from one value or block to another, each named as in `%sum`.
#[derive(Clone, PartialEq)]
pub struct Stretch {
    pub first: String,
    pub last: String,
}

/// What goes with the IR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SlidePane {
    /// The lens that fits the step, if one does.
    #[default]
    Fitting,
    None,
    Panel(Panel),
}

/// How a slide is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Talk,
    Debugger,
}

/// What a slide says of a verdict and of a run. The run takes the place of a counterexample.
pub fn results(verdict: Option<&Verdict>, values: Option<&Values>) -> Vec<Paragraph> {
    let mut all = Vec::from_iter(verdict.map(verdict::sentence));
    match values {
        Some(values) => all.extend(values.outcome()),
        None => all.extend(verdict.into_iter().flat_map(|it| verdict::evidence(it, false))),
    }
    all
}

impl Slide {
    pub fn needs(&self, trace: &Trace) -> Vec<Paragraph> {
        self.reasons.iter().flat_map(|it| super::needs::paragraphs(trace, self.step, it)).collect()
    }

    pub fn results(&self, trace: &Trace) -> Vec<Paragraph> {
        [self.needs(trace), results(self.verdict.as_ref(), self.values.as_deref())].concat()
    }

    /// The row that defines the slide's value, its new one if it has two.
    pub fn row_of_value(&self, listing: &Listing, trace: &Trace) -> Option<usize> {
        let value = self.value.as_ref()?;
        [(false, listing.after), (true, listing.before)].into_iter().find_map(|(is_old, moment)| {
            let defines = |row: &Row| {
                row.mark.is_old() == is_old
                    && row
                        .entity()
                        .is_some_and(|id| value_name(trace.at(moment), id).as_ref() == Some(value))
            };
            listing.rows.iter().position(defines)
        })
    }

    /// The row that steers the pane and the line of source: the value's, or the first named instruction's.
    pub fn row_of_cursor(&self, listing: &Listing, trace: &Trace) -> Option<usize> {
        self.row_of_value(listing, trace).or_else(|| {
            let is_code =
                |row: &Row| row.entity().is_some_and(|id| trace.kind(id) == Kind::Instruction);
            let mut rows = listing.rows.iter().zip(self.named_rows(listing, trace)?);
            rows.position(|(row, is_named)| is_named && is_code(row))
        })
    }

    /// For each row, whether the slide names it. `None` if it names none.
    pub fn named_rows(&self, listing: &Listing, trace: &Trace) -> Option<Vec<bool>> {
        let rows = &listing.rows;
        let is_block = |row: &Row| row.entity().is_some_and(|id| trace.kind(id) == Kind::Block);
        let rows_of = |name: &String| {
            let defines = |row: &Row| {
                let view = trace.at(if row.mark.is_old() { listing.before } else { listing.after });
                row.entity().is_some_and(|id| value_name(view, id).as_ref() == Some(name))
            };
            let (first, last) = (rows.iter().position(defines)?, rows.iter().rposition(defines)?);
            let is_inside = |row: &&Row| {
                is_block(&rows[last]) && !is_block(row) && matches!(row.source, Source::Line(..))
            };
            Some([first, last + rows[last + 1..].iter().take_while(is_inside).count()])
        };
        let mut named = vec![false; rows.len()];
        for Stretch { first, last } in &self.lines {
            if let Some(([a, b], [c, d])) = rows_of(first).zip(rows_of(last)) {
                named[a.min(c)..=b.max(d)].fill(true);
            }
        }
        named.contains(&true).then_some(named)
    }
}

/// `name` as IR spells a use of it.
pub fn with_sigil(name: &str) -> String {
    if name.starts_with(['%', '@', '$']) { name.to_owned() } else { format!("%{name}") }
}

impl From<&str> for Stretch {
    fn from(text: &str) -> Stretch {
        let (first, last) = text.split_once(" to ").unwrap_or((text, text));
        let [first, last] = [first, last].map(|it| with_sigil(it.trim().trim_end_matches(':')));
        Stretch { first, last }
    }
}

impl fmt::Display for Stretch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Stretch { first, last } = self;
        if first == last { out.write_str(first) } else { write!(out, "{first} to {last}") }
    }
}

impl SlidePane {
    pub fn panel(self) -> Option<Panel> {
        if let SlidePane::Panel(panel) = self { Some(panel) } else { None }
    }

    pub fn lens(self) -> Option<Lens> {
        if let Panel::Lens(lens) = self.panel()? { Some(lens) } else { None }
    }

    fn all() -> impl Iterator<Item = SlidePane> {
        let lenses = Lens::value_variants().iter().copied().map(Panel::Lens);
        let others = [
            Panel::Cfg,
            Panel::Source,
            Panel::History,
            Panel::Overview,
            Panel::Assembly,
            Panel::Facts,
            Panel::Selection,
        ];
        let panels = lenses.chain(others).map(SlidePane::Panel);
        [SlidePane::Fitting, SlidePane::None].into_iter().chain(panels)
    }
}

impl fmt::Display for SlidePane {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            SlidePane::Fitting => out.write_str("auto"),
            SlidePane::None => out.write_str("none"),
            SlidePane::Panel(Panel::Lens(lens)) => {
                out.write_str(lens.to_possible_value().ok_or(fmt::Error)?.get_name())
            }
            SlidePane::Panel(panel) => out.write_str(&format!("{panel:?}").to_lowercase()),
        }
    }
}

impl FromStr for SlidePane {
    type Err = Error;

    fn from_str(name: &str) -> Result<SlidePane> {
        SlidePane::all().find(|pane| pane.to_string() == name).with_context(|| {
            let names: Vec<String> = SlidePane::all().map(|pane| pane.to_string()).collect();
            format!("there is no pane `{name}`: the panes are {}", names.join(", "))
        })
    }
}
