//! Where package managers keep what they download.
//!
//! Until a project has fetched something into its own cache, a command without network reads the user's, so that
//! what builds offline for the user builds in the sandbox too.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::Variables;
use crate::Policy;
use crate::files::{open_folder, read_small};
use crate::layout::Layout;

/// `can_download` says whether the command reaches the registry of `cargo`, `go` or `pip`.
pub(crate) fn variables(policy: &Policy, layout: &Layout, can_download: impl Fn(&str) -> bool) -> Variables {
    let Some(cache) = &layout.cache else { return Vec::new() };
    let may_borrow =
        |tool, own: &str| !can_download(tool) && layout.readable.is_none() && !cache.join(own).exists();
    let cargo = cargo_home(policy)
        .filter(|home| may_borrow("cargo", "cargo/registry") && home.join("registry").exists());
    let go = go_modules(policy).filter(|modules| may_borrow("go", "go-mod") && modules.exists());
    let mut variables = vec![
        ("CARGO_HOME".into(), cargo.unwrap_or_else(|| cache.join("cargo")).into()),
        ("GOMODCACHE".into(), go.unwrap_or_else(|| cache.join("go-mod")).into()),
    ];
    let poetry =
        may_borrow("pip", "home/.cache/pypoetry/virtualenvs").then(|| poetry_environments(policy, layout));
    variables.extend(poetry.flatten().map(|folder| ("POETRY_VIRTUALENVS_PATH".into(), folder.into())));
    if layout.stand_in_home.is_some() {
        variables.extend(second_layers(policy));
    }
    variables
}

/// Gradle, and Maven since 3.9, can look in a read-only cache for what their own lacks.
fn second_layers(policy: &Policy) -> Variables {
    let mut variables = Variables::new();
    let gradle = policy.place("GRADLE_USER_HOME", ".gradle").map(|home| home.join("caches"));
    let gradle =
        gradle.filter(|it| it.join("modules-2").is_dir() && policy.var("GRADLE_RO_DEP_CACHE").is_none());
    variables.extend(gradle.map(|caches| ("GRADLE_RO_DEP_CACHE".into(), caches.into())));
    let maven = policy.user_home.as_ref().map(|home| home.join(".m2/repository")).filter(|it| it.is_dir());
    // Maven's script splits its options at spaces, and its list at commas.
    if let Some(repository) = maven.as_ref().and_then(|it| it.to_str()).filter(|it| !it.contains([' ', ',']))
    {
        let mut options = OsString::from(format!("-Dmaven.repo.local.tail={repository} "));
        options.push(policy.var("MAVEN_OPTS").unwrap_or_default());
        variables.push(("MAVEN_OPTS".into(), options));
    }
    variables
}

/// Makes the cache, with a link to the user's cargo settings. Commands write here, so no link is followed.
pub(crate) fn prepare_cache(policy: &Policy, cache: &Path) -> io::Result<()> {
    if policy.is_confined || policy.container.is_some() {
        return Ok(open_folder(cache, true).map(drop)?);
    }
    let folder = open_folder(&cache.join("cargo"), true)?;
    for name in ["config.toml", "config"] {
        if let Some(settings) = cargo_home(policy).map(|home| home.join(name)).filter(|path| path.is_file()) {
            let _ = rustix::fs::symlinkat(settings, &folder, name);
        }
    }
    Ok(())
}

fn cargo_home(policy: &Policy) -> Option<PathBuf> {
    policy.place("CARGO_HOME", ".cargo")
}

fn go_modules(policy: &Policy) -> Option<PathBuf> {
    policy
        .var("GOMODCACHE")
        .map(PathBuf::from)
        .or_else(|| Some(policy.place("GOPATH", "go")?.join("pkg/mod")))
}

/// The user's folder of Poetry environments, if one in it has this project's name.
fn poetry_environments(policy: &Policy, layout: &Layout) -> Option<PathBuf> {
    let usual = || Some(policy.place("XDG_CACHE_HOME", ".cache")?.join("pypoetry"));
    let folder = policy.var("POETRY_CACHE_DIR").map(PathBuf::from).or_else(usual)?.join("virtualenvs");
    let mut environments = folder.read_dir().ok()?.flatten();
    let project = read_small(&layout.workspace.join("pyproject.toml"))?;
    let name = project.lines().find_map(|line| line.strip_prefix("name")?.trim_start().strip_prefix('='))?;
    let start = format!("{}-", name.split(['"', '\'']).nth(1)?.to_lowercase().replace(['_', '.'], "-"));
    environments.any(|entry| entry.file_name().to_string_lossy().starts_with(&start)).then_some(folder)
}
