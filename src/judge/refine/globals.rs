//! Globals as objects, and the contents of those that are constant.

use super::memory::{Change, Version};
use super::objects::{Home, Known};
use super::run::Run;
use super::stage::{Name, Scalar};
use crate::ir::Text;
use crate::judge::smt::Term;
use crate::semantics::{self, Domain, Variable};

/// The contents of a constant with more pieces than this are taken as unknown.
const MOST_PIECES: usize = 1024;

impl Run<'_> {
    pub fn new_global(&self, name: &Text) -> Scalar {
        let stage = self.stage;
        let mut pointer = stage.plain(stage.offset(0));
        let Some(variable) = Variable::of(self.module, name) else {
            if self.module.global(name).is_some() {
                stage.refuse(format!("the global `@{name}` is not modelled"));
            }
            return self.at_global(name, None, pointer);
        };
        if let Some(target) = &variable.alias {
            return Scalar::of(&semantics::constant(self, self.program, target)[0]);
        }
        pointer = self.at_global(name, Some(&variable), pointer);
        if variable.may_be_null {
            let is_absent = stage.free(Name::AllocationFails, 0, &[pointer.object.id]);
            pointer.object.id = self.choose(is_absent, stage.no_object().id, pointer.object.id);
        }
        pointer
    }

    fn at_global(&self, name: &Text, variable: Option<&Variable>, mut pointer: Scalar) -> Scalar {
        let stage = self.stage;
        let is_it = |known: &Known| known.home == Home::Global && known.name == *name;
        let found = stage.objects.borrow().iter().position(is_it);
        let index = found.unwrap_or_else(|| {
            let size = variable.and_then(|each| each.size).map(|size| stage.offset(size));
            let index =
                stage.add_object(name, Home::Global, size, variable.map_or(1, |each| each.align));
            stage.objects.borrow_mut()[index].constant =
                variable.is_some_and(|each| each.constant && !each.function);
            index
        });
        pointer.object.id = stage.objects.borrow()[index].id;
        pointer
    }

    /// The history that decides the contents of `id`. A constant has its own.
    pub fn version_for(&self, id: Term) -> Version {
        let (stage, now) = (self.stage, self.state.borrow().memory);
        let Some(known) = stage.known(id).filter(|known| known.constant) else { return now };
        if let Some(contents) = known.contents {
            return contents;
        }
        let pieces = Variable::of(self.module, &known.name).and_then(|each| each.initializer);
        let contents = match pieces.filter(|pieces| pieces.len() <= MOST_PIECES) {
            Some(pieces) => {
                self.state.borrow_mut().memory = stage.version(Change::Zeros);
                let mut start = stage.plain(stage.offset(0));
                start.object.id = id;
                semantics::initialize(self, self.program, start.lane(), &pieces);
                std::mem::replace(&mut self.state.borrow_mut().memory, now)
            }
            None => stage.version(Change::Start),
        };
        if let Some(index) = stage.index_of(id) {
            stage.objects.borrow_mut()[index].contents = Some(contents);
        }
        contents
    }
}
