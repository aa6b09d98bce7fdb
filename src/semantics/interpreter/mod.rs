//! Runs a function on numbers, in a world that is made up as far as it is not given.

mod aliasing;
mod arithmetic;
mod computer;
mod datum;
mod events;
mod exceptions;
mod execute;
mod frames;
mod invent;
mod known;
mod machine;
mod outside;
mod results;
mod run;
mod snapshot;
mod soft_float;
mod store;
mod word;
mod world;

use std::cell::RefCell;
use std::sync::Arc;

pub use datum::{Datum, Scalar};
pub use known::Known;
pub use run::{End, Event, Executed, Fault, Run};
use rustc_hash::FxHashMap;
pub use snapshot::Snapshot;
pub use world::{Conduct, World};

use super::{Program, Step, Variable};
use crate::ir::{Function, Module, Position, Text};

/// Keeps what it has compiled, for many runs.
pub struct Interpreter<'m> {
    module: &'m Module<'m>,
    program: Arc<Program>,
    find_body: Box<FindBody<'m>>,
    callees: RefCell<FxHashMap<Text, Option<Arc<Program>>>>,
    variables: RefCell<FxHashMap<Text, Option<Arc<Variable>>>>,
    /// Indirect calls, by their function, their place and what they called.
    redirected: RefCell<FxHashMap<(Text, Position, Text), Arc<Step>>>,
}

type FindBody<'m> = dyn Fn(&str) -> Option<Arc<Function>> + 'm;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// How many instructions may run.
    pub fuel: u64,
    pub calls: Calls,
    /// Keep each value, and the path.
    pub log: bool,
    /// All globals hold their initializers, and not only the constant and internal ones.
    pub at_start: bool,
}

/// What becomes of a call of a function that has a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calls {
    Events,
    Run,
}

impl Default for Options {
    fn default() -> Options {
        Options { fuel: 10_000, calls: Calls::Events, log: false, at_start: false }
    }
}

impl<'m> Interpreter<'m> {
    pub fn new(module: &'m Module<'m>, function: &Function) -> Interpreter<'m> {
        let find_body =
            |name: &str| module.functions.iter().find(|each| each.name() == name).cloned();
        Interpreter {
            module,
            program: Program::compile(module, function).into(),
            find_body: Box::new(find_body),
            callees: RefCell::default(),
            variables: RefCell::default(),
            redirected: RefCell::default(),
        }
    }

    /// A call of a function for which this gives nothing is an event.
    pub fn find_bodies_with(&mut self, find: impl Fn(&str) -> Option<Arc<Function>> + 'm) {
        self.find_body = Box::new(find);
        self.callees.get_mut().clear();
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The world remembers what it made up, so a later run meets the same.
    pub fn run(&self, world: &mut World, options: &Options) -> Run {
        execute::run(&computer::Computer::new(self, world, *options))
    }

    fn callee(&self, name: &Text) -> Option<Arc<Program>> {
        let compile = || {
            let function =
                (self.find_body)(name).filter(|function| !function.blocks().is_empty())?;
            Some(Program::compile(self.module, &function).into())
        };
        self.callees.borrow_mut().entry(name.clone()).or_insert_with(compile).clone()
    }

    fn variable(&self, name: &Text) -> Option<Arc<Variable>> {
        let read = || Variable::of(self.module, name).map(Arc::new);
        self.variables.borrow_mut().entry(name.clone()).or_insert_with(read).clone()
    }

    fn redirect(&self, program: &Program, step: &Step, callee: &Text) -> Arc<Step> {
        let key = (program.name.clone(), step.position, callee.clone());
        let compile = || program.redirect(self.module, step, callee).into();
        self.redirected.borrow_mut().entry(key).or_insert_with(compile).clone()
    }
}
