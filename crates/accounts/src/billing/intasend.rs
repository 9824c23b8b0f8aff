//! IntaSend's API and webhook, as its own SDKs use them.

use lair_config::sections::IntaSendSettings;
use reqwest::Method;
use ring::hmac;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use url::Url;

use super::{Order, money};
use crate::{
    Error, User,
    error::required,
    http::{self, Http, below, is_web_page, parse_url},
    is_same,
};

pub(super) struct IntaSend {
    url: Url,
    public_key: String,
    challenge: SecretString,
    signing_key: Option<hmac::Key>,
    http: Http,
}

#[derive(Deserialize)]
pub(super) struct Checkout {
    pub url: Url,
    pub id: Option<String>,
    pub signature: Option<String>,
}

/// All that lair takes from a webhook call: which payment to ask about.
#[derive(Deserialize)]
pub(super) struct Notice {
    pub invoice_id: Option<String>,
    pub api_ref: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Invoice {
    pub invoice_id: String,
    pub state: String,
    /// Text or a number.
    pub value: Value,
    pub currency: String,
    pub api_ref: Option<String>,
    pub failed_reason: Option<String>,
}

impl IntaSend {
    pub fn new(settings: &IntaSendSettings, http: &Http) -> Result<Self, Error> {
        let public_key = required(&settings.public_key, "accounts.intasend.public_key")?;
        let usual = match public_key.starts_with("ISPubKey_test_") {
            true => "https://sandbox.intasend.com",
            false => "https://payment.intasend.com",
        };
        let signing_key =
            |secret: &SecretString| hmac::Key::new(hmac::HMAC_SHA256, secret.expose_secret().as_bytes());
        Ok(Self {
            url: parse_url("accounts.intasend.url", settings.url.as_deref().unwrap_or(usual))?,
            public_key,
            challenge: required(&settings.challenge, "accounts.intasend.challenge")?,
            signing_key: settings.signing_secret.as_ref().map(signing_key),
            http: http.clone(),
        })
    }

    pub async fn checkout(&self, order: &Order, user: &User, return_url: &Url) -> Result<Checkout, Error> {
        let mut body = json!({
            "amount": money::text(order.cents),
            "currency": order.currency,
            "api_ref": order.id,
            "redirect_url": return_url,
            // If the customer paid the fees, the invoice's value would not be the order's.
            "mobile_tarrif": "BUSINESS-PAYS",
            "card_tarrif": "BUSINESS-PAYS",
        });
        if let Some(email) = &user.email {
            body["email"] = json!(email);
        }
        let checkout: Checkout = self.post("api/v1/checkout/", body).await?;
        if !is_web_page(&checkout.url) {
            return Err(Error::Upstream("IntaSend answered with no web page to pay on".into()));
        }
        Ok(checkout)
    }

    pub async fn status(&self, invoice_id: Option<&str>, order: Option<&Order>) -> Result<Invoice, Error> {
        #[derive(Deserialize)]
        struct Status {
            invoice: Invoice,
        }

        let mut body = invoice_id.map_or(json!({}), |id| json!({ "invoice_id": id }));
        if let Some(Order { checkout_id: Some(id), signature: Some(signature), .. }) = order {
            (body["checkout_id"], body["signature"]) = (json!(id), json!(signature));
        }
        Ok(self.post::<Status>("api/v1/payment/status/", body).await?.invoice)
    }

    /// Reads a webhook call, if it is IntaSend's.
    pub fn notice(&self, body: &[u8], signature: Option<&str>) -> Result<Notice, Error> {
        if let Some(key) = &self.signing_key {
            let expected: String =
                hmac::sign(key, body).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
            let given = signature.unwrap_or_default().trim().to_ascii_lowercase();
            if !is_same(&expected, given.trim_start_matches("sha256=")) {
                return Err(Error::Unauthorized("the webhook's signature is wrong".into()));
            }
        }
        let invalid = |error| Error::Invalid(format!("the webhook's body is not a payment in JSON: {error}"));
        let body: Value = serde_json::from_slice(body).map_err(invalid)?;
        if !is_same(self.challenge.expose_secret(), body["challenge"].as_str().unwrap_or_default()) {
            return Err(Error::Unauthorized(
                "the webhook's challenge is not `accounts.intasend.challenge`".into(),
            ));
        }
        serde_json::from_value(body).map_err(invalid)
    }

    async fn post<T: DeserializeOwned>(&self, path: &str, mut body: Value) -> Result<T, Error> {
        body["public_key"] = json!(self.public_key);
        // IntaSend's documentation names one header, and its SDKs send the other.
        let request = self
            .http
            .request(Method::POST, below(&self.url, path))?
            .header("X-IntaSend-Public-API-Key", &self.public_key)
            .header("INTASEND_PUBLIC_API_KEY", &self.public_key);
        http::json("IntaSend", request.json(&body)).await
    }
}
