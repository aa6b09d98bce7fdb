//! The constants, modes and attributes that an intrinsic's arguments must have.

use super::{Called, Rule, shapes};
use crate::text::Ink;
use crate::verifier::case::{Case, global};
use crate::verifier::rules::attributes::nearest;
use crate::verifier::rules::evidence::facts;
use crate::verifier::{Explanation, WIDTH};

pub const CONSTANT: Rule = Rule {
    code: "intrinsic-constant",
    text: "A constant argument that selects what an intrinsic does must be one of the values that have a meaning.",
    messages: &[
        "argument to llvm.prefetch must be",
        "invariant_start parameter must be",
        "element size of the element-wise atomic memory intrinsic",
        "is.fpclass test mask",
        "invalid value for cbsz format",
        "invalid value for blgp format",
        "The splice index exceeds",
    ],
    failing: "define void @f(ptr %p) {\n  call ptr @llvm.invariant.start.p0(i64 -4, ptr %p)\n  ret void\n}",
    repaired: "define void @f(ptr %p) {\n  call ptr @llvm.invariant.start.p0(i64 4, ptr %p)\n  ret void\n}",
    explain: constant,
};

fn constant(case: &Case) -> Option<Explanation> {
    let is_wide_mask = |called: &Called| {
        let mask = called.argument(1).and_then(|mask| mask.unsigned());
        called.name.contains("is.fpclass") && mask.is_some_and(|mask| mask > 1023)
    };
    let called = Called::of(case)
        .or_else(|| Called::all(case).find(is_wide_mask).filter(|_| case.says("fpclass")))?;
    if case.says("splice") {
        let (lanes, _) = shapes::lanes(&called.site.ty)?;
        let attributes = case.module.expand(&called.site.function.header.attributes);
        let range = attributes.find("vscale_range").and_then(|range| range.argument.as_deref());
        let least = range.and_then(|range| range.split(',').next()?.trim().parse().ok());
        let lanes = lanes
            .saturating_mul(least.filter(|_| shapes::is_scalable(&called.site.ty)).unwrap_or(1));
        let required = format!("a value from -{lanes} to {}", lanes.saturating_sub(1));
        return called.refuse(2, "index", &called.argument(2)?.text, &required);
    }
    let (_, index, role, required) = [
        ("rw argument", 1, "access kind", "0 (read) or 1 (write)"),
        ("locality argument", 2, "locality", "a value from 0 (none) to 3 (keep in cache)"),
        ("cache type argument", 3, "cache type", "0 (instructions) or 1 (data)"),
        ("invariant_start", 0, "size", "a number of bytes, or -1 for a variable size"),
        ("element size", 3, "element size", "a power of 2"),
        ("fpclass", 1, "test mask", "a set of class bits from 0 to 1023"),
        ("cbsz", 3, "first format", "a value from 0 to 4"),
        ("blgp", 4, "second format", "a value from 0 to 4"),
    ]
    .into_iter()
    .find(|(words, ..)| case.says(words))?;
    called.refuse(index, role, &called.argument(index)?.text, required)
}

pub const ATOMIC_ALIGNMENT: Rule = Rule {
    code: "atomic-memory-alignment",
    text: "The pointers of an element-wise atomic `memcpy`, `memmove` or `memset` carry an `align` of \
           at least the element size.",
    messages: &[
        "incorrect alignment of the destination argument",
        "incorrect alignment of the source argument",
    ],
    failing: "\
define void @f(ptr %p) {
  call void @llvm.memset.element.unordered.atomic.p0.i32(ptr align 2 %p, i8 0, i32 16, i32 4)
  ret void
}",
    repaired: "\
define void @f(ptr %p) {
  call void @llvm.memset.element.unordered.atomic.p0.i32(ptr align 4 %p, i8 0, i32 16, i32 4)
  ret void
}",
    explain: |case| {
        let called = Called::of(case)?;
        let (index, role) = if case.says("source") { (1, "source") } else { (0, "destination") };
        let (pointer, size) = (called.argument(index)?, called.argument(3)?);
        let align = called.call.argument_attributes.get(index)?.number("align");
        let actual =
            align.map_or("without `align`".to_owned(), |align| format!("aligned to {align}"));
        let explanation =
            called.refuse(index, role, &actual, &format!("aligned to {size} or more"))?;
        Some(
            explanation.label(called.place(size), "the element size").help(format!(
                "write `align {size} {pointer}` if that holds, or use smaller elements"
            )),
        )
    },
};

pub const ELEMENT_TYPE: Rule = Rule {
    code: "intrinsic-elementtype",
    text: "A pointer does not say what it points to, so `llvm.preserve.array.access.index`, its `struct` \
           twin and the exclusive loads and stores take the type from `elementtype`.",
    messages: &["Intrinsic requires elementtype attribute"],
    failing: "\
define ptr @f(ptr %p) {
  %field = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr %p, i32 1, i32 1)
  ret ptr %field
}",
    repaired: "\
define ptr @f(ptr %p) {
  %field = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype({ i32, i32 }) %p, i32 1, i32 1)
  ret ptr %field
}",
    explain: |case| {
        let called = Called::of(case)?;
        let index = usize::from(case.says("second"));
        let pointer = called.argument(index)?;
        let meaning = if called.name.contains("preserve") { "is indexed" } else { "is accessed in memory" };
        let explanation = called.refuse(index, "pointer", "without `elementtype`", "marked with its element type")?;
        Some(explanation.help(format!("write `{} elementtype(T) {pointer}`, where `T` is the type that {meaning}", pointer.ty)))
    },
};

pub const MODE: Rule = Rule {
    code: "intrinsic-mode",
    text: "A rounding mode, exception behaviour or predicate is a metadata string from a fixed list.",
    messages: &[
        "invalid rounding mode argument",
        "unsupported rounding mode argument",
        "invalid value for llvm.fptrunc.round metadata",
        "invalid exception behavior argument",
        "invalid predicate for VP",
        "invalid predicate for constrained FP",
    ],
    failing: "\
define half @f(float %x) {
  %half = call half @llvm.fptrunc.round.f16.f32(float %x, metadata !\"round.up\")
  ret half %half
}",
    repaired: "\
define half @f(float %x) {
  %half = call half @llvm.fptrunc.round.f16.f32(float %x, metadata !\"round.upward\")
  ret half %half
}",
    explain: mode,
};

fn mode(case: &Case) -> Option<Explanation> {
    const ROUNDING: &str = "round.dynamic round.tonearest round.downward round.upward round.towardzero round.tonearestaway";
    let is_not_string = |called: &Called| {
        let mode = called.argument(1).and_then(|mode| mode.metadata());
        called.name.contains("fptrunc.round") && mode.is_some_and(|mode| mode.string().is_none())
    };
    let called = Called::of(case).or_else(|| Called::all(case).find(is_not_string))?;
    let last = called.call.arguments.len().checked_sub(1)?;
    let (_, index, role, choices) = [
        ("invalid rounding", last.saturating_sub(1), "rounding mode", ROUNDING),
        ("round", last, "rounding mode", ROUNDING.trim_start_matches("round.dynamic ")),
        (
            "exception",
            last,
            "exception behaviour",
            "fpexcept.ignore fpexcept.maytrap fpexcept.strict",
        ),
        ("integer", 2, "predicate", "eq ne ugt uge ult ule sgt sge slt sle"),
        ("predicate", 2, "predicate", "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une"),
    ]
    .into_iter()
    .find(|(words, ..)| case.says(words))?;
    let value = called.argument(index)?;
    let mut evidence = facts(&[("passed", value.to_string())]);
    let allowed = format!("allowed: {}", choices.replace(' ', ", "));
    evidence.say(None, Ink::Plain, 0, WIDTH, &allowed);
    let example = nearest(&value.text, choices.split(' '))?;
    Some(
        Explanation::new(format!("`{value}` is no {role} of {}", global(called.name)))
            .label(called.place(value), format!("the {role}"))
            .evidence(evidence)
            .help(format!("pass an allowed string, such as `metadata !\"{example}\"`")),
    )
}
