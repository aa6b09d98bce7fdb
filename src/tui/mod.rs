//! The debugger in a terminal. Keys become actions, and actions change state. Before each frame,
//! `update` fits that state to the screen; drawing then only reads it.
//!
//! [`app::App`] draws into a buffer, so only [`terminal`] needs a terminal.

mod abbreviate;
mod actions;
mod app;
mod build_picker;
mod canvas;
mod command_line;
mod controls;
mod debugger;
mod find;
mod follow_value;
mod highlight;
mod ir_line;
mod ir_pane;
mod key_names;
mod latest;
mod layers;
mod layout;
mod link;
mod llvm_worker;
mod needs;
mod output;
mod panel_worker;
mod panes;
mod present;
mod runner;
mod sample_picker;
mod session;
mod side;
mod stops;
mod terminal;
#[cfg(test)]
mod tests;
mod verdicts;
mod viewport;
mod what_if;
mod wrap;

use anyhow::Result;

use crate::judge::Solvers;
use crate::record::Recording;
use crate::trace::{Build, BuildFunction, Options, Step, Trace};
use crate::view::slide::Talk;
use crate::view::theme::TerminalCapabilities;
pub use abbreviate::clutter;
pub use present::{Screens, parse_pace, render};
pub use verdicts::Judging;

pub enum Source {
    Saved(Box<Trace>),
    Live(Recording),
    /// The first recording, and those that follow as the file changes.
    Watched(Recording, std::sync::mpsc::Receiver<Result<Recording>>),
    /// Offer the samples, to be recorded with these options.
    Picker(Box<Options>),
    Build(Box<BuildSource>),
}

pub struct BuildSource {
    pub build: Build,
    /// What `--function` names, in rising order.
    pub named: Vec<BuildFunction>,
    /// What to show first, in place of the list of functions.
    pub opened: Option<Trace>,
    pub prepare: build_picker::Prepare,
}

#[derive(Default)]
pub struct Settings {
    pub theme: Option<String>,
    pub capabilities: TerminalCapabilities,
    /// The function to follow, mangled or demangled.
    pub function: Option<String>,
    /// The step to open at.
    pub at: Option<Step>,
    /// How to record the input again, for a what-if.
    pub options: Option<Options>,
    /// The input's file, for a tour to name.
    pub path: Option<std::path::PathBuf>,
    /// Has the compiler of a source file record it again.
    pub compile: Option<crate::tour::Compile>,
    /// The library to ask for costs and facts.
    pub llvm: Option<std::path::PathBuf>,
    /// Open in presentation mode.
    pub present: bool,
    /// The slides that the clicker goes through.
    pub talk: Option<Talk>,
    /// Start playing, with this long for each step.
    pub autoplay: Option<std::time::Duration>,
    /// Only a terminal asks for verdicts, so that no picture depends on a solver.
    pub judging: Judging,
}

impl Settings {
    /// Those that hold for whatever is picked later.
    fn for_another_trace(&self) -> Settings {
        let Settings { present, autoplay, .. } = *self;
        let (llvm, judging) = (self.llvm.clone(), self.judging.clone());
        Settings { present, autoplay, llvm, judging, ..Settings::default() }
    }
}

pub fn run(source: Source, settings: Settings) -> Result<()> {
    highlight::warm_up();
    let theme = crate::config::get()
        .theme_for_terminal(settings.theme.as_deref())?
        .within(settings.capabilities);
    let is_shown = crate::config::get().show.verdicts.unwrap_or(true);
    let settings = Settings { judging: Judging { is_shown, solvers: Solvers::find() }, ..settings };
    terminal::run(app::App::new(source, &settings, theme)?)
}
