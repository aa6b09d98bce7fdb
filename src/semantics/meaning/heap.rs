//! How objects begin and end.

use super::{pointer, require_defined};
use crate::semantics::program::operation::Allocation;
use crate::semantics::{Binary, Cause, Lane, Logic, Machine, Program, Step, Storage};

pub fn alloca<M: Machine>(
    m: &M,
    program: &Program,
    element_size: u64,
    count: Option<Lane<M>>,
    align: u64,
) -> Lane<M> {
    let width = program.pointer_width;
    let mut size = m.number(width, element_size.into());
    if let Some(count) = count {
        require_defined(
            m,
            m.yes(),
            count,
            Cause::new("alloca", "the number of elements is poison"),
        );
        let elements = m.resize(count.bits, width, false);
        let is_huge = m.or(
            m.is_cut(count.bits, width, false),
            m.overflows(Binary::Mul, false, size, elements),
        );
        size = m.binary(Binary::Mul, size, elements);
        m.undefined(
            m.or(is_huge, m.is_negative(size)),
            Cause::new("alloca", "it is larger than any object"),
        );
    }
    m.allocate(Storage::Stack, size, align)
}

pub fn lifetime<M: Machine>(m: &M, at: Lane<M>, starts: bool) {
    let when = m.not(at.poison);
    let is_alloca = m.and(m.extent(at.object).stack, m.is_zero(at.bits));
    m.unmodelled(
        m.unless(when, is_alloca),
        "a lifetime marker on anything but an alloca is not modelled",
    );
    m.set_alive(when, at.object, starts);
}

pub fn allocate<M: Machine>(
    m: &M,
    program: &Program,
    step: &Step,
    roles: Allocation,
    operands: &[&[Lane<M>]],
) -> Lane<M> {
    let number = |index: usize| {
        require_defined(
            m,
            m.yes(),
            operands[index][0],
            Cause::new("allocsize", "the size to allocate is poison"),
        );
        m.resize(operands[index][0].bits, program.pointer_width, false)
    };
    let mut size = number(roles.size);
    let mut is_huge = m.no();
    if let Some(count) = roles.count.map(number) {
        is_huge = m.overflows(Binary::Mul, false, size, count);
        size = m.binary(Binary::Mul, size, count);
    }
    is_huge = m.or(is_huge, m.is_negative(size));
    // Front ends state what their allocator gives as an attribute of the result.
    let mut align = step
        .facts
        .as_ref()
        .map_or(1, |facts| facts.align)
        .max(u64::from(program.pointer_width) / 4);
    if let Some(index) = roles.align {
        let asked = m
            .known_number(operands[index][0].bits)
            .filter(|asked| asked.is_power_of_two() && *asked <= 1 << 20);
        m.unmodelled(m.truth(asked.is_none()), "an allocation of this alignment is not modelled");
        align = align.max(asked.unwrap_or(1) as u64);
    }
    let zero = m.like(size, 0);
    let made = m.allocate(Storage::Heap, m.choose(is_huge, zero, size), align);
    m.allocation_fails(is_huge);
    let new = super::choose_lane(m, is_huge, m.plain_lane(zero), made);
    let succeeds = m.not(m.same_object(new.object, m.no_object()));
    let size = m.choose(succeeds, size, zero);
    if roles.zeroed {
        m.fill(new, m.plain_lane(m.number(8, 0)), size);
    }
    if roles.moves {
        m.unmodelled(m.is_zero(number(roles.size)), "a reallocation to no bytes is not modelled");
        let old = operands[0][0];
        let frees = check_free(m, program, old);
        let had = m.extent(old.object).size;
        m.copy(new, old, m.choose(m.below(had, size), had, size));
        m.set_alive(m.and(frees, succeeds), old.object, false);
    }
    new
}

pub fn free<M: Machine>(m: &M, program: &Program, at: Lane<M>) {
    m.set_alive(check_free(m, program, at), at.object, false);
}

/// Gives whether there is anything to free.
fn check_free<M: Machine>(m: &M, program: &Program, at: Lane<M>) -> M::Bool {
    require_defined(m, m.yes(), at, Cause::new("free", "the pointer is poison"));
    let extent = m.extent(at.object);
    m.unmodelled(extent.unknown, "freeing an address of no known object is not modelled");
    let when = m.unless(m.not(pointer::is_null(m, at)), extent.unknown);
    let undefined = |condition, cause| m.undefined(m.and(when, condition), cause);
    undefined(
        m.not(m.and(extent.heap, m.is_zero(at.bits))),
        Cause::new("free", "the pointer is not from an allocator"),
    );
    undefined(m.not(extent.alive), Cause::new("free", "the object has been freed already"));
    let outer = m.outermost().unwrap_or(program);
    let parameters = outer.parameters.iter().enumerate().filter(|(_, each)| each.promises.no_free);
    let for_all = m.unless(m.truth(outer.effects.no_free), extent.local);
    let is_forbidden =
        parameters.fold(for_all, |any, (index, _)| m.or(any, m.is_marked(at.object, index)));
    undefined(is_forbidden, Cause::new("nofree", "the function frees its caller's memory"));
    super::broken_promise(m, program, at.object, true, undefined);
    when
}
