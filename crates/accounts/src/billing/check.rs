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
        let tables = &self.users.tables;
        let known = tables.with(|connection| Order::of_checkout(connection, checkout_id))?;
        let asked = self.intasend.status(Some(invoice_id), known.as_ref()).await;
        if let (Err(_), Some(order)) = (&asked, &known) {
            tables.with(|connection| order.note_invoice(connection, invoice_id, self.users.now()))?;
        }
        let invoice = asked?;
        match tables.with(|connection| Order::find(connection, invoice.api_ref.as_deref()))? {
            Some(order) => self.record(&order, invoice),
            None => Ok(Settlement::Ignored),
        }
    }

    /// Asks about each of an owner's newest orders that is not paid.
    pub async fn check_orders(&self, owner: &str) -> Result<(), Error> {
        let mut outcome = Ok(());
        for (order, invoice_id) in self.users.tables.with(|connection| records::unpaid(connection, owner))? {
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
