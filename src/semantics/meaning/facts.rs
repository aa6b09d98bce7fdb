//! What attributes, metadata and assumptions make of a value.

use super::float_class::Number;
use super::memory::{is_misaligned, is_outside};
use super::{pointer, require_defined};
use crate::semantics::program::operation::Claim;
use crate::semantics::{Cause, Facts, Kind, Lane, Logic, Machine, Program};

/// Makes poison of lanes that break a fact, and reports undefined behaviour `when` the value exists.
pub fn apply<M: Machine>(
    m: &M,
    program: &Program,
    when: M::Bool,
    facts: &Facts,
    kinds: &[Kind],
    value: &mut [Lane<M>],
) {
    // Metadata is spelled like the attribute, after a `!`.
    let cause = |name: &'static str, why| Cause::new(&name[usize::from(!facts.is_metadata)..], why);
    for (&kind, lane) in kinds.iter().zip(value) {
        match kind {
            Kind::Int(width) => {
                for ranges in &facts.ranges {
                    let number = |bound: i128| {
                        m.resize(m.number(width.min(128), bound.cast_unsigned()), width, true)
                    };
                    let is_inside = ranges.iter().fold(m.no(), |any, &(low, high)| {
                        let (low, high) = (number(low), number(high));
                        m.or(any, m.below(m.minus(lane.bits, low), m.minus(high, low)))
                    });
                    m.poison_if(
                        lane,
                        m.not(is_inside),
                        cause("!range", "the value is outside the range"),
                    );
                }
            }
            Kind::Float(kind) if facts.excluded_classes != 0 => {
                let is_excluded = Number::new(m, kind, lane.bits).is_in(facts.excluded_classes);
                m.poison_if(
                    lane,
                    is_excluded,
                    cause("!nofpclass", "the value is of a class that is ruled out"),
                );
            }
            Kind::Float(_) => {}
            Kind::Pointer(_) => {
                if facts.non_null {
                    m.poison_if(
                        lane,
                        pointer::is_null(m, *lane),
                        cause("!nonnull", "the pointer is null"),
                    );
                }
                if facts.align > 1 {
                    let is_misaligned = is_misaligned(m, pointer::address(m, *lane), facts.align);
                    m.poison_if(
                        lane,
                        is_misaligned,
                        cause("!align", "the pointer is less aligned"),
                    );
                }
                if facts.dereferenceable > 0 {
                    let size = m.like(lane.bits, facts.dereferenceable.into());
                    require_readable(
                        m,
                        program,
                        when,
                        *lane,
                        size,
                        cause("!dereferenceable", UNREADABLE),
                    );
                }
                if facts.dereferenceable_or_null > 0 {
                    let size = m.like(lane.bits, facts.dereferenceable_or_null.into());
                    let when = m.and(when, m.or(lane.poison, m.not(pointer::is_null(m, *lane))));
                    require_readable(
                        m,
                        program,
                        when,
                        *lane,
                        size,
                        cause("!dereferenceable_or_null", UNREADABLE),
                    );
                }
            }
        }
        if facts.no_undef {
            require_defined(m, when, *lane, cause("!noundef", "the value is poison"));
        }
    }
}

const UNREADABLE: &str = "the pointer does not lead to that many bytes";

pub fn require_readable<M: Machine>(
    m: &M,
    program: &Program,
    when: M::Bool,
    at: Lane<M>,
    size: M::Bits,
    cause: Cause,
) {
    require_defined(m, when, at, Cause { why: "the pointer is poison", ..cause });
    let extent = pointer::extent(m, program, at.object);
    m.unmodelled(
        m.and(when, extent.unknown),
        "whether an address of no known object can be read is not modelled",
    );
    let is_freed = m.not(m.or(extent.alive, extent.stack));
    let is_unreadable = m.or(is_outside(m, &extent, at, size), is_freed);
    m.undefined(m.and(m.unless(when, extent.unknown), is_unreadable), cause);
}

/// An operand bundle of `llvm.assume`.
pub fn assume<M: Machine>(m: &M, program: &Program, claim: Claim, operands: &[&[Lane<M>]]) {
    let number =
        |index: usize| m.resize(operands[index][0].bits, program.pointer_width, index == 2);
    let (cause, when) = match claim {
        Claim::NoUndef => (Cause::new("noundef", "the assumed value is poison"), m.yes()),
        Claim::NonNull => (Cause::new("nonnull", "the assumed pointer is null or poison"), m.yes()),
        Claim::Aligned => {
            (Cause::new("align", "the assumed pointer is less aligned, or poison"), m.yes())
        }
        Claim::Dereferenceable => {
            (Cause::new("dereferenceable", UNREADABLE), m.is_nonzero(number(1)))
        }
    };
    for &lane in operands.iter().copied().flatten() {
        require_defined(m, when, lane, cause);
    }
    match claim {
        Claim::NoUndef => {}
        Claim::NonNull => m.undefined(pointer::is_null(m, operands[0][0]), cause),
        Claim::Dereferenceable => {
            require_readable(m, program, when, operands[0][0], number(1), cause)
        }
        Claim::Aligned => {
            let mut address = pointer::address(m, operands[0][0]);
            if operands.len() == 3 {
                address = m.minus(address, number(2));
            }
            let mask = m.minus(number(1), m.like(address, 1));
            let is_odd = m.or(m.is_zero(number(1)), m.is_nonzero(m.bit_and(number(1), mask)));
            m.unmodelled(is_odd, "an assumed alignment that is no power of two is not modelled");
            m.undefined(m.is_nonzero(m.bit_and(address, mask)), cause);
        }
    }
}
