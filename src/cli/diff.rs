//! `irstep diff`: where two traces first part, for each function.

use std::{
    collections::BTreeSet,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::input::{open_build, read_bytes};
use super::{Exit, output, report};
use crate::ir::name::{Labels, matches_function, select_functions, unquote};
use crate::query::caption::caption;
use crate::query::divergence::{self, Side, assembly};
use crate::text::{counted, plain_lines};
use crate::trace::{Section, Status, Step, Trace, file};

/// How many differing lines of each side the text shows.
const MOST: usize = 12;
/// Stands for a function's name where the difference lies in no function.
const MODULE: &str = "[module]";

#[derive(clap::Args)]
pub struct Args {
    /// A saved trace, or the folder of an `irstep build`
    a: PathBuf,
    /// The trace or folder to compare it with
    b: PathBuf,
    /// Compare only this function; mangled or demangled, repeatable
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    /// Of two builds, compare the back ends too
    #[arg(long)]
    codegen: bool,
    /// Print JSON Lines, one for each function
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let open = |path| open(path, &args.functions, args.codegen);
    let (a, b) = (open(&args.a)?, open(&args.b)?);
    let mut paths = divergence::paths([&a, &b]);
    let is_among = |names: &[String], name: &str| {
        names.is_empty() || names.iter().any(|wanted| matches_function(wanted, name))
    };
    let had_functions = !paths.is_empty();
    let mut labels = Labels::of(paths.keys().map(|subject| subject.name));
    paths.retain(|own, _| [&a, &b].iter().all(|it| is_among(&it.header().functions, own.name)));
    let mut chosen = BTreeSet::new();
    for wanted in &args.functions {
        let found = select_functions(wanted, paths.keys().map(|own| (own.name, own.name)));
        ensure!(!found.is_empty(), "no function named `{wanted}` is recorded in both traces");
        chosen.extend(found);
    }
    paths.retain(|own, _| chosen.is_empty() || chosen.contains(own.name));
    ensure!(!had_functions || !paths.is_empty(), "no function is recorded in both traces");
    let texts = a.assembly().zip(b.assembly()).filter(|_| !a.is_joined() && !b.is_joined());
    let mut assembly = texts.map(|(a, b)| assembly::differences([a, b])).unwrap_or_default();
    let mut entries: Vec<Entry> = (paths.iter())
        .map(|(subject, paths)| {
            let parting = divergence::parting(paths);
            let function = unquote(subject.name).into_owned();
            // Some targets put an underscore before each name.
            let is_own =
                |label: &&str| *label == function || label.strip_prefix('_') == Some(&function);
            let label = assembly.keys().flatten().copied().find(is_own);
            let code = label.and_then(|label| assembly.remove(&Some(label)));
            let ends_equal = code.is_none() && parting.as_ref().is_none_or(|it| it.ends_equal);
            if let Some(lines) = code.filter(|_| parting.is_none()) {
                return Entry::of_lines(&function, "the assembly", lines);
            }
            let sides = parting.map(|parting| parting.sides);
            let (a, b) = sides.map(|[x, y]| (Turn::new(&a, x), Turn::new(&b, y))).unzip();
            let owner = subject.home.map(|(owner, _)| owner);
            Entry { function, owner, parts: a.is_some(), ends_equal, a, b }
        })
        .collect();
    let parted = entries.iter().filter(|entry| entry.parts).count();
    let unequal = entries.iter().filter(|entry| !entry.ends_equal).count();
    let all = counted(entries.len(), "function");
    let is_whole = [&a.header().functions, &b.header().functions, &args.functions]
        .iter()
        .all(|it| it.is_empty());
    let rest = assembly.into_values().next().filter(|_| is_whole);
    // Where functions part, so may all that follows from them.
    let elsewhere = (parted == 0).then(|| outside_functions([&a, &b], is_whole, rest)).flatten();
    let parts = parted > 0 || elsewhere.is_some();
    entries.extend(elsewhere);
    output::print(|out| {
        if args.json {
            let mut entries = entries.iter();
            return entries.try_for_each(|entry| writeln!(out, "{}", output::json(entry)?));
        }
        for (label, path, trace) in [('A', &args.a, &a), ('B', &args.b, &b)] {
            let header = trace.header();
            let what = match trace.sections().len() {
                1 => format!("{}, {}", header.input, header.pipeline_label()),
                count => format!("{}, {count} pipelines", path.display()),
            };
            say(out, &format!("{label}: {what}, LLVM {}", header.llvm_version))?;
        }
        entries.iter().try_for_each(|entry| entry.write(out, &mut labels))?;
        match parted {
            0 if parts => writeln!(out, "\nthe traces agree in {all}, but differ in the rest"),
            0 => writeln!(out, "\nthe traces never part in {all}"),
            _ => writeln!(
                out,
                "\nthe traces part in {parted} of {all}, and end unequal in {unequal}"
            ),
        }
    })?;
    Ok(if parts { Exit::Failure } else { Exit::Success })
}

/// The first difference that lies in no function. `assembly` is the assembly's.
fn outside_functions<'a>(
    traces: [&Trace; 2],
    is_whole: bool,
    assembly: Option<[Vec<String>; 2]>,
) -> Option<Entry<'a>> {
    let ending = |section: Section| {
        let run = section.header().compiler.as_ref().filter(|_| section.trace.is_joined());
        let of = run.map(|run| format!("{} ({}): ", run.owner, run.stage_label()));
        let outcome = section.outcome().map_or("the trace is cut off".into(), |it| it.headline());
        let assembly = if section.assembly().is_some() { ", with assembly" } else { "" };
        format!("{}{outcome}{assembly}", of.unwrap_or_default())
    };
    let endings = traces.map(|trace| trace.sections().map(ending).collect());
    let mut pairs = traces[0].sections().zip(traces[1].sections()).filter(|_| is_whole);
    let globals = pairs.find_map(|(ours, theirs)| {
        Some(divergence::differing_globals([ours, theirs])).filter(|[a, b]| a != b)
    });
    let all = [
        ("the end of the run", Some(endings)),
        ("the globals", globals),
        ("the assembly", assembly),
    ];
    all.into_iter().find_map(|(what, lines)| {
        Some(Entry::of_lines(MODULE, what, lines.filter(|[ours, theirs]| ours != theirs)?))
    })
}

/// Of a build, only the traces that `functions` pass through.
fn open(path: &Path, functions: &[String], with_back_ends: bool) -> Result<Trace> {
    let name = path.display();
    let trace = match open_build(path, &[])? {
        Some(build) => {
            let build = if with_back_ends { build } else { build.up_to(Step::INPUT) };
            build.trace(functions).with_context(|| format!("in {name}"))?
        }
        None => {
            let bytes = read_bytes(path).with_context(|| format!("cannot read {name}"))?;
            ensure!(
                file::is_trace(&bytes),
                "{name} is not a trace\n`irstep record INPUT -o TRACE` makes one"
            );
            file::read(&bytes).with_context(|| format!("cannot open {name}"))?
        }
    };
    ensure!(trace.has_started(), "{name} is cut off before the end of its input");
    for section in trace.sections() {
        let name = section.file_name().map_or(path.to_owned(), |file| path.join(file));
        let name = name.display();
        match section.outcome() {
            Some(outcome) if outcome.status == Status::Finished => {}
            Some(outcome) => report::note(&format!("{name} ends early: {}", outcome.headline())),
            None => report::note(&format!("{name} ends early: the trace is cut off")),
        }
    }
    Ok(trace)
}

#[derive(Serialize)]
struct Entry<'a> {
    function: String,
    /// Its source file or crate, where a build has several functions of that name.
    #[serde(skip_serializing_if = "Option::is_none")]
    owner: Option<&'a str>,
    parts: bool,
    ends_equal: bool,
    a: Option<Turn<'a>>,
    b: Option<Turn<'a>>,
}

/// What one side does where the two part.
#[derive(Serialize)]
struct Turn<'a> {
    step: Option<Step>,
    pass: Option<&'a str>,
    author: Option<&'a str>,
    summary: String,
    lines: Vec<String>,
}

impl<'a> Turn<'a> {
    fn new(trace: &'a Trace, Side { step, lines }: Side) -> Self {
        let rewrite = step.and_then(|step| trace.rewrite_at(step));
        let without_rewrite = if step.is_some() { "the input" } else { "no further change" };
        Turn {
            step,
            pass: rewrite.map(|rewrite| trace.pass(rewrite)),
            author: rewrite.and_then(|rewrite| trace.author(rewrite)),
            summary: rewrite.map_or(without_rewrite.to_owned(), |rewrite| caption(trace, rewrite)),
            lines,
        }
    }
}

impl Entry<'_> {
    /// A difference that no step makes.
    fn of_lines(function: &str, what: &str, lines: [Vec<String>; 2]) -> Self {
        let turn =
            |lines| Turn { step: None, pass: None, author: None, summary: what.to_owned(), lines };
        let [a, b] = lines.map(turn).map(Some);
        Entry { function: function.to_owned(), owner: None, parts: true, ends_equal: false, a, b }
    }

    fn write(&self, out: &mut dyn Write, labels: &mut Labels) -> io::Result<()> {
        let (Some(a), Some(b)) = (&self.a, &self.b) else { return Ok(()) };
        let end = if self.ends_equal { "but ends equal" } else { "and ends unequal" };
        writeln!(out)?;
        match self.function.as_str() {
            MODULE => writeln!(out, "the two differ outside their functions")?,
            name => {
                let owner = self.owner.map(|owner| format!(" of {owner}")).unwrap_or_default();
                say(out, &format!("@{}{owner} parts, {end}", labels.label(name)))?
            }
        }
        for (label, turn) in [('A', a), ('B', b)] {
            let place =
                turn.step.zip(turn.pass).map(|(step, pass)| format!("step {step}  {pass}  "));
            let author = turn.author.map(|author| format!("  [{author}]")).unwrap_or_default();
            say(out, &format!("  {label}  {}{}{author}", place.unwrap_or_default(), turn.summary))?;
        }
        for (sign, turn) in [('-', a), ('+', b)] {
            for line in turn.lines.iter().take(MOST) {
                say(out, &format!("  {sign}  {line}"))?;
            }
            if let left @ 1.. = turn.lines.len().saturating_sub(MOST) {
                writeln!(out, "  {sign}  … and {left} more, which --json lists")?;
            }
        }
        Ok(())
    }
}

fn say(out: &mut dyn Write, line: &str) -> io::Result<()> {
    writeln!(out, "{}", plain_lines(line))
}
