//! `irstep check --pair`: `@src` against `@tgt`.

use std::io;
use std::path::Path;

use annotate_snippets::Level;
use anyhow::{Context, Result, bail, ensure};

use super::{Entry, finding};
use crate::cli::input::{InputArgs, read_bytes};
use crate::cli::{Exit, findings, output, report};
use crate::files::output_file::is_dash;
use crate::ir::{Function, Module, is_bitcode};
use crate::judge::smt::Solvers;
use crate::judge::{Counterexample, HOW_TO_GET_PROOFS, Verdict, pair};
use crate::text::{Mistake, one_line};
use crate::trace::file::is_trace;
use crate::verifier::{Document, Explanation, Finding};

const MOST_BYTES: usize = 16 << 20;

pub fn run(path: &Path, input: &InputArgs, as_json: bool) -> Result<Exit> {
    if let Some(flag) = input.recording.other_than(&[]) {
        bail!("{flag} cannot apply to --pair, which runs no pass");
    }
    let name = if is_dash(path) { "<stdin>".to_owned() } else { path.display().to_string() };
    let text = read(path).with_context(|| format!("cannot read {name}"))?;
    let document = Document::new(name, text.into(), true);
    let module = Module::parse(document.text.clone());
    let [source, target] = match pair::functions(&module) {
        Ok(functions) => functions,
        Err(mistake) => return refuse(&document, mistake),
    };
    let solvers = Solvers::find();
    let verdict = pair::verdict(&module, source, target, solvers.clone());
    let text = match verdict.counterexample() {
        _ if as_json => output::json(&Entry::of(&verdict))?,
        Some(found) => render(&document, target, found),
        None => one_line(&format!("{}: {}", verdict.word(), verdict.reason())),
    };
    output::print(|out| writeln!(out, "{text}"))?;
    Ok(match verdict {
        Verdict::Wrong(_) => Exit::Failure,
        Verdict::Tested(_) | Verdict::Skipped(_) if solvers.is_none() => {
            report::note(HOW_TO_GET_PROOFS);
            Exit::Success
        }
        _ => Exit::Success,
    })
}

fn read(path: &Path) -> Result<String> {
    let bytes = read_bytes(path)?;
    ensure!(bytes.len() <= MOST_BYTES, "it is over the limit of {} MiB", MOST_BYTES >> 20);
    ensure!(!is_bitcode(&bytes), "it is bitcode, and a pair is text: `llvm-dis` converts it");
    ensure!(!is_trace(&bytes), "it is a trace: leave out --pair to judge its steps");
    // This follows a byte order mark.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn refuse(document: &Document, Mistake { span, message }: Mistake) -> Result<Exit> {
    ensure!(
        !span.is_empty(),
        "{}: {message}\na pair is a function `@src`, and a function `@tgt` that is to replace it",
        document.name
    );
    let finding = Finding::of_file("", Explanation::new(message).label(Some(span), ""));
    report::emit(findings::group(Level::ERROR, document, &[&finding], None));
    Ok(Exit::Usage)
}

fn render(document: &Document, target: &Function, found: &Counterexample) -> String {
    let line_of = |key| target[target.position_of(key)?].range();
    let label = match &found.fault {
        Some(fault) => (fault.key.map_or(target.header_range(), line_of))
            .map(|line| finding::label(&document.text, line, fault)),
        None => target.header_range().map(|line| (line, String::new())),
    };
    let title = format!("replacing `@src` by `@tgt` is wrong: {}", found.reason);
    let explanation = Explanation { labels: Vec::from_iter(label), ..Explanation::new(title) };
    report::renderer(io::stdout()).render(&[finding::evidence(document, explanation, found)])
}
