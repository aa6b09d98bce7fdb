//! With debug info, the lenses and the filters speak of the source.

use std::process::Command;

use crate::support::folder::Folder;
use crate::support::terminal::Terminal;
use crate::support::{self, run};

const PROGRAM: &str = "\
struct point { float x, y; };
struct world { int count; float gravity; struct point corners[4]; long *hits; };

float length(float a, float b) {
  struct point sum = { a, b };
  return sum.x + sum.y;
}

float corner(struct world *w, long n) { return w->corners[n].y; }

void fall(struct world *w, float dt) {
  for (int i = 0; i < w->count; i++)
    w->hits[i] += (long)(w->gravity * dt);
}

struct tagged { int kind; union { int whole; float real; }; struct { int inner; }; };
float either(struct tagged *t) { return t->real + t->inner; }
";

/// A folder with `p.ll`, whose values have no names.
fn compiled() -> Option<Folder> {
    let (clang, folder) = (support::tool("clang-22")?, Folder::new());
    folder.write("p.c", PROGRAM);
    let flags = "--no-default-config -g -O2 -Xclang -disable-llvm-passes -S -emit-llvm p.c";
    run(Command::new(clang).current_dir(folder.path("")).args(flags.split(' '))).exits(0);
    Some(folder)
}

#[test]
fn a_line_finds_the_moves_of_code_that_lost_its_location() {
    let Some(folder) = compiled() else { return };
    let log = |filter: &str| {
        let ran = run(folder.command("log p.ll").args(["--json", "--where", filter]));
        ran.exits(0).json_lines().len()
    };
    let (header, body) = (log("line:12 kind:move pass:licm"), log("line:13 kind:move pass:licm"));
    assert!(body >= 5, "{body}");
    assert_eq!(header + body, log("kind:move pass:licm"));
}

/// A lens on one function, in the input or after `passes`.
#[track_caller]
fn shows(folder: &Folder, lens: &str, function: &str, passes: Option<&str>, pieces: &[&str]) {
    let state = passes.map_or("--at 0".to_owned(), |passes| format!("-p {passes}"));
    let text = folder.output(&format!("show p.ll {state} --pane {lens} --function {function}"));
    for piece in pieces {
        assert!(text.contains(piece), "no {piece:?} in:\n{text}");
    }
}

#[test]
fn the_lenses_name_variables_and_fields() {
    let Some(folder) = compiled() else { return };
    shows(&folder, "alloca", "length", None, &["(sum) = alloca", "│x: float", "│y: float"]);
    shows(&folder, "tbaa", "fall", None, &["world.gravity → float", " count │[gravity]│"]);
    shows(&folder, "gep", "fall", None, &["&w->gravity", ".gravity ", "&w->hits[i]"]);
    let folded = Some("sroa,instcombine<no-verify-fixpoint>");
    shows(&folder, "gep", "fall", folded, &["&w->gravity", "&w->hits[i]"]);
    shows(&folder, "gep", "corner", folded, &["&w->corners[n].y"]);
    // An offset does not say which member of a union is meant.
    shows(&folder, "gep", "either", folded, &["+ 4  inbounds", "+ 8  &t->inner"]);
}

#[test]
fn only_a_split_is_called_one() {
    let Some(folder) = compiled() else { return };
    let mut terminal = Terminal::spawn(&folder.command("p.ll -p sroa --function length"), 100, 40);
    terminal.shows("steps to the first").press("n").shows("before its split");
    terminal.press("Gp").shows("promote ").shows("the origin of %");
    assert!(!terminal.screen().contents().contains("before its split"));
}
