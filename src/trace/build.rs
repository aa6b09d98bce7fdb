//! The folder of a build's traces. Only its index is read until some functions are asked for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::histories::{Histories, History, Listing, histories};
use super::index::{Entry, Index, ListedFunction, read_member, size_of_member};
use super::join::Joiner;
use super::{CompilerRun, Glob, Step, Trace};
use crate::ir::name::{Labels, demangle_short, select_functions};
use crate::text::{counted, did_you_mean, plain_lines};

/// The most that the files of one joined trace may take. In memory they take many times as much.
const MOST_JOINED_BYTES: u64 = 128 << 20;

pub struct Build {
    folder: PathBuf,
    entries: Vec<Entry>,
    /// For each entry, whether `--only` chooses it.
    is_chosen: Vec<bool>,
    /// Of the functions that pass through a chosen entry.
    histories: Vec<History>,
    ties: Vec<(Listing, Listing)>,
    /// The last step that will be looked at; `None` for all.
    last_needed: Option<Step>,
    /// Says which pipelines ran and have no trace, if any did.
    loss: Option<String>,
}

/// One function of a build, through all its stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BuildFunction(usize);

impl Build {
    pub fn open(folder: &Path, only: &[Glob]) -> Result<Build> {
        let Index { traces: entries, lost } = Index::read(folder)?;
        ensure!(!entries.is_empty(), "the build in {} recorded nothing", folder.display());
        for glob in only {
            let owners: BTreeSet<_> = entries.iter().map(|entry| &entry.run.owner).collect();
            ensure!(
                entries.iter().any(|entry| entry.run.matches(glob)),
                "--only {glob} matches no source file or crate of the build{}",
                did_you_mean(&glob.to_string(), &Vec::from_iter(owners))
            );
        }
        let is_chosen: Vec<_> = entries.iter().map(|entry| entry.run.is_chosen_by(only)).collect();
        let Histories { all: mut histories, ties } = histories(&entries);
        histories.retain(|history| history.iter().any(|&(trace, _)| is_chosen[trace]));
        let (folder, loss) = (folder.to_owned(), loss(&lost));
        Ok(Build { folder, entries, is_chosen, histories, ties, last_needed: None, loss })
    }

    /// Back ends, whose steps come last, are then read only if `step` lies in one.
    pub fn up_to(self, step: Step) -> Build {
        Build { last_needed: Some(step), ..self }
    }

    pub fn has_back_ends(&self) -> bool {
        self.entries.iter().any(|entry| entry.run.back_end)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn functions(&self) -> impl ExactSizeIterator<Item = BuildFunction> + use<> {
        (0..self.histories.len()).map(BuildFunction)
    }

    /// The earliest comes first.
    pub fn stages(
        &self,
        function: BuildFunction,
    ) -> impl Iterator<Item = (&CompilerRun, &ListedFunction)> {
        let stage = |&listing: &Listing| (&self.entries[listing.0].run, self.listed(listing));
        self.histories[function.0].iter().map(stage)
    }

    pub fn first_run(&self, function: BuildFunction) -> &CompilerRun {
        &self.entries[self.histories[function.0][0].0].run
    }

    /// As its first stage spells it.
    pub fn symbol(&self, function: BuildFunction) -> &str {
        &self.listed(self.histories[function.0][0]).name
    }

    /// Its LLVM type as it enters its first stage; empty if a pass made it.
    pub fn signature(&self, function: BuildFunction) -> &str {
        &self.listed(self.histories[function.0][0]).signature
    }

    /// They tell the instances of a template apart, but not one symbol in several modules.
    pub fn labels(&self) -> Labels {
        Labels::of(self.functions().map(|function| self.symbol(function)))
    }

    /// The functions that `--function` means by `names`, each once.
    pub fn select_all(&self, names: &[String]) -> Result<Vec<BuildFunction>> {
        let found = names.iter().map(|name| self.select(name)).collect::<Result<Vec<_>>>()?;
        Ok(found.into_iter().flatten().collect::<BTreeSet<_>>().into_iter().collect())
    }

    fn select(&self, wanted: &str) -> Result<Vec<BuildFunction>> {
        let names = |function| self.stages(function).map(move |(_, it)| (function, &*it.name));
        let found = select_functions(wanted, self.functions().flat_map(names));
        let hint = || {
            let names = self.functions().map(|function| demangle_short(self.symbol(function)));
            did_you_mean(wanted, &Vec::from_iter(names.collect::<BTreeSet<_>>()))
        };
        let scope = if self.is_chosen.contains(&false) { " in what --only chooses" } else { "" };
        ensure!(
            !found.is_empty(),
            "the build recorded no function named `{wanted}`{scope}{}\n\
             a function that the compiler's front end inlines or leaves out never reaches LLVM{}",
            hint(),
            self.loss.as_ref().map(|loss| format!("\n{loss}")).unwrap_or_default()
        );
        Ok(found)
    }

    /// Reads the traces that the functions called `names` pass through or, with none, all that are chosen.
    pub fn trace(&self, names: &[String]) -> Result<Trace> {
        if names.is_empty() {
            let chosen = (0..self.entries.len()).filter(|&trace| self.is_chosen[trace]);
            return self.read(chosen.collect(), &[]);
        }
        self.follow(&self.select_all(names)?)
    }

    /// A link that `--only` leaves out, though a chosen module goes on in it, as in full LTO.
    pub fn left_out_link(&self) -> Option<&CompilerRun> {
        let mut later = self.histories.iter().flat_map(|history| &history[1..]);
        later.find(|listing| !self.is_chosen[listing.0]).map(|listing| &self.entries[listing.0].run)
    }

    /// Reads the traces that `functions` pass through.
    pub fn follow(&self, functions: &[BuildFunction]) -> Result<Trace> {
        let listings = functions.iter().flat_map(|function| &self.histories[function.0]);
        let listings: Vec<Listing> = listings.copied().collect();
        self.read(listings.iter().map(|listing| listing.0).collect(), &listings)
    }

    /// Back ends are left out if they are not needed, or would keep the rest from opening.
    fn read(&self, traces: BTreeSet<usize>, followed: &[Listing]) -> Result<Trace> {
        let traces = Vec::from_iter(traces);
        let pipelines = &traces[..traces.partition_point(|&it| !self.entries[it].run.back_end)];
        if pipelines.is_empty() || pipelines.len() == traces.len() {
            return self.join(&traces, followed, None);
        }
        let steps = pipelines.iter().fold(0, |sum, &it| self.entries[it].steps.saturating_add(sum));
        if self.last_needed.is_some_and(|step| step.0 <= steps) {
            return self.join(pipelines, followed, None);
        }
        self.join(&traces, followed, None).or_else(|error| {
            let caveat =
                format!("the back end is left out: {}", plain_lines(&format!("{error:#}")));
            self.join(pipelines, followed, Some(&caveat))
        })
    }

    fn join(&self, traces: &[usize], followed: &[Listing], caveat: Option<&str>) -> Result<Trace> {
        self.check_size(traces)?;
        let mut joiner = Joiner::default();
        for &trace in traces {
            let file = &self.entries[trace].file;
            let added = read_member(&self.folder, file).and_then(|it| joiner.add(trace, file, it));
            added.with_context(|| self.cannot_open(file))?;
        }
        self.loss.as_deref().into_iter().chain(caveat).for_each(|it| joiner.add_caveat(it));
        let named = |listing: Listing| (listing.0, &*self.listed(listing).name);
        self.ties.iter().for_each(|&(earlier, later)| joiner.tie(named(earlier), named(later)));
        for (trace, name) in followed.iter().copied().map(named) {
            ensure!(
                !joiner.has(trace) || joiner.follow((trace, name)),
                "{} has no function `{name}`, though the index lists it there",
                self.folder.join(&self.entries[trace].file).display()
            );
        }
        joiner.finish()
    }

    fn check_size(&self, traces: &[usize]) -> Result<()> {
        let (mut size, mut back_ends) = (0_u64, 0);
        for Entry { file, run, .. } in traces.iter().map(|&trace| &self.entries[trace]) {
            let own = size_of_member(&self.folder, file).with_context(|| self.cannot_open(file))?;
            size = size.saturating_add(own);
            back_ends += usize::from(run.back_end);
        }
        // A function in one large module must still open, with its stages.
        ensure!(
            size <= MOST_JOINED_BYTES || (traces.len() - back_ends <= 2 && back_ends <= 1),
            "{} of {} MiB in all are over the limit of {} MiB for opening at once\n\
             choose fewer with --function NAME or --only GLOB",
            counted(traces.len(), "trace"),
            size >> 20,
            MOST_JOINED_BYTES >> 20
        );
        Ok(())
    }

    fn cannot_open(&self, file: &str) -> String {
        format!("cannot open {}", self.folder.join(file).display())
    }

    fn listed(&self, (trace, position): Listing) -> &ListedFunction {
        &self.entries[trace].functions[position]
    }
}

/// Without this, a stage that is lost would make the one before it seem the last.
fn loss(lost: &[CompilerRun]) -> Option<String> {
    let (first, others) = lost.split_first()?;
    let others = match others.len() {
        0 => String::new(),
        count => format!(" and {}", counted(count, "other")),
    };
    Some(format!("a stage may be missing: the build lost the trace of {}{others}", first.label()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::build;
    use crate::trace::BuildStage::{Compile, Link};
    use crate::trace::{Id, Moment, PrintOptions, file};

    const A: &str = "%T = type { i32 }
        @g = global %T zeroinitializer
        define internal i32 @helper(i32 %x) { %y = mul i32 %x, 8 \n ret i32 %y }";
    const A_LINKED: &str = "source_filename = \"a.o\"
        define hidden i32 @helper.llvm.42(i32) nounwind { %2 = shl i32 %0, 3 \n ret i32 %2 }";
    const B: &str = "%T = type { i8, i8 }
        @g = global %T zeroinitializer, !note !0
        define internal i32 @helper(i32 %x) { %y = add i32 %x, 0 \n ret i32 %y }
        define void @other() { ret void }
        !0 = !{i32 7}";

    fn folder() -> tempfile::TempDir {
        build(&[
            ("a.c", Link, A_LINKED, "function-attrs"),
            ("a.c", Compile, A, "instcombine"),
            ("b.c", Compile, B, "instcombine"),
        ])
    }

    fn open(folder: &Path, only: &[&str], names: &[&str]) -> Result<Trace> {
        let only: Vec<Glob> = only.iter().map(|glob| glob.parse().unwrap()).collect();
        Build::open(folder, &only)?.trace(&Vec::from_iter(names.iter().map(|it| it.to_string())))
    }

    #[test]
    fn each_section_prints_as_its_own_file_does_at_every_step() {
        let folder = folder();
        let trace = open(folder.path(), &[], &[]).unwrap();
        let labels: Vec<_> = trace.sections().map(|section| section.label()).collect();
        assert_eq!(labels, ["a.c (compile)", "b.c (compile)", "a.c (link)"]);
        let print = |trace: &Trace, moment: Moment| trace.at(moment).print(PrintOptions::default());
        for section in trace.sections() {
            let bytes = std::fs::read(folder.path().join(section.file_name().unwrap())).unwrap();
            let own = file::read(&bytes).unwrap();
            assert_eq!((section.header(), section.outcome()), (own.header(), own.outcome()));
            assert_eq!(print(&trace, section.start()), print(&own, own.start()));
            assert_eq!(print(&trace, section.end()), print(&own, own.end()));
            assert!(!own.rewrites().is_empty());
            for step in own.steps() {
                let (joined, alone) =
                    (&trace.rewrites()[section.joined_step(step)], &own.rewrites()[step]);
                assert_eq!(trace.section_at(section.joined_step(step)).index, section.index);
                assert_eq!(print(&trace, joined.after), print(&own, alone.after));
                assert_eq!(
                    (trace.pass(joined), trace.author(joined)),
                    (own.pass(alone), own.author(alone))
                );
            }
        }
    }

    #[test]
    fn a_function_goes_on_at_the_link_and_its_namesake_does_not() {
        let trace = open(folder().path(), &[], &[]).unwrap();
        let first =
            |section: usize| trace.sections().nth(section).unwrap().functions().next().unwrap();
        let [a, b, linked] = [0, 1, 2].map(first);
        assert_eq!(trace.identity(linked), trace.identity(a));
        assert_ne!(trace.identity(b), trace.identity(a));
        assert_eq!(trace.through_stages(vec![linked]).len(), 2);
        let input = trace.at(trace.last_section().start());
        let shift = input.lines(linked).next().unwrap();
        assert_eq!(input.line(trace.origin(shift).unwrap()), "%y = shl i32 %x, 3");
        assert_eq!(input.children(Id::FUNCTIONS).collect::<Vec<_>>(), [linked]);
    }

    #[test]
    fn only_the_traces_that_are_needed_are_read() {
        let folder = folder();
        let count = |only, names| open(folder.path(), only, names).map(|it| it.sections().len());
        assert_eq!(count(&[], &["helper"]).unwrap(), 3);
        std::fs::write(folder.path().join("b.c.compile.irtrace"), "damaged").unwrap();
        assert_eq!(count(&["a.c"], &["helper"]).unwrap(), 2);
        let error = |only, names| format!("{:#}", count(only, names).unwrap_err());
        assert!(
            error(&[], &["other"]).contains("b.c.compile.irtrace: this is not an irstep trace")
        );
        assert!(error(&[], &["helpr"]).contains("named `helpr`; did you mean `helper`?"));
        assert!(error(&["a.c"], &["other"]).contains("`other` in what --only chooses"));
        assert!(error(&["z*"], &[]).ends_with("of the build; choose from a.c, b.c"));

        let file = std::fs::File::create(folder.path().join("b.c.compile.irtrace")).unwrap();
        file.set_len(MOST_JOINED_BYTES).unwrap();
        assert!(error(&[], &[]).contains("choose fewer with --function NAME or --only GLOB"));
    }
}
