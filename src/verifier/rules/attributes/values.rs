//! The values that attributes take.

use super::{Holder, Rule, argument, nearest, quoted};
use crate::ir::Attribute;
use crate::verifier::Explanation;
use crate::verifier::case::Case;
use crate::verifier::rules::evidence::facts;

pub const CHOICE: Rule = Rule {
    code: "attribute-value",
    text: "A string attribute that LLVM knows takes one of a fixed set of values, in lower case.",
    messages: &["invalid value for '"],
    failing: "declare void @f() \"frame-pointer\"=\"nonleaf\"",
    repaired: "declare void @f() \"frame-pointer\"=\"non-leaf\"",
    explain: choice,
};

fn choice(case: &Case) -> Option<Explanation> {
    let name = quoted(case.message)?;
    let (choices, note): (&[&str], _) = match name {
        "frame-pointer" => (&["all", "non-leaf", "non-leaf-no-reserve", "reserved", "none"], ""),
        "sign-return-address" => (&["all", "non-leaf", "none"], ""),
        "sign-return-address-key" => (&["a_key", "b_key"], ""),
        "denormal-fp-math" | "denormal-fp-math-f32" => {
            (&["ieee", "preserve-sign", "positive-zero", "dynamic"], " (one, or two with a comma)")
        }
        "branch-target-enforcement" | "branch-protection-pauth-lr" | "guarded-control-stack" => {
            (&[], "no value")
        }
        _ if name.ends_with("-fp-math") => (&["true", "false"], ""),
        "no-jump-tables"
        | "no-inline-line-tables"
        | "less-precise-fpmad"
        | "profile-sample-accurate"
        | "use-sample-profile" => (&["true", "false"], ""),
        _ => return None,
    };
    let value = case.message.split_once("attribute:")?.1.trim();
    let (holder, attribute) = carrier(case, name, value)?;
    let help = match nearest(value, choices.iter().copied()) {
        Some(choice) => format!("use an allowed value, such as `\"{name}\"=\"{choice}\"`"),
        None => format!("write just `\"{name}\"` to turn it on, or leave it out"),
    };
    let explanation = Explanation::new(format!("`\"{value}\"` is not a value of `\"{name}\"`"));
    Some(
        holder
            .mark(explanation, &attribute, "unknown value")
            .evidence(facts(&[
                ("written", format!("\"{value}\"")),
                ("allowed", choices.join(", ") + note),
            ]))
            .help(help)
            .caused_by(case.range_of(&attribute.text)),
    )
}

/// What has the attribute with this value. For a boolean attribute, LLVM names no function.
fn carrier<'a>(case: &'a Case<'a>, name: &str, value: &str) -> Option<(Holder<'a>, Attribute)> {
    let functions = case.module.functions.iter().map(|function| Holder::of(case, function));
    Holder::all(case).into_iter().chain(functions).find_map(|holder| {
        let attribute = holder
            .attributes
            .iter()
            .find(|each| each.name == name && argument(each).trim() == value)?
            .clone();
        Some((holder, attribute))
    })
}

pub const NUMBER: Rule = Rule {
    code: "attribute-value-form",
    text: "A string attribute that gives a count takes decimal digits that fit 32 bits, and one that gives a name is not empty.",
    messages: &[
        "\" takes an unsigned integer",
        "\"patchable-function-entry-section\" must not be empty",
    ],
    failing: "declare void @f() \"warn-stack-size\"=\"4k\"",
    repaired: "declare void @f() \"warn-stack-size\"=\"4096\"",
    explain: |case| {
        let name = quoted(case.message)?;
        let value = case.message.split_once(':').map_or("", |(_, value)| value.trim());
        let (holder, attribute) = carrier(case, name, value)?;
        let fault = match value.chars().find(|c| !c.is_ascii_digit()) {
            Some(other) => format!("`{other}` is not a digit"),
            None if value.is_empty() => "the value is empty".to_owned(),
            None => "this does not fit 32 bits".to_owned(),
        };
        let required = if case.says("empty") {
            "the name of a section"
        } else {
            "a number from 0 to 4294967295"
        };
        let explanation =
            Explanation::new(format!("`\"{name}\"` of {} is not {required}", holder.name));
        Some(
            holder
                .mark(explanation, &attribute, fault)
                .help(format!("give it {required}, or remove it")),
        )
    },
};

pub const VSCALE: Rule = Rule {
    code: "vscale-range",
    text: "The bounds of `vscale_range` are powers of 2, the least first. A maximum of 0 means no bound.",
    messages: &["'vscale_range' m"],
    failing: "declare void @f() vscale_range(1, 12)",
    repaired: "declare void @f() vscale_range(1, 16)",
    explain: |case| {
        let holder = Holder::all(case).into_iter().next()?;
        let attribute = holder.attributes.find("vscale_range")?;
        let mut bounds =
            argument(attribute).split(',').map(|bound| bound.trim().parse::<u32>().map(u64::from));
        let least = bounds.next()?.ok()?;
        let most = bounds.next().unwrap_or(Ok(least)).ok()?;
        let fault = if case.says("greater than 0") {
            "the minimum is 0".to_owned()
        } else if case.says("greater than maximum") {
            format!("the minimum, {least}, is above the maximum, {most}")
        } else {
            format!("{} is not a power of 2", if case.says("minimum") { least } else { most })
        };
        let (low, high) = match most {
            0 => (least, 0),
            _ => (least.min(most), least.max(most).next_power_of_two()),
        };
        let explanation =
            Explanation::new(format!("`{}` is not a range that `vscale` can have", attribute.text));
        let help = format!(
            "write `vscale_range({}, {high})`, which covers these bounds",
            1u64 << low.max(1).ilog2()
        );
        Some(holder.mark(explanation, attribute, fault).help(help))
    },
};
