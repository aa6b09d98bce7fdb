//! Splits a line of inputs into items, each with its place in the line.

use std::ops::Range;

use crate::ir::{Header, Type};

/// Such as `5`, `i32 5`, `&i32 5` or `a+8=i32 5`.
pub struct Item {
    /// What stands before `=`.
    pub name: Option<Range<usize>>,
    /// It is a pointer to a new object that holds the value.
    pub is_boxed: bool,
    pub ty: Option<Type>,
    pub value: Range<usize>,
    pub whole: Range<usize>,
}

/// The items within some bytes of `text`. Spaces and commas part them.
pub fn items(text: &str, within: Range<usize>) -> Vec<Item> {
    let (mut all, mut words) = (Vec::new(), words(text, within).into_iter().peekable());
    while let Some(word) = words.next() {
        let equals = outermost(&text[word.clone()]).find(|&(_, letter)| letter == '=');
        let name = equals.map(|(at, _)| word.start..word.start + at);
        let mut value = name.as_ref().map_or(word.start, |name| name.end + 1)..word.end;
        let has_ampersand = text[value.clone()].starts_with('&');
        let rest = &text[value.start + usize::from(has_ampersand)..value.end];
        let ty = words.peek().and_then(|_| type_of(rest));
        let is_boxed = has_ampersand && (ty.is_some() || rest.starts_with("c\""));
        match ty.as_ref().and_then(|_| words.next()) {
            Some(next) => value = next,
            None => value.start += usize::from(is_boxed),
        }
        if &text[value.clone()] == "splat" {
            value.end = words.next().map_or(value.end, |lane| lane.end);
        }
        all.push(Item { name, is_boxed, ty, whole: word.start..value.end, value });
    }
    all
}

fn words(text: &str, within: Range<usize>) -> Vec<Range<usize>> {
    let gaps = outermost(&text[within.clone()]).filter(|&(_, it)| it == ',' || it.is_whitespace());
    let gaps = gaps.map(|(at, gap)| (within.start + at, gap.len_utf8())).chain([(within.end, 0)]);
    let mut start = within.start;
    let words = gaps.map(|(at, length)| std::mem::replace(&mut start, at + length)..at);
    words.filter(|word| !word.is_empty()).collect()
}

/// The letters that lie outside all brackets and quotes.
fn outermost(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut is_quoted) = (0_usize, false);
    text.char_indices().filter(move |&(_, letter)| {
        match letter {
            '"' => is_quoted ^= true,
            '(' | '[' | '{' | '<' if !is_quoted => depth += 1,
            ')' | ']' | '}' | '>' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && !is_quoted
    })
}

/// The reader of IR skips what it does not know, so its answer is held against the word.
fn type_of(word: &str) -> Option<Type> {
    let ty = Header::parse(format!("declare void @f({word})")).parameters.pop()?.ty;
    let letters = |text: &str| text.split_whitespace().collect::<String>();
    (ty != Type::Unknown && letters(&ty.to_string()) == letters(word)).then_some(ty)
}
