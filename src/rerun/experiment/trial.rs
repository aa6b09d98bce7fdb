//! Records the pipeline on many copies of a function at once.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::fate::Fate;
use crate::judge::survivor::{Copies, Patch, Survivor};
use crate::record::Recording;
use crate::release::Version;
use crate::trace::{Id, Input, Options, Status};

const LONGEST_PASS_RUN: Duration = Duration::from_secs(60);

pub struct Bench<'a> {
    survivor: Survivor<'a>,
    options: Options,
    stop: &'a dyn Fn() -> bool,
    /// The version that ran the copies.
    pub llvm: Option<Version>,
}

impl<'a> Bench<'a> {
    pub fn new(survivor: Survivor<'a>, base: &Options, stop: &'a dyn Fn() -> bool) -> Self {
        let pipeline = base.pipeline.replacing(|pass, _| match pass.trim() {
            // It would merge the copies that come out alike.
            "mergefunc" => Some("no-op-module"),
            "instcombine" => Some("instcombine<no-verify-fixpoint>"),
            _ => None,
        });
        let options = Options {
            pipeline,
            functions: Vec::new(),
            codegen: false,
            verify_each: false,
            keep_ir: false,
            check_replay: false,
            discards_names: false,
            timeout: base.timeout.min(LONGEST_PASS_RUN),
            ..base.clone()
        };
        Bench { survivor, options, stop, llvm: None }
    }

    pub fn control(&mut self) -> Result<Fate> {
        Ok(self.run(&[&Patch::default()])?.remove(0))
    }

    /// The fate in an unchanged copy, and under each patch that LLVM accepts.
    pub fn with_control(&mut self, patches: &[&Patch]) -> Result<(Fate, Vec<Option<Fate>>)> {
        match self.run(&[&[&Patch::default()], patches].concat()) {
            Ok(mut fates) => Ok((fates.remove(0), fates.into_iter().map(Some).collect())),
            Err(_) => Ok((self.control()?, self.in_halves(patches))),
        }
    }

    /// One copy that is invalid, or that crashes a pass, spoils its whole module.
    fn in_halves(&mut self, patches: &[&Patch]) -> Vec<Option<Fate>> {
        if patches.len() <= 1 || (self.stop)() {
            return patches.iter().map(|_| None).collect();
        }
        let mut fates = Vec::new();
        for half in patches.chunks(patches.len().div_ceil(2)) {
            match self.run(half) {
                Ok(found) => fates.extend(found.into_iter().map(Some)),
                Err(_) => fates.extend(self.in_halves(half)),
            }
        }
        fates
    }

    fn run(&mut self, patches: &[&Patch]) -> Result<Vec<Fate>> {
        let mut copies = Copies::of(self.survivor.side);
        let names: Vec<String> = (0..patches.len()).map(|it| format!("irstep.copy.{it}")).collect();
        names.iter().zip(patches).for_each(|(name, patch)| copies.add(name, patch));
        let bytes = copies.module(&names, self.survivor.data_layout).into_bytes();
        let input = Input { name: "copies.ll".to_owned(), bytes };
        let recording = Recording::start_unless(input, &self.options, None, self.stop)?;
        while !recording.is_finished() {
            ensure!(!(self.stop)(), "stopped");
            std::thread::sleep(Duration::from_millis(2));
        }
        let trace = recording.wait()?.trace;
        if let Some(outcome) = trace.outcome().filter(|it| it.status != Status::Finished) {
            bail!("{}: {}", outcome.headline(), outcome.message);
        }
        self.llvm = Some(trace.header().llvm_version.clone());
        let (start, own) = (trace.at(trace.start()), copies.local(self.survivor.name()));
        let mut kin = Default::default();
        let fate = |name: &String| {
            let function = start.children(Id::FUNCTIONS).find(|&id| start.name(id) == name)?;
            let id = start.lines(function).find(|&id| start.name(id) == own)?;
            Some(Fate::of(&trace, &mut kin, id, &|text| copies.in_own_names(text)))
        };
        names.iter().map(fate).collect::<Option<_>>().context("LLVM read the copy differently")
    }
}
