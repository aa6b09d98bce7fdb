//! The operand bundles of `llvm.assume`.

use super::{Called, Rule};
use crate::ir::Type;
use crate::verifier::Explanation;
use crate::verifier::case::Case;
use crate::verifier::rules::evidence::facts;

pub const BUNDLE: Rule = Rule {
    code: "assume-bundle",
    text: "A bundle of `llvm.assume` is named after an attribute. It holds the value that has the \
           attribute, then the attribute's integer if it takes one.",
    messages: &[
        "tags must be valid attribute names",
        "assumptions should",
        "first argument should be a pointer",
        "second argument should be an integer",
        "third argument should be an integer",
        "this attribute has no argument",
        "this attribute should have",
        "too many arguments",
    ],
    failing: "define void @f(ptr %p) {\n  call void @llvm.assume(i1 true) [ \"align\"(ptr %p) ]\n  ret void\n}",
    repaired: "define void @f(ptr %p) {\n  call void @llvm.assume(i1 true) [ \"align\"(ptr %p, i64 8) ]\n  ret void\n}",
    explain: bundle,
};

/// Each tag's forms, as the kinds of their operands.
fn forms(tag: &str) -> Option<&'static [&'static str]> {
    Some(match tag {
        "align" => &["pointer, integer", "pointer, integer, integer"],
        "dereferenceable" | "dereferenceable_or_null" => &["pointer, integer"],
        "separate_storage" => &["pointer, pointer"],
        "nonnull" | "noalias" | "nofree" => &["pointer"],
        "noundef" => &["pointer", "integer", "value"],
        "cold" => &[""],
        _ => return None,
    })
}

fn bundle(case: &Case) -> Option<Explanation> {
    let called = Called::of(case).filter(|called| called.name == "llvm.assume")?;
    let mut bundles = called.call.bundles.iter().filter(|bundle| bundle.tag != "ignore");
    if case.says("tags must be") {
        // With several unfamiliar tags, some may be attributes after all.
        let mut unknown = bundles.filter(|bundle| forms(&bundle.tag).is_none());
        let tag = &unknown.next().filter(|_| unknown.next().is_none())?.tag;
        return Some(
            Explanation::new(format!("`\"{tag}\"` is not an attribute that can be assumed"))
                .label(case.range_of(tag).or(called.site.range()), "no attribute has this name")
                .help("use a tag such as `\"align\"`, `\"nonnull\"` or `\"dereferenceable\"`, or `\"ignore\"` to drop it"),
        );
    }
    bundles.find_map(|bundle| {
        let kinds =
            called.site.operands.get(bundle.operands.clone())?.iter().map(|value| match value.ty {
                Type::Ptr(_) => "pointer",
                Type::Int(_) => "integer",
                _ => "value",
            });
        let (tag, actual) = (&bundle.tag, kinds.collect::<Vec<_>>().join(", "));
        let forms = forms(tag).filter(|forms| !forms.contains(&actual.as_str()))?;
        let mut rows = vec![("written", format!("\"{tag}\"({actual})"))];
        rows.extend(forms.iter().map(|form| ("allowed", format!("\"{tag}\"({form})"))));
        Some(
            Explanation::new(format!("the `\"{tag}\"` assumption has the wrong operands"))
                .label(case.range_of(tag).or(called.site.range()), format!("given ({actual})"))
                .evidence(facts(&rows))
                .help(format!("write it as `\"{tag}\"({})`", forms[0])),
        )
    })
}
