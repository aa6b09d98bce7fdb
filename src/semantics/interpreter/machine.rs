//! The computer as a machine: it stops at undefined behaviour, and keeps memory byte by byte.

use smallvec::SmallVec;

use super::computer::Computer;
use super::store::{Byte, LOCAL, Object, Provenance, Rest};
use super::word::{Truth, Word};
use super::{End, world};
use crate::ir::Text;
use crate::semantics::{
    Access, Cause, Cell, Domain, Extent, Freedom, Lane, Logic, Machine, Program, Storage,
};

impl Machine for Computer<'_> {
    fn undefined(&self, when: Truth, cause: Cause) {
        self.depend_on(when.free);
        if when.value {
            self.stop(End::Undefined(self.fault(cause, self.origin_of(when))));
        }
    }

    fn unmodelled(&self, when: Truth, why: &'static str) {
        self.depend_on(when.free);
        if when.value {
            self.stop(End::Unmodelled(why.into()));
        }
    }

    fn well_defined(&self, bits: Word) {
        self.depend_on(bits.freedom().filter(|&why| why >= Freedom::Padding));
    }

    fn decide(&self, condition: Truth) -> Option<bool> {
        self.depend_on(condition.free);
        Some(condition.value && !self.has_stopped())
    }

    fn scan_limit(&self) -> u64 {
        self.options.fuel.saturating_sub(self.steps.get()).clamp(1 << 12, 1 << 20)
    }

    fn outermost(&self) -> Option<&Program> {
        self.is_in_callee.get().then_some(&self.interpreter.program)
    }

    fn extent(&self, provenance: Provenance) -> Extent<Self> {
        let store = self.store.borrow();
        let object = store.get(provenance.id);
        let is = |test: fn(&Object) -> bool| self.truth(object.is_some_and(test));
        let (address, free, size) =
            object.map_or((0, 0, 0), |each| (each.address, each.free_address, each.size));
        Extent {
            address: Word::new(self.pointer_width(), address.into(), free.into(), Freedom::Address),
            size: self.number(self.pointer_width(), size.into()),
            alive: is(|object| object.alive),
            constant: is(Object::is_constant),
            stack: is(|object| object.stack),
            heap: is(|object| !object.stack && object.variable.is_none()),
            local: self.truth(provenance.is_local()),
            unknown: self.truth(provenance.id == Provenance::WILD.id),
        }
    }

    fn global(&self, name: &Text) -> Lane<Self> {
        let id = self.world.borrow_mut().global_region(name);
        self.outer_pointer(id, self.pointer_width())
    }

    fn pointer_to(&self, address: Word) -> Lane<Self> {
        let pointer = self.locate(address);
        if pointer.object.is_local() {
            self.depend_on(address.freedom());
        }
        pointer
    }

    fn mark(&self, object: Provenance, parameter: usize) -> Provenance {
        if self.interpreter.program.parameters[parameter].promises.no_alias && !object.is_local() {
            self.world.borrow_mut().regions[object.id as usize].is_private = true;
        }
        Provenance { mark: u16::try_from(parameter + 1).unwrap_or(Provenance::ANY_MARK), ..object }
    }

    fn is_marked(&self, object: Provenance, parameter: usize) -> Truth {
        self.truth(usize::from(object.mark) == parameter + 1)
    }

    fn allocate(&self, storage: Storage, size: Word, align: u64) -> Lane<Self> {
        self.depend_on(size.freedom());
        let width = self.pointer_width();
        let start = world::locals_start(width);
        let mut store = self.store.borrow_mut();
        let align = align.clamp(1, 1 << 32).next_power_of_two();
        // Outside the plain world an object is no more aligned than it must be, so that a wrong `align` shows.
        let after = store.locals.last().map_or(start, |last| last.address + last.size) + 16;
        let address = if self.is_plain() {
            after.next_multiple_of(align.max(16))
        } else {
            after.next_multiple_of(2 * align) + align
        };
        if u128::from(address) + size.value >= u128::from(start + start / 2)
            || size.value >= 1 << 32
        {
            self.stop(End::Unmodelled("an allocation this large is not modelled".into()));
            return self.plain_lane(self.number(width, 0));
        }
        let id = LOCAL | store.locals.len() as u32;
        let object = Object::new(self.name_here(), address, size.value as u64, Rest::Undef);
        let (stack, free_address) = (storage == Storage::Stack, (start / 2 - 1) & !(align - 1));
        store.locals.push(Object { stack, free_address, ..object });
        store.stack.extend(stack.then_some(id));
        Lane { bits: self.number(width, 0), poison: self.no(), object: Provenance { id, mark: 0 } }
    }

    fn allocation_fails(&self, when: Truth) {
        self.depend_on(when.free);
        if when.value {
            self.raise_doubt(Cause::new(
                "allocsize",
                "the allocation fails, unless LLVM removes it",
            ));
        }
    }

    fn set_alive(&self, when: Truth, object: Provenance, alive: bool) {
        if self.decide(when) == Some(true) {
            self.store.borrow_mut().set_alive(object.id, alive);
        }
    }

    fn read(&self, at: Lane<Self>, cell: Cell) -> Lane<Self> {
        let mut bytes: SmallVec<[Byte; 16]> =
            self.bytes_at(at, self.size_of(cell).into()).collect();
        if bytes.iter().any(|byte| matches!(byte, Byte::Unread { .. })) {
            self.settle(&mut bytes, cell);
        }
        if self.interpreter.program.big_endian {
            bytes.reverse();
        }
        match (cell, bytes[0]) {
            (Cell::Pointer, Byte::Pointer { id, mark, offset, .. })
                if (0..)
                    .zip(&bytes)
                    .all(|(index, byte)| *byte == Byte::Pointer { id, mark, index, offset }) =>
            {
                Lane {
                    bits: self.number(self.pointer_width(), offset.into()),
                    poison: self.no(),
                    object: Provenance { id, mark },
                }
            }
            (Cell::Pointer, _) => {
                let number = self.join(&bytes);
                Lane { poison: number.poison, ..self.locate(number.bits) }
            }
            (Cell::Bytes(_), _) => self.join(&bytes),
        }
    }

    fn write(&self, when: Truth, at: Lane<Self>, cell: Cell, value: Lane<Self>) {
        if self.decide(when) != Some(true) {
            return;
        }
        let size = self.size_of(cell);
        let mut bytes: SmallVec<[Byte; 16]> =
            (0..size).map(|index| self.byte_of(value, index)).collect();
        if self.interpreter.program.big_endian {
            bytes.reverse();
        }
        self.overwrite(at, size.into(), |room| room.copy_from_slice(&bytes));
    }

    fn copy(&self, to: Lane<Self>, from: Lane<Self>, size: Word) {
        if let Some(size) = self.bulk(size) {
            let bytes: Vec<Byte> = self.bytes_at(from, size).collect();
            self.overwrite(to, size, |room| room.copy_from_slice(&bytes));
        }
    }

    fn fill(&self, to: Lane<Self>, byte: Lane<Self>, size: Word) {
        if let Some(size) = self.bulk(size) {
            let byte = self.byte_of(byte, 0);
            self.overwrite(to, size, |room| room.fill(byte));
        }
    }

    fn accessed(&self, at: Lane<Self>, size: Word, writes: bool, access: &Access) {
        if !self.has_stopped() {
            self.check_aliasing(at, size.value as u64, writes, access);
        }
    }

    fn variadic_area(&self) -> Option<Lane<Self>> {
        if self.is_in_callee.get() {
            return self.variadic_area.get();
        }
        let id = self.world.borrow_mut().region("varargs");
        Some(self.outer_pointer(id, self.pointer_width()))
    }
}

impl Computer<'_> {
    fn size_of(&self, cell: Cell) -> u32 {
        match cell {
            Cell::Bytes(size) => size,
            Cell::Pointer => self.pointer_width() / 8,
        }
    }

    /// The size of a copy or fill that is to happen.
    fn bulk(&self, size: Word) -> Option<u64> {
        self.depend_on(size.freedom());
        if !self.has_stopped() {
            self.unmodelled(self.truth(size.value > 1 << 23), TOO_MUCH);
            self.spend(size.value as u64 / 64);
        }
        (size.value > 0 && !self.has_stopped()).then_some(size.value as u64)
    }

    pub fn bytes_at(&self, at: Lane<Self>, size: u64) -> impl Iterator<Item = Byte> {
        self.depend_on(at.bits.freedom());
        self.prepare(at.object.id);
        let store = self.store.borrow();
        let (id, start) = (at.object.id, at.bits.value as u64);
        (0..size).map(move |index| {
            store
                .get(id)
                .map_or(Byte::UNDEF, |object| object.contents.byte(start.wrapping_add(index)))
        })
    }

    pub fn overwrite(&self, at: Lane<Self>, size: u64, write: impl FnOnce(&mut [Byte])) {
        self.depend_on(at.bits.freedom());
        self.prepare(at.object.id);
        match self.store.borrow_mut().open(at.object.id, at.bits.value as u64, size) {
            Some(room) => write(room),
            None => self.stop(End::Unmodelled(TOO_MUCH.into())),
        }
    }

    /// `index` counts from the lowest byte.
    fn byte_of(&self, value: Lane<Self>, index: u32) -> Byte {
        let Provenance { id, mark } = value.object;
        if value.poison.value && value.poison.free.is_none() {
            return Byte::Poison(value.poison.origin);
        }
        // What may or may not be poison is kept as `undef`, which allows as much.
        if value.poison.free.is_some() && id <= Provenance::WILD.id {
            return Byte::Data {
                value: self.extract(value.bits, 8 * index, 8).value as u8,
                free: u8::MAX,
                why: Some(Freedom::Undef),
            };
        }
        if id > Provenance::WILD.id {
            self.depend_on(value.bits.freedom().max(value.poison.free));
            return Byte::Pointer { id, mark, index: index as u8, offset: value.bits.value as u64 };
        }
        let part = self.extract(value.bits, 8 * index, 8);
        Byte::Data { value: part.value as u8, free: part.free as u8, why: value.bits.freedom() }
    }

    /// The number that these bytes make, from the lowest.
    fn join(&self, bytes: &[Byte]) -> Lane<Self> {
        let mut poison = self.no();
        let parts = bytes.iter().map(|&byte| match byte {
            Byte::UNDEF if !self.is_plain() => self.any(Freedom::Undef, self.number(8, 0)),
            Byte::Data { value, free, why } => {
                Word::new(8, value.into(), free.into(), why.unwrap_or_default())
            }
            Byte::Pointer { id, mark, index, offset } => {
                let base = self.extent(Provenance { id, mark }).address;
                self.extract(
                    self.plus(base, self.like(base, offset.into())),
                    8 * u32::from(index),
                    8,
                )
            }
            Byte::Poison(origin) => {
                poison = self.or(poison, Truth { value: true, free: None, origin });
                self.number(8, 0)
            }
            Byte::Unread { .. } => unreachable!("the bytes have been settled"),
        });
        let bits =
            parts.reduce(|low, high| self.concat(high, low)).expect("a cell has at least one byte");
        self.lane_of(bits, poison)
    }
}

const TOO_MUCH: &str = "a run that writes more than 8 MiB of memory is not modelled";
