//! Instructions on structs, arrays and vectors, and on the bits of a number.

use super::refused;
use crate::ir::{Opcode, Type, Value, ValueKind};
use crate::text::counted;
use crate::verifier::case::{Case, Site};
use crate::verifier::rules::instructions::conversion::held_type;
use crate::verifier::rules::macros::rule;
use crate::verifier::{Explanation, Rule};

pub const AGGREGATE: Rule = rule!("operand-shape", shape,
    "`extractvalue` and `insertvalue` take a struct or an array, by value, and constant indices. \
     `extractelement`, `insertelement` and `shufflevector` take vectors. Bitwise operations take \
     integers, and memory is reached with `getelementptr`.",
    ["extractvalue", "insertvalue", "extractelement", "insertelement", "shufflevector",
     "instruction requires integer", "atomicrmw "],
    "define i32 @f({ i32, i32 } %pair) {\n  %r = extractvalue { i32, i32 } %pair, " ["2" => "1"]
    "\n  ret i32 %r\n}");

fn shape(case: &Case) -> Option<Explanation> {
    let site = refused(case)?;
    let (value, opcode) = (site.operands.first()?, site.opcode.keyword());
    let ty = &value.ty;
    let refuse = |wanted: &str, help: String| {
        let title = format!("`{opcode}` takes {wanted}, but `{value}` has type `{ty}`");
        Some(Explanation::new(title).label(case.range_of(&value.text), "").help(help))
    };
    let (verb, access) =
        if opcode.starts_with('e') { ("extract", "load") } else { ("insert", "store") };
    let through_memory = || {
        let held =
            held_type(case, site, value).map_or("<type>".to_owned(), |held| held.to_string());
        format!(
            "it is an address: reach the part with `getelementptr {held}, {ty} {value}, i32 0, …` \
             and `{access}` there, or `load` the whole first"
        )
    };
    match (site.opcode, case.module.resolve(ty)) {
        (Opcode::ExtractValue | Opcode::InsertValue, whole) => match whole {
            Type::Struct { .. } | Type::Array { .. } => beyond_fields(case, site, ty),
            Type::Vector { .. } => refuse("a struct or an array", format!("use `{verb}element`")),
            Type::Ptr(_) => refuse("a struct or an array", through_memory()),
            _ => refuse("a struct or an array", format!("use `{value}` itself: it has no parts")),
        },
        (Opcode::ShuffleVector, Type::Vector { len, .. }) => shuffle(case, site, len),
        (Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector, whole) => {
            match whole {
                Type::Vector { .. } => None,
                Type::Ptr(_) => refuse("a vector", through_memory()),
                Type::Struct { .. } | Type::Array { .. } => refuse(
                    "a vector",
                    format!(
                        "use `{verb}value` with a constant index; for one that varies, keep `{value}` in an \
                 `alloca`, and use `getelementptr`"
                    ),
                ),
                _ => refuse(
                    "a vector",
                    "start from a vector, such as `poison`, and insert the value in it".into(),
                ),
            }
        }
        (Opcode::AtomicRmw, _) => {
            let (value, is_operation) = (site.operands.get(1)?, |flag: &&_| *flag != "volatile");
            let operation = site.flags.iter().find(is_operation)?;
            let help = match (value.ty.scalar(), operation.as_str()) {
                (Type::Float(_), "add" | "sub" | "max" | "min") => format!("use `f{operation}`"),
                (Type::Int(_), "fadd" | "fsub" | "fmax" | "fmin") => {
                    format!("use `{}`", &operation[1..])
                }
                _ if case.says("operand must be an") => {
                    "do it in a loop around `cmpxchg`, on an integer of the same size".to_owned()
                }
                _ => return None,
            };
            let title = format!("`atomicrmw {operation}` does not work on `{}`", value.ty);
            Some(Explanation::new(title).label(case.range_of(operation), "").help(help))
        }
        (_, Type::Float(kind)) if site.opcode.is_binary() => refuse(
            "integers",
            format!(
                "for a truth value, test it first with `fcmp une {ty} {value}, 0.0`; for its number, use \
             `fptosi`; for its bits, `bitcast` it to `i{}`",
                kind.bits()
            ),
        ),
        (_, Type::Ptr(_)) if site.opcode.is_binary() => refuse(
            "integers",
            match held_type(case, site, value) {
                Some(held) => {
                    format!("it is an address, so read it first with `load {held}, {ty} {value}`")
                }
                None => format!("convert it first with `ptrtoint {ty} {value} to i64`"),
            },
        ),
        _ => None,
    }
}

fn beyond_fields(case: &Case, site: Site, whole: &Type) -> Option<Explanation> {
    let mut ty = whole.clone();
    for &index in site.indices()? {
        let (count, next) = match case.module.resolve(&ty) {
            Type::Struct { fields, .. } => {
                (fields.len() as u64, fields.get(index as usize).cloned())
            }
            Type::Array { len, element } => (len, (index < len).then(|| (*element).clone())),
            _ => (0, None),
        };
        let Some(next) = next else {
            let title =
                format!("`{ty}` has {}, so no index {index}", counted(count as usize, "part"));
            let help = match count {
                0 => "remove this index: the part before it is the value".to_owned(),
                _ => format!("use an index from 0 to {}, or add the field to the type", count - 1),
            };
            return Some(Explanation::new(title).label(site.range(), "").help(help));
        };
        ty = next;
    }
    None
}

fn shuffle(case: &Case, site: Site, len: u64) -> Option<Explanation> {
    let [first, second, mask] = &site.operands[..] else { return None };
    let at = |value: &Value, title: String, help: String| {
        Some(Explanation::new(title).label(case.range_of(&value.text), "").help(help))
    };
    if first.ty != second.ty {
        let title =
            format!("the vectors of this `shufflevector` are `{}` and `{}`", first.ty, second.ty);
        let help = "give both one type: widen the shorter with a `shufflevector` of its own, or pass \
                    `poison` of the first's type if the second is not needed";
        return at(second, title, help.to_owned());
    }
    if !mask.is_constant() || *mask.ty.scalar() != Type::Int(32) || mask.ty == Type::Int(32) {
        let title = "the mask of a `shufflevector` must be a constant vector of `i32`".to_owned();
        let help = "write the mask as constant `i32`s; for lanes that vary, use `extractelement` and `insertelement`";
        return at(mask, title, help.to_owned());
    }
    let ValueKind::Aggregate(lanes) = &mask.kind else { return None };
    let lanes_in_all = len.saturating_mul(2);
    let beyond =
        lanes.iter().find(|lane| lane.unsigned().is_some_and(|lane| lane >= lanes_in_all))?;
    let title = format!("the two vectors have {lanes_in_all} lanes, so no lane {beyond}");
    at(
        beyond,
        title,
        format!("use a lane below {lanes_in_all}, or `poison` for one that does not matter"),
    )
}
