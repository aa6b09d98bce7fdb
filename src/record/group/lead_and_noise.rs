//! Tells which change a rewrite is about, and what is noise.

use std::cmp::Reverse;

use super::bpf_dead_geps::DeadGeps;
use super::dataflow::Acts;
use super::facts::{Fact, Facts};
use super::noise::Noise;
use super::routine;
use super::transformations::Transformations;
use crate::ir::Opcode;
use crate::passes::Family;
use crate::trace::{ChangeKind, Id, Kind};

pub struct Ranking<'a> {
    pub facts: &'a Facts<'a>,
    pub transformations: &'a Transformations,
    pub acts: &'a Acts,
    dead_geps: &'a DeadGeps,
    /// For each change, the rewrite that it is shown in.
    rewrite_of: &'a [u32],
    /// For each change, why it is folded by default, if it is.
    pub change_noise: Vec<Option<Noise>>,
}

/// How LLVM ends the names of blocks that only give a loop its canonical form.
const SCAFFOLDS: &[&str] = &[".preheader", ".lr.ph", ".loopexit", "_crit_edge", ".backedge"];

impl<'a> Ranking<'a> {
    pub fn new(
        facts: &'a Facts,
        transformations: &'a Transformations,
        acts: &'a Acts,
        dead_geps: &'a DeadGeps,
        rewrite_of: &'a [u32],
    ) -> Self {
        let ranking = Ranking {
            facts,
            transformations,
            acts,
            dead_geps,
            rewrite_of,
            change_noise: Vec::new(),
        };
        let change_noise = (0..facts.all.len()).map(|index| ranking.find_noise(index)).collect();
        Ranking { change_noise, ..ranking }
    }

    /// The place in `changes` of the one that they are about.
    pub fn lead(&self, changes: &[usize], is_step: bool) -> usize {
        let facts = self.facts;
        let weight = |&(_, &index): &(usize, &usize)| {
            let family = self.transformations.family[index].filter(|_| is_step);
            let is_structural = family.is_some_and(|family| {
                !matches!(family, Family::Lcssa | Family::LoopForm | Family::Copies)
            });
            let fact = &facts.all[index];
            // What a large transformation does first is its own work, not that of a helper.
            let is_plain =
                !is_structural || matches!(family, Some(Family::Inline | Family::Promote));
            let weight = if is_plain { self.weight(index, family) } else { 0 };
            (Reverse((is_structural, weight, fact.observed)), if is_plain { 0 } else { index })
        };
        let best = changes.iter().enumerate().min_by_key(weight).map_or(0, |(at, _)| at);
        // Whoever made the new value is the author; the replacement is often left to a driver.
        let maker = match facts.all[changes[best]].edit {
            ChangeKind::Replace(by) if facts.view.trace.kind(by) == Kind::Instruction => {
                facts.life(by).insert.filter(|&insert| facts.all[insert].observed)
            }
            _ => None,
        };
        maker.and_then(|insert| changes.iter().position(|&index| index == insert)).unwrap_or(best)
    }

    fn weight(&self, index: usize, family: Option<Family>) -> u8 {
        use ChangeKind::*;
        let fact = &self.facts.all[index];
        let is_definition = || self.facts.has_body(fact.entity);
        match (fact.kind, fact.edit) {
            (_, Erase) if family == Some(Family::Promote) && fact.opcode == Opcode::Alloca => 12,
            (_, Erase) if family == Some(Family::Inline) && self.is_old_call(index) => 12,
            (Kind::Function, Insert) if is_definition() => 11,
            (Kind::Function, Erase) if is_definition() => 10,
            _ if self.change_noise[index].is_some() => u8::from(fact.kind != Kind::DebugRecord),
            (Kind::Instruction | Kind::Argument | Kind::Global, Replace(_)) => 9,
            (Kind::Instruction, Move) if fact.observed => 8,
            (_, Insert)
                if fact.observed && matches!(family, Some(Family::Lcssa | Family::Copies)) =>
            {
                8
            }
            (_, Modify) if self.is_erased_with(index) => 2,
            (Kind::Instruction, Modify) if fact.observed && fact.stack.is_none() => 7,
            (Kind::Block, Replace(_) | Erase | Insert) => 6,
            (Kind::Instruction, Insert) if self.facts.life(fact.entity).first_use.is_none() => 5,
            (_, Move) if self.acts.twins[index].is_some() => 5,
            (Kind::Instruction, Modify) => 4,
            (_, Erase) if fact.opcode == Opcode::Alloca => 4,
            (Kind::Instruction | Kind::Global, Insert | Erase) => 3,
            _ => 2,
        }
    }

    fn is_erased_with(&self, index: usize) -> bool {
        let erase = self.facts.life(self.facts.all[index].entity).erase;
        erase.is_some_and(|erase| self.rewrite_of[erase] == self.rewrite_of[index])
    }

    fn is_old_call(&self, index: usize) -> bool {
        let fact = &self.facts.all[index];
        matches!(fact.opcode, Opcode::Call | Opcode::Invoke) && self.change_noise[index].is_none()
    }

    /// Why `changes` are folded by default, if they are.
    pub fn noise(&self, changes: &[usize], lead: usize, is_step: bool) -> Option<Noise> {
        let facts = || changes.iter().map(|&index| &self.facts.all[index]);
        let is_about_copies = |fact: &Fact| {
            !matches!(fact.edit, ChangeKind::Insert | ChangeKind::Erase)
                || fact.kind != Kind::Instruction
                || matches!(fact.opcode, Opcode::BitCast | Opcode::Call)
        };
        // Noise that had to be joined with other work must not hide it.
        let is_alone = |family: &Family| {
            let is_form = |family| matches!(family, Some(Family::Lcssa | Family::LoopForm));
            let mut observed = changes.iter().filter(|&&index| self.facts.all[index].observed);
            !is_form(Some(*family))
                || observed.all(|&index| is_form(self.transformations.family[index]))
        };
        match self.transformations.family[lead].filter(|_| is_step).filter(is_alone) {
            Some(Family::Lcssa) => return Some(Noise::LcssaPhis),
            Some(Family::LoopForm) => return Some(Noise::LoopForm),
            Some(Family::Abandon) => return Some(Noise::DeadBodies),
            Some(Family::Copies) if facts().all(is_about_copies) => {
                return Some(Noise::TemporaryCopies);
            }
            Some(Family::Slice) if facts().all(|fact| self.only_clones(fact)) => {
                return Some(Noise::SroaClones);
            }
            _ => {}
        }
        if changes.iter().all(|&index| self.change_noise[index].is_some()) {
            return self.change_noise[lead];
        }
        let news = changes.iter().filter(|&&index| self.change_noise[index].is_none());
        if let Some(noise) = routine::noise(self.facts, news.map(|&index| &self.facts.all[index])) {
            return Some(noise);
        }
        let mut scaffold = None;
        for fact in facts() {
            match (fact.kind, fact.edit, fact.opcode) {
                (Kind::Block, ChangeKind::Erase, _) if self.is_scaffold(fact.entity) => {
                    scaffold = Some(Noise::LoopForm)
                }
                (_, ChangeKind::Erase, Opcode::Phi) if self.name(fact.entity).contains("lcssa") => {
                    scaffold = scaffold.or(Some(Noise::LcssaPhis))
                }
                (_, ChangeKind::Erase, Opcode::Br) if self.is_jump(fact) => {}
                (Kind::DebugRecord, ..) => {}
                (_, ChangeKind::Erase | ChangeKind::Insert, _) => return None,
                _ => {}
            }
        }
        scaffold
    }

    fn find_noise(&self, index: usize) -> Option<Noise> {
        let (facts, fact) = (self.facts, &self.facts.all[index]);
        let view = facts.view;
        let is_fleeting = || {
            let life = facts.life(fact.entity);
            let ends = life.insert.zip(life.erase);
            ends.is_some_and(|(insert, erase)| self.rewrite_of[insert] == self.rewrite_of[erase])
        };
        let is_declaration = || !facts.has_body(fact.entity);
        Some(match (fact.kind, fact.edit) {
            (Kind::DebugRecord, _) => Noise::DebugRecords,
            (Kind::Metadata | Kind::NamedMetadata, _) => Noise::Metadata,
            (_, ChangeKind::Rename) => Noise::Names,
            _ if self.dead_geps.contains(fact.entity) => Noise::DeadAccessChains,
            _ if self.acts.is_idle[index] => Noise::UndefinedBeforeErasure,
            (Kind::Function, ChangeKind::Insert | ChangeKind::Erase) if is_declaration() => {
                Noise::Declarations
            }
            (Kind::Function, _) if view.name(fact.entity).starts_with("llvm.") => {
                Noise::Declarations
            }
            _ if fact.opcode == Opcode::Call && view.is_lifetime_marker(fact.entity) => {
                Noise::LifetimeMarkers
            }
            (_, ChangeKind::Modify) if facts.only_marks(fact) => Noise::Marks,
            (_, ChangeKind::Modify) if self.only_locations(fact) => Noise::DebugLocations,
            _ if is_fleeting() => Noise::FleetingValues,
            _ => return None,
        })
    }

    fn only_locations(&self, fact: &Fact) -> bool {
        let (view, trace) = (self.facts.view, self.facts.view.trace);
        let is_location =
            |id: Id| trace.kind(id) == Kind::Metadata && view.template(id).contains("!DILocation(");
        let [before, after] = [fact.before, fact.after]
            .map(|state| state.operands.iter().filter(|&&id| !is_location(id)));
        let pieces =
            |template| trace.text(template).split(", ").filter(|it| !it.starts_with("!dbg "));
        let (old, new) = (fact.before.template, fact.after.template);
        before.eq(after) && (old == new || pieces(old).eq(pieces(new)))
    }

    /// Whether a change is one that SROA makes even to an alloca that it leaves whole.
    fn only_clones(&self, fact: &Fact) -> bool {
        !matches!(fact.edit, ChangeKind::Insert | ChangeKind::Erase)
            || fact.kind != Kind::Instruction
            || matches!(fact.opcode, Opcode::Load | Opcode::Store | Opcode::GetElementPtr)
            || self.facts.view.is_lifetime_marker(fact.entity)
    }

    fn is_scaffold(&self, block: Id) -> bool {
        let name =
            self.name(block).trim_end_matches(|last: char| last.is_ascii_digit() || last == '"');
        SCAFFOLDS.iter().any(|end| name.ends_with(end))
    }

    fn is_jump(&self, fact: &Fact) -> bool {
        self.facts.view.trace.text(fact.before.template).starts_with("br label")
    }

    fn name(&self, id: Id) -> &str {
        self.facts.view.name(id)
    }
}
