//! Access tags and their types. The lens's walk finds the fault; LLVM's wording only picks the code.

use rustc_hash::FxHashSet;

use super::Rule;
use super::evidence::marked_table;
use super::places::sites;
use crate::ir::{Metadata, Module, NESTING_LIMIT};
use crate::lens::tbaa::draw_walk::draw_walk;
use crate::lens::tbaa::fault::{Fault, Rule as Broken};
use crate::lens::tbaa::node::Format::{self, New, Old};
use crate::lens::tbaa::node::Tuple;
use crate::lens::tbaa::walk::Walk;
use crate::text::{Picture, ordinal};
use crate::verifier::case::{Case, Site};
use crate::verifier::{Explanation, WIDTH};
use Broken::*;

/// A load with the tag `!0`, which is among `nodes`, and a root and two scalars to build on.
macro_rules! tagged {
    ($nodes:literal) => {
        concat!(
            "define i32 @f(ptr %p) {\n  %v = load i32, ptr %p, !tbaa !0\n  ret i32 %v\n}\n",
            $nodes,
            "\n!7 = !{!\"root\"}\n!8 = !{!\"int\", !7, i64 0}\n!9 = !{!\"float\", !7, i64 0}"
        )
    };
}

/// The same in the new format.
macro_rules! sized {
    ($nodes:literal) => {
        concat!(
            "define i32 @f(ptr %p) {\n  %v = load i32, ptr %p, !tbaa !0\n  ret i32 %v\n}\n",
            $nodes,
            "\n!7 = !{!\"root\"}\n!8 = !{!7, i64 4, !\"int\"}"
        )
    };
}

pub const RULES: &[Rule] = &[
    Rule {
        code: "tbaa-instruction",
        text: "Only `load`, `store`, `call`, `va_arg`, `atomicrmw` and `cmpxchg` may have a `!tbaa` tag.",
        messages: &[WrongInstruction.message()],
        failing: "\
define i32 @f(ptr %p) {
  %q = getelementptr i32, ptr %p, i64 1, !tbaa !0
  %v = load i32, ptr %q
  ret i32 %v
}
!0 = !{!1, !1, i64 0}
!1 = !{!\"int\", !2, i64 0}
!2 = !{!\"root\"}",
        repaired: "\
define i32 @f(ptr %p) {
  %q = getelementptr i32, ptr %p, i64 1
  %v = load i32, ptr %q, !tbaa !0
  ret i32 %v
}
!0 = !{!1, !1, i64 0}
!1 = !{!\"int\", !2, i64 0}
!2 = !{!\"root\"}",
        explain,
    },
    Rule {
        code: "tbaa-tag-operands",
        text: "A tag is a base type, an access type and an offset, then a size in the new format, then \
               perhaps an immutability flag. The access type decides the format.",
        messages: &[
            EmptyTag.message(),
            NotStructPath.message(),
            TagOperandCount(Old).message(),
            TagOperandCount(New).message(),
            TypeNotNode.message(),
        ],
        failing: sized!("!0 = !{!8, !8, i64 0}"),
        repaired: sized!("!0 = !{!8, !8, i64 0, i64 4}"),
        explain,
    },
    Rule {
        code: "tbaa-immutable-flag",
        text: "A tag's optional last operand says whether the memory never changes. It is 0 or 1.",
        messages: &[FlagNotConstant.message(), FlagNotBoolean.message()],
        failing: tagged!("!0 = !{!8, !8, i64 0, i64 4}"),
        repaired: tagged!("!0 = !{!8, !8, i64 0, i64 1}"),
        explain,
    },
    Rule {
        code: "tbaa-size",
        text: "In the new format each access, type and field has a size in bytes, an integer constant.",
        messages: &[
            AccessSizeNotConstant.message(),
            TypeSizeNotConstant.message(),
            FieldSizeNotConstant.message(),
        ],
        failing: sized!("!0 = !{!8, !8, i64 0, !\"4\"}"),
        repaired: sized!("!0 = !{!8, !8, i64 0, i64 4}"),
        explain,
    },
    Rule {
        code: "tbaa-offset-constant",
        text: "The offset of a tag, and of each field of a type, is an integer constant.",
        messages: &[OffsetNotConstant.message(), FieldOffsetNotConstant.message()],
        failing: tagged!("!0 = !{!8, !8, !\"0\"}"),
        repaired: tagged!("!0 = !{!8, !8, i64 0}"),
        explain,
    },
    Rule {
        code: "tbaa-offset-width",
        text: "A tag's offset and the offsets of the types on its path all have one integer type, since \
               the walk subtracts one from another.",
        messages: &[
            OffsetWidth { expected: None }.message(),
            FieldOffsetWidth { expected: 0 }.message(),
        ],
        failing: tagged!("!0 = !{!8, !8, i32 0}"),
        repaired: tagged!("!0 = !{!8, !8, i64 0}"),
        explain,
    },
    Rule {
        code: "tbaa-offset-order",
        text: "A struct type lists its fields by offset. Two may share an offset, but none may go back.",
        messages: &[FieldOffsetDecreases { previous: 0 }.message()],
        failing: tagged!("!0 = !{!1, !8, i64 0}\n!1 = !{!\"pair\", !9, i64 4, !8, i64 0}"),
        repaired: tagged!("!0 = !{!1, !8, i64 0}\n!1 = !{!\"pair\", !8, i64 0, !9, i64 4}"),
        explain,
    },
    Rule {
        code: "tbaa-type-operands",
        text: "A struct type is a name, then a type and an offset for each field. In the new format it is \
               a parent, a size and a name, then a type, an offset and a size for each field.",
        messages: &[
            TypeOperandCount(Old).message(),
            TypeOperandCount(New).message(),
            NameNotString.message(),
            FieldNotNode.message(),
        ],
        failing: tagged!("!0 = !{!1, !8, i64 0}\n!1 = !{!\"pair\", !8, i64 0, !9}"),
        repaired: tagged!("!0 = !{!1, !8, i64 0}\n!1 = !{!\"pair\", !8, i64 0, !9, i64 4}"),
        explain,
    },
    Rule {
        code: "tbaa-access-scalar",
        text: "In the old format the access type is a scalar: a name, a parent and perhaps the offset 0, \
               with parents of the same form up to a root.",
        messages: &[AccessNotScalar.message()],
        failing: tagged!("!0 = !{!1, !1, i64 0}\n!1 = !{!\"pair\", !8, i64 0, !9, i64 4}"),
        repaired: tagged!("!0 = !{!1, !8, i64 0}\n!1 = !{!\"pair\", !8, i64 0, !9, i64 4}"),
        explain,
    },
    Rule {
        code: "tbaa-cycle",
        text: "No type may contain itself, or the walk from a tag's base type would never end.",
        messages: &[Cycle.message()],
        failing: tagged!("!0 = !{!1, !8, i64 0}\n!1 = !{!\"list\", !1, i64 0, !9, i64 4}"),
        repaired: tagged!("!0 = !{!1, !8, i64 0}\n!1 = !{!\"list\", !8, i64 0, !9, i64 4}"),
        explain,
    },
    Rule {
        code: "tbaa-offset-field",
        text: "A tag's offset is where a field starts. Each hop takes off the offset of the field that it \
               enters, and nothing may be left at a scalar.",
        messages: &[OffsetAtScalar { left: 0 }.message(), BeforeFirstField { left: 0 }.message()],
        failing: tagged!("!0 = !{!1, !8, i64 6}\n!1 = !{!\"pair\", !9, i64 0, !8, i64 4}"),
        repaired: tagged!("!0 = !{!1, !8, i64 4}\n!1 = !{!\"pair\", !9, i64 0, !8, i64 4}"),
        explain,
    },
    Rule {
        code: "tbaa-access-path",
        text: "The walk from a tag's base type, through the field at its offset, must meet its access type.",
        messages: &[AccessNotOnPath.message()],
        failing: tagged!("!0 = !{!1, !8, i64 4}\n!1 = !{!\"pair\", !8, i64 0, !9, i64 4}"),
        repaired: tagged!("!0 = !{!1, !8, i64 0}\n!1 = !{!\"pair\", !8, i64 0, !9, i64 4}"),
        explain,
    },
];

fn explain(case: &Case) -> Option<Explanation> {
    let (site, walk) = faulty_walk(case)?;
    let fault = walk.fault.as_ref()?;
    let attachment = site.attachments.iter().find(|attachment| attachment.kind == "tbaa")?;
    let (tag, node) = (&walk.tag, &fault.node);
    let title = match (fault.rule, walk.hops.first(), &walk.access) {
        (WrongInstruction, ..) => format!("`{}` cannot have a TBAA tag", site.opcode.keyword()),
        (AccessNotOnPath, Some(base), Some(access)) => format!(
            "tag {tag} claims `{0}` at offset {1} of `{2}`, but the walk never meets `{0}`",
            access.label(),
            base.offset,
            base.ty.label()
        ),
        _ => walk.complaint()?,
    };

    let mut evidence = Picture::default();
    draw_walk(&mut evidence, case.module, &walk, None, WIDTH);
    // The rows after the hops would repeat the title and the snippet.
    evidence.rows.truncate(walk.path().len());
    if node != tag || walk.hops.is_empty() {
        evidence.gap();
        evidence.rows.extend(operands(&walk, fault).rows);
    }

    let value = fault.operand.and_then(|at| node.node.operands.get(at)).and_then(Metadata::value);
    let place = case.range_of(value.map_or(&node.node.text, |value| &value.text));
    let note = match fault.operand {
        Some(at) => format!("the {} is {}", role(&walk, node, at), node.quote(at)),
        None => format!("has {} operands", node.count()),
    };
    let explanation = Explanation::new(title)
        .label(case.range_of(&attachment.text).or(site.range()), "tagged here")
        .evidence(evidence)
        .help(help(case.module, &walk, fault));
    Some(match fault.rule {
        WrongInstruction => explanation,
        _ => explanation.label(place.clone(), note).caused_by(place),
    })
}

/// LLVM prints some faults of a type with no instruction: they belong to the first that reaches it.
fn faulty_walk<'a>(case: &Case<'a>) -> Option<(Site<'a>, Walk)> {
    let fitting = |site: Site<'a>| {
        let walk = Walk::of(case.module, &site)?;
        let fault = walk.fault.as_ref()?;
        // A walk that finds no field also misses its access type, and LLVM reports both.
        let is_sequel =
            matches!(fault.rule, BeforeFirstField { .. }) && case.says(AccessNotOnPath.message());
        // The walk stops at its first fault, which says nothing of a second one in the same type.
        (case.says(fault.rule.message()) || is_sequel).then_some((site, walk))
    };
    if let Some(site) = case.site() {
        return fitting(site);
    }
    let printed = case.nodes().next();
    sites(case.function?)
        .filter_map(fitting)
        .find(|(_, walk)| walk.fault.as_ref().is_some_and(|it| it.node.id == printed))
}

/// A node written in place is too long to repeat.
fn brief(node: &Tuple) -> String {
    node.id.map_or("the marked node".to_owned(), |id| format!("!{id}"))
}

/// The operands of the faulty node by their roles.
fn operands(walk: &Walk, fault: &Fault) -> Picture {
    let node = &fault.node;
    let row = |at: usize| {
        let cells = [ordinal(at), role(walk, node, at), node.quote(at).replace('`', "")];
        (fault.operand == Some(at), cells)
    };
    marked_table(["", "read as", "operand"], (0..node.count()).map(row))
}

fn role(walk: &Walk, node: &Tuple, at: usize) -> String {
    let is_scalar = node.count() <= 3 && walk.hops.is_empty();
    let roles: &[&str] = match (*node == walk.tag, walk.format) {
        (true, Old) => &["base type", "access type", "offset", "immutability flag"],
        (true, New) => &["base type", "access type", "offset", "size", "immutability flag"],
        (false, Old) if is_scalar => &["name", "parent", "offset"],
        (false, Old) => &["name"],
        (false, New) => &["parent", "size", "name"],
    };
    match roles.get(at) {
        Some(role) => (*role).to_owned(),
        None if *node == walk.tag => "extra".to_owned(),
        None => {
            let (first, stride) = walk.format.field_layout();
            let part = ["type", "offset", "size"][(at - first) % stride];
            format!("{part} of the {} field", ordinal((at - first) / stride))
        }
    }
}

fn help(module: &Module, walk: &Walk, fault: &Fault) -> String {
    let (tag, node) = (&walk.tag, &fault.node);
    let found = fault.operand.map(|at| node.quote(at)).unwrap_or_default();
    let (tag, node) = (brief(tag), brief(node));
    let replace = |with: &str| format!("in {node}, replace {found} with {with}");
    match fault.rule {
        WrongInstruction => format!("remove `!tbaa {}`, or move it to the load or store", walk.tag),
        EmptyTag | NotStructPath | TagOperandCount(Old) => {
            format!("write {tag} as `!{{BASE, ACCESS, i64 OFFSET}}`, or remove the tag")
        }
        TagOperandCount(New) => format!(
            "the access type is in the new format, so write {tag} as \
             `!{{BASE, ACCESS, i64 OFFSET, i64 SIZE}}`"
        ),
        FlagNotConstant | FlagNotBoolean => {
            replace("`i64 1` if the memory never changes, or else remove it")
        }
        AccessSizeNotConstant | TypeSizeNotConstant | FieldSizeNotConstant => {
            replace("the size in bytes, as an `i64`")
        }
        OffsetNotConstant | FieldOffsetNotConstant => replace("the offset in bytes, as an `i64`"),
        TypeNotNode | FieldNotNode => replace("the node of a type"),
        NameNotString => replace("the type's name, such as `!\"pair\"`"),
        AccessNotScalar => format!(
            "in {tag}, name the scalar that is accessed; or write {node} as \
             `!{{!\"NAME\", PARENT, i64 0}}`, with parents that end at a root"
        ),
        Cycle => {
            replace("a type that does not contain this one; a pointer field has a scalar type")
        }
        TypeOperandCount(_) => format!("complete the last field of {node}, or remove it"),
        FieldOffsetWidth { expected } | OffsetWidth { expected: Some(expected) } => {
            let offset = fault.operand.and_then(|at| fault.node.number(at)).unwrap_or_default();
            replace(&format!("`i{expected} {offset}`"))
        }
        FieldOffsetDecreases { previous } => {
            format!("in {node}, move the field at {found} before the one at {previous}")
        }
        OffsetWidth { expected: None }
        | OffsetAtScalar { .. }
        | BeforeFirstField { .. }
        | AccessNotOnPath => reroute(module, walk),
    }
}

/// Offers an offset that leads to the access type, and the access type that the offset leads to.
fn reroute(module: &Module, walk: &Walk) -> String {
    let offset = walk.hops.first().zip(walk.access.as_ref()).and_then(|(base, access)| {
        let entered = walk.hops.iter().find(|hop| hop.ty == *access);
        let start = entered.and_then(|hop| base.offset.checked_sub(hop.offset));
        start.or_else(|| {
            offset_of(module, walk.format, &base.ty, access, &mut FxHashSet::default(), 0)
        })
    });
    let leaves = walk.hops.iter().rev().filter(|hop| !hop.ty.is_root());
    let leaf = leaves.take_while(|hop| hop.offset == 0 && hop.ty.count() <= 3).last();
    let leaf = leaf.filter(|_| walk.fault.as_ref().is_some_and(|it| it.rule == AccessNotOnPath));
    let ways = [
        offset.map(|offset| format!("offset {offset}")),
        leaf.map(|hop| format!("access type `{}` ({})", hop.ty.label(), hop.ty)),
    ];
    match ways.into_iter().flatten().collect::<Vec<_>>().join(", or ").as_str() {
        "" => format!("in {}, use a base type that holds the access type", brief(&walk.tag)),
        ways => format!("in {}, use {ways}", brief(&walk.tag)),
    }
}

fn offset_of(
    module: &Module,
    format: Format,
    ty: &Tuple,
    wanted: &Tuple,
    seen: &mut FxHashSet<Tuple>,
    depth: usize,
) -> Option<u64> {
    if ty == wanted {
        return Some(0);
    }
    if depth > NESTING_LIMIT || !seen.insert(ty.clone()) {
        return None;
    }
    // Of fields that share an offset, a walk only ever enters the last.
    ty.fields(format).chunk_by(|a, b| a.offset == b.offset).find_map(|sharing| {
        let field = sharing.last()?;
        let child = ty.child(module, field.operand)?;
        offset_of(module, format, &child, wanted, seen, depth + 1)?.checked_add(field.offset?)
    })
}

#[cfg(test)]
mod tests {
    use crate::verifier::rules::calls::tests::explained;

    #[test]
    fn a_missed_access_type_gets_both_repairs() {
        let ir = tagged!("!0 = !{!1, !8, i64 4}\n!1 = !{!\"pair\", !8, i64 0, !9, i64 4}");
        insta::assert_snapshot!(explained(ir), @r#"
        2: tag !0 claims `int` at offset 4 of `pair`, but the walk never meets `int`
           pair     +4  │ +0 int │[+4 float]│
           └ float  +0  │[+0 root]│
         ✗   └ root +0  root
        help: in !0, use offset 0, or access type `float` (!9)
        "#);
    }
}
