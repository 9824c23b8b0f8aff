//! A session's transcript, for a client that only draws it.

use std::collections::{HashSet, VecDeque};

use lair_protocol::{
    Event,
    transcript::{Fold, Item, Passage, Transcript, Update},
};

use super::{Handle, Watch};
use crate::{app::blocking, error::Result};

/// Follows a transcript: first all of it, then each change, and all of it again after an undo or a redo.
pub struct TranscriptWatch {
    handle: Handle,
    following: Option<(Watch, Fold)>,
    updates: VecDeque<Update>,
    /// A session repeats its standing warnings whenever it is joined, and the client is to see each once.
    notices: HashSet<String>,
}

pub enum TranscriptNews {
    Whole(Box<Transcript>),
    Update(Update),
}

impl Handle {
    pub async fn transcript(&self) -> Result<Transcript> {
        Ok(self.replay().await?.0)
    }

    pub async fn export(&self) -> Result<Vec<Passage>> {
        let (runtime, id) = (self.app.runtime.clone(), self.id());
        blocking(move || Ok(runtime.export(&runtime.store().get(id)?)?)).await
    }

    pub fn watch_transcript(&self) -> TranscriptWatch {
        TranscriptWatch {
            handle: self.clone(),
            following: None,
            updates: VecDeque::new(),
            notices: HashSet::new(),
        }
    }

    /// The transcript, the fold that made it, and a reader of all that follows it.
    async fn replay(&self) -> Result<(Transcript, Fold, Watch)> {
        let (runtime, handle) = (self.app.runtime.clone(), self.clone());
        blocking(move || {
            // The reader comes first, since what a command prints while the log is read is stored nowhere.
            let (live, events) = handle.slot.loaded().map(|session| session.look_in()).unzip();
            let (mut records, mut fold) = (runtime.log(handle.id())?, runtime.fold());
            if let Some(events) = &events {
                records.retain(|record| record.seq <= Some(events.seq()));
            }
            let last_seq = records.last().and_then(|record| record.seq).unwrap_or(0);
            let transcript = Transcript::replay(&mut fold, &records, &live.unwrap_or_default());
            Ok((transcript, fold, handle.watch_from(last_seq, events)))
        })
        .await
    }
}

impl TranscriptWatch {
    /// `None` when the server stops, and an error when the session is deleted.
    pub async fn next(&mut self) -> Result<Option<TranscriptNews>> {
        loop {
            match (self.updates.pop_front(), &mut self.following) {
                (Some(Update::Rewound), _) | (_, None) => return self.start_over().await.map(Some),
                (Some(update), _) => return Ok(Some(TranscriptNews::Update(update))),
                (None, Some((watch, fold))) => {
                    let Some(record) = watch.next().await? else { return Ok(None) };
                    if let Event::Notice { text, .. } = &record.event
                        && !self.notices.insert(text.clone())
                        && self.handle.slot.loaded().is_some_and(|session| session.warnings().contains(text))
                    {
                        continue;
                    }
                    self.updates = fold.apply(&record.event).into();
                }
            }
        }
    }

    async fn start_over(&mut self) -> Result<TranscriptNews> {
        let (transcript, fold, watch) = self.handle.replay().await?;
        self.following = Some((watch, fold));
        self.updates.clear();
        for item in &transcript.items {
            if let Item::Notice { text, .. } = item {
                self.notices.insert(text.clone());
            }
        }
        Ok(TranscriptNews::Whole(Box::new(transcript)))
    }
}
