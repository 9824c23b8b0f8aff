//! The `Authentication` section of DraCode's `appsettings.json`, as `server.tokens`.

use serde_json::Value;

use super::json::Leaf;
use crate::Error;
use crate::settings::entry::{Entry, Key};

pub(super) const SECTION: &str = "Authentication";

/// `Enabled` is not read: lair asks for a token unless a flag says otherwise.
pub(super) fn read(leaves: &[Leaf], warnings: &mut Vec<String>) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    for token in leaves {
        let entry = |field, value| Entry::new(key(token).child(field), value, token.origin.clone());
        if token.is("Authentication.TokenBindings.*.Token") {
            let addresses = allowed_addresses(leaves, token);
            if addresses.is_empty() {
                warnings.push(format!("{}: this token has no `AllowedIps`, and is ignored", token.origin));
                continue;
            }
            entries.push(entry("addresses", addresses.into())?);
        } else if !token.is("Authentication.Tokens.*") {
            continue;
        }
        entries.push(entry("token", token.value.clone())?);
    }
    Ok(entries)
}

fn allowed_addresses(leaves: &[Leaf], token: &Leaf) -> Vec<Value> {
    let is_for_token = |leaf: &&Leaf| {
        leaf.is_within("Authentication.TokenBindings.*.AllowedIps") && leaf.path[2] == token.path[2]
    };
    leaves.iter().filter(is_for_token).map(|leaf| leaf.value.clone()).collect()
}

/// A token's name owns its sessions. Its place in a list would pass to another token when the list is edited.
fn key(token: &Leaf) -> Key {
    Key::parse("server.tokens").child(&blake3::hash(token.value.to_string().as_bytes()).to_hex()[..12])
}
