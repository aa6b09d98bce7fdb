//! Operands and code that are not where the builder's user thinks.

use super::ANY_MESSAGE;
use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::name::is_number;
use crate::ir::{Opcode, Placed, Type};
use crate::verifier::case::{Case, Site, global, is_stray, local, written_index};
use crate::verifier::fix::Fix;
use crate::verifier::rules::calls::parts::callee;
use crate::verifier::rules::edits::{insert, remove};
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::{caret, is_from_builder, last_of, sites};
use crate::verifier::{Explanation, Rule};

pub const NO_VALUE: Rule = rule!("no-value", no_value,
    "Every operand is a value. A `store`, and a call of a function that returns `void`, give none, \
     though a builder hands back the instruction. LLVM prints what has no name as `<badref>`.",
    ANY_MESSAGE,
    "declare void @g()\n\ndefine void @f() {\n  call void @g()\n  ret void" [" <badref>" => ""] "\n}");

pub const DETACHED: Rule = rule!("detached", detached,
    "A block must be appended to the function that branches to it, an instruction inserted in the \
     function that uses it, and a function or global declared in each module that names it.",
    ["use of undefined value"],
    "; ModuleID = 'm'\ndefine void @f() {\nentry:\n  br label %exit\n" ["" => "exit:\n  ret void\n"] "}");

pub const INSERTION_POINT: Rule = rule!("insertion-point", insertion_point,
    "Making a block, or a branch to it, does not move the builder. It goes on appending to the old \
     block until it is positioned in the new one.",
    ["expected instruction opcode", "expected to be numbered"],
    "define i32 @f() {\nentry:\n  br label %next\n" ["  ret i32 0\nnext:" => "next:\n  ret i32 0"] "\n}");

fn no_value(case: &Case) -> Option<Explanation> {
    let site = case.caret.and(case.site())?;
    let (start, opcode) = (site.range()?.start, site.opcode.keyword());
    let all: Vec<_> = tokens(&site.text).collect();
    let text = |at: usize| all.get(at).map_or("", |token| token.text);
    let is_local = |at: usize| all.get(at).is_some_and(|token| token.kind == TokenKind::Local);
    let at = (0..all.len()).find(|&at| match text(at) {
        "<" => matches!(text(at + 1), "badref" | "null"),
        // Before `(` stands a callee, and `void` is its result.
        "void" => is_local(at + 1) && text(at + 2) != "(",
        _ => false,
    })?;
    let found = text(at);
    let end = match found {
        "<" => all[at..].iter().find(|token| token.text == ">")?.end(),
        _ => all[at + 1].end(),
    };
    let place = Some(start + all[at].start..start + end);
    let before = at.checked_sub(1).map_or("", |before| all[before].text);
    if all[at + 1].text == "null" {
        let help = match text(at + 5) {
            "(" => {
                "the function was probably looked up by name before it was declared: declare it first"
            }
            _ => {
                "find the look-up or the code generator that gave back null, and make it return the \
                  value, or stop there"
            }
        };
        let title =
            format!("the builder was given a null pointer as an operand of this `{opcode}`");
        return Some(Explanation::new(title).label(place, "null").help(help));
    }
    if before == "label" || site.opcode == Opcode::Phi && before == "," {
        return Some(loose_block(site, "this block").label(place, "in no function"));
    }
    let source = sites(site.function)
        .take_while(|each| each.position < site.position)
        .filter(|each| each.ty == Type::Void && (each.call().is_some() || each.store().is_some()))
        .last();
    let is_void = found == "void" || before == "void";
    if !is_void && (site.opcode != Opcode::Phi || source.is_none()) {
        let title = format!("this `{opcode}` uses an instruction that is in no block");
        return Some(Explanation::new(title).label(place, "not in the function").help(INSERT_IT));
    }
    let what = match source.and_then(|source| source.placed().call()) {
        Some(call) => format!("a call of {}, which returns `void`", callee(call)),
        None if source.is_some() => "a `store`, which gives none".to_owned(),
        None => "an instruction that gives none".to_owned(),
    };
    let fix = match source.and_then(|source| source.placed().store()) {
        _ if site.opcode == Opcode::Ret && site.function.header.return_type == Type::Void => {
            Fix::new(
                "write a plain `ret void`, with the builder's own method for that",
                [Some((site.range()?, "ret void".to_owned()))],
            )
        }
        Some(store) => Fix::advice(format!(
            "use the value that was stored, `{} {}`, as the value of an assignment",
            store.value.ty, store.value
        )),
        None => Fix::advice(
            "have the function return the value that is needed, or use another value here and keep \
             the call as a statement",
        ),
    };
    Some(
        Explanation::new(format!("this `{opcode}` uses the value of {what}"))
            .label(place, "no value")
            .label(source.and_then(|source| source.range()), "probably this one (inferred)")
            .fix(fix),
    )
}

const INSERT_IT: &str = "insert the instruction before this use: position the builder in a block \
    before building it. If it was removed, replace its uses first";

fn loose_block(user: Site, name: &str) -> Explanation {
    let function = global(user.function.name());
    Explanation::new(format!("{name} was never appended to {function}")).help(format!(
        "append the block to {function} before filling it, as `LLVMAppendExistingBasicBlock` and \
         `Function::insert` do. If it was removed, redirect what names it"
    ))
}

fn detached(case: &Case) -> Option<Explanation> {
    let (site, at) = (case.site().filter(|_| is_from_builder(case))?, caret(case)?);
    let name = at.name();
    let value = site.operands.iter().find(|value| value.text == at.text)?;
    let explanation = if at.kind == TokenKind::Global {
        let call = site.placed().call().filter(|call| call.callee.text == at.text);
        let line = match (call, site.load(), site.store(), site.gep()) {
            (Some(call), ..) => {
                let signature = call.function_type.to_string();
                let list = signature.strip_prefix(&call.function_type.result.to_string())?.trim();
                format!("declare {} {value}{list}", call.function_type.result)
            }
            (_, Some(load), ..) => format!("{value} = external global {}", load.ty),
            (_, _, Some(store), _) if store.pointer == value => {
                format!("{value} = external global {}", store.value.ty)
            }
            (.., Some(gep)) => format!("{value} = external global {}", gep.source),
            _ => return None,
        };
        let help = format!(
            "add `{line}` to this module, and use that; a function or global of another module, or \
             one that was erased, cannot be used directly"
        );
        Explanation::new(format!("`{value}` is not declared in this module"))
            .fix(Fix::new(help, [insert(case.text.len(), format!("\n{line}\n"))]))
    } else if case.module.functions.iter().any(|it| it.def_use().definition(&name).is_some()) {
        return None;
    } else if value.ty == Type::Label {
        loose_block(site, &format!("the block {}", local(&name)))
    } else {
        // llvmlite names every instruction, and prints the name only of one that has a value.
        let or_void = match at.text.ends_with('"') {
            true => ". If it is a `store` or a `void` call, it has no value: use another",
            false => "",
        };
        let function = global(site.function.name());
        Explanation::new(format!("{} is no value of {function}", local(&name)))
            .help(format!("{INSERT_IT}{or_void}"))
    };
    Some(explanation.label(Some(at.span()), "not defined"))
}

fn insertion_point(case: &Case) -> Option<Explanation> {
    let function = case.function?;
    let blocks = function.blocks();
    let first = (0..blocks.len()).find(|&block| is_stray(function, block))?;
    let branch = last_of(function, written_index(function, first))?;
    let is_empty = |name: &str| {
        blocks.iter().rfind(|block| block.name == name).filter(|it| it.instructions.is_empty())
    };
    let empty = branch.placed().successors().find_map(is_empty)?;
    let strays = (first..blocks.len()).take_while(|&block| is_stray(function, block));
    let rest: Vec<&Placed> = strays.flat_map(|block| &blocks[block].instructions).collect();
    let lines: String = rest.iter().map(|placed| format!("\n  {}", placed.text)).collect();
    // Numbers must rise through the text.
    let can_move = !rest.iter().any(|placed| placed.name.as_deref().is_some_and(is_number));
    let arrival = insert(empty.span?.end, lines).filter(|_| can_move);
    let (old, new) = (local(&branch.block().name), local(&empty.name));
    Some(
        Explanation::new(format!("the code for {new} is in {old}, after its terminator"))
            .label(rest.first()?.range(), "this can never run")
            .label(branch.range(), format!("this ends {old}"))
            .label(empty.start_range(), "and this block is empty")
            .fix(Fix::new(
                format!(
                    "move the code to {new}: position the builder there after the `{}`",
                    branch.opcode.keyword()
                ),
                rest.iter().map(|placed| remove(case, placed)).chain([arrival]),
            )),
    )
}
