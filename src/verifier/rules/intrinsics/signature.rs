//! Declared signatures against those that LLVM requires.

use super::required::{Required, required};
use super::{Called, Rule, printed_intrinsic};
use crate::ir::{FunctionType, Type};
use crate::text::{Ink, Picture, ordinal};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, global};
use crate::verifier::fix::Fix;
use crate::verifier::manual::intrinsic_link;
use crate::verifier::rules::instructions::conversion::conversion;

pub const DECLARATION: Rule = Rule {
    code: "intrinsic-signature",
    text: "LLVM fixes the signature of each intrinsic. Where it leaves a type open, the other types \
           often have to follow that one.",
    messages: &[
        "Intrinsic has incorrect",
        "Intrinsic has too few arguments",
        "defined with variable arguments",
        "intrinsic argument ",
        "intrinsic return ",
        "intrinsic has incorrect",
        "intrinsic was not defined with",
    ],
    failing: "\
declare i32 @llvm.smax.i32(i32, i64)
define i32 @f(i32 %x) {
  %max = call i32 @llvm.smax.i32(i32 %x, i64 0)
  ret i32 %max
}",
    repaired: "\
declare i32 @llvm.smax.i32(i32, i32)
define i32 @f(i32 %x) {
  %max = call i32 @llvm.smax.i32(i32 %x, i32 0)
  ret i32 %max
}",
    explain: declaration,
};

fn declaration(case: &Case) -> Option<Explanation> {
    let name = printed_intrinsic(case)?;
    let called = Called::all(case).find(|called| called.name == name);
    let (declared, place) = match case.module.function(name) {
        Some(function) => (case.module.header(name)?.function_type(), function.header_range()),
        None => (called?.call.function_type.clone(), called?.site.range()),
    };
    let title = format!("{} does not have the signature that LLVM requires", global(name));
    let call =
        called.and_then(|called| called.site.range()).filter(|call| Some(call) != place.as_ref());
    let start =
        |fault: String| Explanation::new(title).label(place, fault).label(call, "called here");
    let Some(patterns) = case.signature else {
        let help = format!("give it the signature at {}", intrinsic_link(name));
        return Some(start(format!("has the type `{declared}`")).help(help));
    };
    let Required { types, is_example } = required(name, patterns, &declared);
    let heading = if is_example { "for example" } else { "required" };
    let (evidence, fault) = compare(["declared", heading], &slots(&declared), &types)?;
    let ty = format!("`{} ({})`", types.first()?, types[1..].join(", "));
    let help = match is_example {
        true => format!("convert the arguments, and call an overload that exists, such as {ty}"),
        false => format!("declare and call it with the type {ty}"),
    };
    Some(start(fault).evidence(evidence).help(help))
}

pub const CALL: Rule = Rule {
    code: "intrinsic-call-type",
    text: "A call of an intrinsic has exactly the type of its declaration. Each overload is a \
           function of its own.",
    messages: &["Intrinsic called with incompatible signature", "Invalid user of intrinsic"],
    failing: "\
declare i32 @llvm.umax.i32(i32, i32)
define i32 @f(i32 %x) {
  %max = call i32 @llvm.umax.i32(i32 %x)
  ret i32 %max
}",
    repaired: "\
declare i32 @llvm.umax.i32(i32, i32)
define i32 @f(i32 %x) {
  %max = call i32 @llvm.umax.i32(i32 %x, i32 1)
  ret i32 %max
}",
    explain: |case| {
        let called = Called::of(case)?;
        let declared = case.module.header(called.name)?.function_type();
        let (evidence, fault) = compare(
            ["called with", "declared"],
            &slots(called.call.function_type),
            &slots(&declared),
        )?;
        let mut pairs = called.call.arguments.iter().zip(&declared.parameters);
        let is_counted_right = called.call.arguments.len() == declared.parameters.len();
        let fix = match pairs.find(|(value, ty)| value.ty != **ty).filter(|_| is_counted_right) {
            Some((value, ty)) => {
                let Fix { help, edits } = conversion(case, called.site, value, &value.ty, ty);
                Fix { help: format!("call it as `{declared}`: for `{value}`, {help}"), edits }
            }
            None => Fix::advice(format!("call it as `{declared}`")),
        };
        Some(
            Explanation::new(format!(
                "this call does not have the type of {}",
                global(called.name)
            ))
            .label(called.site.range(), fault)
            .label(case.module.function(called.name)?.header_range(), "declared here")
            .evidence(evidence)
            .fix(fix),
        )
    },
};

/// The result, then the parameters.
fn slots(ty: &FunctionType) -> Vec<String> {
    let types = [&ty.result].into_iter().chain(&ty.parameters).map(Type::to_string);
    types.chain(ty.variadic.then(|| "...".to_owned())).collect()
}

/// A table of two signatures and their first difference, if there is one.
fn compare(heads: [&str; 2], actual: &[String], required: &[String]) -> Option<(Picture, String)> {
    let column = 18 + actual.iter().map(String::len).chain([heads[0].len()]).max()?;
    let mut table = Picture::default();
    table.row(None).pad_to(16).add(Ink::Dim, heads[0]).pad_to(column).add(Ink::Dim, heads[1]);
    let mut fault = None;
    for index in 0..actual.len().max(required.len()) {
        let slot = match index.checked_sub(1) {
            Some(at) => format!("{} parameter", ordinal(at)),
            None => "result".to_owned(),
        };
        let [has, needs] =
            [actual, required].map(|slots| slots.get(index).map_or("nothing", String::as_str));
        let row = table.row(None).cell(Ink::Dim, &slot, 16);
        row.add(Ink::Type, has).pad_to(column).add(Ink::Type, needs);
        if has != needs {
            row.add(Ink::Bad, "  <- differs");
            fault.get_or_insert(format!("{slot}: expected {needs}, found {has}"));
        }
    }
    Some((table, fault?))
}
