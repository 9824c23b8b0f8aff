//! What is hidden from every session: the user's credentials, and the histories of what they have typed.

use std::path::{Path, PathBuf};

use super::real_path_from;
use crate::Policy;
use crate::environment::{has_npm_credentials, npmrc};
use crate::files::entries;

/// Credentials, relative to the user's home folder.
const CREDENTIALS: &[&str] = &[
    ".aws",
    ".azure",
    ".boto",
    ".cache/huggingface/token",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".claude.json",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".config/chromium",
    ".config/composer/auth.json",
    ".config/doctl",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/github-copilot",
    ".config/google-chrome",
    ".config/hub",
    ".config/op",
    ".config/pypoetry/auth.toml",
    ".config/rclone",
    ".docker/config.json",
    ".gem/credentials",
    ".gemini/oauth_creds.json",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".local/share/keyrings",
    ".local/share/opencode/auth.json",
    ".m2/settings-security.xml",
    ".mozilla",
    ".my.cnf",
    ".netrc",
    ".oci",
    ".password-store",
    ".pgpass",
    ".pi/agent/auth.json",
    ".pypirc",
    ".s3cfg",
    ".ssh",
    ".terraform.d/credentials.tfrc.json",
    ".vault-token",
    "Library/Application Support/BraveSoftware",
    "Library/Application Support/Chromium",
    "Library/Application Support/Firefox",
    "Library/Application Support/Google/Chrome",
    "Library/Application Support/Microsoft Edge",
    "Library/Application Support/pypoetry/auth.toml",
    "Library/Cookies",
    "Library/Keychains",
    "Library/Safari",
];

/// Histories of shells, database clients and interpreters, relative to the home folder. People type passwords into
/// all of them. These are hidden even if they appear later; any other is found by [`is_history`].
const HISTORIES: &[&str] = &[
    ".bash_history",
    ".bash_sessions",
    ".config/litecli/history",
    ".config/nushell/history.sqlite3",
    ".config/nushell/history.txt",
    ".config/pgcli/history",
    ".dbshell",
    ".ipython/profile_default/history.sqlite",
    ".julia/logs/repl_history.jl",
    ".mongodb/mongosh/mongosh_repl_history",
    ".mysql_history",
    ".node_repl_history",
    ".psql_history",
    ".python_history",
    ".viminfo",
    ".zsh_history",
    ".zsh_sessions",
];

/// A folder's variable, its usual place in the home folder, and the histories in it.
const HISTORIES_IN: &[(&str, &str, &[&str])] = &[
    (
        "XDG_DATA_HOME",
        ".local/share",
        &["atuin", "fish/fish_history", "mcfly", "powershell/PSReadLine", "xonsh"],
    ),
    ("XDG_STATE_HOME", ".local/state", &["bash/history", "psql_history", "python_history", "zsh/history"]),
    ("ZDOTDIR", ".config/zsh", &[".zhistory", ".zsh_history"]),
];

const HISTORY_VARIABLES: &[&str] = &[
    "HISTFILE",
    "MYSQL_HISTFILE",
    "NODE_REPL_HISTORY",
    "PSQL_HISTORY",
    "PYTHON_HISTORY",
    "REDISCLI_HISTFILE",
    "SQLITE_HISTORY",
];

/// Under WSL, a Windows program starts outside the sandbox, through a socket in this folder.
const WINDOWS_BRIDGE: &str = "/run/WSL";
const WINDOWS_USERS: &str = "/mnt/c/Users";
/// Fewer than `CREDENTIALS`, because each look at a Windows drive is slow.
const WINDOWS_CREDENTIALS: &[&str] =
    &[".aws", ".azure", ".docker", ".git-credentials", ".gnupg", ".kube", ".ssh", "AppData"];

/// Real paths. Not all of them exist.
pub(super) fn in_home(policy: &Policy, home: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = CREDENTIALS.iter().chain(HISTORIES).map(PathBuf::from).collect();
    paths.extend(npmrc(policy).filter(|path| has_npm_credentials(path)));
    let names = entries(home).map(|entry| entry.file_name());
    paths.extend(names.filter(|name| is_history(&name.to_string_lossy())).map(PathBuf::from));
    for (variable, usual, names) in HISTORIES_IN {
        let folder = policy.var(variable).map_or(Path::new(usual), Path::new);
        paths.extend(names.iter().map(|name| folder.join(name)));
    }
    let named = HISTORY_VARIABLES.iter().filter_map(|variable| policy.var(variable)).map(PathBuf::from);
    paths.extend(named.filter(|path| path.is_file()));
    if policy.var("WSL_DISTRO_NAME").is_some() {
        paths.extend(of_windows(Path::new(WINDOWS_USERS)));
    }
    paths.iter().map(|path| real_path_from(home, path)).collect()
}

fn of_windows(users: &Path) -> impl Iterator<Item = PathBuf> {
    let homes = entries(users).map(|user| user.path());
    let credentials = homes.flat_map(|home| WINDOWS_CREDENTIALS.iter().map(move |name| home.join(name)));
    credentials.filter(|path| path.exists()).chain([WINDOWS_BRIDGE.into()])
}

/// As in `.sqlite_history`, `.Rhistory`, `.histfile` and `.bash_history.bak`.
fn is_history(name: &str) -> bool {
    name.starts_with('.')
        && (name.contains("history") || name.contains("histfile") || name.ends_with("_hist"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_keys_and_the_way_to_windows_programs_are_hidden() {
        let users = tempfile::tempdir().unwrap();
        for folder in ["me/.ssh", "me/Documents"] {
            std::fs::create_dir_all(users.path().join(folder)).unwrap();
        }
        let hidden: Vec<_> = of_windows(users.path()).collect();
        assert_eq!(hidden, [users.path().join("me/.ssh"), "/run/WSL".into()]);
    }
}
