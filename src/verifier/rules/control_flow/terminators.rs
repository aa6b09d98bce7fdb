//! Blocks that end too early, or not at all.

use super::phis::named_phi;
use crate::ir::lexer::TokenKind;
use crate::ir::name::spell;
use crate::ir::{Function, Opcode, Placed, Type};
use crate::verifier::case::{Case, is_stray, local, written_index};
use crate::verifier::fix::Fix;
use crate::verifier::rules::edits::{insert, remove, remove_entries};
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::{caret, last_of, named_block, phis_of};
use crate::verifier::{Explanation, Rule};

pub const TERMINATOR: Rule = rule!("terminator", terminator,
    "A block ends with exactly one terminator, such as `br` or `ret`. Control never falls through \
     to the next block.",
    ["does not have terminator", "Terminator found in the middle", "expected instruction opcode",
     "PHINode should have one entry", "PHI node entries do not match", "Instruction does not dominate",
     "expected to be numbered"],
    "define i32 @f(i32 %x) {\nentry:\n  %y = add i32 %x, 1\n" ["" => "  br label %exit\n"]
    "exit:\n  ret i32 %y\n}");

fn terminator(case: &Case) -> Option<Explanation> {
    let function = case.function?;
    if case.says("in the middle") {
        return ended_early(case, function, named_block(case)?);
    }
    if case.says("numbered") {
        // The parser gave a number to the block that it made of the code after a terminator.
        let is_earlier =
            |block: usize| function.blocks()[block].span.map(|it| it.start) <= case.caret;
        let stray = (0..function.blocks().len()).find(|&block| is_stray(function, block));
        return ended_early(case, function, stray.filter(|&block| is_earlier(block))?);
    }
    if case.says("PHI") || case.says("dominate") {
        return ended_early(case, function, stray_behind(case, function)?);
    }
    if case.caret.is_some()
        && !caret(case).is_some_and(|at| at.kind == TokenKind::Label || at.text == "}")
    {
        return None;
    }
    let index = function.blocks().iter().position(|block| block.terminator().is_none())?;
    if is_stray(function, index) {
        return ended_early(case, function, index);
    }
    let block = &function.blocks()[index];
    let explanation =
        Explanation::new(format!("the block {} has no terminator", local(&block.name)));
    let explanation = match block.instructions.last() {
        Some(last) => explanation.label(last.range(), "the block ends here"),
        None => explanation.label(block.start_range(), "the block is empty"),
    };
    Some(explanation.fix(ending(function, index)?))
}

/// Code after a terminator that gives a phi an edge too many, or holds a value that others need.
fn stray_behind(case: &Case, function: &Function) -> Option<usize> {
    let definition = case.site().filter(|_| case.says("dominate")).map(|site| site.position.block);
    definition.filter(|&block| is_stray(function, block)).or_else(|| {
        let phi = named_phi(case).filter(|phi| std::ptr::eq(phi.function, function))?;
        let is_named = |block: usize| {
            phi.incoming().any(|(_, from)| from.local() == Some(&function.blocks()[block].name))
        };
        let mut sources = function.cfg().predecessors(phi.position.block).iter().copied();
        sources.find(|&from| is_stray(function, from) && !is_named(from))
    })
}

fn ending(function: &Function, index: usize) -> Option<Fix> {
    let block = &function.blocks()[index];
    let end = block.instructions.last().map_or(block.span, |last| last.span)?.end;
    let with = |line: &str, reason: &str| {
        Fix::new(format!("end it with `{line}`{reason}"), [insert(end, format!("\n  {line}"))])
    };
    let name = |block: usize| &function.blocks()[block].name;
    let branch = |to: usize| format!("br label %{}", spell(name(to)));
    let sources = function.cfg().predecessors(index);
    let expects = |&to: &usize| {
        let mut entries = phis_of(function, to).flat_map(|phi| phi.placed().incoming());
        entries.any(|(_, from)| from.local() == Some(&block.name))
    };
    let expecting: Vec<usize> = (0..function.blocks().len()).filter(expects).collect();
    let next = index + 1;
    Some(match expecting[..] {
        [to] => with(&branch(to), ", whose phi expects that edge"),
        [_, _, ..] => {
            let names: Vec<_> = expecting.iter().map(|&to| local(name(to))).collect();
            Fix::advice(format!(
                "end it with a branch to {}, whose phis expect it",
                names.join(" and ")
            ))
        }
        [] if index > 0 && sources.is_empty() && block.instructions.is_empty() => {
            with("unreachable", ", or delete it: nothing branches to it")
        }
        [] if next == function.blocks().len() => match &function.header.return_type {
            Type::Void => with("ret void", ", or branch to where control goes on"),
            ty => Fix::advice(format!(
                "end it with `ret {ty} <value>`, or branch to where control goes on"
            )),
        },
        [] => match sources.iter().find(|from| function.cfg().predecessors(next).contains(from)) {
            None if function.cfg().predecessors(next).is_empty() => {
                with(&branch(next), ", which nothing branches to yet")
            }
            None => Fix::advice(format!("end it with `{}`, or another terminator", branch(next))),
            // The next block is the other arm of a branch, so running on into it may be wrong.
            Some(&test) => match after_arm(function, test, next) {
                Some(to) => with(&branch(to), " (inferred from the blocks' names)"),
                None => Fix::advice(format!(
                    "end it with a `br` to where control goes on: {} after an `if`, {} to repeat \
                     a loop, or the block where the two arms meet",
                    local(name(next)),
                    local(name(test))
                )),
            },
        },
    })
}

/// Where one arm of the branch in `test` goes on, if the other arm is `other`.
fn after_arm(function: &Function, test: usize, other: usize) -> Option<usize> {
    let is_called = |block: usize, words: &[&str]| {
        let name = &function.blocks()[block].name;
        let last = name.rsplit(|c: char| !c.is_ascii_alphabetic()).find(|part| !part.is_empty());
        last.is_some_and(|last| words.contains(&last))
    };
    match function.cfg().successors(other) {
        &[join] if is_called(other, &["else"]) => Some(join),
        _ if is_called(other, &["endif", "ifcont", "merge"]) => Some(other),
        _ => (test > 0 && is_called(test, &["cond", "header", "loop", "while"])).then_some(test),
    }
}

/// `index` is the block that the author wrote, or any that the parser made of its rest.
pub fn ended_early(case: &Case, function: &Function, index: usize) -> Option<Explanation> {
    let own = written_index(function, index);
    let strays = own + 1..(own + 1..).find(|&block| !is_stray(function, block))?;
    let rest: Vec<&Placed> =
        function.blocks()[strays.clone()].iter().flat_map(|block| &block.instructions).collect();
    let (early, first, last) = (last_of(function, own)?, rest.first()?, rest.last()?);
    let (block, opcode) = (&early.block().name, early.opcode.keyword());
    let branches = last.opcode.is_terminator();
    let is_needed = |placed: &&Placed| {
        let mut uses = placed.name.iter().flat_map(|name| function.def_use().uses(name));
        uses.any(|each| {
            !strays.contains(&each.user.block) && function[each.user].opcode != Opcode::Phi
        })
    };
    let is_to_run = rest.iter().any(is_needed) || !branches && early.successors().next().is_some();
    let fix = if let Some(normal) = early.successors().next().filter(|_| early.call().is_some()) {
        Fix::advice(format!(
            "move what follows the `{opcode}` to {}, where it returns",
            local(normal)
        ))
    } else if is_to_run {
        let help =
            format!("move what follows the `{opcode}` above it; a builder must insert before it");
        let again = last.range().filter(|_| !branches);
        let again = again.and_then(|last| insert(last.end, format!("\n  {}", early.text)));
        Fix::new(help, [remove(case, &early), again])
    } else {
        // By name, since the parser may have given a stray block the number of a later one.
        let is_cut_off =
            |&to: &usize| early.successors().all(|name| function.blocks()[to].name != name);
        let targets = (0..function.blocks().len()).filter(is_cut_off);
        let stale: Vec<_> = (targets.flat_map(|to| phis_of(function, to)))
            .filter(|phi| phi.incoming().any(|(_, from)| from.local() == Some(block)))
            .collect();
        let entries = match stale.is_empty() {
            true => String::new(),
            false => format!(", and the phi entries for {}", local(block)),
        };
        let help = format!(
            "delete what follows the `{opcode}`{entries}; a builder must add nothing to a block \
             that has its terminator"
        );
        let removals = rest.iter().map(|placed| remove(case, placed));
        Fix::new(help, removals.chain(stale.iter().map(|phi| remove_entries(case, phi, block))))
    };
    Some(
        Explanation::new(format!("{} goes on after its `{opcode}`", local(block)))
            .label(first.range(), "this can never run")
            .label(early.range(), "this ends the block")
            .fix(fix),
    )
}
