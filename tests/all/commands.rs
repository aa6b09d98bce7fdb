//! The commands, run as a script would run them, on real LLVM.

use crate::support;
use std::{
    fs::{self, File},
    os::unix::fs::{FileTypeExt, PermissionsExt, symlink},
    process::Command,
    thread,
};

use crate::support::folder::{Folder, TIMES_EIGHT};
use crate::support::run;
use serde_json::Value;

#[test]
fn a_fold_is_one_step_with_its_author() {
    let steps = Folder::new().json("f.ll -p instcombine --changes");
    let [step] = &steps[..] else { panic!("{steps:#?}") };
    assert_eq!(step["step"], 1);
    assert_eq!(step["pass"], "InstCombinePass");
    assert_eq!(step["function"], "f");
    assert_eq!(step["author"], "InstCombinerImpl::visitMul");
    assert_eq!(step["inferred"], false);
    assert_eq!(step.get("noise"), Some(&Value::Null));
    assert!(step["summary"].as_str().unwrap().contains("shl"), "{step}");
    let changes = step["change_list"].as_array().unwrap();
    assert_eq!(step["changes"], changes.len());
    for kind in ["insert", "replace", "erase"] {
        assert!(changes.iter().any(|change| change["kind"] == kind), "no {kind} in {step}");
    }
}

#[test]
fn options_that_skip_passes_apply_to_the_users_pipeline_alone() {
    let folder = Folder::new();
    assert_eq!(folder.json("f.ll -p instcombine --llvm-arg -opt-disable=instcombine").len(), 0);
    assert_eq!(folder.json("f.ll -p instcombine --llvm-arg -opt-bisect-limit=0").len(), 0);
    assert_eq!(folder.json("f.ll -p instcombine --llvm-arg -opt-bisect-limit=1").len(), 1);
}

#[test]
fn a_swap_a_hoist_and_an_attribute_are_steps() {
    let folder = Folder::new();
    assert_eq!(folder.json("--sample folds --function constant_on_the_left").len(), 1);
    let steps = folder.json("--sample scale");
    let has = |pass: &str, piece: &str| {
        steps.iter().any(|it| it["pass"] == pass && it["summary"].as_str().unwrap().contains(piece))
    };
    assert!(has("LICMPass", "%div") && has("PostOrderFunctionAttrsPass", "nofree"), "{steps:#?}");
}

#[test]
fn the_text_log_has_a_line_a_step_and_marks_what_json_does() {
    let folder = Folder::new();
    folder.output("record --sample scale -o t");
    let (text, steps) = (folder.output("log t"), folder.json("t"));
    assert_eq!(text.lines().count(), steps.len());
    for (index, (line, step)) in text.lines().zip(&steps).enumerate() {
        assert_eq!(step["step"], index + 1);
        assert!(line.trim_start().starts_with(&format!("{} ", index + 1)), "{line}");
        let author = step["author"].as_str().unwrap_or_default();
        assert!(line.contains(author), "{line}");
        // An inferred author says so in its own name.
        let marks = line.replacen(author, "", 1);
        assert_eq!(marks.contains("inferred"), step["inferred"] == true, "{line}");
        assert_eq!(line.contains("noise: "), step["noise"].is_string(), "{line}");
    }
}

#[test]
fn remarks_stand_at_their_place() {
    let entries = Folder::new().json("--sample scale --remarks");
    let mut last_step = &Value::from(0);
    for entry in &entries {
        match entry.get("step") {
            Some(step) => last_step = step,
            None => assert_eq!(&entry["after_step"], last_step),
        }
    }
    assert!(entries.iter().any(|entry| entry["remark"] == "missed" && entry["pass"] == "LICMPass"));
}

#[test]
fn step_numbers_repeat() {
    let folder = Folder::new();
    assert_eq!(folder.json("--sample iterator"), folder.json("--sample iterator"));
}

#[test]
fn show_prints_the_input_a_step_and_the_end() {
    let folder = Folder::new();
    assert!(folder.output("show f.ll -p instcombine --at 0").contains(TIMES_EIGHT));
    let after = folder.output("show f.ll -p instcombine --at 1");
    assert!(after.contains("%r = shl i32 %a, 3") && !after.contains("mul"), "{after}");
    assert_eq!(folder.output("show f.ll -p instcombine --at end"), after);
    folder.run("show f.ll -p instcombine --at 2").exits(2).says(&["no step 2", "has 1 step"]);
}

#[test]
fn labels_last_unless_renumbered() {
    let folder = Folder::new();
    folder
        .write("f.ll", "define i8 @f(i8 %0) {\n%2 = add i8 %0, 1\n%3 = add i8 %0, 2\nret i8 %3\n}");
    assert!(folder.output("show f.ll -p dce").contains("%3 = add i8 %0, 2"));
    assert!(folder.output("show f.ll -p dce --renumber").contains("%2 = add i8 %0, 2"));
}

#[test]
fn levels_and_llvm_options_reach_llvm() {
    let folder = Folder::new();
    assert!(folder.output("show f.ll -O0").contains("mul"));
    for level in ["", "-O1", "-O2", "-O3", "-Os", "-Oz"] {
        assert!(folder.output(&format!("show f.ll {level}")).contains("shl"), "{level}");
    }
    assert!(folder.output("show f.ll --triple aarch64-linux-gnu").contains("triple = \"aarch64"));
    let wide = folder.output("show --sample vectorize --llvm-arg -force-vector-width=32");
    assert!(wide.contains("<32 x float>"));
}

#[test]
fn an_unnamed_function_is_chosen_by_its_number() {
    let folder = Folder::new();
    let function = |name| TIMES_EIGHT.replace("@f", name);
    folder.write("f.ll", format!("@0 = global i8 0\n{}{}", function("@1"), function("@2")));
    let steps = folder.json("f.ll -p instcombine --function @2");
    assert_eq!(steps.iter().map(|step| &step["function"]).collect::<Vec<_>>(), ["2"]);
    folder.run("log f.ll --function 0").exits(2).says(&["the nearest is `1`"]);
}

#[test]
fn function_filters_a_recording_and_a_saved_trace() {
    let folder = Folder::new();
    folder.output("record --sample exceptions -o all");
    folder.output("record --sample exceptions -o one --function fetch_at_least");
    let mangled = "_Z14fetch_at_leastii";
    let mut expected = folder.json("all");
    expected.retain(|step| step["function"] == mangled);
    assert_eq!(expected[0]["demangled"], "fetch_at_least(int, int)");
    assert_eq!(folder.json(&format!("all --function {mangled}")), expected);
    assert_eq!(folder.json("one").len(), expected.len());
    for words in ["show one --at 0", "show all --at 0 --function fetch_at_least"] {
        let shown = folder.output(words);
        assert!(shown.matches("define ").count() == 1 && shown.contains(mangled), "{shown}");
    }
    folder.run("log all --function absent").exits(2).says(&["absent"]);
    folder.run("log one --function lock").exits(2).says(&["recorded with --function"]);
}

#[test]
fn every_sample_is_listed_and_has_steps() {
    let folder = Folder::new();
    let list = folder.output("samples");
    let names: Vec<&str> = list.lines().step_by(2).filter_map(|it| it.split(' ').next()).collect();
    assert!(names.len() >= 6, "{list}");
    folder.run("verify --sample invalid").exits(1);
    for name in names.into_iter().filter(|&name| name != "invalid") {
        assert!(!folder.json(&format!("--sample {name}")).is_empty(), "{name}");
    }
    assert!(folder.output("samples scale").contains("@scale("));
    assert!(folder.output("samples scale --source").contains("void scale("));
}

#[test]
fn wrong_usage_exits_2_and_names_the_cause() {
    let folder = Folder::new();
    for (words, cause) in [
        ("log", "no input"),
        ("log absent.ll", "cannot read absent.ll"),
        ("log .", "holds no recorded build"),
        ("log f.ll -p instcombin", "instcombine"),
        ("log f.ll -O4", "possible values"),
        ("log f.ll -O2 -p sroa", "cannot be used with"),
        ("log f.ll --sample scale", "cannot be used with"),
        ("log --sample scael", "scale"),
        ("log f.ll --function absent", "absent"),
        ("log f.ll --triple nonsense", "nonsense"),
        ("log f.ll --llvm-arg -no-such-option", "no-such-option"),
        ("log f.ll --llvm absent.so", "absent.so"),
        ("log f.ll --timeout 0", "above 0"),
        ("show f.ll --at last", "`end`"),
        ("record f.ll", "--output"),
        ("record f.ll -o absent/t", "cannot write absent/t"),
        ("record f.ll -o ./f.ll", "is the input"),
        ("record f.ll -o t --emit-ir f.ll", "is the input"),
        ("record f.ll -o t --emit-ir ./t", "the same file"),
        ("doctor -O2", "needs an input"),
        ("f.ll", "needs a terminal"),
        ("", "needs a terminal"),
    ] {
        assert_eq!(folder.run(words).says(&[cause]).exits(2).stdout, "", "{words}");
    }
    run(folder.command("log f.ll").env("IRSTEP_LLVM", "absent.so")).exits(2).says(&["absent.so"]);
    assert_eq!((folder.file_count(), folder.read("f.ll")), (1, TIMES_EIGHT.into()));
}

#[test]
fn a_parse_error_shows_the_line_and_a_caret() {
    let folder = Folder::new();
    let broken = "define void @f() {\n\t%\"é\" = frob ; \x1b[2J\n}\n";
    for text in [broken.to_owned(), format!("\u{feff}{}", broken.replace('\n', "\r\n"))] {
        folder.write("f.ll", text);
        let line = "2 |  %\"é\" = frob ; \\1B[2J\n  |         ^";
        folder.run("log f.ll").exits(1).says(&["expected instruction opcode", "f.ll:2:9", line]);
    }
    folder.write("f.ll", "define void @f() {\n");
    folder.run("log f.ll").exits(1).says(&["f.ll:"]);
    folder.write("f.bc", b"BC\xc0\xde cut off");
    folder.run("log f.bc").exits(1).says(&["f.bc"]);
}

#[test]
fn an_invalid_input_or_result_exits_1() {
    let invalid = Folder::with_case("dominance-one-arm.ll");
    for words in ["log f.ll", "show f.ll --at 0", "record f.ll -o t", "doctor f.ll"] {
        invalid.run(words).exits(1).says(&["the input fails", "does not dominate"]);
    }
    let broken = Folder::with_case("dbg-broken-by-pass.ll").run("log f.ll -p sroa,instsimplify");
    assert!(
        broken.exits(1).says(&["became invalid in SROAPass", "!dbg"]).stdout.contains("SROAPass")
    );
}

#[test]
fn dropped_debug_info_is_a_warning_that_a_trace_keeps() {
    let folder = Folder::with_case("dbg-call-no-location.ll");
    for words in ["log f.ll", "show f.ll --at 0", "doctor f.ll", "record f.ll -o t", "log t"] {
        folder.run(words).exits(0).says(&["warning", "drops all", "!dbg"]);
    }
}

#[test]
fn an_empty_log_says_why() {
    let ran = Folder::new().run("log f.ll -p sroa").exits(0).says(&["sroa changed nothing"]);
    assert_eq!(ran.stdout, "");
}

#[test]
fn optnone_is_explained_and_can_be_stripped() {
    let folder = Folder::new();
    folder.write("f.ll", TIMES_EIGHT.replace(") {", ") noinline optnone {"));
    let skipped = folder.run("log f.ll -p instcombine").exits(0);
    assert_eq!(skipped.says(&["`optnone`", "--strip-optnone"]).stdout, "");
    let stripped = folder.run("show f.ll -p instcombine --strip-optnone").exits(0);
    assert!(stripped.stdout.contains("shl") && stripped.stderr.is_empty(), "{stripped:?}");
}

#[test]
fn every_form_of_a_module_gives_the_same_log() {
    let folder = Folder::new();
    let expected = folder.output("log f.ll");
    assert!(expected.contains("shl"));
    let stdin = File::open(folder.path("f.ll")).unwrap();
    assert_eq!(run(folder.command("log -").stdin(stdin)).exits(0).stdout, expected);
    for (name, text) in [
        ("bom.ll", format!("\u{feff}{TIMES_EIGHT}")),
        ("crlf.ll", TIMES_EIGHT.replace('\n', "\r\n\r\n")),
        ("-é 'odd' $name.irtrace", TIMES_EIGHT.trim_end().to_owned()),
    ] {
        folder.write(name, text);
        assert_eq!(run(folder.command("log --").arg(name)).exits(0).stdout, expected, "{name}");
    }
    let Some(assembler) = support::tool("llvm-as") else { return };
    run(Command::new(assembler).arg(folder.path("f.ll"))).exits(0);
    assert_eq!(folder.output("log f.bc"), expected);
}

#[test]
fn a_name_stays_text() {
    let folder = Folder::new();
    folder.write("f.ll", TIMES_EIGHT.replace("@f", r#"@"a\1B[2J\0Ab""#));
    assert_eq!(folder.json("f.ll -p instcombine")[0]["function"], "a\x1b[2J\nb");
    let text = folder.output("log f.ll -p instcombine");
    assert!(text.contains(r"a\1B[2J\0Ab") && text.lines().count() == 1, "{text}");
}

#[test]
fn a_closed_pipe_is_no_error() {
    for words in
        ["log f.ll", "log f.ll --json", "show f.ll", "doctor", "samples", "record f.ll -o -"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = run(Folder::new().command(words).stdout(writer)).exits(0);
        assert!(!ran.stderr.contains("error"), "{words}: {}", ran.stderr);
    }
}

#[test]
fn a_trace_opens_without_llvm_whatever_its_name() {
    let folder = Folder::new();
    folder.output("record f.ll -o saved.ll");
    for command in ["log", "show"] {
        let mut bare = folder.command(&format!("{command} saved.ll"));
        let saved = run(bare.env_clear().env("IRSTEP_LLVM", "absent.so")).exits(0);
        assert_eq!(saved.stdout, folder.output(&format!("{command} f.ll")));
    }
}

#[test]
fn options_apply_to_a_saved_trace_only_by_recording_again() {
    let folder = Folder::new();
    folder.output("record f.ll -O0 -o t");
    for flag in ["-O2", "-p sroa", "--cpu x", "--llvm x", "--strip-optnone", "--timeout 1"] {
        folder.run(&format!("log t {flag}")).exits(2).says(&["cannot apply to a saved trace"]);
    }
    assert!(folder.output("record t -o same --emit-ir -").contains("mul"));
    assert!(
        folder.output("record t -O2 -o u --emit-ir - --llvm-arg -unroll-count=2").contains("shl")
    );
    folder.run("record u -o v").exits(2).says(&["-unroll-count=2", "--llvm-arg"]);
}

#[test]
fn a_cut_off_trace_keeps_its_whole_steps_and_a_damaged_one_is_refused() {
    let folder = Folder::new();
    folder.output("record --sample scale -o t");
    let (mut bytes, whole) = (folder.read("t"), folder.output("log t"));
    folder.write("cut.irtrace", &bytes[..bytes.len() * 3 / 4]);
    let cut = folder.run("log cut.irtrace").exits(0).says(&["cut off after"]).stdout;
    let steps = cut.lines().count();
    assert!(0 < steps && steps < whole.lines().count() && whole.starts_with(&cut), "{cut}");
    assert_eq!(folder.output("show cut.irtrace"), folder.output(&format!("show t --at {steps}")));
    for length in [0, 6, 40] {
        folder.write("cut.irtrace", &bytes[..length]);
        folder.run("log cut.irtrace").exits(2).says(&["cut off"]);
    }
    bytes[30] ^= 1;
    folder.write("t", bytes);
    folder.run("log t").exits(2).says(&["damaged"]);
}

#[test]
fn record_replaces_a_file_only_with_a_trace_that_opens() {
    let folder = Folder::new();
    folder.write("t", "older");
    folder.write("bad.ll", "nonsense");
    folder.run("record bad.ll -o t").exits(1);
    folder.run("record f.ll -p nonsense -o u --emit-ir t").exits(2);
    assert_eq!((folder.file_count(), folder.read("t")), (3, b"older".into()));

    symlink("t", folder.path("link")).unwrap();
    folder.output("record f.ll -o link --emit-ir new.ll");
    assert!(folder.path("link").is_symlink() && folder.output("log t").contains("shl"));
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode();
    assert_eq!([mode("t"), mode("new.ll")], [mode("f.ll"); 2]);
}

/// A named pipe stands in for `/dev/null`, which a failing test must not be able to replace.
#[test]
fn record_writes_through_what_is_not_a_file() {
    let folder = Folder::new();
    run(Command::new("mkfifo").arg(folder.path("pipe"))).exits(0);
    let pipe = folder.path("pipe");
    let reader = thread::spawn(|| fs::read(pipe).unwrap());
    folder.output("record f.ll -o pipe");
    assert!(folder.path("pipe").metadata().unwrap().file_type().is_fifo());
    folder.write("t", reader.join().unwrap());
    assert!(folder.output("log t").contains("shl"));
}

#[test]
fn doctor_names_the_library_and_checks_a_module() {
    let folder = Folder::new();
    let report = folder.output("doctor");
    assert!(report.contains("libLLVM") && report.contains("  ok "), "{report}");
    for sample in ["scale", "bpf-core"] {
        let report = folder.output(&format!("doctor --sample {sample}"));
        assert!(report.contains("the same module") && report.contains("replay equals"), "{report}");
    }
}

#[test]
fn other_releases_of_llvm_record_too() {
    let folder = Folder::new();
    for major in 19..=22 {
        let Some(library) = support::library(major) else { continue };
        let report = run(folder.command("doctor f.ll --llvm").arg(&library)).exits(0).stdout;
        assert!(report.starts_with(&format!("LLVM {major}.")), "{report}");
        let log = run(folder.command("log f.ll").env("IRSTEP_LLVM", library)).exits(0).stdout;
        assert!(log.contains("shl"), "{log}");
    }
}

#[test]
fn an_abort_keeps_the_steps_before_it() {
    let folder = Folder::with_case("instcombine-fixpoint.ll");
    let failure = ["LLVM failed in InstCombinePass on @publish", "fixpoint"];
    let log = folder.run("log f.ll -p instcombine").exits(1).says(&failure).stdout;
    assert!(log.contains("%back"), "{log}");
    folder.run("record f.ll -p instcombine -o t --emit-ir out.ll").exits(1).says(&failure);
    assert!(!folder.path("out.ll").exists());
    assert_eq!(folder.run("log t").exits(1).says(&failure).stdout, log);
    assert!(!folder.run("show t").exits(1).says(&failure).stdout.contains("alloca"));
    folder.run("show t --at 999").exits(1).says(&failure).says(&["no step 999"]);
}

#[test]
fn a_step_has_one_number_in_bisect_and_in_the_log_of_its_function() {
    let (folder, input) = (Folder::new(), "f.ll -p instcombine");
    folder.write("f.ll", include_str!("../../samples/folds.ll"));
    let mut bisect = folder.command(&format!("bisect {input} --json -- grep -q"));
    let found = &run(bisect.arg("add i32 7, %a")).exits(0).json_lines()[0];
    let logged = &folder.json(&format!("{input} --function constant_on_the_left"))[0];
    assert_eq!((&found["step"], &logged["step"]), (&2.into(), &2.into()));
    let shown = folder.output(&format!("show {input} --function constant_on_the_left --at 1"));
    assert!(shown.contains("add i32 7, %a"), "{shown}");
}
