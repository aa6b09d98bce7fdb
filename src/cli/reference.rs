//! Keeps the generated part of `docs/reference/commands.md` in step with the command line's definition.

use std::fmt::Write;

use clap::{Arg, Command, CommandFactory};

use super::{Cli, options::RecordingArgs};
use crate::testing::assert_fresh_part;

#[test]
fn the_page_is_fresh() {
    assert_fresh_part("docs/reference/commands.md", &reference());
}

fn reference() -> String {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let is_shared = |arg: &&Arg| arg.get_help_heading() == Some(RecordingArgs::HEADING);
    let mut out = String::new();
    for command in [&root].into_iter().chain(root.get_subcommands()) {
        let name = command.get_bin_name().unwrap_or(command.get_name());
        let about = command.get_long_about().or(command.get_about()).unwrap().to_string();
        write!(out, "\n## {name}\n\n{}.\n\n", about.trim_end_matches('.')).unwrap();
        write!(out, "```\n{}\n```\n\n", usage(command)).unwrap();
        table(&mut out, command.get_arguments().filter(|arg| !is_shared(arg)));
    }
    write!(
        out,
        "\n## {}\n\nEvery command that takes INPUT takes these.\n\n",
        RecordingArgs::HEADING
    )
    .unwrap();
    table(&mut out, root.get_arguments().filter(is_shared));
    out + "\n"
}

fn usage(command: &Command) -> String {
    let usage = command.clone().render_usage().to_string();
    usage.lines().next().unwrap().trim_start_matches("Usage: ").to_owned()
}

fn table<'a>(out: &mut String, args: impl Iterator<Item = &'a Arg>) {
    out.push_str("| Argument | Meaning |\n| --- | --- |\n");
    for arg in args.filter(|arg| !arg.is_hide_set() && arg.get_id() != "help") {
        let short = arg.get_long().and(arg.get_short()).map(|short| format!("-{short}, "));
        let spelling = format!("{}{arg}", short.unwrap_or_default()).replace('|', "\\|");
        writeln!(out, "| `{spelling}` | {} |", arg.get_help().unwrap()).unwrap();
    }
}
