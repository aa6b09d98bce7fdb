//! A function, compiled for execution.

use std::sync::Arc;

use super::run::Input;
use crate::ir::{Function, Module, Parameter, Text};
use crate::semantics::{Effects, Kind, Operand, Permission, Program, Promises, Shape};

pub struct Piece<'a> {
    pub module: &'a Module<'a>,
    pub program: Program,
    pub inputs: Vec<Input>,
    pub labels: Vec<Text>,
    pub cuts: Vec<Cut>,
    shapes: Vec<Option<Arc<Shape>>>,
}

/// A block at which execution stops, and another question starts.
pub struct Cut {
    pub block: usize,
    /// The slots that are needed from here on, with their names.
    pub live: Vec<(Text, usize)>,
    /// Those that the other side has too, in the same order on both.
    pub shared: Vec<usize>,
}

#[derive(Default)]
pub struct Start<'a> {
    pub block: usize,
    pub live: &'a [(Text, usize)],
}

/// The blocks that can be reached, each before its successors but for the edges that go back.
pub struct Order {
    pub blocks: Vec<usize>,
    /// By position: the positions of the loop headers to which no later block goes back.
    pub headers_ending_at: Vec<Vec<usize>>,
}

impl Order {
    pub fn is_header(&self, position: usize) -> bool {
        self.headers_ending_at[position..].iter().any(|headers| headers.contains(&position))
    }
}

impl<'a> Piece<'a> {
    pub fn of_function(module: &'a Module<'a>, function: &Function) -> Piece<'a> {
        let program = Program::compile(module, function);
        // Parameters go by position, under names that no local can have.
        let input = |(index, parameter): (usize, &Parameter)| Input {
            name: format!("\0{index}").into(),
            is_writable: parameter.attributes.has("writable"),
        };
        let mut shapes = vec![None; program.slots];
        for (slot, parameter) in program.parameters.iter().enumerate() {
            shapes[slot] = Some(parameter.shape.clone());
        }
        for block in &program.blocks {
            for step in block.phis.iter().map(|phi| &phi.step).chain(&block.steps) {
                shapes[step.slot] = Some(step.shape.clone());
            }
        }
        Piece {
            module,
            inputs: function.header.parameters.iter().enumerate().map(input).collect(),
            program,
            labels: function.blocks().iter().map(|block| block.name.clone()).collect(),
            cuts: Vec::new(),
            shapes,
        }
    }

    /// In the middle of a function it is not known which parameter a pointer is based on.
    pub fn forget_promises(&mut self) {
        for parameter in &mut self.program.parameters {
            let no_alias = parameter.promises.no_alias;
            parameter.promises = Promises { no_alias, ..Promises::default() };
        }
        let all = Permission { read: true, write: true };
        let effects = &mut self.program.effects;
        *effects =
            Effects { arguments: all, inaccessible: all, other: all, no_free: false, ..*effects };
    }

    pub fn kinds(&self, operand: Operand) -> &[Kind] {
        match operand {
            Operand::Slot(slot) => self.shapes[slot].as_ref().map_or(&[], |shape| &shape.lanes),
            Operand::Constant(index) => &self.program.constants[index].shape.lanes,
        }
    }

    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        let steps = self.program.blocks[block].steps.iter();
        steps.flat_map(|step| step.successors.iter().copied())
    }

    pub fn order(&self, start: usize) -> Order {
        let is_inside = |block: &usize| self.cuts.iter().all(|cut| cut.block != *block);
        let (mut blocks, mut seen) = (Vec::new(), vec![false; self.labels.len()]);
        let mut pending = vec![(start, false)];
        while let Some((block, is_done)) = pending.pop() {
            if is_done {
                blocks.push(block);
            } else if !std::mem::replace(&mut seen[block], true) {
                pending.push((block, true));
                // In the order of the text, so that an inverted branch gives the same terms.
                let first = pending.len();
                pending.extend(self.successors(block).filter(is_inside).map(|next| (next, false)));
                pending[first..].sort_unstable();
            }
        }
        blocks.reverse();
        let (mut positions, mut ends) = (vec![0; self.labels.len()], vec![None; blocks.len()]);
        blocks.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
        for (position, &block) in blocks.iter().enumerate() {
            let targets = self.successors(block).filter(is_inside).map(|next| positions[next]);
            targets
                .filter(|&target| target <= position)
                .for_each(|header| ends[header] = Some(position));
        }
        let mut headers_ending_at = vec![Vec::new(); blocks.len()];
        for (header, end) in ends.into_iter().enumerate() {
            end.into_iter().for_each(|end| headers_ending_at[end].push(header));
        }
        Order { blocks, headers_ending_at }
    }
}
