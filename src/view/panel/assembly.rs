//! The assembly that `--codegen` ends in, at the place that the cursor's line became.
//!
//! LLVM does not say which machine instructions an instruction became. They are matched by their
//! source location, or else by the block that a label's comment names.

use std::ffi::OsStr;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::Request;
use crate::ir::name::unquote;
use crate::query::location::{attached, column, file, line};
use crate::text::{Ink, Picture};
use crate::trace::{Id, Kind, View};

const MOST_LINES: usize = 5000;

/// A file's name without its folder, a line and a column.
type Location<'a> = (Option<&'a OsStr>, usize, usize);

struct Line<'a> {
    text: &'a str,
    /// The name of the IR block that it lies in.
    block: &'a str,
    /// Only for an instruction.
    location: Option<Location<'a>>,
}

pub fn draw(Request { trace, subject, shape, .. }: Request) -> Picture {
    let Some(assembly) = trace.assembly() else {
        let why = if trace.header().codegen {
            "The back end has not finished."
        } else {
            "Record with --codegen to get assembly."
        };
        return Picture::note(why, shape.width);
    };
    let name = subject.function.map(|function| unquote(trace.lasting_name(function)));
    let lines = read(assembly, name.as_deref(), shape.is_whole);
    if lines.is_empty() {
        let why = "This function is not in the assembly. It may have been inlined or deleted.";
        return Picture::note(why, shape.width);
    }

    let view = trace.at(subject.span.after);
    let holder = |id| view.parent(id).or(trace.at(subject.span.before).parent(id));
    let block = subject.cursor.and_then(|id| match trace.kind(id) {
        Kind::Block => Some(id),
        Kind::Instruction | Kind::DebugRecord => holder(id),
        _ => None,
    });
    let block_name = block.map(|block| unquote(trace.lasting_name(block)));
    let wanted = subject.cursor.and_then(|id| location_of(view, id));
    let focus = nearest(&lines, wanted, block_name.as_deref());

    let instructions = subject.function.into_iter().flat_map(|function| view.lines(function));
    let mut makers: FxHashMap<Location, Id> = FxHashMap::default();
    for id in subject.cursor.into_iter().chain(instructions) {
        if let Some(location) = location_of(view, id) {
            makers.entry(location).or_insert(id);
        }
    }
    let first = focus.saturating_sub(MOST_LINES / 2);
    let mut picture = Picture { focus: Some(focus - first), ..Picture::default() };
    for line in lines.iter().skip(first).take(MOST_LINES) {
        let key = match line.location {
            Some(location) => makers.get(&location).copied(),
            None => block.filter(|_| block_named(line.text) == block_name.as_deref()),
        };
        picture.row(key.map(|id| id.0)).add(ink(line.text), line.text);
    }
    picture
}

fn location_of(view: View<'_>, id: Id) -> Option<Location<'_>> {
    let at = attached(view, id).filter(|_| view.trace.kind(id) == Kind::Instruction)?;
    let name = file(view, at).and_then(Path::file_name);
    Some((name, line(view, at), column(view, at))).filter(|&(_, line, _)| line > 0)
}

/// The first line with that location, else on its source line, else of the block, else the top.
fn nearest(lines: &[Line], wanted: Option<Location>, block: Option<&str>) -> usize {
    let likeness = |line: &Line| {
        let pair = line.location.zip(wanted);
        (
            pair.is_some_and(|(own, wanted)| own == wanted),
            pair.is_some_and(|(own, wanted)| (own.0, own.1) == (wanted.0, wanted.1)),
            Some(line.block) == block,
        )
    };
    (0..lines.len()).rev().max_by_key(|&index| likeness(&lines[index])).unwrap_or(0)
}

/// The lines of `function`, or of the whole file. Those for debuggers are kept only on request.
fn read<'a>(assembly: &'a str, function: Option<&str>, with_debug_info: bool) -> Vec<Line<'a>> {
    let is_start = |text: &str| {
        let Some(name) = function else { return true };
        let mut labels = ["", "_", ".L", "\""].into_iter().filter_map(|it| text.strip_prefix(it));
        labels.any(|it| it.strip_prefix(name).is_some_and(|rest| rest.starts_with([':', '"'])))
    };
    let (mut lines, mut files) = (Vec::new(), FxHashMap::default());
    let (mut block, mut location) = ("", None);
    for text in assembly.lines() {
        let code = text.trim_start();
        if let Some(rest) = code.strip_prefix(".file") {
            files.extend(numbered_file(rest));
        }
        if lines.is_empty() && !is_start(text) {
            continue;
        }
        let mut words = code.split_whitespace();
        let first = words.next().unwrap_or_default();
        if first == ".loc" {
            let mut number = || words.next().and_then(|word| word.parse().ok()).unwrap_or(0);
            location = Some((files.get(&number()).copied(), number(), number()));
        }
        block = block_named(text).unwrap_or(block);
        let label = first.trim_start_matches('.');
        let is_end = label.starts_with("Lfunc_end") || code.ends_with("-- End function");
        if function.is_some() && is_end {
            break;
        }
        let is_debug_info = matches!(first, ".loc" | ".file")
            || ["Ltmp", "Lfunc_begin"].iter().any(|start| label.starts_with(start))
            || code.contains("DEBUG_VALUE: ");
        if with_debug_info || !is_debug_info {
            lines.push(Line {
                text,
                block,
                location: location.filter(|_| ink(text) == Ink::Plain),
            });
        }
    }
    lines
}

/// From `1 "folder" "name.c" md5 0x…`, in which only the number and the name are sure to be there.
fn numbered_file(rest: &str) -> Option<(usize, &OsStr)> {
    let mut pieces = rest.split('"');
    let (number, first) = (pieces.next()?.trim().parse().ok()?, pieces.next()?);
    let second = pieces.next().filter(|gap| gap.trim().is_empty()).and_then(|_| pieces.next());
    Some((number, Path::new(second.unwrap_or(first)).file_name()?))
}

/// From a label such as `.LBB0_2:  # %for.body`.
fn block_named(text: &str) -> Option<&str> {
    let (label, name) = text.trim_end().rsplit_once(" %")?;
    let is_label = !text.starts_with(char::is_whitespace) && label.contains(':');
    (is_label && label.ends_with(['#', ';', '@', '/'])).then_some(name)
}

fn ink(text: &str) -> Ink {
    match text.trim_start().chars().next() {
        None | Some('#' | ';' | '@' | '/') => Ink::Dim,
        _ if !text.starts_with(' ') => Ink::Strong,
        Some('.') => Ink::Dim,
        _ => Ink::Plain,
    }
}
