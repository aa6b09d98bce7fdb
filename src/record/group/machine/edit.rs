//! One change to machine code, with the line before and after it.

use smallvec::SmallVec;

use crate::ir::machine::{Line, frame_of, is_virtual};
use crate::record::group::noise::Noise;
use crate::trace::wire;
use crate::trace::{Id, Kind, View};

/// A line in which more registers than this are renamed changes all at once, since a text for each
/// would be quadratic.
const MOST_SUBJECTS: usize = 8;

pub struct Edit<'a> {
    pub change: &'a wire::Change,
    pub kind: Kind,
    /// The block or function that it leaves or stays in, and the one that it enters.
    pub from: Option<Id>,
    pub to: Option<Id>,
    /// Of an instruction that is erased or modified, and of one that is inserted or modified.
    pub old: Option<Line<'a>>,
    pub new: Option<Line<'a>>,
    /// The blocks that it names before and after.
    pub targets: [SmallVec<[Id; 2]>; 2],
    /// Each as the operand's index, the old register and the new.
    pub renamings: SmallVec<[(usize, &'a str, &'a str); 4]>,
    pub noise: Option<Noise>,
    texts: [&'a str; 2],
}

impl<'a> Edit<'a> {
    pub fn new(view: View<'a>, change: &'a wire::Change) -> Edit<'a> {
        let (trace, id) = (view.trace, change.entity);
        let (kind, content) = (trace.kind(id), view.content(id));
        let now = Some((trace.text(content.template), content.operands));
        let (old, new, to) = match &change.edit {
            wire::Edit::Insert(slot) => (None, now, Some(trace.slot(*slot).parent)),
            wire::Edit::Move(slot) => (None, None, Some(trace.slot(*slot).parent)),
            wire::Edit::Erase => (now, None, None),
            wire::Edit::Modify(text, operands) => {
                (now, Some((trace.text(*text), &operands[..])), None)
            }
            _ => (None, None, None),
        };
        let is_block = |id: &Id| trace.is_machine_block(*id);
        let sides = [old, new];
        let targets =
            sides.map(|it| it.iter().flat_map(|it| it.1).copied().filter(is_block).collect());
        let texts = sides.map(|it| it.map_or("", |(text, _)| text));
        let is_plain = old.zip(new).is_some_and(|(old, new)| old.1 == new.1);
        let [old, new] =
            sides.map(|it| Some(Line::parse(it.filter(|_| kind == Kind::Instruction)?.0)));
        let (from, renamings) = (view.parent(id), SmallVec::new());
        let mut edit =
            Edit { change, kind, from, to, old, new, targets, renamings, noise: None, texts };
        edit.noise = edit.kind_of_noise();
        if let Some((old, new)) = edit.old.as_ref().zip(edit.new.as_ref()).filter(|_| is_plain) {
            edit.renamings = old.renamings(new);
        }
        edit
    }

    fn kind_of_noise(&self) -> Option<Noise> {
        let keeps_targets = self.targets[0] == self.targets[1];
        match (self.kind, &self.change.edit) {
            (Kind::DebugRecord, _) => Some(Noise::DebugRecords),
            (_, wire::Edit::Rename(_)) => Some(Noise::BlockNumbers),
            (Kind::Function, wire::Edit::Modify(..)) => {
                frame_of(self.texts[0]).eq(frame_of(self.texts[1])).then_some(Noise::Properties)
            }
            (Kind::Block, wire::Edit::Modify(..)) => {
                let [mut old, mut new] = self.targets.clone();
                old.sort();
                new.sort();
                (old == new).then_some(Noise::BlockDetails)
            }
            _ => {
                let (old, new) = self.old.as_ref().zip(self.new.as_ref())?;
                (keeps_targets && old.does_the_same_as(new)).then_some(Noise::RegisterFlags)
            }
        }
    }

    pub fn is_insertion(&self) -> bool {
        matches!(self.change.edit, wire::Edit::Insert(_))
    }

    pub fn is_erasure(&self) -> bool {
        self.change.edit == wire::Edit::Erase
    }

    pub fn is_move(&self) -> bool {
        matches!(self.change.edit, wire::Edit::Move(_))
    }

    pub fn is_new_block(&self) -> bool {
        self.kind == Kind::Block && self.is_insertion()
    }

    /// The registers that its renamings are about, each once. None if there are too many.
    pub fn subjects(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut all: SmallVec<[&str; 4]> = SmallVec::new();
        for subject in self.renamings.iter().map(|&(_, old, new)| subject(old, new)) {
            if all.len() <= MOST_SUBJECTS && !all.contains(&subject) {
                all.push(subject);
            }
        }
        (all.len() <= MOST_SUBJECTS).then_some(all).into_iter().flatten()
    }

    /// The old text, with the new operands for `subjects`.
    pub fn partly_renamed(&self, subjects: &[&str]) -> String {
        let (Some(old), Some(new)) = (&self.old, &self.new) else {
            return self.texts[0].to_owned();
        };
        let (mut text, mut copied) = (String::with_capacity(self.texts[1].len()), 0);
        for &(index, ..) in
            self.renamings.iter().filter(|it| subjects.contains(&subject(it.1, it.2)))
        {
            let (gone, come) = (&old.operands[index].span, &new.operands[index].span);
            text.extend([&self.texts[0][copied..gone.start], &self.texts[1][come.clone()]]);
            copied = gone.end;
        }
        text + &self.texts[0][copied..]
    }
}

/// A renaming is about the virtual register that takes over, or else about the one that is assigned.
pub fn subject<'a>(old: &'a str, new: &'a str) -> &'a str {
    if is_virtual(new) { new } else { old }
}
