//! Runs functions as they were before and after one pass run, and finds the step behind a difference.

mod blame;
mod goals;

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

pub use goals::functions_of;

use super::liberty::{Liberty, calls_itself, is_local, may_be_dropped};
use super::refine::{Answer, Method, Prover, Side};
use super::search::{BEFORE, Bodies, Effort, Search, Witness};
use super::step::Hint;
use super::{Counterexample, States};
use crate::ir::{Function, Opcode};
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Moment, Run, RunId, Step, Trace};

/// The instructions to run for a whole trace, which its steps share, and the bounds for one step.
const WORK: u64 = 30_000_000;
const WORK_FOR_A_STEP: (u64, u64) = (800, 60_000);
/// A trace with no more steps can afford the solver on whole functions, and runs from every caller.
pub const SMALL_TRACE: usize = 3000;
const SMALL_FUNCTION: usize = 120;
const WHOLE_RUN_LIMIT: Duration = Duration::from_millis(500);
const MOST_CALLERS: usize = 16;
/// The search of one function ends after so many counterexamples.
const MOST_WITNESSES: usize = 6;

/// A step that was not proved.
pub struct Open<'a> {
    pub step: Step,
    pub hints: &'a [Hint],
}

/// What the runs showed of one step.
#[derive(Default)]
pub struct Coverage {
    pub lines: usize,
    pub reached: usize,
    /// For the line that most inputs reached.
    pub inputs: usize,
    pub obstacle: Option<String>,
    pub excuse: Option<String>,
    pub proof: Option<Method>,
}

pub struct Study<'a> {
    trace: &'a Trace,
    run: &'a Run,
    snapshots: &'a Snapshots,
    prover: Option<&'a mut Prover>,
    stop: &'a dyn Fn() -> bool,
    liberty: Option<Liberty>,
    has_tried_callers: bool,
    pub wrong: FxHashMap<Step, Arc<Counterexample>>,
    pub coverage: FxHashMap<Step, Coverage>,
}

/// Which calls run their callee's body.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    None,
    Involved,
    All,
}

/// What the searches of one function share.
#[derive(Clone, Copy)]
struct Setting<'a> {
    trace: &'a Trace,
    snapshots: &'a Snapshots,
    liberty: &'a Liberty,
    depth: Depth,
    /// One that the pass changed, in a function that was run.
    variable: &'a RefCell<Option<String>>,
}

impl<'a> Study<'a> {
    pub fn new(
        trace: &'a Trace,
        run: RunId,
        snapshots: &'a Snapshots,
        prover: Option<&'a mut Prover>,
        stop: &'a dyn Fn() -> bool,
    ) -> Self {
        let (run, wrong, coverage) = (&trace.runs()[run], Default::default(), Default::default());
        Study {
            trace,
            run,
            snapshots,
            prover,
            stop,
            liberty: None,
            has_tried_callers: false,
            wrong,
            coverage,
        }
    }

    pub fn function(&mut self, function: Id, open: &[Open]) {
        let liberty = self.liberty.take().unwrap_or_else(|| Liberty::of(self.trace, self.run));
        let refusal = liberty.exemption.or_else(|| self.unfit(function, &liberty));
        if let Some(refusal) = refusal {
            for open in open {
                self.coverage
                    .entry(open.step)
                    .or_default()
                    .obstacle
                    .get_or_insert(refusal.to_owned());
            }
            if liberty.exemption.is_none() && liberty.sees_callers {
                self.callers(&liberty);
            }
        } else {
            let depth = if liberty.sees_callees { Depth::Involved } else { Depth::None };
            if !self.search(function, open, &liberty, depth) {
                self.search(function, open, &liberty, Depth::All);
            }
        }
        self.liberty = Some(liberty);
    }

    /// Why the function cannot be compared with itself.
    fn unfit(&self, function: Id, liberty: &Liberty) -> Option<&'static str> {
        let is_last = self.trace.runs().last().is_some_and(|last| std::ptr::eq(last, self.run));
        let section = self.trace.at(self.run.before).section();
        if is_last && !section.is_finished() {
            return Some("its pass run did not end in a valid module");
        }
        let views = [self.run.before, self.run.after].map(|moment| self.trace.at(moment));
        if views
            .iter()
            .any(|view| view.parent(function).is_none() || view.children(function).next().is_none())
        {
            return Some("the function has no body at one end of the pass run");
        }
        let [before, after] = views.map(|view| self.snapshots.function(view, function));
        // The inliner guts a function that has no calls left, to delete it later.
        let is_gutted = after.instructions().all(|(_, line)| line.opcode == Opcode::Unreachable);
        if liberty.sees_callees && is_gutted && may_be_dropped(&before) {
            return Some("the function has no calls left");
        }
        if liberty.sees_callers && (is_local(&before) || is_local(&after)) {
            return Some("this pass may fit a local function to its callers");
        }
        let is_alike = before.header.function_type() == after.header.function_type();
        (!is_alike).then_some("the function's type changes")
    }

    /// A local function still has to be right for the functions that can be called from outside.
    fn callers(&mut self, liberty: &Liberty) {
        if std::mem::replace(&mut self.has_tried_callers, true) || !self.is_small() {
            return;
        }
        let functions = self.trace.at(self.run.after).children(Id::FUNCTIONS);
        let fit = functions.filter(|&id| self.unfit(id, liberty).is_none());
        for function in fit.take(MOST_CALLERS).collect::<Vec<_>>() {
            self.search(function, &[], liberty, Depth::All);
        }
    }

    fn is_small(&self) -> bool {
        self.trace.rewrites().len() <= SMALL_TRACE
    }

    fn effort(&self, steps: usize) -> Effort {
        let (least, most) = WORK_FOR_A_STEP;
        let share = (WORK / self.trace.rewrites().len() as u64).clamp(least, most);
        let work = share * (2 + steps.min(200) as u64);
        match self.is_small() {
            true => Effort { work, fuel: 5000, inputs: 200, misses: 30 },
            false => Effort { work, fuel: 1000, inputs: (share / 400) as usize + 2, misses: 4 },
        }
    }

    /// Returns false if a difference needs the bodies of more callees.
    fn search(&mut self, function: Id, open: &[Open], liberty: &Liberty, depth: Depth) -> bool {
        let (trace, snapshots, variable) = (self.trace, self.snapshots, &RefCell::default());
        let setting = Setting { trace, snapshots, liberty, depth, variable };
        let moments = [self.run.before, self.run.after];
        let modules = moments.map(|moment| snapshots.module(trace.at(moment), &[function]));
        let sides =
            modules.each_ref().map(|module| Side { module, function: &module.functions[0] });
        sides.iter().for_each(|side| setting.note_variables(side.function));
        let effort = self.effort(open.len());
        let bodies = setting.bodies(moments[0]).zip(setting.bodies(moments[1])).map(Into::into);
        let mut search = Search::new(sides, bodies, effort.fuel);
        let lines = goals::aim(&mut search, trace, function, sides, open);
        let (mut proof, mut suggested) = (None, Vec::new());
        match self.ask_about_whole_run(sides, depth) {
            Some(Answer::Proved(method)) => proof = Some(method),
            Some(Answer::Refutable(candidate)) => {
                suggested.extend(search.try_input(candidate.world()))
            }
            _ => {}
        }
        for hint in
            open.iter().flat_map(|open| open.hints).take(if self.is_small() { 32 } else { 4 })
        {
            suggested.extend(goals::follow(
                &mut search,
                trace.at(moments[0]),
                sides[BEFORE].function,
                function,
                hint,
            ));
        }
        let effort = Effort { work: effort.work / if proof.is_some() { 8 } else { 1 }, ..effort };
        for _ in 0..MOST_WITNESSES {
            let Some(witness) = suggested.pop().or_else(|| search.explore(effort, self.stop))
            else {
                break;
            };
            // Any pass knows the body of the function itself, and may turn its calls into a loop.
            if depth == Depth::Involved
                || depth == Depth::None && calls_itself(sides[BEFORE].function)
            {
                return false;
            }
            if let Some(name) = variable.borrow().as_ref() {
                search.excuse = Some(format!(
                    "the pass changes `@{name}`, so the versions cannot share one memory"
                ));
                break;
            }
            self.convict(&mut search, witness, function, setting, sides);
        }
        for (open, lines) in open.iter().zip(lines) {
            let coverage = self.coverage.entry(open.step).or_default();
            goals::credit(coverage, &search, &lines);
            coverage.proof = proof.filter(|_| self.wrong.is_empty());
        }
        true
    }

    fn ask_about_whole_run(&mut self, sides: [Side; 2], depth: Depth) -> Option<Answer> {
        let is_small = |side: &Side| side.function.instructions().count() <= SMALL_FUNCTION;
        let is_affordable = depth == Depth::None && self.is_small() && sides.iter().all(is_small);
        let prover = self.prover.as_mut().filter(|_| is_affordable)?;
        prover.set_time_limit(WHOLE_RUN_LIMIT);
        Some(prover.functions(sides[0], sides[1]))
    }

    fn convict(
        &mut self,
        search: &mut Search,
        witness: Witness,
        function: Id,
        setting: Setting,
        sides: [Side; 2],
    ) {
        let (trace, witness) = (self.trace, search.simplified(witness));
        let (first, last) = (self.run.rewrites.start.step(), self.run.rewrites.end.step_before());
        let step = blame::first_of_last_bad(first, last, |step| {
            let moment = trace.rewrites()[step].after;
            let module = self.snapshots.module(trace.at(moment), &[function]);
            search.agrees(
                &witness,
                Side { module: &module, function: &module.functions[0] },
                setting.bodies(moment),
            )
        });
        let states = Some(States { function, after: last });
        let found = || Arc::new(Counterexample { states, ..search.describe(&witness, sides) });
        self.wrong.entry(step).or_insert_with(found);
    }
}

impl<'a> Setting<'a> {
    fn bodies(self, moment: Moment) -> Option<Bodies<'a>> {
        let view = self.trace.at(moment);
        let find = move |name: &str| {
            if self.depth == Depth::Involved && !self.liberty.involved.contains(name) {
                return None;
            }
            let id = self.snapshots.function_named(view, name)?;
            let body = Some(self.snapshots.function(view, id)).filter(|it| !it.blocks().is_empty());
            body.inspect(|body| self.note_variables(body))
        };
        (self.depth != Depth::None).then(|| Box::new(find) as Bodies)
    }

    fn note_variables(self, function: &Function) {
        if let Some(name) = self.liberty.changed_variable(function) {
            self.variable.replace(Some(name.to_owned()));
        }
    }
}
