//! The four kinds of record and their fields. Checks, SQL, tool schemas and the API's description all follow these.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    field::{Field, Type::*, defaulted, optional, required},
    time::Edge,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = StudyKind)]
pub enum Kind {
    Term,
    Subject,
    /// One meeting of a subject, with its notes.
    Class,
    Task,
}

const TERM: &[Field] = &[
    required("name", Line, "Such as Autumn 2026"),
    defaulted("order", Whole(1_000_000), "Terms are listed by this, lowest first"),
];

const SUBJECT: &[Field] = &[
    required("term_id", Parent(Kind::Term), ""),
    required("name", Line, ""),
    optional("professor", Line, ""),
    defaulted("credits", Number(1_000), ""),
    optional("location", Line, ""),
    optional("schedule_text", Line, "When it meets, in words"),
    optional("syllabus_url", Url, ""),
    defaulted("color_theme", Line, "A colour's name in English"),
];

const CLASS: &[Field] = &[
    required("subject_id", Parent(Kind::Subject), ""),
    optional("title", Line, ""),
    optional("start_date", Date(Edge::Start), ""),
    optional("end_date", Date(Edge::End), ""),
    defaulted("status", Choice(&["completed", "scheduled", "live"]), ""),
    optional("topics", Line, "Separated by commas"),
    optional("room_location", Line, ""),
    optional("link", Url, "A recording or slides"),
    optional("meeting_link", Url, ""),
    optional("duration_seconds", Whole(1_000_000), ""),
    optional("summary", Text, ""),
    optional("content", Text, "The notes"),
    optional("transcription_text", Text, ""),
];

const TASK: &[Field] = &[
    required("subject_id", Parent(Kind::Subject), ""),
    required("title", Line, ""),
    optional("due_date", Date(Edge::End), ""),
    defaulted("status", Choice(&["todo", "doing", "ai_review", "done"]), ""),
    defaulted("priority", Choice(&["medium", "low", "high"]), ""),
    defaulted("task_type", Choice(&["assignment", "reading", "exam", "essay", "presentation"]), ""),
    optional("grade", Line, "As given, such as B+ or 17/20"),
    optional("content", Text, "What is asked for"),
    optional("draft_content", Text, "The student's work so far"),
];

impl Kind {
    pub const ALL: [Self; 4] = [Self::Term, Self::Subject, Self::Class, Self::Task];

    pub fn name(self) -> &'static str {
        match self {
            Self::Term => "term",
            Self::Subject => "subject",
            Self::Class => "class",
            Self::Task => "task",
        }
    }

    pub(crate) fn plural(self) -> &'static str {
        match self {
            Self::Term => "terms",
            Self::Subject => "subjects",
            Self::Class => "classes",
            Self::Task => "tasks",
        }
    }

    pub(crate) fn fields(self) -> &'static [Field] {
        match self {
            Self::Term => TERM,
            Self::Subject => SUBJECT,
            Self::Class => CLASS,
            Self::Task => TASK,
        }
    }

    pub(crate) fn field(self, name: &str) -> Option<&'static Field> {
        self.fields().iter().find(|field| field.name == name)
    }

    pub(crate) fn parent(self) -> Option<Self> {
        self.fields().iter().find_map(|field| if let Parent(kind) = field.holds { Some(kind) } else { None })
    }

    /// The field that records are sorted and filtered by in time.
    pub(crate) fn date(self) -> Option<&'static Field> {
        self.fields().iter().find(|field| matches!(field.holds, Date(_)))
    }

    /// How many one owner may have.
    pub(crate) fn capacity(self) -> u32 {
        match self {
            Self::Term => 100,
            Self::Subject => 500,
            Self::Class | Self::Task => 5_000,
        }
    }

    pub(crate) fn table(self) -> String {
        format!("study_{}", self.plural())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
