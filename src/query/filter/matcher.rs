//! Tries a filter on steps. What depends on one interned thing alone is decided once.
//!
//! A step matches if one of its changes meets the whole filter, so `op:mul kind:erase` means an
//! erased `mul`. `not` looks at the whole step: `not op:mul` means that no change is to a `mul`.

use std::cell::OnceCell;

use super::needle::grown;
use super::{Condition, Filter, Needle, VERDICTS, kind_name, names};
use crate::ir::machine::Line;
use crate::ir::name::{matches_function, select_functions};
use crate::query::folds::folds;
use crate::query::location;
use crate::trace::{ChangeId, ChangeKind, Id, Kind, Step, Trace, View, is_number};

/// Serves one trace, which may grow meanwhile.
pub struct Matcher {
    node: Node,
    /// The last verdict that was reached for a step as a whole.
    decided: Option<(Step, Option<bool>)>,
}

enum Node {
    All(Vec<Matcher>),
    Any(Vec<Matcher>),
    Not(Box<Matcher>),
    Holds(Box<Probe>),
}

struct Probe {
    condition: Condition,
    /// By text, stack or entity, as the condition needs.
    verdicts: Vec<Option<bool>>,
    needle: Needle,
    /// For `fn:`, a symbol that the name fits best.
    best_fit: OnceCell<Option<String>>,
    /// For `verdict:`, the one that the step is taken to have.
    assumed: &'static str,
}

impl Matcher {
    pub fn new(filter: &Filter) -> Matcher {
        let node = match filter {
            Filter::All(parts) => Node::All(parts.iter().map(Matcher::new).collect()),
            Filter::Any(parts) => Node::Any(parts.iter().map(Matcher::new).collect()),
            Filter::Not(inner) => Node::Not(Box::new(Matcher::new(inner))),
            Filter::Holds(condition, _) => {
                let needle = Needle::new(match condition {
                    Condition::Text(text)
                    | Condition::Adds(text)
                    | Condition::Removes(text)
                    | Condition::AddsOrRemoves(text) => text,
                    _ => "",
                });
                let condition = condition.clone();
                let (verdicts, best_fit, assumed) = Default::default();
                Node::Holds(Box::new(Probe { condition, verdicts, needle, best_fit, assumed }))
            }
        };
        Matcher { node, decided: None }
    }

    pub fn matches(&mut self, trace: &Trace, step: Step) -> bool {
        self.of_step(trace, step).unwrap_or_else(|| self.witness(trace, step).is_some())
    }

    /// For a filter with `verdict:`. Judging is slow, so `judge` is called only if it decides the match.
    pub fn matches_judged(
        &mut self,
        trace: &Trace,
        step: Step,
        judge: impl FnOnce() -> &'static str,
    ) -> bool {
        let mut matches_if = |verdict| {
            self.assume(verdict);
            self.matches(trace, step)
        };
        match VERDICTS.iter().filter(|verdict| matches_if(verdict)).count() {
            0 => false,
            count => count == VERDICTS.len() || matches_if(judge()),
        }
    }

    /// Takes every step to have `verdict`.
    pub fn assume(&mut self, verdict: &'static str) {
        self.decided = None;
        match &mut self.node {
            Node::All(parts) | Node::Any(parts) => {
                parts.iter_mut().for_each(|part| part.assume(verdict));
            }
            Node::Not(inner) => inner.assume(verdict),
            Node::Holds(probe) => probe.assumed = verdict,
        }
    }

    /// A change of `step` that meets the filter: the one that the step is about, if that does.
    pub fn witness(&mut self, trace: &Trace, step: Step) -> Option<ChangeId> {
        let rewrite = &trace.rewrites()[step];
        let others = rewrite.changes().filter(|&i| i != rewrite.lead);
        [rewrite.lead].into_iter().chain(others).find(|&index| self.of_change(trace, step, index))
    }

    /// `None` if it depends on the change.
    fn of_step(&mut self, trace: &Trace, step: Step) -> Option<bool> {
        if let Some((_, verdict)) = self.decided.filter(|&(last, _)| last == step) {
            return verdict;
        }
        let settled_by = |parts: &mut [Matcher], decisive: bool| {
            let mut verdict = Some(!decisive);
            for part in parts {
                match part.of_step(trace, step) {
                    Some(holds) if holds == decisive => return Some(decisive),
                    Some(_) => {}
                    None => verdict = None,
                }
            }
            verdict
        };
        let verdict = match &mut self.node {
            Node::All(parts) => settled_by(parts, false),
            Node::Any(parts) => settled_by(parts, true),
            Node::Not(inner) => Some(!inner.matches(trace, step)),
            Node::Holds(probe) => probe.of_step(trace, step),
        };
        self.decided = Some((step, verdict));
        verdict
    }

    fn of_change(&mut self, trace: &Trace, step: Step, index: ChangeId) -> bool {
        self.of_step(trace, step).unwrap_or_else(|| match &mut self.node {
            Node::All(parts) => parts.iter_mut().all(|part| part.of_change(trace, step, index)),
            Node::Any(parts) => parts.iter_mut().any(|part| part.of_change(trace, step, index)),
            Node::Not(inner) => !inner.matches(trace, step),
            Node::Holds(probe) => probe.of_change(trace, index),
        })
    }
}

impl Probe {
    fn of_step(&mut self, trace: &Trace, step: Step) -> Option<bool> {
        let rewrite = &trace.rewrites()[step];
        Some(match &self.condition {
            Condition::Pass(wanted) => {
                let pass = trace.runs()[rewrite.run].pass;
                once(&mut self.verdicts, pass.index(), || names::is_pass(wanted, trace.text(pass)))
            }
            Condition::Function(wanted) => rewrite.function.is_some_and(|function| {
                let verdict = grown(&mut self.verdicts, function.index());
                verdict.unwrap_or_else(|| {
                    let best = || self.best_fit.get_or_init(|| best_fit(trace, wanted)).as_deref();
                    let holds = is_function_beside(trace, wanted, function, best);
                    // One without a name may be about to take another's.
                    *verdict = Some(holds).filter(|_| !is_number(trace.lasting_name(function)));
                    holds
                })
            }),
            Condition::Step(steps) => steps.contains(&step.0),
            Condition::Noise => rewrite.noise.is_some(),
            Condition::Machine => trace.is_machine_step(rewrite),
            Condition::Inferred => trace.is_inferred(rewrite),
            Condition::Decided => !folds(trace, rewrite).is_empty(),
            Condition::Verdict(wanted) => self.assumed == *wanted,
            Condition::Adds(_) => self.needle.gain(trace, rewrite) > 0,
            Condition::Removes(_) => self.needle.gain(trace, rewrite) < 0,
            Condition::AddsOrRemoves(_) => self.needle.gain(trace, rewrite) != 0,
            _ => return None,
        })
    }

    fn of_change(&mut self, trace: &Trace, index: ChangeId) -> bool {
        let change = &trace.changes()[index];
        let (id, verdicts) = (change.entity, &mut self.verdicts);
        let both = [index.before(), index.after()].map(|moment| trace.at(moment));
        let is_edit = matches!(change.kind, ChangeKind::Modify | ChangeKind::Rename);
        let mut views = both.into_iter().take(1 + usize::from(is_edit));
        let is_instruction = || trace.kind(id) == Kind::Instruction;
        let is_machine_line = || is_instruction() && trace.is_machine(id);
        match &self.condition {
            Condition::Kind(kind) => kind_name(change.kind) == *kind,
            Condition::Text(_) => {
                self.needle.may_ever_be_in(trace, id)
                    && views.any(|view| self.needle.is_in(view, id))
            }
            Condition::Opcode(opcode) => {
                let has_it = |view: View| {
                    once(verdicts, view.content(id).template.index(), || view.opcode(id) == *opcode)
                };
                is_instruction() && !trace.is_machine(id) && views.any(has_it)
            }
            Condition::MachineOpcode(wanted) => {
                let fits = |line: Line| names::fits(wanted, line.opcode);
                is_machine_line() && views.any(|view| once_for_line(verdicts, view, id, fits))
            }
            Condition::Value(wanted) if is_machine_line() => {
                let names_it =
                    |line: Line| line.operands.iter().any(|it| names::is_operand(wanted, it));
                let [was, is] = both.map(|view| once_for_line(verdicts, view, id, names_it));
                let writes_it = |view: View| {
                    view.machine_line(id)
                        .operands
                        .iter()
                        .any(|it| it.is_def && names::is_operand(wanted, it))
                };
                // An edit to another operand of a line that reads it is no change to it.
                was != is || is && (!is_edit || views.any(writes_it))
            }
            Condition::Author(wanted) => change.stack().is_some_and(|stack| {
                once(verdicts, stack.index(), || {
                    let author = trace.stack_author(stack);
                    author.is_some_and(|it| it.to_lowercase().contains(&wanted.to_lowercase()))
                })
            }),
            Condition::Value(wanted) => {
                let mut is_named = |view: View, id: Id| {
                    let name = view.content(id).name;
                    takes_sigil(trace.kind(id), wanted)
                        && once(verdicts, name.index(), || {
                            names::is_symbol(wanted, trace.text(name))
                        })
                };
                views.any(|view| is_named(view, id))
                    || matches!(change.kind, ChangeKind::Replace(by) if is_named(both[1], by))
            }
            Condition::Line(file, lines) => {
                let is_there = |view: View| {
                    let own = location::attached(view, id).map(|own| (view, own));
                    own.into_iter().chain(location::last_known(view, id)).any(|(view, at)| {
                        once(verdicts, at.index(), || {
                            location::is_on(view, at, file.as_deref(), lines)
                        })
                    })
                };
                is_instruction() && views.any(is_there)
            }
            _ => false,
        }
    }
}

pub fn is_function(trace: &Trace, wanted: &str, function: Id) -> bool {
    is_function_beside(trace, wanted, function, || None)
}

/// As for `--function`, the end of a path does not count where `rival` fits better.
fn is_function_beside<'a>(
    trace: &Trace,
    wanted: &str,
    function: Id,
    rival: impl Fn() -> Option<&'a str>,
) -> bool {
    let input = trace.at(trace.section_of(function).start());
    let (last, first) = (trace.lasting_name(function), input.name(function));
    let is_best = |name| {
        let both = [(true, name)].into_iter().chain(rival().map(|rival| (false, rival)));
        select_functions(wanted, both).contains(&true)
    };
    let is_named =
        |name| names::is_symbol(wanted, name) || matches_function(wanted, name) && is_best(name);
    is_named(last) || first != last && is_named(first)
}

fn best_fit(trace: &Trace, wanted: &str) -> Option<String> {
    let defined =
        trace.slots(Id::FUNCTIONS).filter(|slot| trace.slots(slot.entity).next().is_some());
    let names = defined.map(|slot| trace.lasting_name(slot.entity));
    select_functions(wanted, names.map(|name| (name, name))).first().map(|&name| name.to_owned())
}

fn takes_sigil(kind: Kind, wanted: &str) -> bool {
    match kind {
        Kind::Instruction | Kind::Argument | Kind::Block => !wanted.starts_with('@'),
        Kind::Global | Kind::Function => !wanted.starts_with('%'),
        _ => false,
    }
}

fn once_for_line(
    verdicts: &mut Vec<Option<bool>>,
    view: View,
    id: Id,
    decide: impl FnOnce(Line) -> bool,
) -> bool {
    once(verdicts, view.content(id).template.index(), || decide(view.machine_line(id)))
}

fn once(verdicts: &mut Vec<Option<bool>>, index: usize, decide: impl FnOnce() -> bool) -> bool {
    *grown(verdicts, index).get_or_insert_with(decide)
}
