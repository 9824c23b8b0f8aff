//! Offering, once for each project, to set its verify command.

use std::path::Path;

use lair_config::{Project, ProjectFile};
use lair_runtime::Host;

use crate::chat::{
    console::{Console, Echo, Unlisted},
    input::Item,
    line::Style,
    list_file::ListFile,
};

const QUESTION: &str =
    "Check the agent's work with a command? A turn that changes files ends only when it passes.";

pub async fn offer(host: &Host, workspace: &Path, console: &mut Console) {
    let Some(guess) = lair_config::detect(workspace).test_command else { return };
    let project = Project::new(host, workspace);
    let (asked, name) = (
        ListFile { path: host.data_dir().join("verify-offered.jsonl") },
        project.workspace().to_string_lossy(),
    );
    // If the list of projects cannot be read, the question is skipped rather than asked at every start.
    if !asked.read().is_ok_and(|projects| projects.iter().all(|other| *other != name)) {
        return;
    }
    let file = ProjectFile::Shared;
    let items = [
        Item::new(&format!("Yes, with {guess}"), &format!("saved in {}", file.name())).with_value("yes"),
        Item::new("Yes, with another command", "").with_value("other"),
        Item::new("No", "`lair config set` can add `verify` later"),
    ];
    let command = match console.pick(QUESTION, &items, Unlisted::Refused).await.as_deref() {
        Some("yes") => Some(guess.to_owned()),
        Some("other") => console.ask("The command", guess, Echo::Shown).await,
        _ => None,
    };
    if console.closed.is_none() {
        // If this cannot be saved, the question is only asked again next time.
        let _ = asked.add(&name);
    }
    let Some(command) = command else { return };
    let saved = format!("\nSaved `{command}` as the verify command in {}.", file.name());
    match project.set_value(file, "verify", &command) {
        Ok(true) => console.say(Style::FAINT, &saved),
        Ok(false) => {
            console.say(Style::YELLOW, &format!("{saved} It counts once you have run `lair trust`."))
        }
        Err(error) => console.say(Style::RED, &format!("\n{error}")),
    }
}
