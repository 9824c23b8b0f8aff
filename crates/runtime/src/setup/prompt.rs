//! The system prompt: the agent's own text, then what it needs to know of this session.

use lair_agent::Log;
use lair_catalog::Agent as Profile;
use lair_protocol::text::{at_most, shorten};
use lair_protocol::{Context, ToolSpec};

use super::{Services, assemble::Position, delegate};
use crate::skills;

const PLANNING: &str = "This session is read-only: you can read, search and run commands, but change no file. \
                        Investigate, and answer with a concrete plan.";
const SUBAGENT: &str = "Your task comes from another agent, which will see only your final answer.";

/// The most that these lists may add to each request, however many skills and agents there are.
const SKILL_LIST_BYTES: usize = 6_000;
const AGENT_LIST_BYTES: usize = 3_000;
/// Descriptions are cut to each of these lengths in turn, until the list fits.
const DESCRIPTION_BYTES: [usize; 5] = [1_024, 400, 200, 100, 50];

impl Services {
    /// A session keeps the prompt that it began with, even if AGENTS.md changes, so that provider caches hit.
    pub(super) fn system_prompt(
        &self,
        profile: &Profile,
        tools: &[ToolSpec],
        position: &Position,
        shell_note: Option<&str>,
        verify: Option<&str>,
    ) -> String {
        let has = |tools: &[ToolSpec], name| tools.iter().any(|tool| tool.name == name);
        let still_holds = |stored: &Context| {
            stored.agent == profile.name
                && stored.read_only == self.is_read_only()
                && [delegate::NAME, skills::TOOL, "run_command"]
                    .iter()
                    .all(|&name| has(&stored.tools, name) == has(tools, name))
        };
        if let Some(stored) = position.journal.conversation().context().filter(|stored| still_holds(stored)) {
            return stored.system.clone();
        }
        let mut parts = vec![profile.prompt.clone(), self.facts(position, verify)];
        parts.extend(shell_note.map(str::to_owned));
        parts.extend(has(tools, skills::TOOL).then(|| self.skill_list(profile)));
        parts.extend(has(tools, delegate::NAME).then(|| self.agent_list()));
        parts.push(self.instructions.clone());
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }

    fn facts(&self, position: &Position, verify: Option<&str>) -> String {
        let mut facts = vec![format!(
            "Paths and commands start at the workspace. The system is {}.",
            std::env::consts::OS
        )];
        if self.is_read_only() {
            facts.push(PLANNING.to_owned());
        } else if let Some(command) = verify.filter(|_| position.depth == 0) {
            facts.push(format!(
                "When you finish, `{command}` is run and must pass, also with the tests as they are now."
            ));
        }
        facts.extend((position.depth > 0).then(|| SUBAGENT.to_owned()));
        facts.join(" ")
    }

    fn skill_list(&self, profile: &Profile) -> String {
        let skills =
            self.catalog.skills().filter(|skill| skill.is_for_model && !profile.skills.contains(&skill.name));
        let skills: Vec<_> = skills.map(|skill| (skill.name.as_str(), skill.description.as_str())).collect();
        if skills.is_empty() {
            return String::new();
        }
        format!("Skills; load one first if it fits the task:{}", listing(&skills, SKILL_LIST_BYTES))
    }

    fn agent_list(&self) -> String {
        let agents: Vec<_> = self.catalog.agent_index().collect();
        format!("Agents for delegate:{}", listing(&agents, AGENT_LIST_BYTES))
    }
}

/// Names with their descriptions, in about `limit` bytes. Descriptions give way first, and then the last names.
fn listing(entries: &[(&str, &str)], limit: usize) -> String {
    let described = |length: usize| {
        let (full, bare): (Vec<_>, Vec<_>) =
            entries.iter().partition(|(_, description)| !description.is_empty());
        let lines = full.iter().map(|(name, description): &(&str, &str)| {
            format!("\n- {name}: {}", shorten(description, length))
        });
        let names: Vec<_> = bare.iter().map(|(name, _)| *name).collect();
        lines.chain((!names.is_empty()).then(|| format!("\n{}", names.join(", ")))).collect::<String>()
    };
    DESCRIPTION_BYTES.into_iter().map(described).find(|text| text.len() <= limit).unwrap_or_else(|| {
        let mut size = 0;
        let names = entries.iter().map(|(name, _)| *name).take_while(|name| {
            size += name.len() + 2;
            size <= limit
        });
        let all = entries.iter().map(|(name, _)| (*name).to_owned());
        format!("\n{}", at_most(all.collect(), names.count()).join(", "))
    })
}
