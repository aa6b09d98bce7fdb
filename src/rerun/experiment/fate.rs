//! Reads in the trace of an experiment what became of the survivor.

use crate::ir::Opcode;
use crate::judge::survivor::{loops_around, sources};
use crate::query::caption::{Flags, name, nested};
use crate::query::lineage::{Kin, Origin, birth, death, last_change, users};
use crate::trace::to_ir::Snapshots;
use crate::trace::{ChangeId, ChangeKind, Id, Kind, Step, Trace, View};

const MOST_HEIRS: usize = 64;
const LARGEST_SIZE: usize = 64;

pub enum Fate {
    Stays,
    Folded(Fold),
    /// It went with dead code, became poison, or was rebuilt with its loop. That shows nothing.
    Vanished,
}

pub struct Fold {
    pub effect: Effect,
    pub pass: String,
    pub author: Option<String>,
}

pub enum Effect {
    Constant(String),
    /// Another value takes its place.
    Reused(String),
    Hoisted,
    /// `size` counts the instructions that compute it.
    Simpler {
        expression: String,
        size: usize,
    },
}

impl Effect {
    pub fn rank(&self) -> u8 {
        match self {
            Effect::Constant(_) | Effect::Reused(_) => 3,
            Effect::Hoisted => 2,
            Effect::Simpler { .. } => 1,
        }
    }

    /// From the function, or from a loop.
    pub fn is_removal(&self) -> bool {
        !matches!(self, Effect::Simpler { .. })
    }
}

impl Fate {
    pub fn beats(&self, control: &Fate) -> bool {
        match (self, control) {
            (Fate::Folded(_), Fate::Stays) => true,
            (Fate::Folded(own), Fate::Folded(other)) => match (&own.effect, &other.effect) {
                (Effect::Simpler { size, .. }, Effect::Simpler { size: other, .. }) => size < other,
                (own, other) => own.rank() > other.rank(),
            },
            _ => false,
        }
    }

    /// `subject` is of the input. `rename` gives the names that the user knows.
    pub fn of(trace: &Trace, kin: &mut Kin, subject: Id, rename: &dyn Fn(&str) -> String) -> Fate {
        kin.catch_up(trace);
        let (start, end) = (trace.at(trace.start()), trace.at(trace.end()));
        let is_new = |id| birth(trace, id).is_some_and(|it| Origin::of(trace, it) != Origin::Input);
        // The user has not seen the new instructions, so they are written out.
        let spelled = |view: View, id: Id| {
            let lines = trace.function_of(id).into_iter().flat_map(|it| view.lines(it));
            let new: Vec<Id> = lines.filter(|&it| is_new(it)).collect();
            rename(&nested(view, id, &new, Flags::Hidden))
        };
        let folded = |effect, change: ChangeId| {
            let rewrite = trace.step_of(change).map(|step| &trace.rewrites()[step]);
            match rewrite.filter(|_| !is_fed_poison(trace, subject, change)) {
                Some(rewrite) => Fate::Folded(Fold {
                    effect,
                    pass: trace.pass(rewrite).to_owned(),
                    author: trace.author(rewrite).map(str::to_owned),
                }),
                None => Fate::Vanished,
            }
        };
        let (mut line, mut id) = (vec![subject], subject);
        while let Some(died) = death(trace, id) {
            let Some((by, change)) = handover(trace, id, died) else { return Fate::Vanished };
            let after = trace.at(change.after());
            let effect = match by {
                Heir::Branch(value) => Effect::Constant(value.to_string()),
                Heir::Value(by) if after.is_undefined(by) || line.len() == MOST_HEIRS => {
                    return Fate::Vanished;
                }
                Heir::Value(by)
                    if !matches!(trace.kind(by), Kind::Instruction | Kind::Argument) =>
                {
                    Effect::Constant(name(after, by))
                }
                Heir::Value(by) if !is_new(by) => Effect::Reused(rename(&name(after, by))),
                Heir::Value(by)
                    if start.opcode(subject) == Opcode::Load
                        && after.opcode(by) != Opcode::Load =>
                {
                    let step = trace.step_of(change).map(|step| &trace.rewrites()[step]);
                    if step.is_some_and(|it| trace.pass(it).contains("Vector")) {
                        return Fate::Vanished;
                    }
                    Effect::Reused(match after.opcode(by) {
                        Opcode::Phi => "phi".to_owned(),
                        _ => spelled(after, by),
                    })
                }
                Heir::Value(by) => {
                    line.push(by);
                    id = by;
                    continue;
                }
            };
            // An unrolled loop may lose the check of its first round alone.
            let clones: Vec<_> =
                line.iter().flat_map(|&it| kin.clones_of(trace, it, ChangeId(0))).collect();
            let lives_on = clones.iter().any(|&(_, clone)| {
                let bearer = kin.bearer(trace, clone, trace.end());
                is_new(bearer)
                    && end.parent(bearer).is_some()
                    && end.opcode(bearer) == start.opcode(subject)
            });
            return if lives_on { Fate::Vanished } else { folded(effect, change) };
        }
        let depths = [(start, subject), (end, id)].map(|(view, id)| depth(view, id));
        let is_move = |at: &ChangeId| trace.changes()[*at].kind == ChangeKind::Move;
        if depths[1] < depths[0] {
            // A loop that is gone leaves its lines where they are.
            let placings = line
                .iter()
                .flat_map(|&it| trace.history(it).filter(is_move).chain(birth(trace, it)));
            let is_by_hoister = |at: &ChangeId| {
                let pass = trace.step_of(*at).map(|step| trace.pass(&trace.rewrites()[step]));
                pass.is_some_and(|it| {
                    ["LICM", "GVN", "IndVar"].iter().any(|name| it.starts_with(name))
                })
            };
            return placings
                .filter(is_by_hoister)
                .min()
                .map_or(Fate::Vanished, |it| folded(Effect::Hoisted, it));
        }
        let size = size_of(end, id);
        let change = last_change(trace, id, trace.end()).filter(|it| trace.step_of(*it).is_some());
        let is_compare = |view: View, id| matches!(view.opcode(id), Opcode::ICmp | Opcode::FCmp);
        // A fold of an operand alone makes it smaller too, but is not what was asked about.
        let is_replaced = |&operand: &Id| {
            let mut changes = trace.history(operand).map(|at| trace.changes()[at].kind);
            changes.any(|kind| matches!(kind, ChangeKind::Replace(by) if !end.is_undefined(by)))
        };
        let is_own_fold =
            line.len() > 1 || !start.content(subject).operands.iter().any(is_replaced);
        match change
            .filter(|_| is_compare(start, subject) && is_own_fold && size < size_of(start, subject))
        {
            Some(change) => {
                let expression = spelled(end, id);
                let first = line.get(1).and_then(|&heir| birth(trace, heir));
                folded(Effect::Simpler { expression, size }, first.unwrap_or(change))
            }
            None => Fate::Stays,
        }
    }
}

enum Heir {
    Value(Id),
    /// The branch on it now goes as it would for this value.
    Branch(bool),
}

/// What its last users got in its place.
fn handover(trace: &Trace, id: Id, died: ChangeId) -> Option<(Heir, ChangeId)> {
    let replaced = trace.history(id).find_map(|at| match trace.changes()[at].kind {
        ChangeKind::Replace(by) if !trace.at(at.before()).is_undefined(by) => Some((by, at)),
        _ => None,
    });
    if let Some((by, at)) = replaced {
        return Some((Heir::Value(by), at));
    }
    // Some passes set each operand themselves, and leave the value for a later pass to erase.
    let steps = (1..=trace.step_of(died)?.0).rev().map(|step| &trace.rewrites()[Step(step)]);
    let mut own = steps.filter(|rewrite| rewrite.function == trace.function_of(id));
    let rewrite = own.find(|rewrite| users(trace.at(rewrite.before), id).next().is_some())?;
    let (before, after) = (trace.at(rewrite.before), trace.at(rewrite.after));
    let heir = users(before, id).find_map(|user| {
        let operands = before.content(user).operands;
        let index = operands.iter().position(|&it| it == id)?;
        let is_kept = after.parent(user).is_some();
        if is_kept && after.content(user).operands.len() == operands.len() {
            return Some(Heir::Value(after.content(user).operands[index]));
        }
        let targets = |view: View, id| {
            let operands = view.content(id).operands.iter().copied();
            operands.filter(|&it| trace.kind(it) == Kind::Block).collect::<Vec<_>>()
        };
        let block = before.parent(user).filter(|&it| after.parent(it).is_some())?;
        match (&targets(before, user)[..], &targets(after, after.children(block).last()?)[..]) {
            ([one, other], [only])
                if before.opcode(user) == Opcode::Br && (one == only) != (other == only) =>
            {
                // Two ways that come to the same end are merged without knowing the condition.
                let lost = if one == only { other } else { one };
                let is_merge =
                    before.children(*lost).last().is_some_and(|it| targets(before, it) == [*only]);
                (!is_merge).then_some(Heir::Branch(one == only))
            }
            _ => None,
        }
    })?;
    Some((heir, rewrite.lead))
}

/// Whether a line that feeds it became `undef` or poison before `change`, as a load does when the
/// only write to its memory is taken away.
fn is_fed_poison(trace: &Trace, subject: Id, change: ChangeId) -> bool {
    let start = trace.at(trace.start());
    let Some(function) = trace.function_of(subject) else { return false };
    let function = Snapshots::default().function(start, function);
    let feeding = function.position_of(subject.0).map(|it| sources(&function, it, 6));
    let mut changes =
        feeding.into_iter().flatten().flat_map(|it| trace.history(Id(function[it].key)));
    changes.any(|at| match trace.changes()[at].kind {
        ChangeKind::Replace(by) if at < change && start.is_undefined(by) => {
            users(trace.at(at.before()), trace.changes()[at].entity).next().is_some()
        }
        _ => false,
    })
}

fn depth(view: View, id: Id) -> usize {
    let function = view.trace.function_of(id).map(|it| Snapshots::default().function(view, it));
    let loops = function.and_then(|it| Some(loops_around(&it, it.position_of(id.0)?.block)));
    loops.map_or(0, |loops| loops.len())
}

/// How many instructions lie between it and the loads, calls, phis and arguments that it is made of.
fn size_of(view: View, id: Id) -> usize {
    let (mut found, mut next) = (vec![id], 0);
    while let Some(&line) = found.get(next).filter(|_| found.len() < LARGEST_SIZE) {
        next += 1;
        for &operand in view.content(line).operands {
            let callee = view.callee(operand).map(|it| view.name(it));
            let is_leaf = match view.opcode(operand) {
                Opcode::Call => !callee.is_some_and(|it| it.starts_with("llvm.")),
                other => {
                    matches!(other, Opcode::Unknown | Opcode::Load | Opcode::Phi | Opcode::Invoke)
                }
            };
            if !is_leaf && !found.contains(&operand) {
                found.push(operand);
            }
        }
    }
    found.len()
}
