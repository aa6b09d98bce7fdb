//! Tells a trace's functions apart by name.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{ChangeId, Id, Kind, Trace};
use crate::ir::name::Labels;

/// Holds every name that a function had before change `next`.
#[derive(Default)]
pub(super) struct LabelCache(Mutex<Cached>);

#[derive(Default)]
struct Cached {
    labels: Labels,
    next: ChangeId,
}

impl Trace {
    /// The shortest name that means this function alone. Escape it before showing it.
    pub fn label(&self, function: Id) -> String {
        self.label_of_symbol(self.lasting_name(function))
    }

    pub fn label_of_symbol(&self, llvm_spelling: &str) -> String {
        self.current_labels().labels.label(llvm_spelling)
    }

    /// For a line of IR: `None` unless it is a function that its short name does not tell apart.
    pub fn label_in_code(&self, llvm_spelling: &str) -> Option<String> {
        self.current_labels().labels.in_code(llvm_spelling)
    }

    fn current_labels(&self) -> MutexGuard<'_, Cached> {
        let mut cached = self.labels.0.lock().unwrap_or_else(PoisonError::into_inner);
        let unseen = self.changes.ids_from(cached.next);
        cached.next = unseen.end;
        for change in
            self.changes[unseen].iter().filter(|it| self.kind(it.entity) == Kind::Function)
        {
            cached.labels.add(self.text(self.contents[change.content as usize].name));
        }
        cached
    }
}
