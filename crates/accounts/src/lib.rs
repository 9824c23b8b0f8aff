//! lair's accounts: sign-in, tiers, quotas and billing.
