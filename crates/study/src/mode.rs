//! The four modes, and how a message in one of them reaches a session.

use lair_protocol::{Image, UserMessage};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, Kind, Student, tools};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
#[schema(as = StudyMode)]
pub enum Mode {
    #[default]
    Default,
    Exam,
    Study,
    Review,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::Default, Self::Exam, Self::Study, Self::Review];

    /// Its file in `packs/agents`.
    pub fn agent(self) -> &'static str {
        match self {
            Self::Default => "study",
            Self::Exam => "study-exam",
            Self::Study => "study-tutor",
            Self::Review => "study-review",
        }
    }
}

/// A message as a student sends it.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = StudyDraft)]
pub struct Draft {
    /// Of the client's choosing. A message whose id the session has accepted before is ignored.
    pub id: Option<String>,
    pub text: String,
    #[serde(default)]
    pub images: Vec<Image>,
    #[serde(default)]
    pub mode: Mode,
    /// A mode of the user's own, which is an agent that extends a built-in one. It wins over `mode`.
    pub agent: Option<String>,
    pub in_view: Option<InView>,
    /// The IANA name of the zone that the client is in.
    pub time_zone: Option<String>,
}

/// The record that the student has open.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = StudyInView)]
pub struct InView {
    pub kind: Kind,
    pub id: String,
}

/// What to ask of a session: to go on with `agent`, and then to take `message`.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// It brings the mode's model with it, unless the user has chosen one for the session.
    pub agent: String,
    pub message: UserMessage,
}

impl Student {
    /// Turns a student's message into what a session takes. Its text stays as it is, and what is in view becomes a
    /// note. The tools add the date and the reply language, as they do in every front end.
    pub fn dispatch(&self, draft: Draft) -> Result<Dispatch, Error> {
        if draft.text.trim().is_empty() && draft.images.is_empty() {
            return Err(Error::invalid("text", "must not be empty"));
        }
        if let Some(name) = &draft.time_zone {
            self.report_time_zone(name)?;
        }
        let notes = draft.in_view.iter().map(|item| self.describe(item)).collect::<Result<_, _>>()?;
        let message = UserMessage { images: draft.images, notes, ..UserMessage::new(draft.text) };
        Ok(Dispatch { agent: draft.agent.unwrap_or(draft.mode.agent().to_owned()), message })
    }

    /// A conversation outlives the record that it was about, so a missing one is no error.
    fn describe(&self, InView { kind, id }: &InView) -> Result<String, Error> {
        match self.get(*kind, id) {
            Ok(record) => Ok(format!("The student has this {kind} open: {}", tools::in_brief(record))),
            Err(Error::NotFound(_)) => Ok(format!("The {kind} that the student had open no longer exists.")),
            Err(error) => Err(error),
        }
    }
}
