//! What if: a second run with edits in force, beside the original. Each run has its own debugger,
//! and the session shows one of them.

mod draw;
mod job;
mod places;

use std::path::PathBuf;
use std::rc::Rc;

use ratatui::layout::Rect;

pub use draw::{HINTS, draw_bar, report};

use super::Settings;
use super::debugger::Debugger;
use super::layers::{Layer, Menu, with_pass_toggled};
use super::session::Session;
use crate::query::divergence::Comparison;
use crate::rerun::imitation::as_printed;
use crate::rerun::what_if::{Edit, Pass, Tried};
use crate::text::one_line;
use crate::trace::{Header, Options, Section, SharedTrace};
use crate::view::keys::{Action, WhatIfAction, key_for};
use crate::view::names::pass_name;
use crate::view::place::Place;
use crate::view::theme::Theme;
use job::Job;

/// The sides of a comparison.
const ORIGINAL: usize = 0;
const EDITED: usize = 1;

/// The session's part.
#[derive(Default)]
pub struct WhatIf {
    /// Those of the original; `None` if it cannot be recorded again.
    options: Option<Options>,
    llvm: Option<PathBuf>,
    job: Option<Job>,
    /// The run that is not shown.
    hidden: Option<(SharedTrace, Debugger)>,
    /// Where the last flip led. Flipping back from there returns to the very place it left.
    landing: Option<(usize, Place)>,
}

/// The shown debugger's part, which is all that drawing needs.
#[derive(Default)]
pub struct Shown {
    runs: Option<Rc<Runs>>,
    side: usize,
    fork: usize,
    /// No step was taken since a key led to that fork. It tells a fork at the result from the result.
    is_visiting: bool,
    /// The edits being recorded, and how far that is.
    pending: Option<(String, String)>,
}

struct Runs {
    traces: [SharedTrace; 2],
    /// The section of the original that ran again.
    section: usize,
    edits: Vec<Edit>,
    comparison: Comparison,
    caveats: Vec<String>,
}

impl WhatIf {
    pub fn new(settings: &Settings) -> WhatIf {
        WhatIf {
            options: settings.options.clone(),
            llvm: settings.llvm.clone(),
            ..WhatIf::default()
        }
    }

    fn options_for(&self, header: &Header) -> Option<Options> {
        self.options()(header)
    }

    /// Gives those that made a section. Each of a compiler's pipelines has its own.
    pub fn options(&self) -> impl Fn(&Header) -> Option<Options> + Send + use<> {
        let (options, llvm) = (self.options.clone(), self.llvm.clone());
        move |header| {
            let own = |_| Options { llvm: llvm.clone(), is_confined: true, ..Options::default() };
            let given = options.clone().or_else(|| header.compiler.as_ref().map(own))?;
            Some(as_printed(header, given))
        }
    }

    pub fn is_recording(&self) -> bool {
        self.job.is_some()
    }
}

impl Shown {
    pub fn has_bar(&self) -> bool {
        self.runs.is_some() || self.pending.is_some()
    }

    pub fn is_edited(&self) -> bool {
        self.side == EDITED
    }

    /// The edits of the shown run, if it has any.
    pub fn edits_shown(&self) -> Option<String> {
        self.runs.as_ref().filter(|_| self.is_edited()).map(|runs| describe_all(&runs.edits))
    }

    pub fn caveats(&self) -> &[String] {
        self.runs.as_ref().map_or(&[], |runs| &runs.caveats)
    }
}

impl Session {
    /// Says whether `action` was one of what-if's.
    pub fn act_on_what_if(
        &mut self,
        action: Action,
        count: Option<usize>,
        theme: &Theme,
        screen: Rect,
    ) -> bool {
        if matches!(action, Action::Step(..) | Action::Start | Action::End) {
            (self.debugger.what_if.is_visiting, self.what_if.landing) = (false, None);
        }
        let Action::WhatIf(action) = action else { return false };
        self.debugger.begin_action();
        let has_runs = self.debugger.what_if.runs.is_some();
        let done = match action {
            WhatIfAction::Menu | WhatIfAction::SwitchPass if let Some(why) = self.obstacle() => {
                Err(why)
            }
            WhatIfAction::Menu => self.open_menu(),
            WhatIfAction::SwitchPass => self.switch_pass(theme, screen),
            WhatIfAction::Drop if self.debugger.what_if.has_bar() => {
                self.try_edits(Vec::new(), theme, screen);
                Ok(())
            }
            WhatIfAction::Flip if has_runs => {
                self.flip(theme, screen);
                Ok(())
            }
            WhatIfAction::Fork if has_runs => {
                self.go_to_next_fork(count);
                Ok(())
            }
            _ if self.what_if.is_recording() => Err("the what-if is still recording".to_owned()),
            _ => {
                let [menu, pass] = [WhatIfAction::Menu, WhatIfAction::SwitchPass].map(key);
                Err(format!("no what-if yet: {menu} toggles a flag, {pass} switches a pass off"))
            }
        };
        self.debugger.message.report(done);
        true
    }

    /// Those in force, or about to be.
    fn edits(&self) -> Vec<Edit> {
        let in_force = self.debugger.what_if.runs.as_ref().map(|runs| &runs.edits);
        self.what_if.job.as_ref().map(|job| &job.edits).or(in_force).cloned().unwrap_or_default()
    }

    fn original(&self) -> SharedTrace {
        self.debugger
            .what_if
            .runs
            .as_ref()
            .map_or(&self.trace, |runs| &runs.traces[ORIGINAL])
            .clone()
    }

    /// The section that the edits in force are for or, with none, the one in view.
    fn section_to_edit(&self) -> usize {
        let in_force = self.debugger.what_if.runs.as_ref().map(|runs| runs.section);
        let pending = self.what_if.job.as_ref().map(|job| job.section);
        pending.or(in_force).unwrap_or_else(|| self.section_in_view())
    }

    fn section_in_view(&self) -> usize {
        let trace = self.trace.read();
        match self.debugger.navigator.place().run(&trace) {
            Some(run) => trace.section_of_run(run).index,
            None => trace.section_at_moment(self.debugger.ir.listing.after).index,
        }
    }

    /// Why nothing can be edited here.
    fn obstacle(&self) -> Option<String> {
        let index = self.section_to_edit();
        let is_elsewhere = !self.debugger.what_if.is_edited() && index != self.section_in_view();
        let original = self.original();
        let section = Section { trace: &original.read(), index };
        if is_elsewhere {
            let (label, drop) = (one_line(&section.label()), key(WhatIfAction::Drop));
            return Some(format!("the what-if is of {label}: {drop} drops it"));
        }
        if let Err(error) = section.check_repeatable() {
            return Some(one_line(&error.to_string()));
        }
        let why = "a trace may not choose LLVM options or plugins: open its module with them";
        self.what_if.options_for(section.header()).is_none().then(|| why.to_owned())
    }

    fn open_menu(&mut self) -> Result<(), String> {
        let index = self.section_to_edit();
        let (edits, trace) = (self.edits(), self.trace.read());
        // A second guard on a trace that still grows could wait for ever.
        let original = self.debugger.what_if.is_edited().then(|| self.original());
        let original = original.as_ref().map(SharedTrace::read);
        let original = Section { trace: original.as_ref().unwrap_or(&trace), index };
        let menu = Menu::new(&mut self.debugger, &trace, original, &edits);
        self.layers.push(Layer::WhatIfMenu(menu?));
        Ok(())
    }

    fn switch_pass(&mut self, theme: &Theme, screen: Rect) -> Result<(), String> {
        let pass = {
            let trace = self.trace.read();
            let run = self.debugger.navigator.place().run(&trace);
            let run = run.ok_or("no pass run here: go to one, to switch its pass off")?;
            Pass::of(&trace, run).ok_or("a pass of the back end cannot be switched off")?
        };
        self.try_edits(with_pass_toggled(&self.edits(), pass), theme, screen);
        Ok(())
    }

    pub fn try_edits(&mut self, edits: Vec<Edit>, theme: &Theme, screen: Rect) {
        if edits.is_empty() {
            self.drop_what_if(theme, screen);
            self.debugger.message.say("back to the original");
        } else {
            let (original, index) = (self.original(), self.section_to_edit());
            let options =
                self.what_if.options_for(Section { trace: &original.read(), index }.header());
            self.what_if.job = options.map(|options| Job::new(edits, original, index, options));
        }
    }

    /// Leaves the original alone on the screen, at the same place.
    pub fn drop_what_if(&mut self, theme: &Theme, screen: Rect) {
        if self.debugger.what_if.is_edited() {
            self.flip(theme, screen);
        }
        self.debugger.what_if = Shown::default();
        (self.what_if.job, self.what_if.hidden, self.what_if.landing) = (None, None, None);
    }

    /// Starts the job once it can, and shows its result once no window or autoplay is in the way.
    pub fn tend_what_if(&mut self, is_recorded: bool, theme: &Theme, screen: Rect) {
        let Some(job) = &mut self.what_if.job else { return };
        if is_recorded {
            job.start();
        }
        let is_free = !self.layers.has_window() && !self.presenter.is_playing();
        let Some((edits, result)) = is_free.then(|| job.take_result()).flatten() else {
            self.debugger.what_if.pending = Some((describe_all(&job.edits), job.status()));
            return;
        };
        let section = job.section;
        (self.what_if.job, self.debugger.what_if.pending) = (None, None);
        let shown = result.and_then(|tried| self.show_tried(tried, section, edits, theme, screen));
        if let Err(error) = shown {
            self.debugger.message.say(format!("not changed: {error:#}"));
        }
    }

    fn show_tried(
        &mut self,
        Tried { trace, comparison, caveats }: Tried,
        section: usize,
        edits: Vec<Edit>,
        theme: &Theme,
        screen: Rect,
    ) -> anyhow::Result<()> {
        let trace = SharedTrace::new(trace);
        let debugger = Debugger::of_whole(&trace, &self.settings_for_another_run())?;
        self.drop_what_if(theme, screen);
        let (traces, has_fork) =
            ([self.trace.clone(), trace.clone()], !comparison.forks.is_empty());
        self.debugger.what_if.runs =
            Some(Rc::new(Runs { traces, section, edits, comparison, caveats }));
        self.what_if.hidden = Some((trace, debugger));
        self.flip(theme, screen);
        if has_fork {
            self.go_to_fork(0);
        }
        Ok(())
    }
}

fn key(action: WhatIfAction) -> &'static str {
    key_for(Action::WhatIf(action))
}

/// `%p without inbounds`, `GVN off`.
pub fn describe(edit: &Edit) -> String {
    match edit {
        Edit::SwitchOff(pass) => format!("{} off", pass_name(&pass.class)),
        Edit::Strip(strip) => {
            let subject = strip.function.as_ref().map_or("the module", |(_, label)| label);
            format!("{subject} without {}", strip.word)
        }
        Edit::Mark(marking) => {
            let (was, now) = (&marking.was, &marking.now);
            let changes = [("without", was.beyond(now)), ("with", now.beyond(was))];
            let changes = changes.iter().filter(|(_, marks)| !marks.is_empty());
            let changes: Vec<_> =
                changes.map(|(word, marks)| format!("{word} {}", marks.join(" "))).collect();
            format!("{} {}", marking.label, changes.join(", "))
        }
    }
}

fn describe_all(edits: &[Edit]) -> String {
    edits.iter().map(describe).collect::<Vec<_>>().join(" · ")
}
