//! What LLVM demands of the declarations and calls of its intrinsics.

mod amdgpu;
mod arguments;
mod assume;
mod forms;
mod frame;
mod placement;
mod required;
mod shapes;
mod signature;
#[cfg(test)]
mod tests;

use std::ops::Range;

use super::Rule;
use super::calls::parts::nth_argument;
use super::evidence::facts;
use super::places::sites;
use crate::ir::{Call, Definition, Value};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Site, Subject, global, local};

pub const RULES: &[Rule] = &[
    signature::DECLARATION,
    signature::CALL,
    placement::DEFINED,
    placement::ADDRESS,
    placement::INVOKED,
    placement::DEOPT_BUNDLE,
    placement::DEOPT_CONVENTION,
    placement::FOLLOWER,
    frame::GC,
    frame::VARIADIC,
    frame::ORIGIN,
    frame::ESCAPE,
    frame::RECOVER,
    arguments::CONSTANT,
    arguments::ATOMIC_ALIGNMENT,
    arguments::ELEMENT_TYPE,
    arguments::MODE,
    assume::BUNDLE,
    shapes::TYPE,
    shapes::LANES,
    shapes::SUBVECTOR,
    shapes::MATRIX,
    amdgpu::CONVENTION,
    amdgpu::REGISTER,
    amdgpu::MATRIX_FORMAT,
    forms::UNDECLARED,
    forms::TYPES,
    forms::ARGUMENT,
    forms::COROUTINE,
    forms::TARGET,
];

/// A call of the intrinsic that a message is about.
#[derive(Clone, Copy)]
struct Called<'a> {
    case: &'a Case<'a>,
    site: Site<'a>,
    call: Call<'a>,
    name: &'a str,
}

impl<'a> Called<'a> {
    fn of(case: &'a Case<'a>) -> Option<Called<'a>> {
        case.sites().find_map(|site| Called::at(case, site))
    }

    fn at(case: &'a Case<'a>, site: Site<'a>) -> Option<Called<'a>> {
        let call = site.placed().call()?;
        let name = call.callee.global().filter(|name| name.starts_with("llvm."))?;
        Some(Called { case, site, call, name })
    }

    /// For messages that print no instruction: the calls in the function being checked, or else in all.
    fn all(case: &'a Case<'a>) -> impl Iterator<Item = Called<'a>> {
        let checked = case.function.filter(|function| function.header.is_definition);
        let functions = case.module.functions.iter().map(AsRef::as_ref);
        functions
            .filter(move |function| checked.is_none_or(|checked| std::ptr::eq(checked, *function)))
            .flat_map(sites)
            .filter_map(|site| Called::at(case, site))
    }

    fn argument(self, index: usize) -> Option<&'a Value> {
        self.call.arguments.get(index)
    }

    fn place(self, value: &Value) -> Option<Range<usize>> {
        self.case.range_of(&value.text).or(self.site.range())
    }

    /// Says that an argument is `actual` where it must be `required`.
    fn refuse(self, index: usize, role: &str, actual: &str, required: &str) -> Option<Explanation> {
        let value = self.argument(index)?;
        let title = format!("the {role} of {} must be {required}", global(self.name));
        let mut explanation = Explanation::new(title)
            .label(self.place(value), format!("{} is {actual}", nth_argument(self.call, index)))
            .evidence(facts(&[
                ("passed", format!("{} {value}: {actual}", value.ty)),
                ("required", required.to_owned()),
            ]));
        if let Some(definition) = self.site.function.defining(value) {
            explanation = explanation.label(definition.range(), "defined here");
        }
        Some(explanation.help(format!("pass {required} in place of `{value}`")))
    }

    /// What kind of thing a value is, for a sentence.
    fn origin(self, value: &Value) -> String {
        let function = self.site.function;
        match (value.local().and_then(|name| function.def_use().definition(name)), value.global()) {
            (Some(Definition::Parameter(_)), _) => {
                format!("a parameter of {}", global(function.name()))
            }
            (Some(Definition::Instruction(position)), _) => format!(
                "the result of `{}` in {}",
                function[position].opcode.keyword(),
                local(&function.blocks()[position.block].name)
            ),
            (_, Some(name)) => match self.case.module.header(name) {
                Some(header) if header.is_definition => "a function".to_owned(),
                Some(_) => "a function with no body".to_owned(),
                None => "a global".to_owned(),
            },
            _ => "a constant".to_owned(),
        }
    }
}

/// The name of the intrinsic that LLVM printed, which a file need not declare.
fn printed_intrinsic<'a>(case: &Case<'a>) -> Option<&'a str> {
    case.subjects.iter().find_map(|subject| match *subject {
        Subject::Function(function) => Some(function.name()),
        Subject::Other(printed) => printed.strip_prefix("ptr @"),
        _ => None,
    })
}
