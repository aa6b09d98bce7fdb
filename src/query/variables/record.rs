//! What one debug record says at one moment.

use std::ops::Range;

use crate::ir::{Instruction, Metadata, Value, ValueKind};
use crate::query::caption::name;
use crate::trace::{Id, Kind, View};

#[derive(Clone)]
pub struct Record {
    pub id: Id,
    pub block: Id,
    /// Whether it gives the variable's value.
    pub has_value: bool,
    /// Whether it gives the memory that holds the variable.
    pub has_address: bool,
    /// The instructions and arguments that its value is made of.
    pub operands: Vec<Id>,
    /// The bits of the variable that it is about, unless that is all of them.
    pub fragment: Option<Range<u64>>,
    /// Such as `%x`, `%x, plus_uconst 4`, `memory at %p` or `poison`.
    pub text: String,
    /// The same without names, which change.
    identity: (Vec<Id>, String),
}

impl Record {
    /// `None` if it is not in its function then.
    pub fn at(view: View, id: Id) -> Option<Record> {
        let block = view.parent(id).filter(|&block| view.parent(block).is_some())?;
        let line = Instruction::parse(view.line(id));
        let record = line.debug_record()?;
        let own = view.content(id).operands.iter().copied();
        let own: Vec<Id> = own.filter(|&it| view.trace.kind(it) != Kind::Metadata).collect();
        let entity =
            |value: &Value| own.iter().copied().find(|&it| view.reference(it) == *value.text);
        let spelled = |values: &[Value]| {
            let names =
                values.iter().map(|it| entity(it).map_or(it.to_string(), |id| name(view, id)));
            names.collect::<Vec<_>>().join(" and ")
        };
        let argument = |index: usize| record.arguments.get(index).map(values).unwrap_or_default();
        let (first, (operations, fragment)) = (argument(0), expression(record.arguments.get(2)?));
        let is_value = matches!(record.kind, "value" | "assign");
        let address = if is_value { argument(4) } else { first.clone() };
        // A list with no values is a constant that the expression computes.
        let has_value =
            is_value && (is_known(&first) || first.is_empty() && operations.contains("const"));
        let has_address = is_known(&address);
        let memory = format!("memory at {}", spelled(&address));
        let mut text = match (has_value, has_address) {
            (true, true) => format!("{}{operations}, and {memory}", spelled(&first)),
            (true, false) => spelled(&first) + &operations,
            (false, true) if is_value => memory,
            (false, true) => memory + &operations,
            (false, false) if first.is_empty() => "nothing".to_owned(),
            (false, false) => spelled(&first),
        };
        text.extend(fragment.iter().map(|it| format!(" for bits {} to {}", it.start, it.end - 1)));
        let operands = first.iter().filter(|it| it.local().is_some()).filter_map(entity).collect();
        let identity = (own.clone(), view.template(id).to_owned());
        Some(Record { id, block, has_value, has_address, operands, fragment, text, identity })
    }

    pub fn has_location(&self) -> bool {
        self.has_value || self.has_address
    }

    pub fn says_the_same_as(&self, other: &Record) -> bool {
        self.identity == other.identity || self.text == other.text
    }

    pub fn overlaps(&self, other: &Record) -> bool {
        let both = self.fragment.as_ref().zip(other.fragment.as_ref());
        both.is_none_or(|(one, other)| one.start < other.end && other.start < one.end)
    }
}

/// One value, or those of a `DIArgList`.
fn values(argument: &Value) -> Vec<Value> {
    match argument.metadata() {
        Some(Metadata::Node(list)) => {
            list.operands.iter().filter_map(Metadata::value).cloned().collect()
        }
        Some(other) => Vec::from_iter(other.value().cloned()),
        None => vec![argument.clone()],
    }
}

fn is_known(values: &[Value]) -> bool {
    let is_killed =
        |it: &Value| matches!(it.kind, ValueKind::Poison | ValueKind::Undef | ValueKind::Missing);
    !values.is_empty() && !values.iter().any(is_killed)
}

/// The operations of a `DIExpression`, each after a comma, and its fragment.
fn expression(argument: &Value) -> (String, Option<Range<u64>>) {
    let inside = argument.text.split_once('(').map_or("", |(_, rest)| rest.trim_end_matches(')'));
    let (inside, fragment) = inside.split_once("DW_OP_LLVM_fragment, ").unwrap_or((inside, ""));
    let fragment = fragment.split_once(", ").and_then(|(start, length)| {
        let (start, length): (u64, u64) = (start.parse().ok()?, length.parse().ok()?);
        Some(start..start.checked_add(length.max(1))?)
    });
    let word = |word: &str| match word.strip_prefix("DW_OP_") {
        Some("stack_value") => String::new(),
        Some(operation) => format!(", {}", operation.trim_start_matches("LLVM_")),
        None => format!(" {}", word.trim_start_matches("DW_ATE_")),
    };
    (inside.split(", ").filter(|it| !it.is_empty()).map(word).collect(), fragment)
}
