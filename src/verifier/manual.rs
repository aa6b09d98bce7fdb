//! The section of LLVM's manuals that a message is about.

use super::case::{Case, Subject};
use crate::ir::Opcode;
use crate::ir::lexer::{TokenKind, tokens};

const SITE: &str = "https://llvm.org/docs/";

/// Words of a message, and the section of the language reference. The first that fits counts.
const TOPICS: &[(&str, &str)] = &[
    ("module flag", "module-flags-metadata"),
    ("TBAA|tbaa", "tbaa-metadata"),
    ("#dbg", "debug-records"),
    ("bundle", "operand-bundles"),
    ("onvergence", "convergence-intrinsics"),
    ("alling convention", "calling-conventions"),
    ("linkage", "linkage-types"),
    ("omdat", "comdats"),
    ("inline asm", "inline-assembler-expressions"),
];

/// Parts of an intrinsic's name, and where its family is described.
const FAMILIES: &[(&str, &str)] = &[
    ("llvm.coro.", "Coroutines.html#intrinsics"),
    ("llvm.amdgcn.", "AMDGPUUsage.html#llvm-ir-intrinsics"),
    ("llvm.nvvm.", "NVPTXUsage.html#nvptx-intrinsics"),
    (".vp.", "LangRef.html#vector-predication-intrinsics"),
    (".constrained.", "LangRef.html#constrained-floating-point-intrinsics"),
    (".gc", "LangRef.html#accurate-garbage-collection-intrinsics"),
    (".vector.reduce.", "LangRef.html#vector-reduction-intrinsics"),
    (".with.overflow", "LangRef.html#arithmetic-with-overflow-intrinsics"),
    (".fix", "LangRef.html#fixed-point-arithmetic-intrinsics"),
    ("add.sat|sub.sat|shl.sat", "LangRef.html#saturation-arithmetic-intrinsics"),
    (".matrix.", "LangRef.html#matrix-intrinsics"),
    (".masked.", "LangRef.html#masked-vector-load-and-store-intrinsics"),
    (".bswap|.bitreverse", "LangRef.html#bit-manipulation-intrinsics"),
    (".element.unordered.", "LangRef.html#element-wise-atomic-memory-intrinsics"),
    ("llvm.memset", "LangRef.html#llvm-memset-intrinsics"),
    ("llvm.eh.", "ExceptionHandling.html#exception-handling-intrinsics"),
    (
        "llvm.aarch64.|llvm.arm.|llvm.x86.|llvm.riscv.|llvm.ppc.|llvm.s390.|llvm.wasm.|llvm.loongarch.",
        "LangRef.html#intrinsic-functions",
    ),
];

/// Inferred from LLVM's words and from what it prints.
pub fn link(case: &Case) -> String {
    let section = |anchor: &str| format!("{SITE}LangRef.html#{anchor}");
    if let Some((_, anchor)) = TOPICS.iter().find(|(words, _)| case.says(words)) {
        return section(anchor);
    }
    let callee = case.site().and_then(|site| site.placed().callee_name());
    let printed = case.subjects.iter().find_map(|subject| match subject {
        Subject::Function(function) => Some(function.name()),
        _ => None,
    });
    let is_about_metadata = case.says("metadata") || case.message.starts_with('!');
    let intrinsic = callee.or(printed).filter(|name| name.starts_with("llvm."));
    match (intrinsic, debug_node(case)) {
        (_, Some(kind)) => section(&kind.to_lowercase()),
        (Some(name), _) => intrinsic_link(name),
        _ if is_about_metadata => section("metadata"),
        _ => section(&subject_anchor(case)),
    }
}

pub fn intrinsic_link(name: &str) -> String {
    let is_in = |parts: &str| parts.split('|').any(|part| name.contains(part));
    if let Some((_, page)) = FAMILIES.iter().find(|(parts, _)| is_in(parts)) {
        return format!("{SITE}{page}");
    }
    let is_type = |part: &&str| {
        let digits = part.trim_start_matches(char::is_alphabetic);
        !digits.is_empty()
            && ["i", "f", "bf", "p", "v", "nxv", "a", "ppcf"]
                .contains(&&part[..part.len() - digits.len()])
    };
    let stem: Vec<_> = name.split(['.', '_']).take_while(|part| !is_type(part)).collect();
    format!("{SITE}LangRef.html#{}-intrinsic", stem.join("-"))
}

fn debug_node(case: &Case) -> Option<String> {
    let text = case.subjects.iter().find_map(|subject| match subject {
        Subject::Node(_) => Some(&case.text[case.range_of_subject(subject)?]),
        Subject::Other(printed) => Some(*printed).filter(|text| text.contains("!DI")),
        _ => None,
    })?;
    let kind = tokens(text).find(|token| token.kind == TokenKind::MetadataName)?;
    kind.text.strip_prefix('!').filter(|kind| kind.starts_with("DI")).map(str::to_owned)
}

fn subject_anchor(case: &Case) -> String {
    if case.says("ttribute") {
        let is_of_parameter = case.says("param|argument");
        return if is_of_parameter { "parameter-attributes" } else { "function-attributes" }.into();
    }
    if let Some(site) =
        case.site().filter(|site| !site.opaque && site.opcode != Opcode::DebugRecord)
    {
        let to = if site.opcode.is_cast() { "-to" } else { "" };
        return format!("{}{to}-instruction", site.opcode.keyword().replace('_', "-"));
    }
    let anchor = match case.subjects.first() {
        Some(Subject::Global(name)) => {
            match case.module.global(name).map(|it| it.kind.clone()).as_deref() {
                Some("alias") => "aliases",
                Some("ifunc") => "ifuncs",
                _ => "global-variables",
            }
        }
        Some(Subject::Node(_)) => "metadata",
        Some(Subject::Function(_) | Subject::Argument(..) | Subject::Block(..)) => "functions",
        _ => "well-formedness",
    };
    anchor.to_owned()
}
