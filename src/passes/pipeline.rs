//! A pipeline, in the syntax of `opt -passes`.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::OWN_PASS;
use crate::release::Release;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Pipeline(String);

impl Pipeline {
    /// Runs no pass, for work that only needs LLVM to read, verify or print a module.
    pub fn empty() -> Pipeline {
        "no-op-module".into()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Each word with the signs after it. A word that opens a nested pipeline keeps its parenthesis.
    fn pieces(&self) -> impl Iterator<Item = (&str, &str)> {
        let pieces = self.0.split_inclusive([',', '(', ')']);
        pieces.map(|piece| piece.split_at(piece.trim_end_matches([',', ')']).len()))
    }

    /// Its passes with their parameters, such as `licm<allowspeculation>`, and no adaptor.
    pub fn passes(&self) -> impl Iterator<Item = &str> {
        self.pieces().map(|(word, _)| word.trim()).filter(|word| is_pass(word))
    }

    /// The same without parameters.
    pub fn pass_names(&self) -> impl Iterator<Item = &str> {
        self.passes().map(Pipeline::name_of)
    }

    /// `licm` for `licm<allowspeculation>`.
    pub fn name_of(pass: &str) -> &str {
        pass.split('<').next().unwrap_or(pass).trim()
    }

    /// With other text for each pass that `replace` has some for. It is told if the pass is the first word.
    pub fn replacing<'a>(&self, replace: impl Fn(&str, bool) -> Option<&'a str>) -> Pipeline {
        let mut text = String::new();
        for (index, (word, signs)) in self.pieces().enumerate() {
            text += replace(word, index == 0).filter(|_| is_pass(word.trim())).unwrap_or(word);
            text += signs;
        }
        Pipeline(text)
    }

    /// Without the passes at its end by which a compiler writes the module out.
    pub fn without_writers(self) -> Pipeline {
        let (rest, last) = self.0.rsplit_once(',').unwrap_or(("", &self.0));
        match Pipeline::name_of(last) {
            name if name == "print" || name.ends_with("BitcodeWriterPass") => {
                Pipeline::from(rest).without_writers()
            }
            "" => Pipeline::empty(),
            _ => self,
        }
    }

    /// Whether `opt` would refuse it for naming irstep's own pass.
    pub fn has_own_pass(&self) -> bool {
        self.pieces().any(|(word, _)| word == OWN_PASS)
    }

    /// Whether it holds a level, as `default<O2>` does, and so many passes that it does not name.
    pub fn has_level(&self) -> bool {
        self.0.contains("<O")
    }

    /// The level of the back end that goes with it. Without one of its own, that is `llc`'s.
    pub fn back_end_level(&self) -> i32 {
        [0, 1, 3].into_iter().find(|level| self.0.contains(&format!("<O{level}>"))).unwrap_or(2)
    }

    /// As `release` takes it, and the attributes that must stand for its `Os` or `Oz` there.
    pub fn for_release(&self, release: &Release) -> (Pipeline, &'static [&'static str]) {
        let (mut text, mut attributes) = (self.0.clone(), &[][..]);
        let levels = [("<Os", &["optsize"][..]), ("<Oz", &["optsize", "minsize"][..])];
        for (level, needed) in levels.into_iter().filter(|_| !release.has_size_pipelines) {
            if text.contains(level) {
                (text, attributes) = (text.replace(level, "<O2"), needed);
            }
        }
        if !release.has_libcall_analysis {
            text = text.replace("require<libcall-lowering-info>,", "");
        }
        (Pipeline(text), attributes)
    }
}

fn is_pass(word: &str) -> bool {
    !word.is_empty() && !word.ends_with('(')
}

impl<Text: Into<String>> From<Text> for Pipeline {
    fn from(text: Text) -> Pipeline {
        Pipeline(text.into())
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writers_at_the_end_are_dropped() {
        let without = |text: &str| Pipeline::from(text).without_writers().0;
        assert_eq!(without("function(a,print),verify,print"), "function(a,print),verify");
        assert_eq!(without("a,ThinLTOBitcodeWriterPass"), "a");
        assert_eq!(without("BitcodeWriterPass"), "no-op-module");
    }

    #[test]
    fn adaptors_are_no_passes() {
        let pipeline = Pipeline::from("function(sroa<modify-cfg>, loop(licm)),function-attrs");
        assert_eq!(pipeline.pass_names().collect::<Vec<_>>(), ["sroa", "licm", "function-attrs"]);
        let replaced = pipeline.replacing(|pass, _| pass.contains("function").then_some("x"));
        assert_eq!(replaced.as_str(), "function(sroa<modify-cfg>, loop(licm)),x");
    }
}
