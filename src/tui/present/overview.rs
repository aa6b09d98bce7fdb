//! What stands in place of the IR before a large rewrite is revealed.

use std::ops::Range;

use ratatui::text::Line;

use crate::tui::panes::{DrawContext, mark_sign};
use crate::tui::wrap::wrap;
use crate::view::reveal::{self, Sum};
use crate::view::theme::Role;

pub fn summary(context: DrawContext, width: usize) -> Vec<Line<'static>> {
    let DrawContext { debugger, trace, theme } = context;
    let lines = |sum: &Sum| {
        let (count, kinds) = sum.text.split_at(sum.text.find(':').unwrap_or(0));
        let count = theme.span(mark_sign(sum.mark).1, format!("{} {count}", sum.sign()));
        wrap(&[count, theme.span(Role::Text, kinds)], width, 4)
    };
    reveal::summary(trace, &debugger.ir.listing).iter().flat_map(lines).collect()
}

/// A line for each part, below a blank one.
pub fn contents(context: DrawContext, parts: &[Range<usize>]) -> Vec<Line<'static>> {
    let DrawContext { debugger, trace, theme } = context;
    let line = |(part, number): (&Range<usize>, usize)| {
        let place = reveal::whereabouts(trace, &debugger.ir.listing, part.clone());
        Line::from(theme.span(Role::Dim, format!("  part {number}  {place}")))
    };
    [Line::default()].into_iter().chain(parts.iter().zip(1..).map(line)).collect()
}
