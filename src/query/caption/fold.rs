//! Writes the two sides of a fold so that it is true as written: with the operands that it looked
//! through, and the flags that it may depend on.

use super::expression::{Flags, expression, flags_of, nested};
use super::spell::{intrinsic, name, values};
use super::story::Story;
use crate::ir::Opcode;
use crate::trace::{Id, Kind, View};

/// The most instructions that one side writes out, besides its own.
const MOST_OPENED: usize = 5;
/// A side that is longer keeps its operands closed.
const SIDE_LIMIT: usize = 120;
/// How many operands deep a value of the new side is looked for in the old one.
const REACH: usize = 3;
/// How many operands of one instruction are looked at.
const BREADTH: usize = 8;

/// An instruction or a plain value, with the operands that are written out in it.
pub struct Side<'a> {
    view: View<'a>,
    pub root: Id,
    /// Empty for a plain value. Otherwise the root comes first.
    opened: Vec<Id>,
}

pub struct Fold<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
}

impl<'a> Side<'a> {
    /// The instruction, with the operands that go with it.
    pub fn before(story: &Story<'a>, root: Id) -> Self {
        Side::grown(story.before, root, |id| story.is_gone(id))
    }

    /// The instruction, with the operands that come with it.
    pub fn after(story: &Story<'a>, root: Id) -> Self {
        Side::grown(story.after, root, |id| story.is_born(id))
    }

    fn grown(view: View<'a>, root: Id, opens: impl Fn(Id) -> bool) -> Self {
        let mut opened = vec![root];
        let mut next = 0;
        while let Some(&id) = opened.get(next) {
            for operand in values(view, id).take(BREADTH) {
                let is_value = view.trace.kind(operand) == Kind::Instruction
                    && !matches!(view.opcode(operand), Opcode::Alloca | Opcode::LandingPad);
                let has_room = opened.len() <= MOST_OPENED && !opened.contains(&operand);
                // A web of phis says nothing without its blocks.
                let is_web = [id, operand].iter().all(|&it| view.opcode(it) == Opcode::Phi);
                if is_value && has_room && !is_web && opens(operand) {
                    opened.push(operand);
                }
            }
            next += 1;
        }
        let mut side = Side { view, root, opened };
        while side.opened.len() > 1 && side.write(Flags::Hidden).len() > SIDE_LIMIT {
            side.opened.pop();
        }
        side
    }

    pub fn write(&self, flags: Flags) -> String {
        match self.opened.is_empty() {
            true => name(self.view, self.root),
            false => nested(self.view, self.root, &self.opened, flags),
        }
    }

    pub fn writes_out(&self, id: Id) -> bool {
        self.opened.contains(&id)
    }

    pub fn mentions(&self, id: Id) -> bool {
        self.members().any(|member| member == id)
    }

    pub fn is_tree(&self) -> bool {
        self.opened.len() > 1
    }

    /// All that it writes, by name or in full.
    fn members(&self) -> impl Iterator<Item = Id> {
        let operands = self.opened.iter().flat_map(|&id| values(self.view, id).take(BREADTH));
        operands.chain([self.root])
    }

    /// Opens more, unless the side would grow too long to read.
    fn open(&mut self, more: impl IntoIterator<Item = Id>) {
        let count = self.opened.len();
        for id in more {
            if !self.opened.contains(&id) {
                self.opened.push(id);
            }
        }
        if self.opened.len() > count && self.write(Flags::Hidden).len() > SIDE_LIMIT {
            self.opened.truncate(count);
        }
    }

    /// Such arithmetic wraps in the same way whatever its flags say.
    fn is_modular(&self) -> bool {
        use Opcode::*;
        let is_modular = |&id: &Id| matches!(self.view.opcode(id), Add | Sub | Mul | Shl);
        !self.opened.is_empty() && self.opened.iter().all(is_modular)
    }
}

impl<'a> Fold<'a> {
    /// `new` may be `old` itself, as it is after an edit.
    pub fn new(story: &Story<'a>, old: Id, new: Id) -> Self {
        let is_made =
            story.trace.kind(new) == Kind::Instruction && (new == old || story.is_born(new));
        let is_recycled = !is_made && is_recycled(story, old, new);
        let plain = || Side { view: story.after, root: new, opened: Vec::new() };
        let new = if is_made || is_recycled { Side::after(story, new) } else { plain() };
        let (view, mut old) = (story.before, Side::before(story, old));
        if is_recycled {
            old.open(path(view, old.root, new.root, REACH).into_iter().flatten().chain([new.root]));
        }
        let is_variable =
            |&id: &Id| matches!(view.trace.kind(id), Kind::Instruction | Kind::Argument);
        for source in new.members().filter(is_variable).filter(|&id| !new.writes_out(id)) {
            if !old.mentions(source) {
                old.open(path(view, old.root, source, REACH).unwrap_or_default());
            }
        }
        if view.trace.kind(new.root) == Kind::Constant {
            old.open(telling_operands(view, old.root));
        } else if new.opened.is_empty() && old.mentions(new.root) {
            let uses_it = |&id: &Id| values(view, id).any(|it| it == new.root);
            old.open(telling_operands(view, old.root).into_iter().filter(uses_it));
        }
        Fold { old, new }
    }

    pub fn sides(&self) -> [String; 2] {
        let flags = self.flags();
        [self.old.write(flags), self.new.write(flags) + &self.loaded_type().unwrap_or_default()]
    }

    /// Where a cast becomes part of a load, the load's type is all that is new.
    fn loaded_type(&self) -> Option<String> {
        let (old, new) = (&self.old, &self.new);
        let (ty, _) = new.view.template(new.root).strip_prefix("load ")?.rsplit_once(", ptr ")?;
        (old.view.opcode(old.root).is_cast() && new.writes_out(new.root))
            .then(|| format!(" as {ty}"))
    }

    /// Whether the sides differ only in what a caption leaves out, such as flags and types.
    pub fn looks_unchanged(&self) -> bool {
        self.old.write(Flags::Hidden) == self.new.write(Flags::Hidden)
    }

    fn flags(&self) -> Flags {
        let (old, new) = (&self.old, &self.new);
        let is_commuted = old.view.template(old.root) == new.view.template(new.root)
            && !old.is_tree()
            && values(old.view, old.root).take(BREADTH).all(|id| new.mentions(id));
        match old.view.opcode(old.root) {
            _ if is_commuted || old.is_modular() && new.is_modular() => Flags::Hidden,
            opcode if opcode == Opcode::ICmp || opcode.is_binary() => Flags::All,
            _ => Flags::OfArithmetic,
        }
    }
}

/// Whether an operand of `old` is edited so that it can stand for `old`.
fn is_recycled(story: &Story, old: Id, new: Id) -> bool {
    let (before, after) = (story.before, story.after);
    story.trace.kind(new) == Kind::Instruction
        && before.parent(new).and(after.parent(new)).is_some()
        && before.opcode(old) != Opcode::Phi
        && path(before, old, new, REACH).is_some()
        && expression(before, new) != expression(after, new)
}

/// Whether an instruction's value follows from its operands alone.
fn is_transparent(view: View, id: Id) -> bool {
    use Opcode::*;
    let opcode = view.opcode(id);
    opcode.is_binary()
        || opcode.is_cast()
        || matches!(opcode, ICmp | FCmp | FNeg | Select | Freeze | GetElementPtr)
        || matches!(opcode, ExtractValue | InsertValue)
        || matches!(opcode, ExtractElement | InsertElement | ShuffleVector)
        || view.callee(id).is_some_and(|callee| intrinsic(view, callee).is_some())
}

/// The fewest instructions below `from` that have to be written out to show `wanted`.
fn path(view: View, from: Id, wanted: Id, reach: usize) -> Option<Vec<Id>> {
    let operands = || values(view, from).take(BREADTH);
    if operands().any(|operand| operand == wanted) {
        return Some(Vec::new());
    }
    let paths = operands()
        .filter(|&it| reach > 0 && is_transparent(view, it))
        .filter_map(|it| Some([vec![it], path(view, it, wanted, reach - 1)?].concat()));
    paths.min_by_key(Vec::len)
}

/// The operands whose own form may be why `id` is a constant, as in `icmp sgt (add nsw %x, 1), %x`.
fn telling_operands(view: View, id: Id) -> Vec<Id> {
    let [left, right] = values(view, id).take(3).collect::<Vec<_>>()[..] else { return Vec::new() };
    let is_constant = |id| view.trace.kind(id) == Kind::Constant;
    let tells = |&(one, other): &(Id, Id)| {
        use Opcode::*;
        let is_bounded = || {
            matches!(view.opcode(one), ZExt | SExt | And | Or | Shl | LShr | URem)
                || flags_of(view, one).next().is_some()
        };
        let is_shared = |it: Id| {
            it == other
                || !is_constant(it)
                    && is_transparent(view, other)
                    && values(view, other).any(|of_other| of_other == it)
        };
        one != other
            && is_transparent(view, one)
            && if is_constant(other) { is_bounded() } else { values(view, one).any(is_shared) }
    };
    [(left, right), (right, left)].into_iter().filter(tells).map(|(one, _)| one).collect()
}
