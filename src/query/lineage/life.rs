//! What one value's own changes tell.

use crate::trace::{ChangeId, ChangeKind, Id, Kind, Moment, Step, Trace, View};

/// Who is to blame for a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Input,
    Step(Step),
    /// A step of a function that `--function` left out.
    Unrecorded,
}

impl Origin {
    pub fn of(trace: &Trace, change: ChangeId) -> Origin {
        match trace.step_of(change) {
            Some(step) => Origin::Step(step),
            None if change.before() < trace.section_at_moment(change.after()).start() => {
                Origin::Input
            }
            None => Origin::Unrecorded,
        }
    }
}

pub fn is_local(trace: &Trace, id: Id) -> bool {
    matches!(trace.kind(id), Kind::Instruction | Kind::Argument | Kind::Block)
}

pub fn is_value(trace: &Trace, id: Id) -> bool {
    matches!(trace.kind(id), Kind::Instruction | Kind::Argument)
}

/// `None` for what has no place in the module, such as a constant.
pub fn birth(trace: &Trace, id: Id) -> Option<ChangeId> {
    let placed = if trace.kind(id) == Kind::Argument { trace.function_of(id)? } else { id };
    trace.history(placed).filter(|&at| trace.changes()[at].kind == ChangeKind::Insert).last()
}

/// The module when `id` first had a place in it.
pub fn at_birth(trace: &Trace, id: Id) -> Option<View<'_>> {
    let born = birth(trace, id)?.after();
    Some(trace.at(born.max(trace.section_of(id).start())))
}

/// What is not erased itself goes with its block or its function.
pub fn death(trace: &Trace, id: Id) -> Option<ChangeId> {
    let is_placing = |&at: &ChangeId| {
        matches!(
            trace.changes()[at].kind,
            ChangeKind::Insert | ChangeKind::Move | ChangeKind::Erase
        ) && !trace.is_clearing(at)
    };
    match trace.history(id).find(is_placing) {
        Some(at) if trace.changes()[at].kind == ChangeKind::Erase => Some(at),
        Some(_) => {
            let end = trace.at(trace.section_of(id).end());
            death(trace, end.parent(id).filter(|it| it.0 >= Id::RESERVED)?)
        }
        None if trace.kind(id) == Kind::Argument => death(trace, trace.function_of(id)?),
        None => None,
    }
}

/// The last change before `moment` that is not noise, or else the birth.
pub fn last_change(trace: &Trace, id: Id, moment: Moment) -> Option<ChangeId> {
    let mut earlier = trace.history(id).filter(|&at| at.before() < moment);
    let edit = earlier.find(|&at| {
        let change = &trace.changes()[at];
        !change.noise && matches!(change.kind, ChangeKind::Modify | ChangeKind::Move)
    });
    edit.or_else(|| birth(trace, id).filter(|&at| at.before() < moment))
}

/// What took over the uses of `id`, and in which change; latest first.
pub fn replacements(trace: &Trace, id: Id) -> impl Iterator<Item = (Id, ChangeId)> {
    trace.history(id).filter_map(|at| match trace.changes()[at].kind {
        ChangeKind::Replace(by) => Some((by, at)),
        _ => None,
    })
}

/// What `id` last became. The poison that LLVM leaves in dead code counts only if it is all there is.
pub fn heir(trace: &Trace, id: Id) -> Option<Id> {
    let all: Vec<Id> = replacements(trace, id).map(|(by, _)| by).collect();
    let end = trace.at(trace.end());
    all.iter().find(|&&by| !end.is_undefined(by)).or(all.first()).copied()
}

/// The instructions that use a local value, in order.
pub fn users(view: View<'_>, id: Id) -> impl Iterator<Item = Id> {
    let function = view.trace.function_of(id).filter(|_| is_local(view.trace, id));
    function.into_iter().flat_map(move |function| view.lines(function)).filter(move |&line| {
        view.trace.kind(line) == Kind::Instruction && view.content(line).operands.contains(&id)
    })
}
