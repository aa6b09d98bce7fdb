//! What the source and the target of one question share: terms, inputs, objects and histories.

use std::cell::{Cell, RefCell};
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::choices::Choice;
use super::memory::{Change, Place, Version};
use super::objects::{ID_BITS, Known, Object, Reach};
use crate::ir::Text;
use crate::judge::smt::{FALSE, Term, Terms, Traits};
use crate::semantics::{self, Kind};

/// A question is asked in these forms in turn, until one is proved.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Precision {
    /// Loads that may overlap a store, and functions on strings, are unknown functions.
    Rough,
    /// Where the IR leaves a choice, the source copies the target's.
    Exact,
    /// The source may choose anything.
    Quantified,
}

pub struct Stage {
    pub terms: Terms,
    pub precision: Precision,
    /// A region, the stretch between two cuts, starts in the middle of a function, so its inputs may point to the stack.
    pub is_region: bool,
    pub pointer_width: u32,
    pub big_endian: bool,
    pub names: Table<Name>,
    pub marks: Table<Text>,
    pub queries: Table<super::calls::Query>,
    pub changes: Table<Change>,
    pub objects: RefCell<Vec<Known>>,
    pub choices: RefCell<Vec<Choice>>,
    /// Pointers that came from outside.
    pub incoming: RefCell<Vec<Place>>,
    /// Whether two heap objects may have had the same address, one after the other.
    pub frees: Cell<bool>,
    pub obstacle: RefCell<Option<super::Unknown>>,
    pub extents: RefCell<FxHashMap<Term, [Term; 7]>>,
    pub reads: RefCell<FxHashMap<(Version, Place, semantics::Cell, bool), Scalar>>,
    pub lives: RefCell<FxHashMap<(Version, Term), Term>>,
    pub undefs: RefCell<FxHashMap<(Term, bool), Term>>,
    pub depth: Cell<u32>,
}

/// A lane of a value, or a byte of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub bits: Term,
    pub poison: Term,
    pub object: Object,
}

/// Names a variable or an unknown function. Equal names mean the same on both sides.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    Lane(Origin, usize, Part),
    Choice(usize),
    SourceChoice(usize),
    Approximation(u8),
    Uninitialized,
    AllocationFails,
    Size,
    /// Alignment needs only the low part of an address, and none of the facts about the rest.
    LowAddress,
    HighAddress,
    Alive,
    Constant,
    Stack,
    Heap,
    Writes,
    Frees,
    Halts(Origin),
    Unwinds(Origin),
    /// With the lifetimes that it sees.
    Fails(Origin, Option<Version>),
    ObjectAt,
    MarkAt,
    Witness(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Input(Text),
    /// Memory as it was at the start.
    Start,
    /// The result of an event, by its number.
    Reply,
    /// Memory after an event, by its number.
    Written,
    /// The result of a call that writes nothing, by its description and the memory that it sees.
    Query(u32, Option<Version>),
    Load(Version),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Bits,
    Poison,
    Object,
    Mark,
}

/// Gives equal things equal numbers.
pub struct Table<T>(RefCell<(Vec<T>, FxHashMap<T, u32>)>);

impl<T: Clone + Eq + Hash> Table<T> {
    fn new() -> Table<T> {
        Table(RefCell::default())
    }

    pub fn number(&self, thing: T) -> u32 {
        let (things, numbers) = &mut *self.0.borrow_mut();
        *numbers.entry(thing).or_insert_with_key(|thing| {
            things.push(thing.clone());
            things.len() as u32 - 1
        })
    }

    pub fn get(&self, number: u32) -> T {
        self.0.borrow().0[number as usize].clone()
    }
}

const DEEPEST: u32 = 200;

impl Stage {
    pub fn new(program: &semantics::Program, precision: Precision, is_region: bool) -> Stage {
        Stage {
            terms: Terms::default(),
            precision,
            is_region,
            pointer_width: program.pointer_width,
            big_endian: program.big_endian,
            names: Table::new(),
            marks: Table::new(),
            queries: Table::new(),
            changes: Table::new(),
            objects: RefCell::default(),
            choices: RefCell::default(),
            incoming: RefCell::default(),
            frees: Cell::new(false),
            obstacle: RefCell::default(),
            extents: RefCell::default(),
            reads: RefCell::default(),
            lives: RefCell::default(),
            undefs: RefCell::default(),
            depth: Cell::new(0),
        }
    }

    /// Nothing that was built counts after this.
    pub fn give_up(&self, why: super::Unknown) {
        self.obstacle.borrow_mut().get_or_insert(why);
    }

    pub fn refuse(&self, what: impl Into<String>) {
        self.give_up(super::Unknown::NotModelled(what.into()));
    }

    /// Recurses, unless the stack would be at risk.
    pub fn deeper<T>(&self, instead: T, work: impl FnOnce() -> T) -> T {
        if self.depth.get() == DEEPEST || self.terms.count() > super::MOST_TERMS {
            self.give_up(super::Unknown::TooLarge);
            return instead;
        }
        self.depth.set(self.depth.get() + 1);
        let result = work();
        self.depth.set(self.depth.get() - 1);
        result
    }

    pub fn free(&self, name: Name, width: u32, operands: &[Term]) -> Term {
        self.free_with(Traits::PLAIN, name, width, operands)
    }

    pub fn free_with(&self, traits: Traits, name: Name, width: u32, operands: &[Term]) -> Term {
        self.terms.free(self.names.number(name), traits, width, operands)
    }

    /// A lane of which nothing is known. As a pointer, it is to something within `reach`.
    pub fn made_up(
        &self,
        origin: &Origin,
        (index, kind): (usize, Kind),
        operands: &[Term],
        reach: Reach,
    ) -> Scalar {
        let part =
            |part, width| self.free(Name::Lane(origin.clone(), index, part), width, operands);
        let mut scalar = self.plain(part(Part::Bits, kind.width()));
        scalar.poison = part(Part::Poison, 0);
        if let Kind::Pointer(_) = kind {
            scalar.object.id = self.within(reach, |width| part(Part::Object, width));
            if !matches!(origin, Origin::Start | Origin::Input(_)) {
                scalar.object.mark = part(Part::Mark, ID_BITS);
            }
        }
        scalar
    }

    pub fn plain(&self, bits: Term) -> Scalar {
        Scalar { bits, poison: FALSE, object: self.no_object() }
    }

    pub fn offset(&self, bytes: u64) -> Term {
        self.terms.number(self.pointer_width, bytes.into())
    }

    pub fn choose(&self, condition: Term, a: Scalar, b: Scalar) -> Scalar {
        let choose = |a, b| self.terms.choose(condition, a, b);
        Scalar {
            bits: choose(a.bits, b.bits),
            poison: choose(a.poison, b.poison),
            object: Object {
                id: choose(a.object.id, b.object.id),
                mark: choose(a.object.mark, b.object.mark),
            },
        }
    }
}

impl Scalar {
    pub fn place(self) -> Place {
        Place { id: self.object.id, offset: self.bits }
    }
}
