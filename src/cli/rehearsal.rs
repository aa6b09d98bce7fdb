//! Draws a tour's slides with no terminal, to tell what does not fit and which source they show.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use ratatui::layout::Size;

use super::input::read_bytes;
use super::{Exit, output, report};
use crate::files::output_file::OutputFile;
use crate::text::counted;
use crate::tour::{Subject, Tour};
use crate::trace::{SharedTrace, Trace, file};
use crate::tui::{self, Screens};
use crate::view::panel::ShownFile;
use crate::view::slide::{Look, Talk};

const USUAL_SIZE: Size = Size::new(80, 24);

pub struct Rehearsal<'a> {
    tour: &'a Tour,
    trace: SharedTrace,
    /// The one that was asked for.
    size: Option<Size>,
    slides: Vec<Screens>,
}

impl<'a> Rehearsal<'a> {
    pub fn new(
        tour: &'a Tour,
        talk: &Talk,
        trace: Trace,
        size: Option<Size>,
        llvm: Option<PathBuf>,
    ) -> Result<Self> {
        let theme = crate::config::get().theme_for_file(Some("plain"))?;
        let (trace, screen) = (SharedTrace::new(trace), size.unwrap_or(USUAL_SIZE));
        let slides = tui::render(trace.clone(), talk, Look::Talk, &theme, screen, llvm)?;
        Ok(Rehearsal { tour, trace, size, slides })
    }

    pub fn report(&self) -> Result<Exit> {
        let Rehearsal { tour, slides, .. } = self;
        let size = self.size.unwrap_or(USUAL_SIZE);
        output::print(|out| {
            for (slide, number) in slides.iter().zip(1..).filter(|it| it.0.pages.len() > 1) {
                writeln!(out, "stop {number} takes {} screens of {size}", slide.pages.len())?;
            }
            let trace = self.trace.read();
            let (stops, version) = (counted(slides.len(), "stop"), &trace.header().llvm_version);
            writeln!(out, "{stops} found, with LLVM {version}")
        })?;
        let files = self.files();
        if !files.is_empty() && matches!(tour.subject, Subject::Trace(_)) {
            let names = ShownFile::names(&files);
            report::note(&format!(
                "the trace does not hold {names}, which the tour shows\n--carry-source puts it there, for another machine"
            ));
        }
        let mut faults = Vec::new();
        for ((stop, slide), number) in tour.stops.iter().zip(slides).zip(1..) {
            let place = format!("{}:{}: stop {number}", tour.name, stop.line);
            faults.extend(slide.faults.iter().map(|fault| format!("{place}: {fault}")));
        }
        let count = slides.iter().filter(|slide| !slide.faults.is_empty()).count();
        let text =
            format!("{} not shown whole at {size}\n{}", counted(count, "stop"), faults.join("\n"));
        match (count, self.size) {
            (0, _) => {}
            (_, Some(_)) => return Ok(report::failure(&text)),
            (_, None) => report::note(&text),
        }
        Ok(Exit::Success)
    }

    pub fn carry_source(&self) -> Result<Exit> {
        let Subject::Trace(path) = &self.tour.subject else {
            bail!(
                "this tour has no trace of its own\nsave one with `irstep record`, and name it with `trace`"
            );
        };
        let files = self.files();
        if files.is_empty() {
            report::note("the stops show no file that the trace lacks and that is here unchanged");
            return Ok(Exit::Success);
        }
        ensure!(self.trace.read().outcome().is_some(), "{} is cut off", path.display());
        let sources: Vec<&[u8]> = files.iter().map(|file| &*file.bytes).collect();
        let bytes = [read_bytes(path)?, file::source_chunks(&sources)?].concat();
        file::read(&bytes)?;
        let mut longer = OutputFile::create(path)?;
        longer.file.write_all(&bytes)?;
        longer.keep()?;
        report::note(&format!("{} now holds all of {}", path.display(), ShownFile::names(&files)));
        Ok(Exit::Success)
    }

    fn files(&self) -> Vec<&ShownFile> {
        ShownFile::distinct(self.slides.iter().flat_map(|slide| &slide.files))
    }
}
