//! The names that a trace offers a filter: for completion, and to catch a misspelled one.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::matcher::is_function;
use super::parse::{ends_word, key_of};
use super::{Condition, Filter, KEYS, KINDS, MARKS, VERDICTS, names};
use crate::ir::Opcode;
use crate::text::{Mistake, did_you_mean};
use crate::trace::{Id, Kind, Moment, Trace, View};

/// Each key's names are gathered when they are first wanted.
#[derive(Default)]
pub struct Vocabulary {
    names: FxHashMap<String, Vec<String>>,
    /// How many pass runs the trace had when `names` were gathered.
    runs: usize,
    /// The lines whose values and opcodes are offered. Those of a whole trace would be too many to help.
    values: Vec<Id>,
    named_at: Moment,
}

/// What may stand in place of a text's end, from byte `start` on.
#[derive(Default)]
pub struct Completion {
    pub start: usize,
    pub choices: Vec<String>,
}

impl Completion {
    /// Those of `names` that begin with `typed`, then those that hold it.
    pub fn among(names: &[impl AsRef<str>], typed: &str, start: usize) -> Completion {
        let typed = typed.trim_start_matches(['"', '\'', '@', '%']).to_lowercase();
        let place = |name: &str| name.trim_start_matches('%').to_lowercase().find(&typed);
        let names = names.iter().map(AsRef::as_ref);
        let mut found: Vec<_> = names.filter_map(|name| Some((place(name)? > 0, name))).collect();
        found.sort_by_key(|&(is_inside, _)| is_inside);
        Completion { start, choices: found.into_iter().map(|(_, name)| quoted(name)).collect() }
    }
}

impl Vocabulary {
    pub fn with_values(values: Vec<Id>, named_at: Moment) -> Vocabulary {
        Vocabulary { values, named_at, ..Vocabulary::default() }
    }

    /// Completes the last word of `typed`.
    pub fn complete(&mut self, trace: &Trace, typed: &str) -> Completion {
        let word = typed.rsplit(ends_word).next().unwrap_or_default();
        let start = typed.len() - word.len();
        let Some(key) = key_of(word) else {
            let keys = KEYS.iter().map(|key| format!("{key}:"));
            let words = keys.chain(["not", "or", "and"].map(str::to_owned));
            return Completion {
                start,
                choices: words.filter(|it| it.starts_with(word)).collect(),
            };
        };
        Completion::among(self.of(trace, key), &word[key.len() + 1..], start + key.len() + 1)
    }

    /// Parses `text`, and refuses a pass or a function that a finished trace does not have.
    pub fn read(&mut self, trace: &Trace, text: &str) -> Result<Filter, Mistake> {
        let filter = Filter::parse(text)?;
        if trace.outcome().is_some() && trace.has_started() {
            self.check(trace, &filter)?;
        }
        Ok(filter)
    }

    fn check(&mut self, trace: &Trace, filter: &Filter) -> Result<(), Mistake> {
        match filter {
            Filter::All(parts) | Filter::Any(parts) => {
                parts.iter().try_for_each(|part| self.check(trace, part))
            }
            Filter::Not(inner) => self.check(trace, inner),
            Filter::Holds(Condition::Pass(wanted), span) => {
                let passes = self.of(trace, "pass");
                if passes.iter().any(|pass| names::is_pass(wanted, pass)) {
                    return Ok(());
                }
                let near = did_you_mean(&names::bare_pass(wanted), passes);
                Err(Mistake::new(span.clone(), format!("no pass `{wanted}` ran{near}")))
            }
            Filter::Holds(Condition::Function(wanted), span) => {
                if functions(trace).any(|function| is_function(trace, wanted, function)) {
                    return Ok(());
                }
                let near = did_you_mean(wanted, self.of(trace, "fn"));
                Err(Mistake::new(span.clone(), format!("there is no function `{wanted}`{near}")))
            }
            Filter::Holds(Condition::MachineOpcode(wanted), span) => {
                if machine_opcodes(trace).any(|opcode| names::fits(wanted, opcode)) {
                    return Ok(());
                }
                let known: BTreeSet<&str> =
                    machine_opcodes(trace).chain(Opcode::KEYWORDS.iter().copied()).collect();
                let near = did_you_mean(wanted, &Vec::from_iter(known));
                Err(Mistake::new(
                    span.clone(),
                    format!("no instruction has the opcode `{wanted}`{near}"),
                ))
            }
            Filter::Holds(..) => Ok(()),
        }
    }

    /// The names that `key` takes.
    pub fn of(&mut self, trace: &Trace, key: &str) -> &[String] {
        if std::mem::replace(&mut self.runs, trace.runs().len()) != trace.runs().len() {
            self.names.clear();
        }
        self.names.entry(key.to_owned()).or_insert_with(|| {
            let (view, listed) = (trace.at(self.named_at), self.values.iter().copied());
            let mut names = gather(trace, key);
            match key {
                "value" => names.extend(listed.filter_map(|id| value_name(view, id))),
                "op" => names.extend(
                    listed
                        .filter(|&id| trace.kind(id) == Kind::Instruction)
                        .map(|id| opcode_name(view, id).to_owned()),
                ),
                _ => {}
            }
            names.into_iter().collect()
        })
    }
}

/// How `op:` names the opcode of the instruction `id`.
pub fn opcode_name(view: View<'_>, id: Id) -> &str {
    if view.trace.is_machine(id) { view.machine_line(id).opcode } else { view.opcode(id).keyword() }
}

/// How `value:` names `id`, if it can. A machine instruction goes by the register of its result.
pub fn value_name(view: View, id: Id) -> Option<String> {
    if view.trace.kind(id) == Kind::Instruction && view.trace.is_machine(id) {
        let line = view.machine_line(id);
        return line.operands[..line.results].first()?.register.map(str::to_owned);
    }
    let is_value = matches!(
        view.trace.kind(id),
        Kind::Instruction | Kind::Block | Kind::Function | Kind::Global
    );
    (is_value && !view.name(id).is_empty()).then(|| view.reference(id))
}

fn gather(trace: &Trace, key: &str) -> BTreeSet<String> {
    let fixed = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect();
    match key {
        "pass" => {
            let passes: FxHashSet<_> = trace.runs().iter().map(|run| run.pass).collect();
            passes.into_iter().map(|pass| names::bare_pass(trace.text(pass))).collect()
        }
        "fn" => functions(trace)
            .filter(|&function| trace.slots(function).next().is_some())
            .map(|function| trace.label(function))
            .collect(),
        "author" => {
            let leads = trace.rewrites().iter().map(|rewrite| &trace.changes()[rewrite.lead]);
            let stacks: FxHashSet<_> = leads.filter_map(|change| change.stack()).collect();
            stacks.into_iter().filter_map(|it| trace.stack_author(it)).map(str::to_owned).collect()
        }
        "op" => fixed(Opcode::KEYWORDS),
        "kind" => fixed(KINDS),
        "verdict" => fixed(VERDICTS),
        "is" => fixed(MARKS),
        _ => BTreeSet::new(),
    }
}

/// With repeats.
fn machine_opcodes(trace: &Trace) -> impl Iterator<Item = &str> {
    let is_line = move |id| trace.kind(id) == Kind::Instruction && trace.is_machine(id);
    let changes = trace.changes().with_ids().filter(move |(_, change)| is_line(change.entity));
    changes.map(move |(at, change)| opcode_name(trace.at(at.after()), change.entity))
}

fn functions(trace: &Trace) -> impl Iterator<Item = Id> {
    trace.slots(Id::FUNCTIONS).map(|slot| slot.entity)
}

/// `value` as a filter must spell it.
pub fn quoted(value: &str) -> String {
    match (value.contains(ends_word) || value.starts_with(['"', '\'']), value.contains('"')) {
        (false, _) => value.to_owned(),
        (true, false) => format!("\"{value}\""),
        (true, true) => format!("'{value}'"),
    }
}
