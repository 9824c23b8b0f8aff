//! `lair completions`

use clap::CommandFactory;
use lair_terminal as terminal;

use super::Cli;
use crate::outcome::Failure;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will load the script
    shell: clap_complete::Shell,
}

pub fn run(Args { shell }: Args) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "lair", &mut script);
    terminal::write_out(&String::from_utf8_lossy(&script))
}
