//! Each file in `tests/transcripts` holds commands, each after `$ ` and above what it prints.
//!
//! They run in `tests/cases` with LLVM 22. `REFRESH=1 cargo test fresh` writes the output anew.

use std::fs;

use crate::support::{files_in, in_crate, irstep_on, run};

/// `None` without LLVM 22. The lines above the first command say what the case is about.
fn run_again(transcript: &str) -> Option<String> {
    let about = transcript.lines().take_while(|line| !line.starts_with("$ "));
    let mut text: String = about.map(|line| format!("{line}\n")).collect();
    for command in transcript.lines().filter(|line| line.starts_with("$ ")) {
        let words = command.strip_prefix("$ irstep ").and_then(shlex::split).expect(command);
        let ran = run(irstep_on(22)?.current_dir(in_crate("tests/cases")).args(words));
        text += &format!("{command}\n{}{}", ran.stdout, ran.stderr);
        text.extend((ran.code != Some(0)).then(|| format!("[exit {}]\n", ran.code.unwrap())));
    }
    Some(text)
}

#[test]
fn each_transcript_is_fresh() {
    let files = files_in(&in_crate("tests/transcripts"));
    assert!(!files.is_empty());
    for file in files {
        let expected = fs::read_to_string(&file).unwrap();
        assert!(expected.contains("\n$ irstep "), "{} has no command", file.display());
        let Some(found) = run_again(&expected) else { return };
        if std::env::var_os("REFRESH").is_some() {
            fs::write(&file, found).unwrap();
        } else {
            assert!(found == expected, "{} now reads:\n{found}", file.display());
        }
    }
}
