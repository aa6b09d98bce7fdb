//! The C functions that look at one byte after another.

use super::memory::{Touch, load_lane};
use super::{choose_lane, require_defined};
use crate::semantics::program::operation::Scan;
use crate::semantics::{Cause, Kind, Lane, Logic, Machine, Program, Step};

pub fn scan<M: Machine>(
    m: &M,
    program: &Program,
    step: &Step,
    scan: Scan,
    operands: &[&[Lane<M>]],
) -> Lane<M> {
    let name = match scan {
        Scan::Length => "strlen",
        Scan::CompareStrings => "strcmp",
        Scan::CompareBytes { .. } => "memcmp",
        Scan::FindByte => "memchr",
        Scan::FindCharacter { .. } => "strchr",
        Scan::CopyString { .. } => "strcpy",
    };
    let limit = operands.get(if scan == Scan::Length { 1 } else { 2 }).map(|limit| {
        require_defined(m, m.yes(), limit[0], Cause::new(name, "the length is poison"));
        m.resize(limit[0].bits, program.pointer_width, false)
    });
    let scanner = Scanner { m, program, step, name, limit };
    let (first, width) = (operands[0][0], step.shape.bits());
    match scan {
        Scan::Length => m.plain_lane(m.resize(scanner.length(first), width, false)),
        Scan::CompareStrings => scanner.compare(first, operands[1][0], true, true),
        Scan::CompareBytes { ordered } => {
            for (at, size) in
                [first, operands[1][0]].into_iter().zip([limit; 2].into_iter().flatten())
            {
                Touch { name, when: m.is_nonzero(size), at, size, align: 1, writes: false }
                    .check(m, program, step);
            }
            scanner.compare(first, operands[1][0], false, ordered)
        }
        Scan::FindByte => scanner.find(first, operands[1][0], false, false),
        Scan::FindCharacter { last } => scanner.find(first, operands[1][0], true, last),
        Scan::CopyString { gives_end } => {
            let length = scanner.length(operands[1][0]);
            let size = m.plus(length, m.like(length, 1));
            Touch { name, when: m.yes(), at: first, size, align: 1, writes: true }
                .check(m, program, step);
            m.copy(first, operands[1][0], size);
            if gives_end { Lane { bits: m.plus(first.bits, length), ..first } } else { first }
        }
    }
}

struct Scanner<'a, M: Machine> {
    m: &'a M,
    program: &'a Program,
    step: &'a Step,
    name: &'static str,
    limit: Option<M::Bits>,
}

impl<M: Machine> Scanner<'_, M> {
    /// `visit` gets each index and whether the scan gets that far, and says whether it stops there.
    fn each(&self, mut visit: impl FnMut(u64, M::Bool) -> M::Bool) {
        let m = self.m;
        let mut going = m.yes();
        for index in 0.. {
            if let Some(limit) = self.limit {
                going = m.and(going, m.below(m.like(limit, index.into()), limit));
            }
            match m.decide(going) {
                Some(false) => return,
                Some(true) => going = m.yes(),
                None => {}
            }
            if index == m.scan_limit() {
                return m.unmodelled(going, "a string this long is not modelled");
            }
            going = m.unless(going, visit(index, going));
        }
    }

    fn byte(&self, when: M::Bool, start: Lane<M>, index: u64) -> Lane<M> {
        let (m, at) = (self.m, self.m.advanced(start, index));
        let is_dead = Touch { when, ..Touch::new(m, self.name, at, 1, false) }.check(
            m,
            self.program,
            self.step,
        );
        let byte = load_lane(m, at, Kind::Int(8));
        m.lane_of(byte.bits, m.or(is_dead, byte.poison))
    }

    /// A byte that decides how far the function reads.
    fn deciding_byte(&self, when: M::Bool, start: Lane<M>, index: u64) -> M::Bits {
        let byte = self.byte(when, start, index);
        self.m.undefined(self.m.and(byte.poison, when), Cause::new(self.name, "a byte is poison"));
        byte.bits
    }

    fn length(&self, start: Lane<M>) -> M::Bits {
        let m = self.m;
        let mut length = self.limit.unwrap_or(m.like(start.bits, 0));
        self.each(|index, going| {
            let ends = m.is_zero(self.deciding_byte(going, start, index));
            length = m.choose(m.and(going, ends), m.like(length, index.into()), length);
            ends
        });
        length
    }

    fn compare(&self, a: Lane<M>, b: Lane<M>, ends_at_zero: bool, ordered: bool) -> Lane<M> {
        let (m, width) = (self.m, self.step.shape.bits());
        let (mut difference, mut poison) = (m.number(width, 0), m.no());
        self.each(|index, going| {
            let (a, b) = (self.byte(going, a, index), self.byte(going, b, index));
            let is_poison = m.or(a.poison, b.poison);
            poison = m.or(poison, m.and(is_poison, going));
            let differs = m.unequal(a.bits, b.bits);
            let here = m.minus(m.extend(a.bits, width, false), m.extend(b.bits, width, false));
            difference = m.choose(m.and(going, differs), here, difference);
            m.or(m.or(is_poison, differs), m.and(m.truth(ends_at_zero), m.is_zero(a.bits)))
        });
        m.lane_of(m.any_ordering(difference, ordered), poison)
    }

    fn find(&self, start: Lane<M>, wanted: Lane<M>, ends_at_zero: bool, last: bool) -> Lane<M> {
        let m = self.m;
        let mut found = m.plain_lane(m.like(start.bits, 0));
        self.each(|index, going| {
            let byte = self.deciding_byte(going, start, index);
            let matches = m.equal(byte, m.resize(wanted.bits, 8, false));
            found = choose_lane(m, m.and(going, matches), m.advanced(start, index), found);
            m.or(m.and(matches, m.truth(!last)), m.and(m.truth(ends_at_zero), m.is_zero(byte)))
        });
        Lane { poison: m.or(wanted.poison, found.poison), ..found }
    }
}
