//! Alive2's tests, each of which says whether its `@tgt` may replace its `@src`.

use std::sync::Mutex;
use std::time::Duration;
use std::{fs, thread};

use super::{functions, verdict};
use crate::ir::Module;
use crate::judge::smt::Solvers;
use crate::test_support::{files_in, in_crate, say, shared_case, solver};

#[test]
fn verdicts_agree_with_alive2() {
    let (Some(program), Some(folder)) = (solver(), shared_case("../pairs")) else { return };
    let manual = fs::read_to_string(in_crate("docs/internals/judge.md")).unwrap();
    let mut faults = Vec::new();
    for (kind, least_percent) in [("values", 85), ("memory", 50)] {
        // Few pairs of values may be missed, so a busy machine must not cut their proofs short.
        let patience = Duration::from_secs(if kind == "values" { 30 } else { 0 });
        let solvers = Solvers::at(&program).allowed_at_least(patience);
        let files = files_in(&folder.join(kind));
        let (waiting, judged) = (Mutex::new(files.iter()), Mutex::new(Vec::new()));
        let next = || waiting.lock().unwrap().next();
        let work = || {
            while let Some(file) = next() {
                let text = fs::read_to_string(file).unwrap();
                let is_wrong = text.contains("; ERROR:");
                let module = Module::parse(text);
                let (word, reason) = match functions(&module) {
                    Ok([source, target]) => {
                        let verdict = verdict(&module, source, target, Some(solvers.clone()));
                        (verdict.word(), verdict.reason().to_owned())
                    }
                    Err(_) => ("refused", String::new()),
                };
                judged.lock().unwrap().push((file, is_wrong, word, reason));
            }
        };
        thread::scope(|scope| {
            scope.spawn(work);
            work();
        });
        let mut agreed = 0;
        for (file, is_wrong, word, reason) in judged.into_inner().unwrap() {
            let name = file.file_stem().unwrap().to_string_lossy();
            let [same, opposite] = if is_wrong { ["wrong", "proved"] } else { ["proved", "wrong"] };
            let is_explained = manual.contains(&format!("`{name}`"));
            if word == opposite && !is_explained || word == same && is_explained {
                faults.push(format!("{kind}/{name} is {word}: {reason}"));
            }
            agreed += usize::from(word == same);
        }
        say(&format!("{kind}: {agreed} of {} pairs get Alive2's verdict", files.len()));
        if 100 * agreed < least_percent * files.len() {
            faults.push(format!("too few of {kind} are proved or found wrong"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
