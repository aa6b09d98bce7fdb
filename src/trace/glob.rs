//! The pattern of `--only`, which chooses source files and crates.

use std::fmt;
use std::str::FromStr;

use ::glob::{Pattern, PatternError};

use super::CompilerRun;

#[derive(Clone, Debug)]
pub struct Glob(Pattern);

impl FromStr for Glob {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Glob, PatternError> {
        Pattern::new(text.trim_start_matches("./")).map(Glob)
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl CompilerRun {
    /// Whether `glob` matches the source file's path, or an end of it down to its name, or the crate.
    /// A module's exact name matches too, which picks one codegen unit of a crate.
    pub fn matches(&self, Glob(pattern): &Glob) -> bool {
        let owner = self.owner.as_str();
        let tails = owner.match_indices('/').map(|(at, _)| &owner[at + 1..]);
        let mut names = [owner].into_iter().chain(tails);
        // Cargo writes a package's `-` as `_` in the name of its crate.
        let is_crate = !owner.contains(['/', '.']);
        let as_crate = || Pattern::new(&pattern.as_str().replace('-', "_"));
        names.any(|name| pattern.matches(name) || pattern.as_str() == name)
            || pattern.as_str() == self.module
            || is_crate && as_crate().is_ok_and(|pattern| pattern.matches(owner))
    }

    /// Whether `--only` chooses it: by any of `globs`, or because there is none.
    pub fn is_chosen_by(&self, globs: &[Glob]) -> bool {
        globs.is_empty() || globs.iter().any(|glob| self.matches(glob))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_paths_by_their_ends_and_crates_by_either_spelling() {
        for (glob, owner, expected) in [
            ("parse.c", "/p/src/parse.c", true),
            ("./src/*.c", "/p/src/parse.c", true),
            ("/p/src/parse.c", "/p/src/parse.c", true),
            ("a[1].c", "src/a[1].c", true),
            ("regex-*", "regex_syntax", true),
            ("se.c", "/p/src/parse.c", false),
            ("src", "/p/src/parse.c", false),
            ("a-b.c", "a_b.c", false),
        ] {
            let run = CompilerRun { owner: owner.to_owned(), ..CompilerRun::default() };
            assert_eq!(run.matches(&glob.parse().unwrap()), expected, "{glob} on {owner}");
        }
    }
}
