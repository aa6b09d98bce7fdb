//! What a call must know of its callee: attributes, calling convention and debug info.

use super::parts::{arguments, callee, declaration, declared, declared_at, printed_call};
use crate::ir::Function;
use crate::verifier::Explanation;
use crate::verifier::case::{Case, global};
use crate::verifier::fix::Fix;
use crate::verifier::rules::Rule;
use crate::verifier::rules::edits::insert;
use crate::verifier::rules::evidence::marked_table;

pub const PROMISE: Rule = Rule {
    code: "call-attribute",
    text: "`speculatable` and `immarg` describe a function, not one call of it. A call may only repeat \
           them from the callee's declaration.",
    messages: &[
        "speculatable attribute may not apply to call",
        "immarg may not apply only to call",
    ],
    failing: "declare void @g()\ndefine void @f() {\n  call void @g() speculatable\n  ret void\n}",
    repaired: "declare void @g() speculatable\ndefine void @f() {\n  call void @g()\n  ret void\n}",
    explain: promise,
};

fn promise(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let name = if case.says("immarg") { "immarg" } else { "speculatable" };
    let is_lone = |at: usize| {
        let is_marked = call.argument_attributes.get(at).is_some_and(|it| it.has("immarg"));
        is_marked && declared(case, call, at, "immarg").is_none()
    };
    let group = case.module.expand(call.attributes);
    let attribute = match (0..call.arguments.len()).find(|&at| is_lone(at)) {
        Some(at) if name == "immarg" => call.argument_attributes[at].find(name)?,
        _ => group.find(name)?,
    };
    Some(
        Explanation::new(format!("the call has `{name}`, but {} is not declared so", callee(call)))
            .label(site.range(), "called here")
            .label(case.range_of(&attribute.text), "only the call has this")
            .label(declared_at(case, call), format!("declared without `{name}`"))
            .evidence(arguments(case, call, is_lone))
            .help(format!("remove `{name}` from the call")),
    )
}

pub const CONVENTION: Rule = Rule {
    code: "call-convention",
    text: "Kernels, shaders and chain functions are started by the hardware or a runtime. No call may \
           use their calling conventions.",
    messages: &["calling convention does not permit calls"],
    failing: "\
declare amdgpu_kernel void @g()
define void @f() {
  call amdgpu_kernel void @g()
  ret void
}",
    repaired: "declare void @g()\ndefine void @f() {\n  call void @g()\n  ret void\n}",
    explain: convention,
};

fn convention(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let (name, convention) = (callee(call), call.calling_convention?);
    let help = match convention.starts_with("amdgpu_cs_chain") {
        true => format!("jump to {name} with `@llvm.amdgcn.cs.chain`"),
        false => format!("move the work of {name} to an ordinary function, and call that"),
    };
    Some(
        Explanation::new(format!("{name} is called as `{convention}`, which is for entry points"))
            .label(site.range(), format!("uses `{convention}`"))
            .label(declared_at(case, call), "declared here")
            .help(help),
    )
}

macro_rules! with_debug_info {
    ($attachment:literal) => {
        concat!(
            "define void @g() !dbg !3 {\n  ret void\n}\ndefine void @f() !dbg !4 {\n  call void @g()",
            $attachment,
            "
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
!1 = !DIFile(filename: \"a.c\", directory: \"\")
!2 = !{i32 2, !\"Debug Info Version\", i32 3}
!3 = distinct !DISubprogram(name: \"g\", type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: \"f\", type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)"
        )
    };
}

pub const LOCATION: Rule = Rule {
    code: "call-location",
    text: "When caller and callee both have debug info, the call needs a `!dbg` location: inlining \
           records it as the place that the callee's code was inlined at.",
    messages: &["inlinable function call in a function with debug info"],
    failing: with_debug_info!(""),
    repaired: with_debug_info!(", !dbg !DILocation(line: 0, scope: !4)"),
    explain: location,
};

fn location(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let subprogram = |function: &Function| function.header.attachment("dbg")?.id();
    let (name, caller) = (callee(call), global(site.function.name()));
    let (outer, inner) = (subprogram(site.function)?, subprogram(declaration(case, call)?)?);
    let attachment = format!(", !dbg !DILocation(line: 0, scope: !{outer})");
    let rows = [
        (false, [format!("caller {caller}"), format!("DISubprogram !{outer}")]),
        (false, [format!("callee {name}"), format!("DISubprogram !{inner}")]),
        (true, ["the call".to_owned(), "none".to_owned()]),
    ];
    Some(
        Explanation::new(format!("the call to {name} in {caller} has no `!dbg` location"))
            .label(site.range(), "could be inlined")
            .label(declared_at(case, call), "defined with debug info")
            .evidence(marked_table(["", "!dbg"], rows))
            .fix(Fix::new(
                format!("add `{attachment}`, with the call's line if it has one"),
                [insert(site.range()?.end, &attachment)],
            )),
    )
}
