//! Looks at function headers, variables, aliases, and the module as a whole.

use super::fingerprint::{self, STALE};
use super::{Cause, NIL, Operands, Shadow};
use crate::ir::name::{matches_function, quote, string_literal};
use crate::llvm::{Class, GlobalList, Value};
use crate::trace::wire::Content;
use crate::trace::{Id, Kind};

fn list_id(list: GlobalList) -> Id {
    match list {
        GlobalList::Variables => Id::VARIABLES,
        GlobalList::Aliases => Id::ALIASES,
        GlobalList::IFuncs => Id::IFUNCS,
        GlobalList::Functions => Id::FUNCTIONS,
    }
}

impl Shadow {
    pub(super) fn global_id(&mut self, global: Value) -> Id {
        self.known(global).unwrap_or_else(|| {
            let is_function = global.class() == Class::Global(GlobalList::Functions);
            let id = self.adopt(
                global,
                if is_function { Kind::Function } else { Kind::Global },
                NIL,
                None,
            );
            self.unplaced.push(id);
            id
        })
    }

    /// Reports what has changed in a global's own line, and puts it in its list if it is new.
    pub(super) fn look_at_global(&mut self, id: Id, cause: Cause) {
        let Some(global) = self.get(id).and_then(|node| node.value) else { return };
        let Class::Global(list) = global.class() else { return };
        if self.module.holds(global) && self.read_global(id, cause) && !self.is_placed(id) {
            let previous = self.known_before(global, |earlier| self.is_placed(earlier));
            self.place(id, list_id(list), previous.unwrap_or(NIL));
        }
    }

    /// Passes add their globals at the end, so these are found even if nothing uses them yet.
    pub(super) fn look_at_new_globals(&mut self) {
        for list in GlobalList::ALL {
            let is_new = |global: &Value| self.known(*global).is_none_or(|id| !self.is_placed(id));
            let new: Vec<Value> = self.module.globals_from_end(list).take_while(is_new).collect();
            for &global in new.iter().rev() {
                let id = self.global_id(global);
                self.look_at_global(id, Cause::Inferred);
            }
        }
    }

    /// Reports every difference in a function, and in the lines of the globals that it uses.
    pub(super) fn scan_function(&mut self, function: Id) {
        self.look_at_global(function, Cause::Inferred);
        self.scan_body(function);
        let Some(used) = self.body_mut(function).map(|body| std::mem::take(&mut body.globals))
        else {
            return;
        };
        for &global in &used {
            self.look_at_global(global, Cause::Inferred);
        }
        if let Some(body) = self.body_mut(function) {
            let added = std::mem::replace(&mut body.globals, used);
            body.globals.extend(added);
        }
    }

    /// Reports every difference.
    pub(super) fn scan_module(&mut self) {
        self.read_module_lines();
        self.follow_renamed_types();
        self.follow_edited_constants();
        let lists = GlobalList::ALL.map(|list| {
            let globals = self.module.globals(list);
            let ids: Vec<Id> = globals.iter().map(|&global| self.global_id(global)).collect();
            // Numbers go by position, not by first use.
            for (&id, global) in ids.iter().zip(globals) {
                if !self.node(id).is_defined && global.name().is_empty() {
                    self.name_of(id, global);
                }
            }
            (list_id(list), ids)
        });
        for (list, ids) in &lists {
            if *list == Id::FUNCTIONS {
                self.scan_named_metadata();
            }
            if self.members(*list).eq(ids.iter().copied()) {
                ids.iter().for_each(|&id| _ = self.read_global(id, Cause::Inferred));
                continue;
            }
            for id in self.arrange(*list, ids, |shadow, id| shadow.read_global(id, Cause::Inferred))
            {
                self.erase(id, Cause::Inferred);
            }
        }
        for function in self.members(Id::FUNCTIONS).collect::<Vec<_>>() {
            self.scan_body(function);
        }
        self.scan_metadata(true);
    }

    /// Returns whether the trace now has the line as it is.
    fn read_global(&mut self, id: Id, cause: Cause) -> bool {
        let Some((global, Class::Global(list))) =
            self.node(id).value.map(|global| (global, global.class()))
        else {
            return false;
        };
        let now = fingerprint::of_global(global, list, self.tables);
        if self.is_current(id, global, now) {
            return true;
        }
        self.node_mut(id).fingerprint = STALE;
        let mut arguments = Operands::new();
        if list == GlobalList::Functions {
            let is_wanted = self.is_wanted(id, global);
            self.body_mut(id).into_iter().for_each(|body| body.is_kept |= is_wanted);
            arguments = self.read_arguments(id, global);
        }
        let Some((template, operands)) = self.global_text(id, global, list, &arguments) else {
            return false;
        };
        let (name, is_final) = self.current_name(id, global);
        self.update(id, Content { name, template, operands }, cause);
        self.node_mut(id).fingerprint = if is_final { now } else { STALE };
        true
    }

    /// Whether `--function` names it, or else gives its number.
    fn is_wanted(&self, id: Id, function: Value) -> bool {
        let label = Some(self.node(id)).filter(|node| node.has_label).map(|node| node.content.name);
        self.wanted.iter().any(|wanted| match &label {
            Some(label) => self.texts.get(wanted.trim_start_matches('@')) == Some(label),
            None => matches_function(wanted, &quote(&function.name())),
        })
    }

    fn read_module_lines(&mut self) {
        let module = self.module;
        let facts = [
            ("source_filename =", module.source_file_name()),
            ("target datalayout =", module.data_layout().into_bytes()),
            ("target triple =", module.triple().into_bytes()),
        ];
        let facts = facts.into_iter().filter(|(_, fact)| !fact.is_empty());
        let mut lines: Vec<String> =
            facts.map(|(start, text)| format!("{start} {}", string_literal(&text))).collect();
        lines.extend(Some(self.spelling.printer.assembly(module)).filter(|text| !text.is_empty()));
        let template = self.intern(&lines.join("\n"));
        self.update(Id::MODULE, Content { template, ..Content::default() }, Cause::Inferred);
        self.node_mut(Id::MODULE).has_history = true;
    }
}
