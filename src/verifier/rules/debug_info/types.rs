//! Types: fields that need a certain tag, subranges, vectors, sets and flags.

use super::Rule;
use super::fields::{Class, wrong_kind};
use crate::verifier::Explanation;
use crate::verifier::case::Case;
use crate::verifier::rules::evidence::facts;
use crate::verifier::rules::macros::messages;
use crate::verifier::rules::metadata::nodes::{NodeRef, describe, find_node};

const ARRAY: &[&str] = &["DW_TAG_array_type"];

/// LLVM's words, the field and the tags that take it.
const TAGGED: [(&str, &str, &[&str]); 6] = [
    (
        "DWARF address space only applies",
        "dwarfAddressSpace",
        &["DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type"],
    ),
    ("discriminator can only appear", "discriminator", &["DW_TAG_variant_part"]),
    ("dataLocation can only appear", "dataLocation", ARRAY),
    ("associated can only appear", "associated", ARRAY),
    ("allocated can only appear", "allocated", ARRAY),
    ("rank can only appear", "rank", ARRAY),
];

pub const TAG: Rule = Rule {
    code: "di-field-tag",
    text: "Some fields belong to one sort of type: an address space to pointers and references, a \
           discriminator to a variant part, and Fortran's descriptors to arrays.",
    messages: &messages!(TAGGED),
    failing: node!("!DIDerivedType(tag: DW_TAG_const_type, baseType: null, dwarfAddressSpace: 1)"),
    repaired: node!(
        "!DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, dwarfAddressSpace: 1)"
    ),
    explain: |case| {
        let &(_, field, tags) = TAGGED.iter().find(|row| case.says(row.0))?;
        find_node(case, |node| {
            let tag = node.get(field).and(node.tag()).filter(|tag| !tags.contains(tag))?;
            Some(
                Explanation::new(format!(
                    "{} is a `{tag}`, which takes no `{field}:`",
                    node.name()
                ))
                .label(node.field_range(case, field), "not for this tag")
                .evidence(facts(&[("tag", tag), ("allowed on", &tags.join(", "))]))
                .help(format!("remove `{field}:`, or move it to a `{}`", tags[0])),
            )
        })
    },
};

pub const SUBRANGE: Rule = Rule {
    code: "di-subrange",
    text: "A subrange has a count or an upper bound, never both. Its count, bounds and stride are \
           each a number, a variable or an expression.",
    messages: &[
        "can have any one of count or upperBound",
        "must be signed constant or DIVariable or DIExpression",
    ],
    failing: node!("!DISubrange(count: 10, lowerBound: 1, upperBound: 10)"),
    repaired: node!("!DISubrange(lowerBound: 1, upperBound: 10)"),
    explain: |case| find_node(case, |node| subrange(case, node)),
};

pub const VECTOR: Rule = Rule {
    code: "di-vector",
    text: "A type with `DIFlagVector` has one element, a DISubrange that gives its length.",
    messages: &["invalid vector, expected one element"],
    failing: node!(
        "!DICompositeType(tag: DW_TAG_array_type, baseType: !DIBasicType(), flags: DIFlagVector, elements: !{})"
    ),
    repaired: node!(
        "!DICompositeType(tag: DW_TAG_array_type, baseType: !DIBasicType(), flags: DIFlagVector, elements: !{!DISubrange(count: 4)})"
    ),
    explain: |case| find_node(case, |node| vector(case, node)),
};

pub const SET: Rule = Rule {
    code: "di-set-base",
    text: "A set's base type is discrete: an enumeration, a subrange, an integer, a character or a \
           boolean.",
    messages: &["invalid set base type"],
    failing: node!(
        "!DIDerivedType(tag: DW_TAG_set_type, baseType: !DIBasicType(encoding: DW_ATE_float))"
    ),
    repaired: node!(
        "!DIDerivedType(tag: DW_TAG_set_type, baseType: !DIBasicType(encoding: DW_ATE_signed))"
    ),
    explain: |case| {
        let set = NodeRef::numbered(case, case.nodes().next()?)
            .filter(|it| it.tag() == Some("DW_TAG_set_type"))?;
        let base = set.follow(case, "baseType")?;
        let sort =
            base.field("encoding").and_then(|it| it.word()).or(base.tag()).unwrap_or(base.kind());
        Some(
            Explanation::new(format!("{} is a set of `{sort}`, which is not discrete", set.name()))
                .label(set.field_range(case, "baseType"), "must be discrete")
                .evidence(facts(&[("base type", &format!("{}, {sort}", base.summary()))]))
                .help("point `baseType:` to an enumeration, a subrange or an integer type"),
        )
    },
};

pub const FLAGS: Rule = Rule {
    code: "di-flags",
    text: "Nothing is both an lvalue and an rvalue reference, and bit 4 of the flags, once \
           `DIFlagBlockByrefStruct`, stays clear.",
    messages: &["invalid reference flags", "DIBlockByRefStruct on DICompositeType"],
    failing: node!(
        "!DISubroutineType(flags: DIFlagLValueReference | DIFlagRValueReference, types: !{})"
    ),
    repaired: node!("!DISubroutineType(flags: DIFlagLValueReference, types: !{})"),
    explain: |case| {
        let (flags, fault, help): (&[&str], _, _) = if case.says("reference") {
            (
                &["DIFlagLValueReference", "DIFlagRValueReference"],
                "exclude each other",
                "keep one of the two",
            )
        } else {
            (
                &["DIFlagReservedBit4"],
                "is retired",
                "remove the flag, and describe a `__block` variable's layout in its DIExpression",
            )
        };
        find_node(case, |node| {
            flags.iter().all(|flag| node.has_flag("flags", flag)).then(|| {
                Explanation::new(format!(
                    "{} has `{}`, which {fault}",
                    node.name(),
                    flags.join("` and `")
                ))
                .label(node.field_range(case, "flags"), "set here")
                .help(help)
            })
        })
    },
};

fn subrange(case: &Case, node: &NodeRef) -> Option<Explanation> {
    if case.says("any one of") {
        let (count, upper) = (node.get("count")?, node.get("upperBound")?);
        return Some(
            Explanation::new(format!("{} gives its length twice", node.name()))
                .label(node.field_range(case, "count"), "as a count")
                .label(node.field_range(case, "upperBound"), "and as a bound")
                .evidence(facts(&[
                    ("count", &describe(case, count)),
                    ("upperBound", &describe(case, upper)),
                ]))
                .help("remove either `count:` or `upperBound:`"),
        );
    }
    let word = case.message.split(' ').next()?;
    let fields = ["count", "lowerBound", "upperBound", "stride", "bias"];
    let field = fields.into_iter().find(|field| field.eq_ignore_ascii_case(word))?;
    node.get(field).filter(|value| value.int().is_none())?;
    let bound = Class(
        "a number, a variable or an expression",
        "number DILocalVariable DIGlobalVariable DIExpression",
    );
    wrong_kind(case, node, field, bound)
}

fn vector(case: &Case, node: &NodeRef) -> Option<Explanation> {
    node.has_flag("flags", "DIFlagVector").then_some(())?;
    let list = node.follow(case, "elements");
    let elements: Vec<String> =
        list.iter().flat_map(|list| &list.operands).map(|it| describe(case, it)).collect();
    let held = if elements.is_empty() { "none".to_owned() } else { elements.join(", ") };
    Some(
        Explanation::new(format!(
            "the elements of the vector {} are not one subrange",
            node.name()
        ))
        .label(node.field_range(case, "elements"), "must list one DISubrange")
        .evidence(facts(&[("elements", &held)]))
        .help("write `elements: !{!DISubrange(count: N)}`, with the number of lanes for N"),
    )
}
