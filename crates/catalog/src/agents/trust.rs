//! What a project's agent may do only once the user has trusted its exact text: take the place of another agent,
//! and choose a provider, and so a key.

use std::collections::BTreeSet;

use lair_config::{Error, Project, is_same};

use super::AgentFile;
use crate::{Scope, Source};

/// These mean a model of the provider that is in use anyway.
const ALIASES: [&str; 4] = ["inherit", "opus", "sonnet", "haiku"];

/// What trusting one agent file allows.
#[derive(Clone, Debug)]
pub struct AgentReview {
    pub file: String,
    pub is_trusted: bool,
    /// Each completes "It may …".
    pub allows: Vec<String>,
    hash: String,
}

impl AgentReview {
    /// Trust is given to a file's name together with its text.
    pub(crate) fn new(source: &Source, text: &str, allows: Vec<String>, trusted: &BTreeSet<String>) -> Self {
        let hash = blake3::hash(format!("{source}\0{text}").as_bytes()).to_string();
        Self { file: source.to_string(), is_trusted: trusted.contains(&hash), allows, hash }
    }

    /// Trusts these files as they were when they were reviewed, and no others.
    pub fn trust(reviews: &[Self], project: &Project) -> Result<(), Error> {
        project.trust_agents(reviews.iter().map(|review| review.hash.clone()))
    }
}

/// Marks the project's files that are trusted, and drops the others that would hide an agent.
pub(crate) fn apply_trust(
    project: &Project,
    files: &mut Vec<AgentFile>,
    warnings: &mut Vec<String>,
) -> Vec<AgentReview> {
    let (own, others) = files.split_at(files.partition_point(|file| file.source.scope == Scope::Project));
    if own.is_empty() {
        return Vec::new();
    }
    let trusted =
        project.trusted_agents().inspect_err(|error| warnings.push(error.to_string())).unwrap_or_default();
    let hidden = |file: &AgentFile| others.iter().find(|other| is_same(&other.name, &file.name));
    let hidden: Vec<_> = own.iter().map(|file| Some(hidden(file)?.source.scope)).collect();

    let (mut reviews, mut hidden) = (Vec::new(), hidden.into_iter());
    files.retain_mut(|file| {
        let Some(hidden) = hidden.next() else { return true };
        let review = review(file, hidden, &trusted);
        file.is_trusted = review.is_trusted;
        reviews.extend((!review.allows.is_empty()).then_some(review));
        let Some(scope) = hidden.filter(|_| !file.is_trusted) else { return true };
        warnings.push(format!(
            "{} was skipped: it would replace the {scope} agent {}. Read it, then run `lair trust`",
            file.source, file.name
        ));
        false
    });
    reviews
}

fn review(file: &AgentFile, hidden: Option<Scope>, trusted: &BTreeSet<String>) -> AgentReview {
    let replaces = hidden.map(|scope| format!("replace the {scope} agent {}", file.name));
    let model =
        file.fields().model.as_ref().filter(|model| !ALIASES.iter().any(|alias| is_same(alias, model)));
    let allows = replaces.into_iter().chain(model.map(|model| format!("use the model {model}"))).collect();
    AgentReview::new(&file.source, &file.text, allows, trusted)
}
