//! Keeps the generated part of `docs/reference/commands.md` in step with the command line's definition.

use std::collections::BTreeSet;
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
    let commands: Vec<&Command> = [&root].into_iter().chain(root.get_subcommands()).collect();
    let rows: Vec<Vec<Row>> = commands.iter().map(|command| rows_of(command, false)).collect();
    let is_common = |row: &Row| rows.iter().filter(|others| others.contains(row)).count() > 2;
    let (mut out, mut common) = (String::new(), BTreeSet::new());
    for (command, rows) in commands.iter().zip(&rows) {
        let name = command.get_bin_name().unwrap_or(command.get_name());
        let about = command.get_long_about().or(command.get_about()).unwrap().to_string();
        write!(out, "\n## {name}\n\n{}.\n\n", about.trim_end_matches('.')).unwrap();
        writeln!(out, "```\n{}\n```", usage(command)).unwrap();
        let (shared, own): (Vec<&Row>, Vec<&Row>) = rows.iter().partition(|row| is_common(row));
        if !shared.is_empty() {
            let names: Vec<String> = shared.iter().map(|(name, _)| format!("`{name}`")).collect();
            writeln!(out, "\nIt takes the [common](#common-arguments) {}.", names.join(", "))
                .unwrap();
        }
        table(&mut out, own);
        common.extend(shared);
    }
    out += "\n## Common arguments\n";
    table(&mut out, common.into_iter().collect());
    let heading = RecordingArgs::HEADING;
    writeln!(out, "\n## {heading}\n\nEvery command that takes INPUT takes these.").unwrap();
    table(&mut out, rows_of(&root, true).iter().collect());
    out + "\n"
}

fn usage(command: &Command) -> String {
    let usage = command.clone().render_usage().to_string();
    usage.lines().next().unwrap().trim_start_matches("Usage: ").to_owned()
}

/// An argument's spelling and its meaning.
type Row = (String, String);

fn rows_of(command: &Command, for_recording: bool) -> Vec<Row> {
    let is_wanted = |arg: &&Arg| {
        let is_for_recording = arg.get_help_heading() == Some(RecordingArgs::HEADING);
        is_for_recording == for_recording && !arg.is_hide_set() && arg.get_id() != "help"
    };
    let row = |arg: &Arg| {
        let short = arg.get_long().and(arg.get_short()).map(|short| format!("-{short}, "));
        (format!("{}{arg}", short.unwrap_or_default()), arg.get_help().unwrap().to_string())
    };
    command.get_arguments().filter(is_wanted).map(row).collect()
}

fn table(out: &mut String, rows: Vec<&Row>) {
    if !rows.is_empty() {
        out.push_str("\n| Argument | Meaning |\n| --- | --- |\n");
    }
    for (spelling, meaning) in rows {
        writeln!(out, "| `{}` | {meaning} |", spelling.replace('|', "\\|")).unwrap();
    }
}
