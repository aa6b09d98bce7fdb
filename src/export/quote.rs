//! Puts any text into Markdown so that it stays text.

use crate::text::{one_line, plain_lines};

pub fn code(text: &str) -> String {
    let text = one_line(text);
    let ticks = "`".repeat(most_backticks(&text) + 1);
    let needs_room = text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']);
    let room = if needs_room { " " } else { "" };
    format!("{ticks}{room}{text}{room}{ticks}")
}

pub fn block(language: &str, text: &str) -> String {
    let text = plain_lines(text.trim_end());
    let fence = "`".repeat(most_backticks(&text).max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

fn most_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// One line of a person's words. What they put in backticks is code, and so is any word that
/// might be read as markup, a link or a mention.
pub fn prose(text: &str) -> String {
    let text = one_line(text);
    let mut out = String::new();
    let mut rest = text.trim();
    while let Some((before, after)) = rest.split_once('`')
        && let Some((quoted, after)) =
            after.split_once('`').filter(|(quoted, _)| !quoted.is_empty())
    {
        push_words(&mut out, before);
        push_code(&mut out, quoted);
        rest = after;
    }
    push_words(&mut out, rest);
    out
}

fn push_words(out: &mut String, text: &str) {
    const HARMLESS: &str = ",.;:'\"?!()-/";
    for piece in text.split_inclusive(' ') {
        let word = piece.trim_end_matches([' ', ',', '.', ';', ':', '?', '!']);
        let is_special = |c: char| c.is_ascii_punctuation() && !HARMLESS.contains(c);
        let is_link = word.contains("://") || word.to_ascii_lowercase().contains("www.");
        if is_link || word.contains(is_special) && word.contains(char::is_alphanumeric) {
            push_code(out, word);
            out.push_str(&piece[word.len()..]);
            continue;
        }
        // At the start of a line, `-` or `1.` would open a list.
        let may_open_block = out.is_empty() && !piece.starts_with(char::is_alphabetic);
        for c in piece.chars() {
            if is_special(c) || may_open_block && "-.)".contains(c) {
                out.push('\\');
            }
            out.push(c);
        }
    }
}

fn push_code(out: &mut String, text: &str) {
    // The backticks of two spans would count as one run.
    if out.ends_with('`') {
        out.push(' ');
    }
    out.push_str(&code(text));
}
