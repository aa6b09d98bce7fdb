//! The effects of instructions on the symbolic memory.

use super::Unknown;
use super::memory::{Change, Place, Stored};
use super::objects::{ADDRESS, CONSTANT, HEAP, Home, ID_BITS, LOCAL, Object, SIZE, STACK};
use super::run::{Run, Touch};
use super::stage::{Name, Precision, Scalar};
use crate::ir::Text;
use crate::judge::smt::{FALSE, Op, TRUE, Term, Traits};
use crate::semantics::{Access, Cause, Cell, Compare, Domain, Extent, Lane, Machine, Storage};

impl Machine for Run<'_> {
    fn undefined(&self, when: Term, _: Cause) {
        self.fail(when);
    }

    fn unmodelled(&self, when: Term, why: &'static str) {
        if when != FALSE {
            self.gap(when, Unknown::NotModelled(why.into()));
        }
    }

    fn well_defined(&self, bits: Term) {
        let terms = &self.stage.terms;
        if terms.has(bits, Traits::UNDEF) {
            if self.is_source {
                self.fail(self.stage.is_undef(bits));
            }
            let (now, needs) = (self.now(TRUE), &mut self.record.borrow_mut().well_defined);
            needs.entry(bits).and_modify(|when| *when = terms.or(*when, now)).or_insert(now);
        }
    }

    fn scan_limit(&self) -> u64 {
        match self.stage.precision {
            Precision::Rough => 0,
            _ if self.stage.is_region => 16,
            _ => 64,
        }
    }

    fn extent(&self, object: Object) -> Extent<Self> {
        let properties = self.stage.properties(object.id);
        Extent {
            address: properties[ADDRESS],
            size: properties[SIZE],
            alive: self.stage.is_alive(self.state.borrow().lifetimes, object.id),
            constant: properties[CONSTANT],
            stack: properties[STACK],
            heap: properties[HEAP],
            local: properties[LOCAL],
            unknown: FALSE,
        }
    }

    fn global(&self, name: &Text) -> Lane<Self> {
        if let Some(pointer) = self.record.borrow().globals.get(name) {
            return pointer.lane();
        }
        let pointer =
            self.stage.deeper(self.stage.plain(self.stage.offset(0)), || self.new_global(name));
        self.record.borrow_mut().globals.insert(name.clone(), pointer);
        pointer.lane()
    }

    /// The object is an unknown function of the address, so that the right one is among those tried.
    fn pointer_to(&self, address: Term) -> Lane<Self> {
        let stage = self.stage;
        let is_null = stage.terms.equal(address, stage.offset(0));
        let free = |name| {
            self.choose(is_null, stage.no_object().id, stage.free(name, ID_BITS, &[address]))
        };
        let object = Object { id: free(Name::ObjectAt), mark: free(Name::MarkAt) };
        let bits = stage.terms.subtract(address, stage.properties(object.id)[ADDRESS]);
        Lane { bits, poison: FALSE, object }
    }

    fn mark(&self, object: Object, parameter: usize) -> Object {
        Object { mark: self.mark_of(parameter), ..object }
    }

    fn is_marked(&self, object: Object, parameter: usize) -> Term {
        self.stage.terms.equal(object.mark, self.mark_of(parameter))
    }

    fn allocate(&self, storage: Storage, size: Term, align: u64) -> Lane<Self> {
        let (stage, name) = (self.stage, self.occasion.borrow().name.clone());
        let home = match storage {
            Storage::Heap => Home::Heap,
            Storage::Stack if stage.is_region => Home::RegionStack,
            Storage::Stack => Home::Stack,
        };
        let twin = self.twin_in_target(&name, home, size, align);
        let index = twin.unwrap_or_else(|| stage.add_object(&name, home, Some(size), align));
        let id = stage.objects.borrow()[index].id;
        let fails = match home {
            Home::Heap => {
                // A source that alone allocates may choose to succeed.
                let may_fail = self.truth(!self.is_source || twin.is_some());
                let by_chance = self.and(may_fail, stage.free(Name::AllocationFails, 0, &[id]));
                self.or(by_chance, self.compare(Compare::Slt, size, stage.offset(0)))
            }
            _ => FALSE,
        };
        let known = &mut stage.objects.borrow_mut()[index];
        known.in_source = self.is_source;
        if twin.is_none() && self.known_number(size).is_none_or(|size| size >> 32 != 0) {
            known.exists = self.now(self.not(fails));
        }
        let none = stage.no_object();
        let object = Object { id: self.choose(fails, none.id, id), ..none };
        Lane { bits: stage.offset(0), poison: FALSE, object }
    }

    fn set_alive(&self, when: Term, object: Object, alive: bool) {
        let (stage, id) = (self.stage, object.id);
        if stage.properties(id)[HEAP] != FALSE {
            stage.frees.set(true);
        }
        // A region's alloca was made earlier, and may have come alive since.
        if stage.known(id).is_some_and(|known| {
            known.home == Home::RegionStack && known.name == self.occasion.borrow().name
        }) {
            return;
        }
        for index in self.private_objects(id).into_iter().filter_map(|id| stage.index_of(id)) {
            stage.objects.borrow_mut()[index].comes_and_goes = true;
        }
        let state = &mut *self.state.borrow_mut();
        let change = |before| stage.version(Change::Lifetime { before, when, id, alive });
        state.lifetimes = change(state.lifetimes);
        if alive {
            state.memory = change(state.memory);
        }
    }

    fn read(&self, at: Lane<Self>, cell: Cell) -> Lane<Self> {
        let place = Scalar::of(&at).place();
        self.record.borrow_mut().loads.push((place, cell));
        self.load(place, cell).lane()
    }

    fn write(&self, when: Term, at: Lane<Self>, cell: Cell, value: Lane<Self>) {
        let mut value = Scalar::of(&value);
        match cell {
            Cell::Pointer => self.let_escape(value.object.id),
            Cell::Bytes(_) => value.object = self.stage.no_object(),
        }
        self.store(
            when,
            &at,
            self.stage.offset(self.stage.size_of(cell)),
            Stored::Value(value, cell),
        );
    }

    fn copy(&self, to: Lane<Self>, from: Lane<Self>, size: Term) {
        let from = Scalar::of(&from).place();
        if let Some(size @ 1..=16) = self.known_number(size) {
            self.record.borrow_mut().loads.push((from, Cell::Bytes(size as _)));
        }
        self.store(TRUE, &to, size, Stored::Copy(self.version_for(from.id), from));
    }

    fn fill(&self, to: Lane<Self>, byte: Lane<Self>, size: Term) {
        let byte = Scalar { object: self.stage.no_object(), ..Scalar::of(&byte) };
        self.store(TRUE, &to, size, Stored::Repeated(byte));
    }

    fn accessed(&self, at: Lane<Self>, size: Term, writes: bool, _: &Access) {
        if self.program.parameters.iter().any(|parameter| parameter.promises.no_alias) {
            self.keep_no_alias(Scalar::of(&at), size, writes);
        }
    }
}

impl Run<'_> {
    fn mark_of(&self, parameter: usize) -> Term {
        let name = self.inputs[parameter].name.clone();
        self.number(ID_BITS, u128::from(self.stage.marks.number(name)) + 1)
    }

    /// The source may put an object where the target has put one as large and as well aligned.
    fn twin_in_target(&self, name: &Text, home: Home, size: Term, align: u64) -> Option<usize> {
        let objects = self.stage.objects.borrow();
        let free = objects
            .iter()
            .enumerate()
            .filter(|(_, known)| self.is_source && !known.in_source && known.home == home);
        let mut fitting =
            free.clone().filter(|(_, known)| known.size == size && known.align >= align);
        let namesake = fitting.clone().find(|(_, known)| known.name == *name);
        if home == Home::RegionStack {
            if namesake.is_none() && free.clone().any(|(_, known)| known.name == *name) {
                self.stage.refuse("an alloca that changes in a part of a function");
            }
            return namesake.map(|(index, _)| index);
        }
        let steps = || self.program.blocks.iter().flat_map(|block| &block.steps);
        let is_taken = |name: &Text| {
            let mut allocas = steps().filter(|step| step.instruction.alloca().is_some());
            allocas.any(|step| step.instruction.name.as_ref() == Some(name))
        };
        namesake
            .or_else(|| fitting.find(|(_, known)| !is_taken(&known.name)))
            .map(|(index, _)| index)
    }

    pub fn let_escape(&self, id: Term) {
        let mut reached = self.private_objects(id);
        let escaped = &mut self.state.borrow_mut().escaped;
        escaped.append(&mut reached);
        escaped.sort_unstable();
        escaped.dedup();
    }

    /// Those that `id` may be.
    pub fn private_objects(&self, id: Term) -> Vec<Term> {
        let stage = self.stage;
        if stage.is_private(id) == FALSE {
            return Vec::new();
        }
        let objects = stage.objects.borrow();
        let private = objects.iter().filter(|known| matches!(known.home, Home::Stack | Home::Heap));
        private
            .map(|known| known.id)
            .filter(|&other| stage.terms.equal(id, other) != FALSE)
            .collect()
    }

    fn load(&self, at: Place, cell: Cell) -> Scalar {
        let (stage, node) = (self.stage, self.stage.terms.node(at.id));
        let is_constant = |&id: &Term| stage.known(id).is_some_and(|known| known.constant);
        if node.op == Op::Choose && node.operands[1..].iter().any(is_constant) {
            let instead = stage.plain(self.number(8 * stage.size_of(cell) as u32, 0));
            let arm = |index: usize| {
                stage.deeper(instead, || self.load(Place { id: node.operands[index], ..at }, cell))
            };
            return stage.choose(node.operands[0], arm(1), arm(2));
        }
        let version = self.version_for(at.id);
        let is_simple = is_constant(&at.id) && self.known_number(at.offset).is_some();
        let state = self.state.borrow();
        stage.read(
            version,
            at,
            cell,
            (stage.may_be_rough(at.id) && !is_simple).then_some(&state.escaped),
        )
    }

    fn store(&self, when: Term, at: &Lane<Self>, size: Term, stored: Stored) {
        if when != FALSE {
            let (at, memory) = (Scalar::of(at).place(), &mut self.state.borrow_mut().memory);
            *memory = self.stage.version(Change::Store { before: *memory, when, at, size, stored });
        }
    }

    /// Bytes that are written are not used both through a `noalias` parameter and otherwise.
    fn keep_no_alias(&self, pointer: Scalar, size: Term, writes: bool) {
        let (terms, at) = (&self.stage.terms, pointer.place());
        let is_its = |&index: &usize| pointer.object.mark == self.mark_of(index);
        let parameter = (0..self.inputs.len()).find(is_its);
        let is_global = self.stage.known(at.id).is_some_and(|known| known.home == Home::Global);
        if parameter.is_none() && !is_global {
            return;
        }
        let promises = |index: Option<usize>| {
            index.is_some_and(|index| self.program.parameters[index].promises.no_alias)
        };
        let clashes: Vec<_> = (self.record.borrow().accesses.iter())
            .filter(|other| other.parameter != parameter && (writes || other.writes))
            .filter(|other| promises(parameter) || promises(other.parameter))
            .map(|other| {
                let starts_in = |a: Place, b: Place, size| {
                    terms.below(terms.subtract(a.offset, b.offset), size)
                };
                let overlap =
                    terms.or(starts_in(at, other.at, other.size), starts_in(other.at, at, size));
                let has_bytes = |size| terms.below(self.stage.offset(0), size);
                let is_same = terms.equal(at.id, other.at.id);
                terms.all([other.when, is_same, overlap, has_bytes(size), has_bytes(other.size)])
            })
            .collect();
        clashes.into_iter().for_each(|clash| self.fail(clash));
        let when = self.now(TRUE);
        self.record.borrow_mut().accesses.push(Touch { when, at, size, writes, parameter });
    }
}
