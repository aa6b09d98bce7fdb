//! Attributes against the types that they describe.

use super::{Holder, Rule, quoted};
use crate::ir::{Attribute, Type};
use crate::verifier::Explanation;
use crate::verifier::case::Case;
use crate::verifier::rules::evidence::facts;

pub const WRONG_TYPE: Rule = Rule {
    code: "attribute-type",
    text: "Most attributes describe one kind of value: `zeroext` an integer, `nonnull` a pointer, \
           `nofpclass` a floating-point value, `range` an integer of its own width.",
    messages: &["applied to incompatible type", "Range bit width must match type bit width"],
    failing: "declare void @f(i64 nonnull %address)",
    repaired: "declare void @f(ptr nonnull %address)",
    explain: wrong_type,
};

fn wrong_type(case: &Case) -> Option<Explanation> {
    let name =
        quoted(case.message).map_or(Some("range"), |printed| printed.split(['(', ' ']).next())?;
    let holders = Holder::all(case);
    let explained = holders.iter().find_map(|holder| {
        let (ty, attribute) = (holder.ty?, holder.attributes.find(name)?);
        let required = unmet_demand(attribute, &case.module.resolve(ty))?;
        let (text, place) = (&attribute.text, &holder.name);
        let title = format!("`{text}` does not apply to {place}, which has type `{ty}`");
        Some(
            holder
                .mark(Explanation::new(title), attribute, format!("needs {required}"))
                .evidence(facts(&[("type", ty.to_string()), ("required", required.clone())]))
                .help(format!("remove `{text}` from {place}, or make that {required}")),
        )
    });
    explained.or_else(|| upgraded_alignment(case))
}

/// The parser turns the alignment operand of an old masked intrinsic into `align` on its pointers.
fn upgraded_alignment(case: &Case) -> Option<Explanation> {
    let site = case.site().filter(|_| case.says("'align"))?;
    let name = site.callee_name()?.strip_prefix("llvm.masked.")?;
    let pointer = site.operands.get(usize::from(name.starts_with('s')))?;
    pointer.ty.address_space().is_none().then(|| {
        Explanation::new(format!("`{pointer}` is given an alignment, but is not a pointer"))
            .label(case.range_of(&pointer.text), format!("this has type `{}`", pointer.ty))
            .help(format!("pass a `{}` here", pointer.ty.with_scalar(Type::Ptr(0))))
    })
}

fn unmet_demand(attribute: &Attribute, ty: &Type) -> Option<String> {
    let (fits, required) = match attribute.name.as_str() {
        "zeroext" | "signext" | "noext" | "allocalign" => (ty.int_width().is_some(), "an integer"),
        "align" => (ty.address_space().is_some(), "a pointer or a vector of pointers"),
        "noundef" => (*ty != Type::Void, "a value"),
        "nofpclass" => (holds_floats(ty), "a floating-point value"),
        "range" => {
            let own = attribute.argument.as_ref()?.split_whitespace().next()?;
            return (ty.scalar().to_string() != own)
                .then(|| format!("an `{own}` or a vector of them"));
        }
        _ => (matches!(ty, Type::Ptr(_)), "a pointer"),
    };
    (!fits).then(|| required.to_owned())
}

fn holds_floats(ty: &Type) -> bool {
    match ty {
        Type::Array { element, .. } => holds_floats(element),
        Type::Struct { fields, .. } => fields
            .first()
            .is_some_and(|first| holds_floats(first) && fields.iter().all(|field| field == first)),
        _ => matches!(ty.scalar(), Type::Float(_)),
    }
}

pub const POINTEE: Rule = Rule {
    code: "attribute-pointee-size",
    text: "`byval`, `byref`, `inalloca` and `preallocated` stand for memory of their type, which needs a known size under 4 GiB.",
    messages: &["does not support unsized types", "' arguments are unsupported"],
    failing: "%T = type opaque\ndeclare void @f(ptr byval(%T) %p)",
    repaired: "%T = type { i32, i32 }\ndeclare void @f(ptr byval(%T) %p)",
    explain: |case| {
        let name = quoted(case.message)?;
        Holder::all(case).iter().find_map(|holder| {
            let attribute = holder.attributes.find(name)?;
            let ty = attribute.ty.as_ref()?;
            let (fault, help) = match case.module.layout(ty).map(|layout| layout.alloc_size) {
                None if case.says("unsized") => {
                    ("has no size".to_owned(), "name a type whose body is known")
                }
                Some(size) if case.says("huge") && size >= 1 << 32 => {
                    (format!("takes {size} bytes"), "name a type under 4294967296 bytes")
                }
                _ => return None,
            };
            let title = format!("{} is `{name}` of a type that {fault}", holder.name);
            let explanation =
                holder.mark(Explanation::new(title), attribute, format!("`{ty}` {fault}"));
            Some(explanation.help(format!("{help}, or pass a plain pointer without `{name}`")))
        })
    },
};

pub const RETURNED: Rule = Rule {
    code: "returned-type",
    text: "`returned` says that the function returns that argument, so the two have one type.",
    messages: &["Incompatible argument and return types for 'returned'"],
    failing: "declare i64 @f(i32 returned %x)",
    repaired: "declare i32 @f(i32 returned %x)",
    explain: |case| {
        let holders = Holder::all(case);
        let holder = holders.iter().find(|holder| holder.attributes.has("returned"))?;
        let (name, ty, result) = (&holder.name, holder.ty?, holders.get(1)?.ty?);
        let explanation =
            Explanation::new(format!("{name} is `{ty}`, so it cannot be returned as `{result}`"));
        Some(
            holder
                .mark(
                    explanation,
                    holder.attributes.find("returned")?,
                    format!("the result is `{result}`"),
                )
                .help(format!("remove `returned` from {name}, or return `{ty}`")),
        )
    },
};
