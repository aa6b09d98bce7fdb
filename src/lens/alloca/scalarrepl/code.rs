//! Answers the survey's questions from the text of a function.

use super::shapes::Shapes;
use crate::alloca_survey::{self, Access, Act, Code, Constant, Decision, Slot, Survey};
use crate::ir::{
    Attributes, Call, Definition, Function, Gep, Instruction, Module, Opcode, Position, Type, Use,
    Value,
};
use crate::lens::alloca::pointer::users;
use crate::lens::alloca::types::Types;
use crate::lens::alloca::words::{name, verb};
use crate::lens::gep::walk::{Among, Hop, Walk};

/// How many GEPs are looked through to find what a pointer is based on.
const MOST_HOPS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Thing<'a> {
    Instruction(Position),
    /// A variable index, as it is written.
    Index(&'a str),
}

impl Thing<'_> {
    pub fn position(self) -> Option<Position> {
        match self {
            Thing::Instruction(at) => Some(at),
            Thing::Index(_) => None,
        }
    }
}

pub struct Reader<'a> {
    pub types: Types<'a>,
    pub function: &'a Function,
    shapes: Shapes,
}

impl<'a> Reader<'a> {
    pub fn new(module: &'a Module<'a>, function: &'a Function) -> Self {
        Reader { types: Types::new(module, function), function, shapes: Shapes::default() }
    }

    pub fn survey(&self, at: Position) -> Option<Survey<Thing<'a>>> {
        let (placed, module) = (&self.function[at], self.types.module);
        let (alloca, rules) = (placed.alloca()?, module.data_layout());
        let shape = self.shapes.of(module, alloca.allocated);
        let slot = Slot {
            align: placed.align.unwrap_or(1),
            is_in_entry: at.block == 0,
            has_count: alloca.count.is_some_and(|count| count.unsigned() != Some(1)),
            is_special: placed.has_flag("inalloca") || placed.has_flag("swifterror"),
            fits_register: rules.native_widths.iter().any(|bits| u64::from(bits / 8) >= shape.size),
            shape,
        };
        let mut survey = alloca_survey::survey(self, Thing::Instruction(at), slot);
        if survey.decision == Decision::Refuse && self.mem2reg_takes(&survey) {
            survey.decision = Decision::Promote;
            survey.why = format!("{} is promoted: mem2reg drops its other uses", name(placed));
        }
        Some(survey)
    }

    /// The pass offers each alloca to mem2reg before it surveys it, and that disregards mere hints.
    fn mem2reg_takes(&self, survey: &Survey<Thing<'a>>) -> bool {
        let is_hint = |at: Position| match self.function[at].callee_name() {
            Some(callee) => callee == "llvm.assume" || callee.starts_with("llvm.fake.use"),
            None => {
                let is_marker = |&used: &Use| matches!(self.act(used), Act::Lifetime { .. });
                self.function[at].opcode == Opcode::AddrSpaceCast
                    && users(self.function, at).iter().all(is_marker)
            }
        };
        let suits = |used: &alloca_survey::Use<Thing<'a>>| match &used.act {
            Act::Load(access) | Act::Store(access) => {
                used.pointer == survey.alloca
                    && !access.is_volatile
                    && access.shape.text == survey.slot.shape.text
            }
            Act::Offset { .. } => !used.act.moves(),
            Act::Lifetime { .. } => true,
            _ => used.user.position().is_some_and(is_hint),
        };
        survey.slot.is_in_entry && survey.uses.iter().all(suits)
    }

    fn act(&self, Use { user, operand }: Use) -> Act<Thing<'a>> {
        let user: &'a Instruction = &self.function[user];
        let access = |ty| Access {
            shape: self.shapes.of(self.types.module, ty),
            is_volatile: user.has_flag("volatile"),
            is_atomic: user.ordering().is_some(),
        };
        match (user.opcode, operand) {
            _ if user.opaque => Act::Escape("is not understood"),
            (Opcode::Load, _) => Act::Load(access(&user.ty)),
            (Opcode::Store, 1) => Act::Store(access(&user.operands[0].ty)),
            (Opcode::Store, _) => Act::Escape("stores the address itself"),
            (Opcode::GetElementPtr, 0) => match user.gep().and_then(|gep| self.offset(gep)) {
                Some((bytes, indices)) => Act::Offset { bytes, indices },
                None => Act::Escape("is not one offset in bytes"),
            },
            (Opcode::BitCast, 0) if user.ty == user.operands[0].ty => {
                Act::Offset { bytes: 0, indices: Vec::new() }
            }
            (Opcode::AddrSpaceCast, _) => Act::Escape("casts it to another address space"),
            (Opcode::Phi | Opcode::Select, _) => Act::Merge,
            _ => match user.call() {
                Some(call) => self.call(call, operand),
                None => Act::Escape("uses the address itself"),
            },
        }
    }

    fn call(&self, call: Call<'a>, operand: usize) -> Act<Thing<'a>> {
        let callee = call.callee.global().filter(|name| !name.contains(".element."));
        let family = callee.and_then(|name| name.strip_prefix("llvm.")?.split('.').next());
        match (family, call.arguments, operand) {
            (Some("lifetime"), [_], 0) => Act::Lifetime { length: None },
            (Some("lifetime"), [size, _], 1) => {
                Act::Lifetime { length: size.int().and_then(|size| size.try_into().ok()) }
            }
            (Some(family @ ("memset" | "memcpy" | "memmove")), [to, from, length, flag], 0 | 1) => {
                let (length, is_volatile) = (length.unsigned(), flag.int() != Some(0));
                match (family, operand) {
                    ("memset", _) => Act::Fill { length, is_volatile },
                    (_, 0) => {
                        let constant = self.constant(from).filter(|_| from.ty == to.ty);
                        Act::CopyIn { length, is_volatile, constant }
                    }
                    _ => Act::CopyOut { length, is_volatile },
                }
            }
            _ if self.is_lent(call, operand) => Act::Lend,
            _ => Act::Escape("takes the address as an argument"),
        }
    }

    fn is_lent(&self, call: Call, argument: usize) -> bool {
        let Some(own) = call.argument_attributes.get(argument) else { return false };
        let header = call.callee.global().and_then(|name| self.types.module.header(name));
        let declared = header.as_ref().and_then(|header| header.parameters.get(argument));
        let lists = || [own].into_iter().chain(declared.map(|each| &each.attributes));
        let has = |name| lists().any(|list| list.has(name));
        let captures_none = |list: &Attributes| {
            list.find("captures").is_some_and(|it| it.argument.as_deref() == Some("none"))
        };
        let reads = has("readonly") || has("readnone") || !self.types.call_may_write(call);
        has("byval")
            || reads && !has("inalloca") && (has("nocapture") || lists().any(captures_none))
    }

    /// The constant bytes that a GEP adds, and each variable index with its stride.
    fn offset(&self, gep: Gep<'a>) -> Option<(i64, Vec<(Thing<'a>, u64)>)> {
        let walk = Walk::new(self.types.module, gep);
        let is_in_bytes = |Hop { index, level, .. }: &Hop| {
            let is_lane = matches!(level.among, Among::Lanes(_));
            let splits_a_byte = is_lane && !self.types.bits(&level.ty).is_multiple_of(8);
            index.ty.int_width().is_some() && !level.scalable && !splits_a_byte
        };
        let overflows = walk.wraps && walk.offset.width >= i64::BITS;
        let is_vector = matches!(gep.base.ty, Type::Vector { .. });
        if walk.problem.is_some() || overflows || is_vector || !walk.hops.iter().all(is_in_bytes) {
            return None;
        }
        // As for the pass, a constant that is wider than 64 bits is a variable.
        let (fixed, variable): (Vec<_>, Vec<_>) = walk.hops.iter().partition(|hop| {
            hop.index.int().is_some() && hop.index.ty.int_width() <= Some(i64::BITS)
        });
        let bytes = fixed.iter().fold(0_i128, |sum, hop| sum.wrapping_add(hop.part.constant));
        let strides = variable.iter().map(|hop| (Thing::Index(&hop.index.text), hop.level.bytes));
        Some((walk.offset.wrap(bytes) as i64, strides.filter(|&(_, stride)| stride > 0).collect()))
    }

    /// What `pointer` is a constant number of bytes away from, and that number.
    pub fn base(&self, mut pointer: &'a Value) -> (&'a Value, i64) {
        let mut total = 0_i64;
        for _ in 0..MOST_HOPS {
            let maker = pointer.expression().or_else(|| Some(&**self.function.defining(pointer)?));
            let Some(gep) = maker.and_then(Instruction::gep) else { break };
            let Some((bytes, _)) = self.offset(gep).filter(|(_, it)| it.is_empty()) else { break };
            (pointer, total) = (gep.base, total.saturating_add(bytes));
        }
        (pointer, total)
    }

    fn constant(&self, source: &'a Value) -> Option<Constant> {
        let (base, offset) = source.is_constant().then(|| self.base(source))?;
        let global = self.types.module.global(base.global()?)?;
        let is_fixed = global.kind == "constant" && !global.attributes.has("thread_local");
        let layout = self.types.module.layout(&global.ty).filter(|it| is_fixed && !it.scalable)?;
        let offset = u64::try_from(offset).ok()?;
        let align = global.attributes.number("align").unwrap_or(layout.align);
        Some(Constant {
            name: base.text.to_string(),
            size: layout.alloc_size.checked_sub(offset)?,
            align: 1 << (align | offset).trailing_zeros().min(63),
        })
    }
}

impl<'a> Code for Reader<'a> {
    type Value = Thing<'a>;

    fn uses(&self, pointer: Thing<'a>) -> Vec<(Thing<'a>, Act<Thing<'a>>)> {
        // In a half-edited function two values may share a name, and one be its own user.
        let owns_its_name = |&at: &Position| {
            let name = self.function[at].name.as_deref().unwrap_or_default();
            self.function.def_use().definition(name) == Some(Definition::Instruction(at))
        };
        let uses = pointer.position().filter(owns_its_name).map(|at| users(self.function, at));
        let described = |&used: &Use| (Thing::Instruction(used.user), self.act(used));
        uses.unwrap_or_default().iter().map(described).collect()
    }

    fn name(&self, value: Thing<'a>) -> String {
        let placed = match value {
            Thing::Index(text) => return text.to_owned(),
            Thing::Instruction(at) => &self.function[at],
        };
        match (&placed.name, placed.store(), placed.call()) {
            (Some(_), ..) => name(placed),
            (_, Some(store), _) => format!("the store to {}", store.pointer),
            (.., Some(call)) if !call.callee.text.starts_with("@llvm.") => {
                format!("the call to {}", crate::ir::name::demangle_embedded(&call.callee.text))
            }
            _ => format!("the {}", verb(placed)),
        }
    }

    fn speculation(&self, merge: Thing<'a>) -> Result<(), String> {
        merge.position().map_or(Ok(()), |at| super::speculation::check(self, at))
    }
}
