//! The alloca lens's predictions at step 0, against what LLVM's SROA then does.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{corpus, files_in, in_crate, irstep, run, say, tool};
use serde_json::{Value, json};

/// The number of the first debug variable, which is above any that a module has.
const FIRST_VARIABLE: usize = 900_000;
/// Promoting one alloca can free the address of another. This many such rounds are watched.
const ROUNDS: usize = 4;

type Cuts = Vec<(u64, u64)>;

#[test]
fn predicts_sroa_on_llvms_own_tests() {
    let (Some(opt), Some(corpus)) = (tool("opt"), corpus()) else { return };
    let mut score = Score::default();
    for file in files_in(&corpus.join("sroa")) {
        score.add(&opt, &file, "instnamer");
    }
    score.check("corpus/sroa", 80);
}

#[test]
fn predicts_sroa_on_cpp() {
    let Some(clang) = tool("clang-22") else { return };
    let flags = "--no-default-config -std=c++17 -O2 -Xclang -disable-llvm-passes -S -emit-llvm";
    check_programs(&clang, flags, ["alloca/values.cpp", "objects.cpp"]);
}

#[test]
fn predicts_sroa_on_rust() {
    let flags = "--edition 2024 --crate-type lib -O -C no-prepopulate-passes -C codegen-units=1 --emit llvm-ir";
    check_programs(Path::new("rustc"), flags, ["alloca/enums.rs", "iterators.rs"]);
}

#[test]
fn the_cases_get_their_answers() {
    let answer = |case: &str| {
        let [alloca] = &predictions(&in_crate(&format!("tests/cases/sroa-{case}.ll")))[..] else {
            panic!("{case} has one alloca")
        };
        json!([
            alloca["name"],
            alloca["size"],
            alloca["survives"],
            alloca["reason"],
            cuts(alloca),
            alloca["blame"]
        ])
    };
    assert_eq!(answer("partitions"), json!(["pair", 4, false, null, [[0, 2], [2, 4]], null]));
    let blame = "%tmp = alloca i32, align 4";
    assert_eq!(
        answer("not-in-entry"),
        json!(["tmp", 4, true, "not in the entry block", [], blame])
    );
    let blame = "%pick = getelementptr inbounds i32, ptr %t0, i64 %i";
    assert_eq!(answer("variable-index"), json!(["rec", 12, true, "variable index", [], blame]));
}

/// Each program as the front end leaves it, and again with its calls inlined.
fn check_programs(compiler: &Path, flags: &str, sources: [&str; 2]) {
    let Some(opt) = tool("opt") else { return };
    let scratch = tempfile::tempdir().unwrap();
    let mut score = Score::default();
    for source in sources.map(|source| in_crate("tests/programs").join(source)) {
        let module = scratch.path().join(source.with_extension("ll").file_name().unwrap());
        run(Command::new(compiler).args(flags.split(' ')).arg(&source).arg("-o").arg(&module))
            .exits(0);
        score.add(&opt, &module, "instnamer");
        score.add(&opt, &module, "cgscc(inline),function(instnamer)");
    }
    score.check(sources[0], 30);
}

#[derive(Default)]
struct Score {
    allocas: usize,
    split: usize,
    wrong_cuts: Vec<String>,
    wrong_survival: Vec<String>,
}

impl Score {
    fn add(&mut self, opt: &Path, file: &Path, preparation: &str) {
        let scratch = tempfile::tempdir().unwrap();
        let path: PathBuf = scratch.path().join("module.ll");
        let optimize = |module: &str, passes: &str, options: &[&str]| {
            fs::write(&path, module).unwrap();
            let mut command = Command::new(opt);
            // The added debug records have no subprogram of their own.
            command.args([
                "-S",
                "-disable-verify",
                "-disable-auto-upgrade-debug-info",
                "-passes",
                passes,
            ]);
            run(command.args(options).arg(&path)).exits(0).stdout
        };
        let module = optimize(&fs::read_to_string(file).unwrap(), preparation, &["-strip-debug"]);
        let result = optimize(&module, "sroa", &[]);
        let predicted = predictions(&path);
        let before: Vec<_> = allocas(&module).collect();
        assert_eq!(predicted.len(), before.len(), "{}", file.display());

        let mut real_cuts = BTreeMap::new();
        let mut declared = with_declares(&module);
        for _ in 0..ROUNDS {
            declared = optimize(&declared, "sroa", &["-sroa-skip-mem2reg"]);
            for (variable, cuts) in fragments(&declared) {
                real_cuts.entry(variable).or_insert(cuts);
            }
            declared = optimize(&declared, "mem2reg", &[]);
        }

        let left: Vec<_> = allocas(&result).collect();
        for (index, (alloca, &(function, name))) in predicted.iter().zip(&before).enumerate() {
            let place = format!("{} @{function} %{name}", file.file_name().unwrap().display());
            let is_piece = |other: &str| {
                other
                    .strip_prefix(name)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(".sroa."))
            };
            let survives = left.iter().any(|&(owner, other)| owner == function && is_piece(other));
            self.allocas += 1;
            if alloca["survives"] != survives {
                self.wrong_survival
                    .push(format!("{place}: survives is {survives}; reason {}", alloca["reason"]));
            }
            if let Some(real) = real_cuts.get(&index).filter(|real| real.len() > 1) {
                self.split += 1;
                if cuts(alloca) != *real {
                    self.wrong_cuts
                        .push(format!("{place}: cut at {real:?}, not {:?}", cuts(alloca)));
                }
            }
        }
    }

    fn check(self, title: &str, least_split: usize) {
        let exact = self.split - self.wrong_cuts.len();
        let right = self.allocas - self.wrong_survival.len();
        self.wrong_cuts.iter().chain(&self.wrong_survival).for_each(|miss| say(miss));
        say(&format!("{title}: cuts {exact}/{}, survives {right}/{}", self.split, self.allocas));
        assert!(self.split >= least_split, "too few allocas were split to tell");
        assert!(exact * 100 >= self.split * 95 && right * 100 >= self.allocas * 95);
    }
}

fn predictions(file: &Path) -> Vec<Value> {
    let arguments = ["--at", "0", "-p", "no-op-module", "--pane", "alloca", "--json"];
    let shown = run(irstep().arg("show").arg(file).args(arguments)).exits(0);
    let pane: Value = serde_json::from_str(&shown.stdout).unwrap();
    pane["allocas"].as_array().unwrap().clone()
}

fn cuts(alloca: &Value) -> Cuts {
    let range = |part: &Value| (part["begin"].as_u64().unwrap(), part["end"].as_u64().unwrap());
    alloca["partitions"].as_array().unwrap().iter().map(range).collect()
}

/// The function and the name of each alloca, without quotes.
fn allocas(module: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut function = "";
    module.lines().filter_map(move |line| {
        if line.starts_with("define ") {
            function =
                line.split(['@', '(']).nth(line.split('@').next()?.matches('(').count() + 1)?;
        }
        Some((function, alloca_name(line)?[1..].trim_matches('"')))
    })
}

fn alloca_name(line: &str) -> Option<&str> {
    Some(line.split_once(" = alloca ")?.0.trim())
}

/// Gives the nth alloca a variable named n, so large that every piece of it is a fragment.
fn with_declares(module: &str) -> String {
    let (mut text, mut nodes, mut count) = (String::new(), String::new(), 0);
    let [scope, ty, location] = [1, 2, 3].map(|offset| FIRST_VARIABLE - offset);
    for line in module.lines() {
        writeln!(text, "{line}").unwrap();
        if let Some(name) = alloca_name(line) {
            let space = line.rfind(", addrspace(").map_or("", |at| &line[at + 1..]);
            let variable = FIRST_VARIABLE + count;
            writeln!(
                text,
                "#dbg_declare(ptr{space} {name}, !{variable}, !DIExpression(), !{location})"
            )
            .unwrap();
            writeln!(
                nodes,
                "!{variable} = !DILocalVariable(name: \"{count}\", scope: !{scope}, type: !{ty})"
            )
            .unwrap();
            count += 1;
        }
    }
    format!(
        "{text}{nodes}!{scope} = distinct !DISubprogram(name: \"f\")\n\
         !{ty} = !DIBasicType(name: \"huge\", size: 68719476736)\n\
         !{location} = !DILocation(line: 1, scope: !{scope})\n"
    )
}

/// The byte ranges that each variable of [`with_declares`] has been cut into.
fn fragments(module: &str) -> BTreeMap<usize, Cuts> {
    let variable = |line| -> Option<(&str, usize)> {
        let (node, rest) = str::split_once(line, " = !DILocalVariable(name: \"")?;
        Some((node, rest.split('"').next()?.parse().ok()?))
    };
    let variables: BTreeMap<&str, usize> = module.lines().filter_map(variable).collect();
    let mut found: BTreeMap<usize, Cuts> = BTreeMap::new();
    for line in module.lines().filter(|line| line.contains("#dbg_declare(")) {
        let Some((head, tail)) = line.split_once(", !DIExpression(DW_OP_LLVM_fragment, ") else {
            continue;
        };
        let bits: Vec<u64> =
            tail.split([',', ')']).take(2).map(|bits| bits.trim().parse().unwrap()).collect();
        let cuts = found.entry(variables[head.rsplit(' ').next().unwrap()]).or_default();
        cuts.push((bits[0] / 8, (bits[0] + bits[1]).div_ceil(8)));
        cuts.sort();
    }
    found
}
