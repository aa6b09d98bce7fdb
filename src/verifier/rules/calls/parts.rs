//! Finds the call that a message is about, and puts its callee and arguments into words.

use std::ops::Range;

use crate::ir::{Attribute, Attributes, Call, Function, Type, Value, ValueKind};
use crate::text::{Picture, ordinal};
use crate::verifier::case::{Case, Site, global};
use crate::verifier::rules::evidence::marked_table;
use crate::verifier::rules::places::sites;

/// Parameters against arguments.
pub fn arguments(case: &Case, call: Call, is_faulty: impl Fn(usize) -> bool) -> Picture {
    let (parameters, is_variadic) = parameters(case, call);
    let row = |at: usize| {
        let parameter = match parameters.get(at) {
            Some((ty, attributes)) => typed(ty, attributes),
            None => if is_variadic { "..." } else { "(none)" }.to_owned(),
        };
        (is_faulty(at), [ordinal(at), parameter, argument(call, at)])
    };
    marked_table(
        ["", "parameter", "argument"],
        (0..parameters.len().max(call.arguments.len())).map(row),
    )
}

/// Those of the callee's declaration, or else of the call's type, and whether more may follow.
pub fn parameters(case: &Case, call: Call) -> (Vec<(Type, Attributes)>, bool) {
    match declaration(case, call) {
        Some(Function { header, .. }) => {
            let each = header.parameters.iter().map(|it| (it.ty.clone(), it.attributes.clone()));
            (each.collect(), header.variadic)
        }
        None => {
            let types = call.function_type.parameters.iter();
            let each = types.map(|ty| (ty.clone(), Attributes::default()));
            (each.collect(), call.function_type.variadic)
        }
    }
}

pub fn declaration<'a>(case: &Case<'a>, call: Call) -> Option<&'a Function> {
    case.module.function(call.callee.global()?)
}

pub fn declared_at(case: &Case, call: Call) -> Option<Range<usize>> {
    declaration(case, call)?.header_range()
}

/// The attribute of the parameter, as declared.
pub fn declared<'a>(case: &Case<'a>, call: Call, at: usize, name: &str) -> Option<&'a Attribute> {
    declaration(case, call)?.header.parameters.get(at)?.attributes.find(name)
}

/// The arguments that have the attribute, at the call or in the declaration.
pub fn marked(case: &Case, call: Call, name: &str) -> Vec<usize> {
    let has = |&at: &usize| {
        call.argument_attributes[at].has(name) || declared(case, call, at, name).is_some()
    };
    (0..call.arguments.len()).filter(has).collect()
}

pub fn typed(ty: &Type, attributes: &[Attribute]) -> String {
    attributes.iter().fold(ty.to_string(), |text, attribute| text + " " + &attribute.text)
}

pub fn argument(call: Call, at: usize) -> String {
    match call.arguments.get(at) {
        Some(value) => format!("{} {value}", typed(&value.ty, &call.argument_attributes[at])),
        None => "(missing)".to_owned(),
    }
}

/// For a sentence: "the 2nd argument", followed by its name if it has one.
pub fn nth_argument(call: Call, at: usize) -> String {
    let is_named = |value: &&Value| value.local().or(value.global()).is_some();
    let name = call.arguments.get(at).filter(is_named).map(|value| format!(" (`{value}`)"));
    format!("the {} argument{}", ordinal(at), name.unwrap_or_default())
}

/// For a sentence.
pub fn callee(call: Call) -> String {
    match &call.callee.kind {
        ValueKind::Global(name) => global(name),
        ValueKind::InlineAsm => "inline assembly".to_owned(),
        _ => format!("`{}`", call.callee),
    }
}

/// The last call that LLVM printed: an argument's definition may come before it.
pub fn printed_call<'a>(case: &Case<'a>) -> Option<(Site<'a>, Call<'a>)> {
    case.sites().filter_map(|site| Some((site, site.placed().call()?))).last()
}

/// The calls that a message may be about: the one printed, or else all in the function.
pub fn suspects<'a>(case: &Case<'a>) -> Vec<(Site<'a>, Call<'a>)> {
    match (printed_call(case), case.function) {
        (None, Some(function)) => calls_in(function).collect(),
        (printed, _) => printed.into_iter().collect(),
    }
}

pub fn calls_in(function: &Function) -> impl Iterator<Item = (Site<'_>, Call<'_>)> {
    sites(function).filter_map(|site| Some((site, site.placed().call()?)))
}

/// What `value` is, to follow "is".
pub fn origin(function: &Function, value: &Value) -> String {
    match function.defining(value) {
        Some(placed) => match placed.call() {
            Some(call) => format!("the result of {}", callee(call)),
            None => format!("the result of `{}`", placed.opcode.keyword()),
        },
        None if value.local().is_some() => format!("a parameter of {}", global(function.name())),
        None if value.global().is_some() => "the address of a global".to_owned(),
        None if value.expression().is_some() => "a constant expression".to_owned(),
        None => format!("the constant `{value}`"),
    }
}
