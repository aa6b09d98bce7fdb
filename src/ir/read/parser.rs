//! A cursor over tokens that skips comments. Clone it to look ahead.

use std::borrow::Cow;
use std::str::FromStr;

use crate::ir::lexer::{self, Lexer, Token, TokenKind};
use crate::ir::{NESTING_LIMIT, Text, name};

#[derive(Clone)]
pub struct Parser<'a> {
    source: &'a Text,
    lexer: Lexer<'a>,
    /// The next token; at the end, one with no text.
    pub token: Token<'a>,
    /// Where the last token taken ends.
    pub taken_end: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Text) -> Parser<'a> {
        let token = Token { kind: TokenKind::Unknown, text: "", start: 0 };
        let mut parser =
            Parser { source, lexer: lexer::tokens(source), token, taken_end: 0, depth: 0 };
        parser.bump();
        parser
    }

    /// Starts after `name =`, if the text begins so.
    pub fn after_equals(source: &'a Text) -> Parser<'a> {
        let mut parser = Parser::new(source);
        if parser.second().text == "=" {
            parser.bump();
            parser.bump();
        }
        parser
    }

    pub fn bump(&mut self) -> Token<'a> {
        let next = self.lexer.find(|token| token.kind != TokenKind::Comment);
        let end = || Token { kind: TokenKind::Unknown, text: "", start: self.source.len() };
        self.taken_end = self.token.end();
        std::mem::replace(&mut self.token, next.unwrap_or_else(end))
    }

    /// A copy that has taken one more token.
    pub fn ahead(&self) -> Parser<'a> {
        let mut ahead = self.clone();
        ahead.bump();
        ahead
    }

    pub fn second(&self) -> Token<'a> {
        self.ahead().token
    }

    pub fn at_end(&self) -> bool {
        self.token.text.is_empty()
    }

    pub fn at_line_start(&self) -> bool {
        self.source[self.taken_end..self.token.start].contains(['\n', '\r'])
    }

    #[inline]
    pub fn at(&self, text: &str) -> bool {
        self.token.text == text
    }

    pub fn at_kind(&self, kind: TokenKind) -> bool {
        self.token.kind == kind
    }

    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        self.expect(text).is_some()
    }

    #[inline]
    pub fn expect(&mut self, text: &str) -> Option<()> {
        self.at(text).then(|| _ = self.bump())
    }

    pub fn number<T: FromStr>(&mut self) -> Option<T> {
        let number = self.token.text.parse().ok()?;
        self.bump();
        Some(number)
    }

    /// Takes a token, as written.
    pub fn word(&mut self) -> Text {
        self.source.slice(self.bump().span())
    }

    /// Takes a token for what it names or says.
    pub fn decoded(&mut self) -> Text {
        let token = self.bump();
        match token.name() {
            Cow::Owned(decoded) => decoded.into(),
            Cow::Borrowed(part) => {
                let start = token.start + (part.as_ptr().addr() - token.text.as_ptr().addr());
                self.source.slice(start..start + part.len())
            }
        }
    }

    /// Takes the name of a value, block or type.
    pub fn name(&mut self) -> Text {
        let quoted = self.token.text.ends_with('"') || self.token.text.starts_with('"');
        let name = self.decoded();
        if quoted && name::is_number(&name) { format!("\"{name}\"").into() } else { name }
    }

    /// The text from `start` to the end of the last token taken.
    pub fn since(&self, start: usize) -> Text {
        self.source.slice(start..self.taken_end.max(start))
    }

    /// Takes `( ... )` whatever it holds, and gives the inside.
    pub fn parenthesized(&mut self) -> Option<Text> {
        self.expect("(")?;
        let start = self.token.start;
        let mut open = 0_usize;
        while open > 0 || !self.at(")") {
            match self.bump().text {
                "" | "=" => return None,
                "(" if open == NESTING_LIMIT => return None,
                "(" => open += 1,
                ")" => open -= 1,
                _ => {}
            }
        }
        let inside = self.since(start);
        self.bump();
        Some(inside)
    }

    /// Takes items separated by commas, and then `close`.
    pub fn each_until(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        if !self.at(close) {
            item(self)?;
            while self.eat(",") {
                item(self)?;
            }
        }
        self.expect(close)
    }

    pub fn list_until<T>(
        &mut self,
        close: &str,
        item: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        self.each_until(close, |parser| item(parser).map(|each| items.push(each)))?;
        Some(items)
    }

    /// Every recursive rule goes through here.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == NESTING_LIMIT {
            return None;
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }
}
