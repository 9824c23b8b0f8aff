//! `[study]`: the study assistant.

use serde::Deserialize;

use crate::settings::kind::Kind::Text;
use crate::settings::schema::{InProject::Free, Setting, one};

pub(crate) const KEYS: &[Setting] = &[one("study.time_zone", Text, Free), one("study.language", Text, Free)];

/// What holds for a student who has no preference.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StudySettings {
    /// An IANA name. Without one, the machine's zone.
    pub time_zone: Option<String>,
    /// Without one, replies follow the student's own language.
    pub language: Option<String>,
}
