//! lair's layered settings, secrets, project trust and agent files.
//!
//! Every source of settings (a TOML file, another program's JSON, the environment, the flags) is read into the
//! same flat entries. Each field of [`Settings`] declares what it holds and whether a project may set it.
//! [`load`] checks the entries against those declarations and merges them.

mod agents;
mod catalog;
mod command_tools;
mod detect;
pub mod dotenv;
mod error;
mod files;
mod formats;
mod front_matter;
mod host;
mod instructions;
mod keys;
pub mod mcp;
mod project;
mod settings;
mod skills;
mod spelling;
mod targets;

pub use agents::{Agent, AgentReview, ToolLimit};
pub use catalog::{Catalog, Scope, Source};
pub use command_tools::{CommandTool, CommandTools, Piece, ToolParameter, ValueKind, Word};
pub use detect::{Detected, detect};
pub use error::Error;
pub use files::create_private_dir;
pub use formats::read_json;
pub use host::Host;
pub use instructions::{Instructions, instruction_folders, nested_instructions, project_instructions};
pub use keys::{
    AuditAction, AuditRecord, KeyStore, Keys, MAX_KEY_BYTES, Removal, Saved, StoredKey, clean_key,
};
pub use project::{Project, ProjectFile, Review};
pub use settings::edit::{set_value, unset_value};
pub use settings::entry::{Origin, provider_name, provider_of};
pub use settings::kind::redact_url;
pub use settings::load::{Loaded, Shown, load};
pub use settings::overrides::Overrides;
pub use settings::schema::{SettingKey, check_key, setting_keys};
pub use settings::sections;
pub use settings::{
    Approve, Hook, HookEvent, ModelSettings, ProviderSettings, RelaySettings, Rules, SandboxMode,
    SandboxSettings, Settings, ShellSettings,
};
pub use skills::{Bundle, Parameter, ParameterKind, Skill, SkillInput, SkillOutput};
pub use spelling::nearest;
pub use targets::{Target, TargetForm, TargetScope};
