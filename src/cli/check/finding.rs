//! Draws a counterexample as the verifier's findings are drawn.

use std::io;
use std::ops::Range;

use annotate_snippets::{Group, Level};

use crate::cli::input::InputArgs;
use crate::cli::{findings, report};
use crate::ir::name::unquote;
use crate::judge::{Counterexample, Fault, States};
use crate::query::caption::caption;
use crate::text::{one_line, plain_lines};
use crate::trace::{Id, Kind, Step, Trace};
use crate::verifier::{Document, Explanation, Finding};

const MOST_FACTS: usize = 12;
const MOST_LABELS: usize = 3;

pub fn of_step(trace: &Trace, step: Step, found: &Counterexample, input: &InputArgs) -> String {
    let (rewrite, Some(states)) = (&trace.rewrites()[step], found.states) else {
        return one_line(&found.reason);
    };
    let (document, labels) = listing(trace, step, states, found.fault.as_ref());
    let title = format!("{} is wrong at step {step}: {}", trace.pass(rewrite), found.reason);
    let author = trace.author(rewrite).map(|author| format!("  [{author}]")).unwrap_or_default();
    let group = evidence(&document, Explanation { labels, ..Explanation::new(title) }, found)
        .element(note("step", &(caption(trace, rewrite) + &author)));
    let command = run_command(trace, states, &found.words, input);
    let help = format!("see each value beside its line:\n{}", one_line(&command));
    report::renderer(io::stdout()).render(&[group.element(Level::HELP.message(help))])
}

/// The explanation, then the input and both results.
pub fn evidence<'a>(
    document: &'a Document,
    explanation: Explanation,
    found: &Counterexample,
) -> Group<'a> {
    let finding = Finding::of_file("", explanation);
    let mut facts: Vec<String> =
        found.facts.iter().take(MOST_FACTS).map(|it| one_line(it)).collect();
    match found.facts.len().saturating_sub(MOST_FACTS) {
        0 if facts.is_empty() => facts.push("none".to_owned()),
        0 => {}
        more => facts.push(format!("and {more} more")),
    }
    findings::group(Level::ERROR, document, &[&finding], None)
        .element(note("input", &facts.join("\n")))
        .element(note("before", &found.before))
        .element(note("after", &found.after))
}

fn note(name: &'static str, text: &str) -> annotate_snippets::Message<'static> {
    Level::NOTE.with_name(name).message(plain_lines(text).into_owned())
}

/// The promise within `line`, which is a range of `text`, or else the whole line.
pub fn label(text: &str, line: Range<usize>, fault: &Fault) -> (Range<usize>, String) {
    let is_word = |c: char| c.is_alphanumeric() || "%@_.".contains(c);
    let mut mentions =
        text[line.clone()].match_indices(&fault.promise).map(|(at, _)| line.start + at);
    let start = mentions.find(|&start| !text[..start].ends_with(is_word));
    (start.map_or(line, |start| start..start + fault.promise.len()), fault.cause.clone())
}

/// The function after the pass run with the fault marked, or else on one side of the step with its lines marked.
fn listing(
    trace: &Trace,
    step: Step,
    states: States,
    fault: Option<&Fault>,
) -> (Document, Vec<(Range<usize>, String)>) {
    let rewrite = &trace.rewrites()[step];
    let lead = trace.changes()[rewrite.lead].entity;
    let changes = trace.changes_of(rewrite).iter().map(|change| change.entity);
    let changed: Vec<Id> = [lead].into_iter().chain(changes).collect();
    let is_left = |&id: &Id| {
        trace.kind(id) == Kind::Instruction && trace.at(rewrite.after).parent(id).is_some()
    };
    let (shown, marked, words) = match fault {
        Some(fault) => (states.after, vec![fault.key.map_or(states.function, Id)], ""),
        None if changed.iter().any(is_left) => (step, changed, "the step wrote this"),
        None => (Step(step.0 - 1), changed, "the step removes this"),
    };
    let view = trace.at(trace.after_step(shown).unwrap_or(rewrite.after));
    let (mut text, mut lines) = (String::new(), Vec::new());
    let mut add = |id: Id, indent: &str, end: &str| {
        text += indent;
        let start = text.len();
        text += &view.line(id);
        lines.extend(marked.iter().position(|&it| it == id).map(|rank| (rank, start..text.len())));
        text += end;
    };
    add(states.function, "", " {\n");
    for block in view.children(states.function) {
        add(block, "", "\n");
        view.children(block).for_each(|line| add(line, "  ", "\n"));
    }
    text += "}\n";
    lines.sort_by_key(|(rank, _)| *rank);
    let labels = lines.into_iter().take(MOST_LABELS).map(|(_, line)| match fault {
        Some(fault) => label(&text, line, fault),
        None => (line, words.to_owned()),
    });
    let labels = labels.collect();
    let name = format!("@{} (after step {shown})", trace.label(states.function));
    (Document::new(name, text.into(), false), labels)
}

/// It repeats the options that this command got, so that the steps have the same numbers.
pub fn run_command(trace: &Trace, states: States, words: &[String], input: &InputArgs) -> String {
    let section = trace.section_at(states.after);
    let folder = input.path.as_ref().filter(|path| path.is_dir());
    let (mut command, mut at) = (vec!["irstep".to_owned(), "run".to_owned()], states.after);
    if let Some((folder, file)) = folder.zip(section.file_name()) {
        command.push(folder.join(file).display().to_string());
        at = section.own_step(at);
    } else {
        let mut given = std::env::args_os().skip(2).map(|it| it.to_string_lossy().into_owned());
        while let Some(word) = given.next().filter(|word| word != "--") {
            match word.split('=').next() {
                Some("--where" | "--function" | "--value") if !word.contains('=') => {
                    _ = given.next()
                }
                Some("--where" | "--function" | "--value" | "--steps" | "--json" | "--not") => {}
                _ => command.push(word),
            }
        }
    }
    let function = unquote(trace.lasting_name(states.function)).into_owned();
    command.extend(["--at".to_owned(), at.to_string(), "--function".to_owned(), function]);
    let has_flags = !input.compiler_flags.is_empty();
    command.extend((has_flags || !words.is_empty()).then(|| "--".to_owned()));
    command.extend_from_slice(words);
    command.extend(has_flags.then(|| "--".to_owned()));
    let words = command.iter().chain(&input.compiler_flags);
    let quote = |word: &String| shlex::try_quote(word).unwrap_or_default().into_owned();
    words.map(quote).collect::<Vec<_>>().join(" ")
}
