//! What a talk is made of.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result};
use clap::ValueEnum;

use super::listing::{Listing, Row};
use super::panel::Panel;
use crate::lens::Lens;
use crate::trace::{Step, Trace};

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
    pub pane: SlidePane,
    /// The whole pass run as one diff.
    pub is_whole_run: bool,
    pub title: String,
    /// The speaker's words, which may have several lines.
    pub note: String,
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

impl Slide {
    /// The row that defines the slide's value, its new one if it has two.
    pub fn row_of_value(&self, listing: &Listing, trace: &Trace) -> Option<usize> {
        let value = self.value.as_ref()?;
        [(false, listing.after), (true, listing.before)].into_iter().find_map(|(is_old, moment)| {
            let defines = |row: &Row| {
                row.mark.is_old() == is_old
                    && row.entity().is_some_and(|id| trace.at(moment).reference(id) == *value)
            };
            listing.rows.iter().position(defines)
        })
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
        let others = [Panel::Cfg, Panel::Source, Panel::History, Panel::Overview, Panel::Assembly];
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
