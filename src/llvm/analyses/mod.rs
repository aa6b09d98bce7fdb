//! Asks LLVM's analyses about one function. Queries fill caches, so the module must be a copy.

mod alias;
mod clobbers;
mod evolution;
mod values;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::api::{Opaque, address_of, function};
use super::{Class, Flow, Module, TargetMachine, Value, jump, log};
use crate::protocol::facts::{FunctionFacts, Place, PlaceFacts};

/// `AnalysisManager<Function>::getResultImpl`: the manager, an analysis's key and the function.
type GetResult = unsafe extern "C" fn(Opaque, usize, Value) -> Opaque;
const GET_RESULT: &str =
    "_ZN4llvm15AnalysisManagerINS_8FunctionEJEE13getResultImplEPNS_11AnalysisKeyERS1_";

/// Room for an object that LLVM returns. What it owns is never freed.
type Room = [usize; 16];

static ORIGINAL: OnceLock<GetResult> = OnceLock::new();

thread_local! {
    /// The function and its marked access, until a pass manager comes to it.
    static QUESTION: RefCell<Option<(Value, Option<Place>)>> = const { RefCell::new(None) };
    static ANSWER: RefCell<Option<FunctionFacts>> = const { RefCell::new(None) };
}

/// The facts of the module's first definition. A process may ask only once.
pub fn facts(
    module: Module,
    machine: Option<TargetMachine>,
    marked: Option<Place>,
) -> Result<FunctionFacts> {
    let function = *module.definitions().first().context("the function has no body")?;
    let entry = address_of(GET_RESULT).context("this library hides its analyses")?;
    // SAFETY: `entry` is the function whose type `GetResult` is, and no pass is running.
    let original = unsafe {
        std::mem::transmute::<usize, GetResult>(jump::redirect(entry, asked as GetResult as usize)?)
    };
    ORIGINAL.get_or_init(|| original);
    QUESTION.set(Some((function, marked)));
    module.run_passes("function(require<scalar-evolution>)", machine, false)?;
    let mut facts = ANSWER.take().context("this library hides its analyses")?;
    for (place, clobber) in clobbers::of(module, machine, &places(function))? {
        facts.places[place].clobber = Some(clobber);
    }
    Ok(facts)
}

/// The C API shows no analysis manager, so the first call of it is borrowed.
unsafe extern "C" fn asked(manager: Opaque, key: usize, function: Value) -> Opaque {
    let question = QUESTION.with_borrow_mut(|it| it.take_if(|(wanted, _)| *wanted == function));
    if let Some((_, marked)) = question {
        ANSWER.set(Some(Analyses::new(manager, function).answer(marked)));
    }
    // SAFETY: these are LLVM's own arguments.
    unsafe { ORIGINAL.wait()(manager, key, function) }
}

fn places(function: Value) -> Vec<Value> {
    let code = function.blocks().flat_map(|block| [block].into_iter().chain(block.instructions()));
    function.arguments().chain(code).collect()
}

/// The live analyses of one function.
struct Analyses {
    manager: Opaque,
    function: Value,
    all: Vec<Value>,
    place_of: FxHashMap<Value, Place>,
    missing: RefCell<BTreeSet<&'static str>>,
}

impl Analyses {
    fn new(manager: Opaque, function: Value) -> Analyses {
        let all = places(function);
        let place_of = all.iter().copied().zip(0..).collect();
        Analyses { manager, function, all, place_of, missing: RefCell::default() }
    }

    fn answer(self, marked: Option<Place>) -> FunctionFacts {
        let (values, evolution) = (values::Tracker::new(&self), evolution::Scev::new(&self));
        let marked = marked.and_then(|place| self.all.get(place).copied());
        let aliases = marked.and_then(|_| alias::Aliases::new(&self));
        let first = self.function.blocks().flat_map(Value::instructions).next();
        let of_place = |&value: &Value| {
            let (context, block) = match value.class() {
                Class::Instruction => (Some(value), value.parent()),
                Class::Block => (None, Some(value)),
                _ => (first, None),
            };
            PlaceFacts {
                value: context.and_then(|context| values.at(value, context)),
                operands: (self.operands(value).into_iter())
                    .filter_map(|place| Some((place, values.at(self.all[place], value)?)))
                    .collect(),
                evolution: context.and(evolution.as_ref()).and_then(|it| it.of(value)),
                in_loop: evolution.as_ref().zip(block).and_then(|(it, block)| it.header(block)),
                clobber: None,
                alias: aliases.as_ref().zip(marked).and_then(|(it, other)| it.of(value, other)),
            }
        };
        let places = self.all.iter().map(of_place).collect();
        let loops = evolution.map(|it| it.loops()).unwrap_or_default();
        let missing = self.missing.take().into_iter().map(str::to_owned).collect();
        FunctionFacts { places, loops, missing }
    }

    /// A phi uses its operands elsewhere, so it has none here.
    fn operands(&self, user: Value) -> Vec<Place> {
        let mut found = Vec::new();
        if user.class() == Class::Instruction && user.flow() != Flow::Phi {
            for &place in user.operands().filter_map(|operand| self.place_of.get(&operand?)) {
                found.extend((!found.contains(&place)).then_some(place));
            }
        }
        found
    }

    /// The result of the analysis whose key has this symbol.
    fn result(&self, name: &'static str, key: &str) -> Option<Opaque> {
        // SAFETY: a key is only an address. A result follows the vtable of what holds it.
        unsafe {
            let key = self.find(name, &[key])?;
            Some(ORIGINAL.wait()(self.manager, key, self.function).byte_add(8))
        }
    }

    /// The first of `symbols` that the library has. If it has none, `name` is said to be missing.
    ///
    /// # Safety
    /// `T` must be a pointer of the type of each of `symbols`.
    unsafe fn find<T: Copy>(&self, name: &'static str, symbols: &[&str]) -> Option<T> {
        // SAFETY: as the caller promises.
        let found = unsafe { function(symbols) }.ok();
        self.missing.borrow_mut().extend(found.is_none().then_some(name));
        found
    }

    fn printer(&self, name: &'static str, symbol: &str) -> Option<Printer> {
        // SAFETY: each symbol that is given is that of a `print(raw_ostream &) const`.
        unsafe { self.find(name, &[symbol]).map(Printer) }
    }

    fn range_printer(&self) -> Option<Printer> {
        self.printer("ConstantRange", "_ZNK4llvm13ConstantRange5printERNS_11raw_ostreamE")
    }
}

#[derive(Clone, Copy)]
struct Printer(unsafe extern "C" fn(*const Room, Opaque));

impl Printer {
    /// # Safety
    /// `object` must be of the printer's class.
    unsafe fn print(self, object: *const Room) -> String {
        // SAFETY: as the caller promises.
        log::capture(|stream| unsafe { self.0(object, stream) })
    }

    /// # Safety
    /// `make` must leave an object of the printer's class in the room that it is given.
    unsafe fn print_new(self, make: impl FnOnce(*mut Room)) -> String {
        let mut room = Room::default();
        make(&mut room);
        // SAFETY: as the caller promises.
        unsafe { self.print(&room) }
    }
}
