//! Generates `docs/reference/flags.md`. It is a unit test because only the binary knows its command line.

use clap::{Arg, Command, CommandFactory};
use lair_testkit::{assert_reference, markdown_table};

use super::Cli;

type Row = [String; 2];

#[test]
fn the_reference_of_flags_is_up_to_date() {
    let mut lair = Cli::command().disable_help_subcommand(true);
    lair.build();
    let shared = rows(&lair);
    assert_reference("flags", &sections(&lair, &[], &shared));
}

/// Describes a command and all below it. The flags in `described` are only named, since `lair` itself explains them.
fn sections(command: &Command, described: &[Row], shared: &[Row]) -> String {
    let usage = command.clone().render_usage().to_string();
    let usage = usage.lines().next().unwrap_or_default().trim_start_matches("Usage: ");
    let name = command.get_bin_name().unwrap_or(command.get_name());
    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
    let mut text = format!("## {name}\n\n{}.\n\n```\n{usage}\n```\n\n", about.trim_end_matches('.'));

    let (mut known, mut own): (Vec<_>, Vec<_>) =
        rows(command).into_iter().partition(|row| described.contains(row));
    // A few flags are repeated in full, since that is quicker to read than a link.
    if known.len() < 4 {
        own.append(&mut known);
    }
    text += &markdown_table(["Argument", "Meaning"], own);
    if !known.is_empty() {
        let names: Vec<_> = known.into_iter().map(|[name, _]| name).collect();
        text += &format!("As for [`lair`](#lair): {}.\n\n", names.join(", "));
    }
    let below = command.get_subcommands().filter(|command| !command.is_hide_set());
    text.extend(below.map(|command| sections(command, shared, shared)));
    text
}

fn rows(command: &Command) -> Vec<Row> {
    let shown = command.get_arguments().filter(|arg| !arg.is_hide_set() && arg.get_id() != "help");
    shown.map(|arg| [spelling(arg), meaning(arg)]).collect()
}

fn spelling(arg: &Arg) -> String {
    let short = arg.get_short().filter(|_| arg.get_long().is_some());
    format!("`{}{arg}`", short.map(|letter| format!("-{letter}, ")).unwrap_or_default())
}

fn meaning(arg: &Arg) -> String {
    let mut text = arg.get_long_help().or(arg.get_help()).map(ToString::to_string).unwrap_or_default();
    if !arg.get_action().takes_values() {
        return text;
    }
    let choices: Vec<_> = arg.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
    if !choices.is_empty() {
        text += &format!(" [one of: {}]", choices.join(", "));
    }
    if let Some(default) = arg.get_default_values().first() {
        text += &format!(" [default: {}]", default.display());
    }
    text
}
