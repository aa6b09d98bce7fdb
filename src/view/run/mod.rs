//! A function run at a place in a trace: the value of each line, and what a step changes in them.

mod execution;
mod margin;
mod path;
mod printed;
mod summary;

pub use execution::{Blamed, Execution};
pub use margin::Note;

use crate::semantics::notation::Inputs;
use crate::text::Mistake;
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Moment, Trace, View};

/// What to run, and around which changes.
#[derive(Clone, PartialEq)]
pub struct Call {
    pub function: Id,
    /// As they were typed.
    pub arguments: String,
    pub before: Moment,
    pub after: Moment,
}

pub struct Values {
    pub call: Call,
    /// The error says why the function cannot be run there.
    pub after: Result<Execution, Mistake>,
    /// `None` if that is the same moment, or if it cannot be run.
    pub before: Option<Execution>,
    /// Of the function as it was given to LLVM; `None` in the same cases.
    pub input: Option<Execution>,
}

impl Values {
    /// The runs share one made-up world, so that only the code differs between them.
    pub fn of(trace: &Trace, snapshots: &Snapshots, call: Call) -> Values {
        let mut world = None;
        let mut run = |function, moment| {
            let view = trace.at(moment);
            let inputs = read_inputs(view, snapshots, function, &call.arguments)?;
            let world = world.get_or_insert_with(|| inputs.world.clone());
            Ok(Execution::of(view, snapshots, function, &inputs, world))
        };
        let first = trace.first_self(call.function);
        let start = trace.section_of(first).start();
        let input = (start < call.after).then(|| run(first, start).ok()).flatten();
        let before = (call.before < call.after).then(|| run(call.function, call.before).ok());
        let after = run(call.function, call.after);
        Values { call, after, before: before.flatten(), input }
    }
}

pub fn has_body(view: View, function: Id) -> bool {
    view.parent(function).is_some() && view.children(function).next().is_some()
}

/// Reads `text` as the inputs of `function`.
pub fn read_inputs(
    view: View,
    snapshots: &Snapshots,
    function: Id,
    text: &str,
) -> Result<Inputs, Mistake> {
    if view.trace.is_machine(function) {
        return Err(Mistake::new(0..0, "only IR can be run, and this is machine code"));
    }
    if !has_body(view, function) {
        let name = view.trace.label(function);
        return Err(Mistake::new(0..0, format!("@{name} has no body here")));
    }
    let header = crate::ir::Header::parse(view.line(function));
    Inputs::parse(text, &snapshots.module(view, &[]), &header)
}
