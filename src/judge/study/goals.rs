//! Ties the steps of a pass run to lines of the function at its two ends.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Coverage, Open};
use crate::ir::{Function, Opcode, Position};
use crate::judge::refine::Side;
use crate::judge::search::{AFTER, BEFORE, Search, Witness};
use crate::judge::step::Hint;
use crate::trace::{Id, Kind, Step, Trace, View};

/// The goals that stand for one changed line: it may be in either version, or in both.
pub type Line = Vec<usize>;

pub fn functions_of(trace: &Trace, step: Step) -> impl Iterator<Item = Id> {
    let mut seen = FxHashSet::default();
    let changes = trace.changes_of(&trace.rewrites()[step]).iter();
    changes.filter_map(|change| trace.function_of(change.entity)).filter(move |&id| seen.insert(id))
}

/// The changed lines of each step. With no steps, the search only aims at the function's start.
pub fn aim(
    search: &mut Search,
    trace: &Trace,
    function: Id,
    sides: [Side; 2],
    open: &[Open],
) -> Vec<Vec<Line>> {
    let changed = |step: Step| {
        let ids = trace.changes_of(&trace.rewrites()[step]).iter().map(|change| change.entity);
        ids.filter(|&id| {
            trace.function_of(id) == Some(function) && trace.kind(id) == Kind::Instruction
        })
    };
    let positions = sides.map(|side| {
        let lines = side.function.instructions().filter(|(_, line)| line.opcode != Opcode::Alloca);
        lines.map(|(position, line)| (Id(line.key), position)).collect::<FxHashMap<_, _>>()
    });
    let mut known = FxHashMap::default();
    let mut goal = |version: usize, position: Position| {
        *known.entry((version, position)).or_insert_with(|| search.aim_at(version, position))
    };
    let start = |version: usize| {
        let entry = &sides[version].function.blocks()[0].instructions;
        Position {
            block: 0,
            index: entry.iter().position(|it| it.debug_record().is_none()).unwrap_or(0),
        }
    };
    if open.is_empty() {
        goal(BEFORE, start(BEFORE));
    }
    let lines_of = |open: &Open| {
        let mut line = |id: Id| -> Line {
            let versions = [BEFORE, AFTER].into_iter();
            versions.filter_map(|version| goal(version, *positions[version].get(&id)?)).collect()
        };
        let mut seen = FxHashSet::default();
        let own = changed(open.step).filter(|&id| seen.insert(id));
        let mut lines: Vec<Line> = own.map(&mut line).filter(|goals| !goals.is_empty()).collect();
        if lines.is_empty() {
            // What lives only within the pass run is reached when a lasting neighbour of it is.
            let view = trace.at(trace.rewrites()[open.step].before);
            let block =
                changed(open.step).find_map(|id| view.parent(id).filter(|_| !is_alloca(view, id)));
            let neighbours = block
                .into_iter()
                .flat_map(|block| view.children(block).collect::<Vec<_>>().into_iter().rev());
            lines.extend(neighbours.map(&mut line).find(|goals| !goals.is_empty()));
        }
        let view = trace.at(trace.rewrites()[open.step].before);
        if lines.is_empty() && changed(open.step).all(|id| is_alloca(view, id)) {
            // An attribute or an alloca concerns every run.
            lines.push([BEFORE, AFTER].into_iter().filter_map(|it| goal(it, start(it))).collect());
        }
        lines
    };
    open.iter().map(lines_of).collect()
}

fn is_alloca(view: View, id: Id) -> bool {
    view.template(id).starts_with("alloca")
}

pub fn credit(coverage: &mut Coverage, search: &Search, lines: &[Line]) {
    let goals = |line: &'_ Line| line.iter().map(|&goal| &search.goals[goal]).collect::<Vec<_>>();
    let inputs = |line: &Line| goals(line).iter().map(|goal| goal.inputs).max().unwrap_or(0);
    coverage.lines += lines.len();
    coverage.reached += lines.iter().filter(|line| inputs(line) > 0).count();
    coverage.inputs = lines.iter().map(inputs).fold(coverage.inputs, usize::max);
    let own = lines.iter().flat_map(goals).find_map(|goal| goal.obstacle.clone());
    let general = search.obstacle.clone().filter(|_| search.inputs == 0);
    coverage.obstacle = coverage.obstacle.take().or(own).or(general);
    coverage.excuse = coverage.excuse.take().or(search.excuse.clone());
}

/// `before` is the function `id` in `view`.
pub fn follow(
    search: &mut Search,
    view: View,
    before: &Function,
    id: Id,
    hint: &Hint,
) -> Option<Witness> {
    let (mut arguments, mut lines) = (Vec::new(), Vec::new());
    for &(entity, value) in hint {
        match view.arguments(id).position(|argument| argument == entity) {
            Some(index) => arguments.push((index, value.cast_unsigned())),
            None => {
                lines.extend(before.position_of(entity.0).map(|it| (it, value.cast_unsigned())))
            }
        }
    }
    lines.sort_by_key(|(position, _)| *position);
    lines.truncate(6);
    (!hint.is_empty()).then(|| search.follow(&arguments, &lines))?
}
