//! Follows a tag from its base type through the fields at its offset, checking as the verifier does.

use rustc_hash::FxHashSet;

use super::fault::{Fault, Rule};
use super::node::{Field, Format, Tuple};
use crate::ir::{Instruction, Module, Opcode};
use crate::lens::source_names::{SourceNames, field_at};

#[derive(Clone, Debug)]
pub struct Walk {
    pub tag: Tuple,
    pub format: Format,
    pub access: Option<Tuple>,
    /// As far as the walk got. The old format cannot tell a field from a parent, so there it goes
    /// on past the access type to the root.
    pub hops: Vec<Hop>,
    /// The bytes accessed, in the new format.
    pub size: Option<u64>,
    pub is_immutable: bool,
    pub fault: Option<Fault>,
}

#[derive(Clone, Debug)]
pub struct Hop {
    pub ty: Tuple,
    /// What is left of the tag's offset on entering the type.
    pub offset: u64,
    /// The operand of `ty` that leads to the next hop.
    pub through: Option<usize>,
    /// What the source calls the fields of `ty`, by their operands. See [`Walk::named`].
    pub names: Vec<(usize, String)>,
}

/// A rule, and the operand that breaks it.
type Breach = (Rule, Option<usize>);

const ACCESS: usize = 1;
const OFFSET: usize = 2;

impl Hop {
    pub fn name_of(&self, operand: usize) -> Option<&str> {
        self.names.iter().find(|(own, _)| *own == operand).map(|(_, name)| name.as_str())
    }
}

impl Walk {
    /// The walk of an instruction's `!tbaa`.
    pub fn of(module: &Module, instruction: &Instruction) -> Option<Walk> {
        let mut walk = Walk::new(module, Tuple::read(module, instruction.attachment("tbaa")?)?);
        if !may_have_tag(instruction) && walk.tag.count() > 0 {
            walk.fault = Some(fault(None, &walk.tag, (Rule::WrongInstruction, None)));
        }
        Some(walk)
    }

    pub fn new(module: &Module, tag: Tuple) -> Walk {
        let access = tag.child(module, ACCESS);
        let format = access.as_ref().map_or(Format::Old, Tuple::format);
        let mut walk = Walk {
            size: tag.number(3).filter(|_| format == Format::New),
            is_immutable: tag.number(flag_operand(format)) == Some(1),
            hops: Vec::new(),
            fault: None,
            tag,
            format,
            access,
        };
        walk.fault = walk.follow(module).err();
        walk
    }

    /// Adds the names of the fields, which only the debug info has.
    pub(super) fn named(mut self, names: &SourceNames) -> Walk {
        let structs = if self.fault.is_none() { self.path().len().saturating_sub(1) } else { 0 };
        for hop in &mut self.hops[..structs] {
            let Some(record) = names.record_named(&hop.ty.name()) else { continue };
            let fields = hop.ty.fields(self.format).into_iter();
            let name = |field: Field| Some((field.operand, field_at(&record, field.offset?)?));
            hop.names = fields.filter_map(name).collect();
        }
        self
    }

    /// The hops down to the access type or, for a broken tag, all that were made.
    pub fn path(&self) -> &[Hop] {
        let arrival = self.hops.iter().position(|hop| Some(&hop.ty) == self.access.as_ref());
        match arrival {
            Some(arrival) if self.fault.is_none() => &self.hops[..=arrival],
            _ => &self.hops,
        }
    }

    /// The fault in words.
    pub fn complaint(&self) -> Option<String> {
        let access = self.access.as_ref().map(Tuple::label).unwrap_or_default();
        Some(self.fault.as_ref()?.describe(&access))
    }

    fn follow(&mut self, module: &Module) -> Result<(), Fault> {
        let (tag, format) = (&self.tag, self.format);
        let in_tag = |hop, rule, operand| fault(hop, tag, (rule, Some(operand)));
        check_tag(tag, format).map_err(|breach| fault(None, tag, breach))?;
        let mut ty = tag.child(module, 0).ok_or_else(|| in_tag(None, Rule::TypeNotNode, 0))?;
        let access = self.access.as_ref().ok_or_else(|| in_tag(None, Rule::TypeNotNode, ACCESS))?;
        if format == Format::Old {
            check_scalar(module, access)?;
        }
        let mut offset =
            tag.number(OFFSET).ok_or_else(|| in_tag(None, Rule::OffsetNotConstant, OFFSET))?;

        let mut seen = FxHashSet::default();
        let mut has_arrived = false;
        // The type that keeps this one from being a scalar does so for each one on the way to it.
        let mut spoiler: Option<Tuple> = None;
        loop {
            let index = self.hops.len();
            let hop = Some(index);
            self.hops.push(Hop { ty: ty.clone(), offset, through: None, names: Vec::new() });
            if ty.is_root() {
                break;
            }
            seen.insert(ty.clone());
            let width = check_type(&ty, format).map_err(|breach| fault(hop, &ty, breach))?;
            has_arrived |= ty == *access;
            if offset != 0 {
                spoiler = spoiler.or_else(|| check_scalar(module, &ty).err().map(|it| it.node));
                if ty == *access || spoiler.is_none() {
                    return Err(in_tag(hop, Rule::OffsetAtScalar { left: offset }, OFFSET));
                }
                spoiler.take_if(|spoiler| *spoiler == ty);
            }
            let is_width_wrong = match width {
                Some(_) => width != tag.bit_width(OFFSET),
                None => ty.count() == 2 && offset != 0,
            };
            if is_width_wrong {
                return Err(in_tag(hop, Rule::OffsetWidth { expected: width }, OFFSET));
            }
            let fields = ty.fields(format);
            if fields.is_empty() || (has_arrived && format == Format::New) {
                break;
            }
            // Of fields that share an offset, LLVM takes the last.
            let holder = fields
                .iter()
                .rev()
                .find_map(|field| Some((field.operand, offset.checked_sub(field.offset?)?)));
            let (operand, left) = holder
                .ok_or_else(|| in_tag(hop, Rule::BeforeFirstField { left: offset }, OFFSET))?;
            self.hops[index].through = Some(operand);
            let in_field = |rule| fault(hop, &ty, (rule, Some(operand)));
            let next = ty.child(module, operand).ok_or_else(|| in_field(Rule::FieldNotNode))?;
            if seen.contains(&next) {
                return Err(in_field(Rule::Cycle));
            }
            (ty, offset) = (next, left);
        }
        match has_arrived {
            true => Ok(()),
            false => Err(in_tag(Some(self.hops.len() - 1), Rule::AccessNotOnPath, ACCESS)),
        }
    }
}

pub fn may_have_tag(instruction: &Instruction) -> bool {
    use Opcode::*;
    matches!(instruction.opcode, Load | Store | Call | VaArg | AtomicRmw | CmpXchg)
}

fn fault(hop: Option<usize>, node: &Tuple, (rule, operand): Breach) -> Fault {
    Fault { rule, hop, node: node.clone(), operand }
}

fn require(holds: bool, rule: Rule, operand: impl Into<Option<usize>>) -> Result<(), Breach> {
    if holds { Ok(()) } else { Err((rule, operand.into())) }
}

fn flag_operand(format: Format) -> usize {
    if format == Format::New { 4 } else { 3 }
}

fn check_tag(tag: &Tuple, format: Format) -> Result<(), Breach> {
    let flag = flag_operand(format);
    require(tag.count() > 0, Rule::EmptyTag, None)?;
    require(tag.count() >= 3 && tag.is_node(0), Rule::NotStructPath, None)?;
    require((flag..=flag + 1).contains(&tag.count()), Rule::TagOperandCount(format), None)?;
    require(format == Format::Old || tag.number(3).is_some(), Rule::AccessSizeNotConstant, 3)?;
    if tag.count() > flag {
        let value = tag.number(flag).ok_or((Rule::FlagNotConstant, Some(flag)))?;
        require(value <= 1, Rule::FlagNotBoolean, flag)?;
    }
    Ok(())
}

/// An old-format scalar is a name, a parent and perhaps a 0, and so on up to a root.
fn check_scalar(module: &Module, scalar: &Tuple) -> Result<(), Fault> {
    let mut seen = FxHashSet::default();
    let mut ty = scalar.clone();
    loop {
        let wrong = |operand| fault(None, &ty, (Rule::AccessNotScalar, operand));
        seen.insert(ty.clone());
        match ty.count() {
            0 | 1 | 4.. => return Err(wrong(None)),
            _ if ty.string(0).is_none() => return Err(wrong(Some(0))),
            3 if ty.number(2) != Some(0) => return Err(wrong(Some(2))),
            _ => {}
        }
        let parent = ty.child(module, 1).filter(|parent| !seen.contains(parent));
        ty = parent.ok_or_else(|| wrong(Some(1)))?;
        if ty.is_root() {
            return Ok(());
        }
    }
}

/// Gives the width of the type's offsets, if it has any.
fn check_type(ty: &Tuple, format: Format) -> Result<Option<u32>, Breach> {
    if ty.count() == 2 {
        return Ok(None);
    }
    let (first, stride) = format.field_layout();
    require((ty.count() - first).is_multiple_of(stride), Rule::TypeOperandCount(format), None)?;
    match format {
        Format::Old => require(ty.string(0).is_some(), Rule::NameNotString, 0)?,
        Format::New => require(ty.number(1).is_some(), Rule::TypeSizeNotConstant, 1)?,
    }
    let width = ty.bit_width(first + 1);
    let mut previous = 0;
    for field in ty.fields(format) {
        let at = field.operand;
        require(ty.is_node(at), Rule::FieldNotNode, at)?;
        let offset = field.offset.ok_or((Rule::FieldOffsetNotConstant, Some(at + 1)))?;
        let expected = width.unwrap_or_default();
        require(ty.bit_width(at + 1) == width, Rule::FieldOffsetWidth { expected }, at + 1)?;
        require(previous <= offset, Rule::FieldOffsetDecreases { previous }, at + 1)?;
        let has_size = format == Format::Old || ty.number(at + 2).is_some();
        require(has_size, Rule::FieldSizeNotConstant, at + 2)?;
        previous = offset;
    }
    Ok(width)
}
