//! Where LLVM's functions are defined. `.ci/list-authors` reads that from each release's object files.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Version;

/// Each line is a file, some releases, a class such as `GVNPass::*`, and its functions.
const TABLE: &str = include_str!("authors.txt");

/// By a function's own name: its class, its file and the releases that have it there.
static FUNCTIONS: LazyLock<FxHashMap<&str, Vec<[&str; 3]>>> = LazyLock::new(|| {
    let mut all: FxHashMap<&str, Vec<[&str; 3]>> = FxHashMap::default();
    for mut words in TABLE.lines().map(|line| line.split(' ')) {
        let [file, releases, class] = [(); 3].map(|()| words.next().unwrap_or_default());
        let place = [class.trim_end_matches('*'), file, releases];
        words.for_each(|name| all.entry(name).or_default().push(place));
    }
    all
});

impl Version {
    /// The address of `function` in LLVM's source at this version. Several files may have a
    /// function of one name, and then that of the nearest of `callers` counts.
    pub fn source_url<'a>(
        &self,
        function: &str,
        callers: impl Iterator<Item = &'a str>,
    ) -> Option<String> {
        let numbers: Vec<Option<u32>> =
            self.as_str().split('.').map(|it| it.parse().ok()).collect();
        // Only releases have tags, and their minor number is never 0.
        let [Some(major), Some(minor @ 1..), Some(patch)] = numbers[..] else { return None };
        let file = match files(function, major)[..] {
            [only] => only,
            ref several => {
                callers.into_iter().find_map(|caller| match files(caller, major)[..] {
                    [only] if several.contains(&only) => Some(only),
                    _ => None,
                })?
            }
        };
        // A browser goes to the first place that has the text, which has no namespace as a rule.
        let start = function.rmatch_indices("::").nth(1).map_or(0, |(at, _)| at + 2);
        Some(format!(
            "https://github.com/llvm/llvm-project/blob/llvmorg-{major}.{minor}.{patch}/llvm/lib/{file}#:~:text={}",
            &function[start..]
        ))
    }
}

fn files(function: &str, major: u32) -> Vec<&'static str> {
    let (class, name) = function.split_at(function.rfind("::").map_or(0, |at| at + 2));
    let has_release = |releases: &str| releases.split(',').any(|it| it.parse() == Ok(major));
    let places = FUNCTIONS.get(name).into_iter().flatten();
    places
        .filter(|[own, _, releases]| *own == class && has_release(releases))
        .map(|it| it[1])
        .collect()
}
