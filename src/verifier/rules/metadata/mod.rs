//! Metadata other than TBAA and debug info.

pub(super) mod carrier;
mod forms;
pub(super) mod module;
pub(super) mod nodes;
mod operands;
mod placement;
mod ranges;
mod shape;

use super::Rule;

pub const RULES: &[Rule] = &[
    ranges::PAIRS,
    ranges::TYPE,
    ranges::EMPTY,
    ranges::ORDER,
    placement::INSTRUCTION,
    placement::TYPE,
    operands::POINTER,
    operands::FPMATH,
    operands::WEIGHTS,
    operands::PROFILE,
    operands::SCOPES,
    operands::ACCESS_GROUP,
    operands::ANNOTATION,
    operands::ASSOCIATED,
    operands::KCFI,
    operands::MEMPROF,
    operands::MMRA,
    module::IDENT,
    module::FLAG,
    module::REPEATED,
    module::REQUIREMENT,
    module::CALL_GRAPH,
    forms::ATTACHMENT,
    forms::PROFILE,
    forms::FLAG,
];
