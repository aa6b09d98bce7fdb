//! How many instructions there are after each rewrite. IR and machine code are counted apart.

use rustc_hash::FxHashMap;

use crate::trace::{ChangeKind, Id, Kind, Moment, RewriteId, Section, Table, Trace};

#[derive(Default)]
pub struct Sizes {
    input: Option<Census>,
    /// Of a joined trace, where `now` holds only the last module.
    result: Option<Census>,
    now: Census,
    machine: Census,
    counted: Moment,
    steps: Table<RewriteId, Size>,
}

/// The counts after one rewrite, of the kind of code that it changes.
#[derive(Clone, Copy)]
pub struct Size {
    pub module: u32,
    /// In the rewrite's own function.
    pub function: u32,
    /// What the rewrite added to the module; negative if it removed more.
    pub growth: i32,
}

#[derive(Clone, Default)]
struct Census {
    module: u32,
    functions: FxHashMap<Id, u32>,
}

impl Census {
    /// Counts each function at one `edge` of its section, unless another stage lies `beyond` that.
    fn across<'a>(
        trace: &'a Trace,
        edge: fn(Section<'a>) -> Moment,
        beyond: fn(&Trace, Id) -> Option<Id>,
    ) -> Census {
        let mut census = Census::default();
        for view in trace.sections().map(|section| trace.at(edge(section))) {
            let counts = |&id: &Id| beyond(trace, id).is_none() && view.has_own_body(id);
            for function in view.children(Id::FUNCTIONS).filter(counts) {
                let size =
                    view.lines(function).filter(|&id| trace.kind(id) == Kind::Instruction).count()
                        as u32;
                census.functions.insert(function, size);
                census.module += size;
            }
        }
        census
    }

    fn of(&self, functions: &[Id]) -> u32 {
        if functions.is_empty() {
            return self.module;
        }
        functions.iter().filter_map(|function| self.functions.get(function)).sum()
    }
}

impl Sizes {
    pub fn catch_up(&mut self, trace: &Trace) {
        if !trace.has_started() {
            return;
        }
        if self.input.is_none() && trace.is_joined() {
            self.input = Some(Census::across(trace, Section::start, Trace::earlier_self));
            self.result = Some(Census::across(trace, Section::end, Trace::later_self));
        }
        if self.input.is_none() {
            self.count_until(trace, trace.start());
            self.input = Some(self.now.clone());
        }
        for rewrite in &trace.rewrites()[trace.rewrites().ids_from(self.steps.end())] {
            self.count_until(trace, rewrite.before);
            let is_machine = trace.is_machine_step(rewrite);
            let before = self.census(is_machine).module;
            self.count_until(trace, rewrite.after);
            let now = self.census(is_machine);
            let size = Size {
                module: now.module,
                function: now.of(rewrite.function.as_slice()),
                growth: now.module.wrapping_sub(before).cast_signed(),
            };
            self.steps.push(size);
        }
        self.count_until(trace, trace.end());
    }

    pub fn after(&self, rewrite: RewriteId) -> Option<Size> {
        self.steps.get(rewrite).copied()
    }

    /// In the input's `functions`; in its whole module if none is given.
    pub fn at_start(&self, functions: &[Id]) -> u32 {
        self.input.as_ref().map_or(0, |input| input.of(functions))
    }

    pub fn at_end(&self, functions: &[Id]) -> u32 {
        self.result.as_ref().unwrap_or(&self.now).of(functions)
    }

    fn census(&mut self, is_machine: bool) -> &mut Census {
        if is_machine { &mut self.machine } else { &mut self.now }
    }

    fn count_until(&mut self, trace: &Trace, moment: Moment) {
        for change in &trace.changes()[self.counted.min(moment).changes_until(moment)] {
            let growth = match change.kind {
                ChangeKind::Insert => 1,
                ChangeKind::Erase => -1,
                _ => continue,
            };
            if trace.kind(change.entity) == Kind::Instruction
                && let Some(function) = trace.function_of(change.entity)
            {
                let now = self.census(trace.is_machine(function));
                for count in [now.functions.entry(function).or_default(), &mut now.module] {
                    *count = count.saturating_add_signed(growth);
                }
            }
        }
        self.counted = self.counted.max(moment);
    }
}
