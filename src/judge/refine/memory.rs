//! Memory as a history of changes. A read looks back through it.
//!
//! A byte of a pointer holds that byte of the address, and the pointer's object.

use super::objects::{HEAP, Home, Object, Reach};
use super::stage::{Name, Origin, Precision, Scalar, Stage};
use crate::judge::smt::{FALSE, Op, TRUE, Term, Traits};
use crate::semantics::{Cell, Kind};

/// The number of a [`Change`]. Equal histories have equal versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub id: Term,
    pub offset: Term,
}

/// Contents have one history, and being alive has another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Start,
    Zeros,
    Merge { condition: Term, versions: [Version; 2] },
    Store { before: Version, when: Term, at: Place, size: Term, stored: Stored },
    Lifetime { before: Version, when: Term, id: Term, alive: bool },
    Event { before: Version, number: Term, writes: Footprint, escaped: Vec<Term>, is_whole: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stored {
    Value(Scalar, Cell),
    Repeated(Scalar),
    Copy(Version, Place),
}

/// Some objects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Footprint {
    /// All that are not private.
    pub outside: bool,
    pub ids: Vec<Term>,
}

impl Stage {
    pub fn version(&self, change: Change) -> Version {
        Version(self.changes.number(change))
    }

    pub fn change(&self, version: Version) -> Change {
        self.changes.get(version.0)
    }

    pub fn merged(&self, condition: Term, a: Version, b: Version) -> Version {
        match self.terms.op(condition) {
            _ if a == b => a,
            Op::Not => self.merged(self.terms.not(condition), b, a),
            _ => self.version(Change::Merge { condition, versions: [a, b] }),
        }
    }

    pub fn size_of(&self, cell: Cell) -> u64 {
        match cell {
            Cell::Bytes(count) => count.into(),
            Cell::Pointer => (self.pointer_width / 8).into(),
        }
    }

    pub fn covers(&self, footprint: &Footprint, id: Term) -> Term {
        let terms = &self.terms;
        let outside = terms.unless(terms.truth(footprint.outside), self.is_private(id));
        terms.or(outside, terms.some(footprint.ids.iter().map(|&each| terms.equal(each, id))))
    }

    /// With `rough`, the private objects that have escaped, the result may be an unknown function.
    pub fn read(&self, version: Version, at: Place, cell: Cell, rough: Option<&[Term]>) -> Scalar {
        let key = (version, at, cell, rough.is_some());
        if let Some(&known) = self.reads.borrow().get(&key) {
            return known;
        }
        let size = self.size_of(cell);
        let instead = self.plain(self.terms.number(8 * size as u32, 0));
        let value = self.deeper(instead, || {
            let version = self.last_to_touch(version, at, size);
            let is_near = |to: Place| to.id == at.id && self.distance(to, at).is_some();
            match (self.change(version), rough) {
                (Change::Merge { condition, versions }, _) => {
                    let [a, b] = versions.map(|version| self.read(version, at, cell, rough));
                    self.choose(condition, a, b)
                }
                (Change::Store { when: TRUE, at: to, stored, .. }, _) if is_near(to) => {
                    let part = self.distance(to, at).and_then(|from| self.part(stored, from, cell));
                    part.unwrap_or_else(|| self.read_by_bytes(version, at, cell))
                }
                (_, Some(escaped)) => self.rough_load(version, at, cell, escaped),
                _ => self.read_by_bytes(version, at, cell),
            }
        });
        self.reads.borrow_mut().insert(key, value);
        value
    }

    fn distance(&self, from: Place, to: Place) -> Option<u64> {
        self.terms.value(self.terms.subtract(to.offset, from.offset))?.try_into().ok()
    }

    /// Passes over the changes that surely leave these bytes alone.
    fn last_to_touch(&self, mut version: Version, at: Place, size: u64) -> Version {
        let is_other = |id| self.terms.equal(id, at.id) == FALSE;
        loop {
            version = match self.change(version) {
                Change::Store { before, at: to, size: stored, .. } => {
                    let is_past = |from, to, size: Option<u128>| {
                        self.distance(from, to)
                            .zip(size)
                            .is_some_and(|(gap, size)| size <= gap.into())
                    };
                    let is_apart = is_past(to, at, self.terms.value(stored))
                        && is_past(at, to, Some(size.into()));
                    if is_apart || is_other(to.id) { before } else { return version }
                }
                Change::Lifetime { before, id, .. } if is_other(id) => before,
                Change::Event { before, writes, .. } if self.covers(&writes, at.id) == FALSE => {
                    before
                }
                _ => return version,
            };
        }
    }

    /// What a load gets that lies within one stored value, `from` bytes in.
    fn part(&self, stored: Stored, from: u64, cell: Cell) -> Option<Scalar> {
        match (stored, cell) {
            (Stored::Value(value, whole), _) if whole == cell && from == 0 => Some(value),
            (Stored::Value(value, whole @ Cell::Bytes(_)), Cell::Bytes(_)) => {
                let after =
                    self.size_of(whole).checked_sub(from)?.checked_sub(self.size_of(cell))?;
                let low = 8 * if self.big_endian { after } else { from } as u32;
                let bits = self.terms.extract(value.bits, low, 8 * self.size_of(cell) as u32);
                Some(Scalar { bits, ..value })
            }
            _ => None,
        }
    }

    fn rough_load(&self, version: Version, at: Place, cell: Cell, escaped: &[Term]) -> Scalar {
        let kind = match cell {
            Cell::Pointer => Kind::Pointer(self.pointer_width),
            Cell::Bytes(_) => Kind::Int(8 * self.size_of(cell) as u32),
        };
        // Lane 0 is that of single bytes.
        let lane = (1 + usize::from(cell == Cell::Pointer), kind);
        let (origin, escaped) = match self.change(version) {
            Change::Start => (Origin::Start, &[][..]),
            _ => (Origin::Load(version), escaped),
        };
        self.made_up(&origin, lane, &[at.id, at.offset], Reach::Escaped(escaped))
    }

    fn read_by_bytes(&self, version: Version, at: Place, cell: Cell) -> Scalar {
        let terms = &self.terms;
        let place = |index| Place { offset: terms.add(at.offset, self.offset(index)), ..at };
        let mut bytes: Vec<_> =
            (0..self.size_of(cell)).map(|index| self.byte(version, place(index))).collect();
        if !self.big_endian {
            bytes.reverse();
        }
        let bits = bytes.iter().map(|byte| byte.bits).reduce(|high, low| terms.concat(high, low));
        let mut value = self.plain(bits.expect("a cell has bytes"));
        value.poison = terms.some(bytes.iter().map(|byte| byte.poison));
        if cell == Cell::Pointer {
            let (first, none) = (bytes[0].object, self.no_object());
            let agree = terms.all(bytes.iter().map(|byte| terms.equal(byte.object.id, first.id)));
            value.object = Object { id: terms.choose(agree, first.id, none.id), ..first };
            value.bits = terms.subtract(value.bits, self.address(value.object.id, self.offset(0)));
            if terms.value(value.object.id).is_none() {
                self.incoming.borrow_mut().push(value.place());
            }
        }
        value
    }

    pub fn byte(&self, mut version: Version, at: Place) -> Scalar {
        let key = (version, at, Cell::Bytes(0), false);
        if let Some(&known) = self.reads.borrow().get(&key) {
            return known;
        }
        let terms = &self.terms;
        let zero = self.plain(terms.number(8, 0));
        let earlier = |version, at| self.deeper(zero, || self.byte(version, at));
        let made_up = |origin, operands: &[Term], escaped| {
            self.made_up(&origin, (0, Kind::Pointer(8)), operands, Reach::Escaped(escaped))
        };
        let mut layers = Vec::new();
        let oldest = loop {
            version = self.last_to_touch(version, at, 1);
            let (before, hit, byte) = match self.change(version) {
                Change::Zeros => break zero,
                Change::Start => {
                    let given = made_up(Origin::Start, &[at.id, at.offset], &[]);
                    break self.choose(self.is_private(at.id), self.uninitialized(at), given);
                }
                Change::Merge { condition, versions: [a, b] } => {
                    break self.choose(condition, earlier(a, at), earlier(b, at));
                }
                Change::Lifetime { before, when, id, .. } => {
                    (before, terms.and(when, terms.equal(id, at.id)), self.uninitialized(at))
                }
                Change::Store { before, when, at: to, size, stored } => {
                    let index = terms.subtract(at.offset, to.offset);
                    let hit =
                        terms.all([when, terms.equal(to.id, at.id), terms.below(index, size)]);
                    let byte = match stored {
                        Stored::Repeated(byte) => byte,
                        Stored::Value(value, cell) => self.byte_of(value, cell, index),
                        Stored::Copy(version, from) => earlier(
                            version,
                            Place { offset: terms.add(from.offset, index), ..from },
                        ),
                    };
                    (before, hit, byte)
                }
                Change::Event { before, number, writes, escaped, is_whole } => {
                    let operands = [number, at.id, at.offset];
                    let does =
                        terms.or(terms.truth(is_whole), self.free(Name::Writes, 0, &operands));
                    let byte = self.made_up(
                        &Origin::Written,
                        (0, Kind::Pointer(8)),
                        &operands,
                        Reach::Escaped(&escaped),
                    );
                    (before, terms.and(self.covers(&writes, at.id), does), byte)
                }
            };
            if hit == TRUE {
                break byte;
            }
            layers.push((hit, byte));
            version = before;
        };
        let byte = layers.into_iter().rfold(oldest, |old, (hit, new)| self.choose(hit, new, old));
        self.reads.borrow_mut().insert(key, byte);
        byte
    }

    fn byte_of(&self, value: Scalar, cell: Cell, index: Term) -> Scalar {
        let (terms, size) = (&self.terms, self.size_of(cell));
        let whole = match cell {
            Cell::Pointer => self.address(value.object.id, value.bits),
            Cell::Bytes(_) => value.bits,
        };
        let nth = |n: u64| {
            terms.extract(whole, 8 * if self.big_endian { size - 1 - n } else { n } as u32, 8)
        };
        // The index is known to be below the size, so its last bits tell.
        let width = (size.max(2) - 1).ilog2() + 1;
        let index = terms.extract(index, 0, width.min(self.pointer_width));
        let is = |n: u64| terms.equal(index, terms.number(terms.width(index), n.into()));
        let bits = (1..size).fold(nth(0), |other, n| terms.choose(is(n), nth(n), other));
        Scalar { bits, ..value }
    }

    fn uninitialized(&self, at: Place) -> Scalar {
        self.plain(self.free_with(Traits::UNDEF, Name::Uninitialized, 8, &[at.id, at.offset]))
    }

    /// Whether a load from `id` may be left as an unknown function.
    pub fn may_be_rough(&self, id: Term) -> bool {
        self.precision == Precision::Rough && self.is_private(id) != TRUE
    }

    pub fn is_alive(&self, mut version: Version, id: Term) -> Term {
        let key = (version, id);
        if let Some(&known) = self.lives.borrow().get(&key) {
            return known;
        }
        let terms = &self.terms;
        let earlier = |version, id| self.deeper(TRUE, || self.is_alive(version, id));
        let mut layers = Vec::new();
        let oldest = loop {
            let (before, hit, alive) = match self.change(version) {
                _ if terms.op(id) == Op::Choose => {
                    let node = terms.node(id);
                    let [a, b] = [1, 2].map(|arm| earlier(version, node.operands[arm]));
                    break terms.choose(node.operands[0], a, b);
                }
                Change::Merge { condition, versions: [a, b] } => {
                    break terms.choose(condition, earlier(a, id), earlier(b, id));
                }
                Change::Lifetime { before, when, id: other, alive } => {
                    (before, terms.and(when, terms.equal(other, id)), alive)
                }
                Change::Event { before, number, writes, .. } => {
                    let may = terms.and(self.covers(&writes, id), self.properties(id)[HEAP]);
                    (before, terms.and(may, self.free(Name::Frees, 0, &[number, id])), false)
                }
                _ if self.known(id).is_some_and(|known| known.home != Home::RegionStack) => {
                    break TRUE;
                }
                _ => break self.free(Name::Alive, 0, &[id]),
            };
            layers.push((hit, terms.truth(alive)));
            version = before;
        };
        let alive = layers.into_iter().rfold(oldest, |old, (hit, new)| terms.choose(hit, new, old));
        self.lives.borrow_mut().insert(key, alive);
        alive
    }
}
