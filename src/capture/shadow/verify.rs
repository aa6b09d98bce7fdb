//! Asks LLVM's verifier, and passes on its complaints in a form that can be located.

use super::Shadow;
use crate::llvm::{GlobalList, required_signature, verifier};
use crate::protocol::Event;
use crate::sys::exit_now;
use crate::trace::{Id, Status, VerifierLog};

/// Each function that is verified alone costs a walk over the module.
const MOST_SINGLE_FUNCTIONS: usize = 500;

impl Shadow {
    /// `functions` are all that the pass changed, if it was no module pass.
    pub(super) fn verify_after_pass(&mut self, functions: Option<&[Id]>) {
        if self
            .verified_at
            .as_mut()
            .is_none_or(|last| std::mem::replace(last, self.change_count) == self.change_count)
        {
            return;
        }
        let is_valid = match functions {
            Some(functions) => (functions.iter().filter_map(|&id| self.get(id)?.value))
                .all(|function| !function.has_body() || verifier::accepts_function(function)),
            None => verifier::accepts(self.module),
        };
        if !is_valid {
            self.report_invalid(Status::InvalidOutput, None);
        }
    }

    /// Ends the worker, since it edits the module to tag each instruction.
    pub fn report_invalid(&self, status: Status, unknown_debug_version: Option<u32>) -> ! {
        let send = |event| self.sender.borrow_mut().send(&event);
        let functions = self.module.globals(GlobalList::Functions);
        verifier::tag_instructions(self.module, VerifierLog::TAG);
        let printed_number = verifier::numbering(self.module);
        let numbers = self
            .metadata
            .numbers
            .iter()
            .filter_map(|(&node, &own)| Some((printed_number(node)?, own)));
        send(Event::Invalid(status, numbers.collect()));
        let complain = |index: Option<usize>| {
            let sender = self.sender.clone();
            let hear = move |words: &[u8]| {
                sender.borrow_mut().send(&Event::Complaint(index, words.to_vec()))
            };
            verifier::complain(self.module, index.map(|index| functions[index]), Box::new(hear));
        };
        if let Some(version) = unknown_debug_version {
            // LLVM says this while loading, where irstep has told it not to look.
            send(Event::Complaint(
                None,
                format!("ignoring debug info with an invalid version ({version})\n").into(),
            ));
        }
        complain(None);
        let is_broken = |&index: &usize| {
            functions[index].has_body() && !verifier::accepts_function(functions[index])
        };
        (0..functions.len())
            .filter(is_broken)
            .take(MOST_SINGLE_FUNCTIONS)
            .for_each(|index| complain(Some(index)));
        for &function in &functions {
            if let Some(types) = required_signature(function) {
                send(Event::Signature(String::from_utf8_lossy(&function.name()).into(), types));
            }
        }
        send(Event::Done(status, String::new()));
        exit_now(0)
    }
}
