//! The agents, skills and command tools that a workspace has: the built-in ones, the user's and the project's.
//!
//! [`Catalog::load`] finds and reads their files. Nothing here runs any of them.

mod agents;
mod catalog;
mod command_tools;
mod discover;
mod front_matter;
mod rules;
mod skills;

pub use agents::{Agent, AgentReview, ToolLimit};
pub use catalog::{Catalog, Scope, Source};
pub use command_tools::{CommandTool, CommandTools, Piece, ToolParameter, ValueKind, Word};
pub use rules::Rule;
pub use skills::{Bundle, InlineCommand, Parameter, ParameterKind, Skill, SkillInput, SkillOutput};
