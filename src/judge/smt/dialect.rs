//! What differs between solvers.

use std::path::Path;
use std::time::Duration;

use super::script::Script;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Z3,
    Bitwuzla,
    Cvc5,
}

impl Dialect {
    /// The preferred first.
    pub const ALL: [Dialect; 3] = [Dialect::Z3, Dialect::Bitwuzla, Dialect::Cvc5];

    pub fn of(program: &Path) -> Dialect {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        Dialect::ALL.into_iter().find(|each| name.contains(each.name())).unwrap_or(Dialect::Z3)
    }

    pub fn name(self) -> &'static str {
        match self {
            Dialect::Z3 => "z3",
            Dialect::Bitwuzla => "bitwuzla",
            Dialect::Cvc5 => "cvc5",
        }
    }

    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Dialect::Z3 => &["-smt2", "-in", "-memory:2048"],
            Dialect::Bitwuzla => &["--lang", "smt2"],
            Dialect::Cvc5 => &["--quiet", "--lang=smt2", "--fp-exp"],
        }
    }

    /// Poses the problem in place of the last one, if there was one.
    pub fn pose(self, script: &Script, is_first: bool, limit: Duration) -> String {
        let (problem, limit) = (&script.problem, limit.as_millis().clamp(1, u32::MAX.into()));
        let models = "(set-option :produce-models true)";
        if self == Dialect::Z3 {
            // A reset costs z3 more than most questions do. A tactic keeps its preprocessing.
            let start = if is_first { models } else { "(pop 1)" };
            let tactic = match (script.has_quantifiers, script.has_floats) {
                (false, false) => "(then simplify propagate-values solve-eqs simplify smt)",
                _ => "default",
            };
            return format!(
                "{start}(set-option :timeout {limit})(push 1)\n{problem}(check-sat-using {tactic})\n"
            );
        }
        let start = if is_first { "" } else { "(reset)" };
        let option = if self == Dialect::Cvc5 { "tlimit-per" } else { "time-limit-per" };
        let free = if script.has_quantifiers { "" } else { "QF_" };
        let floats = if script.has_floats { "FP" } else { "" };
        format!(
            "{start}{models}(set-option :{option} {limit})(set-logic {free}UFBV{floats})\n\
             {problem}(check-sat)\n"
        )
    }
}
