//! `[accounts]`: sign-in, tiers and billing.

use serde::Deserialize;

use crate::settings::schema::Setting;

pub(crate) const KEYS: &[Setting] = &[];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AccountSettings {}

/// `[server.jwt]`. Accounts are on when it names an issuer.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JwtSettings {}
