//! Proves that a target does nothing that its source does not allow. `docs/internals/judge.md` says how.

mod calls;
mod candidate;
mod choices;
mod globals;
mod goal;
mod induction;
mod machine;
mod memory;
mod objects;
mod observation;
mod piece;
mod promises;
mod run;
mod stage;
#[cfg(test)]
mod tests;
mod walk;

use std::fmt;
use std::time::Duration;

pub use candidate::Candidate;
use goal::{Comparison, Goal};
use piece::Piece;
use stage::Precision;

use super::smt::{FALSE, Question, Reply, Solver, Solvers, Term, Traits};
use crate::ir::{Function, Module, Text};

const MOST_TERMS: usize = 200_000;

/// One for each thread.
pub struct Prover {
    solver: Option<Solver>,
    limit: Duration,
    /// A candidate then holds only arguments.
    is_hasty: bool,
}

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub module: &'a Module<'a>,
    pub function: &'a Function,
}

#[derive(Clone, Debug)]
pub enum Answer {
    Proved(Method),
    /// Only the interpreter can say whether the target is really wrong.
    Refutable(Box<Candidate>),
    Unknown(Unknown),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Method {
    IdenticalTerms,
    Solver,
    /// No loop goes round more often than was tried.
    Unrolling,
    Induction,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Unknown {
    NoSolver,
    TimeLimit,
    Loop,
    TooLarge,
    NotModelled(String),
    SolverFailed(String),
}

impl Prover {
    /// Without a solver, it proves only what simplifies to nothing.
    pub fn new(solvers: Option<Solvers>) -> Prover {
        Prover { solver: solvers.map(Solver::new), limit: Duration::from_secs(5), is_hasty: false }
    }

    /// For each question to the solver. One answer may take a few.
    pub fn set_time_limit(&mut self, limit: Duration) {
        self.limit = limit;
    }

    /// Parameters go by position.
    pub fn functions(&mut self, source: Side, target: Side) -> Answer {
        let refusal = |why: String| Answer::Unknown(Unknown::NotModelled(why));
        let [old, new] = [source, target].map(|side| (side.module, &*side.function.header));
        let gained = promises::gained(old, new);
        let pieces = || {
            [
                Piece::of_function(source.module, source.function),
                Piece::of_function(target.module, target.function),
            ]
        };
        let mut whole = pieces();
        if let Some(why) = obstacle(&whole) {
            return refusal(why);
        }
        let kinds = |piece: &Piece| {
            piece.program.parameters.iter().map(|each| each.shape.lanes.clone()).collect::<Vec<_>>()
        };
        if kinds(&whole[0]) != kinds(&whole[1])
            || whole[0].program.result.lanes != whole[1].program.result.lanes
        {
            return refusal("the two functions differ in type".into());
        }
        let is_copied =
            whole[0].program.parameters.iter().any(|each| each.promises.by_value.is_some());
        let must_end = whole.each_ref().map(|piece| piece.program.effects.will_return);
        let is_alike = gained.unchecked.is_none()
            && gained.unless_called.is_none()
            && must_end != [false, true];
        if is_alike
            && !is_copied
            && induction::cut(&mut whole, [source.function, target.function]).is_some()
        {
            let mut cuts = (0..whole[0].cuts.len()).map(Some).chain([None]);
            let holds = |cut| {
                let comparison = Comparison { pieces: &whole, cut, unless_called: None };
                matches!(self.compare(&comparison), Answer::Proved(_))
            };
            if cuts.all(holds) {
                return Answer::Proved(Method::Induction);
            }
            whole = pieces();
        }
        let unless_called = gained.unless_called.as_ref();
        match (
            self.compare(&Comparison { pieces: &whole, cut: None, unless_called }),
            gained.unchecked,
        ) {
            (Answer::Proved(_), Some(attribute)) => {
                refusal(format!("a change of `{attribute}` is not modelled"))
            }
            (answer, _) => answer,
        }
    }

    /// As [`Prover::functions`], but it spends no further question on making a candidate fit to run.
    pub fn glance(&mut self, source: Side, target: Side) -> Answer {
        self.is_hasty = true;
        let answer = self.functions(source, target);
        self.is_hasty = false;
        answer
    }

    fn compare(&mut self, comparison: &Comparison) -> Answer {
        self.try_in_turn(comparison).unwrap_or_else(Answer::Unknown)
    }

    fn try_in_turn(&mut self, comparison: &Comparison) -> Result<Answer, Unknown> {
        let rough = comparison.goal(Precision::Rough)?;
        match self.prove(&rough, false) {
            Ok(Some(method)) => return Ok(Answer::Proved(method)),
            Ok(None) | Err(Unknown::NoSolver) => {}
            Err(why) => return Err(why),
        }
        let depends_on = |goal: &Goal, traits| {
            [goal.wrong, goal.open].iter().any(|&term| goal.stage.terms.has(term, traits))
        };
        let wider =
            (rough.records[0].choices > 0).then(|| comparison.goal(Precision::Quantified).ok());
        let wider = wider.flatten().filter(|goal| depends_on(goal, Traits::CHOSEN));
        // Often only the bits of a NaN differ, and the arithmetic need not be known.
        if let Some(wider) = wider.as_ref().filter(|goal| depends_on(goal, Traits::FLOAT))
            && let Ok(Some(method)) = self.prove(wider, false)
        {
            return Ok(Answer::Proved(method));
        }
        let mut goal = comparison.goal(Precision::Exact)?;
        if let Some(method) = self.prove(&goal, true)? {
            return Ok(Answer::Proved(method));
        }
        if let Some(wider) = wider {
            match self.prove(&wider, true) {
                Ok(Some(method)) => return Ok(Answer::Proved(method)),
                Ok(None) if wider.why_open == goal.why_open => goal = wider,
                _ => {}
            }
        }
        if comparison.pieces[0].cuts.is_empty()
            && let Some(candidate) = self.candidate(&goal, &comparison.pieces[0])?
        {
            return Ok(Answer::Refutable(candidate.into()));
        }
        Err(goal.why_open.unwrap_or(Unknown::Loop))
    }

    /// `None` if the solver finds a case against it.
    fn prove(&mut self, goal: &Goal, exact_floats: bool) -> Result<Option<Method>, Unknown> {
        let looped =
            goal.records.iter().any(|record| record.has_looped).then_some(Method::Unrolling);
        let either = goal.stage.terms.or(goal.wrong, goal.open);
        if either == FALSE {
            return Ok(looped.or(Some(Method::IdenticalTerms)));
        }
        let model = self.ask(goal, either, &candidate::arguments(goal), exact_floats)?;
        Ok(model.is_none().then_some(looped.unwrap_or(Method::Solver)))
    }

    /// The values of `wanted` in a case where `term` holds.
    fn ask(
        &mut self,
        goal: &Goal,
        term: Term,
        wanted: &[Term],
        exact_floats: bool,
    ) -> Result<Option<candidate::Model>, Unknown> {
        if term == FALSE {
            return Ok(None);
        }
        let solver = self.solver.as_mut().ok_or(Unknown::NoSolver)?;
        let question = Question { goal: goal.with_facts(term), wanted, exact_floats };
        if goal.stage.terms.count() > MOST_TERMS {
            return Err(Unknown::TooLarge);
        }
        match solver.ask(&goal.stage.terms, &question, self.limit) {
            Reply::Never => Ok(None),
            Reply::Possible(values) => {
                Ok(Some(wanted.iter().copied().zip(values.iter().cloned()).collect()))
            }
            Reply::Undecided => Err(Unknown::TimeLimit),
            Reply::Failed(why) => Err(Unknown::SolverFailed(why)),
        }
    }
}

fn obstacle([source, target]: &[Piece; 2]) -> Option<String> {
    let layout = |piece: &Piece| (piece.program.pointer_width, piece.program.big_endian);
    if layout(source) != layout(target)
        || !matches!(layout(source).0, 8 | 16 | 24 | 32 | 40 | 48 | 56 | 64)
    {
        return Some("this data layout is not modelled".into());
    }
    source.program.unmodelled.as_ref().or(target.program.unmodelled.as_ref()).map(Text::to_string)
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Method::IdenticalTerms => "both compute the same terms",
            Method::Solver => "the solver finds no input that tells them apart",
            Method::Unrolling => {
                "every loop was unrolled to its end, and no input tells them apart"
            }
            Method::Induction => "by induction over the loops",
        })
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Unknown::NoSolver => "no solver is installed",
            Unknown::TimeLimit => "the solver ran out of time",
            Unknown::Loop => "a loop may go round more often than was tried",
            Unknown::TooLarge => "the question is too large",
            Unknown::NotModelled(why) | Unknown::SolverFailed(why) => why,
        })
    }
}
