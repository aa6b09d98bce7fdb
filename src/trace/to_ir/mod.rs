//! Gives a moment of a trace as an `ir::Module`, for the lenses and the explanations.

mod source;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{ChangeId, Id, Kind, Moment, View, is_number};
use crate::ir::lexer::tokens;
use crate::ir::name::{spell, unquote};
use crate::ir::{Block, Function, Header, Instruction, Module, Placed, Text};
use source::{Definitions, TraceSource};

/// Remembers what it has read of one trace, since most of a function is the same from step to step.
#[derive(Default)]
pub struct Snapshots {
    instructions: RefCell<FxHashMap<Id, Line>>,
    /// The latest last.
    recent: RefCell<VecDeque<(Id, Moment, Arc<Function>)>>,
    definitions: RefCell<Definitions>,
}

const RECENT_FUNCTIONS: usize = 6;

struct Line {
    instruction: Arc<Instruction>,
    /// The moments at which it is known to read so.
    holds: RangeInclusive<Moment>,
}

impl Snapshots {
    /// The module, with `functions` in full. An instruction's key is its entity's id.
    pub fn module<'a>(&'a self, view: View<'a>, functions: &[Id]) -> Module<'a> {
        let source = TraceSource::new(view, &self.definitions);
        let functions = functions.iter().map(|&function| self.function(view, function)).collect();
        Module::new(source, &target(view, "datalayout"), &target(view, "triple"), functions)
    }

    /// `name` is as `ir` holds it.
    pub fn function_named(&self, view: View, name: &str) -> Option<Id> {
        let id = TraceSource::new(view, &self.definitions).global(&spell(name))?;
        (view.trace.kind(id) == Kind::Function).then_some(id)
    }

    pub fn function(&self, view: View, function: Id) -> Arc<Function> {
        let mut recent = self.recent.borrow_mut();
        if let Some((.., read)) =
            recent.iter().find(|(id, moment, _)| (*id, *moment) == (function, view.moment))
        {
            return read.clone();
        }
        let read = self.read_function(view, function);
        if recent.len() == RECENT_FUNCTIONS {
            recent.pop_front();
        }
        recent.push_back((function, view.moment, read.clone()));
        read
    }

    fn read_function(&self, view: View, function: Id) -> Arc<Function> {
        let mut known = self.instructions.borrow_mut();
        let mut place = |id: Id| {
            let old = known.get(&id);
            if let Some(line) = old.filter(|line| line.holds.contains(&view.moment)) {
                return Placed::new(id.0, line.instruction.clone());
            }
            let text = view.line(id);
            let instruction = match old.filter(|line| *line.instruction.text == *text) {
                Some(line) => line.instruction.clone(),
                None => Arc::new(Instruction::parse(text)),
            };
            known.insert(id, Line { instruction: instruction.clone(), holds: steady(view, id) });
            Placed::new(id.0, instruction)
        };
        let blocks = view.children(function).map(|block| {
            Block::new(held_name(view.name(block)), view.children(block).map(&mut place).collect())
        });
        Arc::new(Function::new(Header::parse(view.line(function)), blocks.collect()))
    }
}

/// The module's `triple` or `datalayout`; empty if it has none.
pub fn target(view: View, fact: &str) -> String {
    let start = format!("target {fact} = ");
    let rest = view.template(Id::MODULE).lines().find_map(|line| line.strip_prefix(&start));
    let token = rest.and_then(|rest| tokens(rest).next());
    token.map(|token| token.name().to_string()).unwrap_or_default()
}

/// The moments around `view` with no change to `line`, nor to anything that it spells out.
fn steady(view: View, line: Id) -> RangeInclusive<Moment> {
    let (mut first, mut last) = (Moment(0), view.trace.end());
    let mut pending = vec![line];
    while let Some(id) = pending.pop() {
        for change in view.trace.history(id).map(ChangeId::before) {
            if change < view.moment {
                first = first.max(Moment(change.0 + 1));
                break;
            }
            last = last.min(change);
        }
        let is_spelled_out = view.trace.kind(id) == Kind::Constant || id == line;
        if is_spelled_out {
            pending.extend(view.content(id).operands.iter().filter(|&&operand| operand != line));
        }
    }
    first..=last
}

/// A name as `ir` holds it.
fn held_name(spelling: &str) -> Text {
    let name = unquote(spelling);
    if is_number(&name) { spelling.into() } else { name.as_ref().into() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::Sample;
    use crate::testing::record;

    #[test]
    fn what_is_remembered_never_shows_through() {
        let sample = Sample::find("scale").unwrap();
        let (trace, snapshots) = (record(sample.ir, sample.pipeline), Snapshots::default());
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let view = trace.at(Moment(random.u32(trace.start().0..=trace.end().0)));
            let id = random.choice(view.children(Id::FUNCTIONS).collect::<Vec<_>>()).unwrap();
            let function = snapshots.function(view, id);
            let texts = function.instructions().map(|(_, placed)| placed.text.to_string());
            assert!(texts.eq(view.lines(id).map(|line| view.line(line))), "{:?}", view.moment);
        }
    }
}
