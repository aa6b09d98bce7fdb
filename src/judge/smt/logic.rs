//! Booleans, choices and comparisons, simplified as they are made.

use super::term::{FALSE, Op, TRUE, Term, Terms, mask, signed};
use crate::semantics::Compare;

/// A longer conjunction stays whole inside another, or long chains would cost their square.
const FLATTENED: usize = 32;

impl Terms {
    pub fn truth(&self, value: bool) -> Term {
        if value { TRUE } else { FALSE }
    }

    pub fn not(&self, a: Term) -> Term {
        match self.op(a) {
            Op::Not => self.node(a).operands[0],
            _ => self.make(Op::Not, 0, &[a]),
        }
    }

    pub fn and(&self, a: Term, b: Term) -> Term {
        match (a, b) {
            (FALSE, _) | (_, FALSE) => FALSE,
            (TRUE, other) | (other, TRUE) => other,
            _ => self.all([a, b]),
        }
    }

    pub fn or(&self, a: Term, b: Term) -> Term {
        self.not(self.and(self.not(a), self.not(b)))
    }

    pub fn unless(&self, a: Term, b: Term) -> Term {
        self.and(a, self.not(b))
    }

    pub fn implies(&self, a: Term, b: Term) -> Term {
        self.not(self.unless(a, b))
    }

    pub fn differs(&self, a: Term, b: Term) -> Term {
        self.or(self.unless(a, b), self.unless(b, a))
    }

    pub fn some(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.not(self.all(terms.into_iter().map(|term| self.not(term))))
    }

    pub fn all(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        let mut members = Vec::new();
        for term in terms {
            self.add_members(term, &mut members);
        }
        loop {
            members.sort_unstable();
            members.dedup();
            let denied = |&member: &Term| {
                self.op(member) == Op::Not && members.binary_search(&self.not(member)).is_ok()
            };
            if members.first() == Some(&FALSE) || members.iter().any(denied) {
                return FALSE;
            }
            if members.len() > 2 * FLATTENED || !self.shorten(&mut members) {
                break;
            }
        }
        match members[..] {
            [] => TRUE,
            [only] => only,
            _ => self.make(Op::All, 0, &members),
        }
    }

    /// What tells `a` from `b`, if one of them holds and they exclude each other.
    pub fn given(&self, a: Term, b: Term) -> Term {
        let (mut own, mut shared) = (Vec::new(), Vec::new());
        self.add_members(a, &mut own);
        self.add_members(b, &mut shared);
        self.all(own.into_iter().filter(|member| !shared.contains(member)))
    }

    fn add_members(&self, term: Term, members: &mut Vec<Term>) {
        let node = self.node(term);
        match node.op {
            Op::True => {}
            Op::All if node.operands.len() <= FLATTENED => members.extend(node.operands),
            _ => members.push(term),
        }
    }

    /// Simplifies one member that denies a conjunction, given the others. This is what makes the
    /// condition of a block after an `if` that of the block before it.
    fn shorten(&self, members: &mut Vec<Term>) -> bool {
        let denials: Vec<_> = (members.iter().enumerate())
            .filter(|(_, member)| self.op(**member) == Op::Not)
            .map(|(index, &member)| (index, self.node(self.not(member))))
            .filter(|(_, node)| node.op == Op::All && node.operands.len() <= FLATTENED)
            .map(|(index, node)| (index, node.operands))
            .collect();
        let holds = |term: &Term| members.binary_search(term).is_ok();
        let shorter = denials.iter().find_map(|(index, parts)| {
            if parts.iter().any(|&part| holds(&self.not(part))) {
                return Some((*index, FALSE));
            }
            let is_needless = |part: &Term| {
                let opposite = self.not(*part);
                let is_twin = |other: &[Term]| {
                    other.contains(&opposite)
                        && other.iter().all(|each| *each == opposite || parts.contains(each))
                        && !other.contains(part)
                };
                holds(part) || denials.iter().any(|(_, other)| is_twin(other))
            };
            // One at a time: two parts may each be needless only while the other stays.
            let needless = parts.iter().find(|part| is_needless(part))?;
            let rest = parts.iter().filter(|part| *part != needless && !holds(part));
            Some((*index, self.all(rest.copied())))
        });
        let Some((index, denied)) = shorter else { return false };
        members.swap_remove(index);
        self.add_members(self.not(denied), members);
        true
    }

    /// `if condition { a } else { b }`, for booleans and bits.
    pub fn choose(&self, condition: Term, a: Term, b: Term) -> Term {
        if condition == TRUE || a == b {
            return a;
        }
        if self.op(condition) == Op::Not {
            return self.choose(self.not(condition), b, a);
        }
        let arm = |term: Term, index: usize| match self.op(term) {
            Op::Choose if self.node(term).operands[0] == condition => {
                self.node(term).operands[index]
            }
            _ => term,
        };
        match (self.width(a), arm(a, 1), arm(b, 2)) {
            (_, a, b) if a == b => a,
            (0, TRUE, b) => self.or(condition, b),
            (0, FALSE, b) => self.unless(b, condition),
            (0, a, TRUE) => self.implies(condition, a),
            (0, a, FALSE) => self.and(condition, a),
            (width, a, b) => {
                let test = self.node(condition);
                let is_same = |x, y| test.operands[..] == [x, y];
                if test.op == Op::Compare(Compare::Eq) {
                    if is_same(a, b) || is_same(b, a) {
                        return b;
                    }
                    if width == 1 && self.value(b) == Some(0) && test.operands[1] == a {
                        // The bit is set where it equals 1.
                        if self.value(a) == Some(1) {
                            return test.operands[0];
                        }
                    }
                }
                self.make(Op::Choose, width, &[condition, a, b])
            }
        }
    }

    pub fn bit(&self, condition: Term) -> Term {
        self.choose(condition, self.number(1, 1), self.number(1, 0))
    }

    pub fn equal(&self, a: Term, b: Term) -> Term {
        if a == b {
            return TRUE;
        }
        if let (Some(_), Some(_)) = (self.value(a), self.value(b)) {
            return FALSE;
        }
        self.once((a, b, u32::MAX), || {
            let (a, b) = self.balanced(a, b);
            match (self.value(a), self.value(b)) {
                _ if a == b => TRUE,
                (Some(_), Some(_)) => FALSE,
                (None, Some(value)) => self.equal_to_number(a, value),
                (Some(value), None) => self.equal_to_number(b, value),
                _ => self.make(Op::Compare(Compare::Eq), 0, &[a.min(b), a.max(b)]),
            }
        })
    }

    fn equal_to_number(&self, a: Term, value: u128) -> Term {
        let node = self.node(a);
        let number = self.number(node.width, value);
        match (node.op, &node.operands[..]) {
            _ if node.width == 1 && value == 0 => self.not(self.equal(a, self.number(1, 1))),
            (Op::Choose, &[condition, x, y]) if !self.is_deep(a) => {
                match (self.equal(x, number), self.equal(y, number)) {
                    (x, y) if x <= FALSE || y <= FALSE => self.choose(condition, x, y),
                    _ => self.make(Op::Compare(Compare::Eq), 0, &[a, number]),
                }
            }
            (Op::Concat, &[high, low]) if self.value(high).or(self.value(low)).is_some() => {
                let below = self.width(low);
                let part = |term, from| self.extract(number, from, self.width(term));
                self.and(self.equal(high, part(high, below)), self.equal(low, part(low, 0)))
            }
            _ => self.make(Op::Compare(Compare::Eq), 0, &[a, number]),
        }
    }

    pub fn below(&self, a: Term, b: Term) -> Term {
        self.compare(Compare::Ult, a, b)
    }

    pub fn compare(&self, op: Compare, a: Term, b: Term) -> Term {
        let width = self.width(a);
        if op == Compare::Eq {
            return self.equal(a, b);
        }
        if a == b {
            return FALSE;
        }
        if width > 128 {
            return self.make(Op::Compare(op), 0, &[a, b]);
        }
        let least = if op == Compare::Slt { 1 << (width - 1) } else { 0 };
        let next = |value: u128| value.wrapping_add(1) & mask(width);
        match (self.value(a), self.value(b)) {
            (Some(a), Some(b)) if op == Compare::Ult => self.truth(a < b),
            (Some(a), Some(b)) => self.truth(signed(a, width) < signed(b, width)),
            (Some(a), _) if next(a) == least => FALSE,
            (Some(a), _) => self.not(self.compare(op, b, self.number(width, next(a)))),
            (_, Some(b)) if b == least => FALSE,
            (_, Some(b)) if b == next(least) => self.equal(a, self.number(width, least)),
            (_, Some(b)) if next(b) == least => self.not(self.equal(a, self.number(width, b))),
            (_, Some(b)) if self.is_surely_below(op, a, b) => TRUE,
            _ => self.make(Op::Compare(op), 0, &[a, b]),
        }
    }

    /// Whether the zeros at the top of `a` show it.
    fn is_surely_below(&self, op: Compare, a: Term, bound: u128) -> bool {
        let node = self.node(a);
        let is_padded = node.op == Op::Concat && self.value(node.operands[0]) == Some(0);
        is_padded
            && mask(node.width - self.width(node.operands[0])) < bound
            && (op == Compare::Ult || signed(bound, node.width) > 0)
    }
}
