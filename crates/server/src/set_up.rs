//! Changes to the settings while the server runs: refusing those that would break it, and following the others.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use lair_config::{Overrides, Settings};
use lair_runtime::{Error, Runtime, SessionOptions, workbench::Workbench};
use lair_store::OPERATOR;

use crate::{
    access::Sites,
    accounts::Accounts,
    app::{App, blocking},
    error::{ApiError, Result},
};

const LOOK_EVERY: Duration = Duration::from_secs(1);

/// The accounts of these settings, if a server may start with them.
pub(crate) fn checked_accounts(
    runtime: &Runtime,
    settings: &Settings,
    is_open: bool,
) -> Result<Accounts, Error> {
    if let Some(problem) = &settings.server.unset_variable {
        return Err(Error::usage(problem));
    }
    let (accounts, own) = (Accounts::new(runtime, settings)?, &settings.accounts);
    if accounts.is_on() && is_open {
        return Err(Error::usage(
            "--no-auth would make every user of these settings' accounts the operator. Leave it out",
        ));
    }
    if own.allow.is_empty() && (own.github.is_some() || own.oidc.is_some()) {
        return Err(Error::usage(
            "`accounts.allow` is empty, so anyone who can sign in would spend your keys. List who may, as in \
             [\"*@example.com\"], or let everyone in with [\"*\"]",
        ));
    }
    Ok(accounts)
}

impl App {
    /// Sets or removes one of the operator's settings, unless that would break something. It blocks.
    pub(crate) fn change_setting(&self, key: &str, value: Option<&str>) -> Result<()> {
        let file = self.runtime.host().config_file();
        if let Err(fault) = self.try_settings(Some(lair_config::draft(&file, key, value)?)) {
            // Settings that are broken already must be open to mending, one key at a time.
            let before = self.try_settings(None).err();
            if !before.is_some_and(|before| value.is_none() || before.error == fault.error) {
                return Err(ApiError::invalid(format!("nothing was saved: {fault}")));
            }
        }
        match value {
            Some(value) => lair_config::set_value(&file, key, value)?,
            None if lair_config::unset_value(&file, key)? => {}
            None => lair_config::check_key(key)?,
        }
        self.hub.refresh();
        self.follow_access();
        Ok(())
    }

    /// Whether the server would start, and a session run. The flags are left out, since they can hide a wrong value.
    fn try_settings(&self, draft: Option<String>) -> Result<()> {
        let (host, root) = (self.runtime.host(), &self.workspaces.root);
        let mut options = SessionOptions::default();
        options.overrides =
            Overrides { config_file: self.flags.config_file.clone(), draft, ..Overrides::default() };
        let settings = lair_config::load(host, root, &options.overrides)?.settings;
        settings.server.skipped_tokens.first().map_or(Ok(()), |cause| Err(ApiError::invalid(cause)))?;
        checked_accounts(&self.runtime, &settings, self.gate.is_open())?;
        self.gate.under(&settings.server)?;
        Sites::new(&settings.server, "localhost")?;
        let of_agents = settings.agents.values().filter_map(|agent| agent.model.as_ref());
        let of_sessions = settings.model.iter().chain(&settings.fallback_models);
        for model in of_sessions.chain(of_agents).chain(settings.team.models.all()) {
            self.runtime.models().check_name(&settings, model)?;
        }
        self.catalog(OPERATOR, root)?.agent(&settings.agent)?;
        // This reads the rules as a session would.
        Ok(Workbench::open(&self.runtime, OPERATOR, "web", root, options).map(drop)?)
    }

    /// Reads again who may come in, and ends the sockets and streams of those who no longer may.
    fn follow_access(&self) {
        let followed = self.root_settings().and_then(|settings| {
            settings.server.unset_variable.as_ref().map_or(Ok(()), |cause| Err(ApiError::invalid(cause)))?;
            self.accounts.follow(&settings);
            Ok(self.gate.follow(&settings.server)?)
        });
        if let Err(error) = followed {
            tracing::error!(cause = ?error.error, "the changed settings are not in force");
        }
        self.gate.changes.send_replace(());
    }

    fn settings_changed_at(&self) -> Vec<Option<SystemTime>> {
        let files = [self.runtime.host().config_file()].into_iter().chain(self.flags.config_file.clone());
        files.map(|file| file.metadata().ok()?.modified().ok()).collect()
    }
}

/// Notices the changes that are made with an editor or `lair config set`. It runs until it is dropped.
pub(crate) async fn follow_files(app: &Arc<App>) {
    let mut known = app.settings_changed_at();
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        let now = app.settings_changed_at();
        if std::mem::replace(&mut known, now) != known {
            let app = app.clone();
            let _ = blocking(move || {
                app.follow_access();
                Ok(())
            })
            .await;
        }
    }
}
