//! From the line that a person points at to the value in the result that the question is about.

use crate::ir::{Instruction, Opcode, Type};
use crate::query::caption::{caption, name, statement};
use crate::query::lineage::{Kin, death, users};
use crate::trace::{ChangeKind, Id, Kind, Trace, View};
use crate::view::names::pass_name;

#[derive(Clone, PartialEq)]
pub struct Subject {
    pub id: Id,
    /// How it went, if it is not in the result.
    pub ending: Option<String>,
    /// Says so if this is the heir of the value that was asked about.
    pub detour: Option<String>,
}

impl Subject {
    /// `id` is a condition or a load; a branch; a block that ends in one; or the block that a
    /// failed check leads to, or a line of that block. The error says what to ask about.
    pub fn of(trace: &Trace, kin: &mut Kin, id: Id) -> Result<Subject, String> {
        if trace.is_machine(id) {
            return Err(
                "this is machine code: ask about a compare, a load or a branch of the IR".into()
            );
        }
        // The question is about the optimizer, whose result a back end starts from.
        let id =
            trace.earlier_self(id).filter(|_| trace.section_of(id).is_back_end()).unwrap_or(id);
        trace.section_of(id).check_repeatable().map_err(|error| error.to_string())?;
        let view = last_view(trace, id);
        let asked = condition_or_load(view, id).ok_or_else(|| {
            let line = statement(view, id);
            format!("`{line}` is not a compare, a load, or a branch on an instruction")
        })?;
        let id = kin.bearer(trace, asked, trace.end_of_pipelines());
        let is_load = |id| last_view(trace, id).opcode(id) == Opcode::Load;
        let is_alive = trace.kind(id) == Kind::Instruction && death(trace, id).is_none();
        if !is_alive || is_load(asked) && !is_load(id) || !is_askable(last_view(trace, id), id) {
            return Ok(Subject { id: asked, ending: Some(ending(trace, asked)), detour: None });
        }
        if !trace.section_of(id).is_finished() {
            return Err("the pipeline did not finish, so there is no result to ask about".into());
        }
        let result = last_view(trace, id);
        let is_assumption =
            |user| result.callee(user).is_some_and(|it| result.name(it) == "llvm.assume");
        let users: Vec<Id> = users(result, id).collect();
        if !users.is_empty() && users.into_iter().all(is_assumption) {
            let name = name(result, id);
            return Err(format!("`{name}` is only assumed, so it is no check and becomes no code"));
        }
        let [old, new] = [asked, id].map(|it| name(last_view(trace, it), it));
        let detour = (old != new).then(|| format!("`{old}` is `{new}` in the result"));
        Ok(Subject { id, ending: None, detour })
    }

    pub fn view<'a>(&self, trace: &'a Trace) -> View<'a> {
        last_view(trace, self.id)
    }
}

/// The result or, for what is erased, the moment before that step.
fn last_view(trace: &Trace, id: Id) -> View<'_> {
    let step = |died| Some(trace.rewrites()[trace.step_of(died)?].before);
    let before = death(trace, id).map(|died| step(died).unwrap_or(died.before()));
    trace.at(before.unwrap_or(trace.section_of(id).end()))
}

fn is_askable(view: View, id: Id) -> bool {
    view.trace.kind(id) == Kind::Instruction
        && (view.opcode(id) == Opcode::Load || Instruction::parse(view.line(id)).ty == Type::Int(1))
}

fn condition_or_load(view: View, id: Id) -> Option<Id> {
    let tested = |branch: Id| {
        let first = view.content(branch).operands.first().copied();
        first.filter(|&it| view.opcode(branch) == Opcode::Br && is_askable(view, it))
    };
    let is_block = view.trace.kind(id) == Kind::Block;
    let block = if is_block { id } else { view.parent(id)? };
    if is_askable(view, id) {
        return Some(id);
    }
    let last = view.children(block).last().filter(|_| view.trace.kind(block) == Kind::Block)?;
    if let Some(condition) = tested(if is_block { last } else { id }) {
        return Some(condition);
    }
    let is_failure = matches!(view.opcode(last), Opcode::Unreachable | Opcode::Invoke);
    let mut branches = users(view, block).filter(|&it| view.opcode(it) != Opcode::Phi);
    let only = branches.next().filter(|_| branches.next().is_none());
    only.filter(|_| is_block || is_failure).and_then(tested)
}

fn ending(trace: &Trace, id: Id) -> String {
    let last = trace.last_self(id);
    let changes = trace.history(last);
    let replaced =
        changes.filter(|&at| matches!(trace.changes()[at].kind, ChangeKind::Replace(_))).last();
    let Some(step) = replaced.or(death(trace, last)).and_then(|at| trace.step_of(at)) else {
        return "it is not in the result".to_owned();
    };
    let rewrite = &trace.rewrites()[step];
    let (pass, caption) = (pass_name(trace.pass(rewrite)), caption(trace, rewrite));
    format!("it is not in the result: {pass} removes it at step {step} ({caption})")
}
