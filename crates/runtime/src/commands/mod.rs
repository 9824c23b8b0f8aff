//! The one table of slash commands. The chat, editors and the web UI all list and read commands through it.
//!
//! A command that sends a request or gives a [`Report`] needs only its row here, and then works in every front end.

mod controls;
mod reports;

use std::pin::Pin;

use lair_catalog::{Catalog, Scope, Skill};
use lair_config::nearest;
use lair_protocol::{Request, UserMessage};

use self::{controls::*, reports::*};
use crate::{Error, Session};

struct Command {
    name: &'static str,
    /// How its argument is written in a list of commands. Without one, it takes none.
    argument: &'static str,
    summary: &'static str,
    action: Kind,
}

enum Kind {
    Shared(fn(&Session, &str) -> Result<Action, Error>),
    Local(Local),
}

const fn command(name: &'static str, argument: &'static str, summary: &'static str, action: Kind) -> Command {
    Command { name, argument, summary, action }
}

const TABLE: &[Command] = &[
    command("help", "", "Show the commands", Kind::Local(Local::Help)),
    command("model", "[NAME]", "Change the model", Kind::Shared(set_model)),
    command("agent", "[NAME]", "Change the agent", Kind::Shared(set_agent)),
    command("effort", "[LEVEL]", "Change how long the model thinks", Kind::Shared(effort)),
    command("plan", "[TASK]", "Switch between planning and working", Kind::Shared(plan)),
    command("build", "[NOTES]", "Accept the plan, and start the work", Kind::Shared(build)),
    command("diff", "[TURN|all]", "Show the last change, one turn's, or the session's", Kind::Shared(diff)),
    command("undo", "", "Take back the last turn and its changes", Kind::Local(Local::Undo)),
    command("redo", "", "Bring back the turn that was undone", Kind::Local(Local::Redo)),
    command("rewind", "", "Go back to an earlier message, or fork there", Kind::Local(Local::Rewind)),
    command("compact", "", "Summarise the conversation to free context", Kind::Shared(compact)),
    command("context", "", "Show what fills the context window", Kind::Shared(context)),
    command("continue", "", "Go on with a turn that stopped short", Kind::Shared(continue_turn)),
    command("cost", "", "Show tokens and cost", Kind::Shared(cost)),
    command("status", "", "Show the model, mode, sandbox and check", Kind::Shared(status)),
    command(
        "permissions",
        "[revoke N|allow HOST]",
        "List or change what you have allowed",
        Kind::Shared(permissions),
    ),
    command("add-dir", "FOLDER", "Let the session change one more folder", Kind::Local(Local::AddFolder)),
    command("jobs", "[stop N]", "List background jobs, or stop one", Kind::Shared(jobs)),
    command("background", "", "Let the running command go on as a job", Kind::Shared(background)),
    command("mcp", "", "Show the MCP servers and their tools", Kind::Shared(mcp)),
    command("init", "[NOTES]", "Write the project's AGENTS.md", Kind::Shared(init)),
    command("copy", "", "Copy the last reply", Kind::Local(Local::Copy)),
    command("picture", "", "Open the last picture that the model saw", Kind::Local(Local::Picture)),
    command("rename", "TITLE", "Give the session a title", Kind::Shared(rename)),
    command("resume", "[ID]", "Change to an earlier session", Kind::Local(Local::Resume)),
    command("search", "WORDS", "Find earlier sessions by their words", Kind::Shared(search)),
    command("new", "", "Start a new session", Kind::Local(Local::New)),
    command("export", "[FILE]", "Save the session as Markdown or .json", Kind::Local(Local::Export)),
    command("quit", "", "Leave", Kind::Local(Local::Quit)),
];

/// Many people have a skill of their own with one of these names, which then takes the command's place.
const YIELDING: [&str; 8] = ["build", "copy", "init", "jobs", "mcp", "plan", "rename", "status"];

/// Other agents' names for the same commands.
const ALIASES: [(&str, &str); 2] = [("exit", "quit"), ("clear", "new")];

/// What a front end does for a command.
pub enum Action {
    Send(Request),
    /// Await it, and send the message.
    Prompt(Pin<Box<dyn Future<Output = Result<UserMessage, Error>> + Send>>),
    /// Await it, and show the outcome. It may run during a turn.
    Show(Pin<Box<dyn Future<Output = Result<Report, Error>> + Send>>),
    /// The front end carries this out itself. The text is the command's argument.
    Local(Local, String),
    /// The text looks like a command, but there is none of that name. The error is the message to show.
    Unknown(Error),
}

/// What only a front end can do, because it needs a dialog, a screen or a file of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Local {
    Help,
    PickModel,
    PickAgent,
    Undo,
    Redo,
    Rewind,
    AddFolder,
    Copy,
    Picture,
    Resume,
    New,
    Export,
    Quit,
}

/// What a command has to show. Any part may be empty.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Plain text.
    pub text: String,
    /// In git's format.
    pub patch: String,
    pub warnings: Vec<String>,
}

/// A command as menus show it.
pub struct Listed {
    /// Without the slash.
    pub name: String,
    /// Empty if it takes nothing.
    pub argument: String,
    pub summary: String,
    pub is_skill: bool,
}

/// The commands that one front end offers.
pub struct Commands<'a> {
    /// The catalog's skills are commands too.
    pub catalog: &'a Catalog,
    /// What this front end can do. It does not offer the commands that need anything else.
    pub locals: &'a [Local],
}

impl Commands<'_> {
    /// lair's own commands, and then the skills.
    pub fn list(&self) -> Vec<Listed> {
        let own = self.own().map(|command| Listed {
            name: command.name.to_owned(),
            argument: command.argument.to_owned(),
            summary: command.summary.to_owned(),
            is_skill: false,
        });
        let skills = self.skills().map(|skill| {
            let names: Vec<_> =
                skill.parameters.iter().map(|parameter| format!("{}=…", parameter.name)).collect();
            let usual = if names.is_empty() { "further instructions".to_owned() } else { names.join(" ") };
            let argument = skill.argument_hint.clone().unwrap_or(usual);
            Listed { name: skill.name.clone(), argument, summary: skill.description.clone(), is_skill: true }
        });
        own.chain(skills).collect()
    }

    /// What `line` asks for, or `None` if it is no command. A path, such as `/etc/hosts`, is none. Nothing is done yet.
    pub fn read(&self, session: &Session, line: &str) -> Result<Option<Action>, Error> {
        let (word, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let Some(name) = word.strip_prefix('/') else { return Ok(None) };
        let meant = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, meant)| meant);
        // While there is a plan to accept, no skill takes the place of `/build`.
        let accepts = TABLE.iter().filter(|command| command.name == "build" && session.status().is_read_only);
        if let Some(command) = self.own().chain(accepts).find(|command| command.name == meant) {
            return self.run(command, session, argument.trim()).map(Some);
        }
        // Claude Code puts a plugin's or a folder's name before a command's.
        let bare = name.rsplit(':').next().unwrap_or(name);
        let of_plugin = self.catalog.skill(name).ok().filter(|skill| name != bare && skill.is_for_user);
        let named = || [name, bare].iter().find_map(|name| self.skills().find(|skill| skill.name == *name));
        if let Some(skill) = of_plugin.or_else(named) {
            let task = session.skill_task(skill, skill.read_input(argument))?;
            return Ok(Some(Action::Prompt(Box::pin(async { task.await.map(UserMessage::new) }))));
        }
        let is_word = name.chars().all(|letter| letter.is_alphanumeric() || letter == '-');
        Ok(is_word.then(|| Action::Unknown(self.unknown(name))))
    }

    fn run(&self, command: &Command, session: &Session, argument: &str) -> Result<Action, Error> {
        if command.argument.is_empty() && !argument.is_empty() {
            return Err(Error::Usage(format!("/{} takes nothing after it.", command.name)));
        }
        let action = match command.action {
            Kind::Shared(run) => run(session, argument)?,
            Kind::Local(local) => Action::Local(local, argument.to_owned()),
        };
        match action {
            Action::Local(local, _) if !self.locals.contains(&local) => {
                Err(Error::Usage(format!("Put a name after /{}.", command.name)))
            }
            action => Ok(action),
        }
    }

    fn own(&self) -> impl Iterator<Item = &'static Command> {
        let is_users = |name: &str| {
            self.catalog
                .skills()
                .any(|it| it.name == name && it.is_for_user && it.source.scope != Scope::BuiltIn)
        };
        TABLE.iter().filter(move |command| match command.action {
            _ if YIELDING.contains(&command.name) && is_users(command.name) => false,
            Kind::Shared(_) => true,
            Kind::Local(local) => self.locals.contains(&local),
        })
    }

    /// The skills that a user can run, except those that have the name of a built-in command.
    fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.catalog
            .skills()
            .filter(|skill| skill.is_for_user && self.own().all(|own| own.name != skill.name))
    }

    fn unknown(&self, name: &str) -> Error {
        let listed = self.list();
        let hint = nearest(name, listed.iter().map(|listed| listed.name.as_str()))
            .map_or("/help lists them.".to_owned(), |name| format!("Did you mean /{name}?"));
        Error::Usage(format!(
            "There is no command /{name}. {hint} To send this as a message, start it with a space."
        ))
    }
}
