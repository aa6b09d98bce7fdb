//! What a proof of a step consists of, and how it is put in words.

use std::fmt;

use super::asking::{Bound, Method, Question, Reach};
use crate::trace::{Id, Step};

#[derive(Clone, Debug, Default)]
pub struct Proof {
    /// Each with the instruction that it is about, or that it rests on.
    pub arguments: Vec<(Argument, Id)>,
    pub lemmas: Vec<Lemma>,
    /// The bounds that lemmas may take as given, each with its induction.
    pub bounds: Vec<(Bound, Lemma)>,
    pub reliances: Vec<Reliance>,
    /// The later step of the same pass run without which it is not proved.
    pub together_with: Option<Step>,
}

/// A question that was answered with yes.
#[derive(Clone, Debug)]
pub struct Lemma {
    pub question: Question,
    pub reach: Reach,
    pub method: Method,
    /// Its result is only the number of the way that is taken.
    pub is_about_routes: bool,
}

/// A fact that an argument from the shape of the code has used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reliance {
    /// A line that writes leaves alone what a load reads.
    Apart { write: Id, load: Id, by: Barrier },
    /// A load gives way to what this earlier access stored or loaded.
    Source { access: Id, load: Id },
    /// An alloca is read before it is written, or a phi has no value on the edge from a block.
    Unset { holder: Id, from: Option<Id> },
    /// A call that is dropped has no effect.
    Idle(Id),
    /// A branch loses its way to this line, which is undefined behaviour.
    Doomed(Id),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Barrier {
    Types,
    Scopes,
    /// With the argument that has it.
    Noalias(Id),
    /// The `memory` attribute of a call.
    Effects,
    /// The `readonly` of a call's argument.
    Readonly,
    /// With the global.
    Constant(Id),
    Invariant,
}

/// What is shown from the shape of the code, with no solver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Argument {
    SameOperation,
    SameInputs,
    SameContents,
    TypeTags,
    Promoted,
    Unread,
    UnusedScope,
    Moved,
    SamePaths,
    Dropped,
    Undefined,
}

impl Argument {
    fn words(self) -> &'static str {
        match self {
            Argument::SameOperation => "the same operation has the same operands",
            Argument::SameInputs => "the values agree on every edge into a phi",
            Argument::SameContents => "nothing writes the memory in between",
            Argument::TypeTags => "`!tbaa` tells the accesses apart",
            Argument::Promoted => "each load gives way to the value that was stored last",
            Argument::Unread => "nothing reads the memory that was written",
            Argument::UnusedScope => "the scope sets no two accesses apart",
            Argument::Moved => "what moves is safe and has the same value in its new place",
            Argument::SamePaths => "every path has the same effects in the same order",
            Argument::Dropped => "what goes has no effect",
            Argument::Undefined => "the old code is undefined there",
        }
    }
}

impl Lemma {
    /// Its reach, unless that found no condition to assume.
    fn grounds(&self) -> Reach {
        let assumes = self.question.source.iter().any(|line| line.text.contains("@llvm.assume"));
        if self.reach == Reach::Conditions && !assumes { Reach::Definitions } else { self.reach }
    }
}

impl Proof {
    pub fn rests_on(&mut self, argument: Argument, id: Id) {
        self.arguments.push((argument, id));
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        if let Some(reach) = self.lemmas.iter().map(Lemma::grounds).max() {
            let is_solved = self.lemmas.iter().any(|lemma| lemma.method == Method::Solver);
            let given = match reach {
                Reach::Changes => "for all values of the operands",
                Reach::Definitions => "given the definitions of the operands",
                Reach::Conditions => "given the definitions and conditions that come before",
                Reach::Phis | Reach::Far => "given the ways into earlier phis",
            };
            parts.push(format!(
                "by {}, {given}",
                if is_solved { "the solver" } else { "identical terms" }
            ));
        }
        let mut arguments: Vec<_> = self.arguments.iter().map(|&(argument, _)| argument).collect();
        arguments.sort_unstable();
        arguments.dedup();
        // Nearly every step drops something, so that is said only if it is all.
        if arguments.len() + parts.len() > 1 {
            arguments.retain(|&argument| argument != Argument::Dropped);
        }
        let words: Vec<_> = arguments.into_iter().map(Argument::words).collect();
        match (words.is_empty(), parts.is_empty()) {
            (true, true) => {
                parts.push("by structure: no code that runs differs in meaning".to_owned())
            }
            (true, false) => {}
            (false, _) => parts.push(format!("by structure: {}", words.join(", and "))),
        }
        parts.extend(self.together_with.map(|step| format!("only together with step {}", step.0)));
        f.write_str(&parts.join("; "))
    }
}
