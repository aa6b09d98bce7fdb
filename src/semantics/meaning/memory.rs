//! Loads and stores, and what makes an access undefined.

use smallvec::smallvec;

use super::{constant, integer, lanewise, pointer, require_defined, vector};
use crate::semantics::program::operation::{Modification, Predicate};
use crate::semantics::{
    Cause, Cell, Compare, Constant, Extent, Freedom, Kind, Lane, Logic, Machine, Program, Shape,
    Step, Value,
};

/// An access that is about to happen.
pub struct Touch<M: Machine> {
    pub name: &'static str,
    pub when: M::Bool,
    pub at: Lane<M>,
    pub size: M::Bits,
    pub align: u64,
    pub writes: bool,
}

impl<M: Machine> Touch<M> {
    pub fn new(m: &M, name: &'static str, at: Lane<M>, bytes: u64, writes: bool) -> Self {
        Touch { name, when: m.yes(), at, size: m.like(at.bits, bytes.into()), align: 1, writes }
    }

    /// Reports what is undefined. A read of an alloca outside its lifetime is poison, which this gives.
    pub fn check(&self, m: &M, program: &Program, step: &Step) -> M::Bool {
        let &Touch { name, when, at, size, align, writes } = self;
        require_defined(m, when, at, Cause::new(name, "the pointer is poison"));
        let extent = pointer::extent(m, program, at.object);
        m.unmodelled(
            m.and(when, extent.unknown),
            "an access to an address of no known object is not modelled",
        );
        let when = m.unless(when, extent.unknown);
        let undefined = |condition, cause| m.undefined(m.and(when, condition), cause);
        undefined(
            m.same_object(at.object, m.no_object()),
            Cause::new(name, "the pointer is null, or leads to no object"),
        );
        undefined(
            is_outside(m, &extent, at, size),
            Cause::new(name, "the access is outside its object"),
        );
        let is_dead = m.not(extent.alive);
        undefined(m.unless(is_dead, extent.stack), Cause::new(name, "the object has been freed"));
        if writes {
            undefined(is_dead, Cause::new(name, "the alloca is outside its lifetime"));
            undefined(extent.constant, Cause::new(name, "the object is constant"));
        }
        undefined(
            is_misaligned(m, m.plus(extent.address, at.bits), align),
            Cause::new("align", "the address is less aligned"),
        );
        broken_promise(m, program, at.object, writes, undefined);
        if m.known(when) != Some(false) {
            let size =
                if m.known(when).is_some() { size } else { m.choose(when, size, m.like(size, 0)) };
            m.accessed(at, size, writes, &step.access);
        }
        m.blame(m.and(when, is_dead), Cause::new(name, "the alloca is outside its lifetime"))
    }
}

pub fn is_outside<M: Machine>(m: &M, extent: &Extent<M>, at: Lane<M>, size: M::Bits) -> M::Bool {
    m.or(m.below(extent.size, size), m.below(m.minus(extent.size, size), at.bits))
}

pub fn is_misaligned<M: Machine>(m: &M, address: M::Bits, align: u64) -> M::Bool {
    match align.max(1).ilog2().min(m.width(address)) {
        0 => m.no(),
        low_bits => m.is_nonzero(m.extract(address, 0, low_bits)),
    }
}

/// Gives each attribute of the function that may forbid this access, and when it does.
pub fn broken_promise<M: Machine>(
    m: &M,
    program: &Program,
    object: M::Object,
    writes: bool,
    mut report: impl FnMut(M::Bool, Cause),
) {
    let program = m.outermost().unwrap_or(program);
    for (index, parameter) in program.parameters.iter().enumerate() {
        let cause = match (parameter.promises.no_read, parameter.promises.no_write, writes) {
            (true, true, _) => Cause::new("readnone", "memory is accessed through the parameter"),
            (_, true, true) => Cause::new("readonly", "memory is written through the parameter"),
            (true, _, false) => Cause::new("writeonly", "memory is read through the parameter"),
            _ => continue,
        };
        report(m.is_marked(object, index), cause);
    }
    let (by_argument, otherwise) =
        (program.effects.arguments.allows(writes), program.effects.other.allows(writes));
    if by_argument && otherwise {
        return;
    }
    let pointers = program
        .parameters
        .iter()
        .enumerate()
        .filter(|(_, each)| each.shape.lanes.iter().any(|kind| kind.is_pointer()));
    let is_argument =
        pointers.fold(m.no(), |any, (index, _)| m.or(any, m.is_marked(object, index)));
    let extent = m.extent(object);
    let is_allowed = m.choose_bool(is_argument, m.truth(by_argument), m.truth(otherwise));
    // The copy of a `byval` argument is local, but counts as the argument's memory.
    let is_exempt = m.or(m.unless(extent.local, is_argument), extent.constant);
    let why = if writes {
        "the function writes memory that this rules out"
    } else {
        "the function reads memory that this rules out"
    };
    report(m.not(m.or(is_allowed, is_exempt)), Cause::new("memory", why));
}

/// Reports a pointer that outlives the call though its parameter says otherwise.
pub fn check_capture<M: Machine>(
    m: &M,
    program: &Program,
    when: impl Fn() -> M::Bool,
    kinds: &[Kind],
    value: &[Lane<M>],
) {
    let program = m.outermost().unwrap_or(program);
    for (_, lane) in kinds.iter().zip(value).filter(|(kind, _)| kind.is_pointer()) {
        for (index, _) in
            program.parameters.iter().enumerate().filter(|(_, each)| each.promises.no_capture)
        {
            let escapes = m.unless(m.and(when(), m.is_marked(lane.object, index)), lane.poison);
            m.undefined(escapes, Cause::new("captures(none)", "the pointer outlives the call"));
        }
    }
}

pub fn load_step<M: Machine>(m: &M, program: &Program, step: &Step, at: Lane<M>) -> Value<M> {
    let is_dead = check_whole(m, program, step, "load", at, &step.shape, false);
    let mut value = load(m, program, at, &step.shape);
    for lane in &mut value {
        lane.poison = m.or(is_dead, lane.poison);
    }
    value
}

pub fn store_step<M: Machine>(
    m: &M,
    program: &Program,
    step: &Step,
    at: Lane<M>,
    value: &[Lane<M>],
) {
    check_whole(m, program, step, "store", at, &step.input, true);
    check_capture(m, program, || m.not(m.extent(at.object).local), &step.input.lanes, value);
    store(m, program, at, &step.input, value);
}

fn check_whole<M: Machine>(
    m: &M,
    program: &Program,
    step: &Step,
    name: &'static str,
    at: Lane<M>,
    shape: &Shape,
    writes: bool,
) -> M::Bool {
    let align = step.instruction.align.unwrap_or(shape.align);
    let touch = Touch::new(m, name, at, shape.size, writes);
    Touch { align, when: m.truth(shape.size > 0), ..touch }.check(m, program, step)
}

fn load<M: Machine>(m: &M, program: &Program, at: Lane<M>, shape: &Shape) -> Value<M> {
    match (&shape.lanes[..], &shape.offsets) {
        (&[kind], _) if !shape.is_aggregate() => Value::from_buf([load_lane(m, at, kind)]),
        (kinds, Some(offsets)) => kinds
            .iter()
            .zip(offsets)
            .map(|(&kind, &offset)| load_lane(m, m.advanced(at, offset), kind))
            .collect(),
        (kinds, None) => {
            vector::regroup(m, program, &[load_lane(m, at, Kind::Int(shape.bits()))], kinds)
        }
    }
}

/// With no checks. The padding of an aggregate becomes `undef`.
pub fn store<M: Machine>(m: &M, program: &Program, at: Lane<M>, shape: &Shape, value: &[Lane<M>]) {
    let Some(offsets) = &shape.offsets else {
        let whole = Kind::Int(shape.bits());
        return store_lane(m, m.yes(), at, whole, vector::regroup(m, program, value, &[whole])[0]);
    };
    let pad = |from: u64, to: u64| {
        for offset in from..to {
            let byte = m.plain_lane(m.any(Freedom::Padding, m.number(8, 0)));
            m.write(m.yes(), m.advanced(at, offset), Cell::Bytes(1), byte);
        }
    };
    let mut end = 0;
    for ((&kind, &offset), &lane) in shape.lanes.iter().zip(offsets).zip(value) {
        pad(end, offset);
        store_lane(m, m.yes(), m.advanced(at, offset), kind, lane);
        end = offset + u64::from(kind.bytes());
    }
    pad(end, shape.size);
}

pub fn load_lane<M: Machine>(m: &M, at: Lane<M>, kind: Kind) -> Lane<M> {
    if kind.is_pointer() {
        return m.read(at, Cell::Pointer);
    }
    let lane = m.read(at, Cell::Bytes(kind.bytes()));
    m.lane_of(m.resize(lane.bits, kind.width(), false), lane.poison)
}

pub fn store_lane<M: Machine>(m: &M, when: M::Bool, at: Lane<M>, kind: Kind, mut lane: Lane<M>) {
    let spare = 8 * kind.bytes() - kind.width();
    if spare > 0 {
        lane.bits = m.concat(m.any(Freedom::Padding, m.number(spare, 0)), lane.bits);
    }
    m.write(
        when,
        at,
        if kind.is_pointer() { Cell::Pointer } else { Cell::Bytes(kind.bytes()) },
        lane,
    );
}

/// Writes the pieces of a global's initializer over zeros.
pub fn initialize<M: Machine>(m: &M, program: &Program, at: Lane<M>, pieces: &[(u64, Constant)]) {
    for (offset, piece) in pieces {
        store(m, program, m.advanced(at, *offset), &piece.shape, &constant(m, program, piece));
    }
}

/// Checks an atomic access that reads and writes, and gives the old value.
fn read_for_update<M: Machine>(
    m: &M,
    program: &Program,
    step: &Step,
    name: &'static str,
    at: Lane<M>,
) -> Lane<M> {
    let kind = step.shape.lanes[0];
    let align = step.instruction.align.unwrap_or(kind.bytes().into());
    for writes in [true, false] {
        Touch { align, ..Touch::new(m, name, at, kind.bytes().into(), writes) }
            .check(m, program, step);
    }
    load_lane(m, at, kind)
}

pub fn compare_exchange<M: Machine>(
    m: &M,
    program: &Program,
    step: &Step,
    operands: &[&[Lane<M>]],
    weak: bool,
) -> Value<M> {
    let (at, expected, new, kind) =
        (operands[0][0], operands[1][0], operands[2][0], step.shape.lanes[0]);
    let old = read_for_update(m, program, step, "cmpxchg", at);
    m.unmodelled(
        m.or(old.poison, expected.poison),
        "a `cmpxchg` that compares poison is not modelled",
    );
    let equal = Predicate { compare: Compare::Eq, swapped: false, negated: false };
    let mut succeeds = match kind {
        Kind::Pointer(_) => pointer::compare(m, equal, old, expected),
        _ => integer::holds(m, equal, old.bits, expected.bits),
    };
    if weak {
        succeeds = m.and(succeeds, m.bit_is_set(m.any(Freedom::Library, m.number(1, 1)), 0));
    }
    store_lane(m, succeeds, at, kind, new);
    smallvec![old, m.plain_lane(m.as_bit(succeeds))]
}

pub fn modify<M: Machine>(
    m: &M,
    program: &Program,
    step: &Step,
    operands: &[&[Lane<M>]],
    how: Modification,
) -> Value<M> {
    let (at, value, kind) = (operands[0][0], operands[1][0], step.shape.lanes[0]);
    let old = read_for_update(m, program, step, "atomicrmw", at);
    let new = match how {
        Modification::Exchange => value,
        Modification::Nand => {
            m.lane_of(m.bit_not(m.bit_and(old.bits, value.bits)), m.or(old.poison, value.poison))
        }
        Modification::With(op) => lanewise(m, op, step.flags, (kind, kind), &[old, value]),
    };
    store_lane(m, m.yes(), at, kind, new);
    smallvec![old]
}
