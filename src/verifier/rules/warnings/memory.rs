//! Accesses that do not fit their variable.

use rustc_hash::FxHashSet;

use crate::ir::{Entry, Function, Placed, Type, Value};
use crate::text::counted;
use crate::verifier::case::{Case, Site, local};
use crate::verifier::fix::Fix;
use crate::verifier::rules::builders::ANY_MESSAGE;
use crate::verifier::rules::edits::{drop_alignment, insert, move_before};
use crate::verifier::rules::instructions::conversion::{conversion, held_type};
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::{defining_site, definition_range, is_from_builder, sites};
use crate::verifier::{Explanation, Rule};

pub const BOUNDS: Rule = rule!("out-of-bounds", bounds,
    "An access stays inside its object. A pointer has no type to check that by, so one that does \
     not is valid, but undefined when it runs.",
    ["Buffer overflow"],
    "define void @f() {\n  %a = alloca i32\n  store " ["i64" => "i32"] " 0, ptr %a\n  ret void\n}");

pub const FIRST_INDEX: Rule = rule!("gep-first-index", first_index,
    "The first index of a `getelementptr` steps over whole objects. To enter the one at its base, \
     that index is 0, and the element's comes second.",
    ANY_MESSAGE,
    "define void @f(i32 %i) {\n  %a = alloca [4 x i32]\n  %p = getelementptr [4 x i32], ptr %a, "
    ["" => "i32 0, "] "i32 %i\n  store i32 1, ptr %p\n  ret void\n}");

pub const NOT_LOADED: Rule = rule!("pointer-not-loaded", not_loaded,
    "A variable that holds a pointer has an address of its own. To reach what the pointer points \
     to, load the pointer first.",
    ANY_MESSAGE,
    "@items = external global ptr\n\ndefine void @f(i32 %i) {\n"
    ["  %p = getelementptr i32, ptr @items, i32 %i" =>
     "  %base = load ptr, ptr @items\n  %p = getelementptr i32, ptr %base, i32 %i"]
    "\n  store i32 1, ptr %p\n  ret void\n}");

pub const SLOT_TYPE: Rule = rule!("variable-type", slot_type,
    "`store` and `load` move bits, and never convert. What is stored as one type and loaded as \
     another is not the same number.",
    ANY_MESSAGE,
    "define i64 @f() {\n  %a = alloca i64\n  store " ["i32" => "i64"] " 1, ptr %a\n  \
     %v = load i64, ptr %a\n  ret i64 %v\n}");

pub const UNSET: Rule = rule!("variable-unset", unset,
    "An `alloca` starts with no value, not with zero.",
    ANY_MESSAGE,
    "define i32 @f() {\n  %a = alloca i32\n" ["" => "  store i32 0, ptr %a\n"] "  %v = load i32, ptr %a\n  ret i32 %v\n}");

pub const IN_LOOP: Rule = rule!("alloca-in-loop", in_loop,
    "An `alloca` takes new stack each time that it runs, until the function returns. Only those in \
     the entry block are promoted to registers.",
    ANY_MESSAGE,
    "define void @f() {\n" ["  br label %loop\nloop:\n  %a = alloca i32" => "  %a = alloca i32\n  br label %loop\nloop:"]
    "\n  br label %loop\n}");

/// The address and the type of a `load` or a `store`.
fn access(site: Site<'_>) -> Option<(&Value, &Type)> {
    let placed = site.placed();
    let load = placed.load().map(|load| (load.pointer, load.ty));
    load.or(placed.store().map(|store| (store.pointer, &store.value.ty)))
}

fn place_of(case: &Case, function: &Function, object: &Value) -> Option<std::ops::Range<usize>> {
    match object.global() {
        Some(name) => case.range_of_entry(Entry::Global(name)),
        None => definition_range(case, function, object.local()?),
    }
}

fn bounds(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let opcode = site.opcode.keyword();
    let beyond = Explanation::new(format!("this `{opcode}` reaches outside its object"));
    let Some((address, ty)) = access(site) else {
        return Some(
            beyond.label(site.range(), "").help("pass a length, in bytes, that fits both objects"),
        );
    };
    if let Some(explanation) = first_index(case).or_else(|| not_loaded(case)) {
        return Some(explanation);
    }
    let size = |ty: &Type| case.module.layout(ty).map(|layout| layout.store_size as usize);
    let held = held_type(case, site, address);
    if let Some(held) = held.filter(|held| size(held) < size(ty)) {
        let (moved, room) = (counted(size(ty)?, "byte"), size(&held)?);
        return Some(
            Explanation::new(format!("this `{opcode}` of `{ty}` takes {moved}, but `{address}` holds `{held}`, which has {room}"))
                .label(site.range(), "")
                .label(place_of(case, site.function, address), format!("holds `{held}`"))
                .fix(fitting(case, site, address, &held)),
        );
    }
    let made = site.function.defining(address).map(|it| &*it.instruction).or(address.expression());
    let Some(gep) = made.and_then(|it| it.gep()) else {
        return Some(
            beyond
                .label(site.range(), "")
                .help("keep the access inside the object, or make that larger"),
        );
    };
    let object = held_type(case, site, gep.base);
    let help = match (&object, gep.indices) {
        (Some(object), _) if object != gep.source && gep.indices.len() > 1 => {
            format!(
                "`{}` holds `{object}`, not `{}`: allocate the type that is indexed",
                gep.base, gep.source
            )
        }
        (Some(Type::Array { len, .. }), _) => {
            format!("use an index below {len}: they count from 0")
        }
        _ => "use a smaller index, or allocate room for more elements".to_owned(),
    };
    Some(
        beyond
            .label(site.range(), "")
            .label(defining_site(site.function, address).and_then(|it| it.range()), "the address")
            .label(place_of(case, site.function, gep.base), "the object")
            .help(help),
    )
}

fn fitting(case: &Case, site: Site, address: &Value, held: &Type) -> Fix {
    let Some(store) = site.placed().store() else {
        return Fix::advice(format!(
            "load `{held}`, the type that `{address}` holds, and convert that if need be"
        ));
    };
    let mut fix = conversion(case, site, store.value, &store.value.ty, held);
    fix.help += &format!("; or make `{address}` hold `{}`", store.value.ty);
    if !fix.edits.is_empty() {
        fix.edits.extend(drop_alignment(&site).filter(|(range, _)| !range.is_empty()));
    }
    fix
}

fn first_index(case: &Case) -> Option<Explanation> {
    let user = case.site()?;
    let (address, ty) = access(user)?;
    let site = defining_site(user.function, address)?;
    let gep = site.placed().gep()?;
    let [index] = gep.indices else { return None };
    let is_single = match user.function.defining(gep.base) {
        Some(placed) => placed.alloca().is_some_and(|alloca| alloca.count.is_none()),
        None => gep
            .base
            .global()
            .and_then(|it| case.module.global(it))
            .is_some_and(|it| it.initializer.is_some()),
    };
    let whole = gep.source;
    let is_entered = case.module.resolve(whole).element(0).is_some()
        && held_type(case, site, gep.base).as_ref() == Some(whole);
    (is_single && is_entered && index.int() != Some(0) && ty != whole).then_some(())?;
    Some(
        Explanation::new(format!("this index steps over the whole of `{}`, not into it", gep.base))
            .label(case.range_of(&index.text), format!("counts objects of type `{whole}`"))
            .label(user.range(), "so this is outside")
            .fix(Fix::new(
                "put `i32 0` before the index",
                [insert(case.range_of(&gep.base.text)?.end, ", i32 0")],
            )),
    )
}

fn not_loaded(case: &Case) -> Option<Explanation> {
    let user = case.site()?;
    let (address, accessed) = access(user)?;
    let indexing = defining_site(user.function, address).filter(|site| site.gep().is_some());
    let (site, slot, ty) = match indexing.and_then(|site| Some((site, site.placed().gep()?))) {
        Some((site, gep)) => (site, gep.base, gep.source),
        None => (user, address, accessed),
    };
    let is_variable = user
        .function
        .defining(slot)
        .is_none_or(|it| it.alloca().is_some_and(|it| it.count.is_none()));
    let held =
        held_type(case, site, slot).filter(|held| is_variable && matches!(held, Type::Ptr(_)))?;
    // A compiler may read a pointer's own bytes, or its bits as an integer.
    let is_pun = matches!(ty, Type::Int(8) | Type::Byte(_)) && !is_from_builder(case)
        || indexing.is_none() && *ty == Type::Int(64);
    let is_pointer_itself = indexing.is_none() && !matches!(ty, Type::Int(_) | Type::Float(_));
    (*ty != held && !is_pun && !is_pointer_itself).then(|| {
        Explanation::new(format!("`{slot}` holds a pointer, but is used as the address of `{ty}`"))
            .label(case.range_of(&slot.text), "the variable itself")
            .label(place_of(case, site.function, slot), format!("holds `{held}`"))
            .help(format!(
                "read the pointer first with `load {held}, {} {slot}`, and use that; if the \
                 variable is meant to hold `{ty}`, allocate that type",
                slot.ty
            ))
    })
}

/// The instructions that use a local.
fn users<'a>(function: &'a Function, name: &str) -> impl Iterator<Item = Site<'a>> + use<'a> {
    function.def_use().uses(name).iter().map(move |each| Site { function, position: each.user })
}

fn slot_type(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let (slot, moved) = access(site)?;
    let held = held_type(case, site, slot).filter(|held| held != moved)?;
    let is_number = |ty: &Type| matches!(ty, Type::Int(_) | Type::Float(_));
    let size = |ty: &Type| case.module.layout(ty).map(|layout| layout.store_size);
    let is_element = |placed: &Placed| placed.gep().is_some_and(|gep| gep.indices.len() < 2);
    // C puns types, and the optimizer merges neighbouring accesses.
    let may_be_meant = !is_from_builder(case)
        && (size(&held) == size(moved)
            || site.load().is_some()
            || *moved == Type::Int(8)
            || site.function.defining(slot).is_some_and(|placed| placed.alloca().is_none()));
    let is_flag = size(&held) == Some(1) && size(moved) == Some(1);
    let is_plain = !site.function.defining(slot).is_some_and(is_element);
    (is_plain && is_number(&held) && is_number(moved) && !may_be_meant && !is_flag).then_some(())?;
    // A front end computes a field's address anew for each access.
    let operation = |site: Site, address: &Value| match site.function.defining(address) {
        Some(placed) if placed.gep().is_some() => {
            placed.text.split_once('=').map(|it| it.1.to_owned())
        }
        _ => Some(address.to_string()),
    };
    let own = operation(site, slot);
    let is_counterpart = |other: &Site| {
        other.opcode != site.opcode
            && access(*other)
                .is_some_and(|(address, ty)| *ty == held && operation(*other, address) == own)
    };
    let other = sites(site.function).find(is_counterpart).and_then(|other| other.range());
    (other.is_some() || slot.global().is_some()).then_some(())?;
    let opcode = site.opcode.keyword();
    Some(
        Explanation::new(format!("`{slot}` holds `{held}`, but this {opcode}s `{moved}`"))
            .label(site.range(), format!("as `{moved}`"))
            .label(other.or(place_of(case, site.function, slot)), format!("as `{held}`"))
            .fix(fitting(case, site, slot, &held)),
    )
}

fn unset(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let (alloca, name) = (site.alloca()?, site.name.as_ref()?);
    // Compilers load empty structs, and padding.
    matches!(alloca.allocated, Type::Int(_) | Type::Float(_) | Type::Ptr(_)).then_some(())?;
    let is_used = |load: &Site| {
        load.name.as_ref().is_some_and(|name| users(site.function, name).next().is_some())
    };
    let load = users(site.function, name).find(|load| {
        is_used(load) && site.function.dominators().is_reachable(load.position.block)
    })?;
    users(site.function, name).all(|user| user.load().is_some()).then(|| {
        Explanation::new(format!("{} is read, but nothing is ever stored in it", local(name)))
            .label(load.range(), "reads no value")
            .label(site.range(), "made here")
            .help("store its first value after the `alloca`; for a parameter, store the argument")
    })
}

fn in_loop(case: &Case) -> Option<Explanation> {
    let site = case.site().filter(|site| site.position.block > 0)?;
    let (function, name) = (site.function, site.name.as_ref()?);
    site.alloca().filter(|alloca| alloca.count.is_none() && !site.has_flag("inalloca"))?;
    let (mut seen, mut next) = (FxHashSet::default(), vec![site.position.block]);
    while let Some(block) = next.pop() {
        next.extend(function.cfg().successors(block).iter().filter(|&&to| seen.insert(to)));
    }
    let restores =
        |each: Site| each.callee_name().is_some_and(|it| it.starts_with("llvm.stackrestore"));
    let first = function.blocks()[0].instructions.first()?;
    (seen.contains(&site.position.block) && !sites(function).any(restores)).then(|| {
        Explanation::new(format!("{} takes more stack in each round of its loop", local(name)))
            .label(site.range(), "")
            .fix(Fix::new("move the `alloca` to the entry block", move_before(case, site, first)))
    })
}
