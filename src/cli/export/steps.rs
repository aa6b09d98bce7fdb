//! Which steps of a trace to export.

use anyhow::{Result, ensure};

use crate::cli::selection::{self, Where};
use crate::cli::show;
use crate::judge::needs::Explainer;
use crate::query::folds::folds;
use crate::trace::{Ids, Numbered, Step, Trace};
use crate::view::findings::report_of;
use crate::view::slide::Slide;

#[derive(clap::Args, Default, PartialEq)]
pub struct Steps {
    /// Only this step; 0 is the input
    #[arg(long, value_name = "N", conflicts_with_all = ["from", "to", "filter"])]
    at: Option<Step>,
    /// The first step; the default is 1, and 0 adds the input
    #[arg(long, value_name = "N")]
    from: Option<Step>,
    /// The last step; the default is the trace's last
    #[arg(long, value_name = "N")]
    to: Option<Step>,
    /// Only the steps that a filter matches, as in `irstep log`
    #[arg(long = "where", value_name = "FILTER")]
    filter: Option<String>,
}

/// Of more steps, only those that decide a comparison get their reasons, and only so many.
const MOST_EXPLAINED: usize = 200;

/// With no solver, so that an export is the same everywhere.
pub fn explain(trace: &Trace, slides: &mut [Slide]) {
    let (mut explainer, is_long) = (Explainer::new(None), slides.len() > MOST_EXPLAINED);
    let is_wanted = |slide: &&mut Slide| {
        let rewrite = trace.rewrite_at(slide.step).filter(|_| slide.finding.is_none());
        rewrite.is_some_and(|rewrite| !is_long || !folds(trace, rewrite).is_empty())
    };
    for slide in slides.iter_mut().filter(is_wanted).take(MOST_EXPLAINED) {
        let reasons = explainer.explain(trace, slide.step, &|| false);
        slide.reasons = reasons.filter(|it| !it.needs.is_empty()).map(Into::into);
    }
}

impl Steps {
    pub fn is_all(&self) -> bool {
        *self == Steps::default()
    }

    /// Refuses what is wrong for any trace.
    pub fn check(&self) -> Result<()> {
        if let Some((from, to)) = self.from.zip(self.to) {
            ensure!(from <= to, "--from {from} comes after --to {to}");
        }
        Where::new(self.filter.as_deref()).map(drop)
    }

    /// With no choice of steps, the verifier's findings follow the last.
    pub fn slides(&self, trace: &Trace, names: &[String], with_noise: bool) -> Result<Vec<Slide>> {
        for step in [self.at, self.from, self.to].into_iter().flatten() {
            show::after_step(trace, step)?;
        }
        let chosen = selection::choose(trace, names)?;
        let function = names.first().filter(|_| names.len() == 1);
        let slide = |step| Slide { step, function: function.cloned(), ..Slide::default() };
        if let Some(step) = self.at {
            return Ok(vec![slide(step)]);
        }
        let mut matcher = Where::new(self.filter.as_deref())?.matcher(trace)?;
        let is_wanted = |&step: &Step| {
            let Some(index) = step.rewrite() else { return true };
            let rewrite = &trace.rewrites()[index];
            (with_noise || rewrite.noise.is_none())
                && chosen.has(rewrite.function)
                && matcher.matches(trace, step)
        };
        let last = trace.last_step();
        let steps = Ids::new(self.from.unwrap_or(Step::FIRST), self.to.unwrap_or(last).next())
            .filter(is_wanted);
        let report = self.is_all().then(|| report_of(trace)).flatten();
        let findings = (0..report.map_or(0, |report| report.causes().len())).map(|finding| Slide {
            step: last,
            finding: Some(finding),
            ..Slide::default()
        });
        Ok(steps.map(slide).chain(findings).collect())
    }
}
