//! Refusals by the kernel's BPF verifier, from the real logs in `tests/kernel`.

use std::{fs, path::PathBuf, process::Command};

use serde_json::Value;

use crate::support::folder::Folder;
use crate::support::terminal::Terminal;
use crate::support::{Ran, files_in, in_crate, irstep, run, tool};

const KERNELS: [&str; 3] = ["5.10", "6.1", "7.3"];
const HEADERS: &str = "-I/usr/include/x86_64-linux-gnu";

/// The program, its codes, the guilty pass or else the blame, and then a piece of: the failing source
/// line, the help, and what the fixed twin adds.
const CASES: [[&str; 6]; 36] = [
    [
        "address-hoisted",
        "null",
        "LICM",
        "&entry->bytes",
        "`barrier_var(entry);` after",
        "barrier_var(entry);",
    ],
    [
        "check-deleted",
        "unbounded",
        "EarlyCSE",
        "slots[slot]++",
        "`barrier_var(slot);` before",
        "barrier_var(slot);",
    ],
    [
        "check-implied",
        "unbounded",
        "ConstraintElim",
        "slots[slot]++",
        "`barrier_var(slot);` before",
        "barrier_var(slot);",
    ],
    [
        "checks-merged",
        "unbounded",
        "InstCombine",
        "bpf_probe_read",
        "`barrier_var(size);` between",
        "barrier_var(size);",
    ],
    [
        "clamp-deleted",
        "unbounded",
        "IPSCCP",
        "bpf_probe_read",
        "`barrier_var(size);` before",
        "barrier_var(size);",
    ],
    [
        "context-indexed",
        "context",
        "source",
        "skb->cb[",
        "choose among the values",
        "words[skb->mark & 3]",
    ],
    [
        "context-merged",
        "context",
        "InstCombine",
        "key = skb->",
        "`barrier_var` on the loaded",
        "barrier_var(key);",
    ],
    [
        "field-hoisted",
        "relocation",
        "Loop Invariant",
        "bpf_core_read",
        "`__noinline`",
        "__noinline",
    ],
    [
        "field-missing",
        "relocation",
        "source",
        "born = ",
        "`bpf_core_field_exists`",
        "bpf_core_field_exists",
    ],
    [
        "loop-rewritten",
        "range",
        "IndVarSimplify",
        "slots[i]",
        "`barrier_var(i);` and `if (i >= 16)",
        "if (i >= 16)",
    ],
    [
        "mask-deleted",
        "unbounded",
        "IPSCCP",
        "slot & 15",
        "`barrier_var(slot);` before",
        "barrier_var(slot);",
    ],
    ["narrow-copy", "unbounded", "llvm", "bpf_probe_read", "`size` with 64 bits", "__u64 size"],
    [
        "no-check",
        "unbounded",
        "source",
        "slots[slot]++",
        "`barrier_var(slot); if (slot >= 32) return 0;`",
        "if (slot >= 32)",
    ],
    [
        "null-check-deleted",
        "null",
        "EarlyCSE",
        "entry->packets",
        "`barrier_var(entry);` before",
        "barrier_var(entry);",
    ],
    [
        "null-check-late",
        "null",
        "source",
        "entry->packets",
        "`if (!entry) return 0;`",
        "if (!entry)",
    ],
    [
        "null-unchecked",
        "null",
        "source",
        "entry->packets",
        "`if (!entry) return 0;`",
        "if (!entry)",
    ],
    [
        "packet-check-deleted",
        "packet",
        "ConstraintElim",
        "options[-1]",
        "`barrier_var(options);`",
        "barrier_var(options);",
    ],
    [
        "packet-short",
        "packet",
        "source",
        "ip->protocol",
        "data + 24 > data_end",
        "data + 24 > data_end",
    ],
    ["packet-stale", "scalar", "source", "data[0] = 1", "from the context again", "ctx->data_end"],
    ["reloaded", "unbounded", "source", "slots[chosen]", "`chosen` once", "slot = chosen"],
    [
        "scalar-pointer",
        "scalar",
        "source",
        "request->size",
        "`bpf_probe_read_kernel`",
        "bpf_probe_read_kernel",
    ],
    ["signed-index", "unbounded", "source", "flags[slot]", "`slot` unsigned", "unsigned long slot"],
    ["stack-combined", "stack", "source", "path[320]", "`path` in a per-CPU array", "PERCPU_ARRAY"],
    ["subprogram", "range", "source", "slots[slot] +=", "stays below 32", "slot > 31"],
    ["check-relative", "unbounded", "source", "slots[slot]++", "if (slot >= 32)", "slot >= 32"],
    ["check-useless", "unbounded range", "source", "slots[slot]++", "stays below 32", "slot >= 32"],
    ["clamp-signed", "unbounded", "source", "bpf_probe_read", "`size` unsigned", "unsigned long"],
    ["index-computed", "unbounded", "source", "length - 1]", "if (index >= 64)", "index >= 64"],
    ["index-other", "unbounded", "source", "[column]", "if (column >= 16)", "column >= 16"],
    ["loop-too-long", "range", "source", "slots[i]", "if (i >= 16) return", "i >= 16"],
    ["mask-of-expression", "unbounded", "IPSCCP", "& 63", "local variable", "barrier_var(rest)"],
    ["null-checks-joined", "arithmetic", "SimplifyCFG", "!sent", "barrier_var(sent)", "(sent)"],
    ["null-reloaded", "null", "source", "sk->family", "once into a local", "sk = skb->sk"],
    ["packet-by-length", "packet", "source", "h_proto", "its own end", "h_proto + 1"],
    ["remainder-only", "unbounded", "source", "slots[slot]", "barrier_var(slot); if", "slot >= 10"],
    ["size-zero", "range", "source", "bpf_skb_load_bytes", "`size - 1`", "size - 1"],
];

fn program(name: &str) -> PathBuf {
    in_crate(&format!("tests/kernel/programs/{name}.bpf.c"))
}

fn log(name: &str) -> PathBuf {
    in_crate(&format!("tests/kernel/logs/{name}.log"))
}

/// The logs are of clang 22's code, whatever the toolchain has.
fn with_clang(folder: &Folder, words: &str) -> Option<Command> {
    let mut command = folder.command(words);
    command.env("IRSTEP_CLANG", tool("clang-22")?);
    Some(command)
}

/// A folder that holds the program's trace as `t.irtrace`.
fn recorded(name: &str, flags: &[&str]) -> Option<Folder> {
    let folder = Folder::new();
    let mut command = with_clang(&folder, "record --codegen -o t.irtrace")?;
    run(command.arg(program(name)).args(["--", HEADERS]).args(flags)).exits(0);
    Some(folder)
}

fn verify(folder: &Folder, log: &PathBuf) -> Ran {
    run(folder.command("verify t.irtrace --json --kernel-log").arg(log))
}

#[track_caller]
fn findings(ran: Ran) -> Vec<Value> {
    let json: Value = serde_json::from_str(&ran.exits(1).stdout).unwrap();
    json["findings"].as_array().unwrap().clone()
}

fn explains([name, code, guilty, line, help, fix]: [&str; 6]) {
    let (folder, source) = (Folder::new(), fs::read_to_string(program(name)).unwrap());
    let logs = KERNELS.map(|kernel| fs::read_to_string(log(&format!("{kernel}/{name}"))).ok());
    folder.write("all.log", logs.iter().flatten().cloned().collect::<String>());
    let Some(mut command) = with_clang(&folder, "verify --json --kernel-log all.log") else {
        return;
    };
    let flags = source.lines().filter_map(|line| line.strip_prefix("// flags: "));
    let findings = findings(run(command.arg(program(name)).args(["--", HEADERS]).args(flags)));
    assert!(!findings.is_empty(), "{name}");
    for finding in findings {
        let text = |key: &str| finding[key].as_str().unwrap_or_default();
        let number = finding["line"].as_u64().unwrap_or_else(|| panic!("{finding:#}"));
        let blamed = if text("pass").is_empty() { text("blame") } else { text("pass") };
        let is_right = code.split(' ').any(|code| text("code") == format!("kernel-{code}"))
            && blamed.contains(guilty)
            && source.lines().nth(number as usize - 1).unwrap().contains(line)
            && text("help").contains(help);
        assert!(is_right, "{name}: {finding:#}");
    }
    let fixes = source.split("#ifdef FIXED").skip(1).filter_map(|it| it.split("\n#e").next());
    assert!(fixes.collect::<String>().contains(fix), "{name}");
}

#[test]
fn each_refused_program_is_explained_under_each_kernel() {
    std::thread::scope(|scope| {
        for cases in CASES.chunks(CASES.len().div_ceil(2)) {
            scope.spawn(|| cases.iter().copied().for_each(explains));
        }
    });
}

/// The log is from Linux 6.1.
#[test]
fn a_check_of_the_original_does_not_count_for_its_copy() {
    let folder = Folder::new();
    let Some(mut command) = with_clang(&folder, "verify --json --kernel-log") else { return };
    command.args(["log", "bpf.c"].map(|end| in_crate(&format!("tests/cases/check-follows.{end}"))));
    let finding = &findings(run(command.args(["--", HEADERS])))[0];
    assert_eq!(
        (&finding["blame"], &finding["line"]),
        (&"source".into(), &15.into()),
        "{finding:#}"
    );
    assert!(finding["check"].is_null(), "{finding:#}");
}

#[test]
fn each_fixed_twin_was_seen_to_load() {
    let programs = files_in(&in_crate("tests/kernel/programs"));
    assert_eq!(programs.iter().filter(|it| it.extension().unwrap() == "c").count(), CASES.len());
    for kernel in KERNELS {
        let loaded =
            fs::read_to_string(in_crate(&format!("tests/kernel/logs/{kernel}/loaded.txt")));
        let loaded = loaded.unwrap();
        for name in CASES.iter().map(|case| case[0]).chain(["bpf-refused"]) {
            let is_refused = log(&format!("{kernel}/{name}")).exists();
            let plain = if is_refused { "refused" } else { "loaded" };
            assert!(
                loaded.contains(&format!("\n{name}: {plain}, fixed: loaded\n")),
                "{kernel}: {name}"
            );
            assert!(is_refused || kernel == "7.3", "{kernel}: {name}");
        }
    }
}

#[test]
fn every_loader_and_log_level_leads_to_the_same_line() {
    for (name, line) in [("subprogram", 14), ("field-missing", 18)] {
        let Some(folder) = recorded(name, &[]) else { return };
        let logs =
            KERNELS.iter().flat_map(|it| files_in(&in_crate(&format!("tests/kernel/logs/{it}"))));
        let is_own = |log: &PathBuf| log.file_name().unwrap().to_str().unwrap().starts_with(name);
        let logs: Vec<PathBuf> = logs.filter(is_own).collect();
        assert_eq!(logs.len(), 14);
        for log in logs {
            let [finding] = &findings(verify(&folder, &log))[..] else { panic!("{log:?}") };
            if log.to_str().unwrap().contains("cilium-short") {
                assert!(finding["help"].as_str().unwrap().contains("%+v"), "{finding:#}");
            } else {
                assert_eq!(finding["line"], line, "{log:?}");
                // cilium/ebpf appends the two functions in the other order.
                assert!(name != "subprogram" || finding["instruction_in_function"] == 6, "{log:?}");
            }
        }
    }
}

#[test]
fn a_log_of_another_build_is_refused_as_such() {
    let Some(folder) = recorded("check-deleted", &["-DFIXED"]) else { return };
    for (other, says) in [
        ("6.1/check-deleted", "its instruction 2 is `r0 <<= 3`"),
        ("6.1/check-implied.aya-display", "the nearest program here, `count`,"),
        ("6.1/field-missing", "has no program `stamp`"),
    ] {
        verify(&folder, &log(other)).exits(2).says(&["the log is of another build", says]);
    }
    verify(&folder, &program("no-check")).exits(2).says(&["holds no refusal"]);
    run(folder.command("verify f.ll --triple x86_64 --kernel-log").arg(log("6.1/no-check")))
        .exits(2)
        .says(&["no BPF function"]);
}

#[test]
fn the_debugger_opens_on_the_guilty_step_or_on_the_chain() {
    let mut terminal = Terminal::spawn(irstep().args(["--sample", "bpf-refused"]), 120, 40);
    terminal.shows("kernel-unbounded").shows("-   %cmp3 = icmp").shows("barrier_var(slot)");
    assert!(terminal.press("q").ends().success());

    let Some(folder) = recorded("field-missing", &[]) else { return };
    let mut command = folder.command("t.irtrace --kernel-log");
    let mut terminal = Terminal::spawn(command.arg(log("6.1/field-missing.aya-debug")), 130, 40);
    terminal.shows("BPF access chains").shows("inode->i_birth.tv_sec").shows("◂ instruction 12");
    assert!(terminal.press("q").ends().success());
}

#[test]
fn a_build_is_searched_and_a_trace_carries_its_log() {
    let (folder, Some(clang)) = (Folder::new(), tool("clang-22")) else { return };
    let mut build = folder.command("build -o traces --");
    build
        .arg(clang)
        .args(["--target=bpf", "-O2", "-g", "-c", HEADERS])
        .arg(program("clamp-deleted"));
    run(&mut build).exits(0);
    let mut command = folder.command("verify traces --json --kernel-log -");
    command.stdin(fs::File::open(log("6.1/clamp-deleted")).unwrap());
    let finding = findings(run(&mut command)).remove(0);
    assert_eq!(finding["pass"], "IPSCCPPass");
    assert_eq!(finding["needs"][0]["fact"], "range(i64 0, 100)");

    let mut record = with_clang(&folder, "record -o t.irtrace --kernel-log").unwrap();
    run(record.arg(log("6.1/no-check")).arg(program("no-check")).args(["--", HEADERS])).exits(0);
    let said = folder.run("verify t.irtrace").exits(1).stdout;
    assert!(said.contains("LLVM is not the cause") && said.contains("slots[slot]++"), "{said}");
}

#[test]
fn libbpfs_words_lead_to_the_chain() {
    let (folder, source) = (Folder::new(), in_crate("tests/cases/relocation-by-name.bpf.c"));
    let Some(mut record) = with_clang(&folder, "record --codegen -o t.irtrace") else { return };
    run(record.arg(source).args(["--", HEADERS])).exits(0);
    let words = "struct inode.i_atime.tv_sec (0:2:0 @ offset 16)";
    let whole = format!("failed to resolve CO-RE relocation <byte_off> [7] {words}");
    let matching = |filter: &str| {
        let mut log = folder.command("log t.irtrace --where");
        run(log.arg(format!("pass:bpf-abstract* {filter}"))).exits(0).stdout
    };
    for filter in [words, &whole, "inode.i_atime", "adds:'struct inode.i_atime.tv_sec'"] {
        let said = matching(filter);
        assert!(said.lines().count() == 1 && said.contains("llvm.inode:0:16$0:2:0"), "{said}");
    }
    for filter in ["struct inode.i_ino", "inode.i_a", "<byte_sz> struct inode.i_atime.tv_sec"] {
        assert_eq!(matching(filter), "");
    }
    folder.write("one.log", whole);
    let finding = findings(verify(&folder, &folder.path("one.log"))).remove(0);
    assert_eq!((&finding["program"], &finding["line"]), (&"atime".into(), &17.into()));
}
