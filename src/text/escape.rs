//! Spells out the control codes in a user's text, so that a terminal does not obey them.

use std::borrow::Cow;

/// Spells each control character but the newline as LLVM would, such as `\1B`. A tab becomes a space.
pub fn plain_lines(text: &str) -> Cow<'_, str> {
    respell(text, |c, _| if c == '\t' { " ".to_owned() } else { escaped(c) })
}

/// The same, with a space for each newline.
pub fn one_line(text: &str) -> String {
    plain_lines(text).replace('\n', " ")
}

/// The same for text that a tool may read next, which keeps its tabs and its line endings.
pub fn plain_code(text: &str) -> Cow<'_, str> {
    respell(
        text,
        |c, rest| {
            if c == '\t' || rest.starts_with("\r\n") { c.to_string() } else { escaped(c) }
        },
    )
}

/// The same JSON value. JSON itself lets DEL, the C1 codes and the bidi controls through.
pub fn plain_json(json: &str) -> Cow<'_, str> {
    respell(json, |c, _| format!("\\u{:04x}", u32::from(c)))
}

/// `spell` gets each control character, and the text from there on.
fn respell(text: &str, spell: impl Fn(char, &str) -> String) -> Cow<'_, str> {
    let is_unsafe = |c: char| {
        (c.is_control() && c != '\n')
            || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut out = String::new();
    for (at, c) in text.char_indices() {
        if is_unsafe(c) { out += &spell(c, &text[at..]) } else { out.push(c) }
    }
    Cow::Owned(out)
}

fn escaped(c: char) -> String {
    c.to_string().bytes().map(|byte| format!("\\{byte:02X}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_control_codes_and_keeps_lines() {
        assert_eq!(
            plain_lines("a\x1b[2J\n\u{9b}é\tb\u{202e}"),
            "a\\1B[2J\n\\C2\\9Bé b\\E2\\80\\AE"
        );
    }

    #[test]
    fn code_keeps_its_layout_and_json_its_value() {
        assert_eq!(plain_code("\tnop\r\n\ra\x1b"), "\tnop\r\n\\0Da\\1B");
        assert_eq!(plain_json("\"\u{7f}\u{9b}é\u{200f}\""), r#""\u007f\u009bé\u200f""#);
    }
}
