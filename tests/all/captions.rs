//! Captions are true as written, and whole.

use serde_json::Value;

use crate::support::folder::Folder;
use crate::support::{self, in_crate, irstep_22, run};

const X86: &str = "target triple = \"x86_64-unknown-linux-gnu\"\n";

fn steps(ir: &str, passes: &str) -> Vec<Value> {
    let folder = Folder::new();
    folder.write("f.ll", format!("{X86}{ir}"));
    folder.json(&format!("f.ll -p {passes}"))
}

fn shown(steps: &[Value]) -> Vec<&str> {
    let steps = steps.iter().filter(|step| step["noise"].is_null());
    steps.map(|step| step["summary"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_tells(ir: &str, passes: &str, caption: &str) {
    let steps = steps(ir, passes);
    assert!(shown(&steps).contains(&caption), "{:#?}", shown(&steps));
}

#[test]
fn a_fold_keeps_the_flags_that_it_depends_on() {
    let steps = Folder::with_case("flags-in-captions.ll").json("f.ll -p instcombine");
    assert_eq!(
        shown(&steps)[..2],
        ["%b: add %a, 1 -> or disjoint %a, 1", "%d: icmp sgt (add nsw %y, 1), %y is always true"]
    );
    for (line, caption) in [
        ("sdiv exact i32 %x, 4", "%r: sdiv exact %x, 4 -> ashr exact %x, 2"),
        ("sub nuw i32 0, %x", "%r: sub nuw 0, %x -> 0"),
        ("mul nsw i32 %x, 8", "%r: mul %x, 8 -> shl %x, 3"),
    ] {
        let ir = format!("define i32 @f(i32 %x) {{ %r = {line} ret i32 %r }}");
        assert_tells(&ir, "instcombine", caption);
    }
    let ir = "define float @f(float %x) { %r = fmul nnan nsz float %x, 0.0 ret float %r }";
    assert_tells(ir, "instsimplify", "%r: fmul nnan nsz %x, 0.000000e+00 -> 0.000000e+00");
}

#[test]
fn an_operand_that_a_fold_looks_through_is_written_out_though_it_stays() {
    let ir = "declare void @use(i32)
              define i1 @f(i32 %x) {
                %next = add nsw i32 %x, 1
                call void @use(i32 %next)
                %more = icmp sgt i32 %next, %x
                %back = sub i32 %next, 1
                call void @use(i32 %back)
                ret i1 %more
              }";
    assert_tells(ir, "instsimplify", "%more: icmp sgt (add nsw %x, 1), %x is always true");
    assert_tells(ir, "instsimplify", "%back: (add nsw %x, 1) - 1 -> %x");
}

#[test]
fn slp_vectorization_is_one_step_that_names_each_tree() {
    let Some(clang) = support::tool("clang-22") else { return };
    let folder = Folder::new();
    folder.write(
        "trees.c",
        "int f(int *restrict a, int *restrict b) {
           a[0] = b[0] + 1; a[1] = b[1] + 2; a[2] = b[2] + 3; a[3] = b[3] + 4;
           return b[4] ^ b[5] ^ b[6] ^ b[7] ^ b[8] ^ b[9] ^ b[10] ^ b[11];
         }",
    );
    for (source, start) in [
        (in_crate("tests/cases/slp-one-act.c"), "vectorize 4 stores to %a: "),
        (folder.path("trees.c"), "vectorize 4 stores to %a and the xor reduction of 8 values: "),
    ] {
        let mut log = irstep_22();
        log.env("IRSTEP_CLANG", &clang).args(["log", "--json", "--where", "pass:SLPVectorizer"]);
        let steps = run(log.arg(source)).exits(0).json_lines();
        assert!(matches!(shown(&steps)[..], [only] if only.starts_with(start)), "{steps:#?}");
    }
}

#[test]
fn a_threaded_jump_names_its_branch_and_condition() {
    let ir = "declare void @work(i32)
              define void @f(i1 %c, i32 %x) {
              entry:
                br i1 %c, label %known, label %other
              known:
                call void @work(i32 1)
                br label %join
              other:
                call void @work(i32 2)
                br label %join
              join:
                %v = phi i32 [ 0, %known ], [ %x, %other ]
                %zero = icmp eq i32 %v, 0
                br i1 %zero, label %yes, label %no
              yes:
                call void @work(i32 3)
                ret void
              no:
                ret void
              }";
    let start = "thread %known straight to %yes, past the branch of %join on \
                 %zero = icmp eq %v, 0, which is true from there";
    let steps = steps(ir, "jump-threading");
    assert!(shown(&steps).iter().any(|it| it.starts_with(start)), "{:#?}", shown(&steps));
}

#[test]
fn a_sunk_store_is_not_deleted() {
    let ir = "declare void @one() memory(none)
              declare void @other() memory(none)
              define void @f(i1 %c, ptr %p, i32 %a, i32 %b) {
              entry:
                br i1 %c, label %then, label %else
              then:
                call void @one()
                store i32 %a, ptr %p
                br label %join
              else:
                call void @other()
                store i32 %b, ptr %p
                br label %join
              join:
                ret void
              }";
    for passes in ["instcombine", "mldst-motion", "simplifycfg<sink-common-insts>"] {
        let steps = steps(ir, passes);
        let shown = shown(&steps);
        let start = "sink 2 stores from %then and %else into %join, as store (phi ";
        assert!(shown.iter().any(|it| it.starts_with(start)), "{passes}: {shown:#?}");
        assert!(!shown.iter().any(|it| it.contains("delete")), "{passes}: {shown:#?}");
    }
}

#[test]
fn nothing_is_cut_off_in_the_log() {
    let (long, lanes) = ("name".repeat(50), ["i32 1000000"; 20].join(", "));
    let ir = format!(
        "%\"class.{long}\" = type {{ i32, i32 }}
         declare void @use(ptr, <20 x i32>)
         define void @f(ptr %{long}) {{
           %p = getelementptr %\"class.{long}\", ptr %{long}, i64 0, i32 0
           %v = add <20 x i32> <{}>, zeroinitializer
           call void @use(ptr %p, <20 x i32> %v)
           ret void
         }}",
        lanes.replacen("1000000", "1", 1)
    );
    assert_tells(
        &ir,
        "instsimplify",
        &format!("%p: gep %\"class.{long}\", %{long}, 0, 0 -> %{long}"),
    );
    let folder = Folder::new();
    folder.write("f.ll", ir);
    assert!(folder.output("log f.ll -p instsimplify").contains("1000000 and 4 more>"));
    for input in ["f.ll", "--sample iterator", "--sample exceptions"] {
        let log = folder.output(&format!("log {input} --changes"));
        assert_eq!(log.lines().find(|line| line.contains('…')), None);
    }
}

#[test]
fn widening_an_index_is_noise() {
    let ir = "declare void @use(ptr, ptr)
              define void @f(ptr %p, i32 %i) {
                %constant = getelementptr i8, ptr %p, i32 4
                %variable = getelementptr i8, ptr %p, i32 %i
                call void @use(ptr %constant, ptr %variable)
                ret void
              }";
    let steps = steps(ir, "instcombine");
    let noise: Vec<_> = steps.iter().map(|step| step["noise"].as_str()).collect();
    assert_eq!(noise, [Some("wider indices"); 2]);
}

#[test]
fn lcssa_phis_are_noise_under_any_pass() {
    let ir = "declare i32 @next()
              define i32 @f() {
              entry:
                br label %loop
              loop:
                %v = call i32 @next()
                %more = icmp ne i32 %v, 7
                br i1 %more, label %loop, label %exit
              exit:
                ret i32 %v
              }";
    for passes in ["loop-unroll", "loop(indvars)", "irce"] {
        let steps = steps(ir, passes);
        let noise: Vec<_> = steps.iter().map(|step| step["noise"].as_str()).collect();
        assert_eq!(noise, [Some("LCSSA phis")], "{passes}");
    }
}

#[test]
fn templates_keep_their_names_and_arguments() {
    for (symbol, name) in [
        ("_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector<int, std::allocator<int>>::push_back"),
        ("_Z3maxIlET_S0_S0_", "max<long>"),
        // The demangler cannot read the `Tn` that clang writes.
        ("_ZN3BoxIiE3getILb1ETnNSt9enable_ifIXT_EbE4typeELb1EEEiv", "Box<int>::get"),
    ] {
        let ir = format!(
            "define i32 @{symbol}() alwaysinline {{ ret i32 1 }}
             define i32 @f() {{ %r = call i32 @{symbol}() ret i32 %r }}"
        );
        assert_tells(&ir, "always-inline", &format!("inline @{name} into @f (always)"));
    }
}

#[test]
fn an_edit_that_is_half_of_an_act_is_told_with_it() {
    let ir = "define void @f(ptr %to, ptr %from) {
                %dead = add i32 1, 2
                call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 8, i1 false)
                ret void
              }";
    assert_tells(ir, "instcombine", "memcpy(%to, %from, 8, false) -> store (load %from), %to");
}
