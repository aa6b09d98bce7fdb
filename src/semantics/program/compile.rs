//! Numbers a function's values and blocks, and makes a step of each instruction.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::operation::{Flags, Operation};
use super::{
    Access, Block, Constant, Effects, Facts, Operand, Parameter, Phi, Program, Promises, Step,
};
use crate::ir::{
    Attributes, Function, Instruction, Module, Opcode, Position, Text, Type, Value, ValueKind,
};
use crate::semantics::{Kind, Shape};

pub struct Compiler<'a> {
    pub module: &'a Module<'a>,
    pub setting: Setting,
    /// The function attributes of callees, expanded.
    pub callee_attributes: FxHashMap<Text, Arc<Attributes>>,
    shapes: FxHashMap<Type, Result<Arc<Shape>, Text>>,
    void: Arc<Shape>,
}

/// What a function's attributes change about its instructions.
#[derive(Clone, Debug, Default)]
pub struct Setting {
    /// Subnormal numbers may be flushed, or the rounding mode changed.
    pub has_odd_floats: bool,
    /// The attributes that start with `no-builtin`.
    pub no_builtins: Vec<Text>,
}

/// The names in one function.
struct Scope<'f> {
    function: &'f Function,
    slots: FxHashMap<&'f str, (usize, Type)>,
    constants: Vec<Constant>,
    constant_indices: FxHashMap<(&'f Type, &'f str), usize>,
}

impl Program {
    /// What is not modelled says so when it is evaluated.
    pub fn compile(module: &Module, function: &Function) -> Program {
        let header = &function.header;
        let attributes = module.expand(&header.attributes);
        let mut compiler = Compiler::new(module);
        compiler.setting = Setting::of(&attributes);
        let mut program = Program {
            name: header.name.clone(),
            parameters: Vec::new(),
            result: compiler.void.clone(),
            result_facts: Facts::default(),
            blocks: Vec::new(),
            slots: 0,
            empty_slots: Vec::new(),
            is_variadic: header.variadic,
            constants: Vec::new(),
            pointer_width: module.data_layout().pointer_width(0),
            big_endian: module.data_layout().big_endian,
            null_is_valid: attributes.has("null_pointer_is_valid"),
            effects: Effects::ANY,
            unmodelled: None,
            setting: compiler.setting.clone(),
        };
        program.effects.add(&attributes);
        program.unmodelled = compiler.signature(function, &mut program).err();
        compiler.body(function, &mut program);
        program
    }

    /// An indirect call, as if it named its callee.
    pub(in crate::semantics) fn redirect(
        &self,
        module: &Module,
        step: &Step,
        callee: &Text,
    ) -> Step {
        let mut compiler = Compiler::new(module);
        compiler.setting = self.setting.clone();
        let mut step = step.clone();
        if let Err(why) = compiler.describe(&mut step, Some(callee)) {
            step.operation = Operation::Unmodelled(why);
        }
        step
    }
}

impl Setting {
    fn of(attributes: &Attributes) -> Setting {
        let has_odd_floats = attributes.iter().any(|each| {
            let is_ieee = matches!(each.argument.as_deref(), Some("ieee" | "ieee,ieee"));
            each.name == "strictfp" || each.name.starts_with("denormal") && !is_ieee
        });
        let names = attributes.iter().map(|each| &each.name);
        let no_builtins = names.filter(|name| name.starts_with("no-builtin")).cloned().collect();
        Setting { has_odd_floats, no_builtins }
    }
}

impl<'a> Compiler<'a> {
    pub fn new(module: &'a Module<'a>) -> Compiler<'a> {
        Compiler {
            module,
            setting: Setting::default(),
            callee_attributes: FxHashMap::default(),
            shapes: FxHashMap::default(),
            void: Shape::void().into(),
        }
    }

    pub fn shape(&mut self, ty: &Type) -> Result<Arc<Shape>, Text> {
        if let Some(known) = self.shapes.get(ty) {
            return known.clone();
        }
        self.shapes.entry(ty.clone()).or_insert(Shape::of(self.module, ty)).clone()
    }

    /// A parameter with the attributes of all these lists.
    pub fn parameter<'l>(
        &mut self,
        name: &Text,
        ty: &Type,
        lists: impl IntoIterator<Item = &'l Attributes>,
    ) -> Result<Parameter, Text> {
        let (mut facts, mut promises) = (Facts::default(), Promises::default());
        let shape = self.shape(ty)?;
        for attributes in lists {
            facts.add(attributes)?;
            promises.add(self.module, attributes);
            if let Some(copied) = attributes.ty("byval") {
                let natural = self.module.layout(copied).map(|layout| layout.align);
                let align = attributes.number("align").or(natural);
                promises.copy_align = promises.copy_align.max(align.unwrap_or(1));
            }
        }
        if !matches!(shape.lanes[..], [Kind::Pointer(_)]) {
            promises = Promises { returned: promises.returned, ..Promises::default() };
        }
        Ok(Parameter { name: name.clone(), shape, facts, promises })
    }

    pub fn blank_step(&self, position: Position, key: u32, instruction: &Arc<Instruction>) -> Step {
        Step {
            position,
            key,
            instruction: instruction.clone(),
            slot: 0,
            shape: self.void.clone(),
            operands: Vec::new(),
            successors: Vec::new(),
            operation: Operation::Nothing,
            flags: Flags::of(instruction),
            input: self.void.clone(),
            facts: None,
            access: Access::default(),
        }
    }

    fn signature(&mut self, function: &Function, program: &mut Program) -> Result<(), Text> {
        let header = &function.header;
        for each in &header.parameters {
            program.parameters.push(self.parameter(&each.name, &each.ty, [&each.attributes])?);
        }
        program.result = self.shape(&header.return_type)?;
        program.result_facts.add(&header.return_attributes)?;
        match function.blocks() {
            [] => Err("the function has no body".into()),
            _ => Ok(()),
        }
    }

    fn body(&mut self, function: &Function, program: &mut Program) {
        let parameters =
            function.header.parameters.iter().map(|each| (&each.name, each.ty.clone()));
        let results = function.instructions().filter_map(|(_, placed)| {
            Some((placed.name.as_ref()?, self.module.result_type(placed)))
        });
        let mut slots = FxHashMap::default();
        let mut spare_slot = 0;
        for (name, ty) in parameters.chain(results).collect::<Vec<_>>() {
            if self.shape(&ty).is_ok_and(|shape| shape.lanes.is_empty()) {
                program.empty_slots.push(spare_slot);
            }
            slots.insert(name.as_str(), (spare_slot, ty));
            spare_slot += 1;
        }
        let started: FxHashSet<&str> = function
            .instructions()
            .filter_map(|(_, placed)| placed.call())
            .filter(|call| {
                call.callee.global().is_some_and(|name| name.starts_with("llvm.lifetime.start"))
            })
            .filter_map(|call| call.arguments.last()?.local())
            .collect();
        let mut scope = Scope {
            function,
            slots,
            constants: Vec::new(),
            constant_indices: FxHashMap::default(),
        };
        program.blocks.resize_with(function.blocks().len(), Block::default);
        for (position, placed) in function.instructions() {
            if placed.debug_record().is_some() {
                continue;
            }
            let name = placed.name.as_deref();
            let mut step = self.blank_step(position, placed.key, &placed.instruction);
            step.slot = name.map_or(spare_slot, |name| scope.slots[name].0);
            let made = self
                .describe(&mut step, None)
                .and_then(|()| self.link(&mut scope, &mut step, placed));
            if let Operation::Alloca { starts_dead, .. } = &mut step.operation {
                *starts_dead = name.is_some_and(|name| started.contains(name));
            }
            let block = &mut program.blocks[position.block];
            let refusal = match (made, &step.operation) {
                (Err(why), _) => Some(why),
                (_, Operation::Return) if step.input.lanes != program.result.lanes => {
                    Some(invalid(placed))
                }
                (_, Operation::Phi) if position.block == 0 || !block.steps.is_empty() => {
                    Some(invalid(placed))
                }
                _ => None,
            };
            if let Operation::Return = step.operation {
                let is_returned = |each: &Parameter| {
                    each.promises.returned && each.shape.lanes == program.result.lanes
                };
                step.operands
                    .extend(program.parameters.iter().position(is_returned).map(Operand::Slot));
            }
            if let Some(why) = refusal {
                step.operation = Operation::Unmodelled(why);
                step.operands.clear();
            }
            match step.operation {
                Operation::Phi => {
                    block.phis.push(Phi { from: std::mem::take(&mut step.successors), step })
                }
                _ => block.steps.push(step),
            }
        }
        program.slots = spare_slot + 1;
        program.constants = scope.constants;
    }

    /// Finds the operands and blocks of a step.
    fn link<'f>(
        &mut self,
        scope: &mut Scope<'f>,
        step: &mut Step,
        instruction: &'f Instruction,
    ) -> Result<(), Text> {
        let wanted = match (&step.operation, instruction.opcode) {
            (Operation::Nothing, _) | (_, Opcode::LandingPad) => 0,
            (Operation::Switch(_), _) => 1,
            (Operation::Shuffle(_), _) => 2,
            _ => usize::MAX,
        };
        for value in &instruction.operands {
            if value.ty == Type::Label {
                let block = value.local().and_then(|name| scope.function.block_named(name));
                step.successors.push(block.ok_or_else(|| invalid(instruction))?);
            } else if step.operands.len() < wanted {
                step.operands.push(self.operand(scope, value)?);
            }
        }
        Ok(())
    }

    fn operand<'f>(&mut self, scope: &mut Scope<'f>, value: &'f Value) -> Result<Operand, Text> {
        if let Some(name) = value.local() {
            return match scope.slots.get(name) {
                Some((slot, ty)) if *ty == value.ty => Ok(Operand::Slot(*slot)),
                _ => Err(format!("`{value}` is not defined with this type").into()),
            };
        }
        let key = (&value.ty, value.text.as_str());
        if let Some(&index) = scope.constant_indices.get(&key) {
            return Ok(Operand::Constant(index));
        }
        // Assembly and intrinsics have no address, and an intrinsic need not be declared.
        let is_intrinsic = value.global().is_some_and(|name| name.starts_with("llvm."));
        scope.constants.push(if is_intrinsic || value.kind == ValueKind::InlineAsm {
            self.constant(&Value { kind: ValueKind::Null, ..value.clone() })?
        } else {
            self.constant(value)?
        });
        scope.constant_indices.insert(key, scope.constants.len() - 1);
        Ok(Operand::Constant(scope.constants.len() - 1))
    }
}

pub fn invalid(instruction: &Instruction) -> Text {
    format!("this form of `{}` is not modelled", instruction.opcode.keyword()).into()
}
