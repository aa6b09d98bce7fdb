//! Finds a log's instructions in a build: which program it is, and where its subprograms were put.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail};

use super::code::{Built, Code};
use super::log::{Refusal, Visit};
use super::spelling::Spelled;
use crate::text::did_you_mean;
use crate::trace::Trace;

/// A program as the kernel got it: the loader appends the functions that it calls.
pub struct Loaded<'a> {
    /// Each with its first slot. The program is at 0.
    pub functions: BTreeMap<usize, &'a Code<'a>>,
}

/// The first instruction of a log that a program does not have.
struct Mismatch<'a> {
    visit: &'a Visit,
    built: Option<&'a str>,
    agreed: usize,
}

impl<'a> Loaded<'a> {
    /// The programs that `refusal` fits, of which there is at least one. `wanted` chooses among all.
    pub fn fitting(
        trace: &Trace,
        all: &'a [Code<'a>],
        refusal: &'a Refusal,
        wanted: &dyn Fn(&Code) -> bool,
    ) -> Result<Vec<Loaded<'a>>> {
        let has_programs = all.iter().any(|code| code.is_program);
        let is_candidate = |code: &&Code| match &refusal.program {
            Some(name) => code.name == *name,
            None => code.is_program || !has_programs,
        };
        let (mut fitting, mut nearest) = (Vec::new(), None::<(&Code, Mismatch)>);
        for program in all.iter().filter(is_candidate).filter(|code| wanted(code)) {
            let appended = Loaded::in_call_order(trace, all, program);
            let tried = match appended.compare(refusal) {
                Ok(()) => Ok(appended),
                Err(first) => {
                    let inferred = appended.by_the_log(trace, all, refusal);
                    inferred.compare(refusal).map(|()| inferred).map_err(|_| first)
                }
            };
            match tried {
                Ok(loaded) => fitting.push(loaded),
                Err(own) if nearest.as_ref().is_none_or(|(_, it)| own.agreed > it.agreed) => {
                    nearest = Some((program, own));
                }
                Err(_) => {}
            }
        }
        match (nearest, &refusal.program) {
            _ if !fitting.is_empty() => Ok(fitting),
            (Some((program, mismatch)), _) => Err(mismatch.error(program, refusal)),
            (None, Some(name)) if all.iter().all(|code| code.name != *name) => {
                let names: Vec<&str> = all.iter().map(|code| code.name.as_str()).collect();
                bail!(
                    "the log is of another build: this one has no program `{name}`{}",
                    did_you_mean(name, &names)
                )
            }
            (None, _) => bail!("--function names no program that the log is about"),
        }
    }

    pub fn program(&self) -> &'a Code<'a> {
        self.functions[&0]
    }

    /// The function that holds the kernel's `slot`, and its instruction there.
    pub fn at(&self, slot: usize) -> Option<(&'a Code<'a>, &'a Built<'a>)> {
        let (start, code) = self.functions.range(..=slot).next_back()?;
        Some((code, code.at(slot - start)?))
    }

    /// As libbpf lays them out: depth first, each function once.
    fn in_call_order(trace: &Trace, all: &'a [Code<'a>], program: &'a Code<'a>) -> Loaded<'a> {
        let (mut functions, mut end, mut pending) = (BTreeMap::new(), 0, vec![program]);
        while let Some(code) = pending.pop() {
            if functions.values().all(|other: &&Code| other.function != code.function) {
                functions.insert(end, code);
                end += code.slots.max(1);
                pending.extend(code.callees(trace, all).into_iter().rev());
            }
        }
        Loaded { functions }
    }

    /// Other loaders have other orders. A call in the log says where its callee is, and any other
    /// function is put where it accounts for most of the log.
    fn by_the_log(&self, trace: &Trace, all: &'a [Code<'a>], refusal: &Refusal) -> Loaded<'a> {
        let mut loaded = Loaded { functions: BTreeMap::from([(0, self.program())]) };
        let logged: BTreeMap<usize, Spelled> =
            refusal.path.iter().map(|visit| (visit.slot, Spelled::of_visit(visit))).collect();
        for visit in &refusal.path {
            let before = loaded.functions.range(..=visit.slot).next_back();
            let free = before.map_or(0, |(start, code)| start + code.slots);
            if visit.slot >= free {
                let others = self.functions.values().skip(1);
                let others = others.filter(|code| !loaded.holds(code));
                let places = others.flat_map(|&code| {
                    let starts =
                        code.instructions.iter().filter_map(|it| visit.slot.checked_sub(it.slot));
                    starts.filter(|&start| start >= free).map(move |start| (start, code))
                });
                let covered = |&(start, code): &(usize, &Code)| {
                    let mut own = logged.range(start..start + code.slots);
                    own.try_fold(0, |count, (slot, it)| {
                        fits(it, code.at(slot - start)?).then_some(count + 1)
                    })
                };
                let best = places
                    .filter_map(|place| Some((covered(&place)?, place)))
                    .max_by_key(|it| it.0);
                let Some((_, (start, code))) = best else { break };
                loaded.functions.insert(start, code);
            }
            if let Some((caller, call)) =
                loaded.at(visit.slot).filter(|it| it.1.spelled().starts_with("call"))
                && let Some(callee) =
                    call.spelled().target().and_then(|it| caller.neighbour(trace, all, it))
                && let Some(distance) = logged[&visit.slot].distance()
                && let Some(start) = (visit.slot + 1).checked_add_signed(distance as i32 as isize)
                && start >= self.program().slots
                && !loaded.holds(callee)
            {
                loaded.functions.entry(start).or_insert(callee);
            }
        }
        loaded
    }

    fn holds(&self, code: &Code) -> bool {
        self.functions.values().any(|other| other.function == code.function)
    }

    fn compare(&self, refusal: &'a Refusal) -> Result<(), Mismatch<'a>> {
        for (agreed, visit) in refusal.path.iter().enumerate() {
            let built = self.at(visit.slot).map(|(_, built)| built);
            if !built.is_some_and(|built| fits(&Spelled::of_visit(visit), built)) {
                return Err(Mismatch { visit, built: built.map(|it| it.text.as_str()), agreed });
            }
        }
        Ok(())
    }
}

fn fits(logged: &Spelled, built: &Built) -> bool {
    logged.is_print_of(&built.spelled(), built.allowance)
}

impl Mismatch<'_> {
    fn error(&self, program: &Code, refusal: &Refusal) -> anyhow::Error {
        let (slot, logged, name) =
            (self.visit.slot, Spelled::of_visit(self.visit).text(), &program.name);
        let whose = match refusal.program {
            Some(_) => format!("this build's `{name}`"),
            None => format!("the nearest program here, `{name}`,"),
        };
        let built = self.built.map_or("none there".to_owned(), |text| format!("`{text}`"));
        anyhow!(
            "the log is of another build: its instruction {slot} is `{logged}`, and {whose} has {built}\n\
             give the source, the flags and the compiler that made the object, or record its build with `irstep build`"
        )
    }
}
