//! Every step that took a bound from an instruction's operands, or gave it another form: the
//! guards that were lost, and also extensions, selects and what the back end dropped.

use serde::Serialize;

use super::check::mask_name;
use super::{Check, Fate, Operands, Sources, flow, lines_ever, lost, versions};
use crate::ir::Opcode;
use crate::query::lineage::{Kin, Link, birth, death, heir, is_local};
use crate::trace::to_ir::Snapshots;
use crate::trace::{ChangeId, Id, Kind, Step, Trace, View};

pub struct Lapse {
    pub step: Step,
    /// The comparison, mask, clamp or extension.
    pub line: Id,
    pub outcome: Outcome,
    /// It came before the instruction. Otherwise it only tests the same value.
    pub precedes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Removed,
    Merged,
    Rewritten,
    Moved,
    /// Its branch became a select.
    Select,
    /// It tests another value, which is computed from the same.
    Diverted,
    /// A sign extension became a zero extension.
    Unsigned,
    /// The IR keeps it, and the machine code has no instruction for it.
    NoCode,
}

pub struct Lapses {
    /// In the order of their steps.
    pub all: Vec<Lapse>,
    /// Whether the search came to its end.
    pub is_whole: bool,
}

impl Lapses {
    pub fn of(trace: &Trace, kin: &mut Kin, instruction: Id) -> Lapses {
        let sources = &Sources::of(trace, kin, instruction, Operands::All);
        let mut all = Vec::new();
        for guard in lost(trace, sources) {
            let outcome = match guard.fate {
                Fate::Removed => Outcome::Removed,
                Fate::Merged => Outcome::Merged,
                Fate::Rewritten => Outcome::Rewritten,
                Fate::Moved => Outcome::Moved,
            };
            let (step, line, precedes) = (guard.step, guard.check.id, guard.precedes);
            all.push(Lapse { step, line, outcome, precedes });
        }
        for value in sources.values() {
            all.extend(extension(trace, value));
            all.extend(select(trace, sources, value));
            all.extend(without_code(trace, kin, value));
        }
        let snapshots = Snapshots::default();
        for function in sources.functions(trace) {
            let lines = lines_ever(trace, function, Kind::Instruction).into_iter();
            all.extend(lines.filter_map(|line| diverted(trace, &snapshots, sources, line)));
        }
        all.sort_by_key(|it| (it.step, it.line, it.outcome));
        all.dedup_by_key(|it| (it.step, it.line));
        Lapses { all, is_whole: sources.is_whole() }
    }
}

impl Lapse {
    /// `check`, `mask`, `clamp` or `extension`.
    pub fn sort(&self, trace: &Trace) -> &'static str {
        let view = self.view(trace);
        match view.opcode(self.line) {
            Opcode::ICmp => "check",
            Opcode::Call => "clamp",
            _ if is_extension(view, self.line) => "extension",
            _ => "mask",
        }
    }

    /// The module before the step.
    pub fn view<'a>(&self, trace: &'a Trace) -> View<'a> {
        trace.at(trace.rewrites()[self.step].before)
    }

    fn at(trace: &Trace, change: ChangeId, line: Id, outcome: Outcome) -> Option<Lapse> {
        Some(Lapse { step: trace.step_of(change)?, line, outcome, precedes: true })
    }
}

fn is_extension(view: View, id: Id) -> bool {
    matches!(view.opcode(id), Opcode::ZExt | Opcode::SExt)
}

fn extension(trace: &Trace, id: Id) -> Option<Lapse> {
    let (died, by) = (death(trace, id)?, heir(trace, id)?);
    let (view, step) = (trace.at(died.before()), trace.rewrite_at(trace.step_of(died)?)?);
    if !is_extension(view, id) || !is_local(trace, by) {
        return None;
    }
    // A new or edited heir mostly has the extension further in, but a widened loop counter has none.
    let is_bare = trace.history(by).all(|it| !step.changes().contains(it))
        || trace.pass(step).starts_with("IndVarSimplify");
    let outcome = match (view.opcode(id), view.opcode(by)) {
        (Opcode::SExt, Opcode::ZExt) => Outcome::Unsigned,
        (_, Opcode::ZExt | Opcode::SExt | Opcode::And) => return None,
        _ => is_bare.then_some(Outcome::Removed)?,
    };
    Lapse::at(trace, died, id, outcome)
}

fn select(trace: &Trace, sources: &Sources, id: Id) -> Option<Lapse> {
    let born = birth(trace, id).filter(|it| trace.at(it.after()).opcode(id) == Opcode::Select)?;
    let condition = *trace.at(born.after()).content(id).operands.first()?;
    let step = trace.rewrite_at(trace.step_of(born)?)?;
    let before = trace.at(step.before);
    Check::of(before, sources, condition)?;
    let had_it = |line: Id| {
        before.opcode(line) == Opcode::Br && before.content(line).operands.contains(&condition)
    };
    trace.changes_of(step).iter().find(|it| had_it(it.entity))?;
    Lapse::at(trace, born, condition, Outcome::Select)
}

fn diverted(trace: &Trace, snapshots: &Snapshots, sources: &Sources, id: Id) -> Option<Lapse> {
    let tests_source = |view: View, id: Id| {
        view.content(id).operands.iter().any(|&operand| sources.holds(operand))
    };
    let mut own = versions(trace, id).take_while(|(view, _)| view.opcode(id) == Opcode::ICmp);
    own.find_map(|(_, end)| {
        let step = trace.step_of(end?)?;
        let [before, after] = [trace.rewrites()[step].before, trace.rewrites()[step].after];
        let (before, after) = (trace.at(before), trace.at(after));
        let new = if after.parent(id).is_some() { id } else { heir(trace, id)? };
        let is_diverted = before.parent(id).is_some()
            && tests_source(before, id)
            && !tests_source(after, new)
            && Check::of(after, sources, new).is_some();
        let precedes = || flow::precedes(snapshots, before, id, sources.accesses());
        let precedes = is_diverted.then(precedes)??;
        Some(Lapse { step, line: id, outcome: Outcome::Diverted, precedes })
    })
}

/// A machine pass took the last instruction that did the work of a mask or an extension, or
/// selection made none for a mask.
fn without_code(trace: &Trace, kin: &mut Kin, id: Id) -> Option<Lapse> {
    let function = trace.machine_function(trace.function_of(id)?)?;
    let end = trace.at(trace.section_of(id).end());
    let has_limit = || Check::plain(end, id, id).limit.is_some();
    let is_mask = mask_name(end, id).is_some() && has_limit();
    let block = end.parent(id).filter(|_| is_mask || is_extension(end, id))?;
    let provenance = kin.provenance(trace, function);
    let is_work = |&line: &Id| {
        let is_own = provenance.tie_of(line).is_some_and(|it| it.link <= Link::Clones);
        is_own && !end.machine_line(line).is_copy_like() && !end.machine_line(line).emits_nothing()
    };
    let works: Vec<Id> = provenance.descendants(id).into_iter().filter(is_work).collect();
    let change = match works.is_empty() {
        false => {
            let deaths: Option<Vec<ChangeId>> = works.iter().map(|&it| death(trace, it)).collect();
            // One that gives way to a copy did nothing; any other may be folded into its user.
            let has_copy = |&it: &Id| {
                provenance.children(it).iter().any(|&new| end.machine_line(new).is_copy_like())
            };
            deaths?.into_iter().max().filter(|_| works.iter().any(has_copy))?
        }
        true if is_mask => {
            // Only SelectionDAG says what it selects, and it then says so for some line of the block.
            let is_seen =
                |line| provenance.children(line).iter().any(|&it| trace.origin(it) == Some(line));
            let is_told = provenance.children(id).is_empty() && end.children(block).any(is_seen);
            birth(trace, *provenance.children(block).first().filter(|_| is_told)?)?
        }
        true => return None,
    };
    Lapse::at(trace, change, id, Outcome::NoCode)
}
