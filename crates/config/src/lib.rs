//! lair's layered settings, and what a project is trusted to set.
//!
//! Every source of settings (a TOML file, another program's JSON, the environment, the flags) is read into the
//! same flat entries. Each field of [`Settings`] declares what it holds and whether a project may set it.
//! [`load`] checks the entries against those declarations and merges them.

mod detect;
pub mod dotenv;
mod formats;
mod instructions;
pub mod loose;
pub mod mcp;
pub mod plugins;
mod project;
mod settings;
mod spelling;
mod targets;

pub use detect::{Detected, detect};
pub use formats::appsettings::unread_appsettings;
pub use formats::{read_json, read_toml_whole};
pub use instructions::{
    INSTRUCTIONS_HEADING, Instructions, folders_up_to_root, instruction_folders, instructions,
    nested_instructions, project_instructions,
};
pub use lair_host::{Error, Host, Origin};
pub use project::{Project, ProjectFile, Review};
pub use settings::above::runs_above;
pub use settings::edit::{draft, set_value, unset_value};
pub use settings::entry::{provider_name, provider_of};
pub use settings::kind::redact_url;
pub use settings::load::{Loaded, Shown, load};
pub use settings::overrides::Overrides;
pub use settings::schema::{SettingKey, check_key, setting_keys};
pub use settings::sections;
pub use settings::{
    Approve, EFFORTS, Hook, HookEvent, ModelSettings, ProviderSettings, RelaySettings, Rules, SandboxMode,
    SandboxSettings, Settings, ShellSettings,
};
pub use spelling::{is_same, nearest};
pub use targets::{Target, TargetForm, TargetScope};
