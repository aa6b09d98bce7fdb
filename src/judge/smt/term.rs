//! Terms over booleans and bit vectors. Each is stored once, so equal terms have equal numbers.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::ir::FloatKind;
use crate::semantics::{Binary, Compare, FloatOp};

/// A term's number is higher than those of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

pub const TRUE: Term = Term(0);
pub const FALSE: Term = Term(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    True,
    Not,
    All,
    Choose,
    Compare(Compare),
    Number(u128),
    /// A sum may have more than two operands.
    Binary(Binary),
    /// With its lowest bit.
    Extract(u32),
    /// Highest part first.
    Concat,
    SignExtend,
    Float(FloatOp, FloatKind),
    /// The same bits, which are `undef` no longer.
    Frozen,
    /// A variable, or with operands a function, of which nothing is known.
    Free(u32, Traits),
}

/// What a free term is, and so what the terms above it depend on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Traits(u8);

impl Traits {
    pub const PLAIN: Traits = Traits(0);
    /// The question must hold for all its values.
    pub const CHOSEN: Traits = Traits(1);
    /// It may differ for each value of the chosen terms.
    pub const WITNESS: Traits = Traits(2);
    pub const UNDEF: Traits = Traits(4);
    pub const FLOAT: Traits = Traits(8);

    pub fn with(self, other: Traits) -> Traits {
        Traits(self.0 | other.0)
    }

    pub fn has(self, other: Traits) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    /// 0 for a boolean.
    pub width: u32,
    pub operands: SmallVec<[Term; 4]>,
}

struct Stored {
    node: Node,
    traits: Traits,
    depth: u32,
}

pub struct Terms {
    stored: RefCell<Vec<Stored>>,
    numbers: RefCell<FxHashMap<Node, Term>>,
    simplified: RefCell<FxHashMap<(Term, Term, u32), Term>>,
}

/// Rules that recurse stop at terms this deep, to spare the stack.
const DEEP: u32 = 200;

impl Default for Terms {
    fn default() -> Terms {
        let terms = Terms {
            stored: RefCell::new(Vec::with_capacity(128)),
            numbers: RefCell::default(),
            simplified: RefCell::default(),
        };
        terms.make(Op::True, 0, &[]);
        terms.make(Op::Not, 0, &[TRUE]);
        terms
    }
}

impl Terms {
    pub(super) fn make(&self, op: Op, width: u32, operands: &[Term]) -> Term {
        let node = Node { op, width, operands: operands.into() };
        *self.numbers.borrow_mut().entry(node).or_insert_with_key(|node| {
            let mut stored = self.stored.borrow_mut();
            let below = operands.iter().map(|operand| &stored[operand.0 as usize]);
            let depth = below.clone().map(|each| each.depth + 1).max().unwrap_or(0);
            let inherited = below.fold(Traits::PLAIN, |all, each| all.with(each.traits));
            let traits = match op {
                Op::Free(_, own) => Traits(inherited.0 & !Traits::UNDEF.0).with(own),
                Op::Frozen => Traits(inherited.0 & !Traits::UNDEF.0),
                Op::Float(..) => inherited.with(Traits::FLOAT),
                _ => inherited,
            };
            stored.push(Stored { node: node.clone(), traits, depth });
            Term(stored.len() as u32 - 1)
        })
    }

    /// Remembers the result of a rule that recurses.
    pub(super) fn once(&self, key: (Term, Term, u32), rule: impl FnOnce() -> Term) -> Term {
        if let Some(&known) = self.simplified.borrow().get(&key) {
            return known;
        }
        let term = rule();
        self.simplified.borrow_mut().insert(key, term);
        term
    }

    pub fn node(&self, term: Term) -> Node {
        self.stored.borrow()[term.0 as usize].node.clone()
    }

    pub fn op(&self, term: Term) -> Op {
        self.stored.borrow()[term.0 as usize].node.op
    }

    pub fn width(&self, term: Term) -> u32 {
        self.stored.borrow()[term.0 as usize].node.width
    }

    pub fn has(&self, term: Term, traits: Traits) -> bool {
        self.stored.borrow()[term.0 as usize].traits.has(traits)
    }

    pub fn is_deep(&self, term: Term) -> bool {
        self.stored.borrow()[term.0 as usize].depth > DEEP
    }

    pub fn count(&self) -> usize {
        self.stored.borrow().len()
    }

    pub fn number(&self, width: u32, value: u128) -> Term {
        self.make(Op::Number(value & mask(width)), width, &[])
    }

    pub fn value(&self, term: Term) -> Option<u128> {
        match self.op(term) {
            Op::Number(value) => Some(value),
            _ => None,
        }
    }

    pub fn free(&self, symbol: u32, traits: Traits, width: u32, operands: &[Term]) -> Term {
        self.make(Op::Free(symbol, traits), width, operands)
    }

    pub fn frozen(&self, term: Term) -> Term {
        match self.has(term, Traits::UNDEF) {
            true => self.make(Op::Frozen, self.width(term), &[term]),
            false => term,
        }
    }

    pub fn float(&self, op: FloatOp, kind: FloatKind, operands: &[Term]) -> Term {
        if let (FloatOp::Sub, &[a, b], false) = (op, operands, kind == FloatKind::PpcFp128) {
            let top = kind.bits() - 1;
            let sign = self.binary(Binary::Xor, self.extract(b, top, 1), self.number(1, 1));
            return self.float(
                FloatOp::Add,
                kind,
                &[a, self.concat(sign, self.extract(b, 0, top))],
            );
        }
        let mut operands = SmallVec::<[Term; 3]>::from(operands);
        if matches!(op, FloatOp::Add | FloatOp::Mul | FloatOp::Fma) {
            operands[..2].sort();
        }
        let width = match op {
            FloatOp::Convert(to) => to.bits(),
            FloatOp::ToInt { width, .. } => width,
            _ => kind.bits(),
        };
        self.make(Op::Float(op, kind), width, &operands)
    }

    /// The terms that `roots` are made of and that are not yet `seen`, each after its operands.
    pub fn parts(&self, roots: &[Term], seen: &mut FxHashSet<Term>) -> Vec<Term> {
        let stored = self.stored.borrow();
        let mut parts = Vec::new();
        let mut pending: Vec<_> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, opened)) = pending.pop() {
            if opened {
                parts.push(term);
            } else if seen.insert(term) {
                pending.push((term, true));
                let operands = &stored[term.0 as usize].node.operands;
                pending.extend(operands.iter().rev().map(|&operand| (operand, false)));
            }
        }
        parts
    }
}

/// All ones, as far as a `u128` goes.
pub(super) fn mask(width: u32) -> u128 {
    u128::MAX >> 128u32.saturating_sub(width)
}

/// For widths up to 128.
pub(super) fn signed(value: u128, width: u32) -> i128 {
    (value << (128 - width)) as i128 >> (128 - width)
}
