//! The stops that a person marks in the debugger, until they are saved as a tour.

use anyhow::{Context, Result, bail, ensure};

use super::Settings;
use super::debugger::Debugger;
use crate::files::expand_home;
use crate::ir::name::unquote;
use crate::query::filter::value_name;
use crate::text::counted;
use crate::tour::{self, Draft, Origin, Stop};
use crate::trace::{Kind, Trace};
use crate::view::keys::{Action, FindAction, PresentAction, Prompt, key_for};
use crate::view::panel::{Panel, ShownFile, files_in_pane};
use crate::view::place::Place;
use crate::view::slide::SlidePane;

#[derive(Default)]
pub struct Stops {
    marked: Vec<Stop>,
    /// For each, the source files that were on the screen when it was marked.
    sources: Vec<Vec<ShownFile>>,
    /// The tour's, once it has been given.
    title: Option<String>,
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

    /// Marking a stop again only changes its words. Returns its number.
    fn add(&mut self, stop: Stop, sources: Vec<ShownFile>) -> usize {
        let is_same = |other: &Stop| {
            Stop { title: stop.title.clone(), note: stop.note.clone(), ..other.clone() } == stop
        };
        let index = self.marked.iter().position(is_same).unwrap_or(self.marked.len());
        match self.marked.get_mut(index) {
            Some(older) => {
                for (old, new) in [(&mut older.title, stop.title), (&mut older.note, stop.note)] {
                    if !new.is_empty() {
                        *old = new;
                    }
                }
            }
            None => {
                self.marked.push(stop);
                self.sources.push(sources);
            }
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
        self.sources.remove(number - 1);
        Ok(format!("removed stop {number}, which leaves {}", counted(marked.len(), "stop")))
    }

    fn save(
        &mut self,
        trace: &Trace,
        is_recorded: bool,
        argument: &str,
        may_replace: bool,
    ) -> Result<String> {
        let Stops { marked, sources, title, saved, origin, .. } = self;
        let (name, new_title) = at_bar(argument).unwrap_or((argument, ""));
        ensure!(!marked.is_empty(), "no stop is marked: :stop marks this place");
        ensure!(!name.is_empty(), "give a file's name, such as talk.toml");
        ensure!(is_recorded, "LLVM is still running: save when it is done");
        let name = name.trim_matches(['"', '\'']);
        if !new_title.is_empty() {
            *title = Some(new_title.to_owned());
        }
        let files = ShownFile::distinct(sources.iter().flatten());
        let sources: Vec<&[u8]> = files.iter().map(|file| &*file.bytes).collect();
        let draft = Draft { title: title.as_deref(), stops: marked, sources: &sources };
        let beside = tour::save(&expand_home(name.as_ref()), draft, trace, origin, may_replace)?;
        saved.clone_from(marked);
        let beside = match (beside, ShownFile::names(&files).as_str()) {
            (None, _) => String::new(),
            (Some(path), "") => format!(", with {}", path.display()),
            (Some(path), names) => format!(", with {}, which holds {names}", path.display()),
        };
        Ok(format!("saved {} in {name}{beside}", counted(marked.len(), "stop")))
    }
}

/// The words on both sides of the first `|` that stands alone.
fn at_bar(text: &str) -> Option<(&str, &str)> {
    let is_apart = |letter: Option<char>| letter.is_none_or(|letter| letter == ' ');
    let sides = text.match_indices('|').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let mut sides =
        sides.filter(|(a, b)| is_apart(a.chars().next_back()) && is_apart(b.chars().next()));
    sides.next().map(|(before, after)| (before.trim(), after.trim()))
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

fn mark(debugger: &mut Debugger, trace: &Trace, words: &str) -> Result<String> {
    let (title, note) = at_bar(words).unwrap_or(("", words));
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
    // Many lines write one physical register.
    let value = value.filter(|name| !name.starts_with('$'));
    // A value's name means something only within its function.
    let owner = named.filter(|_| value.is_some()).and_then(|id| trace.function_of(id));
    let values = debugger.runner.values().filter(|it| !is_finding && it.after.is_ok());
    let owner = values.map(|values| values.call.function).or(owner);
    let followed = (!navigator.follows_all()).then(|| &*navigator.route(trace).track.name);
    let function = owner.map(|id| trace.lasting_name(id)).or(followed);
    let function = function.filter(|name| !name.is_empty() && !is_finding);
    let stop = Stop {
        line: 0,
        is_whole_run: matches!(shown, Place::Run(_)) && !is_finding,
        function: function.map(|name| unquote(name).into_owned()),
        value,
        pane: debugger.side.shown.map_or(SlidePane::Fitting, SlidePane::Panel),
        lines: Vec::new(),
        with_source: false,
        arguments: values.map(|values| values.call.arguments.clone()),
        with_verdict: !is_finding
            && debugger.verdicts.current().is_some_and(|it| it.counterexample().is_some()),
        title: title.to_owned(),
        note: note.to_owned(),
        place,
    };
    let caption = stop.find(trace)?.caption;
    let sources = match debugger.side.shown {
        Some(Panel::Source) => files_in_pane(trace, debugger.subject(trace)),
        _ => Vec::new(),
    };
    Ok(format!("stop {} marked; {}. {caption}", debugger.stops.add(stop, sources), how_to_save()))
}
