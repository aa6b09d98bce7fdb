//! Executes all paths of a function at once. Paths join where blocks do, and loops are unrolled.

use smallvec::SmallVec;

use super::choices::Occasion;
use super::objects::{CONSTANT, Reach};
use super::observation::What;
use super::piece::{Piece, Start};
use super::run::{Run, State};
use super::stage::{Origin, Scalar};
use super::{MOST_TERMS, Unknown};
use crate::ir::Text;
use crate::judge::smt::{FALSE, TRUE, Term};
use crate::semantics::{self, Flow, Kind, Operand, Step, Value};

/// How often loops go round where that depends on the input, and where it does not.
const OPEN_ROUNDS: u32 = 6;
const ROUNDS: u32 = 130;
const MOST_STEPS: usize = 10_000;

/// The value of each slot, as an index into [`Walk::values`].
type Slots = Vec<Option<u32>>;

struct Walk<'r, 'a> {
    run: &'r Run<'a>,
    piece: &'r Piece<'a>,
    values: Vec<Value<Run<'a>>>,
    /// What has arrived at each block.
    waiting: Vec<Option<(State, Slots)>>,
    slots: Slots,
    steps: usize,
}

pub fn execute<'a>(run: &Run<'a>, piece: &Piece<'a>, start: &Start) {
    let blocks = piece.program.blocks.len();
    let mut walk = Walk {
        run,
        piece,
        values: Vec::new(),
        waiting: vec![None; blocks],
        slots: vec![None; piece.program.slots],
        steps: 0,
    };
    walk.enter(start);
    let order = piece.order(start.block);
    let mut rounds = vec![(0, 0, FALSE); order.blocks.len()];
    let mut next = 0;
    while let Some(&block) = order.blocks.get(next) {
        if let Some((state, slots)) = walk.waiting[block].take() {
            let (all, open, path) = &mut rounds[next];
            (*all, *open) = (*all + 1, *open + u32::from(*path != state.path));
            *path = state.path;
            (*run.state.borrow_mut(), walk.slots) = (state, slots);
            run.record.borrow_mut().has_looped |= *all > 1;
            if order.is_header(next) && (*all > ROUNDS || *open > OPEN_ROUNDS) {
                run.gap(TRUE, Unknown::Loop);
            } else if let Err(why) = walk.block(block) {
                run.gap(TRUE, Unknown::NotModelled(why.to_string()));
            }
        }
        if walk.steps > MOST_STEPS || run.stage.terms.count() > MOST_TERMS {
            return run.stage.give_up(Unknown::TooLarge);
        }
        let again = order.headers_ending_at[next]
            .iter()
            .filter(|&&header| walk.waiting[order.blocks[header]].is_some());
        next = again.copied().max().unwrap_or(next + 1);
    }
}

impl<'a> Walk<'_, 'a> {
    fn enter(&mut self, start: &Start) {
        let (run, program) = (self.run, self.run.program);
        let input = |name: &Text, kinds: &[Kind], reach| -> Value<Run<'a>> {
            let lanes = kinds.iter().copied().enumerate();
            let value: Vec<_> = lanes
                .map(|lane| run.stage.made_up(&Origin::Input(name.clone()), lane, &[], reach))
                .collect();
            run.arrive(&value, kinds);
            value.into_iter().map(Scalar::lane).collect()
        };
        if start.block == 0 {
            let arguments = run.inputs.iter().zip(&program.parameters).map(|(each, parameter)| {
                let value = input(&each.name, &parameter.shape.lanes, Reach::Caller);
                for lane in value.iter().filter(|_| each.is_writable) {
                    run.fail(run.stage.properties(lane.object.id)[CONSTANT]);
                }
                value
            });
            let arguments: Vec<_> = arguments.collect();
            run.record.borrow_mut().arguments =
                arguments.iter().map(|value| value.iter().map(Scalar::of).collect()).collect();
            for (slot, value) in semantics::enter(run, program, arguments).into_iter().enumerate() {
                self.set(slot, value);
            }
        }
        for (name, slot) in start.live {
            self.set(
                *slot,
                input(name, self.piece.kinds(Operand::Slot(*slot)), Reach::Escaped(&[])),
            );
        }
        self.waiting[start.block] = Some((run.state.borrow().clone(), self.slots.clone()));
    }

    fn set(&mut self, slot: usize, value: Value<Run<'a>>) {
        self.slots[slot] = Some(self.values.len() as u32);
        self.values.push(value);
    }

    fn keep(&mut self, step: &Step, value: Value<Run<'a>>) {
        if step.instruction.name.is_some() {
            self.set(step.slot, value);
        }
    }

    fn get(&self, operand: Operand) -> Result<Value<Run<'a>>, Text> {
        let program = self.run.program;
        match operand {
            Operand::Constant(index) => {
                Ok(semantics::constant(self.run, program, &program.constants[index]))
            }
            Operand::Slot(slot) => match self.slots[slot] {
                Some(index) => Ok(self.values[index as usize].clone()),
                None => Err("a value is used where it may not be defined".into()),
            },
        }
    }

    fn lanes(&self, operands: impl Iterator<Item = Operand>) -> Result<Vec<(Scalar, Kind)>, Text> {
        let mut lanes = Vec::new();
        for operand in operands {
            lanes.extend(
                self.get(operand)?
                    .iter()
                    .map(Scalar::of)
                    .zip(self.piece.kinds(operand).iter().copied()),
            );
        }
        Ok(lanes)
    }

    /// Tells the free choices of `step` where they are made.
    fn begin(&self, step: &Step) {
        let instruction = &step.instruction;
        let flags = ["reassoc", "arcp", "contract", "afn"].iter().enumerate();
        let allowed =
            flags.filter(|(_, flag)| instruction.has_flag(flag) || instruction.has_flag("fast"));
        *self.run.occasion.borrow_mut() = Occasion {
            name: instruction.name.as_ref().unwrap_or(&instruction.text).clone(),
            approximations: allowed.map(|(bit, _)| 1 << bit).sum(),
            ..Occasion::default()
        };
    }

    fn evaluate(&mut self, step: &Step, operands: &[Operand]) -> Result<Flow<Run<'a>>, Text> {
        let run = self.run;
        self.steps += 1;
        self.begin(step);
        let values =
            operands.iter().map(|&each| self.get(each)).collect::<Result<SmallVec<[_; 3]>, _>>()?;
        let mut bits: SmallVec<_> = values.iter().flatten().map(|lane| lane.bits).collect();
        bits.sort_unstable();
        run.occasion.borrow_mut().operands = bits;
        let typed: SmallVec<[_; 3]> = values
            .iter()
            .zip(operands)
            .map(|(value, &each)| (&value[..], self.piece.kinds(each)))
            .collect();
        run.prepare(step, &typed);
        let values: SmallVec<[_; 3]> = values.iter().map(|value| &value[..]).collect();
        Ok(match (semantics::evaluate(run, run.program, step, &values), step.site()) {
            (Flow::Call(called), Some(site)) => run.call(step, site, &called),
            (flow, _) => flow,
        })
    }

    fn block(&mut self, index: usize) -> Result<(), Text> {
        let (run, block) = (self.run, &self.run.program.blocks[index]);
        let phis = block.phis.iter().map(|phi| (&phi.step, true));
        for (step, is_phi) in phis.chain(block.steps.iter().map(|step| (step, false))) {
            if run.state.borrow().running == FALSE || run.stage.terms.count() > MOST_TERMS {
                return Ok(());
            }
            let chosen = [Operand::Slot(step.slot)];
            match self.evaluate(step, if is_phi { &chosen } else { &step.operands })? {
                Flow::Next(value) => self.keep(step, value),
                Flow::Jump(value, edges) => {
                    self.keep(step, value);
                    self.jump(index, &edges);
                    return Ok(());
                }
                Flow::Return(value) => {
                    let lanes =
                        value.iter().map(Scalar::of).zip(run.program.result.lanes.iter().copied());
                    run.end(TRUE, What::Return, lanes.collect());
                    return Ok(());
                }
                Flow::Unwind => {
                    run.end(TRUE, What::Unwind, self.lanes(step.operands.iter().copied())?);
                    return Ok(());
                }
                Flow::Halt => {
                    run.end(TRUE, What::Trap, Vec::new());
                    return Ok(());
                }
                Flow::Unreachable | Flow::Call(_) => return Ok(()),
                Flow::Unmodelled(why) => return Err(why),
            }
        }
        Err("a block has no terminator".into())
    }

    fn jump(&mut self, from: usize, edges: &[(Term, usize)]) {
        let (run, terms) = (self.run, &self.run.stage.terms);
        let (state, slots) = (run.state.borrow().clone(), std::mem::take(&mut self.slots));
        for (index, &(_, to)) in edges.iter().enumerate() {
            let same = edges.iter().filter(|edge| edge.1 == to).map(|edge| edge.0);
            let path = terms.and(state.path, terms.some(same));
            if path != FALSE && !edges[..index].iter().any(|edge| edge.1 == to) {
                (*run.state.borrow_mut(), self.slots) =
                    (State { path, ..state.clone() }, slots.clone());
                if let Err(why) = self.follow(from, to) {
                    run.gap(TRUE, Unknown::NotModelled(why.to_string()));
                }
            }
        }
    }

    fn follow(&mut self, from: usize, to: usize) -> Result<(), Text> {
        let (run, piece) = (self.run, self.piece);
        let mut chosen = Vec::new();
        for phi in &run.program.blocks[to].phis {
            let entry = phi.from.iter().position(|&block| block == from);
            self.begin(&phi.step);
            let operand =
                phi.step.operands[entry.ok_or("a phi has no value for one of its edges")?];
            if piece.kinds(operand) != phi.step.shape.lanes {
                return Err("a phi has a value of another type".into());
            }
            chosen.push((phi.step.slot, self.get(operand)?));
        }
        chosen.into_iter().for_each(|(slot, value)| self.set(slot, value));
        if let Some(cut) = piece.cuts.iter().find(|cut| cut.block == to) {
            let values = self.lanes(cut.shared.iter().map(|&slot| Operand::Slot(slot)))?;
            run.end(TRUE, What::Exit(piece.labels[to].clone()), values);
            return Ok(());
        }
        let (state, slots) = (run.state.borrow().clone(), std::mem::take(&mut self.slots));
        let Some((joined, theirs)) = &mut self.waiting[to] else {
            self.waiting[to] = Some((state, slots));
            return Ok(());
        };
        let condition = joined.join(&state, run.stage);
        for (theirs, ours) in
            theirs.iter_mut().zip(slots).filter(|(theirs, ours)| **theirs != *ours)
        {
            let both = ours
                .zip(*theirs)
                .map(|(a, b)| (&self.values[a as usize], &self.values[b as usize]));
            let value = both.map(|(a, b)| {
                a.iter()
                    .zip(b)
                    .map(|(&a, &b)| semantics::choose_lane(run, condition, a, b))
                    .collect()
            });
            *theirs = value.is_some().then_some(self.values.len() as u32);
            self.values.extend(value);
        }
        Ok(())
    }
}
