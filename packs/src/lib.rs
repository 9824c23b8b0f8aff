//! lair's built-in agents, command tools and skills, embedded from plain files.

/// Each file of `agents/`, in order: its name without `.md`, and its text.
pub const AGENTS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/agents.rs"));

/// Each file of `tools/`, in order: its name without `.toml`, and its text.
pub const TOOLS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/tools.rs"));

/// Each folder of `skills/`, in order.
pub const SKILLS: &[Skill] = include!(concat!(env!("OUT_DIR"), "/skills.rs"));

pub struct Skill {
    pub name: &'static str,
    /// Its `SKILL.md`.
    pub text: &'static str,
    /// The folder's other files, by their paths in it.
    pub files: &'static [(&'static str, &'static [u8])],
}
