//! `irstep export`: a step, a range or a tour, as a file for other people to see.

mod files;
mod page;
mod steps;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use ratatui::layout::Size;

use super::input::InputArgs;
use super::{Exit, findings, pane, report, selection, show, tour};
use crate::export::markdown::{self, Section};
use crate::export::{Frame, cast, svg};
use crate::text::counted;
use crate::tour::Subject;
use crate::trace::{Id, SharedTrace, Step, Trace};
use crate::tui;
use crate::view::findings::report_of;
use crate::view::panel::Panel;
use crate::view::slide::{Look, Slide, SlidePane, Talk};
use steps::Steps;

const MOST_FRAMES: usize = 500;
const USUAL_SIZE: Size = Size::new(100, 30);
const SMALLEST: Size = Size::new(60, 16);
const LARGEST: Size = Size::new(250, 80);

#[derive(clap::Args)]
pub struct Args {
    /// Where to write; `-` is standard output. Several SVGs are NAME-001.svg, NAME-002.svg and so on
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// What to write; the default follows from the extension of OUT
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Export the stops of this tour, built in or in a file; an INPUT that ends in `.toml` is a tour too
    #[arg(long, value_name = "NAME", conflicts_with_all = ["path", "sample"])]
    tour: Option<PathBuf>,
    #[command(flatten)]
    steps: Steps,
    /// Keep the steps and the changes that are noise
    #[arg(long)]
    noise: bool,
    /// What goes with the IR: auto, none, alloca, tbaa, bpf, gep, scalarrepl, cfg, source, history, overview, assembly, facts or selection
    #[arg(long, value_name = "NAME")]
    pane: Option<SlidePane>,
    /// Put the cursor on this value, such as `%pair`, which steers the pane
    #[arg(long, value_name = "NAME")]
    value: Option<String>,
    /// Draw each step as a `talk` does, which is the default, or as the `debugger` does
    #[arg(long, value_name = "LOOK", value_parser = ["talk", "debugger"], hide_possible_values = true)]
    look: Option<String>,
    /// The colours: a theme's name, or its file; the default is the config file's, or `dark`, and a page follows its reader
    #[arg(long, value_name = "NAME")]
    theme: Option<String>,
    /// The screen, in cells; the default is 100x30
    #[arg(long, value_name = "COLUMNSxROWS", value_parser = size)]
    size: Option<Size>,
    /// Play an asciicast this many times as fast as 2 seconds a step
    #[arg(long, value_name = "FACTOR", value_parser = speed)]
    speed: Option<f64>,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// A picture of each step, for slides
    Svg,
    /// One web page to step through and search, which fetches nothing
    #[value(alias = "htm")]
    Html,
    /// An asciicast, for asciinema
    Cast,
    /// Markdown with a diff for each step, for a review or a bug report
    #[value(alias = "markdown")]
    Md,
}

pub fn run(args: Args) -> Result<Exit> {
    let format = args.format()?;
    args.steps.check()?;
    // These formats do not use the config file's theme, so a fault in it must not stop them.
    let unused = matches!(format, Format::Md | Format::Html).then_some("plain");
    let theme = crate::config::get().theme_for_file(args.theme.as_deref().or(unused))?;
    let (trace, mut talk, subject) = args.talk()?;
    if talk.slides.is_empty() {
        if report::conclusion(&trace) == Exit::Failure {
            return Ok(report::failure("there is nothing to export"));
        }
        bail!(
            "there is no step to export\n--noise keeps steps that are noise, and --at 0 is the input"
        );
    }
    let (most, what) =
        if format == Format::Html { (page::MOST_STEPS, "steps") } else { (MOST_FRAMES, "frames") };
    ensure!(
        talk.slides.len() <= most,
        "{} {what} are over the limit of {most}\n\
         choose fewer with --from and --to, --function or --where",
        talk.slides.len()
    );
    for slide in &mut talk.slides {
        slide.pane = args.pane.unwrap_or(slide.pane);
        slide.value = args.value.clone().or(slide.value.take());
    }
    // A tour says only what its author chose.
    if args.tour().is_none() {
        steps::explain(&trace, &mut talk.slides);
    }
    let count = if format == Format::Svg { talk.slides.len() } else { 1 };
    let inputs =
        [args.input.path.as_deref(), args.tour(), subject.as_ref().and_then(Subject::path)];
    let inputs: Vec<&Path> = inputs.into_iter().flatten().collect();
    let paths = files::names(&args.output, count, &inputs)?;

    let title = if talk.title.trim().is_empty() { &usual_title(&trace) } else { &talk.title };
    let trace = SharedTrace::new(trace);
    let size = args.size.unwrap_or(USUAL_SIZE);
    let frames = || -> Result<Vec<Frame>> {
        let look =
            if args.look.as_deref() == Some("debugger") { Look::Debugger } else { Look::Talk };
        let llvm = args.input.recording.library();
        let drawn = tui::render(trace.clone(), &talk, look, &theme, size, llvm)?;
        mention_cut(&talk.slides, &drawn);
        let mut frames = Vec::new();
        for (slide, screens) in talk.slides.iter().zip(drawn) {
            frames.extend(Frame::all(&trace.read(), slide, screens.pages));
        }
        Ok(frames)
    };
    let texts = match format {
        Format::Svg => frames()?.iter().map(svg::picture).collect(),
        Format::Html => vec![page::text(&args, &trace.read(), title, &talk.slides)?],
        Format::Cast => {
            vec![cast::recording(title, &frames()?, size, args.speed.unwrap_or(1.0))?]
        }
        Format::Md => vec![args.markdown(&trace.read(), title, &talk.slides)?],
    };
    let paths = files::with_parts(&args.output, paths, texts.len(), &inputs)?;
    files::write(&paths, &texts)?;
    files::mention_series(&args.output, &paths);
    // A tour of a failure has not failed.
    Ok(if args.tour().is_some() { Exit::Success } else { report::conclusion(&trace.read()) })
}

impl Args {
    /// Refuses a flag that the format would ignore.
    fn format(&self) -> Result<Format> {
        let by_name = || Format::from_str(self.output.extension()?.to_str()?, true).ok();
        let format = self.format.or_else(by_name).with_context(|| {
            format!(
                "`{}` names no format: give --format svg, html, cast or md",
                self.output.display()
            )
        })?;
        ensure!(
            self.speed.is_none() || format == Format::Cast,
            "--speed is only for --format cast"
        );
        let is_panel = |pane: SlidePane| pane.panel().is_some_and(|panel| !panel.is_lens());
        let for_screens = [
            ("--look", self.look.is_some()),
            ("--theme", self.theme.is_some()),
            ("--size", self.size.is_some()),
            ("--value", self.value.is_some()),
            ("a --pane that is no lens", self.pane.is_some_and(is_panel)),
        ];
        match for_screens.into_iter().find(|(_, is_given)| *is_given) {
            Some((flag, _)) if format == Format::Md => bail!("{flag} cannot apply to Markdown"),
            _ => Ok(format),
        }
    }

    fn tour(&self) -> Option<&Path> {
        let is_tour = |path: &&Path| {
            path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"))
                && !path.ends_with("Cargo.toml")
        };
        self.tour.as_deref().or(self.input.path.as_deref().filter(is_tour))
    }

    fn talk(&self) -> Result<(Trace, Talk, Option<Subject>)> {
        if let Some(name) = self.tour() {
            ensure!(
                self.steps.is_all(),
                "a tour chooses its own steps: --at, --from, --to and --where cannot apply"
            );
            if let Some(flag) = self.input.recording.other_than(&["--llvm"]) {
                bail!("a tour says how it is recorded: {flag} cannot apply");
            }
            let (trace, talk, subject) = tour::load(
                name,
                self.input.recording.library().as_deref(),
                self.input.recording.trust,
            )?;
            return Ok((trace, talk, Some(subject)));
        }
        let trace = self.input.trace()?;
        let slides = match trace.has_started() {
            true => self.steps.slides(&trace, &self.input.recording.functions, self.noise)?,
            false => Vec::new(),
        };
        let title = usual_title(&trace);
        Ok((trace, Talk { title, slides }, None))
    }

    fn markdown(&self, trace: &Trace, title: &str, slides: &[Slide]) -> Result<String> {
        let report = report_of(trace);
        let llvm = self.input.recording.library();
        let mut sections = Vec::new();
        for slide in slides {
            let Slide { step, finding, function, .. } = slide;
            let view = trace.at(show::after_step(trace, *step)?);
            let rewrite = trace.rewrite_at(*step);
            let all = || view.children(Id::FUNCTIONS);
            let names = if function.is_some() {
                function.as_slice()
            } else {
                &self.input.recording.functions
            };
            let functions = selection::choose(trace, names)?.within(view);
            let own =
                rewrite.and_then(|rewrite| rewrite.function).map(|id| vec![trace.ir_function(id)]);
            let shown = || functions.clone().or(own.clone()).unwrap_or_else(|| all().collect());
            let shows_selection = match slide.pane {
                SlidePane::Fitting => {
                    !slide.is_result && rewrite.is_some_and(|it| trace.is_selection(it))
                }
                pane => pane.panel() == Some(Panel::Selection),
            };
            let printout = match report.as_ref().zip(*finding) {
                Some((report, index)) => {
                    let cause = &report.causes()[index];
                    let group = findings::group(
                        annotate_snippets::Level::ERROR,
                        &report.document,
                        cause,
                        cause[0].rule.map(|rule| rule.code),
                    );
                    Some(annotate_snippets::Renderer::plain().render(&[group]))
                }
                None if shows_selection => Some(pane::selection(view, rewrite, &shown(), false)),
                None => slide
                    .pane
                    .lens()
                    .map(|lens| pane::text(lens, view, rewrite, &shown(), llvm.as_deref())),
            };
            sections.push(Section { slide, functions, printout });
        }
        Ok(markdown::document(trace, title, &sections, self.noise))
    }
}

fn mention_cut(slides: &[Slide], drawn: &[tui::Screens]) {
    let faults =
        slides.iter().zip(drawn).filter_map(|(slide, it)| Some((slide.step, it.faults.first()?)));
    let faults: Vec<(Step, &String)> = faults.collect();
    let Some(((first, fault), rest)) = faults.split_first() else { return };
    let others =
        if rest.is_empty() { "" } else { &format!(" and {}", counted(rest.len(), "other")) };
    report::note(&format!(
        "not all of step {first}{others} is shown: {fault}\na larger --size has more room, and --format md keeps every diff whole"
    ));
}

fn usual_title(trace: &Trace) -> String {
    match trace.is_joined() {
        true => format!("{} of a build", counted(trace.sections().len(), "pipeline")),
        false => format!("{} through {}", trace.header().input, trace.header().pipeline_label()),
    }
}

pub(super) fn size(text: &str) -> Result<Size> {
    let read = || {
        let (columns, rows) = text.split_once(['x', 'X', '×'])?;
        Some(Size::new(columns.parse().ok()?, rows.parse().ok()?))
    };
    let fits = |size: &Size| {
        (SMALLEST.width..=LARGEST.width).contains(&size.width)
            && (SMALLEST.height..=LARGEST.height).contains(&size.height)
    };
    read()
        .filter(fits)
        .with_context(|| format!("expected columns and rows, from {SMALLEST} to {LARGEST}"))
}

fn speed(text: &str) -> Result<f64> {
    let speed = text.parse().ok().filter(|speed| (0.01..=100.0).contains(speed));
    speed.context("expected a number from 0.01 to 100")
}
