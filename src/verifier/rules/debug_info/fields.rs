//! Fields that are missing, or hold the wrong kind of node.

use super::Rule;
use crate::ir::Metadata;
use crate::text::Picture;
use crate::verifier::Explanation;
use crate::verifier::case::Case;
use crate::verifier::rules::evidence::facts;
use crate::verifier::rules::macros::messages;
use crate::verifier::rules::metadata::nodes::{NodeRef, describe, find_node};

/// A class of nodes in words, and its kinds, parted by spaces.
#[derive(Clone, Copy)]
pub struct Class(pub &'static str, pub &'static str);

macro_rules! types {
    () => {
        "DIBasicType DIDerivedType DICompositeType DISubroutineType DIStringType DISubrangeType DIFixedPointType"
    };
}

const TYPE: Class = Class("a type", types!());
const SCOPE: Class = Class(
    "a scope",
    concat!(
        "DIFile DICompileUnit DISubprogram DILexicalBlock DILexicalBlockFile DINamespace DIModule DICommonBlock ",
        types!()
    ),
);
const LOCAL_SCOPE: Class = Class("a local scope", "DISubprogram DILexicalBlock DILexicalBlockFile");
const TUPLE: Class = Class("a tuple", "tuple");
const VARIABLE_TYPE: Class = Class(
    "a type of data",
    "DIBasicType DIDerivedType DICompositeType DIStringType DISubrangeType DIFixedPointType",
);

/// LLVM's whole message, the field and what it may hold.
const FIELDS: [(&str, &str, Class); 30] = [
    ("invalid type ref", "type", TYPE),
    ("invalid type", "type", VARIABLE_TYPE),
    ("invalid base type", "baseType", TYPE),
    ("invalid containing type", "containingType", TYPE),
    ("invalid vtable holder", "vtableHolder", TYPE),
    ("invalid pointer to member type", "extraData", TYPE),
    ("invalid subroutine type", "type", Class("a function's type", "DISubroutineType")),
    ("invalid scope", "scope", SCOPE),
    ("invalid scope ref", "scope", SCOPE),
    ("invalid local scope", "scope", LOCAL_SCOPE),
    ("location requires a valid scope", "scope", LOCAL_SCOPE),
    ("DILocation's scope must be a DILocalScope", "scope", LOCAL_SCOPE),
    ("local variable requires a valid scope", "scope", LOCAL_SCOPE),
    ("label requires a valid scope", "scope", LOCAL_SCOPE),
    ("inlined-at should be a location", "inlinedAt", Class("a location", "DILocation")),
    ("invalid file", "file", Class("a file", "DIFile")),
    ("invalid unit type", "unit", Class("a compile unit", "DICompileUnit")),
    ("invalid subprogram declaration", "declaration", Class("a subprogram", "DISubprogram")),
    ("invalid static data member declaration", "declaration", Class("a member", "DIDerivedType")),
    (
        "discriminator can only appear on variant part",
        "discriminator",
        Class("a member", "DIDerivedType"),
    ),
    ("invalid composite elements", "elements", TUPLE),
    ("invalid composite elements", "types", TUPLE),
    ("invalid template params", "templateParams", TUPLE),
    ("invalid enum list", "enums", TUPLE),
    ("invalid retained type list", "retainedTypes", TUPLE),
    ("invalid global variable list", "globals", TUPLE),
    ("invalid imported entity list", "imports", TUPLE),
    ("invalid macro list", "macros", TUPLE),
    ("invalid retained nodes list", "retainedNodes", TUPLE),
    ("invalid thrown types list", "thrownTypes", TUPLE),
];

/// The same for the elements of a field's tuple.
const LISTS: [(&str, &str, Class); 9] = [
    (
        "invalid template parameter",
        "templateParams",
        Class("a template parameter", "DITemplateTypeParameter DITemplateValueParameter"),
    ),
    ("invalid enum type", "enums", Class("an enumeration", "DICompositeType")),
    (
        "invalid retained type",
        "retainedTypes",
        Class("a type or a declaration", concat!(types!(), " DISubprogram")),
    ),
    (
        "invalid global variable ref",
        "globals",
        Class("a variable with its expression", "DIGlobalVariableExpression"),
    ),
    ("invalid imported entity ref", "imports", Class("an import", "DIImportedEntity")),
    ("invalid macro ref", "macros", Class("a macro", "DIMacro DIMacroFile")),
    ("invalid thrown type", "thrownTypes", TYPE),
    ("invalid subroutine type ref", "types", Class("a type or `null`", concat!(types!(), " null"))),
    (
        "invalid retained nodes, expected DILocalVariable, DILabel or DIImportedEntity",
        "retainedNodes",
        Class("a local entity", "DILocalVariable DILabel DIImportedEntity"),
    ),
];

/// LLVM's words, the kind of node, the field that it lacks, and a value for it.
const REQUIRED: [(&str, &str, &str, &str); 6] = [
    ("line specified with no file", "DISubprogram", "file", "the DIFile that its `line:` is in"),
    ("missing global variable type", "DIGlobalVariable", "type", "the variable's type"),
    (
        "array types must have a base type",
        "DICompositeType",
        "baseType",
        "the type of the elements",
    ),
    (
        "GenericSubrange must contain stride",
        "DIGenericSubrange",
        "stride",
        "a variable or a DIExpression",
    ),
    (
        "GenericSubrange must contain lowerBound",
        "DIGenericSubrange",
        "lowerBound",
        "a variable or a DIExpression",
    ),
    ("missing variable", "DIGlobalVariableExpression", "var", "a DIGlobalVariable"),
];

pub const KIND: Rule = Rule {
    code: "di-field-kind",
    text: "Each field of a debug info node holds certain kinds of node. The parser takes any metadata \
           there, so a wrong number shows only in the verifier.",
    messages: &messages!(FIELDS),
    failing: node!("!DIDerivedType(tag: DW_TAG_pointer_type, baseType: !DIExpression())"),
    repaired: node!(
        "!DIDerivedType(tag: DW_TAG_pointer_type, baseType: !DIBasicType(name: \"int\"))"
    ),
    explain: |case| {
        FIELDS.iter().filter(|row| row.0 == case.message).find_map(|&(_, field, class)| {
            find_node(case, |node| {
                // Elsewhere these are right: a function's type, and the file as a scope.
                let is_local = node.kind().starts_with("DILoca")
                    || node.kind().starts_with("DILexical")
                    || node.is("DILabel");
                let is_exempt =
                    (class.0 == LOCAL_SCOPE.0 || class.0 == VARIABLE_TYPE.0) && !is_local;
                wrong_kind(case, node, field, class).filter(|_| !is_exempt)
            })
        })
    },
};

pub const LIST: Rule = Rule {
    code: "di-list-element",
    text: "A list in a debug info node, such as `retainedTypes` or `templateParams`, holds only the \
           kinds of node that it is for.",
    messages: &messages!(LISTS),
    failing: node!("!DICompositeType(tag: DW_TAG_class_type, templateParams: !{!1})"),
    repaired: node!(
        "!DICompositeType(tag: DW_TAG_class_type, templateParams: !{!DITemplateTypeParameter(type: null)})"
    ),
    explain: list,
};

pub const MISSING: Rule = Rule {
    code: "di-missing-field",
    text: "Some fields that the parser lets go are needed: a file for a line, a type for a global or \
           an array's elements, a lower bound and a stride for a generic subrange.",
    messages: &messages!(REQUIRED),
    failing: node!(
        "!DISubprogram(name: \"f\", line: 4, type: !DISubroutineType(types: !{}), spFlags: 0)"
    ),
    repaired: node!(
        "!DISubprogram(name: \"f\", file: !1, line: 4, type: !DISubroutineType(types: !{}), spFlags: 0)"
    ),
    explain: |case| {
        let &(_, kind, field, value) = REQUIRED.iter().find(|row| case.says(row.0))?;
        find_node(case, |node| {
            (node.is(kind) && node.get(field).is_none()).then(|| {
                Explanation::new(format!("{} has no `{field}:`", node.name()))
                    .label(node.field_range(case, field), format!("this {kind} needs one"))
                    .help(format!("set `{field}:` to {value}"))
            })
        })
    },
};

pub const CHECKSUM: Rule = Rule {
    code: "di-checksum",
    text: "A file's checksum is in hexadecimal: 32 digits for MD5, 40 for SHA-1, 64 for SHA-256.",
    messages: &["invalid checksum"],
    failing: node!(
        "!DIFile(filename: \"b.h\", directory: \"\", checksumkind: CSK_MD5, checksum: \"d41d8cd9\")"
    ),
    repaired: node!(
        "!DIFile(filename: \"b.h\", directory: \"\", checksumkind: CSK_MD5, checksum: \"d41d8cd98f00b204e9800998ecf8427e\")"
    ),
    explain: |case| find_node(case, |file| checksum(case, file)),
};

impl Class {
    fn holds(self, case: &Case, value: &Metadata) -> bool {
        let node = NodeRef::of(case, value);
        let kind =
            node.as_ref().map(NodeRef::kind).or((*value == Metadata::Null).then_some("null"));
        self.1.split(' ').any(|each| Some(each) == kind)
    }

    fn against(self, held: &str) -> Picture {
        facts(&[("holds", &held.replace('`', "")), ("may hold", &self.1.replace(' ', ", "))])
    }
}

pub fn wrong_kind(case: &Case, node: &NodeRef, field: &str, class: Class) -> Option<Explanation> {
    let value = node.get(field).filter(|value| !class.holds(case, value))?;
    let (held, place) = (describe(case, value), node.field_range(case, field));
    let target = NodeRef::of(case, value).filter(|target| target.id.is_some());
    let help = match &target {
        Some(target) if class.0 == TUPLE.0 => {
            format!("list the elements in a tuple, as in `{field}: !{{!{}}}`", target.id?)
        }
        Some(target) if target.is("DISubroutineType") && class.0 == VARIABLE_TYPE.0 => {
            format!("use a `DW_TAG_pointer_type` whose base type is {}", target.name())
        }
        _ if class.0 == LOCAL_SCOPE.0 => {
            let own = case.function.and_then(|function| function.header.attachment("dbg")?.id());
            let own = own.map(|id| format!(", `!{id}`")).unwrap_or_default();
            format!(
                "point `{field}:` to the function's subprogram{own}, or to a lexical block in it"
            )
        }
        _ => format!("point `{field}:` to {}", class.0),
    };
    Some(
        Explanation::new(format!("`{field}:` of {} holds {held}", node.name()))
            .label(case.site().and_then(|site| site.range()), "reached from here")
            .label(place.clone(), format!("must be {}", class.0))
            .label(target.as_ref().and_then(|it| it.range(case)), "what it holds")
            .evidence(class.against(&held))
            .help(help)
            .caused_by(place),
    )
}

fn list(case: &Case) -> Option<Explanation> {
    let &(_, field, class) = LISTS.iter().find(|row| row.0 == case.message)?;
    find_node(case, |node| {
        let list = node.follow(case, field)?;
        let index = list.operands.iter().position(|element| !class.holds(case, element))?;
        let held = describe(case, &list.operands[index]);
        Some(
            Explanation::new(format!("`{field}:` of {} lists {held}", node.name()))
                .label(list.operand_range(case, index), format!("must be {}", class.0))
                .label(list.id.and(node.field_range(case, field)), "the list is used here")
                .evidence(class.against(&held))
                .help(format!("remove it from {}, or put {} in its place", list.name(), class.0)),
        )
    })
}

fn checksum(case: &Case, file: &NodeRef) -> Option<Explanation> {
    let (kind, digits) = (file.field("checksumkind")?.word()?, file.field("checksum")?.string()?);
    let sizes = [("CSK_MD5", 32), ("CSK_SHA1", 40), ("CSK_SHA256", 64)];
    let (_, wanted) = sizes.into_iter().find(|(name, _)| *name == kind)?;
    let title = if digits.len() == wanted {
        let stray = digits.chars().find(|digit| !digit.is_ascii_hexdigit())?;
        format!("the checksum holds {stray:?}, which is no hexadecimal digit")
    } else {
        format!("the checksum has {} digits, where `{kind}` has {wanted}", digits.len())
    };
    Some(
        Explanation::new(title)
            .label(
                file.field_range(case, "checksum"),
                format!("must be {wanted} hexadecimal digits"),
            )
            .help("write the whole digest, or remove `checksumkind:` and `checksum:`"),
    )
}
