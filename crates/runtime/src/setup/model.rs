//! Which model an agent works with.

use lair_agent::Log;
use lair_catalog::Agent as Profile;
use lair_config::provider_of;
use lair_providers::KnownModel;
use lair_relay::is_relay;

use super::Services;

/// Claude Code's names for the newest model of each size.
const ALIASES: [&str; 3] = ["opus", "sonnet", "haiku"];

impl Services {
    /// The user's choice, else the model that a resumed session had with this agent, else the agent's own.
    /// `None` is the default model.
    pub(super) fn model_for(&self, profile: &Profile) -> Option<String> {
        let stored = self.journal.conversation().context().filter(|stored| stored.agent == profile.name);
        let settled = self.chosen_model.lock().clone().or(stored.map(|stored| stored.model.clone()));
        settled.or_else(|| {
            self.configured_model(profile).or(profile.model.as_deref())?;
            self.own_model(profile, self.models.default_model(&self.settings).as_deref().unwrap_or_default())
        })
    }

    /// `None` is the parent's model.
    pub(super) fn model_for_subagent(&self, profile: &Profile, parents: &str) -> Option<String> {
        if self.chosen_model.lock().is_some() {
            return None;
        }
        self.own_model(profile, parents).filter(|model| model != parents)
    }

    /// The model that the settings give this agent. Dragon is the one role of a team that users talk to themselves.
    fn configured_model(&self, profile: &Profile) -> Option<&str> {
        let of_role = self.settings.team.models.dragon.as_deref().filter(|_| profile.name == "dragon");
        of_role.or_else(|| self.settings.model_of_agent(&profile.name))
    }

    /// Resolves the `model` in the agent's file. `usual` is the model that it would get otherwise.
    fn own_model(&self, profile: &Profile, usual: &str) -> Option<String> {
        if let Some(model) = self.configured_model(profile) {
            return Some(model.to_owned());
        }
        let (wish, usual) = (profile.model.as_deref()?, provider_of(usual));
        let ignored = |cause: &str| {
            self.remark(format!("The model {wish} of the agent {} is ignored: {cause}", profile.name));
            None
        };
        if wish.contains('/') || is_relay(wish) || self.models.provider(&self.settings, wish).is_ok() {
            if profile.may_choose_provider || provider_of(wish) == usual {
                return Some(wish.to_owned());
            }
            return ignored("a project's agent may choose a provider only after `lair trust`");
        }
        // A bare name never moves the session to another provider. The table has the newest models first.
        let mut known =
            KnownModel::all().iter().filter(|model| model.provider == usual).map(|model| model.id);
        let id = match ALIASES.iter().find(|alias| alias.eq_ignore_ascii_case(wish)) {
            Some(alias) => known.find(|id| id.contains(alias))?,
            None if known.any(|id| id == wish) || usual == "anthropic" && wish.starts_with("claude-") => wish,
            None => return ignored("write it as PROVIDER/MODEL"),
        };
        Some(format!("{usual}/{id}"))
    }
}
