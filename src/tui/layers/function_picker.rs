//! Chooses the track to follow, by fuzzy name.

use std::cmp::Reverse;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;
use ratatui::layout::{Position, Rect};

use crate::text::counted;
use crate::tui::canvas::Canvas;
use crate::tui::layout::{below, centered};
use crate::tui::viewport::keep_in_view;
use crate::view::function_index::FunctionIndex;
use crate::view::keys::Direction;
use crate::view::theme::Role;

#[derive(Default)]
pub struct FunctionPicker {
    query: String,
    /// Tracks, best first.
    matches: Vec<usize>,
    selected: usize,
    top: usize,
    window: Rect,
}

impl FunctionPicker {
    pub fn new(index: &FunctionIndex, current: usize) -> Self {
        let mut picker = FunctionPicker::default();
        picker.search(index);
        picker.selected = picker.matches.iter().position(|&track| track == current).unwrap_or(0);
        picker
    }

    pub fn choice(&self) -> Option<usize> {
        self.matches.get(self.selected).copied()
    }

    /// Edits the query, if `key` is one that does.
    pub fn edit(&mut self, key: KeyEvent, index: &FunctionIndex) -> bool {
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Char(letter), false) if !letter.is_control() => self.query.push(letter),
            (KeyCode::Char('u'), true) => self.query.clear(),
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => _ = self.query.pop(),
            _ => return false,
        }
        self.search(index);
        true
    }

    pub fn select(&mut self, direction: Direction, distance: usize) {
        self.selected = direction.moved(self.selected, distance, self.matches.len());
    }

    pub fn track_at(&self, position: Position) -> Option<usize> {
        let list = self.list();
        let line = list.contains(position).then(|| position.y - list.y)?;
        self.matches.get(self.top + usize::from(line)).copied()
    }

    fn search(&mut self, index: &FunctionIndex) {
        let matcher = SkimMatcherV2::default().ignore_case();
        let query = self.query.as_str();
        let scores = index.tracks.iter().enumerate().filter_map(|(index, track)| {
            if index == FunctionIndex::GLOBALS && track.rewrites(true).len() == 0 {
                return None;
            }
            if query.is_empty() {
                return Some((Reverse(0), 0, index));
            }
            let mangled = || track.name.contains(query).then_some(0);
            let score = matcher.fuzzy_match(track.label(), query).or_else(mangled)?;
            Some((Reverse(score), track.label().len(), index))
        });
        let mut scores: Vec<_> = scores.collect();
        scores.sort_unstable();
        self.matches = scores.into_iter().map(|(.., index)| index).collect();
        self.selected = 0;
    }

    pub fn settle(&mut self, screen: Rect, index: &FunctionIndex) {
        let height = (index.tracks.len().min(24) as u16 + 4).min(screen.height.saturating_sub(2));
        self.window = centered(screen, (screen.width * 3 / 4).clamp(60, 130), height);
        let height = usize::from(self.list().height);
        self.top = keep_in_view(self.top, self.selected, self.matches.len(), height);
    }

    fn list(&self) -> Rect {
        below(self.window.inner(ratatui::layout::Margin::new(2, 1)), 2)
    }

    pub fn draw(&self, canvas: &mut Canvas, index: &FunctionIndex, with_noise: bool) {
        let theme = canvas.theme;
        let inside = canvas.window(self.window, "Follow a function");
        let prompt = vec![
            theme.span(Role::Accent, "› "),
            theme.span(Role::Strong, &self.query),
            theme.span(Role::Accent, "▏"),
        ];
        canvas.ends(inside, prompt, vec![theme.span(Role::Dim, "Enter follows, Esc closes")]);
        if self.matches.is_empty() {
            canvas.line(self.list(), theme.span(Role::Dim, "no function matches"));
        }
        let rows = self.list().rows().zip(self.matches.iter().enumerate().skip(self.top));
        for (area, (position, &track)) in rows {
            let track = &index.tracks[track];
            let count = track.rewrites(with_noise).len();
            let is_selected = position == self.selected;
            if is_selected {
                canvas.fill(area, Role::Selection);
            }
            let name = format!("{} {}", if is_selected { '▸' } else { ' ' }, track.label());
            canvas.ends(
                area,
                vec![theme.span(if count == 0 { Role::Dim } else { Role::Text }, name)],
                vec![theme.span(Role::Dim, format!("  {} ", counted(count, "rewrite")))],
            );
        }
    }
}
