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

    /// The transcript, the fold that made it, and the `seq` of the last event in it.
    async fn replay(&self) -> Result<(Transcript, Fold, u64)> {
        let (runtime, slot) = (self.app.runtime.clone(), self.slot.clone());
        blocking(move || {
            let (records, mut fold) = (runtime.log(slot.id)?, runtime.fold());
            let live = slot.loaded().map(|session| session.live_events()).unwrap_or_default();
            let last_seq = records.last().and_then(|record| record.seq).unwrap_or(0);
            Ok((Transcript::replay(&mut fold, &records, &live), fold, last_seq))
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
        let (transcript, fold, last_seq) = self.handle.replay().await?;
        self.following = Some((self.handle.watch(last_seq)?, fold));
        self.updates.clear();
        for item in &transcript.items {
            if let Item::Notice { text, .. } = item {
                self.notices.insert(text.clone());
            }
        }
        Ok(TranscriptNews::Whole(Box::new(transcript)))
    }
}
