//! AMDGPU's demands on the callers and operands of its intrinsics.

use super::{Called, Rule, shapes};
use crate::ir::Type;
use crate::verifier::Explanation;
use crate::verifier::case::{Case, global};

const SETS_INACTIVE: &str = "\
define amdgpu_cs_chain void @f(i32 %active, i32 %inactive) {
  %all = call i32 @llvm.amdgcn.set.inactive.chain.arg.i32(i32 %active, i32 %inactive)
  ret void
}";

pub const CONVENTION: Rule = Rule {
    code: "intrinsic-caller-convention",
    text: "AMDGPU's chain intrinsics work only in functions with a calling convention that takes part in chains.",
    messages: &[
        "Intrinsic can only be used from functions with",
        "Intrinsic cannot be called from functions with this",
    ],
    failing: "\
define void @f(i32 %active, i32 %inactive) {
  %all = call i32 @llvm.amdgcn.set.inactive.chain.arg.i32(i32 %active, i32 %inactive)
  ret void
}",
    repaired: SETS_INACTIVE,
    explain: |case| {
        let called = Called::of(case)?;
        let function = called.site.function;
        let convention = function.header.calling_convention.as_deref().unwrap_or("ccc");
        Some(
            Explanation::new(format!(
                "{} cannot be called from a `{convention}` function",
                global(called.name)
            ))
            .label(called.site.range(), "called here")
            .label(function.header_range(), format!("this uses `{convention}`"))
            .help(format!(
                "define {} as `amdgpu_cs_chain`, or remove the call",
                global(function.name())
            )),
        )
    },
};

pub const REGISTER: Rule = Rule {
    code: "intrinsic-register-class",
    text: "On AMDGPU, `inreg` puts a value in a scalar register, and its absence in a vector register. \
           Some intrinsics need one kind, or a parameter of the caller itself.",
    messages: &[
        "SGPR arguments must",
        "VGPR arguments must",
        "Value for inactive lanes must",
        "only inreg arguments to the parent",
    ],
    failing: "\
define amdgpu_cs_chain void @f(i32 %active, i32 inreg %inactive) {
  %all = call i32 @llvm.amdgcn.set.inactive.chain.arg.i32(i32 %active, i32 %inactive)
  ret void
}",
    repaired: SETS_INACTIVE,
    explain: register,
};

fn register(case: &Case) -> Option<Explanation> {
    let called = Called::of(case)?;
    let (_, index, role, required) = [
        ("SGPR arguments", 2, "scalar register argument", "a value marked `inreg`"),
        ("VGPR arguments", 3, "vector register argument", "a value without `inreg`"),
        ("inactive lanes", 1, "value for inactive lanes", "a parameter without `inreg`"),
        ("only inreg", 0, "input", "a parameter marked `inreg`"),
    ]
    .into_iter()
    .find(|(words, ..)| case.says(words))?;
    let value = called.argument(index)?;
    let parameter = called
        .site
        .function
        .header
        .parameters
        .iter()
        .find(|each| Some(each.name.as_str()) == value.local());
    let is_at_call = index > 1 || case.says("must not have");
    let actual = match (is_at_call, parameter) {
        (true, _) if called.call.argument_attributes.get(index)?.has("inreg") => {
            "passed with `inreg`".to_owned()
        }
        (true, _) => "passed without `inreg`".to_owned(),
        (_, Some(parameter)) if parameter.attributes.has("inreg") => {
            "a parameter marked `inreg`".to_owned()
        }
        (_, Some(_)) => "a parameter without `inreg`".to_owned(),
        (_, None) => called.origin(value),
    };
    let explanation = called.refuse(index, role, &actual, required)?;
    Some(match (is_at_call, case.says("must not have")) {
        (true, true) => explanation.help(format!("remove `inreg` from `{value}` in this call")),
        (true, false) => explanation.help(format!("write `inreg {value}` in this call")),
        _ => explanation,
    })
}

pub const MATRIX_FORMAT: Rule = Rule {
    code: "mfma-format",
    text: "A matrix operand of a scaled MFMA is a vector of 4, 6 or 8 `i32`, with room for its format: \
           8 for formats 0 and 1, 6 for 2 and 3, and 4 for format 4.",
    messages: &["must be 4, 6 or 8 element i32 vector", "invalid vector type for format"],
    failing: "\
define <4 x float> @f(<4 x i32> %m, <4 x float> %sum) {
  %r = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4.v4i32.v4i32(<4 x i32> %m, <4 x i32> %m, <4 x float> %sum, i32 0, i32 4, i32 0, i32 0, i32 0, i32 0)
  ret <4 x float> %r
}",
    repaired: "\
define <4 x float> @f(<4 x i32> %m, <4 x float> %sum) {
  %r = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4.v4i32.v4i32(<4 x i32> %m, <4 x i32> %m, <4 x float> %sum, i32 4, i32 4, i32 0, i32 0, i32 0, i32 0)
  ret <4 x float> %r
}",
    explain: |case| {
        let called = Called::of(case).filter(|called| called.name.contains("mfma.scale"))?;
        (0..2).find_map(|index| {
            let (ty, format) = (&called.argument(index)?.ty, called.argument(index + 3)?.unsigned()?);
            let needed = [8, 8, 6, 6, 4].get(format as usize).copied().unwrap_or(4);
            let lanes = shapes::lanes(ty).filter(|(lanes, element)| {
                matches!(lanes, 4 | 6 | 8) && **element == Type::Int(32) && !shapes::is_scalable(ty)
            });
            let is_fault = match lanes {
                Some((lanes, _)) => case.says("for format") && lanes < needed,
                None => true,
            };
            let required = format!("a `<{needed} x i32>` for format {format}");
            called.refuse(index, "matrix", &format!("a `{ty}`"), &required).filter(|_| is_fault)
        })
    },
};
