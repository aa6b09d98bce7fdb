//! Searches for text: in the IR that is listed, or across time.

use super::Finder;
use crate::query::filter::{Filter, Needle};
use crate::tui::controls::Controls;
use crate::view::keys::{Action, Direction, FindAction, Prompt, key_for};
use crate::view::listing::Source;

#[derive(Default)]
pub struct Search {
    last: Option<(Prompt, String)>,
    marks_matches: bool,
    /// The text of a search that is still being typed.
    pub draft: Option<String>,
}

impl Search {
    /// The text to mark in the IR.
    pub fn sought(&self) -> Option<&str> {
        match (&self.draft, &self.last) {
            (Some(draft), _) => Some(draft.as_str()).filter(|text| !text.is_empty()),
            (_, Some((_, text))) if self.marks_matches => Some(text),
            _ => None,
        }
    }

    /// An empty text means the last one.
    pub fn set(&mut self, kind: Prompt, text: String) {
        let last = self.last.take().map(|(_, text)| text);
        self.last = Some(text).filter(|text| !text.is_empty()).or(last).map(|text| (kind, text));
    }

    pub fn unmark(&mut self) {
        self.marks_matches = false;
    }
}

impl Finder {
    /// Says whether the cursor went to a match in the listing.
    pub fn search_again(
        &mut self,
        controls: &mut Controls,
        direction: Direction,
        times: usize,
    ) -> bool {
        self.search.marks_matches = true;
        match self.search.last.clone() {
            Some((Prompt::SearchTime, text)) => {
                self.run_to(
                    controls,
                    &Filter::comings_and_goings(&text),
                    Some(text),
                    direction,
                    times,
                );
            }
            Some((_, text)) => return find_in_listing(controls, &text, direction, times),
            None => {
                let key = key_for(Action::Find(FindAction::Ask(Prompt::SearchIr)));
                controls.message.say(format!("there is no search to repeat: {key} starts one"));
            }
        }
        false
    }
}

fn find_in_listing(
    controls: &mut Controls,
    text: &str,
    direction: Direction,
    times: usize,
) -> bool {
    let Controls { trace, ir, message, .. } = controls;
    let (listing, mut needle) = (&ir.listing, Needle::new(text));
    let holds_it = |&index: &usize| {
        let row = &listing.rows[index];
        let view = trace.at(if row.mark.is_old() { listing.before } else { listing.after });
        matches!(row.source, Source::Line(id, line) if needle.is_in_line(view, id, line as usize))
    };
    let rows: Vec<usize> = (0..listing.rows.len()).filter(holds_it).collect();
    if rows.is_empty() {
        let key = key_for(Action::Find(FindAction::Ask(Prompt::SearchTime)));
        message.say(format!("`{text}` is not here: {key} Enter searches across time"));
        return false;
    }
    let (cursor, count) = (ir.viewport.cursor, rows.len());
    let further = times.saturating_sub(1) % count;
    let position = match direction {
        Direction::Forward => rows.partition_point(|&row| row <= cursor) + further,
        Direction::Back => rows.partition_point(|&row| row < cursor) + count - 1 - further,
    } % count;
    ir.viewport.cursor = rows[position];
    ir.reveal_if_hidden();
    message.say(format!("`{text}`: match {} of {count}", position + 1));
    true
}
