//! Which program ran a recorded pipeline, and on what part of a build.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CompilerRun {
    /// The program's name without its folder, such as `clang-22` or `ld.lld`.
    pub program: String,
    /// The source file, or rustc's codegen unit, or the linker's name for a merged module.
    pub module: String,
    /// The source file or the crate that the module comes from.
    pub owner: String,
    pub stage: BuildStage,
    /// It is the back end that follows that stage's pipeline.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub back_end: bool,
    /// The compiler gave local values no names.
    pub discards_names: bool,
}

/// A function passes through the stages in this order.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum BuildStage {
    #[default]
    Compile,
    /// Link-time optimization, which rustc also runs over the codegen units of one crate.
    Link,
}

impl BuildStage {
    pub fn name(self) -> &'static str {
        match self {
            BuildStage::Compile => "compile",
            BuildStage::Link => "link",
        }
    }
}

impl CompilerRun {
    /// Such as `parse.c (link)`.
    pub fn label(&self) -> String {
        format!("{} ({})", self.module, self.stage_label())
    }

    pub fn stage_label(&self) -> &'static str {
        if self.back_end { "back end" } else { self.stage.name() }
    }

    /// Its place in a build. Back ends come last, so no other step's number depends on them.
    pub fn rank(&self) -> (bool, BuildStage) {
        (self.back_end, self.stage)
    }

    pub(super) fn texts_mut(&mut self) -> [&mut String; 3] {
        [&mut self.program, &mut self.module, &mut self.owner]
    }
}
