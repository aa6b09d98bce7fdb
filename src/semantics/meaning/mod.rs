//! What each step gives, and when it is poison or undefined, in any machine.

mod builtin;
mod call;
mod facts;
mod float;
mod float_class;
mod heap;
mod integer;
mod memory;
mod pointer;
mod strings;
mod vector;

pub use call::{Called, Reply, enter, returned};
pub(super) use call::{allocated_size, enter_with};
pub use memory::initialize;
pub(super) use memory::{broken_promise, store};
pub use pointer::address;
use smallvec::{SmallVec, smallvec};

use super::program::Atom;
use super::program::operation::{Flags, Lanewise, Operation};
use super::{Cause, Constant, Domain, Freedom, Kind, Lane, Logic, Machine, Program, Step, Value};
use crate::ir::Text;

/// What comes of a step.
pub enum Flow<M: Machine> {
    Next(Value<M>),
    /// Just one of the conditions holds. The value is that of an `invoke`.
    Jump(Value<M>, Edges<M>),
    /// The machine is to make the call, and give the reply to [`returned`].
    Call(Called<M>),
    Return(Value<M>),
    Unwind,
    Halt,
    /// The machine has been told that this is undefined.
    Unreachable,
    Unmodelled(Text),
}

pub type Edges<M> = SmallVec<[(<M as Domain>::Bool, usize); 2]>;

/// The cause of poison that is written as a constant.
pub(super) const WRITTEN_POISON: Cause =
    Cause::new("poison", "the operand is the constant `poison`");

/// A phi takes only the value that it chose.
pub fn evaluate<M: Machine>(
    m: &M,
    program: &Program,
    step: &Step,
    operands: &[&[Lane<M>]],
) -> Flow<M> {
    let kinds = &step.shape.lanes;
    let mut value = match &step.operation {
        Operation::Nothing => Value::new(),
        Operation::Lanewise(op) => each_lane(m, step, *op, operands),
        Operation::Phi => operands[0]
            .iter()
            .zip(kinds)
            .map(|(&lane, &kind)| float::passed(m, step.flags, kind, lane))
            .collect(),
        Operation::Select => select(m, step, operands),
        Operation::Freeze => operands[0].iter().map(|&lane| freeze(m, lane)).collect(),
        Operation::BitCast => vector::regroup(m, program, operands[0], kinds),
        Operation::ExtractElement => smallvec![vector::extract(m, operands[0], operands[1][0])],
        Operation::InsertElement => vector::insert(m, operands[0], operands[1][0], operands[2][0]),
        Operation::Shuffle(mask) => vector::shuffle(m, operands[0], operands[1], mask),
        &Operation::ExtractValue(first) => {
            Value::from_slice(&operands[0][first..first + kinds.len()])
        }
        &Operation::InsertValue(first) => {
            let mut whole = Value::from_slice(operands[0]);
            whole[first..first + operands[1].len()].copy_from_slice(operands[1]);
            whole
        }
        Operation::Offset(indices) => (0..kinds.len())
            .map(|lane| pointer::offset(m, program, step.flags, indices, &across(operands, lane)))
            .collect(),
        &Operation::Alloca { element_size, align, starts_dead } => {
            let count = operands.first().map(|count| count[0]);
            let at = heap::alloca(m, program, element_size, count, align);
            if starts_dead {
                m.set_alive(m.yes(), at.object, false);
            }
            smallvec![at]
        }
        Operation::Load => memory::load_step(m, program, step, operands[0][0]),
        Operation::Store => {
            memory::store_step(m, program, step, operands[1][0], operands[0]);
            Value::new()
        }
        &Operation::CompareExchange { weak } => {
            memory::compare_exchange(m, program, step, operands, weak)
        }
        &Operation::Modify(how) => memory::modify(m, program, step, operands, how),
        Operation::Branch => return Flow::Jump(Value::new(), branch(m, step, operands)),
        Operation::Switch(cases) => {
            return Flow::Jump(Value::new(), switch(m, step, operands[0][0], cases));
        }
        Operation::Return => return Flow::Return(call::leave(m, program, operands)),
        Operation::Resume => {
            call::unwind(m, program, m.yes());
            return Flow::Unwind;
        }
        Operation::Unreachable => {
            m.undefined(m.yes(), Cause::new("unreachable", "control gets here"));
            return Flow::Unreachable;
        }
        Operation::Call(site) => return call::call(m, program, step, site, operands),
        Operation::Unmodelled(why) => return Flow::Unmodelled(why.clone()),
    };
    if let Some(facts) = &step.facts {
        facts::apply(m, program, m.yes(), facts, kinds, &mut value);
    }
    Flow::Next(value)
}

/// Each use of `undef` is a new choice.
pub fn constant<M: Machine>(m: &M, program: &Program, written: &Constant) -> Value<M> {
    let lane = |(atom, kind): (&Atom, &Kind)| {
        let number = |value| m.number(kind.width(), value);
        match atom {
            Atom::Number(value) => m.plain_lane(number(*value)),
            Atom::Wide(digits) => {
                let digits = digits.iter().map(|&digit| m.number(64, digit.into()));
                let bits = digits.reduce(|low, high| m.concat(high, low));
                m.plain_lane(
                    bits.map_or_else(|| number(0), |bits| m.resize(bits, kind.width(), false)),
                )
            }
            Atom::Undef => m.plain_lane(m.any(Freedom::Undef, number(0))),
            Atom::Poison => m.lane_of(number(0), m.blame(m.yes(), WRITTEN_POISON)),
            Atom::Global(name) => m.global(name),
            Atom::Expression(expression, lane) => {
                let (step, operands) = &**expression;
                let values: Vec<_> =
                    operands.iter().map(|each| constant(m, program, each)).collect();
                let operands: Vec<_> = values.iter().map(|value| &value[..]).collect();
                match evaluate(m, program, step, &operands) {
                    Flow::Next(value) => value[*lane],
                    _ => unreachable!("only pure steps become constant expressions"),
                }
            }
        }
    };
    match (&written.atoms[..], &written.shape.lanes[..]) {
        ([atom], [kind]) => Value::from_buf([lane((atom, kind))]),
        (atoms, kinds) => atoms.iter().zip(kinds).map(lane).collect(),
    }
}

pub fn choose_lane<D: Domain>(d: &D, condition: D::Bool, a: Lane<D>, b: Lane<D>) -> Lane<D> {
    match d.known(condition) {
        Some(true) => a,
        Some(false) => b,
        None => Lane {
            bits: d.choose(condition, a.bits, b.bits),
            poison: d.choose_bool(condition, a.poison, b.poison),
            object: d.choose_object(condition, a.object, b.object),
        },
    }
}

/// One lane of each operand. A scalar stands for all lanes.
fn across<M: Machine>(operands: &[&[Lane<M>]], lane: usize) -> SmallVec<[Lane<M>; 3]> {
    operands.iter().map(|value| value[if value.len() == 1 { 0 } else { lane }]).collect()
}

fn each_lane<M: Machine>(m: &M, step: &Step, op: Lanewise, operands: &[&[Lane<M>]]) -> Value<M> {
    let kinds = (step.input.lanes[0], step.shape.lanes[0]);
    let operands = if op == Lanewise::First { &operands[..1] } else { operands };
    match (operands, step.shape.lanes.len()) {
        ([a], 1) => Value::from_buf([lanewise(m, op, step.flags, kinds, a)]),
        ([a, b], 1) => Value::from_buf([lanewise(m, op, step.flags, kinds, &[a[0], b[0]])]),
        (_, lanes) => (0..lanes)
            .map(|lane| lanewise(m, op, step.flags, kinds, &across(operands, lane)))
            .collect(),
    }
}

/// `kinds` are those of the first operand and of the result.
fn lanewise<M: Machine>(
    m: &M,
    op: Lanewise,
    flags: Flags,
    kinds: (Kind, Kind),
    lanes: &[Lane<M>],
) -> Lane<M> {
    match (op, kinds) {
        (Lanewise::First, _) => lanes[0],
        (_, (Kind::Float(_), _) | (_, Kind::Float(_))) => {
            float::lanewise(m, op, flags, kinds, lanes)
        }
        (_, (Kind::Int(_), Kind::Int(width))) => integer::lanewise(m, op, flags, width, lanes),
        _ => pointer::lanewise(m, op, flags, kinds.1.width(), lanes),
    }
}

fn select<M: Machine>(m: &M, step: &Step, operands: &[&[Lane<M>]]) -> Value<M> {
    let lanes = step.shape.lanes.iter().enumerate().map(|(lane, &kind)| {
        let condition = operands[0][lane % operands[0].len()];
        let mut chosen =
            choose_lane(m, m.bit_is_set(condition.bits, 0), operands[1][lane], operands[2][lane]);
        chosen.poison = m.or(condition.poison, chosen.poison);
        float::passed(m, step.flags, kind, chosen)
    });
    lanes.collect()
}

fn freeze<M: Machine>(m: &M, lane: Lane<M>) -> Lane<M> {
    let kept = Lane { bits: m.frozen(lane.bits), poison: m.no(), object: lane.object };
    if m.known(lane.poison) == Some(false) {
        return kept;
    }
    let chosen = choose_lane(m, lane.poison, m.plain_lane(m.any(Freedom::Freeze, lane.bits)), kept);
    Lane { bits: m.frozen(chosen.bits), ..chosen }
}

/// Behaviour is undefined if the lane is poison or `undef`.
fn require_defined<M: Machine>(m: &M, when: M::Bool, lane: Lane<M>, cause: Cause) {
    m.undefined(m.and(lane.poison, when), cause);
    if m.known(when) != Some(false) {
        m.well_defined(lane.bits);
    }
}

fn branch<M: Machine>(m: &M, step: &Step, operands: &[&[Lane<M>]]) -> Edges<M> {
    let [condition] = operands else {
        return smallvec![(m.yes(), step.successors[0])];
    };
    require_defined(m, m.yes(), condition[0], Cause::new("br", "the condition is poison"));
    let taken = m.bit_is_set(condition[0].bits, 0);
    Edges::<M>::from_buf([(taken, step.successors[0]), (m.not(taken), step.successors[1])])
}

fn switch<M: Machine>(m: &M, step: &Step, value: Lane<M>, cases: &[u128]) -> Edges<M> {
    require_defined(m, m.yes(), value, Cause::new("switch", "the value is poison"));
    let mut edges = Edges::<M>::new();
    let mut unmatched = m.yes();
    for (&case, &block) in cases.iter().zip(&step.successors[1..]) {
        let matches = m.equal(value.bits, m.like(value.bits, case));
        if m.known(matches) != Some(false) {
            edges.push((matches, block));
            unmatched = m.unless(unmatched, matches);
        }
    }
    edges.push((unmatched, step.successors[0]));
    edges
}
