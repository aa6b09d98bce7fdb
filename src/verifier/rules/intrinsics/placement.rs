//! Where an intrinsic may stand, and what must surround it.

use super::{Called, Rule};
use crate::ir::name::spell;
use crate::ir::{Function, Opcode};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Subject, global, local};

pub const DEFINED: Rule = Rule {
    code: "intrinsic-defined",
    text: "Names that start with `llvm.` belong to LLVM, so no module may give one a body.",
    messages: &["llvm intrinsics cannot be defined"],
    failing: "define void @llvm.helper() {\n  ret void\n}",
    repaired: "define void @helper() {\n  ret void\n}",
    explain: |case| {
        let function = case.function?;
        let own = function.name().strip_prefix("llvm.")?;
        Some(
            Explanation::new(format!(
                "{} has a body, but its name is reserved",
                global(function.name())
            ))
            .label(function.header_range(), "the prefix `llvm.` marks an intrinsic")
            .label(function.blocks().first()?.start_range(), "the body starts here")
            .help(format!("rename it to {}, or `declare` it with no body", global(own))),
        )
    },
};

pub const ADDRESS: Rule = Rule {
    code: "intrinsic-address",
    text: "An intrinsic has no address: it can only be called directly.",
    messages: &["Cannot take the address of an intrinsic", "Invalid user of intrinsic"],
    failing: "\
declare void @llvm.trap()
define ptr @f() {
  ret ptr @llvm.trap
}",
    repaired: "\
define void @trap() {
  call void @llvm.trap()
  unreachable
}
define ptr @f() {
  ret ptr @trap
}",
    explain: address,
};

fn address(case: &Case) -> Option<Explanation> {
    let (name, place) = match case.subjects.first()? {
        Subject::Instruction(site) => {
            let values = &site.operands[..site.operands.len() - usize::from(site.call().is_some())];
            let value = values
                .iter()
                .find(|value| value.global().is_some_and(|name| name.starts_with("llvm.")))?;
            (value.global()?.to_owned(), case.range_of(&value.text))
        }
        Subject::Global(name) => {
            let user = case.module.global(name)?;
            (user.initializer.as_ref()?.global()?.to_owned(), case.range_of(&user.text))
        }
        _ => return None,
    };
    let name = global(&name);
    Some(
        Explanation::new(format!("the intrinsic {name} is used as a pointer"))
            .label(place, "its address is taken here")
            .help(format!("define a function that calls {name}, and use the address of that")),
    )
}

pub const INVOKED: Rule = Rule {
    code: "intrinsic-invoked",
    text: "Only a few intrinsics, such as statepoints and `llvm.coro.resume`, may be the callee of an `invoke`.",
    messages: &[
        "Cannot invoke an intrinsic",
        "experimental_guard cannot be invoked",
        "experimental_deoptimize cannot be invoked",
    ],
    failing: "\
define void @f() personality ptr null {
  invoke void @llvm.trap() to label %next unwind label %pad
next:
  ret void
pad:
  %caught = landingpad i32 cleanup
  ret void
}",
    repaired: "\
define void @f() {
  call void @llvm.trap()
  br label %next
next:
  ret void
}",
    explain: |case| {
        let called = Called::of(case)?;
        let mut successors = called.site.successors().map(local);
        let (normal, unwind) = (successors.next()?, successors.next()?);
        Some(
            Explanation::new(format!("{} cannot be invoked", global(called.name)))
                .label(called.place(called.call.callee), format!("this would unwind to {unwind}"))
                .help(format!("use `call`, then branch to {normal}")),
        )
    },
};

const DEOPTIMIZES: &str = "\
define i32 @f() {
  %result = call i32 (...) @llvm.experimental.deoptimize.i32() [ \"deopt\"() ]
  ret i32 %result
}";

pub const DEOPT_BUNDLE: Rule = Rule {
    code: "deopt-state",
    text: "`llvm.experimental.guard` and `llvm.experimental.deoptimize` need exactly one `\"deopt\"` \
           bundle: the state in which the interpreter resumes.",
    messages: &["must have exactly one \"deopt\" operand bundle"],
    failing: "\
define i32 @f() {
  %result = call i32 (...) @llvm.experimental.deoptimize.i32()
  ret i32 %result
}",
    repaired: DEOPTIMIZES,
    explain: |case| {
        let stem = if case.says("guard") { ".guard" } else { ".deoptimize" };
        let count = |called: &Called| {
            called.call.bundles.iter().filter(|bundle| bundle.tag == "deopt").count()
        };
        let mut faulty = Called::all(case)
            .filter(|called| {
                called.name.contains(stem)
                    && called.site.opcode == Opcode::Call
                    && count(called) != 1
            })
            .peekable();
        let first = *faulty.peek()?;
        let title =
            format!("{} is called with {} `\"deopt\"` bundles", global(first.name), count(&first));
        let explanation = faulty.fold(Explanation::new(title), |explanation, called| {
            explanation.label(called.site.range(), format!("has {}, needs 1", count(&called)))
        });
        Some(explanation.help(match count(&first) {
            0 => "add `[ \"deopt\"(…) ]` after the arguments, with the values to resume from",
            _ => "merge the `\"deopt\"` bundles into one",
        }))
    },
};

pub const DEOPT_CONVENTION: Rule = Rule {
    code: "deoptimize-convention",
    text: "All overloads of `llvm.experimental.deoptimize` become one runtime function, so they share a calling convention.",
    messages: &["All llvm.experimental.deoptimize declarations"],
    failing: "\
declare i32 @llvm.experimental.deoptimize.i32(...)
declare fastcc i64 @llvm.experimental.deoptimize.i64(...)",
    repaired: "\
declare i32 @llvm.experimental.deoptimize.i32(...)
declare i64 @llvm.experimental.deoptimize.i64(...)",
    explain: |case| {
        // The parser may merge overloads, so the two that LLVM prints need not be those that differ.
        let functions = case.module.functions.iter().map(AsRef::as_ref);
        let mut overloads = functions
            .filter(|each: &&Function| each.name().starts_with("llvm.experimental.deoptimize"))
            .map(|each| (each, each.header.calling_convention.as_deref().unwrap_or("ccc")));
        let (one, first) = overloads.next()?;
        let (other, second) = overloads.find(|(_, convention)| *convention != first)?;
        Some(
            Explanation::new(format!(
                "{} and {} differ in calling convention",
                global(one.name()),
                global(other.name())
            ))
            .label(one.header_range(), format!("uses `{first}`"))
            .label(other.header_range(), format!("uses `{second}`"))
            .help(format!("declare both with `{first}`, or both with `{second}`")),
        )
    },
};

pub const FOLLOWER: Rule = Rule {
    code: "intrinsic-must-leave",
    text: "Some intrinsics leave the function for good. `llvm.experimental.deoptimize` is followed by a \
           `ret` of its result, and `llvm.amdgcn.cs.chain` by `unreachable`.",
    messages: &[
        "experimental_deoptimize must be followed by a return",
        "must be followed by unreachable",
    ],
    failing: "\
define i32 @f() {
  %result = call i32 (...) @llvm.experimental.deoptimize.i32() [ \"deopt\"() ]
  ret i32 0
}",
    repaired: DEOPTIMIZES,
    explain: follower,
};

fn follower(case: &Case) -> Option<Explanation> {
    let mut calls = Called::of(case)
        .into_iter()
        .chain(Called::all(case).filter(|called| called.name.contains(".deoptimize")));
    calls.find_map(|called| {
        let rest = &called.site.block().instructions[called.site.position.index + 1..];
        let next = rest.iter().find(|next| next.debug_record().is_none())?;
        let required = if case.says("unreachable") {
            "unreachable".to_owned()
        } else {
            let returns = next.opcode == Opcode::Ret;
            let is_right = next.operands.first().and_then(|value| value.local())
                == called.site.name.as_deref();
            if returns != case.says("of the value") || returns && is_right {
                return None;
            }
            called.site.name.as_ref().map_or("ret void".to_owned(), |name| {
                format!("ret {} %{}", called.site.ty, spell(name))
            })
        };
        Some(
            Explanation::new(format!("{} must be followed by `{required}`", global(called.name)))
                .label(called.site.range(), "this leaves the function")
                .label(next.range(), "but this comes next")
                .help(format!(
                    "end {} with `{required}` straight after the call",
                    local(&called.site.block().name)
                )),
        )
    })
}
