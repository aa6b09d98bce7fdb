//! Turns slides into files: pictures and a recording of their screens, a web page, or Markdown.

pub mod cast;
mod diff;
pub mod markdown;
pub mod page;
mod paint;
mod quote;
mod shapes;
pub mod svg;

use ratatui::buffer::Buffer;

use crate::query::caption::caption;
use crate::text::plain_lines;
use crate::trace::{Step, Trace};
use crate::view::slide::Slide;

/// A slide, drawn.
pub struct Frame {
    screen: Buffer,
    title: String,
    /// How long the speaker's note is.
    words: usize,
}

impl Frame {
    /// One for each of a slide's pages.
    pub fn all(trace: &Trace, slide: &Slide, pages: Vec<Buffer>) -> Vec<Frame> {
        let title = match (slide.finding, slide.step) {
            _ if !slide.title.is_empty() => slide.title.clone(),
            (Some(finding), _) => format!("Finding {}", finding + 1),
            (None, _) if slide.is_result => "The result".to_owned(),
            (None, Step::INPUT) => "The input".to_owned(),
            (None, step) => format!("Step {step}: {}", caption(trace, &trace.rewrites()[step])),
        };
        let frame = |(page, screen)| match page {
            0 => {
                Frame { screen, title: title.clone(), words: slide.note.split_whitespace().count() }
            }
            _ => Frame { screen, title: format!("{title} (continued)"), words: 0 },
        };
        pages.into_iter().enumerate().map(frame).collect()
    }
}

/// `text` as the content of an element, in XML and in HTML.
fn markup(text: &str) -> String {
    let mut out = String::new();
    for c in plain_lines(text).chars() {
        match c {
            '&' => out.push_str("&amp;"),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            // XML has no way to write these two.
            '\u{fffe}' | '\u{ffff}' => out.push(char::REPLACEMENT_CHARACTER),
            _ => out.push(c),
        }
    }
    out
}
