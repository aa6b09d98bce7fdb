//! Turns the worker's events into the records of a trace.

use std::fs::File;

use anyhow::{Context, Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::frames::Frames;
use super::group::{Grouper, MachineGrouper, Observation};
use super::quarantine::{Quarantine, explain_mismatch};
use super::replay_check::ReplayCheck;
use super::stacks::Stacks;
use super::verifier_log::VerifierLogBuilder;
use super::{Finished, Progress, visitors};
use crate::protocol::{DAMAGED_REPORT, Event, Job, Refusal};
use crate::samples::Sample;
use crate::trace::wire::{self, Edit, Record};
use crate::trace::{
    CompilerRun, Header, Id, Numbered, Outcome, SharedTrace, Status, TextId, Trace, file,
};

/// The worker's events for the input module are passed on in pieces of this many changes.
const CONTEXT_PIECE: usize = 4096;

const CONFINED: &str = "\nLLVM may not open files, since its options came from a trace or a tour; \
    --trust lets it";

pub struct Assembler {
    trace: SharedTrace,
    writer: Option<file::Writer<File>>,
    header: Header,
    source: Vec<u8>,
    out: Unpublished,
    /// The trace's id for each of the worker's texts.
    worker_texts: Vec<TextId>,
    frames: Option<Frames>,
    stacks: Stacks,
    /// The passes that have begun and not ended, outermost first.
    open: Vec<wire::Run>,
    /// Whether the innermost open pass has no `Run` record yet.
    is_fresh: bool,
    has_begun: bool,
    seen: Vec<Observation>,
    grouper: Grouper,
    machine_grouper: MachineGrouper,
    context: Vec<wire::Change>,
    functions: usize,
    /// The functions that the inliner's walk, where most time goes, has reached.
    visited: FxHashSet<Id>,
    check: Option<ReplayCheck>,
    ir: Option<String>,
    verifier_log: Option<VerifierLogBuilder>,
    quarantine: Option<Quarantine>,
    is_confined: bool,
    /// LLVM's stack at a fault, and the instruction that it was working on.
    fault: (Vec<String>, Option<(Id, bool)>),
}

/// Records that wait for the trace's lock.
struct Unpublished {
    records: Vec<Record>,
    next_text: TextId,
    own_texts: FxHashMap<String, TextId>,
}

impl Unpublished {
    fn add_text(&mut self, text: String) -> TextId {
        self.add_text_record(Record::Text(text))
    }

    fn add_text_record(&mut self, record: Record) -> TextId {
        self.records.push(record);
        self.next_text.0 += 1;
        TextId(self.next_text.0 - 1)
    }

    fn intern(&mut self, text: &str) -> TextId {
        self.own_texts.get(text).copied().unwrap_or_else(|| {
            let id = self.add_text(text.to_owned());
            self.own_texts.insert(text.to_owned(), id);
            id
        })
    }
}

impl Assembler {
    pub fn new(
        job: Job,
        warnings: Vec<String>,
        compiler: Option<CompilerRun>,
        output: Option<File>,
        trace: SharedTrace,
    ) -> Result<Assembler> {
        let Job { input, options, .. } = job;
        let next_text = trace.read().next_text();
        Ok(Assembler {
            trace,
            writer: output.map(file::Writer::new).transpose().context("cannot write the trace")?,
            header: Header { warnings, compiler, ..Header::new(input.name, &options) },
            source: input.bytes,
            out: Unpublished { records: Vec::new(), next_text, own_texts: FxHashMap::default() },
            worker_texts: vec![TextId::default()],
            frames: None,
            stacks: Stacks::default(),
            open: Vec::new(),
            is_fresh: false,
            has_begun: false,
            seen: Vec::new(),
            grouper: Grouper::default(),
            machine_grouper: MachineGrouper::default(),
            context: Vec::new(),
            functions: 0,
            visited: FxHashSet::default(),
            check: options.check_replay.then(|| ReplayCheck::new(true)).transpose()?,
            ir: None,
            verifier_log: None,
            quarantine: None,
            is_confined: options.is_confined,
            fault: Default::default(),
        })
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    /// LLVM's print of the result, if it has sent one.
    pub fn ir(&mut self) -> &mut Option<String> {
        &mut self.ir
    }

    /// Whether the replay check has caught a release without a table being misread.
    pub fn has_lost_track(&self) -> bool {
        self.mismatch().is_some()
    }

    fn mismatch(&self) -> Option<&str> {
        self.quarantine.as_ref().and(self.check.as_ref())?.first_mismatch()
    }

    pub fn add(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Refused(_) | Event::Lint(_) | Event::Facts(_) | Event::Done(..) => {}
            Event::Library { images, version, mut checks, is_calibrated } => {
                if is_calibrated {
                    let shown = std::mem::take(&mut self.trace);
                    self.quarantine = Some(Quarantine { shown, held: Vec::new() });
                    self.check.get_or_insert(ReplayCheck::new(false)?);
                }
                let frames = self.frames.insert(Frames::read(&images));
                checks.push(frames.check());
                let sample = Sample::of(&self.source);
                self.header.warnings.extend(sample.and_then(|it| it.caveat(version.major())));
                self.header.llvm_version = version;
                self.header.lost = checks
                    .into_iter()
                    .filter(|check| !check.works)
                    .map(|check| check.detail)
                    .collect();
            }
            Event::Entered { pipeline, module } => {
                (self.header.pipeline, self.source) = (pipeline, module);
            }
            Event::Parsed { functions, optnone_functions, warnings, stripped } => {
                stripped.into_iter().for_each(|text| self.source = text.into());
                let warnings = [&self.header.warnings[..], &warnings].concat();
                self.functions = functions;
                self.out.records.push(Record::Header(Box::new(Header {
                    optnone_functions,
                    warnings,
                    ..self.header.clone()
                })));
                self.out.records.push(Record::Source(std::mem::take(&mut self.source)));
            }
            Event::Text(text) => self.worker_texts.push(self.out.add_text(text)),
            Event::Entity(entity) => self.out.records.push(Record::Entity(entity)),
            Event::Define(id, content) => {
                let content = wire::Content {
                    name: self.text(content.name)?,
                    template: self.text(content.template)?,
                    ..content
                };
                self.out.records.push(Record::Define(id, content));
            }
            Event::DefineWide(id, name, template, list) => {
                let record = Record::DefineWide(id, self.text(name)?, self.text(template)?, list);
                self.out.records.push(record);
            }
            Event::Repetition(wire::Repetition { head, unit, count, tail }) => {
                let (head, unit, tail) = (self.text(head)?, self.text(unit)?, self.text(tail)?);
                let record = Record::Repetition(wire::Repetition { head, unit, count, tail });
                self.worker_texts.push(self.out.add_text_record(record));
            }
            Event::List(list) => self.out.records.push(Record::List(list)),
            Event::Slot(slot) => self.out.records.push(Record::Slot(slot)),
            Event::Stack(addresses) => {
                let frames =
                    self.frames.as_mut().context("the worker sent a stack before its library")?;
                let stack = frames.name(&addresses, &mut |name| self.out.intern(name));
                self.stacks.add_from_worker(stack, &mut self.out.records);
            }
            Event::Change(change) => self.seen.push(Observation::Change(self.renumber(change)?)),
            Event::Context(change) => {
                self.context.push(self.renumber(change)?);
                if self.context.len() >= CONTEXT_PIECE {
                    self.close_context();
                }
            }
            Event::Visit => self.seen.push(Observation::Visit),
            Event::Part { why } => self.seen.push(Observation::Part(self.text(why)?)),
            Event::Step { author, why } => {
                self.sign_step(self.text(author)?);
                self.seen.push(Observation::Step(self.text(why)?));
            }
            Event::Remark(remark) => {
                let remark = wire::Remark {
                    name: self.text(remark.name)?,
                    message: self.text(remark.message)?,
                    ..remark
                };
                self.seen.push(Observation::Remark(remark));
            }
            Event::Start => {
                self.close_context();
                self.out.records.push(Record::Start);
            }
            Event::Begin(run) => {
                self.close_run(None)?;
                self.open.push(wire::Run {
                    pass: self.text(run.pass)?,
                    unit: self.text(run.unit)?,
                    ..run
                });
                self.visited.extend(run.function.filter(|_| self.open.len() > 1));
                (self.is_fresh, self.has_begun) = (true, true);
            }
            Event::End { pass, unit } => {
                let ending =
                    wire::Run { pass: self.text(pass)?, unit: self.text(unit)?, function: None };
                let is_open = self.open.last().is_some_and(|run| run.pass == ending.pass);
                self.close_run(Some(ending).filter(|_| !is_open))?;
                if is_open {
                    self.open.pop();
                }
            }
            Event::Expect(function, text) => {
                self.check.iter_mut().for_each(|check| check.expect(function, &text))
            }
            Event::Unchecked => self.check.iter_mut().for_each(ReplayCheck::leave_out_run),
            Event::Assembly(text) => self.out.records.push(Record::Assembly(text)),
            Event::Ir(text) => self.ir = Some(text),
            Event::Invalid(status, numbers) => {
                self.verifier_log = Some(VerifierLogBuilder::new(status, numbers))
            }
            Event::Fault { stack, instruction } => {
                let frames = self.frames.iter().flat_map(|frames| frames.names(&stack));
                self.fault = (frames.collect(), instruction);
            }
            Event::Signature(name, types) => {
                if let Some(verifier_log) = &mut self.verifier_log {
                    verifier_log.add_signature(name, types);
                }
            }
            Event::Complaint(function, words) => self
                .verifier_log
                .iter_mut()
                .for_each(|verifier_log| verifier_log.add(function, &words)),
        }
        Ok(())
    }

    fn text(&self, id: TextId) -> Result<TextId> {
        self.worker_texts.get(id.index()).copied().context(DAMAGED_REPORT)
    }

    fn renumber(&self, mut change: wire::Change) -> Result<wire::Change> {
        if let Edit::Modify(text, _) | Edit::ModifyWide(text, _) | Edit::Rename(text) =
            &mut change.edit
        {
            *text = self.text(*text)?;
        }
        change.stack = change.stack.map(|stack| self.stacks.renumber(stack)).transpose()?;
        Ok(change)
    }

    /// Makes `author` that of every change since the last step of irstep's own pass.
    fn sign_step(&mut self, author: TextId) {
        let latest = self.seen.iter_mut().rev();
        for seen in latest.take_while(|seen| !matches!(seen, Observation::Step(_))) {
            if let Observation::Change(change) = seen {
                change.stack =
                    Some(self.stacks.signed(change.stack, author, &mut self.out.records));
            }
        }
    }

    fn close_context(&mut self) {
        if !self.context.is_empty() {
            self.out.records.push(Record::Context(std::mem::take(&mut self.context)));
        }
    }

    /// Gives all that was seen since the last boundary to `manager`, or else to the innermost open
    /// pass. A manager gets a run only when it did something itself, such as deleting dead functions.
    fn close_run(&mut self, manager: Option<wire::Run>) -> Result<()> {
        let is_fresh = manager.is_none() && std::mem::take(&mut self.is_fresh);
        if !is_fresh && self.seen.is_empty() {
            self.close_context();
            return self.check_replay();
        }
        let run = manager.or(self.open.last().copied()).unwrap_or_else(|| wire::Run {
            pass: self.out.intern("PassManager"),
            unit: TextId::default(),
            function: None,
        });
        self.out.records.push(Record::Run(run));
        self.close_context();
        if !self.seen.is_empty() {
            self.publish()?;
            let mut seen = std::mem::take(&mut self.seen);
            let trace = self.trace.read();
            let machine = take_machine_changes(&trace, &mut seen);
            let mut records =
                self.grouper.group(&trace, &run, seen, &mut |text| self.out.intern(text));
            for record in &mut records {
                let Record::Rewrite(rewrite) = record else { continue };
                let Some(visitor) = visitors::implied(&trace, rewrite) else { continue };
                let (name, lead) =
                    (self.out.intern(&visitor), &mut rewrite.changes[rewrite.lead as usize]);
                self.stacks.credit(lead, name, &mut self.out.records);
            }
            let add_text = &mut |text| self.out.add_text(text);
            records.extend(self.machine_grouper.group(&trace, &machine, add_text));
            self.out.records.extend(records);
        }
        self.check.iter_mut().for_each(ReplayCheck::count_run);
        self.check_replay()
    }

    /// Compares at once: a print that waited would be held against a later pass's work.
    fn check_replay(&mut self) -> Result<()> {
        if self.check.is_some() {
            self.publish()?;
        }
        self.check.iter_mut().for_each(|check| check.compare(&self.trace.read()));
        if self.has_lost_track() { Ok(()) } else { self.release() }
    }

    /// Adds the waiting records to the trace in memory and, unless they are held back, to the file.
    pub fn publish(&mut self) -> Result<()> {
        match &mut self.quarantine {
            Some(quarantine) => quarantine.held.extend_from_slice(&self.out.records),
            None => write(&mut self.writer, &self.out.records)?,
        }
        if let Some(check) = &mut self.check {
            check.save(&self.out.records)?;
        }
        append(&self.trace, &mut self.out.records)
    }

    fn release(&mut self) -> Result<()> {
        let Some(Quarantine { shown, held }) = &mut self.quarantine else { return Ok(()) };
        write(&mut self.writer, held)?;
        append(shown, held)
    }

    pub fn progress(&self) -> Progress {
        let trace = self.trace.read();
        let run = self.open.last().copied().or(trace.runs().last().map(|run| wire::Run {
            pass: run.pass,
            unit: run.unit,
            function: run.function,
        }));
        Progress {
            pass: run.map_or("", |run| trace.text(run.pass)).to_owned(),
            unit: run.map_or("", |run| trace.text(run.unit)).to_owned(),
            runs: trace.runs().len(),
            rewrites: trace.rewrites().len(),
            functions_done: self.visited.len().min(self.functions),
            functions: self.functions,
            ..Progress::default()
        }
    }

    /// Closes the last pass run, and says how the recording ended.
    pub fn outcome(&mut self, mut status: Status, mut message: String) -> Result<Outcome> {
        if self.frames.is_none() {
            return Err(Refusal::Library(format!(
                "the LLVM library failed irstep's start-up check: {message}"
            ))
            .into());
        }
        self.publish()?;
        if !self.trace.read().has_started() {
            let message = format!("LLVM failed while reading the module: {message}");
            return Err(Refusal::Fatal(message).into());
        }
        if !self.has_lost_track() {
            self.close_run(None)?;
            self.publish()?;
        }
        if let Some(mismatch) = self.mismatch() {
            (status, message) =
                (Status::LostTrack, explain_mismatch(&self.header.llvm_version, mismatch));
            let quarantine = self.quarantine.as_mut().expect("only then is there a mismatch");
            quarantine.held.clear();
            ensure!(quarantine.shown.read().has_started(), Refusal::Library(message));
            return Ok(Outcome { status, message, ..Outcome::default() });
        }
        if self.is_confined && status == Status::Failed && is_about_a_file(&message) {
            message += CONFINED;
        }
        let (trace, run) = (self.trace.read(), self.open.last());
        let function = run
            .and_then(|run| run.function)
            .map(|function| trace.lasting_name(function).to_owned());
        let pass = run.map(|run| trace.text(run.pass).to_owned());
        let (stack, instruction) = std::mem::take(&mut self.fault);
        let instruction = instruction.filter(|(id, _)| id.0 < trace.entity_count());
        let outcome = Outcome {
            status,
            message,
            pass,
            function,
            verifier: None,
            stack,
            instruction: instruction.map(|(id, _)| trace.at(trace.end()).line(id)),
            is_instruction_inferred: instruction.is_some_and(|(_, is_inferred)| is_inferred),
            difference: None,
        };
        let Some(verifier_log) = self.verifier_log.take() else { return Ok(outcome) };
        Ok(verifier_log.complete(outcome, trace.runs().end().previous().filter(|_| run.is_some())))
    }

    /// The result has an empty trace: the real one is behind the shared lock.
    pub fn finish(mut self, outcome: Outcome) -> Result<Finished> {
        self.writer.iter_mut().for_each(|writer| writer.make_room_for(&self.trace.read()));
        self.out.records.push(Record::End(Box::new(outcome)));
        self.publish()?;
        self.release()?;
        let (checked_runs, mismatches) = self.check.map(ReplayCheck::finish).unwrap_or_default();
        Ok(Finished { trace: Trace::default(), ir: self.ir, checked_runs, mismatches })
    }
}

fn take_machine_changes(trace: &Trace, seen: &mut Vec<Observation>) -> Vec<wire::Change> {
    let is_machine =
        |it: &Observation| matches!(it, Observation::Change(it) if trace.is_machine(it.entity));
    let change = |it| if let Observation::Change(change) = it { Some(change) } else { None };
    seen.extract_if(.., |it| is_machine(it)).filter_map(change).collect()
}

fn write(writer: &mut Option<file::Writer<File>>, records: &[Record]) -> Result<()> {
    let Some(writer) = writer else { return Ok(()) };
    records.iter().try_for_each(|record| writer.write(record)).context("cannot write the trace")
}

fn append(trace: &SharedTrace, records: &mut Vec<Record>) -> Result<()> {
    let mut trace = trace.write();
    let appended = records.drain(..).try_for_each(|record| trace.push(record));
    appended.context("the recorder lost track of the module")
}

fn is_about_a_file(complaint: &str) -> bool {
    complaint.contains("Permission denied") || complaint.contains(" file")
}
