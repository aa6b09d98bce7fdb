//! The objects of one run, and their bytes.

use std::sync::Arc;

use super::aliasing::Use;
use crate::ir::Text;
use crate::semantics::{Freedom, Variable};

/// How many bytes a run may have written.
const BYTE_LIMIT: usize = 1 << 23;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Provenance {
    /// The world's number for the object, or with [`LOCAL`] the run's own.
    pub id: u32,
    /// The parameter that the pointer is based on, counted from one.
    pub mark: u16,
}

pub const LOCAL: u32 = 1 << 31;

impl Provenance {
    pub const NONE: Provenance = Provenance { id: 0, mark: 0 };
    /// Of an address that lies in no object.
    pub const WILD: Provenance = Provenance { id: 1, mark: 0 };
    /// The mark of a pointer made from an integer, which may be based on any parameter.
    pub const ANY_MARK: u16 = u16::MAX;

    pub fn is_local(self) -> bool {
        self.id & LOCAL != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Byte {
    /// `why` is that of the whole number that it came from.
    Data { value: u8, free: u8, why: Option<Freedom> },
    /// With its origin.
    Poison(u32),
    /// `index` counts from the lowest byte.
    Pointer { id: u32, mark: u16, index: u8, offset: u64 },
    /// Whatever the world has there. Copies stay so, until a load says what type is wanted.
    Unread { region: u32, offset: u64 },
}

impl Byte {
    pub const UNDEF: Byte = Byte::Data { value: 0, free: u8::MAX, why: Some(Freedom::Undef) };

    pub const fn plain(value: u8) -> Byte {
        Byte::Data { value, free: 0, why: None }
    }
}

/// The bytes from the start up to the last one written, and what lies beyond.
#[derive(Clone, Debug)]
pub struct Contents {
    pub written: Arc<Vec<Byte>>,
    pub rest: Rest,
}

#[derive(Clone, Copy, Debug)]
pub enum Rest {
    Undef,
    Zero,
    Region(u32),
}

impl Contents {
    pub fn new(rest: Rest) -> Contents {
        Contents { written: Arc::default(), rest }
    }

    pub fn byte(&self, offset: u64) -> Byte {
        self.written.get(offset as usize).copied().unwrap_or_else(|| self.rest.byte(offset))
    }
}

impl Rest {
    fn byte(self, offset: u64) -> Byte {
        match self {
            Rest::Undef => Byte::UNDEF,
            Rest::Zero => Byte::plain(0),
            Rest::Region(region) => Byte::Unread { region, offset },
        }
    }
}

#[derive(Debug)]
pub struct Object {
    pub name: Text,
    pub address: u64,
    /// The bits of the address that another run might choose otherwise.
    pub free_address: u64,
    pub size: u64,
    pub alive: bool,
    pub stack: bool,
    pub variable: Option<Arc<Variable>>,
    /// The initializer has yet to be written.
    pub is_blank: bool,
    pub contents: Contents,
    /// What it held before this function wrote to it.
    pub original: Option<Contents>,
    pub has_changed: bool,
    /// A load has promised that it never changes.
    pub is_invariant: bool,
    pub uses: Vec<Use>,
}

impl Object {
    pub fn new(name: Text, address: u64, size: u64, rest: Rest) -> Object {
        Object {
            name,
            address,
            free_address: 0,
            size,
            alive: true,
            stack: false,
            variable: None,
            is_blank: false,
            contents: Contents::new(rest),
            original: None,
            has_changed: false,
            is_invariant: false,
            uses: Vec::new(),
        }
    }

    pub fn is_constant(&self) -> bool {
        self.variable.as_ref().is_some_and(|variable| variable.constant)
    }

    pub fn is_internal(&self) -> bool {
        self.variable.as_ref().is_some_and(|variable| variable.internal)
    }
}

#[derive(Default)]
pub struct Store {
    /// By the world's numbers.
    pub outer: Vec<Option<Object>>,
    /// In the order of their addresses.
    pub locals: Vec<Object>,
    /// The allocas of the calls that are running.
    pub stack: Vec<u32>,
    /// The last call that rewrote all memory within its reach.
    pub clobbered_by: Option<Text>,
    bytes_held: usize,
}

impl Store {
    pub fn get(&self, id: u32) -> Option<&Object> {
        match id & LOCAL {
            0 => self.outer.get(id as usize)?.as_ref(),
            _ => self.locals.get((id ^ LOCAL) as usize),
        }
    }

    pub fn get_mut(&mut self, id: u32) -> Option<&mut Object> {
        match id & LOCAL {
            0 => self.outer.get_mut(id as usize)?.as_mut(),
            _ => self.locals.get_mut((id ^ LOCAL) as usize),
        }
    }

    pub fn outer_objects(&self) -> impl Iterator<Item = (u32, &Object)> {
        (0..).zip(&self.outer).filter_map(|(id, object)| Some((id, object.as_ref()?)))
    }

    /// Room for new bytes. None if they are out of bounds, or too many.
    pub fn open(&mut self, id: u32, offset: u64, size: u64) -> Option<&mut [Byte]> {
        let object = self.get(id)?;
        let end = offset
            .checked_add(size)
            .filter(|&end| end <= object.size.min(BYTE_LIMIT as u64))? as usize;
        self.bytes_held += end.saturating_sub(object.contents.written.len());
        if self.bytes_held > BYTE_LIMIT {
            return None;
        }
        let object = self.get_mut(id)?;
        object.has_changed = true;
        if id & LOCAL == 0 && object.original.is_none() {
            object.original = Some(object.contents.clone());
        }
        let rest = object.contents.rest;
        let written = Arc::make_mut(&mut object.contents.written);
        written.extend((written.len()..end).map(|offset| rest.byte(offset as u64)));
        Some(&mut written[offset as usize..end])
    }

    /// Forgets what was written.
    pub fn reset(&mut self, id: u32, rest: Rest) {
        let Some(object) = self.get_mut(id) else { return };
        let held = object.contents.written.len();
        match Arc::get_mut(&mut object.contents.written).filter(|_| object.alive) {
            Some(written) => written.clear(),
            None if held > 0 => object.contents.written = Arc::default(),
            None => {}
        }
        (object.contents.rest, object.original, object.is_blank) = (rest, None, false);
        self.bytes_held -= held;
    }

    pub fn set_alive(&mut self, id: u32, alive: bool) {
        let Some(object) = self.get_mut(id) else { return };
        (object.alive, object.has_changed, object.is_invariant) = (alive, false, false);
        object.uses = Vec::new();
        self.reset(id, Rest::Undef);
    }

    /// The local object that holds this address, or ends there.
    pub fn local_at(&self, address: u64) -> Option<(u32, u64)> {
        let index =
            self.locals.partition_point(|object| object.address <= address).checked_sub(1)?;
        let offset = address - self.locals[index].address;
        (offset <= self.locals[index].size).then_some((LOCAL | index as u32, offset))
    }
}
