//! The windows that lie over the debugger, as a stack. Input goes to the top one alone.

mod breakpoint_list;
mod function_picker;
mod help;
pub mod line_editor;
mod prompt;
mod rewrite_list;
mod what_if_menu;
pub mod why_not;

pub use help::Help;
pub use what_if_menu::{Menu, with_pass_toggled};

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::{Position, Rect};

use super::app::Request;
use super::canvas::Canvas;
use super::debugger::Debugger;
use super::find::end_of_slice;
use super::key_names::is_interrupt;
use super::panes::DrawContext;
use crate::query::filter::Vocabulary;
use crate::rerun::what_if::Edit;
use crate::trace::Trace;
use crate::view::keys::{Action, Direction, FindAction, Prompt, RunAction, WhatIfAction};
use crate::view::theme::Theme;
use function_picker::FunctionPicker;
use line_editor::LineEditor;
use prompt::PromptLine;
use rewrite_list::RewriteList;

pub enum Layer {
    Help(Help),
    FunctionPicker(FunctionPicker),
    WhatIfMenu(Menu),
    Prompt(Box<PromptLine>),
    RewriteList(Box<RewriteList>),
    Breakpoints,
    WhyNot(Box<why_not::Window>),
}

/// What becomes of a layer after some input. All but `Stay` close it.
pub enum Flow {
    Stay,
    Close,
    Become(Layer),
    Ask(Request),
    /// Record a what-if with these edits.
    Try(Vec<Edit>),
}

#[derive(Clone, Copy)]
pub enum Pointer {
    Wheel(Direction),
    Click,
    Drag,
}

/// What a layer works on.
pub struct Beneath<'a> {
    pub debugger: &'a mut Debugger,
    pub trace: &'a Trace,
    pub theme: &'a Theme,
    pub screen: Rect,
}

#[derive(Default)]
pub struct Layers {
    stack: Vec<Layer>,
    /// Of commands, and of searches.
    histories: [Vec<String>; 2],
    /// The filter that the rewrite list was closed with.
    list_filter: String,
}

impl Layer {
    pub fn rewrite_list(debugger: &Debugger, trace: &Trace, filter: &str) -> Layer {
        let field = LineEditor::new(filter, debugger.ir.vocabulary());
        let here = debugger.navigator.place().step(trace);
        Layer::RewriteList(Box::new(RewriteList::new(trace, &debugger.verdicts, field, here)))
    }
}

impl Layers {
    pub fn is_empty(&self) -> bool {
        self.stack.is_empty()
    }

    /// Whether the person is in the middle of something. Reading the help is not.
    pub fn has_window(&self) -> bool {
        self.stack.iter().any(|layer| !matches!(layer, Layer::Help(_)))
    }

    pub fn is_picking_function(&self) -> bool {
        self.stack.iter().any(|layer| matches!(layer, Layer::FunctionPicker(_)))
    }

    /// Whether the top layer takes every key as it is.
    pub fn is_typing(&self) -> bool {
        matches!(
            self.stack.last(),
            Some(Layer::Prompt(_) | Layer::RewriteList(_) | Layer::Breakpoints)
        )
    }

    /// Whether there is work to do at once, without any event.
    pub fn is_busy(&self) -> bool {
        matches!(self.stack.last(), Some(Layer::RewriteList(list)) if list.is_busy)
    }

    /// Whether a thread is working on what a window is to show.
    pub fn is_waiting(&self) -> bool {
        self.stack.iter().any(|layer| matches!(layer, Layer::WhyNot(it) if it.is_waiting()))
    }

    /// The text of a search that is being typed.
    pub fn sought(&self) -> Option<String> {
        if let Some(Layer::Prompt(line)) = self.stack.last() { line.sought() } else { None }
    }

    pub fn push(&mut self, layer: Layer) {
        self.stack.push(layer);
    }

    pub fn close_help(&mut self) {
        self.stack.pop_if(|layer| matches!(layer, Layer::Help(_)));
    }

    /// Opens the window that `action` asks for, if it asks for one.
    pub fn open_for(&mut self, action: Action, debugger: &Debugger, trace: &Trace) {
        let navigator = &debugger.navigator;
        let prompt = |prompt, text: &str| {
            Layer::Prompt(Box::new(PromptLine::new(debugger, trace, prompt, text)))
        };
        self.stack.push(match action {
            Action::PickFunction => {
                Layer::FunctionPicker(FunctionPicker::new(navigator.index(), navigator.track()))
            }
            Action::Find(FindAction::Break) => prompt(Prompt::Command, "break "),
            Action::Find(FindAction::MarkStop) => prompt(Prompt::Command, "stop "),
            Action::Run(RunAction::Ask) => {
                let last = debugger.runner.values().map_or("", |it| &it.call.arguments);
                prompt(Prompt::Command, &format!("run {last}"))
            }
            Action::Find(FindAction::Ask(kind)) => prompt(kind, ""),
            Action::Find(FindAction::List) => {
                Layer::rewrite_list(debugger, trace, &self.list_filter)
            }
            _ => return,
        });
    }

    /// Keeps what was typed, and drops what was worked out from the old trace.
    pub fn move_to(&mut self, debugger: &Debugger, trace: &Trace) {
        self.stack.retain(|layer| {
            !matches!(layer, Layer::FunctionPicker(_) | Layer::WhatIfMenu(_) | Layer::WhyNot(_))
        });
        if let Some(Layer::RewriteList(list)) = self.stack.last_mut() {
            let field = LineEditor::new(&list.field.text, Vocabulary::default());
            **list = RewriteList::new(trace, &debugger.verdicts, field, list.here);
        }
    }

    /// Offers a key as it is. With `None`, it is to be looked up as an action.
    pub fn press(
        &mut self,
        key: KeyEvent,
        Beneath { debugger, trace, .. }: Beneath,
    ) -> Option<Flow> {
        if self.is_typing() {
            debugger.message.clear();
        }
        Some(match self.stack.last_mut()? {
            Layer::Help(_) | Layer::WhatIfMenu(_) | Layer::WhyNot(_) => return None,
            Layer::FunctionPicker(picker) => {
                picker.edit(key, debugger.navigator.index()).then_some(Flow::Stay)?
            }
            Layer::Prompt(line) => {
                let history = &mut self.histories[usize::from(line.prompt != Prompt::Command)];
                line.press(debugger, trace, key, history)
            }
            Layer::RewriteList(_) if is_interrupt(key) => Flow::Close,
            Layer::RewriteList(list) if key.code == KeyCode::Enter => {
                close_if(list.open(debugger, trace))
            }
            Layer::RewriteList(list) => {
                list.press(trace, &debugger.verdicts, key);
                Flow::Stay
            }
            Layer::Breakpoints => Flow::Close,
        })
    }

    /// `None` leaves the action to what lies beneath.
    pub fn act(&mut self, action: Action, times: usize, beneath: Beneath) -> Option<Flow> {
        let Beneath { debugger, trace, theme, screen } = beneath;
        let movement = match action {
            Action::Line(direction) => Some((direction, times)),
            Action::Page(direction) => Some((direction, 10)),
            _ => None,
        };
        Some(match (self.stack.last_mut()?, action) {
            (Layer::Help(help), _) => help.act(action, theme, screen),
            (_, Action::Help) => return None,
            (Layer::WhyNot(window), _) => window.act(action, times, debugger, trace),
            (Layer::FunctionPicker(picker), _) => {
                debugger.begin_action();
                movement.into_iter().for_each(|(direction, by)| picker.select(direction, by));
                let choice = picker.choice().filter(|_| action == Action::Open);
                choice.into_iter().for_each(|track| debugger.navigator.follow(track));
                close_if(choice.is_some() || action == Action::Close)
            }
            (Layer::WhatIfMenu(menu), Action::Open) => Flow::Try(menu.edits()),
            (Layer::WhatIfMenu(menu), _) => {
                movement.into_iter().for_each(|(direction, by)| menu.select(direction, by));
                close_if(matches!(action, Action::Close | Action::WhatIf(WhatIfAction::Menu)))
            }
            _ => Flow::Stay,
        })
    }

    /// `None` if there is no layer.
    pub fn point(
        &mut self,
        pointer: Pointer,
        position: Position,
        beneath: Beneath,
    ) -> Option<Flow> {
        let (trace, screen) = (beneath.trace, beneath.screen);
        Some(match (self.stack.last_mut()?, pointer) {
            (Layer::RewriteList(list), Pointer::Wheel(direction)) => {
                list.select(direction, 3);
                Flow::Stay
            }
            (_, Pointer::Wheel(direction)) => self.act(Action::Line(direction), 1, beneath)?,
            (Layer::FunctionPicker(_) | Layer::WhatIfMenu(_), Pointer::Drag) => Flow::Stay,
            (Layer::FunctionPicker(picker), _) => {
                beneath.debugger.begin_action();
                picker
                    .track_at(position)
                    .into_iter()
                    .for_each(|track| beneath.debugger.navigator.follow(track));
                Flow::Close
            }
            (Layer::WhatIfMenu(menu), _) => match menu.point(screen, position) {
                true => Flow::Try(menu.edits()),
                false => Flow::Close,
            },
            (Layer::RewriteList(list), _) => {
                close_if(!list.select_at(position) || list.open(beneath.debugger, trace))
            }
            (Layer::Help(_) | Layer::Prompt(_) | Layer::Breakpoints | Layer::WhyNot(_), _) => {
                Flow::Close
            }
        })
    }

    pub fn close_top(&mut self) {
        if let Some(Layer::RewriteList(list)) = self.stack.pop() {
            self.list_filter = list.field.text;
        }
    }

    /// Fits each layer to the screen, and does a slice of whatever takes long.
    pub fn update(&mut self, debugger: &Debugger, trace: &Trace, screen: Rect) {
        for layer in &mut self.stack {
            match layer {
                Layer::FunctionPicker(picker) => picker.settle(screen, debugger.navigator.index()),
                Layer::WhyNot(window) => {
                    window.settle(debugger.navigator.progress().is_none(), screen)
                }
                Layer::RewriteList(list) => {
                    list.work(trace, end_of_slice(trace));
                    list.settle(screen);
                }
                _ => {}
            }
        }
    }

    pub fn draw(&self, context: DrawContext, canvas: &mut Canvas) {
        let Debugger { navigator, finder, .. } = context.debugger;
        for layer in &self.stack {
            match layer {
                Layer::Help(help) => help.draw(canvas),
                Layer::FunctionPicker(picker) => {
                    picker.draw(canvas, navigator.index(), navigator.show.noise)
                }
                Layer::WhatIfMenu(menu) => menu.draw(canvas, canvas.buffer.area),
                Layer::Prompt(line) => line.draw(context, canvas),
                Layer::RewriteList(list) => rewrite_list::draw(context, canvas, list),
                Layer::WhyNot(window) => window.draw(canvas),
                Layer::Breakpoints => breakpoint_list::draw(canvas, &finder.breakpoints),
            }
        }
    }
}

fn close_if(is_done: bool) -> Flow {
    if is_done { Flow::Close } else { Flow::Stay }
}
