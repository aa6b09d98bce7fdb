//! Finds `@src` and `@tgt` in a file, and refuses what LLVM would. It needs no LLVM.

use rustc_hash::FxHashSet;

use crate::ir::{Definition, Function, Module, Opcode, Placed, Position, Type, Value, ValueKind};
use crate::text::Mistake;

/// A mistake of the whole file has an empty span.
pub fn functions<'m>(module: &'m Module) -> Result<[&'m Function; 2], Mistake> {
    let (source, target) = (defined(module, "src")?, defined(module, "tgt")?);
    let (wanted, found) = (source.header.function_type(), target.header.function_type());
    if wanted != found {
        let [wanted, found] = [wanted, found].map(|it| it.to_string());
        let message = format!("`@tgt` has the type `{found}`, but `@src` has `{wanted}`");
        return Err(Mistake::new(target.header_range().unwrap_or_default(), message));
    }
    module.functions.iter().try_for_each(|function| validate(module, function))?;
    Ok([source, target])
}

fn defined<'m>(module: &'m Module, name: &str) -> Result<&'m Function, Mistake> {
    let mut named = module.functions.iter().filter(|function| function.name() == name);
    let at = |function: &Function, message| {
        Mistake::new(function.header_range().unwrap_or_default(), message)
    };
    match (named.next(), named.next()) {
        (Some(_), Some(again)) => Err(at(again, format!("`@{name}` is defined twice"))),
        (Some(only), None) if only.blocks().is_empty() => {
            Err(at(only, format!("`@{name}` has no body")))
        }
        (Some(only), None) => Ok(only),
        (None, _) => {
            let others = module.functions.iter().filter(|it| it.header.is_definition);
            let others: Vec<_> = others.take(6).map(|it| format!("`@{}`", it.name())).collect();
            let has = if others.is_empty() { "no function".into() } else { others.join(", ") };
            Err(Mistake::new(0..0, format!("there is no `@{name}`: the file defines {has}")))
        }
    }
}

fn validate(module: &Module, function: &Function) -> Result<(), Mistake> {
    let parameters = function.header.parameters.iter().map(|parameter| &parameter.name);
    let mut names: FxHashSet<_> =
        parameters.chain(function.blocks().iter().map(|block| &block.name)).collect();
    for (position, line) in function.instructions() {
        let fault = match &line.name {
            Some(name) if !names.insert(name) => Some(format!("`%{name}` is defined twice")),
            _ => fault_of(module, function, position),
        };
        if let Some(message) = fault {
            return Err(Mistake::new(line.range().unwrap_or_default(), message));
        }
    }
    let Some(block) = function.blocks().iter().find(|block| block.terminator().is_none()) else {
        return Ok(());
    };
    let last = block.instructions.last().and_then(Placed::range).or(block.start_range());
    let message = format!("block `%{}` does not end in a terminator, such as `ret`", block.name);
    Err(Mistake::new(last.unwrap_or_default(), message))
}

fn fault_of(module: &Module, function: &Function, position: Position) -> Option<String> {
    let line = &function[position];
    if line.debug_record().is_some() {
        return None;
    }
    if line.opaque || line.opcode == Opcode::Unknown {
        return Some("this is not an instruction of LLVM's".to_owned());
    }
    let mut operands = line.operands.iter().enumerate();
    operands
        .find_map(|(index, _)| operand_fault(module, function, position, index))
        .or_else(|| type_fault(module, function, line))
        .or_else(|| phi_fault(function, position))
}

fn operand_fault(
    module: &Module,
    function: &Function,
    position: Position,
    index: usize,
) -> Option<String> {
    let line = &function[position];
    let value = &line.operands[index];
    let name = match &value.kind {
        ValueKind::Local(name) => name,
        ValueKind::Global(name) => {
            let is_known = module.header(name).is_some() || module.global(name).is_some();
            return (!is_known && !name.starts_with("llvm."))
                .then(|| format!("`{value}` is not declared"));
        }
        _ => return None,
    };
    if value.ty == Type::Label {
        return function
            .block_named(name)
            .is_none()
            .then(|| format!("there is no block `{value}`"));
    }
    let (ty, at) = match function.def_use().definition(name) {
        Some(Definition::Instruction(at)) => (module.result_type(&function[at]), Some(at)),
        _ => match function.header.parameters.iter().find(|parameter| parameter.name == *name) {
            Some(parameter) => (parameter.ty.clone(), None),
            None => return Some(format!("`{value}` is not defined")),
        },
    };
    if ty != value.ty && ty != Type::Unknown && value.ty != Type::Unknown {
        return Some(format!("`{value}` has the type `{ty}`, and is used as `{}`", value.ty));
    }
    // A phi uses its value at the end of the block that follows it in the list.
    let user = match line.opcode {
        Opcode::Phi => {
            let block = function.block_named(line.operands.get(index + 1)?.local()?)?;
            Position { block, index: usize::MAX }
        }
        _ => position,
    };
    let (at, dominators) = (at?, function.dominators());
    let is_defined = !dominators.is_reachable(user.block)
        || if at.block == user.block {
            at < user
        } else {
            dominators.dominates(at.block, user.block)
        };
    (!is_defined).then(|| format!("`{value}` is used on a path that never defines it"))
}

fn type_fault(module: &Module, function: &Function, line: &Placed) -> Option<String> {
    use Opcode::*;
    let type_of = |value: Option<&Value>| value.map_or(Type::Void, |value| value.ty.clone());
    let (first, keyword) = (type_of(line.operands.first()), line.opcode.keyword());
    let is_float = matches!(first.scalar(), Type::Float(_));
    let widths = first.scalar().int_width().zip(line.ty.scalar().int_width());
    let fits = match line.opcode {
        Ret => {
            let declared = &function.header.return_type;
            return (module.resolve(&first) != module.resolve(declared))
                .then(|| format!("`@{}` returns `{declared}`, not `{first}`", function.name()));
        }
        FNeg | FAdd | FSub | FMul | FDiv | FRem | FCmp => is_float,
        ICmp => matches!(first.scalar(), Type::Int(_) | Type::Ptr(_)),
        opcode if opcode.is_binary() => first.scalar().int_width().is_some(),
        Br | Select => matches!(first.scalar(), Type::Int(1) | Type::Label),
        Trunc | ZExt | SExt => {
            let fits = widths
                .is_some_and(|(from, to)| from != to && (from > to) == (line.opcode == Trunc));
            return (!fits)
                .then(|| format!("`{keyword}` cannot turn `{first}` into `{}`", line.ty));
        }
        _ => true,
    };
    if let Some(select) = line.select().filter(|it| it.if_true.ty != it.if_false.ty) {
        let (one, other) = (&select.if_true.ty, &select.if_false.ty);
        return Some(format!("`select` cannot choose between `{one}` and `{other}`"));
    }
    (!fits).then(|| format!("`{keyword}` cannot take `{first}`"))
}

fn phi_fault(function: &Function, position: Position) -> Option<String> {
    let line = Some(&function[position]).filter(|line| line.opcode == Opcode::Phi)?;
    let mut names =
        function.cfg().predecessors(position.block).iter().map(|&it| &function.blocks()[it].name);
    let missing = names.find(|name| line.incoming().all(|(_, from)| from.local() != Some(name)))?;
    Some(format!("this `phi` has no value for the edge from `%{missing}`"))
}
