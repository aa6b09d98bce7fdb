//! What goes into a web page.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::Args;
use crate::cli::{pane, report, selection};
use crate::export::page::{Colors, Contents, Stop, page};
use crate::trace::{Id, Step, Trace};
use crate::verifier::Report;
use crate::view::findings::report_of;
use crate::view::listing_request::LARGEST_WHOLE_MODULE;
use crate::view::slide::Slide;

pub const MOST_STEPS: usize = 20_000;

/// `None` is every function.
type Functions = Option<FxHashSet<Id>>;

fn colors(args: &Args) -> Result<Colors> {
    let theme = |name| crate::config::get().theme_for_file(Some(name));
    Ok(match &args.theme {
        Some(name) => Colors::Only(Box::new(theme(name)?)),
        None => Colors::LightAndDark(Box::new([theme("light")?, theme("dark")?])),
    })
}

pub fn text(args: &Args, trace: &Trace, title: &str, chosen: &[Slide]) -> Result<String> {
    if args.look.is_some() || args.size.is_some() {
        report::note("a page fits its window, so --look and --size do not change it");
    }
    let slides = if args.tour().is_some() { chosen } else { &[] };
    let shown: Vec<Functions> =
        slides.iter().map(|slide| functions_of(trace, slide)).collect::<Result<_>>()?;
    let (mut steps, functions) = match slides {
        [] => (chosen.to_vec(), selection::choose(trace, &args.input.recording.functions)?.0),
        _ => behind_tour(trace, slides, &shown, args.noise),
    };
    let report = report_of(trace);
    let is_admitted = |id| functions.as_ref().is_none_or(|admitted| admitted.contains(&id));
    steps.retain(|slide| blamed(trace, report.as_ref(), slide).is_none_or(is_admitted));
    let is_small = trace.sections().all(|it| it.input_size() <= LARGEST_WHOLE_MODULE);
    if args.steps.is_all() && (functions.is_some() || is_small) {
        let (pane, value) = (args.pane.unwrap_or_default(), args.value.clone());
        let input = Slide { pane, value, ..Slide::default() };
        let result = Slide { step: trace.last_step(), is_result: true, ..input.clone() };
        steps.push(input);
        steps.extend((trace.last_step() != Step::INPUT).then_some(result));
    }
    let place = |slide: &Slide| (slide.finding, slide.is_result, slide.step);
    steps.sort_by_key(place);
    steps.dedup_by_key(|slide| place(slide));

    let llvm = args.input.recording.library();
    let ask = |panel, subject| pane::answers(trace, panel, subject, llvm.as_deref());
    let step = |slide| Stop { slide, functions: functions.as_ref() };
    let slides = slides.iter().cloned().zip(&shown);
    let contents = Contents {
        title,
        steps: steps.into_iter().map(step).collect(),
        slides: slides.map(|(slide, shown)| Stop { slide, functions: shown.as_ref() }).collect(),
        with_noise: args.noise,
        ask: &ask,
    };
    page(trace, &contents, &colors(args)?)
}

/// Those that a tour's slide shows.
fn functions_of(trace: &Trace, slide: &Slide) -> Result<Functions> {
    let own = match (slide.finding, trace.rewrite_at(slide.step)) {
        (Some(_), _) => blamed(trace, report_of(trace).as_ref(), slide).map(|id| vec![id]),
        _ if let Some(name) = slide.function.as_ref().filter(|name| !name.is_empty()) => {
            return Ok(selection::choose(trace, std::slice::from_ref(name))?.0);
        }
        (_, Some(rewrite)) if !slide.is_result => Some(match rewrite.function {
            Some(function) if !slide.is_whole_run => vec![function],
            _ => {
                let run = &trace.runs()[rewrite.run];
                let changes = match slide.is_whole_run {
                    true => &trace.changes()[run.before.changes_until(run.after)],
                    false => trace.changes_of(rewrite),
                };
                changes.iter().filter_map(|change| trace.function_of(change.entity)).collect()
            }
        }),
        _ => None,
    };
    let with_machine_code = |own: Vec<Id>| {
        let in_ir = trace.through_stages(own.into_iter().map(|id| trace.ir_function(id)).collect());
        in_ir.into_iter().flat_map(|id| [Some(id), trace.machine_function(id)]).flatten().collect()
    };
    Ok(own.map(with_machine_code))
}

/// The function that a slide's finding is in.
fn blamed(trace: &Trace, report: Option<&Report>, slide: &Slide) -> Option<Id> {
    let index = slide.finding?;
    trace.function_of(report?.causes().get(index)?[0].entity?)
}

/// What a reader finds on leaving a slide: the steps of the functions that the tour shows.
fn behind_tour(
    trace: &Trace,
    slides: &[Slide],
    shown: &[Functions],
    with_noise: bool,
) -> (Vec<Slide>, Functions) {
    let all: Option<Vec<&FxHashSet<Id>>> = shown.iter().map(Option::as_ref).collect();
    let chosen = selection::Chosen(all.map(|all| all.into_iter().flatten().copied().collect()));
    let is_wanted = |&step: &Step| {
        let rewrite = &trace.rewrites()[step];
        (with_noise || rewrite.noise.is_none()) && chosen.has(rewrite.function)
    };
    let plain = |step| Slide { step, ..Slide::default() };
    let mut steps: Vec<Slide> = trace.steps().filter(is_wanted).map(plain).collect();
    if steps.len() > MOST_STEPS {
        report::note(&format!(
            "the tour's functions have over {MOST_STEPS} steps, so the page has only its stops"
        ));
        steps.clear();
    }
    steps.extend(slides.iter().map(|slide| Slide {
        is_result: slide.is_result,
        finding: slide.finding,
        ..plain(slide.step)
    }));
    (steps, chosen.0)
}
