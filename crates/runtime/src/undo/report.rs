//! Puts into words what an undo or redo did, and what it could not do.

use std::{collections::BTreeMap, path::Path};

use lair_store::snapshots::{Gap, Gaps, MAX_BYTES, MAX_ENTRIES, MAX_FILE_BYTES, Outcome, Restored};

use crate::Error;

const MAX_CHANGES_LISTED: usize = 100;
const MAX_GAPS_LISTED: usize = 20;

/// What an undo or redo did. The texts hold file names as they are, control characters included.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rewind {
    /// The user's message that began the turn.
    pub message: String,
    /// A line for each path, such as `restored src/main.rs`.
    pub changes: Vec<String>,
    /// What was left alone, and why.
    pub warnings: Vec<String>,
}

impl Rewind {
    /// Fails if another try could do more.
    pub(super) fn new(message: String, restored: &Restored, workspace: &Path) -> Result<Self, Error> {
        let (mut changes, mut warnings, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        for (path, done) in &restored.paths {
            let name = name(path, workspace) + if done.is_folder { "/" } else { "" };
            let author = if done.by_file_tool || done.is_folder {
                ""
            } else {
                "  (changed by a command, or by someone else)"
            };
            let left_alone = |why| format!("Left {name} alone: {why}.");
            match &done.outcome {
                Outcome::Restored => changes.push(format!("restored {name}{author}")),
                Outcome::Removed => changes.push(format!("removed  {name}{author}")),
                // First, so that no limit hides them.
                Outcome::Merged => changes.insert(0, format!("merged   {name}  (later changes are kept)")),
                Outcome::Conflict => warnings.push(left_alone("it has changed since the turn")),
                Outcome::NotEmpty => warnings.push(left_alone("it holds other files")),
                Outcome::Damaged => warnings.push(left_alone("its stored copy is damaged")),
                Outcome::Failed(cause) => failures.push(format!("{name}: {cause}")),
            }
        }
        if !failures.is_empty() {
            return Err(Error::Failed(format!(
                "these files could not be changed; any others were. Mend the cause and try again:\n  {}",
                shortened(failures, MAX_GAPS_LISTED).join("\n  ")
            )));
        }
        warnings.extend(gaps(&restored.gaps, workspace));
        Ok(Self { message, changes: shortened(changes, MAX_CHANGES_LISTED), warnings })
    }
}

/// A sentence for each reason why changes went unrecorded.
pub(super) fn gaps(gaps: &Gaps, workspace: &Path) -> Vec<String> {
    let mut by_reason = BTreeMap::<Gap, Vec<String>>::new();
    for (path, gap) in &gaps.paths {
        by_reason.entry(*gap).or_default().push(name(path, workspace));
    }
    let sentence = |(gap, names)| {
        format!("Undo does not cover {}: {}", what(gap), shortened(names, MAX_GAPS_LISTED).join(", "))
    };
    gaps.is_partial.then(over_limits).into_iter().chain(by_reason.into_iter().map(sentence)).collect()
}

pub(super) fn over_limits() -> String {
    format!(
        "This folder is too large for snapshots (over {MAX_ENTRIES} files or {} GiB), so undo covers only what \
         file tools change, and not commands. Work in a smaller folder, or list large ones in .gitignore.",
        MAX_BYTES >> 30
    )
}

fn what(gap: Gap) -> String {
    match gap {
        Gap::Ignored => "these ignored files, which changed".into(),
        Gap::TooLarge => {
            format!("these files, which changed but are too large (over {} MiB)", MAX_FILE_BYTES >> 20)
        }
        Gap::Unreadable => "these files, which could not be read".into(),
        Gap::Special => "these sockets, pipes or devices".into(),
        Gap::OtherSession => "these files, which another session changed during the turn".into(),
        Gap::MovedIn => "these files, which were moved in from a place that it does not cover".into(),
        Gap::AfterCrash => "these files, which changed after lair had stopped".into(),
    }
}

fn name(path: &Path, workspace: &Path) -> String {
    path.strip_prefix(workspace).unwrap_or(path).display().to_string()
}

fn shortened(mut items: Vec<String>, limit: usize) -> Vec<String> {
    if items.len() > limit + 1 {
        let rest = format!("and {} more", items.len() - limit);
        items.splice(limit.., [rest]);
    }
    items
}
