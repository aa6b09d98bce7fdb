//! What a global's name stands for.

use super::compile::Compiler;
use super::constants::string;
use super::{Atom, Constant};
use crate::ir::{Module, Text, Type, Value, ValueKind};

/// A global variable, function or alias.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// None if its type has no size.
    pub size: Option<u64>,
    pub align: u64,
    pub constant: bool,
    pub function: bool,
    pub may_be_null: bool,
    /// Only this module can name it.
    pub internal: bool,
    /// Its address means nothing, so LLVM may merge it with an equal one.
    pub mergeable: bool,
    /// Its size and alignment are settled here, and not by the linker.
    pub defined: bool,
    pub alias: Option<Constant>,
    /// The constants at their offsets, with zeros between, unless the linker may choose others.
    pub initializer: Option<Vec<(u64, Constant)>>,
}

impl Variable {
    /// None if the module has no such name, or its definition is not modelled.
    pub fn of(module: &Module, name: &str) -> Option<Variable> {
        let Some(global) = module.global(name) else {
            let header = module.header(name)?;
            return Some(Variable {
                size: Some(1),
                align: header.attributes.number("align").unwrap_or(1),
                constant: true,
                function: true,
                may_be_null: header.linkage.as_deref() == Some("extern_weak"),
                mergeable: header.attributes.has("unnamed_addr"),
                ..Variable::default()
            });
        };
        let mut compiler = Compiler::new(module);
        let linkage = global.linkage.as_deref().unwrap_or_default();
        let is_replaceable = matches!(linkage, "weak" | "linkonce" | "common" | "extern_weak");
        if global.kind == "alias" && !is_replaceable {
            let alias = compiler.constant(global.initializer.as_ref()?).ok()?;
            let is_pointer = matches!(alias.shape.lanes[..], [kind] if kind.is_pointer());
            return is_pointer.then(|| Variable { alias: Some(alias), ..Variable::default() });
        }
        if global.kind != "global" && global.kind != "constant" {
            return None;
        }
        let layout = module.layout(&global.ty);
        let written = global.initializer.as_ref().filter(|_| !is_replaceable);
        let mut initializer = None;
        if let Some(value) = written.filter(|_| !global.attributes.has("externally_initialized")) {
            compiler.spread(value, 0, initializer.insert(Vec::new())).ok()?;
        }
        let natural = layout.map_or(1, |layout| layout.align);
        Some(Variable {
            size: layout.map(|layout| layout.alloc_size),
            align: global.attributes.number("align").unwrap_or(natural).max(1),
            constant: global.kind == "constant",
            function: false,
            may_be_null: linkage == "extern_weak",
            internal: matches!(linkage, "internal" | "private"),
            mergeable: global.kind == "constant" && global.attributes.has("unnamed_addr"),
            defined: written.is_some(),
            alias: None,
            initializer,
        })
    }
}

/// How many pieces `undef` or `poison` may fill.
const FILL_LIMIT: u64 = 1 << 16;

impl Compiler<'_> {
    /// Breaks an initializer into scalars and vectors.
    fn spread(
        &mut self,
        value: &Value,
        at: u64,
        pieces: &mut Vec<(u64, Constant)>,
    ) -> Result<(), Text> {
        let module = self.module;
        let ty = module.resolve(&value.ty);
        let refusal = || Text::from("this initializer is not modelled");
        let size = module.layout(&ty).ok_or_else(refusal)?.alloc_size;
        match (&value.kind, &ty) {
            (ValueKind::ZeroInitializer, _) => {}
            (ValueKind::Aggregate(members), Type::Struct { .. }) => {
                let offsets = module.field_offsets(&ty).ok_or_else(refusal)?;
                for (member, offset) in members.iter().zip(offsets) {
                    self.spread(member, at.saturating_add(offset), pieces)?;
                }
            }
            (ValueKind::Aggregate(members), Type::Array { len: len @ 1.., .. }) => {
                for (member, index) in members.iter().zip(0..*len) {
                    self.spread(member, at.saturating_add(index * (size / len)), pieces)?;
                }
            }
            (ValueKind::Undef | ValueKind::Poison, _) if size / 8 <= FILL_LIMIT => {
                let atom = if value.kind == ValueKind::Undef { Atom::Undef } else { Atom::Poison };
                for start in (0..size).step_by(8) {
                    let shape = self.shape(&Type::Int(8 * (size - start).min(8) as u32))?;
                    pieces.push((
                        at.saturating_add(start),
                        Constant { shape, atoms: vec![atom.clone()] },
                    ));
                }
            }
            _ if let Some(bytes) = string(value) => {
                for (chunk, start) in bytes.chunks(8).zip((0..).step_by(8)) {
                    let append = |number: u128, byte: &u8| number << 8 | u128::from(*byte);
                    let number = match module.data_layout().big_endian {
                        true => chunk.iter().fold(0, append),
                        false => chunk.iter().rev().fold(0, append),
                    };
                    let shape = self.shape(&Type::Int(8 * chunk.len() as u32))?;
                    pieces.push((
                        at.saturating_add(start),
                        Constant { shape, atoms: vec![Atom::Number(number)] },
                    ));
                }
            }
            _ => {
                let constant = self.constant(value)?;
                if !constant.shape.can_be_stored() {
                    return Err(refusal());
                }
                pieces.push((at, constant));
            }
        }
        Ok(())
    }
}
