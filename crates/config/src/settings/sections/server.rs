//! `[server]`: who may reach `lair serve`, and its limits.

use std::collections::BTreeMap;

use secrecy::SecretString;

use super::JwtSettings;
use crate::settings::declare::table;

table! {
    pub struct ServerSettings {
        #[setting(table)]
        pub tokens: BTreeMap<String, TokenSettings>,
        /// The names that clients reach the server by, beside `localhost` and addresses. Any other `Host` gets 403.
        #[setting(List(&Text), Never, adds_up)]
        pub hosts: Vec<String>,
        /// The other sites whose pages may call the server. Any other `Origin` gets 403.
        #[setting(List(&Url), Never, adds_up)]
        pub origins: Vec<String>,
        /// The addresses or ranges whose `X-Forwarded-For` or `X-Real-IP` is believed.
        #[setting(List(&Text), Never, adds_up)]
        pub proxies: Vec<String>,
        /// A larger message gets 413 `TOO_LARGE`, and a frame of over twice the size closes its socket. Once a turn's
        /// unread messages add up to it, the next gets 409 `BUSY`. A frame on `/ws/exec` has 128 KiB, and a webhook
        /// call 64 KiB.
        #[setting(Whole(1024, 1 << 30), Never)]
        pub max_message_bytes: usize = 10 << 20,
        /// A further connection replaces an idle one, or else gets 503 `TOO_MANY_CONNECTIONS`.
        #[setting(COUNT, Never)]
        pub max_connections: usize = 2048,
        /// The most turns that run at once; a further one gets 503 `TOO_MANY_TURNS`. Sixteen times as many may wait
        /// for a person, for 24 hours.
        #[setting(COUNT, Never)]
        pub max_turns: usize = 64,
        /// Each caller's rate, in which a frame counts too. Beyond it, the answer is 429 `RATE_LIMITED`.
        #[setting(COUNT, Never)]
        pub requests_per_second: u32 = 100,
        /// How many requests a caller may send at once.
        #[setting(COUNT, Never)]
        pub request_burst: u32 = 400,
        /// How long a session stays loaded with nothing to do and nobody watching. Then its background commands end.
        #[setting(SECONDS, Never)]
        pub idle_seconds: u64 = 30,
        /// How long a question on `/ws` waits before it counts as unanswered.
        #[setting(SECONDS, Never)]
        pub answer_seconds: u64 = 300,
        /// Where traces and metrics go over OTLP/HTTP. `OTEL_EXPORTER_OTLP_ENDPOINT` works too.
        #[setting(Url, Never)]
        pub otlp_endpoint: Option<String>,
        #[setting(table)]
        pub jwt: JwtSettings,
        /// Says which setting needs a variable that is not set. That stops the server, and no other command.
        #[serde(skip)]
        pub unset_variable: Option<String>,
        /// Likewise for each token, which is left out.
        #[serde(skip)]
        pub skipped_tokens: Vec<String>,
    }
}

table! {
    pub struct TokenSettings {
        /// A token that runs its own sessions and nothing else. `NAME` owns them, so the token can be changed.
        #[setting(Secret, Never)]
        pub token: Option<SecretString>,
        /// The addresses or ranges that the token works from; any other gets 401. If it is empty, all work.
        #[setting(List(&Text), Never, adds_up)]
        pub addresses: Vec<String>,
    }
}
