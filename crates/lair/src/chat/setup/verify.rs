//! Offering, once for each project, to set its verify command.

use std::{fs::File, io::Read, path::Path};

use lair_config::{Project, ProjectFile};
use lair_runtime::Host;

use crate::chat::{
    console::{Console, Echo, Unlisted},
    input::Item,
    ledger::Ledger,
    line::Style,
};

const QUESTION: &str =
    "Check the agent's work with a command? A turn that changes files ends only when it passes.";

pub async fn offer(host: &Host, workspace: &Path, console: &mut Console) {
    let Some(guess) = guess(workspace) else { return };
    let project = Project::new(host, workspace);
    let (asked, name) = (
        Ledger { path: host.data_dir().join("verify-offered.jsonl") },
        project.workspace().to_string_lossy(),
    );
    // If the record cannot be read, silence is better than the same question at every start.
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
        // At worst, the question comes again.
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

/// The command that probably runs this project's tests.
pub fn guess(workspace: &Path) -> Option<&'static str> {
    let has = |name: &str| workspace.join(name).is_file();
    let first = |choices: &[(&str, &'static str)]| {
        choices.iter().find(|(name, _)| has(name)).map(|(_, command)| *command)
    };
    let read = |name: &str| {
        let mut bytes = Vec::new();
        has(name).then(|| File::open(workspace.join(name))?.take(1 << 20).read_to_end(&mut bytes));
        lair_config::decode_text(&bytes)
    };
    let node = || {
        let package: serde_json::Value = serde_json::from_str(&read("package.json")).ok()?;
        package["scripts"]["test"].as_str().filter(|script| !script.contains("no test specified"))?;
        first(&[("pnpm-lock.yaml", "pnpm test"), ("yarn.lock", "yarn test"), ("bun.lock", "bun run test")])
            .or(Some("npm test"))
    };
    let make = || read("Makefile").lines().any(|line| line.starts_with("test:")).then_some("make test");
    first(&[("Cargo.toml", "cargo test"), ("go.mod", "go test ./...")]).or_else(node).or_else(make).or_else(
        || {
            first(&[
                ("uv.lock", "uv run pytest"),
                ("poetry.lock", "poetry run pytest"),
                ("pyproject.toml", "python3 -m pytest"),
                ("pytest.ini", "python3 -m pytest"),
                ("setup.py", "python3 -m pytest"),
                ("gradlew", "./gradlew test"),
                ("pom.xml", "mvn test"),
                ("mix.exs", "mix test"),
                ("Package.swift", "swift test"),
            ])
        },
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_package_without_tests_gets_no_guess() {
        let folder = tempfile::tempdir().unwrap();
        let guess_with = |name: &str, text: &str| {
            std::fs::write(folder.path().join(name), text).unwrap();
            super::guess(folder.path())
        };
        assert_eq!(guess_with("package.json", r#"{"scripts": {"test": "echo no test specified"}}"#), None);
        assert_eq!(
            guess_with("package.json", "\u{feff}{\"scripts\": {\"test\": \"jest\"}}"),
            Some("npm test")
        );
        assert_eq!(guess_with("pnpm-lock.yaml", ""), Some("pnpm test"));
    }
}
