//! `[accounts]`: sign-in, tiers and billing.

use std::collections::BTreeMap;

use secrecy::SecretString;
use serde::Deserialize;

use crate::settings::declare::table;

table! {
    pub struct AccountSettings {
        /// Where browsers reach the server, and so where a sign-in or a payment returns to.
        #[setting(Url, Never)]
        pub public_url: Option<String>,
        /// Who may have an account: ids, verified addresses, `*@example.com`, `@github-login`, or `*` for
        /// everyone. Sign-in with GitHub or OpenID Connect needs it. Without it, every valid JWT is let in.
        #[setting(List(&Text), Never, adds_up)]
        pub allow: Vec<String>,
        /// Who may also do what the server's own token does.
        #[setting(List(&Text), Never, adds_up)]
        pub operators: Vec<String>,
        /// How long a browser stays signed in.
        #[setting(Whole(1, 400), Never)]
        pub sign_in_days: u32 = 30,
        /// What `POST /internal/chats/sync` wants in `X-Internal-Key`.
        #[setting(Secret, Never)]
        pub internal_key: Option<SecretString>,
        #[setting(table)]
        pub github: Option<GitHubSettings>,
        #[setting(table)]
        pub oidc: Option<OidcSettings>,
        /// Changes to the built-in tiers, and tiers of the operator's own.
        #[setting(table)]
        pub tiers: BTreeMap<String, TierSettings>,
        #[setting(table)]
        pub intasend: Option<IntaSendSettings>,
    }
}

table! {
    /// `[server.jwt]`. Accounts are on when it names an issuer.
    pub struct JwtSettings {
        /// What a token's `iss` must be, exactly.
        #[setting(Text, Never)]
        pub issuer: Option<String>,
        /// What a token's `aud` must include.
        #[setting(Text, Never)]
        pub audience: Option<String>,
        /// What a token's `azp` may be. Clerk's tokens have your site's origin there, and no `aud`. Set this, the
        /// audience, or both.
        #[setting(List(&Text), Never, adds_up)]
        pub authorized_parties: Vec<String>,
        /// The issuer's public keys: RSA, ES256, ES384 or Ed25519.
        #[setting(Url, Never)]
        pub jwks_url: Option<String>,
        /// A shared secret for HS256, of at least 32 characters. It can stand beside `jwks_url`.
        #[setting(Secret, Never)]
        pub secret: Option<SecretString>,
    }
}

table! {
    pub struct GitHubSettings {
        /// The id of your GitHub OAuth app.
        #[setting(Text, Never)]
        pub client_id: Option<String>,
        /// That app's secret.
        #[setting(Secret, Never)]
        pub client_secret: Option<SecretString>,
        /// A GitHub Enterprise Server, in place of `https://github.com`.
        #[setting(Url, Never)]
        pub url: Option<String>,
    }
}

table! {
    pub struct OidcSettings {
        /// The URL above `/.well-known/openid-configuration`.
        #[setting(Url, Never)]
        pub issuer: Option<String>,
        /// The id of your OpenID Connect client.
        #[setting(Text, Never)]
        pub client_id: Option<String>,
        /// That client's secret. A public client has none.
        #[setting(Secret, Never)]
        pub client_secret: Option<SecretString>,
        /// The name on the sign-in button; the issuer's host unless set.
        #[setting(Text, Never)]
        pub label: Option<String>,
    }
}

table! {
    pub struct TierSettings {
        /// How many active chats a user may have. `free` and a new tier have 50, `pro` 500 and `premium` 2,000.
        #[setting(Quota, Never)]
        pub active_chats: Option<Allowance>,
        /// How many messages a user may send in a day; with 0, they can only read. `free` has 10 if billing is set
        /// up. Otherwise there is no limit.
        #[setting(Quota, Never)]
        pub messages_per_day: Option<Allowance>,
        /// How many US dollars a user's requests may cost in a day. `free` and a new tier have 10, `pro` 50 and
        /// `premium` 200.
        #[setting(Number(0.0, 1e9), Never)]
        pub dollars_per_day: Option<f64>,
        /// How many MiB a user's files may take. `free` and a new tier have 5,000, `pro` 20,000 and `premium` 50,000.
        #[setting(Quota, Never)]
        pub disk_mb: Option<Allowance>,
        /// The models that a user may choose, as `PROVIDER/MODEL`, where a final `*` matches anything. Without it, all.
        #[setting(List(&Text), Never)]
        pub models: Vec<String>,
        /// What 30 days cost. Without a price, the tier is not for sale.
        #[setting(Number(0.01, 1e9), Never)]
        pub price: Option<f64>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Allowance {
    Unlimited,
    #[serde(untagged)]
    AtMost(u32),
}

table! {
    pub struct IntaSendSettings {
        /// IntaSend's publishable key. lair needs no secret key.
        #[setting(Text, Never)]
        pub public_key: Option<String>,
        /// The phrase from IntaSend's dashboard, which each webhook call repeats.
        #[setting(Secret, Never)]
        pub challenge: Option<SecretString>,
        /// If it is set, a webhook call also needs its body's HMAC-SHA256, in hex, in `X-IntaSend-Signature`.
        /// IntaSend documents no such header, so this is for a gateway that adds one.
        #[setting(Secret, Never)]
        pub signing_secret: Option<SecretString>,
        /// The currency of the prices; `USD` unless set.
        #[setting(Text, Never)]
        pub currency: Option<String>,
        /// IntaSend's address. Unless it is set, a test key goes to the sandbox, and any other to the live service.
        #[setting(Url, Never)]
        pub url: Option<String>,
    }
}
