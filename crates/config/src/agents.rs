//! Agents: Markdown files whose body is a system prompt.

use crate::front_matter::Document;
use crate::{Error, decode_text, nearest};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    pub name: String,
    pub description: String,
    pub prompt: String,
}

pub fn list() -> Vec<Agent> {
    lair_packs::AGENTS.iter().map(|(name, text)| parse(name, text)).collect()
}

pub fn find(name: &str) -> Result<Agent, Error> {
    if let Some((name, text)) = lair_packs::AGENTS.iter().find(|(known, _)| *known == name) {
        return Ok(parse(name, text));
    }
    let names: Vec<_> = lair_packs::AGENTS.iter().map(|(name, _)| *name).collect();
    let hint = match nearest(name, names.iter().copied()) {
        Some(nearest) => format!("Did you mean `{nearest}`?"),
        None => format!("Choose from: {}", names.join(", ")),
    };
    Err(Error::Usage(format!("there is no agent named {name:?}. {hint}")))
}

fn parse(file_stem: &str, text: &str) -> Agent {
    let text = decode_text(text.as_bytes());
    let document = Document::parse(&text);
    Agent {
        name: document.text("name").unwrap_or(file_stem).to_owned(),
        description: document.text("description").unwrap_or_default().to_owned(),
        prompt: document.body.to_owned(),
    }
}
