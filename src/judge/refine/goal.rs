//! Runs both sides, and puts together the term that is true where the target goes wrong.

use std::cell::RefCell;

use rustc_hash::FxHashSet;

use super::piece::{Piece, Start};
use super::run::{Record, Run, State};
use super::stage::{Precision, Stage};
use super::{Unknown, walk};
use crate::ir::{Entry, Text};
use crate::judge::smt::{FALSE, Term};

/// One question, in no particular precision.
pub struct Comparison<'p, 'a> {
    /// The source, then the target.
    pub pieces: &'p [Piece<'a>; 2],
    /// The cut to start from, if not from the entry.
    pub cut: Option<usize>,
    /// An attribute of the target's that any call might break.
    pub unless_called: Option<&'p Text>,
}

pub struct Goal {
    pub stage: Stage,
    pub records: [Record; 2],
    /// The source is defined, and the target does what it does not allow.
    pub wrong: Term,
    /// The source is defined so far, and one side does what is not modelled.
    pub open: Term,
    pub why_open: Option<Unknown>,
}

impl Comparison<'_, '_> {
    pub fn goal(&self, precision: Precision) -> Result<Goal, Unknown> {
        let [source, target] = self.pieces;
        let stage = Stage::new(&source.program, precision, !source.cuts.is_empty());
        let record = |piece: &Piece, is_source| {
            let run = Run {
                stage: &stage,
                module: piece.module,
                program: &piece.program,
                is_source,
                inputs: &piece.inputs,
                state: RefCell::new(State::start(&stage)),
                record: RefCell::default(),
                occasion: RefCell::default(),
            };
            let cut = self.cut.map(|index| &piece.cuts[index]);
            let start =
                cut.map_or_else(Start::default, |cut| Start { block: cut.block, live: &cut.live });
            walk::execute(&run, piece, &start);
            run.record.take()
        };
        let (new, old) = (record(target, false), record(source, true));
        self.check_globals(&stage, &old, &new);
        let terms = &stage.terms;
        let excused: FxHashSet<Term> = old.undefined.iter().copied().collect();
        let defined = terms.not(terms.some(old.undefined.iter().copied()));
        let matters = |when: &Term| {
            *when != FALSE && !excused.contains(when) && terms.and(*when, defined) != FALSE
        };
        let wrong = terms.some(stage.faults(&old, &new).into_iter().filter(matters));
        let mut gaps = [&old.gaps[..], &new.gaps].concat();
        let refusal = |what: String| Unknown::NotModelled(what);
        gaps.push((
            stage.new_claims(&old, &new),
            refusal("new metadata about aliasing is not modelled".into()),
        ));
        if let Some(attribute) = self.unless_called {
            let why = format!("whether a call keeps to `{attribute}` is not modelled");
            gaps.push((terms.some(new.calls.iter().copied()), refusal(why)));
        }
        gaps.retain(|(when, _)| matters(when));
        let open = terms.some(gaps.iter().map(|(when, _)| *when));
        let (wrong, open) = (terms.and(defined, wrong), terms.and(defined, open));
        if let Some(why) = stage.obstacle.take() {
            return Err(why);
        }
        let why_open = gaps.into_iter().map(|(_, why)| why).min_by_key(|why| *why == Unknown::Loop);
        Ok(Goal { stage, records: [old, new], wrong, open, why_open })
    }

    /// The two sides share each global, so both must define it alike.
    fn check_globals(&self, stage: &Stage, old: &Record, new: &Record) {
        let [source, target] = self.pieces.each_ref().map(|piece| piece.module);
        if std::ptr::eq(source, target) {
            return;
        }
        for name in old.globals.keys().filter(|name| new.globals.contains_key(*name)) {
            let [a, b] = [source, target].map(|module| module.source().text(Entry::Global(name)));
            if a != b {
                stage.refuse(format!("a change to the global `@{name}` is not modelled"));
            }
        }
    }
}

impl Goal {
    pub fn with_facts(&self, term: Term) -> Term {
        self.stage.terms.all(self.stage.facts(term).into_iter().chain([term]))
    }
}
