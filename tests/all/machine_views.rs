//! Machine steps in the commands, the panes and the exports.

use serde_json::Value;

use crate::support::folder::Folder;
use crate::support::terminal::Terminal;
use crate::support::{default_release, run, skip};

/// A choice between two addresses, by a value that the loop loads.
const SEARCH: &str = "\
define i64 @_Z4findPmm(ptr %keys, i64 %length, i64 %key) {
entry:
  br label %loop
loop:
  %at = phi i64 [ 0, %entry ], [ %next, %loop ]
  %span = phi i64 [ %length, %entry ], [ %rest, %loop ]
  %half = lshr i64 %span, 1
  %probe = add i64 %at, %half
  %slot = getelementptr i64, ptr %keys, i64 %probe
  %seen = load i64, ptr %slot
  %is_past = icmp ugt i64 %seen, %key
  %next = select i1 %is_past, i64 %at, i64 %probe
  %rest = sub i64 %span, %half
  %more = icmp ugt i64 %rest, 1
  br i1 %more, label %loop, label %done
done:
  call void @_Z4notem(i64 %next)
  ret i64 %next
}
declare void @_Z4notem(i64)
";
const X86: &str = "x86_64-unknown-linux-gnu";
const BACK_END: &str = "-p no-op-module --codegen";

/// A folder with [`SEARCH`] as `f.ll`, and its way through the back end as `t.irtrace`.
fn recorded(triple: &str) -> Option<Folder> {
    if default_release() < 22 {
        skip("machine code is recorded from LLVM 22 on");
        return None;
    }
    let folder = Folder::new();
    folder.write("f.ll", format!("target triple = \"{triple}\"\n{SEARCH}"));
    folder.output(&format!("record f.ll {BACK_END} -o t.irtrace"));
    Some(folder)
}

fn matching(folder: &Folder, filter: &str) -> Vec<Value> {
    let mut command = folder.command("log t.irtrace --json --where");
    run(command.arg(filter)).exits(0).json_lines()
}

fn first(folder: &Folder, filter: &str) -> u64 {
    matching(folder, filter).first().unwrap_or_else(|| panic!("no {filter}"))["step"]
        .as_u64()
        .unwrap()
}

fn open(folder: &Folder, step: u64) -> Terminal {
    let mut terminal = Terminal::spawn(&folder.command(&format!("t.irtrace --at {step}")), 170, 50);
    terminal.shows(&format!("step {step}/"));
    terminal
}

#[test]
fn a_function_has_its_machine_steps() {
    let Some(folder) = recorded(X86) else { return };
    let steps = folder.json("t.irtrace --function find");
    let of_machine = steps.iter().filter(|it| it["stage"] == "machine").count();
    assert!(of_machine > 20);
    assert_eq!(of_machine, matching(&folder, "is:machine fn:find").len());
    assert!(matching(&folder, "not is:machine").iter().all(|it| it["stage"].is_null()));

    let selected = folder.output(&format!("show t.irtrace --at {}", first(&folder, "op:CMOV*")));
    assert!(
        selected.starts_with("# Machine code for function _Z4findPmm")
            && selected.contains("CMOV64rr")
    );
    let result = folder.output("show t.irtrace");
    assert!(result.contains("select i1") && !result.contains("CMOV"));

    let stats = &folder.run("stats t.irtrace --json").exits(0).json_lines()[0];
    let instructions = result.lines().filter(|line| line.starts_with("  ")).count();
    assert_eq!(stats["instructions_after"], instructions);
    let last = folder.output(&format!("show t.irtrace --at {}", steps.last().unwrap()["step"]));
    let is_instruction = |line: &&str| {
        line.starts_with("  ") && line.contains(char::is_uppercase) && !line.contains("fi#")
    };
    assert_eq!(stats["machine_instructions"], last.lines().filter(is_instruction).count());
}

#[test]
fn filters_know_opcodes_registers_and_passes() {
    let Some(folder) = recorded(X86) else { return };
    let step = first(&folder, "op:CMOV64rr kind:erase");
    for filter in ["pass:'X86 cmov Conversion'", "pass:x86-cmov-conversion", "removes:CMOV"] {
        assert_eq!(first(&folder, filter), step, "{filter}");
    }
    assert_eq!(first(&folder, "is:machine adds:@note"), first(&folder, "op:CALL*"));
    let assigned = matching(&folder, "pass:virtregrewriter value:$rax not is:noise");
    assert!(assigned.iter().any(|it| it["summary"].as_str().unwrap().contains("$rax")));
    assert!(
        matching(&folder, "value:%999").is_empty()
            && matching(&folder, "is:machine op:select").is_empty()
    );
    folder.run("log t.irtrace --where op:CMOV64r").exits(2).says(&["did you mean `CMOV64rr`"]);
}

#[test]
fn diff_names_the_machine_pass_where_two_runs_part() {
    let Some(folder) = recorded(X86) else { return };
    folder.output(&format!(
        "record f.ll {BACK_END} --llvm-arg=-x86-cmov-converter=false -o off.irtrace"
    ));
    let parting = &folder.run("diff t.irtrace off.irtrace --json").exits(1).json_lines()[0];
    assert_eq!(parting["a"]["step"], first(&folder, "op:CMOV64rr kind:erase"));
    assert_eq!(
        (&parting["a"]["pass"], &parting["ends_equal"]),
        (&"X86 cmov Conversion".into(), &false.into())
    );

    // Machine code repeats the IR's names, which make no difference.
    let renamed = String::from_utf8(folder.read("f.ll"))
        .unwrap()
        .replace("loop", "again")
        .replace("%slot", "%p");
    folder.write("renamed.ll", renamed);
    folder.output(&format!("record renamed.ll {BACK_END} -o renamed.irtrace"));
    assert!(folder.output("diff t.irtrace renamed.irtrace").contains("never part"));
}

#[test]
fn nothing_takes_machine_code_for_ir() {
    let Some(folder) = recorded(X86) else { return };
    let step = first(&folder, "op:CMOV64rr kind:erase");
    let judged = folder.run("check t.irtrace --json").exits(0).says(&["only IR is judged"]);
    assert_eq!(judged.json_lines().len(), matching(&folder, "not is:machine").len());
    assert!(folder.output(&format!("why t.irtrace --at {step}")).contains("only about IR"));
    assert!(folder.output(&format!("show t.irtrace --at {step} --pane gep")).contains("%keys"));
    let ran = folder.run(&format!("run t.irtrace --at {step} -- null 0 0"));
    assert!(ran.says(&["the IR that it came from is run"]).stdout.contains("lshr"));

    let command = folder.output(&format!("extract t.irtrace --at {step} -o bug.ll"));
    assert!(
        command.starts_with("llc ") && command.contains("-filter-print-funcs=_Z4findPmm"),
        "{command}"
    );
    folder.output("verify bug.ll");
    folder.run(&format!("extract t.irtrace --at {step} --as test")).exits(2).says(&["cannot run"]);
}

#[test]
fn selection_links_each_line_to_its_ir() {
    let Some(folder) = recorded(X86) else { return };
    let step = first(&folder, "op:CMOV*");
    let pane = folder.run(&format!("show t.irtrace --at {step} --pane selection --json")).exits(0);
    let blocks = pane.json_lines()[0]["functions"][0]["blocks"].as_array().unwrap().clone();
    assert_eq!(Vec::from_iter(blocks.iter().map(|it| &it["ir"])), ["%loop"]);
    let source = |opcode: &str| {
        let mut lines = blocks[0]["lines"].as_array().unwrap().iter();
        let line = lines.find(|it| it["machine"].as_str().is_some_and(|it| it.contains(opcode)));
        line.unwrap()["ir"].as_str().unwrap().to_owned()
    };
    assert!(source("SHR64ri").starts_with("%half =") && source("CMOV").starts_with("%next ="));

    let is_linked = |line: &str| {
        line.contains("%half = lshr") && line.contains("─ ") && line.contains("SHR64ri")
    };
    open(&folder, step).until("the link", |screen| screen.contents().lines().any(is_linked));
    for format in ["md", "svg --size 130x60", "cast --size 130x60", "html"] {
        let text = folder.output(&format!("export t.irtrace --at {step} --format {format} -o -"));
        assert!(
            text.contains("lshr") && text.contains("SHR64ri") && text.contains("%half"),
            "{format}"
        );
    }
}

#[test]
fn the_debugger_abbreviates_machine_code_and_follows_its_registers() {
    let Some(folder) = recorded(X86) else { return };
    let mut terminal = open(&folder, first(&folder, "op:CMOV64rr kind:erase"));
    terminal.shows("function find").shows("@note, <regmask>,").shows("(100%)");
    assert!(!terminal.screen().contents().contains("tied-def"));
    terminal.press("M").shows("tied-def").press("M");
    terminal.press("/SHR64ri\r").shows("match 1 of 1").press("U").shows("line 1 of 2 with %");
    terminal.press("v").shows("1 loop").shows("JCC_1 +bb.").shows("RET");
    terminal.press("V1 2 3\r").shows("only IR can be run");
}

#[test]
fn the_panes_draw_every_step_of_each_target() {
    for triple in [X86, "aarch64-linux-gnu", "bpfel", "amdgcn-amd-amdhsa"] {
        let Some(folder) = recorded(triple) else { return };
        for pane in ["auto", "cfg", "selection"] {
            let page = folder
                .output(&format!("export t.irtrace --noise --pane {pane} --format html -o -"));
            assert!(page.contains("Machine code for function"), "{triple} {pane}");
            assert!(!page.contains("no terminator"), "{triple} {pane}");
        }
        let diffs = folder.output("export t.irtrace --where is:machine --format md -o -");
        assert!(diffs.contains("\n+bb.0") && !diffs.contains("\n+}"), "{triple}");
    }
}

/// The selector listens to the function itself, and builds each instruction where an erased one lay.
#[test]
fn global_isel_has_authors_and_turns_no_line_into_another_ones() {
    let Some(folder) = recorded("aarch64-linux-gnu") else { return };
    folder.output("record f.ll -p default<O0> --codegen -o t.irtrace");
    assert_eq!(matching(&folder, "is:machine")[0]["pass"], "IRTranslator");
    let log = folder.output("log t.irtrace --changes --where pass:InstructionSelect");
    let edits = log.lines().filter(|line| line.starts_with("        ")).map(str::trim);
    let result = |line: &str| line.split([':', ' ']).next().unwrap().to_owned();
    for (old, new) in edits.filter_map(|line| line.split_once(" -> ")) {
        let has_result = |line: &str| line.starts_with('%');
        assert!(!has_result(old) && !has_result(new) || result(old) == result(new), "{log}");
    }
    let load = &matching(&folder, "pass:InstructionSelect op:G_LOAD kind:erase")[0];
    assert!(load["author"].is_string(), "{load}");
}

#[test]
fn a_register_leads_to_the_line_that_writes_a_part_of_it() {
    let Some(folder) = recorded(X86) else { return };
    let body =
        "%v = load i64, ptr %p\n %low = trunc i64 %v to i8\n store i8 %low, ptr %q\n ret i64 %v";
    let function = format!("define i64 @f(ptr %p, ptr %q) {{\n {body}\n}}\n");
    folder.write("f.ll", format!("target triple = \"{X86}\"\n{function}"));
    folder.output(&format!("record f.ll {BACK_END} -o t.irtrace"));
    let last = matching(&folder, "is:machine").pop().unwrap()["step"].as_u64().unwrap();
    let mut terminal = open(&folder, last);
    terminal.press("/MOV64rm\r").shows("match 1 of 1").press("U").shows("with $rax: MOV8mr");
    terminal.press("K").shows("▌    $rax = MOV64rm");
}
