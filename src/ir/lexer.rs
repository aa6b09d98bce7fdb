//! Splits LLVM's textual syntax into tokens that borrow from the text.

use std::borrow::Cow;
use std::ops::Range;

use super::name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    /// `%x`, `%0`, `%"a b"`: a value, a block or a named type.
    Local,
    /// `@f`
    Global,
    /// `!12`
    MetadataId,
    /// `!dbg`, `!DILocation`
    MetadataName,
    /// `!"int"`
    MetadataString,
    /// `#0`
    AttributeGroup,
    /// `#dbg_value`
    DebugRecord,
    /// `$f`
    Comdat,
    /// `entry:` or a metadata field such as `line:`, with the colon.
    Label,
    /// A keyword, a primitive type or any other bare word.
    Word,
    Int,
    Float,
    /// `"text"`, `c"text"`
    String,
    /// One of `=,()[]{}<>*|!:^`, or `...`.
    Punctuation,
    Comment,
    /// One character that starts no token.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// As written, with its sigil, quotes or colon.
    pub text: &'a str,
    /// Byte offset in the text being read.
    pub start: usize,
}

impl<'a> Token<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// What the token names or says: without sigil, colon, quotes or escapes.
    pub fn name(&self) -> Cow<'a, str> {
        use TokenKind::*;
        name::unquote(match self.kind {
            Local | Global | MetadataId | MetadataName | MetadataString | AttributeGroup
            | DebugRecord | Comdat => &self.text[1..],
            Label => &self.text[..self.text.len() - 1],
            String => self.text.strip_prefix('c').unwrap_or(self.text),
            _ => self.text,
        })
    }
}

/// The tokens of `text`. Only white space lies between them.
pub fn tokens(text: &str) -> Lexer<'_> {
    Lexer { text, position: 0 }
}

/// `text` with what `new` gives in the place of some tokens.
pub fn respelled(text: &str, mut new: impl FnMut(Token) -> Option<String>) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for token in tokens(text) {
        if let Some(spelled) = new(token) {
            out.extend([&text[done..token.start], &spelled]);
            done = token.end();
        }
    }
    out + &text[done..]
}

#[derive(Clone, Debug)]
pub struct Lexer<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let start = self.run(self.position, |byte| byte.is_ascii_whitespace());
        let first = *self.text.as_bytes().get(start)?;
        let (kind, end) = self.classify(start, first);
        self.position = end;
        let text = &self.text[start..end];
        Some(Token { kind, text, start })
    }
}

impl Lexer<'_> {
    fn classify(&self, start: usize, first: u8) -> (TokenKind, usize) {
        use TokenKind::*;
        let next = start + 1;
        match (first, self.byte(next)) {
            (b'%', _) => self.sigil_name(Local, next),
            (b'@', _) => self.sigil_name(Global, next),
            (b'$', _) => self.or_label(self.sigil_name(Comdat, next)),
            (b'!', b'"') => (MetadataString, self.string_end(next)),
            (b'!', b'0'..=b'9') => (MetadataId, self.digits_end(next)),
            (b'!', second) if is_metadata_name_byte(second) => {
                (MetadataName, self.run(next, is_metadata_name_byte))
            }
            (b'#', b'0'..=b'9') => (AttributeGroup, self.digits_end(next)),
            (b'#', b'a'..=b'z') => (DebugRecord, self.run(next, is_name_byte)),
            (b'"', _) => self.or_label((String, self.string_end(start))),
            (b'c', b'"') => (String, self.string_end(next)),
            (b';', _) => (Comment, self.line_end(next)),
            (b'/', b'*') => {
                let close = self.text[start + 2..].find("*/");
                (Comment, close.map_or(self.text.len(), |at| start + at + 4))
            }
            (b'=' | b',' | b'(' | b')' | b'[' | b']' | b'{' | b'}', _)
            | (b'<' | b'>' | b'*' | b'|' | b'!' | b':' | b'^', _) => (Punctuation, next),
            (b'+', b'0'..=b'9') => self.number(start),
            (b'+' | b'-', _) if let Some(end) = self.special_float_end(next) => (Float, end),
            _ if is_name_byte(first) => self.bare(start),
            _ => (Unknown, self.text.ceil_char_boundary(next)),
        }
    }

    fn sigil_name(&self, kind: TokenKind, from: usize) -> (TokenKind, usize) {
        match self.byte(from) {
            b'"' => (kind, self.string_end(from)),
            byte if is_name_byte(byte) => (kind, self.run(from, is_name_byte)),
            _ => (TokenKind::Unknown, from),
        }
    }

    fn or_label(&self, (kind, end): (TokenKind, usize)) -> (TokenKind, usize) {
        match self.byte(end) {
            b':' => (TokenKind::Label, end + 1),
            _ => (kind, end),
        }
    }

    fn bare(&self, start: usize) -> (TokenKind, usize) {
        let end = self.run(start, is_name_byte);
        match &self.text.as_bytes()[start..end] {
            _ if self.byte(end) == b':' => (TokenKind::Label, end + 1),
            b"..." => (TokenKind::Punctuation, end),
            [b'u' | b's', b'0', b'x', ..] => (TokenKind::Int, end),
            [b'0', b'x', .., b'p' | b'P'] | [b'-', b'0', b'x', .., b'p' | b'P'] => {
                (TokenKind::Float, self.digits_end(end + usize::from(self.byte(end) == b'+')))
            }
            [b'0', b'x', ..] | [b'f' | b'-', b'0', b'x', ..] => (TokenKind::Float, end),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => self.number(start),
            _ => (TokenKind::Word, end),
        }
    }

    /// An infinity or a NaN after its sign, such as `inf` or `snan(0x1)`.
    fn special_float_end(&self, from: usize) -> Option<usize> {
        let end = self.run(from, is_name_byte);
        match (&self.text[from..end], self.byte(end)) {
            (_, b':') => None,
            ("nan" | "snan", b'(') => {
                let payload = self.run(end + 1, |byte| byte.is_ascii_alphanumeric());
                (self.byte(payload) == b')').then_some(payload + 1)
            }
            ("inf" | "qnan", _) => Some(end),
            _ => None,
        }
    }

    fn number(&self, start: usize) -> (TokenKind, usize) {
        let whole = self.digits_end(start + 1);
        if self.byte(whole) != b'.' {
            return (TokenKind::Int, whole);
        }
        let fraction = self.digits_end(whole + 1);
        let end = match self.text.as_bytes()[fraction..] {
            [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
                self.digits_end(fraction + 2)
            }
            _ => fraction,
        };
        (TokenKind::Float, end)
    }

    /// A string that is never closed ends with its line.
    fn string_end(&self, quote: usize) -> usize {
        match self.text[quote + 1..].find('"') {
            Some(length) => quote + length + 2,
            None => self.line_end(quote),
        }
    }

    fn line_end(&self, from: usize) -> usize {
        self.run(from, |byte| byte != b'\n' && byte != b'\r')
    }

    fn digits_end(&self, from: usize) -> usize {
        self.run(from, |byte| byte.is_ascii_digit())
    }

    fn run(&self, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
        let bytes = self.text.as_bytes();
        let mut end = from;
        while end < bytes.len() && belongs(bytes[end]) {
            end += 1;
        }
        end
    }

    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }
}

fn is_name_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'$' | b'.' | b'_')
}

fn is_metadata_name_byte(byte: u8) -> bool {
    is_name_byte(byte) || byte == b'\\'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &str) {
        let found: Vec<_> =
            tokens(text).map(|token| format!("{:?}:{}", token.kind, token.name())).collect();
        assert_eq!(found.join(" "), expected);
    }

    #[test]
    fn names() {
        check(
            r#"%x.1 @"a\22b" $c !3 !dbg !"s" #0 #dbg_value 7: "a b": c"x""#,
            "Local:x.1 Global:a\"b Comdat:c MetadataId:3 MetadataName:dbg MetadataString:s \
             AttributeGroup:0 DebugRecord:dbg_value Label:7 Label:a b String:x",
        );
    }

    #[test]
    fn numbers() {
        check(
            "-7 1.5e+00 0xK4000 u0xFF 4x ...",
            "Int:-7 Float:1.5e+00 Float:0xK4000 Int:u0xFF Int:4 Word:x Punctuation:...",
        );
    }

    #[test]
    fn floats_by_name_and_by_bits() {
        check(
            "+inf -inf +qnan -nan(0x5) +snan(0x1), f0x3FB9 -0x1.8p+3 0x1p-2 -inf: +nan",
            "Float:+inf Float:-inf Float:+qnan Float:-nan(0x5) Float:+snan(0x1) Punctuation:, \
             Float:f0x3FB9 Float:-0x1.8p+3 Float:0x1p-2 Label:-inf Unknown:+ Word:nan",
        );
    }

    #[test]
    fn comments_and_strays() {
        check(
            "; a\r\n/* b */\u{1}é% \"open\nret",
            "Comment:; a Comment:/* b */ Unknown:\u{1} Unknown:é Unknown:% String:open Word:ret",
        );
    }
}
