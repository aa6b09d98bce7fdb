//! Calls that do not fit their callee.

use crate::ir::name::spell;
use crate::ir::{Call, Entry, Function, Type, Value};
use crate::text::{counted, ordinal};
use crate::verifier::case::{Case, Site, global};
use crate::verifier::fix::Fix;
use crate::verifier::rules::builders::ANY_MESSAGE;
use crate::verifier::rules::calls::parts::{
    arguments, callee, declaration, declared_at, printed_call,
};
use crate::verifier::rules::edits::{insert, replace};
use crate::verifier::rules::instructions::conversion::{conversion, held_type, retype};
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::{definition_range, word_in};
use crate::verifier::{Explanation, Rule};

pub const MISMATCH: Rule = rule!("call-mismatch", mismatch,
    "A call has its callee's type. In text a call states its own, so another one is valid, but \
     undefined when it runs: passes may turn it into `unreachable`.",
    ["Call argument count mismatches", "Call argument type mismatches", "Call return type mismatches", ""],
    "declare void @g(i64)\n\ndefine void @f() {\n  call void @g(" ["i32" => "i64"] " 1)\n  ret void\n}");

pub const CONVENTION: Rule = rule!("convention-mismatch", convention,
    "A call does not inherit its callee's calling convention, or attributes such as `byval`. It must \
     repeat them, or it is undefined when it runs: passes may turn it into `unreachable`.",
    ["calling convention differ", "ABI attribute"],
    "declare fastcc void @g()\n\ndefine void @f() {\n  call " ["" => "fastcc "] "void @g()\n  ret void\n}");

pub const VARIABLE: Rule = rule!("call-variable", variable,
    "A call jumps to the address that it is given. That of a variable is data, even where the \
     variable holds a function's address.",
    ANY_MESSAGE,
    "@hook = external global ptr\n\ndefine void @f() {\n"
    ["  call void @hook()" => "  %target = load ptr, ptr @hook\n  call void %target()"] "\n  ret void\n}");

pub const RENAMED: Rule = rule!("callee-unknown", unknown_callee,
    "A declared function must exist at link time. A builder that is asked for a name twice makes a \
     second function, with a number after the name; and only LLVM defines names that start with `llvm.`.",
    ANY_MESSAGE,
    "declare void @g()\ndeclare void @g.1()\n\ndefine void @f() {\n  call void " ["@g.1" => "@g"] "()\n  ret void\n}");

/// The function that is called, directly or through a variable that is assigned once.
fn target<'a>(case: &Case<'a>, site: Site, call: Call) -> Option<&'a Function> {
    declaration(case, call).or_else(|| {
        let slot = site.function.defining(call.callee)?.load()?.pointer.local()?;
        let uses = site.function.def_use().uses(slot).iter();
        let stored: Vec<_> = uses.filter_map(|each| site.function[each.user].store()).collect();
        let [only] = stored[..] else { return None };
        case.module.function(only.value.global()?).filter(|_| !case.message.is_empty())
    })
}

fn mismatch(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let function = target(case, site, call)?;
    let (own, name) = (function.header.function_type(), global(function.name()));
    let found = |title: String, place, label: &str| {
        Explanation::new(title).label(place, label).label(function.header_range(), "declared here")
    };
    if case.message.is_empty() {
        // clang calls a function without a prototype in the same way, and declares it `(...)`.
        let is_lost = own.variadic && !call.function_type.variadic && !own.parameters.is_empty();
        let start = case.range_of(&call.callee.text)?.start;
        let list = own.to_string().strip_prefix(&own.result.to_string())?.trim().to_owned();
        let is_plain = !case.text[..start].trim_end().ends_with(')');
        return is_lost.then(|| {
            let help = format!("call it with its own type, `{own}`");
            found(format!("{name} is variadic, but is not called so"), site.range(), "lacks `...`")
                .fix(Fix::new(help, [insert(start, format!("{list} ")).filter(|_| is_plain)]))
        });
    }
    let (given, wanted) = (call.arguments.len(), own.parameters.len());
    let differs = |at: usize| {
        own.parameters.get(at) != call.arguments.get(at).map(|it| &it.ty)
            && (at < wanted || !own.variadic)
    };
    let table = if call.callee.global().is_some() {
        arguments(case, call, differs)
    } else {
        Default::default()
    };
    if case.says("count") {
        let help = match given < wanted {
            true => format!("add {}", counted(wanted - given, "argument")),
            false if function.name().contains("printf") || function.name().contains("scanf") => {
                format!("declare {name} as variadic, with `...`, and call it with that type")
            }
            false => format!(
                "remove {}, or add to the parameters of {name}",
                counted(given - wanted, "argument")
            ),
        };
        let title = format!("{name} takes {}, but gets {given}", counted(wanted, "argument"));
        return Some(found(title, site.range(), "called here").evidence(table).help(help));
    }
    if case.says("return type") {
        let title = format!("{name} returns `{}`, but the call expects `{}`", own.result, site.ty);
        let help = format!("call it with its own type, `{own}`, and convert the result if need be");
        return Some(found(title, site.range(), "called here").help(help));
    }
    let wrong: Vec<usize> = (0..given.min(wanted)).filter(|&at| differs(at)).collect();
    let at = *wrong.first()?;
    let (value, to) = (&call.arguments[at], &own.parameters[at]);
    let is_twin =
        |other: &&usize| own.parameters[**other] == value.ty && call.arguments[**other].ty == *to;
    let fix = match wrong.iter().find(is_twin) {
        Some(&other) => {
            let twin = &call.arguments[other];
            let swap = |at: &Value, other: &Value| retype(case, at, &at.ty, &other.ty, &other.text);
            let help = format!("swap the {} and the {} argument", ordinal(at), ordinal(other));
            Fix::new(help, [swap(value, twin), swap(twin, value)])
        }
        None => conversion(case, site, value, &value.ty, to),
    };
    let title = format!("the call passes `{}` where {name} takes `{to}`", value.ty);
    Some(
        found(title, case.range_of(&value.text), &format!("the {} argument", ordinal(at)))
            .evidence(table)
            .fix(fix),
    )
}

fn convention(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let function = target(case, site, call)?;
    let name = global(function.name());
    let explain = |title: String| {
        Explanation::new(title)
            .label(site.range(), "called here")
            .label(function.header_range(), "declared here")
    };
    if let Some((_, rest)) = case.message.split_once("ABI attribute ") {
        let word = rest.split(' ').next()?;
        let pairs = function.header.parameters.iter().zip(call.argument_attributes).enumerate();
        let mut pairs =
            pairs.map(|(at, (own, given))| (at, own.attributes.find(word), given.find(word)));
        let (at, own, given) =
            pairs.find(|(_, own, given)| own.map(|it| &it.text) != given.map(|it| &it.text))?;
        let fix = match (own, given) {
            (Some(own), None) => {
                let start = case.range_of(&call.arguments[at].text)?.start;
                Fix::new(
                    format!("add `{}` to the argument too", own.text),
                    [insert(start, format!("{} ", own.text))],
                )
            }
            _ => Fix::advice(format!("give the argument and the parameter the same `{word}`")),
        };
        return Some(
            explain(format!(
                "the call and {name} disagree on `{word}` for the {} argument",
                ordinal(at)
            ))
            .fix(fix),
        );
    }
    let own = function.header.calling_convention.as_deref().unwrap_or("ccc");
    let used = call.calling_convention.unwrap_or("ccc");
    let edit = match call.calling_convention {
        Some(used) => word_in(case, site.range(), &[used])
            .filter(|it| it.len() == used.len())
            .map(|it| (it, own.to_owned())),
        None => {
            insert(word_in(case, site.range(), &[site.opcode.keyword()])?.end, format!(" {own}"))
        }
    };
    let help = format!(
        "make the call `{own}` too, as `LLVMSetInstructionCallConv` and `setCallingConv` do"
    );
    Some(
        explain(format!("{name} is `{own}`, but is called as `{used}`"))
            .fix(Fix::new(help, [edit])),
    )
}

fn variable(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let slot = call.callee;
    let is_alias = slot
        .global()
        .and_then(|name| case.module.global(name))
        .is_some_and(|it| it.kind == "alias" || it.kind == "ifunc");
    let held =
        held_type(case, site, slot).filter(|held| matches!(held, Type::Ptr(_)) && !is_alias)?;
    Some(
        Explanation::new(format!(
            "this calls the variable `{slot}`, not the function that it holds"
        ))
        .label(case.range_of(&slot.text), "the address of data")
        .label(
            slot.local().and_then(|name| definition_range(case, site.function, name)),
            "defined here",
        )
        .help(format!("read it first with `load {held}, {} {slot}`, and call the result", slot.ty)),
    )
}

fn unknown_callee(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let name = call.callee.global()?;
    let header = case.module.header(name).filter(|header| !header.is_definition)?;
    let place = case.range_of_entry(Entry::Function(name));
    let explain = |title: String| {
        Explanation::new(title)
            .label(site.range(), "called here")
            .label(declared_at(case, call), "only declared")
            .caused_by(place.clone())
    };
    if name.starts_with("llvm.") {
        // LLVM's printer marks these.
        let is_unknown = case.text[..place.clone()?.start]
            .rsplit('\n')
            .take(3)
            .any(|line| line == "; Unknown intrinsic");
        return is_unknown.then(|| {
            explain(format!("LLVM has no intrinsic {}", callee(call)))
                .help("check its name in the language reference")
        });
    }
    let is_count = |digits: &str| digits.len() < 4 && digits.parse::<u32>().is_ok();
    if let Some((stem, _)) = name.rsplit_once('.').filter(|(_, digits)| is_count(digits)) {
        let first = case.module.header(stem)?;
        let edit = replace(case, call.callee, format!("@{}", spell(stem)));
        let help =
            format!("look {} up in the module, and add it only if it is not there", global(stem));
        let fix =
            Fix::new(help, [edit.filter(|_| first.function_type() == header.function_type())]);
        return Some(
            explain(format!(
                "{} is a second declaration of {}, and will not link",
                callee(call),
                global(stem)
            ))
            .fix(fix),
        );
    }
    let twin = (1..10).find_map(|count| case.module.header(&format!("{name}.{count}")))?;
    let is_meant = twin.is_definition && twin.linkage.is_none();
    is_meant.then(|| {
        explain(format!("{} has no body: that went to {}", callee(call), global(&twin.name))).help(
            format!("look {} up in the module, and add the body to that function", callee(call)),
        )
    })
}
