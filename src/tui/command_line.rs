//! What the `:` line understands.

use super::app::Request;
use super::debugger::Debugger;
use super::layers::line_editor::Completer;
use super::layers::{Flow, Layer};
use super::stops;
use crate::query::filter::{Completion, Vocabulary};
use crate::text::{Mistake, counted, did_you_mean, one_line};
use crate::trace::{Step, Trace};
use crate::view::function_index::FunctionIndex;
use crate::view::keys::{Direction, Prompt};
use crate::view::theme::{Design, theme_names};

/// A prefix means the first command that it begins.
const COMMANDS: &[&str] = &[
    "break",
    "breakpoints",
    "continue",
    "reverse",
    "delete",
    "goto",
    "follow",
    "list",
    "theme",
    "quit",
    "stop",
    "unstop",
    "tour",
    "tour!",
    "run",
    "unrun",
];

/// The first word of `line`, the command that it means, and where the argument starts.
fn split(line: &str) -> (&str, Option<&'static str>, usize) {
    let trimmed = line.trim_start();
    let (word, rest) = trimmed.split_once(' ').unwrap_or((trimmed, ""));
    let command = COMMANDS.iter().copied().find(|command| command.starts_with(word));
    (word, command, line.len() - rest.trim_start().len())
}

pub fn completer(prompt: Prompt) -> Completer {
    if prompt == Prompt::Command { complete } else { |_, _, _| Completion::default() }
}

fn complete(vocabulary: &mut Vocabulary, trace: &Trace, typed: &str) -> Completion {
    let (word, command, start) = split(typed);
    match command {
        _ if typed.trim_start() == word => {
            let fitting = COMMANDS.iter().filter(|command| command.starts_with(word));
            let choices = fitting.map(|command| format!("{command} ")).collect();
            Completion { start: typed.len() - word.len(), choices }
        }
        Some("break" | "list") => {
            let inner = vocabulary.complete(trace, &typed[start..]);
            Completion { start: start + inner.start, ..inner }
        }
        Some("follow") => Completion::among(vocabulary.of(trace, "fn"), &typed[start..], start),
        Some("theme") => Completion::among(&theme_names(), &typed[start..], start),
        _ => Completion::default(),
    }
}

/// Carries out `line`, and says what is to become of the command line.
pub fn obey(
    debugger: &mut Debugger,
    trace: &Trace,
    line: &str,
    vocabulary: &mut Vocabulary,
) -> Result<Flow, Mistake> {
    let (word, command, start) = split(line);
    let argument = line[start..].trim_end();
    let wrong = |message: String| Mistake::new(start..start + argument.len(), message);
    let number = || argument.parse::<usize>().map_err(|_| wrong("expected a number".into()));
    let times = || if argument.is_empty() { Ok(1) } else { number() };
    let within = |Mistake { span, message }| {
        let shifted = |at: usize| (start + at).min(line.len());
        Mistake::new(shifted(span.start)..shifted(span.end), message)
    };
    let mut filter = |text: &str| vocabulary.read(trace, text).map_err(within);
    let (mut controls, finder, _) = debugger.features(trace);
    match command {
        _ if word.is_empty() => {}
        Some("break") => {
            let text = Some(argument.to_owned()).filter(|text| !text.is_empty());
            let text = text.or_else(|| controls.ir.filter_for_cursor(trace)).ok_or_else(|| {
                wrong("this line defines no value: give a filter, such as `op:mul`".into())
            })?;
            let number = finder.breakpoints.add(text.clone(), filter(&text)?);
            controls.message.say(format!("breakpoint {number}: {text}"));
        }
        Some("breakpoints" | "quit" | "unrun") if !argument.is_empty() => {
            return Err(wrong("this command takes nothing".into()));
        }
        Some("breakpoints") => return Ok(Flow::Become(Layer::Breakpoints)),
        Some("continue") => finder.run_to_breakpoint(&mut controls, Direction::Forward, times()?),
        Some("reverse") => finder.run_to_breakpoint(&mut controls, Direction::Back, times()?),
        Some("delete") => {
            let wanted = if argument.is_empty() { None } else { Some(number()?) };
            controls.message.say(match (finder.breakpoints.delete(wanted), wanted) {
                (0, Some(_)) => return Err(wrong(format!("there is no breakpoint {argument}"))),
                (_, Some(number)) => format!("deleted breakpoint {number}"),
                (count, None) => format!("deleted {}", counted(count, "breakpoint")),
            });
        }
        Some("goto") => controls.go_to_step(Step(number()?)),
        Some("follow") => {
            let name = argument.trim_matches(['"', '\'']);
            let all = name.is_empty().then_some(FunctionIndex::ALL);
            let track =
                all.or_else(|| controls.navigator.index().track_named(name)).ok_or_else(|| {
                    let near = did_you_mean(name, vocabulary.of(trace, "fn"));
                    wrong(format!("the module defines no function `{name}`{near}"))
                })?;
            controls.navigator.touch();
            controls.navigator.follow(track);
        }
        Some("list") => {
            filter(argument)?;
            return Ok(Flow::Become(Layer::rewrite_list(debugger, trace, argument)));
        }
        Some(command @ ("stop" | "unstop" | "tour" | "tour!")) => {
            let done = stops::obey(debugger, trace, command, argument);
            done.map_err(|error| Mistake::new(0..0, format!("{error:#}")))?;
        }
        Some("run") => {
            let function = debugger.subject(trace).function;
            let function = function.ok_or_else(|| wrong("move into a function first".into()))?;
            let started =
                debugger.runner.start(trace.at(debugger.ir.listing.after), function, argument);
            started.map_err(within)?;
        }
        Some("unrun") => debugger.runner.adopt(trace, None),
        Some("theme") => {
            let design = Design::load(argument.trim_matches(['"', '\'']));
            let design = design.map_err(|why| wrong(one_line(&format!("{why:#}"))))?;
            return Ok(Flow::Ask(Request::Theme(design)));
        }
        Some(_) => return Ok(Flow::Ask(Request::Quit)),
        None => {
            let step = line.trim().parse().map_err(|_| {
                let at = line.len() - line.trim_start().len();
                let near = did_you_mean(word, COMMANDS);
                Mistake::new(at..at + word.len(), format!("unknown command `{word}`{near}"))
            })?;
            controls.go_to_step(step);
        }
    }
    Ok(Flow::Close)
}
