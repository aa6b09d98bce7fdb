//! What a line needs outside its function, so that a copy of the function is a whole module.
//! Other functions and variables are only declared: their contents were not asked for.

use rustc_hash::FxHashSet;

use super::data::Definition;
use crate::ir::lexer::{Token, TokenKind, tokens};
use crate::text::plain_lines;
use crate::trace::{Id, Kind, View};

/// Those that only a definition can have.
const LINKAGES: &str = "private internal available_externally linkonce weak common appending \
                        linkonce_odr weak_odr";

/// The entities whose names or contents are in the line of `id`, or are needed to read it.
pub fn mentioned(view: View, id: Id) -> Vec<Id> {
    let trace = view.trace;
    let (mut all, mut seen) = (vec![id], FxHashSet::from_iter([id]));
    let mut next = 0;
    while let Some(&user) = all.get(next) {
        next += 1;
        for &operand in view.content(user).operands {
            let kind = trace.kind(operand);
            let is_needed = match trace.kind(user) {
                Kind::Metadata => true,
                _ if user == id => kind != Kind::Metadata || !leads_to_debug_info(view, operand),
                Kind::Constant => true,
                Kind::Function => kind == Kind::Attributes,
                _ => break,
            };
            all.extend((is_needed && seen.insert(operand)).then_some(operand));
        }
    }
    all
}

fn leads_to_debug_info(view: View, node: Id) -> bool {
    let (mut pending, mut seen) = (vec![node], FxHashSet::default());
    while let Some(id) = pending.pop() {
        if view.trace.kind(id) != Kind::Metadata || !seen.insert(id) {
            continue;
        }
        if view.template(id).trim_start_matches("distinct ").starts_with("!DI") {
            return true;
        }
        pending.extend(view.content(id).operands);
    }
    false
}

/// `None` for what is written in place. Types come early, since LLVM must know their sizes.
pub fn definition(view: View, id: Id) -> Option<Definition> {
    let (place, text) = match view.trace.kind(id) {
        Kind::Module => {
            let targets = view.template(id).lines().filter(|line| line.starts_with("target "));
            (0, targets.collect::<Vec<_>>().join("\n"))
        }
        Kind::Type => (1, view.line(id)),
        Kind::Comdat => (2, view.line(id)),
        Kind::Global => (3, variable_declaration(&view.line(id))),
        Kind::Function => (4, function_declaration(&view.line(id))),
        Kind::Attributes => (5, view.line(id)),
        Kind::Metadata => (6, view.line(id)),
        _ => return None,
    };
    (!text.is_empty()).then(|| Definition(place, id.0, plain_lines(&text).into_owned()))
}

fn function_declaration(header: &str) -> String {
    let all: Vec<Token> = tokens(header).collect();
    let name = all.iter().position(|token| token.kind == TokenKind::Global);
    let Some(name) = name.filter(|&name| name > 0 && name + 1 < all.len()) else {
        return header.to_owned();
    };
    let last = name + group_length(&all[name + 1..]);
    let is_left_out = |token: &&Token| {
        matches!(token.kind, TokenKind::MetadataName | TokenKind::MetadataId)
            || LINKAGES.split(' ').any(|word| word == token.text)
    };
    let first = all[1..].iter().find(|token| !is_left_out(token)).unwrap_or(&all[name]);
    let rest = &all[last + 1..];
    let space = rest.iter().position(|token| token.text == "addrspace");
    let space = space.and_then(|at| rest.get(at..at + 4)).map(|it| it[0].start..it[3].end());
    let group = rest.iter().find(|token| token.kind == TokenKind::AttributeGroup);
    let pieces = [Some(first.start..all[last].end()), space, group.map(Token::span)];
    pieces.into_iter().flatten().fold("declare".to_owned(), |out, it| out + " " + &header[it])
}

/// An alias or an ifunc is declared as a byte.
fn variable_declaration(line: &str) -> String {
    let all: Vec<Token> = tokens(line).collect();
    let name = all.first().map_or("", |token| token.text);
    let keyword = all.iter().position(|token| matches!(token.text, "global" | "constant"));
    let Some(keyword) = keyword.filter(|&keyword| keyword + 1 < all.len()) else {
        return format!("{name} = external global i8");
    };
    let is_kept = |token: &&Token| matches!(token.text, "thread_local" | "addrspace");
    let start = all[..keyword].iter().find(is_kept).unwrap_or(&all[keyword]).start;
    let mut last = keyword + group_length(&all[keyword + 1..]);
    last += usize::from(all.get(last + 1).is_some_and(|token| token.text == "addrspace"));
    if all.get(last + 1).is_some_and(|token| token.text == "(") {
        last += group_length(&all[last + 1..]);
    }
    format!("{name} = external {}", &line[start..all[last].end()])
}

/// How many tokens the bracket at the start of `rest` takes, with its contents; 1 if there is none.
fn group_length(rest: &[Token]) -> usize {
    let mut depth = 0;
    let end = rest.iter().position(|token| {
        depth += i32::from(matches!(token.text, "(" | "[" | "{" | "<"));
        depth -= i32::from(matches!(token.text, ")" | "]" | "}" | ">"));
        depth <= 0
    });
    end.map_or(rest.len(), |end| end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declaration_keeps_the_type_and_none_of_the_contents() {
        let header = "define internal fastcc { i8, i8 } @f(ptr byval(i8) %p) #2 comdat \
                      personality ptr @g !dbg !3";
        let declared = "declare fastcc { i8, i8 } @f(ptr byval(i8) %p) #2";
        assert_eq!(function_declaration(header), declared);
        assert_eq!(function_declaration("declare !dbg !4 void @g()"), "declare void @g()");
        for (line, declared) in [
            ("@s = private constant [2 x i8] c\"ab\", align 1", "constant [2 x i8]"),
            (
                "@s = addrspace(3) global ptr addrspace(1) null",
                "addrspace(3) global ptr addrspace(1)",
            ),
            ("@s = weak thread_local global <{ i8 }> <{ i8 1 }>", "thread_local global <{ i8 }>"),
            ("@s = alias i32, ptr @t", "global i8"),
        ] {
            assert_eq!(variable_declaration(line), format!("@s = external {declared}"));
        }
    }
}
