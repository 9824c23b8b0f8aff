//! Puts into words what an undo or redo did, and what it could not do.

use std::{collections::BTreeMap, path::Path};

use lair_protocol::text::at_most;
use lair_snapshots::{Gap, Gaps, Outcome, Restored};

use super::turns::Turn;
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
    pub(super) fn without_files(turn: Turn) -> Self {
        Self { message: turn.message, changes: Vec::new(), warnings: Vec::new() }
    }

    /// Fails if another try could do more.
    pub(super) fn new(turn: Turn, restored: &Restored, workspace: &Path) -> Result<Self, Error> {
        let (mut changes, mut warnings, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        for (path, done) in &restored.paths {
            let name = name(path, workspace) + if done.is_folder { "/" } else { "" };
            let author = if done.by_file_tool || done.is_folder {
                ""
            } else {
                "  (changed by a command, or by someone else)"
            };
            match &done.outcome {
                Outcome::Restored => changes.push(format!("restored {name}{author}")),
                Outcome::Removed => changes.push(format!("removed  {name}{author}")),
                // First, so that no limit hides them.
                Outcome::Merged => changes.insert(0, format!("merged   {name}  (later changes are kept)")),
                Outcome::Kept => changes.push(format!("kept     {name}")),
                Outcome::Failed(cause) => failures.push(format!("{name}: {cause}")),
                outcome => {
                    warnings.extend(why_left_alone(outcome).map(|why| format!("Left {name} alone: {why}.")))
                }
            }
        }
        if !failures.is_empty() {
            return Err(Error::Failed(format!(
                "these files could not be changed; any others were. Mend the cause and try again:\n  {}",
                at_most(failures, MAX_GAPS_LISTED).join("\n  ")
            )));
        }
        let mut warnings = at_most(warnings, MAX_CHANGES_LISTED);
        warnings.extend(gaps(&turn, &restored.gaps, workspace));
        Ok(Self { message: turn.message, changes: at_most(changes, MAX_CHANGES_LISTED), warnings })
    }
}

pub(super) fn why_left_alone(outcome: &Outcome) -> Option<&'static str> {
    match outcome {
        Outcome::Conflict => Some("it has changed since the turn"),
        Outcome::NotEmpty => Some("it holds other files"),
        Outcome::InUse => Some("a running program is writing it"),
        Outcome::Unsaved => Some("what is there now is too large to save first, or cannot be read"),
        Outcome::Damaged => Some("its stored copy is damaged"),
        Outcome::Restored | Outcome::Removed | Outcome::Merged | Outcome::Kept | Outcome::Failed(_) => None,
    }
}

pub(super) fn left_out_of_diff(turn: &Turn, mut found: Gaps, workspace: &Path) -> Vec<String> {
    let ignored = found.paths.extract_if(.., |_, gap| *gap == Gap::Ignored);
    let names = at_most(ignored.map(|(path, _)| name(&path, workspace)).collect(), MAX_GAPS_LISTED);
    let ignored = format!("The patch leaves out these files, which git ignores: {}", names.join(", "));
    gaps(turn, &found, workspace).into_iter().chain((!names.is_empty()).then_some(ignored)).collect()
}

/// A sentence for each reason why changes are not the turn's, or went unrecorded.
fn gaps(turn: &Turn, gaps: &Gaps, workspace: &Path) -> Vec<String> {
    let mut by_reason = BTreeMap::<Gap, Vec<String>>::new();
    for (path, gap) in &gaps.paths {
        by_reason.entry(*gap).or_default().push(name(path, workspace));
    }
    let sentence = |(gap, names)| {
        format!("Undo does not cover {}: {}", what(gap), at_most(names, MAX_GAPS_LISTED).join(", "))
    };
    let partial = (gaps.is_partial || turn.is_partial())
        .then(|| "The turn ran without undo, so files that it changed may be missing here.".to_owned());
    partial.into_iter().chain(by_reason.into_iter().map(sentence)).collect()
}

fn what(gap: Gap) -> &'static str {
    match gap {
        Gap::Ignored => "these ignored files, which changed",
        Gap::TooLarge => "these files, which changed but are too large",
        Gap::Unreadable => "these files, which could not be read",
        Gap::Special => "these sockets, pipes or devices",
        Gap::OtherSession => "these files, which another session changed during the turn",
        Gap::MovedIn => "these files, which were moved in from a place that it does not cover",
        Gap::AfterCrash => "these files, which changed after lair had stopped",
        Gap::Rebuilt => "these folders, which a tool rebuilds",
        Gap::Repository => "these repositories",
        Gap::OtherBranch => "these files, which belong to the branch that is checked out now",
    }
}

pub(super) fn name(path: &Path, workspace: &Path) -> String {
    path.strip_prefix(workspace).unwrap_or(path).display().to_string()
}
