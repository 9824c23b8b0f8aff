//! The environment that commands get: no secrets, nothing that waits for a person, and writable caches.

pub(crate) mod downloads;
pub(crate) mod lfs;
pub(crate) mod pnpm;
mod unreadable;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::Policy;
use crate::files::{read_small, replace};
use crate::layout::{Layout, git_settings, system};

pub(crate) type Variables = Vec<(OsString, OsString)>;

const UNATTENDED: &[(&str, &str)] = &[
    ("DEBIAN_FRONTEND", "noninteractive"),
    ("EDITOR", "true"),
    ("GH_PAGER", "cat"),
    ("GIT_EDITOR", "true"),
    ("GIT_PAGER", "cat"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("MANPAGER", "cat"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("PYTHONUNBUFFERED", "1"),
    ("TERM", "dumb"),
    ("VISUAL", "true"),
];

/// These name sockets that a confined command cannot reach. Without them, programs do not try.
const HOST_SERVICES: &[&str] =
    &["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "SSH_AUTH_SOCK", "TMUX", "WAYLAND_DISPLAY"];

/// What commands keep of lair's environment if they do not see the user's files: in a container, and beside it.
const ANYWHERE: &[&str] = &["TZ"];
const ON_HOST: &[&str] = &["GOROOT", "JAVA_HOME", "LANG", "LC_ALL", "RUSTUP_TOOLCHAIN"];

/// Each variable, and its folder in the project's cache.
const CACHES: &[(&str, &str)] = &[
    ("BUN_INSTALL_CACHE_DIR", "bun"),
    ("CCACHE_DIR", "ccache"),
    ("GOCACHE", "go-build"),
    ("PIP_CACHE_DIR", "pip"),
    ("UV_CACHE_DIR", "uv"),
    ("YARN_CACHE_FOLDER", "yarn"),
    ("npm_config_cache", "npm"),
];

/// What every command of one supervisor gets.
pub(crate) fn base(policy: &Policy, layout: &Layout, is_sandboxed: bool) -> Variables {
    let is_enclosed = is_sandboxed && layout.readable.is_some();
    let mut variables = if is_enclosed { enclosed(policy, layout) } else { without_secrets(policy) };
    let mut set = |name: &str, value: &OsStr| {
        // npm reads its variables in either case.
        variables.retain(|other, _| !other.eq_ignore_ascii_case(name));
        variables.insert(name.into(), value.into());
    };
    for (name, value) in UNATTENDED {
        set(name, value.as_ref());
    }
    set("PWD", layout.workspace.as_ref());
    set("TMPDIR", layout.temp.as_ref());
    if !is_sandboxed {
        return variables.into_iter().collect();
    }
    if rustix::process::getuid().is_root() {
        // As root, tar restores owners, and fails without the power to.
        set("TAR_OPTIONS", "--no-same-owner".as_ref());
    }
    if policy.var("XDG_RUNTIME_DIR").is_some() && !is_enclosed {
        set("XDG_RUNTIME_DIR", layout.temp.as_ref());
    }
    if let Some(cache) = &layout.cache {
        for (name, folder) in CACHES {
            set(name, cache.join(folder).as_ref());
        }
    }
    if !is_enclosed && let Some(copy) = copy_npmrc(policy, layout) {
        set("npm_config_userconfig", copy.as_ref());
    }
    variables.into_iter().filter(|(name, _)| !HOST_SERVICES.iter().any(|service| name == service)).collect()
}

/// For commands that do not see the user's machine. Any other variable may tell of it, or hold a password in a URL.
fn enclosed(policy: &Policy, layout: &Layout) -> BTreeMap<OsString, OsString> {
    let mut variables = without_secrets(policy);
    variables.retain(|name, _| {
        let on_host = if policy.container.is_none() { ON_HOST } else { &[] };
        let mut kept =
            ANYWHERE.iter().chain(on_host).copied().chain(policy.pass_vars.iter().map(String::as_str));
        kept.any(|kept| name == kept)
    });
    let mut set =
        |name: &str, value: Option<OsString>| variables.extend(value.map(|value| (name.into(), value)));
    let is_readable = |path: &PathBuf| layout.check_read(path).is_ok();
    set("HOME", Some(layout.temp.clone().into()));
    if policy.container.is_some() {
        set("GIT_CONFIG_GLOBAL", git_settings(policy).filter(is_readable).map(Into::into));
    } else {
        set("PATH", std::env::join_paths(system::programs(policy).filter(is_readable)).ok());
        set("GIT_CONFIG_NOSYSTEM", Some("1".into()));
        set("RUSTUP_HOME", system::rustup_home(policy).map(Into::into));
    }
    let passed = variables.get(OsStr::new("JAVA_TOOL_OPTIONS")).cloned();
    variables.extend(crate::home::java_options(passed, &layout.temp));
    variables
}

pub(crate) fn without_secrets(policy: &Policy) -> BTreeMap<OsString, OsString> {
    let passes = |(name, value): &&(OsString, OsString)| {
        !is_listed(&policy.secret_vars, name)
            && (!is_secret(policy, name, value) || is_listed(&policy.pass_vars, name))
    };
    policy.env.iter().filter(passes).cloned().collect()
}

pub(crate) fn secrets(policy: &Policy) -> Vec<(String, String)> {
    let text = |text: &OsStr| text.to_string_lossy().into_owned();
    let secrets = policy.env.iter().filter(|(name, value)| is_secret(policy, name, value));
    secrets.map(|(name, value)| (text(name), text(value))).collect()
}

fn is_secret(policy: &Policy, name: &OsStr, value: &OsStr) -> bool {
    // A key may have been copied under another name. A short value, such as "none", is no key.
    let is_copy = || value.len() >= 12 && policy.secret_vars.iter().any(|key| policy.var(key) == Some(value));
    is_listed(&policy.secret_vars, name) || looks_secret(&name.to_string_lossy()) || is_copy()
}

fn is_listed(list: &[String], name: &OsStr) -> bool {
    list.iter().any(|listed| name == listed.as_str())
}

/// Whether a variable's name is that of a key, a token or a password.
pub fn looks_secret(name: &str) -> bool {
    const WORDS: [&str; 8] =
        ["APIKEY", "CREDENTIAL", "CREDENTIALS", "PASSPHRASE", "PASSWD", "PASSWORD", "SECRET", "TOKEN"];
    const ENDINGS: [&str; 5] = ["_KEY", "_PAT", "_PASS", "_PWD", "__AUTH"];
    const PHRASES: [&str; 3] = ["ACCESS_KEY", "API_KEY", "PRIVATE_KEY"];
    let name = name.to_ascii_uppercase();
    name.split(|c: char| !c.is_ascii_alphabetic()).any(|part| WORDS.iter().any(|word| part.ends_with(word)))
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || PHRASES.iter().any(|phrase| name.contains(phrase))
}

pub(crate) fn npmrc(policy: &Policy) -> Option<PathBuf> {
    let named = policy.var("npm_config_userconfig").map(PathBuf::from);
    named.or_else(|| policy.place("NPM_CONFIG_USERCONFIG", ".npmrc"))
}

pub(crate) fn has_npm_credentials(npmrc: &Path) -> bool {
    read_small(npmrc).is_some_and(|text| text.lines().any(is_npm_credential))
}

/// A line that only refers to a variable is none: the user decides whether that variable is passed.
fn is_npm_credential(line: &str) -> bool {
    line.split_once('=').is_some_and(|(key, value)| {
        (key.contains("_auth") || key.contains("_password") || key.trim() == "key") && !value.contains("${")
    })
}

/// An `.npmrc` with credentials is hidden, so npm gets its other settings from a copy.
fn copy_npmrc(policy: &Policy, layout: &Layout) -> Option<PathBuf> {
    let text = read_small(&npmrc(policy)?).filter(|text| text.lines().any(is_npm_credential))?;
    let kept: String = text.split_inclusive('\n').filter(|line| !is_npm_credential(line)).collect();
    let copy = layout.temp.join(".npmrc");
    replace(&copy, kept.as_bytes()).ok().map(|()| copy)
}

#[cfg(test)]
mod tests {
    use super::looks_secret;

    #[test]
    fn secrets_are_told_from_ordinary_names() {
        let secret = "OPENAI_API_KEY API_KEY_2 GH_TOKEN PGPASSWORD AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID \
                      Agent__ApiKey npm_config__authToken STRIPE_KEY GITHUB_PAT MYSQL_PWD TOKEN2";
        for name in secret.split(' ') {
            assert!(looks_secret(name), "{name}");
        }
        let ordinary =
            "PATH PWD OLDPWD GIT_CONFIG_KEY_0 GIT_AUTHOR_NAME TOKENIZERS_PARALLELISM MAX_TOKENS KEYMAP";
        for name in ordinary.split(' ') {
            assert!(!looks_secret(name), "{name}");
        }
    }
}
