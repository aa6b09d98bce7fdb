//! A fault in something that a person typed.

use std::ops::Range;

use super::one_line;

/// What is wrong with a text, and at which bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Mistake {
    pub span: Range<usize>,
    pub message: String,
}

impl Mistake {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Mistake {
        Mistake { span, message: message.into() }
    }

    /// The message, then `text` with carets under the place.
    pub fn pointing_into(&self, text: &str) -> String {
        let width = |part: &str| unicode_width::UnicodeWidthStr::width(one_line(part).as_str());
        let margin = " ".repeat(width(&text[..self.span.start]));
        let carets = "^".repeat(width(&text[self.span.clone()]).max(1));
        format!("{}\n{}\n{margin}{carets}", self.message, one_line(text))
    }
}
