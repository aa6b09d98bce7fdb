//! Captions for whole calls of LLVM's large transformations.
//!
//! The stack only says what LLVM set out to do. Each caption also needs the matching effect.

use super::allocas::{own_step, promote, slice};
use super::bundles;
use super::expression::expression;
use super::spell::{instance, intrinsic, list, name, named, readable, successors, values};
use super::story::Story;
use super::value;
use crate::ir::Opcode;
use crate::passes::{Deed, Family, OWN_PASS, Pass, Role};
use crate::text::counted;
use crate::trace::{ChangeKind, Id, Kind};

pub fn caption(story: &Story) -> Option<String> {
    let pass = story.trace.pass(story.rewrite);
    if Pass::named(pass).role == Role::SlpVectorizer {
        return bundles::caption(story);
    }
    story.step?;
    if pass == OWN_PASS {
        return own_step(story);
    }
    match story.trace.family(pass, story.lead.stack()) {
        Some(Family::Rotate) => rotate(story),
        Some(Family::Unroll) => unroll(story),
        Some(Family::Vectorize) => vectorize(story),
        Some(Family::Unswitch) => unswitch(story),
        Some(Family::DeleteLoop) => delete_loop(story),
        Some(Family::LoopIdiom) => idiom(story),
        Some(Family::Widen) => widen(story),
        Some(Family::ExitTest) => exit_test(story),
        Some(Family::TailRecursion) => tail_recursion(story),
        Some(Family::Slice) => slice(story),
        Some(Family::Promote) => promote(story),
        Some(Family::PromoteInLoop) => promote_in_loop(story),
        Some(Family::Copies) => copies(story),
        Some(Family::Lcssa) => lcssa(story),
        Some(Family::LoopForm) => loop_form(story),
        Some(Family::Inline | Family::Abandon | Family::Thread) | None => None,
    }
    .or_else(|| inline(story))
    .or_else(|| tail_recursion(story).filter(|_| Pass::named(pass).role == Role::TailCalls))
}

fn inline(story: &Story) -> Option<String> {
    let is_inlining = |name| matches!(story.trace.text(name), "Inlined" | "AlwaysInline");
    let mut remarks = story.remarks().filter(|remark| is_inlining(remark.name));
    let message = story.trace.text(remarks.next()?.message);
    let (start, rest) = message.split_once("' inlined into '")?;
    let (_location, callee) = start.rsplit_once('\'')?;
    let (caller, _) = rest.split_once('\'')?;
    let why = match (story.figure("cost="), story.figure("threshold=")) {
        _ if remarks.next().is_some() => format!(", and {} more", remarks.count() + 1),
        (Some(cost), Some(threshold)) => format!(" (cost {cost}, threshold {threshold})"),
        (Some("always"), None) => " (always)".to_owned(),
        _ => String::new(),
    };
    let [callee, caller] = [callee, caller].map(|symbol| instance(story.trace, symbol));
    Some(format!("inline @{callee} into @{caller}{why}"))
}

/// `loop %for.body`, by its header.
pub fn the_loop(story: &Story) -> String {
    let unit = story.trace.text(story.trace.runs()[story.rewrite.run].unit);
    let of_run = unit.strip_prefix("loop %").and_then(|rest| rest.split(" in function ").next());
    let of_run =
        of_run.filter(|header| !header.starts_with('<')).map(|it| format!("%{}", readable(it)));
    let of_remark = || Some(name(story.before, story.remarks().find_map(|remark| remark.block)?));
    let header = of_run.or_else(of_remark).or_else(|| Some(name(story.before, entered(story)?)));
    header.map_or("the loop".to_owned(), |header| format!("loop {header}"))
}

/// The header of a loop that the log does not name, if its preheader gets new code and its way in changes.
fn entered(story: &Story) -> Option<Id> {
    let before = story.before;
    let phis =
        story.changes.iter().map(|it| it.entity).filter(|&id| before.opcode(id) == Opcode::Phi);
    let headers: Vec<Id> = phis.filter_map(|phi| before.parent(phi)).collect();
    let preheader = story.born.iter().find_map(|&id| {
        story
            .after
            .parent(id)
            .filter(|&it| story.trace.kind(it) == Kind::Block && !story.is_born(it))
    })?;
    match successors(before, preheader)[..] {
        [header] => {
            let is_bypassed = before.terminator(preheader).is_some_and(|jump| story.is_gone(jump));
            (is_bypassed || headers.contains(&header)).then_some(header)
        }
        _ => None,
    }
}

fn conditions(story: &Story, ids: &[Id]) -> impl Iterator<Item = Id> {
    let view = story.after;
    let branches = ids.iter().filter(move |&&id| view.opcode(id).is_terminator());
    let first = branches.filter_map(move |&branch| values(view, branch).next());
    first.filter(move |&id| matches!(view.trace.kind(id), Kind::Instruction | Kind::Argument))
}

fn rotate(story: &Story) -> Option<String> {
    let is_rotation = |stack| story.trace.is_doing(stack, Deed::RotateLoop);
    let has_rotated = story.gone.iter().any(|&id| story.before.opcode(id) == Opcode::Phi)
        || conditions(story, &story.born).next().is_some()
        || story.lead.stack().is_some_and(is_rotation);
    let guard = conditions(story, &story.born).find(|&condition| story.is_born(condition));
    let guard = guard.map(|guard| format!(", guard {} added", name(story.after, guard)));
    has_rotated.then(|| {
        format!("rotate {}: test moves to the bottom{}", the_loop(story), guard.unwrap_or_default())
    })
}

fn unroll(story: &Story) -> Option<String> {
    let the_loop = the_loop(story);
    if let Some(times) = story.figure("completely unrolled loop with ") {
        let times = if times == "1" { "once".to_owned() } else { format!("{times} times") };
        return Some(format!("unroll {the_loop} {times}, loop gone"));
    }
    if let Some(times) = story.figure("peeled loop by ") {
        return Some(format!("peel {} off {the_loop}", counted(times.parse().ok()?, "iteration")));
    }
    let factor = story.figure("by a factor of ")?;
    let remainder = story.figure("run-time trip").map_or("", |_| ", with a remainder");
    Some(format!("unroll {the_loop} by {factor}{remainder}"))
}

fn vectorize(story: &Story) -> Option<String> {
    let (the_loop, copies) = (the_loop(story), story.figure("interleaved count: ")?);
    let is_remainder = |&id: &Id| story.after.name(id).starts_with("scalar.ph");
    let remainder = if story.born.iter().any(is_remainder) { ", scalar loop kept" } else { "" };
    Some(match story.figure("vectorization width: ") {
        Some(lanes) => format!("vectorize {the_loop}: {lanes} lanes x {copies}{remainder}"),
        None => format!("interleave {the_loop} {copies} times{remainder}"),
    })
}

fn unswitch(story: &Story) -> Option<String> {
    let moved: Vec<Id> = story.lasting(ChangeKind::Move).collect();
    let is_left = |&id: &Id| !story.is_gone(id);
    let condition =
        conditions(story, &moved).chain(conditions(story, &story.born)).find(is_left)?;
    Some(format!(
        "unswitch {}: {} is tested before it",
        the_loop(story),
        name(story.after, condition)
    ))
}

fn delete_loop(story: &Story) -> Option<String> {
    let mut names = story.remarks().map(|remark| story.trace.text(remark.name));
    let why = names.find_map(|name| match name {
        "Invariant" => Some("it has no effect"),
        "NeverExecutes" => Some("it never runs"),
        _ => None,
    })?;
    Some(format!("delete {}: {why}", the_loop(story)))
}

fn idiom(story: &Story) -> Option<String> {
    let after = story.after;
    let is_bound = |&id: &Id| {
        let short = after.callee(id).and_then(|callee| intrinsic(after, callee));
        matches!(short, Some("smax" | "smin" | "umax" | "umin"))
    };
    let call = story.with_opcode(&story.born, Opcode::Call).into_iter().find(|id| !is_bound(id))?;
    let stores = story.with_opcode(&story.gone, Opcode::Store);
    let what = if stores.is_empty() { "" } else { "the stores of " };
    Some(format!("{what}{} -> {}", the_loop(story), expression(story.after, call)))
}

fn widen(story: &Story) -> Option<String> {
    let wide = *story.with_opcode(&story.born, Opcode::Phi).first()?;
    let ty = story.after.template(wide).split(' ').nth(1)?;
    let narrow = story.with_opcode(&story.gone, Opcode::Phi);
    let narrow = narrow.first().map(|&id| name(story.before, id));
    let narrow = narrow.unwrap_or_else(|| format!("the counter of {}", the_loop(story)));
    Some(format!("widen {narrow} to {ty}: {}", name(story.after, wide)))
}

fn exit_test(story: &Story) -> Option<String> {
    let test = *story.with_opcode(&story.born, Opcode::ICmp).last()?;
    Some(format!("{} now exits by {}", the_loop(story), expression(story.after, test)))
}

fn tail_recursion(story: &Story) -> Option<String> {
    let function = story.rewrite.function?;
    let is_recursive = |&id: &Id| story.before.callee(id) == Some(function);
    let text =
        || format!("turn the recursive call of {} into a loop", name(story.before, function));
    story.gone.iter().any(is_recursive).then(text)
}

fn promote_in_loop(story: &Story) -> Option<String> {
    let is_access = |&&id: &&Id| matches!(story.before.opcode(id), Opcode::Load | Opcode::Store);
    let pointer = values(story.before, *story.gone.iter().find(is_access)?).last()?;
    Some(format!(
        "keep the value at {} in a register during {}",
        name(story.before, pointer),
        the_loop(story)
    ))
}

fn copies(story: &Story) -> Option<String> {
    let [old, new] = [&story.gone, &story.born].map(|ids| story.with_opcode(ids, Opcode::BitCast));
    match (&old[..], &new[..]) {
        ([], [_, ..]) => {
            Some(format!("mark what is known with copies: {}", list(story.after, &new)))
        }
        ([_, ..], []) => Some(format!("remove the copies again: {}", list(story.before, &old))),
        _ => None,
    }
}

fn lcssa(story: &Story) -> Option<String> {
    // A phi that only serves other new code is not what the step is about.
    let is_other = |&&id: &&Id| !matches!(story.after.opcode(id), Opcode::Phi | Opcode::Unknown);
    if let Some(&last) = story.born.iter().rfind(is_other) {
        let is_end = |&id: &Id| story.after.opcode(id).is_terminator();
        return match story.lasting(ChangeKind::Modify).find(is_end) {
            Some(end) => value::modified(story, end),
            None => value::inserted(story, last),
        };
    }
    let phis = story.with_opcode(&story.born, Opcode::Phi);
    (!phis.is_empty()).then(|| format!("add {}", named(story.after, "LCSSA phi", &phis)))
}

fn loop_form(story: &Story) -> Option<String> {
    let blocks = story.of_kind(&story.born, Kind::Block);
    let text = || format!("give loops their canonical form: add {}", list(story.after, &blocks));
    (!blocks.is_empty()).then(text)
}
