//! Whether an instruction of the old code may write what a load reads.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::super::proof::{Argument, Barrier, Reliance};
use super::super::reading::{Line, Place, When};
use super::Simulation;
use crate::ir::{Metadata, Opcode, Type};
use crate::lens::tbaa::alias::Judge;
use crate::lens::tbaa::node::Tuple;
use crate::lens::tbaa::walk::Walk;
use crate::trace::{Id, Kind, TextId};

const GEP_LIMIT: usize = 64;
/// Offsets this small do not wrap, in any address space with 32 bits or more.
const OFFSET_LIMIT: i64 = 1 << 30;

/// A pointer as a constant number of bytes from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Id,
    pub offset: i64,
}

/// What one step has found out about memory.
#[derive(Default)]
pub struct Places {
    pub scanned: usize,
    pub first_loads: FxHashMap<(Id, TextId), Id>,
    variables: FxHashMap<Id, Option<Arc<[Place]>>>,
    escapes: FxHashMap<Id, bool>,
    tags: FxHashMap<(Id, Id), bool>,
}

impl Address {
    pub fn beyond(self, bytes: i64) -> Option<Address> {
        let offset =
            self.offset.checked_add(bytes).filter(|it| it.unsigned_abs() < OFFSET_LIMIT as u64)?;
        Some(Address { offset, ..self })
    }
}

impl Simulation<'_, '_> {
    pub(super) fn address(&self, pointer: Id, when: When) -> Option<Address> {
        let mut address = Address { base: pointer, offset: 0 };
        for _ in 0..GEP_LIMIT {
            let gep = (self.edit.views[when].opcode(address.base) == Opcode::GetElementPtr)
                .then(|| self.edit.line(address.base, when));
            let Some((base, bytes)) =
                gep.and_then(|gep| gep.operand(0).zip(self.constant_offset(&gep)))
            else {
                return Some(address);
            };
            address = Address { base, ..address.beyond(bytes)? };
        }
        None
    }

    fn constant_offset(&self, gep: &Line) -> Option<i64> {
        let module = self.edit.module();
        let Type::Ptr(space) = *gep.ty() else { return None };
        (module.data_layout().index_width(space) >= 32).then_some(())?;
        let indices =
            gep.inputs().skip(1).map(|(id, _)| self.edit.constant(id)?.parse::<i32>().ok());
        let indices: Vec<i32> = indices.collect::<Option<_>>()?;
        let mut ty =
            Type::Array { len: 0, element: gep.instruction().gep()?.source.clone().into() };
        let mut offset = 0_i64;
        for index in indices {
            let bytes = match module.resolve(&ty) {
                Type::Array { element, .. } => {
                    ty = (*element).clone();
                    let stride = module.layout(&ty).filter(|layout| !layout.scalable)?.alloc_size;
                    i64::try_from(stride).ok()?.checked_mul(index.into())?
                }
                Type::Struct { fields, .. } => {
                    let field = usize::try_from(index).ok()?;
                    let start = *module.field_offsets(&ty)?.get(field)?;
                    ty = fields[field].clone();
                    start.try_into().ok()?
                }
                _ => return None,
            };
            offset = offset.checked_add(bytes)?;
        }
        Some(offset)
    }

    /// If `pointer` is an alloca that is only loaded, stored and marked: where it is written, in order.
    pub(super) fn variable_accesses(&mut self, pointer: Id) -> Option<Arc<[Place]>> {
        let edit = &self.edit;
        let find = || {
            (edit.views[When::Before].opcode(pointer) == Opcode::Alloca).then_some(())?;
            let mut writes = Vec::new();
            for user in edit.users(pointer, When::Before) {
                let (line, place) = edit.definition(user, When::Before)?;
                let is_once = line.operands.iter().filter(|&&id| id == pointer).count() == 1;
                let is_access =
                    line.plain_address() == Some(pointer) || edit.calls(&line, "llvm.lifetime.");
                (is_once && is_access).then_some(())?;
                writes.extend((line.opcode() != Opcode::Load).then_some(place));
            }
            writes.sort_unstable();
            Some(writes.into())
        };
        self.places.variables.entry(pointer).or_insert_with(find).clone()
    }

    pub(super) fn may_write(&mut self, line: &Line, load: &Line, address: Address) -> bool {
        let barriers = self.barriers(line, load, address).or_else(|| self.promise(line, load));
        for &by in barriers.iter().flatten() {
            self.relies_on(Reliance::Apart { write: line.id, load: load.id, by });
        }
        barriers.is_none()
    }

    /// The facts that keep `line` from what `load` reads. None if they do not suffice.
    fn barriers(&mut self, line: &Line, load: &Line, address: Address) -> Option<Vec<Barrier>> {
        if matches!(line.opcode(), Opcode::Br | Opcode::Switch | Opcode::LandingPad) {
            return Some(Vec::new());
        }
        let object = self.edit.object_of(address.base, When::Before)?;
        if self.edit.variable(object).is_some_and(|global| global.kind == "constant") {
            return Some(vec![Barrier::Constant(object)]);
        }
        let unshared = self.parameter_is(object, "noalias").then_some(Barrier::Noalias(object));
        let unwritten = unshared.filter(|_| self.parameter_is(object, "readonly"));
        self.barriers_of_write(line, load, address, object, unshared)
            .or(unwritten.map(|it| vec![it]))
    }

    fn barriers_of_write(
        &mut self,
        line: &Line,
        load: &Line,
        address: Address,
        object: Id,
        unshared: Option<Barrier>,
    ) -> Option<Vec<Barrier>> {
        if let Some(pointer) = self.edit.written_pointer(line) {
            return match () {
                _ if self.misses(line, pointer, load, address) => Some(Vec::new()),
                _ if self.are_apart(pointer, object) => Some(self.noalias_of(pointer, object)),
                _ => self.have_other_types(line, load).then(|| vec![Barrier::Types]),
            };
        }
        line.instruction().call().filter(|call| call.bundles.is_empty())?;
        let limits = self.edit.limits(line);
        let stated = Vec::from_iter((!self.edit.calls(line, "llvm.")).then_some(Barrier::Effects));
        let mut barriers = match self.is_private(object) {
            true if unshared.is_none() || !limits.writes_nothing_else => Vec::from_iter(unshared),
            _ => limits.writes_nothing_else.then(|| stated.clone())?,
        };
        for (index, (pointer, ty, _)) in line.arguments().enumerate() {
            match () {
                _ if ty.address_space().is_none() => {}
                _ if limits.writes_no_argument => barriers.extend(&stated),
                _ if self.are_apart(pointer, object) => {
                    barriers.extend(self.noalias_of(pointer, object))
                }
                _ if !self.edit.argument_has(line, index, "readonly") => return None,
                _ => barriers.extend(stated.first().map(|_| Barrier::Readonly)),
            }
        }
        Some(barriers)
    }

    /// Of two objects that are apart. An alloca needs no attribute for that.
    fn noalias_of(&self, pointer: Id, object: Id) -> Vec<Barrier> {
        let objects = [object, self.edit.object_of(pointer, When::Before).unwrap_or(object)];
        let has_alloca = objects.iter().any(|&id| self.edit.views[0].opcode(id) == Opcode::Alloca);
        let unshared = objects.into_iter().find(|&id| self.parameter_is(id, "noalias"));
        unshared.filter(|_| !has_alloca).map(Barrier::Noalias).into_iter().collect()
    }

    /// Metadata that explains a rewrite. No verdict rests on it, since its extent is not checked.
    fn promise(&mut self, line: &Line, load: &Line) -> Option<Vec<Barrier>> {
        let barrier = match () {
            _ if !self.oracle.is_lenient => return None,
            _ if load.mark("invariant.load").is_some() => Barrier::Invariant,
            _ if self.excludes(line, load) || self.excludes(load, line) => Barrier::Scopes,
            _ => self.have_other_types(line, load).then_some(Barrier::Types)?,
        };
        Some(vec![barrier])
    }

    /// Whether a store lies beside the loaded bytes, from the same base.
    fn misses(&self, store: &Line, pointer: Id, load: &Line, address: Address) -> bool {
        let apart = || {
            let written =
                self.address(pointer, When::Before).filter(|it| it.base == address.base)?;
            let (_, ty) = store.inputs().next().filter(|_| store.opcode() == Opcode::Store)?;
            let size = |ty: &Type| i32::try_from(self.edit.size_of(ty)?).ok().map(i64::from);
            Some(
                written.offset + size(ty)? <= address.offset
                    || address.offset + size(load.ty())? <= written.offset,
            )
        };
        apart() == Some(true)
    }

    fn have_other_types(&mut self, store: &Line, load: &Line) -> bool {
        let Some(tags) = store.mark("tbaa").zip(load.mark("tbaa")) else { return false };
        let known = self.places.tags.get(&tags).copied();
        let are_apart = known.unwrap_or_else(|| {
            let (first, second) = (self.tag_walk(tags.0), self.tag_walk(tags.1));
            Judge::of_tags(self.edit.module())
                .compare(first.as_ref(), second.as_ref())
                .is_no_alias()
        });
        self.places.tags.insert(tags, are_apart);
        if are_apart {
            self.round.proof.rests_on(Argument::TypeTags, store.id);
        }
        are_apart
    }

    pub(super) fn tag_walk(&self, tag: Id) -> Option<Walk> {
        let (module, number) =
            (self.edit.module(), self.edit.views[When::After].name(tag).parse().ok()?);
        Some(Walk::new(module, Tuple::read(module, &Metadata::Ref(number))?))
    }

    fn parameter_is(&self, id: Id, name: &str) -> bool {
        self.edit.trace.kind(id) == Kind::Argument
            && self.edit.parameter_attributes(id).iter().any(|it| it.name == name)
    }

    /// Whether no pointer from outside the function leads to the object, or may be used on it.
    fn is_local(&self, object: Id) -> bool {
        self.edit.views[When::Before].opcode(object) == Opcode::Alloca
            || self.parameter_is(object, "noalias")
    }

    fn are_apart(&mut self, pointer: Id, object: Id) -> bool {
        let Some(other) = self.edit.object_of(pointer, When::Before).filter(|&it| it != object)
        else {
            return false;
        };
        let is_named = |id: Id| self.is_local(id) || self.edit.variable(id).is_some();
        let is_argument = |id: Id| self.edit.trace.kind(id) == Kind::Argument;
        is_named(object) && is_named(other)
            || self.is_local(object) && is_argument(other)
            || self.is_local(other) && is_argument(object)
            || self.is_private(object)
            || self.is_private(other)
    }

    /// Whether every pointer to a local object is a chain of GEPs from it.
    fn is_private(&mut self, object: Id) -> bool {
        let known = self.places.escapes.get(&object).copied();
        let escapes = known.unwrap_or_else(|| !self.is_local(object) || self.escapes(object));
        self.places.escapes.insert(object, escapes);
        !escapes
    }

    fn escapes(&self, object: Id) -> bool {
        let edit = &self.edit;
        let mut pending = vec![object];
        while let Some(pointer) = pending.pop() {
            for user in edit.users(pointer, When::Before).map(|id| edit.line(id, When::Before)) {
                let mentions = user.operands.iter().filter(|&&id| id == pointer).count();
                let keeps = |index: usize| {
                    ["captures(none)", "nocapture"]
                        .iter()
                        .any(|it| edit.argument_has(&user, index, it))
                };
                let lent = user
                    .arguments()
                    .enumerate()
                    .filter(|&(index, (id, ..))| id == pointer && keeps(index));
                match user.opcode() {
                    Opcode::GetElementPtr
                        if user.id != pointer && user.ty().scalar() == user.ty() =>
                    {
                        pending.push(user.id)
                    }
                    Opcode::Load | Opcode::ICmp => {}
                    Opcode::Store if user.operand(0) != Some(pointer) => {}
                    _ if lent.count() == mentions => {}
                    _ => return true,
                }
            }
        }
        false
    }
}
