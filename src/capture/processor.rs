//! Checks `--cpu` and `--features`. LLVM only warns of a name that it does not know, and goes on.

use crate::llvm::{MachineSettings, TargetMachine, host_processor};
use crate::protocol::Refusal;
use crate::text::{CLOSE, nearest};
use crate::trace::Options;

/// `options` with this machine's processor and features in place of `native`.
pub fn resolve_native(mut options: Options) -> Options {
    if options.cpu.as_deref() == Some("native") {
        let (cpu, features) = host_processor();
        let features = [Some(features), options.tuning.features].into_iter().flatten();
        options.tuning.features = Some(features.collect::<Vec<_>>().join(","));
        options.cpu = Some(cpu);
    }
    options
}

/// The first option that means nothing without a target.
pub fn needing_a_target(options: &Options) -> Option<&'static str> {
    let given = [
        ("--cpu", &options.cpu),
        ("--features", &options.tuning.features),
        ("--relocation-model", &options.tuning.relocation_model),
        ("--code-model", &options.tuning.code_model),
    ];
    given.into_iter().find(|(_, value)| value.is_some()).map(|(flag, _)| flag)
}

pub fn check_names(triple: &str, settings: &MachineSettings) -> Result<(), Refusal> {
    if settings.cpu.is_empty() && settings.features.is_empty() {
        return Ok(());
    }
    let comments = TargetMachine::comments_on(triple, settings);
    if comments.starts_with("Available") {
        return Err(Refusal::Usage(comments));
    }
    let unknown = |line: &'_ str| {
        let (name, rest) = line.strip_prefix('\'')?.split_once("' is not a recognized ")?;
        Some((name.trim_start_matches(['+', '-']).to_owned(), rest.starts_with("processor")))
    };
    let Some((name, is_cpu)) = comments.lines().find_map(unknown) else { return Ok(()) };
    let asking = MachineSettings { cpu: "", features: "+help", ..*settings };
    let lists = TargetMachine::comments_on(triple, &asking);
    let (cpus, features) = lists.split_once("Available features").unwrap_or_default();
    let (flag, kind, list) =
        if is_cpu { ("--cpu", "processor", cpus) } else { ("--features", "feature", features) };
    let known = list.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let near: Vec<String> =
        nearest(&name, known, CLOSE).iter().map(|it| format!("`{it}`")).collect();
    let hint = if near.is_empty() {
        String::new()
    } else {
        format!("; did you mean {}?", near.join(" or "))
    };
    Err(Refusal::Usage(format!(
        "{flag}: {triple} has no {kind} `{name}`{hint}\n`{flag} help` lists them all"
    )))
}
