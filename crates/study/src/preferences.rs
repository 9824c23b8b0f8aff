//! A student's time zone and reply language.

use jiff::tz::TimeZone;
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, Student, field, time};

const LANGUAGE_CHARS: usize = 40;

/// What a student has chosen. Without a choice, the settings apply.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = StudyPreferences)]
pub struct Preferences {
    /// The language of replies, by name or tag.
    pub language: Option<String>,
    /// An IANA name. It wins over the zone that a client reports.
    pub time_zone: Option<String>,
}

impl Student {
    pub fn preferences(&self) -> Result<Preferences, Error> {
        self.stored().map(|(preferences, _)| preferences)
    }

    /// Replaces both preferences. Empty text clears one.
    pub fn set_preferences(&self, wanted: &Preferences) -> Result<Preferences, Error> {
        let language = given(&wanted.language).map(language).transpose()?;
        let time_zone = given(&wanted.time_zone).map(zone_name).transpose()?;
        let sql = "INSERT INTO study_preferences (owner, language, time_zone) VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET language = ?2, time_zone = ?3";
        self.write(|connection| Ok(connection.execute(sql, params![self.owner, language, time_zone])?))?;
        Ok(Preferences { language, time_zone })
    }

    /// Remembers the zone of the student's first client. Following later ones would shift every date that they have typed.
    pub fn report_time_zone(&self, name: &str) -> Result<(), Error> {
        let name = zone_name(name)?;
        let sql = "INSERT INTO study_preferences (owner, device_time_zone) VALUES (?1, ?2)
                   ON CONFLICT DO UPDATE SET device_time_zone = ?2 WHERE device_time_zone IS NULL";
        self.write(|connection| Ok(connection.execute(sql, [&self.owner, &name]).map(drop)?))
    }

    /// The student's choice, else their first client's, else the setting, else the machine's.
    pub fn time_zone(&self) -> Result<TimeZone, Error> {
        let (preferences, reported) = self.stored()?;
        if let Some(name) = preferences.time_zone.or(reported) {
            return time::zone(&name).map_err(|problem| Error::invalid("time_zone", problem));
        }
        if let Some(name) = &self.defaults.time_zone {
            return time::zone(name).map_err(Error::Setting);
        }
        let variable = self.machine_zone.as_deref().map(str::as_bytes);
        Ok(TimeZone::try_system_with_tz_env(variable).unwrap_or(TimeZone::UTC))
    }

    /// What the model is told with each message.
    pub(crate) fn circumstances(&self) -> Result<String, Error> {
        let mut note = format!("For the student it is {}.", time::now(&self.time_zone()?));
        if let Some(language) = self.preferences()?.language.or_else(|| self.defaults.language.clone()) {
            note += &format!("\nReply language: {language}.");
        }
        Ok(note)
    }

    /// The preferences, and the zone that a client first reported.
    fn stored(&self) -> Result<(Preferences, Option<String>), Error> {
        let sql = "SELECT language, time_zone, device_time_zone FROM study_preferences WHERE owner = ?1";
        self.read(|connection| {
            let stored = connection.query_row(sql, [&self.owner], |row| {
                Ok((Preferences { language: row.get(0)?, time_zone: row.get(1)? }, row.get(2)?))
            });
            Ok(stored.optional()?.unwrap_or_default())
        })
    }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}

fn language(name: &str) -> Result<String, Error> {
    field::line(name, LANGUAGE_CHARS).map_err(|problem| Error::invalid("language", problem))
}

/// Returns a zone's name as the time zone database spells it.
fn zone_name(name: &str) -> Result<String, Error> {
    let zone = time::zone(name).map_err(|problem| Error::invalid("time_zone", problem))?;
    Ok(zone.iana_name().unwrap_or(name).to_owned())
}
