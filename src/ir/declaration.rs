//! Turns the line that defines a function or a variable into one that only declares it.

use super::lexer::{Token, TokenKind, tokens};

/// Those that only a definition can have.
const LINKAGES: &str = "private internal available_externally linkonce weak common appending \
                        linkonce_odr weak_odr";

pub fn function_declaration(header: &str) -> String {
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

/// The start of a definition, with the linkage that lets other modules call it.
pub fn without_linkage(start: &str) -> String {
    let words = start.split_inclusive(' ');
    words.filter(|word| !LINKAGES.split(' ').any(|it| it == word.trim_end())).collect()
}

/// An alias or an ifunc is declared as a byte.
pub fn variable_declaration(line: &str) -> String {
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
pub fn group_length(rest: &[Token]) -> usize {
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
