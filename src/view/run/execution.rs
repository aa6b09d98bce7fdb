//! One run of a function, tied to the lines of the trace.

use std::fmt;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::path::folded;
use super::printed::without_location;
use crate::ir::name::{demangle_short, spell};
use crate::query::location;
use crate::semantics::notation::Inputs;
use crate::semantics::{Datum, End, Event, Fault, Interpreter, Kind, Scalar, World};
use crate::text::clipped;
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, View};
use crate::view::names::function_name;

/// So many values of a line are kept from the start of a loop.
const FIRST_VALUES: usize = 8;

pub struct Execution {
    /// Such as `@f(5, true)`.
    pub call: String,
    pub arguments: Vec<Datum>,
    pub end: End,
    pub limit: u64,
    /// The instructions and blocks that were reached, and the function itself.
    pub seen: FxHashMap<Id, Seen>,
    pub path: String,
    /// The first that was made, whether or not it came to matter.
    pub poison: Option<Blamed>,
    /// The poison that is returned, or that leads to undefined behaviour.
    pub fatal_poison: Option<Blamed>,
    pub undefined: Option<Blamed>,
    /// Where a choice that the IR leaves free decided what happened.
    pub doubt: Option<Blamed>,
    pub calls: Vec<String>,
    /// The memory and the results of calls that were given or made up.
    pub world: Vec<String>,
}

#[derive(Default)]
pub struct Seen {
    pub times: usize,
    pub first: Vec<String>,
    pub last: Option<String>,
    /// The last value read in other ways, if it is an integer.
    pub bits: String,
    pub is_poison: bool,
    pub is_block: bool,
}

/// The place and the cause of poison or undefined behaviour.
#[derive(PartialEq, Serialize)]
pub struct Blamed {
    #[serde(skip)]
    pub line: Option<Id>,
    pub function: String,
    pub instruction: String,
    /// The name of its value, or else all of it.
    #[serde(skip)]
    subject: String,
    pub cause: String,
    /// Such as `a.c:3:12`.
    pub source: Option<String>,
}

impl Execution {
    pub fn of(
        view: View,
        snapshots: &Snapshots,
        function: Id,
        inputs: &Inputs,
        world: &mut World,
    ) -> Execution {
        let module = snapshots.module(view, &[function]);
        let mut interpreter = Interpreter::new(&module, &module.functions[0]);
        interpreter.find_bodies_with(|name| {
            let callee = snapshots.function_named(view, name)?;
            super::has_body(view, callee).then(|| snapshots.function(view, callee))
        });
        for (index, argument) in inputs.arguments.iter().enumerate() {
            world.set_argument(index, argument.clone());
        }
        let run = interpreter.run(world, &inputs.options);

        let blocks: Vec<Id> = view.children(function).collect();
        let mut seen: FxHashMap<Id, Seen> = FxHashMap::default();
        seen.entry(function).or_default().times = 1;
        for &block in &run.path {
            let block = seen.entry(blocks[block]).or_default();
            (block.times, block.is_block) = (block.times + 1, true);
        }
        let mut last_values = FxHashMap::default();
        for executed in &run.log {
            let line = seen.entry(Id(executed.key)).or_default();
            line.times += 1;
            if let Some(value) = executed.value.as_ref().filter(|it| !it.lanes.is_empty()) {
                line.first.extend((line.times <= FIRST_VALUES).then(|| value.to_string()));
                last_values.insert(Id(executed.key), value);
            }
        }
        for (id, value) in last_values {
            let line = seen.entry(id).or_default();
            (line.last, line.bits) = (Some(value.to_string()), other_readings(value));
            line.is_poison = value.lanes.iter().any(|lane| matches!(lane, Scalar::Poison(_)));
        }
        let blamed = |fault: &Fault| Blamed::of(view, function, fault);
        let (undefined, fatal) = match &run.end {
            End::Undefined(fault) => (Some(blamed(fault)), fault.poison.as_deref()),
            End::Returned(value) => (None, value.poison_fault()),
            _ => (None, None),
        };
        let own = undefined.as_ref().and_then(|it| it.line);
        if let Some(id) = own.filter(|&id| view.trace.function_of(id) == Some(function)) {
            let line = seen.entry(id).or_default();
            line.times = line.times.max(1);
        }
        let arguments: Vec<String> = run.arguments.iter().map(Datum::to_string).collect();
        let name = clipped(&function_name(view.trace, function, false), 60);
        Execution {
            call: format!("{name}({})", arguments.join(", ")),
            limit: inputs.options.fuel,
            seen,
            path: folded(&run.path, &|block| view.name(blocks[block]).to_owned()),
            poison: run.first_poison.as_ref().map(blamed),
            fatal_poison: fatal.map(blamed),
            undefined,
            doubt: run.doubt.as_ref().map(blamed),
            calls: run.events.iter().map(call).collect(),
            world: world.facts().iter().map(|(what, is)| format!("{what}: {is}")).collect(),
            arguments: run.arguments,
            end: run.end,
        }
    }
}

fn call(event: &Event) -> String {
    let text = event.to_string();
    let callee = event.callee.strip_prefix('@').map(|name| format!("@{}", demangle_short(name)));
    callee.map_or(text.clone(), |callee| text.replacen(&*event.callee, &callee, 1))
}

/// Integers have no sign of their own, and are shown as signed.
fn other_readings(value: &Datum) -> String {
    match (&value.shape.lanes[..], &value.lanes[..]) {
        (&[Kind::Int(width @ 2..)], [Scalar::Bits { value, .. }]) => match value.bits() {
            ..=3 => String::new(),
            bits if bits == u64::from(width) => format!("{value:#x}, unsigned {value}"),
            _ => format!("{value:#x}"),
        },
        _ => String::new(),
    }
}

impl Seen {
    /// The values of a line that ran several times, unless they are known to be one.
    pub fn history(&self) -> Option<String> {
        let last = self.last.as_ref()?;
        let rest = match self.times.saturating_sub(FIRST_VALUES) {
            0 => String::new(),
            1 => format!(", {last}"),
            _ => format!(", … {last}"),
        };
        self.first.iter().any(|value| value != last).then(|| self.first.join(", ") + &rest)
    }
}

impl Blamed {
    /// `outermost` is the function that was run, which may have called that of `fault`.
    fn of(view: View, outermost: Id, fault: &Fault) -> Blamed {
        let line = fault.key.map(Id);
        let instruction = without_location(&fault.text);
        let named = line.filter(|&id| !view.name(id).is_empty());
        let mut subject = named.map_or(clipped(&instruction, 100), |id| view.reference(id));
        subject = format!("`{subject}`");
        let function = demangle_short(&fault.function).into_owned();
        if spell(&fault.function) != view.name(outermost) {
            subject += &format!(" in @{function}");
        }
        let source = line.and_then(|id| location::spelled(view, id));
        Blamed { line, function, instruction, subject, cause: fault.cause.to_string(), source }
    }
}

impl fmt::Display for Blamed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let source = self.source.as_ref().map(|it| format!(" at {it}")).unwrap_or_default();
        write!(out, "{}{source}: {}", self.subject, self.cause)
    }
}
