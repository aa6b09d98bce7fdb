//! Finds where chains end and where relocations are used, by following data flow.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::link::Link;
use super::relocation::Relocation;
use crate::ir::{Function, Instruction, Module, NESTING_LIMIT, Opcode, Placed, Value};
use crate::lens::debug_node::DebugNode;
use crate::lens::keyed;

#[derive(Clone, Copy, PartialEq)]
pub enum Intrinsic {
    Array,
    Union,
    Struct,
    FieldInfo,
    TypeInfo,
    EnumValue,
    TypeId,
}

impl Intrinsic {
    pub fn of(instruction: &Instruction) -> Option<Intrinsic> {
        let name = instruction.callee_name()?.strip_prefix("llvm.")?;
        let all = [
            ("preserve.array.access.index", Intrinsic::Array),
            ("preserve.union.access.index", Intrinsic::Union),
            ("preserve.struct.access.index", Intrinsic::Struct),
            ("bpf.preserve.field.info", Intrinsic::FieldInfo),
            ("bpf.preserve.type.info", Intrinsic::TypeInfo),
            ("bpf.preserve.enum.value", Intrinsic::EnumValue),
            ("bpf.btf.type.id", Intrinsic::TypeId),
        ];
        all.into_iter().find(|(start, _)| name.starts_with(start)).map(|(_, intrinsic)| intrinsic)
    }

    pub fn is_access(self) -> bool {
        matches!(self, Intrinsic::Array | Intrinsic::Union | Intrinsic::Struct)
    }
}

pub const TYPE_ATTACHMENT: &str = "llvm.preserve.access.index";

/// A site is the last call of a chain or, once the pass has run, the GEP or load that took its place.
pub struct Sites<'a> {
    pub module: &'a Module<'a>,
    pub function: &'a Function,
    variables: OnceCell<FxHashMap<&'a str, &'a Value>>,
    typedefs: OnceCell<Vec<(DebugNode<'a>, DebugNode<'a>)>>,
}

impl<'a> Sites<'a> {
    pub fn new(module: &'a Module<'a>, function: &'a Function) -> Self {
        Sites { module, function, variables: OnceCell::new(), typedefs: OnceCell::new() }
    }

    pub fn instructions(&self) -> impl Iterator<Item = &'a Placed> + use<'a> {
        self.function.instructions().map(|(_, placed)| placed)
    }

    pub fn keyed(&self, key: u32) -> Option<&'a Placed> {
        keyed(self.function, key)
    }

    pub fn is_site(&self, placed: &'a Placed) -> bool {
        match Intrinsic::of(placed) {
            Some(Intrinsic::TypeId) => true,
            Some(_) => {
                let ends = |user| !self.continues(placed, user) && !self.is_leftover(user);
                self.users(placed).into_iter().any(ends)
            }
            None if loaded_relocation(placed).is_some() => {
                !self.direct_users(placed).any(|user| self.relocated_by(user).is_some())
            }
            None => self.relocated_by(placed).is_some(),
        }
    }

    /// Whether this is an inner call that the pass, which is under way, has turned into a dead GEP.
    fn is_leftover(&self, placed: &'a Placed) -> bool {
        let is_inner =
            |it: &Placed| it.gep().is_some() || Intrinsic::of(it).is_some_and(Intrinsic::is_access);
        let mut pending = vec![placed];
        for _ in 0..NESTING_LIMIT {
            match pending.pop() {
                Some(next) if is_inner(next) => pending.extend(self.direct_users(next)),
                Some(_) => return false,
                None => {
                    return placed.gep().is_some()
                        && self.instructions().any(|it| is_passthrough(it));
                }
            }
        }
        false
    }

    /// The site that `placed` is a part of. A chain that nothing uses ends at its last call.
    pub fn site_of(&self, placed: &'a Placed) -> Option<&'a Placed> {
        if Intrinsic::of(placed).is_none() && loaded_relocation(placed).is_none() {
            let inner = self.unwrapped(placed, |it| is_passthrough(it) || is_transparent(it));
            return (Intrinsic::of(inner).is_none() && self.is_site(inner)).then_some(inner);
        }
        let next = |&at: &&'a Placed| match self.is_site(at) {
            true => None,
            false => self
                .users(at)
                .into_iter()
                .find(|it| self.continues(at, it) || self.relocated_by(it).is_some()),
        };
        std::iter::successors(Some(placed), next).take(NESTING_LIMIT).last()
    }

    /// The site whose result `value` is.
    pub fn site_giving(&self, value: &Value) -> Option<&'a Placed> {
        self.site_of(self.source_of(value)?)
    }

    /// What computes `value`, through what the pass looks through.
    pub fn source_of(&self, value: &Value) -> Option<&'a Placed> {
        Some(self.unwrapped(self.function.defining(value)?, is_transparent))
    }

    fn unwrapped(&self, placed: &'a Placed, is_wrapper: fn(&Instruction) -> bool) -> &'a Placed {
        let inner = |&at: &&'a Placed| {
            let operand =
                at.operands.get(usize::from(is_passthrough(at))).filter(|_| is_wrapper(at));
            self.function.defining(operand?)
        };
        std::iter::successors(Some(placed), inner).take(NESTING_LIMIT).last().unwrap_or(placed)
    }

    /// The load of a relocation that a GEP adds to its base.
    pub fn relocated_by(&self, placed: &Placed) -> Option<&'a Placed> {
        let [index] = placed.gep()?.indices else { return None };
        self.function.defining(index).filter(|load| loaded_relocation(load).is_some())
    }

    pub fn direct_users(&self, placed: &'a Placed) -> impl Iterator<Item = &'a Placed> + use<'a> {
        let function = self.function;
        let uses = placed.name.iter().flat_map(|name| function.def_use().uses(name));
        uses.map(|it| &function[it.user])
    }

    /// Through casts and GEPs that add nothing.
    pub fn users(&self, placed: &'a Placed) -> Vec<&'a Placed> {
        let (mut users, mut reached, mut next) = (Vec::new(), vec![placed], 0);
        while let Some(&value) = reached.get(next).filter(|_| next < NESTING_LIMIT) {
            for user in self.direct_users(value) {
                if is_transparent(user) { reached.push(user) } else { users.push(user) }
            }
            next += 1;
        }
        users
    }

    /// Whether `user` is the next call of a chain through `call`.
    pub fn continues(&self, call: &'a Placed, user: &'a Placed) -> bool {
        match Intrinsic::of(user) {
            Some(Intrinsic::FieldInfo) => self.link(call).is_some(),
            Some(_) => {
                let links = self.link(call).zip(self.link(user));
                links.is_some_and(|(link, next)| link.leads_into(&next.container))
            }
            None => false,
        }
    }

    pub fn attached_type(&self, call: &Placed) -> Option<DebugNode<'a>> {
        DebugNode::new(self.module, call.attachment(TYPE_ATTACHMENT)?)
    }

    pub fn link(&self, placed: &Placed) -> Option<Link<'a>> {
        let intrinsic = Intrinsic::of(placed).filter(|it| it.is_access())?;
        let call = placed.call()?;
        let mut container = self.attached_type(placed)?;
        if intrinsic != Intrinsic::Array && container.name().is_empty() {
            container = self.only_typedef_of(&container).unwrap_or(container);
        }
        let index = call.arguments.last()?.unsigned()? as u32;
        let element = call.argument_attributes.first()?.ty("elementtype");
        let in_ir = || {
            let index =
                call.arguments.get(1).filter(|_| intrinsic == Intrinsic::Struct)?.unsigned()?;
            Some((index, *self.module.field_offsets(element?)?.get(index as usize)?))
        };
        Some(Link {
            key: Some(placed.key),
            align: element.and_then(|ty| self.module.layout(ty)).map(|layout| layout.align),
            in_ir: in_ir(),
            ..Link::new(container, 0, index)
        })
    }

    /// An unnamed record goes by its typedef, if the function's signature and variables give just one.
    fn only_typedef_of(&self, record: &DebugNode<'a>) -> Option<DebugNode<'a>> {
        let typedefs = self.typedefs.get_or_init(|| {
            let attached = self.function.header.attachment("dbg");
            let Some(program) = attached.and_then(|it| DebugNode::new(self.module, it)) else {
                return Vec::new();
            };
            let signature = program.follow("type").map(|it| it.list("types")).unwrap_or_default();
            let variables =
                program.list("retainedNodes").into_iter().filter_map(|it| it.follow("type"));
            signature.into_iter().chain(variables).filter_map(|ty| named_record(&ty)).collect()
        });
        let mut found = typedefs.iter().filter(|(named, _)| named == record).map(|(_, name)| name);
        let first = found.next()?;
        found.all(|other| other == first).then(|| first.clone())
    }

    /// The source variable that a local holds, or is the address of.
    pub fn variable(&self, local: &str) -> Option<String> {
        let variables = self.variables.get_or_init(|| {
            let mut variables = FxHashMap::default();
            for record in self.instructions().filter_map(|placed| placed.debug_record()) {
                if let [value, variable, ..] = record.arguments
                    && let Some(local) = value.metadata().and_then(|it| it.value()?.local())
                {
                    variables.entry(local).or_insert(variable);
                }
            }
            variables
        });
        let variable = DebugNode::new(self.module, variables.get(local)?.metadata()?)?;
        Some(variable.name().to_owned()).filter(|name| !name.is_empty())
    }
}

/// The composite type at the bottom of `ty`, with the typedef that names it.
fn named_record<'a>(ty: &DebugNode<'a>) -> Option<(DebugNode<'a>, DebugNode<'a>)> {
    let mut typedef = None;
    for layer in ty.layers() {
        match layer.tag() {
            _ if layer.is("DICompositeType") => return Some((layer, typedef?)),
            "pointer" => typedef = None,
            "typedef" => typedef = Some(layer),
            _ => {}
        }
    }
    None
}

pub fn loaded_relocation(instruction: &Instruction) -> Option<Relocation> {
    Relocation::parse(instruction.load()?.pointer.global()?)
}

pub fn is_passthrough(instruction: &Instruction) -> bool {
    instruction.callee_name().is_some_and(|name| name.starts_with("llvm.bpf.passthrough"))
}

fn is_transparent(instruction: &Instruction) -> bool {
    instruction.opcode == Opcode::BitCast
        || instruction.gep().is_some_and(|gep| gep.indices.iter().all(|it| it.int() == Some(0)))
}
