//! Parts of bit vectors, and wider ones, simplified as they are made.

use smallvec::SmallVec;

use super::term::{Op, Term, Terms, signed};
use crate::semantics::Binary;

impl Terms {
    pub fn extract(&self, a: Term, low: u32, width: u32) -> Term {
        let node = self.node(a);
        let plain = || self.make(Op::Extract(low), width, &[a]);
        match (node.op, &node.operands[..]) {
            _ if width == node.width => a,
            (Op::Number(value), _) => self.number(width, value.checked_shr(low).unwrap_or(0)),
            (Op::Extract(lower), &[whole]) => self.extract(whole, lower + low, width),
            _ if self.is_deep(a) => plain(),
            (Op::SignExtend, &[narrow]) if low + width <= self.width(narrow) => {
                self.extract(narrow, low, width)
            }
            (Op::SignExtend, &[narrow]) if low == 0 => self.extend(narrow, width, true),
            (Op::Choose, &[condition, x, y]) if self.value(x).and(self.value(y)).is_some() => {
                self.choose(condition, self.extract(x, low, width), self.extract(y, low, width))
            }
            (Op::Concat, parts) => {
                let (mut start, mut result) = (0, None);
                for &part in parts.iter().rev() {
                    let end = start + self.width(part);
                    let (from, to) = (low.max(start), end.min(low + width));
                    if from < to {
                        let piece = self.extract(part, from - start, to - from);
                        result = Some(result.map_or(piece, |lower| self.concat(piece, lower)));
                    }
                    start = end;
                }
                result.unwrap_or_else(plain)
            }
            // Alignment asks for the last few bits of a sum. Whole bytes are left to be rejoined.
            (Op::Binary(op @ (Binary::Add | Binary::Mul)), parts) if low == 0 && width < 8 => self
                .once((a, a, width), || {
                    let parts = parts.iter().map(|&part| self.extract(part, 0, width));
                    parts.reduce(|x, y| self.binary(op, x, y)).unwrap_or_else(plain)
                }),
            _ => plain(),
        }
    }

    pub fn concat(&self, high: Term, low: Term) -> Term {
        let mut parts = SmallVec::<[Term; 8]>::new();
        for whole in [high, low] {
            let node = self.node(whole);
            let opens = node.op == Op::Concat;
            for &part in if opens { &node.operands[..] } else { std::slice::from_ref(&whole) } {
                match parts.last().and_then(|&last| self.joined(last, part)) {
                    Some(joined) => *parts.last_mut().expect("it was joined") = joined,
                    None => parts.push(part),
                }
            }
        }
        match parts[..] {
            [only] => only,
            _ => self.make(Op::Concat, self.width(high) + self.width(low), &parts),
        }
    }

    /// Two numbers as one, or two neighbouring parts of one term.
    fn joined(&self, high: Term, low: Term) -> Option<Term> {
        let (high, low) = (self.node(high), self.node(low));
        let width = high.width + low.width;
        match (high.op, low.op) {
            (Op::Number(0), Op::Number(low)) => Some(self.number(width, low)),
            (Op::Number(above), Op::Number(below)) if width <= 128 => {
                Some(self.number(width, above << low.width | below))
            }
            (Op::Extract(above), Op::Extract(below))
                if high.operands == low.operands && above == below + low.width =>
            {
                Some(self.extract(low.operands[0], below, width))
            }
            _ => None,
        }
    }

    pub fn extend(&self, a: Term, width: u32, is_signed: bool) -> Term {
        let node = self.node(a);
        match (node.op, &node.operands[..]) {
            _ if width == node.width => a,
            (Op::Choose, &[condition, x, y]) if self.value(x).and(self.value(y)).is_some() => {
                let wide = |term| self.extend(term, width, is_signed);
                self.choose(condition, wide(x), wide(y))
            }
            _ if !is_signed => self.concat(self.number(width - node.width, 0), a),
            (Op::Number(value), _) if width <= 128 => {
                self.number(width, signed(value, node.width) as u128)
            }
            (Op::SignExtend, &[narrow]) => self.extend(narrow, width, true),
            (Op::Concat, &[top, ..]) if self.value(top) == Some(0) => self.extend(a, width, false),
            _ => self.make(Op::SignExtend, width, &[a]),
        }
    }
}
