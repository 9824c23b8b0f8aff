//! Tells the system's, toolchains' and packages' files from the user's own, for file tools that ask before they
//! read the latter.

use std::path::{Path, PathBuf};

use super::system::Public;
use super::{Layout, is_within, real_path};
use crate::{Mode, Policy};

/// Where package and version managers install, relative to the home folder.
const INSTALLED_IN_HOME: &str = ".asdf/installs .bun/install .cache/pre-commit .cache/pypoetry/virtualenvs .cache/uv \
    .cargo/git/checkouts .cargo/registry .conda/envs .conda/pkgs .deno .gem/ruby .ghcup .gradle/caches .gradle/jdks \
    .gradle/wrapper .ivy2/cache .local/lib .local/share/fnm .local/share/gem/ruby .local/share/mise/installs \
    .local/share/pnpm .local/share/uv/python .local/share/uv/tools .m2/repository .nuget/packages .nvm/versions .opam \
    .pub-cache/hosted .pyenv/versions .rbenv/versions .rustup .sdkman/candidates .volta anaconda3 go/pkg/mod \
    micromamba miniconda3 miniforge3";

/// Variables that move such a folder, each with the part of it that holds packages.
const INSTALLED_BY_VARIABLE: &[(&str, &str)] = &[
    ("CARGO_HOME", "git/checkouts"),
    ("CARGO_HOME", "registry"),
    ("CONDA_PREFIX", "lib"),
    ("GOMODCACHE", ""),
    ("GOPATH", "pkg/mod"),
    ("GOROOT", ""),
    ("GRADLE_USER_HOME", "caches"),
    ("JAVA_HOME", ""),
    ("NVM_DIR", "versions"),
    ("RUSTUP_HOME", ""),
];

const INSTALLED_ELSEWHERE: &[&str] =
    &["/Library/Developer", "/System/Library", "/home/linuxbrew/.linuxbrew", "/opt/homebrew", "/snap"];

/// A folder of this name holds packages, wherever it is.
const PACKAGE_FOLDERS: &[&str] = &["dist-packages", "node_modules", "site-packages"];

impl Layout {
    pub fn is_private(&self, policy: &Policy, path: &Path) -> bool {
        // A layout that names what is readable names nothing private.
        if self.mode == Mode::Off
            || self.readable.is_some()
            || self.check_read(path).is_err()
            || self.is_named(path)
        {
            return false;
        }
        let public = self.public.get_or_init(|| self.find_public(policy));
        let nearest = |folders: &[PathBuf]| {
            let holding = folders.iter().filter(|folder| is_within(path, folder));
            holding.map(|folder| folder.as_os_str().len()).max()
        };
        let is_package = path.iter().any(|name| PACKAGE_FOLDERS.iter().any(|folder| name == *folder));
        !is_package && nearest(&public.readable) <= nearest(&public.hidden)
    }

    fn find_public(&self, policy: &Policy) -> Public {
        let own: Vec<_> = self.home.iter().chain([&self.workspace]).map(PathBuf::as_path).collect();
        let mut public = Public::find(policy, self.home.as_deref(), &own);
        let in_home =
            self.home.iter().flat_map(|home| INSTALLED_IN_HOME.split(' ').map(|name| home.join(name)));
        let moved = INSTALLED_BY_VARIABLE
            .iter()
            .filter_map(|(variable, part)| Some(Path::new(policy.var(variable)?).join(part)));
        let installed = in_home.chain(moved).chain(INSTALLED_ELSEWHERE.iter().map(PathBuf::from));
        let installed: Vec<_> = installed
            .filter(|folder| folder.is_absolute())
            .map(|folder| real_path(&folder))
            .filter(|folder| !own.iter().any(|own| own.starts_with(folder)))
            .collect();
        public.hidden.retain(|folder| !installed.contains(folder));
        public.readable.extend(installed);
        public
    }
}
