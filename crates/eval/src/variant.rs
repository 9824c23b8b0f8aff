//! The set-ups that one run compares.

use std::{path::PathBuf, str::FromStr};

use lair_config::provider_of;
use lair_runtime::{Error, SessionOptions};

#[derive(Clone)]
pub struct Variant {
    pub label: String,
    pub options: SessionOptions,
    pub best_of: u32,
    /// The text that `AGENTS.md` has in its checkouts.
    pub instructions: Option<String>,
}

/// How a variant differs from the first. It is written `KIND=VALUE`.
#[derive(Clone, Debug)]
pub enum Difference {
    Model(String),
    Agent(String),
    Effort(String),
    Config(PathBuf),
    Instructions(PathBuf),
    BestOf(u32),
}

impl FromStr for Difference {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match text.split_once('=').filter(|(_, value)| !value.is_empty()) {
            Some(("model", model)) => Self::Model(model.into()),
            Some(("agent", agent)) => Self::Agent(agent.into()),
            Some(("effort", effort)) => Self::Effort(effort.into()),
            Some(("config", file)) => Self::Config(file.into()),
            Some(("instructions", file)) => Self::Instructions(file.into()),
            Some(("best-of", count)) => Self::BestOf(count.parse().map_err(|_| "best-of takes a number")?),
            _ => {
                return Err("write model=, agent=, effort=, config=, instructions= or best-of=, and a value");
            }
        })
    }
}

impl Variant {
    pub fn with(&self, difference: Difference) -> Result<Self, Error> {
        let mut other = self.clone();
        let flags = &mut other.options.overrides;
        other.label = match difference {
            Difference::Model(model) => {
                // Another provider's key must not go to this one's URL.
                let usual = flags.model.as_deref().map(provider_of);
                flags.base_url.take_if(|_| usual != Some(provider_of(&model)));
                flags.model.insert(model).clone()
            }
            Difference::Agent(agent) => format!("agent={}", flags.agent.insert(agent)),
            Difference::Effort(effort) => format!("effort={}", flags.reasoning_effort.insert(effort)),
            Difference::Config(file) => format!("config={}", flags.config_file.insert(file).display()),
            Difference::Instructions(file) => {
                other.instructions = Some(crate::read_named(&file)?);
                format!("instructions={}", file.display())
            }
            Difference::BestOf(count) => {
                other.best_of = count;
                format!("best-of={count}")
            }
        };
        Ok(other)
    }

    /// All that decides its results. The budget only decides how many there are.
    pub(crate) fn identity(&self) -> String {
        let flags = lair_runtime::Overrides { max_cost: None, ..self.options.overrides.clone() };
        let settings = flags.config_file.as_ref().and_then(|file| std::fs::read(file).ok());
        format!("{:?}", (&self.label, flags, settings, self.best_of, &self.instructions))
    }
}
