//! The line at the bottom in which a command or a search is typed.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Rect;

use super::Flow;
use super::line_editor::{LineEditor, draw_field};
use crate::ir::Header;
use crate::semantics::notation::signature;
use crate::trace::Trace;
use crate::tui::canvas::Canvas;
use crate::tui::command_line::{completer, obey};
use crate::tui::debugger::Debugger;
use crate::tui::key_names::is_interrupt;
use crate::tui::layout::below;
use crate::tui::panes::DrawContext;
use crate::view::keys::{Action, Direction, FindAction, Prompt};
use crate::view::theme::Role;

pub struct PromptLine {
    pub prompt: Prompt,
    field: LineEditor,
}

impl PromptLine {
    pub fn new(debugger: &Debugger, trace: &Trace, prompt: Prompt, text: &str) -> PromptLine {
        let mut field = LineEditor::new(text, debugger.ir.vocabulary());
        field.suggest(trace, completer(prompt));
        PromptLine { prompt, field }
    }

    /// The text so far, if it is that of a search.
    pub fn sought(&self) -> Option<String> {
        (self.prompt != Prompt::Command).then(|| self.field.text.clone())
    }

    /// `history` holds the earlier lines of its kind.
    pub fn press(
        &mut self,
        debugger: &mut Debugger,
        trace: &Trace,
        key: KeyEvent,
        history: &mut Vec<String>,
    ) -> Flow {
        let PromptLine { prompt, field } = self;
        if is_interrupt(key) || key.code == KeyCode::Backspace && field.text.is_empty() {
            return Flow::Close;
        }
        if key.code != KeyCode::Enter {
            if field.recall(key, history) || field.edit(key) {
                field.suggest(trace, completer(*prompt));
            }
            return Flow::Stay;
        }
        history.retain(|earlier| *earlier != field.text);
        history.extend(Some(field.text.clone()).filter(|text| !text.is_empty()));
        if *prompt != Prompt::Command {
            debugger.finder.search.set(*prompt, field.text.clone());
            debugger.act(trace, Action::Find(FindAction::Again(Direction::Forward)), None);
            return Flow::Close;
        }
        obey(debugger, trace, &field.text, &mut field.vocabulary).unwrap_or_else(|mistake| {
            field.mistake = Some(mistake);
            Flow::Stay
        })
    }

    pub fn draw(&self, DrawContext { debugger, trace, .. }: DrawContext, canvas: &mut Canvas) {
        let (PromptLine { prompt, field }, bar) = (self, debugger.frame.areas.key_bar);
        let (sign, hint) = match prompt {
            Prompt::SearchIr => ("/", Some("text to find in the IR here".to_owned())),
            Prompt::SearchTime => ("\\", Some("text that a step adds or removes".to_owned())),
            Prompt::Command if field.text == "break " => {
                let own = debugger.ir.filter_for_cursor(trace);
                (":", own.map(|own| format!("type a filter (Tab), or Enter for {own}")))
            }
            Prompt::Command if field.text.starts_with("stop ") => (
                ":",
                Some(
                    "type a note, or `Title | note`, if you like; Enter marks a stop for a tour"
                        .to_owned(),
                ),
            ),
            Prompt::Command if field.text.starts_with("run ") => (":", parameters(debugger, trace)),
            Prompt::Command => (":", None),
        };
        let area = Rect { y: bar.y.saturating_sub(1), height: 2, ..bar };
        let area = area.intersection(canvas.buffer.area);
        canvas.blank(area, Role::Text);
        canvas.fill(below(area, 1), Role::Bar);
        draw_field(canvas, area, sign, field, hint);
    }
}

/// What `:run` expects.
fn parameters(debugger: &Debugger, trace: &Trace) -> Option<String> {
    let function = debugger.subject(trace).function?;
    let header = Header::parse(trace.at(debugger.ir.listing.after).line(function));
    let off = if debugger.runner.values().is_some() { "; :unrun hides the values" } else { "" };
    let has_pointer = header.parameters.iter().any(|it| it.ty.address_space().is_some());
    let example = if has_pointer { "; a pointer is null, &, or &i32 5" } else { "" };
    Some(crate::text::one_line(&format!("it takes {}{example}{off}", signature(&header))))
}
