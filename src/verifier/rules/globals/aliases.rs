//! What aliases and ifuncs point to.

use super::Symbol;
use crate::ir::Value;
use crate::ir::lexer::{TokenKind, tokens};
use crate::verifier::case::{Case, global};
use crate::verifier::rules::evidence::sentence;
use crate::verifier::rules::macros::rule;
use crate::verifier::{Explanation, Rule};

pub const ALIAS: Rule = rule!("alias-target", alias,
    "An alias is another name for something that this module emits. The way there has no cycle, and \
     no alias that the linker may replace.",
    ["Alias must point to a definition", "Aliases cannot form a cycle", "Alias cannot point to an interposable",
     "available_externally alias must point to"],
    "@g = " ["external global i32" => "global i32 0"] "\n@a = alias i32, ptr @g");

pub const IFUNC: Rule = rule!("ifunc-resolver", ifunc,
    "The loader calls an ifunc's resolver to get an address, so the resolver is a function that this \
     module defines and that returns a pointer.",
    ["IFunc must have a Function resolver", "IFunc resolver must be a definition", "IFunc resolver must return a pointer"],
    "@f = ifunc void (), ptr @pick\n\n" ["declare ptr @pick()" => "define ptr @pick() {\n  ret ptr null\n}"] "");

/// Longer chains of aliases get no explanation.
const MOST_HOPS: usize = 64;

fn mentioned(case: &Case, value: &Value) -> Option<Symbol> {
    Symbol::named(case, &tokens(&value.text).find(|token| token.kind == TokenKind::Global)?.name())
}

fn alias(case: &Case) -> Option<Explanation> {
    let start = Symbol::of(case)?;
    let target = |name: &str| case.module.global(name)?.initializer.clone();
    let (name, value) = (global(&start.name), target(&start.name)?);
    let mut chain = vec![start.name.clone()];
    while chain.len() < MOST_HOPS {
        let next = mentioned(case, &target(chain.last()?)?)?;
        let (other, is_repeat) = (global(&next.name), chain.contains(&next.name));
        chain.push(next.name.clone());
        let is_replaceable =
            ["weak", "linkonce", "extern_weak", "common"].contains(&next.linkage.as_str());
        let fault = if case.says("cycle") {
            is_repeat.then(|| {
                (
                    "in a cycle of aliases".to_owned(),
                    "point one of them at a variable or a function".to_owned(),
                )
            })
        } else if case.says("interposable") {
            (next.kind == "alias" && is_replaceable).then(|| {
                (
                    format!("a `{}` alias, which the linker may replace", next.linkage),
                    format!("point {name} straight at the target of {other}"),
                )
            })
        } else if case.says("available_externally") {
            (next.linkage != "available_externally" || value.global().is_none()).then(|| {
                let fault = if value.global().is_some() { "not `available_externally` as the alias is" } else { "inside an expression" };
                (fault.to_owned(), format!("remove `available_externally` from {name}, or point it straight at a global that has it"))
            })
        } else {
            next.absence().map(|why| {
                (
                    why.to_owned(),
                    format!("define {other} in this module, or use it directly and remove {name}"),
                )
            })
        };
        if let Some((fault, help)) = fault {
            let path: Vec<_> = chain.iter().map(|name| global(name)).collect();
            return Some(
                Explanation::new(format!("{name} leads to {other}, which is {fault}"))
                    .label(case.range_of(&value.text), "")
                    .label(next.range.filter(|_| next.name != start.name), "")
                    .evidence(if path.len() > 2 {
                        sentence(&path.join(" -> "))
                    } else {
                        Default::default()
                    })
                    .help(help),
            );
        }
        if next.kind != "alias" {
            break;
        }
    }
    None
}

fn ifunc(case: &Case) -> Option<Explanation> {
    let symbol = Symbol::of(case)?;
    let value = case.module.global(&symbol.name)?.initializer.clone()?;
    let resolver = mentioned(case, &value);
    let (fault, help) = if case.says("a definition") {
        (
            format!("is {}", resolver.as_ref()?.absence()?),
            format!("define `{value}` in this module"),
        )
    } else if case.says("return a pointer") {
        let ty = &case.module.header(value.global()?)?.return_type;
        (format!("returns `{ty}`"), format!("make `{value}` return the chosen function as a `ptr`"))
    } else {
        let what = if value.global().is_some() { "not a function" } else { "a computed address" };
        (format!("is {what}"), "name a function that returns the address to use".to_owned())
    };
    Some(
        Explanation::new(format!("the resolver of {} {fault}", global(&symbol.name)))
            .label(case.range_of(&value.text), "")
            .label(resolver.and_then(|resolver| resolver.range), "")
            .help(help),
    )
}
