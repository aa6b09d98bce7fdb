//! Call sites: arguments, the memory they are passed in, tail calls, bundles and inline assembly.

mod arguments;
mod assembly;
mod bundles;
mod callee;
mod memory;
pub(super) mod parts;
mod tail;
#[cfg(test)]
pub(super) mod tests;

use super::Rule;

pub const RULES: &[Rule] = &[
    arguments::SIGNATURE,
    arguments::IMMARG,
    arguments::IMMARG_RANGE,
    arguments::VARIADIC,
    arguments::INTRINSIC_TYPE,
    arguments::ALIGNMENT,
    callee::PROMISE,
    callee::CONVENTION,
    callee::LOCATION,
    memory::INALLOCA,
    memory::SWIFTERROR,
    memory::SWIFTERROR_USE,
    memory::PREALLOCATED,
    memory::PREALLOCATED_SETUP,
    tail::SIGNATURE,
    tail::RETURN,
    tail::CONVENTION,
    bundles::REPEATED,
    bundles::OPERANDS,
    bundles::CALLEE,
    assembly::INDIRECT,
    assembly::LABELS,
    assembly::CALLBR,
    assembly::LANDING_PAD,
];
