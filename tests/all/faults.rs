//! Limits, faults in the middle of a recording, and hostile names, on the real binary.

use crate::support;
use std::{
    fs::{self, File},
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use crate::support::folder::{Folder, TIMES_EIGHT};
use crate::support::terminal::Terminal;
use crate::support::{Ran, isolated, run};

/// A recording that is under way, has saved some steps, and is far from its end.
struct Underway {
    folder: Folder,
    irstep: Child,
    worker: String,
}

impl Underway {
    fn start(folder: Folder, options: &str) -> Underway {
        let functions = (0..200).map(|i| TIMES_EIGHT.replace("@f", &format!("@f{i}")));
        folder.write("f.ll", functions.collect::<String>());
        let passes = ["function(instcombine)"].into_iter().chain(["default<O2>"; 2000]);
        let passes = passes.collect::<Vec<_>>().join(",");
        let mut command =
            folder.command(&format!("record f.ll -o t.irtrace -p {passes} {options}"));
        let irstep = command.stderr(Stdio::piped()).process_group(0).spawn().unwrap();
        let mut underway = Underway { folder, irstep, worker: String::new() };
        wait_until("a step is saved", || {
            assert_eq!(underway.irstep.try_wait().unwrap(), None, "the recording ended");
            let files = underway.folder.path("").read_dir().unwrap().flatten();
            files
                .filter(|file| file.file_name().to_string_lossy().starts_with(".irstep-"))
                .any(|file| !run(support::irstep().arg("log").arg(file.path())).stdout.is_empty())
        });
        let parent = underway.irstep.id().to_string();
        let processes = fs::read_dir("/proc").unwrap().flatten();
        let mut ids = processes.filter_map(|entry| entry.file_name().into_string().ok());
        underway.worker = ids.find(|id| status(id, "PPid:").as_ref() == Some(&parent)).unwrap();
        underway
    }

    /// Waits for irstep's end, and checks that the worker is gone and that `trace` has steps.
    fn end(&mut self, trace: &str) -> Ran {
        wait_until("irstep ends", || self.irstep.try_wait().unwrap().is_some());
        self.wait_for_the_worker_to_end();
        assert!(self.folder.run(&format!("log {trace}")).stdout.contains("shl"));
        let stderr = std::io::read_to_string(self.irstep.stderr.take().unwrap()).unwrap();
        Ran { code: self.irstep.wait().unwrap().code(), stdout: String::new(), stderr }
            .says(&[&format!("{trace}\n")])
    }

    fn wait_for_the_worker_to_end(&self) {
        let is_gone = || status(&self.worker, "State:").is_none_or(|state| state.starts_with('Z'));
        wait_until("the worker ends", is_gone);
    }
}

impl Drop for Underway {
    fn drop(&mut self) {
        self.irstep.kill().and_then(|()| self.irstep.wait()).unwrap();
    }
}

fn status(process: &str, field: &str) -> Option<String> {
    let text = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    text.lines().find_map(|line| Some(line.strip_prefix(field)?.trim().to_owned()))
}

fn signal(name: &str, process: &str) -> Ran {
    run(Command::new("sh").args(["-c", r#"kill -s "$0" -- "$1""#, name, process]))
}

fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_segfault_keeps_the_steps_before_it() {
    let mut underway = Underway::start(Folder::new(), "");
    // Rust's stack-overflow handler swallows one signal, and counts on the fault to repeat.
    wait_until("the worker dies", || signal("SEGV", &underway.worker).code != Some(0));
    underway.end("t.irtrace").exits(1).says(&["LLVM failed", "SIGSEGV"]);
}

#[test]
fn a_hang_times_out_and_keeps_the_steps_before_it() {
    let mut underway = Underway::start(Folder::new(), "--timeout 5");
    signal("STOP", &underway.worker).exits(0);
    underway.end("t.irtrace").exits(1).says(&["LLVM timed out", "--timeout"]);
}

#[test]
fn no_worker_outlives_a_killed_irstep() {
    let mut underway = Underway::start(Folder::new(), "");
    // A stopped worker cannot notice a closed pipe, just like one that hangs in a pass.
    signal("STOP", &underway.worker).exits(0);
    underway.irstep.kill().unwrap();
    underway.wait_for_the_worker_to_end();
}

#[test]
fn ctrl_c_leaves_a_trace_that_opens() {
    let mut underway = Underway::start(Folder::new(), "");
    // A terminal signals the whole process group.
    signal("INT", &format!("-{}", underway.irstep.id())).exits(0);
    underway.end("t.irtrace").exits(130).says(&["the recording was stopped"]);
}

/// Lets `fault` strike a recording whose two outputs have older files.
fn beside_older_files(fault: impl FnOnce(&Underway) -> Ran) -> Ran {
    const OLDER: [&str; 3] = ["t.irtrace", "t.partial.irtrace", "out.ll"];
    let folder = Folder::new();
    OLDER.iter().for_each(|name| folder.write(name, "older"));
    let mut underway = Underway::start(folder, "--emit-ir out.ll");
    fault(&underway).exits(0);
    let ran = underway.end("t.partial-2.irtrace").says(&["the older t.irtrace is untouched"]);
    assert!(OLDER.iter().all(|name| underway.folder.read(name) == b"older"));
    assert_eq!(underway.folder.file_count(), OLDER.len() + 2);
    ran
}

#[test]
fn an_interrupted_recording_spares_older_files() {
    for name in ["INT", "TERM"] {
        beside_older_files(|underway| signal(name, &underway.irstep.id().to_string())).exits(130);
    }
}

#[test]
fn a_killed_worker_spares_older_files() {
    beside_older_files(|underway| signal("KILL", &underway.worker)).exits(1).says(&["SIGKILL"]);
}

#[test]
fn a_full_disk_spares_older_files() {
    // Set from the start, the limit would also refuse the memory that the worker shares.
    let fill = |underway: &Underway| {
        run(Command::new("prlimit").arg("--fsize=1").arg(format!("--pid={}", underway.irstep.id())))
    };
    beside_older_files(fill).exits(2).says(&["cannot write the trace", "File too large"]);
}

#[test]
fn a_file_size_limit_is_named_and_loses_nothing() {
    let folder = Folder::new();
    folder.write("t", "older");
    for command in ["record f.ll -o t", "extract f.ll --at 1 -o t"] {
        in_shell(&folder, "ulimit -f 1", command).exits(2).says(&["ulimit -f"]);
        assert_eq!((folder.file_count(), folder.read("t")), (2, b"older".into()));
    }
}

#[test]
fn a_full_standard_output_is_an_error() {
    let folder = Folder::new();
    for words in ["log f.ll", "show f.ll", "record f.ll -o -", "record f.ll -o t --emit-ir -"] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        run(folder.command(words).stdout(full)).exits(2).says(&["No space left"]);
    }
}

fn in_shell(folder: &Folder, setting: &str, words: &str) -> Ran {
    let script = format!(r#"{setting} && exec "$0" {words}"#);
    let program = env!("CARGO_BIN_EXE_irstep");
    run(isolated("sh").args(["-c", &script, program]).current_dir(folder.path("")))
}

#[test]
fn an_input_over_the_limit_is_refused() {
    let folder = Folder::new();
    File::create(folder.path("huge.ll")).unwrap().set_len((1 << 30) + 1).unwrap();
    folder.run("log huge.ll").exits(2).says(&["huge.ll", "limit of 1 GiB"]);
    let endless = File::open("/dev/zero").unwrap();
    run(folder.command("log -").stdin(endless)).exits(2).says(&["<stdin>", "limit of 1 GiB"]);
}

/// Modules that nest `depth` deep: a type, a constant, inline metadata, and a chain of nodes.
fn nested(depth: usize) -> [String; 4] {
    let around =
        |open: &str, core: &str, close: &str| open.repeat(depth) + core + &close.repeat(depth);
    let marked = TIMES_EIGHT.replace(", 8", ", 8, !mark !0");
    let nodes = (0..depth).rev().map(|node| format!("!{node} = !{{!{}}}\n", node + 1));
    [
        allocating(&around("{", "i8", "}")),
        format!("@g = global i64 {}", around("add (i64 ", "ptrtoint (ptr @g to i64)", ", i64 1)")),
        format!("{marked}!0 = {}", around("!{", "", "}")),
        format!("{marked}!{depth} = !{{}}\n{}", nodes.collect::<String>()),
    ]
}

fn chain_of_types(length: usize) -> String {
    let links = (1..length).map(|link| format!("%t{link} = type {{ %t{} }}\n", link - 1));
    format!(
        "%t0 = type {{ i8 }}\n{}{}",
        links.collect::<String>(),
        allocating(&format!("%t{}", length - 1))
    )
}

fn allocating(ty: &str) -> String {
    format!(
        "define i8 @f() {{\n  %a = alloca {ty}\n  %p = getelementptr {ty}, ptr %a, i64 0\n  store i8 1, ptr %p\n  %v = load i8, ptr %p\n  ret i8 %v\n}}\n"
    )
}

#[test]
fn nesting_a_thousand_deep_works() {
    let folder = Folder::new();
    for module in nested(1000).into_iter().chain([chain_of_types(1000)]) {
        folder.write("f.ll", module);
        folder.output("record f.ll -p sroa,instcombine -o t");
        for words in
            ["log t --changes", "show t", "show t --at 0 --pane alloca", "show t --at 0 --pane gep"]
        {
            folder.output(words);
        }
    }
}

#[test]
fn nesting_past_the_limits_is_refused_with_its_cause() {
    let folder = Folder::new();
    for module in nested(50_000) {
        folder.write("f.ll", module);
        in_shell(&folder, "ulimit -s 1024", "log f.ll")
            .exits(1)
            .says(&["nest too deeply", "ulimit -s"]);
    }
    folder.write("f.ll", chain_of_types(50_000));
    folder.run("log f.ll").exits(1).says(&["limit of 10000", "f.ll:10001"]);
}

/// A new title for the window, a C1 code, DEL, and two bidi controls.
const HOSTILE: &str = "\x1b]2;owned\x07\u{9b}\x7f\u{202e}\u{200f}";

/// Each `?` is a place where a module may hold any text.
const TEMPLATE: &str = r#"source_filename = "?"
target triple = "x86_64-unknown-linux-gnu"
module asm ".ident \22?\22"
%"s?" = type { i32, i32 }
@"g?" = global i32 0, section "?"
define i32 @"f?"(i32 %"a?", ptr %p) "?"="?" !dbg !3 {
"b?":
  %"m?" = alloca %"s?"
  %"q?" = getelementptr %"s?", ptr %"m?", i64 0, i32 1
  store i32 %"a?", ptr %"q?", !tbaa !7
  %"v?" = load i32, ptr %"q?", !tbaa !7
  %"r?" = mul i32 %"v?", 8, !dbg !4 ; ?
  store i32 %"r?", ptr @"g?", !tbaa !7
  ret i32 %"r?"
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "?.c", directory: "?")
!3 = distinct !DISubprogram(name: "?", file: !2, unit: !1, type: !8, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 1, scope: !3)
!5 = !{!"?"}
!6 = !{!"t?", !5, i64 0}
!7 = !{!6, !6, i64 0}
!8 = !DISubroutineType(types: !{})
"#;

/// A valid module, an invalid one and one that does not parse, under hostile names.
fn hostile_modules(folder: &Folder) -> [String; 3] {
    let invalid = TEMPLATE.replace(r#"mul i32 %"v?""#, r#"mul i32 %"r?""#);
    let unread = TEMPLATE.replace(r#"mul i32 %"v?""#, r#"mul i32 %"u?""#);
    [("valid", TEMPLATE), ("invalid", &invalid), ("unread", &unread)].map(|(name, text)| {
        let name = format!("{name}{HOSTILE}.ll");
        folder.write(&name, text.replace('?', HOSTILE));
        name
    })
}

#[track_caller]
fn assert_harmless(text: &str, context: &str) {
    let is_code = |c: char| HOSTILE.contains(c) && !c.is_ascii_graphic();
    assert_eq!(text.lines().find(|line| line.contains(is_code)), None, "{context}");
}

#[test]
fn no_command_prints_a_control_code() {
    let folder = Folder::new();
    let [valid, invalid, unread] = hostile_modules(&folder);
    let ran = |words: &str, code| {
        let ran = folder.run(words).exits(code);
        assert_harmless(&format!("{}{}", ran.stdout, ran.stderr), words);
        if words.contains("--json") {
            assert!(!ran.json_lines().is_empty(), "{words}");
        }
        ran
    };
    ran(&format!("record {valid} --codegen -o t{HOSTILE} --emit-ir -"), 0);
    ran(&format!("record {valid} -p sroa -o other"), 0);
    let trace = format!("t{HOSTILE}");
    for (words, code) in [
        (format!("log {trace} --changes --remarks"), 0),
        (format!("show {trace} --at 0 --pane alloca"), 0),
        (format!("show {trace} --at 0 --pane tbaa"), 0),
        (format!("show {trace} --at 0 --pane gep"), 0),
        (format!("stats {trace}"), 0),
        (format!("why {trace} --value %r{HOSTILE}"), 0),
        (format!("diff {trace} other"), 1),
        (format!("verify {valid} {invalid} {unread}"), 1),
    ] {
        ran(&words, code);
        ran(&format!("{words} --json"), code);
    }
    for json in ["", "--json"] {
        ran(&format!("bisect {valid} {json} -- grep -q mul"), 0);
    }
    for (words, code) in [
        (format!("show {trace} --at 0"), 0),
        (format!("show {trace} --assembly"), 0),
        (format!("extract {valid} --at 1 -o -"), 0),
        (format!("log {invalid}"), 1),
        (format!("log {unread}"), 1),
        (format!("log absent{HOSTILE}"), 2),
        (format!("log {valid} --function f"), 2),
        (format!("log {trace} --function g"), 2),
        (format!("log {trace} --where fn:g{HOSTILE}"), 2),
        (format!("why {trace} --value %r"), 2),
        (format!("explain one {valid}"), 2),
    ] {
        ran(&words, code);
    }
    assert_harmless(&folder.run(&format!("doctor {valid}")).stdout, "doctor");
    let first = &ran(&format!("log {trace} --json"), 0).json_lines()[0];
    assert_eq!(first["function"], format!("f{HOSTILE}"));
}

#[test]
fn the_debugger_prints_no_control_code() {
    let folder = Folder::new();
    let [valid, invalid, _] = hostile_modules(&folder);
    folder.write(&format!("{HOSTILE}.c"), HOSTILE);
    let keys = [
        "nnns", "MD", "l", "l", "l", "l", "v", "w", "i", "jh", "B", "GA", "d", "e", "f", "r",
        "\\o\r",
    ];
    for module in [valid, invalid] {
        let mut command = support::irstep();
        let mut terminal =
            Terminal::spawn(command.arg(folder.path(&module)).arg("--codegen"), 200, 50);
        terminal.shows("owned");
        for keys in keys {
            terminal.press(keys);
            // A frame for each key is not promised, so the pause only makes one likely.
            thread::sleep(Duration::from_millis(60));
        }
        terminal.signal("TERM").ends();
        let written = terminal.written();
        assert!(!written.contains("\x1b]2;owned"));
        assert_harmless(&written.replace('\x1b', ""), &module);
    }
}
