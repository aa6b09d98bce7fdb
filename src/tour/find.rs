//! Finds a tour's stops in a trace.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Nth, Place, Stop, Tour};
use crate::ir::name::matches_function;
use crate::judge::{Judge, Sieve};
use crate::query::caption::caption;
use crate::query::filter::{Vocabulary, value_name};
use crate::text::{counted, did_you_mean};
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Moment, Section, Status, Trace};
use crate::verifier::Report;
use crate::view::findings::report_of;
use crate::view::run::{Call, Values};
use crate::view::slide::{Slide, Talk};

/// What stands for the code of a finding that has none.
pub const NO_CODE: &str = "other";

pub struct Found {
    pub slide: Slide,
    /// What happens there, in a line.
    pub caption: String,
}

impl Tour {
    /// Fails, naming each of them, if any stop is not found.
    pub fn talk(&self, trace: &Trace) -> Result<Talk> {
        let (mut slides, mut missing) = (Vec::new(), Vec::new());
        for (index, stop) in self.stops.iter().enumerate() {
            match stop.find(trace) {
                Ok(found) => slides.push(found.slide),
                Err(error) => {
                    let title =
                        if stop.title.is_empty() { "" } else { &format!(" ({})", stop.title) };
                    let (name, line, number) = (&self.name, stop.line, index + 1);
                    missing.push(format!("{name}:{line}: stop {number}{title}: {error}"));
                }
            }
        }
        ensure!(
            missing.is_empty(),
            "{} of {} not found, with LLVM {}\n{}",
            missing.len(),
            counted(self.stops.len(), "stop"),
            trace.header().llvm_version,
            missing.join("\n")
        );
        Ok(Talk { title: self.title.clone(), slides })
    }
}

impl Stop {
    /// The error says why there is no such place.
    pub fn find(&self, trace: &Trace) -> Result<Found> {
        ensure!(trace.has_started(), "the trace ends before its module is complete");
        let slide = Slide {
            function: self.function.clone(),
            value: self.value.clone(),
            lines: self.lines.clone(),
            pane: self.pane,
            with_source: self.with_source,
            is_whole_run: self.is_whole_run,
            title: self.title.clone(),
            note: self.note.clone(),
            ..Slide::default()
        };
        let (mut found, moments) = match &self.place {
            Place::Input => {
                let starts = trace.sections().map(Section::start).collect();
                (Found { slide, caption: "the input".to_owned() }, starts)
            }
            Place::Result => (result(trace, slide)?, trace.sections().map(Section::end).collect()),
            Place::Step(filter, nth) => step(trace, filter, *nth, slide)?,
            Place::Finding(code, nth) => finding(trace, code, *nth, slide)?,
        };
        let rewritten = match self.place {
            Place::Step(..) => trace.rewrites()[found.slide.step].function,
            _ => None,
        };
        let functions = self.check_names(trace, rewritten, &moments)?;
        if let Some(arguments) = &self.arguments {
            found.slide.values = Some(Arc::new(self.run(trace, &functions, &moments, arguments)?));
        }
        // Without a solver, a talk is the same on every machine.
        let judge = || Judge::new(None).verdict(trace, found.slide.step, &|| false);
        found.slide.verdict = self.with_verdict.then(judge);
        let Found { slide, caption } = &mut found;
        caption.extend(slide.verdict.as_ref().map(|verdict| format!(" · {}", verdict.word())));
        let run = slide.values.as_ref().and_then(|values| values.after.as_ref().ok());
        caption.extend(run.map(|run| format!(" · {}", run.ending())));
        Ok(found)
    }

    /// `functions` are those that the stop may mean.
    fn run(
        &self,
        trace: &Trace,
        functions: &[Id],
        moments: &[Moment],
        arguments: &str,
    ) -> Result<Values> {
        let is_one = functions.iter().all(|&id| trace.identity(id) == trace.identity(functions[0]));
        let (first, last) = (functions.first().copied(), functions.last().copied());
        let function = if self.place == Place::Result { last } else { first };
        let function =
            function.filter(|_| is_one).context("`run` needs `function` to name one function")?;
        let section = trace.section_of(function);
        let [before, after] = match self.place {
            Place::Input => [section.start(); 2],
            Place::Result | Place::Finding(..) => [section.end(); 2],
            Place::Step(..) => [moments[0], moments[1]],
        };
        let call = Call { function, arguments: arguments.to_owned(), before, after };
        let values = Values::of(trace, &Snapshots::default(), call);
        match &values.after {
            Ok(_) => Ok(values),
            Err(mistake) => bail!("in `run`: {}", mistake.message),
        }
    }

    /// The function, the value and the lines must be there at one of `moments`. Returns the
    /// functions that fit.
    fn check_names(
        &self,
        trace: &Trace,
        rewritten: Option<Id>,
        moments: &[Moment],
    ) -> Result<Vec<Id>> {
        let views = || moments.iter().map(|&moment| trace.at(moment));
        let is_named = |id: Id| {
            self.function.as_ref().is_none_or(|name| matches_function(name, trace.lasting_name(id)))
        };
        let defined = views().flat_map(|view| {
            view.children(Id::FUNCTIONS).filter(move |&id| view.children(id).next().is_some())
        });
        let functions: Vec<Id> = match rewritten {
            Some(function) => Vec::from_iter(Some(function).filter(|&id| is_named(id))),
            None => defined.filter(|&id| is_named(id)).collect(),
        };
        if let Some(name) = self.function.as_ref().filter(|_| functions.is_empty()) {
            match rewritten {
                Some(other) => bail!("its step is in @{}, not `{name}`", trace.label(other)),
                None => bail!("the module defines no function `{name}` there"),
            }
        }
        let ends = self.lines.iter().flat_map(|stretch| [&stretch.first, &stretch.last]);
        for name in self.value.iter().chain(ends) {
            let holds_it = |&function: &Id| {
                views().any(|view| {
                    let mut members = view.lines(function).chain(view.children(function));
                    members.any(|id| value_name(view, id).as_ref() == Some(name))
                })
            };
            ensure!(functions.iter().any(holds_it), "no line defines `{name}` there");
        }
        Ok(functions)
    }
}

fn result(trace: &Trace, slide: Slide) -> Result<Found> {
    let outcome = trace.outcome().context("there is no result: the trace is cut off")?;
    let has_result = matches!(outcome.status, Status::Finished | Status::InvalidOutput);
    ensure!(has_result, "there is no result: {}", outcome.headline());
    let slide = Slide { step: trace.last_step(), is_result: true, ..slide };
    Ok(Found { slide, caption: "the result".to_owned() })
}

fn step(trace: &Trace, text: &str, nth: Nth, slide: Slide) -> Result<(Found, Vec<Moment>)> {
    let why_short = match trace.outcome().filter(|outcome| outcome.status != Status::Finished) {
        Some(outcome) => format!("; {}", outcome.headline()),
        None => String::new(),
    };
    let filter = Vocabulary::default().read(trace, text);
    let filter = filter.map_err(|it| anyhow!("{}{why_short}", it.message))?;
    let mut matcher = Sieve::new(&filter, || None);
    let steps = || trace.steps();
    let Some(step) = nth.of(steps().filter(|&step| matcher.matches(trace, step))) else {
        match steps().filter(|&step| matcher.matches(trace, step)).count() {
            0 => bail!("no step matches `{text}`{why_short}"),
            count => bail!("`{text}` matches only {}{why_short}", counted(count, "step")),
        }
    };
    let rewrite = &trace.rewrites()[step];
    let run = &trace.runs()[rewrite.run];
    let (caption, moments) = match slide.is_whole_run {
        true => {
            let (pass, unit) = (trace.text(run.pass), trace.text(run.unit));
            (format!("the whole run of {pass} on {unit}"), [run.before, run.after])
        }
        false => (caption(trace, rewrite), [rewrite.before, rewrite.after]),
    };
    Ok((Found { slide: Slide { step, ..slide }, caption }, moments.into()))
}

fn finding(trace: &Trace, code: &str, nth: Nth, slide: Slide) -> Result<(Found, Vec<Moment>)> {
    let report = report_of(trace).context("the verifier finds nothing")?;
    let codes = codes(&report);
    let alike = (0..codes.len()).filter(|&index| codes[index] == code);
    let index = nth.of(alike.clone()).with_context(|| match alike.count() {
        0 => format!("no finding has the code `{code}`{}", did_you_mean(code, &codes)),
        count => format!("the code `{code}` has only {}", counted(count, "finding")),
    })?;
    let caption = report.causes()[index][0].explanation.title.clone();
    let step = report.culprit.map_or(trace.last_step(), |culprit| culprit.step);
    let moment = report.culprit.map_or(trace.end(), |culprit| trace.runs()[culprit.run].after);
    Ok((Found { slide: Slide { step, finding: Some(index), ..slide }, caption }, vec![moment]))
}

/// The code of each cause, in order.
pub fn codes(report: &Report) -> Vec<&'static str> {
    report.causes().iter().map(|cause| cause[0].rule.map_or(NO_CODE, |rule| rule.code)).collect()
}
