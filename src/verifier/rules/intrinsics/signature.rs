//! Declared signatures against those that LLVM requires.

use super::{Called, Rule, printed_intrinsic};
use crate::ir::{FunctionType, Type};
use crate::text::{Ink, Picture, ordinal};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, global};

/// Names after `llvm.`, then the result and the parameters as of LLVM 22.
///
/// `int`, `fp`, `vec`, `pointer` and `any` are classes of types, and `T=` names the one that the
/// others follow: `T` itself, its `element`, a `mask` or `pointers` with as many lanes.
const SIGNATURES: &[(&str, &str)] = &[
    ("memcpy memcpy.inline memmove", "void pointer pointer int i1"),
    ("memset memset.inline", "void pointer i8 int i1"),
    (
        "memcpy.element.unordered.atomic memmove.element.unordered.atomic",
        "void pointer pointer int i32",
    ),
    ("memset.element.unordered.atomic", "void pointer i8 int i32"),
    ("gcroot stackprotector", "void ptr ptr"),
    ("gcread", "ptr ptr ptr"),
    ("gcwrite", "void ptr ptr ptr"),
    ("prefetch", "void pointer i32 i32 i32"),
    ("lifetime.start lifetime.end va_start va_end stackrestore", "void pointer"),
    ("va_copy", "void T=pointer T"),
    ("stacksave", "pointer"),
    ("invariant.start", "ptr i64 pointer"),
    ("invariant.end", "void ptr i64 pointer"),
    ("launder.invariant.group strip.invariant.group threadlocal.address", "T=pointer T"),
    ("localescape", "void ..."),
    ("localrecover", "ptr ptr ptr i32"),
    ("eh.exceptionpointer", "pointer token"),
    ("eh.exceptioncode", "i32 token"),
    ("masked.load", "T=vec pointer mask T"),
    ("masked.store", "void T=vec pointer mask"),
    ("masked.gather", "T=vec pointers mask T"),
    ("masked.scatter", "void T=vec pointers mask"),
    ("experimental.guard", "void i1 ..."),
    ("experimental.deoptimize", "any ..."),
    ("experimental.stackmap", "void i64 i32 ..."),
    ("preserve.array.access.index preserve.struct.access.index", "pointer pointer i32 i32"),
    ("preserve.union.access.index", "pointer pointer i32"),
    ("donothing trap debugtrap sideeffect", "void"),
    ("assume", "void i1"),
    ("objectsize", "int pointer i1 i1 i1"),
    ("is.constant", "i1 any"),
    ("callbr.landingpad", "T=any T"),
    ("ptrmask", "T=any T int"),
    ("bswap bitreverse ctpop", "T=int T"),
    ("abs ctlz cttz", "T=int T i1"),
    (
        "smin smax umin umax expect sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat",
        "T=int T T",
    ),
    ("fshl fshr", "T=int T T T"),
    (
        "smul.fix umul.fix sdiv.fix udiv.fix smul.fix.sat umul.fix.sat sdiv.fix.sat udiv.fix.sat",
        "T=int T T i32",
    ),
    (
        "sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow \
         smul.with.overflow umul.with.overflow",
        "{T=int,mask} T T",
    ),
    (
        "sqrt fabs sin cos tan exp exp2 log log2 log10 floor ceil trunc rint nearbyint round roundeven",
        "T=fp T",
    ),
    ("pow copysign minnum maxnum minimum maximum", "T=fp T T"),
    ("fma fmuladd", "T=fp T T T"),
    ("powi", "T=fp T int"),
    (
        "vector.reduce.add vector.reduce.mul vector.reduce.and vector.reduce.or vector.reduce.xor \
         vector.reduce.smin vector.reduce.smax vector.reduce.umin vector.reduce.umax \
         vector.reduce.fmin vector.reduce.fmax",
        "element T=vec",
    ),
    ("vector.reduce.fadd vector.reduce.fmul", "element element T=vec"),
    ("matrix.transpose", "T=vec T i32 i32"),
    ("aarch64.neon.ld2", "{T=vec,T} pointer"),
    ("aarch64.neon.ld3", "{T=vec,T,T} pointer"),
    ("aarch64.neon.ld4", "{T=vec,T,T,T} pointer"),
    ("aarch64.neon.ld2lane", "{T,T} T T=vec i64 pointer"),
    ("aarch64.neon.ld3lane", "{T,T,T} T T T=vec i64 pointer"),
    ("aarch64.neon.ld4lane", "{T,T,T,T} T T T T=vec i64 pointer"),
];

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
    let (_, _, signature) = SIGNATURES
        .iter()
        .flat_map(|(names, signature)| {
            names.split(' ').map(move |stem| (stem.len(), stem, signature))
        })
        .filter(|(_, stem, _)| has_stem(name, stem))
        .max()?;
    let patterns: Vec<&str> = signature.split(' ').collect();
    let types: Vec<&Type> = [&declared.result].into_iter().chain(&declared.parameters).collect();
    let leader = patterns.iter().zip(&types).find(|(pattern, _)| pattern.contains("T="));
    let leader = leader
        .and_then(|(pattern, ty)| if pattern.starts_with('{') { ty.element(0) } else { Some(*ty) });
    let actual = slots(&declared);
    let required: Vec<String> = (patterns.iter().enumerate())
        .map(|(index, pattern)| required(pattern, types.get(index).copied(), leader))
        .collect();
    let (evidence, fault) = compare(["declared", "required"], &actual, &required)?;
    let help = if required.iter().any(|slot| slot.starts_with("any ")) {
        format!("give {} the types of the right column, here and at each call", global(name))
    } else {
        format!(
            "declare and call it with the type `{} ({})`",
            required[0],
            required[1..].join(", ")
        )
    };
    let call =
        called.and_then(|called| called.site.range()).filter(|call| Some(call) != place.as_ref());
    Some(
        Explanation::new(format!(
            "{} does not have the signature that LLVM requires",
            global(name)
        ))
        .label(place, fault)
        .label(call, "called here")
        .evidence(evidence)
        .help(help),
    )
}

/// Whether only the suffixes of types follow `stem`: `memcpy.p0` has the stem, `memcpy.inline` has not.
fn has_stem(name: &str, stem: &str) -> bool {
    let rest = name.strip_prefix("llvm.").and_then(|name| name.strip_prefix(stem));
    let is_type = |part: &str| part.contains(|c: char| c.is_ascii_digit()) || part == "isVoid";
    rest.is_some_and(|rest| {
        rest.is_empty() || rest.starts_with('.') && rest[1..].split('.').all(is_type)
    })
}

/// The type that `pattern` calls for: `actual` itself if it is in an open class.
fn required(pattern: &str, actual: Option<&Type>, leader: Option<&Type>) -> String {
    if let Some(fields) = pattern.strip_prefix('{') {
        let fields = fields.trim_end_matches('}').split(',').zip(0..);
        let fields = fields
            .map(|(field, index)| required(field, actual.and_then(|ty| ty.element(index)), leader));
        return format!("{{ {} }}", fields.collect::<Vec<_>>().join(", "));
    }
    let class = |name: &str, holds: &dyn Fn(&Type) -> bool| {
        actual.filter(|ty| holds(ty)).map_or(format!("any {name}"), Type::to_string)
    };
    match (pattern.trim_start_matches("T="), leader) {
        ("int", _) => class("integer type", &|ty| ty.scalar().int_width().is_some()),
        ("fp", _) => class("floating-point type", &|ty| matches!(ty.scalar(), Type::Float(_))),
        ("vec", _) => class("vector", &|ty| matches!(ty, Type::Vector { .. })),
        ("pointer", _) => class("pointer", &|ty| matches!(ty, Type::Ptr(_))),
        ("any", _) | ("T" | "element" | "mask" | "pointers", None) => class("type", &|_| true),
        ("T", Some(leader)) => leader.to_string(),
        ("element", Some(leader)) => leader.scalar().to_string(),
        ("mask", Some(leader)) => leader.with_scalar(Type::Int(1)).to_string(),
        ("pointers", Some(leader)) => leader
            .with_scalar(Type::Ptr(actual.and_then(Type::address_space).unwrap_or(0)))
            .to_string(),
        (exact, _) => exact.to_owned(),
    }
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
        Some(
            Explanation::new(format!(
                "this call does not have the type of {}",
                global(called.name)
            ))
            .label(called.site.range(), fault)
            .label(case.module.function(called.name)?.header_range(), "declared here")
            .evidence(evidence)
            .help(format!("call it as `{declared}`")),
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
