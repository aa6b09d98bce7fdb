//! One step of an access, and what the pass works out about the field that it reaches.

use super::relocation::Question;
use crate::ir::NESTING_LIMIT;
use crate::lens::debug_node::DebugNode;

#[derive(Clone)]
pub struct Link<'a> {
    /// None for a step that was read back from a relocation's name.
    pub key: Option<u32>,
    /// What the step looks into: a record, an array or a pointer, perhaps behind typedefs.
    pub container: DebugNode<'a>,
    /// Which of an array's dimensions it indexes.
    pub dimension: usize,
    pub index: u32,
    /// Of the call's `elementtype`, in bytes.
    pub align: Option<u64>,
    /// The index and the byte offset of the field in the IR's struct.
    pub in_ir: Option<(u64, u64)>,
}

/// Where a field lies in its container.
pub struct Field<'a> {
    /// A member, or an array's element type.
    pub ty: DebugNode<'a>,
    pub first_bit: u32,
    pub bits: u32,
}

/// Why the pass cannot go on.
pub type Refusal = String;

impl<'a> Link<'a> {
    pub fn new(container: DebugNode<'a>, dimension: usize, index: u32) -> Self {
        Link { key: None, container, dimension, index, align: None, in_ir: None }
    }

    /// The steps of an access string from `root` on, as far as the debug info agrees with it.
    pub fn along(root: DebugNode<'a>, indices: &[u32]) -> Vec<Self> {
        let (mut links, mut next) = (Vec::new(), Some((root, 0)));
        for &index in indices.iter().take(NESTING_LIMIT) {
            let Some((container, dimension)) = next else { break };
            let dimensions = container.bare().map_or(0, |bare| bare.dimensions().len());
            let link: &Link = links.push_mut(Link::new(container.clone(), dimension, index));
            next = match link.kind() == "array" && dimension + 1 < dimensions {
                true => Some((container, dimension + 1)),
                false => link.field().map(|field| (field.ty, 0)),
            };
        }
        links
    }

    /// `struct`, `union` or `array`, which includes indexing a pointer.
    pub fn kind(&self) -> &'static str {
        match self.container.bare().as_ref().map(DebugNode::tag) {
            Some("array" | "pointer") => "array",
            Some("union") => "union",
            _ => "struct",
        }
    }

    pub fn field(&self) -> Option<Field<'a>> {
        let container = self.container.bare()?;
        if self.kind() != "array" {
            let ty = container.element(self.index)?;
            let (first_bit, bits) = (ty.number("offset") as u32, ty.number("size") as u32);
            return Some(Field { ty, first_bit, bits });
        }
        let ty = container.base()?;
        let bits = container.count_from(self.dimension + 1);
        let bits = bits.wrapping_mul(ty.bare()?.number("size") as u32);
        Some(Field { ty, first_bit: self.index.wrapping_mul(bits), bits })
    }

    /// Whether the pass takes an access into `next` to go on from this one. If not, a cast is between.
    pub fn leads_into(&self, next: &DebugNode<'a>) -> bool {
        let (Some(this), Some(next)) = (self.container.bare(), next.bare()) else { return false };
        if !next.is("DICompositeType") {
            false
        } else if this.tag() == "array" && next.tag() == "array" {
            this.base() == next.base()
        } else {
            self.field().and_then(|field| field.ty.bare()) == Some(next)
        }
    }

    /// The first bit and the width of the word that a bitfield is loaded in.
    pub fn storage(&self, field: &Field) -> Result<(u32, u32), Refusal> {
        let align = self.align.ok_or("a bitfield in a union has no record alignment to go by")?;
        let (first, end) = (u64::from(field.first_bit), field.end_bit());
        let width = align.clamp(1, 8) * 8;
        let start = first - first % width;
        if align > 8 && first / 64 != end / 64 {
            Err(format!(
                "the record is aligned to {align} bytes, and bits {first}..{end} reach the end of a 64-bit word"
            ))
        } else if u64::from(field.bits) > width {
            Err(format!(
                "the bitfield's {} bits exceed the record's alignment of {width} bits",
                field.bits
            ))
        } else if start + width < end {
            Err(format!(
                "bits {first}..{end} cross a boundary of the record's {width}-bit alignment"
            ))
        } else {
            Ok((start as u32, width as u32))
        }
    }

    fn existing_field(&self) -> Result<Field<'a>, Refusal> {
        let missing = || format!("{} has no member {}", self.container.spell(0), self.index);
        self.field().ok_or_else(missing)
    }

    /// What this step adds to the byte offset.
    pub fn offset(&self) -> Result<u32, Refusal> {
        if self.kind() == "union" {
            return Ok(0);
        }
        let field = self.existing_field()?;
        Ok(match self.kind() {
            "array" => self.index.wrapping_mul(field.bits / 8),
            _ if field.ty.is_bitfield() => self.storage(&field)?.0 / 8,
            _ => field.first_bit / 8,
        })
    }

    /// For the last step of a chain, where `start` is the offset of its container.
    pub fn answer(
        &self,
        question: Question,
        start: u32,
        is_big_endian: bool,
    ) -> Result<u32, Refusal> {
        match question {
            Question::FieldExists => return Ok(1),
            Question::ByteOffset => return Ok(start.wrapping_add(self.offset()?)),
            Question::Signedness => return self.is_signed().map(u32::from),
            _ => {}
        }
        let field = self.existing_field()?;
        let is_bitfield = field.ty.is_bitfield();
        let (word, width) = if is_bitfield { self.storage(&field)? } else { (0, field.bits) };
        match question {
            Question::ByteSize => Ok(width / 8),
            _ if width > 64 => Err(format!("a field of {width} bits cannot be shifted within 64")),
            Question::LeftShift if is_bitfield && is_big_endian => {
                Ok(64 - width + (field.first_bit - word))
            }
            Question::LeftShift if is_bitfield => Ok(64 - field.bits - (field.first_bit - word)),
            _ => Ok(64 - field.bits),
        }
    }

    fn is_signed(&self) -> Result<bool, Refusal> {
        let field = self.existing_field()?;
        let is_row = self.kind() == "array"
            && self.container.bare().is_some_and(|it| it.dimensions().len() != self.dimension + 1);
        let is_wrapper =
            |it: &DebugNode| it.is_qualifier() || matches!(it.tag(), "typedef" | "enumeration");
        let scalar = field.ty.layers().find(|layer| !is_wrapper(layer));
        let scalar = scalar.filter(|scalar| scalar.is("DIBasicType") && !is_row);
        let scalar = scalar.ok_or_else(|| format!("{} has no signedness", self.spell_field()))?;
        Ok(matches!(scalar.text("encoding"), "DW_ATE_signed" | "DW_ATE_signed_char"))
    }

    /// The C type that the step arrives at.
    pub fn spell_field(&self) -> String {
        match (self.container.bare(), self.field()) {
            (Some(array), _) if array.tag() == "array" => array.spell(self.dimension + 1),
            (_, Some(field)) if field.ty.is_bitfield() => {
                format!("{} : {}", field.ty.spell(0), field.bits)
            }
            (_, Some(field)) => field.ty.spell(0),
            _ => "?".into(),
        }
    }

    /// Empty for an anonymous member, and None for an element.
    pub fn member(&self) -> Option<String> {
        let name = || self.field().map_or(format!("#{}", self.index), |it| it.ty.name().into());
        (self.kind() != "array").then(name)
    }
}

impl Field<'_> {
    pub fn end_bit(&self) -> u64 {
        u64::from(self.first_bit) + u64::from(self.bits)
    }
}
