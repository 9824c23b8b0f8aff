//! Dates as a student means them: in their own time zone. They are stored as seconds since 1970.

use jiff::{
    Timestamp,
    civil::{self, Time},
    fmt::temporal::Pieces,
    tz::TimeZone,
};

pub(crate) const FORMS: &str = "YYYY-MM-DD or YYYY-MM-DDTHH:MM, in the student's own time";

/// Browsers still report these old names, which some systems' `tzdata` has dropped.
const RENAMED: [(&str, &str); 19] = [
    ("Africa/Asmera", "Africa/Asmara"),
    ("America/Buenos_Aires", "America/Argentina/Buenos_Aires"),
    ("America/Catamarca", "America/Argentina/Catamarca"),
    ("America/Cordoba", "America/Argentina/Cordoba"),
    ("America/Jujuy", "America/Argentina/Jujuy"),
    ("America/Mendoza", "America/Argentina/Mendoza"),
    ("America/Coral_Harbour", "America/Atikokan"),
    ("America/Godthab", "America/Nuuk"),
    ("America/Indianapolis", "America/Indiana/Indianapolis"),
    ("America/Louisville", "America/Kentucky/Louisville"),
    ("Asia/Calcutta", "Asia/Kolkata"),
    ("Asia/Katmandu", "Asia/Kathmandu"),
    ("Asia/Rangoon", "Asia/Yangon"),
    ("Asia/Saigon", "Asia/Ho_Chi_Minh"),
    ("Atlantic/Faeroe", "Atlantic/Faroe"),
    ("Europe/Kiev", "Europe/Kyiv"),
    ("Pacific/Enderbury", "Pacific/Kanton"),
    ("Pacific/Ponape", "Pacific/Pohnpei"),
    ("Pacific/Truk", "Pacific/Chuuk"),
];

/// Which end of its day a date without a time stands for.
#[derive(Clone, Copy)]
pub(crate) enum Edge {
    Start,
    End,
}

impl Edge {
    fn time(self) -> Time {
        match self {
            Self::Start => civil::time(0, 0, 0, 0),
            Self::End => civil::time(23, 59, 59, 0),
        }
    }
}

/// An offset or zone in the text wins over `zone`. A time that a clock change skips moves forward with it.
pub(crate) fn read(text: &str, edge: Edge, zone: &TimeZone) -> Result<i64, String> {
    let instant = || {
        let pieces = Pieces::parse(text.trim()).ok()?;
        let date = Some(pieces.date()).filter(|date| (1900..=2200).contains(&date.year()))?;
        let named = pieces.to_time_zone().ok()?;
        let own = pieces.to_numeric_offset().map(TimeZone::fixed).or(named);
        let local = date.to_datetime(pieces.time().unwrap_or(edge.time()));
        own.as_ref().unwrap_or(zone).to_timestamp(local).ok()
    };
    instant().map(Timestamp::as_second).ok_or_else(|| {
        format!("must be a real date from 1900 to 2200, written as {FORMS}. It is now {}", now(zone))
    })
}

/// RFC 3339, with the zone's offset at that time.
pub(crate) fn show(seconds: i64, zone: &TimeZone) -> Option<String> {
    let instant = Timestamp::from_second(seconds).ok()?;
    Some(instant.display_with_offset(zone.to_offset(instant)).to_string())
}

/// Such as `Friday 2026-03-06 14:05 (Africa/Nairobi, UTC+03:00)`.
pub(crate) fn now(zone: &TimeZone) -> String {
    let now = Timestamp::now().to_zoned_datetime(zone.clone());
    let name = zone.iana_name().map(|name| format!("{name}, ")).unwrap_or_default();
    format!("{} ({name}UTC{})", now.strftime("%A %F %H:%M"), now.strftime("%:z"))
}

/// The error completes a sentence that begins with the field's name.
pub(crate) fn zone(name: &str) -> Result<TimeZone, String> {
    let name = name.trim();
    TimeZone::get(RENAMED.iter().find(|(old, _)| *old == name).map_or(name, |(_, new)| new))
        .ok()
        .filter(|zone| zone.iana_name().is_some())
        .ok_or_else(|| "must be the IANA name of a time zone, such as Africa/Nairobi".to_owned())
}
