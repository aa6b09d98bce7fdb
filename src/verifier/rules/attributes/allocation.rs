//! The attributes that describe allocators.

use super::{Holder, Rule, argument};
use crate::ir::{Function, Type};
use crate::text::ordinal;
use crate::verifier::Explanation;
use crate::verifier::case::{Case, global};
use crate::verifier::rules::evidence::facts;

pub const SIZE: Rule = Rule {
    code: "allocsize",
    text: "The numbers in `allocsize` are the positions, from 0, of integer parameters.",
    messages: &["'allocsize' "],
    failing: "declare ptr @grow(ptr, i64) allocsize(0)",
    repaired: "declare ptr @grow(ptr, i64) allocsize(1)",
    explain: size,
};

fn size(case: &Case) -> Option<Explanation> {
    let holders = Holder::all(case);
    let holder = holders.first()?;
    let attribute = holder.attributes.find("allocsize")?;
    let (nth, role) = if case.says("element size") { (0, "size") } else { (1, "count") };
    let index: usize = argument(attribute).split(',').nth(nth)?.trim().parse().ok()?;
    let types: Vec<&Type> =
        holders.iter().filter(|each| each.is_parameter).filter_map(|each| each.ty).collect();
    let fault = types.get(index).map_or(format!("there is no position {index}"), |ty| {
        format!("position {index}, the {} parameter, is `{ty}`", ordinal(index))
    });
    let rows: Vec<_> = types
        .iter()
        .enumerate()
        .map(|(at, ty)| (format!("position {at}"), format!("the {} parameter, {ty}", ordinal(at))))
        .collect();
    let integers: Vec<String> = (0..types.len())
        .filter(|&at| types[at].int_width().is_some())
        .map(|at| at.to_string())
        .collect();
    let help = match integers.is_empty() {
        true => format!("add an integer parameter for the {role}, or remove `allocsize`"),
        false => format!("name the position of an integer parameter: {}", integers.join(" or ")),
    };
    let explanation =
        Explanation::new(format!("`{}` names no integer parameter as the {role}", attribute.text));
    Some(holder.mark(explanation, attribute, fault).evidence(facts(&rows)).help(help))
}

pub const KIND: Rule = Rule {
    code: "allockind",
    text: "`allockind` holds exactly one of `alloc`, `realloc` and `free`. The first two may add \
           `aligned`, and either `zeroed` or `uninitialized`.",
    messages: &["'allockind()'", "'allockind(\"free\")'"],
    failing: "declare ptr @calloc(i64, i64) allockind(\"zeroed\")",
    repaired: "declare ptr @calloc(i64, i64) allockind(\"alloc,zeroed\")",
    explain: kind,
};

fn kind(case: &Case) -> Option<Explanation> {
    let (title, help) = if case.says("exactly one") {
        (
            "`allockind` does not name exactly one operation",
            "keep or add one of `alloc`, `realloc` and `free`",
        )
    } else if case.says("both") {
        (
            "`allockind` calls new memory both zeroed and uninitialized",
            "remove `zeroed` or `uninitialized`",
        )
    } else {
        (
            "`allockind` describes the new memory of a function that frees",
            "write `allockind(\"free\")`",
        )
    };
    each_faulty(case, "allockind", title, help, |_, value| {
        let (operations, modifiers): (Vec<&str>, Vec<&str>) =
            value.split(',').partition(|word| matches!(*word, "alloc" | "realloc" | "free"));
        match operations[..] {
            [] if case.says("exactly one") => Some("no operation".to_owned()),
            [_, _, ..] if case.says("exactly one") => {
                Some(format!("both {}", operations.join(" and ")))
            }
            ["free"] => (case.says("modifiers") && !modifiers.is_empty())
                .then(|| format!("`free` with {}", modifiers.join(", "))),
            [_] if case.says("both")
                && modifiers.contains(&"zeroed")
                && modifiers.contains(&"uninitialized") =>
            {
                Some("it cannot be both".to_owned())
            }
            _ => None,
        }
    })
}

pub const ZEROED: Rule = Rule {
    code: "alloc-variant-zeroed",
    text: "`\"alloc-variant-zeroed\"` names an allocator that can stand in for this one: of the same \
           family and signature, and marked `zeroed`.",
    messages: &["'alloc-variant-zeroed' must"],
    failing: "\
declare ptr @get(i64) \"alloc-variant-zeroed\"=\"get_zeroed\"
declare ptr @get_zeroed(i64) allockind(\"alloc\")",
    repaired: "\
declare ptr @get(i64) \"alloc-variant-zeroed\"=\"get_zeroed\"
declare ptr @get_zeroed(i64) allockind(\"alloc,zeroed\")",
    explain: zeroed,
};

fn zeroed(case: &Case) -> Option<Explanation> {
    let value_of = |function: &Function, name: &str| {
        Holder::of(case, function)
            .attributes
            .find(name)
            .map(|attribute| argument(attribute).to_owned())
    };
    let signature = |function: &Function| {
        let parameters: Vec<String> =
            function.header.parameters.iter().map(|each| each.ty.to_string()).collect();
        format!("{} ({})", function.header.return_type, parameters.join(", "))
    };
    let title = "`\"alloc-variant-zeroed\"` names no function that can stand in for this allocator";
    let help = "name a function with the same signature and `\"alloc-family\"`, and `zeroed` in its `allockind`";
    each_faulty(case, "alloc-variant-zeroed", title, help, |function, value| {
        if case.says("empty") {
            return value.is_empty().then(|| "the name is empty".to_owned());
        }
        let (variant, name) = (case.module.function(value)?, global(value));
        let family = value_of(function, "alloc-family");
        let is_kin = family.is_none() || family == value_of(variant, "alloc-family");
        let is_zeroed = value_of(variant, "allockind").is_some_and(|kind| kind.contains("zeroed"));
        if case.says("alloc-family") {
            family
                .filter(|_| !is_kin)
                .map(|family| format!("{name} is not in the family \"{family}\""))
        } else if case.says("allockind") {
            (is_kin && !is_zeroed).then(|| format!("{name} is not marked `zeroed`"))
        } else {
            let (ours, theirs) = (signature(function), signature(variant));
            (case.says("signature") && ours != theirs)
                .then(|| format!("{name} is `{theirs}`, not `{ours}`"))
        }
    })
}

/// LLVM names no function with these messages, so each that has the fault is labelled.
fn each_faulty(
    case: &Case,
    name: &str,
    title: &str,
    help: &str,
    fault: impl Fn(&Function, &str) -> Option<String>,
) -> Option<Explanation> {
    let mut explanation = Explanation::new(title).help(help);
    for function in &case.module.functions {
        if case.function.is_some_and(|checked| checked.name() != function.name()) {
            continue;
        }
        let holder = Holder::of(case, function);
        if let Some(attribute) = holder.attributes.find(name)
            && let Some(fault) = fault(function, argument(attribute))
        {
            explanation = holder.mark(explanation, attribute, fault);
        }
    }
    (!explanation.labels.is_empty()).then_some(explanation)
}
