//! What a confined session may read beside its own folders: the system, and the toolchains on lair's `PATH`.
//!
//! Both are lists of what is known to be public. lair runs as its operator, so a file's mode proves nothing.

use std::path::{Path, PathBuf};

use super::real_path;
use crate::Policy;
use crate::files::{entries, read_small};

const SYSTEM: &[&str] =
    &["/bin", "/lib", "/lib32", "/lib64", "/nix/store", "/sbin", "/sys/devices/system/cpu", "/usr"];

/// Where people put their own programs' sources, settings and data.
const PRIVATE_IN_SYSTEM: &[&str] = &["/usr/local/etc", "/usr/local/src", "/usr/local/var", "/usr/src"];

/// The official Rust image has that folder in `/usr/local`.
const IN_CARGO_HOME: [&str; 5] = ["config.toml", "credentials", "credentials.toml", "git", "registry"];

/// The folders within the system that programs cannot do without.
const SHARED: &[&str] = &["/usr/lib", "/usr/local", "/usr/local/lib", "/usr/local/share", "/usr/share"];

const IN_ETC: &str = "alternatives ca-certificates debian_version fonts gai.conf group host.conf hostname hosts \
    ld.so.cache ld.so.conf ld.so.conf.d locale.alias localtime magic mime.types nsswitch.conf os-release passwd perl \
    pki/ca-trust pki/tls/certs protocols resolv.conf services ssl/cert.pem ssl/certs ssl/openssl.cnf terminfo timezone";

/// The starts of names in `/etc` that end in a version.
const VERSIONED_IN_ETC: &[&str] = &["java", "python"];

/// Version managers' folders in a home. Any other, such as `~/bin`, may hold a script with a key in it.
const IN_HOME: &str = ".asdf .bun/bin .cargo/bin .deno/bin .local/share/fnm .local/share/mise .nvm/versions .pyenv \
    .rbenv .rustup/toolchains .sdkman/candidates .volta go/bin";

/// What programs need from beside their `bin`.
const BESIDE_BIN: &[&str] = &["include", "lib", "lib64", "libexec", "pyvenv.cfg", "share"];

/// These mark a folder that holds Go or a JDK, and nothing else.
const WHOLE_TOOLCHAIN: &[&str] = &["pkg/tool", "lib/modules"];

pub(crate) struct Public {
    /// Real paths that exist.
    pub readable: Vec<PathBuf>,
    /// What lies within those and is not public.
    pub hidden: Vec<PathBuf>,
    /// The system's names that are links, each with its target.
    pub links: Vec<(PathBuf, PathBuf)>,
}

impl Public {
    /// `private` are real paths. No toolchain that holds one of them is shown.
    pub fn find(policy: &Policy, home: Option<&Path>, private: &[&Path]) -> Self {
        let (mut readable, mut links) = (Vec::new(), Vec::new());
        for name in system_names() {
            let Ok(real) = name.canonicalize() else { continue };
            links.extend((real != name).then(|| (name, real.clone())));
            readable.push(real);
        }
        let mut hidden: Vec<_> = PRIVATE_IN_SYSTEM.iter().map(PathBuf::from).collect();
        let cargo = policy.var("CARGO_HOME").map(|folder| real_path(folder.as_ref()));
        hidden.extend(cargo.iter().flat_map(|cargo| IN_CARGO_HOME.map(|name| cargo.join(name))));
        let mut toolchains: Vec<_> = programs(policy).flat_map(|bin| toolchain(&bin, home)).collect();
        if let Some(rustup) = rustup_home(policy) {
            toolchains.extend(["toolchains", "settings.toml"].map(|name| rustup.join(name)));
        }
        // A link may lead anywhere, so it counts only if its target is public in its own right.
        toolchains.retain(|path| {
            path.canonicalize().is_ok_and(|real| real == *path)
                && !private.iter().any(|private| private.starts_with(path))
                && !policy.hidden.iter().any(|hidden| path.starts_with(real_path(hidden)))
                && !hidden.iter().any(|hidden| path.starts_with(hidden))
        });
        hidden.extend(private.iter().filter_map(|path| surroundings(path, &readable)));
        readable.extend(toolchains);
        readable.sort();
        readable.dedup_by(|inner, outer| {
            inner.starts_with(outer) && !hidden.iter().any(|hidden| inner.starts_with(hidden))
        });
        Self { readable, hidden, links }
    }
}

fn system_names() -> impl Iterator<Item = PathBuf> {
    let etc = Path::new("/etc");
    let versioned = entries(etc).filter(|entry| {
        let name = entry.file_name();
        VERSIONED_IN_ETC.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
    });
    let named = SYSTEM.iter().map(PathBuf::from).chain(IN_ETC.split(' ').map(|name| etc.join(name)));
    let git = Some(etc.join("gitconfig")).filter(|path| is_free_of_credentials(path));
    named.chain(versioned.map(|entry| entry.path())).chain(git)
}

/// libgit2 fails if git's settings are there and closed, so they are closed only if they may hold a token.
fn is_free_of_credentials(git_settings: &Path) -> bool {
    let text = read_small(git_settings).map(|text| text.to_lowercase());
    text.is_some_and(|text| !["://", "header", "pass", "token"].iter().any(|sign| text.contains(sign)))
}

/// The real folders of lair's `PATH`.
pub(crate) fn programs(policy: &Policy) -> impl Iterator<Item = PathBuf> {
    policy.search_path().filter(|folder| folder.is_absolute()).filter_map(|folder| folder.canonicalize().ok())
}

/// Where the `cargo` on the `PATH` finds the real one, if it is rustup's.
pub(crate) fn rustup_home(policy: &Policy) -> Option<PathBuf> {
    programs(policy).find(|bin| bin.join("rustup").exists())?;
    policy.place("RUSTUP_HOME", ".rustup")?.canonicalize().ok()
}

/// What the programs in `bin` need.
fn toolchain(bin: &Path, home: Option<&Path>) -> Vec<PathBuf> {
    if let Some(home) = home.filter(|home| bin.starts_with(home)) {
        let known = IN_HOME.split(' ').map(|name| home.join(name));
        return known.filter(|folder| bin.starts_with(folder)).collect();
    }
    // At the top, as in `/var/bin`, the neighbours are no part of a toolchain.
    match bin.parent().filter(|prefix| bin.ends_with("bin") && prefix.iter().count() > 2) {
        Some(prefix) if WHOLE_TOOLCHAIN.iter().any(|sign| prefix.join(sign).exists()) => vec![prefix.into()],
        Some(prefix) => BESIDE_BIN.iter().map(|name| prefix.join(name)).chain([bin.into()]).collect(),
        None => vec![bin.into()],
    }
}

/// If `path` lies in a system folder, the highest folder on the way to it that the system can spare.
/// Other users' workspaces lie beside this one, at a depth that only the server knows.
fn surroundings(path: &Path, system: &[PathBuf]) -> Option<PathBuf> {
    let is_spare = |folder: &&Path| {
        system.iter().any(|root| folder.starts_with(root) && root != folder)
            && !SHARED.iter().any(|shared| Path::new(shared) == *folder)
    };
    path.ancestors().filter(is_spare).last().map(Path::to_owned)
}
