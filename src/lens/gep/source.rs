//! Tells what a GEP addresses in the terms of the source, such as `w->hits[i]`.

use super::address::Tracer;
use super::offset::Term;
use super::walk::Walk;
use super::words::spell;
use crate::ir::{Gep, Instruction, Type, Value};
use crate::lens::source_names::{Lvalue, Reach, SourceNames};

/// How many loads are followed back to a variable.
const MOST_LOADS: usize = 3;

#[derive(Clone, Copy)]
pub struct Speller<'a, 'n> {
    pub tracer: Tracer<'a>,
    pub names: &'n SourceNames<'a>,
}

impl<'a> Speller<'a, '_> {
    pub fn target(self, gep: Gep<'a>) -> Option<String> {
        let module = self.tracer.module;
        // A count of bytes does not say how many are meant.
        let walk = (*gep.source != Type::Int(8)).then(|| Walk::new(module, gep));
        let size = walk.and_then(|walk| module.layout(walk.target())).map(|it| it.alloc_size);
        Some(self.addressed(gep, size, MOST_LOADS)?.spell())
    }

    fn addressed(self, gep: Gep<'a>, size: Option<u64>, loads: usize) -> Option<Lvalue<'a>> {
        let address = self.tracer.address(gep)?;
        let index = |Term { factor, scale }: &Term| {
            let value = factor.value.as_ref().filter(|_| !factor.vscale)?;
            Some((self.read(value, loads).map_or_else(|| spell(value), |it| it.spell()), *scale))
        };
        let indices = address.offset.terms.iter().map(index).collect::<Option<_>>()?;
        let reach = Reach { bytes: address.offset.constant, indices, size };
        self.beyond(&address.root.value?, reach, loads)
    }

    fn beyond(self, pointer: &Value, reach: Reach, loads: usize) -> Option<Lvalue<'a>> {
        match self.names.object(pointer) {
            Some(object) => object.inside(reach),
            None => self.read(pointer, loads)?.behind(reach),
        }
    }

    /// The variable that holds `value`, or the object that it was loaded from.
    fn read(self, value: &Value, loads: usize) -> Option<Lvalue<'a>> {
        self.names.holder(value).or_else(|| {
            let (load, loads) =
                (self.tracer.function.defining(value)?.load()?, loads.checked_sub(1)?);
            let size = Some(self.tracer.module.layout(load.ty)?.alloc_size);
            let object = match self.tracer.gep_behind(load.pointer).and_then(Instruction::gep) {
                Some(gep) => self.addressed(gep, size, loads),
                None => self.beyond(load.pointer, Reach { size, ..Reach::default() }, loads),
            };
            // A struct of one field has the size of that field.
            object?.inside(Reach::default())
        })
    }
}
