//! Which attributes go together, and where each may stand.

use super::{Holder, Rule, argument, quoted};
use crate::ir::Attribute;
use crate::text::ordinal;
use crate::verifier::Explanation;
use crate::verifier::case::Case;

pub const CONFLICT: Rule = Rule {
    code: "attribute-conflict",
    text: "Attributes that contradict each other, or that each choose how an argument is passed, cannot be combined.",
    messages: &[
        "are incompatible!",
        "are mutually exclusive",
        "'immarg' is incompatible with other",
    ],
    failing: "declare void @f(i8 zeroext signext %x)",
    repaired: "declare void @f(i8 zeroext %x)",
    explain: conflict,
};

fn conflict(case: &Case) -> Option<Explanation> {
    let holders = Holder::all(case);
    if case.says("writable") && !case.says("Attributes writable") {
        let function = holders.first()?;
        let memory = ["memory", "readonly", "readnone"]
            .iter()
            .find_map(|name| function.attributes.find(name))?;
        let holder = holders.iter().find(|holder| holder.attributes.has("writable"))?;
        let title = format!(
            "{} is `writable`, but {} may not write through its arguments",
            holder.name, function.name
        );
        let explanation = holder.mark(
            Explanation::new(title),
            holder.attributes.find("writable")?,
            "allows writes",
        );
        let explanation = function.mark(explanation, memory, "forbids them");
        return Some(
            explanation.help("remove `writable`, or allow writes with `memory(argmem: readwrite)`"),
        );
    }
    let words: Vec<&str> = case.message.split([' ', '\'', ',']).collect();
    holders.iter().find_map(|holder| {
        let is_named = |attribute: &&Attribute| match case.says("'immarg'") {
            true => holder.attributes.has("immarg") && attribute.name != "range",
            // `inreg` may go with `sret`.
            false => {
                words.contains(&attribute.name.as_str())
                    && !(attribute.name == "inreg" && holder.attributes.has("sret"))
            }
        };
        let mut named: Vec<&Attribute> = holder.attributes.iter().filter(is_named).collect();
        named.sort_by_key(|attribute| attribute.name != "immarg");
        let one = *named.first()?;
        let other = *named.iter().find(|other| other.name != one.name)?;
        let title = format!("{} cannot be both `{}` and `{}`", holder.name, one.name, other.name);
        let explanation = holder.mark(Explanation::new(title), one, "this");
        let explanation = holder.mark(explanation, other, format!("conflicts with `{}`", one.name));
        Some(explanation.help(format!("remove `{}` or `{}`", one.text, other.text)))
    })
}

pub const REQUIRES: Rule = Rule {
    code: "attribute-requires",
    text: "Some attributes hold only beside another: `optnone` needs `noinline`, and `jumptable` needs `unnamed_addr`.",
    messages: &[
        "Attribute 'optnone' requires",
        "Attribute 'jumptable' requires",
        "' present without ",
    ],
    failing: "declare void @f() optnone",
    repaired: "declare void @f() noinline optnone",
    explain: |case| {
        let (name, needed) = (quoted(case.message)?, case.message.split(['\'', '`']).nth(3)?);
        let holder = Holder::all(case).into_iter().next()?;
        let title = format!("{} has `{name}` without `{needed}`", holder.name);
        let explanation = holder.mark(
            Explanation::new(title),
            holder.attributes.find(name)?,
            format!("needs `{needed}`"),
        );
        let rivals = ["alwaysinline", "optsize", "minsize", "optdebug"].into_iter();
        let rivals: Vec<_> =
            rivals.filter(|it| name == "optnone" && holder.attributes.has(it)).collect();
        let step = match rivals.is_empty() {
            true => format!("add `{needed}` to {}", holder.name),
            false => format!("write `{needed}` in place of `{}`", rivals.join("` and `")),
        };
        Some(explanation.help(format!("{step}, or remove `{name}`")))
    },
};

pub const REPEATED: Rule = Rule {
    code: "attribute-repeated",
    text: "`sret`, `nest`, `returned`, `swiftself`, `swiftasync` and `swifterror` each give a role that only one parameter can have.",
    messages: &["Cannot have multiple '", "More than one parameter has attribute"],
    failing: "declare void @f(ptr nest %a, ptr nest %b)",
    repaired: "declare void @f(ptr nest %a, ptr %b)",
    explain: |case| {
        let name =
            quoted(case.message).or(case.message.trim_end_matches('!').rsplit(' ').next())?;
        let holders = Holder::all(case);
        let mut marked =
            holders.iter().filter_map(|holder| Some((holder, holder.attributes.find(name)?)));
        let ((first, one), (second, other)) = (marked.next()?, marked.next()?);
        let title = format!("both {} and {} are `{name}`", first.name, second.name);
        let explanation = first.mark(
            second.mark(Explanation::new(title), other, "again here"),
            one,
            "first here",
        );
        Some(
            explanation
                .help(format!("remove `{name}` from {} or from {}", first.name, second.name)),
        )
    },
};

pub const ORDER: Rule = Rule {
    code: "attribute-parameter-order",
    text: "`sret` goes on the first or second parameter, and `inalloca` on the last.",
    messages: &[
        "'sret' is not on first or second parameter",
        "inalloca isn't on the last parameter",
    ],
    failing: "declare void @f(i32 %a, i32 %b, ptr sret(i64) %out)",
    repaired: "declare void @f(ptr sret(i64) %out, i32 %a, i32 %b)",
    explain: |case| {
        let (name, place) =
            if case.says("sret") { ("sret", "first or second") } else { ("inalloca", "last") };
        let parameters: Vec<Holder> =
            Holder::all(case).into_iter().filter(|holder| holder.is_parameter).collect();
        let index = parameters.iter().position(|holder| holder.attributes.has(name))?;
        let holder = &parameters[index];
        let explanation =
            Explanation::new(format!("{} is `{name}`, but does not come {place}", holder.name));
        let text = format!("on the {} of {} parameters", ordinal(index), parameters.len());
        let explanation = holder.mark(explanation, holder.attributes.find(name)?, text);
        Some(explanation.help(format!(
            "make {} the {place} parameter, in the callee and at each call",
            holder.name
        )))
    },
};

pub const POSITION: Rule = Rule {
    code: "attribute-position",
    text: "Each attribute belongs on functions, parameters or results. `immarg` and `elementtype` are \
           for intrinsics, and `builtin` and `elementtype` for calls.",
    messages: &[
        "' does not apply to",
        "immarg attribute only applies to intrinsics",
        "Attribute 'builtin' can only be applied to a callsite",
        "Attribute 'elementtype' can only be applied to",
    ],
    failing: "declare void @f(i32 immarg %x)",
    repaired: "declare void @f(i32 %x)",
    explain: position,
};

fn position(case: &Case) -> Option<Explanation> {
    let name = quoted(case.message).unwrap_or("immarg").split(['(', ' ']).next()?;
    let holders = Holder::all(case);
    let (holder, attribute) = holders.iter().find_map(|holder| {
        let kind = match (holder.ty, holder.is_parameter) {
            (None, _) => "to functions",
            (_, true) => "to parameters",
            _ => "to function return values",
        };
        let is_meant = !case.says("does not apply") || case.says(kind);
        Some((holder, holder.attributes.find(name).filter(|_| is_meant)?))
    })?;
    let reason = match name {
        _ if case.says("does not apply") => "it has no meaning in this position".to_owned(),
        _ if case.says("callsite") => "only a call may have it".to_owned(),
        "elementtype" => {
            format!("only intrinsics and inline assembly read `{}` from it", argument(attribute))
        }
        _ => format!("{} is not an intrinsic", holders[0].name),
    };
    let explanation = Explanation::new(format!("`{name}` cannot stand on {}", holder.name));
    Some(
        holder
            .mark(explanation, attribute, reason)
            .help(format!("remove `{}` from {}", attribute.text, holder.name)),
    )
}
