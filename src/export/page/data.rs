//! What the page's script reads. `script/data.d.ts` declares the same shapes.

use std::collections::BTreeMap;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

#[derive(Default, Serialize)]
pub struct Data {
    pub title: String,
    /// How the trace was recorded.
    pub about: String,
    pub notices: Vec<String>,
    pub functions: Vec<String>,
    /// Those of `functions` that are machine code.
    pub machine: Vec<u32>,
    /// Values from this number on are registers.
    pub registers: u32,
    pub words: Pool<Word>,
    pub lines: Pool<Line>,
    /// Sets of `definitions`.
    pub needs: Pool<Vec<u32>>,
    pub definitions: Pool<Definition>,
    /// By value: the step that made it, and its pass. What is not here was in the input.
    pub births: BTreeMap<u32, (Option<usize>, String)>,
    /// The rows of panels: pieces of text, each with its class.
    pub drawn: Pool<Vec<(&'static str, String)>>,
    pub steps: Vec<Scene>,
    pub slides: Vec<Scene>,
}

/// A token of IR.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Word {
    /// As LLVM spells it, with the space before it.
    pub text: String,
    pub class: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub demangled: Option<String>,
    /// The entity that it names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extra: Option<Extra>,
}

/// A part of a line that can be left out.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Extra {
    /// An alignment or an attribute.
    Promise,
    Attachment,
    /// An attachment that leads to debug info, which is not in the page.
    Debug,
}

/// Its entity, its words, and what it needs.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Line(pub u32, pub Vec<u32>, pub u32);

/// A line that a copy needs outside its function: its place among the others, its entity, its text.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct Definition(pub u8, pub u32, pub String);

/// A step, a finding or a slide.
#[derive(Default, Serialize)]
pub struct Scene {
    /// What a link says after its `#`.
    pub id: String,
    /// Such as `Step 85`.
    pub name: String,
    /// Steps of one pass run have the same.
    pub run: Option<u32>,
    pub pass: String,
    /// The name of the function.
    pub unit: String,
    pub caption: String,
    pub author: String,
    /// The author's address in LLVM's source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// Such as `inferred`.
    pub tags: Vec<String>,
    pub why: String,
    pub title: String,
    pub note: String,
    /// The value to mark.
    pub value: Option<u32>,
    /// What the verifier says of some entities' lines.
    pub labels: Vec<(u32, String)>,
    /// What a slide says of its needs, of a verdict and of a run, as rows of `Data::drawn`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<u32>,
    /// What a run gave, for the rows of all its parts and the gaps between them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<Option<Shown>>,
    /// A slide's changes in a few lines, each with its mark.
    pub summary: Vec<(&'static str, String)>,
    /// The rows that a slide names, of all its parts and the gaps between them.
    pub named: Vec<usize>,
    /// The line of source that a slide quotes, as a row of `Data::drawn`.
    pub source: Option<u32>,
    pub parts: Vec<Part>,
    pub panel: Option<Drawing>,
}

/// What stands beside a line: its text, its class, and whether the line was run.
#[derive(Serialize)]
pub struct Shown(pub String, pub &'static str, pub bool);

/// One function of a scene, or what lies outside any.
#[derive(Default, Serialize)]
pub struct Part {
    pub function: Option<u32>,
    /// Turns the function's lines in the last scene that had it into those after this one.
    pub patch: Vec<Splice>,
    pub marks: Vec<Marked>,
}

/// Where, in the old lines; how many go; and which come.
#[derive(Debug, PartialEq, Serialize)]
pub struct Splice(pub usize, pub usize, pub Vec<u32>);

/// Where, in the new lines; the mark; the line; the line to compare it with; and whether it is the
/// one at that place, and does not stand before it.
#[derive(Serialize)]
pub struct Marked(pub usize, pub &'static str, pub u32, pub Option<u32>, pub bool);

/// A panel, as rows of `Data::drawn`.
#[derive(Serialize)]
pub struct Drawing {
    pub title: String,
    pub wide: Vec<u32>,
    pub narrow: Vec<u32>,
}

/// Numbers each distinct item, and is written as a list of them.
pub struct Pool<T>(FxHashMap<T, u32>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool(FxHashMap::default())
    }
}

impl<T: Eq + Hash> Pool<T> {
    pub fn number(&mut self, item: T) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(item).or_insert(next)
    }
}

impl<T: Serialize> Serialize for Pool<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut items: Vec<(&T, &u32)> = self.0.iter().collect();
        items.sort_unstable_by_key(|&(_, number)| number);
        serializer.collect_seq(items.into_iter().map(|(item, _)| item))
    }
}
