//! `gc.statepoint`, and the `gc.result` and `gc.relocate` calls that read its token.

/// A function with `body`, in which the statepoint `%token` has these operands after its ID and size.
macro_rules! safepoint {
    ($gc:literal, $operands:literal, $body:literal) => {
        concat!(
            "declare i32 @poll(i32)\ndefine void @f(ptr addrspace(1) %obj) ",
            $gc,
            "{
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(
      i64 0, i32 0, ",
            $operands,
            ")
      [\"gc-live\"(ptr addrspace(1) %obj)]\n",
            $body,
            "  ret void\n}"
        )
    };
    (operands $operands:literal) => {
        safepoint!("gc \"statepoint-example\" ", $operands, "")
    };
    ($body:literal) => {
        safepoint!(
            "gc \"statepoint-example\" ",
            "ptr elementtype(i32 (i32)) @poll, i32 1, i32 0, i32 7, i32 0, i32 0",
            $body
        )
    };
}

mod operands;
mod projections;

use super::Rule;

pub const RULES: &[Rule] = &[
    operands::TARGET,
    operands::ARGUMENTS,
    operands::FIELDS,
    operands::COLLECTOR,
    projections::TOKEN,
    projections::RESULT,
    projections::INDEX,
    projections::RELOCATED_TYPE,
];
