//! Orders and their invoices, as stored.

use jiff::Timestamp;
use rusqlite::{Connection, Row, params};
use serde::Serialize;
use utoipa::ToSchema;

use super::{PAID_DAYS, Settlement, intasend::Checkout, money};
use crate::{DAY_SECONDS, Error, database::Database, stored_time};

const MAX_LISTED: u32 = 500;
/// The most orders and invoices that one check asks about.
const MAX_CHECKED: u32 = 10;
/// For this long, a second checkout of the same thing leads to the first one's page.
const REUSE_SECONDS: i64 = 10 * 60;
const ORDER: &str = "orders.id, owner, tier, cents, currency, checkout_id, signature";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PaymentState {
    Pending,
    Paid,
    Failed,
    /// Money arrived, but not the order's amount or currency. The operator has to look at it.
    Mismatched,
    /// Nobody tried to pay within a day. A later payment would still count.
    Abandoned,
    /// The user has withdrawn the order. A later payment would still count.
    Cancelled,
}

impl PaymentState {
    fn name(self) -> &'static str {
        match self {
            Self::Pending | Self::Abandoned | Self::Cancelled => "pending",
            Self::Paid => "paid",
            Self::Failed => "failed",
            Self::Mismatched => "mismatched",
        }
    }

    fn named(name: &str) -> Self {
        let settled = [Self::Paid, Self::Failed, Self::Mismatched];
        settled.into_iter().find(|state| state.name() == name).unwrap_or(Self::Pending)
    }
}

/// An attempt to pay, or an order that has had none.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Transaction {
    pub order_id: String,
    pub invoice_id: Option<String>,
    pub owner: String,
    pub tier: String,
    /// Decimal text.
    pub amount: String,
    pub currency: String,
    pub state: PaymentState,
    /// Why it was not credited.
    pub reason: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Timestamp,
}

pub(super) struct Order {
    pub id: String,
    pub owner: String,
    pub tier: String,
    pub cents: i64,
    pub currency: String,
    pub checkout_id: Option<String>,
    pub signature: Option<String>,
}

impl Order {
    pub fn find(db: &Database, id: Option<&str>) -> Result<Option<Self>, Error> {
        db.row(&format!("SELECT {ORDER} FROM orders WHERE id = ?1"), [id], Self::read)
    }

    pub fn of_checkout(db: &Database, id: Option<&str>) -> Result<Option<Self>, Error> {
        db.row(&format!("SELECT {ORDER} FROM orders WHERE checkout_id = ?1"), [id], Self::read)
    }

    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        let (id, owner, tier, cents, currency, checkout_id, signature) = row.try_into()?;
        Ok(Self { id, owner, tier, cents, currency, checkout_id, signature })
    }

    /// The page of a recent order for the same thing, which nobody has cancelled or tried to pay.
    pub fn page_of_twin(&self, db: &Database) -> Result<Option<String>, Error> {
        let sql = "SELECT url FROM orders
                   WHERE (owner, tier, cents, currency) = (?1, ?2, ?3, ?4) AND created_at > ?5 AND url IS NOT NULL
                     AND cancelled_at IS NULL AND id NOT IN (SELECT order_id FROM invoices)";
        db.value(sql, params![self.owner, self.tier, self.cents, self.currency, db.now() - REUSE_SECONDS])
    }

    /// Keeps an invoice's id for a later check, if the order has none yet. Nothing is believed of it.
    pub fn note_invoice(&self, db: &Database, invoice_id: &str) -> Result<(), Error> {
        let sql =
            "INSERT OR IGNORE INTO invoices (id, order_id, state, updated_at) SELECT ?1, ?2, 'pending', ?3
                   WHERE ?2 NOT IN (SELECT order_id FROM invoices)";
        db.execute(sql, params![invoice_id, self.id, db.now()]).map(drop)
    }

    /// Says whether the owner had made fewer than `limit` in the last day.
    pub fn insert(&self, db: &Database, limit: u32) -> Result<bool, Error> {
        let sql =
            "INSERT INTO orders (id, owner, tier, cents, currency, created_at) SELECT ?1, ?2, ?3, ?4, ?5, ?6
                   WHERE (SELECT count(*) FROM orders WHERE owner = ?2 AND created_at > ?6 - ?7) < ?8";
        let values =
            params![self.id, self.owner, self.tier, self.cents, self.currency, db.now(), DAY_SECONDS, limit];
        Ok(db.execute_durably(sql, values)? == 1)
    }

    pub fn attach(&self, db: &Database, checkout: &Checkout) -> Result<(), Error> {
        let sql = "UPDATE orders SET checkout_id = ?2, signature = ?3, url = ?4 WHERE id = ?1";
        db.execute_durably(sql, params![self.id, checkout.id, checkout.signature, checkout.url.as_str()])
            .map(drop)
    }

    pub fn delete(&self, db: &Database) -> Result<(), Error> {
        db.execute_durably("DELETE FROM orders WHERE id = ?1", [&self.id]).map(drop)
    }

    /// An invoice becomes `paid` once, and never changes again. The time is added in the same transaction.
    pub fn record(
        &self,
        connection: &mut Connection,
        invoice_id: &str,
        state: PaymentState,
        reason: Option<String>,
        now: i64,
    ) -> rusqlite::Result<Settlement> {
        let transaction = connection.transaction()?;
        let changed = transaction.execute(
            "INSERT INTO invoices (id, order_id, state, reason, updated_at) VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT DO UPDATE SET order_id = ?2, state = ?3, reason = ?4, updated_at = ?5 WHERE state != 'paid'",
            params![invoice_id, self.id, state.name(), reason, now],
        )?;
        let settlement = match (changed, state) {
            (0, _) => Settlement::Repeated,
            (_, PaymentState::Paid) => Settlement::Credited,
            _ => Settlement::NotPaid,
        };
        if settlement == Settlement::Credited {
            // The new days are added to those that remain. A tier with no end keeps its NULL.
            transaction.execute(
                "INSERT INTO user_tiers (owner, tier, expires_at) VALUES (?1, ?2, ?3 + ?4)
                 ON CONFLICT DO UPDATE SET expires_at = max(expires_at, ?3) + ?4",
                params![self.owner, self.tier, now, i64::from(PAID_DAYS) * DAY_SECONDS],
            )?;
        }
        transaction.commit().map(|()| settlement)
    }
}

/// An owner's newest orders that may yet turn out to be paid, each with an invoice if it has any.
pub(super) fn unpaid(db: &Database, owner: &str) -> Result<Vec<(Order, Option<String>)>, Error> {
    let sql = format!(
        "SELECT {ORDER}, invoices.id FROM orders LEFT JOIN invoices ON order_id = orders.id
         WHERE owner = ?1 AND coalesce(state, 'pending') IN ('pending', 'failed')
         ORDER BY orders.rowid DESC, invoices.rowid DESC LIMIT ?2"
    );
    db.rows(&sql, params![owner, MAX_CHECKED], |row| Ok((Order::read(row)?, row.get(7)?)))
}

/// Says whether there was such an order, for which no money has arrived.
pub(super) fn cancel(db: &Database, owner: &str, id: &str) -> Result<bool, Error> {
    let sql = "UPDATE orders SET cancelled_at = coalesce(cancelled_at, ?3) WHERE id = ?1 AND owner = ?2
               AND id NOT IN (SELECT order_id FROM invoices WHERE state IN ('paid', 'mismatched'))";
    Ok(db.execute(sql, params![id, owner, db.now()])? == 1)
}

pub(super) fn transactions(db: &Database, owner: Option<&str>) -> Result<Vec<Transaction>, Error> {
    let sql = "SELECT orders.id, invoices.id, owner, tier, cents, currency, state, reason,
                      coalesce(updated_at, created_at) AS at, cancelled_at IS NOT NULL
               FROM orders LEFT JOIN invoices ON order_id = orders.id WHERE ?1 IS NULL OR owner = ?1
               ORDER BY at DESC, orders.rowid DESC, invoices.rowid DESC LIMIT ?2";
    let rows = db.rows(sql, params![owner, MAX_LISTED], |row| row.try_into())?;
    let describe = |(order_id, invoice_id, owner, tier, cents, currency, state, reason, at, is_cancelled)| {
        let state = match Option::<String>::as_deref(&state) {
            None | Some("pending") if is_cancelled => PaymentState::Cancelled,
            Some(name) => PaymentState::named(name),
            None if db.now() - DAY_SECONDS > at => PaymentState::Abandoned,
            None => PaymentState::Pending,
        };
        let (amount, updated_at) = (money::text(cents), stored_time(at));
        Transaction { order_id, invoice_id, owner, tier, amount, currency, state, reason, updated_at }
    };
    Ok(rows.into_iter().map(describe).collect())
}
