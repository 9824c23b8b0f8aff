//! `[cluster]`: how a team and its workers reach Temporal.

use std::path::PathBuf;

use secrecy::SecretString;

use crate::settings::declare::table;

table! {
    pub struct ClusterSettings {
        /// Temporal's namespace.
        #[setting(Text, Never)]
        pub namespace: String = "default".into(),
        /// The queue for attempts. Checks use a second one, with `-checks` after this name.
        #[setting(Text, Never)]
        pub task_queue: String = "lair".into(),
        /// Whether to use TLS. An `https://` address, any other TLS setting or an API key turns it on too.
        #[setting(Switch, Never)]
        pub tls: bool = false,
        /// A PEM file with the authority of the server's certificate, in place of the system's.
        #[setting(Path, Never)]
        pub tls_ca: Option<PathBuf>,
        /// The name on the server's certificate, if it is not the address's host.
        #[setting(Text, Never)]
        pub tls_name: Option<String>,
        /// A PEM file with a client's certificate, for a server that wants one.
        #[setting(Path, Never)]
        pub tls_certificate: Option<PathBuf>,
        /// A PEM file with that certificate's key.
        #[setting(Path, Never)]
        pub tls_key: Option<PathBuf>,
        /// For a server that wants a key, as Temporal Cloud does. Write it as `${VAR}`.
        #[setting(Secret, Never)]
        pub api_key: Option<SecretString>,
        /// How long a worker may be silent before it loses its task. The coordinator's value counts.
        #[setting(Whole(3, 3600), Never)]
        pub heartbeat_seconds: u64 = 15,
        /// How long a run waits without Temporal, or without any worker. Busy workers are waited for without limit.
        #[setting(SECONDS, Never)]
        pub wait_seconds: u64 = 30,
    }
}
