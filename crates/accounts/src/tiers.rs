//! What each tier allows and costs.

use std::collections::BTreeMap;

use lair_config::sections::{AccountSettings, Allowance};

use crate::Error;

const FREE: &str = "free";
const FREE_CHATS: u32 = 50;
/// The free tier's daily messages. The limit applies only if there is a way to pay for more.
const FREE_MESSAGES: u32 = 10;

/// A limit of `None` is no limit.
#[derive(Clone, Debug, PartialEq)]
pub struct Tier {
    pub name: String,
    pub active_chats: Option<u32>,
    pub messages_per_day: Option<u32>,
    /// For 30 days, if it is for sale.
    pub price_cents: Option<i64>,
}

impl Tier {
    fn new(name: &str, active_chats: u32) -> Self {
        Self {
            name: name.to_owned(),
            active_chats: Some(active_chats),
            messages_per_day: None,
            price_cents: None,
        }
    }

    pub(crate) fn generosity(&self) -> impl Ord + use<> {
        [self.messages_per_day, self.active_chats].map(|limit| limit.unwrap_or(u32::MAX))
    }
}

pub struct Tiers(BTreeMap<String, Tier>);

impl Tiers {
    pub(crate) fn new(settings: &AccountSettings) -> Self {
        let messages_per_day = settings.intasend.is_some().then_some(FREE_MESSAGES);
        let free = Tier { messages_per_day, ..Tier::new(FREE, FREE_CHATS) };
        let built_in = [free, Tier::new("pro", 500), Tier::new("premium", 2000)];
        let mut tiers = BTreeMap::from(built_in.map(|tier| (tier.name.clone(), tier)));
        let limit = |allowance| if let Allowance::AtMost(limit) = allowance { Some(limit) } else { None };
        for (name, given) in &settings.tiers {
            let tier = tiers.entry(name.clone()).or_insert_with(|| Tier::new(name, FREE_CHATS));
            tier.active_chats = given.active_chats.map_or(tier.active_chats, limit);
            tier.messages_per_day = given.messages_per_day.map_or(tier.messages_per_day, limit);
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
