//! Searches for text: in the IR that is listed, or across time.

use super::{HuntAction, Prompt};
use crate::query::filter::{Filter, Needle};
use crate::trace::Trace;
use crate::tui::debugger::Debugger;
use crate::tui::keys::{Action, Direction, key_for};
use crate::tui::layout::Pane;
use crate::tui::listing::Source;
use crate::tui::text::one_line;

impl Debugger {
    /// An empty text means the last one.
    pub(super) fn search(&mut self, trace: &Trace, kind: Prompt, text: String) {
        let last = self.hunt.search.take().map(|(_, text)| text);
        let text = Some(text).filter(|text| !text.is_empty()).or(last);
        self.hunt.search = text.map(|text| (kind, text));
        self.search_again(trace, Direction::Forward, 1);
    }

    pub(super) fn search_again(&mut self, trace: &Trace, direction: Direction, times: usize) {
        self.hunt.marks_matches = true;
        match self.hunt.search.clone() {
            Some((Prompt::SearchTime, text)) => {
                self.sweep(trace, &Filter::comings_and_goings(&text), Some(text), direction, times);
            }
            Some((_, text)) => {
                self.message =
                    Some(one_line(&self.find_in_listing(trace, &text, direction, times)));
            }
            None => {
                let key = key_for(Action::Hunt(HuntAction::Ask(Prompt::SearchIr)));
                self.message = Some(format!("there is no search to repeat: {key} starts one"));
            }
        }
    }

    /// Moves the cursor, and says how it went.
    fn find_in_listing(
        &mut self,
        trace: &Trace,
        text: &str,
        direction: Direction,
        times: usize,
    ) -> String {
        let (listing, mut needle) = (&self.listing, Needle::new(text));
        let holds_it = |&index: &usize| {
            let row = &listing.rows[index];
            let view = trace.at(if row.mark.is_old() { listing.before } else { listing.after });
            matches!(row.source, Source::Line(id, line) if needle.is_in_line(view, id, line as usize))
        };
        let rows: Vec<usize> = (0..listing.rows.len()).filter(holds_it).collect();
        if rows.is_empty() {
            let key = key_for(Action::Hunt(HuntAction::Ask(Prompt::SearchTime)));
            return format!("`{text}` is not here: {key} Enter searches across time");
        }
        let (cursor, count) = (self.viewport.cursor, rows.len());
        let further = times.saturating_sub(1) % count;
        let position = match direction {
            Direction::Forward => rows.partition_point(|&row| row <= cursor) + further,
            Direction::Back => rows.partition_point(|&row| row < cursor) + count - 1 - further,
        } % count;
        (self.viewport.cursor, self.focus) = (rows[position], Pane::Ir);
        self.reveal_if_hidden();
        format!("`{text}`: match {} of {count}", position + 1)
    }
}
