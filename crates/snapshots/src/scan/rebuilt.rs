//! Recognises the folders that a tool fills, and fills again if they are lost. Nothing in them is copied.

use std::ffi::OsStr;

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

/// `has` says whether a name is in the folder, and `is_beside` whether it is in the folder's parent.
pub(super) fn is_rebuilt(name: &OsStr, has: impl Fn(&str) -> bool, is_beside: impl Fn(&str) -> bool) -> bool {
    let name = name.to_string_lossy();
    NAMES.contains(&&*name)
        || BESIDE.iter().any(|(known, files)| name == *known && files.iter().any(|file| is_beside(file)))
        || has("CACHEDIR.TAG")
        || name == "obj" && has("project.assets.json")
        // CMake can also build among the sources, and Python can make an environment of a project's own folder.
        || has("CMakeCache.txt") && !has("CMakeLists.txt")
        || (has("pyvenv.cfg") || has("conda-meta")) && (name.contains("env") || name.starts_with('.'))
}
