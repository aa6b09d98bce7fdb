//! Shows what a pass saw. Each lens is a pure function of a module, and holds any half-edited state.
//!
//! A lens works out plain data, and turns that into a [`Picture`] or JSON, so that the debugger
//! and the commands say the same thing. Nothing here knows of LLVM, the trace or the terminal.

mod alloca;
mod bpf;
mod debug_node;
mod gep;
mod source_names;
pub mod tbaa;
#[cfg(test)]
mod tests;
mod unread;

use std::sync::Arc;

pub use bpf::{Relocation, Spelling, caption as relocation_caption};
pub use gep::Costs;

use crate::ir::{Function, Module, Placed};
use crate::text::Picture;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Lens {
    /// How SROA slices and partitions each alloca
    Alloca,
    /// The struct path of each `!tbaa` tag, and which accesses may alias
    Tbaa,
    /// CO-RE access chains, and the relocations that they become
    Bpf,
    /// The offset that each `getelementptr` computes, and what it promises
    Gep,
    /// What irstep's own scalarrepl makes of each alloca, beside SROA's partitions
    Scalarrepl,
}

/// One function as a lens is to look at it. Instructions are named by `Placed::key`.
#[derive(Clone, Copy)]
pub struct LensInput<'a> {
    pub module: &'a Module<'a>,
    pub function: &'a Function,
    /// The instruction under the cursor, which may be one that the step erased.
    pub cursor: Option<u32>,
    /// An instruction that the user has marked, to compare with the one under the cursor.
    pub marked: Option<u32>,
    /// The step that led here.
    pub step: Option<StepInput<'a>>,
    /// What LLVM's cost model says of this state, if anyone asked.
    pub costs: Option<&'a Costs>,
    /// Draw everything in the function, and not only what the cursor or the step is about.
    pub is_whole: bool,
    /// In columns. Rows should fit; longer ones are cut.
    pub width: usize,
}

/// An instruction has the same key in every state of its function.
#[derive(Clone, Copy)]
pub struct StepInput<'a> {
    /// LLVM's name, such as `SROAPass`.
    pub pass: &'a str,
    pub before: &'a Function,
    /// The function before and after the whole step, of which this may be only a part.
    pub around_whole: &'a dyn Fn() -> [Arc<Function>; 2],
    /// The instructions that it inserted, moved, modified, replaced or erased, the main one first.
    pub changed: &'a [u32],
    /// Each replaced instruction, with the instruction that replaces it.
    pub replaced: &'a [(u32, u32)],
    /// The function just before the step of this pass run that inserted an instruction.
    pub before_birth_of: &'a dyn Fn(u32) -> Option<Arc<Function>>,
}

impl Lens {
    /// The more particular ones first.
    pub const ALL: [Lens; 5] = [Lens::Bpf, Lens::Alloca, Lens::Scalarrepl, Lens::Tbaa, Lens::Gep];

    pub fn title(self) -> &'static str {
        match self {
            Lens::Alloca => "Alloca partitions",
            Lens::Tbaa => "TBAA paths",
            Lens::Bpf => "BPF access chains",
            Lens::Gep => "GEP",
            Lens::Scalarrepl => "scalarrepl and SROA",
        }
    }

    /// What to say in place of an empty picture, of one function or of all.
    pub fn absence(self, function: Option<&str>) -> String {
        let fact = match self {
            Lens::Alloca | Lens::Scalarrepl => "There is no alloca",
            Lens::Tbaa => "No access has a TBAA tag",
            Lens::Bpf => "There is no CO-RE access or relocation",
            Lens::Gep => "There is no getelementptr",
        };
        let place = function.map(|name| format!(" in @{name}")).unwrap_or_default();
        format!("{fact}{place} at this step.")
    }

    /// The lens that has most to say about the scene's step or, where there is none, its cursor.
    pub fn fitting(input: LensInput) -> Option<Lens> {
        Lens::ALL.into_iter().find(|lens| match lens {
            Lens::Alloca => alloca::fits(input),
            Lens::Tbaa => tbaa::fits(input),
            Lens::Bpf => bpf::fits(input),
            Lens::Gep => gep::fits(input),
            Lens::Scalarrepl => alloca::scalarrepl::fits(input),
        })
    }

    /// Empty where the function has nothing for this lens.
    pub fn draw(self, input: LensInput) -> Picture {
        if unread::is_understood(input.function) {
            return self.draw_understood(input);
        }
        if matches!(self, Lens::Alloca | Lens::Scalarrepl) {
            return unread::warning(input, "it cannot tell what becomes of the allocas");
        }
        let mut warning = unread::warning(input, "this pane leaves it out");
        let rest = self.draw_understood(input);
        warning.gap();
        warning.focus = rest.focus.map(|row| row + warning.rows.len());
        warning.rows.extend(rest.rows);
        warning
    }

    fn draw_understood(self, input: LensInput) -> Picture {
        match self {
            Lens::Alloca => alloca::draw(input),
            Lens::Tbaa => tbaa::draw(input),
            Lens::Bpf => bpf::draw(input),
            Lens::Gep => gep::draw(input),
            Lens::Scalarrepl => alloca::scalarrepl::draw(input),
        }
    }

    /// Covers `module.functions`, and `costs` are theirs, in the same order.
    pub fn json(self, module: &Module, costs: &[Arc<Costs>]) -> serde_json::Value {
        let mut object = match self {
            Lens::Alloca => alloca::json(module),
            Lens::Tbaa => tbaa::json(module),
            Lens::Bpf => bpf::json(module),
            Lens::Gep => gep::json(module, costs),
            Lens::Scalarrepl => alloca::scalarrepl::json(module),
        };
        let unread = unread::json(module);
        if !unread.is_empty() {
            object["not_understood"] = unread.into();
        }
        object
    }
}

impl<'a> LensInput<'a> {
    /// All of a function, with no cursor and no step.
    pub fn whole(module: &'a Module<'a>, function: &'a Function, width: usize) -> Self {
        LensInput {
            module,
            function,
            cursor: None,
            marked: None,
            step: None,
            costs: None,
            is_whole: true,
            width,
        }
    }

    /// The function as it is and then, for what the step erased, as it was.
    fn states(self) -> impl Iterator<Item = &'a Function> {
        [self.function].into_iter().chain(self.step.map(|step| step.before))
    }
}

fn keyed(function: &Function, key: u32) -> Option<&Placed> {
    Some(&function[function.position_of(key)?])
}
