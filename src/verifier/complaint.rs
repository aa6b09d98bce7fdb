//! Splits the verifier's text into messages, each with the lines of IR printed after it.

use crate::ir::lexer::{Token, TokenKind, tokens};
use crate::text::plain_lines;
use crate::trace::{TypePattern, VerifierLog};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Complaint {
    pub message: String,
    pub printed: Vec<Printed>,
    /// The index of the function whose check raised it.
    pub function: Option<usize>,
    /// What LLVM requires of the intrinsic that it printed.
    pub signature: Option<Vec<TypePattern>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Printed {
    /// By the index of its function and its index there.
    Instruction(usize, usize),
    Text(String),
}

pub fn split(log: &VerifierLog) -> Vec<Complaint> {
    let mut complaints = split_text(&log.module);
    for complaint in &mut complaints {
        complaint.signature = complaint.printed.iter().find_map(|printed| match printed {
            Printed::Text(text) => log.signatures.get(&*tokens(text).last()?.name()).cloned(),
            Printed::Instruction(..) => None,
        });
    }
    // The module's complaints come function by function, so the two lists are in one order.
    let mut next = 0;
    for (function, text) in &log.functions {
        for own in split_text(text) {
            let is_same =
                |other: &Complaint| other.message == own.message && other.printed == own.printed;
            if let Some(offset) = complaints[next..].iter().position(is_same) {
                complaints[next + offset].function = Some(*function);
                next += offset + 1;
            }
        }
    }
    complaints
}

fn split_text(text: &str) -> Vec<Complaint> {
    let mut complaints: Vec<Complaint> = Vec::new();
    let text = plain_lines(text);
    let mut lines = text.lines().peekable();
    while let Some(mut line) = lines.next().map(str::to_owned) {
        while let Some(more) = lines.next_if(|next| continues(&line, next)) {
            line = line + " " + more.trim_start();
        }
        let (types, rest) = leading_type(&line);
        let mut printed: Vec<Printed> =
            types.map(|ty| Printed::Text(ty.to_owned())).into_iter().collect();
        let is_ir = is_ir(rest) && !complaints.is_empty();
        if is_ir {
            let text = || declared(rest).unwrap_or_else(|| rest.trim().to_owned());
            printed.push(tag_of(rest).unwrap_or_else(|| Printed::Text(text())));
        }
        if let Some(last) = complaints.last_mut() {
            last.printed.append(&mut printed);
        }
        if !is_ir && !rest.trim().is_empty() {
            complaints.push(Complaint { message: rest.trim().to_owned(), ..Complaint::default() });
        }
    }
    complaints
}

/// `invoke`, `landingpad` and `switch` take several lines, and only the last has the tag.
fn continues(line: &str, next: &str) -> bool {
    let is_open =
        line.starts_with("  ") && tag_of(line).is_none() && !line.trim_start().starts_with('#');
    is_open
        && (next.starts_with("    ") && !next.trim_start().starts_with('#')
            || next.starts_with("  ]"))
}

/// The verifier prints a type after one space and with no newline, so what follows is glued to it.
fn leading_type(line: &str) -> (Option<&str>, &str) {
    let Some(rest) = line.strip_prefix(' ').filter(|rest| !rest.starts_with(' ')) else {
        return (None, line);
    };
    let mut depth = 0;
    let mut end = rest.len();
    for (at, c) in rest.char_indices() {
        depth += i32::from("([{<".contains(c)) - i32::from(")]}>".contains(c));
        let glued = &rest[at..];
        let is_named = rest.starts_with('%') && !rest[..at].contains('=');
        if at > 0
            && depth == 0
            && (glued.starts_with("  ")
                || glued.starts_with('!')
                || (c.is_ascii_uppercase() && !is_named))
        {
            end = at;
            break;
        }
    }
    (Some(&rest[..end]), &rest[end..])
}

/// LLVM 23 prints the declaration of an intrinsic where older releases print `ptr @name`.
fn declared(line: &str) -> Option<String> {
    let mut header = tokens(line.strip_prefix("declare ")?);
    header.find(|token| token.kind == TokenKind::Global).map(|name| format!("ptr {}", name.text))
}

fn tag_of(line: &str) -> Option<Printed> {
    let tag = tokens(line)
        .find_map(|token| token.text.strip_prefix('!')?.strip_prefix(VerifierLog::TAG))?;
    let (function, index) = tag.split_once('.')?;
    Some(Printed::Instruction(function.parse().ok()?, index.parse().ok()?))
}

/// Messages are prose, though some start like IR: `!dbg attachment points at…`, `label requires…`.
fn is_ir(line: &str) -> bool {
    let all: Vec<_> = tokens(line).collect();
    let Some(first) = all.first() else { return false };
    let follows = |text: &str| all.get(1).is_some_and(|second| second.text == text);
    let is_type = |word: &str| {
        let types = "ptr label token metadata void half bfloat float double fp128 x86_fp80 ppc_fp128 x86_amx target";
        types.split(' ').any(|ty| ty == word)
            || word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok())
    };
    let is_value = |token: &Token| {
        let constants = "null undef poison zeroinitializer true false none asm getelementptr blockaddress inttoptr ptrtoint \
            bitcast addrspacecast ptrauth splat no_cfi dso_local_equivalent addrspace";
        token.kind != TokenKind::Word || constants.split(' ').any(|word| word == token.text)
    };
    // A cycle is printed as `depth=1: entries(a) b`.
    line.starts_with("  ")
        || line.starts_with("depth=")
        || declared(line).is_some()
        || match first.kind {
            TokenKind::MetadataId
            | TokenKind::MetadataString
            | TokenKind::Comment
            | TokenKind::Comdat
            | TokenKind::DebugRecord => true,
            TokenKind::Int | TokenKind::String | TokenKind::Global | TokenKind::Local => {
                all.len() == 1 || all.get(1).is_some_and(is_value)
            }
            TokenKind::MetadataName => follows("=") || follows("("),
            TokenKind::Punctuation => "[{<!".contains(first.text),
            TokenKind::Word if is_type(first.text) => all.get(1).is_none_or(is_value),
            // An attribute or an attribute set.
            TokenKind::Word => {
                all.len() == 1
                    || follows("(")
                        && line.ends_with(')')
                        && first.text.starts_with(char::is_lowercase)
            }
            _ => false,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_messages_from_the_ir_after_them() {
        let text = "Wrong argument!\ni32 1\n i64  call void @f(i32 1), !irstep.2.7 !9\n!dbg attachment is wrong\n!3 = !{}\nptr @f\n\
            Bad edge\n  invoke void @f()\n          to label %a unwind label %b, !irstep.0.1 !9\nlabel %b\nBad type\n i8Last one\n";
        let shown: Vec<String> = split_text(text)
            .iter()
            .map(|each| format!("{} {:?}", each.message, each.printed))
            .collect();
        assert_eq!(
            shown,
            [
                r#"Wrong argument! [Text("i32 1"), Text("i64"), Instruction(2, 7)]"#,
                r#"!dbg attachment is wrong [Text("!3 = !{}"), Text("ptr @f")]"#,
                r#"Bad edge [Instruction(0, 1), Text("label %b")]"#,
                r#"Bad type [Text("i8")]"#,
                "Last one []",
            ]
        );
    }
}
