//! The version of the debug info, compile units, and the unit of a subprogram.

use super::Rule;
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Subject};
use crate::verifier::rules::evidence::facts;
use crate::verifier::rules::metadata::module::{flags, key};
use crate::verifier::rules::metadata::nodes::{NodeRef, find_node, printed};

macro_rules! unit {
    ($lists:literal) => {
        concat!(
            $lists,
            "\n!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)\n",
            "!1 = !DIFile(filename: \"a.c\", directory: \"\")\n",
            "!2 = !{i32 2, !\"Debug Info Version\", i32 3}"
        )
    };
}

pub const VERSION: Rule = Rule {
    code: "dbg-version",
    text: "A module with debug info sets the flag `Debug Info Version` to 3. Otherwise LLVM drops all \
           of its debug info while loading it, with only a warning.",
    messages: &["ignoring debug info with an invalid version"],
    failing: unit!("!llvm.dbg.cu = !{!0}"),
    repaired: unit!("!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!2}"),
    explain: version,
};

pub const LIST: Rule = Rule {
    code: "dbg-unit-list",
    text: "`!llvm.dbg.cu` lists every compile unit of the module, and nothing else.",
    messages: &["invalid compile unit", "DICompileUnit not listed"],
    failing: unit!("!llvm.dbg.cu = !{!1}\n!llvm.module.flags = !{!2}"),
    repaired: unit!("!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!2}"),
    explain: list,
};

pub const SUBPROGRAM: Rule = Rule {
    code: "dbg-subprogram-unit",
    text: "A subprogram that is a definition names its compile unit. A declaration may be shared \
           between units, so it names none.",
    messages: &[
        "subprogram definitions must have a compile unit",
        "subprogram declarations must not have a compile unit",
    ],
    failing: node!(
        "distinct !DISubprogram(name: \"f\", type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition)"
    ),
    repaired: node!(
        "distinct !DISubprogram(name: \"f\", type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)"
    ),
    explain: |case| find_node(case, |node| subprogram(case, node)),
};

pub const NAMESPACE: Rule = Rule {
    code: "dbg-reserved-name",
    text: "Names of metadata that start with `llvm.dbg.` are reserved. Only `llvm.dbg.cu` is in use.",
    messages: &["named metadata node in the llvm.dbg namespace"],
    failing: with_unit!("!llvm.dbg.notes = !{}"),
    repaired: with_unit!("!notes = !{}"),
    explain: |case| {
        let subject @ Subject::Other(line) = case.subjects.first()? else { return None };
        let (name, _) = line.split_once(" = ")?;
        Some(
            Explanation::new(format!("`{name}` has a reserved name"))
                .label(case.range_of_subject(subject), "only `!llvm.dbg.cu` may start so")
                .help(format!(
                    "remove it, or rename it to `{}`",
                    name.replacen("llvm.dbg.", "", 1)
                )),
        )
    },
};

fn version(case: &Case) -> Option<Explanation> {
    if let Some(flag) = flags(case).iter().find(|flag| key(flag) == Some("Debug Info Version")) {
        return Some(
            Explanation::new(format!(
                "the debug info's version is `{}`, so LLVM would drop it",
                flag.written().get(2)?
            ))
            .label(flag.operand_range(case, 2), "LLVM reads only version 3")
            .help(format!(
                "write `i32 3` in {}, if the debug info is in today's format",
                flag.name()
            )),
        );
    }
    let ids = case.module.source().node_ids();
    let next = ids.last().map_or(0, |&last| u64::from(last) + 1);
    let first = NodeRef::named(case, "llvm.dbg.cu")
        .or_else(|| find_node(case, |node| node.kind.is_some().then(|| node.clone())));
    Some(
        Explanation::new("the debug info has no version, so LLVM would drop it")
            .label(first.and_then(|node| node.range(case)), "debug info, but no `Debug Info Version` flag")
            .help(format!("add `!{next} = !{{i32 2, !\"Debug Info Version\", i32 3}}`, and list `!{next}` in `!llvm.module.flags`")),
    )
}

fn list(case: &Case) -> Option<Explanation> {
    let list = NodeRef::named(case, "llvm.dbg.cu");
    let listed = list.as_ref().map(|list| list.children(case)).unwrap_or_default();
    let explanation = if case.says("not listed") {
        let unit = printed(case).into_iter().next()?;
        Explanation::new(format!("the compile unit {} is not in `!llvm.dbg.cu`", unit.name()))
            .label(unit.range(case), "in use, but not listed")
            .help(format!("add {} to `!llvm.dbg.cu`", unit.name()))
    } else {
        let index = listed.iter().position(|node| !node.is("DICompileUnit"))?;
        let stray = &listed[index];
        Explanation::new(format!("`!llvm.dbg.cu` lists the {} {}", stray.kind(), stray.name()))
            .label(list?.operand_range(case, index), "must be a DICompileUnit")
            .help(format!("put a compile unit in place of {}", stray.name()))
    };
    let names: Vec<String> = listed.iter().map(NodeRef::summary).collect();
    let names = if names.is_empty() { "nothing".to_owned() } else { names.join(", ") };
    Some(explanation.evidence(facts(&[("listed", &names)])))
}

fn subprogram(case: &Case, node: &NodeRef) -> Option<Explanation> {
    (node.is("DISubprogram") && node.get("unit").is_some() == case.says("declarations"))
        .then_some(())?;
    let (name, place) = (node.name(), node.field_range(case, "unit"));
    if case.says("declarations") {
        return Some(
            Explanation::new(format!("the declaration {name} names a compile unit"))
                .label(place, "only a definition has one")
                .help("remove `unit:`; or, for a definition, make it `distinct` with `DISPFlagDefinition`"),
        );
    }
    let units =
        NodeRef::named(case, "llvm.dbg.cu").map(|list| list.children(case)).unwrap_or_default();
    let help = match &units[..] {
        [unit] if unit.is("DICompileUnit") => format!("add `unit: !{}`", unit.id?),
        [] => "add a DICompileUnit, list it in `!llvm.dbg.cu`, and name it in `unit:`".to_owned(),
        _ => "add `unit:` with the compile unit that defines it".to_owned(),
    };
    Some(
        Explanation::new(format!("the definition {name} names no compile unit"))
            .label(place, "has no `unit:`")
            .help(help),
    )
}
