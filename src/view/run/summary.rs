//! Tells how a run went.

use super::{Blamed, Execution, Values};
use crate::semantics::{End, Scalar};
use crate::text::{clipped, counted};
use crate::trace::{Id, Trace};
use crate::view::story::{Paragraph, paragraph};
use crate::view::theme::Role;

/// The most calls, and the most facts of the world, that are listed.
const MOST: usize = 12;

impl Values {
    /// The result, and what is to blame for it.
    pub fn outcome(&self) -> Vec<Paragraph> {
        let after = match &self.after {
            Ok(after) => after,
            Err(mistake) => {
                let why = &mistake.message;
                return vec![paragraph(&[(Role::Warning, "not run here: "), (Role::Text, why)])];
            }
        };
        let ending = after.ending();
        let role = if after.fault().is_some() { Role::Error } else { Role::Strong };
        let mut first = paragraph(&[(Role::Global, &after.call), (role, &format!(" {ending}"))]);
        let earlier = [(&self.before, "before this step"), (&self.input, "in the input")];
        let changed = earlier.into_iter().find_map(|(run, when)| {
            Some((run.as_ref()?.ending(), when)).filter(|(old, _)| *old != ending)
        });
        if let Some((old, when)) = changed {
            first.extend(paragraph(&[(Role::Warning, &format!("; {when} it {old}"))]));
        }
        let mut all = vec![first];
        all.extend(after.blame());
        if let Some(fault) = self.input.as_ref().and_then(Execution::fault) {
            let is_told = after.fault().is_some_and(|own| own.to_string() == fault.to_string());
            let cause = if is_told { String::new() } else { format!(": {fault}") };
            let verdict = "the input already goes wrong, so LLVM may give any result";
            all.push(paragraph(&[(Role::Warning, verdict), (Role::Text, &cause)]));
        }
        all
    }

    /// The path, and what the run took from the world and did to it.
    pub fn course(&self) -> Vec<Paragraph> {
        let Ok(after) = &self.after else { return Vec::new() };
        let listed = |name: &str, items: &[String]| {
            let more = items.len().saturating_sub(MOST);
            let more = if more > 0 { format!("; and {more} more") } else { String::new() };
            let shown = items[..items.len().min(MOST)].join("; ");
            let pieces = [(Role::Dim, name), (Role::Text, &*shown), (Role::Dim, &*more)];
            (!items.is_empty()).then(|| paragraph(&pieces))
        };
        let path = paragraph(&[(Role::Dim, "path: "), (Role::Label, &after.path)]);
        let others = [listed("calls: ", &after.calls), listed("world: ", &after.world)];
        [path].into_iter().chain(others.into_iter().flatten()).collect()
    }

    /// All that is known of one line's value, if the margin does not say it all.
    pub fn of_line(&self, trace: &Trace, id: Id, is_old: bool) -> Option<Paragraph> {
        let (run, moment) = match is_old {
            true => (self.before.as_ref()?, self.call.before),
            false => (self.after.as_ref().ok()?, self.call.after),
        };
        let seen = run.seen.get(&id).filter(|_| !trace.at(moment).name(id).is_empty())?;
        let values = seen.history().or(seen.last.clone())?;
        let times = if seen.times > 1 { counted(seen.times, "time") } else { String::new() };
        let asides: Vec<&str> =
            [&*seen.bits, &times].into_iter().filter(|it| !it.is_empty()).collect();
        let asides = if asides.is_empty() { "" } else { &format!(" ({})", asides.join("; ")) };
        Some(paragraph(&[
            (Role::Local, &clipped(&trace.at(moment).reference(id), 40)),
            (Role::Dim, " = "),
            (Role::Constant, &values),
            (Role::Dim, asides),
        ]))
    }
}

impl Execution {
    /// Words that follow the call, such as `returns 5`.
    pub fn ending(&self) -> String {
        match &self.end {
            End::Returned(value) if value.lanes.is_empty() => "returns".to_owned(),
            End::Returned(value) => format!("returns {value}"),
            End::Unwound => "unwinds".to_owned(),
            End::Halted => "ends in a call that does not return".to_owned(),
            End::Undefined(_) => "has undefined behaviour".to_owned(),
            End::OutOfFuel => format!("has not ended within limit={} instructions", self.limit),
            End::Unmodelled(what) => format!("cannot go on: {what}"),
        }
    }

    /// What leaves the whole result without a meaning, if anything does.
    fn fault(&self) -> Option<&Blamed> {
        let is_poison = |lane: &Scalar| matches!(lane, Scalar::Poison(_));
        let is_spoiled = !matches!(&self.end, End::Returned(it) if !it.lanes.iter().all(is_poison));
        self.fatal_poison.as_ref().or(self.undefined.as_ref()).filter(|_| is_spoiled)
    }

    fn blame(&self) -> impl Iterator<Item = Paragraph> {
        let other = self.poison.as_ref().filter(|&it| Some(it) != self.fatal_poison.as_ref());
        let all = [
            (Role::Error, "undefined at ", self.undefined.as_ref()),
            (Role::Error, "poison from ", self.fatal_poison.as_ref()),
            (Role::Warning, "first poison at ", other),
            (Role::Warning, "another run may differ at ", self.doubt.as_ref()),
        ];
        all.into_iter().filter_map(|(role, name, blamed)| {
            Some(paragraph(&[(role, name), (Role::Text, &blamed?.to_string())]))
        })
    }
}
