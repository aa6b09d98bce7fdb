//! `!range`, `!absolute_symbol` and `!noalias.addrspace`: lists of half-open intervals.

use super::Rule;
use super::carrier::{Carrier, carriers};
use super::shape::{INTEGER, attached_misfit, lead_with_attachment};
use crate::ir::{Metadata, Type};
use crate::text::{Ink, Picture};
use crate::verifier::Explanation;
use crate::verifier::case::Case;
use crate::verifier::rules::evidence::facts;

const KINDS: &[&str] = &["range", "absolute_symbol", "noalias.addrspace"];

macro_rules! load {
    ($bounds:literal) => {
        concat!(
            "define i8 @f(ptr %p) {\n  %v = load i8, ptr %p, !range !0\n  ret i8 %v\n}\n!0 = !{",
            $bounds,
            "}"
        )
    };
}

pub const PAIRS: Rule = Rule {
    code: "range-pairs",
    text: "`!range`, `!absolute_symbol` and `!noalias.addrspace` hold one or more pairs of integers. \
           Each pair is a lower bound, which is included, and an upper bound, which is not.",
    messages: &["Unfinished range", "at least one range", "limit must be an integer"],
    failing: load!("i8 0, i8 2, i8 5"),
    repaired: load!("i8 0, i8 2, i8 5, i8 6"),
    explain: |case| {
        carriers(case, KINDS).iter().find_map(|carrier| {
            let operands = &carrier.node.operands;
            let bad = operands.iter().position(|operand| operand.int().is_none());
            let is_meant = if case.says("limit") {
                operands.len() % 2 == 0 && bad? % 2 == usize::from(case.says("upper"))
            } else {
                operands.is_empty() || operands.len() % 2 == 1
            };
            let slots = vec![INTEGER; operands.len().max(1).next_multiple_of(2)];
            attached_misfit(case, carrier, &slots, None).filter(|_| is_meant)
        })
    },
};

pub const TYPE: Rule = Rule {
    code: "range-type",
    text: "The bounds of a range have the type of what they bound: the result or its elements for \
           `!range`, a pointer-sized integer for `!absolute_symbol`, `i32` for `!noalias.addrspace`.",
    messages: &[
        "Range types must match",
        "Range pair types must match",
        "noalias.addrspace type must be",
    ],
    failing: load!("i32 0, i32 2"),
    repaired: load!("i8 0, i8 2"),
    explain: |case| carriers(case, KINDS).iter().find_map(|carrier| bound_type(case, carrier)),
};

pub const EMPTY: Rule = Rule {
    code: "range-empty",
    text: "The two bounds of an interval must differ, since the upper one is not included. Only \
           `!absolute_symbol` may write the full set, as -1 and -1.",
    messages: &["Range must not be empty", "limits cannot be the same value"],
    failing: load!("i8 3, i8 3"),
    repaired: load!("i8 3, i8 4"),
    explain: |case| carriers(case, KINDS).iter().find_map(|carrier| empty(case, carrier)),
};

pub const ORDER: Rule = Rule {
    code: "range-order",
    text: "Intervals are sorted by their signed lower bounds, and neither overlap nor touch, so that \
           a set of values has one spelling.",
    messages: &[
        "Intervals are overlapping",
        "Intervals are contiguous",
        "Intervals are not in order",
    ],
    failing: load!("i8 0, i8 10, i8 5, i8 20"),
    repaired: load!("i8 0, i8 20"),
    explain: |case| carriers(case, KINDS).iter().find_map(|carrier| order(case, carrier)),
};

fn bound_type(case: &Case, carrier: &Carrier) -> Option<Explanation> {
    let Carrier { node, attachment, .. } = carrier;
    let (wanted, why) = match attachment.kind.as_str() {
        "range" => (carrier.site?.ty.scalar().clone(), "the type of the value"),
        "noalias.addrspace" => (Type::Int(32), "the type of an address space's number"),
        _ => {
            let variable = case.module.global(carrier.global.as_ref()?);
            let space = variable.and_then(|it| it.attributes.number("addrspace")).unwrap_or(0);
            let bits = case.module.data_layout().pointer_width(u32::try_from(space).ok()?);
            (Type::Int(bits), "the width of the symbol's address")
        }
    };
    let (index, bound) = node.operands.iter().enumerate().find_map(|(index, operand)| {
        Some((index, operand.value().filter(|value| value.ty != wanted)?))
    })?;
    let help = match wanted {
        Type::Int(_) => format!("write every bound of {} as `{wanted}`", node.name()),
        _ => format!("remove `{}`: only integers have ranges", attachment.text),
    };
    let explanation =
        Explanation::new(format!("`!{}` bounds `{wanted}` with `{}`", attachment.kind, bound.ty))
            .label(node.operand_range(case, index), format!("not `{wanted}`"))
            .evidence(facts(&[
                ("bound", &bound.ty.to_string()),
                ("required", &format!("{wanted}, {why}")),
            ]))
            .help(help);
    Some(lead_with_attachment(case, carrier, explanation))
}

type Interval = (i128, i128);

fn intervals(carrier: &Carrier) -> Option<Vec<Interval>> {
    let bounds: Vec<i128> =
        carrier.node.operands.iter().map(Metadata::int).collect::<Option<_>>()?;
    Some(bounds.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect())
}

fn spell((low, high): Interval) -> String {
    format!("[{low}, {high})")
}

fn holds((low, high): Interval, value: i128) -> bool {
    if low <= high { (low..high).contains(&value) } else { value >= low || value < high }
}

fn empty(case: &Case, carrier: &Carrier) -> Option<Explanation> {
    let all = intervals(carrier)?;
    let index = all.iter().position(|(low, high)| low == high)?;
    let low = all[index].0;
    let explanation =
        Explanation::new(format!("the interval {} has equal bounds", spell(all[index])))
            .label(
                carrier.node.operand_range(case, 2 * index + 1),
                "the upper bound is not included",
            )
            .evidence(facts(&[("asks for", &format!("{low} <= value < {low}"))]))
            .help(format!(
                "for the one value {low}, make the upper bound {}; for any value, remove `{}`",
                low.wrapping_add(1),
                carrier.attachment.text
            ));
    Some(lead_with_attachment(case, carrier, explanation))
}

fn order(case: &Case, carrier: &Carrier) -> Option<Explanation> {
    let all = intervals(carrier)?;
    let is_fault = |one: Interval, other: Interval| match () {
        () if case.says("overlapping") => holds(one, other.0) || holds(other, one.0),
        () if case.says("contiguous") => one.1 == other.0 || other.1 == one.0,
        () => other.0 <= one.0,
    };
    // The last interval may wrap round to the first.
    let ends = (all.len() > 2).then(|| (0, all.len() - 1));
    let mut pairs = (1..all.len()).map(|index| (index - 1, index)).chain(ends);
    let (first, second) = pairs.find(|&(first, second)| is_fault(all[first], all[second]))?;
    let (one, other, name) = (all[first], all[second], carrier.node.name());
    let (verb, help) = if case.says("order") {
        ("comes before", format!("move {} before {} in {name}", spell(other), spell(one)))
    } else {
        let is_plain = one.0 < one.1 && other.0 < other.1;
        let merged = is_plain.then(|| spell((one.0.min(other.0), one.1.max(other.1))));
        (
            if case.says("overlapping") { "overlaps" } else { "touches" },
            format!("merge the two into {} in {name}", merged.as_deref().unwrap_or("one interval")),
        )
    };
    let explanation =
        Explanation::new(format!("the interval {} {verb} {}", spell(one), spell(other)))
            .label(
                carrier.node.operand_range(case, 2 * second),
                format!("{} starts here", spell(other)),
            )
            .evidence(draw([one, other]))
            .help(help);
    Some(lead_with_attachment(case, carrier, explanation))
}

/// Bounds are evenly spaced, in order: to scale, a small interval would vanish beside a large one.
fn draw(intervals: [Interval; 2]) -> Picture {
    let mut bounds: Vec<i128> = intervals.iter().flat_map(|&(low, high)| [low, high]).collect();
    bounds.sort_unstable();
    bounds.dedup();
    let step = bounds.iter().map(|bound| bound.to_string().len() + 1).fold(8, usize::max);
    let mut picture = Picture::default();
    let axis = picture.row(None).pad_to(2);
    for bound in &bounds {
        axis.cell(Ink::Number, &bound.to_string(), step);
    }
    for interval in intervals {
        let wraps = interval.0 > interval.1;
        let row = picture.row(None).add(Ink::Accent, if wraps { "──" } else { "  " });
        for &bound in &bounds {
            let line = if holds(interval, bound) { "─" } else { " " };
            let mark = match bound {
                _ if bound == interval.0 => "[",
                _ if bound == interval.1 => ")",
                _ => line,
            };
            let length = if Some(&bound) == bounds.last() { 2 } else { step - 1 };
            row.add(Ink::Accent, mark).add(Ink::Accent, line.repeat(length));
        }
        row.add(Ink::Dim, if wraps { " wraps round" } else { "" });
    }
    picture
}
