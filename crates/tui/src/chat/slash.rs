//! The chat's side of the slash commands: showing what they give, and those that need its screen.

use std::path::Path;

use lair_protocol::Request;
use lair_runtime::{
    Error, Session,
    commands::{Action, Commands, Listed, Local},
    models::Models,
};
use lair_terminal::one_line;

use super::{
    Chat,
    console::Unlisted,
    input::Item,
    line::{Line, Style, paragraph},
    setup::model_item,
    work::{Done, WORKING},
};
use crate::export::{self, Format};

const LOCALS: &[Local] = &[
    Local::Help,
    Local::PickModel,
    Local::PickAgent,
    Local::Undo,
    Local::Redo,
    Local::Rewind,
    Local::AddFolder,
    Local::Copy,
    Local::Picture,
    Local::Resume,
    Local::New,
    Local::Export,
    Local::Quit,
];

const KEYS: [(&str, &str); 13] = [
    ("Enter", "Send, or steer the turn under way"),
    ("Ctrl-J", "New line; also Shift-Enter, Alt-Enter or \\ Enter"),
    ("Ctrl-G", "Write the message in $EDITOR"),
    ("Shift-Tab", "Switch between planning and working"),
    ("Ctrl-B", "Send the running command to the background"),
    ("Esc", "Interrupt"),
    ("Ctrl-C", "Interrupt, or clear the input; twice quits"),
    ("Ctrl-D", "Quit"),
    ("Up, Down", "Earlier input; Ctrl-R searches it"),
    ("Ctrl-O", "Show the last output or reasoning in full"),
    ("Ctrl-Z", "Suspend"),
    ("@name", "Complete a file's name; a picture is attached"),
    ("!command", "Run a command; the model sees its output"),
];

pub fn commands(session: &Session) -> Commands<'_> {
    Commands { catalog: session.catalog(), locals: LOCALS }
}

pub fn items(session: &Session) -> Vec<Item> {
    commands(session).list().iter().map(item).collect()
}

fn item(Listed { name, argument, summary, is_skill }: &Listed) -> Item {
    let name = format!("/{name}");
    let label = if *is_skill || argument.is_empty() { name.clone() } else { format!("{name} {argument}") };
    Item::new(&label, summary).with_value(&name)
}

impl Chat {
    /// After an error, the command is back in the editor if it has an argument to mend.
    pub(super) async fn run_command(&mut self, action: Action) -> Result<(), Error> {
        if let Action::Send(Request::Compact | Request::Continue)
        | Action::Local(
            Local::Undo | Local::Redo | Local::Rewind | Local::AddFolder | Local::Resume | Local::New,
            _,
        ) = action
        {
            self.require_idle()?;
        }
        let draft = self.composer.take();
        self.flush();
        match action {
            Action::Send(Request::Prompt(message)) => self.post(message, draft),
            Action::Send(request) => self.send(request),
            Action::Prompt(message) => self.post_when_ready(message, draft),
            Action::Show(report) => self.spawn(WORKING, async { report.await.map(Done::Report) }),
            Action::Unknown(error) => return Err(error),
            Action::Local(local, argument) => {
                let done = self.run_local(local, &argument).await;
                if done.is_err() && !argument.is_empty() {
                    self.composer.give_back(draft);
                }
                return done;
            }
        }
        Ok(())
    }

    async fn run_local(&mut self, local: Local, argument: &str) -> Result<(), Error> {
        match local {
            Local::Help => self.help(),
            Local::PickModel => {
                if let Some(model) = self.pick_model().await? {
                    self.send(Request::SetModel { model });
                }
            }
            Local::PickAgent => {
                if let Some(agent) = self.pick_agent().await {
                    self.send(Request::SetAgent { agent });
                }
            }
            Local::Undo => self.undo().await?,
            Local::Redo => {
                let session = self.session.clone();
                self.spawn("Redoing", async move { Ok(Done::Rewound("Redid", session.redo().await?)) });
            }
            Local::Rewind => self.rewind().await?,
            Local::AddFolder => self.add_folder(argument).await?,
            Local::Copy => self.copy_reply()?,
            Local::Picture => self.open_picture().await?,
            Local::Resume => self.resume_session(argument).await?,
            Local::New => self.new_session().await?,
            Local::Export => self.export(argument)?,
            Local::Quit => self.quit(),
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
            _ => {
                paragraph(&Line::new(Style::CYAN, &format!("  {name:<17} ")), Style::PLAIN, purpose, columns)
            }
        };
        let (skills, own): (Vec<_>, Vec<_>) =
            commands(&self.session).list().into_iter().partition(|it| it.is_skill);
        self.view.block(own.iter().map(item).flat_map(|item| rows(&item.label, &item.detail)).collect());
        let names: Vec<_> = skills.iter().map(|skill| format!("/{}", skill.name)).collect();
        self.view.block(rows("Skills", &one_line(&names.join(" "), 400)));
        self.view.block(KEYS.iter().flat_map(|(key, purpose)| rows(key, purpose)).collect());
    }

    /// Lets the user pick a model. Only the provider in use is asked for its list.
    async fn pick_model(&mut self) -> Result<Option<String>, Error> {
        let host = &self.launch.host;
        let settings = self.launch.settings(self.session.workspace())?;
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
        items.extend((current != lair_relay::RELAY).then(super::relay::item));
        Ok(self.console.pick("Choose a model, or type PROVIDER/MODEL", &items, Unlisted::Allowed).await)
    }

    async fn pick_agent(&mut self) -> Option<String> {
        let catalog = self.session.catalog();
        let mut items: Vec<_> =
            catalog.agents().flatten().map(|agent| Item::new(&agent.name, &agent.description)).collect();
        items.sort_by_key(|item| item.value != self.status.agent);
        self.console.pick("Choose an agent", &items, Unlisted::Refused).await
    }

    fn export(&mut self, name: &str) -> Result<(), Error> {
        if self.session.last_seq() == 0 {
            return Err(Error::usage("There is nothing to export yet."));
        }
        let (runtime, id) = (&self.launch.runtime, self.session.id());
        let name = match name {
            "" => format!("lair-{}-{}.md", id.short(), self.session.last_seq()).into(),
            name => lair_host::expand_tilde(Path::new(name), self.launch.host.user_home()),
        };
        let text = export::text(runtime, &runtime.store().get(id)?, Format::for_file(Some(&name)))?;
        export::save(&self.session.workspace().join(&name), &text)?;
        self.view.note(&format!("Saved to {}", name.display()));
        Ok(())
    }
}
