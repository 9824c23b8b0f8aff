//! `[container]`: the container that `--sandbox container` starts.

use crate::settings::declare::table;

table! {
    pub struct ContainerSettings {
        /// The engine, on this machine. Unless it is set, lair takes the first that has the image.
        #[setting(Choice(&["podman", "docker"]), Trusted)]
        pub engine: Option<String>,
        /// The image in which commands run.
        #[setting(Text, Trusted)]
        pub image: String = "lair-kali".into(),
        /// `UID:GID`; your own unless it is set or you are root. Rootless Docker needs `0:0`, which is you on the
        /// host.
        #[setting(Text, Never)]
        pub user: Option<String>,
        /// The processors for each command. 0 is no limit.
        #[setting(Number(0.0, 4096.0), Trusted)]
        pub cpus: f64 = 2.0,
        /// The memory for each command, with no swap. 0 is no limit.
        #[setting(AMOUNT, Trusted)]
        pub memory_mb: u32 = 2048,
        /// The most processes for each command. 0 is no limit.
        #[setting(AMOUNT, Trusted)]
        pub max_processes: u32 = 512,
        /// Whether read-only mode, and so a plan, uses the container rather than the host's back end.
        #[setting(Switch, Trusted)]
        pub when_read_only: bool = false,
    }
}
