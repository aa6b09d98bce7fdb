//! Infers from a build's index which function of a link goes on from which of a compilation.

use rustc_hash::FxHashMap;

use super::index::Entry;
use super::{BuildStage, is_number};
use crate::ir::name::without_promotion;

/// A trace of the index, and a position among its functions.
pub type Listing = (usize, usize);

/// One function's stages: the first, and then one for each link that took it in.
pub type History = Vec<Listing>;

/// What must be alike, besides the name.
#[derive(PartialEq, Eq, Hash)]
struct Likeness<'a> {
    name: &'a str,
    module: Option<&'a str>,
    code: Option<u32>,
}

/// The closest comes first. Full LTO merges the modules, so there only the code tells.
fn likenesses<'a>(name: &'a str, module: &'a str, code: u32) -> [Likeness<'a>; 3] {
    [(Some(module), Some(code)), (Some(module), None), (None, Some(code))]
        .map(|(module, code)| Likeness { name, module, code })
}

/// The histories that are alike in one way.
#[derive(Default)]
struct Candidates {
    histories: Vec<usize>,
    taken: usize,
}

/// `entries` have the earlier stages first.
pub fn histories(entries: &[Entry]) -> Vec<History> {
    let mut histories: Vec<History> = Vec::new();
    let mut compiled: FxHashMap<Likeness, Candidates> = FxHashMap::default();
    for (trace, Entry { run, functions, .. }) in entries.iter().enumerate() {
        for (position, function) in functions.iter().enumerate() {
            let name = without_promotion(&function.name);
            let mut own = histories.len();
            match (run.stage, function.enters, function.leaves) {
                (BuildStage::Compile, _, Some(code)) => {
                    for likeness in likenesses(name, &run.module, code) {
                        compiled.entry(likeness).or_default().histories.push(own);
                    }
                }
                (BuildStage::Link, Some(code), _) => {
                    let renamed = without_number(name).map(|name| Likeness {
                        name,
                        module: None,
                        code: Some(code),
                    });
                    let mut ways = likenesses(name, &run.module, code).into_iter().chain(renamed);
                    own = ways.find_map(|it| Some(compiled.get_mut(&it)?.take())).unwrap_or(own);
                }
                _ => {}
            }
            match histories.get_mut(own) {
                Some(history) => history.push((trace, position)),
                None => histories.push(vec![(trace, position)]),
            }
        }
    }
    histories
}

impl Candidates {
    /// They take turns, so that identical functions of two modules each get their own link.
    fn take(&mut self) -> usize {
        self.taken += 1;
        self.histories[(self.taken - 1) % self.histories.len()]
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
        assert_eq!(found, [vec![(0, 0), (3, 0), (4, 0)], vec![(1, 0), (2, 0)], vec![(5, 0)]]);
    }

    #[test]
    fn a_merged_module_is_sorted_out_by_code() {
        let found = histories(&[
            entry("a.c", Compile, &[("helper", 1), ("same", 5)]),
            entry("b.c", Compile, &[("helper", 2), ("same", 5)]),
            entry("ld-temp.o", Link, &[("helper", 2), ("helper.3", 1), ("same", 5), ("same.4", 5)]),
        ]);
        let links: Vec<_> = found.iter().map(|history| history[1].1).collect();
        assert_eq!(links, [1, 2, 0, 3]);
    }
}
