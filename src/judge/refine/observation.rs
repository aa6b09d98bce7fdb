//! What the world sees of a run, and when the source allows what the target does.

use super::memory::{Footprint, Place, Version};
use super::objects::{HEAP, Reach};
use super::run::{Record, Run};
use super::stage::{Name, Scalar, Stage};
use crate::ir::{FunctionType, Opcode, Text};
use crate::judge::smt::{FALSE, TRUE, Term, Traits};
use crate::semantics::Kind;

/// An event, or the end of the run.
pub struct Observation {
    pub when: Term,
    /// How many events came before.
    pub number: Term,
    pub what: What,
    pub callee: Option<Scalar>,
    pub values: Vec<(Scalar, Kind)>,
    /// Attributes that only the callee can break, so that the target may have no new ones.
    pub promises: Vec<(usize, Text)>,
    /// Whether `tail` would be true of it.
    pub may_be_tail: bool,
    pub reads: Footprint,
    /// The objects whose being alive matters.
    pub touches: Footprint,
    pub memory: Version,
    pub lifetimes: Version,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum What {
    Return,
    Unwind,
    Trap,
    /// In a call that is no event.
    Halt,
    Exit(Text),
    /// With the convention, the assembly, and the attributes that say how values are passed.
    Call(FunctionType, Vec<(usize, Text)>),
    /// With its clauses.
    LandingPad(Text),
    /// A volatile or atomic access, or a fence, with its flags.
    Shared(Opcode, Vec<Text>),
}

/// Metadata that is not modelled, so that the target may have it only where the source has.
pub struct Claim {
    pub when: Term,
    pub text: Text,
    pub pointers: Vec<Place>,
}

impl Run<'_> {
    /// An observation here and now, of no values and no memory.
    pub fn observation(&self, when: Term, what: What) -> Observation {
        let state = self.state.borrow();
        Observation {
            when: self.now(when),
            number: state.events,
            what,
            callee: None,
            values: Vec::new(),
            promises: Vec::new(),
            may_be_tail: false,
            reads: Footprint::default(),
            touches: Footprint::default(),
            memory: state.memory,
            lifetimes: state.lifetimes,
        }
    }

    pub fn end(&self, when: Term, what: What, values: Vec<(Scalar, Kind)>) {
        if self.now(when) == FALSE {
            return;
        }
        values.iter().for_each(|(value, _)| self.let_escape(value.object.id));
        let mut end = Observation { values, ..self.observation(when, what) };
        if !matches!(end.what, What::Trap | What::Halt) {
            let mut ids = self.state.borrow().escaped.clone();
            ids.retain(|&id| self.stage.properties(id)[HEAP] == TRUE);
            end.reads = Footprint { outside: true, ids };
            end.touches = end.reads.clone();
        }
        self.record.borrow_mut().observations.push(end);
        self.stop(when);
    }
}

impl Stage {
    /// The conditions under which the target does what the source does not allow.
    pub fn faults(&self, source: &Record, target: &Record) -> Vec<Term> {
        let terms = &self.terms;
        let mut faults = target.undefined.clone();
        for (bits, &when) in &target.well_defined {
            let excused = source.well_defined.get(bits).copied().unwrap_or(FALSE);
            faults.push(terms.unless(terms.and(when, self.uses_undef(*bits)), excused));
        }
        for seen in &target.observations {
            let alike = source.observations.iter().filter(|each| each.what == seen.what);
            // In any one run, only one observation has a given number.
            let twin =
                alike.clone().find(|each| (each.when, each.number) == (seen.when, seen.number));
            let allowed = match twin {
                Some(twin) => self.allows(twin, seen),
                None => terms.some(alike.map(|each| {
                    match terms.all([each.when, terms.equal(each.number, seen.number)]) {
                        then if terms.and(then, seen.when) == FALSE => FALSE,
                        then => terms.and(then, self.deeper(FALSE, || self.allows(each, seen))),
                    }
                })),
            };
            faults.push(terms.unless(seen.when, allowed));
        }
        faults
    }

    /// When the target makes a claim that the source does not.
    pub fn new_claims(&self, source: &Record, target: &Record) -> Term {
        let terms = &self.terms;
        terms.some(target.claims.iter().map(|claim| {
            let alike = source.claims.iter().filter(|each| {
                each.text == claim.text && each.pointers.len() == claim.pointers.len()
            });
            if alike.clone().any(|each| each.when == claim.when && each.pointers == claim.pointers)
            {
                return FALSE;
            }
            let made = alike.map(|each| {
                let pairs = each.pointers.iter().zip(&claim.pointers);
                let same = pairs
                    .flat_map(|(a, b)| [terms.equal(a.id, b.id), terms.equal(a.offset, b.offset)]);
                terms.all(same.chain([each.when]))
            });
            terms.unless(claim.when, terms.some(made))
        }))
    }

    fn allows(&self, source: &Observation, target: &Observation) -> Term {
        let terms = &self.terms;
        let is_kept = |promise: &(usize, Text)| {
            source.promises.contains(promise) || promise.1 == "tail" && target.may_be_tail
        };
        let kinds =
            |each: &Observation| each.values.iter().map(|value| value.1).collect::<Vec<_>>();
        if !target.promises.iter().all(is_kept) || kinds(source) != kinds(target) {
            return FALSE;
        }
        let values = source.values.iter().zip(&target.values);
        let values = terms.all(values.map(|(a, b)| self.allows_value(a.0, b.0)));
        let callee = source.callee.zip(target.callee).map_or(TRUE, |(a, b)| {
            match terms.value(a.object.id).and(terms.value(b.object.id)) {
                Some(_) => self.allows_value(a, b),
                None => terms
                    .equal(self.address(a.object.id, a.bits), self.address(b.object.id, b.bits)),
            }
        });
        match terms.and(values, callee) {
            FALSE => FALSE,
            both => terms.and(both, self.allows_memory(source, target)),
        }
    }

    fn allows_value(&self, source: Scalar, target: Scalar) -> Term {
        let terms = &self.terms;
        if source.object.id == self.no_object().id && target.object.id != source.object.id {
            // To gain an object is no harm.
            let bits = self.address(target.object.id, target.bits);
            return self.allows_bits(source, Scalar { bits, ..target }, TRUE);
        }
        self.allows_bits(source, target, terms.equal(source.object.id, target.object.id))
    }

    fn allows_bits(&self, source: Scalar, target: Scalar, objects_agree: Term) -> Term {
        let terms = &self.terms;
        let is_as_defined =
            terms.implies(self.uses_undef(target.bits), self.uses_undef(source.bits));
        let is_same =
            terms.all([terms.equal(source.bits, target.bits), objects_agree, is_as_defined]);
        let is_allowed = terms.unless(terms.or(is_same, self.is_undef(source.bits)), target.poison);
        terms.or(source.poison, is_allowed)
    }

    /// Tries one unknown byte, which stands for all.
    fn allows_memory(&self, source: &Observation, target: &Observation) -> Term {
        if (source.memory, source.lifetimes) == (target.memory, target.lifetimes) {
            return TRUE;
        }
        let terms = &self.terms;
        let witness =
            |index: usize, width| self.free_with(Traits::WITNESS, Name::Witness(index), width, &[]);
        // When the function ends, so do the allocas of a region.
        let is_last = matches!(source.what, What::Return | What::Unwind);
        let reach = if is_last { Reach::Caller } else { Reach::Escaped(&[]) };
        let outside = source.touches.outside.then(|| self.within(reach, |width| witness(0, width)));
        let is_apart = |id: &Term| outside.is_none() || self.is_private(*id) != FALSE;
        let ids = source.touches.ids.iter().copied().filter(is_apart).chain(outside);
        let offset = witness(1, self.pointer_width);
        terms.all(ids.map(|id| {
            let [was_alive, is_alive] =
                [source, target].map(|each| self.is_alive(each.lifetimes, id));
            let is_leaked = terms.all([self.properties(id)[HEAP], is_alive, terms.not(was_alive)]);
            let lives = terms.unless(terms.implies(was_alive, is_alive), is_leaked);
            let is_read = terms.and(self.covers(&source.reads, id), was_alive);
            let mut holds = TRUE;
            if is_read != FALSE && source.memory != target.memory {
                let [a, b] =
                    [source, target].map(|each| self.byte(each.memory, Place { id, offset }));
                let agree =
                    terms.or(self.is_none(a.object.id), terms.equal(a.object.id, b.object.id));
                holds = terms.implies(is_read, self.allows_bits(a, b, agree));
            }
            // What has escaped on one side only is known to nobody.
            let is_shared =
                terms.or(terms.not(self.is_private(id)), self.covers(&target.touches, id));
            terms.implies(is_shared, terms.and(lives, holds))
        }))
    }
}
