//! The intrinsics and library functions whose meaning is written here.

use smallvec::smallvec;

use super::memory::{Touch, load_lane, store_lane};
use super::{choose_lane, each_lane, facts, float, heap, lanewise, require_defined, strings};
use crate::semantics::program::operation::{Lanewise, Meaning};
use crate::semantics::{
    Binary, Cause, Freedom, Kind, Lane, Logic, Machine, Program, Site, Step, Value,
};

pub fn evaluate<M: Machine>(
    m: &M,
    program: &Program,
    step: &Step,
    site: &Site,
    meaning: &Meaning,
    operands: &[&[Lane<M>]],
) -> Value<M> {
    let scalar = |index: usize| operands[index][0];
    let one = |lane: Lane<M>| Value::from_buf([lane]);
    match meaning {
        Meaning::Nothing | Meaning::Trap => {}
        Meaning::Lanewise(op) => return each_lane(m, step, *op, operands),
        &Meaning::WithOverflow { op, signed } => {
            return with_overflow(m, op, signed, operands[0], operands[1]);
        }
        Meaning::Reduce(op) => return one(reduce(m, step, *op, operands)),
        Meaning::ReverseLanes => return operands[0].iter().rev().copied().collect(),
        Meaning::ExtractLanes | Meaning::InsertLanes => return subvector(m, step, operands),
        Meaning::ActiveLanes => {
            let wide = m.width(scalar(0).bits) + 16;
            let [base, end] = [0, 1].map(|index| m.extend(scalar(index).bits, wide, false));
            let poison = m.or(scalar(0).poison, scalar(1).poison);
            let is_active = |lane: usize| m.below(m.plus(base, m.number(wide, lane as u128)), end);
            return (0..step.shape.lanes.len())
                .map(|lane| m.lane_of(m.as_bit(is_active(lane)), poison))
                .collect();
        }
        Meaning::Assume(assumptions) => {
            require_defined(m, m.yes(), scalar(0), Cause::new("assume", "the condition is poison"));
            m.undefined(m.is_zero(scalar(0).bits), Cause::new("assume", "the condition is false"));
            for each in assumptions {
                facts::assume(m, program, each.claim, &operands[each.operands.clone()]);
            }
        }
        Meaning::Unsettled => return one(m.plain_lane(m.any(Freedom::Library, m.number(1, 0)))),
        Meaning::ObjectSize => {
            let unknown = m.resize(m.bit_not(scalar(1).bits), step.shape.bits(), true);
            return one(m.plain_lane(m.any(Freedom::Approximation, unknown)));
        }
        Meaning::StackSave => {
            return one(m.plain_lane(m.any(Freedom::Address, m.number(program.pointer_width, 0))));
        }
        &Meaning::Lifetime { starts } => heap::lifetime(m, scalar(operands.len() - 1), starts),
        Meaning::Allocate(roles) => return one(heap::allocate(m, program, step, *roles, operands)),
        Meaning::Free => heap::free(m, program, scalar(0)),
        Meaning::Copy { .. } | Meaning::Fill => {
            transfer(m, program, step, site, meaning, operands);
            return step.shape.lanes.iter().map(|_| scalar(0)).collect();
        }
        &Meaning::Masked { writes, scattered } => {
            return masked(m, program, step, site, writes, scattered, operands);
        }
        Meaning::LoadRelative => {
            let (table, width) = (scalar(0), program.pointer_width);
            let bits = m.plus(table.bits, m.resize(scalar(1).bits, width, true));
            let at = Lane { bits, poison: m.or(table.poison, scalar(1).poison), ..table };
            Touch::new(m, "load.relative", at, 4, false).check(m, program, step);
            let distance = load_lane(m, at, Kind::Int(32));
            let address = m.plus(super::address(m, table), m.resize(distance.bits, width, true));
            return one(Lane { poison: distance.poison, ..m.pointer_to(address) });
        }
        Meaning::VariadicStart => start_variadic(m, program, step, scalar(0)),
        Meaning::VariadicCopy => {
            Touch::new(m, "va_copy", scalar(0), VA_LIST_SIZE, true).check(m, program, step);
            Touch::new(m, "va_copy", scalar(1), VA_LIST_SIZE, false).check(m, program, step);
            m.copy(scalar(0), scalar(1), m.number(64, VA_LIST_SIZE.into()));
        }
        Meaning::Scan(scan) => return one(strings::scan(m, program, step, *scan, operands)),
    }
    Value::new()
}

fn with_overflow<M: Machine>(
    m: &M,
    op: Binary,
    signed: bool,
    a: &[Lane<M>],
    b: &[Lane<M>],
) -> Value<M> {
    let pairs = || a.iter().zip(b).map(|(a, b)| (a.bits, b.bits, m.or(a.poison, b.poison)));
    let results = pairs().map(|(a, b, poison)| m.lane_of(m.binary(op, a, b), poison));
    results
        .chain(
            pairs()
                .map(|(a, b, poison)| m.lane_of(m.as_bit(m.overflows(op, signed, a, b)), poison)),
        )
        .collect()
}

/// A sum or product of floats has a start value before its vector.
fn reduce<M: Machine>(m: &M, step: &Step, op: Lanewise, operands: &[&[Lane<M>]]) -> Lane<M> {
    let kind = step.shape.lanes[0];
    let first = float::passed(m, step.flags, kind, operands[0][0]);
    let rest = operands.iter().copied().flatten().skip(1);
    rest.fold(first, |sum, &lane| lanewise(m, op, step.flags, (kind, kind), &[sum, lane]))
}

fn subvector<M: Machine>(m: &M, step: &Step, operands: &[&[Lane<M>]]) -> Value<M> {
    let (whole, lanes) = (operands[0], step.shape.lanes.len());
    let count = if operands.len() == 3 { operands[1].len() } else { lanes };
    let start = m
        .known_number(operands[operands.len() - 1][0].bits)
        .map(|start| start.min(1 << 20) as usize);
    let Some(start) = start.filter(|start| start + count <= whole.len()) else {
        m.unmodelled(m.yes(), "a subvector outside its vector is not modelled");
        return smallvec![whole[0]; lanes];
    };
    match operands {
        [_, part, _] => {
            whole[..start].iter().chain(*part).chain(&whole[start + count..]).copied().collect()
        }
        _ => Value::from_slice(&whole[start..start + count]),
    }
}

/// `memcpy`, `memmove` and `memset`.
fn transfer<M: Machine>(
    m: &M,
    program: &Program,
    step: &Step,
    site: &Site,
    meaning: &Meaning,
    operands: &[&[Lane<M>]],
) {
    let (to, from, length) = (operands[0][0], operands[1][0], operands[2][0]);
    let name = match meaning {
        Meaning::Copy { may_overlap: false } => "memcpy",
        Meaning::Copy { may_overlap: true } => "memmove",
        _ => "memset",
    };
    require_defined(m, m.yes(), length, Cause::new(name, "the length is poison"));
    m.undefined(
        m.is_cut(length.bits, program.pointer_width, false),
        Cause::new(name, "the length exceeds any object"),
    );
    let size = m.resize(length.bits, program.pointer_width, false);
    let when = m.is_nonzero(size);
    let check = |at: Lane<M>, writes| {
        if site.is_tail && m.outermost().is_none() {
            let cause = Cause::new("tail", "the callee accesses an alloca of its caller");
            m.undefined(m.and(when, m.extent(at.object).stack), cause);
        }
        Touch { name, when, at, size, align: 1, writes }.check(m, program, step)
    };
    check(to, true);
    if name == "memset" {
        return m.fill(to, m.lane_of(m.resize(from.bits, 8, false), from.poison), size);
    }
    let is_dead = check(from, false);
    if name == "memcpy" {
        let is_near = m.or(
            m.below(m.minus(to.bits, from.bits), size),
            m.below(m.minus(from.bits, to.bits), size),
        );
        let overlaps = m.and(
            m.same_object(to.object, from.object),
            m.and(is_near, m.unequal(to.bits, from.bits)),
        );
        m.undefined(overlaps, Cause::new(name, "the source and the destination overlap"));
    }
    m.copy(to, from, size);
    if m.known(is_dead) != Some(false) {
        m.fill(to, m.lane_of(m.number(8, 0), is_dead), m.choose(is_dead, size, m.like(size, 0)));
    }
}

fn masked<M: Machine>(
    m: &M,
    program: &Program,
    step: &Step,
    site: &Site,
    writes: bool,
    scattered: bool,
    operands: &[&[Lane<M>]],
) -> Value<M> {
    let last = operands.len() - 1;
    let [value, pointers, mask] = if writes { [0, 1, last] } else { [last, 0, last - 1] };
    // Up to LLVM 21 the alignment is an argument, and later an attribute.
    let written =
        (operands.len() == 4).then(|| m.known_number(operands[pointers + 1][0].bits)).flatten();
    let align = written.unwrap_or(1) as u64;
    let kind = site.arguments[value].shape.lanes[0];
    let name = if writes { "masked.store" } else { "masked.load" };
    let mut result = Value::new();
    for (index, (&lane, enabled)) in operands[value].iter().zip(operands[mask]).enumerate() {
        m.unmodelled(enabled.poison, "a mask that is poison is not modelled");
        let offset = if scattered { 0 } else { index as u64 * u64::from(kind.bytes()) };
        let at = m.advanced(operands[pointers][if scattered { index } else { 0 }], offset);
        let when = m.bit_is_set(enabled.bits, 0);
        if m.decide(when) == Some(false) {
            result.extend((!writes).then_some(lane));
            continue;
        }
        let align = 1 << (align | offset).trailing_zeros().min(32);
        let is_dead = Touch { when, align, ..Touch::new(m, name, at, kind.bytes().into(), writes) }
            .check(m, program, step);
        if writes {
            store_lane(m, when, at, kind, lane);
        } else {
            let loaded = load_lane(m, at, kind);
            result.push(choose_lane(
                m,
                when,
                Lane { poison: m.or(is_dead, loaded.poison), ..loaded },
                lane,
            ));
        }
    }
    result
}

const VA_LIST_SIZE: u64 = 24;

/// Fills in a `va_list` of x86-64 whose registers are used up, so that all comes from the stack.
fn start_variadic<M: Machine>(m: &M, program: &Program, step: &Step, list: Lane<M>) {
    let Some(area) = m.variadic_area() else {
        return m.unmodelled(m.yes(), "variadic arguments are not modelled here");
    };
    Touch::new(m, "va_start", list, VA_LIST_SIZE, true).check(m, program, step);
    let number = |width, value| m.plain_lane(m.number(width, value));
    store_lane(m, m.yes(), list, Kind::Int(32), number(32, 48));
    store_lane(m, m.yes(), m.advanced(list, 4), Kind::Int(32), number(32, 176));
    store_lane(m, m.yes(), m.advanced(list, 8), Kind::Pointer(64), area);
    store_lane(m, m.yes(), m.advanced(list, 16), Kind::Pointer(64), area);
}
