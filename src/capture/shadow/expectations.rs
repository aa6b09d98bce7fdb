//! Gives the replay check LLVM's own prints, which owe nothing to the shadow.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::{NIL, Shadow};
use crate::capture::hooks;
use crate::llvm::Value;
use crate::llvm::machine::MachineFunction;
use crate::protocol::Event;
use crate::trace::{Id, Options};

/// With `samples_replay`, printing may take this long, and half as long as all other work.
const FREE_PRINTING: Duration = Duration::from_secs(5);

/// A checksum of the last print of each function and of the module, and the changes before it.
type Printed = FxHashMap<Id, (u32, usize)>;

pub struct Expectations {
    printed: Printed,
    is_rationed: bool,
    started: Instant,
    spent: Duration,
}

impl Expectations {
    pub fn new(options: &Options) -> Option<Expectations> {
        options.check_replay.then(|| Expectations {
            printed: FxHashMap::default(),
            // A release without a table may show no run that was not checked.
            is_rationed: options.samples_replay && !hooks::is_calibrated(),
            started: Instant::now(),
            spent: Duration::ZERO,
        })
    }

    fn can_afford_more(&self) -> bool {
        !self.is_rationed || self.spent <= FREE_PRINTING + (self.started.elapsed() - self.spent) / 2
    }
}

impl Shadow {
    /// Gives the replay check, if there is one, LLVM's print of the input.
    pub fn expect_input(&mut self) {
        self.send_expectations(true, Vec::new());
    }

    /// The result is compared whatever that costs.
    pub(super) fn stop_rationing_expectations(&mut self) {
        self.passes.expectations.iter_mut().for_each(|it| it.is_rationed = false);
    }

    /// Sends the module or else `functions`, where a print or the trace has changed since the last.
    pub(super) fn send_expectations(&mut self, is_whole: bool, functions: Vec<Id>) {
        self.expect(|shadow, printed| shadow.send_prints(is_whole, functions, printed));
    }

    pub(super) fn expect_machine_code(&mut self, id: Id, function: MachineFunction) {
        self.expect(|shadow, printed| shadow.send_print(id, function.print(), printed));
    }

    fn expect(&mut self, send: impl FnOnce(&Shadow, &mut Printed)) {
        let Some(mut expectations) = self.passes.expectations.take() else { return };
        if expectations.can_afford_more() {
            let start = Instant::now();
            send(self, &mut expectations.printed);
            expectations.spent += start.elapsed();
        } else {
            self.send(Event::Unchecked);
        }
        self.passes.expectations = Some(expectations);
    }

    fn send_prints(&self, is_whole: bool, functions: Vec<Id>, printed: &mut Printed) {
        let subjects = match is_whole {
            true if self.wanted.is_empty() => vec![NIL],
            true => self.members(Id::FUNCTIONS).collect(),
            false => functions,
        };
        // The IR of a function that has been selected is compared again with the whole module.
        let is_shown = |&id: &Id| {
            id == NIL
                || self.is_placed(id) && self.is_kept(id) && (is_whole || !self.machines.has(id))
        };
        for id in subjects.into_iter().filter(is_shown) {
            let text =
                self.node(id).value.map_or_else(|| self.module.print(), Value::print_function);
            self.send_print(id, text, printed);
        }
    }

    fn send_print(&self, id: Id, text: String, printed: &mut Printed) {
        let state = (crc32fast::hash(text.as_bytes()), self.change_count);
        if printed.insert(id, state) != Some(state) {
            self.send(Event::Expect(Some(id).filter(|&id| id != NIL), text));
        }
    }
}
