//! Follows control flow.

use std::sync::Arc;

use smallvec::SmallVec;

use super::computer::{Computer, Place};
use super::events::Events;
use super::{Datum, End, Executed, Fault, Run, Snapshot};
use crate::semantics::program::operation::Operation;
use crate::semantics::{
    Called, Flow, Kind, Lane, Logic, Machine, Operand, Program, Reply, Shape, Step, Value,
};
use crate::semantics::{constant, enter_with, evaluate};

pub struct Frame<'r> {
    pub program: Arc<Program>,
    pub slots: Vec<Value<Computer<'r>>>,
    pub block: usize,
    pub index: usize,
    /// How many allocas the callers have.
    pub stack_height: usize,
    pub variadic_area: Option<Lane<Computer<'r>>>,
    /// The call that is running, and its step if that is not the program's own.
    pub calling: Option<(Called<Computer<'r>>, Option<Arc<Step>>)>,
}

pub struct Execution<'c, 'r> {
    pub m: &'c Computer<'r>,
    pub frame: Frame<'r>,
    pub callers: Vec<Frame<'r>>,
    pub slots_held: usize,
    /// How the last callee ended, until its caller has gone on.
    pub exit: Option<Exit<'r>>,
    pub events: Events,
    pub run: Run,
}

/// The computer has stopped, and knows why.
pub struct Ended;

pub enum Exit<'r> {
    Returns(Value<Computer<'r>>),
    Unwinds,
}

pub fn run(m: &Computer) -> Run {
    let program = m.interpreter.program.clone();
    let parameters = program.parameters.iter().enumerate();
    let arguments: Vec<Datum> =
        parameters.map(|(index, each)| m.world.borrow_mut().argument(index, each)).collect();
    let run = Run {
        arguments,
        end: End::OutOfFuel,
        events: Vec::new(),
        memory: Snapshot::default(),
        first_poison: None,
        doubt: None,
        log: Vec::new(),
        path: Vec::new(),
        blocks: vec![false; program.blocks.len()],
        steps: 0,
    };
    let frame = Frame::new(program, 0);
    let mut execution = Execution {
        m,
        frame,
        callers: Vec::new(),
        slots_held: 0,
        exit: None,
        events: Events::default(),
        run,
    };
    let Err(Ended) = execution.run_to_end();
    let end = m.end.take().expect("the computer has stopped");
    Run {
        end,
        events: execution.events.list,
        doubt: m.doubt.take(),
        steps: m.steps.get(),
        ..execution.run
    }
}

impl Frame<'_> {
    pub fn new(program: Arc<Program>, stack_height: usize) -> Self {
        let slots = std::iter::repeat_with(Value::new).take(program.slots).collect();
        Frame {
            program,
            slots,
            block: 0,
            index: 0,
            stack_height,
            variadic_area: None,
            calling: None,
        }
    }
}

impl<'r> Execution<'_, 'r> {
    fn run_to_end(&mut self) -> Result<std::convert::Infallible, Ended> {
        let m = self.m;
        let mut program = self.frame.program.clone();
        let values = self.run.arguments.iter().enumerate().map(|(index, datum)| {
            m.place.set(Place::Parameter(index));
            m.value(&datum.shape.lanes, datum)
        });
        self.begin(values.collect())?;
        loop {
            if !Arc::ptr_eq(&program, &self.frame.program) {
                program = self.frame.program.clone();
            }
            let (block, index) = (self.frame.block, self.frame.index);
            let step = program.blocks[block]
                .steps
                .get(index)
                .ok_or_else(|| self.end(End::Unmodelled("a block has no terminator".into())))?;
            m.place.set(Place::Step { block, index });
            match (self.exit.take(), self.frame.calling.take()) {
                (Some(exit), Some((called, redirected))) => {
                    let reply = match exit {
                        Exit::Returns(value) => Reply { value, unwinds: m.no(), halts: m.no() },
                        Exit::Unwinds => {
                            Reply { value: m.no_result(step), unwinds: m.yes(), halts: m.no() }
                        }
                    };
                    self.resume(&program, redirected.as_deref().unwrap_or(step), &called, reply)?;
                }
                _ => {
                    m.spend(1);
                    let flow = self.evaluate(&program, step, &step.operands)?;
                    self.follow(&program, step, None, flow)?;
                }
            }
        }
    }

    pub fn check(&self) -> Result<(), Ended> {
        if self.m.has_stopped() { Err(Ended) } else { Ok(()) }
    }

    pub fn end(&self, end: End) -> Ended {
        self.m.stop(end);
        Ended
    }

    /// Tells the computer which call is running.
    pub fn focus(&self) {
        self.m.program.replace(self.frame.program.clone());
        self.m.is_in_callee.set(!self.callers.is_empty());
        self.m.variadic_area.set(self.frame.variadic_area);
    }

    pub fn begin(&mut self, arguments: Vec<Value<Computer<'r>>>) -> Result<(), Ended> {
        let program = self.frame.program.clone();
        self.focus();
        if let Some(why) = &program.unmodelled {
            return Err(self.end(End::Unmodelled(why.clone())));
        }
        for (index, value) in arguments.into_iter().take(program.parameters.len()).enumerate() {
            self.m.place.set(Place::Parameter(index));
            let value = enter_with(self.m, &program, index, value);
            self.note_poison(&value);
            self.frame.slots[index] = value;
        }
        self.check()?;
        self.jump(&program, 0)
    }

    pub fn evaluate(
        &mut self,
        program: &Program,
        step: &Step,
        operands: &[Operand],
    ) -> Result<Flow<Computer<'r>>, Ended> {
        let m = self.m;
        let mut constants: SmallVec<[Value<Computer<'r>>; 2]> = SmallVec::new();
        for operand in operands {
            if let Operand::Constant(index) = *operand {
                constants.push(constant(m, program, &program.constants[index]));
            }
        }
        let mut constants = constants.iter();
        let mut values: SmallVec<[&[Lane<Computer<'r>>]; 4]> = SmallVec::new();
        for operand in operands {
            values.push(match *operand {
                Operand::Slot(slot)
                    if self.frame.slots[slot].is_empty()
                        && !program.empty_slots.contains(&slot) =>
                {
                    return Err(
                        self.end(End::Unmodelled("a value is used before it is defined".into()))
                    );
                }
                Operand::Slot(slot) => &self.frame.slots[slot],
                Operand::Constant(_) => constants.next().map_or(&[], |value| value),
            });
        }
        let flow = evaluate(m, program, step, &values);
        let is_store = matches!(step.operation, Operation::Store);
        if step.access.volatile
            && (is_store || matches!(step.operation, Operation::Load))
            && !m.has_stopped()
        {
            let at = values[usize::from(is_store)];
            // Passes split and retype the volatile accesses of an alloca.
            if !at[0].object.is_local() {
                let mut arguments =
                    vec![m.datum(&Shape::scalar(Kind::Pointer(program.pointer_width)).into(), at)];
                arguments.extend(is_store.then(|| m.datum(&step.input, values[0])));
                let name = if is_store { "volatile store" } else { "volatile load" };
                m.note(&mut self.events, step, name.into(), arguments, Snapshot::default());
            }
        }
        if m.options.log && self.callers.is_empty() {
            let value = match &flow {
                _ if m.has_stopped() => None,
                Flow::Next(_) if is_store => Some(m.datum(&step.input, values[0])),
                Flow::Return(value) if !value.is_empty() => Some(m.datum(&program.result, value)),
                Flow::Next(value) | Flow::Jump(value, _) if !value.is_empty() => {
                    Some(m.datum(&step.shape, value))
                }
                _ => None,
            };
            self.run.log.push(Executed { position: step.position, key: step.key, value });
        }
        if m.has_stopped() && self.run.first_poison.is_none() {
            let fault = m.end.borrow().as_ref().and_then(|end| {
                if let End::Undefined(fault) = end { fault.poison.clone() } else { None }
            });
            self.run.first_poison = fault
                .filter(|fault| fault.cause.culprit != "poison")
                .map(|fault| Fault::clone(&fault));
        }
        self.check().map(|()| flow)
    }

    fn note_poison(&mut self, value: &[Lane<Computer<'r>>]) {
        for lane in value.iter().filter(|lane| lane.poison.value && lane.poison.free.is_none()) {
            // Poison that is written or given is no news.
            let made =
                || self.m.origin_of(lane.poison).filter(|fault| fault.cause.culprit != "poison");
            self.run.first_poison =
                self.run.first_poison.take().or_else(|| made().map(|fault| Fault::clone(&fault)));
        }
    }

    pub fn follow(
        &mut self,
        program: &Program,
        step: &Step,
        redirected: Option<Arc<Step>>,
        flow: Flow<Computer<'r>>,
    ) -> Result<(), Ended> {
        let m = self.m;
        match flow {
            Flow::Next(value) => {
                self.note_poison(&value);
                self.frame.slots[step.slot] = value;
                self.frame.index += 1;
                Ok(())
            }
            Flow::Jump(value, edges) => {
                self.note_poison(&value);
                self.frame.slots[step.slot] = value;
                let taken = edges.iter().find(|(condition, _)| m.decide(*condition) == Some(true));
                self.jump(program, taken.expect("one edge is always taken").1)
            }
            Flow::Call(called) => self.call(program, step, redirected, called),
            Flow::Return(value) => {
                self.note_poison(&value);
                self.leave(Exit::Returns(value))
            }
            Flow::Unwind => self.leave(Exit::Unwinds),
            Flow::Halt => {
                m.note(
                    &mut self.events,
                    step,
                    "@llvm.trap".into(),
                    Vec::new(),
                    Snapshot::default(),
                );
                Err(self.end(End::Halted))
            }
            Flow::Unreachable => unreachable!("the computer has stopped"),
            Flow::Unmodelled(why) => Err(self.end(End::Unmodelled(why))),
        }
    }

    fn jump(&mut self, program: &Program, block: usize) -> Result<(), Ended> {
        if self.callers.is_empty() {
            self.run.blocks[block] = true;
            self.run.path.extend(self.m.options.log.then_some(block));
        }
        let phis = &program.blocks[block].phis;
        let mut values: SmallVec<[_; 4]> = SmallVec::new();
        for (index, phi) in phis.iter().enumerate() {
            self.m.place.set(Place::Phi { block, index });
            let entry = phi.from.iter().position(|&from| from == self.frame.block);
            let entry = entry.ok_or_else(|| {
                self.end(End::Unmodelled("a phi has no entry for its predecessor".into()))
            })?;
            if let Flow::Next(value) =
                self.evaluate(program, &phi.step, &phi.step.operands[entry..=entry])?
            {
                values.push(value);
            }
        }
        for (phi, value) in phis.iter().zip(values) {
            self.note_poison(&value);
            self.frame.slots[phi.step.slot] = value;
        }
        (self.frame.block, self.frame.index) = (block, 0);
        Ok(())
    }
}
