//! The assembly's numbers and links, and `why --instruction`.

use std::process::Command;

use serde_json::Value;

use crate::support::folder::{Folder, TIMES_EIGHT};
use crate::support::{self, in_crate, run};

const TARGETS: [(&str, &str); 8] = [
    ("x86_64-linux-gnu -fPIC", ""),
    ("x86_64-linux-gnu", "--llvm-arg -x86-asm-syntax=intel"),
    ("x86_64-apple-macos", ""),
    ("x86_64-windows-msvc", ""),
    ("aarch64-linux-gnu -fPIC", ""),
    ("arm64-apple-macos", ""),
    ("bpfel -mcpu=v3", ""),
    ("amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib", ""),
];

fn tool(folder: &Folder, name: &str, words: &str) -> Option<String> {
    let mut command = Command::new(support::tool(name)?);
    Some(run(command.current_dir(folder.0.path()).args(words.split_whitespace())).exits(0).stdout)
}

/// A folder whose `f.ll` is `source`, optimized.
fn compiled(source: &str, flags: &str) -> Option<Folder> {
    let folder = Folder::new();
    folder.write("f.c", std::fs::read(in_crate(source)).unwrap());
    tool(&folder, "clang-22", &format!("--no-default-config -O2 -S -emit-llvm f.c {flags}"))?;
    Some(folder)
}

/// The instructions of each function of `f.ll`.
fn listed(folder: &Folder, flags: &str) -> Vec<Vec<Value>> {
    let words = format!("show f.ll -p no-op-module --pane assembly --json {flags}");
    let pane = folder.run(&words).exits(0).json_lines().remove(0);
    let functions = pane["functions"].as_array().unwrap().iter();
    functions.map(|it| it["instructions"].as_array().unwrap().clone()).collect()
}

fn text<'a>(entry: &'a Value, field: &str) -> &'a str {
    entry[field].as_str().unwrap_or_default()
}

/// For each function, the address and the text of each instruction, without padding and lone prefixes.
fn disassembled(dump: &str) -> Vec<Vec<(&str, String)>> {
    let mut functions: Vec<Vec<_>> = Vec::new();
    for line in dump.lines() {
        if line.ends_with(">:") && !line.contains("<L") {
            functions.push(Vec::new());
        } else if let Some(last) = functions.last_mut().filter(|_| line.starts_with([' ', '\t'])) {
            let (address, text) = line.split_once('\t').unwrap_or_default();
            let text = text.split("//").next().unwrap().split_whitespace().collect::<Vec<_>>();
            last.push((address.trim_matches([' ', ':']), text.join(" ")));
        }
    }
    functions.iter_mut().for_each(|all| all.retain(|(_, text)| is_code(text)));
    functions
}

fn is_code(text: &str) -> bool {
    !text.contains("nop") && !matches!(text, "" | "..." | "lock" | "s_code_end")
}

#[test]
fn the_instructions_are_those_of_objdump_and_each_has_its_machine_instruction() {
    for (target, flags) in TARGETS {
        // objdump would read the table of jumps that Mach-O has among the code as instructions.
        let tables = if target.contains("apple") { "-fno-jump-tables" } else { "" };
        let build = format!("-g -gdwarf -gcolumn-info {tables} -target {target}");
        let Some(folder) = compiled("tests/cases/lowering.c", &build) else { return };
        let Some(folder) = folder.on(22) else { return };
        let is_pic = String::from_utf8(folder.read("f.ll")).unwrap().contains("PIC Level");
        let model = if is_pic { "-relocation-model=pic" } else { "" };
        let cpu = target.split(' ').find(|it| it.starts_with("-mcpu")).unwrap_or_default();
        tool(&folder, "llc", &format!("f.ll -filetype=obj -o f.o {model} {cpu}"));
        let syntax = if flags.is_empty() { "" } else { "-M intel" };
        let dump = tool(&folder, "llvm-objdump", &format!("-d --no-show-raw-insn f.o {syntax}"));
        let (ours, dump) = (listed(&folder, flags), dump.unwrap());
        let theirs = disassembled(&dump);
        assert_eq!((ours.len(), theirs.len()), (2, 2), "{target}");
        for (ours, theirs) in ours.iter().zip(theirs) {
            let code: Vec<&Value> = ours.iter().filter(|it| is_code(text(it, "text"))).collect();
            assert_eq!(code.len(), theirs.len(), "{target}\n{dump}");
            for (own, (address, other)) in code.into_iter().zip(&theirs) {
                let mut words = text(own, "text").split(' ');
                let name = words.find(|it| !["lock", "data16", "rex64"].contains(it)).unwrap();
                // objdump decodes BPF's data, and reads `r2 = w2` as `w2 = w2`.
                let is_same =
                    other.starts_with(name) || other.replacen('w', "r", 1).starts_with(name);
                assert!(name == ".byte" || is_same, "{target}: {own} {other}");
                if target.starts_with("bpf") {
                    let slot = |address: &str| address.parse::<u64>().unwrap();
                    assert_eq!(own["number"], slot(address) - slot(theirs[0].0));
                }
            }
        }
        // Locations play no part in matching, so they check it.
        for own in ours.iter().flatten() {
            assert!(own["machine"].is_string(), "{target}: {own}");
            let is_located = own["machine_location"].is_string();
            let is_exempt = text(own, "machine").contains("frame-setup");
            let agrees = own["machine_location"] == own["location"];
            assert!(!is_located || is_exempt || agrees, "{target}: {own}");
        }
    }
}

#[test]
fn most_instructions_lead_to_ir_that_has_their_location() {
    for target in ["x86_64-linux-gnu", "aarch64-linux-gnu"] {
        let Some(folder) = compiled("tests/cases/lowering.c", &format!("-target {target}")) else {
            return;
        };
        tool(&folder, "opt", "-passes=debugify -S f.ll -o f.ll");
        let all: Vec<Value> = listed(&folder, "").concat();
        let is_frame = |it: &&Value| text(it, "pass").starts_with("Prologue");
        assert!(all.iter().filter(is_frame).count() > 4);
        assert!(all.iter().filter(is_frame).all(|it| it["ir"].is_null()));
        let body: Vec<&Value> = all.iter().filter(|it| !is_frame(it)).collect();
        let linked: Vec<_> = body.iter().filter(|it| it["ir"].is_string()).collect();
        assert!(linked.len() * 100 >= body.len() * 90, "{} of {}", linked.len(), body.len());
        let is_checkable =
            |it: &&&&Value| it["machine_location"].is_string() && it["link"] != "location";
        let (right, wrong): (Vec<_>, Vec<_>) = (linked.iter().filter(is_checkable))
            .partition::<Vec<&&&Value>, _>(|it| it["machine_location"] == it["ir_location"]);
        assert!(right.len() > 30 && wrong.len() * 10 <= right.len(), "{wrong:#?}");

        let stats = folder.run("stats f.ll -p no-op-module --codegen --json").json_lines();
        assert_eq!(stats[0]["assembly"]["instructions"], all.len());
        let is_instruction = |it: &&&&Value| it["ir_location"].is_string();
        let count = linked.iter().filter(is_instruction).count();
        assert!(stats[0]["assembly"]["with_ir_instruction"].as_u64().unwrap() >= count as u64);
    }
}

#[test]
fn a_trace_without_machine_code_is_linked_by_location() {
    let Some(folder) = Folder::new().on(21) else { return };
    tool(&folder, "opt", "-passes=debugify -mtriple=x86_64-linux-gnu -S f.ll -o f.ll");
    let all = listed(&folder, "").concat();
    let product = all.iter().find(|it| text(it, "text").starts_with("leal")).unwrap();
    assert!(text(product, "ir").starts_with("%r = mul") && product["machine"].is_null());
    assert_eq!(product["link"], "location");
}

#[test]
fn a_branch_leads_back_through_the_cmov_to_the_select() {
    let folder = Folder::new();
    folder.write("f.rs", std::fs::read(in_crate("tests/cases/cmov-to-branch.rs")).unwrap());
    let Some(()) = (support::default_release() == 22).then_some(()) else {
        return support::skip("the case is for LLVM 22");
    };
    folder.run("record f.rs -O3 --codegen -o t.irtrace").exits(0);
    let listing = folder.output("show t.irtrace --pane assembly");
    assert!(!listing.contains("cmov") && !listing.contains(".p2align"), "{listing}");
    let line = listing.lines().find(|line| line.contains("= select")).unwrap();
    let [number, name] = line.split_whitespace().collect::<Vec<_>>()[..2] else { unreachable!() };
    assert!(name.starts_with('j'), "{listing}");
    let why = folder.run(&format!("why t.irtrace --codegen --instruction {number}")).exits(0);
    for piece in ["SimplifyCFGPass", "is selected for", "X86 cmov Conversion", "into a branch"] {
        assert!(why.stdout.contains(piece), "{}", why.stdout);
    }
    let kept = "show f.rs -O3 --pane assembly --llvm-arg -x86-cmov-converter=false";
    let kept = folder.output(kept);
    assert!(kept.lines().any(|it| it.contains("cmov") && it.contains("= select")), "{kept}");
}

#[test]
fn a_value_is_followed_into_machine_code_and_a_register_back_to_the_ir() {
    let folder = Folder::new();
    folder.run("record f.ll --triple x86_64-linux-gnu --codegen -o t.irtrace").exits(0);
    let events = |value: &str| -> Vec<Value> {
        let steps = folder.run(&format!("why t.irtrace --value {value} --json")).exits(0);
        steps.json_lines().iter().flat_map(|it| it["events"].as_array().unwrap().clone()).collect()
    };
    let forward = events("%r");
    let selected = forward.iter().find(|it| it["kind"] == "select" && it["inferred"] == false);
    let made = text(selected.unwrap(), "to");
    assert!(made.contains("SHL32ri"), "{made}");
    assert!(forward.iter().all(|it| it["kind"] != "transfer"));
    assert!(forward.iter().any(|it| text(it, "to").starts_with("$eax = LEA64_32r")));
    let back = events(made.split(' ').next().unwrap());
    assert!(back.iter().any(|it| text(it, "summary").contains("mul %a, 8 becomes")), "{back:?}");
}

#[test]
fn a_question_without_an_answer_says_why() {
    let folder = Folder::new();
    let target = "target triple = \"x86_64-linux-gnu\"\n";
    folder.write("f.ll", format!("{target}{TIMES_EIGHT}"));
    folder.run("why f.ll --instruction 9").exits(2).says(&["no instruction 9", "its last is"]);
    folder.run("record f.ll -o t.irtrace").exits(0);
    folder.run("why t.irtrace --instruction 0").exits(2).says(&["record with --codegen"]);
    let gone = "define internal void @gone() {\n ret void\n}\n";
    folder.write(
        "f.ll",
        format!(
            "{target}{gone}define void @a() {{\n ret void\n}}\ndefine void @b() {{\n unreachable\n}}\n"
        ),
    );
    folder.run("why f.ll --instruction 0").exits(2).says(&["2 functions", "--function"]);
    folder.run("why f.ll --instruction 0 --function gone").exits(2).says(&["not in the assembly"]);
}

/// The answer for the last instruction of `function` whose IR has `piece`.
fn asked(folder: &Folder, function: &str, piece: &str) -> Value {
    let words = format!("t.irtrace --function {function} --json");
    let pane = folder.run(&format!("show {words} --pane assembly")).exits(0).json_lines();
    let all = pane[0]["functions"][0]["instructions"].as_array().unwrap();
    let number = &all.iter().rfind(|it| text(it, "ir").contains(piece)).unwrap()["number"];
    folder.run(&format!("why {words} --instruction {number}")).exits(0).json_lines().remove(0)
}

#[test]
fn an_access_leads_to_the_steps_that_deleted_its_check_and_its_mask() {
    let Some(clang) = support::tool("clang-22") else { return };
    let folder = Folder::new();
    folder.write("f.c", std::fs::read(in_crate("tests/cases/check-deleted.bpf.c")).unwrap());
    let mut record = folder.command("record f.c --codegen -o t.irtrace -- -O2 -g -target bpf");
    record.arg("-I/usr/include/x86_64-linux-gnu");
    run(record.env("IRSTEP_CLANG", clang)).exits(0);

    let answer = asked(&folder, "on_switch", "= load i64");
    assert_eq!((&answer["number"], text(&answer, "text")), (&15.into(), "r2 = *(u64 *)(r1 + 0)"));
    let check = &answer["guards"][0];
    assert_eq!(
        [&check["pass"], &check["guard"], &check["fate"]],
        ["IPSCCPPass", "check", "removed"]
    );
    assert!(text(check, "line").ends_with("icmp uge %call1, 32"), "{check}");
    assert!(text(check, "location").starts_with("f.c:17:"), "{check}");
    assert!(check["needs"].to_string().contains("20"), "{check}");

    let mask = &asked(&folder, "on_rss", "store i64")["guards"][0];
    assert_eq!([&mask["pass"], &mask["guard"], &mask["fate"]], ["IPSCCPPass", "mask", "removed"]);
    assert!(text(mask, "location").starts_with("f.c:30:"), "{mask}");

    let wide = folder.run("why t.irtrace --function on_switch --instruction 6").exits(0);
    assert!(wide.stdout.contains("instruction 5: r2 = 3435973837 ll"), "{}", wide.stdout);
}

#[test]
fn a_bound_that_takes_another_form_is_told_of_too() {
    let folder = Folder::new();
    folder.write("f.ll", std::fs::read(in_crate("tests/cases/bounds-reshaped.ll")).unwrap());
    let passes = "simplifycfg,instcombine<no-verify-fixpoint>";
    folder.output(&format!("record f.ll -p {passes} --codegen -o t.irtrace"));
    for (function, access, guard, fate) in [
        ("lookup", "load", "check", "removed"),
        ("clamped", "load", "check", "select"),
        ("signed", "load", "extension", "unsigned"),
        ("shifted", "shl", "mask", "no-code"),
        ("merged", "load", "check", "merged"),
        ("narrowed", "load", "check", "diverted"),
    ] {
        let answer = asked(&folder, function, access);
        let mut guards = answer["guards"].as_array().unwrap().iter();
        assert!(guards.any(|it| it["guard"] == guard && it["fate"] == fate), "{answer}");
    }
    assert_eq!(asked(&folder, "intact", "load")["guards"], Value::Array(Vec::new()));
}

/// x86 selects with FastISel there, and AArch64 with GlobalISel.
#[test]
fn unoptimized_code_leads_to_the_ir_without_debug_info() {
    for (target, shift) in [("x86_64-linux-gnu", "shll"), ("aarch64-linux-gnu", "lsl")] {
        let Some(folder) = Folder::new().on(22) else { return };
        let body = "%a = shl i32 %x, 5\n %b = sub i32 %a, %y\n %c = xor i32 %b, %x\n ret i32 %c";
        folder.write("f.ll", format!("define i32 @f(i32 %x, i32 %y) {{\n {body}\n}}\n"));
        let words = format!("show f.ll -p default<O0> --triple {target} --pane assembly --json");
        let pane = folder.run(&words).exits(0).json_lines().remove(0);
        let all = pane["functions"][0]["instructions"].as_array().unwrap();
        let ir = |starts: &[&str]| {
            let is_it =
                |it: &&Value| starts.iter().any(|start| text(it, "text").starts_with(start));
            text(all.iter().find(is_it).unwrap_or_else(|| panic!("{pane:#}")), "ir")
        };
        assert!(ir(&[shift]).starts_with("%a = shl"), "{pane:#}");
        assert!(ir(&["sub"]).starts_with("%b = sub"), "{pane:#}");
        assert!(ir(&["xor", "eor"]).starts_with("%c = xor"), "{pane:#}");
    }
}
