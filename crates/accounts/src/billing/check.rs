//! Asking IntaSend about payments without waiting for its webhook, which may never come.

use super::{Billing, Order, Settlement, records};
use crate::Error;

const MAX_ID_BYTES: usize = 200;

impl Billing {
    /// Asks about one invoice, which anyone may name: only the owner of its order can gain by that.
    pub async fn check_invoice(
        &self,
        invoice_id: &str,
        checkout_id: Option<&str>,
    ) -> Result<Settlement, Error> {
        if invoice_id.is_empty() || invoice_id.len() > MAX_ID_BYTES {
            return Err(Error::Invalid(format!("an invoice's id has 1 to {MAX_ID_BYTES} bytes")));
        }
        let db = &self.users.db;
        let known = Order::of_checkout(db, checkout_id)?;
        let asked = self.intasend.status(Some(invoice_id), known.as_ref()).await;
        if let (Err(_), Some(order)) = (&asked, &known) {
            order.note_invoice(db, invoice_id)?;
        }
        let invoice = asked?;
        match Order::find(db, invoice.api_ref.as_deref())? {
            Some(order) => self.record(&order, invoice),
            None => Ok(Settlement::Ignored),
        }
    }

    /// Asks about each of an owner's newest orders that is not paid.
    pub async fn check_orders(&self, owner: &str) -> Result<(), Error> {
        let mut outcome = Ok(());
        for (order, invoice_id) in records::unpaid(&self.users.db, owner)? {
            match self.intasend.status(invoice_id.as_deref(), Some(&order)).await {
                Ok(invoice) => _ = self.record(&order, invoice)?,
                // A checkout that nobody has tried to pay has no invoice to tell of.
                Err(_) if invoice_id.is_none() => {}
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }
}
