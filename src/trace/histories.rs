//! Infers from a build's index which function of a link or a back end goes on from which earlier one.

use rustc_hash::FxHashMap;

use super::index::Entry;
use super::{BuildStage, is_number};
use crate::ir::name::without_promotion;

/// A trace of the index, and a position among its functions.
pub type Listing = (usize, usize);

/// One function's stages: the first, one for each link that took it in, and one for each back end.
pub type History = Vec<Listing>;

#[derive(Default)]
pub struct Histories {
    pub all: Vec<History>,
    /// Each later stage, after the one that it goes on from.
    pub ties: Vec<(Listing, Listing)>,
}

/// What must be alike, besides the name.
#[derive(PartialEq, Eq, Hash)]
struct Likeness<'a> {
    /// That of the earlier pipeline.
    stage: BuildStage,
    name: &'a str,
    module: Option<&'a str>,
    code: Option<u32>,
}

/// The closest comes first. Full LTO merges the modules, so there only the code tells.
fn likenesses<'a>(
    stage: BuildStage,
    name: &'a str,
    module: &'a str,
    code: u32,
) -> [Likeness<'a>; 3] {
    [(Some(module), Some(code)), (Some(module), None), (None, Some(code))]
        .map(|(module, code)| Likeness { stage, name, module, code })
}

/// The results of pipelines that are alike in one way, each with its history.
#[derive(Default)]
struct Candidates {
    results: Vec<(usize, Listing)>,
    /// By links, and by back ends.
    taken: [usize; 2],
}

/// `entries` have the earlier stages first.
pub fn histories(entries: &[Entry]) -> Histories {
    let mut found = Histories::default();
    let mut results: FxHashMap<Likeness, Candidates> = FxHashMap::default();
    for (trace, Entry { run, functions, .. }) in entries.iter().enumerate() {
        let earlier_stage = match run.back_end {
            true => Some(run.stage),
            false => (run.stage == BuildStage::Link).then_some(BuildStage::Compile),
        };
        for (position, function) in functions.iter().enumerate() {
            let (name, listing) = (without_promotion(&function.name), (trace, position));
            let earlier = earlier_stage.zip(function.enters).and_then(|(stage, code)| {
                let renamed = without_number(name).filter(|_| !run.back_end);
                let renamed =
                    renamed.map(|name| Likeness { stage, name, module: None, code: Some(code) });
                let mut ways =
                    likenesses(stage, name, &run.module, code).into_iter().chain(renamed);
                ways.find_map(|it| Some(results.get_mut(&it)?.take(run.back_end)))
            });
            let own = earlier.map_or(found.all.len(), |(history, _)| history);
            found.ties.extend(earlier.map(|(_, earlier)| (earlier, listing)));
            match found.all.get_mut(own) {
                Some(history) => history.push(listing),
                None => found.all.push(vec![listing]),
            }
            if let Some(code) = function.leaves.filter(|_| !run.back_end) {
                for likeness in likenesses(run.stage, name, &run.module, code) {
                    results.entry(likeness).or_default().results.push((own, listing));
                }
            }
        }
    }
    // The last tie says where a function goes on. If it is both compiled and linked, that is the link.
    found.ties.sort_by_key(|(_, later)| !entries[later.0].run.back_end);
    found
}

impl Candidates {
    /// They take turns, so that identical functions of two modules each get their own link.
    fn take(&mut self, is_back_end: bool) -> (usize, Listing) {
        let taken = &mut self.taken[usize::from(is_back_end)];
        *taken += 1;
        self.results[(*taken - 1) % self.results.len()]
    }
}

/// Merging renames the second local `helper` to something like `helper.12`.
fn without_number(name: &str) -> Option<&str> {
    name.rsplit_once('.').filter(|(_, number)| is_number(number)).map(|(stem, _)| stem)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::CompilerRun;
    use crate::trace::index::ListedFunction;
    use BuildStage::{Compile, Link};

    fn entry(module: &str, stage: BuildStage, functions: &[(&str, u32)]) -> Entry {
        let function = |&(name, code): &(&str, u32)| ListedFunction {
            name: name.to_owned(),
            enters: Some(code),
            leaves: Some(code),
            ..ListedFunction::default()
        };
        let run = CompilerRun { module: module.to_owned(), stage, ..CompilerRun::default() };
        Entry {
            file: String::new(),
            run,
            steps: 0,
            functions: functions.iter().map(function).collect(),
        }
    }

    #[test]
    fn thin_links_go_on_from_their_own_modules() {
        let found = histories(&[
            entry("a.c", Compile, &[("helper", 1)]),
            entry("b.c", Compile, &[("helper", 1)]),
            entry("b.c", Link, &[("helper.llvm.77", 2)]),
            entry("a.c", Link, &[("helper", 1)]),
            entry("a.c", Link, &[("helper", 1)]),
            entry("prebuilt.c", Link, &[("helper", 3)]),
        ]);
        assert_eq!(found.all, [vec![(0, 0), (3, 0), (4, 0)], vec![(1, 0), (2, 0)], vec![(5, 0)]]);
    }

    #[test]
    fn a_back_end_goes_on_from_the_pipeline_of_its_own_stage() {
        let back_end = |stage| {
            let mut entry = entry("a.c", stage, &[("f", 1)]);
            entry.run.back_end = true;
            entry
        };
        let [compiled, linked] = [Compile, Link].map(|stage| entry("a.c", stage, &[("f", 1)]));
        let found = histories(&[compiled, linked, back_end(Compile), back_end(Link)]);
        let ties: Vec<_> = found.ties.iter().map(|(earlier, later)| (earlier.0, later.0)).collect();
        assert_eq!((found.all.len(), ties), (1, vec![(0, 2), (1, 3), (0, 1)]));
    }

    #[test]
    fn a_merged_module_is_sorted_out_by_code() {
        let found = histories(&[
            entry("a.c", Compile, &[("helper", 1), ("same", 5)]),
            entry("b.c", Compile, &[("helper", 2), ("same", 5)]),
            entry("ld-temp.o", Link, &[("helper", 2), ("helper.3", 1), ("same", 5), ("same.4", 5)]),
        ]);
        let links: Vec<_> = found.all.iter().map(|history| history[1].1).collect();
        assert_eq!(links, [1, 2, 0, 3]);
    }
}
