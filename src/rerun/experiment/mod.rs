//! Finds what keeps LLVM from removing a survivor, by running the pipeline on changed copies of its
//! function. A change counts only if it does more than the same run on an unchanged copy.

mod changes;
mod facts;
mod fate;
mod memory;
mod trial;

use anyhow::Result;

pub use changes::{Change, Obstacle};
pub use fate::{Effect, Fold};

use crate::ir::name::unquote;
use crate::ir::{Module, Opcode};
use crate::judge::refine::Side;
use crate::judge::survivor::{Patch, Redundancy, Survivor, position_of};
use crate::passes::Pipeline;
use crate::query::lineage::{Kin, birth, users};
use crate::release::Version;
use crate::trace::to_ir::{Snapshots, target};
use crate::trace::{ChangeKind, Id, Moment, Options, Trace, View};
use fate::Fate;
use trial::Bench;

/// All copies together have about so many lines, unless that would leave fewer than the fewest.
const MOST_LINES: usize = 30_000;
const FEWEST_AND_MOST_CHANGES: (usize, usize) = (3, 64);
const MOST_BLOCKERS: usize = 3;
const EARLIER_FORMS: usize = 2;
const FULL_PIPELINE: &str = "default<O3>";

pub struct Blocker {
    pub change: Change,
    /// The module that the change was made in.
    pub moment: Moment,
    pub fold: Fold,
}

#[derive(Default)]
pub struct Findings {
    /// Each is enough alone. The most telling comes first.
    pub blockers: Vec<Blocker>,
    pub tried: usize,
    /// The changes that were too many for so large a function, or that LLVM refused.
    pub untried: usize,
    /// A second run deletes or rebuilds it for other reasons, so no change can be judged.
    pub has_no_control: bool,
    pub llvm: Option<Version>,
}

pub struct Lab<'a> {
    /// Those of the recording.
    pub options: &'a Options,
    pub stop: &'a dyn Fn() -> bool,
}

/// Calls `work` with the instruction `id` as it stands in `view`. `None` if it is not there.
pub fn with_survivor<T>(view: View, id: Id, work: impl FnOnce(Survivor) -> T) -> Option<T> {
    let snapshots = Snapshots::default();
    let module = snapshots.module(view, &[view.trace.function_of(id)?]);
    let side = Side { module: &module, function: &module.functions[0] };
    let (position, data_layout) = (side.function.position_of(id.0)?, &target(view, "datalayout"));
    Some(work(Survivor { side, position, data_layout }))
}

impl Lab<'_> {
    /// `survivor` is of the module in `view`.
    pub fn blockers(&self, view: View, survivor: Survivor, kin: &mut Kin) -> Result<Findings> {
        let mut findings = Findings::default();
        let control = self.compare(view, survivor, changes::all(view, survivor), &mut findings)?;
        findings.has_no_control = matches!(control, Fate::Vanished);
        if let Fate::Folded(fold) = control {
            let change = Change::of_pipeline(Obstacle::Order, &self.options.pipeline);
            findings.blockers.insert(0, Blocker { change, moment: view.moment, fold });
        }
        // LLVM may have folded away the very instruction that lacked a flag, or turned a check of
        // a range into one of equality, which no fact about the range decides.
        for (moment, form) in earlier_forms(view.trace, Id(survivor.line().key), kin) {
            let earlier = view.trace.at(moment);
            let try_again = |survivor: Survivor| {
                let mut changes = changes::flags(earlier, survivor);
                changes.retain(|it| it.on.is_some_and(|id| view.parent(id).is_none()));
                changes.extend(facts::about_bounds(survivor));
                if findings.blockers.is_empty() && !changes.is_empty() {
                    _ = self.compare(earlier, survivor, changes, &mut findings);
                }
            };
            with_survivor(earlier, form, try_again);
        }
        if findings.blockers.is_empty() && self.options.pipeline.as_str() != FULL_PIPELINE {
            let pipeline = Pipeline::from(FULL_PIPELINE);
            let change = Change::of_pipeline(Obstacle::Pipeline, &pipeline);
            let mut bench =
                Bench::new(survivor, &Options { pipeline, ..self.options.clone() }, self.stop);
            if let Ok(Fate::Folded(fold)) = bench.control()
                && fold.effect.is_removal()
            {
                findings.blockers.push(Blocker { change, moment: view.moment, fold });
            }
        }
        findings.blockers.truncate(MOST_BLOCKERS);
        Ok(findings)
    }

    /// Adds the changes that do better than the control, whose fate it returns.
    fn compare(
        &self,
        view: View,
        survivor: Survivor,
        mut changes: Vec<Change>,
        findings: &mut Findings,
    ) -> Result<Fate> {
        let lines =
            survivor.side.function.instructions().filter(|it| it.1.debug_record().is_none());
        let (fewest, most) = FEWEST_AND_MOST_CHANGES;
        let (wanted, room) = (changes.len(), (MOST_LINES / lines.count()).clamp(fewest, most));
        changes.truncate(room);
        let mut bench = Bench::new(survivor, self.options, self.stop);
        let patches: Vec<&Patch> = changes.iter().map(|change| &change.patch).collect();
        let (control, fates) = bench.with_control(&patches)?;
        let tried = fates.iter().flatten().count();
        (findings.tried, findings.untried) =
            (findings.tried + tried, findings.untried + wanted - tried);
        findings.llvm = bench.llvm;
        let mut found: Vec<Blocker> = Vec::new();
        for (change, fate) in changes.into_iter().zip(fates) {
            let Some(Fate::Folded(fold)) = fate.filter(|fate| fate.beats(&control)) else {
                continue;
            };
            let is_covered = |known: &Blocker| change.adds_nothing_to(&known.change);
            if !found.iter().any(is_covered) && self.is_fair(survivor, &change, &fold) {
                found.push(Blocker { change, moment: view.moment, fold });
            }
        }
        // A flag that only makes it simpler is a poor answer beside one that needs no promise.
        if found.iter().any(|it| it.change.obstacle == Obstacle::SecondUse) {
            found.retain(|it| it.change.obstacle != Obstacle::Flag || it.fold.effect.is_removal());
        }
        found.sort_by_key(|it| (std::cmp::Reverse(it.fold.effect.rank()), it.change.obstacle));
        findings.blockers.extend(found);
        Ok(control)
    }

    /// A promise can also remove a check by making it always fail, or by ruling out every input.
    fn is_fair(&self, survivor: Survivor, change: &Change, fold: &Fold) -> bool {
        let always_fails = |constant: &str| {
            survivor.passing_value().is_some_and(|passing| constant == (!passing).to_string())
        };
        let is_fitting = match &fold.effect {
            Effect::Constant(constant) => !always_fails(constant),
            Effect::Simpler { .. } => change.may_only_simplify,
            Effect::Hoisted => !matches!(change.obstacle, Obstacle::SecondUse | Obstacle::Fact),
            Effect::Reused(_) => true,
        };
        let is_reached = |patch: &Patch| survivor.is_reached(patch, self.stop);
        is_fitting
            && (!matches!(change.obstacle, Obstacle::Flag | Obstacle::Fact)
                || is_reached(&change.patch)
                || !is_reached(&Patch::default()))
    }

    /// What the pipeline does to the survivor in the pair's `@src`, if it removes it there.
    pub fn fold_in_pair(&self, redundancy: &Redundancy, data_layout: &str) -> Result<Option<Fold>> {
        let module = Module::parse(&*redundancy.pair);
        let name = unquote(&redundancy.name);
        let function = module.function("src");
        let Some((function, position)) =
            function.and_then(|it| Some((it, position_of(it, &name)?)))
        else {
            return Ok(None);
        };
        let survivor = Survivor { side: Side { module: &module, function }, position, data_layout };
        Ok(match Bench::new(survivor, self.options, self.stop).control()? {
            Fate::Folded(fold) if fold.effect.is_removal() => Some(fold),
            _ => None,
        })
    }
}

/// The compare as it was before the last pass runs that rewrote it, the latest first.
fn earlier_forms(trace: &Trace, id: Id, kin: &mut Kin) -> Vec<(Moment, Id)> {
    kin.catch_up(trace);
    let run_of = |change| Some(trace.runs()[trace.rewrites()[trace.step_of(change)?].run].before);
    let (mut forms, mut next) = (Vec::new(), Some(id));
    while let Some(id) = next.filter(|_| forms.len() < 8 * EARLIER_FORMS) {
        let edits = trace.history(id).filter(|&at| {
            trace.changes()[at].kind == ChangeKind::Modify && !trace.changes()[at].noise
        });
        forms.extend(edits.filter_map(run_of).map(|moment| (moment, id)));
        let is_own = |it: &Id| trace.function_of(*it) == trace.function_of(id);
        let born = birth(trace, id).and_then(run_of);
        next = born.and_then(|_| {
            kin.parents(trace, id).into_iter().find(is_own).or_else(|| ousted(trace, id))
        });
        forms.extend(born.zip(next));
    }
    let is_compare = |view: View, id| {
        view.parent(id).is_some() && matches!(view.opcode(id), Opcode::ICmp | Opcode::FCmp)
    };
    forms.retain(|&(moment, id)| is_compare(trace.at(moment), id));
    forms.dedup();
    forms.truncate(EARLIER_FORMS);
    forms
}

/// What a branch tested before the step that made `id` its condition.
fn ousted(trace: &Trace, id: Id) -> Option<Id> {
    let run = &trace.runs()[trace.rewrites()[trace.step_of(birth(trace, id)?)?].run];
    let (before, after) = (trace.at(run.before), trace.at(run.after));
    let branch = users(after, id)
        .find(|&it| after.opcode(it) == Opcode::Br && before.parent(it).is_some())?;
    before.content(branch).operands.first().copied()
}
