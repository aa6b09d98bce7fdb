//! Writes FileCheck's lines for what LLVM printed, in the style of LLVM's own tests.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::lexer::{Token, TokenKind, respelled, tokens};

/// Those of each function's body. Numbers of metadata and attribute groups match any.
pub fn of_bodies(printed: &str) -> String {
    let (mut out, mut lines) = (String::new(), printed.lines());
    while let Some(header) = lines.find(|line| line.starts_with("define ")) {
        let body: Vec<&str> = lines.by_ref().take_while(|&line| line != "}").collect();
        let mut variables = Variables::of(header, &body);
        let name = tokens(header).find(|token| token.kind == TokenKind::Global);
        let (label, rest) = header.split_at(name.map_or(0, |name| name.end() + 1));
        out += &format!("; CHECK-LABEL: {}\n", pattern(label, |_| None));
        out += &format!("; CHECK-SAME: {}\n", variables.pattern(rest));
        for line in &body {
            out += &match line.is_empty() {
                true => "; CHECK-EMPTY:\n".to_owned(),
                false => format!("; CHECK-NEXT:  {}\n", variables.pattern(line)),
            };
        }
        if body.contains(&"") || body.first().is_some_and(|line| !line.starts_with(' ')) {
            out += "; CHECK-NEXT:  }\n";
        }
    }
    out
}

/// Those of every line, for a rewrite that does not show in a body.
pub fn of_module(printed: &str) -> String {
    let is_checked = |line: &&str| {
        !line.is_empty()
            && ![";", "source_filename", "target "].iter().any(|it| line.starts_with(it))
    };
    let lines = printed.lines().filter(is_checked);
    lines.map(|line| format!("; CHECK: {}\n", pattern(line, |_| None))).collect()
}

/// lit and FileCheck obey these words before a colon, wherever in a line they stand.
pub fn ends_in_order(text: &str) -> bool {
    const ORDERS: &str = "RUN REQUIRES XFAIL UNSUPPORTED DEFINE ALLOW_RETRIES COM CHECK \
        -NEXT -SAME -NOT -DAG -LABEL -EMPTY";
    ORDERS.split(' ').any(|order| text.ends_with(order))
}

/// `text` with `colon` in the place of each one that would make an order.
pub fn disarmed(text: &str, colon: &str) -> String {
    let mut out = String::new();
    for letter in text.chars() {
        match letter == ':' && ends_in_order(&out) {
            true => out.push_str(colon),
            false => out.push(letter),
        }
    }
    out
}

/// The line without its comment, as a pattern that matches it.
fn pattern(line: &str, mut own: impl FnMut(Token) -> Option<String>) -> String {
    let comment = tokens(line).find(|token| token.kind == TokenKind::Comment);
    let line = line[..comment.map_or(line.len(), |token| token.start)].trim_end();
    respelled(line, |token| {
        own(token).or_else(|| {
            if token.text == "[" && line[token.end()..].starts_with('[') {
                return Some("{{\\[}}".to_owned());
            }
            let escaped = token.text.replace("{{", "{{[{][{]}}").replace("[[", "{{\\[\\[}}");
            Some(disarmed(&escaped, "{{:}}"))
        })
    })
}

/// FileCheck's names for the values of one function.
struct Variables<'a> {
    values: FxHashSet<&'a str>,
    bound: FxHashMap<String, String>,
}

impl<'a> Variables<'a> {
    fn of(header: &'a str, body: &[&'a str]) -> Self {
        let all: Vec<Token> = tokens(header).collect();
        let ends = all.windows(2).filter(|pair| matches!(pair[1].text, "," | ")"));
        let parameters = ends.map(|pair| pair[0]).filter(|it| !header[..it.start].ends_with('('));
        let results = body.iter().filter_map(|line| tokens(line).next());
        let locals = parameters.chain(results).filter(|token| token.kind == TokenKind::Local);
        Variables { values: locals.map(|token| token.text).collect(), bound: FxHashMap::default() }
    }

    fn pattern(&mut self, line: &str) -> String {
        pattern(line, |token| match token.kind {
            TokenKind::MetadataId => Some("!{{[0-9]+}}".to_owned()),
            TokenKind::AttributeGroup => Some("#{{[0-9]+}}".to_owned()),
            TokenKind::Local if self.values.contains(token.text) => Some(self.variable(token)),
            _ => None,
        })
    }

    fn variable(&mut self, value: Token) -> String {
        if let Some(name) = self.bound.get(value.text) {
            return format!("[[{name}]]");
        }
        let spell =
            |it: char| if it.is_ascii_alphanumeric() { it.to_ascii_uppercase() } else { '_' };
        let mut name: String = value.name().chars().map(spell).collect();
        if name.starts_with(|first: char| first.is_ascii_digit()) {
            name.insert_str(0, "TMP");
        }
        while self.bound.values().any(|taken| *taken == name) || ends_in_order(&name) {
            name.push('_');
        }
        let binding = format!("[[{name}:%.*]]");
        self.bound.insert(value.text.to_owned(), name);
        binding
    }
}
