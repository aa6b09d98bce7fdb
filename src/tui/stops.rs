//! The stops that a person marks in the debugger, until they are saved as a tour.

use anyhow::{Context, Result, bail, ensure};

use super::Settings;
use super::debugger::Debugger;
use crate::files::expand_home;
use crate::ir::name::unquote;
use crate::query::filter::value_name;
use crate::text::counted;
use crate::tour::{self, Origin, Stop};
use crate::trace::{Kind, Trace};
use crate::view::keys::{Action, FindAction, PresentAction, Prompt, key_for};
use crate::view::place::Place;
use crate::view::slide::SlidePane;

#[derive(Default)]
pub struct Stops {
    marked: Vec<Stop>,
    /// Those that were last saved.
    saved: Vec<Stop>,
    /// The last thing asked for was to quit, and the answer was a warning.
    has_warned: bool,
    origin: Origin,
}

impl Stops {
    pub fn new(settings: &Settings) -> Stops {
        let Settings { path, options, compile, .. } = settings;
        let origin =
            Origin { path: path.clone(), options: options.clone(), compile: compile.clone() };
        Stops { origin, ..Stops::default() }
    }

    /// Marking a stop again only changes its note. Returns its number.
    fn add(&mut self, stop: Stop) -> usize {
        let is_same = |other: &Stop| Stop { note: stop.note.clone(), ..other.clone() } == stop;
        let index = self.marked.iter().position(is_same).unwrap_or(self.marked.len());
        match self.marked.get_mut(index) {
            Some(older) if !stop.note.is_empty() => *older = stop,
            Some(_) => {}
            None => self.marked.push(stop),
        }
        index + 1
    }

    pub fn unsaved(&self) -> usize {
        self.marked.iter().filter(|stop| !self.saved.contains(stop)).count()
    }

    /// Hears of every key, and answers the first that would lose stops with a warning.
    /// `is_typing` covers the keys that spell a second `:quit`, which do not withdraw the first.
    pub fn warning(
        &mut self,
        is_quitting: bool,
        is_typing: bool,
        is_presenting: bool,
    ) -> Option<String> {
        let unsaved = self.unsaved();
        if !is_quitting || unsaved == 0 || self.has_warned {
            self.has_warned &= is_typing;
            return None;
        }
        self.has_warned = true;
        // A presentation has no command line.
        let leave = format!("{}, then ", key_for(Action::Present(PresentAction::Toggle)));
        let leave = if is_presenting { &leave } else { "" };
        let (stops, save, quit) = (counted(unsaved, "stop"), how_to_save(), key_for(Action::Quit));
        Some(format!("{stops} not saved: {leave}{save}; {quit} quits anyway"))
    }

    fn remove(&mut self, argument: &str) -> Result<String> {
        let marked = &mut self.marked;
        ensure!(!marked.is_empty(), "no stop is marked");
        let number = if argument.is_empty() { Some(marked.len()) } else { argument.parse().ok() };
        let Some(number) = number.filter(|number| (1..=marked.len()).contains(number)) else {
            bail!("expected a number from 1 to {}", marked.len());
        };
        marked.remove(number - 1);
        Ok(format!("removed stop {number}, which leaves {}", counted(marked.len(), "stop")))
    }

    fn save(
        &mut self,
        trace: &Trace,
        is_recorded: bool,
        name: &str,
        may_replace: bool,
    ) -> Result<String> {
        let Stops { marked, saved, origin, .. } = self;
        ensure!(!marked.is_empty(), "no stop is marked: :stop marks this place");
        ensure!(!name.is_empty(), "give a file's name, such as talk.toml");
        ensure!(is_recorded, "LLVM is still running: save when it is done");
        let name = name.trim_matches(['"', '\'']);
        let beside = tour::save(&expand_home(name.as_ref()), marked, trace, origin, may_replace)?;
        saved.clone_from(marked);
        let beside = beside.map(|path| format!(", with {}", path.display())).unwrap_or_default();
        Ok(format!("saved {} in {name}{beside}", counted(marked.len(), "stop")))
    }
}

fn how_to_save() -> String {
    format!("{}tour FILE saves", key_for(Action::Find(FindAction::Ask(Prompt::Command))))
}

/// Carries out `:stop`, `:unstop`, `:tour` or `:tour!`.
pub fn obey(debugger: &mut Debugger, trace: &Trace, command: &str, argument: &str) -> Result<()> {
    ensure!(!debugger.what_if.has_bar(), "a tour shows one run: drop the what-if first");
    let is_recorded = debugger.navigator.progress().is_none();
    let message = match command {
        "stop" => mark(debugger, trace, argument)?,
        "unstop" => debugger.stops.remove(argument)?,
        _ => debugger.stops.save(trace, is_recorded, argument, command == "tour!")?,
    };
    debugger.message.say(message);
    Ok(())
}

fn mark(debugger: &mut Debugger, trace: &Trace, note: &str) -> Result<String> {
    let navigator = &debugger.navigator;
    let shown = navigator.shown(trace);
    let place = match (debugger.open_findings(), shown) {
        (Some(findings), _) => tour::Place::of_finding(&findings.report, findings.selected),
        (None, Place::Input) => tour::Place::Input,
        (None, Place::Result) => tour::Place::Result,
        (None, Place::Run(run)) => {
            let first = trace.runs()[run].rewrites.clone().next();
            let index =
                navigator.place().rewrite().or(navigator.route(trace).rewrites_in(run).next());
            let index = index.or(first).context("this run rewrote nothing, so it has no step")?;
            tour::describe(trace, index.step())
        }
        (None, _) => tour::describe(trace, shown.step(trace)),
    };
    let is_finding = matches!(place, tour::Place::Finding(..));
    let lead = shown.lead(trace).map(|change| trace.changes()[change].entity);
    let cursor = debugger.ir.cursor_entity().filter(|&id| !is_finding && Some(id) != lead);
    let named = cursor.filter(|&id| trace.kind(id) == Kind::Instruction);
    let value = named.and_then(|id| value_name(trace.at(debugger.ir.listing.after), id));
    // A value's name means something only within its function.
    let owner = named.filter(|_| value.is_some()).and_then(|id| trace.function_of(id));
    let followed = (!navigator.follows_all()).then(|| &*navigator.route(trace).track.name);
    let function = owner.map(|id| trace.lasting_name(id)).or(followed);
    let function = function.filter(|name| !name.is_empty() && !is_finding);
    let stop = Stop {
        line: 0,
        is_whole_run: matches!(shown, Place::Run(_)) && !is_finding,
        function: function.map(|name| unquote(name).into_owned()),
        value,
        pane: debugger.side.shown.map_or(SlidePane::Fitting, SlidePane::Panel),
        title: String::new(),
        note: note.to_owned(),
        place,
    };
    let caption = stop.find(trace)?.caption;
    Ok(format!("stop {} marked; {}. {caption}", debugger.stops.add(stop), how_to_save()))
}
