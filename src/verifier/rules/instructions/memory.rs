//! Addresses, accesses and stack slots.

use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::{NESTING_LIMIT, Opcode, Type};
use crate::verifier::case::{Case, Subject, local};
use crate::verifier::rules::evidence::{marked_table, sentence};
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::{caret, word_in};
use crate::verifier::{Explanation, Rule};

pub const INDEX: Rule = rule!("gep-index", index,
    "The first index of a `getelementptr` steps over whole objects. Each later one enters an array, \
     a vector or a struct, whose fields take a constant `i32`. It never follows a pointer.",
    ["invalid getelementptr indices", "Invalid indices for GEP pointer type"],
    "define ptr @f(ptr %p) {\n  %q = getelementptr { i32, i32 }, ptr %p, i64 0, i32 " ["2" => "1"]
    "\n  ret ptr %q\n}");

pub const ORDERING: Rule = rule!("atomic-ordering", ordering,
    "Only a read can acquire and only a write can release. A `fence` must do one or both, and only \
     loads and stores can be `unordered`.",
    ["cannot use Release ordering", "cannot use Acquire ordering", "cannot have Release ordering",
     "cannot have Acquire ordering", "invalid cmpxchg success ordering", "invalid cmpxchg failure ordering",
     "cannot be unordered", "fence cannot be monotonic", "fence instructions may only have"],
    "define i32 @f(ptr %p) {\n  %v = load atomic i32, ptr %p " ["release" => "acquire"]
    ", align 4\n  ret i32 %v\n}");

pub const ATOMIC_TYPE: Rule = rule!("atomic-type", atomic_type,
    "An atomic access moves a number, a pointer or a vector, whose size in bytes is a power of two.",
    ["atomic memory access'", "atomic load operand must have", "atomic store operand must have",
     "atomicrmw operand must be power-of-two"],
    "define void @f(ptr %p) {\n  store atomic " ["i24" => "i32"] " 0, ptr %p release, align 4\n  ret void\n}");

pub const UNSIZED: Rule = rule!("unsized-type", without_size,
    "A type that is allocated, loaded, stored or indexed must have a size.",
    ["Cannot allocate unsized type", "invalid type for alloca", "loading unsized types", "storing unsized types",
     "base element of getelementptr must be sized", "GEP into unsized type"],
    "%T = type " ["opaque" => "{ i32 }"] "\n\ndefine void @f() {\n  %p = alloca %T\n  ret void\n}");

pub const ALIGNMENT: Rule = rule!("alignment", alignment,
    "An alignment is a power of two, up to 2^32 bytes. An atomic load or store must state one.",
    ["alignment is not a power of two", "huge alignments are not supported", "must have explicit non-zero alignment"],
    "define void @f() {\n  %p = alloca i32, align " ["12" => "16"] "\n  ret void\n}");

pub const STACK_SPACE: Rule = rule!("alloca-address-space", stack_space,
    "On AMDGPU the stack is in address space 5, so each `alloca` must be there.",
    ["alloca on amdgpu must be in addrspace(5)"],
    "target triple = \"amdgcn-amd-amdhsa\"\n\ndefine void @f() {\n  %p = alloca i32, addrspace("
    ["1" => "5"] ")\n  ret void\n}");

pub const TARGET_TYPE: Rule = rule!("target-type", target_type,
    "A `target(...)` type can be held in a global or on the stack only if LLVM knows that its target allows it.",
    ["has illegal target extension type"],
    "@g = external global " ["target(\"handle\")" => "ptr"] "");

fn index(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let gep = site.gep()?;
    let (mut ty, mut rows) = (gep.source.clone(), Vec::new());
    for (number, index) in gep.indices.iter().enumerate() {
        let step = match case.module.resolve(&ty) {
            _ if number == 0 => Ok(ty.clone()),
            Type::Array { element, .. } | Type::Vector { element, .. } => Ok((*element).clone()),
            Type::Struct { fields, .. } => match index.splat_int() {
                None => Err((
                    "is not constant",
                    "name the field with a constant, or use an array".to_owned(),
                )),
                Some(field) if *index.ty.scalar() != Type::Int(32) => {
                    Err(("is not an `i32`", format!("write `i32 {field}`")))
                }
                Some(field) => {
                    usize::try_from(field).ok().and_then(|field| fields.get(field)).cloned().ok_or(
                        (
                            "names no field",
                            format!("use an index below {}, the number of fields", fields.len()),
                        ),
                    )
                }
            },
            Type::Ptr(_) => Err((
                "would follow a pointer",
                "`load` the pointer, and index that with a second `getelementptr`".to_owned(),
            )),
            _ => Err(("has nothing to select", "remove this index and those after it".to_owned())),
        };
        let within = if number == 0 { "memory".to_owned() } else { ty.to_string() };
        let reached = step.as_ref().map_or("nothing".to_owned(), Type::to_string);
        rows.push((step.is_err(), [format!("{} {index}", index.ty), within, reached]));
        match step {
            Ok(next) => ty = next,
            Err((fault, help)) => {
                return Some(
                    Explanation::new(format!("the index `{index}` into `{ty}` {fault}"))
                        .label(case.range_of(&index.text), "")
                        .evidence(marked_table(["index", "into", "reaches"], rows))
                        .help(help),
                );
            }
        }
    }
    None
}

fn ordering(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let on_failure = case.says("failure");
    let allowed = match site.opcode {
        Opcode::Load => "`unordered`, `monotonic`, `acquire` or `seq_cst`",
        Opcode::Store => "`unordered`, `monotonic`, `release` or `seq_cst`",
        Opcode::Fence => "`acquire`, `release`, `acq_rel` or `seq_cst`",
        _ if on_failure => "`monotonic`, `acquire` or `seq_cst`",
        _ => "`monotonic`, `acquire`, `release`, `acq_rel` or `seq_cst`",
    };
    let found = if on_failure {
        site.flags.last()?
    } else {
        site.flags.iter().find(|flag| Some(flag.as_str()) == site.ordering())?
    };
    let when = if on_failure { " when it fails, since it then only reads" } else { "" };
    Some(
        Explanation::new(format!("`{}` cannot be `{found}`{when}", site.opcode.keyword()))
            .label(case.range_of(found), "")
            .help(format!("use {allowed}")),
    )
}

fn atomic_type(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let ty = match site.opcode {
        Opcode::Load => &site.ty,
        Opcode::Store => &site.operands.first()?.ty,
        _ => &site.operands.get(1)?.ty,
    };
    let bits = case.module.layout(ty)?.bits;
    let fitting = bits.checked_next_power_of_two()?.max(8);
    let fault = if case.says("operand must have integer") {
        "an aggregate".to_owned()
    } else {
        format!("a {bits}-bit type")
    };
    Some(
        Explanation::new(format!("`{ty}`, {fault}, cannot be accessed atomically"))
            .label(word_in(case, site.range(), &[&ty.to_string()]), "")
            .help(format!("keep the value in an `i{fitting}`, and convert it outside the access")),
    )
}

fn without_size(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let ty = (site.alloca().map(|alloca| alloca.allocated))
        .or(site.load().map(|load| load.ty))
        .or(site.store().map(|store| &store.value.ty))
        .or(site.gep().map(|gep| gep.source))?;
    let inner = |ty: &Type| match case.module.resolve(ty) {
        Type::Array { element, .. } => Some((*element).clone()),
        Type::Struct { fields, .. } => {
            fields.iter().find(|field| case.module.layout(field).is_none()).cloned()
        }
        _ => None,
    };
    let cause = std::iter::successors(Some(ty.clone()), inner).take(NESTING_LIMIT).last()?;
    let (reason, help) = match case.module.resolve(&cause) {
        Type::Named(_) => {
            ("has no body", format!("define `{cause} = type {{ ... }}`, or hold a `ptr` to it"))
        }
        Type::Target(_) => {
            ("is a target's own type, with no layout", "keep the value in registers".to_owned())
        }
        Type::Token | Type::Void | Type::Label | Type::Metadata | Type::Function(_) => {
            ("is not data that memory can hold", "use a type with a size, such as `ptr`".to_owned())
        }
        Type::Struct { fields, .. }
            if fields.iter().any(|field| matches!(field, Type::Vector { scalable: true, .. })) =>
        {
            (
                "mixes a scalable vector with other types",
                "keep each field in memory of its own".to_owned(),
            )
        }
        _ => return None,
    };
    Some(
        Explanation::new(format!(
            "`{}` needs the size of `{ty}`, which has none",
            site.opcode.keyword()
        ))
        .label(word_in(case, site.range(), &[&ty.to_string()]), "")
        .evidence(sentence(&format!("`{cause}` {reason}")))
        .help(help),
    )
}

fn alignment(case: &Case) -> Option<Explanation> {
    if case.says("explicit") {
        let site = case.site()?;
        let ty = site.store().map_or(&site.ty, |store| &store.value.ty);
        let size = case.module.layout(ty)?.store_size.checked_next_power_of_two()?;
        let title = format!("the atomic `{}` states no alignment", site.opcode.keyword());
        return Some(
            Explanation::new(title).label(site.range(), "").help(format!("add `, align {size}`")),
        );
    }
    let start = caret(case)?.start;
    let number = tokens(&case.text[start..]).take(3).find(|token| token.kind == TokenKind::Int)?;
    let found: u64 = number.text.parse().ok()?;
    let lower = 1_u64 << found.max(1).ilog2().min(32);
    let fault = if found.is_power_of_two() { "over 2^32" } else { "not a power of two" };
    Some(
        Explanation::new(format!("the alignment {found} is {fault}"))
            .label(Some(start + number.start..start + number.end()), "")
            .help(format!("use a power of two that the address meets, such as {lower}")),
    )
}

fn stack_space(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let (name, space) = (local(site.name.as_ref()?), site.ty.address_space()?);
    Some(
        Explanation::new(format!("{name} is in address space {space}, but the stack is in 5"))
            .label(site.range(), "")
            .evidence(sentence(&format!("the target is `{}`", case.module.triple)))
            .help(format!(
                "allocate it with `addrspace(5)`, and `addrspacecast` it to `{}`",
                site.ty
            )),
    )
}

fn target_type(case: &Case) -> Option<Explanation> {
    let (ty, range, place) = match case.site() {
        Some(site) => (site.alloca()?.allocated.clone(), site.range(), "on the stack"),
        None => {
            let name = case.message.strip_prefix("Global @")?.rsplit_once(" has illegal")?.0;
            let global = case.module.global(name)?;
            (
                global.ty.clone(),
                case.range_of_subject(&Subject::Global(global.name.clone())),
                "in a global",
            )
        }
    };
    Some(
        Explanation::new(format!("`{ty}` cannot be kept {place}")).label(range, "").help(
            "pass the target's value in registers, or keep a `ptr` or an integer handle instead",
        ),
    )
}
