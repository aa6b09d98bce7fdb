//! A build's back ends end in the code of its objects, and leave the optimizer's stages as they were.

use super::Project;
use super::projects::{C_PROJECT, CARGO_PROJECT};
use crate::support::terminal::Terminal;

const LOOP: &str = "static __attribute__((noinline)) int twice(int a) { return a + a; }
    int sum(const int *values, int count) {
        int total = 0;
        for (int i = 0; i < count; i++) total += values[i] > 9 ? twice(values[i]) : 3;
        return total;
    }";

impl Project {
    /// The instructions of each object that has any, in an order that ignores the files' names.
    fn code_of(&self, objects: &str) -> Vec<String> {
        let dump =
            self.output(&format!("llvm-objdump -d --no-addresses --no-show-raw-insn {objects}"));
        let instructions = |object: &str| {
            let lines = object.lines().filter(|line| line.starts_with([' ', '\t']));
            // How a gap is padded is the assembler's choice.
            let lines = lines.filter(|line| !line.contains("nop"));
            // What follows names the nearest symbol.
            lines.filter_map(|line| line.split(['<', '#']).next()).collect::<Vec<_>>().join("\n")
        };
        let mut code: Vec<_> = dump.split("file format").map(instructions).collect();
        code.retain(|it| !it.is_empty());
        code.sort();
        code
    }

    /// Assembles what each back end in `traces` ends in, which must give the code of `objects`.
    #[track_caller]
    fn ends_in(&self, objects: &str, assembler: &str) {
        self.output(&format!(
            "set -e; rm -rf own; mkdir own; cd own; for trace in ../traces/*.back-end*.irtrace; do
               irstep show $trace --assembly >a.s; {assembler} -c a.s -o $(basename $trace).o
             done"
        ));
        let real = self.code_of(objects);
        assert!(!real.is_empty());
        assert_eq!(self.code_of("own/*.o"), real);
    }

    fn selects(&self, input: &str, function: &str) -> bool {
        let log = self.output(&format!("irstep log {input}"));
        let is_selection =
            |it: &&str| it.contains("Instruction Selection") || it.contains("IRTranslator");
        log.lines().filter(is_selection).any(|line| line.contains(function))
    }

    fn stages_of(&self, function: &str) -> Vec<String> {
        let log = self.run(&format!("irstep log traces --function {function} --json"));
        let steps = log.exits(0).json_lines();
        let mut stages: Vec<_> = steps.iter().map(|it| it["stage"].as_str().unwrap()).collect();
        stages.dedup();
        stages.into_iter().map(str::to_owned).collect()
    }
}

#[test]
fn each_target_ends_in_the_code_of_its_object() {
    let Some(project) = Project::new(&[("a.c", LOOP)]) else { return };
    for (compiler, flags) in [
        ("clang-22", "-O2 -g -gsplit-dwarf"),
        ("clang-23", "-O1"),
        ("clang-22 --target=aarch64-linux-gnu", "-O0 -Xclang -disable-O0-optnone"),
        ("clang-23 --target=bpf -mcpu=v2", "-O2 -g"),
        ("clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib", "-O1"),
    ] {
        let build = format!("{compiler} {flags} -c a.c");
        project.builds_alike("", &build, "a.o");
        project.output(&build);
        project.ends_in("a.o", &format!("{compiler} -w"));
        assert!(project.selects("traces", "sum"), "{build}");
        assert!(project.output("irstep show traces --assembly").contains(" %bb.0"), "{build}");
    }
}

#[test]
fn a_link_has_the_back_end_and_the_compilation_before_it_has_none() {
    let Some(project) = Project::new(&C_PROJECT) else { return };
    let back_ends = |options: &str, lto: &str| {
        let make = format!("make -sB CC=clang-22 'CFLAGS=-O2 {lto} -Wl,--save-temps -w'");
        project.output(&format!("rm -f app*; irstep build -o traces {options} -- {make}"));
        project.listed("back_ends").join(", ")
    };
    assert_eq!(back_ends("", "-flto=thin"), "main.c link, scale.c link");
    project.ends_in("app.lto.*.o", "clang-22");
    assert_eq!(back_ends("--only main.c", "-flto"), "ld-temp.o link");
    project.ends_in("app.lto.o", "clang-22");
    assert_eq!(back_ends("--function main", "-flto=thin"), "main.c link");
    assert_eq!(project.stages_of("main")[..2], ["compile", "link"]);
    assert!(project.selects("traces", "main"));
    assert_eq!(back_ends("--only main.c", ""), "main.c compile");
    assert_eq!(back_ends("--no-codegen", ""), "");
}

#[test]
fn rustcs_codegen_units_end_in_the_code_of_their_objects() {
    let Some(project) = Project::new(&CARGO_PROJECT) else { return };
    let build = "rustc --crate-type=lib -O -Ccodegen-units=4 -Csave-temps digits/src/lib.rs";
    project.output(&format!("irstep build -o traces -- {build}"));
    assert_eq!(project.listed("back_ends"), ["lib link", "lib link"]);
    project.ends_in("*.rcgu.o", "clang-22");
    assert_eq!(project.stages_of("width")[..2], ["compile", "link"]);
    assert!(project.selects("traces", "width"));
}

/// A warning would say that the steps do not end in the assembly that the compiler wrote.
#[test]
fn one_source_file_is_followed_into_machine_code() {
    let rust = "#[unsafe(no_mangle)] pub fn sum(values: &[u8]) -> u8 { values[0] ^ values[3] }";
    let files = [("a.c", LOOP), ("a.cc", LOOP), ("a.bpf.c", LOOP), ("a.rs", rust)];
    let Some(project) = Project::new(&files) else { return };
    for (clang, file) in [(23, "a.c"), (22, "a.cc"), (22, "a.bpf.c"), (23, "a.bpf.c"), (22, "a.rs")]
    {
        project
            .output(&format!("IRSTEP_CLANG=clang-{clang} irstep record {file} -O1 --codegen -o t"));
        assert!(project.selects("t", "sum"), "{file}");
        assert!(project.output("irstep show t --assembly").contains(" %bb.0"), "{file}");
    }
}

#[test]
fn the_optimizers_stages_stay_as_they_are_without_the_back_end() {
    let Some(project) = Project::new(&[("a.c", LOOP)]) else { return };
    let build = "clang-22 -O1 -fno-discard-value-names -c a.c";
    project.output(&format!("irstep build -o plain --no-codegen -- {build}"));
    project.output(&format!("irstep build -o traces -- {build}"));
    let steps = |folder: &str| project.run(&format!("irstep log {folder} --json")).json_lines();
    let (plain, all) = (steps("plain"), steps("traces"));
    assert_eq!(plain, all[..plain.len()]);
    let (early, late) = (&plain[0]["step"], &all[plain.len()]["step"]);
    let extract = |step| format!("irstep extract traces --at {step} -o step.ll");
    project.run(&extract(late)).exits(2).says(&["a.c (back end) cannot be run again"]);
    let bisect = "irstep bisect traces/a.c.back-end.irtrace -- true";
    project.run(bisect).exits(2).says(&["cannot be run again"]);
    let why_not = "irstep why traces/a.c.back-end.irtrace --function twice --value %add --not";
    project.run(why_not).exits(2).says(&["cannot be run again"]);
    let mut terminal = Terminal::spawn(
        &project.shell(&format!("irstep traces --function sum --at {late}")),
        140,
        40,
    );
    terminal.shows("step ").press("O").shows("cannot be run again");
    assert_ne!(project.output("irstep show traces --codegen"), project.output("irstep show plain"));

    // None of these reads the back end's trace.
    project.0.write("traces/a.c.back-end.irtrace", "damaged");
    for command in ["show @", "show @ --function sum --at 3", "diff @ plain", "record @ -o t"] {
        let of = |folder| project.output(&format!("irstep {}", command.replace('@', folder)));
        assert_eq!(of("traces"), of("plain"));
    }
    project.output(&extract(early));
    project.output("irstep bisect traces -- grep -q alloca");
    project.run("irstep log traces").exits(0).says(&["the back end is left out", "not an irstep"]);
}

#[test]
fn a_copy_of_the_back_end_writes_no_file() {
    // The names are long enough to overflow LLVM's buffer.
    let function = |number| format!("void f{number}{}(void) {{}}\n", "x".repeat(2000));
    let Some(project) = Project::new(&[("a.c", &String::from_iter((0..10).map(function)))]) else {
        return;
    };
    // A pipe keeps what every writer has written, where a file would keep only the last.
    let build = "irstep build -o traces -- clang-22 -O1 -fstack-usage -c a.c";
    let written = project.output(&format!(
        "mkfifo a.su && exec 3<>a.su && {build} && echo end >&3 && sed -n '/^end$/q;p' <&3"
    ));
    assert_eq!(written.matches("a.c:").count(), 10);
    assert_eq!(project.listed("back_ends"), ["a.c compile"]);
}

#[test]
fn back_ends_that_are_too_large_to_open_at_once_are_left_out() {
    let Some(project) = Project::new(&[("a.c", LOOP), ("b.c", "int g(int a) { return a * 9; }")])
    else {
        return;
    };
    project.output("irstep build -o traces -- clang-22 -O1 -c a.c b.c");
    project.output("truncate -s 200M traces/a.c.back-end.irtrace");
    let all = project.run("irstep log traces --json").exits(0);
    let steps =
        all.says(&["the back end is left out", "over the limit", "--function"]).json_lines();
    assert!(!steps.is_empty() && steps.iter().all(|step| step["stage"] == "compile"));
    assert_eq!(project.stages_of("g").last().unwrap(), "machine");
}
