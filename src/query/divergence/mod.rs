//! Finds where two traces first take a function different ways.

pub mod assembly;
mod comparison;
mod state;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::RangeFrom;

use rustc_hash::{FxHashMap, FxHashSet};

pub use comparison::{Comparison, Ending, Fork};

use crate::trace::{Id, Moment, RewriteId, Section, Step, TextId, Trace};
use state::State;

/// How many steps of one trace may match a single step of the other.
const LOOKAHEAD: usize = 8;
/// Two runs with more steps than this are searched by halving.
const LONG_RUN: usize = 256;

/// One function's way through one trace. A position on it counts the steps taken.
pub struct Path<'a> {
    trace: &'a Trace,
    /// More than one where a pass replaced the function by another of the same name.
    functions: Vec<Id>,
    /// What selection makes of it, if both traces have that.
    machine: Option<Id>,
    machine_shapes: RefCell<FxHashMap<TextId, u64>>,
    /// Those that touch it.
    rewrites: Vec<RewriteId>,
    /// It is the way of the globals and declarations, and of no function.
    is_of_globals: bool,
    /// Flags, or `!tbaa`, that make no difference between states.
    ignored: &'a [&'a str],
}

pub struct Parting {
    pub sides: [Side; 2],
    pub ends_equal: bool,
}

pub struct Side {
    /// The step that leaves the common way: 0 if the inputs differ, `None` if there are no more.
    pub step: Option<Step>,
    /// After that step, the lines that the other side lacks.
    pub lines: Vec<String>,
}

/// A function that two traces are compared in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subject<'a> {
    /// As LLVM spells it, in its first stage.
    pub name: &'a str,
    /// Where a build has several of that name: its source file or crate, and its rank there.
    pub home: Option<(&'a str, usize)>,
}

/// The two paths of each function that either trace ever defines.
pub fn paths(traces: [&Trace; 2]) -> BTreeMap<Subject<'_>, [Path<'_>; 2]> {
    let sides = traces.map(paths_by_name);
    let has_namesakes = sides.iter().flatten().filter(|(_, paths)| paths.len() > 1);
    let has_namesakes: FxHashSet<&str> = has_namesakes.map(|(&name, _)| name).collect();
    let mut pairs = BTreeMap::new();
    for (side, by_name) in sides.into_iter().enumerate() {
        for (name, paths) in by_name {
            let mut ranks: FxHashMap<&str, RangeFrom<usize>> = FxHashMap::default();
            for (index, path) in paths {
                let run = Section { trace: path.trace, index }.header().compiler.as_ref();
                let owner = run.map_or("", |run| &run.owner);
                let rank = ranks.entry(owner).or_insert(0..).next().unwrap_or_default();
                let home = has_namesakes.contains(name).then_some((owner, rank));
                let empty = || traces.map(Path::empty);
                pairs.entry(Subject { name, home }).or_insert_with(empty)[side] = path;
            }
        }
    }
    // A trace may be older than the recording of machine code, or end before it.
    for paths in pairs.values_mut().filter(|paths| paths.iter().any(|it| it.machine.is_none())) {
        for Path { trace, machine, rewrites, .. } in paths {
            *machine = None;
            rewrites.retain(|&id| !trace.is_machine_step(&trace.rewrites()[id]));
        }
    }
    pairs
}

/// By name, and then by the section that each function begins in.
fn paths_by_name(trace: &Trace) -> FxHashMap<&str, BTreeMap<usize, Path<'_>>> {
    let mut touches: FxHashMap<Id, Vec<RewriteId>> = FxHashMap::default();
    for (index, rewrite) in trace.rewrites().with_ids() {
        let changes = trace.changes_of(rewrite).iter();
        for function in changes.filter_map(|change| trace.function_of(change.entity)) {
            let list = touches.entry(function).or_default();
            if list.last() != Some(&index) {
                list.push(index);
            }
        }
    }
    // In a build, the module that owns a function has its history.
    let is_borrowed = |id: Id| {
        trace.is_joined()
            && trace.at(trace.section_of(id).start()).linkage(id) == "available_externally"
    };
    let mut paths: FxHashMap<&str, BTreeMap<usize, Path>> = FxHashMap::default();
    let functions = trace.slots(Id::FUNCTIONS).map(|slot| slot.entity);
    for function in functions.filter(|&id| trace.slots(id).next().is_some() && !is_borrowed(id)) {
        let (section, name) = trace.identity(function);
        let path = paths.entry(name).or_default().entry(section);
        let path = path.or_insert_with(|| Path::empty(trace));
        path.functions.push(function);
        path.rewrites.extend(touches.remove(&function).unwrap_or_default());
        if let Some(machine) = trace.machine_function(function) {
            path.machine = Some(machine);
            path.rewrites.extend(touches.remove(&machine).unwrap_or_default());
        }
        path.rewrites.sort_unstable();
        path.rewrites.dedup();
    }
    paths
}

/// For each section, the variables and aliases that it ends with and the other does not.
/// Declarations are left out: they come and go with the code that calls them.
pub fn differing_globals(sections: [Section; 2]) -> [Vec<String>; 2] {
    let [a, b] = sections.map(|it| State::of_globals(it.trace.at(it.end()), &[]));
    a.differences(&b).map(|lines| lines.into_iter().filter(|it| it.starts_with('@')).collect())
}

/// `None` if the two go through the same states.
pub fn parting([a, b]: &[Path; 2]) -> Option<Parting> {
    let (steps, states) = if a.state(0) != b.state(0) {
        ([Some(Step::INPUT); 2], [a.state(0), b.state(0)])
    } else if let Some([i, j]) = last_meeting(a, b) {
        let step = |path: &Path, at: usize| path.rewrites.get(at).map(|id| id.step());
        ([step(a, i), step(b, j)], [a.state(i + 1), b.state(j + 1)])
    } else if (a.trace.is_joined() || b.trace.is_joined()) && a.last_state() != b.last_state() {
        // Between two stages, the linker edits a function in no step.
        ([None; 2], [a.last_state(), b.last_state()])
    } else {
        return None;
    };
    let [ours, theirs] = states[0].differences(&states[1]);
    Some(Parting {
        sides: [Side { step: steps[0], lines: ours }, Side { step: steps[1], lines: theirs }],
        ends_equal: a.last_state() == b.last_state()
            && a.last_machine_state() == b.last_machine_state(),
    })
}

/// The positions of the last common state. Within a pass run the order and grouping of rewrites
/// do not count, so long as the run ends in a state that the other side reaches too.
fn last_meeting(a: &Path, b: &Path) -> Option<[usize; 2]> {
    let (mut i, mut j) = (0, 0);
    let mut common = a.state(0);
    while i < a.rewrites.len() || j < b.rewrites.len() {
        let (end_a, end_b) = (a.end_of_run(i), b.end_of_run(j));
        let (after_a, after_b) = (a.state(end_a), b.state(end_b));
        if after_a == after_b {
            (i, j, common) = (end_a, end_b, after_a);
        } else if end_a > i && after_a == common {
            i = end_a;
        } else if end_b > j && after_b == common {
            j = end_b;
        } else {
            [i, j] = meet_within(a, b, [i, j], [end_a, end_b]);
            let has_ended_a_run = |path: &Path, at: usize, end: usize, before: &State| {
                at == end && path.state(at) != *before
            };
            if !has_ended_a_run(a, i, end_a, &common) && !has_ended_a_run(b, j, end_b, &common) {
                return Some([i, j]);
            }
            common = a.state(i);
        }
    }
    None
}

/// Goes on from a common state, step by step, while the two keep meeting before `ends`.
fn meet_within(a: &Path, b: &Path, [mut i, mut j]: [usize; 2], ends: [usize; 2]) -> [usize; 2] {
    let mut span = (ends[0] - i).min(ends[1] - j);
    while span > LONG_RUN {
        span /= 2;
        if a.state(i + span) == b.state(j + span) {
            (i, j) = (i + span, j + span);
        }
    }
    loop {
        if i < ends[0] && j < ends[1] && a.state(i + 1) == b.state(j + 1) {
            (i, j) = (i + 1, j + 1);
            continue;
        }
        let (ours, theirs) = (a.ahead(i, ends[0]), b.ahead(j, ends[1]));
        let pairs = (0..ours.len()).flat_map(|x| (0..theirs.len()).map(move |y| (x, y)));
        match pairs.skip(1).filter(|&(x, y)| ours[x] == theirs[y]).min_by_key(|(x, y)| x + y) {
            Some((x, y)) => (i, j) = (i + x, j + y),
            None => return [i, j],
        }
    }
}

impl<'a> Path<'a> {
    fn empty(trace: &'a Trace) -> Self {
        let (functions, rewrites) = (Vec::new(), Vec::new());
        let (machine, machine_shapes) = Default::default();
        Path {
            trace,
            functions,
            machine,
            machine_shapes,
            rewrites,
            is_of_globals: false,
            ignored: &[],
        }
    }

    fn state(&self, position: usize) -> State<'a> {
        let last = self.rewrites[..position.min(self.rewrites.len())].last();
        let start = || self.section_of(self.functions.iter().min()).start();
        let moment = last.map_or_else(start, |&index| self.trace.rewrites()[index].after);
        self.machine_code_at(moment).unwrap_or_else(|| self.at(moment))
    }

    fn machine_code_at(&self, moment: Moment) -> Option<State<'a>> {
        let view = self.trace.at(moment);
        let function = self.machine.filter(|&id| view.parent(id).is_some())?;
        Some(State::of_machine_code(
            view,
            function,
            self.ignored,
            &mut self.machine_shapes.borrow_mut(),
        ))
    }

    fn last_machine_state(&self) -> Option<State<'a>> {
        self.machine_code_at(self.section_of(self.machine.as_ref()).end())
    }

    /// That of the IR.
    fn last_state(&self) -> State<'a> {
        self.at(self.section_of(self.functions.iter().max()).end())
    }

    fn section_of(&self, function: Option<&Id>) -> Section<'a> {
        function.map_or(self.trace.last_section(), |&id| self.trace.section_of(id))
    }

    fn ahead(&self, position: usize, end: usize) -> Vec<State<'a>> {
        (position..=end.min(position + LOOKAHEAD)).map(|at| self.state(at)).collect()
    }

    fn at(&self, moment: Moment) -> State<'a> {
        let view = self.trace.at(moment);
        if self.is_of_globals {
            return State::of_globals(view, self.ignored);
        }
        let present = self.functions.iter().copied().filter(|&id| view.parent(id).is_some());
        let function = present.max_by_key(|&id| (view.children(id).next().is_some(), id));
        State::new(view, function, self.ignored)
    }

    /// The position after the pass run of the next step.
    fn end_of_run(&self, position: usize) -> usize {
        let run = |index: RewriteId| self.trace.rewrites()[index].run;
        let rest = &self.rewrites[position..];
        position + rest.partition_point(|&index| run(index) == run(rest[0]))
    }
}
