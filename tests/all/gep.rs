//! The GEP pane against LLVM's constant folding, and on rewrites that LLVM really makes.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use crate::support::terminal::Terminal;
use crate::support::{in_crate, irstep, library, run, say, tool};
use fastrand::Rng;
use serde_json::Value;

const LAYOUTS: u64 = 40;
const GEPS_PER_LAYOUT: usize = 150;
const VSCALE: i128 = 4;
const SCALARS: &str = "i8 i16 i24 i32 i64 i72 i128 half float double x86_fp80 fp128 ptr";

#[test]
fn offsets_equal_constant_folding() {
    let Some(opt) = tool("opt") else { return };
    let folder = tempfile::tempdir().unwrap();
    let (asked, answered) = (folder.path().join("asked.ll"), folder.path().join("answered.ll"));
    let (mut compared, mut variable, mut scalable, mut wrapping, mut cut) = (0, 0, 0, 0, 0);
    for seed in 0..LAYOUTS {
        let mut maker = Maker::new(seed);
        let cases: Vec<Case> = (0..GEPS_PER_LAYOUT).map(|number| maker.case(number)).collect();
        std::fs::write(&asked, maker.preamble.clone() + &maker.asked).unwrap();
        std::fs::write(&answered, maker.preamble.clone() + &maker.answered).unwrap();
        let fold = ["-S", "-passes=instcombine<no-verify-fixpoint>"];
        let folded = run(Command::new(&opt).args(fold).arg(&answered)).exits(0).stdout;
        let answers: Vec<&str> =
            folded.lines().filter_map(|line| line.strip_prefix("  ret ")).collect();
        let show = ["--at", "0", "-p", "no-op-module", "--pane", "gep", "--json"];
        let shown = run(irstep().arg("show").arg(&asked).args(show)).exits(0).json_lines();
        let geps = shown[0]["geps"].as_array().unwrap();
        assert_eq!((geps.len(), answers.len()), (cases.len(), cases.len()), "seed {seed}");
        for (number, (case, answer)) in cases.iter().zip(answers).enumerate() {
            let name = format!("f{number}");
            let gep = geps.iter().find(|gep| gep["function"] == name || gep["global"] == name);
            let gep = gep.unwrap();
            assert_eq!(gep["index_width"], case.index_width, "seed {seed}: {gep}");
            let (ours, theirs) = (case.offset(gep), folded_offset(answer));
            // LLVM's folder adds up in 64 bits, even where the index type is wider.
            let is_cut = ours != theirs && signed(ours, 64) == theirs;
            assert!(ours == theirs || is_cut, "seed {seed}: {gep}\n{answer}");
            cut += usize::from(is_cut);
            let terms = gep["variable"].as_array().unwrap();
            compared += 1;
            variable += usize::from(terms.iter().any(|term| term["value"].is_string()));
            scalable += usize::from(terms.iter().any(|term| term["vscale"] == true));
            wrapping += usize::from(gep["wraps"] == true);
        }
    }
    say(&format!("{compared} GEPs: {variable} variable, {scalable} scalable, {wrapping} wrapping"));
    say(&format!("{cut} with a 128-bit index type are folded to their low 64 bits"));
    assert!(cut * 20 < compared);
    assert!(variable > 500 && scalable > 100 && wrapping > 200);
}

#[test]
fn each_rewrite_of_the_sample_is_compared() {
    let step = |at: &str| run(irstep().args(["show", "--sample=gep", "--pane=gep", "--at", at]));
    let panes = (1..).map(|at: u32| step(&at.to_string())).take_while(|ran| ran.code == Some(0));
    let all: String = panes.map(|ran| ran.stdout).collect();
    assert!(!all.contains("not compared"), "{all}");
    // InstCombine carries the 16 bytes before `cells` to the end of the chain, past two GEPs.
    let moves: Vec<&str> =
        all.lines().filter_map(|line| Some(line.split_once("moves by ")?.1)).collect();
    assert_eq!(moves, ["-16 bytes", "-16 bytes"]);
    let same = [
        "same address: %g + 24 + 12*%column + 96*%row",
        "same address: %g + 392",
        "same address: %p - 8 + 4*%i",
        "same address: @world + 144",
    ];
    for piece in
        same.into_iter().chain(["loses inbounds", "gains nuw", "index i32 0 becomes i64 0"])
    {
        assert!(all.contains(piece), "no {piece:?} in:\n{all}");
    }
}

/// What `opt` says that each GEP instruction of `file` costs, in order.
fn costs_by_opt(opt: &Path, file: &Path, triple: &str) -> Vec<i64> {
    let print = ["-disable-output", "-passes=print<cost-model>", "-mtriple", triple];
    let printed = run(Command::new(opt).args(print).arg(file)).exits(0).stderr;
    let lines = printed.lines().filter(|line| line.contains(" = getelementptr "));
    lines.map(|line| line.split(' ').find_map(|word| word.parse().ok()).expect(line)).collect()
}

fn costs_by_irstep(file: &Path, words: &[&str]) -> Vec<i64> {
    let shown = run(irstep().arg("show").arg(file).args(words).args(["--pane=gep", "--json"]));
    let shown = shown.exits(0).json_lines();
    let geps = shown[0]["geps"].as_array().unwrap().iter();
    let instructions = geps.filter(|gep| gep["expression"].is_null());
    instructions
        .map(|gep| gep["cost"]["value"].as_i64().unwrap_or_else(|| panic!("{gep}")))
        .collect()
}

/// Its function needs unnamed globals, a comdat, an alias and a block of another function.
const ENTANGLED: &str = "
    $f = comdat any
    %0 = type { i32, [3 x i32] }
    @0 = internal global %0 zeroinitializer
    @far = external global [9 x i32]
    @labels = constant [1 x ptr] [ptr blockaddress(@jumpy, %there)]
    @other = alias void (), ptr @helper
    define internal void @helper() { ret void }
    define void @jumpy() {
      br label %there
    there:
      ret void
    }
    define i32 @f(ptr %0, i64 %1) comdat {
      %3 = getelementptr i32, ptr %0, i64 %1
      %4 = getelementptr [3 x i32], ptr %0, i64 %1
      %5 = getelementptr %0, ptr @0, i64 0, i32 1, i64 2
      %6 = getelementptr i32, ptr @far, i64 2
      %7 = getelementptr i8, ptr %0, i64 8
      %8 = load ptr, ptr @labels, !nonnull !0
      call void @other()
      %9 = load i32, ptr %3
      ret i32 %9
    }
    !0 = !{}";

#[test]
fn costs_equal_opts_on_targets_that_differ() {
    let Some(opt) = tool("opt") else { return };
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("f.ll");
    std::fs::write(&file, ENTANGLED).unwrap();
    let [x86, riscv] = ["x86_64-linux-gnu", "riscv64"].map(|triple| {
        let ours = costs_by_irstep(&file, &["-p=no-op-module", "--function=f", "--triple", triple]);
        assert_eq!(ours, costs_by_opt(&opt, &file, triple), "{triple}");
        ours
    });
    assert_eq!((x86[0], riscv[0]), (0, 1), "only x86 scales an index in an address");
}

#[test]
fn costs_of_compiled_programs_equal_opts_before_and_after() {
    let Some((opt, clang)) = tool("opt").zip(tool("clang-22")) else { return };
    let folder = tempfile::tempdir().unwrap();
    let [before, after] = ["before.ll", "after.ll"].map(|name| folder.path().join(name));
    let triple = "x86_64-unknown-linux-gnu";
    for program in ["loops.c", "objects.cpp"] {
        let emit = "-S -emit-llvm -g -O2 -Xclang -disable-llvm-passes -o".split(' ');
        let source = in_crate("tests/programs").join(program);
        run(Command::new(&clang).arg(source).args(emit).arg(&before)).exits(0);
        run(Command::new(&opt).args(["-S", "-O1"]).arg(&before).arg("-o").arg(&after)).exits(0);
        for (at, file) in [("--at=0", &before), ("--at=end", &after)] {
            let theirs = costs_by_opt(&opt, file, triple);
            assert!(!theirs.is_empty());
            assert_eq!(costs_by_irstep(&before, &["-O1", at]), theirs, "{program} {at}");
        }
    }
}

#[test]
fn the_pane_says_whose_cost_it_is_or_why_there_is_none() {
    let folder = tempfile::tempdir().unwrap();
    let [file, saved] = ["f.ll", "f.irtrace"].map(|name| folder.path().join(name));
    std::fs::write(&file, ENTANGLED).unwrap();
    let pane = |input: &Path, llvm: &Path| {
        let show = ["show", "--pane=gep", "--at=0"];
        run(irstep().args(show).arg(input).env("IRSTEP_LLVM", llvm)).exits(0).stdout
    };
    assert!(pane(&file, Path::new("")).ends_with("  no cost: no target triple\n"));
    let record = ["record", "-p=dce", "--triple=x86_64", "--cpu=skylake", "-o"];
    run(irstep().args(record).arg(&saved).arg(&file)).exits(0);
    let free = "cost 0 on x86_64 skylake (throughput): expected to fold away";
    assert!(pane(&saved, Path::new("")).contains(&format!("{free}\n")));
    let without = pane(&saved, &folder.path().join("no-such-library"));
    assert!(without.contains("4*%1") && without.ends_with("no cost: found no LLVM to ask\n"));

    let mut terminal =
        Terminal::spawn(irstep().arg(&saved).args(["--function=f", "--at=1"]), 100, 30);
    terminal.shows("erased").press("k").shows(free).press("q").ends();

    let Some(older) = library(20) else { return };
    assert!(pane(&saved, &older).contains(&format!("{free}; by LLVM 20.")));
}

/// Reads `ptr @base`, `ptr getelementptr (i8, ptr @base, i64 N)` or `i64 N`.
fn folded_offset(answer: &str) -> i128 {
    assert!(!answer.contains("getelementptr") || answer.contains("(i8, "), "unfolded: {answer}");
    let last = answer.trim_end_matches(')').rsplit(' ').next().unwrap();
    if last.starts_with('@') { 0 } else { last.parse().expect(answer) }
}

fn signed(number: i128, width: u32) -> i128 {
    number << (128 - width) >> (128 - width)
}

struct Case {
    index_width: u32,
    /// What LLVM is given in place of each index that irstep sees as an argument or a vector.
    values: Vec<(String, i128)>,
}

impl Case {
    fn offset(&self, gep: &Value) -> i128 {
        let number = |json: &Value| json.to_string().trim_matches('"').parse::<i128>().unwrap();
        if let Some(lanes) = gep["lane_offsets"].as_array() {
            return number(&lanes[1]);
        }
        let terms = gep["variable"].as_array().unwrap().iter().map(|term| {
            let known = |name| self.values.iter().find(|(known, _)| known == name).unwrap().1;
            let vscale = if term["vscale"] == true { VSCALE } else { 1 };
            let value = term["value"].as_str().map_or(1, known);
            number(&term["scale"]).wrapping_mul(value).wrapping_mul(vscale)
        });
        signed(terms.fold(number(&gep["constant_offset"]), i128::wrapping_add), self.index_width)
    }
}

struct Shape {
    text: String,
    is_struct: bool,
    /// A struct's fields, or the element of an array or a vector.
    parts: Vec<Shape>,
}

/// Writes each GEP twice: as irstep is asked about it, and with constants for LLVM to fold.
struct Maker {
    rng: Rng,
    index_widths: Vec<u32>,
    preamble: String,
    asked: String,
    answered: String,
}

impl Maker {
    fn new(seed: u64) -> Maker {
        let mut rng = Rng::with_seed(seed);
        let mut layout = String::from(if rng.bool() { "e" } else { "E" });
        let (mut index_widths, mut bases) = (Vec::new(), String::new());
        for space in 0..3 {
            let widths = [(16, 16), (32, 32), (32, 24), (64, 64), (64, 32), (128, 64), (128, 128)];
            let (width, index) = rng.choice(widths).unwrap();
            let align = 8 << rng.u32(0..5);
            write!(layout, "-p{space}:{width}:{align}:{align}:{index}").unwrap();
            writeln!(bases, "@base{space} = external addrspace({space}) global i8").unwrap();
            index_widths.push(index);
        }
        for kind in "i16 i24 i32 i64 i128 f16 f32 f64 f80 f128 v32 v64 v96 v128 a".split(' ') {
            if rng.bool() {
                write!(layout, "-{kind}:{}", 8 << rng.u32(0..6)).unwrap();
            }
        }
        let preamble = format!("target datalayout = \"{layout}\"\n{bases}");
        Maker { rng, index_widths, preamble, asked: String::new(), answered: String::new() }
    }

    fn scalar(&mut self, among: &str) -> Shape {
        let text = self.rng.choice(among.split(' ').collect::<Vec<_>>()).unwrap().into();
        Shape { text, is_struct: false, parts: Vec::new() }
    }

    fn vector(&mut self, prefix: &str) -> Shape {
        let lane = self.scalar(SCALARS);
        let text = format!("<{prefix}{} x {}>", self.rng.u32(1..6), lane.text);
        Shape { text, is_struct: false, parts: vec![lane] }
    }

    fn shape(&mut self, depth: u32) -> Shape {
        match self.rng.u32(if depth == 0 { 0..2 } else { 0..9 }) {
            0 => self.scalar(&format!("{SCALARS} i1 i7 i33")),
            1 => self.vector(""),
            2..5 => {
                let element = self.shape(depth - 1);
                let text = format!("[{} x {}]", self.rng.u32(0..12), element.text);
                Shape { text, is_struct: false, parts: vec![element] }
            }
            _ => {
                let parts: Vec<Shape> =
                    (0..self.rng.u32(0..6)).map(|_| self.shape(depth - 1)).collect();
                let fields: Vec<&str> = parts.iter().map(|part| part.text.as_str()).collect();
                let (open, close) = if self.rng.u32(0..4) == 0 { ("<{", "}>") } else { ("{", "}") };
                let mut text = format!("{open} {} {close}", fields.join(", "));
                if self.rng.bool() {
                    let name = format!("%t{}", self.preamble.len());
                    writeln!(self.preamble, "{name} = type {text}").unwrap();
                    text = name;
                }
                Shape { text, is_struct: true, parts }
            }
        }
    }

    fn case(&mut self, number: usize) -> Case {
        let form = ["global", "operand", "vector", "variable", "variable", "scalable"][number % 6];
        let source = if form == "scalable" { self.vector("vscale x ") } else { self.shape(3) };
        let space = self.rng.usize(0..3);
        let mut case = Case { index_width: self.index_widths[space], values: Vec::new() };
        let (mut asked, mut answered, mut parameters) = (String::new(), String::new(), Vec::new());
        let mut outer: Option<&Shape> = None;
        while outer.is_none_or(|outer| !outer.parts.is_empty() && self.rng.u32(0..8) > 0) {
            if let Some(parts) = outer.filter(|outer| outer.is_struct).map(|outer| &outer.parts) {
                let field = self.rng.usize(..parts.len());
                write!(asked, ", i32 {field}").unwrap();
                write!(answered, ", i32 {field}").unwrap();
                outer = Some(&parts[field]);
                continue;
            }
            let width = self.rng.choice([8, 16, 32, 64, 128]).unwrap();
            let is_huge = self.rng.u32(0..6) == 0;
            let value =
                if is_huge { signed(self.rng.i128(..), width) } else { self.rng.i128(-3..12) };
            let (ty, text) = match form {
                "vector" => (format!("<2 x i{width}>"), format!("<i{width} 1, i{width} {value}>")),
                "variable" | "scalable" if self.rng.bool() => {
                    let name = format!("%i{}", parameters.len());
                    parameters.push(format!("i{width} {name}"));
                    (format!("i{width}"), name)
                }
                _ => (format!("i{width}"), value.to_string()),
            };
            write!(asked, ", {ty} {text}").unwrap();
            write!(answered, ", i{width} {value}").unwrap();
            case.values.push((text, value));
            outer = Some(outer.map_or(&source, |outer| &outer.parts[0]));
        }

        let (ty, pointer) = (&source.text, format!("ptr addrspace({space})"));
        let base = format!("{pointer} @base{space}");
        // LLVM's parser drops a constant GEP whose indices are all 0.
        let is_constant = case.values.iter().any(|(_, value)| *value != 0);
        let constant = format!("{pointer} getelementptr ({ty}, {base}{asked})");
        self.asked += &match form {
            "global" if is_constant => {
                format!("@f{number} = global [1 x {pointer}] [{constant}]\n")
            }
            "operand" if is_constant => {
                format!("define {pointer} @f{number}() {{\n ret {constant}\n}}\n")
            }
            _ => format!(
                "define void @f{number}({}) {{\n %g = getelementptr {ty}, {base}{asked}\n ret void\n}}\n",
                parameters.join(", ")
            ),
        };
        // A scalable offset is no constant until InstCombine spells it out with a known `vscale`.
        let int = format!("i{}", case.index_width);
        self.answered += &match form {
            "scalable" => format!(
                "define {int} @f{number}() vscale_range({VSCALE}, {VSCALE}) {{
                   %g = getelementptr {ty}, {pointer} null{answered}
                   %n = ptrtoint {pointer} %g to {int}\n ret {int} %n\n}}\n"
            ),
            _ => format!(
                "define {pointer} @f{number}() {{
                   %g = getelementptr {ty}, {base}{answered}\n ret {pointer} %g\n}}\n"
            ),
        };
        case
    }
}
