//! Debug info: scopes, records, compile units and the fields of its nodes.

/// An example, followed by the compile unit `!0`, its file `!1` and the version flag.
macro_rules! with_unit {
    ($($part:expr),+) => {
        concat!(
            $($part, "\n",)+
            "!llvm.dbg.cu = !{!0}\n",
            "!llvm.module.flags = !{!2}\n",
            "!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)\n",
            "!1 = !DIFile(filename: \"a.c\", directory: \"\")\n",
            "!2 = !{i32 2, !\"Debug Info Version\", i32 3}"
        )
    };
}

/// An example in which `@f`, whose subprogram is `!3`, holds one line.
macro_rules! in_function {
    ($line:literal, $($nodes:literal),+) => {
        with_unit!(
            "define void @f(i32 %x) !dbg !3 {",
            concat!("  ", $line),
            "  ret void\n}",
            "!3 = distinct !DISubprogram(name: \"f\", type: !DISubroutineType(types: !{}), unit: !0)",
            $($nodes),+
        )
    };
}

/// An example about the node `!3`.
macro_rules! node {
    ($node:literal) => {
        with_unit!("!keep = !{!3}", concat!("!3 = ", $node))
    };
}

mod attachments;
mod expressions;
mod fields;
mod forms;
mod records;
mod scopes;
#[cfg(test)]
mod tests;
mod types;
mod units;

use super::Rule;

pub const RULES: &[Rule] = &[
    units::VERSION,
    units::LIST,
    units::SUBPROGRAM,
    units::NAMESPACE,
    scopes::SUBPROGRAM,
    scopes::RECORD,
    attachments::KIND,
    attachments::DISTINCT,
    attachments::REPEATED,
    attachments::SHARED,
    attachments::STRAY_LOCATION,
    records::OPERAND,
    records::ARGUMENT,
    records::ASSIGNMENT,
    expressions::INVALID,
    expressions::FRAGMENT,
    fields::KIND,
    fields::LIST,
    fields::MISSING,
    fields::CHECKSUM,
    types::TAG,
    types::SUBRANGE,
    types::VECTOR,
    types::SET,
    types::FLAGS,
    forms::NODE,
    forms::RECORD,
];
