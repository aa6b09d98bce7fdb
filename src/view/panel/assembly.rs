//! The assembly that `--codegen` ends in, from the function in view onwards.

use super::Request;
use crate::ir::name::unquote;
use crate::text::{Ink, Picture};

const MOST_LINES: usize = 5000;

pub fn draw(Request { trace, subject, shape, .. }: Request) -> Picture {
    let Some(assembly) = trace.assembly() else {
        let why = if trace.header().codegen {
            "The back end has not finished."
        } else {
            "Record with --codegen to get assembly."
        };
        return Picture::note(why, shape.width);
    };
    let label =
        subject.function.map(|function| format!("{}:", unquote(trace.lasting_name(function))));
    let is_label = |line: &str| {
        label.as_ref().is_some_and(|label| {
            line.starts_with(label)
                || line.strip_prefix('_').is_some_and(|line| line.starts_with(label))
        })
    };
    let start = assembly.lines().position(is_label).unwrap_or(0);
    let mut picture = Picture::default();
    for line in assembly.lines().skip(start).take(MOST_LINES) {
        let ink = match line.trim_start().chars().next() {
            Some('#' | ';' | '@' | '/') => Ink::Dim,
            _ if !line.starts_with(' ') => Ink::Strong,
            Some('.') => Ink::Dim,
            _ => Ink::Plain,
        };
        picture.row(None).add(ink, line);
    }
    picture
}
