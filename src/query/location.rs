//! Where in the source a line of IR came from, by its `!DILocation`.

use std::ops::RangeInclusive;
use std::path::Path;

use crate::trace::{HOLE, Id, Kind, View};

/// Invalid metadata can form a cycle.
const MOST_FRAMES: usize = 1000;

/// The `DILocation` of an instruction or debug record, or the `DISubprogram` of a function.
pub fn attached(view: View, id: Id) -> Option<Id> {
    let wanted = match view.trace.kind(id) {
        Kind::Function => "!DISubprogram(",
        _ => "!DILocation(",
    };
    view.content(id).operands.iter().copied().rfind(|&operand| {
        view.trace.kind(operand) == Kind::Metadata
            && view.template(operand).trim_start_matches("distinct ").starts_with(wanted)
    })
}

/// The last location with a line that `id` has had, with a moment at which it did. A pass that
/// moves an instruction to another block drops its location, or sets its line to 0.
pub fn last_known(view: View<'_>, id: Id) -> Option<(View<'_>, Id)> {
    let earlier = view.trace.history(id).map(|change| change.before());
    let earlier = earlier.filter(|&moment| moment < view.moment).map(|at| view.trace.at(at));
    let mut views = [view].into_iter().chain(earlier);
    views.find_map(|view| Some((view, attached(view, id).filter(|&at| line(view, at) > 0)?)))
}

/// Whether `location` lies on one of `lines`, itself or through the calls it was inlined at.
pub fn is_on(view: View, location: Id, name: Option<&str>, lines: &RangeInclusive<usize>) -> bool {
    let is_here = |frame: Id| {
        lines.contains(&line(view, frame))
            && name.is_none_or(|name| file(view, frame).is_some_and(|path| path.ends_with(name)))
    };
    let frames = std::iter::successors(Some(location), |&frame| node(view, frame, "inlinedAt: "));
    frames.take(MOST_FRAMES).any(is_here)
}

/// The location of the call that `location` was inlined at.
pub fn inlined_at(view: View, location: Id) -> Option<Id> {
    node(view, location, "inlinedAt: ")
}

/// The last known place of a line, such as `a.c:3:12`.
pub fn spelled(view: View, id: Id) -> Option<String> {
    last_known(view, id).and_then(|(view, location)| spelled_location(view, location))
}

/// The same and, for an inlined line, the place of the call in its function's own source.
pub fn spelled_with_call(view: View, id: Id) -> Option<String> {
    let (view, location) = last_known(view, id)?;
    let calls = std::iter::successors(inlined_at(view, location), |&it| inlined_at(view, it));
    let call = calls.take(MOST_FRAMES).last().and_then(|it| spelled_location(view, it));
    let call = call.map(|it| format!(", inlined at {it}")).unwrap_or_default();
    Some(spelled_location(view, location)? + &call)
}

pub fn spelled_location(view: View, location: Id) -> Option<String> {
    let (file, line) = (file(view, location)?.file_name()?.display(), line(view, location));
    Some(match column(view, location) {
        0 => format!("{file}:{line}"),
        column => format!("{file}:{line}:{column}"),
    })
}

/// Where a `DILocalVariable` is declared, such as `a.c:3`.
pub fn declared_at(view: View, variable: Id) -> Option<String> {
    let path = field(view, node(view, variable, "file: ")?, "filename: \"")?.split('"').next()?;
    Some(format!(
        "{}:{}",
        Path::new(path).file_name()?.display(),
        number(view, variable, " line: ")?
    ))
}

/// Lines and columns count from 1; 0 means that LLVM has none.
pub fn line(view: View, location: Id) -> usize {
    number(view, location, "(line: ").unwrap_or(0)
}

pub fn column(view: View, location: Id) -> usize {
    number(view, location, " column: ").unwrap_or(0)
}

pub fn file(view: View<'_>, location: Id) -> Option<&Path> {
    let file = node(view, node(view, location, "scope: ")?, "file: ")?;
    field(view, file, "filename: \"")?.split('"').next().map(Path::new)
}

/// Where a function is declared, as in `f.c:3`.
pub fn of_function(view: View, function: Id) -> Option<String> {
    let subprogram = attached(view, function)?;
    let file = field(view, node(view, subprogram, "file: ")?, "filename: \"")?.split('"').next()?;
    Some(format!("{file}:{}", number(view, subprogram, " line: ")?))
}

fn number(view: View, id: Id, label: &str) -> Option<usize> {
    field(view, id, label)?.split([',', ')']).next()?.parse().ok()
}

/// The rest of a node's text after `label`.
fn field<'a>(view: View<'a>, id: Id, label: &str) -> Option<&'a str> {
    Some(view.template(id).split_once(label)?.1)
}

fn node(view: View, id: Id, label: &str) -> Option<Id> {
    let mut holes = view.template(id).split(HOLE).zip(view.content(id).operands);
    holes.find(|(before, _)| before.ends_with(label)).map(|(_, &operand)| operand)
}
