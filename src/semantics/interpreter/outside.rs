//! Brings the world's objects and bytes into a run, when it first meets them.

use super::computer::Computer;
use super::store::{Byte, Object, Provenance, Rest};
use super::word::Word;
use super::{End, world};
use crate::ir::Text;
use crate::semantics::{Cell, Domain, Facts, Freedom, Kind, Lane, Logic, constant, initialize};

/// How many aliases may lead to one another.
const ALIAS_LIMIT: u32 = 32;

impl Computer<'_> {
    /// The start of the object that the world has under this number.
    pub fn outer_pointer(&self, id: u32, width: u32) -> Lane<Self> {
        let start = Lane {
            bits: self.number(width, 0),
            poison: self.no(),
            object: Provenance { id, mark: 0 },
        };
        if self.store.borrow().get(id).is_some() {
            return start;
        }
        let (name, global) = {
            let region = &self.world.borrow().regions[id as usize];
            (region.name.clone(), region.global.clone())
        };
        let refuse = |why: String| {
            self.stop(End::Unmodelled(why.into()));
            self.plain_lane(start.bits)
        };
        let variable = global.as_ref().and_then(|global| self.interpreter.variable(global));
        if global.is_some() && variable.is_none() || self.aliases_followed.get() == ALIAS_LIMIT {
            return refuse(format!("`{name}` is not modelled"));
        }
        if let Some(target) = variable.as_ref().and_then(|variable| variable.alias.as_ref()) {
            self.aliases_followed.update(|count| count + 1);
            let pointer = constant(self, &self.interpreter.program, target)[0];
            self.aliases_followed.update(|count| count - 1);
            return pointer;
        }
        let Some((address, size)) = self.world.borrow_mut().place(id, variable.as_deref()) else {
            return refuse(format!("`{name}` does not fit in the address space"));
        };
        let is_blank = variable.as_ref().is_some_and(|variable| {
            variable.initializer.is_some()
                && (variable.constant || variable.internal || self.options.at_start)
        });
        let rest = if is_blank { Rest::Zero } else { Rest::Region(id) };
        let clobbered_by = {
            let mut store = self.store.borrow_mut();
            let slots = store.outer.len().max(id as usize + 1);
            store.outer.resize_with(slots, || None);
            store.outer[id as usize] =
                Some(Object { variable, is_blank, ..Object::new(name, address, size, rest) });
            store.clobbered_by.clone()
        };
        if let Some(call) = clobbered_by {
            self.clobber(&call, id);
        }
        start
    }

    /// Gives an object new contents, if a callee could reach it without being told.
    pub fn clobber(&self, call: &Text, id: u32) {
        let (mut store, mut world) = (self.store.borrow_mut(), self.world.borrow_mut());
        let Some(object) = store.get_mut(id) else { return };
        if object.is_constant()
            || object.is_internal()
            || !object.alive
            || world.regions[id as usize].is_private
        {
            return;
        }
        if object.is_invariant {
            self.raise_doubt(super::aliasing::NOT_INVARIANT);
        }
        object.has_changed = true;
        let layer = world.region(&format!("{call}.{}", object.name));
        store.reset(id, Rest::Region(layer));
    }

    /// Writes a global's initializer, if that is still to do.
    pub fn prepare(&self, id: u32) {
        let variable = match self.store.borrow_mut().get_mut(id) {
            Some(object) if object.is_blank => {
                object.is_blank = false;
                object.variable.clone()
            }
            _ => return,
        };
        let Some(variable) = variable else { return };
        let start = self.outer_pointer(id, self.pointer_width());
        initialize(
            self,
            &self.interpreter.program,
            start,
            variable.initializer.as_deref().unwrap_or_default(),
        );
        let given: Vec<u64> = self.world.borrow().regions[id as usize].offsets().collect();
        let mut store = self.store.borrow_mut();
        for offset in given.into_iter().filter(|_| !variable.constant) {
            store.open(id, offset, 1).unwrap_or_default().fill(Byte::Unread { region: id, offset });
        }
        if let Some(object) = store.get_mut(id) {
            (object.original, object.has_changed) = (None, false);
        }
    }

    /// The pointer with this address.
    pub fn locate(&self, address: Word) -> Lane<Self> {
        let number = address.value as u64;
        let found = match address.freedom() {
            None if number == 0 => return self.plain_lane(address),
            None | Some(Freedom::Address) if number >= world::locals_start(address.width) => {
                self.store.borrow().local_at(number)
            }
            _ => None,
        };
        let found = found.or_else(|| {
            let (id, offset) =
                self.world.borrow().region_near(number).filter(|_| address.free == 0)?;
            let id = self.outer_pointer(id, address.width).object.id;
            self.store.borrow().get(id).map(|_| (id, offset))
        });
        match found {
            Some((id, offset)) => Lane {
                bits: self.like(address, offset.into()),
                poison: self.no(),
                object: Provenance { id, mark: Provenance::ANY_MARK },
            },
            None => Lane { bits: address, poison: self.no(), object: Provenance::WILD },
        }
    }

    /// Replaces unread bytes by the world's, which makes up what suits the current instruction.
    pub fn settle(&self, bytes: &mut [Byte], cell: Cell) {
        let plain = match cell {
            Cell::Pointer => Kind::Pointer(self.pointer_width()),
            Cell::Bytes(size) => Kind::Int(8 * size),
        };
        self.with_step(|step| {
            let suits = |kind: &&Kind| {
                kind.bytes() == plain.bytes() && kind.is_pointer() == plain.is_pointer()
            };
            let kind = step
                .and_then(|step| step.shape.lanes.first())
                .filter(suits)
                .filter(|kind| kind.width() % 8 == 0);
            let facts = step.and_then(|step| step.facts.as_deref());
            let mut world = self.world.borrow_mut();
            if let Byte::Unread { region, offset } = bytes[0]
                && (0..).zip(&*bytes).all(|(index, byte)| {
                    *byte == Byte::Unread { region, offset: offset.wrapping_add(index) }
                })
            {
                world.invent_memory(
                    region,
                    offset,
                    *kind.unwrap_or(&plain),
                    facts.unwrap_or(&Facts::default()),
                );
            }
            for byte in &mut *bytes {
                *byte = world.settle(*byte);
            }
        });
        for byte in bytes {
            if let Byte::Pointer { id, offset, .. } = byte
                && *id & super::store::LOCAL == 0
            {
                // An alias stands for a place in another object.
                let start = self.outer_pointer(*id, self.pointer_width());
                (*id, *offset) = (start.object.id, offset.wrapping_add(start.bits.value as u64));
            }
        }
    }
}
