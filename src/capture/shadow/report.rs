//! Tells the supervisor of texts, entities and changes.

use super::wide::WIDE;
use super::{Cause, NIL, Operands, Shadow};
use crate::llvm::Value;
use crate::llvm::unwind::Stack;
use crate::protocol::Event;
use crate::trace::wire::{self, Content, Edit};
use crate::trace::{Id, Kind, SlotId, StackId, TextId};

impl Shadow {
    pub(super) fn send(&self, event: Event) {
        self.sender.borrow_mut().queue(&event);
    }

    pub(super) fn intern(&mut self, text: &str) -> TextId {
        self.texts.get(text).copied().unwrap_or_else(|| {
            let id = self.add_text(text.to_owned());
            self.texts.insert(text.into(), id);
            id
        })
    }

    /// For text that will not come again.
    pub(super) fn add_text(&mut self, text: String) -> TextId {
        self.add_text_event(Event::Text(text))
    }

    pub(super) fn add_text_event(&mut self, event: Event) -> TextId {
        self.send(event);
        self.text_count += 1;
        TextId(self.text_count)
    }

    /// A new entity with no node.
    pub(super) fn declare(&mut self, kind: Kind, function: Id, origin: Option<Id>) -> Id {
        self.send(Event::Entity(wire::Entity {
            kind,
            function: Some(function).filter(|&id| id != NIL),
            origin,
        }));
        self.nodes.declare()
    }

    /// A new entity that never changes.
    pub(super) fn define(&mut self, kind: Kind, content: Content) -> Id {
        let id = self.declare(kind, NIL, None);
        self.send(Event::Define(id, content));
        id
    }

    /// Makes `content` what the trace has for `id`.
    pub(super) fn update(&mut self, id: Id, content: Content, cause: Cause) {
        let (function, old) =
            (self.node(id).function, std::mem::take(&mut self.node_mut(id).content));
        let is_wide = content.operands.len() >= WIDE && self.node(id).kind == Kind::Instruction;
        let list = is_wide.then(|| self.report_list(id, &old.operands, &content.operands));
        if !is_wide {
            if old.operands.len() >= WIDE {
                self.drop_list(id);
            }
            for (index, &operand) in content.operands.iter().enumerate() {
                if old.operands.get(index) != Some(&operand) {
                    self.note_use(operand, id, function);
                }
            }
        }
        let node = self.node_mut(id);
        let was_defined = std::mem::replace(&mut node.is_defined, true);
        if !node.has_history {
            if !was_defined || old != content {
                self.send(match list {
                    Some(list) => Event::DefineWide(id, content.name, content.template, list),
                    None => Event::Define(id, content.clone()),
                });
            }
        } else {
            if old.template != content.template || old.operands != content.operands {
                let edit = match list {
                    Some(list) => Edit::ModifyWide(content.template, list),
                    None => Edit::Modify(content.template, content.operands.clone()),
                };
                self.change(id, edit, cause);
                self.note_edited_edges(id, &old.operands, &content.operands);
                if old.template != content.template {
                    self.note_new_text(id);
                }
            }
            if old.name != content.name {
                self.change(id, Edit::Rename(content.name), Cause::Inferred);
            }
        }
        let node = self.node_mut(id);
        node.content = content;
        let ty = node.value.map(Value::ty);
        if std::mem::replace(&mut node.ty, ty).is_some_and(|old| Some(old) != ty) {
            for user in self.make_users_stale(id) {
                self.reread(user);
            }
        }
    }

    pub(super) fn note_use(&mut self, operand: Id, user: Id, function: Id) {
        let Some(node) = self.nodes.get_mut(operand) else { return };
        if node.users.last() != Some(&user) {
            node.users.push(user);
        }
        self.drop_dead_users(operand);
        let node = self.node(operand);
        let globals = match node.kind {
            Kind::Global | Kind::Function => Operands::from_slice(&[operand]),
            Kind::Constant => node.content.operands.clone(),
            _ => return,
        };
        if let Some(body) = self.body_mut(function) {
            body.globals.extend(globals);
        }
    }

    /// A block would otherwise list every switch that was ever made with it. Each is dropped once.
    fn drop_dead_users(&mut self, id: Id) {
        let users = &mut self.node_mut(id).users;
        if users.len() == users.capacity() && users.spilled() {
            let mut users = std::mem::take(users);
            users.retain(|user| self.get(*user).is_some());
            users.reserve(users.len());
            self.node_mut(id).users = users;
        }
    }

    pub(super) fn change(&mut self, id: Id, edit: Edit, cause: Cause) {
        let function = self.nodes.get_mut(id).map_or(NIL, |node| {
            node.has_history = true;
            node.function
        });
        let (observed, stack) = match (cause, self.authors.take(id, &edit)) {
            (Cause::Inferred, setter) => (false, setter),
            (Cause::Observed(stack), Some(setter)) if self.hooks.is_a_visit(stack) => {
                (true, Some(setter))
            }
            (Cause::Observed(stack), _) => (true, stack),
        };
        let stack = stack.map(|stack| self.stack_id(stack));
        let change = wire::Change { entity: id, edit, observed, stack, noise: false };
        self.send(if self.has_started && self.is_kept(function) {
            Event::Change(change)
        } else {
            Event::Context(change)
        });
        self.change_count += 1;
        self.mark_dirty(function);
    }

    pub(super) fn stack_id(&mut self, stack: Stack) -> StackId {
        let next = StackId(self.stacks.len() as u32);
        let id = *self.stacks.entry(stack).or_insert(next);
        if id == next {
            self.send(Event::Stack(stack.frames()));
        }
        id
    }

    pub(super) fn new_slot(&mut self, slot: wire::Slot) -> SlotId {
        self.send(Event::Slot(slot));
        self.slot_count += 1;
        SlotId(self.slot_count - 1)
    }
}
