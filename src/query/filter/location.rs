//! Whether a `!DILocation` lies on a source line, itself or through the calls it was inlined at.

use std::ops::RangeInclusive;

use crate::trace::{HOLE, Id, View};

/// Invalid metadata can form a cycle.
const MOST_FRAMES: usize = 1000;

pub fn is_on(view: View, location: Id, file: Option<&str>, lines: &RangeInclusive<usize>) -> bool {
    let is_here = |frame: Id| {
        let number = field(view, frame, "(line: ").and_then(|rest| rest.split([',', ')']).next());
        number.and_then(|number| number.parse().ok()).is_some_and(|line| lines.contains(&line))
            && file.is_none_or(|file| is_in_file(view, frame, file) == Some(true))
    };
    let frames = std::iter::successors(Some(location), |&frame| node(view, frame, "inlinedAt: "));
    view.template(location).contains("!DILocation(") && frames.take(MOST_FRAMES).any(is_here)
}

fn is_in_file(view: View, location: Id, wanted: &str) -> Option<bool> {
    let file = node(view, node(view, location, "scope: ")?, "file: ")?;
    let path = field(view, file, "filename: \"")?.split('"').next()?;
    Some(std::path::Path::new(path).ends_with(wanted))
}

/// The rest of a node's text after `label`.
fn field<'a>(view: View<'a>, id: Id, label: &str) -> Option<&'a str> {
    Some(view.template(id).split_once(label)?.1)
}

fn node(view: View, id: Id, label: &str) -> Option<Id> {
    let mut holes = view.template(id).split(HOLE).zip(view.content(id).operands);
    holes.find(|(before, _)| before.ends_with(label)).map(|(_, &operand)| operand)
}
