//! Selling tiers. The server sets the price, and only IntaSend's own word on a payment changes a tier.

mod check;
mod intasend;
mod money;
mod records;

use std::{collections::HashMap, sync::Arc};

use lair_config::sections::IntaSendSettings;
use parking_lot::Mutex;
use serde::Serialize;
use url::Url;
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::records::{PaymentState, Transaction};
use self::{
    intasend::{IntaSend, Invoice},
    records::Order,
};
use crate::{
    Error, Tier, User, Users,
    http::{Http, quoted},
};

const PAID_DAYS: u32 = 30;
const MAX_ORDERS_A_DAY: u32 = 20;

/// A tier as the billing page shows it. An absent limit is no limit.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[schema(as = BillingPlan)]
pub struct Plan {
    pub tier: String,
    /// Decimal text. The free tier has none.
    pub price: Option<String>,
    pub currency: String,
    pub days: u32,
    pub active_chats: Option<u32>,
    pub messages_per_day: Option<u32>,
    pub disk_mb: Option<u32>,
    /// Whether this user can buy it now.
    pub is_offered: bool,
}

/// What came of a webhook call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Settlement {
    Credited,
    /// The invoice was credited before.
    Repeated,
    /// It is pending, has failed, or does not match its order.
    NotPaid,
    /// It is for no order of this server. One IntaSend account may serve several shops.
    Ignored,
}

pub struct Billing {
    intasend: IntaSend,
    currency: String,
    users: Users,
    /// Held for an owner during a checkout, so that a repeated request finds the first one's order.
    ordering: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

impl Billing {
    pub(crate) fn new(settings: &IntaSendSettings, users: &Users, http: &Http) -> Result<Self, Error> {
        let intasend = IntaSend::new(settings, http)?;
        let currency = settings.currency.as_deref().unwrap_or("USD").to_ascii_uppercase();
        let problem = if currency.len() != 3 || !currency.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            "`accounts.intasend.currency` must be a code of three letters, such as KES or USD"
        } else if users.tiers.free().price_cents.is_some() {
            "everyone has the tier `free`, so it can have no price. Give another tier one"
        } else if users.tiers.iter().all(|tier| tier.price_cents.is_none()) {
            "[accounts.intasend] has nothing to sell. Set a price, such as `accounts.tiers.premium.price`"
        } else {
            return Ok(Self { intasend, currency, users: users.clone(), ordering: Mutex::default() });
        };
        Err(Error::Settings(problem.into()))
    }

    /// The free tier and those for sale, cheapest first.
    pub fn plans(&self, user: &User) -> Vec<Plan> {
        let tiers = &self.users.tiers;
        let mut listed: Vec<_> =
            tiers.iter().filter(|tier| tier.price_cents.is_some()).chain([tiers.free()]).collect();
        listed.sort_by_key(|tier| tier.price_cents);
        let plan = |tier: &Tier| Plan {
            tier: tier.name.clone(),
            price: tier.price_cents.map(money::text),
            currency: self.currency.clone(),
            days: PAID_DAYS,
            active_chats: tier.active_chats,
            messages_per_day: tier.messages_per_day,
            disk_mb: tier.disk_mb,
            is_offered: self.price_for(user, tier).is_ok(),
        };
        listed.into_iter().map(plan).collect()
    }

    /// Makes an order, unless the same one is still open, and returns the page on which to pay it.
    pub async fn checkout(&self, user: &User, tier: &str, return_url: &Url) -> Result<Url, Error> {
        let tier = self.users.tiers.get(tier)?;
        let cents = self.price_for(user, tier)?;
        let order = Order {
            id: format!("lair-{}", Uuid::new_v4().simple()),
            owner: user.owner.clone(),
            tier: tier.name.clone(),
            cents,
            currency: self.currency.clone(),
            checkout_id: None,
            signature: None,
        };
        let (db, turn) =
            (&self.users.db, self.ordering.lock().entry(user.owner.clone()).or_default().clone());
        let _alone = turn.lock().await;
        if let Some(url) = order.page_of_twin(db)?.and_then(|url| url.parse().ok()) {
            return Ok(url);
        }
        // Stored first, so that no payment can be for an order that lair does not know.
        if !order.insert(db, MAX_ORDERS_A_DAY)? {
            return Err(Error::TooManyOrders(MAX_ORDERS_A_DAY));
        }
        match self.intasend.checkout(&order, user, return_url).await {
            Ok(checkout) => order.attach(db, &checkout).map(|()| checkout.url),
            Err(error) => order.delete(db).and(Err(error)),
        }
    }

    /// Returns the price of a tier, but refuses to sell one that would change nothing for this user.
    fn price_for(&self, user: &User, tier: &Tier) -> Result<i64, Error> {
        let held = self.users.tiers.get(&user.tier)?;
        let problem = match tier.price_cents {
            None => format!("{} is not for sale", tier.name),
            _ if tier == held && user.tier_expires_at.is_none() => {
                format!("you have {} already, with no end", held.name)
            }
            _ if tier.generosity() < held.generosity() => {
                format!("you have {}, which allows more", held.name)
            }
            Some(cents) => return Ok(cents),
        };
        Err(Error::Invalid(problem))
    }

    /// Handles a webhook call. `signature` is its `X-IntaSend-Signature`. After an error, IntaSend calls again.
    pub async fn settle(&self, body: &[u8], signature: Option<&str>) -> Result<Settlement, Error> {
        let notice = self.intasend.notice(body, signature)?;
        let order = Order::find(&self.users.db, notice.api_ref.as_deref())?;
        let (Some(invoice_id), Some(order)) = (notice.invoice_id, order) else {
            return Ok(Settlement::Ignored);
        };
        self.record(&order, self.intasend.status(Some(&invoice_id), Some(&order)).await?)
    }

    /// It is on disk before anyone is told.
    fn record(&self, order: &Order, invoice: Invoice) -> Result<Settlement, Error> {
        if invoice.api_ref.as_ref() != Some(&order.id) {
            return Ok(Settlement::Ignored);
        }
        let (state, reason) = judge(&invoice, order);
        let (db, id) = (&self.users.db, &invoice.invoice_id);
        Ok(db.tables.durably(|connection| order.record(connection, id, state, reason, db.now()))?)
    }

    /// Withdraws one of an owner's orders that is not paid. If money arrives for it after all, that still counts.
    pub fn cancel(&self, owner: &str, order_id: &str) -> Result<(), Error> {
        match records::cancel(&self.users.db, owner, order_id)? {
            true => Ok(()),
            false => Err(Error::NotFound("you have no such order that is unpaid".into())),
        }
    }

    /// One owner's, or everyone's. Newest first.
    pub fn transactions(&self, owner: Option<&str>) -> Result<Vec<Transaction>, Error> {
        records::transactions(&self.users.db, owner)
    }
}

fn judge(invoice: &Invoice, order: &Order) -> (PaymentState, Option<String>) {
    let matches = money::cents(&invoice.value) == Some(order.cents)
        && invoice.currency.eq_ignore_ascii_case(&order.currency);
    match invoice.state.as_str() {
        "COMPLETE" | "COMPLETED" if matches => (PaymentState::Paid, None),
        "COMPLETE" | "COMPLETED" => {
            let paid = format!("{} {}", invoice.value.to_string().trim_matches('"'), invoice.currency);
            (PaymentState::Mismatched, Some(format!("{} was paid", quoted(&paid))))
        }
        "FAILED" | "CANCELED" | "CANCELLED" => {
            (PaymentState::Failed, invoice.failed_reason.as_deref().map(quoted))
        }
        _ => (PaymentState::Pending, None),
    }
}
