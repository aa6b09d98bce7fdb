//! The source code that the line under the cursor came from, by its debug info.

mod colours;
pub mod excerpt;
mod files;
mod location;
mod quote;

use rustc_hash::FxHashMap;

use super::Request;
use crate::ir::Module;
use crate::query::Span;
use crate::query::location::{attached, last_known};
use crate::text::{Ink, Picture, Row, clipped, counted, one_line};
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Kind, Trace, View};
use colours::Colours;
use files::Contents;
pub use files::Files;
pub use location::{Frame, frames};
use quote::quote;

/// How many lines are listed when the whole file is asked for.
const MOST_LINES: usize = 2000;

#[derive(Default)]
pub struct Cache {
    files: Files,
    /// The file's name and the first line in view.
    top: (String, usize),
    /// The frames of each location, as files' names and lines.
    places: FxHashMap<Id, Vec<(String, usize)>>,
    usage: Option<((Id, Span, String), Usage)>,
}

/// For each line of one file: the first instruction made from it, and whether the step changed any.
type Usage = FxHashMap<usize, (Id, bool)>;

pub fn draw(request: Request, cache: &mut Cache) -> Picture {
    let Request { trace, snapshots, subject, shape, .. } = request;
    let Some(function) = subject.function else {
        return Picture::note("There is no function here.", shape.width);
    };
    let view = trace.at(subject.span.after);
    let module = snapshots.module(view, &[]);
    let cursor = subject.cursor.filter(|&id| trace.function_of(id) == Some(function));
    let Some((stack, doubt)) = locate(snapshots, &module, view, subject.span, function, cursor)
    else {
        return Picture::note(absence(trace, &module), shape.width);
    };
    let frame = &stack[0];
    let mut picture = Picture::default();
    picture.row(None).add(Ink::Accent, frame.position()).add(Ink::Dim, within(frame, " in "));
    let found = cache.files.find(trace, frame);
    let trouble = match &found {
        Err(error) => Some(error.to_string()),
        Ok(found) if found.has_changed => {
            Some("The file has changed since it was compiled.".into())
        }
        Ok(found) if frame.line > found.contents.line_count() => {
            Some(format!("The file has only {}.", counted(found.contents.line_count(), "line")))
        }
        Ok(_) => None,
    };
    if let Some(trouble) = trouble {
        picture.say(None, Ink::Warning, 0, shape.width, &one_line(&trouble));
    }
    let mut below = Picture::default();
    if let Some(doubt) = doubt {
        below.row(None).add(Ink::Warning, doubt);
    }
    let most_callers = if shape.is_whole { usize::MAX } else { (shape.height / 2).max(2) };
    below.rows.extend(callers(trace, &stack[1..], most_callers, shape.width, &mut cache.files));
    if let Ok(found) = found {
        let spare = shape.height.saturating_sub(picture.rows.len() + below.rows.len() + 1);
        let height = if shape.is_whole { MOST_LINES } else { spare.max(1) };
        let top = cache.scroll(frame, height, found.contents.line_count());
        let usage = cache.usage(&module, trace, (function, subject.span, frame.file_name().into()));
        let mark = Marked { frame, is_exact: doubt.is_none(), key: cursor };
        list(&mut picture, &found.contents, top..top + height, usage, mark, shape.width);
    }
    picture.rows.extend(below.rows);
    picture
}

/// The frames to show and, if they are not the cursor's own, why not.
fn locate(
    snapshots: &Snapshots,
    module: &Module,
    view: View,
    span: Span,
    function: Id,
    cursor: Option<Id>,
) -> Option<(Vec<Frame>, Option<&'static str>)> {
    let trace = view.trace;
    let stack_of = |id: Id| Some(frames(module, view, attached(view, id)?));
    let with_line = |id: Id| stack_of(id).filter(|all| all.first().is_some_and(|it| it.line > 0));
    // Only the IR function says where it is declared.
    let id = cursor.filter(|&id| id != function).unwrap_or(trace.ir_function(function));
    let function = trace.ir_function(function);
    if let Some(stack) = with_line(id) {
        return Some((stack, None));
    }
    if let Some((earlier, location)) = last_known(view, id) {
        let stack = frames(&snapshots.module(earlier, &[]), earlier, location);
        if !stack.is_empty() {
            return Some((stack, Some("It has lost its location; this was its last.")));
        }
    }
    let holder = [view, trace.at(span.before)].into_iter().find(|view| view.parent(id).is_some());
    let holder = holder.unwrap_or(view);
    let is_block = trace.kind(id) == Kind::Block;
    let block = if is_block { Some(id) } else { holder.parent(id).filter(|_| id != function) };
    let lines: Vec<Id> = block.into_iter().flat_map(|block| holder.children(block)).collect();
    let (earlier, later) = lines.split_at(lines.iter().position(|&line| line == id).unwrap_or(0));
    let mut nearby = later.iter().chain(earlier.iter().rev()).chain([&function]);
    let doubt = match attached(view, id) {
        Some(_) => "Line 0 (merged or made up); this is nearby.",
        None => "No location of its own; this is nearby.",
    };
    Some((nearby.find_map(|&id| with_line(id))?, Some(doubt)))
}

fn absence(trace: &Trace, module: &Module) -> &'static str {
    if trace.header().strip_debug {
        "The debug info was stripped. Record without --strip-debug to see the source."
    } else if module.named_metadata("llvm.dbg.cu").is_some() {
        "This function has no debug info."
    } else {
        "The module has no debug info. Compile with -g to see the source."
    }
}

fn within(frame: &Frame, preposition: &str) -> String {
    frame.function.as_ref().map(|name| format!("{preposition}{name}")).unwrap_or_default()
}

struct Marked<'a> {
    frame: &'a Frame,
    is_exact: bool,
    key: Option<Id>,
}

fn list(
    picture: &mut Picture,
    contents: &Contents,
    numbers: std::ops::Range<usize>,
    usage: &Usage,
    marked: Marked,
    width: usize,
) {
    let digits = contents.line_count().to_string().len();
    let mut colours = Colours::at(marked.frame.file_name(), contents, numbers.start);
    for (number, line) in numbers.map_while(|number| Some((number, contents.line(number)?))) {
        let (used, is_marked) = (usage.get(&number), number == marked.frame.line);
        let own = marked.key.filter(|_| is_marked && marked.is_exact);
        let row = picture.row(own.or(used.map(|(id, _)| *id)).map(|id| id.0));
        match used {
            Some((_, true)) => row.add(Ink::Warning, "~"),
            Some(_) => row.add(Ink::Dim, "•"),
            None => row.add(Ink::Dim, " "),
        };
        let (ink, rule) = if is_marked { (Ink::Accent, '▶') } else { (Ink::Dim, '│') };
        row.add(ink, format!(" {number:>digits$} {rule} "));
        let column = if is_marked && marked.is_exact { marked.frame.column } else { 0 };
        let word = quote(row, line, &colours.of_next(line), column, width);
        if is_marked {
            picture.focus = Some(picture.rows.len() - 1);
        }
        if let Some((start, length)) = word {
            let row = picture.row(None).pad_to(digits + 3).add(Ink::Dim, "│");
            row.pad_to(start).add(Ink::Accent, "^".repeat(length));
        }
    }
}

/// The calls that the code was inlined at, innermost first, in at most `most` rows.
fn callers(
    trace: &Trace,
    stack: &[Frame],
    most: usize,
    width: usize,
    files: &mut Files,
) -> Vec<Row> {
    let has_own_rows = stack.len() * 2 <= most;
    let hidden = if stack.len() > most { most - 2..stack.len() - 1 } else { 0..0 };
    let mut picture = Picture::default();
    for (index, frame) in stack.iter().enumerate() {
        if hidden.contains(&index) {
            if index == hidden.start {
                picture.row(None).add(Ink::Dim, format!("⋮ {}", counted(hidden.len(), "call")));
            }
            continue;
        }
        let row = picture.row(None).add(Ink::Dim, "inlined at ").add(Ink::Accent, frame.position());
        row.add(Ink::Dim, clipped(&within(frame, " in "), width.saturating_sub(row.width())));
        let Ok(found) = files.find(trace, frame) else { continue };
        if found.has_changed {
            row.add(Ink::Warning, " (file changed)");
        }
        let Some(line) = found.contents.line(frame.line) else { continue };
        let text = line.trim_ascii_start();
        let column = frame.column.saturating_sub(line.len() - text.len());
        let inks = Colours::at(frame.file_name(), &found.contents, frame.line).of_next(text);
        if has_own_rows {
            quote(picture.row(None).pad_to(4), text, &inks, column, width);
        } else if row.width() + 16 < width {
            quote(row.add(Ink::Plain, "  "), text, &inks, column, width);
        }
    }
    picture.rows
}

impl Cache {
    /// The first line to list. It stays while the marked line is well in view.
    fn scroll(&mut self, frame: &Frame, height: usize, line_count: usize) -> usize {
        let (name, top) = &self.top;
        let margin = (height / 4).min(2);
        let is_in_view = (top + margin..top + height - margin).contains(&frame.line);
        let is_kept = name == frame.file_name() && is_in_view;
        let wanted = if is_kept { *top } else { frame.line.saturating_sub(height / 2) };
        let top = wanted.min((line_count + 1).saturating_sub(height)).max(1);
        self.top = (frame.file_name().to_owned(), top);
        top
    }

    fn usage(&mut self, module: &Module, trace: &Trace, key: (Id, Span, String)) -> &Usage {
        let known = self.usage.take().filter(|(known, _)| *known == key);
        let entry = known.unwrap_or_else(|| {
            let usage = self.find_usage(module, trace, &key);
            (key, usage)
        });
        &self.usage.insert(entry).1
    }

    fn find_usage(&mut self, module: &Module, trace: &Trace, key: &(Id, Span, String)) -> Usage {
        let (function, span, file) = key;
        let [old, new] = [span.before, span.after].map(|moment| trace.at(moment));
        let mut usage = Usage::default();
        for slot in trace.slots(*function).flat_map(|block| trace.slots(block.entity)) {
            let (id, was, is) =
                (slot.entity, slot.is_held_at(old.moment), slot.is_held_at(new.moment));
            if !(was || is) || trace.kind(id) != Kind::Instruction {
                continue;
            }
            let Some(location) = attached(new, id).or(attached(old, id)) else { continue };
            let is_changed = was != is || old.content(id) != new.content(id);
            let places = self.places.entry(location).or_insert_with(|| {
                let all = frames(module, new, location);
                all.iter().map(|frame| (frame.file_name().to_owned(), frame.line)).collect()
            });
            for (_, line) in places.iter().filter(|(name, _)| name == file) {
                usage.entry(*line).or_insert((id, false)).1 |= is_changed;
            }
        }
        usage
    }
}
