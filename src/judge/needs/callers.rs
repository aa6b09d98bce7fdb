//! Facts that cross a call: what every caller passes, what a callee returns, and what allocates.

use super::example::Example;
use super::facts::mentions;
use super::origin::{Draft, words_of};
use super::{Inquiry, Kind, Standing};
use crate::ir::{Instruction, Opcode};
use crate::query::caption::name;
use crate::text::counted;
use crate::trace::{self, ChangeKind, Id};

impl Inquiry<'_> {
    /// `None` unless the step is about an argument or a call's result that gives way to a constant.
    pub(super) fn across_calls(&mut self) -> Option<Standing> {
        let lead = &self.trace.changes()[self.rewrite.lead];
        let ChangeKind::Replace(constant) = lead.kind else { return None };
        let is_local =
            matches!(self.trace.kind(constant), trace::Kind::Instruction | trace::Kind::Argument);
        (!is_local && !self.view.is_undefined(constant)).then_some(())?;
        match self.trace.kind(lead.entity) {
            trace::Kind::Argument => self.always_passed(lead.entity, constant),
            _ => self.always_returned(lead.entity, constant),
        }
    }

    fn always_passed(&mut self, argument: Id, constant: Id) -> Option<Standing> {
        let (view, function) = (self.view, self.trace.function_of(argument)?);
        let index = view.arguments(function).position(|it| it == argument)?;
        let linkage =
            Some(view.linkage(function)).filter(|it| matches!(*it, "internal" | "private"))?;
        let lines = view.children(Id::FUNCTIONS).flat_map(|caller| view.lines(caller));
        let calls = Vec::from_iter(lines.filter(|&line| view.callee(line) == Some(function)));
        let written = view.reference(constant);
        let passes = |&&call: &&Id| {
            Instruction::parse(view.line(call))
                .operands
                .get(index)
                .is_some_and(|it| *it.text == written)
        };
        let (agreeing, own) = (calls.iter().filter(passes).count(), name(view, argument));
        let says = format!(
            "no other module can call `{}`, and `{own}` is `{}` at {agreeing} of its {}",
            name(view, function),
            name(view, constant),
            counted(calls.len(), "call")
        );
        let example = Example::told(format!("another caller could pass another `{own}`"));
        self.note(Draft::new(Kind::Callers, linkage, function, says).with_key(linkage), example);
        Some(match agreeing == calls.len() {
            true => Standing::Proved,
            false => Standing::Open("the other calls were not followed".to_owned()),
        })
    }

    fn always_returned(&mut self, call: Id, constant: Id) -> Option<Standing> {
        let (view, callee) = (self.view, self.view.callee(call)?);
        let exits = Vec::from_iter(view.lines(callee).filter(|&id| view.opcode(id) == Opcode::Ret));
        let gives = |&exit: &Id| view.content(exit).operands.first() == Some(&constant);
        let first = *exits.first().filter(|_| exits.iter().all(gives))?;
        let (callee, constant) = (name(view, callee), name(view, constant));
        let says = format!("`{callee}` returns nothing else");
        let example = Example::told(format!("another result of `{callee}` would be lost"));
        self.note(Draft::new(Kind::Constant, &format!("ret {constant}"), first, says), example);
        Some(Standing::Proved)
    }

    /// An allocation that is dropped may be taken to have succeeded.
    pub(super) fn dropped_allocation(&mut self, comparison: Id) -> Option<Standing> {
        let (view, after) = (self.view, self.trace.at(self.rewrite.after));
        let (call, callee) = view.content(comparison).operands.iter().find_map(|&call| {
            Some((call, view.callee(call).filter(|_| after.parent(call).is_none())?))
        })?;
        let key = ["allockind", "allocsize"]
            .into_iter()
            .find(|key| mentions(&words_of(view, callee), key))?;
        let says = format!(
            "nothing reads the memory of `{}`, so it goes, and counts as allocated",
            name(view, call)
        );
        let draft = Draft {
            holder: Some(callee),
            ..Draft::new(Kind::Attribute, key, call, says).with_key(key)
        };
        self.note(draft, Example::told("the call would have to stay, and could return null"));
        Some(Standing::Proved)
    }
}
