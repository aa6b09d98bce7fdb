//! The mistakes of a front end, as its builder prints or writes them.

use serde_json::Value;

use crate::fixes::edited;
use crate::support::folder::Folder;
use crate::support::{self, in_crate};

fn folders() -> impl Iterator<Item = Folder> {
    [22, 23].into_iter().filter_map(|release| Folder::new().on(release))
}

/// For each module, the first finding or warning of each cause.
fn verify_all(folder: &Folder, modules: &[&str]) -> Vec<Vec<Value>> {
    let names: Vec<String> = (0..modules.len()).map(|at| format!("{at}.ll")).collect();
    names.iter().zip(modules).for_each(|(name, module)| folder.write(name, module));
    let ran = folder.run(&format!("verify --json {}", names.join(" ")));
    assert_eq!(ran.stderr, "");
    let json = ran.json_lines().remove(0);
    let causes = |list: &str| {
        let all = json[list].as_array().unwrap().iter().enumerate();
        all.filter(|(at, it)| it["cause"] == *at).map(|(_, it)| it.clone()).collect::<Vec<_>>()
    };
    let all = ["findings", "warnings"].map(causes).concat();
    names
        .iter()
        .map(|name| all.iter().filter(|it| it["file"] == **name).cloned().collect())
        .collect()
}

fn line_of<'a>(source: &'a str, finding: &Value) -> &'a str {
    finding["line"].as_u64().map_or("", |line| source.lines().nth(line as usize - 1).unwrap())
}

fn text<'a>(finding: &'a Value, field: &str) -> &'a str {
    finding[field].as_str().unwrap()
}

#[test]
fn each_mistake_is_one_finding_at_its_fault_and_its_edits_repair_it() {
    let file = std::fs::read_to_string(in_crate("tests/cases/builder-mistakes.txt")).unwrap();
    let mistakes = file.split("\n== ").skip(1).map(|part| part.split_once('\n').unwrap());
    let (expected, modules): (Vec<&str>, Vec<&str>) = mistakes.unzip();
    for folder in folders() {
        let mut repaired = Vec::new();
        for ((expected, module), found) in
            expected.iter().zip(&modules).zip(verify_all(&folder, &modules))
        {
            let [line, fault, help] = expected.split(" | ").collect::<Vec<_>>()[..] else {
                panic!("{expected}")
            };
            let [only] = &found[..] else { panic!("{module}\n{found:#?}") };
            let is_right = line_of(module, only).contains(line)
                && text(only, "explanation").contains(fault)
                && text(only, "help").contains(help);
            assert!(is_right, "{expected}\n{module}\n{only:#}");
            repaired.extend(only.get("edits").map(|_| edited(module, only)));
        }
        assert!(repaired.len() > modules.len() / 3, "{}", repaired.len());
        let repaired: Vec<&str> = repaired.iter().map(String::as_str).collect();
        for (module, found) in repaired.iter().zip(verify_all(&folder, &repaired)) {
            assert!(found.is_empty(), "{module}\n{found:#?}");
        }
    }
}

#[test]
fn a_repaired_operand_keeps_the_meaning() {
    let Some(lli) = support::tool("lli") else { return };
    for (body, expected) in [
        // A `trunc` of the divisor would divide by zero.
        ("%r = sdiv i32 %x, i64 %big\n  ret i32 %r", 0),
        ("%c = icmp slt i32 %x, i64 %big\n  %r = zext i1 %c to i32\n  ret i32 %r", 1),
        ("%r = mul i32 %x, double 1.5\n  ret i32 %r", 60),
        ("%a = alloca i32\n  store i32 %x, ptr %a\n  %r = add ptr %a, i32 2\n  ret ptr %r", 42),
    ] {
        let module = format!(
            "define i32 @f(i32 %x, i64 %big) {{\n  {body}\n}}\n\
             define i32 @main() {{\n  %r = call i32 @f(i32 40, i64 4294967296)\n  ret i32 %r\n}}\n"
        );
        let folder = Folder::new();
        folder.write("fixed.ll", edited(&module, &verify_all(&folder, &[&module])[0][0]));
        support::run(std::process::Command::new(&lli).arg(folder.path("fixed.ll"))).exits(expected);
    }
}

#[test]
fn each_warning_has_an_example_that_gets_it_and_a_repair_that_gets_none() {
    let page = std::fs::read_to_string(in_crate("docs/reference/codes.md")).unwrap();
    let codes: Vec<&str> = page
        .split("\n## ")
        .find(|it| it.starts_with("Warnings"))
        .unwrap()
        .split('`')
        .skip(1)
        .step_by(2)
        .collect();
    for folder in folders() {
        let pages: Vec<String> =
            codes.iter().map(|code| folder.output(&format!("explain {code}"))).collect();
        let examples = pages.iter().flat_map(|page| page.split("```llvm\n").skip(1));
        let examples: Vec<&str> = examples.map(|rest| rest.split_once("```").unwrap().0).collect();
        let found = verify_all(&folder, &examples);
        assert_eq!(found.len(), 2 * codes.len());
        for (code, pair) in codes.iter().zip(found.chunks(2)) {
            assert!(
                pair[0].len() == 1 && pair[0][0]["code"] == *code && pair[1].is_empty(),
                "{code}: {pair:#?}"
            );
        }
    }
}

#[test]
fn what_compilers_write_gets_no_warning() {
    let mut samples = support::files_in(&in_crate("samples"));
    samples
        .retain(|it| it.extension().is_some_and(|end| end == "ll") && !it.ends_with("invalid.ll"));
    let ran = support::run(support::irstep().args(["verify", "--json"]).args(&samples)).exits(0);
    assert!(
        samples.len() > 8 && ran.json_lines()[0]["warnings"] == Value::Array(Vec::new()),
        "{}",
        ran.stdout
    );
}

/// Runs `check` on each release, with the case's text, its exit code and its JSON.
fn for_case(name: &str, check: impl Fn(&str, i32, &Value)) {
    let Some(corpus) = support::corpus() else { return };
    let path = corpus.join("../cases/front-ends").join(name);
    let Some(path) = support::require(path, "put the cases beside the corpus") else { return };
    let source = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
    for folder in folders() {
        let ran = support::run(folder.command("verify --json").arg(&path));
        check(&source, ran.code.unwrap(), &ran.json_lines()[0]);
    }
}

fn only<'a>(json: &'a Value, list: &str) -> &'a Value {
    let count = |list: &str| json[list].as_array().unwrap().len();
    assert_eq!((count(list), count("findings") + count("warnings")), (1, 1), "{json:#}");
    &json[list][0]
}

#[test]
fn operands_of_two_widths_are_named() {
    for_case("operand-widths.ll", |source, code, json| {
        let found = only(json, "findings");
        assert!(code == 1 && line_of(source, found).contains("%sum = add"), "{found:#}");
        assert!(text(found, "explanation").contains("`add` are `i32` and `i64`"), "{found:#}");
    });
}

#[test]
fn unreadable_bitcode_names_its_function_and_the_way_to_text() {
    for_case("operand-widths.bc", |_, code, json| {
        let found = only(json, "findings");
        assert!(code == 1 && found["function"] == "widths" && found["line"].is_null(), "{found:#}");
        assert!(text(found, "explanation").contains("probably invalid"), "{found:#}");
        assert!(text(found, "help").contains("LLVMPrintModuleToFile"), "{found:#}");
    });
}

#[test]
fn a_call_of_another_type_is_a_warning() {
    for_case("call-argument-type.ll", |source, code, json| {
        let found = only(json, "warnings");
        assert!(code == 0 && line_of(source, found).contains("call i32 @g"), "{found:#}");
        assert!(
            text(found, "explanation").contains("passes `i32` where `@g` takes `i64`"),
            "{found:#}"
        );
    });
}

#[test]
fn code_after_a_return_is_a_warning() {
    for_case("code-after-return.ll", |source, code, json| {
        let found = only(json, "warnings");
        assert!(code == 0 && found["block"] == "entry", "{found:#}");
        assert_eq!(line_of(source, found).trim(), "br label %merge");
    });
}

#[test]
fn bitcode_blames_no_block_for_a_missing_terminator() {
    for folder in folders() {
        // LLVM's C API wrote this, of a function whose first block of two has no terminator.
        folder.write("m.bc", std::fs::read(in_crate("tests/cases/no-terminator.bc")).unwrap());
        let json = folder.run("verify --json m.bc").exits(1).json_lines().remove(0);
        let found = only(&json, "findings");
        assert!(
            found["function"] == "f" && found["block"].is_null() && found["line"].is_null(),
            "{found:#}"
        );
        assert!(text(found, "help").contains("print the module as text"), "{found:#}");
    }
}
