//! Hands the user's `--llvm-arg`s to LLVM, and refuses those that only `opt` or `llc` would obey.

use crate::llvm;
use crate::protocol::Refusal;

/// The library takes these, but it is the program around it that acts on them.
const UNHEEDED: &str = "whole-program-visibility print-pipeline-passes stats stats-json \
    time-passes time-passes-per-run help help-hidden help-list help-list-hidden version";

/// The programs' options that irstep has in another form.
const EQUIVALENTS: &[(&str, &str)] = &[
    ("passes p", "--passes"),
    ("O0 O1 O2 O3 Os Oz", "-O"),
    ("mtriple march", "--triple"),
    ("mcpu", "--cpu"),
    ("mattr", "--features"),
    ("relocation-model", "--relocation-model"),
    ("code-model", "--code-model"),
    ("data-layout", "--data-layout"),
    ("aa-pipeline", "--aa-pipeline"),
    ("load load-pass-plugin", "--load-pass-plugin"),
    ("strip-debug", "--strip-debug"),
    ("verify-each", "--verify-each"),
];

/// How the names of the programs' other options begin, as far as those bear on passes.
const PROGRAMS_OWN: &str = "vector-library disable-loop-unrolling enable-loopfusion pgo-kind \
    cspgo-kind pgo-cold-func-opt profile-file profile-remapping-file memory-profile-file passes-ep- \
    disable-builtin enable-builtin disable-simplify-libcalls debugify enable-debugify enable-profcheck \
    debug-info-for-profiling pseudo-probe-for-profiling codegen-opt-level discard-value-names \
    unified-lto float-abi fp-contract frame-pointer denormal-fp-math exception-model emulated-tls \
    pass-remarks-output debug-pass-manager disable-verify";

pub fn set(arguments: &[String]) -> Result<(), Refusal> {
    let names = arguments
        .iter()
        .filter_map(|it| it.strip_prefix('-')?.trim_start_matches('-').split('=').next());
    if let Some(name) = names.clone().find(|name| has_word(UNHEEDED, name)) {
        return Err(belongs_to_opt(name));
    }
    if arguments.is_empty() {
        return Ok(());
    }
    let Err(error) = llvm::set_options(arguments) else { return Ok(()) };
    let complaint = error.to_string().replace("irstep: ", "").replace("  Try: 'irstep --help'", "");
    let is_unknown = |name: &&str| {
        let mut unknown = complaint.lines().filter(|line| line.starts_with("Unknown command line"));
        unknown.any(|line| {
            line.split(['\'', '=']).nth(1).is_some_and(|it| it.trim_start_matches('-') == *name)
        })
    };
    let is_programs_own = |name: &&str| {
        equivalent(name).is_some() || PROGRAMS_OWN.split(' ').any(|start| name.starts_with(start))
    };
    Err(match names.filter(is_unknown).find(is_programs_own) {
        Some(name) => belongs_to_opt(name),
        None => Refusal::Usage(format!("--llvm-arg: {}", complaint.trim())),
    })
}

fn belongs_to_opt(name: &str) -> Refusal {
    let remedy = equivalent(name).map(|flag| format!("\nirstep has {flag} for that"));
    Refusal::Usage(format!(
        "--llvm-arg: -{name} is an option of the program `opt`, and does nothing in LLVM's library, \
         which irstep runs{}",
        remedy.unwrap_or_default()
    ))
}

fn equivalent(name: &str) -> Option<&'static str> {
    EQUIVALENTS.iter().find(|(names, _)| has_word(names, name)).map(|&(_, flag)| flag)
}

fn has_word(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
}
