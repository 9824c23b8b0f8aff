//! The limits of a user's tier. They bind accounts only: not operators, nor the tokens in the settings.

use std::sync::Arc;

use jiff::Timestamp;
use lair_config::Settings;
use lair_protocol::SessionId;
use lair_store::Store;
use parking_lot::{Mutex, MutexGuard};
use rusqlite::params;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{DAY_SECONDS, Error, Tier, Users, database::Database, stored_time};

/// How much of a tier is used. An absent limit is no limit.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Quota {
    pub active_chats: u32,
    pub max_active_chats: Option<u32>,
    pub messages_today: u32,
    pub max_messages_per_day: Option<u32>,
    pub dollars_today: f64,
    pub max_dollars_per_day: Option<f64>,
    pub max_disk_mb: Option<u32>,
    /// If it is empty, every model is allowed. A final `*` matches anything.
    pub models: Vec<String>,
    #[schema(value_type = String, format = DateTime)]
    pub messages_reset_at: Timestamp,
}

/// The right to add one active chat. Store the session before dropping it: until then no other is admitted,
/// so two requests cannot both take the last place.
#[must_use]
pub struct ChatSlot<'a> {
    _turn: MutexGuard<'a, ()>,
}

pub struct Quotas {
    users: Users,
    admission: Mutex<()>,
}

impl Quotas {
    pub(crate) fn new(users: Users) -> Self {
        Self { users, admission: Mutex::new(()) }
    }

    /// For a session, which needs no way to sign in.
    pub fn open(settings: &Settings, store: &Store) -> Result<Self, Error> {
        Ok(Self::new(Users::new(Database::open(store, Arc::new(Timestamp::now))?, &settings.accounts)))
    }

    pub fn admit_chat(&self, owner: &str) -> Result<ChatSlot<'_>, Error> {
        let slot = ChatSlot { _turn: self.admission.lock() };
        if let Some(Tier { name, active_chats: Some(limit), .. }) = self.tier(owner)? {
            let count = self.active_chats(owner)?;
            if count >= *limit {
                return Err(Error::ChatQuota { tier: name.clone(), count, limit: *limit });
            }
        }
        Ok(slot)
    }

    /// Stops counting a session that was archived or put in the bin. One that is deleted for good needs no call.
    pub fn deactivate_chat(&self, session: SessionId) -> Result<(), Error> {
        let sql = "INSERT OR IGNORE INTO inactive_chats SELECT id FROM sessions WHERE id = ?1";
        self.users.db.execute(sql, [session.to_string()]).map(drop)
    }

    /// Counts a session again, if its owner has room for it.
    pub fn reactivate_chat(&self, session: SessionId) -> Result<(), Error> {
        let (db, id) = (&self.users.db, session.to_string());
        let sql = "SELECT owner FROM sessions JOIN inactive_chats ON session = id WHERE id = ?1";
        let Some(owner) = db.value::<String>(sql, [&id])? else { return Ok(()) };
        let _slot = self.admit_chat(&owner)?;
        db.execute("DELETE FROM inactive_chats WHERE session = ?1", [&id]).map(drop)
    }

    /// Counts a message, unless today's are used up. One statement does both, so no two requests share the last.
    pub fn admit_message(&self, owner: &str) -> Result<(), Error> {
        let tier = self.tier(owner)?;
        tier.map(|tier| self.dollars_left(owner, tier)).transpose()?;
        let limit = tier.and_then(|tier| tier.messages_per_day);
        let sql = "INSERT INTO daily_messages SELECT owner, ?2, 1 FROM users WHERE owner = ?1 AND ?3 > 0
                   ON CONFLICT DO UPDATE SET count = count + 1 WHERE count < ?3";
        let values = params![owner, self.today(), limit.unwrap_or(u32::MAX)];
        match (self.users.db.execute(sql, values)?, tier, limit) {
            (0, Some(tier), Some(limit)) => {
                Err(Error::MessageQuota { tier: tier.name.clone(), limit, resets_at: self.tomorrow() })
            }
            _ => Ok(()),
        }
    }

    /// Gives back a message that was admitted, and for which its sender got nothing.
    pub fn refund_message(&self, owner: &str) -> Result<(), Error> {
        let sql = "UPDATE daily_messages SET count = count - 1 WHERE owner = ?1 AND day = ?2 AND count > 0";
        self.users.db.execute(sql, params![owner, self.today()]).map(drop)
    }

    /// Fails if there are none.
    pub(crate) fn dollars_left(&self, owner: &str, tier: &Tier) -> Result<f64, Error> {
        let left = tier.dollars_per_day - self.dollars_today(owner)?;
        if left > 0.0 { Ok(left) } else { Err(Error::CostQuota { tier: tier.name.clone() }) }
    }

    pub(crate) fn charge(&self, owner: &str, usd: f64) -> Result<(), Error> {
        let sql = "INSERT INTO daily_costs VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET usd = usd + ?3";
        self.users.db.execute(sql, params![owner, self.today(), usd]).map(drop)
    }

    fn dollars_today(&self, owner: &str) -> Result<f64, Error> {
        let sql = "SELECT total(usd) FROM daily_costs WHERE owner = ?1 AND day = ?2";
        Ok(self.users.db.value(sql, params![owner, self.today()])?.unwrap_or(0.0))
    }

    pub fn of(&self, owner: &str) -> Result<Quota, Error> {
        let tier = self.tier(owner)?;
        let sql = "SELECT coalesce(sum(count), 0) FROM daily_messages WHERE owner = ?1 AND day = ?2";
        Ok(Quota {
            active_chats: self.active_chats(owner)?,
            max_active_chats: tier.and_then(|tier| tier.active_chats),
            messages_today: self.users.db.value(sql, params![owner, self.today()])?.unwrap_or(0),
            max_messages_per_day: tier.and_then(|tier| tier.messages_per_day),
            dollars_today: self.dollars_today(owner)?,
            max_dollars_per_day: tier.map(|tier| tier.dollars_per_day),
            max_disk_mb: tier.and_then(|tier| tier.disk_mb),
            models: tier.map(|tier| tier.models.clone()).unwrap_or_default(),
            messages_reset_at: self.tomorrow(),
        })
    }

    /// The tier that binds this owner, if any does.
    pub fn tier(&self, owner: &str) -> Result<Option<&Tier>, Error> {
        let user = self.users.get(owner)?.filter(|user| !user.is_operator);
        user.map(|user| self.users.tiers.get(&user.tier)).transpose()
    }

    fn active_chats(&self, owner: &str) -> Result<u32, Error> {
        let sql = "SELECT count(*) FROM sessions
                   WHERE owner = ?1 AND parent IS NULL AND id NOT IN (SELECT session FROM inactive_chats)";
        Ok(self.users.db.value(sql, [owner])?.unwrap_or(0))
    }

    fn today(&self) -> i64 {
        self.users.db.now() / DAY_SECONDS
    }

    fn tomorrow(&self) -> Timestamp {
        stored_time((self.today() + 1) * DAY_SECONDS)
    }
}
