//! Whole builds are recorded, and come out byte for byte as they do without irstep.

use super::Project;
use crate::support::terminal::Terminal;

pub const C_PROJECT: [(&str, &str); 3] = [
    ("Makefile", "app: main.o scale.o\n\t$(CC) $(CFLAGS) -fuse-ld=lld $^ -o $@\n"),
    (
        "scale.c",
        "int scale(int a, int by) { return a * by; }\nint spare(int a) { return a + 1 + 2; }\n",
    ),
    (
        "main.c",
        "int scale(int, int);\nint main(int count, char **words) { return scale(count, 8) != 8; }\n",
    ),
];

pub const CARGO_PROJECT: [(&str, &str); 4] = [
    (
        "Cargo.toml",
        "[package]\nname = 'app'\nedition = '2024'\n[dependencies]\ndigits.path = 'digits'\n[workspace]\n",
    ),
    (
        "src/main.rs",
        "#[inline(never)] fn parse(count: usize) -> u32 { digits::double(count as u32) + digits::width(count as u64) }
         fn main() { assert_eq!(parse(std::env::args_os().len()), 3); }",
    ),
    ("digits/Cargo.toml", "[package]\nname = 'digits'\nedition = '2024'\n"),
    (
        "digits/src/lib.rs",
        "mod sizes { #[inline(never)] pub fn width(mut n: u64) -> u32 { let mut w = 0; while n > 0 { n /= 10; w += 1 } w } }
         pub use sizes::width;
         #[inline(never)] pub fn double(n: u32) -> u32 { n * 2 }",
    ),
];

impl Project {
    /// Builds twice, and returns the traces that the second build has left.
    #[track_caller]
    pub fn builds_alike(&self, options: &str, build: &str, outputs: &str) -> Vec<String> {
        let sums = format!("md5sum {outputs} && rm -r {outputs}");
        let plain = self.output(&format!("{build} >&2 && {sums}"));
        let recorded =
            self.output(&format!("irstep build -o traces {options} -- {build} >&2 && {sums}"));
        assert_eq!(recorded, plain);
        self.traces()
    }
}

#[test]
fn a_c_project_is_recorded_through_both_kinds_of_lto() {
    let Some(project) = Project::new(&C_PROJECT) else { return };
    let traces = |options: &str, lto: &str| {
        let make = format!("make -j4 CC=clang-22 'CFLAGS=-O2 {lto}'");
        project.builds_alike(options, &make, "app main.o scale.o").join(", ")
    };
    assert_eq!(traces("", ""), "main.c compile, scale.c compile");
    let linked =
        ["-flto=thin", "-flto"].into_iter().zip(["main.c link, scale.c link", "ld-temp.o link"]);
    for (lto, links) in linked {
        assert_eq!(traces("", lto), format!("main.c compile, scale.c compile, {links}"));
        let steps = project.run("irstep log traces --function main --json").exits(0).json_lines();
        let mut stages: Vec<_> = steps.iter().map(|step| step["stage"].as_str().unwrap()).collect();
        stages.dedup();
        assert_eq!(stages[..2], ["compile", "link"]);
        let last = project.output("irstep show traces --function main --at end");
        assert!(last.contains("icmp ne") && !last.contains("@scale"), "{last}");
    }
    assert_eq!(traces("--only 'sc*'", "-flto"), "scale.c compile, ld-temp.o link");
    assert_eq!(traces("--function main", "-flto=thin"), "main.c compile, main.c link");
    let files = "index.json\nmain.c.irtrace\nmain.c.link.back-end.irtrace\nmain.c.link.irtrace\n";
    assert_eq!(project.output("ls -A traces"), files);
}

#[test]
fn a_cargo_project_is_recorded_with_its_dependencies() {
    let Some(project) = Project::new(&CARGO_PROJECT) else { return };
    let traces = |options: &str, profile: &str| {
        let build = format!("env {profile} cargo build --release --offline -q");
        let outputs = "target/release/deps/app-* target/release/deps/*.rlib";
        let mut traces = project.builds_alike(options, &build, outputs);
        traces.dedup();
        traces.join(", ")
    };
    let all = traces("", "CARGO_PROFILE_RELEASE_CODEGEN_UNITS=4");
    assert!(all.starts_with("app compile, digits compile, app link"), "{all}");
    assert!(project.output("irstep show traces --function double").contains("shl i32"));
    project.output("rm -r target");
    assert_eq!(
        traces("--function app::parse", "CARGO_PROFILE_RELEASE_LTO=thin"),
        "app compile, app link"
    );
    project.output("rm -r target");
    assert_eq!(traces("--only digits", "CARGO_PROFILE_RELEASE_LTO=off"), "digits compile");
}

#[test]
fn opt_and_clang_23_are_recorded_and_the_status_is_the_commands() {
    let Some(project) = Project::new(&C_PROJECT) else { return };
    let build = "sh -c 'opt -passes=instcombine -S f.ll; clang-23 -O1 -c scale.c; exit 7'";
    let ran = project.run(&format!("SECRET=hunter2 irstep build -o traces -- {build}")).exits(7);
    assert!(
        ran.stdout.contains("shl i32 %a, 3") && !ran.stderr.contains("warning"),
        "{}",
        ran.stderr
    );
    assert_eq!(project.traces(), ["f.ll compile", "scale.c compile"]);
    for file in crate::support::files_in(&project.0.path("traces")) {
        let bytes = std::fs::read(file).unwrap();
        let frames = memchr::memmem::find_iter(&bytes, &[0x28, 0xb5, 0x2f, 0xfd]).map(|start| {
            let mut plain = Vec::new();
            _ = zstd::stream::copy_decode(&bytes[start..], &mut plain);
            plain
        });
        let plain = [frames.collect::<Vec<_>>().concat(), bytes].concat();
        let holds = |text: &str| memchr::memmem::find(&plain, text.as_bytes()).is_some();
        assert!(holds("compile") && !holds("hunter2"));
    }
}

#[test]
fn a_folder_keeps_the_users_own_files() {
    let mut files = C_PROJECT.to_vec();
    files.extend([("traces/scale.c.irtrace", "mine"), ("site/index.json", "{}")]);
    let Some(project) = Project::new(&files) else { return };
    project.output("irstep build -o traces -- clang-22 -O1 -c scale.c");
    project.output("irstep build -o traces -- clang-22 -O1 -c main.c");
    let files = "index.json\nmain.c.back-end.irtrace\nmain.c.irtrace\nscale.c.irtrace\n";
    assert_eq!(project.output("ls -A traces"), files);
    assert_eq!(project.0.read("traces/scale.c.irtrace"), b"mine");
    project.run("irstep build -o site -- touch built").exits(2).says(&["index"]);
    assert!(!project.0.path("built").exists());
}

#[test]
fn without_a_folder_the_debugger_opens() {
    let Some(project) = Project::new(&C_PROJECT) else { return };
    let line =
        "XDG_CACHE_HOME=$PWD/cache exec irstep build --function spare -- clang-22 -O2 -c scale.c";
    let mut terminal = Terminal::spawn(&project.shell(line), 100, 30);
    assert!(terminal.shows("define dso_local i32 @spare").press("q").ends().success());
    project.run("irstep build -- touch built").exits(2).says(&["terminal", "-o"]);
}
