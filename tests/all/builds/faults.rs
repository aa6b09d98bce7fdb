//! Whatever happens to a recording, the build goes on. A compiler's own crash is recorded.

use std::process::Stdio;
use std::time::Duration;

use super::Project;
use crate::support::plugin_named;

const FILES: [(&str, &str); 2] =
    [("a.c", "int victim(int a) { return a * 8; }"), ("b.c", "int other(int a) { return a * 4; }")];

/// The project, and a command that compiles both of its files with the faulty pass.
fn faulty() -> Option<(Project, String)> {
    let plugin = plugin_named("faults")?;
    Some((
        Project::new(&FILES)?,
        format!("clang-22 -O2 -fpass-plugin={} -c b.c a.c", plugin.display()),
    ))
}

#[test]
fn a_fault_in_the_recorder_loses_only_that_trace() {
    let Some((project, build)) = faulty() else { return };
    let sums = "md5sum a.o b.o && rm a.o b.o";
    let plain = project.output(&format!("{build} && {sums}"));
    for (fault, words) in [("crash", "SIGSEGV"), ("exit", "status 1"), ("hang", "--timeout")] {
        let line =
            format!("FAULT={fault} ONLY_IN_COPY=1 irstep build -o traces --timeout 8 -- {build}");
        let ran = project.run(&format!("{line} && {sums}")).exits(0);
        assert_eq!(ran.says(&["the trace of a.c", "is lost", words]).stdout, plain);
        assert_eq!(project.traces(), ["b.c compile"]);
        project.run("irstep stats traces").exits(0).says(&["lost the trace of a.c (compile)"]);
    }
}

#[test]
fn a_copy_that_meets_a_held_lock_is_made_again() {
    let Some((project, build)) = faulty() else { return };
    let build = build.replace("b.c ", "");
    project.output(&format!("FAULT=lock ONLY_IN_COPY=1 irstep build -o traces -- {build}"));
    assert_eq!(project.traces(), ["a.c compile"]);
    assert_eq!(project.0.read("tries"), b"try\ntry\n");
}

#[test]
fn a_full_disk_loses_only_that_trace() {
    let Some(project) = Project::new(&FILES) else { return };
    // Bytes that do not compress make this trace larger than the limit, and no other file.
    let mut random = fastrand::Rng::with_seed(1);
    let noise: String = std::iter::repeat_with(|| random.alphanumeric()).take(9 << 20).collect();
    let text = format!("__attribute__((annotate(\"{noise}\"))) int large(void) {{ return 1; }}");
    project.0.write("large.c", text);
    let ran = project
        .run("ulimit -f 8500; irstep build -o traces --no-codegen -- clang-22 -O1 -c large.c b.c");
    ran.exits(0).says(&["the trace of large.c", "is lost", "cannot write"]);
    assert!(project.0.path("large.o").exists());
    assert_eq!(project.output("ls -A traces"), "b.c.irtrace\nindex.json\n");
}

#[test]
fn a_compiler_that_crashes_leaves_its_steps_and_stack() {
    let Some((project, build)) = faulty() else { return };
    let plain = project.run(&format!("FAULT=crash {build} -fno-crash-diagnostics; exit $?"));
    let ran = project
        .run(&format!("FAULT=crash irstep build -o traces -- {build} -fno-crash-diagnostics"));
    assert_ne!(plain.code, Some(0));
    ran.exits(plain.code.unwrap()).says(&["a.c.irtrace", "FaultPass"]);
    let log = project.run("irstep log traces/a.c.irtrace").exits(1).says(&["SIGSEGV", "stumble"]);
    assert!(log.stdout.contains("shl"), "{}", log.stdout);
}

#[test]
fn a_trace_that_is_not_the_real_run_says_so() {
    let Some((project, build)) = faulty() else { return };
    let words = ["does not end as clang-22's own run did", "only-here"];
    let line = format!("FAULT=differ ONLY_IN_COPY=1 irstep build -o traces -- {build}");
    project.run(&line).exits(0).says(&words);
    project.run("irstep log traces --function victim").exits(0).says(&words);
    project.output("irstep log traces --function other");
}

#[test]
fn an_interrupt_leaves_no_process() {
    let Some((project, build)) = faulty() else { return };
    let stubborn = "(trap '' INT; sleep 1000 & echo \\$! >orphan)";
    let line = format!("FAULT=hang exec irstep build -o traces -- sh -c \"{stubborn}; {build}\"");
    let mut irstep = project.shell(&line).stderr(Stdio::null()).spawn().unwrap();
    while std::fs::read(project.0.path("hanging")).unwrap_or_default().is_empty() {
        assert!(irstep.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    project.output(&format!("kill -INT {}", irstep.id()));
    assert_eq!(irstep.wait().unwrap().code(), Some(130));
    for name in ["hanging", "orphan"] {
        let id = String::from_utf8(project.0.read(name)).unwrap();
        let state = std::fs::read_to_string(format!("/proc/{}/stat", id.trim()));
        assert!(state.is_err() || state.unwrap().contains(") Z "), "{name}");
    }
}

#[test]
fn other_programs_run_as_they_would() {
    let Some(project) = Project::new(&[("a.c", "int main() { return 0; }")]) else { return };
    project.output("gcc -fsanitize=address a.c -o checked");
    let script = "sh -c './checked; echo $?; ls /proc/self/fd; grep Sig[IBC] /proc/self/status | cut -c 18-; cat'";
    // In the background the tests ignore Ctrl-C, which irstep never does.
    let start = "echo text | env --default-signal=INT";
    let plain = project.output(&format!("{start} {script}"));
    let ran = project.run(&format!("{start} irstep build -o traces -- {script}"));
    assert_eq!(ran.exits(0).stdout, plain);
}
