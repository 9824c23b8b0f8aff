//! What a resumed session keeps from its log, and what its flags replace.

use std::path::PathBuf;

use lair_agent::{Conversation, Log};
use lair_config::{Overrides, SandboxMode, provider_of};
use lair_protocol::{Choice, Mode, Permission};

use crate::{Error, Runtime, SessionInfo, SessionOptions, journal::Journal};

impl Runtime {
    /// The [mode](crate::Session::mode) that a stored session would have if it were resumed with `options`.
    pub fn mode(&self, session: &SessionInfo, options: &SessionOptions) -> Result<Mode, Error> {
        let SessionOptions { overrides, extras, .. } = options;
        let conversation = Conversation::replay(self.log(session.id)?);
        let flags = with_remembered(overrides.clone(), &conversation, extras.flags_are_defaults);
        let sandbox = extras.settings(&self.host, &session.workspace, &flags)?.settings.sandbox.mode;
        let chosen = mode(&conversation, (!extras.flags_are_defaults).then_some(overrides));
        Ok(Mode { is_planning: chosen.is_planning || sandbox == SandboxMode::ReadOnly, ..chosen })
    }
}

/// A flag is the user's latest word, so it wins over what was chosen for the next turn earlier.
pub(super) fn forget_overridden_choice(journal: &Journal, flags: &Overrides) -> Result<(), Error> {
    let Choice { agent, model } = journal.store.choice(journal.session())?;
    let overridden = Choice { agent: flags.agent.clone().and(agent), model: flags.model.clone().and(model) };
    Ok(journal.store.forget_choice(journal.session(), &overridden)?)
}

/// A resumed session goes on with its model, agent and check unless told otherwise. Flags that widen access are
/// never remembered, and a plan that is not finished stays read-only.
pub(super) fn with_remembered(
    mut flags: Overrides,
    conversation: &Conversation,
    keeps_default: bool,
) -> Overrides {
    let added = conversation.grants().iter().filter_map(|grant| match grant {
        Permission::Folder(folder) => Some(PathBuf::from(folder)),
        _ => None,
    });
    // One that has since become a link could lead anywhere.
    flags.writable.extend(
        added.filter(|folder| folder.is_dir() && folder.canonicalize().is_ok_and(|real| real == *folder)),
    );
    let Some(context) = conversation.context() else { return flags };
    if context.read_only && conversation.is_unfinished() && conversation.mode().is_none() {
        flags.sandbox.get_or_insert(SandboxMode::ReadOnly);
    }
    // A server resumes sessions unasked, which must not make one agent's own model the default of the next.
    if !keeps_default || context.base_url.is_some() {
        flags.model.get_or_insert_with(|| context.model.clone());
    }
    if flags.model.as_deref().map(provider_of) == Some(provider_of(&context.model)) {
        flags.base_url = flags.base_url.or_else(|| context.base_url.clone());
    }
    if keeps_default || flags.agent.is_none() {
        flags.agent = Some(context.agent.clone());
    }
    flags.verify = flags.verify.or_else(|| context.verify.clone());
    flags
}

/// The mode that the user last chose, but for what `flags` say now.
pub(super) fn mode(conversation: &Conversation, flags: Option<&Overrides>) -> Mode {
    let Mode { is_planning, effort } = conversation.mode().unwrap_or_default();
    Mode {
        is_planning: is_planning && flags.is_none_or(|flags| flags.sandbox.is_none()),
        effort: effort.filter(|_| flags.is_none_or(|flags| flags.reasoning_effort.is_none())),
    }
}
