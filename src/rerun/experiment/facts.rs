//! The assumptions that may let LLVM drop a bounds check.

use super::changes::{Change, Obstacle, related_conditions};
use crate::ir::name::spell;
use crate::ir::{Function, Opcode, Placed, Position, Type, Value};
use crate::judge::survivor::{Patch, Survivor, loops_around, position_of, sources};
use crate::query::caption::readable;

/// For a check of an index against a bound, where something else sets a limit to the index:
/// assumes that the limit is within the bound.
pub fn about_bounds(survivor: Survivor) -> Vec<Change> {
    let (function, own) = (survivor.side.function, survivor.line());
    if own.opcode != Opcode::ICmp || survivor.passing_value().is_none() {
        return Vec::new();
    }
    let around = loops_around(function, survivor.position.block).into_iter().next();
    let entrance = around.and_then(|it| it.entrance(function));
    let (at, place) = entrance.map_or((survivor.position, "there"), |it| (it, "ahead of the loop"));
    let sign = if own.flags.last().is_some_and(|it| it.starts_with('s')) { 's' } else { 'u' };
    let conditions = related_conditions(survivor).into_iter();
    let tested = conditions.flat_map(|other| limits_tested(function, &function[other], own));
    let mut changes: Vec<Change> = Vec::new();
    for (limit, bound) in limits_computed(function, own).into_iter().chain(tested) {
        let is_fit = limit.ty == bound.ty
            && bound.ty.int_width().is_some()
            && limit.text != bound.text
            && !(limit.is_constant() && bound.is_constant())
            && [limit, bound].iter().all(|it| is_defined_at(function, it, at));
        let (ty, [low, high]) = (&limit.ty, [limit, bound].map(shown));
        let compare = |predicate: &str, left: &str| {
            format!("%irstep.fact = icmp {sign}{predicate} {ty} {left}, {bound}")
        };
        let mut ways = vec![("<=", String::new(), vec![compare("le", &limit.text)])];
        // LLVM compares the exits of a loop by the number of its last round.
        if entrance.is_some() && !limit.is_constant() {
            let last = format!("%irstep.last = add {ty} {limit}, -1");
            let form = format!(", as `{low} - 1 < {high}`");
            ways.push(("<=", form, vec![last, compare("lt", "%irstep.last")]));
        }
        ways.push(("<", String::new(), vec![compare("lt", &limit.text)]));
        for (symbol, form, mut lines) in ways.into_iter().filter(|_| is_fit) {
            let what = format!("not knowing that `{low} {symbol} {high}`");
            let how = format!("With that assumed {place}{form}");
            lines.push("call void @llvm.assume(i1 %irstep.fact)".to_owned());
            if changes.iter().all(|it| (&it.what, &it.how) != (&what, &how)) {
                let patch = Patch::before(function, at, lines);
                changes.push(Change::new(Obstacle::Fact, None, what, how, patch));
            }
        }
    }
    changes
}

/// The mask or the divisor that one operand of a compare is cut down by, with the other operand.
fn limits_computed<'a>(function: &'a Function, compare: &'a Placed) -> Vec<(&'a Value, &'a Value)> {
    let [left, right] = &compare.operands[..] else { return Vec::new() };
    let limits = |(index, bound): (&'a Value, &'a Value)| {
        let operands = function.defining(index).map_or(&[][..], |line| match line.opcode {
            Opcode::And => &line.operands[..],
            Opcode::URem => line.operands.get(1..).unwrap_or_default(),
            _ => &[],
        });
        // Either operand of an `and` would do, but a mask is the one that masks more.
        let masks = move |value: &Value| {
            let uses = function.def_use().uses(value.local().unwrap_or_default()).iter();
            uses.filter(|it| function[it.user].opcode == Opcode::And).count()
        };
        let most = operands.iter().map(masks).max();
        let likeliest =
            operands.iter().filter(move |it| it.is_constant() || Some(masks(it)) == most);
        likeliest.rev().map(move |limit| (limit, bound))
    };
    [(left, right), (right, left)].into_iter().flat_map(limits).collect()
}

/// An operand of each compare, where the two other operands are made of a common value.
fn limits_tested<'a>(
    function: &'a Function,
    one: &'a Placed,
    other: &'a Placed,
) -> Vec<(&'a Value, &'a Value)> {
    let made_of = |value: &'a Value| {
        let root = value.local().and_then(|name| position_of(function, name));
        let lines = root.into_iter().flat_map(|it| sources(function, it, 1));
        let operands =
            lines.filter(|&it| function[it].load().is_none()).flat_map(|it| &function[it].operands);
        let values = operands.filter(|it| it.ty != Type::Label).chain([value]);
        values.filter_map(Value::local).collect::<Vec<_>>()
    };
    let ([a, b], [c, d]) = (&one.operands[..], &other.operands[..]) else { return Vec::new() };
    let pairs = [(a, b, c, d), (a, b, d, c), (b, a, c, d), (b, a, d, c)].into_iter();
    let pairs = pairs.filter(|&(index, _, other, _)| {
        made_of(index).iter().any(|it| made_of(other).contains(it))
    });
    pairs.map(|(_, limit, _, bound)| (limit, bound)).collect()
}

fn is_defined_at(function: &Function, value: &Value, at: Position) -> bool {
    value.local().and_then(|name| position_of(function, name)).is_none_or(|own| {
        if own.block == at.block {
            own < at
        } else {
            function.dominators().dominates(own.block, at.block)
        }
    })
}

fn shown(value: &Value) -> String {
    value.local().map_or(value.to_string(), |name| format!("%{}", readable(&spell(name))))
}
