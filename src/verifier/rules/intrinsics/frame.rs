//! Intrinsics that refer to the enclosing function and its stack frame.

use super::{Called, Rule};
use crate::ir::lexer::tokens;
use crate::ir::{Function, Placed};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, global, local};
use crate::verifier::rules::evidence::facts;

pub const GC: Rule = Rule {
    code: "gc-strategy-missing",
    text: "A function that uses a garbage collection intrinsic names its collector with `gc \"…\"`.",
    messages: &["Enclosing function does not use GC"],
    failing: "\
define void @f() {
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr null)
  ret void
}",
    repaired: "\
define void @f() gc \"shadow-stack\" {
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr null)
  ret void
}",
    explain: |case| {
        let called = Called::of(case)?;
        let (function, name) = (called.site.function, global(called.site.function.name()));
        let in_use = case.module.functions.iter().find_map(|other| other.header.gc.as_deref());
        Some(
            Explanation::new(format!(
                "{name} calls {} but names no collector",
                global(called.name)
            ))
            .label(called.site.range(), "this needs a collector")
            .label(function.header_range(), "no `gc` here")
            .help(format!(
                "add a strategy, such as `gc \"{}\"`, to {name}",
                in_use.unwrap_or("shadow-stack")
            )),
        )
    },
};

pub const VARIADIC: Rule = Rule {
    code: "va-start",
    text: "`llvm.va_start` reads the variable arguments of the enclosing function, which must have some.",
    messages: &["va_start called in a non-varargs function"],
    failing: "define void @f(ptr %list) {\n  call void @llvm.va_start.p0(ptr %list)\n  ret void\n}",
    repaired: "define void @f(ptr %list, ...) {\n  call void @llvm.va_start.p0(ptr %list)\n  ret void\n}",
    explain: |case| {
        let called = Called::all(case).find(|called| {
            called.name.starts_with("llvm.va_start") && !called.site.function.header.variadic
        })?;
        let (function, name) = (called.site.function, global(called.site.function.name()));
        Some(
            Explanation::new(format!("{name} has no variable arguments to start on"))
                .label(called.site.range(), "this reads them")
                .label(function.header_range(), "the parameters do not end in `...`")
                .help(format!("end the parameters of {name} with `...`, or pass it a `va_list` that is already started")),
        )
    },
};

pub const ORIGIN: Rule = Rule {
    code: "intrinsic-operand-origin",
    text: "Some intrinsics name an object rather than take a value, so the argument must be the \
           `alloca`, `catchpad`, function or global itself.",
    messages: &[
        "llvm.gcroot parameter",
        "llvm.stackprotector parameter #2",
        "llvm.lifetime.start/end can only be used",
        "eh.exceptionpointer argument must be a catchpad",
        "llvm.localrecover first argument",
        "llvm.init_trampoline parameter #2",
        "llvm.threadlocal.address",
    ],
    failing: "\
define void @f(ptr %slot) {
  call void @llvm.lifetime.start.p0(ptr %slot)
  ret void
}",
    repaired: "\
define void @f() {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  ret void
}",
    explain: origin,
};

fn origin(case: &Case) -> Option<Explanation> {
    let called = Called::of(case).or_else(|| {
        // The messages of `llvm.threadlocal.address` print nothing.
        Called::all(case).filter(|called| called.name.starts_with("llvm.threadlocal")).find(
            |called| match called.argument(0).and_then(|value| value.global()) {
                Some(name) => case.says("isThreadLocal") && !is_thread_local(case, name),
                None => case.says("GlobalValue"),
            },
        )
    })?;
    let last = called.call.arguments.len().checked_sub(1)?;
    if case.says("either be a pointer alloca") {
        let allocated = called.site.function.defining(called.argument(0)?)?.alloca()?.allocated;
        let actual = format!("an `alloca` of `{allocated}`");
        let explanation = called.refuse(0, "root", &actual, "an `alloca` of a pointer")?;
        return Some(explanation.help(format!(
            "allocate a `ptr`, or describe the `{allocated}` with a non-null constant as the 2nd argument"
        )));
    }
    let (_, index, role, required) = [
        ("gcroot parameter #1", 0, "root", "an `alloca`"),
        ("gcroot parameter #2", 1, "metadata", "a constant"),
        ("stackprotector", 1, "slot", "an `alloca`"),
        ("lifetime", last, "object", "an `alloca` itself"),
        ("exceptionpointer", 0, "token", "the result of a `catchpad`"),
        ("localrecover", 0, "parent", "a function defined in this module"),
        ("init_trampoline", 1, "target", "a function"),
        ("threadlocal", 0, "variable", "a `thread_local` global"),
    ]
    .into_iter()
    .find(|(words, ..)| case.says(words))?;
    let lack = if case.says("isThreadLocal") { " without `thread_local`" } else { "" };
    called.refuse(index, role, &(called.origin(called.argument(index)?) + lack), required)
}

fn is_thread_local(case: &Case, name: &str) -> bool {
    case.module
        .global(name)
        .is_some_and(|global| tokens(&global.text).any(|token| token.text == "thread_local"))
}

const ESCAPES: &str = "\
define void @parent() {
  %slot = alloca i32
  call void (...) @llvm.localescape(ptr %slot)
  ret void
}
define ptr @child(ptr %frame) {
  %slot = call ptr @llvm.localrecover(ptr @parent, ptr %frame, i32 0)
  ret ptr %slot
}";

pub const ESCAPE: Rule = Rule {
    code: "localescape",
    text: "A function calls `llvm.localescape` once at most, in its entry block, on allocas of that \
           block with a constant size.",
    messages: &[
        "llvm.localescape used outside",
        "multiple calls to llvm.localescape",
        "llvm.localescape only accepts",
    ],
    failing: "\
define void @parent(i32 %count) {
  %slot = alloca i32, i32 %count
  call void (...) @llvm.localescape(ptr %slot)
  ret void
}",
    repaired: ESCAPES,
    explain: escape,
};

fn escape(case: &Case) -> Option<Explanation> {
    let called = Called::of(case)?;
    let function = called.site.function;
    let entry = function.blocks().first()?;
    if case.says("only accepts") {
        return called.call.arguments.iter().enumerate().find_map(|(index, value)| {
            let alloca = function.defining(value).and_then(|definition| definition.alloca());
            let is_in_entry =
                entry.instructions.iter().any(|each| each.name.as_deref() == value.local());
            let actual =
                match alloca.map(|alloca| alloca.count.filter(|count| count.int().is_none())) {
                    Some(Some(count)) => format!("an `alloca` sized by `{count}`"),
                    Some(None) if is_in_entry => return None,
                    _ if value.text == "null" => return None,
                    _ => called.origin(value),
                };
            called.refuse(index, "slot", &actual, "a fixed-size `alloca` of the entry block")
        });
    }
    let explanation = Explanation::new(format!(
        "{} misplaces a call of `@llvm.localescape`",
        global(function.name())
    ));
    Some(if case.says("outside") {
        explanation
            .label(called.site.range(), format!("this is in {}", local(&called.site.block().name)))
            .help(format!("move the call to the entry block, {}", local(&entry.name)))
    } else {
        explanation
            .label(called.site.range(), "a further call")
            .label(escape_in(function)?.range(), "the first call")
            .help("pass all the allocas to the first call, and delete this one")
    })
}

fn escape_in(function: &Function) -> Option<&Placed> {
    function
        .instructions()
        .map(|(_, placed)| placed)
        .find(|placed| placed.callee_name() == Some("llvm.localescape"))
}

pub const RECOVER: Rule = Rule {
    code: "localrecover-index",
    text: "The index of `llvm.localrecover` counts, from 0, the arguments of the parent's `llvm.localescape`.",
    messages: &["all indices passed to llvm.localrecover"],
    failing: "\
define void @parent() {
  %slot = alloca i32
  call void (...) @llvm.localescape(ptr %slot)
  ret void
}
define ptr @child(ptr %frame) {
  %slot = call ptr @llvm.localrecover(ptr @parent, ptr %frame, i32 1)
  ret ptr %slot
}",
    repaired: ESCAPES,
    explain: recover,
};

fn recover(case: &Case) -> Option<Explanation> {
    let parent = case.function?;
    let escape = escape_in(parent);
    let slots = escape.and_then(|escape| escape.call()).map_or(&[][..], |call| call.arguments);
    let mut instructions =
        case.module.functions.iter().flat_map(|function| function.instructions());
    let index = instructions.find_map(|(_, placed)| {
        let [function, _, index] = placed.call()?.arguments else { return None };
        let is_ours =
            placed.callee_name()? == "llvm.localrecover" && function.global()? == parent.name();
        (is_ours && index.unsigned()? >= slots.len() as u64).then_some(index)
    })?;
    let rows: Vec<_> = slots
        .iter()
        .enumerate()
        .map(|(index, slot)| (format!("index {index}"), slot.to_string()))
        .collect();
    let name = global(parent.name());
    Some(
        Explanation::new(format!("{name} escapes no slot with index {index}"))
            .label(parent.header_range(), format!("slots escaped: {}", slots.len()))
            .label(case.range_of(&index.text), "recovered here")
            .label(escape.and_then(|escape| escape.range()), "escaped here")
            .evidence(facts(&rows))
            .help(format!("use the index of an escaped slot, or pass the missing `alloca` to `@llvm.localescape` in {name}")),
    )
}
