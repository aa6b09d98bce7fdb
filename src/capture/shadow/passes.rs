//! Decides what to compare when a pass ends: all that it may have changed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::expectations::Expectations;
use super::{Cause, Shadow};
use crate::llvm::log::BackEndUnit;
use crate::llvm::{Caller, Value, allocator, loops_at_hand, unwind};
use crate::passes::{BACK_END_FINISH, BACK_END_START, Pass, Role};
use crate::protocol::Event;
use crate::trace::{Id, Kind, Options, TextId, wire};

/// A smaller function is always compared in full.
pub const LARGE_FUNCTION: usize = 100;

#[derive(Default)]
pub struct Passes {
    /// Those that have begun and not ended.
    open: Vec<Open>,
    /// These two spare a look-up among all texts.
    names: FxHashMap<Box<str>, TextId>,
    last_unit: (Vec<u8>, TextId),
    /// Whether some pass might rename a value and do nothing else, which a glance would miss.
    may_only_rename: bool,
    /// The function that the back end last named.
    back_end_function: Option<Id>,
    pub(super) expectations: Option<Expectations>,
}

struct Open {
    pass: TextId,
    unit: TextId,
    function: Option<Id>,
    scope: Scope,
    role: Role,
}

/// What a pass may change unheard. Any function with a change is compared in full too.
enum Scope {
    Module,
    Functions(Vec<Id>),
    /// The first line of every function.
    Headers,
    /// The blocks of a loop, and those that it exits to.
    Blocks(Id, Vec<Id>),
}

impl Passes {
    pub fn new(options: &Options) -> Passes {
        Passes {
            may_only_rename: !options.plugins.is_empty()
                || options.pipeline.pass_names().any(|name| name == "normalize"),
            expectations: Expectations::new(options),
            ..Passes::default()
        }
    }
}

impl Shadow {
    pub(super) fn is_in_pass(&self, role: Role) -> bool {
        self.passes.open.last().is_some_and(|open| open.role == role)
    }

    /// Reports what LLVM did after its last pass.
    pub fn finish(&mut self) {
        self.stop_rationing_expectations();
        self.settle(Scope::Module, None);
        self.sender.borrow_mut().flush();
    }

    /// Some passes of the back end do their work before the first is logged, or after the last.
    pub fn begin_back_end(&mut self) {
        self.open(BACK_END_START, b"[module]", None, Scope::Module);
        self.begin_machine_code();
    }

    pub fn end_back_end(&mut self) {
        // The last pass only frees the machine code.
        self.end_machine_code();
        self.close();
        self.open(BACK_END_FINISH, b"[module]", None, Scope::Module);
        self.close();
        allocator::track(None);
        self.sender.borrow_mut().flush();
    }

    pub(super) fn current_function(&self) -> Option<Id> {
        self.passes.open.last()?.function
    }

    pub(super) fn begin_pass(&mut self, pass: &str, unit: &[u8], caller: Caller) {
        unwind::end_stacks_near(caller);
        self.catch_up_at(true);
        let scope = self.scope_of(pass, unit, caller);
        let function = match &scope {
            Scope::Functions(functions) if functions.len() == 1 => Some(functions[0]),
            Scope::Blocks(function, _) => Some(*function),
            _ => None,
        };
        let is_reader = Pass::named(pass).role == Role::Analysis;
        self.open(
            pass,
            unit,
            function,
            if is_reader { Scope::Functions(Vec::new()) } else { scope },
        );
    }

    pub(super) fn begin_back_end_pass(&mut self, pass: &str, unit: BackEndUnit, caller: Caller) {
        self.close();
        unwind::end_stacks_near(caller);
        let (name, function) = match unit {
            BackEndUnit::Module => (&b"[module]"[..], None),
            BackEndUnit::Function(name) => (name, self.function_named(name)),
            BackEndUnit::Part(name) => (name, self.passes.back_end_function),
        };
        self.passes.back_end_function = function;
        self.open(
            pass,
            name,
            function,
            function.map_or(Scope::Module, |function| Scope::Functions(vec![function])),
        );
        self.watch_machine_code(function);
    }

    pub(super) fn end_pass(&mut self, pass: &str, unit: &[u8], caller: Caller) {
        // What happens next is the work of the manager that ran this pass.
        unwind::end_stacks_near(caller);
        let pass = self.pass_name(pass);
        if self.passes.open.last().is_some_and(|open| open.pass == pass) {
            return self.close();
        }
        // A manager itself only deletes, which the handles report.
        self.settle(Scope::Functions(Vec::new()), None);
        let unit = self.unit_name(unit);
        self.send(Event::End { pass, unit });
    }

    fn open(&mut self, pass: &str, unit: &[u8], function: Option<Id>, scope: Scope) {
        let role = Pass::named(pass).role;
        let is_kept = function.is_none_or(|function| self.is_kept(function));
        allocator::track((is_kept && self.hooks.hears_births()).then(|| self.module.context()));
        let (pass, unit) = (self.pass_name(pass), self.unit_name(unit));
        self.passes.open.push(Open { pass, unit, function, scope, role });
        self.forget_pass();
        self.send(Event::Begin(wire::Run { pass, unit, function }));
    }

    fn close(&mut self) {
        let Some(Open { pass, unit, function, scope, .. }) = self.passes.open.pop() else { return };
        self.settle(scope, function);
        self.compare_machine_code(function);
        self.forget_pass();
        self.send(Event::End { pass, unit });
    }

    /// Nothing carries over from one pass run to the next.
    fn forget_pass(&mut self) {
        self.hooks.forget_pass();
        self.leads.clear();
        self.authors = Default::default();
    }

    fn pass_name(&mut self, pass: &str) -> TextId {
        self.passes.names.get(pass).copied().unwrap_or_else(|| {
            let id = self.intern(pass);
            self.passes.names.insert(pass.into(), id);
            id
        })
    }

    fn unit_name(&mut self, unit: &[u8]) -> TextId {
        if self.passes.last_unit.0 != unit {
            self.passes.last_unit = (unit.to_vec(), self.intern(&String::from_utf8_lossy(unit)));
        }
        self.passes.last_unit.1
    }

    fn function_named(&self, name: &[u8]) -> Option<Id> {
        self.known(self.module.function_named(name)?)
    }

    /// Names are not escaped, so whatever is in doubt stands for the whole module.
    fn scope_of(&self, pass: &str, unit: &[u8], caller: Caller) -> Scope {
        if let Some(function) = self.function_named(unit).filter(|_| unit != b"[module]") {
            return Scope::Functions(vec![function]);
        }
        let split = |at: usize| {
            Some((&unit[..at], self.function_named(unit[at..].strip_prefix(b" in function ")?)?))
        };
        if let Some((header, function)) = (0..unit.len()).find_map(split) {
            let blocks = self.loop_blocks(
                header.strip_prefix(b"loop %").unwrap_or(header),
                function,
                caller,
            );
            return blocks.map_or(Scope::Functions(vec![function]), |blocks| {
                Scope::Blocks(function, blocks)
            });
        }
        let Some(names) = unit.strip_prefix(b"(").and_then(|rest| rest.strip_suffix(b")")) else {
            return Scope::Module;
        };
        let members = names
            .split(|&byte| byte == b',')
            .map(|name| self.function_named(name.trim_ascii_start()))
            .collect();
        match members {
            Some(members) => Scope::Functions(members),
            // The log does not list a large SCC in full, so any other pass may have changed any body.
            None if Pass::named(pass).announces_edits => Scope::Headers,
            None => Scope::Module,
        }
    }

    /// Comparing a whole function after each of its loops is quadratic. Several loops may fit, when
    /// headers have no names, and then all of them count.
    fn loop_blocks(&self, header: &[u8], function: Id, caller: Caller) -> Option<Vec<Id>> {
        if self.size(function) < LARGE_FUNCTION {
            return None;
        }
        let block =
            |address: &usize| self.ids.get(address).copied().filter(|&id| self.is_in(id, function));
        let is_header = |id: Id| {
            let name = self.node(id).value.map(Value::name).unwrap_or_default();
            *name == *header || (name.is_empty() && header == b"<unnamed loop>")
        };
        let mut seen = FxHashSet::default();
        let loops = loops_at_hand(caller).filter(|blocks| {
            blocks.first().and_then(block).is_some_and(is_header) && seen.insert(blocks.as_ptr())
        });
        let mut blocks: Vec<Id> = loops
            .filter_map(|blocks| blocks.iter().map(block).collect::<Option<Vec<Id>>>())
            .flatten()
            .collect();
        let terminators = blocks.iter().filter_map(|&block| self.members(block).last());
        let targets = terminators
            .flat_map(|terminator| self.node(terminator).content.operands.iter().copied());
        let exits: Vec<Id> = targets
            .filter(|&id| self.get(id).is_some_and(|node| node.kind == Kind::Block))
            .collect();
        blocks.extend(exits);
        blocks.sort();
        blocks.dedup();
        (!blocks.is_empty()).then_some(blocks)
    }

    /// Compares all that a pass on `unit` may have changed.
    fn settle(&mut self, scope: Scope, unit: Option<Id>) {
        let mut scanned = self.compare(&scope);
        self.verify_after_pass((!matches!(scope, Scope::Module)).then_some(&scanned));
        // The check of the replay must not trust the shortcuts of the comparison.
        let own = if let Scope::Functions(own) = &scope { own.as_slice() } else { unit.as_slice() };
        let seen: FxHashSet<Id> = scanned.iter().copied().collect();
        scanned.extend(own.iter().filter(|function| !seen.contains(function)));
        self.send_expectations(matches!(scope, Scope::Module | Scope::Headers), scanned);
    }

    /// Compares `function` with no shortcut, or else the module. Returns the functions that it compared.
    pub(super) fn compare_in_full(&mut self, function: Option<Id>) -> Vec<Id> {
        let Some(function) = function else {
            self.compare(&Scope::Module);
            return self.members(Id::FUNCTIONS).collect();
        };
        self.mark_dirty(function);
        self.compare(&Scope::Functions(Vec::new()))
    }

    /// Returns the functions that were compared in full, unless the whole module was.
    fn compare(&mut self, scope: &Scope) -> Vec<Id> {
        self.catch_up_at(true);
        self.is_settled = true;
        match scope {
            Scope::Module => self.scan_module(),
            Scope::Functions(functions) => {
                functions.iter().for_each(|&function| self.glance_at(function))
            }
            Scope::Headers => {
                for function in self.members(Id::FUNCTIONS).collect::<Vec<_>>() {
                    self.look_at_global(function, Cause::Inferred);
                }
            }
            Scope::Blocks(_, blocks) if self.dirty.is_empty() && self.seem_unchanged(blocks) => {}
            Scope::Blocks(function, _) => self.mark_dirty(*function),
        }
        let (mut scanned, mut seen) = (Vec::new(), FxHashSet::default());
        while !matches!(scope, Scope::Module) && !self.dirty.is_empty() {
            for function in self.take_dirty().into_iter().filter(|&function| seen.insert(function))
            {
                self.scan_function(function);
                scanned.push(function);
            }
            self.follow_edited_block_addresses();
            self.look_at_new_globals();
            self.place_unplaced();
            self.scan_metadata(false);
        }
        self.place_unplaced();
        self.take_dirty();
        self.is_settled = false;
        scanned
    }

    fn seem_unchanged(&mut self, blocks: &[Id]) -> bool {
        self.glancing(!self.passes.may_only_rename, |shadow| {
            let is_same = |id: Id| shadow.is_as_traced(id);
            let is_whole = |&id: &Id| {
                is_same(id)
                    && shadow
                        .members(id)
                        .all(|line| shadow.node(line).kind == Kind::DebugRecord || is_same(line))
            };
            blocks.iter().all(|block| shadow.get(*block).is_some() && is_whole(block))
        })
    }

    /// Marks `function` for a full comparison, unless it is large and seems unchanged.
    fn glance_at(&mut self, function: Id) {
        let is_worth_it = self.size(function) >= LARGE_FUNCTION
            && self.body_mut(function).is_some_and(|body| !body.is_dirty);
        if !is_worth_it || self.passes.may_only_rename {
            return self.mark_dirty(function);
        }
        self.glancing(true, |shadow| shadow.scan_function(function));
        self.look_at_new_globals();
    }
}
