//! `lair users`

use std::sync::Arc;

use jiff::Timestamp;
use lair_accounts::{Accounts, Error, Report, User};
use lair_runtime::Host;
use lair_terminal as terminal;

use crate::{flags::WorkspaceFlags, outcome::Failure, output};

#[derive(clap::Subcommand)]
pub enum Action {
    /// List everyone who has signed in, with their tier and what they have used
    List {
        /// Print one JSON array, which has each user's tool calls too
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        place: WorkspaceFlags,
    },
    /// Give a user a tier in place of theirs, paid or not. A running server follows at once
    SetTier {
        /// An id, a verified email address, or @LOGIN for GitHub
        user: String,
        /// free, pro, premium, or one from your settings
        tier: String,
        /// Go back to free after this many days [default: never]
        #[arg(long)]
        days: Option<u32>,
        #[command(flatten)]
        place: WorkspaceFlags,
    },
}

pub async fn run(action: Action, host: Arc<Host>) -> Result<(), Failure> {
    let (Action::List { place, .. } | Action::SetTier { place, .. }) = &action;
    let settings = place.settings(&host)?;
    if let Some(problem) = &settings.server.unset_variable {
        return Err(Failure::usage(problem));
    }
    let runtime = crate::runtime::open(host.clone())?;
    let accounts = Accounts::open(&settings, runtime.store(), &host).map_err(failure)?.ok_or_else(|| {
        Failure::usage(format!("{}, or pass the server's --config FILE", Error::no_accounts()))
    })?;
    match action {
        Action::List { json, .. } => list(&accounts.reports().map_err(failure)?, json)?,
        Action::SetTier { user, tier, days, .. } => {
            let before = accounts.users.find(&user).map_err(failure)?;
            let after = accounts.users.set_tier(&before.owner, &tier, days).map_err(failure)?;
            terminal::note(&format!("{} had {}, and now has {}", after.owner, held(&before), held(&after)));
        }
    }
    Ok(())
}

fn list(reports: &[Report], json: bool) -> Result<(), Failure> {
    let row = |Report { user, quota, usage }: &Report| {
        let login = user.github_login.as_ref().map(|login| format!("@{login}"));
        [
            user.owner.clone(),
            login.or_else(|| user.email.clone()).or_else(|| user.name.clone()).unwrap_or_default(),
            if user.is_operator { "operator".into() } else { held(user) },
            quota.active_chats.to_string(),
            quota.messages_today.to_string(),
            (usage.input_tokens + usage.output_tokens).to_string(),
            local_time(user.last_seen_at),
        ]
    };
    let headings = ["ID", "WHO", "TIER", "CHATS", "TODAY", "TOKENS", "LAST SEEN"];
    output::list(reports, json, headings, row, "Nobody has signed in yet.")
}

fn held(user: &User) -> String {
    match user.tier_expires_at {
        Some(end) => format!("{} until {}", user.tier, local_time(end)),
        None => user.tier.clone(),
    }
}

fn local_time(time: Timestamp) -> String {
    time.try_into().map(terminal::local_time).unwrap_or_default()
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Settings(_) | Error::Invalid(_) | Error::NotFound(_) => Failure::usage(error),
        _ => Failure::failed(error),
    }
}
