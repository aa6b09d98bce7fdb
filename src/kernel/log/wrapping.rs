//! Takes off what loggers put around a log: colours, quotes, escapes and prefixes.

use std::borrow::Cow;

/// A log in a string in a string, as when a container's JSON holds a program's logfmt.
const DEEPEST_QUOTING: usize = 3;
/// No logger's prefix is longer, so a line of such length is not compared with it.
const LONGEST_PREFIX: usize = 2000;

/// The lines of a file. One that holds a whole log as a quoted string becomes that log's lines.
pub fn lines(bytes: &[u8]) -> Vec<String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut lines = Vec::new();
    unpack(&text, DEEPEST_QUOTING, &mut lines);
    lines
}

fn unpack(text: &str, depth: usize, lines: &mut Vec<String>) {
    for line in text.split(['\n', '\r']).filter(|line| !line.is_empty()) {
        match depth > 0 && holds_lines(line) {
            true => unpack(&unescaped(line).collect::<Vec<_>>().join("\n"), depth - 1, lines),
            false => lines.push(without_colours(line)),
        }
    }
}

/// A line of C in the log may have a `\n` too, but none that a line of the verifier's follows.
fn holds_lines(line: &str) -> bool {
    let starts_line = |rest: &str| {
        let rest = rest.trim_start_matches(['\\', 't']);
        let after_number = rest.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let is_numbered = after_number.len() < rest.len()
            && [": (", ": <invalid "].iter().any(|start| after_number.starts_with(start));
        is_numbered || rest.starts_with("processed ") && rest.contains(" insns (limit ")
    };
    ["\\n", "\",\"", "\", \"", "\" \""].iter().any(|it| line.split(it).skip(1).any(starts_line))
}

/// The stretches of `text` between its bare quotes, with their escapes read.
fn unescaped(text: &str) -> impl Iterator<Item = String> {
    let mut letters = text.chars();
    std::iter::from_fn(move || {
        let mut stretch = String::new();
        letters.clone().next()?;
        while let Some(letter) = letters.next().filter(|&letter| letter != '"') {
            stretch.push(match (letter == '\\').then(|| letters.next()).flatten() {
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some('u') => {
                    let digits: String = letters.by_ref().take(4).collect();
                    u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32).unwrap_or('?')
                }
                other => other.unwrap_or(letter),
            });
        }
        Some(stretch)
    })
}

fn without_colours(line: &str) -> String {
    let mut pieces = line.split("\x1b[");
    let first = pieces.next();
    let after_code = |piece| str::split_once(piece, char::is_alphabetic).map(|(_, rest)| rest);
    first.into_iter().chain(pieces.filter_map(after_code)).collect()
}

/// What a logger puts before each line. Words and numbers differ from line to line, and punctuation does not.
pub struct Prefix<'a>(&'a str);

impl<'a> Prefix<'a> {
    /// `sample` is the prefix of one line.
    pub fn new(sample: &'a str) -> Self {
        let sample = sample.trim_end();
        Prefix(if sample.len() > LONGEST_PREFIX { "" } else { sample.trim_end_matches("\\t") })
    }

    /// A line without such a prefix stays whole.
    pub fn strip<'l>(&self, line: &'l str) -> Cow<'l, str> {
        let (mut own, mut rest) = (self.0.trim_start(), line.trim_start());
        while let Some(letter) = own.chars().next() {
            let class =
                [char::is_alphanumeric, char::is_whitespace].into_iter().find(|is| is(letter));
            let skip = |text: &str| match class {
                Some(class) => text.len() - text.trim_start_matches(class).len(),
                None if text.starts_with(letter) => letter.len_utf8(),
                None => 0,
            };
            // A clock may be padded with spaces or not, as in `[ 9.5]` and `[10.5]`.
            if !letter.is_whitespace() {
                rest = rest.trim_start();
                if skip(rest) == 0 {
                    return line.into();
                }
            }
            (own, rest) = (&own[skip(own)..], &rest[skip(rest)..]);
        }
        self.unquote(rest)
    }

    /// The rest of a line, up to the end of the string that the prefix opens, if it does.
    pub fn unquote<'l>(&self, rest: &'l str) -> Cow<'l, str> {
        let quotes = self.0.matches('"').count() - self.0.matches("\\\"").count();
        match quotes % 2 {
            1 => unescaped(rest).next().unwrap_or_default().into(),
            _ => rest.into(),
        }
    }
}
