//! Which of a trace's functions `--function` means, and which of its steps `--where` does.

use anyhow::{Error, Result, anyhow, bail, ensure};
use rustc_hash::FxHashSet;

use crate::ir::name::{matches_function, select_functions};
use crate::judge::{Sieve, Solvers};
use crate::query::filter::{Filter, Vocabulary};
use crate::text::{Mistake, nearest};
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

/// The functions that `names` choose, at any moment of the trace, and their machine functions.
pub fn choose(trace: &Trace, names: &[String]) -> Result<Chosen> {
    if names.is_empty() || !trace.has_started() {
        return Ok(Chosen(None));
    }
    let kept = &trace.header().functions;
    let mut chosen = FxHashSet::default();
    for name in names {
        let functions = trace.slots(Id::FUNCTIONS).map(|slot| slot.entity);
        let named = functions.flat_map(|id| names_of(trace, id).map(move |own| (id, own)));
        let mut found = trace.through_stages(select_functions(name, named));
        ensure!(!found.is_empty(), "the trace has no function named `{name}`");
        let is_kept = |id| kept.iter().any(|kept| is_named(trace, trace.first_self(id), kept));
        found.retain(|&id| kept.is_empty() || is_kept(id));
        ensure!(
            !found.is_empty(),
            "the trace has no steps of `{name}`: it was recorded with --function {}",
            kept.join(" --function ")
        );
        chosen.extend(found.iter().filter_map(|&id| trace.machine_function(id)));
        chosen.extend(found);
    }
    Ok(Chosen(Some(chosen)))
}

/// The functions whose steps the recording kept. One module of a build may have only some of them.
pub fn recorded(trace: &Trace) -> Chosen {
    let kept = &trace.header().functions;
    let found = kept.iter().filter_map(|name| choose(trace, std::slice::from_ref(name)).ok()?.0);
    Chosen((!kept.is_empty()).then(|| found.flatten().collect()))
}

/// Recording may take long, so this refuses at its start a name that the input does not define.
pub fn check_defined(trace: &Trace, names: &[String]) -> Result<()> {
    if names.is_empty() || !trace.has_started() {
        return Ok(());
    }
    let input = trace.at(trace.start());
    let defined = input.children(Id::FUNCTIONS).filter(|&id| input.children(id).next().is_some());
    let defined: Vec<&str> = defined.map(|id| input.name(id)).collect();
    let is_missing = |wanted: &&String| !defined.iter().any(|own| matches_function(wanted, own));
    let Some(wanted) = names.iter().find(is_missing) else { return Ok(()) };
    let labels = defined.iter().map(|own| trace.label_of_symbol(own));
    let near = nearest(wanted, labels, 0.0).into_iter().next();
    let hint = near.map(|name| format!("; the nearest is `{name}`")).unwrap_or_default();
    bail!("the module defines no function named `{wanted}`{hint}")
}

fn is_named(trace: &Trace, function: Id, wanted: &str) -> bool {
    names_of(trace, function).any(|own| matches_function(wanted, own))
}

fn names_of(trace: &Trace, function: Id) -> impl Iterator<Item = &str> {
    let (last, first) =
        (trace.lasting_name(function), trace.at(trace.section_of(function).start()).name(function));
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

    pub fn matcher(&self, trace: &Trace) -> Result<Sieve> {
        let filter = Vocabulary::default().read(trace, self.0);
        Ok(Sieve::new(&filter.map_err(|mistake| self.refuse(mistake))?, Solvers::find))
    }

    fn refuse(&self, mistake: Mistake) -> Error {
        anyhow!("in --where: {}", mistake.pointing_into(self.0))
    }
}
