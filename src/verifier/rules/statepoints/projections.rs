//! `gc.result` and `gc.relocate`, tied to their statepoint.

use super::operands::{CALLEE, is_statepoint, operand_table, wrapped};
use crate::ir::{Call, Opcode, Type, Value};
use crate::text::{Picture, counted};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Site, Subject, local};
use crate::verifier::rules::Rule;
use crate::verifier::rules::calls::parts::{callee, calls_in, origin, printed_call};
use crate::verifier::rules::evidence::marked_table;
use crate::verifier::rules::places::{defining_site, last_of};

/// The statepoint of a token. On the unwind path the token is the `landingpad` of its `invoke`.
fn statepoint_of<'a>(site: Site<'a>, call: Call) -> Option<(Site<'a>, Call<'a>)> {
    let function = site.function;
    let mut maker = defining_site(function, call.arguments.first()?)?;
    if maker.opcode == Opcode::LandingPad {
        let &block = function.cfg().predecessors(maker.position.block).first()?;
        maker = last_of(function, block)?;
    }
    Some((maker, maker.placed().call().filter(|&call| is_statepoint(call))?))
}

/// What a relocation's indices count in: the `gc-live` bundle, or else the statepoint's arguments.
fn live<'a>((site, call): (Site<'a>, Call<'a>)) -> &'a [Value] {
    let bundle = call.bundles.iter().find(|bundle| bundle.tag == "gc-live");
    bundle.and_then(|it| site.placed().operands.get(it.operands.clone())).unwrap_or(call.arguments)
}

/// The live values, with those that `relocate` picks.
fn picks(live: &[Value], relocate: Call, faulty: Option<u64>) -> Picture {
    let index = |at: usize| relocate.arguments.get(at).and_then(Value::unsigned);
    let picked = [(index(1), "base"), (index(2), "derived")];
    let mut indices: Vec<u64> = (0..live.len() as u64).chain(index(1)).chain(index(2)).collect();
    indices.sort_unstable();
    indices.dedup();
    let row = |at: u64| {
        let value = live.get(at as usize).map_or("(none)".into(), |it| format!("{} {it}", it.ty));
        let roles: Vec<_> = picked.iter().filter(|it| it.0 == Some(at)).map(|it| it.1).collect();
        (faulty == Some(at), [at.to_string(), value, roles.join(", ")])
    };
    marked_table(["index", "live value", "picked as"], indices.into_iter().map(row))
}

pub const TOKEN: Rule = Rule {
    code: "statepoint-token",
    text: "Only `gc.result` and `gc.relocate` use a statepoint's token, and they take no other. On an \
           unwind path, `gc.relocate` takes a `landingpad` that only its statepoint reaches.",
    messages: &[
        "gc.result operand #1 must be from a statepoint",
        "gc relocate is incorrectly tied",
        "gc relocate should be linked",
        "safepoints should have unique landingpads",
        "illegal use of statepoint token",
        "are the only value uses of a gc.statepoint",
    ],
    failing: safepoint!("  %r = call i32 @llvm.experimental.gc.result.i32(token none)\n"),
    repaired: safepoint!("  %r = call i32 @llvm.experimental.gc.result.i32(token %token)\n"),
    explain: token,
};

fn token(case: &Case) -> Option<Explanation> {
    if let Some(&Subject::Block(function, block)) = case.subjects.first() {
        let name = local(&function.blocks()[block].name);
        let explanation = match case.says("unique") {
            true => {
                let edges = counted(function.cfg().predecessors(block).len(), "predecessor");
                Explanation::new(format!("{name} relocates for one statepoint, but has {edges}"))
                    .label(case.range_of_subject(&case.subjects[0]), "the landing pad")
            }
            false => {
                Explanation::new(format!("{name} unwinds to a `gc.relocate` from no statepoint"))
                    .label(function.blocks()[block].terminator()?.range(), "not a statepoint")
            }
        };
        return Some(explanation.help("give each statepoint's `invoke` a landing pad of its own"));
    }
    let site = case.site()?;
    if case.says(" use") {
        let (user, name) = (case.sites().nth(1)?, local(site.name.as_ref()?));
        let what = user.call().map_or(format!("`{}`", user.opcode.keyword()), callee);
        return Some(
            Explanation::new(format!("the statepoint's token {name} is used by {what}"))
                .label(site.range(), "the statepoint")
                .label(user.range(), "neither `gc.result` nor `gc.relocate`")
                .help(format!("remove this use of {name}; `gc.result` gives the callee's value")),
        );
    }
    let value = site.call()?.arguments.first()?;
    let statepoints = calls_in(site.function).filter(|&(_, call)| is_statepoint(call));
    let nearest = statepoints.take_while(|(other, _)| other.position < site.position).last();
    let hint = nearest.and_then(|(other, _)| other.name.as_deref().map(local));
    let hint = hint.map(|name| format!("; the last one above is {name}")).unwrap_or_default();
    Some(
        Explanation::new(format!("`{value}` is not the token of a statepoint"))
            .label(case.range_of(&value.text), origin(site.function, value))
            .help(format!("pass the result of a `gc.statepoint`{hint}")),
    )
}

pub const RESULT: Rule = Rule {
    code: "gc-result-type",
    text: "`gc.result` gives what the statepoint's callee returned, so it has the callee's result type.",
    messages: &["gc.result result type does not match"],
    failing: safepoint!("  %r = call i64 @llvm.experimental.gc.result.i64(token %token)\n"),
    repaired: safepoint!("  %r = call i32 @llvm.experimental.gc.result.i32(token %token)\n"),
    explain: result,
};

fn result(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let (_, statepoint) = statepoint_of(site, call)?;
    let (wanted, target) = (&wrapped(statepoint)?.result, statepoint.arguments.get(CALLEE)?);
    Some(
        Explanation::new(format!(
            "`gc.result` gives `{}`, but `{target}` returns `{wanted}`",
            site.ty
        ))
        .label(site.range(), format!("gives `{}`", site.ty))
        .label(case.range_of(&target.text), format!("returns `{wanted}`"))
        .evidence(operand_table(statepoint, CALLEE))
        .help(match wanted {
            Type::Void => "remove the `gc.result`".to_owned(),
            _ => format!("use the `gc.result` that returns `{wanted}`"),
        }),
    )
}

pub const INDEX: Rule = Rule {
    code: "gc-relocate-index",
    text: "`gc.relocate` picks a base and a derived pointer by their indices, from 0, in its statepoint's \
           `\"gc-live\"` bundle.",
    messages: &["gc.relocate: statepoint base index", "gc.relocate: statepoint derived index"],
    failing: safepoint!(
        "  %new = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 1)\n"
    ),
    repaired: RELOCATED,
    explain: index,
};

const RELOCATED: &str = safepoint!(
    "  %new = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)\n"
);

fn index(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let statepoint = statepoint_of(site, call)?;
    let live = live(statepoint);
    let (role, at) = if case.says("base") { ("base", 1) } else { ("derived", 2) };
    let (index, holds) = (call.arguments.get(at)?, counted(live.len(), "value"));
    let add = "add the pointer to the `\"gc-live\"` bundle";
    Some(
        Explanation::new(format!(
            "`gc.relocate` asks for {role} index {index}, but `\"gc-live\"` has {holds}"
        ))
        .label(case.range_of(&index.text), format!("the {role} index"))
        .label(statepoint.0.range(), format!("keeps {holds} live"))
        .evidence(picks(live, call, index.unsigned()))
        .help(match live {
            [] => add.to_owned(),
            [only] => format!("use index 0, which is `{only}`, or {add}"),
            _ => format!("use an index from 0 to {}, or {add}", live.len() - 1),
        }),
    )
}

pub const RELOCATED_TYPE: Rule = Rule {
    code: "gc-relocate-type",
    text: "`gc.relocate` gives the derived pointer at its new address. Both are pointers that the \
           collector manages, or both vectors of them, in one address space.",
    messages: &[
        "gc.relocate must return a pointer",
        "gc.relocate: relocated value must be",
        "gc.relocate: vector relocates to vector",
        "gc.relocate: relocating a pointer shouldn't",
        "gc.relocate: must return gc pointer",
    ],
    failing: safepoint!(
        "  %new = call ptr @llvm.experimental.gc.relocate.p0(token %token, i32 0, i32 0)\n"
    ),
    repaired: RELOCATED,
    explain: relocated_type,
};

fn relocated_type(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let live = live(statepoint_of(site, call)?);
    let index = call.arguments.get(2)?.unsigned()?;
    let (value, ty) = (live.get(index as usize)?, &site.ty);
    let help = if value.ty.address_space().is_none() {
        format!("pick a pointer: `{value}` is none, and needs no relocation")
    } else if value.ty != *ty {
        format!("use the `gc.relocate` that returns `{}`", value.ty)
    } else {
        let strategy = site.function.header.gc.as_ref()?;
        format!(
            "keep `{value}` in an address space that `{strategy}` manages, or do not relocate it"
        )
    };
    Some(
        Explanation::new(format!("`gc.relocate` cannot relocate `{} {value}` as `{ty}`", value.ty))
            .label(site.range(), format!("gives `{ty}`"))
            .label(case.range_of(&value.text), format!("the derived value, of type `{}`", value.ty))
            .evidence(picks(live, call, Some(index)))
            .help(help),
    )
}

#[cfg(test)]
mod tests {
    use crate::verifier::rules::calls::tests::explained;

    #[test]
    fn an_index_is_shown_against_the_live_values() {
        insta::assert_snapshot!(explained(super::INDEX.failing), @r#"
        6: `gc.relocate` asks for derived index 1, but `"gc-live"` has 1 value
          index  live value             picked as
          0      ptr addrspace(1) %obj  base
        ✗ 1      (none)                 derived
        help: use index 0, which is `%obj`, or add the pointer to the `"gc-live"` bundle
        "#);
    }

    #[test]
    fn a_statepoints_operands_are_labelled() {
        insta::assert_snapshot!(explained(super::super::operands::FIELDS.failing), @r#"
        4: the statepoint's `ptr addrspace(1) %obj` comes after the last operand
               read as           operand
          1st  ID                i64 0
          2nd  patch bytes       i32 0
          3rd  callee            ptr elementtype(i32 (i32)) @poll
          4th  argument count    i32 1
          5th  flags             i32 0
          6th  1st argument      i32 7
          7th  transition count  i32 0
          8th  deopt count       i32 0
        ✗ 9th  extra             ptr addrspace(1) %obj
        help: move live pointers to a `"gc-live"` bundle, and count `gc.relocate` indices in that
        "#);
    }
}
