//! Whether the loads of a phi or select can move to its inputs.
//!
//! The pass asks LLVM whether a load is safe. Here the plain cases of that are read from the text.

use super::code::{Reader, Thing};
use crate::alloca_survey::{Act, Code};
use crate::ir::{Definition, Instruction, Placed, Position, Select, Value};
use crate::lens::alloca::words::name;

pub fn check<'a>(reader: &Reader<'a>, at: Position) -> Result<(), String> {
    let function = reader.function;
    let merge: &'a Placed = &function[at];
    let is_decided = |it: Select| it.condition.int().is_some() || it.if_true == it.if_false;
    if merge.select().is_some_and(is_decided) {
        return Ok(());
    }
    let (merged, loads) = (name(merge), loads_through(reader, at)?);
    let try_load = |pointer: &'a Value, load: Position, before: Position| {
        let why = || format!("a load from {pointer} might trap when {merged} does not choose it");
        is_safe_to_load(reader, pointer, &function[load], before).then_some(()).ok_or_else(why)
    };
    if let Some(Select { if_true, if_false, .. }) = merge.select() {
        let both =
            |&load: &Position| try_load(if_true, load, load).and(try_load(if_false, load, load));
        return loads.iter().try_for_each(both);
    }
    let Some((&first, &last)) = loads.first().zip(loads.last()) else { return Ok(()) };
    if let Some(&far) = loads.iter().find(|&&load| load.block != at.block || load < at) {
        return Err(format!("{} loads through {merged} in another block", name(&function[far])));
    }
    if loads.iter().any(|&load| function[load].ty != function[first].ty) {
        return Err(format!("{merged} is loaded as more than one type"));
    }
    let lines = &function.blocks()[at.block].instructions;
    if let Some(index) = (at.index..last.index).find(|&index| reader.types.may_write(&lines[index]))
    {
        let writer = reader.name(Thing::Instruction(Position { index, ..at }));
        return Err(format!("{writer} may write memory between {merged} and its load"));
    }
    let may_stop = |line: &Placed| line.callee_name().is_none_or(|it| !it.starts_with("llvm."));
    let is_reached =
        !lines[at.index..first.index].iter().any(|it| it.call().is_some() && may_stop(it));
    merge.incoming().try_for_each(|(pointer, from)| {
        let block = from.local().and_then(|name| function.block_named(name));
        let end = block.and_then(|block| function.blocks()[block].terminator());
        let Some((block, end)) = block.zip(end.filter(|end| end.call().is_none())) else {
            return Err(format!("the load through {merged} cannot move to the end of {from}"));
        };
        if is_reached && end.successors().count() == 1 {
            return Ok(());
        }
        let index = function.blocks()[block].instructions.len() - 1;
        try_load(pointer, first, Position { block, index })
    })
}

/// In the order of the text. Only casts may stand between them and the merge.
fn loads_through(reader: &Reader, merge: Position) -> Result<Vec<Position>, String> {
    let (mut loads, mut pending) = (Vec::new(), vec![Thing::Instruction(merge)]);
    while let Some(pointer) = pending.pop() {
        for (user, act) in reader.uses(pointer) {
            match act {
                Act::Load(_) if !act.is_volatile() && !act.is_atomic() => {
                    loads.extend(user.position())
                }
                Act::Offset { .. } if !act.moves() => pending.push(user),
                _ => {
                    let (user, merge) = (reader.name(user), name(&reader.function[merge]));
                    return Err(format!("{user} uses {merge}, and is not a plain load"));
                }
            }
        }
    }
    loads.sort();
    Ok(loads)
}

fn is_safe_to_load<'a>(
    reader: &Reader<'a>,
    pointer: &'a Value,
    load: &Instruction,
    at: Position,
) -> bool {
    let (size, (base, offset)) = (reader.types.store_size(&load.ty), reader.base(pointer));
    let end = u64::try_from(offset).ok().and_then(|offset| offset.checked_add(size));
    let is_inside = end.zip(extent(reader, base)).is_some_and(|(end, bytes)| end <= bytes);
    let is_like_it = |line: &Placed| {
        let stored = line.store().map(|store| (store.pointer, &store.value.ty));
        let access = stored.or(line.load().map(|load| (load.pointer, load.ty)));
        access.is_some_and(|(other, ty)| other == pointer && reader.types.store_size(ty) >= size)
            && !line.has_flag("volatile")
    };
    // A call may free what was accessed before it.
    let earlier = reader.function.blocks()[at.block].instructions[..at.index].iter().rev();
    let mut since_call =
        earlier.take_while(|it| it.call().is_none() || !reader.types.may_write(it));
    is_inside || since_call.any(is_like_it)
}

/// How many bytes are known to lie at `base`.
fn extent(reader: &Reader, base: &Value) -> Option<u64> {
    let (types, function) = (reader.types, reader.function);
    if let Some(global) = base.global().and_then(|name| types.module.global(name)) {
        let is_there = global.linkage.as_deref() != Some("extern_weak");
        return is_there.then(|| types.store_size(&global.ty));
    }
    match function.def_use().definition(base.local()?)? {
        Definition::Instruction(at) => {
            let alloca = function[at].alloca().filter(|alloca| alloca.count.is_none())?;
            Some(types.store_size(alloca.allocated))
        }
        Definition::Parameter(index) => {
            let attributes = &function.header.parameters[index].attributes;
            let copied = || attributes.ty("byval").map(|ty| types.store_size(ty));
            attributes.number("dereferenceable").or_else(copied)
        }
        Definition::Block(_) => None,
    }
}
