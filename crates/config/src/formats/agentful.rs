//! agentful's `providers.json`.

use super::json::{Leaf, Mapping};
use crate::Error;
use crate::settings::entry::Entry;

const KEYS: Mapping = &[
    ("activeProviderId", "model"),
    ("providers.*.enabled", "providers.*.enabled"),
    ("providers.*.defaultModel", "providers.*.model"),
    ("providers.*.apiKeyId", "providers.*.api_key_id"),
    ("providers.*.apiKey", "providers.*.api_key"),
    ("providers.*.baseUrl", "providers.*.base_url"),
    ("defaults.temperature", "temperature"),
    ("defaults.maxTokens", "max_output_tokens"),
    ("$schema", ""),
    ("version", ""),
];

pub(super) fn read(leaves: Vec<Leaf>, warnings: &mut Vec<String>) -> Result<Vec<Entry>, Error> {
    leaves.into_iter().filter_map(|leaf| leaf.key(KEYS, warnings).map(|key| leaf.into_entry(key))).collect()
}
