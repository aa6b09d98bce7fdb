//! Commands print what the manual shows below them.

use std::{env, os::unix::fs::symlink, path::Path};

use super::page::{Page, has_the_manuals_llvm, pages};
use crate::support::{isolated, plugin, run, tool};

/// A line that is only `…` stands for one or more lines.
fn is_excerpt(shown: &[impl AsRef<str>], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((line, rest)) if line.as_ref().trim() == "…" => {
            (1..=printed.len()).any(|left_out| is_excerpt(rest, &printed[left_out..]))
        }
        Some((line, rest)) => {
            printed.first() == Some(&line.as_ref()) && is_excerpt(rest, &printed[1..])
        }
    }
}

#[test]
fn an_excerpt_leaves_lines_out_only_where_it_says_so() {
    let printed = ["a", "b", "c"];
    assert!(is_excerpt(&printed, &printed) && is_excerpt(&["…", "b", "  …"], &printed));
    for wrong in [&["a", "b"][..], &["b", "c"], &["a", "…", "b"], &["…", "a", "…"]] {
        assert!(!is_excerpt(wrong, &printed), "{wrong:?}");
    }
}

#[test]
fn every_example_prints_what_the_manual_shows() {
    let (Some(plugin), Some(lli), true) = (plugin(), tool("lli"), has_the_manuals_llvm()) else {
        return;
    };
    let programs = [Path::new(env!("CARGO_BIN_EXE_irstep")), &lli];
    let folders = programs.map(|program| program.parent().unwrap().to_owned());
    let usual = env::var_os("PATH").unwrap();
    let path = env::join_paths(folders.into_iter().chain(env::split_paths(&usual))).unwrap();
    let mut faults = Vec::new();
    for file in pages() {
        let page = Page::read(&file);
        let (folder, examples) = (page.folder(), page.examples());
        assert_eq!(examples.len(), page.0.matches("\n$ ").count(), "{}", file.display());
        symlink(&plugin, folder.path("plugin.so")).unwrap();
        for (command, shown) in examples {
            let mut shell = isolated("sh");
            shell.current_dir(folder.0.path()).args(["-c", &format!("exec 2>&1; {command}")]);
            let printed = run(shell.env("PATH", &path)).stdout;
            if !is_excerpt(&shown, &printed.lines().collect::<Vec<_>>()) {
                faults.push(format!("{}: `{command}` prints:\n{printed}", file.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
