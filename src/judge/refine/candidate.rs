//! Turns the solver's model into an input for the interpreter.

use std::sync::Arc;

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use super::goal::Goal;
use super::memory::Change;
use super::objects::{ADDRESS, CONSTANT, Home, SIZE};
use super::piece::Piece;
use super::stage::{Precision, Scalar};
use super::{Prover, Unknown};
use crate::ir::{Text, Type};
use crate::judge::smt::{FALSE, TRUE, Term, Traits};
use crate::semantics::{self, Cell, Conduct, Datum, Known, Shape, World};

/// An input on which the target may be wrong. It leaves out what calls write, and free choices.
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    /// By the names of the source's parameters.
    pub arguments: Vec<(Text, Datum)>,
    /// With their addresses and sizes.
    objects: Vec<(Text, u64, u64)>,
    memory: Vec<(Text, u64, Datum)>,
    calls: Vec<Known>,
}

/// What an unknown call gave.
pub struct Reply {
    pub callee: Option<Text>,
    pub shape: Arc<Shape>,
    pub when: Term,
    pub value: Vec<Scalar>,
    pub halts: Term,
    pub unwinds: Term,
    pub may_return: bool,
}

pub type Model = FxHashMap<Term, BigUint>;

/// The first contents of a place that is read.
type Content = (Scalar, Cell, Scalar);

const MOST_CONTENTS: usize = 128;
const SMALL_OBJECT: u128 = 4096;

impl Candidate {
    pub fn world(&self) -> World {
        let mut world = World::new(0);
        for (name, address, size) in &self.objects {
            world.set_object(name, Some(*address), *size);
        }
        for (index, (_, datum)) in self.arguments.iter().enumerate() {
            world.set_argument(index, datum.clone());
        }
        for (name, offset, datum) in &self.memory {
            world.set_memory(name, *offset, datum);
        }
        self.calls.iter().for_each(|call| world.know(call.clone()));
        world
    }
}

/// The terms that the arguments are made of.
pub fn arguments(goal: &Goal) -> Vec<Term> {
    wanted(goal, goal.records[0].arguments.iter().flatten().flat_map(parts))
}

fn parts(scalar: &Scalar) -> [Term; 3] {
    [scalar.bits, scalar.poison, scalar.object.id]
}

fn wanted(goal: &Goal, all: impl Iterator<Item = Term>) -> Vec<Term> {
    let terms = &goal.stage.terms;
    all.filter(|&term| {
        term > FALSE && terms.value(term).is_none() && !terms.has(term, Traits::CHOSEN)
    })
    .collect()
}

impl Prover {
    /// `None` if every case against the target goes where the model does not.
    pub(super) fn candidate(
        &mut self,
        goal: &Goal,
        source: &Piece,
    ) -> Result<Option<Candidate>, Unknown> {
        let (stage, terms) = (&goal.stage, &goal.stage.terms);
        let wrong = terms.unless(goal.wrong, goal.open);
        if self.is_hasty {
            let model = self.ask(goal, wrong, &arguments(goal), true)?;
            return Ok(model.map(|model| Reader { goal, model }.arguments(source)));
        }
        let contents = contents(goal);
        let replies = &goal.records[0].replies;
        let given = goal.records[0].arguments.iter().chain(replies.iter().map(|each| &each.value));
        let mut scalars: Vec<Scalar> = given.flatten().copied().collect();
        let no_poison = terms.all(
            scalars
                .iter()
                .chain(contents.iter().map(|each| &each.2))
                .map(|each| terms.not(each.poison))
                .filter(|&term| !terms.has(term, Traits::CHOSEN)),
        );
        let ids = wanted(
            goal,
            scalars.iter().chain(contents.iter().map(|each| &each.2)).map(|each| each.object.id),
        );
        scalars.extend(contents.iter().flat_map(|&(at, _, value)| [at, value]));
        let extents =
            ids.iter().flat_map(|&id| [ADDRESS, SIZE].map(|part| stage.properties(id)[part]));
        let all = scalars
            .iter()
            .flat_map(parts)
            .chain(extents)
            .chain(replies.iter().flat_map(|each| [each.when, each.halts, each.unwinds]));
        let all = wanted(goal, all);
        let ordinary = terms.and(wrong, ordinary(goal, &ids));
        // The plainest input is the easiest to read, and the likeliest to run.
        let plainer = [terms.and(ordinary, no_poison), ordinary];
        let tries = if stage.precision == Precision::Quantified { &plainer[1..] } else { &plainer };
        let mut model = tries.iter().find_map(|&term| self.ask(goal, term, &all, true).ok()?);
        if model.is_none() {
            model = self.ask(goal, wrong, &all, true)?;
        }
        Ok(model.map(|model| Reader { goal, model }.everything(source, &ids, &contents)))
    }
}

fn contents(goal: &Goal) -> Vec<Content> {
    let stage = &goal.stage;
    let loads = goal.records.iter().flat_map(|record| &record.loads);
    let mut contents: Vec<Content> = Vec::new();
    for &(place, cell) in loads.filter(|(place, _)| stage.is_private(place.id) != TRUE) {
        let mut at = stage.plain(place.offset);
        at.object.id = place.id;
        let is_fixed = stage.known(place.id).is_some_and(|known| known.constant);
        if !is_fixed
            && contents.len() < MOST_CONTENTS
            && !contents.iter().any(|each| (each.0, each.1) == (at, cell))
        {
            contents.push((at, cell, stage.read(stage.version(Change::Start), place, cell, None)));
        }
    }
    contents
}

/// The objects are small, alive and writable, and lie where the interpreter has room. Calls return.
fn ordinary(goal: &Goal, ids: &[Term]) -> Term {
    let (stage, terms) = (&goal.stage, &goal.stage.terms);
    let number = |value: u128| terms.number(stage.pointer_width, value);
    let top = 1 << (stage.pointer_width * 3 / 4);
    let objects = ids.iter().map(|&id| {
        let properties = stage.properties(id);
        let is_ordinary = terms.all([
            terms.below(properties[SIZE], number(SMALL_OBJECT.min(top / 2) + 1)),
            terms.below(terms.subtract(properties[ADDRESS], number(top / 2)), number(top / 2)),
            terms.not(properties[CONSTANT]),
            stage.is_alive(stage.version(Change::Start), id),
        ]);
        terms.or(stage.is_none(id), is_ordinary)
    });
    let returns = goal.records[0]
        .replies
        .iter()
        .filter(|each| each.may_return)
        .map(|each| terms.not(terms.or(each.halts, each.unwinds)));
    terms.all(objects.chain(returns).filter(|&term| !terms.has(term, Traits::CHOSEN)))
}

struct Reader<'a> {
    goal: &'a Goal,
    model: Model,
}

impl Reader<'_> {
    fn bits(&self, term: Term) -> BigUint {
        let fixed = || self.goal.stage.terms.value(term).unwrap_or((term == TRUE).into()).into();
        self.model.get(&term).cloned().unwrap_or_else(fixed)
    }

    fn number(&self, term: Term) -> u64 {
        self.bits(term).iter_u64_digits().next().unwrap_or(0)
    }

    /// `None` for no object, and for what the function makes itself.
    fn object(&self, id: Term) -> Option<Text> {
        let (stage, number) = (&self.goal.stage, self.number(id));
        match stage.known(stage.terms.number(stage.terms.width(id), number.into())) {
            Some(known) => (known.home == Home::Global).then(|| format!("@{}", known.name).into()),
            None => {
                let arguments = self.goal.records[0].arguments.iter().flatten();
                let first =
                    arguments.into_iter().position(|each| self.number(each.object.id) == number);
                (number != 0)
                    .then(|| first.map_or(format!("m{number}"), |index| format!("p{index}")).into())
            }
        }
    }

    fn datum(&self, shape: &Arc<Shape>, lanes: &[Scalar]) -> Datum {
        let scalar = |(lane, kind): (&Scalar, &semantics::Kind)| match kind.is_pointer() {
            _ if self.number(lane.poison) != 0 => semantics::Scalar::Poison(None),
            true => semantics::Scalar::Pointer {
                object: self.object(lane.object.id),
                offset: self.number(lane.bits),
                free: false,
            },
            false => semantics::Scalar::bits(self.bits(lane.bits)),
        };
        Datum::new(shape, lanes.iter().zip(&shape.lanes).map(scalar).collect::<Vec<_>>())
    }

    fn arguments(&self, source: &Piece) -> Candidate {
        let pairs = source.program.parameters.iter().zip(&self.goal.records[0].arguments);
        let arguments =
            pairs.map(|(each, lanes)| (each.name.clone(), self.datum(&each.shape, lanes)));
        Candidate { arguments: arguments.collect(), ..Candidate::default() }
    }

    fn everything(&self, source: &Piece, ids: &[Term], contents: &[Content]) -> Candidate {
        let (stage, mut candidate) = (&self.goal.stage, self.arguments(source));
        for &id in ids {
            let is_new = |name: &Text| {
                !name.starts_with('@') && candidate.objects.iter().all(|each| each.0 != *name)
            };
            if let Some(name) = self.object(id).filter(is_new) {
                let [address, size] =
                    [ADDRESS, SIZE].map(|part| self.number(stage.properties(id)[part]));
                candidate.objects.push((name, address, size));
            }
        }
        for (at, cell, value) in contents {
            let ty = match *cell {
                Cell::Pointer => Type::Ptr(0),
                Cell::Bytes(count) => Type::Int(8 * count),
            };
            if let (Some(name), Ok(shape)) =
                (self.object(at.object.id), Shape::of(source.module, &ty))
            {
                candidate.memory.push((name, self.number(at.bits), self.datum(&shape, &[*value])));
            }
        }
        let mut counts = FxHashMap::<&Text, usize>::default();
        for reply in self.goal.records[0].replies.iter().filter(|each| self.number(each.when) != 0)
        {
            let Some(callee) = &reply.callee else { continue };
            let nth = *counts.entry(callee).and_modify(|count| *count += 1).or_default();
            let callee = Text::from(format!("@{callee}"));
            let [halts, unwinds] = [reply.halts, reply.unwinds].map(|term| self.number(term) != 0);
            if halts || unwinds {
                let conduct = Conduct { halts, unwinds: unwinds && !halts, clobbers: false };
                candidate.calls.push(Known::Call { callee, nth, conduct });
            } else if !reply.value.is_empty() {
                let datum = self.datum(&reply.shape, &reply.value);
                candidate.calls.push(Known::Result { callee, nth, datum });
            }
        }
        candidate
    }
}
