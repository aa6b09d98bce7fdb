//! The specific explanations, a file or folder for each family.

mod attributes;
mod builders;
mod calls;
mod control_flow;
mod convergence;
mod debug_info;
mod edits;
mod evidence;
mod exceptions;
mod globals;
mod instructions;
mod intrinsics;
mod kernel;
mod macros;
mod metadata;
mod places;
mod statepoints;
mod syntax;
mod table;
mod tbaa;
#[cfg(test)]
mod tests;
mod warnings;

use super::{Case, Explanation};
pub use kernel::{Complaint, RULES as KERNEL_RULES};
pub use warnings::RULES as WARNINGS;

pub struct Rule {
    /// What `irstep explain` takes, and JSON's `code`. It never changes.
    pub code: &'static str,
    /// The rule and its reason, in a plain sentence or two.
    pub text: &'static str,
    /// LLVM's message holds one of these.
    pub messages: &'static [&'static str],
    /// A small module that breaks the rule, and the same put right. Tests run both through LLVM.
    pub failing: &'static str,
    pub repaired: &'static str,
    /// `None` where the module gives no evidence; another rule, or the fallback, is then used.
    pub(super) explain: fn(&Case) -> Option<Explanation>,
}

/// The more particular families first.
pub const FAMILIES: &[(&str, &[Rule])] = &[
    ("What builders print", builders::RULES),
    ("TBAA", tbaa::RULES),
    ("Statepoints", statepoints::RULES),
    ("Intrinsics", intrinsics::RULES),
    ("Call sites", calls::RULES),
    ("Control flow", control_flow::RULES),
    ("Convergence", convergence::RULES),
    ("Exception handling", exceptions::RULES),
    ("Instructions", instructions::RULES),
    ("Names and syntax", syntax::RULES),
    ("Attributes", attributes::RULES),
    ("Functions and globals", globals::RULES),
    ("Debug info", debug_info::RULES),
    ("Other metadata", metadata::RULES),
];

pub fn all_rules() -> impl Iterator<Item = &'static Rule> {
    FAMILIES.iter().flat_map(|(_, rules)| *rules)
}

pub fn rule_named(code: &str) -> Option<&'static Rule> {
    all_rules().chain(WARNINGS).chain(KERNEL_RULES).find(|rule| rule.code == code)
}

pub(super) fn explain(case: &Case) -> Option<(&'static Rule, Explanation)> {
    let mut rules = all_rules().filter(|rule| rule.messages.iter().any(|words| case.says(words)));
    rules.find_map(|rule| Some((rule, (rule.explain)(case)?)))
}
