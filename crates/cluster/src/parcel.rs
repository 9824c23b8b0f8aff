//! An attempt's result as one commit: its parent is the work, and its only file the transcript.

use std::path::Path;

use lair_protocol::{Event, SessionId};
use lair_store::{NewSession, Store};
use lair_team::{Error, Git};
use serde::{Deserialize, Serialize};

const FILE: &str = "transcript.json";

/// A session's log, with those of its subagents.
#[derive(Serialize, Deserialize)]
pub(crate) struct Transcript {
    id: SessionId,
    title: String,
    events: Vec<Event>,
    subagents: Vec<Transcript>,
}

impl Transcript {
    /// It blocks.
    pub fn read(store: &Store, id: SessionId) -> Result<Self, Error> {
        let subagents = store.children(id)?.into_iter().map(|child| Self::read(store, child.id));
        Ok(Self {
            id,
            title: store.get(id)?.title,
            events: store.read_all(id)?.into_iter().map(|record| record.event).collect(),
            subagents: subagents.collect::<Result<_, _>>()?,
        })
    }

    /// Stores whatever the store lacks of it, as a part of `parent`. It blocks.
    pub fn store(&self, store: &Store, parent: SessionId) -> Result<(), Error> {
        let above = store.get(parent)?;
        let (id, parent) = (self.id, Some(parent));
        let new =
            NewSession { id, owner: &above.owner, parent, workspace: &above.workspace, title: &self.title };
        if store.get(id).or_else(|_| store.insert(new))?.parent != parent {
            return Err(Error::Failed(format!("the session {id} is no part of this run")));
        }
        let mut writer = store.claim(id)?;
        writer.append(self.events.get(writer.last_seq() as usize..).unwrap_or_default())?;
        self.subagents.iter().try_for_each(|subagent| subagent.store(store, id))
    }

    /// Makes the parcel, with `scratch` as a folder of its own for the time being.
    pub async fn pack(&self, git: &Git, work: Option<&str>, scratch: &Path) -> Result<String, Error> {
        let file = scratch.join(FILE);
        let text = serde_json::to_vec(self).map_err(Error::failed)?;
        lair_host::files::create_private_dir(scratch)?;
        tokio::fs::write(&file, text).await.map_err(Error::io("write", &file))?;
        let blob = git.run(&["hash-object", "-w", "--no-filters", &file.to_string_lossy()]).await?;
        let index = git.clone().with("GIT_INDEX_FILE", scratch.join("index"));
        index.run(&["update-index", "--add", "--cacheinfo", "100644", &blob, FILE]).await?;
        let tree = index.run(&["write-tree"]).await?;
        tokio::fs::remove_dir_all(scratch).await.map_err(Error::io("remove", scratch))?;
        git.commit(&tree, work.as_slice(), "The result of an attempt").await
    }

    pub async fn unpack(git: &Git, parcel: &str) -> Result<Self, Error> {
        serde_json::from_str(&git.run(&["cat-file", "blob", &format!("{parcel}:{FILE}")]).await?)
            .map_err(Error::failed)
    }
}
