//! `/undo`. It first asks about the files that changed while a command ran, since they may be the user's own work.

use std::collections::BTreeSet;

use lair_runtime::Error;
use lair_terminal::one_line;

use super::{Chat, console::Unlisted, input::Item, work::Done};

const QUESTION: &str = "These files changed while the turn's commands ran. Choose any that are your own work, \
                        and undo leaves them as they are.";

impl Chat {
    pub(super) async fn undo(&mut self) -> Result<(), Error> {
        let session = self.session.clone();
        let Some(files) = self.console.wait("Comparing", session.doubtful_files()).await else {
            return Ok(());
        };
        match self.choose_kept(&files?).await {
            Some(keep) => {
                self.spawn(
                    "Undoing",
                    async move { Ok(Done::Rewound("Undid", session.undo_except(keep).await?)) },
                )
            }
            None => self.view.note("Nothing was undone."),
        }
        Ok(())
    }

    /// `None` if the user backs out.
    pub(super) async fn choose_kept(&mut self, files: &[String]) -> Option<Vec<String>> {
        let mut kept = BTreeSet::<String>::new();
        while !files.is_empty() {
            let item = |file: &String| {
                let fate = if kept.contains(file) { "kept" } else { "will be undone" };
                Item::new(&one_line(file, usize::MAX), fate).with_value(file)
            };
            // The empty value cannot be mistaken for a file's name.
            let go_on = Item::new("Undo the turn", "`lair restore` can bring any file back").with_value("");
            let items: Vec<_> = [go_on].into_iter().chain(files.iter().map(item)).collect();
            match self.console.pick(QUESTION, &items, Unlisted::Refused).await? {
                file if file.is_empty() => break,
                file if kept.remove(&file) => {}
                file => _ = kept.insert(file),
            }
        }
        Some(kept.into_iter().collect())
    }
}
