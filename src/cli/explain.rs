//! `irstep explain`: the rule behind a finding's code.

use anyhow::{Context, Result};

use super::{Exit, output};
use crate::text::{Ink, Picture, nearest};
use crate::verifier::{KERNEL_RULES, WARNINGS, WIDTH, all_rules, rule_named};

#[derive(clap::Args)]
pub struct Args {
    /// A code that `irstep verify` prints, such as `dominance`; without one, lists them all
    code: Option<String>,
}

const PARSE: [&str; 3] = [
    "LLVM's parser checks syntax, and also that names are defined and that types agree. It stops at its first error.",
    "define i32 @f(i64 %x) {\n  ret i32 %x\n}",
    "define i32 @f(i64 %x) {\n  %low = trunc i64 %x to i32\n  ret i32 %low\n}",
];

pub fn run(Args { code }: Args) -> Result<Exit> {
    let codes =
        || all_rules().chain(WARNINGS).chain(KERNEL_RULES).map(|rule| rule.code).chain(["parse"]);
    let Some(code) = code else {
        output::print(|out| codes().try_for_each(|code| writeln!(out, "{code}")))?;
        return Ok(Exit::Success);
    };
    let found = rule_named(&code)
        .map(|rule| [rule.text, rule.failing, rule.repaired])
        .or((code == "parse").then_some(PARSE));
    let [text, failing, repaired] = found.with_context(|| {
        let nearest = nearest(&code, codes(), 0.0)[0];
        format!("there is no code `{code}`; the nearest is `{nearest}`, and `irstep explain` lists them all")
    })?;
    let mut rule = Picture::default();
    rule.say(None, Ink::Plain, 0, WIDTH, text);
    let language = if KERNEL_RULES.iter().any(|rule| rule.code == code) { "c" } else { "llvm" };
    let example = |ir: &str| format!("```{language}\n{}\n```", ir.trim_matches('\n'));
    output::print(|out| {
        writeln!(
            out,
            "{code}\n\n{rule}\nThis fails:\n\n{}\n\nRepaired:\n\n{}",
            example(failing),
            example(repaired)
        )
    })?;
    Ok(Exit::Success)
}
