//! Adding a server to lair's own settings, and removing it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::files::{self, TOML_TABLE};
use super::seal::{review, trust};
use super::written::{Written, is_secret_name, variables_in};
use crate::settings::edit::{Change, NAME_A_VARIABLE};
use crate::settings::entry::Key;
use crate::settings::kind::is_url;
use crate::{Error, Host, Project, ProjectFile};

#[derive(Default)]
pub struct NewServer {
    pub name: String,
    /// A URL alone, or a program and its arguments.
    pub target: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
}

/// Writes the server to a file of the project, or else to the user's own. The user typed it, so it is trusted.
pub fn add(host: &Host, project: &Project, file: Option<ProjectFile>, new: &NewServer) -> Result<(), Error> {
    let name = &new.name;
    if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
    {
        return Err(Error::Usage("a server's name has only letters, digits, dashes and underscores".into()));
    }
    let entry = new.entry().map_err(Error::Usage)?;
    let written = Written::read(entry.clone(), &mut Vec::new()).map_err(Error::Usage)?;
    let (source, listed) = match file {
        Some(file) => (file.name().to_owned(), files::of_project(project, &mut Vec::new())),
        None => (host.config_file().display().to_string(), files::of_user(host, &mut Vec::new())),
    };
    if listed.iter().any(|listed| listed.name == *name && listed.source == source) {
        return Err(Error::Usage(format!(
            "{source} has a server {name} already. `lair mcp remove {name}` removes it"
        )));
    }
    apply(host, project, file, &Change::table(key(name), Some(entry)))?;
    let mut reviews = review(host, project)?;
    reviews.retain(|review| review.name == *name && review.source == source);
    trust(&reviews, &Vec::from_iter(written.variables()))
}

/// Removes the server that the file `source` names, if that is one of lair's own.
pub fn remove(host: &Host, project: &Project, name: &str, source: &str) -> Result<(), Error> {
    let file = [ProjectFile::Shared, ProjectFile::Local].into_iter().find(|file| file.name() == source);
    if file.is_none() && Path::new(source) != host.config_file() {
        return Err(Error::Usage(format!(
            "{name} is in {source}, which lair reads but does not write. Remove it there"
        )));
    }
    apply(host, project, file, &Change::table(key(name), None))
}

fn key(name: &str) -> Key {
    Key::parse(TOML_TABLE).child(name)
}

fn apply(host: &Host, project: &Project, file: Option<ProjectFile>, change: &Change) -> Result<(), Error> {
    match file {
        Some(file) => project.apply(file, change).map(drop),
        None => change.apply(&host.config_file()).map(drop),
    }
}

impl NewServer {
    fn entry(&self) -> Result<Value, String> {
        let is_spelt_out =
            |(name, value): &(&String, &String)| is_secret_name(name) && variables_in(value).is_empty();
        if let Some((name, _)) = self.env.iter().chain(&self.headers).find(is_spelt_out) {
            return Err(format!(
                "lair does not write a key into a settings file. For {name}, {NAME_A_VARIABLE}"
            ));
        }
        let is_quoted = |(_, value): &(&String, &String)| value.contains("'${") && value.ends_with("}'");
        if let Some((name, _)) = self.env.iter().chain(&self.headers).find(is_quoted) {
            return Err(format!("the quotes would become part of {name}. Leave them out"));
        }
        let mut entry = match self.target.split_first() {
            Some((url, [])) if is_url(url) && self.env.is_empty() => {
                json!({"url": url, "headers": self.headers})
            }
            Some((url, _)) if is_url(url) => return Err("a URL takes neither arguments nor --env".to_owned()),
            Some((command, args)) if self.headers.is_empty() => {
                json!({"command": command, "args": args, "env": self.env})
            }
            _ => return Err("--header is for a server with a URL".to_owned()),
        };
        if let Some(fields) = entry.as_object_mut() {
            fields.retain(|_, value| *value != json!({}) && *value != json!([]));
        }
        Ok(entry)
    }
}
