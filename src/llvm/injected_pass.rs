//! Lets a pass that LLVM does not have run within a pipeline.
//!
//! A *marker*, a function pass that does nothing, holds its place, and `invalidate<all>` follows.
//! The injected pass works when the log announces the marker. To the listener the two are one run of the injected pass.

use std::cell::Cell;

use super::log::Line;

/// Given the name of a function, which is empty for an unnamed one.
pub type Work = dyn Fn(&[u8]);

pub struct InjectedPass {
    pub name: &'static str,
    pub marker: Marker,
    pub work: Box<Work>,
}

#[derive(Clone, Copy)]
pub struct Marker {
    /// Its name in a pipeline.
    pub word: &'static str,
    /// The start of its name in the log, and a word within that name.
    class: [&'static str; 2],
}

impl Marker {
    /// The second serves a pipeline that has the first for its own sake.
    pub const ALL: [Marker; 2] = [
        Marker { word: "no-op-function", class: ["NoOpFunctionPass", ""] },
        Marker {
            word: "invalidate<no-op-function>",
            class: ["InvalidateAnalysisPass<", "NoOpFunctionAnalysis"],
        },
    ];

    /// The passes that stand for the injected pass in a function pipeline.
    pub fn passes(self) -> String {
        format!("{},invalidate<all>", self.word)
    }

    fn is(self, class: &str) -> bool {
        class.starts_with(self.class[0]) && class.contains(self.class[1])
    }
}

const INVALIDATION: &str = "InvalidateAllAnalysesPass";

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Away,
    Working,
    Invalidating,
}

thread_local! {
    static INJECTED: Cell<Option<&'static InjectedPass>> = const { Cell::new(None) };
    static PHASE: Cell<Phase> = const { Cell::new(Phase::Away) };
}

impl InjectedPass {
    /// From now on the marker stands for this pass. LLVM must log where passes begin.
    pub fn install(self) {
        INJECTED.set(Some(Box::leak(Box::new(self))));
    }
}

/// What the listener is to hear of `line`. Sets `due` to the function that the injected pass is to work on.
pub(super) fn translate_log<'a>(line: Line<'a>, due: &mut Option<Vec<u8>>) -> Option<Line<'a>> {
    let Some(injected) = INJECTED.get() else { return Some(line) };
    match (PHASE.get(), line) {
        // The passes that the injected pass runs itself are part of its run.
        (Phase::Working, Line::PassBegins { .. } | Line::PassEnds { .. }) => None,
        (_, Line::PassBegins { pass, unit }) if injected.marker.is(pass) => {
            *due = Some(unit.to_vec());
            Some(Line::PassBegins { pass: injected.name, unit })
        }
        (_, Line::PassEnds { pass, unit }) if injected.marker.is(pass) => {
            PHASE.set(Phase::Invalidating);
            Some(Line::PassEnds { pass: injected.name, unit })
        }
        (Phase::Invalidating, Line::PassBegins { pass: INVALIDATION, .. }) => None,
        (Phase::Invalidating, line @ Line::PassEnds { pass, .. }) => {
            PHASE.set(Phase::Away);
            (pass != INVALIDATION).then_some(line)
        }
        (_, line) => Some(line),
    }
}

/// Neither the log's reader nor the listener may be borrowed, or the injected pass's edits go unheard.
pub(super) fn work_on(function: &[u8]) {
    let Some(injected) = INJECTED.get() else { return };
    PHASE.set(Phase::Working);
    (injected.work)(function);
    PHASE.set(Phase::Away);
}
