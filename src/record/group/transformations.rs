//! Finds the calls of structural functions, such as one inlining, among a run's changes.

use rustc_hash::FxHashMap;

use super::facts::{Fact, Facts};
use super::remarks::Said;
use crate::ir::Opcode;
use crate::passes::{Deed, Family};
use crate::trace::{ChangeKind, Id, Kind, RemarkKind, StackId, TextId, Trace};

/// What each stack means under each pass.
#[derive(Default)]
pub struct Families(FxHashMap<(TextId, Option<StackId>), Option<Family>>);

impl Families {
    fn get(&mut self, trace: &Trace, pass: TextId, stack: Option<StackId>) -> Option<Family> {
        *self.0.entry((pass, stack)).or_insert_with(|| trace.family(trace.text(pass), stack))
    }
}

pub struct Transformations {
    /// For each change, the family that its stack or its pass gives it.
    pub family: Vec<Option<Family>>,
    /// For each change, the first change of the call that it is known to belong to.
    pub unit: Vec<Option<usize>>,
}

pub fn find(
    facts: &Facts,
    pass: TextId,
    remarks: &[Said],
    families: &mut Families,
) -> Transformations {
    let trace = facts.view.trace;
    let family: Vec<_> =
        facts.all.iter().map(|fact| families.get(trace, pass, fact.stack)).collect();
    let mut unit = vec![None; facts.all.len()];
    let mut allocas = FxHashMap::default();
    let erased =
        facts.all.iter().filter(|it| (it.opcode, it.edit) == (Opcode::Alloca, ChangeKind::Erase));
    let by_name: FxHashMap<&str, Id> =
        erased.map(|it| (facts.view.name(it.entity), it.entity)).collect();
    let mut passed =
        remarks.iter().filter(|said| said.remark.kind == RemarkKind::Passed).peekable();
    let (mut open, mut last_remark): (Option<Call>, _) = (None, 0);
    for (index, fact) in facts.all.iter().enumerate() {
        let mut is_announced = false;
        while let Some(said) = passed.next_if(|said| said.at <= index) {
            open = open.and_then(|call| call.after_remark(said));
            last_remark = said.at;
            is_announced |= said.is_announcement;
        }
        match family[index] {
            Some(Family::Promote) => {
                open = None;
                unit[index] =
                    promoted(facts, fact, &by_name).map(|id| *allocas.entry(id).or_insert(index));
            }
            Some(family)
                if open.is_some() || fact.function.is_some() && fact.kind != Kind::Function =>
            {
                let going_on = open.filter(|call| call.takes(facts, fact, family));
                // All that an inlining did is found by its remark, so later finds are the next one's.
                let is_early = |&it: &usize| {
                    let early = &facts.all[it];
                    (family, early.kind, early.edit)
                        == (Family::Inline, Kind::Instruction, ChangeKind::Insert)
                        && going_on.is_none()
                        && !early.observed
                        && early.function == fact.function
                };
                let first = (last_remark..index).rev().take_while(is_early).last().unwrap_or(index);
                unit[first..index].fill(Some(first));
                let call = open.insert(going_on.unwrap_or(Call {
                    family,
                    first,
                    is_announced,
                    has_erased: false,
                }));
                call.has_erased |= fact.edit == ChangeKind::Erase;
                unit[index] = Some(call.first);
            }
            // Only its remark ends an inlining.
            None if fact.stack.is_some()
                && open.is_some_and(|call| call.family != Family::Inline) =>
            {
                open = None
            }
            // Data flow would tie a move into a block to the earlier inlining that made the block.
            None if !fact.observed && fact.kind == Kind::Instruction => {
                let is_here = |call: &Call| facts.all[call.first].function == fact.function;
                let inlining = open.filter(|call| call.family == Family::Inline).filter(is_here);
                unit[index] = inlining.map(|call| call.first);
            }
            _ => {}
        }
    }
    Transformations { family, unit }
}

#[derive(Clone, Copy)]
struct Call {
    family: Family,
    first: usize,
    is_announced: bool,
    has_erased: bool,
}

impl Call {
    /// A call has one remark, which comes halfway or at its end.
    fn after_remark(self, said: &Said) -> Option<Call> {
        match self.family {
            Family::Inline | Family::Vectorize | Family::Unroll | Family::PromoteInLoop
                if self.is_announced || !said.is_announcement =>
            {
                None
            }
            _ => Some(Call { is_announced: true, ..self }),
        }
    }

    fn takes(&self, facts: &Facts, fact: &Fact, family: Family) -> bool {
        let starts_another = match family {
            // SROA clears away what is dead before it turns to the next alloca.
            Family::Slice => {
                let was_unused = (fact.opcode, fact.edit, fact.previous)
                    == (Opcode::Alloca, ChangeKind::Erase, None);
                self.has_erased && (fact.edit == ChangeKind::Insert || was_unused)
            }
            Family::Unroll | Family::Vectorize => {
                self.is_announced && is_preparing(facts.view.trace, fact)
            }
            _ => false,
        };
        let is_elsewhere = matches!(fact.kind, Kind::Instruction | Kind::Block)
            && facts.all[self.first].function != fact.function;
        family == self.family && !starts_another && !is_elsewhere
    }
}

/// Whether a change is part of the work on a loop that comes before its remark.
fn is_preparing(trace: &Trace, fact: &Fact) -> bool {
    fact.kind == Kind::Block
        && fact.stack.is_some_and(|stack| trace.is_doing(stack, Deed::PrepareLoop))
}

/// The alloca that a change erases, whose access it replaces or erases, or whose phi it inserts.
fn promoted(facts: &Facts, fact: &Fact, by_name: &FxHashMap<&str, Id>) -> Option<Id> {
    if (fact.opcode, fact.edit) == (Opcode::Phi, ChangeKind::Insert) {
        return by_name.get(facts.view.name(fact.entity).rsplit_once('.')?.0).copied();
    }
    if !matches!(fact.edit, ChangeKind::Erase | ChangeKind::Replace(_)) {
        return None;
    }
    let is_alloca = |id: &Id| facts.view.opcode(*id) == Opcode::Alloca;
    match fact.opcode {
        Opcode::Alloca => Some(fact.entity),
        Opcode::Load | Opcode::Store | Opcode::Call => {
            fact.before.operands.iter().copied().rfind(is_alloca)
        }
        _ => None,
    }
}
