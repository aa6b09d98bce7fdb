//! Landing pads and funclets.

use super::Rule;
use super::edits::{fresh_name, insert, insert_before};
use super::macros::{rule, table_rule};
use super::places::{first_after_phis, last_of, sites, word_in};
use crate::ir::{Function, Opcode, Type, Value};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Site, global, local};
use crate::verifier::fix::Fix;

pub const RULES: &[Rule] = &[
    rule!("personality", personality,
        "A function that handles or resumes exceptions names the personality routine that unwinds it.",
        ["needs to be in a function with a personality"],
        "declare i32 @__gxx_personality_v0(...)\n\ndefine void @f({ ptr, i32 } %e) "
        ["" => "personality ptr @__gxx_personality_v0 "] "{\n  resume { ptr, i32 } %e\n}"),
    rule!("unwind-destination", destination,
        "An `invoke` unwinds to a block that starts, after its phis, with a pad. Funclets unwind to \
         a `cleanuppad` or `catchswitch`, and the handlers of a `catchswitch` start with a `catchpad`.",
        ["unwind destination does not have an exception handling", "must unwind to an EH block",
         "CatchSwitchInst handlers must be catchpads"],
        "define void @f() personality ptr null {\n  invoke void @f() to label %ok unwind label %pad\n\
         ok:\n  ret void\npad:\n" ["" => "  %e = landingpad { ptr, i32 } cleanup\n"] "  ret void\n}"),
    rule!("pad-predecessor", predecessor,
        "Only an exception enters a pad: a `landingpad` by the unwind edge of an `invoke`, a \
         `catchpad` from its `catchswitch`, and the others by an unwind edge.",
        ["must be jumped to", "EH pad cannot be in entry block"],
        "define void @f() personality ptr null {\n  invoke void @f() to label %ok unwind label %pad\nok:\n"
        ["  br label %pad" => "  ret void"] "\npad:\n  %e = landingpad { ptr, i32 } cleanup\n  ret void\n}"),
    rule!("pad-position", position,
        "A pad is the first instruction of its block, after any phis.",
        ["not the first non-PHI instruction in the block"],
        "define void @f() personality ptr null {\n  ret void\npad:\n"
        ["  call void @f()\n  %e = landingpad { ptr, i32 } cleanup"
            => "  %e = landingpad { ptr, i32 } cleanup\n  call void @f()"] "\n  ret void\n}"),
    rule!("landingpad-clauses", clauses,
        "A `landingpad` says which exceptions it takes: it has `cleanup`, a `catch` of a pointer, \
         or a `filter` of an array.",
        ["LandingPadInst needs at least one clause", "Catch operand does not have pointer type"],
        "define void @f() personality ptr null {\n  invoke void @f() to label %ok unwind label %pad\n\
         ok:\n  ret void\npad:\n  %e = landingpad { ptr, i32 }" ["" => " cleanup"] "\n  ret void\n}"),
    rule!("exception-type", exception_type,
        "All of a function's `landingpad` and `resume` instructions use one type for the exception.",
        ["should have a consistent result type"],
        "define void @f() personality ptr null {\n  invoke void @f() to label %ok unwind label %pad\n\
         ok:\n  ret void\npad:\n  %e = landingpad { ptr, i32 } cleanup\n  resume "
        ["i32 0" => "{ ptr, i32 } %e"] "\n}"),
    rule!("funclet-token", token,
        "A `catchpad` is within a `catchswitch`; other pads are within `none`, a `catchpad` or a \
         `cleanuppad`. A `catchret` leaves a `catchpad`, and a `cleanupret` a `cleanuppad`.",
        ["needs to be provided a C", "needs to be directly nested in a CatchSwitchInst",
         "Inst has an invalid parent", "Parent pad must be"],
        "define void @f() personality ptr null {\n  invoke void @f() to label %ok unwind label %pad\n\
         ok:\n  ret void\npad:\n  %p = cleanuppad within none []\n"
        ["  catchret from %p to label %ok" => "  cleanupret from %p unwind to caller"] "\n}"),
    rule!("funclet-unwind", funclet_unwind,
        "All exceptions that leave a funclet go to one place, which is outside it.",
        ["Unwind edges out of a funclet pad must have the same", "EH pad cannot handle exceptions raised within it",
         "EH pads can't handle each other's exceptions"],
        "define void @f() personality ptr null {\n  invoke void @f() to label %ok unwind label %pad\n\
         ok:\n  ret void\npad:\n  %p = cleanuppad within none []\n  cleanupret from %p unwind "
        ["label %pad" => "to caller"] "\n}"),
    table_rule!("funclet-nesting",
        "Funclets form a tree. An unwind edge may leave several of them, but enters only one.",
        "define void @f() personality ptr null {\n  invoke void @f() to label %ok unwind label %pad\nok:\n  ret void\n\
         pad:\n  %s = catchswitch within none [label %handler] unwind " ["label %handler" => "to caller"]
        "\nhandler:\n  %p = catchpad within %s []\n  catchret from %p to label %ok\n}",
        ("Catchswitch cannot unwind to one of its", Whole, "unwinds to one of its own handlers", "unwind to an outer pad, or to the caller"),
        ("jumps through a cycle of pads|must not be nested within itself|Parent pad must be", Whole, "has a chain of parents that does not end in `none`", "write `within none` on the outermost pad"),
        ("may only enter one EH pad", Whole, "unwinds into a pad whose parent it is not in", "unwind to a pad that is a child of this funclet, or of one around it"),
        ("A cleanupret must exit its cleanup", Whole, "unwinds to a pad inside the cleanup that it ends", "unwind to a pad outside the cleanup, or to the caller"),
        ("Bogus funclet pad use", Whole, "takes a funclet's token, but is no pad, return or call", "use the token only after `within` or `from`, or in a `\"funclet\"` bundle"),
        ("Unwind edges out of a catch must|Unwind edges out of a funclet", Whole, "is left by exceptions that go to different places", "give all edges that leave it one destination; for a `catchpad`, that of its `catchswitch`"),
        ("cannot have empty handler list", Whole, "has no handler", "add a block that starts with a `catchpad`"),
        ("Missing funclet token", Whole, "is in a funclet, but does not say which", "add `[ \"funclet\"(token %pad) ]`, with the pad that it is in"),
    ),
];

fn personality(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let (name, header) = (global(site.function.name()), site.function.header_range());
    Some(
        Explanation::new(format!("{name} has a `{}` but no personality", site.opcode.keyword()))
            .label(site.range(), "needs a personality")
            .label(header.clone(), "none is named here")
            .fix(add_personality(case, site.function)?)
            .caused_by(header),
    )
}

fn add_personality(case: &Case, function: &Function) -> Option<Fix> {
    let used = case.module.functions.iter().find_map(|other| other.header.personality.as_ref());
    let has_funclets =
        sites(function).any(|each| matches!(each.opcode, Opcode::CatchSwitch | Opcode::CleanupPad));
    let of_cpp = if has_funclets { "__CxxFrameHandler3" } else { "__gxx_personality_v0" };
    let routine = used.map_or(format!("@{of_cpp}"), Value::to_string);
    let (header, clause) = (function.header_range()?, format!("personality ptr {routine}"));
    // The clause goes before the attachments.
    let attachment =
        function.header.attachments.first().and_then(|first| case.range_of(&first.text));
    let written = &case.text[..attachment.map_or(header.end, |first| first.start)];
    let mut edits =
        vec![insert(written.trim_end_matches('{').trim_end().len(), format!(" {clause}"))];
    let mut help = format!("add `{clause}` to the `define`");
    if used.is_some() {
        return Some(Fix::new(help + ", as elsewhere in this module", edits));
    }
    if case.module.header(of_cpp).is_none() {
        let declaration = format!("declare i32 {routine}(...)");
        help += &format!(", and `{declaration}` to the module");
        edits.push(insert(header.start, declaration + "\n\n"));
    }
    Some(Fix::new(help + "; that is C++'s routine, so name your language's if it has one", edits))
}

fn labels(site: Site<'_>) -> impl DoubleEndedIterator<Item = &Value> {
    site.placed().operands.iter().filter(|operand| operand.ty == Type::Label)
}

fn unwind_label(site: Site<'_>) -> Option<&Value> {
    let is_to_caller =
        || site.text.split_whitespace().any(|word| word.trim_end_matches(',') == "caller");
    match site.opcode {
        Opcode::Invoke | Opcode::CleanupRet => labels(site).next_back(),
        Opcode::CatchSwitch if !is_to_caller() => labels(site).next_back(),
        _ => None,
    }
}

fn destination(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let start =
        |label: &Value| first_after_phis(site.function, site.function.block_named(label.local()?)?);
    let (label, wanted) = if case.says("handlers") {
        let is_wrong =
            |label: &&Value| start(label).is_some_and(|first| first.opcode != Opcode::CatchPad);
        (labels(site).find(is_wrong)?, format!("`catchpad within %{} []`", site.name.as_ref()?))
    } else if site.opcode == Opcode::Invoke
        && !sites(site.function).any(|each| each.ty == Type::Token)
    {
        let other = sites(site.function).find(|each| each.opcode == Opcode::LandingPad);
        let ty = other.map_or("{ ptr, i32 }".to_owned(), |pad| pad.ty.to_string());
        (unwind_label(site)?, format!("`landingpad {ty} catch ptr null`"))
    } else {
        (unwind_label(site)?, "a `cleanuppad` or `catchswitch`".to_owned())
    };
    let (first, block) = (start(label)?, local(label.local()?));
    let (function, opcode) = (site.function, first.opcode.keyword());
    let unwinds = |&from: &usize| {
        last_of(function, from).and_then(unwind_label).is_some_and(|to| to.text == label.text)
    };
    let is_shared = !function.cfg().predecessors(first.position.block).iter().all(unwinds);
    let mut fix = match wanted.strip_prefix("`landingpad") {
        Some(_) if is_shared => Fix::advice(format!(
            "unwind to a new block that starts with {wanted} and then branches to {block}"
        )),
        Some(_) => {
            let line =
                format!("%{} = {}", fresh_name(function, "caught"), wanted.trim_matches('`'));
            Fix::new(format!("start {block} with {wanted}"), [insert_before(&first, &line)])
        }
        None => Fix::advice(format!("start {block} with {wanted}, or name a new block that does")),
    };
    if function.header.personality.is_none() {
        let Fix { help, edits } = add_personality(case, function)?;
        let edits = edits.into_iter().filter(|_| !fix.edits.is_empty()).chain(fix.edits.clone());
        fix = Fix::new(format!("{}. Also {help}", fix.help), edits.map(Some));
    }
    Some(
        Explanation::new(format!("an exception goes to {block}, which starts with `{opcode}`"))
            .label(case.range_of(&label.text), "exceptions go here")
            .label(first.range(), "not a pad that can take them")
            .fix(fix)
            .caused_by(first.range()),
    )
}

fn predecessor(case: &Case) -> Option<Explanation> {
    let pad = case.site()?;
    let (function, name) = (pad.function, &pad.block().name);
    let title = format!(
        "the `{}` in {} is reached without an exception",
        pad.opcode.keyword(),
        local(name)
    );
    let explanation = Explanation::new(title);
    if case.says("entry block") {
        let help = "move the pad to a block of its own, and unwind to that";
        return Some(explanation.label(pad.range(), "in the entry block").help(help));
    }
    let is_proper = |from: &Site| match pad.opcode {
        Opcode::CatchPad => pad
            .operands
            .first()
            .and_then(Value::local)
            .is_some_and(|parent| from.name.as_deref() == Some(parent)),
        Opcode::LandingPad if from.opcode != Opcode::Invoke => false,
        _ => {
            unwind_label(*from).and_then(Value::local) == Some(name)
                && from.successors().filter(|to| name == to).count() == 1
        }
    };
    let from = function.cfg().predecessors(pad.position.block).iter();
    let branch =
        from.filter_map(|&block| last_of(function, block)).find(|from| !is_proper(from))?;
    Some(
        explanation
            .label(pad.range(), "")
            .label(branch.range(), "this edge may not enter it")
            .help(format!(
                "split {} after the pad, and send {} to the second half",
                local(name),
                local(&branch.block().name)
            )),
    )
}

fn position(case: &Case) -> Option<Explanation> {
    let pad = case.site()?;
    let first = first_after_phis(pad.function, pad.position.block)?;
    let (opcode, other) = (pad.opcode.keyword(), first.opcode.keyword());
    Some(
        Explanation::new(format!("the `{opcode}` is not first in {}", local(&pad.block().name)))
            .label(pad.range(), "")
            .label(first.range(), "this comes before it")
            .help(format!("move the `{opcode}` above the `{other}`")),
    )
}

fn clauses(case: &Case) -> Option<Explanation> {
    let pad = case.site()?;
    let is_wrong = |clause: &&Value| !matches!(clause.ty, Type::Ptr(_) | Type::Array { .. });
    Some(match pad.operands.iter().find(is_wrong) {
        Some(clause) => Explanation::new(format!("a `catch` clause has type `{}`", clause.ty))
            .label(case.range_of(&clause.text), "not a pointer")
            .help("name the type's descriptor, or write `catch ptr null` to take everything"),
        None => Explanation::new(format!(
            "the `landingpad` in {} takes no exception",
            local(&pad.block().name)
        ))
        .label(pad.range(), "no clause, and no `cleanup`")
        .help("add `cleanup` to run on every exception, or `catch ptr null` to catch them all"),
    })
}

fn exception_type(case: &Case) -> Option<Explanation> {
    let ty = |site: Site| match site.opcode {
        Opcode::LandingPad => Some(site.ty.clone()),
        Opcode::Resume => Some(site.operands.first()?.ty.clone()),
        _ => None,
    };
    let site = case.site()?;
    let (first, wanted) = sites(site.function).find_map(|each| Some((each, ty(each)?)))?;
    let found = ty(site).filter(|found| *found != wanted)?;
    Some(
        Explanation::new(format!("the exception is `{found}` here, but `{wanted}` earlier"))
            .label(site.range(), format!("`{found}`"))
            .label(first.range(), format!("`{wanted}`"))
            .help(format!("use `{wanted}` in both")),
    )
}

fn token(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let wanted = match site.opcode {
        Opcode::CatchRet => "a `catchpad`",
        Opcode::CleanupRet => "a `cleanuppad`",
        Opcode::CatchPad => "a `catchswitch`",
        Opcode::CleanupPad | Opcode::CatchSwitch => "`none`, a `catchpad` or a `cleanuppad`",
        _ => return None,
    };
    let operand = site.operands.first()?;
    let source = site.function.defining(operand);
    // Here the fault may lie further up the chain of parents.
    if case.says("Parent pad") && source.is_some() {
        return None;
    }
    let found =
        source.map_or(format!("`{operand}`"), |source| format!("a `{}`", source.opcode.keyword()));
    let opcode = site.opcode.keyword();
    let help = match (site.opcode, source.map(|source| source.opcode)) {
        (Opcode::CatchRet, Some(Opcode::CleanupPad)) => {
            format!("leave it with `cleanupret from {operand}`")
        }
        (Opcode::CleanupRet, Some(Opcode::CatchPad)) => {
            format!("leave it with `catchret from {operand}`")
        }
        _ => format!("name {wanted} in place of `{operand}`"),
    };
    Some(
        Explanation::new(format!("`{opcode}` needs {wanted}, but is given {found}"))
            .label(case.range_of(&operand.text), "")
            .label(source.and_then(|source| source.range()), "defined here")
            .help(help),
    )
}

fn funclet_unwind(case: &Case) -> Option<Explanation> {
    let (pad, exit) = (case.site()?, case.sites().nth(1)?);
    let name = local(pad.name.as_ref()?);
    let target =
        |site| unwind_label(site).and_then(Value::local).map_or("the caller".to_owned(), local);
    let edge = |site: Site| word_in(case, site.range(), &["unwind"]);
    if case.says("each other") {
        let cycle = Explanation::new(format!("an exception that leaves {name} comes back to it"));
        let exits = case.sites().filter(|site| site.opcode.is_terminator());
        let cycle = exits.fold(cycle.label(pad.range(), ""), |cycle, exit| {
            cycle.label(edge(exit), format!("to {}", target(exit)))
        });
        return Some(
            cycle.help("make one of these edges unwind to an outer pad, or to the caller"),
        );
    }
    let Some(other) = case.sites().nth(2) else {
        return Some(
            Explanation::new(format!("{name} would handle an exception raised inside itself"))
                .label(pad.range(), "")
                .label(edge(exit), format!("inside {name}, and unwinds to {}", target(exit)))
                .help(format!("unwind to a pad outside {name}, or to the caller")),
        );
    };
    (exit.opcode.is_terminator() && other.opcode.is_terminator()).then(|| {
        Explanation::new(format!("exceptions leave {name} for two places"))
            .label(pad.range(), "")
            .label(edge(exit), format!("to {}", target(exit)))
            .label(edge(other), format!("to {}", target(other)))
            .help(format!("send both to {}, or both to {}", target(exit), target(other)))
    })
}
