//! A question as plain data: two functions without branches, whose lines name their origins.

use std::fmt;
use std::sync::Arc;

use crate::ir::Type;
use crate::trace::Id;

/// Does `target` refine `source`? It prints as a module with `@src` and `@tgt`.
#[derive(Clone, Debug)]
pub struct Question {
    /// The data layout and the named types.
    pub preamble: Arc<str>,
    pub declarations: Vec<String>,
    /// The values that are free. Their attributes are facts about their origins.
    pub parameters: Vec<Statement>,
    pub result: String,
    /// The attributes of both functions, with a space before each.
    pub modes: String,
    /// Each fact that it takes as given is a call of `llvm.assume`, whose origin is the branch,
    /// assumption or access that makes it true.
    pub source: Vec<Statement>,
    pub target: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub text: String,
    /// The instruction or argument that it stands for. None for what only joins the others.
    pub origin: Option<Id>,
    pub ty: Type,
    pub part: Part,
}

/// What a statement is there for.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Value,
    /// The value that its origin had on the way into a phi, which may be that of an earlier round.
    EarlierValue,
    /// It is run whether or not its result is used.
    Run,
    Given(Given),
}

/// What the old code has found out.
#[derive(Clone, Debug, PartialEq)]
pub enum Given {
    /// A branch, and where it went.
    Turn(Id, Id),
    Assumed(Id),
    /// An instruction, and a pointer that it would be undefined on if that were null.
    Accessed(Id, Id),
    Bound(Bound),
}

/// An `icmp` that is true of a loop's phi in every round.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    pub value: Id,
    pub ty: Type,
    pub test: &'static str,
    pub limit: Limit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    Zero,
    Value(Id),
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.preamble)?;
        self.declarations.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        let parameters: Vec<_> = self.parameters.iter().map(|it| it.text.as_str()).collect();
        for (name, body) in [("src", &self.source), ("tgt", &self.target)] {
            writeln!(
                f,
                "define {} @{name}({}){} {{",
                self.result,
                parameters.join(", "),
                self.modes
            )?;
            body.iter().try_for_each(|line| writeln!(f, "  {}", line.text))?;
            writeln!(f, "}}")?;
        }
        Ok(())
    }
}
