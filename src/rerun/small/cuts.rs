//! The ways to take something from a draft. Each keeps it valid as a rule; LLVM has the last word.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::draft::{Body, Draft, Item, parameter_name};
use super::{flow, trims};
use crate::ir::declaration::{function_declaration, variable_declaration};
use crate::ir::{Opcode, Type};
use crate::trace::Id;

/// Stands for a name or a piece of text.
pub type Key = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cut {
    /// The function is only declared.
    Body(Id),
    /// The function returns nothing.
    Result(Id),
    /// The function has no parameter that it does not use.
    Parameters(Id),
    Line(Id),
    /// The line's result is returned, and not handed to a helper.
    Return(Id),
    /// The block returns.
    Exit(Id),
    /// The block always goes on to that one.
    Jump(Id, Id),
    /// The entry goes straight to this block.
    Enter(Id),
    /// The block's switch lacks the case of this value.
    Case(Id, Key),
    /// The block goes if nothing leads to it.
    Orphan(Id),
    /// The block becomes the end of its only predecessor or, if it only jumps, is passed by.
    Join(Id),
    /// A variable is only declared. The target's lines and the module's flags go.
    Item(Key),
    /// A flag, an attribute or an attachment goes from a line, or with `None` from all.
    Trim(Option<Key>, Key),
    /// The helpers have no attributes.
    Helpers,
}

pub fn key(of: impl std::hash::Hash) -> Key {
    FxBuildHasher.hash_one(of)
}

impl Draft {
    pub fn without(&self, cuts: &[Cut]) -> Draft {
        let (cuts, mut draft) = (FxHashSet::from_iter(cuts.iter().copied()), self.clone());
        for body in draft.bodies.extract_if(.., |body| cuts.contains(&Cut::Body(body.id))) {
            let types =
                body.parameters.iter().map(|it| it.rsplit_once(" %").map_or(&**it, |it| it.0));
            let header = body.header(&types.map(str::to_owned).collect::<Vec<_>>());
            let text = function_declaration(&header).into();
            draft.items.push(Item { name: body.name.into(), text, is_root: false });
        }
        draft.items.retain_mut(|item| {
            let is_cut = cuts.contains(&Cut::Item(key(&item.name)));
            if is_cut && item.text.starts_with('@') {
                item.text = variable_declaration(&item.text).into();
            }
            !is_cut || item.text.starts_with('@')
        });
        draft.are_helpers_harmless &= !cuts.contains(&Cut::Helpers);
        draft.bodies.iter_mut().for_each(|body| body.cut(&cuts));
        if cuts.iter().any(|cut| matches!(cut, Cut::Trim(..))) {
            trims::apply(&mut draft, &cuts);
        }
        draft
    }

    /// Those whose signature may change.
    fn uncalled(&self) -> impl Iterator<Item = &Body> {
        let referenced = self.referenced();
        self.bodies.iter().filter(move |body| !referenced.contains(&*body.name))
    }

    pub fn body_cuts(&self) -> Vec<Cut> {
        let is_alone = self.bodies.len() == 1 && !self.items.iter().any(is_subject);
        self.bodies.iter().filter(|_| !is_alone).map(|body| Cut::Body(body.id)).collect()
    }

    pub fn signature_cuts(&self) -> Vec<Cut> {
        self.uncalled().flat_map(|body| [Cut::Result(body.id), Cut::Parameters(body.id)]).collect()
    }

    pub fn line_cuts(&self) -> Vec<Cut> {
        let lines = self.bodies.iter().flat_map(Body::lines);
        let is_fixed = |opcode: Opcode| opcode.is_terminator() || flow::is_pad(opcode);
        lines.filter(|line| !is_fixed(line.instruction.opcode)).map(|it| Cut::Line(it.id)).collect()
    }

    pub fn item_cuts(&self) -> Vec<Cut> {
        let text = self.text();
        let is_variable = |item: &Item| item.text.starts_with('@') && text.contains(&*item.name);
        let items =
            self.items.iter().filter(|it| is_variable(it) || (it.is_root && !is_subject(it)));
        items.map(|item| Cut::Item(key(&item.name))).chain([Cut::Helpers]).collect()
    }

    /// One for each result that only a helper uses.
    pub fn return_cuts(&self) -> Vec<Cut> {
        let of_body = |body: &Body| {
            let used: FxHashSet<&str> = body.uses().map(|(name, _)| name).collect();
            let is_unused = |name: &str| !used.contains(name);
            let observed = body.lines().filter(|line| line.observed.is_some());
            let handed =
                observed.filter(|it| it.instruction.name.as_deref().is_some_and(is_unused));
            handed.map(|line| Cut::Return(line.id)).collect::<Vec<_>>()
        };
        self.bodies.iter().flat_map(of_body).collect()
    }
}

/// A declaration or a variable that the step is about.
fn is_subject(item: &Item) -> bool {
    item.is_root && item.name.starts_with('@')
}

impl Body {
    fn cut(&mut self, cuts: &FxHashSet<Cut>) {
        if cuts.contains(&Cut::Result(self.id)) && self.result != Type::Void {
            self.return_with(Type::Void, "");
        }
        for block in &mut self.blocks {
            block.lines.retain(|line| !cuts.contains(&Cut::Line(line.id)));
        }
        let returned = self.lines().find(|line| cuts.contains(&Cut::Return(line.id))).cloned();
        if let Some(line) = returned.filter(|_| self.result == Type::Void)
            && let Some((ty, name)) = line.observed.zip(line.instruction.name.as_ref())
        {
            self.return_with(ty, &format!(" %{name}"));
        }
        flow::cut(self, cuts);
        if cuts.contains(&Cut::Parameters(self.id)) {
            let used: FxHashSet<String> = self.uses().map(|(name, _)| name.to_owned()).collect();
            self.parameters.retain(|parameter| used.contains(parameter_name(parameter)));
        }
    }

    fn return_with(&mut self, ty: Type, value: &str) {
        let lines = self.blocks.iter_mut().flat_map(|block| &mut block.lines);
        for line in lines.filter(|line| line.instruction.opcode == Opcode::Ret) {
            line.set(format!("ret {ty}{value}"));
        }
        self.parameters.iter_mut().for_each(|it| *it = it.replace(" returned ", " "));
        (self.start, self.result) = (format!("define {ty} "), ty);
    }
}
