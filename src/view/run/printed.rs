//! A run as text: the function, with each value beside its line.

use unicode_width::UnicodeWidthStr;

use super::{Note, Values};
use crate::text::{counted, one_line};
use crate::trace::{Id, Kind, Trace};
use crate::view::story::plain;

/// A longer value is cut short in the margin, and given whole after its line.
const WIDEST: usize = 24;

impl Values {
    /// Blocks that were not run are folded. `None` if the function could not be run.
    pub fn printed(&self, trace: &Trace) -> Option<String> {
        let (run, view) = (self.after.as_ref().ok()?, trace.at(self.call.after));
        let widths = run.seen.keys().map(|&id| run.note(id).value.width());
        let width = widths.max().unwrap_or(0).min(WIDEST);
        let mut out = String::new();
        let mut write = |note: &Note, text: &str| {
            out += &format!("{} {}\n", plain(&note.margin(width)), one_line(text));
        };
        let function = self.call.function;
        write(&run.note(function), &format!("{} {{", without_location(&view.line(function))));
        let has_run = |block: &Id| run.seen.contains_key(block);
        let blocks: Vec<Id> = view.children(function).collect();
        for stretch in blocks.chunk_by(|one, next| !has_run(one) && !has_run(next)) {
            let label = view.line(stretch[0]);
            if !has_run(&stretch[0]) {
                let more = if stretch.len() > 1 {
                    &format!(", nor {}", counted(stretch.len() - 1, "more block"))
                } else {
                    ""
                };
                write(&Note::default(), &format!("{label}  ; not run{more}"));
                continue;
            }
            write(&run.note(stretch[0]), &label);
            for id in view.children(stretch[0]).filter(|&id| trace.kind(id) == Kind::Instruction) {
                let (note, line) = (run.note(id), view.line(id));
                let history = run.seen.get(&id).and_then(|seen| seen.history());
                let whole = history.or(Some(note.value.clone()).filter(|it| it.width() > width));
                let comment = whole.map(|values| format!("  ; {values}")).unwrap_or_default();
                let text = format!("  {}{comment}", without_location(&line));
                let rest = Note { has_run: note.has_run, ..Note::default() };
                let notes = [&note].into_iter().chain(std::iter::repeat(&rest));
                notes.zip(text.lines()).for_each(|(note, line)| write(note, line));
            }
        }
        write(&run.note(function), "}");
        Some(out)
    }
}

/// `line` without its `!dbg`. Other metadata may be what makes poison.
pub fn without_location(line: &str) -> String {
    match line.rsplit_once(" !dbg !") {
        Some((before, after)) if !after.contains('"') => {
            let rest = after.trim_start_matches(|letter: char| letter.is_ascii_digit());
            format!("{}{rest}", before.trim_end_matches(','))
        }
        _ => line.to_owned(),
    }
}
