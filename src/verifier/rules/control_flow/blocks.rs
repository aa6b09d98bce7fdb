//! How blocks end, and where they may lead.

use rustc_hash::FxHashMap;

use crate::ir::lexer::TokenKind;
use crate::ir::name::spell;
use crate::ir::{Function, Type};
use crate::verifier::case::{Case, global, local};
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::{caret, last_of, named_block};
use crate::verifier::{Explanation, Rule};

pub const TERMINATOR: Rule = rule!("terminator", terminator,
    "A block ends with exactly one terminator, such as `br` or `ret`. Control never falls through \
     to the next block.",
    ["does not have terminator", "Terminator found in the middle", "expected instruction opcode"],
    "define i32 @f(i32 %x) {\nentry:\n  %y = add i32 %x, 1\n" ["" => "  br label %exit\n"]
    "exit:\n  ret i32 %y\n}");

pub const ENTRY: Rule = rule!("entry-predecessor", entry,
    "A function's first block runs once, when the function is called, so nothing may branch to it.",
    ["Entry block to function must not have predecessors"],
    "define void @f() {\n" ["" => "entry:\n  br label %loop\n"] "loop:\n  br label %loop\n}");

pub const SWITCH: Rule = rule!("switch-case", switch,
    "The cases of a `switch` are distinct integer constants, of the type of the value that it tests.",
    ["Switch constants must all be same type", "Duplicate integer as switch case",
     "duplicate case value in switch", "case value is not a constant integer"],
    "define void @f(i32 %x) {\n  switch i32 %x, label %exit [ " ["i64" => "i32"]
    " 1, label %exit ]\nexit:\n  ret void\n}");

fn terminator(case: &Case) -> Option<Explanation> {
    let function = case.function?;
    if case.says("in the middle") {
        return early_terminator(function, named_block(case)?);
    }
    if case.caret.is_some()
        && !caret(case).is_some_and(|at| at.kind == TokenKind::Label || at.text == "}")
    {
        return None;
    }
    let index = function.blocks().iter().position(|block| block.terminator().is_none())?;
    let (block, last) = (&function.blocks()[index], last_of(function, index));
    let ending = match (function.blocks().get(index + 1), &function.header.return_type) {
        (Some(next), _) => format!("br label %{}", spell(&next.name)),
        (None, Type::Void) => "ret void".to_owned(),
        (None, ty) => format!("ret {ty} <value>"),
    };
    let explanation =
        Explanation::new(format!("the block {} has no terminator", local(&block.name)))
            .label(caret(case).map(|at| at.span()), "a terminator must come before this");
    let explanation = match last {
        Some(last) => explanation.label(last.range(), "the block's last instruction"),
        None => explanation.label(block.start_range(), "the block is empty"),
    };
    Some(match last.and_then(|_| unlabelled_after(function, index.checked_sub(1)?)) {
        Some(early) => explanation
            .label(last_of(function, early)?.range(), "what follows this starts a new block")
            .help("move the instructions after the terminator above it, or delete them"),
        None => explanation.help(format!("end it with `{ending}`, or another terminator")),
    })
}

/// `block`, if the one after it has no label.
fn unlabelled_after(function: &Function, block: usize) -> Option<usize> {
    let next = function.blocks().get(block + 1)?;
    (next.span?.start == next.instructions.first()?.span?.start).then_some(block)
}

/// In text, what follows the terminator reads as a block of its own.
fn early_terminator(function: &Function, block: usize) -> Option<Explanation> {
    let early = last_of(function, unlabelled_after(function, block)?)?;
    let next = function.blocks()[block + 1].instructions.first()?;
    let opcode = early.opcode.keyword();
    Some(
        Explanation::new(format!("{} goes on after its `{opcode}`", local(&early.block().name)))
            .label(early.range(), "this ends the block")
            .label(next.range(), "so this can never run")
            .help(format!(
                "insert before the `{opcode}`, or erase it if a new terminator replaces it"
            )),
    )
}

fn entry(case: &Case) -> Option<Explanation> {
    let function = case.function?;
    let first = function.blocks().first()?;
    let title = format!("the entry block of {} is the target of a branch", global(function.name()));
    let mut explanation = Explanation::new(title).label(first.start_range(), "the entry");
    for &from in function.cfg().predecessors(0).iter().take(4) {
        explanation = explanation.label(last_of(function, from)?.range(), "branches to it");
    }
    Some(
        explanation.help(format!(
            "put a new block first, holding only `br label %{}`",
            spell(&first.name)
        )),
    )
}

fn switch(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let tested = site.operands.first()?;
    let mut seen = FxHashMap::default();
    site.operands.iter().skip(2).step_by(2).find_map(|value| {
        let at = |title: String, text: &str| {
            Explanation::new(title).label(case.range_of(&value.text), text)
        };
        if value.ty != tested.ty {
            return case.says("same type").then(|| {
                at(
                    format!("a `switch` on `{}` has a case of type `{}`", tested.ty, value.ty),
                    "this case",
                )
                .label(case.range_of(&tested.text), format!("of type `{}`", tested.ty))
                .help(format!("write the case as `{} {value}`", tested.ty))
            });
        }
        let Some(number) = value.int() else {
            return case.says("not a constant").then(|| {
                at(format!("the case `{value}` is not a constant integer"), "").help(format!(
                    "test it with `icmp eq {} {tested}, {value}` and a `br`",
                    tested.ty
                ))
            });
        };
        let earlier = seen.insert(number, value)?;
        Some(
            at(format!("the `switch` has two cases for `{value}`"), "again here")
                .label(case.range_of(&earlier.text), "first here")
                .help("remove one of the two"),
        )
    })
}
