//! Where the debug value of a source variable is lost, through `irstep why`.

use serde_json::Value;

use crate::support::folder::Folder;
use crate::support::{in_crate, run, tool};

/// Holds the case as `f.ll`, before any pass. `None` without clang.
fn compiled(case: &str) -> Option<Folder> {
    let folder = Folder::new();
    let mut clang = std::process::Command::new(tool("clang-22")?);
    clang.args(["-g", "-O1", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]);
    clang.arg("-fno-discard-value-names").arg(in_crate("tests/cases").join(case));
    run(clang.arg("-o").arg(folder.path("f.ll"))).exits(0);
    Some(folder)
}

fn stories(folder: &Folder, rest: &str) -> Vec<Value> {
    folder.run(&format!("why f.ll -O1 --json {rest}")).exits(0).json_lines()
}

fn states(stories: &[Value]) -> Vec<&str> {
    stories.iter().map(|story| story["state"].as_str().unwrap()).collect()
}

#[test]
fn reassociate_loses_a_variable_that_it_could_describe() {
    let Some(folder) = compiled("variable-lost.c").and_then(|it| it.on(22)) else { return };
    let story = &stories(&folder, "--value width")[0];
    let step = story["lost_at"].as_u64().unwrap();
    let steps = folder.json("f.ll -O1");
    assert_eq!(steps.iter().find(|it| it["step"] == step).unwrap()["pass"], "ReassociatePass");
    let text = folder.output("why f.ll -O1 --variable width");
    let lost = format!("`width` is lost at step {step}: Reassociate reuses `%sub = add");
    for piece in [&lost, "sets the record to poison", "described it as `%1 - 3`"] {
        assert!(text.contains(piece), "{text}");
    }
    assert_eq!(states(&stories(&folder, "--value pad --function extent")), ["kept"]);
    // With its sigil, the name is still the alloca's.
    folder.run("why f.ll -O1 --value %width").exits(0).says(&["%width = alloca"]);
}

#[test]
fn each_copy_each_part_and_each_namesake_has_its_own_story() {
    let Some(folder) = compiled("variables.c") else { return };
    for pipeline in ["default<O1>", "function(declare-to-assign),default<O1>"] {
        let stories = |rest: &str| {
            folder.run(&format!("why f.ll -p {pipeline} --json {rest}")).exits(0).json_lines()
        };
        let copies = stories("--function twice --value unused");
        assert_eq!(states(&copies), ["lost", "lost"], "{copies:?}");
        let original = stories("--function halve --value unused");
        assert_eq!(original.len(), 3);
        assert!(
            copies[0]["lost_at"].is_u64() && copies[0]["inlined_at"] != copies[1]["inlined_at"]
        );
        assert!(original.iter().all(|it| it["lost_at"] == copies[0]["lost_at"]), "{original:?}");

        let both = stories("--value both");
        assert_eq!(states(&both), ["partly-lost"]);
        assert!(both[0]["result"].to_string().contains("poison for bits 64 to 127"), "{both:?}");
        assert_eq!(states(&stories("--function shadows --value n")), ["kept", "lost"]);
        let salvaged = stories("--value shifted");
        assert_eq!(states(&salvaged), ["kept"]);
        assert!(salvaged[0]["result"].to_string().contains("plus_uconst 5"), "{salvaged:?}");
    }
}

#[test]
fn a_wrong_or_shared_name_gets_help() {
    Folder::new().run("why f.ll --value width").exits(2).says(&["compile with -g"]);
    // A value of the IR may still go without its sigil.
    Folder::new().run("why f.ll --value r").exits(0).says(&["%r = mul"]);
    let Some(folder) = compiled("variables.c") else { return };
    folder.run("why f.ll --value shiftd").exits(2).says(&["did you mean `shifted`"]);
    folder.run("why f.ll --value n").exits(2).says(&["choose one with --function", "shadows"]);
}
