//! Puts questions to the prover, and remembers the answers by their text.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::super::reading::{Edit, When};
use super::Question;
use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::{Entry, Module, Text};
use crate::judge::refine::{self, Answer, Prover, Side, Unknown};
use crate::judge::search::Search;
use crate::semantics::{Datum, Scalar};
use crate::trace::Id;
use crate::trace::to_ir::target;

const FUEL: u64 = 2000;
const REMEMBERED_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Oracle {
    /// Types mean one thing only within a section.
    section: usize,
    replies: FxHashMap<String, (Arc<str>, Reply)>,
    bytes: usize,
    /// What cannot be proved is tested. That is enough for an explanation, but not for a verdict.
    pub is_lenient: bool,
}

/// The surest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    IdenticalTerms,
    Solver,
    Tests,
}

#[derive(Clone)]
pub enum Reply {
    Holds(Method),
    /// With the integers that the counter-model gives to the parameters.
    Refuted(Arc<[Option<i128>]>),
    /// A wider question may still fold to true.
    NoSolver,
    Undecided(Arc<str>),
}

/// The integers that arguments and instructions have in the counter-model of a small question.
/// No run of the function need give them these.
pub type Hint = Vec<(Id, i128)>;

impl Oracle {
    /// Also gives the question its preamble.
    pub fn ask(&mut self, question: &mut Question, edit: &Edit, prover: &mut Prover) -> Reply {
        let section = edit.views[When::After].section().index;
        if section != self.section || self.bytes > REMEMBERED_BYTES {
            *self = Oracle { section, is_lenient: self.is_lenient, ..Oracle::default() };
        }
        let (preamble, reply) =
            self.replies.entry(question.to_string()).or_insert_with_key(|text| {
                let preamble = preamble(text, edit);
                self.bytes += text.len() + preamble.len();
                let reply = decide(format!("{preamble}{text}"), prover, self.is_lenient);
                (preamble.into(), reply)
            });
        question.preamble = preamble.clone();
        reply.clone()
    }
}

/// `text` is a module with `@src` and `@tgt`.
pub fn decide(text: String, prover: &mut Prover, is_lenient: bool) -> Reply {
    let module = &Module::parse(text);
    let [Some(source), Some(target)] = ["src", "tgt"].map(|name| module.function(name)) else {
        return Reply::Undecided("its code cannot be read".into());
    };
    let sides = [source, target].map(|function| Side { module, function });
    match prover.glance(sides[0], sides[1]) {
        Answer::Proved(refine::Method::IdenticalTerms) => Reply::Holds(Method::IdenticalTerms),
        Answer::Proved(_) => Reply::Holds(Method::Solver),
        Answer::Unknown(Unknown::NoSolver | Unknown::TimeLimit) if is_lenient => {
            let mut search = Search::new(sides, None, FUEL);
            match search.climb() {
                Some(_) => Reply::Refuted([].into()),
                None if search.inputs > 0 => Reply::Holds(Method::Tests),
                None => Reply::NoSolver,
            }
        }
        Answer::Refutable(candidate) => {
            let integer = |datum: &Datum| match &datum.lanes[..] {
                [Scalar::Bits { value, .. }] => u128::try_from(value).ok().map(u128::cast_signed),
                _ => None,
            };
            Reply::Refuted(candidate.arguments.iter().map(|(_, datum)| integer(datum)).collect())
        }
        Answer::Unknown(Unknown::NoSolver) => Reply::NoSolver,
        Answer::Unknown(why) => Reply::Undecided(why.to_string().into()),
    }
}

/// The target, and the named types that `text` needs.
fn preamble(text: &str, edit: &Edit) -> String {
    let fact =
        |name: &str| format!("target {name} = \"{}\"\n", target(edit.views[When::After], name));
    let mut preamble = fact("datalayout") + &fact("triple");
    let (mut seen, mut pending) = (FxHashSet::default(), vec![Text::from(text)]);
    while let Some(text) = pending.pop() {
        let names =
            tokens(&text).filter(|token| token.kind == TokenKind::Local).map(|it| it.name());
        for name in names.filter(|name| seen.insert(name.to_string())) {
            if let Some(definition) = edit.module().source().text(Entry::Type(&name)) {
                preamble.extend([&definition, "\n"]);
                pending.push(definition);
            }
        }
    }
    preamble
}
