//! What attributes demand on the way into and out of a function.

use smallvec::smallvec;

use super::memory::{Touch, check_capture};
use super::{Flow, builtin, facts, float, pointer, require_defined};
use crate::semantics::program::operation::Meaning;
use crate::semantics::{Binary, Cause, Lane, Logic, Machine, Program, Site, Step, Storage, Value};

/// A call of a function whose meaning is not written here.
pub struct Called<M: Machine> {
    pub callee: Lane<M>,
    pub arguments: Vec<Value<M>>,
}

/// How such a call ended.
pub struct Reply<M: Machine> {
    pub value: Value<M>,
    pub unwinds: M::Bool,
    /// It never comes back.
    pub halts: M::Bool,
}

/// The values of the parameters.
pub fn enter<M: Machine>(m: &M, program: &Program, arguments: Vec<Value<M>>) -> Vec<Value<M>> {
    let arguments = arguments.into_iter().take(program.parameters.len()).enumerate();
    arguments.map(|(index, value)| enter_with(m, program, index, value)).collect()
}

pub(in crate::semantics) fn enter_with<M: Machine>(
    m: &M,
    program: &Program,
    index: usize,
    mut value: Value<M>,
) -> Value<M> {
    let parameter = &program.parameters[index];
    facts::apply(m, program, m.yes(), &parameter.facts, &parameter.shape.lanes, &mut value);
    if let Some(bytes) = parameter.promises.by_value {
        let size = m.number(program.pointer_width, bytes.into());
        let cause = Cause::new("byval", "the pointer does not lead to the bytes to copy");
        facts::require_readable(m, program, m.truth(bytes > 0), value[0], size, cause);
        let copy = m.allocate(Storage::Stack, size, parameter.promises.copy_align);
        m.copy(copy, value[0], size);
        value[0] = copy;
    }
    if m.outermost().is_none() {
        for (lane, _) in
            value.iter_mut().zip(&parameter.shape.lanes).filter(|(_, kind)| kind.is_pointer())
        {
            lane.object = m.mark(lane.object, index);
        }
    }
    value
}

/// The operands are the returned value, if any, and then the parameter that is marked `returned`, if any.
pub fn leave<M: Machine>(m: &M, program: &Program, operands: &[&[Lane<M>]]) -> Value<M> {
    m.undefined(m.truth(program.effects.no_return), Cause::new("noreturn", "the function returns"));
    let kinds = &program.result.lanes;
    let mut value = Value::from_slice(operands.first().copied().unwrap_or_default());
    if let Some(promised) = operands.get(1) {
        for ((lane, &promised), kind) in value.iter_mut().zip(*promised).zip(kinds) {
            let bits = |lane: Lane<M>| {
                if kind.is_pointer() { pointer::address(m, lane) } else { lane.bits }
            };
            let differs = match m.known(m.same_object(lane.object, promised.object)) {
                Some(true) => m.unequal(lane.bits, promised.bits),
                _ => m.unequal(bits(*lane), bits(promised)),
            };
            let cause = Cause::new("returned", "the function returns another value");
            m.poison_if(lane, m.unless(differs, promised.poison), cause);
        }
    }
    if m.outermost().is_none() {
        check_capture(m, program, || m.yes(), kinds, &value);
    }
    facts::apply(m, program, m.yes(), &program.result_facts, kinds, &mut value);
    if let ([lane], None, 1..) = (&value[..], m.outermost(), program.result_facts.dereferenceable) {
        let cause =
            Cause::new("dereferenceable", "the result is an alloca, which ends with the call");
        m.undefined(m.extent(lane.object).stack, cause);
    }
    value
}

pub fn unwind<M: Machine>(m: &M, program: &Program, when: M::Bool) {
    let cause = Cause::new("nounwind", "an exception leaves the function");
    m.undefined(m.and(when, m.truth(program.effects.no_unwind)), cause);
}

fn halt<M: Machine>(m: &M, program: &Program, when: M::Bool) {
    let cause = Cause::new("willreturn", "the function never returns");
    m.undefined(m.and(when, m.truth(program.effects.will_return)), cause);
}

pub fn call<M: Machine>(
    m: &M,
    program: &Program,
    step: &Step,
    site: &Site,
    operands: &[&[Lane<M>]],
) -> Flow<M> {
    let arguments = site.arguments.iter().zip(operands).map(|(parameter, lanes)| {
        let mut value = Value::from_slice(lanes);
        facts::apply(m, program, m.yes(), &parameter.facts, &parameter.shape.lanes, &mut value);
        if let Some(bytes @ 1..) = parameter.promises.by_value {
            Touch::new(m, "byval", value[0], bytes, false).check(m, program, step);
        }
        value
    });
    let callee = match operands.last() {
        Some(callee) => callee[0],
        None => m.plain_lane(m.number(program.pointer_width, 0)),
    };
    let called = Called { callee, arguments: arguments.collect() };
    match &site.meaning {
        Some(Meaning::Trap) => {
            halt(m, program, m.yes());
            Flow::Halt
        }
        Some(Meaning::Scan(_)) if m.scan_limit() == 0 => Flow::Call(called),
        Some(meaning) => {
            let arguments = called.arguments.iter().map(|value| &value[..]);
            let all: Vec<_> = arguments
                .chain(operands[site.arguments.len()..operands.len() - 1].iter().copied())
                .collect();
            let value = builtin::evaluate(m, program, step, site, meaning, &all);
            returned(m, program, step, &called, Reply { value, unwinds: m.no(), halts: m.no() })
        }
        None => {
            if site.callee.is_none() {
                require_defined(m, m.yes(), callee, Cause::new("call", "the callee is poison"));
                let is_null = m.and(pointer::is_null(m, callee), m.truth(!program.null_is_valid));
                m.undefined(is_null, Cause::new("call", "the callee is null"));
            }
            Flow::Call(called)
        }
    }
}

/// Goes on after a call. Ending the path, where the call halts or nothing catches it, is left to the machine.
pub fn returned<M: Machine>(
    m: &M,
    program: &Program,
    step: &Step,
    called: &Called<M>,
    reply: Reply<M>,
) -> Flow<M> {
    let Reply { mut value, unwinds, halts } = reply;
    let Some(site) = step.site() else {
        return Flow::Next(value);
    };
    let unwinds = m.unless(unwinds, halts);
    let comes_back = m.not(m.or(unwinds, halts));
    let forbid = |when, is_promised, culprit, why| {
        m.undefined(m.and(when, m.truth(is_promised)), Cause::new(culprit, why))
    };
    forbid(unwinds, site.effects.no_unwind, "nounwind", "the callee throws an exception");
    forbid(halts, site.effects.will_return, "willreturn", "the callee never returns");
    forbid(comes_back, site.effects.no_return, "noreturn", "the callee returns");
    halt(m, program, halts);
    let kinds = &step.shape.lanes;
    if let Some(index) =
        site.arguments.iter().position(|each| each.promises.returned && each.shape.lanes == *kinds)
    {
        value = called.arguments[index].clone();
    }
    if site.meaning.is_none() {
        for (lane, &kind) in value.iter_mut().zip(kinds) {
            *lane = float::passed(m, step.flags, kind, *lane);
            for (parameter, argument) in site
                .arguments
                .iter()
                .zip(&called.arguments)
                .filter(|_| step.flags.nnan || step.flags.ninf)
            {
                for (&kind, &given) in parameter.shape.lanes.iter().zip(argument) {
                    let checked = float::passed(m, step.flags, kind, m.plain_lane(given.bits));
                    lane.poison = m.or(lane.poison, checked.poison);
                }
            }
        }
    }
    if let Some(size) = allocated_size(m, program, site, called) {
        let when = m.unless(comes_back, m.unless(pointer::is_null(m, value[0]), value[0].poison));
        let cause = Cause::new("allocsize", "the result does not lead to that many bytes");
        facts::require_readable(m, program, when, value[0], size, cause);
    }
    if let Some(facts) = &step.facts {
        facts::apply(m, program, comes_back, facts, kinds, &mut value);
    }
    match step.successors[..] {
        [normal, landing] => {
            Flow::Jump(value, smallvec![(m.not(unwinds), normal), (unwinds, landing)])
        }
        _ => {
            unwind(m, program, unwinds);
            Flow::Next(value)
        }
    }
}

/// The size of the object that an unknown allocator gives.
pub(in crate::semantics) fn allocated_size<M: Machine>(
    m: &M,
    program: &Program,
    site: &Site,
    called: &Called<M>,
) -> Option<M::Bits> {
    let factors = site.size_factors.iter().filter(|_| site.meaning.is_none());
    let factors = factors
        .map(|&index| m.resize(called.arguments[index][0].bits, program.pointer_width, false));
    factors.reduce(|a, b| m.binary(Binary::Mul, a, b))
}
