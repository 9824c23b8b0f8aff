//! All the agents, skills and command tools that a workspace has, and which file a name means.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use lair_config::{Error, Host, Project, is_same, nearest};
use lair_protocol::text::at_most;
use serde::Serialize;

use crate::agents::{self, AgentFile, AgentReview};
use crate::discover::{self, Found, Kind};
use crate::skills::Bundle;
use crate::{Agent, CommandTools, Rule, Skill};

const MAX_WARNINGS: usize = 10;

/// Shared by all of a server's sessions.
static BUILT_IN_SKILLS: LazyLock<Vec<Result<Arc<Skill>, String>>> = LazyLock::new(|| {
    let skills = lair_packs::SKILLS.iter();
    skills.map(|it| read_skill(Source::BUILT_IN, it.name, it.text, Bundle::Embedded(it.files))).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    Project,
    User,
    BuiltIn,
}

/// Where an agent, a skill or a command tool comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Source {
    #[serde(rename = "source")]
    pub scope: Scope,
    /// A project's file is named from the workspace.
    pub file: Option<String>,
}

impl Source {
    pub(crate) const BUILT_IN: Self = Self { scope: Scope::BuiltIn, file: None };
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Project => "project",
            Self::User => "user",
            Self::BuiltIn => "built-in",
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.file.as_deref().unwrap_or("a built-in file"))
    }
}

/// Both lists have the nearest file first, and keep those that a nearer one hides.
pub struct Catalog {
    agents: Vec<AgentFile>,
    skills: Vec<Arc<Skill>>,
    reviews: Vec<AgentReview>,
    pub tools: CommandTools,
    pub rules: Vec<Rule>,
    /// Files that were skipped, and why.
    pub agent_warnings: Vec<String>,
    pub skill_warnings: Vec<String>,
}

impl Catalog {
    /// A file that cannot be used costs only itself, and gets a warning.
    pub fn load(host: &Host, workspace: &Path) -> Self {
        let (agents, skills, reviews, agent_warnings, mut skill_warnings) = Default::default();
        let rules = Rule::load(host, workspace, &mut skill_warnings);
        let tools = CommandTools::load(host, workspace);
        let mut catalog = Self { agents, skills, reviews, tools, rules, agent_warnings, skill_warnings };
        catalog.load_agents(host, workspace);
        catalog.load_skills(host, workspace);
        catalog.reviews.extend_from_slice(catalog.tools.reviews());
        for warnings in
            [&mut catalog.agent_warnings, &mut catalog.skill_warnings, &mut catalog.tools.warnings]
        {
            *warnings = at_most(std::mem::take(warnings), MAX_WARNINGS);
        }
        catalog
    }

    fn load_agents(&mut self, host: &Host, workspace: &Path) {
        let warnings = &mut self.agent_warnings;
        for Found { source, stem, text, .. } in discover::find(Kind::Agents, host, workspace, warnings) {
            match AgentFile::new(source.clone(), &stem, text) {
                Ok(file) => self.agents.push(file),
                Err(cause) => warnings.push(format!("{source} was skipped: {cause}")),
            }
        }
        self.agents.extend(lair_packs::AGENTS.iter().map(|(name, text)| AgentFile::built_in(name, text)));
        self.reviews = agents::apply_trust(&Project::new(host, workspace), &mut self.agents, warnings);
    }

    fn load_skills(&mut self, host: &Host, workspace: &Path) {
        let found = discover::find(Kind::Skills, host, workspace, &mut self.skill_warnings);
        let found = found.into_iter().map(|Found { source, stem, folder, text }| {
            read_skill(source, &stem, &text, Bundle::Folder(folder))
        });
        let commands = discover::find(Kind::Commands, host, workspace, &mut self.skill_warnings);
        let commands = commands
            .into_iter()
            .map(|Found { source, stem, text, .. }| read_skill(source, &stem, &text, Bundle::Embedded(&[])));
        let mut found: Vec<_> = found.chain(commands).collect();
        // The project's come first, and in each scope a skill before a command of its name.
        found.sort_by_key(|skill| skill.as_ref().is_ok_and(|skill| skill.source.scope != Scope::Project));
        for skill in found.into_iter().chain(BUILT_IN_SKILLS.iter().cloned()) {
            match skill {
                Ok(skill) => self.skills.push(skill),
                Err(warning) => self.skill_warnings.push(warning),
            }
        }
    }

    /// The agent, with all that it inherits and composes.
    pub fn agent(&self, name: &str) -> Result<Agent, Error> {
        let file = self.agents.iter().find(|file| file.source.has_named(&file.name, name));
        let names = self.agents.iter().map(|file| file.name.as_str());
        let file = file.ok_or_else(|| unknown("agent", name, names, &self.agent_warnings))?;
        agents::resolve(file, &self.agents, &self.skills)
    }

    /// Each agent that a name leads to, the nearest first, or why it cannot be used.
    pub fn agents(&self) -> impl Iterator<Item = Result<Agent, Error>> {
        self.agent_files().map(|file| agents::resolve(file, &self.agents, &self.skills))
    }

    /// The agents that can be used, and all that is wrong with any file.
    pub fn usable_agents(&self) -> (Vec<Agent>, Vec<String>) {
        let (mut agents, mut warnings) = (Vec::new(), self.agent_warnings.clone());
        for agent in self.agents() {
            let faults =
                agent.as_ref().map_or_else(|error| vec![error.to_string()], |agent| agent.remarks.clone());
            for fault in faults {
                // An agent inherits its parent's remarks.
                if !warnings.contains(&fault) {
                    warnings.push(fault);
                }
            }
            agents.extend(agent);
        }
        (agents, warnings)
    }

    /// The name of each agent that may be delegated to, with its description unless it is built in. This costs far
    /// less than [`agents`](Self::agents).
    pub fn agent_index(&self) -> impl Iterator<Item = (&str, &str)> {
        self.agent_files().filter(|file| file.is_for_model()).map(|file| match file.source.scope {
            Scope::BuiltIn => (file.name.as_str(), ""),
            _ => (file.name.as_str(), file.fields().description.as_str()),
        })
    }

    fn agent_files(&self) -> impl Iterator<Item = &AgentFile> {
        let mut names = HashSet::new();
        self.agents.iter().filter(move |file| names.insert(file.name.to_lowercase()))
    }

    /// The project's agents that trust would give more power, and its command tools.
    pub fn reviews(&self) -> &[AgentReview] {
        &self.reviews
    }

    pub fn skill(&self, name: &str) -> Result<&Skill, Error> {
        let names = self.skills().filter(|skill| skill.is_listed).map(|skill| skill.name.as_str());
        self.skills
            .iter()
            .map(Arc::as_ref)
            .find(|skill| skill.source.has_named(&skill.name, name))
            .ok_or_else(|| unknown("skill", name, names, &self.skill_warnings))
    }

    /// Each skill that a name leads to, the nearest first.
    pub fn skills(&self) -> impl Iterator<Item = &Skill> {
        let mut names = HashSet::new();
        self.skills.iter().map(Arc::as_ref).filter(move |skill| names.insert(skill.name.to_lowercase()))
    }
}

impl Source {
    /// Whether `wanted` is `name`. `PLUGIN:NAME` picks a plugin's, also where another has that name.
    fn has_named(&self, name: &str, wanted: &str) -> bool {
        let is_of =
            |plugin| self.file.as_ref().is_some_and(|file| Path::new(file).iter().any(|part| part == plugin));
        is_same(name, wanted)
            || wanted.split_once(':').is_some_and(|(plugin, wanted)| is_of(plugin) && is_same(name, wanted))
    }
}

fn read_skill(source: Source, stem: &str, text: &str, bundle: Bundle) -> Result<Arc<Skill>, String> {
    let skill = Skill::parse(source.clone(), stem, text, bundle);
    skill.map(Arc::new).map_err(|cause| format!("{source} was skipped: {cause}"))
}

fn unknown<'a>(kind: &str, name: &str, names: impl Iterator<Item = &'a str>, warnings: &[String]) -> Error {
    let is_its_file = |warning: &&String| {
        [".md", ".agent.md", "/SKILL.md"].iter().any(|end| warning.contains(&format!("/{name}{end} ")))
    };
    if let Some(warning) = warnings.iter().find(is_its_file) {
        return Error::Usage(format!("the {kind} {name} cannot be used. {warning}"));
    }
    let hint = match nearest(name, names) {
        Some(nearest) => format!("Did you mean `{nearest}`?"),
        None => format!("`lair {kind}s list` shows them"),
    };
    Error::Usage(format!("there is no {kind} named {name:?}. {hint}"))
}
