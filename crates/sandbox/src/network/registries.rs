//! The package registries that the user's tools are set to.
//!
//! Only the user's own variables and files count. A project's could name any host, and a command can write them.

use std::path::PathBuf;

use lair_protocol::HostRule;

use crate::Policy;
use crate::files::read_small;

pub(super) struct Registry {
    pub tool: &'static str,
    pub host: HostRule,
    /// Whether the user has named it, where otherwise it is the tool's usual one.
    pub is_named: bool,
}

struct Tool {
    name: &'static str,
    usual: &'static [&'static str],
    variables: &'static [&'static str],
    /// From the home folder.
    files: &'static [&'static str],
}

const TOOLS: [Tool; 4] = [
    Tool {
        name: "npm",
        usual: &["registry.npmjs.org", "registry.yarnpkg.com"],
        variables: &["npm_config_registry", "NPM_CONFIG_REGISTRY", "YARN_NPM_REGISTRY_SERVER"],
        files: &[".npmrc", ".yarnrc.yml"],
    },
    Tool {
        name: "pip",
        usual: &["pypi.org", "files.pythonhosted.org"],
        variables: &["PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL"],
        files: &["/etc/pip.conf", ".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml"],
    },
    Tool {
        name: "cargo",
        usual: &["index.crates.io", "static.crates.io"],
        variables: &[],
        files: &[".cargo/config.toml"],
    },
    Tool {
        name: "go",
        usual: &["proxy.golang.org", "sum.golang.org"],
        variables: &["GOPROXY"],
        files: &[".config/go/env"],
    },
];

/// The endings of the keys that name a registry in those files.
const KEYS: [&str; 6] = ["goproxy", "index", "index-url", "npmregistryserver", "registry", "url"];

/// A tool's usual hosts stay beside the named ones, since a mirror often serves only the index.
pub(super) fn find(policy: &Policy) -> Vec<Registry> {
    let mut found: Vec<Registry> = Vec::new();
    for tool in &TOOLS {
        let values = tool.variables.iter().filter_map(|name| Some(policy.var(name)?.to_str()?.to_owned()));
        let texts = files(tool, policy).into_iter().filter_map(|file| read_small(&file));
        let values: Vec<_> = values.chain(texts.flat_map(|text| settings(&text))).collect();
        let usual = tool.usual.iter().flat_map(|host| host.parse()).map(|host| (host, false));
        for (host, is_named) in usual.chain(values.iter().flat_map(|it| hosts(it)).map(|host| (host, true))) {
            if found.iter().all(|known| known.host != host || known.tool != tool.name) {
                found.push(Registry { tool: tool.name, host, is_named });
            }
        }
    }
    found
}

fn files(tool: &Tool, policy: &Policy) -> Vec<PathBuf> {
    let in_home = policy.user_home.iter().flat_map(|home| tool.files.iter().map(|name| home.join(name)));
    let moved = policy.var("CARGO_HOME").filter(|_| tool.name == "cargo");
    in_home.chain(moved.map(|home| PathBuf::from(home).join("config.toml"))).collect()
}

/// The values of the lines that name a registry.
fn settings(text: &str) -> Vec<String> {
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';']));
    let pairs = lines.filter_map(|line| line.split_once('=').or_else(|| line.split_once(": ")));
    let is_key = |key: &str| KEYS.iter().any(|ending| key.trim().to_lowercase().ends_with(ending));
    pairs.filter(|(key, _)| is_key(key)).map(|(_, value)| value.to_owned()).collect()
}

/// Without the passwords that such URLs may hold.
fn hosts(value: &str) -> impl Iterator<Item = HostRule> {
    value.split("://").skip(1).filter_map(|rest| {
        let authority = rest.split(['/', '"', '\'', ' ', ',', '|']).next()?;
        Some(authority.rsplit('@').next()?.parse::<HostRule>().ok()?.simplified())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registries_are_read_from_settings_and_a_proxy_or_a_comment_is_none() {
        let text = "proxy=http://proxy.example:3128\n# registry=https://old.example\n@acme:registry=https://npm.example/\n\
                    index-url = https://me:secret@pypi.example:8443/simple\nregistry = \"sparse+https://crates.example/\"\n";
        let found: Vec<_> =
            settings(text).iter().flat_map(|it| hosts(it)).map(|host| host.to_string()).collect();
        assert_eq!(found, ["npm.example", "pypi.example:8443", "crates.example"]);
    }
}
