//! The state of one run, and where in the IR it is.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use super::store::{Provenance, Store};
use super::word::{Truth, Word, mask};
use super::{Datum, End, Fault, Interpreter, Options, Scalar, World, invent};
use crate::ir::{Text, name};
use crate::semantics::{Cause, Domain, Freedom, Kind, Lane, Logic, Program, Shape, Step, Value};

pub struct Computer<'r> {
    pub interpreter: &'r Interpreter<'r>,
    pub options: Options,
    pub world: RefCell<&'r mut World>,
    pub store: RefCell<Store>,
    pub wide: RefCell<Vec<BigUint>>,
    /// The function that runs, and the place in it.
    pub program: RefCell<Arc<Program>>,
    pub place: Cell<Place>,
    pub is_in_callee: Cell<bool>,
    pub aliases_followed: Cell<u32>,
    pub variadic_area: Cell<Option<Lane<Self>>>,
    /// The C++ exception that was thrown last, and its type.
    pub exception: Cell<Option<(Lane<Self>, Lane<Self>)>>,
    pub steps: Cell<u64>,
    pub doubt: RefCell<Option<Fault>>,
    /// Where poison was made. [`Truth::origin`] counts these from one.
    pub origins: RefCell<Arc<Vec<Arc<Fault>>>>,
    origin_numbers: RefCell<FxHashMap<(Text, Place, Cause), u32>>,
    pub end: RefCell<Option<End>>,
    seed: u64,
    choices: Cell<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Parameter(usize),
    Phi { block: usize, index: usize },
    Step { block: usize, index: usize },
}

impl<'r> Computer<'r> {
    pub fn new(interpreter: &'r Interpreter<'r>, world: &'r mut World, options: Options) -> Self {
        world.big_endian = interpreter.program.big_endian;
        world.pointer_width = interpreter.program.pointer_width.clamp(8, 64);
        Computer {
            interpreter,
            options,
            seed: world.seed(),
            world: world.into(),
            store: RefCell::default(),
            wide: RefCell::default(),
            program: interpreter.program.clone().into(),
            place: Place::Parameter(0).into(),
            is_in_callee: false.into(),
            aliases_followed: 0.into(),
            variadic_area: None.into(),
            exception: None.into(),
            steps: 0.into(),
            doubt: RefCell::default(),
            origins: RefCell::default(),
            origin_numbers: RefCell::default(),
            end: RefCell::default(),
            choices: 0.into(),
        }
    }

    pub fn pointer_width(&self) -> u32 {
        self.interpreter.program.pointer_width
    }

    /// The first end counts. The rest of the instruction is then evaluated to no effect.
    pub fn stop(&self, end: End) {
        self.end.borrow_mut().get_or_insert(end);
    }

    pub fn has_stopped(&self) -> bool {
        self.end.borrow().is_some()
    }

    pub fn spend(&self, steps: u64) {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() > self.options.fuel {
            self.stop(End::OutOfFuel);
        }
    }

    /// A number for a free choice. None in the plain world.
    pub fn choice(&self) -> Option<u128> {
        self.choices.set(self.choices.get() + 1);
        (self.seed != 0).then(|| invent::free_choice(self.seed, self.choices.get()))
    }

    pub fn is_plain(&self) -> bool {
        self.seed == 0
    }

    pub fn with_step<T>(&self, look: impl FnOnce(Option<&Step>) -> T) -> T {
        let program = self.program.borrow();
        look(match self.place.get() {
            Place::Parameter(_) => None,
            Place::Phi { block, index } => Some(&program.blocks[block].phis[index].step),
            Place::Step { block, index } => Some(&program.blocks[block].steps[index]),
        })
    }

    /// The name of the parameter or result at this place.
    pub fn name_here(&self) -> Text {
        let name = match self.place.get() {
            Place::Parameter(index) => {
                self.program.borrow().parameters.get(index).map(|each| each.name.clone())
            }
            _ => self.with_step(|step| step?.instruction.name.clone()),
        };
        name.unwrap_or_default()
    }

    pub fn fault(&self, cause: Cause, poison: Option<Arc<Fault>>) -> Fault {
        let parameter = || format!("%{}", name::spell(&self.name_here())).into();
        self.with_step(|step| Fault {
            function: self.program.borrow().name.clone(),
            position: step.map(|step| step.position),
            key: step.map(|step| step.key),
            text: step.map_or_else(parameter, |step| step.instruction.text.clone()),
            cause,
            poison,
        })
    }

    pub fn origin(&self, cause: Cause) -> u32 {
        let key = (self.program.borrow().name.clone(), self.place.get(), cause);
        *self.origin_numbers.borrow_mut().entry(key).or_insert_with(|| {
            let mut origins = self.origins.borrow_mut();
            Arc::make_mut(&mut origins).push(self.fault(cause, None).into());
            origins.len() as u32
        })
    }

    pub fn origin_of(&self, poison: Truth) -> Option<Arc<Fault>> {
        self.origins.borrow().get((poison.origin as usize).checked_sub(1)?).cloned()
    }

    pub fn raise_doubt(&self, cause: Cause) {
        if !self.has_stopped() {
            self.doubt.borrow_mut().get_or_insert_with(|| self.fault(cause, None));
        }
    }

    /// Notes that the course of the run rests on a free choice, if there is one.
    pub fn depend_on(&self, freedom: Option<Freedom>) {
        let Some(freedom) = freedom else { return };
        self.raise_doubt(match freedom {
            Freedom::Address => {
                Cause::new("address", "what happens depends on where an object lies")
            }
            Freedom::Library => {
                Cause::new("call", "what happens depends on a result that is not specified")
            }
            Freedom::Fusion => Cause::new("fmuladd", "what happens depends on whether it is fused"),
            Freedom::ZeroSign => Cause::new("nsz", "what happens depends on the sign of a zero"),
            Freedom::NanBits => Cause::new("nan", "what happens depends on the bits of a NaN"),
            Freedom::Approximation => {
                Cause::new("fast", "what happens depends on a result that may be approximated")
            }
            Freedom::Freeze => {
                Cause::new("freeze", "what happens depends on the value that it picks")
            }
            Freedom::Padding | Freedom::Undef => {
                Cause::new("undef", "what happens depends on a value that was never set")
            }
        });
    }

    pub fn datum(&self, shape: &Arc<Shape>, value: &[Lane<Self>]) -> Datum {
        let lanes = value.iter().zip(&shape.lanes).map(|(&lane, kind)| {
            let (bits, undef) = (lane.bits, lane.bits.why >= Freedom::Padding);
            match (lane.poison.free, lane.poison.value) {
                (Some(_), _) => Scalar::Unsure,
                (None, true) => Scalar::Poison(self.origin_of(lane.poison)),
                _ if kind.is_pointer() && !undef => self.describe_pointer(lane),
                _ => {
                    // Another version of the function may put the object in other memory altogether.
                    let is_all_free =
                        bits.free != 0 && (bits.width > 128 || bits.why == Freedom::Address);
                    let free = if is_all_free {
                        (BigUint::from(1_u8) << bits.width) - 1_u8
                    } else {
                        bits.free.into()
                    };
                    Scalar::Bits { value: self.big(bits), free, undef }
                }
            }
        });
        Datum::new(shape, lanes.collect())
    }

    fn describe_pointer(&self, lane: Lane<Self>) -> Scalar {
        let (offset, free) = (lane.bits.value as u64, lane.bits.free != 0);
        let store = self.store.borrow();
        let object = store.get(lane.object.id);
        if let Some(local) = object.filter(|_| lane.object.is_local()) {
            let name = format!("%{}", name::spell(&local.name));
            return Scalar::Pointer { object: Some(name.into()), offset, free: true };
        }
        // Pointers are equal if their addresses are, so each address gets one name.
        let world = self.world.borrow();
        let address = object.map_or(0, |object| object.address).wrapping_add(offset)
            & mask(lane.bits.width) as u64;
        match world.region_near(address) {
            Some((id, offset)) => {
                let region = &world.regions[id as usize];
                Scalar::Pointer {
                    object: Some(region.name.clone()),
                    offset,
                    free: free || region.is_mergeable,
                }
            }
            None => Scalar::Pointer { object: None, offset: address, free },
        }
    }

    /// Lanes that the datum lacks are poison.
    pub fn value(&self, kinds: &[Kind], datum: &Datum) -> Value<Self> {
        let lane = |(index, kind): (usize, &Kind)| {
            let width = kind.width();
            let address = |bits: Word| {
                if kind.is_pointer() { self.locate(bits) } else { self.plain_lane(bits) }
            };
            match datum.lanes.get(index) {
                Some(Scalar::Bits { value, undef: true, .. }) => self
                    .plain_lane(self.any(Freedom::Undef, self.word_of(width, value.clone(), None))),
                Some(Scalar::Bits { value, .. }) => address(match u128::try_from(value) {
                    Ok(small) => self.number(width, small),
                    Err(_) => self.word_of(width, value.clone(), None),
                }),
                Some(Scalar::Pointer { object: None, offset, .. }) => {
                    address(self.number(width, (*offset).into()))
                }
                Some(Scalar::Pointer { object: Some(name), offset, .. }) => {
                    let id = self.world.borrow_mut().region(name);
                    self.advanced(self.outer_pointer(id, width), *offset)
                }
                _ => {
                    let poison =
                        self.blame(self.yes(), Cause::new("poison", "it is given as poison"));
                    Lane { bits: self.number(width, 0), poison, object: Provenance::NONE }
                }
            }
        };
        kinds.iter().enumerate().map(lane).collect()
    }
}
