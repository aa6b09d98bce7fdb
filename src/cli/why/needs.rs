//! `irstep why --at`: what a rewrite relied on.

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::cli::log::{Entry, StepEntry, write_entry};
use crate::cli::selection::{self, Where};
use crate::cli::{Exit, output, report, show};
use crate::judge::needs::{Explainer, Kind, Need, Reasons, Standing};
use crate::judge::{HOW_TO_GET_PROOFS, Solvers};
use crate::query::lineage::Origin;
use crate::trace::{Step, Trace};
use crate::view::needs::{conclusion, links, without};

pub fn at(trace: &Trace, steps: &[Step], json: bool) -> Result<Exit> {
    for &step in steps {
        show::after_step(trace, step)?;
        ensure!(
            step != Step::INPUT,
            "step 0 is the input, and no rewrite\n`irstep log` lists the steps"
        );
    }
    explain(trace, steps.iter().copied(), json)
}

pub fn matching(trace: &Trace, functions: &[String], filter: &Where, json: bool) -> Result<Exit> {
    let (mut matcher, chosen) = (filter.matcher(trace)?, selection::choose(trace, functions)?);
    let is_wanted =
        |&step: &Step| chosen.has(trace.rewrites()[step].function) && matcher.matches(trace, step);
    explain(trace, trace.steps().filter(is_wanted), json)
}

fn explain(trace: &Trace, steps: impl Iterator<Item = Step>, json: bool) -> Result<Exit> {
    let solvers = Solvers::find();
    let (has_solver, mut explainer, mut has_tested) =
        (solvers.is_some(), Explainer::new(solvers), false);
    output::print(|out| {
        for step in steps {
            let Some(reasons) = explainer.explain(trace, step, &|| false) else { continue };
            has_tested |= reasons.standing == Standing::Tested;
            write_entry(out, &Answer::new(trace, step, &reasons), json)?;
            out.flush()?;
        }
        Ok(())
    })?;
    if has_tested && !has_solver {
        report::note(HOW_TO_GET_PROOFS);
    }
    Ok(report::conclusion(trace))
}

#[derive(Serialize)]
pub struct Answer<'a> {
    #[serde(flatten)]
    step: StepEntry<'a>,
    needs: Vec<NeedEntry<'a>>,
    /// How the needs are known to be enough.
    enough: Option<&'static str>,
    conclusion: String,
    /// How many comparisons it decides, and how many of those have their reason.
    decided: usize,
    explained: usize,
}

#[derive(Serialize)]
pub struct NeedEntry<'a> {
    fact: &'a str,
    on: &'a str,
    counterexample: &'a str,
    confirmed: bool,
    kind: Kind,
    says: &'a str,
    location: Option<&'a str>,
    /// 0 is the input.
    since: Option<Step>,
    in_source: Option<&'a str>,
    #[serde(skip)]
    lines: Vec<String>,
}

impl<'a> Answer<'a> {
    pub fn new(trace: &'a Trace, step: Step, reasons: &'a Reasons) -> Self {
        Answer {
            step: StepEntry::new(trace, step, false),
            needs: reasons.needs.iter().map(|need| NeedEntry::new(trace, need)).collect(),
            enough: match reasons.standing {
                Standing::Proved => Some("proved"),
                Standing::Tested => Some("tested"),
                Standing::Open(_) => None,
            },
            conclusion: conclusion(reasons),
            decided: reasons.decided,
            explained: reasons.explained,
        }
    }
}

impl<'a> NeedEntry<'a> {
    pub fn new(trace: &Trace, need: &'a Need) -> Self {
        let mut lines = vec![
            format!("needs `{}`: {}", need.fact, need.says),
            format!("  on {}", need.line),
            format!("  {}", links(trace, need).join(" · ")),
            format!("  {}: {}", without(need), need.counterexample),
        ];
        lines.extend(need.in_source.iter().map(|rule| format!("  {rule}")));
        NeedEntry {
            fact: &need.fact,
            on: &need.line,
            counterexample: &need.counterexample,
            confirmed: need.is_confirmed,
            kind: need.kind,
            says: &need.says,
            location: need.location.as_deref(),
            since: match need.since {
                Origin::Input => Some(Step::INPUT),
                Origin::Step(step) => Some(step),
                Origin::Unrecorded => None,
            },
            in_source: need.in_source.as_deref(),
            lines,
        }
    }
}

impl Entry for Answer<'_> {
    fn lines(&self) -> Vec<String> {
        let own = self.needs.iter().flat_map(|need| &need.lines).chain([&self.conclusion]);
        self.step.lines().into_iter().chain(own.map(|line| format!("         {line}"))).collect()
    }
}
