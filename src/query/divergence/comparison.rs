//! Two runs of nearly the same pipeline: where they part, in order of time, and how they end.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Path, parting, paths};
use crate::ir::name::matches_function;
use crate::trace::{Id, Kind, Numbered, RewriteId, RunId, Section, Step, Trace};

pub struct Comparison {
    /// The earliest comes first.
    pub forks: Vec<Fork>,
    /// Only those that differ.
    pub endings: Vec<Ending>,
    /// For each pass run of a side, the other side's run of that pass on that unit.
    pub twins: [Vec<Option<RunId>>; 2],
}

pub struct Fork {
    /// As LLVM spells it; `None` for the globals and declarations.
    pub function: Option<String>,
    pub turns: [Turn; 2],
    /// The function parted earlier, but until here only in flags and tags.
    pub is_second: bool,
    /// `2n + 1` in the first side's run `n`; even in a run that only the other side has.
    time: usize,
}

/// What one side does at a fork.
pub struct Turn {
    /// Its next step in the function; 0 if the inputs differ.
    pub step: Option<Step>,
    /// That step comes in a later pass run, or never.
    pub is_idle: bool,
    /// The pass run of the fork, if this side has it.
    pub run: Option<RunId>,
    /// Where both sides take a step, the lines that the other then lacks.
    pub lines: Vec<String>,
}

pub struct Ending {
    pub function: Option<String>,
    /// In instructions, or in globals and declarations.
    pub sizes: [usize; 2],
    /// In order, the lines that only one side has, each after that side.
    pub lines: Vec<(usize, String)>,
}

impl Comparison {
    /// The words in `ignored`, which are flags or `!tbaa`, count in the endings but part nothing.
    pub fn of(traces: [&Trace; 2], ignored: &[&str]) -> Comparison {
        let twins = [twins(traces[0], traces[1]), twins(traces[1], traces[0])];
        let mut comparison = Comparison { forks: Vec::new(), endings: Vec::new(), twins };
        for (function, mut paths) in subjects(traces) {
            let [a, b] = paths.each_ref().map(|path| path.last_state());
            if a != b {
                let (sizes, lines) = ([a.size(), b.size()], a.interleaved(&b));
                comparison.endings.push(Ending { function: function.clone(), sizes, lines });
            }
            paths.iter_mut().for_each(|path| path.ignored = ignored);
            comparison.forks.extend(comparison.fork(function, &paths));
        }
        comparison.sort();
        // Declarations come and go with the code that calls them.
        let forks = std::mem::take(&mut comparison.forks).into_iter().enumerate();
        let forks = forks.filter(|(index, fork)| *index == 0 || fork.function.is_some());
        Comparison { forks: forks.map(|(_, fork)| fork).collect(), ..comparison }
    }

    /// For each function that parts only in `words` at first, adds where it parts in more.
    pub fn add_forks_beyond(&mut self, traces: [&Trace; 2], words: &[&str]) {
        let steps = |fork: &Fork| fork.turns.each_ref().map(|turn| turn.step);
        let first: FxHashMap<_, _> = self
            .forks
            .iter()
            .map(|fork| (fork.function.clone(), (fork.time, steps(fork))))
            .collect();
        for (function, mut paths) in subjects(traces) {
            let Some(&(time, first)) = first.get(&function) else { continue };
            paths.iter_mut().for_each(|path| path.ignored = words);
            let is_later = |fork: &Fork| {
                let mut turns = fork.turns.iter().zip(first);
                fork.time > time
                    || fork.time == time
                        && turns.all(|(turn, step)| turn.is_idle || turn.step > step)
            };
            let later = self.fork(function, &paths).filter(is_later);
            self.forks.extend(later.map(|fork| Fork { is_second: true, ..fork }));
        }
        self.sort();
    }

    /// Drops the functions in which the two sides of `other` never differ.
    pub fn keep_only_subjects_of(&mut self, other: &Comparison) {
        let parted = other.forks.iter().map(|fork| &fork.function);
        let kept: FxHashSet<_> =
            parted.chain(other.endings.iter().map(|it| &it.function)).collect();
        self.forks.retain(|fork| kept.contains(&fork.function));
        self.endings.retain(|ending| kept.contains(&ending.function));
    }

    /// The first side was `section` alone, and becomes the trace that holds it.
    pub fn renumber_within(&mut self, section: Section) {
        let runs_before = section.runs().start.index();
        let joined = |run: &mut RunId| *run = RunId::at(run.index() + runs_before);
        for Turn { step, run, .. } in self.forks.iter_mut().map(|fork| &mut fork.turns[0]) {
            *step = step.map(|own| if own == Step::INPUT { own } else { section.joined_step(own) });
            run.iter_mut().for_each(joined);
        }
        self.twins[1].iter_mut().flatten().for_each(joined);
        self.twins[0].splice(0..0, vec![None; runs_before]);
        self.twins[0].resize(section.trace.runs().len(), None);
    }

    fn sort(&mut self) {
        self.forks.sort_by_key(|fork| {
            let first = fork.turns.iter().position(|turn| !turn.is_idle).unwrap_or(0);
            (fork.time, first, fork.turns[first].step)
        });
    }

    fn fork(&self, function: Option<String>, paths: &[Path; 2]) -> Option<Fork> {
        let sides = parting(paths)?.sides;
        let runs = [0, 1].map(|side| {
            let index = sides[side].step?.rewrite()?;
            Some(paths[side].trace.rewrites()[index].run)
        });
        let times = [0, 1].map(|side| match runs[side] {
            Some(run) if side == 0 => 2 * run.index() + 1,
            Some(run) if let Some(twin) = self.twins[1][run.index()] => 2 * twin.index() + 1,
            Some(run) => self.twins[1][..run.index()]
                .iter()
                .flatten()
                .last()
                .map_or(0, |at| 2 * at.index() + 2),
            None if sides[side].step.is_some() => 0,
            None => usize::MAX,
        });
        let time = times[0].min(times[1]);
        let turns = [0, 1].map(|side| {
            let (is_idle, other) = (times[side] > time, 1 - side);
            let twin = runs[other].and_then(|run| self.twins[other][run.index()]);
            let lines = if times[0] == times[1] { sides[side].lines.clone() } else { Vec::new() };
            let run = if is_idle { twin } else { runs[side] };
            Turn { step: sides[side].step, is_idle, run, lines }
        });
        Some(Fork { function, turns, is_second: false, time })
    }
}

/// The functions whose steps were kept and, if that is all of them, the globals.
fn subjects(traces: [&Trace; 2]) -> Vec<(Option<String>, [Path<'_>; 2])> {
    let kept = &traces[0].header().functions;
    let is_kept = |name| kept.is_empty() || kept.iter().any(|it| matches_function(it, name));
    let functions = paths(traces).into_iter().filter(|(subject, _)| is_kept(subject.name));
    let globals = kept.is_empty().then(|| (None, traces.map(path_of_globals)));
    functions
        .map(|(subject, paths)| (Some(subject.name.to_owned()), paths))
        .chain(globals)
        .collect()
}

fn path_of_globals(trace: &Trace) -> Path<'_> {
    let is_global = |id: Id| match trace.kind(id) {
        Kind::Function => trace.slots(id).next().is_none(),
        kind => kind == Kind::Global,
    };
    let touches = |&index: &RewriteId| {
        trace.changes_of(&trace.rewrites()[index]).iter().any(|change| is_global(change.entity))
    };
    let rewrites = trace.rewrites().ids().filter(touches).collect();
    Path { is_of_globals: true, rewrites, ..Path::empty(trace) }
}

/// The nth run of a pass on a unit is taken to be the other trace's nth.
fn twins(ours: &Trace, theirs: &Trace) -> Vec<Option<RunId>> {
    let mut waiting: FxHashMap<_, Vec<RunId>> = FxHashMap::default();
    for (index, run) in theirs.runs().with_ids().rev() {
        waiting.entry((theirs.text(run.pass), theirs.text(run.unit))).or_default().push(index);
    }
    let runs = ours.runs().iter();
    runs.map(|run| waiting.get_mut(&(ours.text(run.pass), ours.text(run.unit)))?.pop()).collect()
}
