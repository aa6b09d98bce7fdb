//! Demands on types that a signature cannot express: widths, lanes and shapes.

use super::{Called, Rule, printed_intrinsic};
use crate::ir::Type;
use crate::text::ordinal;
use crate::verifier::Explanation;
use crate::verifier::case::{Case, global};
use crate::verifier::rules::evidence::facts;

/// The least number of lanes, and their type.
pub fn lanes(ty: &Type) -> Option<(u64, &Type)> {
    if let Type::Vector { len, element, .. } = ty { Some((*len, element)) } else { None }
}

pub fn is_scalable(ty: &Type) -> bool {
    matches!(ty, Type::Vector { scalable: true, .. })
}

pub const TYPE: Rule = Rule {
    code: "intrinsic-overload",
    text: "An overloaded intrinsic exists only for the types on which it makes sense: whole pairs of \
           bytes for `bswap`, a mask as wide as the pointer's index for `ptrmask`, and so on.",
    messages: &[
        "bswap must be an even number of bytes",
        "result type must be at least 2 bits wide",
        "get_dynamic_area_offset result type",
        "llvm.ptrmask intrinsic first argument",
        "llvm.ptrmask intrinsic second argument",
        "unsized types cannot be used as memset patterns",
        "only supports global or constant memory",
        "Intrinsic has incorrect argument type",
    ],
    failing: "define i24 @f(i24 %x) {\n  %swapped = call i24 @llvm.bswap.i24(i24 %x)\n  ret i24 %swapped\n}",
    repaired: "define i32 @f(i32 %x) {\n  %swapped = call i32 @llvm.bswap.i32(i32 %x)\n  ret i32 %swapped\n}",
    explain: overload,
};

fn overload(case: &Case) -> Option<Explanation> {
    let printed = printed_intrinsic(case);
    let mut calls =
        Called::of(case).into_iter().chain(Called::all(case).filter(|called| match printed {
            Some(name) => called.name == name,
            None => case.site().is_none(),
        }));
    calls.find_map(|called| {
        let (index, required) = demand(called)?;
        let (role, ty, place) = match index {
            Some(index) => {
                let value = called.argument(index)?;
                (format!("the {} argument", ordinal(index)), &value.ty, called.place(value))
            }
            None => ("the result".to_owned(), &called.site.ty, called.site.range()),
        };
        Some(
            declared_first(called, format!("{} does not exist for `{ty}`", global(called.name)))
                .label(place, format!("{role} has type `{ty}`"))
                .evidence(facts(&[(role.as_str(), ty.to_string()), ("required", required.clone())]))
                .help(format!("use the overload in which {role} is {required}")),
        )
    })
}

/// Which argument, or else the result, falls short, and of what.
fn demand(called: Called) -> Option<(Option<usize>, String)> {
    let (case, layout) = (called.case, called.case.module.data_layout());
    let is = |words: &str, stem: &str| case.says(words) && called.name.contains(stem);
    let width = called.site.ty.scalar().int_width();
    if is("bswap", "bswap") {
        let wider = width?.next_multiple_of(16);
        (width? != wider).then(|| (None, format!("a multiple of 16 bits wide, such as `i{wider}`")))
    } else if is("2 bits", "cmp") {
        (width? < 2).then(|| (None, "`i2` or wider, to hold -1, 0 and 1".to_owned()))
    } else if is("dynamic_area", "dynamic.area") {
        let required = Type::Int(layout.pointer_width(layout.alloca_address_space));
        (called.site.ty != required)
            .then(|| (None, format!("`{required}`, as wide as a stack pointer")))
    } else if is("second argument", "ptrmask") {
        let index = layout.index_width(called.argument(0)?.ty.address_space()?);
        let required = called.argument(1)?.ty.with_scalar(Type::Int(index));
        Some((Some(1), format!("`{required}`, as wide as the pointer's index in the data layout")))
    } else if is("first argument", "ptrmask") {
        Some((Some(0), "a pointer or a vector of pointers".to_owned()))
    } else if is("unsized", "memset.pattern") {
        Some((Some(1), "a type with a size".to_owned()))
    } else if is("global or constant", "s.prefetch.data") {
        let is_local = matches!(called.argument(0)?.ty.address_space()?, 2 | 3 | 5);
        is_local.then(|| (Some(0), "a pointer to global (1) or constant (4) memory".to_owned()))
    } else if is("incorrect argument", "vector.reduce.") {
        let index = called.call.arguments.len().checked_sub(1)?;
        let (_, element) = lanes(&called.argument(index)?.ty)?;
        let (fits, kind) = match called.name.contains("reduce.f") {
            true => (matches!(element, Type::Float(_)), "floating-point values"),
            false => (element.int_width().is_some(), "integers"),
        };
        (!fits).then(|| (Some(index), format!("a vector of {kind}")))
    } else {
        None
    }
}

/// Where LLVM blames the intrinsic and not a call of it, the finding starts at its declaration.
fn declared_first(called: Called, title: String) -> Explanation {
    let declaration = called
        .case
        .module
        .function(called.name)
        .filter(|_| printed_intrinsic(called.case).is_some());
    Explanation::new(title)
        .label(declaration.and_then(|function| function.header_range()), "declared here")
        .caused_by(called.site.range())
}

pub const LANES: Rule = Rule {
    code: "intrinsic-lanes",
    text: "An intrinsic that works lane by lane needs the same number of lanes on both sides, or scalars on both.",
    messages: &[
        "llvm.ptrmask intrinsic arguments must",
        "return type and arguments must have the same number of elements",
        "ucmp/scmp argument and result types",
        "first argument and result vector lengths must be equal",
        "first argument and result disagree on vector use",
    ],
    failing: "\
define <2 x i8> @f(<4 x i32> %x) {
  %order = call <2 x i8> @llvm.scmp.v2i8.v4i32(<4 x i32> %x, <4 x i32> %x)
  ret <2 x i8> %order
}",
    repaired: "\
define <4 x i8> @f(<4 x i32> %x) {
  %order = call <4 x i8> @llvm.scmp.v4i8.v4i32(<4 x i32> %x, <4 x i32> %x)
  ret <4 x i8> %order
}",
    explain: |case| {
        let called = Called::of(case)?;
        let first = called.argument(0)?;
        let (role, other) = match case.says("ptrmask") {
            true => ("the mask", &called.argument(1)?.ty),
            false => ("the result", &called.site.ty),
        };
        let required = first.ty.with_scalar(other.scalar().clone());
        (required != *other).then(|| {
            Explanation::new(format!(
                "{role} of {} does not have the lanes of `{first}`",
                global(called.name)
            ))
            .label(called.place(first), format!("this is `{}`, and {role} is `{other}`", first.ty))
            .evidence(facts(&[
                ("the 1st argument", first.ty.to_string()),
                (role, other.to_string()),
            ]))
            .help(format!("give {role} the type `{required}`"))
        })
    },
};

pub const SUBVECTOR: Rule = Rule {
    code: "subvector",
    text: "The part that `llvm.vector.insert` or `llvm.vector.extract` moves has the whole vector's \
           element type, starts at a multiple of its own length, and lies inside the whole.",
    messages: &["vector_extract ", "vector_insert "],
    failing: "\
define <4 x i32> @f(<8 x i32> %whole) {
  %part = call <4 x i32> @llvm.vector.extract.v4i32.v8i32(<8 x i32> %whole, i64 2)
  ret <4 x i32> %part
}",
    repaired: "\
define <4 x i32> @f(<8 x i32> %whole) {
  %part = call <4 x i32> @llvm.vector.extract.v4i32.v8i32(<8 x i32> %whole, i64 4)
  ret <4 x i32> %part
}",
    explain: subvector,
};

fn subvector(case: &Case) -> Option<Explanation> {
    let stem = if case.says("vector_insert") { "vector.insert" } else { "vector.extract" };
    let mut calls = Called::of(case).into_iter().chain(Called::all(case));
    calls.find_map(|called| {
        let (whole, index) = (&called.argument(0)?.ty, called.call.arguments.last()?);
        let part = if stem == "vector.insert" { &called.argument(1)?.ty } else { &called.site.ty };
        let ((length, element), (taken, own)) = (lanes(whole)?, lanes(part)?);
        let start = index.unsigned().filter(|_| called.name.contains(stem))?;
        let end = start.saturating_add(taken);
        let placing = match length.checked_sub(taken) {
            Some(room) => format!(
                "use an index that is a multiple of {taken}, from 0 to {}",
                room - room.checked_rem(taken)?
            ),
            None => format!("use a part of at most {length} lanes, at index 0"),
        };
        let (is_fault, title, help) = if case.says("element type") {
            let help = format!("give the part the type `{}`", part.with_scalar(element.clone()));
            (
                element != own,
                format!("the part holds `{own}`, but the whole vector holds `{element}`"),
                help,
            )
        } else if case.says("multiple") {
            (
                !start.is_multiple_of(taken),
                format!("index {start} is not a multiple of the part's {taken} lanes"),
                placing,
            )
        } else {
            let overruns = end > length && is_scalable(whole) == is_scalable(part);
            (overruns, format!("the part ends at lane {end} of a vector of {length}"), placing)
        };
        is_fault.then(|| {
            Explanation::new(title)
                .label(called.place(index), format!("the part starts at lane {start}"))
                .evidence(facts(&[
                    ("whole", format!("{whole}, lanes [0, {length})")),
                    ("part", format!("{part}, lanes [{start}, {end})")),
                ]))
                .help(help)
        })
    })
}

pub const MATRIX: Rule = Rule {
    code: "matrix-shape",
    text: "A matrix is a flat vector of rows × columns numbers. All matrices of one operation hold the \
           same type, and a stride spans at least one column.",
    messages: &[
        "of a matrix operation does not",
        "Vector element type mismatch of the result",
        "Result type must be an integer or floating-point type",
        "Stride must be greater or equal than the number of rows",
    ],
    failing: "\
define <4 x float> @f(<4 x float> %m) {
  %t = call <4 x float> @llvm.matrix.transpose.v4f32(<4 x float> %m, i32 2, i32 3)
  ret <4 x float> %t
}",
    repaired: "\
define <4 x float> @f(<4 x float> %m) {
  %t = call <4 x float> @llvm.matrix.transpose.v4f32(<4 x float> %m, i32 2, i32 2)
  ret <4 x float> %t
}",
    explain: |case| {
        let printed = printed_intrinsic(case);
        let calls = || Called::all(case).filter(|called| called.name.starts_with("llvm.matrix."));
        // The parser may have renamed the overload.
        calls().filter(|called| Some(called.name) == printed).chain(calls()).find_map(matrix)
    },
};

fn matrix(called: Called) -> Option<Explanation> {
    let (case, arguments) = (called.case, called.call.arguments);
    let number =
        |from_end: usize| arguments.get(arguments.len().checked_sub(from_end)?)?.unsigned();
    let is_product = called.name.contains("multiply");
    let (rows, columns) = (number(if is_product { 3 } else { 2 })?, number(1)?);
    let first = &arguments.first()?.ty;
    let result = if called.name.contains("store") { first } else { &called.site.ty };
    let (role, ty, rows, columns) = match case.message.to_lowercase() {
        message if message.contains("first") && is_product => {
            ("first operand", first, rows, number(2)?)
        }
        message if message.contains("second") && is_product => {
            ("second operand", &arguments[1].ty, number(2)?, columns)
        }
        _ => ("matrix", result, rows, columns),
    };
    let ((length, element), cells) = (lanes(ty)?, rows.saturating_mul(columns));
    let (is_fault, title, help) = if case.says("Stride") {
        let stride = number(4).filter(|_| called.name.contains("column.major"))?;
        (
            stride < rows,
            format!("a stride of {stride} is less than the {rows} rows"),
            format!("use a stride of {rows} or more"),
        )
    } else if case.says("mismatch") {
        let title =
            format!("the {role} holds `{element}`, but the result holds `{}`", result.scalar());
        (
            element != result.scalar(),
            title,
            format!("convert the {role} to `{}`", ty.with_scalar(result.scalar().clone())),
        )
    } else if case.says("Result type") {
        let is_number = matches!(element, Type::Int(_) | Type::Float(_));
        (
            !is_number,
            format!("a matrix cannot hold `{element}`"),
            "use a vector of integers or floating-point values".to_owned(),
        )
    } else {
        let title = format!("the {role} is {rows} × {columns}, but its vector has {length} lanes");
        (
            cells != length,
            title,
            format!("give dimensions whose product is {length}, or resize the vector"),
        )
    };
    is_fault.then(|| {
        declared_first(called, title)
            .label(called.site.range(), "in this call")
            .evidence(facts(&[
                (role, ty.to_string()),
                ("shape", format!("{rows} rows × {columns} columns = {cells}")),
            ]))
            .help(help)
    })
}
