//! Which of a trace's functions `--function` means, and which of its steps `--where` does.

use anyhow::{Error, Result, anyhow, ensure};
use rustc_hash::FxHashSet;

use crate::ir::name::{matches_function, select_functions};
use crate::query::filter::{Filter, Matcher, Vocabulary};
use crate::text::Mistake;
use crate::trace::{Id, Trace, View};

/// `None` if no function was named, which chooses the whole module.
pub struct Chosen(pub Option<FxHashSet<Id>>);

impl Chosen {
    /// `None` is what lies outside any function.
    pub fn has(&self, function: Option<Id>) -> bool {
        self.0.as_ref().is_none_or(|chosen| function.is_some_and(|id| chosen.contains(&id)))
    }

    /// The named ones that `view` has, in its order.
    pub fn within(&self, view: View) -> Option<Vec<Id>> {
        let chosen = self.0.as_ref()?;
        Some(view.children(Id::FUNCTIONS).filter(|id| chosen.contains(id)).collect())
    }
}

/// The functions that `names` choose, at any moment of the trace.
pub fn choose(trace: &Trace, names: &[String]) -> Result<Chosen> {
    if names.is_empty() || !trace.has_started() {
        return Ok(Chosen(None));
    }
    let kept = &trace.header().functions;
    let mut chosen = FxHashSet::default();
    for name in names {
        let functions = trace.slots(Id::FUNCTIONS).map(|slot| slot.entity);
        let named = functions.flat_map(|id| names_of(trace, id).map(move |own| (id, own)));
        let mut found = select_functions(name, named);
        ensure!(!found.is_empty(), "the trace has no function named `{name}`");
        found.retain(|&id| kept.is_empty() || kept.iter().any(|kept| is_named(trace, id, kept)));
        ensure!(
            !found.is_empty(),
            "the trace has no steps of `{name}`: it was recorded with --function {}",
            kept.join(" --function ")
        );
        chosen.extend(found);
    }
    Ok(Chosen(Some(chosen)))
}

fn is_named(trace: &Trace, function: Id, wanted: &str) -> bool {
    names_of(trace, function).any(|own| matches_function(wanted, own))
}

fn names_of(trace: &Trace, function: Id) -> impl Iterator<Item = &str> {
    let (last, first) = (trace.lasting_name(function), trace.at(trace.start()).name(function));
    [last].into_iter().chain(Some(first).filter(|first| *first != last))
}

/// The text of `--where`.
pub struct Where<'a>(&'a str);

impl<'a> Where<'a> {
    /// Recording may take long, so this refuses at once what is wrong for any trace.
    pub fn new(text: Option<&'a str>) -> Result<Where<'a>> {
        let filter = Where(text.unwrap_or_default());
        Filter::parse(filter.0).map_err(|mistake| filter.refuse(mistake))?;
        Ok(filter)
    }

    pub fn matcher(&self, trace: &Trace) -> Result<Matcher> {
        let filter = Vocabulary::default().read(trace, self.0);
        Ok(Matcher::new(&filter.map_err(|mistake| self.refuse(mistake))?))
    }

    fn refuse(&self, mistake: Mistake) -> Error {
        anyhow!("in --where: {}", mistake.pointing_into(self.0))
    }
}
