//! Tries every hook on a tiny module.

use std::cell::RefCell;

use anyhow::{Context as _, Result, ensure};

use super::allocator::{self, NewValue, Placement};
use super::log::{Line, PassLogMode};
use super::{
    Caller, Context, Diagnostic, DiagnosticKind, Listener, SideTables, Value, ValueHandle, listen,
    side_tables, unwind,
};

const MODULE: &str = r#"
define internal i32 @callee(i32 %a) alwaysinline { ret i32 %a }
define i32 @caller(i32 %a) {
  %r = call i32 @callee(i32 %a)
  ret i32 %r
}
define i32 @visited(i32 %a, i32 %b, i32 %c) {
  %x = xor i32 %a, %b
  %y = udiv i32 %x, %c
  %z = mul i32 %y, 8
  ret i32 %z
}
define void @attached() !mark !{} { ret void }
"#;

/// What a library can tell beyond replacements, erasures and pass boundaries, without which it is refused.
#[derive(Clone, Default)]
pub struct HookSupport {
    pub allocations: bool,
    pub stacks: bool,
    pub remarks: bool,
    pub visits: bool,
    pub side_tables: bool,
    /// The words of a `Caller` that hold the instruction that InstCombine is about to visit.
    pub visited_words: Vec<usize>,
}

#[derive(Default)]
struct Probe {
    replacement: Option<Value>,
    deleted: bool,
    began: bool,
    ended: bool,
    in_visited: bool,
    expected_visits: Vec<Value>,
    support: HookSupport,
}

/// The layout must be adopted, the log and the allocator hooks installed, and the log's options set.
pub fn run(log_mode: PassLogMode) -> Result<HookSupport> {
    let module = Context::create().parse("check", MODULE.as_bytes())?;
    module.context().never_skip_passes();
    let visited = module.function_named(b"visited").context("it lost a function")?;
    let mut instructions: Vec<Value> =
        visited.blocks().flat_map(Value::instructions).take(3).collect();
    let _handle = ValueHandle::new(instructions[2], 0);
    instructions.reverse();
    let probe: &RefCell<Probe> = Box::leak(Box::new(RefCell::new(Probe {
        expected_visits: instructions,
        ..Probe::default()
    })));
    let described = module.function_named(b"attached").context("it lost a function")?;
    side_tables::calibrate(module.context(), described);
    probe.borrow_mut().support.side_tables = SideTables::of(module.context()).are_recognized();
    allocator::track(Some(module.context()));
    if log_mode == PassLogMode::Callbacks {
        super::compiler::try_on_next_pipeline();
    }
    let ran = listen(probe, || {
        let pipeline = "always-inline,instcombine<no-verify-fixpoint>";
        module.run_passes(pipeline, None, log_mode == PassLogMode::Debug)
    });
    allocator::track(None);
    allocator::take_newborns(&mut Vec::new());
    ran?;
    let probe = probe.borrow();
    ensure!(
        probe.replacement.is_some() && probe.deleted,
        "its value handles do not report replacements and erasures"
    );
    ensure!(probe.began && probe.ended, "its log does not tell where passes begin and end");
    Ok(probe.support.clone())
}

impl Listener for Probe {
    fn replacing(&mut self, _: u32, new: Value, caller: Caller) {
        self.replacement = Some(new);
        self.support.stacks = unwind::capture(caller).frames().len() > 1;
    }

    fn deleting(&mut self, _: u32, _: Caller) {
        self.deleted = true;
        let mut new_values = Vec::new();
        allocator::take_newborns(&mut new_values);
        self.support.allocations = new_values.into_iter().map(NewValue::standing).any(
            |standing| matches!(standing, Placement::Listed(born) if Some(born) == self.replacement),
        );
    }

    fn logged(&mut self, line: Line, caller: Caller) {
        match line {
            Line::PassBegins { pass, unit } => {
                unwind::end_stacks_near(caller);
                self.in_visited = pass == "InstCombinePass" && unit == b"visited";
                self.began |= self.in_visited;
            }
            Line::PassEnds { pass, .. } => self.ended |= pass == "InstCombinePass",
            Line::Visit if self.in_visited => {
                let Some(expected) = self.expected_visits.pop() else { return };
                let HookSupport { visits, visited_words, .. } = &mut self.support;
                if !std::mem::replace(visits, true) {
                    visited_words.extend(0..Caller::READABLE_WORDS);
                }
                visited_words.retain(|&index| caller.word(index) == expected.address());
            }
            Line::Visit | Line::BackEndPass { .. } | Line::Other(_) => {}
        }
    }

    fn diagnosed(&mut self, diagnostic: Diagnostic, _: Caller) {
        self.support.remarks |= diagnostic.kind == DiagnosticKind::Passed
            && diagnostic.function.is_some_and(|function| *function.name() == *b"caller");
    }

    fn wants_remarks(&mut self, _: Caller) -> bool {
        true
    }
}
