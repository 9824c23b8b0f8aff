//! The command line: one file a subcommand.

mod acp;
mod agents;
mod auth;
mod chat;
mod clean;
mod completions;
mod config;
mod doctor;
mod eval;
mod mcp;
mod models;
mod plugin;
mod prove;
#[cfg(test)]
mod reference;
mod relay;
mod report;
mod restore;
mod resume;
mod run;
mod serve;
mod sessions;
mod skills;
mod team;
mod tools;
mod trust;
mod undo;
mod users;
mod worker;
mod worktree;

use std::{process::ExitCode, sync::Arc};

use lair_runtime::Host;

use crate::{
    logging::Destination,
    outcome::{Failure, Outcome},
};

/// Give it a task, get back a tested change. With no command, lair opens a chat in the current folder.
#[derive(clap::Parser)]
#[command(name = "lair", version, max_term_width = 110, after_help = EXIT_STATUS)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    chat: chat::Args,
}

const EXIT_STATUS: &str =
    "Exit status: 0 done, 1 failed, 2 bad usage or settings, 3 stopped by a limit, 130 interrupted.";
const INSTEAD_OF_NEW: &str =
    "`lair relay new TASK` starts a task with a web chat, and `lair run TASK` one with a model";

// A launch builds the flags of only the command that was typed.
#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    /// Do one task, and print the answer
    Run(run::Args),
    /// Finish an interrupted turn, or go on with a message
    Resume(resume::Args),
    /// Judge any change against a commit by its tests, with no model
    Prove(prove::Args),
    /// Measure models and settings on tasks from your own history
    #[command(subcommand)]
    Eval(eval::Action),
    /// Work through any web chat by copy and paste, with no API key
    Relay(relay::Args),
    /// Someone who comes from CodingAgent types this.
    #[command(hide = true)]
    New {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<String>,
    },
    /// Serve the web UI and the API
    Serve(serve::Args),
    /// Build a specification with many agents in parallel
    #[command(subcommand)]
    Team(team::Action),
    /// Do teams' tasks and checks for other machines, through Temporal
    Worker(worker::Args),
    /// Speak the Agent Client Protocol on standard input and output, for editors
    Acp(acp::Args),
    /// Show what the last turn changed in files
    Diff(undo::DiffArgs),
    /// Take back the last turn: its files and its part of the conversation
    Undo(undo::Args),
    /// Bring back the turn that was undone last
    Redo(undo::Args),
    /// Bring back a saved version of a file, whatever has happened since
    Restore(restore::Args),
    /// List, show, export or delete sessions
    Sessions(sessions::Args),
    /// List, merge or remove the worktrees of --worktree
    #[command(subcommand)]
    Worktree(worktree::Action),
    /// List or show agents
    #[command(subcommand)]
    Agents(agents::Action),
    /// List, show or run skills
    #[command(subcommand)]
    Skills(skills::Action),
    /// Add, list or remove plugins in Claude Code's layout
    #[command(subcommand)]
    Plugin(plugin::Action),
    /// Add, list and try MCP servers
    Mcp(mcp::Args),
    /// Write an assessment's findings as Markdown or HTML
    Report(report::Args),
    /// List or run command tools, or show their audit log
    #[command(subcommand)]
    Tools(tools::Action),
    /// List a server's users, or set a tier
    #[command(subcommand)]
    Users(users::Action),
    /// Show or change settings
    Config(config::Args),
    /// Store, list or delete providers' keys
    Auth(auth::Args),
    /// List models with their windows and prices, or providers
    Models(models::Args),
    /// Let this project's settings run commands and widen access
    Trust(trust::Args),
    /// Check settings, keys, the database, the sandbox and git
    Doctor(doctor::Args),
    /// Free the caches and snapshots of projects that are gone
    Clean,
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Cli {
    pub fn is_server(&self) -> bool {
        matches!(self.command, Some(Command::Serve(_) | Command::Worker(_)))
    }

    pub fn log_destination(&self) -> Destination {
        match &self.command {
            None | Some(Command::Team(team::Action::Chat(_))) => Destination::File,
            _ if self.is_server() => Destination::ServerStderr,
            _ => Destination::Stderr,
        }
    }

    pub async fn run(self, host: Arc<Host>) -> Outcome {
        let Some(command) = self.command else { return chat::run(self.chat, host).await };
        match command {
            Command::Run(args) => return run::run(args, host).await,
            Command::Resume(args) => return resume::run(args, host).await,
            Command::Prove(args) => return prove::run(args, host).await,
            Command::Eval(args) => return eval::run(args, host).await,
            Command::Relay(args) => return relay::run(args, host).await,
            Command::New { .. } => return Err(Failure::usage(INSTEAD_OF_NEW)),
            Command::Serve(args) => return serve::run(args, host).await,
            Command::Team(args) => return team::run(args, host).await,
            Command::Worker(args) => return worker::run(args, host).await,
            Command::Acp(args) => return acp::run(args, host).await,
            Command::Diff(args) => undo::diff(args, host)?,
            Command::Undo(args) => undo::undo(args, host).await?,
            Command::Redo(args) => undo::redo(args, host).await?,
            Command::Restore(args) => restore::run(args, host)?,
            Command::Sessions(args) => sessions::run(args, host).await?,
            Command::Worktree(args) => worktree::run(args, host).await?,
            Command::Plugin(args) => plugin::run(args, host).await?,
            Command::Agents(args) => agents::run(args, host)?,
            Command::Skills(args) => return skills::run(args, host).await,
            Command::Mcp(args) => return mcp::run(args, host).await,
            Command::Report(args) => report::run(args, host).await?,
            Command::Tools(args) => return tools::run(args, host).await,
            Command::Users(args) => users::run(args, host).await?,
            Command::Config(args) => return config::run(args, host),
            Command::Auth(args) => return auth::run(args, host).await,
            Command::Models(args) => models::run(args, host).await?,
            Command::Trust(args) => trust::run(args, host)?,
            Command::Doctor(args) => return doctor::run(args, host).await,
            Command::Clean => clean::run(host)?,
            Command::Completions(args) => completions::run(args)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
