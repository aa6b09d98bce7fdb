//! Someone else's trace or tour neither changes the user's files nor discloses them.

use landlock::{AccessFs, Ruleset, RulesetAttr};

use crate::support::folder::Folder;
use crate::support::terminal::Terminal;

const KEPT: &str = "the user's own words\n";

/// A trace whose pipeline writes `victim.txt`, and whose module names `private-note.txt` as its source.
fn with_trace_that_writes() -> Folder {
    let folder = Folder::with_case("trace-writes-a-file.ll");
    folder.output("record f.ll -p function(instcombine),insert-gcov-profiling -o t.irtrace");
    assert!(folder.read("victim.txt").starts_with(b"oncg"), "the user's own run may write it");
    folder.write("victim.txt", KEPT);
    folder.write("private-note.txt", KEPT.repeat(3));
    folder
}

#[test]
fn no_command_lets_a_trace_write() {
    let folder = with_trace_that_writes();
    for words in [
        "doctor t.irtrace",
        "record t.irtrace -o again.irtrace",
        "verify t.irtrace",
        "extract t.irtrace --at 2 -o step.ll",
        "bisect t.irtrace -- grep -q mul",
    ] {
        let ran = folder.run(words);
        assert_ne!(ran.code, None, "{words}");
        assert_eq!(folder.read("victim.txt"), KEPT.as_bytes(), "{words}");
    }
    folder.output("record t.irtrace --trust -o again.irtrace");
    assert!(folder.read("victim.txt").starts_with(b"oncg"));
}

#[test]
fn what_if_does_not_let_a_trace_write() {
    let folder = with_trace_that_writes();
    let mut terminal = Terminal::spawn(&folder.command("t.irtrace"), 120, 40);
    terminal.shows("step 0/").press("g/mul\rW").shows("Enter records again").press("\r");
    terminal.shows("LLVM failed in GCOVProfilerPass");
    assert_eq!(folder.read("victim.txt"), KEPT.as_bytes());
}

#[test]
fn a_tours_pipeline_cannot_write() {
    let folder = with_trace_that_writes();
    let tour = "format = 1\ntitle = 'T'\nmodule = 'f.ll'\npasses = 'insert-gcov-profiling'\n\
                [[stop]]\nat = 'input'\n";
    folder.write("t.toml", tour);
    folder.run("tour t.toml --check").says(&["Permission denied", "--trust"]);
    assert_eq!(folder.read("victim.txt"), KEPT.as_bytes());
    folder.output("tour t.toml --check --trust");
    assert!(folder.read("victim.txt").starts_with(b"oncg"));
}

#[test]
fn a_trace_cannot_read_through_the_assembler() {
    let folder = Folder::with_case("trace-reads-a-file.ll");
    folder.write("private-note.txt", "the maker's file");
    folder.output("record f.ll -p instcombine --codegen -o t.irtrace");
    assert!(folder.output("show t.irtrace --assembly").contains("the maker's file"));
    folder.write("private-note.txt", KEPT);
    folder.run("record t.irtrace -o again.irtrace").says(&["private-note.txt"]);
    assert!(!folder.run("show again.irtrace --assembly").stdout.contains("own words"));
}

#[test]
fn an_export_holds_a_source_file_only_if_its_checksum_matches() {
    let folder = with_trace_that_writes();
    let module = String::from_utf8(folder.read("f.ll")).unwrap();
    let (zeros, right) = ("0".repeat(32), format!("{:x}", md5::compute(KEPT.repeat(3))));
    let unsummed = module.replace(&format!(", checksumkind: CSK_MD5, checksum: \"{zeros}\""), "");
    for (text, is_shown) in
        [(module.replace(&zeros, &right), true), (module, false), (unsummed, false)]
    {
        folder.write("f.ll", text);
        folder.output("record f.ll -p instcombine -o s.irtrace");
        let page = folder.output("export s.irtrace --at 1 --pane source --format svg -o -");
        assert_eq!(page.contains("words"), is_shown);
    }
}

#[test]
fn a_trace_made_without_debug_info_holds_none() {
    let folder = Folder::with_case("trace-writes-a-file.ll");
    let holds_debug_info = |flag: &str| {
        folder.output(&format!("record f.ll -p instcombine {flag} -o t.irtrace"));
        // Recording a trace again starts from the input that it holds.
        let bytes = folder.read("t.irtrace");
        let starts = memchr::memmem::find_iter(&bytes, b"\x28\xb5\x2f\xfd");
        let frames = starts.filter_map(|start| {
            let length = zstd::zstd_safe::find_frame_compressed_size(&bytes[start..]).ok()?;
            zstd::decode_all(&bytes[start..start + length]).ok()
        });
        let plain: Vec<u8> = frames.flatten().chain(bytes.iter().copied()).collect();
        memchr::memmem::find(&plain, b"private-note").is_some()
    };
    assert!(holds_debug_info(""));
    assert!(!holds_debug_info("--strip-debug"));
}

#[test]
fn where_the_worker_cannot_be_confined_it_refuses_and_names_the_flag() {
    let folder = with_trace_that_writes();
    let in_a_thread_with_no_layer_left = || {
        let add_layer =
            || Ruleset::default().handle_access(AccessFs::MakeBlock)?.create()?.restrict_self();
        assert!((0..64).any(|_| add_layer().is_err()));
        folder.run("record t.irtrace -o again.irtrace").exits(2).says(&["--trust"]);
        assert_eq!(folder.read("victim.txt"), KEPT.as_bytes());
        folder.output("record t.irtrace --trust -o again.irtrace");
    };
    std::thread::scope(|scope| scope.spawn(in_a_thread_with_no_layer_left).join().unwrap());
}
