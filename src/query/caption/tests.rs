//! Real LLVM makes the changes, on other modules than the gallery's.

use insta::assert_snapshot;

use super::caption;
use crate::testing::record;
use crate::text::ordinal;

fn told(ir: &str, pipeline: &str) -> String {
    let trace = record(&format!("target triple = \"x86_64-unknown-linux-gnu\"\n{ir}"), pipeline);
    trace.rewrites().iter().map(|step| caption(&trace, step) + "\n").collect()
}

#[test]
fn ordinals_count_from_the_first() {
    let spelled = [0, 1, 2, 3, 10, 11, 12, 20, 101, 111].map(ordinal).join(" ");
    assert_eq!(spelled, "1st 2nd 3rd 4th 11th 12th 13th 21st 102nd 112th");
}

#[test]
fn each_store_merges_into_the_memset_of_its_own_range() {
    let store =
        |at| format!("%p{at} = getelementptr i8, ptr %p, i64 {at}\nstore i8 0, ptr %p{at}\n");
    let stores: String = (1..5).chain(20..25).map(store).collect();
    let ir = format!("define void @f(ptr %p) {{\n{stores}ret void\n}}");
    assert_snapshot!(told(&ir, "memcpyopt"), @r#"
    merge 4 writes into memset(%p1, 0, 4, false), starting with store 0, %p2
    merge store 0, %p3 into the memset of step 1
    merge store 0, %p4 into the memset of step 1
    merge store 0, %p1 into the memset of step 1
    merge 5 writes into memset(%p20, 0, 5, false), starting with store 0, %p20
    merge store 0, %p21 into the memset of step 5
    merge store 0, %p22 into the memset of step 5
    merge store 0, %p23 into the memset of step 5
    merge store 0, %p24 into the memset of step 5
    "#);
}

#[test]
fn a_comparison_that_stays_is_not_said_to_merge() {
    let test = |block: &str, at: usize| {
        format!(
            "{block}:
             %pa{at} = getelementptr inbounds i8, ptr %a, i64 {at}
             %a{at} = load i32, ptr %pa{at}
             %pb{at} = getelementptr inbounds i8, ptr %b, i64 {at}
             %b{at} = load i32, ptr %pb{at}
             %same{at} = icmp eq i32 %a{at}, %b{at}"
        )
    };
    let ir = format!(
        "define i1 @f(ptr dereferenceable(32) %a, ptr dereferenceable(32) %b) {{
         {}\nbr i1 %same4, label %second, label %done
         {}\nbr i1 %same8, label %apart, label %done
         {}\nbr label %done
         done:
         %same = phi i1 [ false, %first ], [ false, %second ], [ %same20, %apart ]
         ret i1 %same\n}}",
        test("first", 4),
        test("second", 8),
        test("apart", 20)
    );
    assert_snapshot!(told(&ir, "mergeicmps"), @"merge 2 of 3 comparisons into call @memcmp(%5, %6, 8) in %first+second");
}

#[test]
fn a_decided_comparison_is_told_at_each_user() {
    let ir = "declare void @use(i1)
              define i1 @f(i32 %x) {
                %small = icmp ult i32 %x, 4
                br i1 %small, label %yes, label %no
              yes:
                %large = icmp ugt i32 %x, 9
                call void @use(i1 %large)
                ret i1 %large
              no:
                ret i1 true
              }";
    assert_snapshot!(told(ir, "constraint-elimination"), @r#"
    %large: icmp ugt %x, 9 becomes false in the call
    %large: icmp ugt %x, 9 becomes false in the ret
    "#);
}

#[test]
fn a_dead_store_to_an_alloca_that_stays_is_only_deleted() {
    let ir = "declare void @use(ptr)
              define void @f() {
                %slot = alloca i32
                store i32 1, ptr %slot
                store i32 2, ptr %slot
                call void @use(ptr %slot)
                ret void
              }";
    assert_snapshot!(told(ir, "dse"), @"delete store 1, %slot");
}
