//! One side of a question while it is executed, and the symbolic [`Domain`] that it computes in.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::choices::Occasion;
use super::memory::{Change, Place, Version};
use super::objects::Object;
use super::observation::{Claim, Observation};
use super::stage::{Scalar, Stage};
use crate::ir::{FloatKind, Module, Text};
use crate::judge::smt::{FALSE, TRUE, Term};
use crate::semantics::{Binary, Cell, Compare, Domain, FloatOp, Freedom, Lane, Program};

pub struct Run<'a> {
    pub stage: &'a Stage,
    pub module: &'a Module<'a>,
    pub program: &'a Program,
    pub is_source: bool,
    /// The names of the inputs, by parameter.
    pub inputs: &'a [Input],
    pub state: RefCell<State>,
    pub record: RefCell<Record>,
    pub occasion: RefCell<Occasion>,
}

pub struct Input {
    pub name: Text,
    pub is_writable: bool,
}

/// Where execution is, but for the values of the instructions.
#[derive(Clone)]
pub struct State {
    /// What the branches must do to get here.
    pub path: Term,
    /// No call has stopped the function. It is apart from `path`, so that paths join simply.
    pub running: Term,
    pub memory: Version,
    pub lifetimes: Version,
    /// The number of events so far.
    pub events: Term,
    /// The private objects that others may know of, in order.
    pub escaped: Vec<Term>,
}

/// What a side does, under all inputs.
#[derive(Default)]
pub struct Record {
    pub arguments: Vec<Vec<Scalar>>,
    pub undefined: Vec<Term>,
    /// Where nothing can be proved, and why.
    pub gaps: Vec<(Term, super::Unknown)>,
    pub observations: Vec<Observation>,
    pub claims: Vec<Claim>,
    /// Bits that must not be `undef`, and when.
    pub well_defined: FxHashMap<Term, Term>,
    /// When any function is called or any other thread is heard.
    pub calls: Vec<Term>,
    pub loads: Vec<(Place, Cell)>,
    pub accesses: Vec<Touch>,
    pub globals: FxHashMap<Text, Scalar>,
    pub replies: Vec<super::candidate::Reply>,
    pub choices: usize,
    pub has_looped: bool,
}

/// An access through a pointer whose origin is known.
pub struct Touch {
    pub when: Term,
    pub at: Place,
    pub size: Term,
    pub writes: bool,
    /// Otherwise it is a global.
    pub parameter: Option<usize>,
}

pub const EVENT_BITS: u32 = 16;

impl State {
    pub fn start(stage: &Stage) -> State {
        let start = stage.version(Change::Start);
        State {
            path: TRUE,
            running: TRUE,
            memory: start,
            lifetimes: start,
            events: stage.terms.number(EVENT_BITS, 0),
            escaped: Vec::new(),
        }
    }

    /// Joins a state that excludes this one. Gives the condition under which `other` holds.
    pub fn join(&mut self, other: &State, stage: &Stage) -> Term {
        let terms = &stage.terms;
        let condition = terms.given(other.path, self.path);
        self.path = terms.or(self.path, other.path);
        self.running = terms.choose(condition, other.running, self.running);
        self.memory = stage.merged(condition, other.memory, self.memory);
        self.lifetimes = stage.merged(condition, other.lifetimes, self.lifetimes);
        self.events = terms.choose(condition, other.events, self.events);
        self.escaped.extend(&other.escaped);
        self.escaped.sort_unstable();
        self.escaped.dedup();
        condition
    }
}

impl Run<'_> {
    /// Execution is here, and `when` holds.
    pub fn now(&self, when: Term) -> Term {
        if when == FALSE {
            return FALSE;
        }
        let state = self.state.borrow();
        self.stage.terms.all([state.path, state.running, when])
    }

    pub fn stop(&self, when: Term) {
        let running = &mut self.state.borrow_mut().running;
        *running = self.stage.terms.unless(*running, when);
    }

    pub fn gap(&self, when: Term, why: super::Unknown) {
        let now = self.now(when);
        if now != FALSE {
            self.record.borrow_mut().gaps.push((now, why));
            self.stop(when);
        }
    }

    pub fn fail(&self, when: Term) {
        let now = self.now(when);
        if now != FALSE {
            self.record.borrow_mut().undefined.push(now);
        }
    }
}

impl Scalar {
    pub fn of(lane: &Lane<Run>) -> Scalar {
        Scalar { bits: lane.bits, poison: lane.poison, object: lane.object }
    }

    pub fn lane<'a>(self) -> Lane<Run<'a>> {
        Lane { bits: self.bits, poison: self.poison, object: self.object }
    }
}

impl Domain for Run<'_> {
    type Bool = Term;
    type Bits = Term;
    type Object = Object;

    fn truth(&self, value: bool) -> Term {
        self.stage.terms.truth(value)
    }

    fn known(&self, a: Term) -> Option<bool> {
        (a <= FALSE).then_some(a == TRUE)
    }

    fn not(&self, a: Term) -> Term {
        self.stage.terms.not(a)
    }

    fn and(&self, a: Term, b: Term) -> Term {
        self.stage.terms.and(a, b)
    }

    fn or(&self, a: Term, b: Term) -> Term {
        self.stage.terms.or(a, b)
    }

    fn number(&self, width: u32, value: u128) -> Term {
        self.stage.terms.number(width, value)
    }

    fn known_number(&self, a: Term) -> Option<u128> {
        self.stage.terms.value(a)
    }

    fn width(&self, a: Term) -> u32 {
        self.stage.terms.width(a)
    }

    fn binary(&self, op: Binary, a: Term, b: Term) -> Term {
        self.stage.terms.binary(op, a, b)
    }

    fn compare(&self, op: Compare, a: Term, b: Term) -> Term {
        self.stage.terms.compare(op, a, b)
    }

    fn overflows(&self, op: Binary, signed: bool, a: Term, b: Term) -> Term {
        self.stage.terms.overflows(op, signed, a, b)
    }

    fn choose(&self, condition: Term, a: Term, b: Term) -> Term {
        self.stage.terms.choose(condition, a, b)
    }

    fn extract(&self, a: Term, low: u32, width: u32) -> Term {
        self.stage.terms.extract(a, low, width)
    }

    fn concat(&self, high: Term, low: Term) -> Term {
        self.stage.terms.concat(high, low)
    }

    fn extend(&self, a: Term, width: u32, signed: bool) -> Term {
        self.stage.terms.extend(a, width, signed)
    }

    fn float(&self, op: FloatOp, kind: FloatKind, operands: &[Term]) -> Term {
        let result = self.stage.terms.float(op, kind, operands);
        // The choice of a NaN comes next, and is most like that for the same operation.
        let occasion = &mut *self.occasion.borrow_mut();
        (occasion.operands, occasion.earlier) = ([result][..].into(), 0);
        result
    }

    fn any(&self, why: Freedom, like: Term) -> Term {
        self.choose_freely(why, like)
    }

    fn frozen(&self, a: Term) -> Term {
        self.stage.terms.frozen(a)
    }

    fn no_object(&self) -> Object {
        self.stage.no_object()
    }

    fn same_object(&self, a: Object, b: Object) -> Term {
        self.stage.terms.equal(a.id, b.id)
    }

    fn choose_object(&self, condition: Term, a: Object, b: Object) -> Object {
        Object {
            id: self.choose(condition, a.id, b.id),
            mark: self.choose(condition, a.mark, b.mark),
        }
    }
}
