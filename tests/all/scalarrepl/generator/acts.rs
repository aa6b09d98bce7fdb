//! What a random function may do to its allocas.

use fastrand::Rng;

use super::{Byte, Component, Function, Object, Place, Target, Type};

pub type Act = fn(&mut Function);

/// One awkward use stops the pass, so a function keeps to acts that suit one kind of rewrite.
pub struct Style {
    pub ty: fn(&mut Rng) -> Type,
    pub most_bytes: usize,
    pub first: Act,
    pub acts: &'static [Act],
}

pub const STYLES: [Style; 8] = [
    Style {
        ty: |rng| Type::aggregate(rng, 2),
        most_bytes: 96,
        first: fill_all,
        acts: &[use_component, use_component, copy_component, set_component, sometimes, restart],
    },
    Style {
        ty: |rng| Type::aggregate(rng, 1),
        most_bytes: 32,
        first: fill_all,
        acts: &[use_component, use_as_integer, use_as_integer, copy_component, set_component],
    },
    Style {
        ty: |rng| Type::random(rng, 2),
        most_bytes: 16,
        first: fill_all,
        acts: &[use_component, pun, pun, pun, sometimes, set_bytes, copy_component, use_as_integer],
    },
    Style {
        ty: Type::vector,
        most_bytes: 32,
        first: fill_all,
        acts: &[use_component, use_lane, use_lane, index, index, sometimes, copy_component],
    },
    Style {
        ty: |rng| Type::random(rng, 1),
        most_bytes: 24,
        first: fill_all,
        acts: &[use_component, select, phi, sometimes],
    },
    Style {
        ty: |rng| Type::aggregate(rng, 1),
        most_bytes: 200,
        first: copy_constant,
        acts: &[read_first, read_first, read_first, read_first, read_first, index],
    },
    Style {
        ty: |rng| Type::aggregate(rng, 1),
        most_bytes: 24,
        first: fill_all,
        acts: &[use_component, copy_bytes, copy_bytes, set_bytes, copy_component, pun, escape],
    },
    Style {
        ty: |rng| Type::random(rng, 2),
        most_bytes: 48,
        first: |_| {},
        acts: &[
            fill_all,
            use_component,
            pun,
            use_lane,
            index,
            select,
            phi,
            copy_component,
            restart,
        ],
    },
];

fn whole(function: &mut Function, object: usize) -> Place {
    function.place_with(object, 0, function.objects[object].name.clone())
}

fn load_or_store(function: &mut Function, place: &Place, ty: &Type) {
    if function.rng.bool() { function.load(place, ty) } else { function.store(place, ty) }
}

fn fill_all(function: &mut Function) {
    for object in 0..function.global() {
        let (place, ty) = (whole(function, object), function.objects[object].ty.clone());
        match function.rng.usize(..4) {
            0 => memset(function, &place, ty.stride()),
            1 => function.store(&place, &ty),
            _ => ty.leaves().for_each(|leaf| {
                let place = function.place_of(object, &leaf);
                function.store(&place, &leaf.ty);
            }),
        }
    }
}

fn use_component(function: &mut Function) {
    let object = function.any_alloca();
    let component = function.any_component(object);
    let place = function.place_of(object, &component);
    load_or_store(function, &place, &component.ty);
}

fn use_as_integer(function: &mut Function) {
    let object = function.any_alloca();
    let (place, bytes) = (whole(function, object), function.objects[object].bytes.len());
    load_or_store(function, &place, &Type::Int(bytes * 8));
}

/// Any type at any offset.
fn pun(function: &mut Function) {
    let object = function.any_alloca();
    let depth = function.rng.usize(..4) / 3;
    let ty = Type::random(&mut function.rng, depth);
    let Some(room) = function.objects[object].bytes.len().checked_sub(ty.size()) else { return };
    let offset = function.rng.usize(..=room);
    let offset = if function.rng.bool() { offset } else { offset - offset % ty.size() };
    let place = function.place_at(object, offset);
    load_or_store(function, &place, &ty);
}

/// A vector or an array in an alloca, with its count and its element.
fn any_sequence(function: &mut Function, object: usize) -> Option<(Component, usize, Type)> {
    let components = function.objects[object].ty.components().into_iter();
    let sequences = components.filter_map(|component| match component.ty.clone() {
        Type::Vector(count, element) | Type::Array(count, element) => {
            Some((component, count, *element))
        }
        _ => None,
    });
    function.rng.choice(sequences.collect::<Vec<_>>())
}

fn use_lane(function: &mut Function) {
    let object = function.any_alloca();
    let Some((sequence, count, element)) = any_sequence(function, object) else { return };
    let offset = sequence.offset + function.rng.usize(..count) * element.stride();
    let place = function.place_at(object, offset);
    load_or_store(function, &place, &element);
}

fn index(function: &mut Function) {
    let object = function.any_alloca();
    let Some((sequence, count, element)) = any_sequence(function, object) else { return };
    let (at, width) = (function.rng.usize(..count), function.rng.choice([8, 32, 64]).unwrap());
    let index = function.hidden(&Type::Int(width), format!("i{width} {at}"));
    let Place { pointer, align, .. } = function.place_of(object, &sequence);
    let pointer = match function.rng.bool() {
        true => format!("getelementptr inbounds {}, ptr {pointer}, i64 0, {index}", sequence.ty),
        false => format!("getelementptr inbounds {element}, ptr {pointer}, {index}"),
    };
    let (pointer, offset) = (function.value(pointer), sequence.offset + at * element.stride());
    let place = Place { object, offset, pointer, align: align.min(element.align()) };
    load_or_store(function, &place, &element);
}

fn memset(function: &mut Function, Place { object, offset, pointer, align }: &Place, size: usize) {
    let byte = match function.rng.usize(..3) {
        0 => "i8 0".to_owned(),
        _ => function.any_value(&Type::Int(8)),
    };
    let arguments = format!("ptr align {align} {pointer}, {byte}, i64 {size}, i1 false");
    function.line(format!("call void @llvm.memset.p0.i64({arguments})"));
    function.set_bytes(*object, *offset, &vec![Byte::Defined; size]);
}

fn set_component(function: &mut Function) {
    let object = function.any_alloca();
    let component = function.any_component(object);
    let place = function.place_of(object, &component);
    memset(function, &place, component.ty.stride());
}

fn any_bytes(function: &mut Function, object: usize, size: usize) -> Place {
    let offset = function.rng.usize(..=function.objects[object].bytes.len() - size);
    function.place_at(object, offset)
}

fn set_bytes(function: &mut Function) {
    let object = function.any_alloca();
    let size = function.rng.usize(..=function.objects[object].bytes.len());
    let place = any_bytes(function, object, size);
    memset(function, &place, size);
}

fn copy(function: &mut Function, to: &Place, from: &Place, size: usize) {
    let overlaps = to.object == from.object && (1..size).contains(&to.offset.abs_diff(from.offset));
    let name = if overlaps || function.rng.usize(..4) == 0 { "memmove" } else { "memcpy" };
    let [target, source] = [to, from].map(|it| format!("ptr align {} {}", it.align, it.pointer));
    function.line(format!(
        "call void @llvm.{name}.p0.p0.i64({target}, {source}, i64 {size}, i1 false)"
    ));
    let bytes = function.objects[from.object].bytes[from.offset..][..size].to_vec();
    function.set_bytes(to.object, to.offset, &bytes);
}

/// A component of one of the first `objects`.
fn any_place_where(function: &mut Function, objects: usize, fits: impl Fn(&Type) -> bool) -> Place {
    let components = |(index, object): (usize, &Object)| {
        object.ty.components().into_iter().map(move |component| (index, component))
    };
    let all = function.objects[..objects].iter().enumerate().flat_map(components);
    let fitting: Vec<_> = all.filter(|(_, component)| fits(&component.ty)).collect();
    let (object, component) = function.rng.choice(fitting).unwrap();
    function.place_of(object, &component)
}

/// From any component of the same size, even itself.
fn copy_component(function: &mut Function) {
    let object = function.any_alloca();
    let component = match function.rng.bool() {
        true => function.any_component(object),
        false => function.objects[object].ty.components().swap_remove(0),
    };
    let (to, size) = (function.place_of(object, &component), component.ty.stride());
    let from = any_place_where(function, function.objects.len(), |ty| ty.stride() == size);
    copy(function, &to, &from, size);
}

fn copy_bytes(function: &mut Function) {
    let objects = [function.any_alloca(), function.rng.usize(..function.objects.len())];
    let [one, other] = objects.map(|object| function.objects[object].bytes.len());
    let size = function.rng.usize(1..=one.min(other));
    let [to, from] = objects.map(|object| any_bytes(function, object, size));
    copy(function, &to, &from, size);
}

fn copy_constant(function: &mut Function) {
    let [to, from] = [0, function.global()].map(|object| whole(function, object));
    copy(function, &to, &from, function.objects[0].bytes.len());
}

fn read_first(function: &mut Function) {
    let component = function.any_component(0);
    let place = function.place_of(0, &component);
    function.load(&place, &component.ty);
}

/// Two places that hold the same type.
fn two_places(function: &mut Function) -> ([Place; 2], Type) {
    let object = function.any_alloca();
    let component = function.any_component(object);
    let one = function.place_of(object, &component);
    let other = any_place_where(function, function.global(), |ty| *ty == component.ty);
    ([one, other], component.ty)
}

/// Mostly loads. A store may come between the choice and the load, which must then see it.
fn use_choice(function: &mut Function, [chosen, other]: [&Place; 2], pointer: String, ty: &Type) {
    let place = Place { pointer, align: chosen.align.min(other.align), ..chosen.clone() };
    match function.rng.usize(..8) {
        0 => function.store(&place, ty),
        1 => function.store(chosen, ty),
        _ => {}
    }
    function.load(&place, ty);
}

fn select(function: &mut Function) {
    let ([one, other], ty) = two_places(function);
    let is_first = function.rng.bool();
    let test = function.value(format!("icmp eq i1 %yes, {is_first}"));
    let pointer =
        function.value(format!("select i1 {test}, ptr {}, ptr {}", one.pointer, other.pointer));
    use_choice(function, if is_first { [&one, &other] } else { [&other, &one] }, pointer, &ty);
}

fn phi(function: &mut Function) {
    let ([one, other], ty) = two_places(function);
    let (is_taken, before, arm) = function.branch(|function| function.store(&one, &ty));
    let pointer = function
        .value(format!("phi ptr [ {}, %{arm} ], [ {}, %{before} ]", one.pointer, other.pointer));
    use_choice(function, if is_taken { [&one, &other] } else { [&other, &one] }, pointer, &ty);
}

fn sometimes(function: &mut Function) {
    function.branch(|function| {
        let object = function.any_alloca();
        let component = function.any_component(object);
        let place = function.place_of(object, &component);
        function.store(&place, &component.ty);
    });
}

/// Ends an alloca's lifetime and starts another. Its first must then be started too.
fn restart(function: &mut Function) {
    let object = function.any_alloca();
    let Object { name, ty, bytes } = &mut function.objects[object];
    bytes.fill(Byte::Undefined);
    let (name, ty) = (name.clone(), ty.clone());
    let marker =
        |end| format!("call void @llvm.lifetime.{end}.p0(i64 {}, ptr {name})", ty.stride());
    let last_alloca = function.body.rfind(" = alloca ").unwrap();
    let after = last_alloca + function.body[last_alloca..].find('\n').unwrap() + 1;
    if !function.body.contains(&marker("start")) {
        function.body.insert_str(after, &format!("  {}\n", marker("start")));
    }
    function.line(marker("end"));
    function.line(marker("start"));
    let place = whole(function, object);
    function.store(&place, &ty);
}

/// Such an alloca stays, and others copy to and from it. It could not be folded.
fn escape(function: &mut Function) {
    if function.target == Target::Host {
        let object = function.any_alloca();
        function.line(format!("store ptr {}, ptr @escaped", function.objects[object].name));
    }
}
