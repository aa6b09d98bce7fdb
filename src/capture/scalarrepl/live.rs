//! Answers the survey's questions from a function in LLVM's memory.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt::Display;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::alloca_survey::{
    self, Access, Act, Code, Constant, Decision, Kind, Shape, Slot, Survey,
};
use crate::ir::DataLayout;
use crate::ir::name::quote;
use crate::llvm::edit::{self, Layout, Op};
use crate::llvm::{Class, Type, Value};

/// How many GEPs and casts are looked through to find what a pointer is based on.
const MOST_HOPS: usize = 32;
/// After each insertion, LLVM numbers a whole block anew to tell which instruction comes first.
const LONGEST_SORTED_BLOCK: usize = 2000;

pub struct Live {
    layout: Layout,
    rules: DataLayout,
    shapes: RefCell<FxHashMap<Type, Rc<Shape>>>,
    /// The place of each block, which the pass never changes, and its length at the start.
    blocks: FxHashMap<Value, (usize, usize)>,
    /// How many instructions the function had at the start.
    pub length: usize,
}

impl Live {
    pub fn of(function: Value) -> Live {
        let layout = Layout::of(function);
        let measure =
            |(place, block): (usize, Value)| (block, (place, block.instructions().count()));
        let blocks: FxHashMap<_, _> = function.blocks().enumerate().map(measure).collect();
        let length = blocks.values().map(|(_, length)| length).sum();
        Live {
            layout,
            rules: DataLayout::parse(&layout.text()),
            shapes: RefCell::default(),
            blocks,
            length,
        }
    }

    pub fn survey(&self, alloca: Value) -> Survey<Value> {
        let Op::Alloca { ty, count } = alloca.op() else {
            unreachable!("only allocas are surveyed")
        };
        let shape = self.shape(ty);
        let stack = edit::Shape::Pointer { address_space: self.rules.alloca_address_space };
        let holds_it = |&width: &u32| u64::from(width / 8) >= shape.size;
        let slot = Slot {
            align: alloca.alignment(),
            is_in_entry: alloca.parent().is_some_and(|block| block.previous().is_none()),
            has_count: count.as_unsigned() != Some(1),
            is_special: alloca.ty().shape() != stack,
            fits_register: self.rules.native_widths.iter().any(holds_it),
            shape,
        };
        let mut survey = alloca_survey::survey(self, alloca, slot);
        if matches!(survey.decision, Decision::Split | Decision::Scalar(_)) {
            self.put_in_reading_order(&mut survey);
        }
        survey
    }

    /// So that the parts of a step run down the page. GEPs and casts come first, as they were found.
    fn put_in_reading_order(&self, survey: &mut Survey<Value>) {
        let block = |used: &alloca_survey::Use<Value>| match used.act {
            Act::Offset { .. } => None,
            _ => self.blocks.get(&used.user.parent()?),
        };
        survey.uses.sort_by(|one, other| match (block(one), block(other)) {
            (Some(first), Some(second))
                if first == second && first.1 <= LONGEST_SORTED_BLOCK && one.user != other.user =>
            {
                if one.user.comes_before(other.user) {
                    Ordering::Less
                } else {
                    Ordering::Greater
                }
            }
            (first, second) => first.cmp(&second),
        });
    }

    fn shape(&self, ty: Type) -> Rc<Shape> {
        if let Some(known) = self.shapes.borrow().get(&ty) {
            return known.clone();
        }
        let text = ty.spelling();
        let shape = Rc::new(if ty.has_fixed_size() {
            let (bits, size) = (self.layout.bits(ty), self.layout.allocation_size(ty));
            Shape { text, bits, size, kind: self.kind(ty) }
        } else {
            Shape { text, bits: 0, size: 0, kind: Kind::Scalable }
        });
        self.shapes.borrow_mut().insert(ty, shape.clone());
        shape
    }

    fn kind(&self, ty: Type) -> Kind {
        match ty.shape() {
            edit::Shape::Integer { .. } => Kind::Integer,
            edit::Shape::Float => Kind::Float,
            edit::Shape::Pointer { address_space } => {
                Kind::Pointer { is_integral: !self.layout.is_non_integral(address_space) }
            }
            edit::Shape::Struct { .. } => Kind::Struct(
                self.layout.members(ty).map(|(at, field)| (at, self.shape(field))).collect(),
            ),
            edit::Shape::Array { element, count } => {
                Kind::Array { element: self.shape(element), count }
            }
            edit::Shape::Vector { element, count } => {
                Kind::Vector { lane: self.shape(element), count: count.into() }
            }
            edit::Shape::Other => Kind::Opaque,
        }
    }

    fn act(&self, edit::Use { user, operand }: edit::Use) -> Act<Value> {
        let is_volatile = user.is_volatile();
        let access =
            |ty| Access { shape: self.shape(ty), is_volatile, is_atomic: user.is_atomic() };
        match (user.op(), operand) {
            (Op::Load { .. }, _) => Act::Load(access(user.ty())),
            (Op::Store { value, .. }, 1) => Act::Store(access(value.ty())),
            (Op::Store { .. }, _) => Act::Escape("stores the address itself"),
            (Op::Gep { .. }, _) => match user.offset_from_base(self.layout) {
                Some(address) => Act::Offset { bytes: address.constant, indices: address.variable },
                None => Act::Escape("is not one offset in bytes"),
            },
            (Op::BitCast { value }, _) if value.ty() == user.ty() => {
                Act::Offset { bytes: 0, indices: Vec::new() }
            }
            (Op::AddressSpaceCast { .. }, _) => Act::Escape("casts it to another address space"),
            (Op::Phi | Op::Select { .. }, _) => Act::Merge,
            (Op::Memset { length, .. }, 0) => {
                Act::Fill { length: length.as_unsigned(), is_volatile }
            }
            (Op::Transfer { destination, source, length, .. }, 0) => {
                let constant = self.constant(source).filter(|_| source.ty() == destination.ty());
                Act::CopyIn { length: length.as_unsigned(), is_volatile, constant }
            }
            (Op::Transfer { length, .. }, 1) => {
                Act::CopyOut { length: length.as_unsigned(), is_volatile }
            }
            (Op::Lifetime { size, .. }, _) if operand == usize::from(size.is_some()) => {
                Act::Lifetime { length: size.and_then(|size| size.try_into().ok()) }
            }
            (Op::Call { .. }, _) if user.only_reads_argument(operand) => Act::Lend,
            (Op::Call { .. }, _) => Act::Escape("takes the address as an argument"),
            _ => Act::Escape("uses the address itself"),
        }
    }

    fn constant(&self, source: Value) -> Option<Constant> {
        let (mut base, mut offset) = (source, 0_i64);
        while let (true, Op::Gep { base: inner, .. }) = (base.is_constant(), base.op()) {
            let address = base.offset_from_base(self.layout).filter(|it| it.variable.is_empty())?;
            (base, offset) = (inner, offset.checked_add(address.constant)?);
        }
        if !base.is_constant_variable() || !base.value_type().has_fixed_size() {
            return None;
        }
        let whole = self.layout.allocation_size(base.value_type());
        let size = whole.checked_sub(offset.try_into().ok()?)?;
        let align = super::aligned_at(base.pointer_alignment(self.layout), offset as u64);
        Some(Constant { name: name(base), size, align })
    }
}

impl Code for Live {
    type Value = Value;

    fn uses(&self, pointer: Value) -> Vec<(Value, Act<Value>)> {
        pointer.uses().into_iter().map(|edge| (edge.user, self.act(edge))).collect()
    }

    fn name(&self, value: Value) -> String {
        name(value)
    }

    fn speculation(&self, merge: Value) -> Result<(), String> {
        super::speculate::check(merge)
    }
}

/// `%x`, or for what has no name, a phrase such as `the store to %x`.
pub fn name(value: Value) -> String {
    if let Some(name) = given_name(value) {
        return name;
    }
    let near = |word: &str, pointer| base_name(pointer).map(|base| format!(" {word} {base}"));
    let phrase = |noun: &str, place: Option<String>| match place {
        Some(place) => format!("the {noun}{place}"),
        None => format!("a {noun}"),
    };
    match value.op() {
        Op::Alloca { ty, .. } => format!("the unnamed {} alloca", ty.spelling()),
        Op::Load { pointer } => phrase("load", near("from", pointer)),
        Op::Store { pointer, .. } => phrase("store", near("to", pointer)),
        Op::Gep { base, .. } => phrase("GEP", near("into", base)),
        Op::BitCast { value } | Op::AddressSpaceCast { value } => phrase("cast", near("of", value)),
        Op::Phi => phrase("phi", None),
        Op::Select { .. } => phrase("select", None),
        Op::Memset { destination, .. } => phrase("memset", near("of", destination)),
        Op::Transfer { destination, source, may_overlap, .. } => {
            let ends = [near("from", source), near("to", destination)];
            let place = ends.into_iter().flatten().reduce(|from, to| from + &to);
            phrase(if may_overlap { "memmove" } else { "memcpy" }, place)
        }
        Op::Lifetime { is_start: true, .. } => "lifetime.start".to_owned(),
        Op::Lifetime { .. } => "lifetime.end".to_owned(),
        Op::Call { callee } => phrase("call", near("to", callee)),
        Op::Other if value.ty().is_void() => "an instruction".to_owned(),
        Op::Other => format!("an unnamed {}", value.ty().spelling()),
    }
}

fn given_name(value: Value) -> Option<String> {
    let sigil = if matches!(value.class(), Class::Global(_)) { '@' } else { '%' };
    value.has_name().then(|| format!("{sigil}{}", quote(&value.name())))
}

/// The name of a pointer, or else of the nearest that it is made from.
fn base_name(pointer: Value) -> Option<String> {
    let inner = |pointer: &Value| match pointer.op() {
        Op::Gep { base, .. } | Op::BitCast { value: base } => Some(base),
        _ => None,
    };
    std::iter::successors(Some(pointer), inner).take(MOST_HOPS).find_map(given_name)
}

/// A name for something made from `value`: `a.1` from `%a`, and none if that has none.
pub fn stem(value: Value, suffix: impl Display) -> String {
    if !value.has_name() {
        return String::new();
    }
    format!("{}.{suffix}", String::from_utf8_lossy(&value.name()))
}
