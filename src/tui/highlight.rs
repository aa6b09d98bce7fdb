//! Gives each stretch of a line of IR its role, by the grammar beside this file.

use std::cell::RefCell;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use syntect::parsing::{ParseState, ScopeStack};

use crate::ir::lexer::{TokenKind, tokens};
use crate::text::Grammar;
use crate::view::theme::Role;

static GRAMMAR: LazyLock<Grammar<Role>> = LazyLock::new(|| {
    let roles = [
        ("comment", Role::Comment),
        ("entity.name.label", Role::Label),
        ("entity.name.function", Role::Global),
        ("variable", Role::Local),
        ("meta.annotation", Role::Metadata),
        ("string", Role::String),
        ("constant", Role::Constant),
        ("storage.type", Role::Type),
        ("storage.modifier", Role::Modifier),
        ("keyword", Role::Opcode),
    ];
    Grammar::new(&[include_str!("llvm.sublime-syntax")], &roles)
});

const MOST_REMEMBERED: usize = 10_000;

thread_local! {
    /// By the shape of a line, of which even a large function has few.
    static RECENT: RefCell<FxHashMap<String, Highlights>> = RefCell::default();
}

/// The roles along one line.
pub struct Highlights(Vec<(usize, Role)>);

impl Highlights {
    /// Names and numbers do not change a line's roles, so it is parsed with short stand-ins for them.
    pub fn of(line: &str) -> Self {
        let (mut shape, mut starts, mut copied) = (String::new(), Vec::new(), 0);
        for token in tokens(line) {
            shape.push_str(&line[copied..token.start]);
            starts.push((token.start, shape.len()));
            shape.push_str(match token.kind {
                TokenKind::Local => "%a",
                TokenKind::Global => "@a",
                TokenKind::MetadataId => "!0",
                TokenKind::Int => "0",
                _ => token.text,
            });
            copied = token.end();
        }
        RECENT.with_borrow_mut(|recent| {
            if recent.len() > MOST_REMEMBERED {
                recent.clear();
            }
            let roles = recent.entry(shape).or_insert_with_key(|shape| Self::parse(shape));
            Highlights(starts.into_iter().map(|(start, at)| (start, roles.role_at(at))).collect())
        })
    }

    fn parse(line: &str) -> Self {
        let syntaxes = &GRAMMAR.syntaxes;
        let operations = ParseState::new(&syntaxes.syntaxes()[0]).parse_line(line, syntaxes);
        let mut stack = ScopeStack::new();
        let starts = operations.unwrap_or_default().into_iter().filter_map(|(at, operation)| {
            stack.apply(&operation).ok()?;
            let scope = *stack.as_slice().last()?;
            Some((at, GRAMMAR.style_of(scope).unwrap_or(Role::Dim)))
        });
        Highlights(starts.collect())
    }

    pub fn role_at(&self, byte: usize) -> Role {
        let after = self.0.partition_point(|&(start, _)| start <= byte);
        after.checked_sub(1).map_or(Role::Dim, |index| self.0[index].1)
    }
}

/// Compiles the grammar while the terminal is being set up.
pub fn warm_up() {
    std::thread::spawn(|| Highlights::of("%a = add i32 1, 2"));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roles(line: &str) -> String {
        let highlights = Highlights::of(line);
        tokens(line).map(|token| format!("{:?} ", highlights.role_at(token.start))).collect()
    }

    #[test]
    fn tokens_get_their_roles() {
        assert_eq!(
            roles("%or = or disjoint i32 @g, -1, !dbg !7"),
            "Local Dim Opcode Modifier Type Global Dim Constant Dim Metadata Metadata "
        );
        assert_eq!(roles("br label %\"a b\" ; why"), "Opcode Type Label Comment ");
        assert_eq!(roles("for.body:"), "Label ");
        assert_eq!(roles("nofree order c\"ret\""), "Modifier Modifier String ");
    }
}
