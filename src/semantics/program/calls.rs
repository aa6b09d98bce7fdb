//! Joins what a call says with what its callee's declaration says.

use std::sync::Arc;

use super::compile::{Compiler, invalid};
use super::operation::{Allocation, Assumption, Claim, Meaning};
use super::{Effects, Facts, Site, Step, callees};
use crate::ir::{Attributes, Call, Header, Text, Type, ValueKind};
use crate::semantics::Shape;

/// The exception that a landing pad gets is made up like the result of a call.
pub fn landing_pad() -> Site {
    Site {
        callee: Some("landingpad".into()),
        is_function: false,
        effects: Effects::PURE,
        arguments: Vec::new(),
        library: false,
        defined: false,
        keeps_memory: true,
        gives_new_object: false,
        size_factors: Vec::new(),
        is_tail: false,
        meaning: None,
    }
}

impl Compiler<'_> {
    /// `target` is what an indirect call turned out to call.
    pub fn site(
        &mut self,
        step: &Step,
        shapes: &[Arc<Shape>],
        target: Option<&Text>,
        result: &mut Facts,
    ) -> Result<Site, Text> {
        let instruction = &step.instruction;
        let call = instruction.call().ok_or_else(|| invalid(instruction))?;
        let name = match &call.callee.kind {
            ValueKind::Global(name) if self.module.global(name).is_none() => Some(name),
            _ => target,
        };
        let header = name.and_then(|name| self.module.header(name));
        if header.as_ref().is_some_and(|header| !agrees(&call, header)) {
            return Err(
                "a call that disagrees with its callee's type or convention is not modelled".into(),
            );
        }
        let own = self.module.expand(call.attributes);
        let declared =
            header.as_ref().map(|header| self.declared_attributes(header)).unwrap_or_default();
        if own.has("returns_twice") || declared.has("returns_twice") {
            return Err("a call that returns twice is not modelled".into());
        }
        let is_assembly = call.callee.kind == ValueKind::InlineAsm;
        let mut site = Site {
            callee: if is_assembly { Some(call.callee.text.clone()) } else { name.cloned() },
            is_function: !is_assembly,
            effects: Effects::ANY,
            arguments: Vec::with_capacity(call.arguments.len()),
            library: false,
            defined: header.as_ref().is_some_and(|header| header.is_definition),
            keeps_memory: is_assembly && call.callee.text.contains(" \"\","),
            gives_new_object: call.return_attributes.has("noalias")
                || header.as_ref().is_some_and(|header| header.return_attributes.has("noalias")),
            size_factors: size_factors(&own)
                .or_else(|| size_factors(&declared))
                .unwrap_or_default(),
            is_tail: matches!(call.tail, Some("tail" | "musttail")),
            meaning: None,
        };
        site.effects.add(&own);
        site.effects.add(&declared);
        result.add(call.return_attributes)?;
        if let Some(header) = &header {
            result.add(&header.return_attributes)?;
        }
        let lists = |index: usize| {
            let declared = header.as_ref().and_then(|header| header.parameters.get(index));
            declared
                .map(|parameter| &parameter.attributes)
                .into_iter()
                .chain([&call.argument_attributes[index]])
        };
        for (index, value) in call.arguments.iter().enumerate() {
            site.arguments.push(self.parameter(&value.text, &value.ty, lists(index))?);
        }
        let arguments = &shapes[..call.arguments.len().min(shapes.len())];
        let is_number = |&index: &usize| {
            arguments.get(index).is_some_and(|shape| shape.ty.int_width().is_some())
        };
        if step.shape.ty != Type::Ptr(0) || !site.size_factors.iter().all(is_number) {
            site.size_factors.clear();
        }
        let Some(name) = name else {
            return without_bundles(&call, site);
        };
        if let Some(intrinsic) = name.strip_prefix("llvm.") {
            site.meaning = callees::intrinsic(intrinsic, arguments, &step.shape);
            match &mut site.meaning {
                Some(Meaning::Assume(assumptions)) => {
                    *assumptions = assumed(&call, shapes)?;
                    return Ok(site);
                }
                Some(Meaning::VariadicStart | Meaning::VariadicCopy) if !self.is_system_v() => {
                    return Err("variadic arguments are modelled only for x86-64".into());
                }
                Some(_) => {}
                None if intrinsic.starts_with("eh.typeid.for") => site.effects = Effects::PURE,
                None if callees::is_mathematical(
                    intrinsic.split('.').next().unwrap_or_default(),
                ) =>
                {
                    (site.library, site.effects) = (true, Effects::PURE);
                }
                None => return Err(format!("`{name}` is not modelled").into()),
            }
        } else if own.has("builtin") || !own.has("nobuiltin") && !declared.has("nobuiltin") {
            let is_internal = header.as_ref().is_some_and(|header| {
                matches!(header.linkage.as_deref(), Some("internal" | "private"))
            });
            let is_library = !is_internal
                && !self.setting.no_builtins.iter().any(|attribute| {
                    *attribute == "no-builtins"
                        || attribute.strip_prefix("no-builtin-") == Some(name)
                });
            let aligned =
                (0..arguments.len()).find(|&index| lists(index).any(|list| list.has("allocalign")));
            site.meaning = is_library
                .then(|| callees::library(name))
                .flatten()
                .or_else(|| allocator(&own, aligned).or_else(|| allocator(&declared, aligned)))
                .filter(|meaning| {
                    !site.defined && callees::accepts(meaning, arguments, &step.shape)
                });
            if is_library && site.meaning.is_none() {
                site.keeps_memory = callees::only_prints(name) || callees::is_mathematical(name);
                site.library = site.keeps_memory || callees::is_simplified(name);
            }
        }
        without_bundles(&call, site)
    }

    fn declared_attributes(&mut self, header: &Header) -> Arc<Attributes> {
        let known = self.callee_attributes.entry(header.name.clone());
        known.or_insert_with(|| self.module.expand(&header.attributes).into()).clone()
    }

    fn is_system_v(&self) -> bool {
        let triple = &self.module.triple;
        triple.starts_with("x86_64")
            && !triple.contains("windows")
            && self.module.data_layout().pointer_width(0) == 64
    }
}

fn agrees(call: &Call, header: &Header) -> bool {
    let ty = call.function_type;
    let convention =
        |written: Option<&str>| written.filter(|word| *word != "ccc").map(str::to_owned);
    ty.result == header.return_type
        && ty.variadic == header.variadic
        && ty.parameters.iter().eq(header.parameters.iter().map(|parameter| &parameter.ty))
        && call.arguments.iter().map(|value| &value.ty).take(ty.parameters.len()).eq(&ty.parameters)
        && convention(call.calling_convention) == convention(header.calling_convention.as_deref())
}

fn without_bundles(call: &Call, site: Site) -> Result<Site, Text> {
    match call.bundles.first() {
        Some(bundle) => Err(format!("the operand bundle `{}` is not modelled", bundle.tag).into()),
        None => Ok(site),
    }
}

fn assumed(call: &Call, shapes: &[Arc<Shape>]) -> Result<Vec<Assumption>, Text> {
    let bundles =
        call.bundles.iter().filter(|bundle| bundle.tag != "ignore" && bundle.tag != "cold");
    let assumptions = bundles.map(|bundle| {
        let operands = shapes.get(bundle.operands.clone()).unwrap_or_default();
        let types: Vec<&Type> = operands.iter().map(|shape| &shape.ty).collect();
        let claim = match (bundle.tag.as_str(), &types[..]) {
            ("nonnull", [Type::Ptr(_)]) => Claim::NonNull,
            ("noundef", [_]) => Claim::NoUndef,
            (
                "align",
                [Type::Ptr(_), Type::Int(_)] | [Type::Ptr(_), Type::Int(_), Type::Int(_)],
            ) => Claim::Aligned,
            ("dereferenceable", [Type::Ptr(_), Type::Int(_)]) => Claim::Dereferenceable,
            (tag, _) => return Err(format!("the assumption `{tag}` is not modelled").into()),
        };
        Ok(Assumption { claim, operands: bundle.operands.clone() })
    });
    assumptions.collect()
}

/// The meaning that `allockind` and `allocsize` give.
fn allocator(attributes: &Attributes, align: Option<usize>) -> Option<Meaning> {
    let kinds = attributes.find("allockind")?.argument.as_ref()?;
    let has = |kind: &str| kinds.trim_matches('"').split(',').any(|each| each == kind);
    if has("free") {
        return Some(Meaning::Free);
    }
    let factors = size_factors(attributes)?;
    let (size, count) = (factors[0], factors.get(1).copied());
    let (zeroed, moves) = (has("zeroed"), has("realloc"));
    (zeroed || moves || has("uninitialized")).then_some(Meaning::Allocate(Allocation {
        size,
        count,
        align,
        zeroed,
        moves,
    }))
}

fn size_factors(attributes: &Attributes) -> Option<Vec<usize>> {
    let indices = attributes.find("allocsize")?.argument.as_ref()?.split(',');
    indices.map(|index| index.trim().parse().ok()).collect()
}
