//! What-if, in a pseudo-terminal. Each result on the screen is compared with `opt`'s.

use std::process::Command;

use crate::support::folder::Folder;
use crate::support::terminal::Terminal;
use crate::support::{irstep, library, run, tool};

const IS_NULL: &str = "\
define i1 @is_null(ptr %p, i64 %i, ptr %out) {
  %q = getelementptr inbounds i8, ptr %p, i64 %i
  %c = icmp eq ptr %q, null
  %m = mul i64 %i, 8
  store i64 %m, ptr %out
  ret i1 %c
}
";
const FOLDED: &str = "%c = icmp eq ptr %p, null";
const UNFOLDED: &str = "%c = icmp eq ptr %q, null";

fn with_module(text: &str) -> Folder {
    let folder = Folder::new();
    folder.write("f.ll", text);
    folder
}

fn open(folder: &Folder, file: &str, options: &[&str]) -> Terminal {
    let mut terminal = Terminal::spawn(irstep().arg(folder.path(file)).args(options), 120, 50);
    terminal.shows("step 0/");
    terminal
}

/// Puts the cursor on the input's line with `text`, and opens the menu.
fn menu_at<'a>(terminal: &'a mut Terminal, text: &str) -> &'a mut Terminal {
    terminal.press(&format!("g/{text}\rW")).shows("Enter records again")
}

/// Without attachments, and without the numbers of unnamed values, which a trace keeps for life.
fn bare(line: &str) -> String {
    let pieces = line.split(", !").next().unwrap().trim().split_inclusive('%');
    pieces.map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
}

/// Goes to the result, which must be what `opt` makes of `module`.
#[track_caller]
fn ends_as_opt(terminal: &mut Terminal, module: &str, options: &[&str]) {
    let Some(opt) = tool("opt") else { return };
    let folder = with_module(module);
    let result = run(Command::new(opt).arg("-S").args(options).arg(folder.path("f.ll"))).exits(0);
    let body = result.stdout.lines().filter(|line| line.starts_with("  "));
    let expected: Vec<String> = body.map(bare).collect();
    assert!(!expected.is_empty());
    terminal.press("G").until(&format!("{expected:#?}"), |screen| {
        let rows = screen.rows(0, 120).filter_map(|row| Some(row.split_once('│')?.1.to_owned()));
        // The rest of a wrapped header is indented further than an instruction.
        let is_instruction = |row: &String| row.len() - row.trim_start().len() == 5;
        let rows = rows.map(|row| row.replace('▌', " ")).filter(is_instruction);
        let listed = rows.map(|row| bare(&row)).filter(|row| !row.is_empty());
        screen.contents().contains("The two results") && listed.eq(expected.iter().cloned())
    });
}

fn is_alone(terminal: &mut Terminal) -> &mut Terminal {
    terminal.shows("back to the original").until("no bar", |screen| {
        !screen.contents().contains("[ORIGINAL]") && !screen.contents().contains("[WHAT IF]")
    })
}

fn drop_inbounds(terminal: &mut Terminal) {
    menu_at(terminal, "getelementptr").shows("▸ remove     inbounds").press("\r");
    terminal.shows("[WHAT IF] %q without inbounds").shows("The runs part in @is_null");
    ends_as_opt(terminal, &IS_NULL.replace("inbounds ", ""), &["-passes=instcombine"]);
}

#[test]
fn dropping_inbounds_loses_a_fold_and_leaves_the_file_alone() {
    let folder = with_module(IS_NULL);
    let modified = || folder.path("f.ll").metadata().unwrap().modified().unwrap();
    let before = modified();
    let mut terminal = open(&folder, "f.ll", &["-p", "instcombine"]);
    drop_inbounds(&mut terminal);
    terminal.shows(&format!("- {FOLDED}")).shows(&format!("+ {UNFOLDED}"));
    terminal.press("t").shows("[ORIGINAL]");
    ends_as_opt(&mut terminal, IS_NULL, &["-passes=instcombine"]);
    terminal.press("y").shows("▸ original  step 1, InstCombine").shows("step 1/2");
    terminal.press("t").shows("▸ what if");
    is_alone(terminal.press("X")).shows("step 1/2");
    assert!(terminal.press("q").ends().success());
    assert_eq!((folder.read("f.ll"), modified(), folder.file_count()), (IS_NULL.into(), before, 1));
}

#[test]
fn a_tag_is_removed_and_restored() {
    let folder = Folder::with_case("tbaa-load-forwarded.ll");
    let module = String::from_utf8(folder.read("f.ll")).unwrap();
    let mut terminal = open(&folder, "f.ll", &["-p", "gvn"]);
    menu_at(&mut terminal, "store i32 2").shows("▸ remove     !tbaa").press("\r");
    terminal.shows("without !tbaa").shows("step 1, GVN").shows("GVN changes nothing");
    ends_as_opt(&mut terminal, &module.replace(", !tbaa !6", ""), &["-passes=gvn"]);
    menu_at(&mut terminal, "store i32 2").shows("▸ restore    !tbaa").press("\r");
    is_alone(&mut terminal).press("G").shows("ret i32 1");
    assert_eq!(folder.read("f.ll"), module.as_bytes());
}

#[test]
fn a_flag_that_is_only_carried_along_parts_nothing() {
    let folder = with_module(IS_NULL);
    let mut terminal = open(&folder, "f.ll", &["-p", "instcombine"]);
    // The shift is not in the input, but the product that it replaced is.
    terminal.shows("2 rewrites").press("G/shl\rW").shows("%m = mul i64 %i, 8");
    terminal.shows("descends from it (inferred)").press("j\r");
    terminal.shows("[WHAT IF] %m with nuw").shows("the runs never part");
    ends_as_opt(&mut terminal, &IS_NULL.replace("mul", "mul nuw"), &["-passes=instcombine"]);
    terminal.shows("+ %m = shl nuw i64 %i, 3");
}

#[test]
fn a_pass_of_a_default_pipeline_is_switched_off_and_on() {
    let folder = Folder::with_case("sroa-partitions.ll");
    let module = String::from_utf8(folder.read("f.ll")).unwrap();
    let mut terminal = open(&folder, "f.ll", &["-O2"]);
    terminal.press("O").shows("no pass run here").press("n").shows("▸SROA").press("O");
    terminal.shows("[WHAT IF] SROA off").shows("SROA does not run");
    ends_as_opt(&mut terminal, &module, &["-O2", "-opt-disable=sroa"]);
    is_alone(terminal.press("ytO"));
}

#[test]
fn irsteps_own_pass_is_switched_off() {
    let module = "define i32 @f(i32 %a) {\n  %p = alloca i32\n  store i32 %a, ptr %p\n  \
        %r = load i32, ptr %p\n  ret i32 %r\n}\n";
    let folder = with_module(module);
    let mut terminal = open(&folder, "f.ll", &["-p", "scalarrepl,instsimplify"]);
    terminal.press("n").shows("▸scalarrepl").press("O").shows("[WHAT IF]").shows("does not run");
    ends_as_opt(&mut terminal, module, &["-passes=instsimplify"]);
}

#[test]
fn edits_stack_and_one_is_taken_back() {
    let folder = with_module(IS_NULL);
    let mut terminal = open(&folder, "f.ll", &["-p", "instcombine,instsimplify"]);
    drop_inbounds(&mut terminal);
    terminal.press("gnO").shows("%q without inbounds · InstCombine off");
    ends_as_opt(&mut terminal, &IS_NULL.replace("inbounds ", ""), &["-passes=instsimplify"]);
    terminal.press("W").shows("▸ take back  %q without inbounds").press("\r");
    terminal.shows("[WHAT IF] InstCombine off");
    ends_as_opt(&mut terminal, IS_NULL, &["-passes=instsimplify"]);
}

#[test]
fn bitcode_a_saved_trace_and_standard_input_can_be_edited() {
    let folder = with_module(&format!("\u{feff}{}", IS_NULL.replace('\n', "\r\n")));
    folder.output("record f.ll -p instcombine -o f.irtrace");
    let saved = folder.read("f.irtrace");
    drop_inbounds(&mut open(&folder, "f.irtrace", &[]));
    assert_eq!(folder.read("f.irtrace"), saved);

    let mut shell = Command::new("sh");
    shell.args(["-c", r#"cat "$1" | "$0" - -p instcombine"#, env!("CARGO_BIN_EXE_irstep")]);
    drop_inbounds(Terminal::spawn(shell.arg(folder.path("f.ll")), 120, 50).shows("step 0/"));

    let Some(assembler) = tool("llvm-as") else { return };
    folder.write("f.ll", IS_NULL);
    run(Command::new(assembler).arg(folder.path("f.ll"))).exits(0);
    drop_inbounds(&mut open(&folder, "f.bc", &["-p", "instcombine"]));
}

#[test]
fn a_trace_does_not_choose_llvms_options() {
    let folder = with_module(IS_NULL);
    folder.output("record f.ll -p instcombine --llvm-arg -inline-threshold=0 -o f.irtrace");
    open(&folder, "f.irtrace", &[]).press("nO").shows("a trace may not choose LLVM options");
}

#[test]
fn an_instruction_that_a_pass_made_is_said_not_to_be_in_the_input() {
    let folder = with_module(
        "define i32 @f(ptr %p) {\n  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)\n  \
         ret i32 0\n}\n",
    );
    let mut terminal = open(&folder, "f.ll", &["-p", "instcombine"]);
    terminal.press("n").shows("step 1/").press("G/store\rW");
    terminal.shows("is not in the input: InstCombine made it in step 2");
}

#[test]
fn an_edit_that_fails_is_reported_and_loses_nothing() {
    // Either tag makes the input invalid.
    let folder = with_module(
        "define void @f(ptr %p) {\n  store i8 1, ptr %p, !tbaa !0\n  store i8 2, ptr %p, !tbaa !0\n  \
         ret void\n}\n!0 = !{!0}\n",
    );
    let mut terminal = Terminal::spawn(irstep().arg(folder.path("f.ll")), 120, 50);
    terminal.shows("no pass ran").press("W").shows("remove     !tbaa").press("\r");
    terminal.shows("not changed: the input fails LLVM's verifier").shows("Finding 1/");

    let folder = with_module(IS_NULL);
    let Some(library) = library(19) else { return };
    let mut terminal = open(&folder, "f.ll", &["-O2", "--llvm", library.to_str().unwrap()]);
    menu_at(&mut terminal, "getelementptr").press("\r").shows("[WHAT IF] %q without inbounds");
    terminal.press("gnO").shows("LLVM 19 can switch off only a pass that the pipeline names");
    terminal.shows("[WHAT IF] %q without inbounds").press("G").shows(&format!("+ {UNFOLDED}"));
}

#[test]
fn a_required_pass_is_said_to_run_regardless() {
    let folder = with_module(
        "define i32 @g(i32 %a) alwaysinline { ret i32 %a }\n\
         define i32 @f(i32 %a) {\n  %r = call i32 @g(i32 %a)\n  ret i32 %r\n}\n",
    );
    let mut terminal = open(&folder, "f.ll", &["-O0"]);
    terminal.press("n").shows("▸AlwaysInliner").press("O");
    terminal.shows("LLVM runs AlwaysInlinerPass regardless");
}

#[test]
fn a_c_source_is_compiled_once_and_left_alone() {
    const SOURCE: &str = "int f(int *a, float *b) { *a = 7; *b = 1; return *a; }\n";
    let Some(clang) = tool("clang-22") else { return };
    let folder = Folder::new();
    folder.write("f.c", SOURCE);
    let files = folder.file_count();
    let mut command = irstep();
    let mut terminal =
        Terminal::spawn(command.env("IRSTEP_CLANG", clang).arg(folder.path("f.c")), 120, 50);
    // The what-if is of the IR that is shown, whatever has become of the file.
    terminal.shows("step 0/");
    folder.write("f.c", "junk");
    menu_at(&mut terminal, "store float").shows("▸ remove     !tbaa").press("\r");
    terminal.shows("[WHAT IF]").press("G").shows("- ret i32 7").shows("load i32, ptr %a");
    assert!(terminal.press("q").ends().success());
    assert_eq!((folder.read("f.c"), folder.file_count()), ("junk".into(), files));
}

#[test]
fn a_watched_file_that_changes_drops_the_what_if_unless_it_is_broken() {
    let folder = with_module(IS_NULL);
    let mut terminal = open(&folder, "f.ll", &["-p", "instcombine", "--watch"]);
    drop_inbounds(&mut terminal);
    folder.write("f.ll", "junk");
    terminal.shows("not recorded again").shows("[WHAT IF] %q without inbounds");
    terminal.press("t").shows("[ORIGINAL]").press("gnO").shows("InstCombine off");

    let changed = IS_NULL.replace(", 8", ", 16");
    folder.write("f.ll", &changed);
    terminal.shows("recorded again, without the what-if").press("gnO");
    terminal.shows("[WHAT IF] InstCombine off").shows("no rewrites: the what-if changed nothing");
    terminal.shows("- %m = shl i64 %i, 4");
    assert_eq!(folder.read("f.ll"), changed.as_bytes());
}

#[test]
fn with_codegen_each_run_has_its_assembly_and_the_back_end_stays_on() {
    let folder = with_module(IS_NULL);
    let options = ["-p", "instcombine", "--codegen", "--triple", "x86_64-linux-gnu"];
    let mut terminal = open(&folder, "f.ll", &options);
    menu_at(&mut terminal, "getelementptr").press("\r").shows("assembly  differs");
    terminal.press("GA").shows("addq %rsi, %rdi").press("t").shows("testq %rdi, %rdi");
    is_alone(terminal.press("AX"));
    menu_at(&mut terminal, "mul i64").press("\r").shows("the runs never part");
    terminal.press("G").shows("assembly  the same");

    let mut terminal = Terminal::spawn(irstep().args(["--sample", "amdgpu-offsets"]), 80, 24);
    terminal.shows("rewrites in all").press("n").shows("▸CodeGen Prepare").press("O");
    terminal.shows("a pass of the back end cannot be switched off");
}

#[test]
fn a_large_trace_keeps_its_original_and_quits_during_a_what_if() {
    // More changes than a frame reads, so the panes are drawn by another thread.
    let stores = "  store volatile i8 0, ptr %p\n".repeat(100);
    let filler = |n| format!("define void @f{n}(ptr %p) {{\n{stores}  ret void\n}}\n");
    let folder = with_module(&(IS_NULL.to_owned() + &(0..210).map(filler).collect::<String>()));
    let mut terminal = open(&folder, "f.ll", &["-p", "instcombine"]);
    terminal.press("fis_null\rn").shows("step 1/").press("O").shows("[WHAT IF] InstCombine off");
    terminal.shows("InstCombine does not run").press("t").shows("[ORIGINAL]").shows("step 1/2");
    terminal.press("G").shows("The two results").shows(&format!("+ {UNFOLDED}"));
    is_alone(terminal.press("X")).shows("step 2/2");
    assert!(terminal.press("gnOq").ends().success());
}
