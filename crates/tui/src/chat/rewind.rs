//! `/rewind`: going back to an earlier message, in this session or in a fork, to edit it.

use lair_protocol::SessionId;
use lair_runtime::Error;
use lair_team::worktrees::Worktrees;
use lair_terminal::one_line;
use tokio_util::sync::CancellationToken;

use super::{
    Chat,
    console::{Echo, Unlisted},
    input::Item,
    work::Done,
};

const WITH_FILES: &str = "Rewind the conversation and the files";
const WITHOUT_FILES: &str = "Rewind only the conversation";
const FORK: &str = "Fork here";
const FORK_APART: &str = "Fork into a worktree";
const CHOICES: [(&str, &str); 4] = [
    (WITH_FILES, "/redo brings each turn back"),
    (WITHOUT_FILES, "the files stay as they are"),
    (FORK, "a new session, on the files as they are"),
    (FORK_APART, "a new session, without the later turns' changes"),
];

impl Chat {
    pub(super) async fn rewind(&mut self) -> Result<(), Error> {
        let messages = self.launch.runtime.turns(self.session.id())?;
        let Some(turn) = self.pick_turn(&messages).await? else { return Ok(()) };
        let choices = CHOICES.map(|(label, detail)| Item::new(label, detail));
        let Some(choice) = self.console.pick("How?", &choices, Unlisted::Refused).await else {
            return Ok(());
        };
        let is_done = match choice.as_str() {
            WITH_FILES => self.rewind_with_files(turn).await?,
            WITHOUT_FILES => {
                let rewound = self.session.rewind_conversation(turn)?;
                self.view.note(&format!(
                    "Back to before \"{}\". No file was changed.",
                    one_line(&rewound.message, 60)
                ));
                true
            }
            choice => match self.fork(turn - 1, choice == FORK_APART).await? {
                Some(id) => self.resume_session(&id.to_string()).await.map(|()| true)?,
                None => false,
            },
        };
        if is_done {
            self.composer.paste(&messages[turn - 1]);
        }
        Ok(())
    }

    async fn pick_turn(&mut self, messages: &[String]) -> Result<Option<usize>, Error> {
        if messages.is_empty() {
            return Err(Error::usage("There is no message to go back to."));
        }
        let item = |(index, message): (usize, &String)| {
            Item::new(&one_line(message, 70), &format!("turn {}", index + 1))
                .with_value(&(index + 1).to_string())
        };
        let items: Vec<_> = messages.iter().enumerate().rev().map(item).collect();
        let chosen = self.console.pick("Go back to before which message?", &items, Unlisted::Refused).await;
        Ok(chosen.and_then(|number| number.parse().ok()))
    }

    async fn rewind_with_files(&mut self, turn: usize) -> Result<bool, Error> {
        let session = self.session.clone();
        let Some(files) = self.console.wait("Comparing", session.doubtful_files_from(turn)).await else {
            return Ok(false);
        };
        let Some(keep) = self.choose_kept(&files?).await else { return Ok(false) };
        self.spawn("Rewinding", async move {
            Ok(Done::Rewound("Went back to before", session.rewind_with_files(turn, keep).await?))
        });
        Ok(true)
    }

    async fn fork(&mut self, turns: usize, is_apart: bool) -> Result<Option<SessionId>, Error> {
        let (launch, console) = (&self.launch, &mut self.console);
        let session = launch.runtime.store().get(self.session.id())?;
        if !is_apart {
            return launch.runtime.fork(&session, Some(turns)).map(Some);
        }
        let Some(name) = console.ask("Name the worktree", "", Echo::Shown).await else { return Ok(None) };
        let forking = async {
            let flags = launch.options.overrides.clone();
            let worktrees = Worktrees::open(launch.host.clone(), &session.workspace, flags).await?;
            worktrees.fork(&launch.runtime, &session, Some(turns), &name, &CancellationToken::new()).await
        };
        console.wait("Making the worktree", forking).await.transpose().map_err(Error::failed)
    }
}
