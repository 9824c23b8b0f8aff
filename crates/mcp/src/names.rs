//! Names that every provider accepts. A name depends on what is configured, never on which servers are up or
//! on the order of a list.

use std::collections::HashMap;

use lair_protocol::mcp::{PREFIX, portable};

const MAX_NAME: usize = 64;
const MAX_SERVER: usize = 32;
const HASH_DIGITS: usize = 8;

/// `mcp__SERVER` for each of `servers`.
pub(crate) fn of_servers(servers: &[&str]) -> Vec<String> {
    // Without a double or final underscore, it is clear where the server's part of a tool's name ends.
    let plain =
        |name: &str| portable(name).split('_').filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    unique(servers, MAX_SERVER, plain).into_iter().map(|name| format!("{PREFIX}{name}")).collect()
}

/// `mcp__SERVER__TOOL` for each of one server's `tools`.
pub(crate) fn of_tools(server: &str, tools: &[&str]) -> Vec<String> {
    let room = MAX_NAME - server.len() - "__".len();
    unique(tools, room, portable).into_iter().map(|name| format!("{server}__{name}")).collect()
}

/// A name that is too long, or that was respelt into another's, ends in a hash of the original.
fn unique(originals: &[&str], room: usize, respell: impl Fn(&str) -> String) -> Vec<String> {
    let mut uses = HashMap::<String, usize>::new();
    originals.iter().for_each(|original| *uses.entry(respell(original)).or_default() += 1);
    let name = |original: &&str| {
        let mut name = respell(original);
        if (1..=room).contains(&name.len()) && (name == *original || uses.get(&name) == Some(&1)) {
            return name;
        }
        name.truncate(room - HASH_DIGITS - 1);
        format!("{name}-{:.HASH_DIGITS$}", blake3::hash(original.as_bytes()).to_hex().as_str())
    };
    originals.iter().map(name).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use lair_protocol::mcp::server_of;

    use super::*;

    #[test]
    fn names_are_portable_distinct_and_independent_of_order() {
        let (long, longer) = ("x".repeat(80), "x".repeat(81));
        let originals =
            ["a", "a.b", "a/b", "a_b", "a__b", "_a", "a_", "b__c", "", "日本", "中文", &long, &longer];
        let mut all = BTreeSet::new();
        for server in of_servers(&originals) {
            let tools = of_tools(&server, &originals);
            let reversed: Vec<_> = originals.iter().rev().copied().collect();
            assert!(of_tools(&server, &reversed).iter().rev().eq(&tools));
            for tool in tools {
                assert!(tool.len() <= MAX_NAME && portable(&tool) == tool, "{tool}");
                assert_eq!(server_of(&tool), Some(&*server));
                all.insert(tool);
            }
        }
        assert_eq!(all.len(), originals.len().pow(2));
    }

    #[test]
    fn a_name_changes_no_more_than_it_must() {
        assert_eq!(
            of_tools("mcp__git", &["get-log", "repo.status"]),
            ["mcp__git__get-log", "mcp__git__repo_status"]
        );
        assert_eq!(of_tools("mcp__git", &["a_b", "a.b"])[0], "mcp__git__a_b");
    }
}
