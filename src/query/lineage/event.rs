//! One thing that happened to one value, and how to say it.

use super::Link;
use crate::query::caption::{change_caption, name, statement};
use crate::trace::{ChangeId, Id, Moment, Step, Trace, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    pub step: Step,
    pub change: ChangeId,
    pub value: Id,
    pub what: What,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum What {
    Input,
    Made,
    /// Inferred: LLVM does not say what a clone was made from.
    Cloned(Id),
    /// It was this value in another function.
    MovedIn(Id),
    /// A machine instruction or block is made for this one of the IR.
    Lowered(Id, Link),
    /// Inferred: a machine instruction takes the place of this one.
    StandsIn(Id),
    Edited,
    Moved,
    Renamed,
    Replaces(Id),
    Replaced(Id),
    Erased,
}

impl Event {
    pub fn kind(self) -> &'static str {
        match self.what {
            What::Input => "input",
            What::Made => "insert",
            What::Cloned(_) => "clone",
            What::MovedIn(_) => "transfer",
            What::Lowered(..) => "select",
            What::Edited => "modify",
            What::Moved => "move",
            What::Renamed => "rename",
            What::Replaces(_) | What::Replaced(_) | What::StandsIn(_) => "replace",
            What::Erased => "erase",
        }
    }

    /// The value that it starts from, and the one that it ends in.
    pub fn ends(self, trace: &Trace) -> (Option<String>, Option<String>) {
        let (before, after) = self.views(trace);
        let (from, to) = match self.what {
            What::Input | What::Made => (None, Some(self.value)),
            What::Cloned(old)
            | What::MovedIn(old)
            | What::Replaces(old)
            | What::StandsIn(old)
            | What::Lowered(old, _) => (Some(old), Some(self.value)),
            What::Edited | What::Moved | What::Renamed => (Some(self.value), Some(self.value)),
            What::Replaced(by) => (Some(self.value), Some(by)),
            What::Erased => (Some(self.value), None),
        };
        // A machine instruction has no name.
        let spell = |view: View, id| match trace.is_machine(id) {
            true => statement(view, id),
            false => view.reference(id),
        };
        (from.map(|id| spell(before, id)), to.map(|id| spell(after, id)))
    }

    pub fn is_inferred(self, trace: &Trace) -> bool {
        match self.what {
            What::Input => false,
            What::Cloned(_) | What::StandsIn(_) => true,
            What::Lowered(_, link) => link != Link::Selected,
            _ => !trace.changes()[self.change].observed,
        }
    }

    pub fn summary(self, trace: &Trace) -> String {
        let (before, after) = self.views(trace);
        let own = statement(after, self.value);
        let relative = |id: Id| {
            let text = if before.name(id).is_empty() { statement } else { name }(before, id);
            match trace.function_of(id).filter(|&it| Some(it) != trace.function_of(self.value)) {
                Some(function) => format!("{text} in {}", name(before, function)),
                None => text,
            }
        };
        let became = |old: Id, new: Id| {
            let (old, new) = (statement(before, old), statement(after, new));
            format!("{old} becomes {new}")
        };
        match self.what {
            What::Input => own,
            What::Made => format!("new {own}"),
            What::Cloned(original) => format!("{own} is a clone of {}", relative(original)),
            What::MovedIn(old) => format!("{own} was {}", relative(old)),
            What::Lowered(ir, link) => format!("{own} {} {}", link.phrase(), statement(before, ir)),
            What::Replaces(old) | What::StandsIn(old) => became(old, self.value),
            What::Replaced(by) => became(self.value, by),
            What::Erased => format!("erase {}", statement(before, self.value)),
            What::Edited | What::Moved | What::Renamed => change_caption(trace, self.change),
        }
    }

    fn views(self, trace: &Trace) -> (View<'_>, View<'_>) {
        let at = |moment: Moment| trace.at(moment.max(trace.section_of(self.value).start()));
        (at(self.change.before()), at(self.change.after()))
    }
}
