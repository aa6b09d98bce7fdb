//! Says why a loop could be deleted: it counts to its end, or it has promised to end.

use rustc_hash::FxHashSet;

use super::example::Example;
use super::facts::{Word, mentions};
use super::origin::{Draft, words_of};
use super::{Inquiry, Kind, Standing};
use crate::ir::{Function, Module, Opcode, Placed, Value};
use crate::query::caption::name;
use crate::semantics::{End, Interpreter, Options, Run, World};
use crate::trace::{self, ChangeKind, Id};

const SEEDS: u64 = 48;
const OF_LOOPS: &str = "llvm.loop.mustprogress";

struct Loop<'f> {
    function: &'f Function,
    header: usize,
    latch: usize,
    blocks: FxHashSet<usize>,
}

impl Inquiry<'_> {
    /// `None` unless the step takes away a loop that runs could enter, and puts no code in its place.
    pub(super) fn deleted_loop(&mut self) -> Option<Standing> {
        let (trace, after) = (self.trace, self.trace.at(self.rewrite.after));
        let changes = trace.changes_of(self.rewrite);
        let has_block = |kind| {
            changes.iter().any(|it| trace.kind(it.entity) == trace::Kind::Block && it.kind == kind)
        };
        (has_block(ChangeKind::Erase) && !has_block(ChangeKind::Insert)).then_some(())?;
        let id = self.rewrite.function?;
        let module = self.snapshots.module(self.view, &[id]);
        let function = &*module.functions[0];
        let stays = |line: &Placed| {
            line.debug_record().is_none()
                && after.parent(Id(line.key)).is_some_and(|it| after.parent(it).is_some())
        };
        let block_ids = Vec::from_iter(self.view.children(id));
        let loops = (0..block_ids.len()).filter(|&it| after.parent(block_ids[it]).is_none());
        let loops = loops.flat_map(|header| Loop::all_at(function, header));
        let loops = Vec::from_iter(loops.filter(|it| !it.lines().any(stays)));
        let is_entered = |it: &Loop| {
            function.cfg().predecessors(it.header).iter().any(|&from| {
                function.cfg().successors(from).len() == 1
                    && after.parent(block_ids[from]).is_some()
            })
        };
        loops.iter().find(|it| is_entered(it))?;
        let has_effect = |line: &Placed| line.opcode == Opcode::Store || line.call().is_some();
        let mut standing = match loops.iter().any(|it| it.lines().any(has_effect)) {
            true => Standing::Open("the loop stores or calls".to_owned()),
            false => Standing::Proved,
        };
        for each in loops.iter().filter(|it| !it.counts_to_its_end()) {
            if self.promise_to_end(&module, each, id, block_ids[each.header]).is_none() {
                standing = Standing::Open("nothing was found that makes the loop end".to_owned());
            }
        }
        Some(standing)
    }

    fn promise_to_end(
        &mut self,
        module: &Module,
        it: &Loop,
        function: Id,
        header: Id,
    ) -> Option<()> {
        let view = self.view;
        let latch = Id(it.function.blocks()[it.latch].terminator()?.key);
        let nodes =
            view.content(latch).operands.iter().flat_map(|&node| view.content(node).operands);
        let mark = nodes.copied().find(|&node| view.template(node).contains(OF_LOOPS));
        let of_function = ["mustprogress", "willreturn"]
            .into_iter()
            .find(|key| mentions(&words_of(view, function), key));
        let says = format!("the loop `{}` has no effect, and so must end", name(view, header));
        let draft = match (mark, of_function, it.counter_flag()) {
            (Some(_), ..) => Draft {
                holder: mark,
                ..Draft::new(Kind::Progress, "mustprogress", latch, says).with_key(OF_LOOPS)
            },
            (_, Some(key), _) => Draft {
                holder: Some(function),
                ..Draft::new(Kind::Progress, key, latch, says).with_key(key)
            },
            (.., flag) => flag.map(|(id, word)| Draft::of_word(view, id, &word))?,
        };
        let unseen = || Example::told("where the old loop never ends, the new code goes on");
        self.note(draft, it.endless_run(module).unwrap_or_else(unseen));
        Some(())
    }
}

impl<'f> Loop<'f> {
    /// One for each edge back to `header`.
    fn all_at(function: &'f Function, header: usize) -> impl Iterator<Item = Loop<'f>> {
        let (cfg, dominators) = (function.cfg(), function.dominators());
        let is_latch = move |&&from: &&usize| {
            dominators.is_reachable(from) && dominators.dominates(header, from)
        };
        cfg.predecessors(header).iter().filter(is_latch).map(move |&latch| {
            let (mut blocks, mut pending) = (FxHashSet::from_iter([header]), vec![latch]);
            while let Some(block) = pending.pop() {
                if blocks.insert(block) {
                    pending.extend(cfg.predecessors(block));
                }
            }
            Loop { function, header, latch, blocks }
        })
    }

    fn lines(&self) -> impl Iterator<Item = &'f Placed> {
        self.blocks.iter().flat_map(|&block| &self.function.blocks()[block].instructions)
    }

    /// The tests that every round must pass, of a counter against a fixed value: each with the
    /// line that steps the counter, and whether the loop goes on while the two are equal.
    fn counted_exits(&self) -> impl Iterator<Item = (&'f Placed, bool)> {
        let function = self.function;
        let mut blocks = Vec::from_iter(self.blocks.iter().copied());
        blocks.sort_unstable();
        blocks.retain(|&block| function.dominators().dominates(block, self.latch));
        blocks.into_iter().filter_map(move |block| {
            let branch =
                function.blocks()[block].terminator().filter(|it| it.opcode == Opcode::Br)?;
            let stays =
                Vec::from_iter(branch.successors().map(|it| {
                    function.block_named(it).is_some_and(|it| self.blocks.contains(&it))
                }));
            let test = function
                .defining(branch.operands.first()?)
                .filter(|it| it.opcode == Opcode::ICmp)?;
            let is_fixed = |value: &Value| {
                function
                    .defining(value)
                    .is_none_or(|it| self.lines().all(|line| line.key != it.key))
            };
            let ([first, second], &[if_true, if_false]) = (&test.operands[..], &stays[..]) else {
                return None;
            };
            let (counter, limit) = if is_fixed(second) { (first, second) } else { (second, first) };
            let holds_if_equal =
                ["eq", "ule", "sle", "uge", "sge"].iter().any(|it| test.has_flag(it));
            (is_fixed(limit) && if_true != if_false)
                .then_some((self.stepper(counter)?, holds_if_equal == if_true))
        })
    }

    /// The `add` of a constant by which `counter`, a phi of the header or that `add`, moves each round.
    fn stepper(&self, counter: &Value) -> Option<&'f Placed> {
        let (function, own) = (self.function, self.function.defining(counter)?);
        let latch = Some(function.blocks()[self.latch].name.as_str());
        let mut phis = function.blocks()[self.header]
            .instructions
            .iter()
            .filter(|it| it.opcode == Opcode::Phi);
        phis.find_map(|phi| {
            let next =
                function.defining(phi.incoming().find(|(_, from)| from.local() == latch)?.0)?;
            let [base, step] = &next.operands[..] else { return None };
            let is_step = next.opcode == Opcode::Add
                && base.local() == phi.name.as_deref()
                && step.int()? != 0;
            (is_step && [phi.key, next.key].contains(&own.key)).then_some(next)
        })
    }

    /// An odd step meets every value, and so the one at which the loop stops.
    fn counts_to_its_end(&self) -> bool {
        self.counted_exits()
            .any(|(next, goes_on)| !goes_on && next.operands[1].int().is_some_and(|it| it % 2 != 0))
    }

    fn counter_flag(&self) -> Option<(Id, Word)> {
        self.counted_exits()
            .find_map(|(next, _)| Some((Id(next.key), super::facts::flags(next).next()?)))
    }

    /// A run in which the header's phis come back to values that they have had.
    fn endless_run(&self, module: &Module) -> Option<Example> {
        let interpreter = Interpreter::new(module, self.function);
        let options = Options { fuel: 2000, log: true, ..Options::default() };
        (0..SEEDS).find_map(|seed| {
            let run = interpreter.run(&mut World::new(seed), &options);
            let state = self
                .repeated_state(&run)
                .filter(|_| matches!(run.end, End::OutOfFuel) && run.doubt.is_none())?;
            let arguments = self.function.header.parameters.iter().zip(&run.arguments);
            let inputs =
                Vec::from_iter(arguments.map(|(it, value)| format!("%{} = {value}", it.name)));
            let state = if state.is_empty() {
                state
            } else {
                format!(", as it keeps coming back to {state}")
            };
            Some(Example::run(
                &inputs,
                &format!("the old loop never ends{state}; the new code goes on"),
            ))
        })
    }

    fn repeated_state(&self, run: &Run) -> Option<String> {
        let left = run.log.iter().rposition(|line| !self.blocks.contains(&line.position.block))?;
        let (mut seen, mut state) = (FxHashSet::default(), Vec::new());
        for line in run.log[left..].iter().filter(|line| line.position.block == self.header) {
            let own = &self.function[line.position];
            if own.opcode == Opcode::Phi {
                state.push(format!("%{} = {}", own.name.as_ref()?, line.value.as_ref()?));
            } else if own.opcode.is_terminator() {
                let state = std::mem::take(&mut state).join(", ");
                if !seen.insert(state.clone()) {
                    return Some(state).filter(|_| {
                        self.lines().all(|it| it.opcode != Opcode::Store && it.call().is_none())
                    });
                }
            }
        }
        None
    }
}
