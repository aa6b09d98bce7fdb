//! What a pass run may know and change beyond one function, so that a made-up input is fair to it.

use rustc_hash::FxHashSet;

use crate::ir::name::unquote;
use crate::ir::{Function, Instruction, Value, ValueKind};
use crate::passes::{Pass, Role};
use crate::trace::{ChangeKind, Kind, Run, Stage, Trace};

/// Parts of the names of passes whose job is to change what a program does.
const INSTRUMENTING: [&str; 22] = [
    "Sanitizer",
    "Instrument",
    "InstrProf",
    "Profil",
    "PGO",
    "BoundsChecking",
    "KCFI",
    "CFGuard",
    "AllocToken",
    "Coro",
    "BPF",
    "ObjC",
    "OpenMP",
    "Statepoint",
    "Safepoint",
    "Reflect",
    "ForceFunctionAttrs",
    "LowerInvoke",
    "LowerAllowCheck",
    "StackProtect",
    "SafeStack",
    "Extract",
];

pub struct Liberty {
    /// Why it need not keep the meaning of the code at all.
    pub exemption: Option<&'static str>,
    /// It may use what the bodies of callees say.
    pub sees_callees: bool,
    /// It may fit a local function to the calls that it has.
    pub sees_callers: bool,
    /// The callees of the calls that it removed, and the functions that it changed.
    pub involved: FxHashSet<String>,
    /// The global variables that it made, changed or removed.
    variables: FxHashSet<String>,
}

impl Liberty {
    pub fn of(trace: &Trace, run: &Run) -> Liberty {
        let (pass, before) = (trace.text(run.pass), trace.at(run.before));
        let sees_callees = run.function.is_none() || trace.text(run.unit).starts_with('(');
        let keeps_functions_whole =
            Pass::named(pass).role == Role::Inliner || pass == "PostOrderFunctionAttrsPass";
        let exemption = if INSTRUMENTING.iter().any(|part| pass.contains(part))
            || run.stage == Stage::BackEnd && pass.to_lowercase().contains("stack")
        {
            Some("this pass is meant to change what the code does")
        } else if sees_callees && !before.section().header().functions.is_empty() {
            Some("this pass reads other functions, which the trace leaves out")
        } else {
            None
        };
        let (mut involved, mut variables) = (FxHashSet::default(), FxHashSet::default());
        let changes = &trace.changes()[run.before.changes_until(run.after)];
        for change in changes.iter().filter(|change| sees_callees && !change.noise) {
            let name = |id| unquote(before.name(id)).into_owned();
            match trace.kind(change.entity) {
                Kind::Global => _ = variables.insert(name(change.entity)),
                Kind::Function => _ = involved.insert(name(change.entity)),
                Kind::Instruction if change.kind == ChangeKind::Erase => {
                    let operands = before.content(change.entity).operands.iter().copied();
                    involved
                        .extend(operands.filter(|&id| trace.kind(id) == Kind::Function).map(name));
                }
                _ => {}
            }
        }
        let sees_callers = sees_callees && !keeps_functions_whole;
        Liberty { exemption, sees_callees, sees_callers, involved, variables }
    }

    /// A variable of `function`'s that the pass run changed, so that its versions cannot share a memory.
    pub fn changed_variable<'f>(&self, function: &'f Function) -> Option<&'f str> {
        let mut lines = function.instructions().filter(|_| !self.variables.is_empty());
        lines.find_map(|(_, line)| self.in_line(line))
    }

    fn in_line<'f>(&self, line: &'f Instruction) -> Option<&'f str> {
        line.operands.iter().find_map(|value| self.in_value(value))
    }

    fn in_value<'f>(&self, value: &'f Value) -> Option<&'f str> {
        match &value.kind {
            ValueKind::Global(name) => self.variables.contains(name.as_str()).then_some(name),
            ValueKind::Expression(expression) => self.in_line(expression),
            ValueKind::Aggregate(parts) => parts.iter().find_map(|part| self.in_value(part)),
            ValueKind::Splat(lane) => self.in_value(lane),
            _ => None,
        }
    }
}

/// Whether nothing outside the module can call it.
pub fn is_local(function: &Function) -> bool {
    matches!(function.header.linkage.as_deref(), Some("internal" | "private"))
}

pub fn may_be_dropped(function: &Function) -> bool {
    let linkage = function.header.linkage.as_deref();
    is_local(function)
        || matches!(linkage, Some("linkonce" | "linkonce_odr" | "available_externally"))
}

pub fn calls_itself(function: &Function) -> bool {
    function.instructions().any(|(_, line)| line.callee_name() == Some(function.name()))
}
