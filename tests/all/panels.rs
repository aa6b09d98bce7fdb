//! The control-flow, source and assembly panes, in a pseudo-terminal.

use crate::support;
use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::terminal::Terminal;
use crate::support::{irstep, run};
use tempfile::{TempDir, tempdir};

const LOOP: &str = "\
define i32 @count(i32 %n) {
entry:
  br i1 true, label %head, label %never
never:
  br label %done
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, 1
  br label %head
done:
  %r = phi i32 [ 0, %never ], [ %i, %head ]
  ret i32 %r
}
";

const SCRAMBLE: &str = "\
define i32 @f(i32 %a) {
  %product = mul i32 %a, 1234
  %flipped = xor i32 %product, 567
  ret i32 %flipped
}
";

/// With a byte order mark, CRLF, a tab and an escape sequence.
const PROGRAM: &str = "\u{feff}// \x1b[2J wipes\r
static inline __attribute__((always_inline)) int scaled(int x) {\r
\treturn /* é */ x * 8;\r
}\r
static inline __attribute__((always_inline)) int middle(int x) { return scaled(x); }\r
int outer(int y) {\r
  return middle(y);\r
}\r
";

fn open(input: impl AsRef<OsStr>, arguments: &[&str]) -> Terminal {
    let mut terminal = Terminal::spawn(irstep().arg(input).args(arguments), 170, 45);
    terminal.shows("step 0/").shows("q quit");
    terminal.until("the end", |screen| !screen.contents().contains("recording"));
    terminal
}

fn open_text(module: &str, arguments: &[&str]) -> Terminal {
    let folder = tempdir().unwrap();
    let path = folder.path().join("m.ll");
    fs::write(&path, module).unwrap();
    open(path, arguments)
}

/// Waits for a row that holds `pieces`, in that order.
#[track_caller]
fn shows_row(terminal: &mut Terminal, pieces: &[&str]) {
    terminal.until(&pieces.join(" … "), |screen| {
        screen.rows(0, u16::MAX).any(|row| {
            pieces.iter().try_fold(&*row, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
        })
    });
}

/// A folder with `p.c`, and `p.ll` with its calls inlined.
fn compiled(flags: &[&str]) -> Option<TempDir> {
    let (clang, opt) = (support::tool("clang-22")?, support::tool("opt")?);
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("p.c"), PROGRAM).unwrap();
    let usual = "--no-default-config -g -O1 -Xclang -disable-llvm-passes -S -emit-llvm p.c";
    run(Command::new(clang).current_dir(&folder).args(usual.split(' ')).args(flags)).exits(0);
    let passes = ["-S", "-passes=function(sroa),always-inline", "p.ll", "-o", "p.ll"];
    run(Command::new(opt).current_dir(&folder).args(passes)).exits(0);
    Some(folder)
}

fn source_of_first_fold(folder: &Path) -> Terminal {
    let mut terminal = open(folder.join("p.ll"), &["-p", "instcombine"]);
    terminal.press("nw").shows("p.c:3:20 in scaled");
    terminal
}

#[test]
fn the_graph_shows_conditions_loops_and_what_a_step_removed() {
    let mut terminal = open_text(LOOP, &["-p", "simplifycfg"]);
    terminal.press("v").shows("5 blocks · 6 edges · 1 loop");
    shows_row(&mut terminal, &["▶↓ head", "◀╮", "↻", "%more ? body : done"]);
    shows_row(&mut terminal, &["· body", "─╯", "→ head"]);
    shows_row(&mut terminal, &["▶■ done", "ret %r"]);
    terminal.press("n").shows("- entry → never");
    shows_row(&mut terminal, &["~", "⇣ entry", "→ head -never"]);
    terminal.press("G").shows("4 blocks");
    assert!(terminal.press("q").ends().success());
}

#[test]
fn a_large_function_shows_the_neighbourhood_of_the_change() {
    let block = |index: usize| {
        let work = if index == 150 { "  %m = mul i32 %a, 8\n  store i32 %m, ptr %p\n" } else { "" };
        format!("b{index}:\n{work}  br label %b{}\n", index + 1)
    };
    let blocks: String = (0..300).map(block).collect();
    let module = format!("define void @f(i32 %a, ptr %p) {{\n{blocks}b300:\n  ret void\n}}\n");
    let mut terminal = open_text(&module, &["-p", "instcombine"]);
    terminal.press("nv").shows("301 blocks · 300 edges").shows("↓ b149").shows("↓ b151");
    shows_row(&mut terminal, &["~", "↓ b150"]);
    shows_row(&mut terminal, &["↓ ⋮", " blocks"]);
    terminal.resize(47, 24).shows("↓ b150").resize(20, 8);
    assert!(terminal.press("q").ends().success());
}

#[test]
fn the_source_marks_line_and_column_under_its_callers() {
    let Some(folder) = compiled(&[]) else { return };
    let mut terminal = source_of_first_fold(folder.path());
    terminal.shows("~ 3 ▶     return /* é */ x * 8;").shows("│                      ^");
    terminal.shows("1 │ // \\1B[2J wipes");
    terminal.shows("inlined at p.c:5:73 in middle").shows("inlined at p.c:7:10 in outer");
    assert!(!terminal.screen().contents().contains("has changed"));
    terminal.press("G").press(&"j".repeat(20)).press("k").shows("p.c:7:3 in outer");
}

#[test]
fn a_source_file_that_changed_or_cannot_be_read_is_named() {
    let Some(folder) = compiled(&[]) else { return };
    let source = folder.path().join("p.c");
    fs::write(&source, format!("\n{PROGRAM}")).unwrap();
    source_of_first_fold(folder.path()).shows("has changed since it was compiled");
    fs::File::create(&source).unwrap().set_len(17 << 20).unwrap();
    source_of_first_fold(folder.path()).shows("larger than 16 MiB");
    fs::remove_file(&source).unwrap();
    source_of_first_fold(folder.path()).shows("is missing").shows("inlined at p.c:7:10");
    run(Command::new("mkfifo").arg(&source)).exits(0);
    source_of_first_fold(folder.path()).shows("not a regular file");
}

#[test]
fn the_source_is_found_beside_the_input_or_inside_it() {
    let Some(moved) = compiled(&["-fdebug-compilation-dir=gone"]) else { return };
    source_of_first_fold(moved.path()).shows("x * 8;");
    let Some(embedded) = compiled(&["-gdwarf-5", "-gembed-source"]) else { return };
    fs::remove_file(embedded.path().join("p.c")).unwrap();
    source_of_first_fold(embedded.path()).shows("x * 8;");
}

#[test]
fn a_sample_brings_its_source() {
    let mut terminal = open("--sample", &["bpf-core"]);
    terminal.press("nw").shows("in port_of").shows("sk->common.family != 2");
}

#[test]
fn the_panes_say_which_flag_they_need() {
    let mut terminal = open_text(LOOP, &["-p", "simplifycfg"]);
    terminal.press("w").shows("Compile with -g").press("A").shows("Record with --codegen");
}

#[test]
fn codegen_ends_in_assembly() {
    let module = format!("target triple = \"x86_64-unknown-linux-gnu\"\n{LOOP}");
    let mut terminal = open_text(&module, &["-p", "simplifycfg", "--codegen"]);
    terminal.press("A").shows("count:").shows("retq");
}

#[test]
fn the_assembly_follows_the_cursor_to_its_block() {
    let stores = "  store volatile i32 1, ptr %p\n".repeat(80);
    let module = format!(
        "target triple = \"x86_64-unknown-linux-gnu\"\ndefine void @f(ptr %p, i1 %c) {{
         entry:\n{stores}br i1 %c, label %rare, label %done
         rare:\nstore volatile i32 77, ptr %p\nbr label %done\ndone:\nret void\n}}"
    );
    let mut terminal = open_text(&module, &["-p", "no-op-module", "--codegen"]);
    terminal.press("A").shows("links are inferred").press("99jkkkk").shows("$77");
}

#[test]
fn an_instruction_leads_to_its_line_and_opens_the_step_that_made_it() {
    let module = format!("target triple = \"x86_64-unknown-linux-gnu\"\n{SCRAMBLE}");
    let mut terminal = open_text(&module, &["-p", "no-op-module", "--codegen"]);
    terminal.press("A").shows("links are inferred");
    assert!(!terminal.screen().contents().contains(".cfi_"));
    shows_row(terminal.press("jj"), &["│▌", "imull"]);
    shows_row(terminal.press("\tj"), &["│▌", "xorl"]);
    shows_row(terminal.press("\r"), &["│▌", "xorl"]);
    terminal.shows("XOR32ri");
}

#[test]
fn the_assembly_marks_what_has_the_cursors_location() {
    let Some(folder) = compiled(&[]) else { return };
    let mut terminal = open(folder.path().join("p.ll"), &["-p", "instcombine", "--codegen"]);
    shows_row(terminal.press("nA"), &["│▌", "leal"]);
    shows_row(terminal.press("j"), &["│▌", "retq"]);
}
