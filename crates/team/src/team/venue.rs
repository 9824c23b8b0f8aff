//! Where a run's attempts and checks go.

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use lair_config::sections::ClusterSettings;
use lair_runtime::Runtime;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use crate::{Error, Executor, Git, RunId, Update};

#[derive(Clone, Default)]
pub enum Venue {
    /// Where the run worked last. A new one works here.
    #[default]
    AsBefore,
    Here,
    Cluster(Cluster),
}

/// What a coordinator and its workers share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cluster {
    /// Temporal's address.
    pub temporal: String,
    /// A git URL, or the name of one of the repository's remotes.
    pub remote: String,
}

/// Makes the executor of a run that works on a cluster.
#[async_trait]
pub trait Connector: Send + Sync {
    async fn connect(&self, run: Handover) -> Result<Arc<dyn Executor>, Error>;
}

/// What such an executor needs to know of its run.
pub struct Handover {
    pub id: RunId,
    pub name: String,
    /// The commit that the run began from.
    pub origin: String,
    pub cluster: Cluster,
    pub settings: ClusterSettings,
    pub runtime: Arc<Runtime>,
    pub git: Git,
    /// Stands as the workspace of the sessions that ran elsewhere.
    pub folder: PathBuf,
    pub notes: Notes,
}

/// Reaches whoever follows the run.
#[derive(Clone)]
pub struct Notes(pub(super) mpsc::WeakUnboundedSender<Update>);

impl Notes {
    pub fn tell(&self, text: String) {
        if let Some(updates) = self.0.upgrade() {
            // Sending fails only if nobody listens, which is fine.
            let _ = updates.send(Update::Note { text });
        }
    }
}

impl Venue {
    pub(super) fn cluster(self, before: Option<Cluster>) -> Option<Cluster> {
        match self {
            Self::AsBefore => before,
            Self::Here => None,
            Self::Cluster(cluster) => Some(cluster),
        }
    }
}
