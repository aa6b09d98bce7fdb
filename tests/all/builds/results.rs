//! A trace ends in the module that the compiler gives when irstep is not there.

use super::Project;
use crate::support::{in_crate, shared_case};

const CLANG_FLAGS: [&str; 13] = [
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-Os",
    "-Oz",
    "-O2 -fno-vectorize",
    "-O2 -fno-slp-vectorize",
    "-O2 -fsanitize=address",
    "-O2 -fprofile-generate",
    "-O2 -flto=thin",
    "-O2 -g",
    "-O2 -mllvm -force-vector-width=16",
];

impl Project {
    /// LLVM reads both modules and prints them again, so that numbers and comments agree.
    #[track_caller]
    fn replays_as(&self, irstep: &str, compiler: &str, llvm: &str) -> String {
        let said = self.run(&format!("{irstep} >replayed.ll")).exits(0).stderr;
        assert!(said.lines().all(|it| !it.contains("warning") || it.contains("optnone")), "{said}");
        self.output(&format!("{compiler} -o real.ll"));
        let [replayed, real] = ["replayed", "real"].map(|name| {
            let tidy = format!(
                "grep -v '^\\^' {name}.ll | {llvm} irstep record - -p no-op-module -o t --emit-ir -"
            );
            self.run(&tidy).exits(0).stdout
        });
        assert!(real.contains("define "), "{real}");
        let unlike = replayed.lines().zip(real.lines()).filter(|(one, other)| one != other);
        // A comment lists a block's predecessors in the order in which they were parsed.
        let unlike: Vec<_> = unlike.filter(|(one, _)| !one.contains("; preds = ")).collect();
        assert_eq!((unlike, replayed.lines().count()), (vec![], real.lines().count()), "{irstep}");
        real
    }
}

fn clang_agrees(major: u32) {
    let (Some(project), Some(flags), Some(table)) = (
        Project::new(&[]),
        shared_case("compilers/flags.c"),
        shared_case("compilers/lookup-table.c"),
    ) else {
        return;
    };
    let llvm = format!("IRSTEP_LLVM={}", crate::support::library(major).unwrap().display());
    let check = |source: &std::path::Path, flags: &str| {
        let (source, clang) = (source.display(), format!("clang-{major}"));
        let own = if flags.ends_with(" -g") { "" } else { "-g0" };
        project.replays_as(
            &format!("IRSTEP_CLANG={clang} irstep show {source} --renumber -- {own} {flags}"),
            &format!("{clang} -fno-discard-value-names {flags} -S -emit-llvm {source}"),
            &llvm,
        )
    };
    let results = CLANG_FLAGS.map(|given| check(&flags, given));
    assert!(results[2].contains("vector.body") && !results[6].contains("vector.body"));
    assert!(results[8].contains("__asan_report") && results[12].contains("<16 x i32>"));
    assert!(check(&table, "-O2").contains("llvm.load.relative"));
    for flags in ["-O1", "-O3 -fno-vectorize", "-Oz -g", "-O2 -fsanitize=address"] {
        check(&in_crate("tests/programs/control.c"), flags);
    }
}

#[test]
fn clang_22_is_the_oracle() {
    clang_agrees(22);
}

#[test]
fn clang_23_is_the_oracle() {
    clang_agrees(23);
}

#[test]
fn rustc_is_the_oracle() {
    let (Some(project), Some(source)) =
        (Project::new(&[]), shared_case("compilers/merged-functions.rs"))
    else {
        return;
    };
    let source = source.display();
    for level in ["0", "1", "2", "3", "s", "z"] {
        let real = project.replays_as(
            &format!("irstep show {source} -O{level} --renumber -- -Cdebuginfo=0"),
            &format!(
                "rustc --edition=2024 --crate-type=lib -Ccodegen-units=1 -Copt-level={level} \
                 --emit=llvm-ir {source}"
            ),
            "",
        );
        assert_eq!(real.contains("<4 x float>"), level == "3", "{level}");
        assert!(real.contains(" alias ") || !"23".contains(level), "{level}");
    }
}

#[test]
fn the_assembly_is_the_compilers_own_and_links() {
    let files = [("main.c", "const char *name(int); int main() { return *name(1) != 'b'; }")];
    let (Some(project), Some(table)) =
        (Project::new(&files), shared_case("compilers/lookup-table.c"))
    else {
        return;
    };
    let table = table.display();
    project.output(&format!("irstep record {table} --codegen -o t -- -g0"));
    let real = project.output(&format!("clang-22 -O2 -fno-discard-value-names -S {table} -o -"));
    let shown = project.output("irstep show t --assembly | tee t.s");
    assert!(shown.split_whitespace().eq(real.split_whitespace()), "{shown}\n{real}");
    project.output("clang-22 -c t.s && cc -pie -fPIE main.c t.o && ./a.out");
    assert!(project.output("irstep log t").contains("Pre-ISel Intrinsic Lowering"));
}

#[test]
fn the_name_or_the_triple_sets_the_compilers_target() {
    let text = "long size(void) { return sizeof(long); }";
    let Some(project) = Project::new(&[("a.bpf.c", text), ("a.c", text)]) else { return };
    assert!(project.output("irstep show a.bpf.c").contains("target triple = \"bpf"));
    assert!(project.output("irstep show a.c --triple i686-linux-gnu").contains("ret i32 4"));
    assert!(
        project.output("irstep show a.c --triple i686-linux-gnu -p sroa").contains("ret i32 4")
    );
    assert!(project.output("irstep show a.c --cpu znver2").contains("\"target-cpu\"=\"znver2\""));
    project.run("irstep show a.c --aa-pipeline basic-aa").exits(0).says(&["pipeline of `opt`"]);
}

#[test]
fn rust_files_are_taken_as_people_write_them() {
    let files = [
        (
            "comment.rs",
            "// fn main() is elsewhere\n#[inline(never)] pub fn f(a: u32) -> u32 { a * 8 }",
        ),
        ("old.rs", "fn main() { let async = 1; std::process::exit(async * 8) }"),
        ("named.rs", "#![crate_name = \"other\"] #[no_mangle] pub fn f(a: u32) -> u32 { a * 8 }"),
        ("wrong.rs", "pub fn f() -> u32 { absent }"),
    ];
    let (Some(project), Some(small)) =
        (Project::new(&files), shared_case("compilers/small-function.rs"))
    else {
        return;
    };
    assert!(project.output("irstep show comment.rs --function f").contains("shl i32 %a, 3"));
    assert!(project.output("irstep show old.rs").contains("@main("));
    assert!(project.output("irstep show named.rs --function f").contains("shl i32 %a, 3"));
    project.run("irstep show wrong.rs").exits(2).says(&["cannot compile", "absent"]);
    let shown = project.run(&format!("irstep log {} --function sum", small.display()));
    assert!(shown.exits(0).says(&["small `pub fn`"]).stdout.contains("InstCombinePass"));
}

#[test]
fn watching_follows_headers() {
    let files =
        [("a.c", "#include \"a b.h\"\nint f(int a) { return a * N; }"), ("a b.h", "#define N 8")];
    let Some(project) = Project::new(&files) else { return };
    let command = project.shell("exec irstep a.c --watch -- -g0");
    let mut terminal = crate::support::terminal::Terminal::spawn(&command, 100, 30);
    terminal.shows("mul nsw i32 %0, 8");
    project.0.write("a b.h", "#define N 32");
    terminal.shows("mul nsw i32 %0, 32");
    assert!(terminal.press("q").ends().success());
}
