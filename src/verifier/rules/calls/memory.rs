//! Arguments that must come from a special place: `inalloca`, `swifterror` and `preallocated`.

use super::parts::{
    arguments, callee, calls_in, marked, nth_argument, origin, printed_call, suspects,
};
use crate::ir::{Call, Value};
use crate::text::counted;
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Site, Subject, local};
use crate::verifier::rules::Rule;

macro_rules! passing {
    ($attribute:literal, $slot:literal) => {
        concat!(
            "declare void @g(ptr ",
            $attribute,
            ")\ndefine void @f() {\n  %slot = alloca ",
            $slot,
            "\n  call void @g(ptr ",
            $attribute,
            " %slot)\n  ret void\n}"
        )
    };
}

pub const INALLOCA: Rule = Rule {
    code: "call-inalloca",
    text: "An `inalloca` argument is the callee's argument memory itself, so its `alloca` must be marked \
           `inalloca` to be placed there.",
    messages: &["inalloca argument for call has mismatched alloca"],
    failing: passing!("inalloca(i32)", "i32"),
    repaired: passing!("inalloca(i32)", "inalloca i32"),
    explain: |case| unmarked_source(case, "inalloca"),
};

pub const SWIFTERROR: Rule = Rule {
    code: "call-swifterror",
    text: "A `swifterror` argument lives in a register. It must be an `alloca` or a parameter that is \
           itself marked `swifterror`.",
    messages: &["swifterror argument for call has mismatched", "swifterror argument should come"],
    failing: passing!("swifterror", "ptr"),
    repaired: passing!("swifterror", "swifterror ptr"),
    explain: |case| unmarked_source(case, "swifterror"),
};

fn unmarked_source(case: &Case, name: &str) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let at = *marked(case, call, name).first()?;
    let (value, subject) = (&call.arguments[at], case.subjects.first()?);
    let help = match subject {
        Subject::Instruction(slot) if slot.alloca().is_some() => {
            format!("write `alloca {name} {}`", slot.alloca()?.allocated)
        }
        Subject::Argument(..) => format!("mark the parameter `{value}` as `{name}`"),
        _ => format!("pass the result of `alloca {name} ptr` instead"),
    };
    Some(
        Explanation::new(format!("`{value}` is passed as `{name}`, but is not made so"))
            .label(case.range_of(&value.text), origin(site.function, value))
            .label(case.range_of_subject(subject), format!("not `{name}`"))
            .evidence(arguments(case, call, |row| row == at))
            .help(help),
    )
}

pub const SWIFTERROR_USE: Rule = Rule {
    code: "swifterror-use",
    text: "A `swifterror` slot has no real address. It may only be loaded from, stored to, or passed as \
           a `swifterror` argument.",
    messages: &["swifterror value "],
    failing: "\
declare void @g(ptr)
define void @f(ptr swifterror %error) {
  call void @g(ptr %error)
  ret void
}",
    repaired: "\
declare void @g(ptr swifterror)
define void @f(ptr swifterror %error) {
  call void @g(ptr swifterror %error)
  ret void
}",
    explain: swifterror_use,
};

fn swifterror_use(case: &Case) -> Option<Explanation> {
    let (user, slot) = (case.sites().last()?, case.subjects.first()?);
    let name = match slot {
        Subject::Instruction(site) => site.placed().name.as_ref()?,
        Subject::Argument(function, at) => &function.header.parameters.get(*at)?.name,
        _ => return None,
    };
    let at = user.operands.iter().position(|value| value.local() == Some(name))?;
    let (name, opcode) = (local(name), user.opcode.keyword());
    let explanation = Explanation::new(format!(
        "the address of the `swifterror` slot {name} is used by `{opcode}`"
    ))
    .label(case.range_of(&user.operands[at].text), "used as a plain pointer")
    .label(case.range_of_subject(slot), "marked `swifterror` here");
    Some(match user.call() {
        Some(call) => explanation.evidence(arguments(case, call, |row| row == at)).help(format!(
            "mark {} `swifterror`, here and in {}",
            nth_argument(call, at),
            callee(call)
        )),
        None => explanation.help(format!("load the error from {name}, and use that value")),
    })
}

macro_rules! preallocating {
    ($count:literal, $bundle:literal) => {
        concat!(
            "declare void @g(ptr preallocated(i32))
define void @f() {
  %setup = call token @llvm.call.preallocated.setup(i32 ",
            $count,
            ")
  %slot = call ptr @llvm.call.preallocated.arg(token %setup, i32 0) preallocated(i32)
  call void @g(ptr preallocated(i32) %slot)",
            $bundle,
            "\n  ret void\n}"
        )
    };
}

pub const PREALLOCATED: Rule = Rule {
    code: "call-preallocated",
    text: "A call with `preallocated` arguments names their setup in a `\"preallocated\"` bundle, unless \
           it is `musttail` and forwards its own. Only `llvm.call.preallocated.arg` has the attribute on \
           the call itself, and it must.",
    messages: &[
        "preallocated operand either requires",
        "preallocated as a call site attribute",
        "preallocated.arg must be called with",
    ],
    failing: preallocating!("1", ""),
    repaired: preallocating!("1", " [\"preallocated\"(token %setup)]"),
    explain: preallocated,
};

const SETUP: &str = "llvm.call.preallocated.setup";
const SLOT: &str = "llvm.call.preallocated.arg";

fn preallocated(case: &Case) -> Option<Explanation> {
    suspects(case).into_iter().find_map(|(site, call)| {
        let name = callee(call);
        if !case.says("either") {
            let is_slot = site.callee_name() == Some(SLOT);
            let is_marked = case.module.expand(call.attributes).has("preallocated");
            let (verb, help) = match is_slot {
                true => {
                    ("lacks", "add `preallocated(TYPE)` after the arguments, with the slot's type")
                }
                false => ("has", "move `preallocated` to the argument that it describes"),
            };
            return (is_slot != is_marked && is_slot == case.says("must be called")).then(|| {
                Explanation::new(format!("the call of {name} {verb} the attribute `preallocated`"))
                    .label(site.range(), "called here")
                    .help(help)
            });
        }
        let marked = marked(case, call, "preallocated");
        let value = &call.arguments[*marked.first()?];
        let slot = site.function.defining(value).filter(|slot| slot.callee_name() == Some(SLOT));
        let token = slot.and_then(|slot| slot.operands.first()).map_or("TOKEN", |it| &it.text);
        let (fault, help) = match call.tail {
            Some("musttail") => ("both a bundle and `musttail`", "remove the bundle".to_owned()),
            _ => ("no bundle", format!("add `[\"preallocated\"(token {token})]` to the call")),
        };
        Some(
            Explanation::new(format!("`{value}` is `preallocated`, but the call has {fault}"))
                .label(case.range_of(&value.text), format!("passed to {name}"))
                .evidence(arguments(case, call, |at| marked.contains(&at)))
                .help(help),
        )
    })
}

pub const PREALLOCATED_SETUP: Rule = Rule {
    code: "preallocated-setup",
    text: "`llvm.call.preallocated.setup` reserves a constant number of slots for one call, which has \
           that many `preallocated` arguments. Its token goes only to that call's bundle and to the \
           `arg` and `teardown` intrinsics.",
    messages: &[
        "llvm.call.preallocated.setup arg",
        "llvm.call.preallocated.alloc arg index",
        "at most one call corresponding to a llvm.call.preallocated.setup",
        "cannot use preallocated intrinsics on a call without",
        "token argument must be a llvm.call.preallocated.setup",
    ],
    failing: preallocating!("2", " [\"preallocated\"(token %setup)]"),
    repaired: preallocating!("1", " [\"preallocated\"(token %setup)]"),
    explain: setup,
};

fn setup(case: &Case) -> Option<Explanation> {
    let function = case.function?;
    if !case.says("token argument") {
        let mut setups = calls_in(function).filter(|(site, _)| site.callee_name() == Some(SETUP));
        return setups.find_map(|(site, call)| misused_setup(case, site, call.arguments.first()?));
    }
    calls_in(function).find_map(|(site, call)| {
        site.callee_name().filter(|name| case.message.starts_with(name))?;
        let token = call.arguments.first()?;
        let is_sound = function.defining(token).is_some_and(|it| it.callee_name() == Some(SETUP));
        (!is_sound).then(|| {
            Explanation::new(format!("{} is given `{token}`, which is no setup", callee(call)))
                .label(case.range_of(&token.text), origin(function, token))
                .help(format!("pass the result of `@{SETUP}`"))
        })
    })
}

fn misused_setup(case: &Case, setup: Site, count: &Value) -> Option<Explanation> {
    let token = setup.placed().name.as_ref()?;
    let name = local(token);
    let uses = setup.function.def_use().uses(token).iter();
    let sites = uses.map(|each| Site { function: setup.function, position: each.user });
    let users: Vec<(Site, Call)> = sites.filter_map(|it| Some((it, it.placed().call()?))).collect();
    let Some(slots) = count.unsigned() else {
        return case.says("must be a constant").then(|| {
            Explanation::new(format!("{name} reserves `{count}` slots, which is no constant"))
                .label(case.range_of(&count.text), origin(setup.function, count))
                .help("write the number of `preallocated` arguments as a literal")
        });
    };
    let reserves = format!("reserves {}", counted(slots as usize, "slot"));
    if case.says("arg index") {
        let takers = users.iter().filter(|(site, _)| site.callee_name() == Some(SLOT));
        let mut indices = takers.filter_map(|(_, call)| call.arguments.get(1));
        let index = indices.find(|index| index.unsigned().is_none_or(|index| index >= slots))?;
        return Some(
            Explanation::new(format!("{name} has no slot `{index}`"))
                .label(case.range_of(&index.text), "asked for here")
                .label(setup.range(), reserves)
                .help(format!("use a literal index below {slots}, or reserve more slots")),
        );
    }
    let mut calls = users.iter().filter(|(_, call)| !call.bundles.is_empty());
    let &(site, call) = calls.next()?;
    if case.says("at most one") {
        return Some(
            Explanation::new(format!("{name} serves more than one call"))
                .label(calls.next()?.0.range(), "used again here")
                .label(site.range(), "first used here")
                .help(format!("give each call its own `@{SETUP}`")),
        );
    }
    let marked = marked(case, call, "preallocated");
    let passed = counted(marked.len(), "`preallocated` argument");
    let help = match marked.len() {
        0 => "mark the arguments `preallocated`, or remove the setup and its bundle".to_owned(),
        count => format!("pass `i32 {count}` to the setup"),
    };
    (marked.is_empty() || marked.len() as u64 != slots).then(|| {
        Explanation::new(format!("{name} {reserves} for a call with {passed}"))
            .label(case.range_of(&count.text), reserves)
            .label(site.range(), format!("has {passed}"))
            .evidence(arguments(case, call, |_| false))
            .help(help)
    })
}
