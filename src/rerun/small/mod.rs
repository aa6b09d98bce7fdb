//! Makes the smallest module in which LLVM still makes one rewrite, as a test or as a pair.

mod checks;
mod cuts;
mod draft;
mod flow;
mod likeness;
mod names;
mod neighbourhood;
mod pair;
mod reduce;
mod trims;

use anyhow::{Context, Result};

use super::extract::command;
use super::imitation::other_llvm;
use super::module_at;
use crate::ir::lexer::respelled;
use crate::query::caption::caption;
use crate::text::one_line;
use crate::trace::{ChangeKind, Kind, Options, Rewrite, Trace};
use names::Names;
use neighbourhood::Neighbourhood;
use reduce::{MOST_RUNS, Reducer, attempt};

const FUNCTION: &str = "@test";

pub struct Reduced {
    module: String,
    /// LLVM's run on `module`, the rewrite in that, and its print of the result.
    trace: Trace,
    rewrite: Rewrite,
    printed: String,
    options: Options,
    /// How many times LLVM ran.
    pub runs: usize,
    pub instructions: usize,
    /// How the result falls short, a sentence each.
    pub caveats: Vec<String>,
}

/// `trace` must have every function's steps. It is `original`, or a rerun of it. `progress` hears
/// the number of runs so far, and of the instructions that are left.
pub fn reduce(
    trace: &Trace,
    rewrite: &Rewrite,
    original: &Trace,
    options: &Options,
    progress: &dyn Fn(usize, usize),
) -> Result<Reduced> {
    let mut reducer = Reducer::start(trace, rewrite, original, options, progress)?;
    reducer.reduce(&Neighbourhood::of(trace, rewrite))?;
    let Reducer { draft, mut likeness, options, runs, .. } = reducer;
    let mut caveats = Vec::new();
    if runs >= MOST_RUNS {
        caveats.push(format!("it may not be the smallest: the search ends after {MOST_RUNS} runs"));
    }
    if let Some(author) = likeness.author.as_deref().filter(|&it| trace.author(rewrite) != Some(it))
    {
        caveats.push(format!("here the rewrite is made by {author}"));
    }
    let mut names = Names::new(trace, [trace.runs()[rewrite.run].before, rewrite.before]);
    let named = respelled(&names.apply(&draft.text()), |token| {
        token.text.contains('"').then(|| checks::disarmed(token.text, "\\3A"))
    });
    likeness.subject = likeness.subject.and_then(|name| names.given.remove(&name));
    let is_free = draft.items.iter().all(|item| item.name != FUNCTION);
    let only = draft.bodies.first().filter(|_| draft.bodies.len() == 1 && is_free);
    let renamed = only.map(|body| {
        respelled(&named, |token| (token.text == body.name).then(|| FUNCTION.to_owned()))
    });
    // A pass may know a function by its name.
    for module in renamed.into_iter().chain([named]) {
        let Some(finished) = attempt(&module, &options)? else { continue };
        let (trace, printed) = (finished.trace, finished.ir.unwrap_or_default());
        let found = likeness.candidates(&trace).max_by_key(|it| likeness.agreement(&trace, it));
        let Some(rewrite) = found.cloned() else { continue };
        caveats.extend(other_llvm(original.header(), &trace.header().llvm_version));
        let view = trace.at(trace.start());
        let functions = view.children(crate::trace::Id::FUNCTIONS);
        let instructions = functions.flat_map(|function| view.lines(function)).count();
        return Ok(Reduced {
            module,
            trace,
            rewrite,
            printed,
            options,
            runs,
            instructions,
            caveats,
        });
    }
    None.context("LLVM made this rewrite in a small module once, and did not make it again")
}

impl Reduced {
    /// A file for lit. `comments` go below its `RUN` line.
    pub fn test(&self, comments: &[String]) -> Result<String> {
        let (trace, pipeline) = (&self.trace, &self.options.pipeline);
        let lead = &trace.changes()[self.rewrite.lead];
        let (input, is_global) = (
            trace.at(trace.start()),
            matches!(trace.kind(lead.entity), Kind::Global | Kind::Function),
        );
        let bodies = checks::of_bodies(&self.printed);
        let shows_in_body =
            !is_global && bodies != checks::of_bodies(&module_at(trace, trace.start()));
        let mut checker = vec!["FileCheck".to_owned()];
        if is_global && lead.kind == ChangeKind::Erase {
            let follower = if trace.kind(lead.entity) == Kind::Function { "(" } else { " =" };
            let erased = input.reference(lead.entity) + follower;
            checker.extend(
                (!self.printed.contains(&erased)).then(|| format!("--implicit-check-not={erased}")),
            );
        }
        let command = command(pipeline.as_str(), &self.options, false, pipeline.has_own_pass());
        let [command, checker] = [command, checker].map(|words| {
            let joined = shlex::try_join(words.iter().map(String::as_str));
            joined.map(|text| one_line(&text).replace('%', "%%"))
        });
        let mut out = format!("; RUN: {} %s | {} %s\n", command?, checker?);
        out += &self.heading(comments);
        let headers = self.module.split_inclusive('\n').filter(|line| line.starts_with("define "));
        Ok(match headers.collect::<Vec<_>>()[..] {
            [only] if shows_in_body => {
                out + &self.module.replacen(only, &format!("{only}{bodies};\n"), 1)
            }
            _ if shows_in_body => out + &self.module + "\n" + &bodies,
            _ => {
                let checks = checks::of_module(&self.printed);
                // FileCheck refuses a file without a check, and all may have been erased.
                let checks = if checks.is_empty() { "; CHECK: source_filename\n" } else { &checks };
                out + &self.module + "\n" + checks
            }
        })
    }

    /// What the rewrite does here, and then `comments`.
    fn heading(&self, comments: &[String]) -> String {
        let own =
            format!("{}: {}", self.trace.pass(&self.rewrite), caption(&self.trace, &self.rewrite));
        let line = |text: &String| format!("; {}\n", checks::disarmed(&one_line(text), " :"));
        [own].iter().chain(comments).chain(&self.caveats).map(line).collect::<String>() + "\n"
    }
}
