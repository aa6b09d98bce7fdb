//! A section with the steps of every function, which `bisect` and `extract` need.

use anyhow::{Context, Result};

use super::input::{InputArgs, Opened};
use crate::query::Twin;
use crate::rerun::imitation::{as_printed, difference, library_like, like_compiler, other_llvm};
use crate::trace::{Alone, Options, RewriteId, Section, Step, Trace};

/// The flags that leave a saved pipeline as it is.
const NEUTRAL_FLAGS: [&str; 5] =
    ["--function", "--llvm", "--timeout", "--llvm-arg", "--load-pass-plugin"];

/// The saved trace, or else a new recording with its options.
pub fn open(input: &InputArgs) -> Result<(Trace, Option<Options>)> {
    match input.read()? {
        Opened::Saved(trace) => Ok((*trace, None)),
        Opened::Module(mut job) => {
            job.options.functions.clear();
            let trace = job.record()?.trace;
            let options = as_printed(trace.header(), job.options);
            Ok((trace, Some(options)))
        }
    }
}

pub struct Whole<'a> {
    pub section: Section<'a>,
    /// The section alone.
    pub saved: Alone<'a>,
    rerun: Option<Trace>,
    /// Flags changed the rerun, so its steps have numbers of their own.
    is_another_run: bool,
    /// How a rerun falls short of the compiler's run, a sentence each.
    pub caveats: Vec<String>,
}

impl<'a> Whole<'a> {
    pub fn as_saved(section: Section<'a>) -> Result<Self> {
        let saved = section.alone()?;
        Ok(Whole { section, saved, rerun: None, is_another_run: false, caveats: Vec::new() })
    }

    /// Records again only if the section lacks some functions.
    pub fn of(section: Section<'a>, input: &InputArgs) -> Result<Self> {
        match section.header().functions.is_empty() {
            true => Whole::as_saved(section),
            false => Whole::recorded_again(section, input),
        }
    }

    /// Also records again if the flags might change the run. A compiler's run is kept if it can be.
    pub fn under_flags(section: Section<'a>, input: &InputArgs) -> Result<Self> {
        let is_neutral = input.recording.other_than(&NEUTRAL_FLAGS).is_none();
        match section.header().compiler.is_some() && is_neutral {
            true => Whole::of(section, input),
            false => Whole::recorded_again(section, input),
        }
    }

    fn recorded_again(section: Section<'a>, input: &InputArgs) -> Result<Self> {
        let saved = section.alone()?;
        let mut job = input.job_of(&saved)?;
        job.options = Options { functions: Vec::new(), ..like_compiler(&saved, &job.options) };
        let flag = input.recording.other_than(&NEUTRAL_FLAGS);
        let is_another_run = flag.is_some();
        let Some(compiler) = &section.header().compiler else {
            let rerun = Some(job.record()?.trace);
            return Ok(Whole { section, saved, rerun, is_another_run, caveats: Vec::new() });
        };
        let real = format!("{}'s run", compiler.program);
        let rerun = job.record().with_context(|| format!("cannot repeat {real}"))?.trace;
        let mut caveats = vec![match flag {
            Some(flag) => format!("this is not {real} but a rerun, because of {flag}"),
            None => format!(
                "this is not {real} but a rerun, because the trace keeps only some functions; {}",
                match difference(section, &saved, &rerun) {
                    Some(difference) => format!("it differs {difference}"),
                    None => "it agrees in those".to_owned(),
                }
            ),
        }];
        caveats.extend(other_llvm(section.header(), &rerun.header().llvm_version));
        Ok(Whole { section, saved, rerun: Some(rerun), is_another_run, caveats })
    }

    pub fn trace(&self) -> &Trace {
        self.rerun.as_ref().unwrap_or(&self.saved)
    }

    pub fn is_rerun(&self) -> bool {
        self.rerun.is_some()
    }

    /// The options that run the section's pipeline.
    pub fn options(&self, input: &InputArgs) -> Result<Options> {
        Ok(input.job_of(&self.saved)?.options)
    }

    /// What a step of INPUT, which must lie in the section, is in [`Whole::trace`].
    pub fn find(&self, step: Step) -> Option<RewriteId> {
        let own = self.section.own_step(step).rewrite()?;
        let Some(rerun) = &self.rerun else { return Some(own) };
        let twin = Twin::of(&self.saved, own, rerun)?;
        (twin.does_the_same || self.saved.header().compiler.is_none()).then_some(twin.rewrite)
    }

    /// The reverse of [`Whole::find`]: the number that `log` gives the step.
    pub fn number(&self, rewrite: RewriteId) -> Option<Step> {
        let own = match self.rerun.as_ref().filter(|_| !self.is_another_run) {
            Some(rerun) => {
                Twin::of(rerun, rewrite, &self.saved).filter(|it| it.does_the_same)?.rewrite
            }
            None => rewrite,
        };
        Some(self.section.joined_step(own.step()))
    }
}

/// The options that only verify a compiler's states, and a caveat if no LLVM of its release will.
pub fn for_verifying(section: Section, input: &InputArgs) -> (Options, Option<String>) {
    let (given, version) =
        (input.recording.over(Options::default()), &section.header().llvm_version);
    let llvm = given.llvm.or_else(|| library_like(version));
    let caveat = llvm.is_none().then(|| {
        let major = version.major();
        format!("found no LLVM {major}, and another may refuse these states: name one with --llvm")
    });
    (Options { llvm, timeout: given.timeout, ..Options::default() }, caveat)
}
