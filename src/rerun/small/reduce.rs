//! Shrinks a module for as long as real LLVM still makes one rewrite in it.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashSet;

use super::cuts::{Cut, Key, key};
use super::draft::{Block, Draft};
use super::likeness::Likeness;
use super::neighbourhood::{Neighbourhood, starting_points};
use crate::passes::Pipeline;
use crate::record::Finished;
use crate::rerun::imitation::{library_like, like_compiler};
use crate::rerun::{pass_names, run};
use crate::trace::{Options, Rewrite, Stage, Trace, Tuning};

pub const MOST_RUNS: usize = 1500;
/// A cut may send a pass into an endless loop.
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Reducer<'a> {
    pub draft: Draft,
    pub likeness: Likeness,
    pub options: Options,
    pub runs: usize,
    /// Hears the number of runs, and of the instructions that are left.
    progress: &'a dyn Fn(usize, usize),
    /// The texts that have been tried.
    tried: FxHashSet<Key>,
    successes: usize,
}

impl<'a> Reducer<'a> {
    /// Finds a state, a part of the module and a form of the pass that make `rewrite` again.
    pub fn start(
        trace: &Trace,
        rewrite: &Rewrite,
        original: &Trace,
        options: &Options,
        progress: &'a dyn Fn(usize, usize),
    ) -> Result<Reducer<'a>> {
        let (pass, release) = (trace.pass(rewrite), trace.header().llvm_version.release());
        // To look for the library takes longer than a run on a small module.
        let llvm = like_compiler(original, options).llvm;
        let llvm = llvm.or_else(|| library_like(&original.header().llvm_version));
        let options = &Options { llvm, ..options.clone() };
        let pipelines =
            pass_names::pipelines_for(pass, &like_compiler(original, options), release)?;
        ensure!(
            !pipelines.is_empty() && trace.runs()[rewrite.run].stage == Stage::Optimizer,
            "`opt` cannot run {pass} alone, so no small module repeats this step\n\
             without --as, `extract` gives the whole module and the whole pipeline"
        );
        let with = |pipeline: &Pipeline| {
            let base = Options { pipeline: pipeline.clone(), ..options.clone() };
            let base = like_compiler(original, &base);
            // The draft names its own target, and `opt` keeps names.
            let tuning = Tuning { data_layout: None, ..base.tuning.clone() };
            let timeout = base.timeout.min(PATIENCE);
            Options {
                triple: None,
                strip_debug: false,
                discards_names: false,
                tuning,
                timeout,
                ..base
            }
        };
        let (mut second_best, mut runs) = (None, 0);
        for (draft, subject) in starting_points(trace, rewrite) {
            let (wanted, text) = (Likeness::of(trace, rewrite, subject.clone()), draft.text());
            for options in pipelines.iter().map(with) {
                runs += 1;
                let Some(Finished { trace: rerun, .. }) = attempt(&text, &options)? else { break };
                let found = wanted.candidates(&rerun).map(|it| (wanted.agreement(&rerun, it), it));
                let Some(([has_author, has_words], found)) = found.max_by_key(|it| it.0) else {
                    continue;
                };
                let reducer = Reducer {
                    draft: draft.clone(),
                    likeness: Likeness::of(&rerun, found, subject.clone()),
                    options,
                    runs,
                    progress,
                    tried: FxHashSet::from_iter([key(&text)]),
                    successes: 0,
                };
                if has_author {
                    return Ok(reducer);
                }
                second_best = second_best.or(has_words.then_some(reducer));
            }
        }
        second_best.with_context(|| {
            format!(
                "{pass} alone does not make this rewrite again: it depended on debug info, on the \
                 order of uses, or on analyses from earlier passes\n\
                 without --as, `extract` gives the whole module"
            )
        })
    }

    /// Ends when no single cut is left, or after [`MOST_RUNS`].
    pub fn reduce(&mut self, near: &Neighbourhood) -> Result<()> {
        self.sweep(Draft::body_cuts)?;
        self.guess(near)?;
        loop {
            let before = self.successes;
            self.sweep(Draft::signature_cuts)?;
            self.first_of(self.draft.entering_cuts(&near.core))?;
            self.sweep(|draft| draft.narrowing_cuts(&near.core))?;
            self.sweep(|draft| near.far_lines(draft, 2))?;
            self.sweep(|draft| draft.block_cuts(Block::join))?;
            self.sweep(Draft::line_cuts)?;
            self.sweep(|draft| draft.block_cuts(Block::cases))?;
            self.sweep(|draft| draft.block_cuts(Block::exit))?;
            self.sweep(|draft| draft.jumping_cuts(true))?;
            self.sweep(|draft| draft.jumping_cuts(false))?;
            self.sweep(Draft::body_cuts)?;
            if self.successes > before {
                continue;
            }
            self.sweep(Draft::item_cuts)?;
            self.sweep(|draft| draft.trimming_cuts(true))?;
            self.sweep(|draft| draft.trimming_cuts(false))?;
            if self.successes == before {
                break;
            }
        }
        self.first_of(self.draft.return_cuts().into_iter().rev().collect())
    }

    /// Most rewrites need only a few lines, and one run can show that.
    fn guess(&mut self, near: &Neighbourhood) -> Result<()> {
        for depth in [1, 3] {
            let mut cuts = self.draft.signature_cuts();
            cuts.extend(near.far_lines(&self.draft, depth));
            cuts.extend(self.draft.narrowing_cuts(&near.lines(&self.draft, depth)));
            if self.try_without(&cuts)? {
                break;
            }
        }
        Ok(())
    }

    /// Tries all the cuts of a kind at once, and then each half of those that fail.
    fn sweep(&mut self, list: impl Fn(&Draft) -> Vec<Cut>) -> Result<()> {
        let all = list(&self.draft);
        let (mut open, mut pending) = (FxHashSet::from_iter(all.iter().copied()), vec![all]);
        while let Some(mut cuts) = pending.pop() {
            cuts.retain(|cut| open.contains(cut));
            if cuts.is_empty() || self.runs >= MOST_RUNS {
                continue;
            }
            if self.try_without(&cuts)? {
                open = list(&self.draft).into_iter().collect();
            } else if cuts.len() > 1 {
                // Users come later, and must go first.
                let later = cuts.split_off(cuts.len() / 2);
                pending.extend([cuts, later]);
            }
        }
        Ok(())
    }

    fn first_of(&mut self, cuts: Vec<Cut>) -> Result<()> {
        for cut in cuts {
            if self.try_without(&[cut])? {
                break;
            }
        }
        Ok(())
    }

    fn try_without(&mut self, cuts: &[Cut]) -> Result<bool> {
        let draft = self.draft.without(cuts);
        // A function that never returns could not be run, as a test or as a pair.
        if draft.has_endless_loop() && !self.draft.has_endless_loop() {
            return Ok(false);
        }
        let text = draft.text();
        if self.runs >= MOST_RUNS || !self.tried.insert(key(&text)) {
            return Ok(false);
        }
        self.runs += 1;
        let is_made = attempt(&text, &self.options)?.is_some_and(|Finished { trace, .. }| {
            let mut candidates = self.likeness.candidates(&trace);
            candidates.any(|it| self.likeness.agreement(&trace, it) == [true; 2])
        });
        if is_made {
            (self.draft, self.successes) = (draft, self.successes + 1);
        }
        (self.progress)(self.runs, self.draft.bodies.iter().map(|it| it.lines().count()).sum());
        Ok(is_made)
    }
}

/// `None` if LLVM refuses the module, or the options that go with it.
pub fn attempt(module: &str, options: &Options) -> Result<Option<Finished>> {
    use crate::protocol::Refusal;
    match run(module, options.pipeline.clone(), options) {
        Ok(finished) => Ok(Some(finished).filter(|it| !it.trace.runs().is_empty())),
        Err(error) => match error.downcast_ref() {
            None | Some(Refusal::Library(_)) => Err(error),
            Some(_) => Ok(None),
        },
    }
}
