//! Attributes of functions, parameters, results and calls.

mod allocation;
mod combinations;
mod forms;
mod types;
mod values;

use similar::TextDiff;

use super::Rule;
use super::calls::parts::nth_argument;
use crate::ir::name::is_number;
use crate::ir::{Attribute, Attributes, Function, Type};
use crate::text::ordinal;
use crate::verifier::Explanation;
use crate::verifier::case::{Case, global, local};

pub const RULES: &[Rule] = &[
    types::WRONG_TYPE,
    types::POINTEE,
    types::RETURNED,
    combinations::CONFLICT,
    combinations::REQUIRES,
    combinations::REPEATED,
    combinations::ORDER,
    combinations::POSITION,
    values::CHOICE,
    values::NUMBER,
    values::VSCALE,
    allocation::SIZE,
    allocation::KIND,
    allocation::ZEROED,
    forms::ARGUMENT,
];

/// Something that carries attributes: a function or call, its result, or one of its parameters.
struct Holder<'a> {
    case: &'a Case<'a>,
    /// For a sentence.
    name: String,
    /// `None` for the function or call itself.
    ty: Option<&'a Type>,
    is_parameter: bool,
    written: &'a Attributes,
    /// With groups opened.
    attributes: Attributes,
}

impl<'a> Holder<'a> {
    fn new(case: &'a Case, name: String, ty: Option<&'a Type>, written: &'a Attributes) -> Self {
        Holder {
            case,
            name,
            ty,
            is_parameter: false,
            written,
            attributes: case.module.expand(written),
        }
    }

    /// Those of the call or function that LLVM printed: itself, its result, then its parameters.
    fn all(case: &'a Case<'a>) -> Vec<Holder<'a>> {
        let parameter = |name, ty, written| Holder {
            is_parameter: true,
            ..Holder::new(case, name, Some(ty), written)
        };
        let mut holders = Vec::new();
        if let Some(call) = case.site().and_then(|site| site.placed().call()) {
            let result = Some(&call.function_type.result);
            holders.push(Holder::new(case, "this call".to_owned(), None, call.attributes));
            holders.push(Holder::new(
                case,
                "the result".to_owned(),
                result,
                call.return_attributes,
            ));
            let arguments = call.arguments.iter().zip(call.argument_attributes).zip(0..);
            holders.extend(arguments.map(|((value, written), at)| {
                parameter(nth_argument(call, at), &value.ty, written)
            }));
        } else if let Some(function) = case.function {
            let header = &function.header;
            holders.push(Holder::of(case, function));
            holders.push(Holder::new(
                case,
                "the result".to_owned(),
                Some(&header.return_type),
                &header.return_attributes,
            ));
            holders.extend(header.parameters.iter().zip(0..).map(|(each, at)| {
                let name = if is_number(&each.name) {
                    format!("the {} parameter", ordinal(at))
                } else {
                    local(&each.name)
                };
                parameter(name, &each.ty, &each.attributes)
            }));
        }
        holders
    }

    fn of(case: &'a Case, function: &'a Function) -> Holder<'a> {
        Holder::new(case, global(function.name()), None, &function.header.attributes)
    }

    /// Labels an attribute. One from a group is labelled first where the group is used.
    fn mark(
        &self,
        explanation: Explanation,
        attribute: &Attribute,
        text: impl Into<String>,
    ) -> Explanation {
        let place = self.case.range_of(&attribute.text);
        let is_direct = self.written.iter().any(|each| self.case.range_of(&each.text) == place);
        let group = self.written.iter().find(|each| each.group().is_some()).filter(|_| !is_direct);
        let used = group.and_then(|group| self.case.range_of(&group.text));
        let is_marked = explanation.labels.iter().any(|(range, _)| Some(range) == used.as_ref());
        explanation.label(used.filter(|_| !is_marked), "from this group").label(place, text)
    }
}

/// The first text in quotes of either kind.
fn quoted(message: &str) -> Option<&str> {
    message.split(['\'', '"']).nth(1)
}

fn argument(attribute: &Attribute) -> &str {
    attribute.argument.as_deref().unwrap_or("").trim_matches('"')
}

/// The choice that is spelled most like `written`.
pub(super) fn nearest<'a>(
    written: &str,
    choices: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let written: String = written.to_lowercase().chars().take(64).collect();
    choices.min_by_key(|choice| {
        -(TextDiff::from_chars(written.as_str(), *choice).ratio() * 1000.0) as i32
    })
}
