//! `[study]`: the study assistant.

use crate::settings::declare::table;

table! {
    /// What holds for a student who has no preference.
    pub struct StudySettings {
        /// The IANA name of a student's time zone, unless they have chosen one. Without it, the machine's zone
        /// applies.
        #[setting(Text, Free)]
        pub time_zone: Option<String>,
        /// The language of replies, unless the student has chosen one. Without it, a reply follows its message.
        #[setting(Text, Free)]
        pub language: Option<String>,
    }
}
