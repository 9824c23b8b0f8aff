//! Recognises the folders that a tool fills, and fills again if they are lost. Nothing in them is copied.

use std::{
    ffi::{OsStr, OsString},
    path::Path,
};

/// Names that only tools use.
const NAMES: &[&str] = &[
    ".angular",
    ".dart_tool",
    ".gradle",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nuxt",
    ".parcel-cache",
    ".pnpm-store",
    ".pytest_cache",
    ".ruff_cache",
    ".stack-work",
    ".svelte-kit",
    ".tox",
    ".turbo",
    ".venv",
    ".zig-cache",
    "__pycache__",
    "dist-newstyle",
    "node_modules",
    "site-packages",
];

/// Names that people use too, each with the files beside which it is a tool's.
const BESIDE: &[(&str, &[&str])] = &[
    (".build", &["Package.swift"]),
    ("Pods", &["Podfile"]),
    ("_build", &["dune-project", "mix.exs", "rebar.config"]),
    ("build", &["build.gradle", "build.gradle.kts", "pubspec.yaml"]),
    ("deps", &["mix.exs"]),
    ("target", &["Cargo.toml", "build.sbt", "pom.xml"]),
    ("vendor", &["composer.lock"]),
];

/// What a virtual environment of Python holds. Python can also make one of a project's own folder.
const IN_ENVIRONMENT: &[&str] = &[
    ".gitignore",
    ".lock",
    "CACHEDIR.TAG",
    "bin",
    "etc",
    "include",
    "lib",
    "lib64",
    "man",
    "pyvenv.cfg",
    "share",
];

/// How sure it is that a folder is a tool's.
#[derive(PartialEq)]
pub(super) enum Rebuilt {
    No,
    /// People use the name too, so in a repository it counts only if git ignores it.
    ByCustom,
    Yes,
}

/// Whether a folder is a tool's, given that git ignores it.
pub fn looks_rebuilt(folder: &Path) -> bool {
    let list = || folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    let name = folder.file_name().unwrap_or_default();
    judge(name, |name| folder.join(name).exists(), |name| folder.with_file_name(name).exists(), list)
        != Rebuilt::No
}

/// `has` says whether a name is in the folder, and `is_beside` whether it is in the folder's parent.
pub(super) fn judge(
    name: &OsStr,
    has: impl Fn(&str) -> bool,
    is_beside: impl Fn(&str) -> bool,
    list: impl FnOnce() -> Vec<OsString>,
) -> Rebuilt {
    let is_rebuilt = if has("pyvenv.cfg") {
        list().iter().all(|name| IN_ENVIRONMENT.iter().any(|usual| name == usual))
    } else {
        NAMES.iter().any(|known| name == *known)
            || has("CACHEDIR.TAG")
            || name == "obj" && has("project.assets.json")
            || has("conda-meta") && has("bin")
    };
    let is_usual = || {
        // CMake can also build among the sources.
        has("CMakeCache.txt") && !has("CMakeLists.txt")
            || BESIDE.iter().any(|(known, files)| name == *known && files.iter().any(|file| is_beside(file)))
    };
    match is_rebuilt {
        true => Rebuilt::Yes,
        false if is_usual() => Rebuilt::ByCustom,
        false => Rebuilt::No,
    }
}
