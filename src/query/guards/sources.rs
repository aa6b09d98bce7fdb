//! Every value that has gone into an operand of an instruction, at any moment of a trace.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{lines_ever, versions};
use crate::ir::Opcode;
use crate::query::lineage::{Kin, is_value};
use crate::trace::{Id, Kind, Trace, View};

/// Past so many values, the search stops.
const MOST: usize = 4096;

/// Which of an instruction's operands are followed.
#[derive(Clone)]
pub enum Operands {
    All,
    /// All but the value that a store or an atomic operation writes.
    Address,
    /// Those of a call, from 0.
    Arguments(Range<usize>),
}

#[derive(Default)]
pub struct Sources {
    /// The instruction's lineage.
    accesses: Vec<Id>,
    /// The nearest first.
    values: Vec<Id>,
    distances: FxHashMap<Id, usize>,
}

impl Sources {
    /// `instruction`, then what it was before it was cloned or replaced.
    pub fn lineage(trace: &Trace, kin: &mut Kin, instruction: Id) -> Vec<Id> {
        kin.catch_up(trace);
        let mut lines = vec![instruction];
        let mut next = 0;
        while let Some(&line) = lines.get(next).filter(|_| next < MOST) {
            let parents = kin.parents(trace, line).into_iter();
            lines.extend(parents.filter(|it| !lines.contains(it)).collect::<Vec<_>>());
            next += 1;
        }
        lines
    }

    /// The search stops at a load, and at a call whose body is not known.
    pub fn of(trace: &Trace, kin: &mut Kin, instruction: Id, operands: Operands) -> Sources {
        let accesses = Sources::lineage(trace, kin, instruction);
        let mut sources = Sources { accesses, ..Sources::default() };
        for access in sources.accesses.clone() {
            for (view, _) in versions(trace, access) {
                sources.add(view, operands.of(view, access), 0);
            }
        }
        Sources::followed(trace, kin, sources)
    }

    /// `value` itself, and all that has gone into it.
    pub fn of_value(trace: &Trace, kin: &mut Kin, value: Id) -> Sources {
        kin.catch_up(trace);
        let mut sources = Sources::default();
        sources.add(trace.at(trace.section_of(value).end()), &[value], 0);
        Sources::followed(trace, kin, sources)
    }

    fn followed(trace: &Trace, kin: &mut Kin, mut sources: Sources) -> Sources {
        let mut next = 0;
        while let Some(&value) = sources.values.get(next).filter(|_| next < MOST) {
            let (end, distance) =
                (trace.at(trace.section_of(value).end()), sources.distances[&value]);
            let replaced = kin.replacements_by(value).iter().map(|&it| trace.changes()[it].entity);
            let mut equals: Vec<Id> = replaced.collect();
            equals.extend(kin.parents(trace, value));
            sources.add(end, &equals, distance);
            sources.add(end, &passed_for(end, value), distance);
            for (view, _) in versions(trace, value) {
                sources.add(view, &inputs(view, value), distance + 1);
            }
            next += 1;
        }
        sources
    }

    /// A comparison only chooses among values.
    fn add(&mut self, view: View, values: &[Id], distance: usize) {
        for &id in values {
            if is_value(view.trace, id) && view.opcode(id) != Opcode::ICmp && !self.holds(id) {
                self.distances.insert(id, distance);
                self.values.push(id);
            }
        }
    }

    pub fn retain(&mut self, is_kept: impl Fn(Id) -> bool) {
        // The count of values tells that the search was cut short.
        if self.is_whole() {
            self.values.retain(|&id| is_kept(id));
            self.distances.retain(|&id, _| is_kept(id));
        }
    }

    pub fn accesses(&self) -> &[Id] {
        &self.accesses
    }

    pub fn values(&self) -> impl Iterator<Item = Id> {
        self.values.iter().copied()
    }

    pub fn holds(&self, id: Id) -> bool {
        self.distances.contains_key(&id)
    }

    /// How many operations lie between `id` and the instruction.
    pub fn distance(&self, id: Id) -> usize {
        self.distances.get(&id).copied().unwrap_or(usize::MAX)
    }

    /// Whether the search came to its end.
    pub fn is_whole(&self) -> bool {
        self.values.len() <= MOST
    }

    pub fn functions(&self, trace: &Trace) -> Vec<Id> {
        let all = self.accesses.iter().chain(&self.values);
        let mut functions: Vec<Id> = all.filter_map(|&id| trace.function_of(id)).collect();
        functions.sort_unstable();
        functions.dedup();
        functions
    }
}

impl Operands {
    pub fn of<'a>(&self, view: View<'a>, id: Id) -> &'a [Id] {
        let all = view.content(id).operands;
        let range = match (self, view.opcode(id)) {
            (Operands::Address, Opcode::Store) => 1..2,
            (Operands::Address, Opcode::AtomicRmw | Opcode::CmpXchg) => 0..1,
            // The callee comes first.
            (Operands::Arguments(range), Opcode::Call) => range.start + 1..range.end + 1,
            _ => return all,
        };
        let counts = |id: &Id| !matches!(view.trace.kind(*id), Kind::Type);
        let places: Vec<usize> = (0..all.len()).filter(|&index| counts(&all[index])).collect();
        let place = |index: usize| places.get(index).copied().unwrap_or(all.len());
        &all[place(range.start)..place(range.end)]
    }
}

/// What `id` is computed from.
fn inputs(view: View, id: Id) -> Vec<Id> {
    let (trace, operands) = (view.trace, view.content(id).operands);
    match (view.opcode(id), view.callee(id)) {
        (
            Opcode::Load | Opcode::Alloca | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Unknown,
            _,
        ) => Vec::new(),
        (Opcode::Call, Some(callee)) if !view.name(callee).starts_with("llvm.") => {
            let lines = lines_ever(trace, callee, Kind::Instruction).into_iter();
            let returns = lines.filter(|&line| view.opcode(line) == Opcode::Ret);
            let returned =
                |line| versions(trace, line).flat_map(move |(it, _)| it.content(line).operands);
            returns.flat_map(returned).copied().collect()
        }
        (Opcode::Call, None) if !view.line(id).contains(" asm ") => Vec::new(),
        _ => operands.to_vec(),
    }
}

/// What the calls that are left in the end pass for an argument.
fn passed_for(end: View, argument: Id) -> Vec<Id> {
    let trace = end.trace;
    let function = trace.function_of(argument).filter(|_| trace.kind(argument) == Kind::Argument);
    let index = function.and_then(|it| end.arguments(it).position(|id| id == argument));
    // Any other function may have callers elsewhere, and is checked without them.
    let is_local = function
        .is_some_and(|it| end.parent(it).is_some() && end.template(it).contains(" internal "));
    let Some(index) = index.filter(|_| is_local) else { return Vec::new() };
    let lines = end.children(Id::FUNCTIONS).flat_map(|caller| end.lines(caller));
    let calls = lines.filter(|&line| {
        trace.kind(line) == Kind::Instruction
            && end.opcode(line) == Opcode::Call
            && end.callee(line) == function
    });
    calls.flat_map(|call| Operands::Arguments(index..index + 1).of(end, call)).copied().collect()
}

/// The names of the source variables that each value of `functions` has held, or is the address of.
pub fn variables(
    trace: &Trace,
    functions: impl IntoIterator<Item = Id>,
) -> FxHashMap<Id, Vec<&str>> {
    let mut variables: FxHashMap<Id, Vec<&str>> = FxHashMap::default();
    for record in functions.into_iter().flat_map(|it| lines_ever(trace, it, Kind::DebugRecord)) {
        for (view, _) in versions(trace, record) {
            let operands = view.content(record).operands;
            let name = |&id: &Id| {
                view.template(id).split_once("!DILocalVariable(name: \"")?.1.split('"').next()
            };
            let Some(name) = operands.iter().find_map(name) else { continue };
            for &id in operands.iter().filter(|&&id| is_value(trace, id)) {
                let names = variables.entry(id).or_default();
                names.extend((!names.contains(&name)).then_some(name));
            }
        }
    }
    variables
}
