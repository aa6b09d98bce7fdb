//! Wraps styled text.

use ratatui::text::{Line, Span};

use crate::text::{Breaking, wrapped_lines};

/// Breaks `spans` into lines of `width`, all but the first indented.
pub fn wrap(spans: &[Span<'static>], width: usize, indent: usize) -> Vec<Line<'static>> {
    wrap_as(Breaking::Code, spans, width, indent.min(width / 2))
}

/// The same for sentences, which fill each line.
pub fn wrap_prose(spans: &[Span<'static>], width: usize) -> Vec<Line<'static>> {
    wrap_as(Breaking::Prose, spans, width, 0)
}

fn wrap_as(
    breaking: Breaking,
    spans: &[Span<'static>],
    width: usize,
    indent: usize,
) -> Vec<Line<'static>> {
    let text: String = spans.iter().map(|span| &*span.content).collect();
    let styled = |bytes: std::ops::Range<usize>| {
        let mut line = Line::from(" ".repeat(if bytes.start == 0 { 0 } else { indent }));
        let mut offset = 0;
        for span in spans {
            let end = offset + span.content.len();
            let shared = offset.max(bytes.start)..end.min(bytes.end);
            if !shared.is_empty() {
                line.push_span(Span::styled(text[shared].to_owned(), span.style));
            }
            offset = end;
        }
        line
    };
    wrapped_lines(&text, width, indent, breaking).into_iter().map(styled).collect()
}
