//! The commands that start with a slash.

use std::path::PathBuf;

use lair_config::{Catalog, Skill, nearest};
use lair_protocol::{Request, UserMessage};
use lair_runtime::internal::Models;

use super::{
    Chat,
    console::Unlisted,
    input::Item,
    line::{Line, Style, paragraph},
    setup::model_item,
    work::{Done, WORKING},
};
use crate::{
    export::{self, Format},
    outcome::Failure,
    terminal::{describe, one_line},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Help,
    Model,
    Agent,
    Diff,
    Undo,
    Redo,
    Compact,
    Continue,
    Cost,
    Resume,
    New,
    Export,
    Quit,
    /// Any skill, by its name.
    Skill,
}

/// Each command with its name, its argument if it takes one, and what it does.
const COMMANDS: [(Command, &str, &str, &str); 13] = [
    (Command::Help, "/help", "", "Show commands and keys"),
    (Command::Model, "/model", " [NAME]", "Change the model"),
    (Command::Agent, "/agent", " [NAME]", "Change the agent"),
    (Command::Diff, "/diff", "", "Show what the last turn changed"),
    (Command::Undo, "/undo", "", "Take back the last turn and its changes"),
    (Command::Redo, "/redo", "", "Bring back the turn that was undone"),
    (Command::Compact, "/compact", "", "Summarise the conversation to free context"),
    (Command::Continue, "/continue", "", "Go on with a turn that stopped short"),
    (Command::Cost, "/cost", "", "Show tokens and cost"),
    (Command::Resume, "/resume", " [ID]", "Change to an earlier session"),
    (Command::New, "/new", "", "Start a new session"),
    (Command::Export, "/export", " [FILE]", "Save the session as Markdown or .json"),
    (Command::Quit, "/quit", "", "Leave"),
];

const KEYS: [(&str, &str); 10] = [
    ("Enter", "Send, or steer the turn under way"),
    ("Ctrl-J", "New line; also Shift-Enter, Alt-Enter or \\ Enter"),
    ("Esc", "Interrupt"),
    ("Ctrl-C", "Interrupt, or clear the input; twice quits"),
    ("Ctrl-D", "Quit"),
    ("Up, Down", "Earlier input; Ctrl-R searches it"),
    ("Ctrl-O", "Show the last output or reasoning in full"),
    ("Ctrl-Z", "Suspend"),
    ("@name", "Complete a file's name; a picture is attached"),
    ("!command", "Run a command; the model sees its output"),
];

/// The chat's own commands, and then the skills.
pub fn items(catalog: &Catalog) -> Vec<Item> {
    let item = |skill: &Skill| Item::new(&format!("/{}", skill.name), &skill.description);
    own_items().into_iter().chain(skills(catalog).map(item)).collect()
}

/// No skill takes the place of one of the chat's own commands.
fn skills(catalog: &Catalog) -> impl Iterator<Item = &Skill> {
    let is_taken = |skill: &Skill| COMMANDS.iter().any(|(_, name, ..)| name[1..] == skill.name);
    catalog.skills().filter(move |skill| skill.is_for_user && !is_taken(skill))
}

fn own_items() -> Vec<Item> {
    let item =
        |(_, name, argument, purpose)| Item::new(&format!("{name}{argument}"), purpose).with_value(name);
    COMMANDS.map(item).into()
}

/// `None` if the text is no command. A path, such as `/etc/hosts`, is none.
pub fn find(text: &str, catalog: &Catalog) -> Option<Result<Command, Failure>> {
    let word = text.split(char::is_whitespace).next()?;
    let name = word.strip_prefix('/')?;
    if !["exit", "clear"].contains(&name) && skills(catalog).any(|skill| skill.name == name) {
        return Some(Ok(Command::Skill));
    }
    if !name.chars().all(|letter| letter.is_alphanumeric() || letter == '-') {
        return None;
    }
    let word = match word {
        "/exit" => "/quit",
        "/clear" => "/new",
        word => word,
    };
    let Some(&(command, _, argument, _)) = COMMANDS.iter().find(|(_, name, ..)| *name == word) else {
        let items = items(catalog);
        let hint = nearest(word, items.iter().map(|item| item.value.as_str()))
            .map_or("/help lists them.".to_owned(), |name| format!("Did you mean {name}?"));
        let text =
            format!("There is no command {word}. {hint} To send this as a message, start it with a space.");
        return Some(Err(Failure::usage(text)));
    };
    if argument.is_empty() && text.split_whitespace().count() > 1 {
        return Some(Err(Failure::usage(format!("{word} takes nothing after it."))));
    }
    Some(Ok(command))
}

impl Chat {
    /// After an error, the command is back in the editor if it has an argument to mend.
    pub(super) async fn run_command(&mut self, command: Command, text: &str) -> Result<(), Failure> {
        if command == Command::Skill {
            return self.run_skill(text);
        }
        if !matches!(
            command,
            Command::Help
                | Command::Model
                | Command::Agent
                | Command::Diff
                | Command::Cost
                | Command::Export
                | Command::Quit
        ) {
            self.require_idle()?;
        }
        let argument = text.split_once(char::is_whitespace).map_or("", |(_, rest)| rest.trim());
        let draft = self.composer.take();
        self.flush();
        let done = self.dispatch(command, argument).await;
        if done.is_err() && !argument.is_empty() {
            self.composer.give_back(draft);
        }
        done
    }

    /// A skill is a message like any other, so it can also steer a turn.
    fn run_skill(&mut self, text: &str) -> Result<(), Failure> {
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let skill = self.session.catalog().skill(word.trim_start_matches('/'))?;
        let task = self.session.skill_task(skill, &skill.read_input(rest))?;
        let draft = self.composer.take();
        self.post(UserMessage::new(task), draft);
        Ok(())
    }

    async fn dispatch(&mut self, command: Command, argument: &str) -> Result<(), Failure> {
        let session = self.session.clone();
        match command {
            Command::Help => self.help(),
            Command::Model => self.change_model(argument).await?,
            Command::Agent => self.change_agent(argument).await,
            Command::Diff => self.spawn("Comparing", async move { session.diff().await.map(Done::Diff) }),
            Command::Undo => self.undo().await?,
            Command::Redo => {
                self.spawn("Redoing", async move { Ok(Done::Rewound("Redid", session.redo().await?)) });
            }
            Command::Compact => self.send("Summarising", Request::Compact),
            Command::Continue if self.status.is_unfinished => self.send(WORKING, Request::Continue),
            Command::Continue => self.view.note("No turn is unfinished."),
            Command::Cost => self.cost(),
            Command::Resume => self.resume_session(argument).await?,
            Command::New => self.new_session().await?,
            Command::Export => self.export(argument)?,
            Command::Quit => self.quit(),
            Command::Skill => {}
        }
        Ok(())
    }

    fn help(&mut self) {
        let columns = self.view.columns;
        let rows = |name: &str, purpose: &str| match columns {
            ..50 => {
                let purpose = paragraph(&Line::spaces(2), Style::PLAIN, purpose, columns);
                [vec![Line::new(Style::CYAN, name)], purpose].concat()
            }
            _ => paragraph(&Line::new(Style::CYAN, &format!("  {name:<16}")), Style::PLAIN, purpose, columns),
        };
        self.view.block(own_items().iter().flat_map(|item| rows(&item.label, &item.detail)).collect());
        let names: Vec<_> = skills(self.session.catalog()).map(|skill| format!("/{}", skill.name)).collect();
        self.view.block(rows("Skills", &one_line(&names.join(" "), 400)));
        self.view.block(KEYS.iter().flat_map(|(key, purpose)| rows(key, purpose)).collect());
    }

    async fn change_model(&mut self, name: &str) -> Result<(), Failure> {
        let model = if name.is_empty() { self.pick_model().await? } else { Some(name.to_owned()) };
        model.into_iter().for_each(|model| self.send("Connecting", Request::SetModel { model }));
        Ok(())
    }

    /// Of the servers, only the one in use is asked for its list.
    async fn pick_model(&mut self) -> Result<Option<String>, Failure> {
        let host = &self.launch.host;
        let settings =
            lair_config::load(host, self.session.workspace(), &self.launch.options.overrides)?.settings;
        let (models, current) = (Models::new(host.clone()), self.status.model.clone().unwrap_or_default());
        let mut listed = models.known_models(&settings);
        listed.retain(|model| model.ready);
        if models.provider(&settings, &current).is_ok_and(|provider| provider.default_model.is_none()) {
            let served =
                self.console.wait("Asking for the list of models", models.served_models(&settings, &current));
            let Some(served) = served.await else { return Ok(None) };
            listed.extend(served.into_iter().flatten().flatten());
        }
        let mut items: Vec<_> = self.status.model.iter().map(|model| Item::new(model, "in use")).collect();
        for model in &listed {
            if items.iter().all(|item| item.value != model.name) {
                items.push(model_item(model));
            }
        }
        items.extend((current != lair_runtime::internal::RELAY).then(super::relay::item));
        Ok(self.console.pick("Choose a model, or type PROVIDER/MODEL", &items, Unlisted::Allowed).await)
    }

    async fn change_agent(&mut self, name: &str) {
        let catalog = self.session.catalog();
        let mut items: Vec<_> =
            catalog.agents().flatten().map(|agent| Item::new(&agent.name, &agent.description)).collect();
        items.sort_by_key(|item| item.value != self.status.agent);
        let agent = match name {
            "" => self.console.pick("Choose an agent", &items, Unlisted::Refused).await,
            name => Some(name.to_owned()),
        };
        agent.into_iter().for_each(|agent| self.send("Connecting", Request::SetAgent { agent }));
    }

    fn cost(&mut self) {
        let usage = &self.status.usage;
        let price = if usage.cost_usd.is_none() && usage.input_tokens > 0 {
            ", at a price that lair does not know"
        } else {
            ""
        };
        let window = self.window.map(|window| format!(" of {}", describe::count(window))).unwrap_or_default();
        let context = describe::count(self.status.context_tokens);
        let text = format!("Session: {}{price}\nContext: {context}{window} tokens", describe::usage(usage));
        self.view.block(paragraph(&Line::default(), Style::PLAIN, &text, self.view.columns));
    }

    fn export(&mut self, name: &str) -> Result<(), Failure> {
        if self.session.last_seq() == 0 {
            return Err(Failure::usage("There is nothing to export yet."));
        }
        let (runtime, id) = (&self.launch.runtime, self.session.id());
        let name = match name.strip_prefix("~/").zip(self.launch.host.user_home()) {
            Some((rest, home)) => home.join(rest),
            None if name.is_empty() => format!("lair-{}-{}.md", id.short(), self.session.last_seq()).into(),
            None => PathBuf::from(name),
        };
        let info = runtime.find(Some(&id.to_string()), self.session.workspace())?;
        let text = export::text(runtime, &info, Format::for_file(Some(&name)))?;
        export::save(&self.session.workspace().join(&name), &text)?;
        self.view.note(&format!("Saved to {}", name.display()));
        Ok(())
    }
}
