//! What each tier allows and costs.

use std::collections::BTreeMap;

use lair_config::sections::{AccountSettings, Allowance};

use crate::Error;

const FREE: &str = "free";
/// The free tier's daily messages. The limit applies only if there is a way to pay for more.
const FREE_MESSAGES: u32 = 10;

/// A limit of `None` is no limit.
#[derive(Clone, Debug, PartialEq)]
pub struct Tier {
    pub name: String,
    pub active_chats: Option<u32>,
    pub messages_per_day: Option<u32>,
    pub dollars_per_day: f64,
    pub disk_mb: Option<u32>,
    /// If it is empty, every model is allowed.
    pub models: Vec<String>,
    /// For 30 days, if it is for sale.
    pub price_cents: Option<i64>,
}

impl Tier {
    /// With the limits that it has unless the settings give others.
    fn new(name: &str) -> Self {
        let (active_chats, dollars_per_day, disk_mb) = match name {
            "pro" => (500, 50.0, 20_000),
            "premium" => (2000, 200.0, 50_000),
            _ => (50, 10.0, 5_000),
        };
        Self {
            name: name.to_owned(),
            active_chats: Some(active_chats),
            messages_per_day: None,
            dollars_per_day,
            disk_mb: Some(disk_mb),
            models: Vec::new(),
            price_cents: None,
        }
    }

    /// `model` is `provider/model`.
    pub fn check_model(&self, model: &str) -> Result<(), Error> {
        let covers =
            |entry: &String| entry.strip_suffix('*').map_or(entry == model, |start| model.starts_with(start));
        match self.models.is_empty() || self.models.iter().any(covers) {
            true => Ok(()),
            false => Err(Error::ModelNotInTier { tier: self.name.clone(), models: self.models.join(", ") }),
        }
    }

    pub(crate) fn generosity(&self) -> impl Ord + use<> {
        let cents = Some((self.dollars_per_day * 100.0) as u32);
        [self.messages_per_day, self.active_chats, cents, self.disk_mb].map(|limit| limit.unwrap_or(u32::MAX))
    }
}

pub struct Tiers(BTreeMap<String, Tier>);

impl Tiers {
    pub(crate) fn new(settings: &AccountSettings) -> Self {
        let messages_per_day = settings.intasend.is_some().then_some(FREE_MESSAGES);
        let free = Tier { messages_per_day, ..Tier::new(FREE) };
        let built_in = [free, Tier::new("pro"), Tier::new("premium")];
        let mut tiers = BTreeMap::from(built_in.map(|tier| (tier.name.clone(), tier)));
        let limit = |allowance| if let Allowance::AtMost(limit) = allowance { Some(limit) } else { None };
        for (name, given) in &settings.tiers {
            let tier = tiers.entry(name.clone()).or_insert_with(|| Tier::new(name));
            tier.active_chats = given.active_chats.map_or(tier.active_chats, limit);
            tier.messages_per_day = given.messages_per_day.map_or(tier.messages_per_day, limit);
            tier.dollars_per_day = given.dollars_per_day.unwrap_or(tier.dollars_per_day);
            tier.disk_mb = given.disk_mb.map_or(tier.disk_mb, limit);
            tier.models.clone_from(&given.models);
            tier.price_cents = given.price.map(|price| (price * 100.0).round() as i64);
        }
        Self(tiers)
    }

    pub fn free(&self) -> &Tier {
        &self.0[FREE]
    }

    pub fn get(&self, name: &str) -> Result<&Tier, Error> {
        self.0.get(name).ok_or_else(|| {
            let known: Vec<_> = self.0.keys().map(String::as_str).collect();
            Error::Invalid(format!("there is no tier {name:?}. The tiers are {}", known.join(", ")))
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Tier> {
        self.0.values()
    }
}
