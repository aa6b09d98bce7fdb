//! The objects that pointers lead to, and their addresses.
//!
//! An object is a number. 0 is none. Globals count up from 1, and a pointer from outside may have
//! any number of that range. What a function allocates has higher numbers, out of such a
//! pointer's reach.

use rustc_hash::FxHashSet;

use super::memory::Version;
use super::stage::{Name, Precision, Stage};
use crate::ir::Text;
use crate::judge::smt::{FALSE, Op, TRUE, Term, Traits};
use crate::semantics::Compare;

pub const ID_BITS: u32 = 16;
/// The bits that the numbers of the caller's objects need.
const CALLER_BITS: u32 = 14;
/// The allocas of a region lie above those, since they may have escaped before it.
const VISIBLE_BITS: u32 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub id: Term,
    /// Stands for the parameter that the pointer is based on, or is 0.
    pub mark: Term,
}

#[derive(Clone, Copy)]
pub enum Reach<'a> {
    Caller,
    /// All but the private objects, and of those the ones that have escaped.
    Escaped(&'a [Term]),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    Global,
    RegionStack,
    Stack,
    Heap,
}

#[derive(Clone)]
pub struct Known {
    pub id: Term,
    pub name: Text,
    pub home: Home,
    pub size: Term,
    pub align: u64,
    pub constant: bool,
    /// Where this fails, it takes no room.
    pub exists: Term,
    /// Another object may have its address at another time.
    pub comes_and_goes: bool,
    pub in_source: bool,
    /// A constant's bytes, once they are needed.
    pub contents: Option<Version>,
}

/// The parts of [`Stage::properties`].
pub const ADDRESS: usize = 0;
pub const SIZE: usize = 1;
pub const CONSTANT: usize = 2;
pub const STACK: usize = 3;
pub const HEAP: usize = 4;
pub const LOCAL: usize = 5;
const PRIVATE: usize = 6;

impl Stage {
    pub fn no_object(&self) -> Object {
        let zero = self.terms.number(ID_BITS, 0);
        Object { id: zero, mark: zero }
    }

    pub fn is_none(&self, id: Term) -> Term {
        self.terms.equal(id, self.no_object().id)
    }

    pub fn is_private(&self, id: Term) -> Term {
        self.properties(id)[PRIVATE]
    }

    /// `free` makes a term of a given width.
    pub fn within(&self, reach: Reach, free: impl Fn(u32) -> Term) -> Term {
        let terms = &self.terms;
        let (bits, escaped) = match reach {
            Reach::Escaped(escaped) if self.is_region => (VISIBLE_BITS, escaped),
            Reach::Escaped(escaped) => (CALLER_BITS, escaped),
            Reach::Caller => (CALLER_BITS, &[][..]),
        };
        let any = free(ID_BITS);
        let outside = terms.extend(terms.extract(any, 0, bits), ID_BITS, false);
        escaped.iter().fold(outside, |other, &id| terms.choose(terms.equal(any, id), id, other))
    }

    pub fn add_object(&self, name: &Text, home: Home, size: Option<Term>, align: u64) -> usize {
        let index = self.objects.borrow().len();
        if index + 1 >= 1 << CALLER_BITS {
            self.give_up(super::Unknown::TooLarge);
        }
        let first = match home {
            Home::Global => 1,
            Home::RegionStack => 1 << CALLER_BITS,
            Home::Stack | Home::Heap => 1 << VISIBLE_BITS,
        };
        let id = self.terms.number(ID_BITS, first + index as u128);
        self.objects.borrow_mut().push(Known {
            id,
            name: name.clone(),
            home,
            size: size.unwrap_or_else(|| self.free(Name::Size, self.pointer_width, &[id])),
            align: align.max(1),
            constant: false,
            exists: TRUE,
            comes_and_goes: home == Home::RegionStack,
            in_source: false,
            contents: None,
        });
        index
    }

    pub fn index_of(&self, id: Term) -> Option<usize> {
        let number = self.terms.value(id).filter(|&number| number != 0)? as usize;
        let index =
            if number >> CALLER_BITS == 0 { number - 1 } else { number % (1 << CALLER_BITS) };
        self.objects.borrow().get(index).filter(|known| known.id == id).map(|_| index)
    }

    pub fn known(&self, id: Term) -> Option<Known> {
        self.index_of(id).map(|index| self.objects.borrow()[index].clone())
    }

    pub fn address(&self, id: Term, offset: Term) -> Term {
        self.terms.add(self.properties(id)[ADDRESS], offset)
    }

    pub fn properties(&self, id: Term) -> [Term; 7] {
        if let Some(&properties) = self.extents.borrow().get(&id) {
            return properties;
        }
        let terms = &self.terms;
        let (node, zero) = (terms.node(id), self.offset(0));
        let free = |name| self.free(name, 0, &[id]);
        let size = self.free(Name::Size, self.pointer_width, &[id]);
        let properties = match (node.op, self.known(id)) {
            (Op::Choose, _) if !terms.is_deep(id) => {
                let [a, b] = [1, 2].map(|arm| self.properties(node.operands[arm]));
                std::array::from_fn(|part| terms.choose(node.operands[0], a[part], b[part]))
            }
            (Op::Number(0), _) => [zero, zero, FALSE, FALSE, FALSE, FALSE, FALSE],
            (_, Some(known)) => {
                let is = |homes: &[Home]| terms.truth(homes.contains(&known.home));
                let zeros = known.align.ilog2().min(self.low_bits());
                let rest = terms.extract(self.any_address(id), zeros, self.pointer_width - zeros);
                [
                    if zeros == 0 { rest } else { terms.concat(rest, terms.number(zeros, 0)) },
                    known.size,
                    terms.truth(known.constant),
                    is(&[Home::Stack, Home::RegionStack]),
                    is(&[Home::Heap]),
                    terms.not(is(&[Home::Global])),
                    is(&[Home::Stack, Home::Heap]),
                ]
            }
            _ => {
                let private = terms.equal(terms.extract(id, VISIBLE_BITS, 1), terms.number(1, 1));
                let stack =
                    terms.and(terms.or(terms.truth(self.is_region), private), free(Name::Stack));
                let heap = terms.unless(free(Name::Heap), stack);
                let local = terms.or(private, stack);
                [self.any_address(id), size, free(Name::Constant), stack, heap, local, private]
            }
        };
        self.extents.borrow_mut().insert(id, properties);
        properties
    }

    fn low_bits(&self) -> u32 {
        (self.pointer_width - 1).min(12)
    }

    fn any_address(&self, id: Term) -> Term {
        let high = self.free(Name::HighAddress, self.pointer_width - self.low_bits(), &[id]);
        self.terms.concat(high, self.free(Name::LowAddress, self.low_bits(), &[id]))
    }

    /// What holds of the objects that `goal` asks about. To leave a fact out loses no proof's truth.
    pub fn facts(&self, goal: Term) -> Vec<Term> {
        let (mut facts, mut seen, mut placed) = (Vec::new(), FxHashSet::default(), Vec::new());
        let mut parts = self.terms.parts(&[goal], &mut seen);
        while !parts.is_empty() && self.terms.count() <= super::MOST_TERMS {
            let first_new = facts.len();
            for part in parts {
                let node = self.terms.node(part);
                if let (Op::Free(symbol, _), &[id]) = (node.op, &node.operands[..]) {
                    match self.names.get(symbol) {
                        Name::HighAddress => self.place(id, &mut placed, &mut facts),
                        name => self.describe(&name, part, id, &mut facts),
                    }
                }
            }
            // A fact about one of the source's choices does not hold for all of them.
            facts.retain(|&fact| !self.terms.has(fact, Traits::CHOSEN));
            parts = self.terms.parts(&facts[first_new..], &mut seen);
        }
        facts
    }

    /// Ties `term`, a property of `id`, to that of each known object that `id` may be.
    fn describe(&self, name: &Name, term: Term, id: Term, facts: &mut Vec<Term>) {
        let terms = &self.terms;
        let part = match name {
            Name::LowAddress => ADDRESS,
            Name::Size => SIZE,
            Name::Constant => CONSTANT,
            Name::Stack => STACK,
            Name::Heap => HEAP,
            _ => return,
        };
        if part == SIZE {
            facts.push(terms.not(terms.compare(Compare::Slt, term, self.offset(0))));
        }
        if terms.value(id).is_some() {
            return;
        }
        let mut others = vec![self.no_object().id];
        if self.precision != Precision::Rough {
            others.extend(self.objects.borrow().iter().map(|known| known.id));
        }
        for other in others {
            let value = self.properties(other)[part];
            let agrees = match terms.width(term) {
                0 => terms.not(terms.differs(term, value)),
                width => terms.equal(term, terms.extract(value, 0, width)),
            };
            facts.push(terms.implies(terms.equal(id, other), agrees));
        }
    }

    /// Says where `id` lies: not at null, not round the end of memory, and apart from the others.
    fn place(&self, id: Term, placed: &mut Vec<Term>, facts: &mut Vec<Term>) {
        let terms = &self.terms;
        let span = |id| {
            let [address, size, ..] = self.properties(id);
            (address, terms.add(address, size))
        };
        let exists = |id| self.known(id).map_or(terms.not(self.is_none(id)), |known| known.exists);
        let is_null = |address| terms.equal(address, self.offset(0));
        let (start, end) = span(id);
        facts.push(terms.implies(self.is_none(id), is_null(start)));
        let size = self.properties(id)[SIZE];
        let is_wrong = [
            is_null(start),
            terms.below(end, start),
            terms.compare(Compare::Slt, size, self.offset(0)),
        ];
        facts.push(terms.not(terms.and(exists(id), terms.some(is_wrong))));
        // LLVM puts null in place of a pointer that equals it, so such a pointer has no object.
        for place in self.incoming.borrow().iter().filter(|place| self.may_be(place.id, id)) {
            let address = self.address(place.id, place.offset);
            facts.push(terms.implies(is_null(address), self.is_none(place.id)));
        }
        for &other in placed.iter().filter(|_| self.precision != Precision::Rough) {
            let (other_start, other_end) = span(other);
            facts.push(terms.not(terms.all([
                exists(id),
                exists(other),
                terms.not(terms.equal(id, other)),
                terms.not(self.may_share_an_address(id, other)),
                terms.below(start, other_end),
                terms.below(other_start, end),
            ])));
        }
        placed.push(id);
    }

    /// Whether `id` is `arm`, or a choice that leads to it.
    fn may_be(&self, mut id: Term, arm: Term) -> bool {
        while id != arm && self.terms.op(id) == Op::Choose {
            id = self.terms.node(id).operands[2];
        }
        id == arm
    }

    /// Equal constants may be merged, and room that was given back is used again.
    fn may_share_an_address(&self, a: Term, b: Term) -> Term {
        let terms = &self.terms;
        let both = |part: usize| terms.and(self.properties(a)[part], self.properties(b)[part]);
        let passes = |id| terms.truth(self.known(id).is_none_or(|known| known.comes_and_goes));
        terms.some([
            both(CONSTANT),
            terms.and(both(HEAP), terms.truth(self.frees.get())),
            terms.all([both(STACK), passes(a), passes(b)]),
        ])
    }
}
