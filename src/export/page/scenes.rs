//! Describes each step and slide of a page: its words, its listing and its panel.

use super::data::{Data, Scene};
use super::panels::{self, Panels};
use super::parts::{Parts, function_of, mark_name};
use super::plain::{Extras, Plain};
use super::{Contents, Stop};
use crate::passes::OWN_PASS;
use crate::query::Span;
use crate::query::author_url;
use crate::query::caption::caption;
use crate::text::{counted, one_line, plain_lines};
use crate::trace::{Id, Rewrite, Step, Trace};
use crate::verifier::{Finding, Report};
use crate::view::findings::report_of;
use crate::view::listing::{Breaks, Listing, Request, Source};
use crate::view::names::{function_name, pass_name};
use crate::view::notices::caveats;
use crate::view::panel::Subject;
use crate::view::slide::{Slide, SlidePane};
use crate::view::{hints, reveal};

/// The script's data, and the plain diffs.
pub fn describe(trace: &Trace, contents: &Contents) -> (Data, String) {
    let report = report_of(trace);
    let is_tour = !contents.slides.is_empty();
    let title = one_line(contents.title);
    let mut builder = Builder {
        trace,
        contents,
        report: report.as_ref(),
        data: Data {
            title,
            about: about(trace),
            notices: notices(trace),
            registers: trace.entity_count(),
            ..Data::default()
        },
        plain: Plain::for_steps(if is_tour { contents.slides.len() } else { contents.steps.len() }),
        parts: Parts::default(),
        panels: Panels::default(),
        breaks: Breaks::default(),
    };
    let steps = contents.steps.iter().map(|stop| builder.scene(stop, None)).collect();
    let numbered = contents.slides.iter().zip(1..);
    let slides = numbered.map(|(stop, number)| builder.scene(stop, Some(number))).collect();
    let data = Data { steps, slides, ..builder.data };
    let plain = builder.plain.finish(&data);
    (data, plain)
}

fn about(trace: &Trace) -> String {
    let header = trace.header();
    let version = header.llvm_version.as_str();
    let pipeline = match trace.is_joined() {
        true => counted(trace.sections().len(), "pipeline"),
        false => header.pipeline_label().to_owned(),
    };
    one_line(&format!("LLVM {version} · {pipeline} · recorded by irstep {}", header.irstep_version))
}

fn notices(trace: &Trace) -> Vec<String> {
    let mut all = Vec::new();
    for section in trace.sections() {
        let outcome = section.outcome();
        let ending = outcome.map_or("the trace is cut off".to_owned(), |it| it.headline());
        let difference = outcome.and_then(|it| it.difference.as_ref()?.lines().next());
        let sentences = (!section.is_finished()).then_some(&*ending).into_iter().chain(difference);
        let sentences = sentences.chain(caveats(section.header()).map(String::as_str));
        all.extend(sentences.map(|sentence| one_line(&section.about(sentence))));
    }
    all
}

struct Builder<'a> {
    trace: &'a Trace,
    contents: &'a Contents<'a>,
    report: Option<&'a Report>,
    data: Data,
    plain: Plain,
    parts: Parts,
    panels: Panels,
    breaks: Breaks,
}

impl<'a> Builder<'a> {
    /// A tour's slides have a `number`.
    fn scene(&mut self, stop: &Stop, number: Option<usize>) -> Scene {
        let (trace, slide) = (self.trace, &stop.slide);
        let finding = self.report.zip(slide.finding);
        let finding = finding.and_then(|(it, at)| Some((it, it.causes().into_iter().nth(at)?)));
        let rewrites = self.rewrites(slide);
        let blamed = finding.as_ref().and_then(|(_, cause)| trace.function_of(cause[0].entity?));
        let listing = self.listing(stop, rewrites, blamed);
        let mut scene = Scene {
            title: one_line(&slide.title),
            note: plain_lines(slide.note.trim()).into_owned(),
            ..self.words(slide, rewrites)
        };
        let value = slide.row_of_value(&listing, trace).and_then(|row| listing.rows[row].entity());
        scene.value = value.map(|id| id.0);
        let subject = subject(trace, &listing, rewrites, value);
        let source = slide.with_source.then(|| panels::source_line(trace, subject));
        if number.is_some() {
            let sums = reveal::summary(trace, &listing).into_iter();
            scene.summary = sums.map(|sum| (mark_name(sum.mark), sum.text)).collect();
            let named = slide.named_rows(&listing, trace).unwrap_or_default();
            scene.named = (0..named.len()).filter(|&row| named[row]).collect();
        }
        if let Some(values) = &slide.values {
            let notes = listing.rows.iter().map(|row| values.note(trace, row));
            scene.values = notes.map(|note| note.map(panels::shown)).collect();
        }
        let results = slide.results(trace);
        let pictures = match &finding {
            Some((report, cause)) => {
                self.tell_finding(&mut scene, slide, cause);
                Some(panels::explanation(report, cause))
            }
            None => {
                let is_chosen = number.is_some() || slide.pane != SlidePane::Fitting;
                let ask = self.contents.ask;
                let ask = |panel| if is_chosen { ask(panel, subject) } else { Default::default() };
                hints::without(|| self.panels.draw(trace, slide.pane, subject, ask))
            }
        };
        if number.is_some() || self.contents.slides.is_empty() {
            let id = number.map_or(scene.id.clone(), |number| format!("slide-{number}"));
            let extras =
                Extras { results: &results, source: source.as_ref(), pictures: pictures.as_ref() };
            self.plain.add(trace, &id, &scene, &listing, extras);
        }
        scene.parts = self.parts.of(&mut self.data, trace, &listing);
        let stored = results.into_iter().map(|it| panels::store_paragraph(&mut self.data, it));
        scene.results = stored.collect();
        scene.source = source.map(|row| panels::store_row(&mut self.data, row));
        scene.panel = pictures.map(|pictures| pictures.store(&mut self.data));
        scene
    }

    /// Those whose changes are marked. Only the first finding is traced to a step.
    fn rewrites(&self, slide: &Slide) -> &'a [Rewrite] {
        let trace = self.trace;
        let step = match slide.finding {
            Some(0) => self.report.and_then(|report| report.culprit).map(|culprit| culprit.step),
            Some(_) => None,
            None => Some(slide.step).filter(|_| !slide.is_result),
        };
        match step.and_then(|step| trace.rewrite_at(step)) {
            Some(it) if slide.is_whole_run => {
                &trace.rewrites()[trace.runs()[it.run].rewrites.clone()]
            }
            Some(rewrite) => std::slice::from_ref(rewrite),
            None => &[],
        }
    }

    fn listing(&mut self, stop: &Stop, rewrites: &[Rewrite], blamed: Option<Id>) -> Listing {
        let trace = self.trace;
        let mut request = Request { with_noise: self.contents.with_noise, ..Request::default() };
        if let Some((first, last)) = rewrites.first().zip(rewrites.last()) {
            (request.before, request.after) = (first.before, last.after);
            request.changes = rewrites.iter().map(Rewrite::changes).collect();
            request.functions.extend(blamed.or(first.function));
            request.reveal(trace, rewrites.iter().map(|rewrite| (rewrite, rewrite.lead)));
        } else {
            let is_input = stop.slide.step == Step::INPUT && !stop.slide.is_result;
            let moment = if is_input { trace.start() } else { trace.end() };
            (request.before, request.after) = (moment, moment);
            if stop.slide.finding.is_some() {
                request.functions.extend(blamed);
            } else {
                request.functions.extend(trace.at(moment).children(Id::FUNCTIONS));
            }
            request.with_globals = stop.functions.is_none() && blamed.is_none();
        }
        let is_admitted = |id: Id| stop.functions.is_none_or(|admitted| admitted.contains(&id));
        request.functions.retain(|&id| is_admitted(id));
        let mut listing = Listing::new(trace, &request, &mut self.breaks);
        if stop.functions.is_some() {
            let stretches = listing.rows.split_inclusive(|row| row.source == Source::Gap);
            let kept = stretches.filter(|rows| function_of(trace, rows).is_none_or(is_admitted));
            listing.rows = kept.collect::<Vec<_>>().concat();
        }
        listing
    }

    fn words(&self, slide: &Slide, rewrites: &[Rewrite]) -> Scene {
        let trace = self.trace;
        let Some(rewrite) = rewrites.first() else {
            let (id, name, caption) = match slide.is_result {
                true if trace.last_section().is_finished() => ("result", "Result", "The result"),
                true => ("result", "End", "Where the recording ends"),
                false => ("0", "Input", "The input"),
            };
            let (id, name, caption) = (id.to_owned(), name.to_owned(), caption.to_owned());
            return Scene { id, name, caption, ..Scene::default() };
        };
        let pass = pass_name(trace.pass(rewrite));
        let mut scene = Scene {
            id: slide.step.to_string(),
            name: format!("Step {}", slide.step),
            run: Some(rewrite.run.0),
            pass: one_line(pass) + if pass == OWN_PASS { " (irstep's own)" } else { "" },
            unit: rewrite.function.map(|id| function_name(trace, id, false)).unwrap_or_default(),
            ..Scene::default()
        };
        let section = trace.section_of_run(rewrite.run);
        scene.tags.extend(trace.is_joined().then(|| one_line(&section.label())));
        scene.tags.extend(trace.is_machine_step(rewrite).then(|| "machine code".to_owned()));
        if rewrites.len() > 1 {
            let steps = &trace.runs()[rewrite.run].rewrites;
            scene.name = format!("Steps {} to {}", steps.start.step(), steps.end.step_before());
            scene.caption = format!("The whole run: {}", counted(rewrites.len(), "rewrite"));
            return scene;
        }
        scene.caption = one_line(&caption(trace, rewrite));
        scene.author =
            trace.author(rewrite).map(|it| format!("by {}", one_line(it))).unwrap_or_default();
        scene.link = author_url(trace, rewrite.lead);
        scene.why =
            trace.why(rewrite).map(|it| format!("why: {}", one_line(it))).unwrap_or_default();
        scene.tags.extend(trace.is_inferred(rewrite).then(|| "inferred".to_owned()));
        scene.tags.extend(rewrite.noise.map(|it| format!("noise: {}", one_line(trace.text(it)))));
        scene
    }

    fn tell_finding(&self, scene: &mut Scene, slide: &Slide, cause: &[&Finding]) {
        let number = slide.finding.unwrap_or(0) + 1;
        if let Some(culprit) = self.report.and_then(Report::breaker).filter(|_| number == 1) {
            let how = if culprit.is_direct { "cause" } else { "likely cause (inferred)" };
            let (step, pass) = (culprit.step, &scene.pass);
            scene.why = format!("{how}: step {step} of {pass}, {}", scene.caption);
        }
        (scene.id, scene.name) = (format!("finding-{number}"), format!("Finding {number}"));
        (scene.run, scene.pass) = (None, String::new());
        scene.caption = one_line(&cause[0].explanation.title);
        scene.tags.extend(cause[0].rule.map(|rule| rule.code.to_owned()));
        let labels = cause.iter().flat_map(|it| it.labelled.iter().zip(&it.explanation.labels));
        scene.labels = labels.filter_map(|(id, it)| Some(((*id)?.0, one_line(&it.1)))).collect();
    }
}

/// The cursor is on the slide's value, or else on the change that leads the step, or on the first.
fn subject(trace: &Trace, listing: &Listing, rewrites: &[Rewrite], value: Option<Id>) -> Subject {
    let lead = if let [only] = rewrites { Some(only.lead) } else { None };
    let run = rewrites.first().map(|rewrite| rewrite.run);
    let span = Span { before: listing.before, after: listing.after, run, lead };
    let changed = listing.rows.iter().filter(|row| row.mark.is_change());
    let changed: Vec<Id> = changed.filter_map(|row| row.entity()).collect();
    let leader = lead.map(|lead| trace.changes()[lead].entity).filter(|id| changed.contains(id));
    let cursor = value.or(leader).or(changed.first().copied());
    // A declaration has no line but its own.
    let lines = listing.rows.iter().filter_map(|row| row.entity());
    let mut listed = lines.filter_map(|id| trace.function_of(id).filter(|&owner| owner != id));
    let function = cursor.and_then(|id| trace.function_of(id)).or_else(|| listed.next());
    Subject { span, function, cursor, marked: None, recorded: trace.end() }
}
