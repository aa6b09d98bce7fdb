//! Groups the changes of one pass run into rewrites; `docs/internals/rewrites.md` gives the rules.

mod bpf_dead_geps;
mod bundles;
mod dataflow;
mod demolition;
#[cfg(test)]
mod every_step;
mod facts;
mod lead_and_noise;
mod machine;
mod merged;
mod narrated;
mod noise;
mod order;
mod remarks;
mod routine;
mod sets;
#[cfg(test)]
mod tests;
mod timeline;
mod transformations;
mod twins;
mod well_formed;
mod whole;

use crate::passes::{Grain, Pass};
use crate::trace::wire::{self, Record};
use crate::trace::{TextId, Trace};
use facts::Facts;
use lead_and_noise::Ranking;
pub use machine::MachineGrouper;
use merged::Merges;
use narrated::Narration;
use well_formed::WellFormedness;

pub enum Observation {
    Change(wire::Change),
    Remark(wire::Remark),
    /// InstCombine starts to visit another instruction.
    Visit,
    /// irstep's own pass ends a part of a step, or a step, for this reason.
    Part(TextId),
    Step(TextId),
}

/// Serves one trace, and must be given every run that changes it.
#[derive(Default)]
pub struct Grouper {
    tables: facts::Tables,
    families: transformations::Families,
    dead_geps: bpf_dead_geps::DeadGeps,
    well_formedness: WellFormedness,
}

/// A plain rewrite of this many changes or fewer is read at a glance, and has no parts.
const SMALL: usize = 8;

impl Grouper {
    /// Returns rewrites and remarks in the order they are shown. `trace` is as before the run.
    pub fn group(
        &mut self,
        trace: &Trace,
        run: &wire::Run,
        seen: Vec<Observation>,
        intern: &mut dyn FnMut(&str) -> TextId,
    ) -> Vec<Record> {
        let (mut changes, mut visits, mut said) =
            (Vec::with_capacity(seen.len()), Vec::with_capacity(seen.len()), Vec::new());
        let (mut visit, mut narration) = (0, Narration::default());
        for observation in seen {
            match observation {
                Observation::Change(change) => {
                    changes.push(change);
                    visits.push(visit);
                }
                Observation::Remark(remark) => said.push((remark, changes.len())),
                Observation::Visit => visit += 1,
                Observation::Part(why) => narration.end_part(changes.len(), why),
                Observation::Step(why) => narration.end_step(changes.len(), why),
            }
        }
        let facts = Facts::new(trace, &changes, &mut self.tables);
        self.dead_geps.watch(&facts, trace.text(run.pass));
        let said = remarks::read(&facts, said);
        let transformations = transformations::find(&facts, run.pass, &said, &mut self.families);
        let acts = dataflow::join(&facts, &transformations, &visits);
        if !narration.is_empty() {
            narration.end_step(changes.len(), TextId::default());
            let rewrite_of = narration.rewrite_of();
            // Later runs need its account of the functions, though nothing is merged here.
            merge_until_well_formed(&mut self.well_formedness, &facts, &rewrite_of);
            let ranking =
                Ranking::new(&facts, &transformations, &acts, &self.dead_geps, &rewrite_of);
            let remarks = said.iter().map(|said| (said.remark, said.at));
            return narration.records(&ranking, &changes, remarks);
        }
        let needs = order::needs(&facts);
        let grain = Pass::named(trace.text(run.pass)).grain;
        let wholes = whole::join(&facts, grain, &acts.rewrite);
        let rank = match whole::is_indivisible(&facts, grain) {
            true => vec![0; changes.len()],
            false => order::rank(&facts, &wholes, needs.iter().copied()),
        };
        let rewrite_of = merge_until_well_formed(&mut self.well_formedness, &facts, &rank);
        let within = needs.iter().copied().filter(|need| {
            need.is_firm && rewrite_of[need.later as usize] == rewrite_of[need.earlier as usize]
        });
        let part_of = match grain {
            Grain::Bundles => bundles::parts(&facts, &acts.act, &acts.is_idle, within),
            _ => order::rank(&facts, &acts.act, within),
        };
        let mut shown: Vec<usize> = (0..changes.len()).collect();
        shown.sort_by_key(|&index| (rewrite_of[index], part_of[index]));

        let mut placed: Vec<_> = said
            .iter()
            .map(|said| (remarks::place(&facts, said, &rewrite_of), said.remark))
            .collect();
        placed.sort_by_key(|&(place, _)| place);
        let mut placed = placed.into_iter().peekable();
        let ranking = Ranking::new(&facts, &transformations, &acts, &self.dead_geps, &rewrite_of);
        let merges = Merges { ranking: &ranking, piece: &wholes, visits: &visits };
        let mut records = Vec::new();
        for members in shown.chunk_by(|&one, &other| rewrite_of[one] == rewrite_of[other]) {
            let is_due = |(place, _): &(u32, _)| *place <= rewrite_of[members[0]];
            while let Some((_, remark)) = placed.next_if(is_due) {
                records.push(Record::Remark(remark));
            }
            records.push(Record::Rewrite(rewrite(&ranking, &changes, members, &part_of, intern)));
            records.extend(merges.has_separate_acts(members).then_some(Record::Merged));
        }
        records.extend(placed.map(|(_, remark)| Record::Remark(remark)));
        records
    }
}

/// Numbers the rewrites. One that would leave the IR half built goes on into the next.
fn merge_until_well_formed(
    well_formedness: &mut WellFormedness,
    facts: &Facts,
    rank: &[u32],
) -> Vec<u32> {
    for function in facts.all.iter().filter_map(|fact| fact.function) {
        well_formedness.watch(facts.view, function);
    }
    let mut ordered: Vec<usize> = (0..rank.len()).collect();
    ordered.sort_by_key(|&index| rank[index]);
    let at_start = well_formedness.faults();
    let mut faults_after = Vec::new();
    for members in ordered.chunk_by(|&one, &other| rank[one] == rank[other]) {
        members.iter().for_each(|&index| well_formedness.apply(facts.view, &facts.all[index]));
        faults_after.push(well_formedness.faults());
    }
    // A pass that crashes or is wrong leaves faults, which no merging would mend.
    let tolerated = at_start.max(well_formedness.faults());
    let mut next = 0;
    let number = faults_after.iter().map(|&faults| {
        let this = next;
        next += u32::from(faults <= tolerated);
        this
    });
    let number: Vec<u32> = number.collect();
    rank.iter().map(|&rank| number[rank as usize]).collect()
}

fn rewrite(
    ranking: &Ranking,
    changes: &[wire::Change],
    members: &[usize],
    part_of: &[u32],
    intern: &mut dyn FnMut(&str) -> TextId,
) -> wire::Rewrite {
    let mut describe = |members: &[usize], is_step| {
        let lead = ranking.lead(members, is_step);
        let noise =
            ranking.noise(members, members[lead], is_step).map(|noise| intern(noise.phrase()));
        wire::Part { length: members.len() as u32, lead: lead as u32, noise }
    };
    let whole = describe(members, true);
    let parts = members.chunk_by(|&one, &other| part_of[one] == part_of[other]);
    let is_structural = ranking.transformations.unit[members[whole.lead as usize]].is_some();
    let opens = (is_structural || members.len() > SMALL) && parts.clone().nth(1).is_some();
    let parts = if opens { parts.map(|part| describe(part, false)).collect() } else { Vec::new() };
    assemble(ranking, changes, members, whole, parts)
}

fn assemble(
    ranking: &Ranking,
    changes: &[wire::Change],
    members: &[usize],
    whole: wire::Part,
    parts: Vec<wire::Part>,
) -> wire::Rewrite {
    let flagged = |(at, &index): (usize, &usize)| wire::Change {
        noise: at != whole.lead as usize && ranking.change_noise[index].is_some(),
        ..changes[index].clone()
    };
    let function = |&index: &usize| ranking.facts.all[index].function;
    wire::Rewrite {
        function: function(&members[whole.lead as usize]),
        changes: members.iter().enumerate().map(flagged).collect(),
        lead: whole.lead,
        noise: whole.noise,
        parts,
    }
}
