//! `[accounts]`: sign-in, tiers and billing.

use std::collections::BTreeMap;

use secrecy::SecretString;
use serde::Deserialize;

use crate::settings::{
    kind::Kind::*,
    schema::{InProject::Never, Setting, many, one},
};

pub(crate) const KEYS: &[Setting] = &[
    one("server.jwt.issuer", Text, Never),
    one("server.jwt.audience", Text, Never),
    many("server.jwt.authorized_parties", List(&Text), Never),
    one("server.jwt.jwks_url", Url, Never),
    one("server.jwt.secret", Secret, Never),
    one("accounts.public_url", Url, Never),
    many("accounts.allow", List(&Text), Never),
    many("accounts.operators", List(&Text), Never),
    one("accounts.sign_in_days", Whole(1, 400), Never),
    one("accounts.internal_key", Secret, Never),
    one("accounts.github.client_id", Text, Never),
    one("accounts.github.client_secret", Secret, Never),
    one("accounts.github.url", Url, Never),
    one("accounts.oidc.issuer", Url, Never),
    one("accounts.oidc.client_id", Text, Never),
    one("accounts.oidc.client_secret", Secret, Never),
    one("accounts.oidc.label", Text, Never),
    one("accounts.tiers.*.active_chats", Quota, Never),
    one("accounts.tiers.*.messages_per_day", Quota, Never),
    one("accounts.tiers.*.price", Number(0.01, 1e9), Never),
    one("accounts.intasend.public_key", Text, Never),
    one("accounts.intasend.challenge", Secret, Never),
    one("accounts.intasend.signing_secret", Secret, Never),
    one("accounts.intasend.currency", Text, Never),
    one("accounts.intasend.url", Url, Never),
];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AccountSettings {
    /// Where browsers reach the server, and so where a sign-in or a payment returns to.
    pub public_url: Option<String>,
    /// Who may have an account. Empty means anyone who can sign in.
    pub allow: Vec<String>,
    pub operators: Vec<String>,
    pub sign_in_days: Option<u32>,
    /// What `/internal/chats/sync` wants in `X-Internal-Key`.
    pub internal_key: Option<SecretString>,
    pub github: Option<GitHubSettings>,
    pub oidc: Option<OidcSettings>,
    /// Changes to the built-in tiers, and tiers of the operator's own.
    pub tiers: BTreeMap<String, TierSettings>,
    pub intasend: Option<IntaSendSettings>,
}

/// `[server.jwt]`. Accounts are on when it names an issuer.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JwtSettings {
    pub issuer: Option<String>,
    pub audience: Option<String>,
    /// What `azp` may be. Clerk's tokens have that claim in place of an audience.
    pub authorized_parties: Vec<String>,
    pub jwks_url: Option<String>,
    /// For HS256.
    pub secret: Option<SecretString>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GitHubSettings {
    pub client_id: Option<String>,
    pub client_secret: Option<SecretString>,
    /// A GitHub Enterprise Server.
    pub url: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OidcSettings {
    pub issuer: Option<String>,
    pub client_id: Option<String>,
    pub client_secret: Option<SecretString>,
    /// The provider's name on the sign-in button.
    pub label: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TierSettings {
    pub active_chats: Option<Allowance>,
    pub messages_per_day: Option<Allowance>,
    /// For 30 days. Without one, the tier is not for sale.
    pub price: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Allowance {
    Unlimited,
    #[serde(untagged)]
    AtMost(u32),
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IntaSendSettings {
    pub public_key: Option<String>,
    /// The phrase from IntaSend's dashboard, which each webhook call repeats.
    pub challenge: Option<SecretString>,
    /// If set, a webhook call must also carry an HMAC of its body.
    pub signing_secret: Option<SecretString>,
    pub currency: Option<String>,
    pub url: Option<String>,
}
